//! The behaviours of each operator: what they are called, and which rows of a trace show them.

use std::collections::HashSet;
use std::sync::Arc;

use pigiron_plan::{JoinKind, Op, Presence};

use crate::RowId;
use crate::conditions::asserted;
use crate::script::{Node, Script};
use crate::trace::Table;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Goal {
    /// It gives a row.
    Row,
    /// A row of its input is in none of its own.
    Dropped,
    /// A row comes from several of its input.
    Several,
    /// A row comes from every input.
    Match,
    /// A row comes from this step, and not from every input.
    Unmatched(usize),
    /// A row does not come from every input.
    Partial,
    /// A row comes from this step.
    Branch(usize),
}

pub(crate) fn goals_of(node: &Node) -> Vec<Goal> {
    match &node.core().op {
        Op::Filter(condition) if asserted(condition).is_none() => vec![Goal::Row, Goal::Dropped],
        Op::Group(group) if group.sides.len() == 1 => vec![Goal::Several],
        Op::Group(group) if group.sides[0].keys.iter().all(|key| key.reads().is_empty()) => vec![Goal::Match],
        Op::Group(group) if group.sides.iter().all(|side| side.presence == Presence::Required) => {
            vec![Goal::Match, Goal::Dropped]
        }
        Op::Group(_) => vec![Goal::Match, Goal::Partial],
        Op::Join { keys, .. } if keys.is_empty() => vec![Goal::Row],
        Op::Join { kind: JoinKind::Inner, .. } => vec![Goal::Match, Goal::Dropped],
        Op::Join { kind, .. } => {
            let kept = node.inputs.iter().zip(kind.keeps_unmatched()).filter(|(_, is_kept)| *is_kept);
            std::iter::once(Goal::Match).chain(kept.map(|(&input, _)| Goal::Unmatched(input))).collect()
        }
        Op::Union(_) => node.inputs.iter().copied().map(Goal::Branch).collect(),
        Op::Distinct => vec![Goal::Several],
        _ => vec![Goal::Row],
    }
}

impl Goal {
    /// Whether it is about a row that falls short, which rows added later can undo.
    pub fn is_negative(self) -> bool {
        matches!(self, Self::Dropped | Self::Unmatched(_) | Self::Partial)
    }

    pub fn name(self, script: &Script, node: &Node) -> String {
        let of = |input: usize| match &script[input].plan.origin.0.alias {
            Some(alias) => format!("a row of `{alias}`"),
            None => format!("a row of the {}", script[input].operator),
        };
        let name = match (self, &node.core().op) {
            (Self::Row, Op::Load { .. }) => "a row is read",
            (Self::Row, Op::Filter(_)) => "a row passes",
            (Self::Row, _) => "a row comes out",
            (Self::Dropped, Op::Filter(_)) => "a row fails",
            (Self::Dropped, _) => "a row has no match",
            (Self::Several, Op::Distinct) => "equal rows become one",
            (Self::Several, _) => "a group of several",
            (Self::Match, Op::Group(_)) => "a group with rows of every input",
            (Self::Match, _) => "a match",
            (Self::Partial, _) => "a group with an empty bag",
            (Self::Unmatched(input), _) => return format!("{} is kept with no match", of(input)),
            (Self::Branch(input), _) => return of(input),
        };
        name.to_owned()
    }

    /// The rows that show it. The tables are those of the steps up to this one, at least.
    pub fn witnesses(self, node: &Node, step: usize, tables: &[Arc<Table>]) -> Vec<RowId> {
        let table = &tables[step];
        if self == Self::Dropped {
            let used: HashSet<_> = table.parents.iter().flatten().copied().collect();
            let rows = node.inputs.iter().flat_map(|&input| tables[input].ids(input));
            return rows.filter(|row| table.is_whole() && !used.contains(row)).collect();
        }
        let shows = |row: &RowId| {
            let parents = &table.parents[row.row];
            let has = |input: usize| parents.iter().any(|parent| parent.step == input);
            let has_all = || node.inputs.iter().all(|&input| has(input));
            match self {
                Self::Row | Self::Dropped => true,
                Self::Several => parents.len() > 1,
                Self::Match => has_all(),
                Self::Partial => !has_all(),
                Self::Unmatched(input) => has(input) && !has_all(),
                Self::Branch(input) => has(input),
            }
        };
        table.ids(step).filter(shows).collect()
    }
}
