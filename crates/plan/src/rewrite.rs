//! The order in which the rewrites run. Each keeps the rows of a plan the same.
//!
//! A rewrite may change which columns an operator gives beyond those that are read; [`Plan::map_inputs`] restores
//! them where they matter.

mod blank_fields;
mod cogroup_to_join;
mod drop_order;
mod fold_constants;
mod fuse_nested;
mod fuse_projections;
mod group_before_join;
mod lift_projections;
mod merge_comparisons;
mod prune_columns;
mod push_access;
mod push_filters;
mod push_limits;
mod push_nested_filters;
mod rules;
mod share_expressions;
mod split_distinct;
mod unnest;

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

pub use group_before_join::{Regrouped, group_before_join};
use pigiron_data::Value;
pub use rules::*;
pub use unnest::{groups_under, unnest};

use crate::{Expr, Kind, Origin, Plan};

/// The value of an expression that reads no column, unless working it out fails or warns.
pub type Evaluate = fn(&Expr) -> Option<Value>;

/// Each makes work for the others, so they run as a round, more than once.
const ROUND: &[Rule] = &[FUSE_PROJECTIONS, FUSE_NESTED, FOLD_CONSTANTS, PUSH_FILTERS, PRUNE_COLUMNS, PUSH_ACCESS];

/// A FLATTEN makes its side required, which can make a condition on another side an anti join: so this runs twice.
const BEFORE_JOINING_SIDES: &[Rule] = &[FUSE_PROJECTIONS, PUSH_FILTERS, PRUNE_COLUMNS, FLATTEN_TO_JOIN];

const FINISH: &[Rule] = &[
    PRUNE_COLUMNS,
    PUSH_NESTED_FILTERS,
    PUSH_FILTERS,
    MERGE_COMPARISONS,
    PUSH_LIMITS,
    PRUNE_COLUMNS,
    DROP_ORDER,
    LIFT_PROJECTIONS,
    FUSE_PROJECTIONS,
    SHARE_EXPRESSIONS,
    PRUNE_COLUMNS,
    BLANK_FIELDS,
];

pub struct Rewriter {
    evaluate: Evaluate,
    disabled: Vec<String>,
    /// Kept only if anyone wants to know.
    notes: Option<Mutex<Vec<Note>>>,
}

/// The name of a rule that has changed a plan, and the statements whose operators it has changed, if those are known.
pub type Note = (&'static str, Vec<Origin>);

impl Rewriter {
    /// `disabled` has our names for rules, Pig's, or `All`, in any case.
    pub fn new(evaluate: Evaluate, disabled: Vec<String>) -> Self {
        Self { evaluate, disabled, notes: None }
    }

    /// Starts to note which rules change a plan. That takes a copy of the plan for each.
    pub fn keep_notes(&mut self) {
        self.notes = Some(Mutex::default());
    }

    pub fn note(&self, rule: &Rule) {
        self.note_at(rule, Vec::new());
    }

    fn note_at(&self, rule: &Rule, origins: Vec<Origin>) {
        if let Some(notes) = &self.notes {
            notes.lock().unwrap_or_else(PoisonError::into_inner).push((rule.name, origins));
        }
    }

    /// The notes since the last call.
    pub fn take_notes(&self) -> Vec<Note> {
        let take = |notes: &Mutex<_>| std::mem::take(&mut *notes.lock().unwrap_or_else(PoisonError::into_inner));
        self.notes.as_ref().map(take).unwrap_or_default()
    }

    pub fn allows(&self, rule: &Rule) -> bool {
        let mut names = rule.pig_names.iter().chain([&rule.name, &"All"]);
        !names.any(|name| self.disabled.iter().any(|off| off.eq_ignore_ascii_case(name)))
    }

    /// A plan with the same columns and rows, in which no Group has more than one input.
    pub fn rewrite(&self, plan: Plan) -> Plan {
        self.rewrite_with(plan, true)
    }

    /// Unless it `may_scatter` them, the rows that are flattened from one group stay next to one another.
    pub(crate) fn rewrite_with(&self, plan: Plan, may_scatter: bool) -> Plan {
        let plan = self.run(self.run(plan, ROUND), ROUND);
        let plan = self.run(self.run(plan, BEFORE_JOINING_SIDES), BEFORE_JOINING_SIDES);
        let columns = plan.columns();
        let plan = self.run(cogroup_to_join::apply(plan, may_scatter).select(&columns), &[SPLIT_DISTINCT]);
        self.run(self.run(plan, ROUND), FINISH)
    }

    /// Takes in what was not known when the plan was rewritten: scalars that are now literals, and filters on top.
    pub fn refine(&self, plan: Plan) -> Plan {
        self.run(plan, &[FOLD_CONSTANTS, PUSH_FILTERS])
    }

    fn run(&self, plan: Plan, rules: &[Rule]) -> Plan {
        let columns = plan.columns();
        let allowed = rules.iter().filter(|rule| self.allows(rule));
        allowed.fold(plan, |plan, rule| {
            let before = self.notes.is_some().then(|| plan.clone());
            let after = (rule.apply)(plan, self).select(&columns);
            if let Some(before) = before.filter(|before| *before != after) {
                self.note_at(rule, changed(&before, &after));
            }
            after
        })
    }
}

/// The statements of the operators that only one of the plans has; or, if all have merely moved, of those that have.
fn changed(before: &Plan, after: &Plan) -> Vec<Origin> {
    let [before, after] = [before, after].map(|plan| {
        let mut operators = Vec::new();
        plan.visit(&mut |plan| operators.push(plan));
        operators
    });
    let only_in = |one: &[&Plan], other: &[&Plan], inputs: usize| -> Vec<Origin> {
        let below = |plan: &Plan| plan.inputs.iter().take(inputs).map(|input| input.origin.0.span).collect::<Vec<_>>();
        let others: HashSet<_> = other.iter().map(|plan| (&plan.op, below(plan))).collect();
        one.iter().filter(|plan| !others.contains(&(&plan.op, below(plan)))).map(|plan| plan.origin.0.clone()).collect()
    };
    let differing = |inputs| [only_in(&before, &after, inputs), only_in(&after, &before, inputs)].concat();
    Some(differing(0)).filter(|origins| !origins.is_empty()).unwrap_or_else(|| differing(usize::MAX))
}

/// Applies `change` to the nested plans in the top operator's expressions, innermost first.
fn for_nested(plan: &mut Plan, change: &mut impl FnMut(&mut crate::Reduction)) {
    for expr in plan.op.exprs_mut() {
        expr.rewrite(&mut |expr| {
            if let Kind::Reduce(nested) = &mut expr.kind {
                change(nested);
            }
        });
    }
}
