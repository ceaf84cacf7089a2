//! Runs a nested block without its bags when the rows that they would hold do not fit in memory.
//!
//! A GROUP that builds bags holds all its input anyway, so that is kept first, and its true size decides.

use pigiron_plan::rewrite::{UNNEST_BAGS, groups_under, unnest};
use pigiron_plan::{FieldSet, Op, Plan};

use super::Run;
use crate::error::Result;
use crate::explanation::Purpose;

/// No plain file of text grows by more than this on its way into memory.
const MOST_BYTES_FOR_A_BYTE: u64 = 32;

impl Run<'_> {
    /// If the plan is a nested block on a GROUP, keeps the GROUP's input. True if that spilled and the plan is unnested.
    pub(super) fn unnest_large_bags(&mut self, plan: &mut Plan, wanted: &FieldSet) -> Result<bool> {
        let Some(group) = groups_under(plan).filter(|_| self.engine.rewriter.allows(&UNNEST_BAGS)) else {
            return Ok(false);
        };
        if self.is_small(&group.inputs[0])? || unnest(plan, wanted, false).is_none() {
            return Ok(false);
        }
        let (input, needed) = (group.inputs[0].clone(), group.op.reads());
        let (relation, kept) = match input.op {
            Op::Use { relation, .. } => (relation, input),
            _ => {
                let mut columns = input.columns();
                columns.retain(|column| needed.contains(&column.id));
                let input = self.prepare_joins(input, &needed).and_then(|input| self.alone(input.select(&columns)))?;
                let relation = self.new_relation();
                self.keep(relation, &input, (0..columns.len()).collect(), Purpose::Bags)?;
                self.release_sides(&input);
                // In memory, one job reads it. Unnested, several do, and it stays on disk until the run ends.
                self.sides.extend(self.fits(&self.kept[&relation]).then_some(relation));
                (relation, Plan::reading(relation, columns, input.origin.0.clone()))
            }
        };
        let mut group = &mut *plan;
        while !matches!(group.op, Op::Group(_)) {
            group = &mut group.inputs[0];
        }
        group.inputs[0] = kept;
        let kept = &self.kept[&relation];
        if let Some(unnested) = (!self.fits(kept)).then(|| unnest(plan, wanted, kept.is_sorted)).flatten() {
            self.engine.rewriter.note(&UNNEST_BAGS);
            *plan = unnested;
            return Ok(true);
        }
        Ok(false)
    }

    fn is_small(&mut self, plan: &Plan) -> Result<bool> {
        Ok(match (&plan.op, plan.inputs.as_slice()) {
            (Op::Load { source, .. }, _) => {
                let (input, most) = (
                    self.inputs.of(source)?,
                    self.remote.as_ref().map_or(self.engine.memory.for_keeping() as u64, |remote| remote.held_bytes()),
                );
                let is_text = !input.loader.is_columnar() && input.files.iter().all(|file| file.is_splittable);
                is_text && input.files.iter().map(|file| file.size).sum::<u64>() * MOST_BYTES_FOR_A_BYTE < most
            }
            (Op::Use { relation, .. }, _) => self.fits(&self.kept[relation]),
            (Op::Filter(_) | Op::Project(_), [input]) => self.is_small(input)?,
            _ => false,
        })
    }
}
