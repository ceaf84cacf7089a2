//! The relations that some outputs depend on, numbered from 0, each with what kind of statement it is.

use std::collections::BTreeSet;
use std::ops::Index;

use pigiron_data::Field;
use pigiron_plan::{Dataflow, Expr, Kind, Op, Plan, RelationId};

use crate::conditions::{asserted, is_random};
use crate::goal::{Goal, goals_of};
use crate::never;

pub(crate) struct Script {
    pub nodes: Vec<Node>,
}

pub(crate) struct Node {
    /// In the dataflow that it comes from.
    pub relation: RelationId,
    /// The ids of the relations that it reads are positions in the script.
    pub plan: Plan,
    pub schema: Option<Vec<Field>>,
    pub operator: &'static str,
    /// The steps whose rows it reads, each once.
    pub inputs: Vec<usize>,
    pub scalars: Vec<usize>,
    pub goals: Vec<Goal>,
    /// Those of its goals that no data can show.
    pub impossible: Vec<Goal>,
    /// The number of statements on the longest way from a LOAD.
    pub depth: usize,
    /// Whether it, or a step that it depends on, does more than filter and project.
    pub combines: bool,
    /// Whether it, or a step that it depends on, runs a user's code.
    pub calls_user: bool,
}

impl Script {
    pub fn new(dataflow: &Dataflow, outputs: &[RelationId]) -> Self {
        let (mut relations, mut pending) = (Vec::new(), BTreeSet::from_iter(outputs.iter().copied()));
        while let Some(relation) = pending.pop_last() {
            pending.extend(dataflow[relation].plan.relations());
            relations.push(relation);
        }
        relations.reverse();
        let mut script = Self { nodes: Vec::new() };
        for &relation in &relations {
            let mut node = script.node(dataflow, relation, &relations);
            node.goals = goals_of(&node);
            node.impossible = never::impossible(&script, &node);
            script.nodes.push(node);
        }
        script
    }

    fn node(&self, dataflow: &Dataflow, relation: RelationId, all: &[RelationId]) -> Node {
        let mut plan = dataflow[relation].plan.clone();
        let renumber = |id: &mut RelationId| id.0 = all.partition_point(|other| other < id);
        plan.visit_mut(&mut |plan| {
            if let Op::Use { relation, .. } = &mut plan.op {
                renumber(relation);
            }
        });
        for_scalars(&mut plan, &mut |scalar| {
            if let Kind::Scalar { relation, .. } = &mut scalar.kind {
                renumber(relation);
            }
        });
        let inputs = each_once(plan.uses());
        let scalars = each_once(plan.scalars().into_iter().map(|(relation, ..)| relation));
        let below = || inputs.iter().chain(&scalars).map(|&step| &self[step]);
        Node {
            relation,
            schema: dataflow[relation].schema.clone(),
            operator: operator(dataflow, relation),
            goals: Vec::new(),
            impossible: Vec::new(),
            depth: 1 + below().map(|node| node.depth).max().unwrap_or(0),
            combines: !is_row_by_row(&plan) || below().any(|node| node.combines),
            calls_user: plan.calls_user() || below().any(|node| node.calls_user),
            plan,
            inputs,
            scalars,
        }
    }

    /// Every behaviour that data could show, in the order of the steps.
    pub fn goals(&self) -> impl Iterator<Item = (usize, Goal)> {
        self.nodes.iter().enumerate().flat_map(|(step, node)| {
            node.goals.iter().filter(|goal| !node.impossible.contains(goal)).map(move |&goal| (step, goal))
        })
    }
}

impl Index<usize> for Script {
    type Output = Node;

    fn index(&self, step: usize) -> &Node {
        &self.nodes[step]
    }
}

impl Node {
    pub fn core(&self) -> &Plan {
        core(&self.plan)
    }

    pub fn is_load(&self) -> bool {
        matches!(self.core().op, Op::Load { .. })
    }

    /// Whether it can give many more rows than it reads.
    pub fn multiplies(&self) -> bool {
        matches!(self.core().op, Op::Join { .. } | Op::Sql(_))
    }

    /// Whether nothing tells which rows of its inputs a row comes from.
    pub fn is_opaque(&self) -> bool {
        matches!(self.core().op, Op::Sql(_) | Op::Stream { .. })
    }
}

/// Whether what it makes of a row depends on no other.
pub(crate) fn is_row_by_row(plan: &Plan) -> bool {
    !plan.has(|op| !matches!(op, Op::Load { .. } | Op::Use { .. } | Op::Filter(_) | Op::Project(_) | Op::Union(_)))
        && plan.scalars().is_empty()
}

pub(crate) fn for_scalars(plan: &mut Plan, change: &mut impl FnMut(&mut Expr)) {
    for expr in plan.all_exprs_mut() {
        expr.rewrite(&mut |expr| {
            if matches!(expr.kind, Kind::Scalar { .. }) {
                change(expr);
            }
        });
    }
}

fn each_once(relations: impl IntoIterator<Item = RelationId>) -> Vec<usize> {
    let mut seen = BTreeSet::new();
    relations.into_iter().map(|relation| relation.0).filter(|&step| seen.insert(step)).collect()
}

/// The operator that a statement is about, under the projections that name its fields. A FOREACH has only its top.
fn core(plan: &Plan) -> &Plan {
    let mut below = plan;
    while let (Op::Project(_), [input]) = (&below.op, below.inputs.as_slice()) {
        below = input;
    }
    if matches!(below.op, Op::Use { .. } | Op::Flatten { .. } | Op::Filter(_)) { plan } else { below }
}

fn operator(dataflow: &Dataflow, relation: RelationId) -> &'static str {
    let plan = &dataflow[relation].plan;
    let is_sibling = |other: usize| {
        dataflow
            .get(RelationId(other))
            .is_some_and(|other| other.plan.origin.0.span == plan.origin.0.span && other.plan.uses() == plan.uses())
    };
    match &core(plan).op {
        Op::Load { .. } => "LOAD",
        Op::Filter(condition) if asserted(condition).is_some() => "ASSERT",
        Op::Filter(_) if is_sibling(relation.0.wrapping_sub(1)) || is_sibling(relation.0 + 1) => "SPLIT",
        Op::Filter(condition) if condition.args.first().is_some_and(is_random) => "SAMPLE",
        Op::Filter(_) => "FILTER",
        Op::Group(_) if plan.has(|op| matches!(op, Op::Flatten { .. })) => "CUBE",
        Op::Group(group) if group.sides.len() > 1 => "COGROUP",
        Op::Group(_) => "GROUP",
        Op::Join { keys, .. } if keys.is_empty() => "CROSS",
        Op::Join { .. } => "JOIN",
        Op::Union(_) => "UNION",
        Op::Sql(_) => "SQL",
        Op::Stream { .. } => "STREAM",
        Op::Sort(_) => "ORDER",
        Op::Limit(_) => "LIMIT",
        Op::Distinct => "DISTINCT",
        Op::Rank { .. } => "RANK",
        _ => "FOREACH",
    }
}
