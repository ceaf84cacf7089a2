//! SQL: DataFusion plans the query, and our own plans stand where it scans a table.

use datafusion_common::tree_node::TreeNode;
use datafusion_physical_plan::scalar_subquery::ScalarSubqueryExec;
use futures::future::try_join_all;
use pigiron_plan::{Plan, Sql};

use super::{Demand, Lowering, Stream};
use crate::error::{Error, Result};
use crate::physical::operator::Operator;
use crate::physical::{Exec, schema_of};

impl Lowering<'_> {
    pub(super) fn sql(&mut self, sql: &Sql, inputs: &[Plan], demand: &Demand) -> Result<Stream> {
        let tables = inputs.iter().map(|input| self.job(input, sql.is_serial)).collect::<Result<Vec<_>>>()?;
        let is_large = tables.iter().any(|table| table.is_large);
        let lower = |tables: Vec<Exec>, threads| {
            pigiron_sql::lower(sql, tables, &schema_of(&sql.columns), threads).map_err(Error)
        };
        let gathered = || tables.iter().map(|table| table.clone().gathered().exec);
        let mut exec = match sql.is_serial {
            true => lower(gathered().collect(), 1)?,
            false => lower(
                tables.iter().map(|table| table.exec.clone()).collect(),
                if is_large { self.config.threads } else { 1 },
            )?,
        };
        if let Some(remote) = self.remote
            && exec.exists(|node| Ok(node.is::<ScalarSubqueryExec>()))?
        {
            exec = lower(self.engine.wait(try_join_all(gathered().map(|table| remote.cut(table))))?, 1)?;
        }
        Stream::leaf(
            Operator::Query(sql.query.span).on(exec),
            sql.columns.clone(),
            demand.in_order,
            is_large,
            self.reports,
        )
    }
}
