//! The operators that DataFusion lacks. They share one `ExecutionPlan`, and each is a function between streams.

mod branch;
mod combine;
mod concatenate;
mod count;
mod flatten;
mod inlet;
mod measure;
mod pipe;
mod query;
mod rank;
mod runs;
mod sort;
mod write;

use std::fmt;
use std::sync::Arc;

use arrow::datatypes::SchemaRef;
pub use branch::{Branch, Forks};
pub use combine::{Combine, Combined, Merge};
use datafusion_common::Result;
use datafusion_common::tree_node::TreeNodeRecursion;
use datafusion_execution::{SendableRecordBatchStream, TaskContext};
use datafusion_physical_expr::{EquivalenceProperties, Partitioning, PhysicalExpr};
use datafusion_physical_plan::stream::RecordBatchStreamAdapter;
use datafusion_physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, PlanProperties};
pub use flatten::Flatten;
use futures::{StreamExt, TryStreamExt};
pub use inlet::{Inlet, Supply};
pub use measure::{Measure, Meter};
use pigiron_syntax::Span;
pub use pipe::Pipe;
pub use rank::Rank;
use serde::{Deserialize, Serialize};
pub use sort::{Sort, SortColumn, SortRange, ordering};
pub use write::{Delivery, Write, receive_parts};

use super::schema_of;
use crate::CancellationToken;
use crate::error::Error;
use crate::remote::Feeds;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Operator {
    Branch(Branch),
    Combine(Combine),
    /// All partitions as one, each after the one before.
    Concatenate,
    /// The same rows, each batch counted against the memory limit.
    Count,
    Flatten(Flatten),
    Inlet(Inlet),
    Measure(Measure),
    Merge(Box<Merge>),
    Pipe(Box<Pipe>),
    /// Passes on the rows of the SQL query that is written here, and points at it when it fails.
    Query(Span),
    Rank(Rank),
    Runs(Combine),
    Sort(Sort),
    SortRange(SortRange),
    Write(Write),
}

impl Operator {
    pub fn on(self, input: Arc<dyn ExecutionPlan>) -> Arc<dyn ExecutionPlan> {
        let schema = match &self {
            Self::Branch(_)
            | Self::Count
            | Self::Sort(_)
            | Self::Concatenate
            | Self::Inlet(_)
            | Self::Measure(_)
            | Self::Query(_)
            | Self::SortRange(_) => input.schema(),
            Self::Combine(Combine { columns, .. })
            | Self::Runs(Combine { columns, .. })
            | Self::Flatten(Flatten { columns, .. })
            | Self::Rank(Rank { columns, .. }) => schema_of(columns),
            Self::Pipe(pipe) => schema_of(&pipe.columns),
            Self::Merge(merge) => schema_of(&merge.step.columns),
            Self::Write(_) => write::schema(),
        };
        let partitions = match &self {
            Self::Concatenate | Self::Sort(Sort { gathers: true, .. }) => 1,
            Self::Inlet(inlet) => inlet.partitions,
            _ => input.output_partitioning().partition_count(),
        };
        let properties = PlanProperties::new(
            EquivalenceProperties::new(schema),
            Partitioning::UnknownPartitioning(partitions),
            input.pipeline_behavior(),
            input.boundedness(),
        );
        Arc::new(OperatorExec { operator: self, input, properties: Arc::new(properties) })
    }
}

#[derive(Debug)]
pub struct OperatorExec {
    pub operator: Operator,
    input: Arc<dyn ExecutionPlan>,
    properties: Arc<PlanProperties>,
}

impl ExecutionPlan for OperatorExec {
    fn name(&self) -> &str {
        match self.operator {
            Operator::Branch(_) => "BranchExec",
            Operator::Combine(_) => "CombineExec",
            Operator::Count => "CountExec",
            Operator::Sort(_) => "ExternalSortExec",
            Operator::Merge(_) => "MergeExec",
            Operator::Measure(_) => "MeasureExec",
            Operator::Concatenate => "ConcatenateExec",
            Operator::Flatten(_) => "FlattenExec",
            Operator::Inlet(_) => "InletExec",
            Operator::Pipe(_) => "PipeExec",
            Operator::Query(_) => "QueryExec",
            Operator::Rank(_) => "RankExec",
            Operator::Runs(_) => "RunsExec",
            Operator::SortRange(_) => "SortRangeExec",
            Operator::Write(_) => "WriteExec",
        }
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        vec![&self.input]
    }

    fn with_new_children(self: Arc<Self>, children: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(self.operator.clone().on(Arc::clone(&children[0])))
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn execute(&self, partition: usize, tasks: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let schema: SchemaRef = self.schema();
        let input_at = |at| self.input.execute(at, Arc::clone(&tasks)).map(|rows| until_cancelled(rows, &tasks));
        let input = || input_at(partition);
        let batches = match self.operator.clone() {
            Operator::Branch(branch) => branch.run(&self.input, partition, &tasks)?,
            Operator::Combine(combine) => combine.run(input()?, &tasks)?.boxed(),
            Operator::Count => count::run(input()?, &tasks).boxed(),
            Operator::Sort(sort) => {
                let all = 0..self.input.output_partitioning().partition_count();
                let partitions = if sort.gathers { all } else { partition..partition + 1 };
                let inputs = partitions.map(input_at).collect::<Result<_>>()?;
                futures::stream::once(sort.run(inputs, self.schema(), tasks)).try_flatten().boxed()
            }
            Operator::Merge(merge) => {
                futures::stream::once(merge.run(input()?, Arc::clone(&tasks))).try_flatten().boxed()
            }
            Operator::Measure(measure) => measure.run(&self.input, partition, &tasks)?.boxed(),
            Operator::Concatenate => concatenate::run(&self.input, &tasks)?.boxed(),
            Operator::Flatten(flatten) => {
                count::run(flatten.run(input()?, tasks.session_config().batch_size()), &tasks).boxed()
            }
            Operator::Inlet(inlet) => Feeds::open(&inlet, partition, self.schema(), &tasks)?,
            Operator::Pipe(pipe) => futures::stream::once(pipe.run(input()?, partition)).try_flatten().boxed(),
            Operator::Query(span) => input()?.map_err(move |error| query::blame(error, span)).boxed(),
            Operator::Rank(rank) => rank.run(input()?, partition).boxed(),
            Operator::Runs(spec) => runs::run(spec, input()?).boxed(),
            Operator::SortRange(sort) => {
                futures::stream::once(sort.run(input()?, Arc::clone(&tasks))).try_flatten().boxed()
            }
            Operator::Write(write) => {
                futures::stream::once(write.run(input()?, partition, tasks)).try_flatten().boxed()
            }
        };
        Ok(Box::pin(RecordBatchStreamAdapter::new(schema, batches)))
    }
}

/// A task is dropped only when it waits, and one whose input is always ready may not wait for minutes.
fn until_cancelled(rows: SendableRecordBatchStream, tasks: &TaskContext) -> SendableRecordBatchStream {
    let Some(cancel) = tasks.session_config().get_extension::<CancellationToken>() else { return rows };
    let schema = rows.schema();
    Box::pin(RecordBatchStreamAdapter::new(
        schema,
        rows.map(move |rows| Error::check(&cancel).map_err(Into::into).and(rows)),
    ))
}

impl DisplayAs for OperatorExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
