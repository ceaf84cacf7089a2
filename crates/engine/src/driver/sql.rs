//! Tells a SQL query how large its tables look, which is all that DataFusion has to choose its joins by.

use pigiron_plan::{Forecast, Op, Plan};

use super::Run;
use crate::error::Result;

impl Run<'_> {
    /// Leaves any other operator alone.
    pub(super) fn forecast_query(&mut self, plan: &mut Plan) -> Result<()> {
        if let (Op::Sql(sql), inputs) = (&mut plan.op, plan.inputs.as_slice()) {
            let weighed = inputs.iter().filter(|_| inputs.len() > 1);
            let rows = weighed.map(|input| Ok(self.estimate(input)?.rows.ceil() as usize)).collect::<Result<_>>()?;
            let cluster = self.engine.config.cluster.as_ref();
            let memory_limit = cluster.map_or(self.engine.memory.usable, |cluster| cluster.task_memory());
            sql.forecast.0 = Forecast { rows, memory_limit, is_on_cluster: cluster.is_some() };
        }
        Ok(())
    }
}
