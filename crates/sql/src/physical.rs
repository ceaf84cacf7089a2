//! A query and the plans of its inputs in, a DataFusion plan that gives Pig's layouts out.
//!
//! DataFusion's optimizer sees each input as a leaf with an estimated size, so it can change nothing inside one.

use std::fmt;
use std::sync::Arc;

use arrow::datatypes::{FieldRef, Schema};
use datafusion::common::stats::Precision;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Result, Statistics, internal_datafusion_err, internal_err};
use datafusion::datasource::provider_as_source;
use datafusion::execution::{SendableRecordBatchStream, SessionState, TaskContext};
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::{EquivalenceProperties, Partitioning, PhysicalExpr};
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, PlanProperties, StatisticsArgs,
};
use futures::executor::block_on;
use pigiron_data::Zone;
use pigiron_plan::Sql;
use pigiron_syntax::Diagnostic;

use crate::convert::Conversion;
use crate::errors::Places;
use crate::logical::{self, Planned, for_each_scan};

/// A guess at the size of a value that has no fixed width.
const VARIABLE_BYTES: usize = 32;

/// A hash join's table takes a few times the size of its rows, and other operators need room too.
const HASHED_SHARE_OF_MEMORY: usize = 4;

type Exec = Arc<dyn ExecutionPlan>;

/// `inputs` has one plan for each scan that [`crate::describe`] gave. The result has the fields of `schema`.
pub fn lower(sql: &Sql, inputs: Vec<Exec>, schema: &Schema, threads: usize) -> Result<Exec, Diagnostic> {
    let places = Places { query: &sql.query, characters: &[] };
    let Planned { mut session, plan, .. } = logical::plan(&places, &[])?;
    session.config_mut().options_mut().execution.target_partitions = threads;
    let exec = physical(sql, session, plan, inputs);
    exec.and_then(|exec| converted(exec, Conversion::ToPig, schema, sql.query.zone))
        .map_err(|error| places.diagnostic(&error))
}

fn physical(sql: &Sql, mut session: SessionState, plan: LogicalPlan, inputs: Vec<Exec>) -> Result<Exec> {
    let forecast = &sql.forecast.0;
    let (mut inputs, mut sizes) = (inputs.into_iter(), Vec::new());
    let plan = for_each_scan(plan, |scan, alias| {
        let input = inputs.next().ok_or_else(|| internal_datafusion_err!("a query has more scans than inputs"))?;
        let rows = converted(input, Conversion::FromPig, scan.projected_schema.as_arrow(), sql.query.zone)?;
        let leaf = Leaf::new(rows, forecast.rows.get(sizes.len()).copied());
        sizes.push(leaf.statistics.total_byte_size.get_value().copied().unwrap_or(0));
        let mut table = alias.clone();
        table.rows = Some(Arc::new(leaf));
        scan.source = provider_as_source(Arc::new(table));
        Ok(())
    })?;

    // A hash join cannot spill, and any input but the largest may end up in one.
    sizes.sort_unstable();
    let hashed = sizes.iter().rev().skip(1).fold(0_usize, |sum, &bytes| sum.saturating_add(bytes));
    let options = session.config_mut().options_mut();
    if hashed > forecast.memory_limit / HASHED_SHARE_OF_MEMORY {
        options.optimizer.prefer_hash_join = false;
        // With one partition, DataFusion plans a hash join all the same.
        options.execution.target_partitions = options.execution.target_partitions.max(2);
    }
    options.optimizer.enable_round_robin_repartition = !forecast.is_on_cluster;
    // Its other union relies on knowing how its inputs are partitioned, which a shuffle does not tell it.
    options.optimizer.prefer_existing_union = forecast.is_on_cluster;
    // No leaf would take these filters.
    options.optimizer.enable_join_dynamic_filter_pushdown = false;
    options.optimizer.enable_aggregate_dynamic_filter_pushdown = false;
    options.optimizer.enable_topk_dynamic_filter_pushdown = false;

    let exec = block_on(session.query_planner().create_physical_plan(&plan, &session))?;
    let opened = exec.transform_up(|node| {
        Ok(match node.downcast_ref::<Leaf>() {
            Some(leaf) => Transformed::yes(Arc::clone(&leaf.rows)),
            None => Transformed::no(node),
        })
    });
    Ok(opened?.data)
}

/// The first columns of `input`, as the fields of `to`.
fn converted(input: Exec, conversion: Conversion, to: &Schema, zone: Zone) -> Result<Exec> {
    let from = input.schema();
    let convert = |(position, (from, to)): (usize, (&FieldRef, &FieldRef))| {
        (conversion.of(Column::new(from.name(), position), to, zone), to.name().clone())
    };
    let columns: Vec<_> = from.fields().iter().zip(to.fields()).enumerate().map(convert).collect();
    Ok(Arc::new(ProjectionExec::try_new(columns, input)?))
}

/// Stands for an input while the query is optimised.
#[derive(Debug)]
struct Leaf {
    rows: Exec,
    statistics: Arc<Statistics>,
    properties: Arc<PlanProperties>,
}

impl Leaf {
    fn new(rows: Exec, count: Option<usize>) -> Self {
        let schema = rows.schema();
        let mut statistics = Statistics::new_unknown(&schema);
        if let Some(count) = count {
            let widths =
                schema.fields().iter().map(|field| field.data_type().primitive_width().unwrap_or(VARIABLE_BYTES));
            // Exact figures would be taken for the answer to a count.
            statistics.num_rows = Precision::Inexact(count);
            statistics.total_byte_size = Precision::Inexact(count.saturating_mul(widths.sum()));
        }
        let partitions = Partitioning::UnknownPartitioning(rows.output_partitioning().partition_count());
        let properties = PlanProperties::new(
            EquivalenceProperties::new(schema),
            partitions,
            rows.pipeline_behavior(),
            rows.boundedness(),
        );
        Self { rows, statistics: Arc::new(statistics), properties: Arc::new(properties) }
    }
}

impl ExecutionPlan for Leaf {
    fn name(&self) -> &str {
        "AliasExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Exec> {
        Vec::new()
    }

    fn with_new_children(self: Arc<Self>, _: Vec<Exec>) -> Result<Exec> {
        Ok(self)
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn statistics_from_inputs(&self, _: &[Arc<Statistics>], _: &StatisticsArgs) -> Result<Arc<Statistics>> {
        Ok(Arc::clone(&self.statistics))
    }

    fn execute(&self, _: usize, _: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        internal_err!("an input of a query was not put in its place")
    }
}

impl DisplayAs for Leaf {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use arrow::datatypes::{DataType, Field as SqlField};
    use datafusion::physical_plan::displayable;
    use datafusion::physical_plan::empty::EmptyExec;
    use pigiron_data::{Field, Type};
    use pigiron_plan::{Aside, Forecast, Query, Table};

    use super::*;

    /// The plan of a join of `a` and `b`. It lists the side that is hashed first.
    fn join(rows: [usize; 2], memory_limit: usize) -> String {
        let table = |name: &str| Table { name: name.to_owned(), schema: Some(vec![Field::named("k", Type::Long)]) };
        let schema = |name: &str| Schema::new(vec![SqlField::new(name, DataType::Int64, true)]);
        let text = "SELECT a.k FROM a JOIN b ON a.k = b.k".to_owned();
        let query = Query { text, tables: vec![table("a"), table("b")], ..Query::default() }.into();
        let forecast = Aside(Forecast { rows: rows.to_vec(), memory_limit, is_on_cluster: false });
        let inputs = ["in_a", "in_b"].map(|name| Arc::new(EmptyExec::new(schema(name).into())) as Exec);
        let sql = Sql { query, columns: Vec::new(), is_serial: false, forecast };
        displayable(lower(&sql, inputs.to_vec(), &schema("k"), 1).unwrap().as_ref()).indent(false).to_string()
    }

    #[test]
    fn the_smaller_side_is_hashed() {
        for (rows, is_a_first) in [([10, 1_000_000], true), ([1_000_000, 10], false)] {
            let plan = join(rows, 1 << 30);
            assert!(plan.contains("HashJoinExec"), "{plan}");
            assert_eq!(plan.find("in_a").unwrap() < plan.find("in_b").unwrap(), is_a_first, "{plan}");
        }
    }

    #[test]
    fn sides_that_may_not_fit_in_memory_are_sorted() {
        let plan = join([1_000_000, 1_000_000], 1 << 20);
        assert!(plan.contains("SortMergeJoinExec"), "{plan}");
    }
}
