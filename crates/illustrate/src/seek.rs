//! A behaviour in; rows of the LOADs that may show it out.
//!
//! Conditions travel from the step down to the LOADs. Where rows meet, one input is sought first, and its keys become
//! a condition on the others. All this is guesswork, which a trace then checks, so a condition may be dropped.

mod group;
mod join;

use std::sync::Arc;

use pigiron_data::{Type, Value};
use pigiron_plan::{Column, Dataflow, Expr, Kind, Op, Pick, Plan};

use crate::conditions::{
    asserted, fails, has_more_than, has_scalar, is_random, keyed_by, meeting, not, renamed, substituted,
};
use crate::files::{BEAM_ROWS, Files};
use crate::goal::Goal;
use crate::invent::invent;
use crate::run::{Rows, add, instead_of, limited};
use crate::script::{Node, for_scalars, is_row_by_row};
use crate::trace::{Addition, MOST_ROWS, Trace, Tracer};

/// Enough rows where none has to meet another.
const FEW_ROWS: usize = 8;
/// How many real rows are looked at for one to make another from.
const MODELS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// Many real rows, whatever the examples are so far.
    Afresh,
    /// Real rows that go with the examples, and with the scalars that those give, among the first of each LOAD.
    Nearby,
    /// The same, from anywhere in the files.
    FromExamples,
    /// The same, and rows are made up where there are no real ones.
    Invent,
    /// The same, but from rows that are not among the examples, so as not to change what those show.
    InventApart,
}

impl Mode {
    fn invents(self) -> bool {
        matches!(self, Self::Invent | Self::InventApart)
    }
}

pub(crate) struct Seeker<'a> {
    files: &'a Files<'a>,
    tracer: &'a Tracer<'a>,
    sample: &'a Trace,
    examples: &'a Trace,
    mode: Mode,
    /// The steps as they are on the rows found.
    found_steps: Dataflow,
    found: Vec<Addition>,
    /// How many steps those are.
    visits: usize,
}

impl<'a> Seeker<'a> {
    pub fn new(files: &'a Files, tracer: &'a Tracer, sample: &'a Trace, examples: &'a Trace, mode: Mode) -> Self {
        Self { files, tracer, sample, examples, mode, found_steps: Dataflow::default(), found: Vec::new(), visits: 0 }
    }

    /// Rows that may show the behaviour, for each way of showing it.
    pub fn seek_goal(mut self, step: usize, goal: Goal) -> Vec<Vec<Addition>> {
        let (node, mut ways) = (&self.tracer.script[step], Vec::new());
        for (plan, conditions, least) in self.ways(node, goal) {
            let count = if self.mode == Mode::Afresh { self.width(plan, goal) } else { least };
            if node.is_load() {
                self.load(step, conditions, count);
            } else {
                self.seek(plan, conditions, count);
            }
            ways.push(std::mem::take(&mut self.found));
        }
        ways
    }

    /// A part of the step's plan, what its rows must be like, and how many there must be.
    fn ways(&self, node: &'a Node, goal: Goal) -> Vec<(&'a Plan, Vec<Expr>, usize)> {
        let core = node.core();
        match (goal, &core.op) {
            (Goal::Dropped, Op::Filter(condition)) => vec![(&core.inputs[0], vec![fails(condition)], 1)],
            (Goal::Dropped | Goal::Partial | Goal::Unmatched(_), _) => self.ways_to_miss(core, goal),
            (Goal::Several | Goal::Match, Op::Group(group)) => {
                let bags = group.sides.iter().flat_map(|side| &side.aggregates).map(|(bag, _)| Expr::from(bag));
                let least = i64::from(goal == Goal::Several);
                vec![(core, bags.map(|bag| has_more_than(least, bag, Vec::new(), Vec::new())).collect(), 1)]
            }
            (Goal::Several, _) => {
                let fields: Vec<_> = core.columns().iter().map(Expr::from).collect();
                let rows = &self.examples[node.inputs[0]].rows;
                let first = rows.get(..1).filter(|_| self.mode != Mode::Afresh).unwrap_or_default();
                vec![(&core.inputs[0], keyed_by(&fields, first), 2)]
            }
            (Goal::Branch(input), _) => {
                let branches = core.inputs.iter().filter(|branch| branch.uses().iter().any(|used| used.0 == input));
                branches.take(1).map(|branch| (branch, Vec::new(), 1)).collect()
            }
            _ => vec![(&node.plan, Vec::new(), 1)],
        }
    }

    /// A row of one input whose key is not among the examples of another. The simplest input comes first.
    fn ways_to_miss(&self, core: &'a Plan, goal: Goal) -> Vec<(&'a Plan, Vec<Expr>, usize)> {
        let sides = join::sides(core);
        let way = |(position, (plan, keys)): (usize, &(&'a Plan, Vec<Expr>))| {
            let (other, other_keys) = &sides[(position + 1) % sides.len()];
            let taken = keyed_by(keys, &self.values(self.on_examples(other), other_keys));
            (*plan, if taken.is_empty() { taken } else { vec![not(Expr::all(taken))] }, 1)
        };
        let mut ways: Vec<_> = sides.iter().enumerate().map(way).collect();
        if let Goal::Unmatched(input) = goal {
            ways.retain(|(plan, ..)| plan.uses().iter().any(|used| used.0 == input));
        }
        ways.sort_by_key(|(plan, ..)| self.depth(plan));
        // A search of the others would cost more, and is seldom needed.
        ways.truncate(if self.mode == Mode::Afresh { 1 } else { sides.len() });
        ways
    }

    fn width(&self, plan: &Plan, goal: Goal) -> usize {
        let combines = goal == Goal::Several || !is_row_by_row(plan) || self.nodes(plan).any(|node| node.combines);
        if combines { BEAM_ROWS } else { FEW_ROWS }
    }

    fn nodes(&self, plan: &Plan) -> impl Iterator<Item = &Node> {
        plan.relations().into_iter().map(|used| &self.tracer.script[used.0])
    }

    fn depth(&self, plan: &Plan) -> usize {
        self.nodes(plan).map(|node| node.depth).max().unwrap_or(0)
    }

    /// Finds rows of the LOADs from which the plan gives about `count` that meet the conditions. Gives a plan for those.
    fn seek(&mut self, plan: &Plan, conditions: Vec<Expr>, count: usize) -> Plan {
        // A step that is used twice is visited twice, so the visits can double with each statement.
        if !self.tracer.budget.allows_seeking() {
            return instead_of(plan, Rows::default());
        }
        let mut conditions: Vec<_> = conditions.into_iter().filter_map(|condition| self.usable(condition)).collect();
        match (&plan.op, plan.inputs.as_slice()) {
            (Op::Use { relation, .. }, _) => self.step(plan, relation.0, conditions, count),
            (Op::Filter(own), [input]) => {
                let own = asserted(own).unwrap_or(own).clone().conjuncts();
                self.seek(input, [own, conditions].concat(), count)
            }
            (Op::Project(columns), [input]) => {
                let rows = self.seek(input, substituted(conditions, columns), count);
                applied(plan, vec![rows])
            }
            (Op::Sort(_) | Op::Limit(_) | Op::Distinct, [input]) => self.seek(input, conditions, count),
            (Op::Flatten { list, picks }, [input]) => self.flatten(plan, list, picks, input, conditions, count),
            (Op::Union(columns), inputs) => {
                let branch = |input: &Plan| {
                    let own = input.columns();
                    self.seek(input, renamed(conditions.clone(), columns, &own), count).select(&own)
                };
                let inputs = inputs.iter().map(branch).collect();
                applied(plan, inputs)
            }
            (Op::Join { .. }, _) => self.join(plan, conditions, count),
            (Op::Group(group), _) => self.group(plan, group, conditions, count),
            (_, inputs) => {
                let input = |input: &Plan| {
                    let ids = input.ids();
                    let own = conditions.extract_if(.., |condition| condition.reads().is_subset(&ids)).collect();
                    self.seek(input, own, count).select(&input.columns())
                };
                let inputs = inputs.iter().map(input).collect();
                applied(plan, inputs).filter(conditions)
            }
        }
    }

    fn step(&mut self, read: &Plan, step: usize, conditions: Vec<Expr>, count: usize) -> Plan {
        self.tracer.budget.spend(1, 0);
        self.visits += 1;
        let (node, columns) = (&self.tracer.script[step], read.columns());
        if !matches!(self.mode, Mode::Afresh | Mode::InventApart) {
            let known = meeting(&conditions, &columns, &self.examples[step].rows, usize::MAX);
            if known.len() >= count {
                return instead_of(read, known.into());
            }
        }
        let own = node.plan.columns();
        let conditions = renamed(conditions, &columns, &own);
        if node.is_load() {
            return instead_of(read, self.load(step, conditions, count));
        }
        let found = self.seek(&node.plan, conditions, count).select(&own);
        let found = self.settled(if node.multiplies() { limited(found, MOST_ROWS) } else { found });
        Plan::reading(add(&mut self.found_steps, found), columns, read.origin.0.clone())
    }

    fn load(&mut self, step: usize, conditions: Vec<Expr>, count: usize) -> Rows {
        let examples = &self.examples[step];
        let is_new = |row: &&Vec<Value>| !examples.rows.contains(row);
        let real = match self.mode {
            Mode::Nearby => self.files.find_nearby(step, &conditions, count).into(),
            Mode::InventApart => {
                let all = self.files.find(step, conditions.clone(), count + examples.rows.len());
                all.iter().filter(is_new).take(count).cloned().collect()
            }
            _ => self.files.find(step, conditions.clone(), count),
        };
        self.found.push(Addition { step, rows: Arc::clone(&real), made_up: false });
        if !self.mode.invents() || real.len() == count {
            return real;
        }
        let (columns, head) = (self.tracer.script[step].plan.columns(), &self.files.heads[&step].rows);
        let (mut models, mut known) = (head.iter().take(MODELS).cloned().collect::<Vec<_>>(), Vec::new());
        if self.mode == Mode::Invent {
            let made_up = examples.rows.iter().zip(&examples.made_up).filter(|(_, made_up)| **made_up);
            let made_up: Vec<_> = made_up.map(|(row, _)| row.clone()).collect();
            known = meeting(&conditions, &columns, &made_up, count - real.len());
        } else if models.iter().any(|row| is_new(&row)) {
            models.retain(|row| is_new(&row));
        }
        let rows: Rows = invent(&columns, &conditions, &models, count - real.len() - known.len()).into();
        self.found.push(Addition { step, rows: Arc::clone(&rows), made_up: true });
        real.iter().chain(&known).chain(rows.iter()).cloned().collect()
    }

    /// A condition on the items becomes one that the bag has such an item.
    fn flatten(
        &mut self,
        plan: &Plan,
        list: &Expr,
        picks: &[Pick],
        input: &Plan,
        conditions: Vec<Expr>,
        count: usize,
    ) -> Plan {
        let ids = input.ids();
        let (mut below, on_items): (Vec<_>, Vec<_>) = conditions.into_iter().partition(|it| it.reads().is_subset(&ids));
        if matches!(list.ty, Type::Bag(_)) {
            below.push(has_more_than(0, list.clone(), picks.to_vec(), on_items.clone()));
        }
        let rows = self.seek(input, below, count);
        applied(plan, vec![rows]).filter(on_items)
    }

    /// The condition as it can be tested apart from the script, if it can.
    fn usable(&self, mut condition: Expr) -> Option<Expr> {
        if condition.any(&mut is_random) || (self.mode == Mode::Afresh && has_scalar(&condition)) {
            return None;
        }
        condition.rewrite(&mut |expr| self.settle(expr));
        Some(condition)
    }

    /// Gives a scalar the value that it has on the examples.
    fn settle(&self, expr: &mut Expr) {
        if let Kind::Scalar { relation, position } = expr.kind {
            let value = self.examples[relation.0].rows.first().map(|row| row[position].clone());
            expr.kind = Kind::Literal(value.unwrap_or_default());
        }
    }

    /// A part of a step's plan, on the examples so far.
    fn on_examples(&self, plan: &Plan) -> Plan {
        let mut plan = plan.clone();
        plan.visit_mut(&mut |plan| {
            if let Op::Use { relation, .. } = plan.op {
                *plan = instead_of(plan, Arc::clone(&self.examples[relation.0].rows));
            }
        });
        plan
    }

    /// The values of the expressions for each row of a plan that has been sought.
    fn values(&self, plan: Plan, exprs: &[Expr]) -> Vec<Vec<Value>> {
        if !self.tracer.budget.allows_seeking() {
            return Vec::new();
        }
        self.tracer.budget.spend(self.visits, 0);
        let columns = exprs.iter().map(|expr| (Column::new(None, expr.ty.clone()), expr.clone())).collect();
        self.tracer.run(self.found_steps.clone(), self.settled(plan.then(Op::Project(columns)))).rows
    }

    fn settled(&self, mut plan: Plan) -> Plan {
        for_scalars(&mut plan, &mut |scalar| self.settle(scalar));
        plan
    }
}

/// The plan's top operator on other inputs.
fn applied(plan: &Plan, inputs: Vec<Plan>) -> Plan {
    Plan::new(plan.op.clone(), inputs, plan.origin.0.clone())
}
