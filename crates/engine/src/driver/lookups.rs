//! Decides whether a GROUP runs before the joins below it: by estimates whether that pays, and by the data whether it
//! is right.

use pigiron_data::{KeyList, Type};
use pigiron_plan::rewrite::{GROUP_BEFORE_JOIN, Regrouped, group_before_join};
use pigiron_plan::{Column, Expr, Op, Plan};

use super::Run;
use crate::error::Result;
use crate::explanation::Purpose;
use crate::lower::key_of;

// The cost of reading a lookup's keys, for each row, in units of carrying one field through a join and a GROUP.
const COST_OF_CHECKING: f64 = 2.0;
const COST_OF_CHECKING_COMPRESSED: f64 = 20.0;

impl Run<'_> {
    pub(super) fn with_groups_first(&mut self, mut plan: Plan) -> Result<Plan> {
        let rewriter = &self.engine.rewriter;
        if !rewriter.allows(&GROUP_BEFORE_JOIN) || !self.regroup(&mut plan)? {
            return Ok(plan);
        }
        rewriter.note(&GROUP_BEFORE_JOIN);
        Ok(rewriter.refine(plan))
    }

    /// Whether it changed anything.
    fn regroup(&mut self, plan: &mut Plan) -> Result<bool> {
        let mut has_changed = false;
        for input in &mut plan.inputs {
            has_changed |= self.regroup(input)?;
        }
        if let Some(regrouped) = group_before_join(plan)
            && self.pays(&plan.inputs[0], &regrouped)?
            && regrouped.lookups.iter().all(|(lookup, keys)| self.is_unique(lookup, keys).unwrap_or(false))
        {
            *plan = regrouped.plan.select(&plan.columns());
            return Ok(true);
        }
        Ok(has_changed)
    }

    fn pays(&mut self, joins: &Plan, Regrouped { grouped, lookups, .. }: &Regrouped) -> Result<bool> {
        let (mut cost, mut fields, mut largest) = (0.0, 0, 0.0_f64);
        for input in grouped {
            largest = largest.max(self.estimate(input)?.unfiltered());
        }
        for (lookup, _) in lookups {
            let Some(cost_of_a_row) = self.cost_of_checking(lookup)? else { return Ok(false) };
            let rows = self.estimate(lookup)?.unfiltered();
            // The larger side of a join is seldom the one with unique keys.
            if rows > largest {
                return Ok(false);
            }
            cost += rows * cost_of_a_row;
            fields += lookup.columns().len();
        }
        Ok(self.estimate(joins)?.rows * fields as f64 >= cost)
    }

    /// `None` unless the lookup can be read twice.
    fn cost_of_checking(&mut self, lookup: &Plan) -> Result<Option<f64>> {
        if matches!(lookup.op, Op::Use { .. }) {
            return Ok(Some(COST_OF_CHECKING));
        }
        let is_plain = self.files_to_scan_again(lookup)?.map(|input| input.files.iter().all(|file| file.is_splittable));
        Ok(is_plain.map(|is_plain| if is_plain { COST_OF_CHECKING } else { COST_OF_CHECKING_COMPRESSED }))
    }

    /// Warnings and failures are left for the real scan to meet.
    fn is_unique(&mut self, lookup: &Plan, keys: &[Expr]) -> Result<bool> {
        let key = match keys {
            [key] if key.ty != Type::Boolean => key_of(key),
            _ => key_of(&Expr::tuple(keys.to_vec())),
        };
        let column = Column::new(None, key.ty.clone());
        let plan = lookup.clone().then(Op::Project(vec![(column.clone(), key)]));
        let (relation, reports) = (self.new_relation(), std::mem::take(&mut self.reports));
        let kept = self.keep_with_keys(relation, &plan, vec![0], vec![0], Purpose::Keys);
        self.reports = reports;
        let (key, reading) = (Expr::from(&column), Plan::reading(relation, vec![column], plan.origin.0));
        let keys = kept.and_then(|()| self.keys_of(&reading, &key));
        self.kept.remove(&relation);
        Ok(keys?.is_some_and(KeyList::are_unique))
    }
}
