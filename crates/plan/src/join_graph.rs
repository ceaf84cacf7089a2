//! A run of inner joins as its inputs and the conditions between them, so that it can be joined in any order.

use std::collections::HashSet;

use crate::{Expr, FieldSet, JoinKind, Op, Origin, Plan};

/// Ordering takes time with the cube of the number of joins, so a longer run is taken a part at a time.
const MOST_JOINS: usize = 24;

#[derive(Default)]
pub struct JoinGraph {
    pub inputs: Vec<Plan>,
    /// Pairs of keys. Each key reads one input.
    keys: Vec<(Expr, Expr)>,
    /// Sets of keys that are all equal in every row of the result.
    classes: Vec<Vec<Expr>>,
    /// Other conditions that no join has taken yet.
    conditions: Vec<Expr>,
    /// The columns and the statement of each join as it is written, outermost first.
    statements: Vec<(FieldSet, Origin)>,
}

impl JoinGraph {
    /// If the top operator is not a join that can be moved, the graph has the plan as its only input.
    pub fn of(plan: Plan) -> Self {
        let mut graph = Self::default();
        graph.add(plan, &mut 0);
        for (left, right) in &graph.keys {
            let touched = graph.classes.extract_if(.., |class| class.contains(left) || class.contains(right));
            let mut class: Vec<Expr> = touched.flatten().filter(|key| key != left && key != right).collect();
            class.extend([left.clone(), right.clone()]);
            graph.classes.push(class);
        }
        graph
    }

    fn add(&mut self, plan: Plan, joins: &mut usize) {
        if *joins == MOST_JOINS || !is_movable(&plan) {
            return self.inputs.push(plan);
        }
        *joins += usize::from(plan.inputs.len() > 1);
        self.statements.extend((plan.inputs.len() > 1).then(|| (plan.ids(), plan.origin.0.clone())));
        match plan.op {
            Op::Join { keys, .. } => self.keys.extend(keys),
            Op::Filter(condition) => self.conditions.extend(condition.conjuncts()),
            _ => {}
        }
        plan.inputs.into_iter().for_each(|input| self.add(input, joins));
    }

    /// The keys on which to join rows with these two sets of columns: those that the script gives, and those that
    /// follow from them, as `a == c` does from `a == b` and `b == c`.
    pub fn keys_between(&self, left: &FieldSet, right: &FieldSet) -> Vec<(Expr, Expr)> {
        let is_in = |key: &Expr, columns: &FieldSet| key.reads().is_subset(columns);
        let both_ways = self.keys.iter().flat_map(|(a, b)| [(a, b), (b, a)]);
        let mut seen = HashSet::new();
        let mut pairs: Vec<_> =
            both_ways.filter(|&(a, b)| is_in(a, left) && is_in(b, right) && seen.insert((a, b))).collect();
        for class in &self.classes {
            if !pairs.iter().any(|(key, _)| class.contains(key)) {
                let member = |columns| class.iter().find(|key| is_in(key, columns));
                pairs.extend(member(left).zip(member(right)));
            }
        }
        pairs.into_iter().map(|(a, b)| (a.clone(), b.clone())).collect()
    }

    /// Whether the two are equal in every row of the result.
    pub(crate) fn are_equal(&self, a: &Expr, b: &Expr) -> bool {
        a == b || self.classes.iter().any(|class| class.contains(a) && class.contains(b))
    }

    /// The columns that its conditions read.
    pub(crate) fn tested(&self) -> FieldSet {
        self.conditions.iter().flat_map(Expr::reads).collect()
    }

    /// Some of its inputs, joined in this order. They must have all the columns that its conditions read.
    pub(crate) fn join(&self, inputs: &[&Plan]) -> Option<Plan> {
        let joined = inputs.iter().copied().cloned().reduce(|left, right| {
            let keys = self.keys_between(&left.ids(), &right.ids());
            self.pair(left, keys, right)
        });
        Some(joined?.filter(self.conditions.clone()))
    }

    /// A join of two parts of the run, which belongs to the first statement that has both.
    pub fn pair(&self, left: Plan, keys: Vec<(Expr, Expr)>, right: Plan) -> Plan {
        let mut joined = left.join(JoinKind::Inner, keys, right);
        let columns = joined.ids();
        if let Some((_, origin)) = self.statements.iter().max_by_key(|(own, _)| own.intersection(&columns).count()) {
            joined.origin.0 = origin.clone();
        }
        joined
    }

    /// The keys that read these columns.
    pub fn keys_in(&self, columns: &FieldSet) -> impl Iterator<Item = &Expr> {
        self.classes.iter().flatten().filter(|key| key.reads().is_subset(columns))
    }

    /// Removes the conditions that can be tested on these columns.
    pub fn take_conditions(&mut self, columns: &FieldSet) -> Vec<Expr> {
        self.conditions.extract_if(.., |condition| condition.reads().is_subset(columns)).collect()
    }

    /// Forgets the keys that only joined these columns with each other.
    pub fn mark_joined(&mut self, joined: &FieldSet) {
        let is_joined = |key: &Expr| key.reads().is_subset(joined);
        while let Some(done) = self.keys.iter().position(|(left, right)| is_joined(left) && is_joined(right)) {
            // The two are equal from here on, so one can stand for both.
            let (same, other) = self.keys.remove(done);
            let keys = self.keys.iter_mut().flat_map(|(left, right)| [left, right]);
            keys.filter(|key| **key == other).for_each(|key| key.clone_from(&same));
        }
        self.classes.retain(|class| !class.iter().all(is_joined));
        for class in &mut self.classes {
            class.retain(|key| !is_joined(key) || self.keys.iter().any(|(left, right)| left == key || right == key));
        }
    }

    /// The columns that the remaining joins read.
    pub fn reads(&self) -> FieldSet {
        self.classes.iter().flatten().chain(&self.conditions).flat_map(Expr::reads).collect()
    }
}

/// Columns that one operator makes are all in one input, wherever the joins below are taken apart.
pub(crate) fn is_of_one_input(key: &Expr, joins: &Plan) -> bool {
    if key.as_column().is_some() {
        return true;
    }
    let (reads, mut input) = (key.reads(), joins);
    while let Some(below) = input.inputs.iter().find(|below| reads.is_subset(&below.ids())) {
        input = below;
    }
    !reads.is_empty() && !matches!(input.op, Op::Join { .. })
}

/// Whether the plan is a run of inner joins that can be taken apart.
pub(crate) fn is_movable(plan: &Plan) -> bool {
    match &plan.op {
        Op::Join { kind: JoinKind::Inner, .. } => {
            plan.op.exprs().into_iter().all(|key| key.is_pure() && is_of_one_input(key, plan))
        }
        Op::Filter(condition) => condition.is_pure() && is_movable(&plan.inputs[0]),
        _ => false,
    }
}
