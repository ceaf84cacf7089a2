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

use std::sync::{Mutex, PoisonError};

pub use group_before_join::{Regrouped, group_before_join};
use pigiron_data::Value;
pub use rules::*;
pub use unnest::{groups_under, unnest};

use crate::{Expr, Kind, Plan};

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
    /// The names of the rules that have changed a plan, if anyone wants to know.
    notes: Option<Mutex<Vec<&'static str>>>,
}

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
        self.notes.iter().for_each(|notes| notes.lock().unwrap_or_else(PoisonError::into_inner).push(rule.name));
    }

    /// The rules that have been noted.
    pub fn applied(&self) -> Vec<&'static Rule> {
        let noted = self.notes.as_ref().map(|notes| notes.lock().unwrap_or_else(PoisonError::into_inner).clone());
        RULES.iter().filter(|rule| noted.iter().flatten().any(|&name| name == rule.name)).collect()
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
            if before.is_some_and(|before| before != after) {
                self.note(rule);
            }
            after
        })
    }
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
