//! Runs kept relations at the same time as one another, and as outputs, where they can then share a scan.
//!
//! An output takes part only if it aggregates, since its rows are then held until its turn.

use std::collections::BTreeSet;

use pigiron_plan::{Op, Plan, Reducer, RelationId};

use super::Run;
use crate::error::Result;
use crate::explanation::Purpose;
use crate::kept::Kept;

/// Whether it is one job that waits for no other.
fn needs_no_preparing(plan: &Plan) -> bool {
    let needs_preparing = |op: &Op| match op {
        Op::Group(group) => {
            group.sides[0].aggregates.iter().any(|(_, it)| it.reducer == Reducer::Collect && it.trim.is_none())
        }
        Op::Join { .. } | Op::Window(_) | Op::Sql(_) | Op::Stream { .. } => true,
        _ => false,
    };
    !plan.has(needs_preparing) && plan.relations().is_empty()
}

impl Run<'_> {
    /// `below` has the relations that the outputs need. An output that has run is replaced by a read of its rows.
    pub(super) fn keep_together(&mut self, below: &BTreeSet<RelationId>, outputs: &mut [Result<Plan>]) -> Result<()> {
        let is_ready = |relation: &RelationId| {
            !self.failed.contains_key(relation) && needs_no_preparing(&self.schedule.kept[relation].plan)
        };
        let relations: Vec<_> = below.iter().copied().filter(is_ready).collect();
        let aggregates = |plan: &Plan| needs_no_preparing(plan) && plan.has(|op| matches!(op, Op::Group(_)));
        let mut outputs: Vec<_> = outputs.iter_mut().filter(|plan| plan.as_ref().is_ok_and(aggregates)).collect();
        if relations.is_empty() {
            return Ok(());
        }
        let kept = relations.iter().map(|relation| &self.schedule.kept[relation].plan);
        let mut plans: Vec<Plan> = kept.chain(outputs.iter().filter_map(|plan| plan.as_ref().ok())).cloned().collect();
        self.fork_shared_scans(plans.iter_mut())?;
        let sharing = plans.into_iter().enumerate().filter(|(_, plan)| !self.branches_of(plan).is_empty());
        let (places, plans): (Vec<_>, Vec<_>) = sharing.unzip();
        let targets: Vec<_> =
            places.iter().map(|&at| relations.get(at).copied().unwrap_or_else(|| self.new_side())).collect();
        let mut job = |(plan, &target): (&Plan, &RelationId)| {
            let rows = self.lower(plan, true, Purpose::Shared)?;
            self.recorder.iter_mut().for_each(|recorder| recorder.name_result(target));
            Ok(rows.exec)
        };
        let jobs = plans.iter().zip(&targets).map(&mut job).collect();
        let results = self.run_together(&plans.iter().cloned().map(Ok).collect::<Vec<_>>(), jobs, 0);
        for (((place, plan), target), parts) in places.into_iter().zip(plans).zip(targets).zip(results) {
            let (columns, output) = (plan.columns(), place.checked_sub(relations.len()));
            let positions = self
                .schedule
                .kept
                .get(&target)
                .map_or_else(|| (0..columns.len()).collect(), |kept| kept.positions.clone());
            let kept = parts.map(|parts| Kept { is_sorted: self.is_sorted(&plan), ..Kept::new(parts, positions) });
            match (kept.map(|kept| _ = self.kept.insert(target, kept)), output) {
                (kept, Some(output)) => *outputs[output] = kept.map(|()| Plan::reading(target, columns, plan.origin.0)),
                (kept, None) => self.failed.extend(kept.err().map(|error| (target, error))),
            }
        }
        Ok(())
    }
}
