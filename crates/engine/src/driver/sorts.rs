//! Keeps the input of an ORDER first when it should fit in memory, where it is sorted much faster.

use pigiron_plan::{FieldSet, Op, Plan};

use super::Run;
use crate::error::Result;
use crate::lower::is_top_k;

/// A generous guess. If the rows turn out not to fit, they are sorted from disk.
const BYTES_PER_VALUE: f64 = 32.0;

impl Run<'_> {
    /// For a plan whose joins are prepared, and that shares no scan with another.
    pub(super) fn prepare_sorts(&mut self, plan: &mut Plan, wanted: &FieldSet) -> Result<()> {
        if self.remote.is_some() {
            return Ok(());
        }
        let is_top_k = is_top_k(plan);
        let plan = if is_top_k { &mut plan.inputs[0] } else { plan };
        for input in &mut plan.inputs {
            self.prepare_sorts(input, &plan.op.needs(input, wanted))?;
        }
        let sorts = matches!(&plan.op, Op::Sort(keys) | Op::Rank { keys, .. } if !keys.is_empty());
        if let ([input], true) = (plan.inputs.as_mut_slice(), sorts && !is_top_k) {
            let (rows, wanted) = (self.estimate(input)?.rows, &plan.op.needs(input, wanted) & &input.ids());
            let fits = rows * wanted.len() as f64 * BYTES_PER_VALUE < self.engine.memory.for_keeping() as f64;
            if fits && rows > self.engine.config.batch_rows as f64 {
                *input = self.keep_side(input.take(), &wanted, &[])?.plan;
            }
        }
        Ok(())
    }
}
