//! Tells a SQL query how large its tables look, which is all that DataFusion has to choose its joins by.

use pigiron_plan::{Forecast, Op, Plan};

use super::Run;
use crate::error::Result;

impl Run<'_> {
    /// Leaves any other operator alone.
    pub(super) fn forecast_query(&mut self, plan: &mut Plan) -> Result<()> {
        if let (Op::Sql(sql), inputs @ [_, _, ..]) = (&mut plan.op, plan.inputs.as_slice()) {
            let rows = inputs.iter().map(|input| Ok(self.estimate(input)?.rows.ceil() as usize));
            sql.forecast.0 = Forecast { rows: rows.collect::<Result<_>>()?, memory_limit: self.engine.memory.usable };
        }
        Ok(())
    }
}
