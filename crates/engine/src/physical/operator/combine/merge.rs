//! The last step of an aggregation. On integer keys it is ours until memory runs out; all else is DataFusion's, which
//! can spill.

use std::fmt;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use datafusion_common::Result;
use datafusion_execution::{SendableRecordBatchStream, TaskContext};
use datafusion_physical_expr::aggregate::AggregateExprBuilder;
use datafusion_physical_plan::ExecutionPlan;
use datafusion_physical_plan::aggregates::{AggregateExec, AggregateMode, PhysicalGroupBy};
use datafusion_physical_plan::stream::RecordBatchStreamAdapter;
use datafusion_physical_plan::streaming::{PartitionStream, StreamingTableExec};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;
use pigiron_plan::Column;

use super::{Combine, Combined, Table, keys};
use crate::physical::{column_at, field_name};

impl Combine {
    pub fn has_integer_keys(&self) -> bool {
        keys::are_integers(&self.columns[..self.keys.len()])
    }

    /// The same aggregation as DataFusion's operator.
    pub fn stock(&self, mode: AggregateMode, input: Arc<dyn ExecutionPlan>) -> Result<Arc<dyn ExecutionPlan>> {
        let schema = input.schema();
        let function = |(aggregate, column): (&Combined, &Column)| {
            let argument = vec![column_at(&schema, aggregate.argument)];
            let builder = AggregateExprBuilder::new(aggregate.function.clone().into_function(), argument);
            builder.schema(Arc::clone(&schema)).alias(field_name(column)).build().map(Arc::new)
        };
        let functions =
            self.aggregates.iter().zip(&self.columns[self.keys.len()..]).map(function).collect::<Result<_>>()?;
        let filters = self.aggregates.iter().map(|aggregate| Some(column_at(&schema, aggregate.filter?))).collect();
        let by =
            self.keys.iter().zip(&self.columns).map(|(&key, column)| (column_at(&schema, key), field_name(column)));
        let by = PhysicalGroupBy::new_single(by.collect());
        Ok(Arc::new(AggregateExec::try_new(mode, by, functions, filters, input, schema)?))
    }

    /// Merges the states of each group, all of which are in the input.
    pub async fn merge(self, mut input: SendableRecordBatchStream, tasks: Arc<TaskContext>) -> Result<Batches> {
        let mut table = Table::new(self, &tasks)?;
        while let Some(states) = input.try_next().await? {
            table.keys.number(&table.keys_of(&states), &mut table.groups_of_rows)?;
            for (aggregate, accumulator) in table.spec.aggregates.iter().zip(&mut table.accumulators) {
                let states = states.column(aggregate.argument);
                accumulator
                    .merge(states, &table.groups_of_rows, table.keys.len())
                    .map_err(aggregate.function.blame())?;
            }
            if !table.fits() {
                let all = stream::iter(table.empty()?).map(Ok).chain(input).boxed();
                let source = Arc::new(Once { schema: Arc::clone(&table.schema), batches: Mutex::new(Some(all)) });
                let source =
                    StreamingTableExec::try_new(Arc::clone(&table.schema), vec![source], None, [], false, None)?;
                return Ok(table.spec.stock(AggregateMode::Final, Arc::new(source))?.execute(0, tasks)?.boxed());
            }
        }
        Ok(stream::iter(table.empty()?).map(Ok).boxed())
    }
}

type Batches = BoxStream<'static, Result<RecordBatch>>;

/// A stream that has already started, as the input of an operator.
struct Once {
    schema: SchemaRef,
    batches: Mutex<Option<Batches>>,
}

impl PartitionStream for Once {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        let batches = stream::iter(self.batches.lock().take()).flatten();
        Box::pin(RecordBatchStreamAdapter::new(Arc::clone(&self.schema), batches))
    }
}

impl fmt::Debug for Once {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Once")
    }
}
