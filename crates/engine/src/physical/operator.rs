//! The operators that DataFusion lacks. They share one `ExecutionPlan`, and each is a function between streams.

mod branch;
mod combine;
mod concatenate;
mod count;
mod flatten;
mod inlet;
mod join;
mod keys;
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
pub use join::{Alone, CommonTable, Join, JoinSide};
pub use measure::{Measure, Meter};
use pigiron_syntax::Span;
pub use pipe::Pipe;
pub use rank::Rank;
use serde::{Deserialize, Serialize};
pub use sort::{MergeRanges, Sort, SortColumn, SortRange};
pub use write::{Delivery, Write, receive_parts};

use super::{Exec, partitions, schema_of};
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
    /// Its inputs are the probe side and the build side.
    Join(Box<Join>),
    Measure(Measure),
    Merge(Box<Merge>),
    MergeRanges(MergeRanges),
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
    pub fn on(self, input: Exec) -> Exec {
        self.on_all(vec![input])
    }

    /// There is at least one input.
    pub fn on_all(self, inputs: Vec<Exec>) -> Exec {
        let input = &inputs[0];
        let schema = match &self {
            Self::Branch(_)
            | Self::Count
            | Self::Sort(_)
            | Self::Concatenate
            | Self::Inlet(_)
            | Self::Measure(_)
            | Self::MergeRanges(_)
            | Self::Query(_)
            | Self::SortRange(_) => input.schema(),
            Self::Combine(Combine { columns, .. })
            | Self::Runs(Combine { columns, .. })
            | Self::Flatten(Flatten { columns, .. })
            | Self::Rank(Rank { columns, .. }) => schema_of(columns),
            Self::Join(join) => schema_of(&join.columns),
            Self::Pipe(pipe) => schema_of(&pipe.columns),
            Self::Merge(merge) => schema_of(&merge.step.columns),
            Self::Write(_) => write::schema(),
        };
        let partitions = match &self {
            Self::Concatenate | Self::Sort(Sort { gathers: true, .. }) => 1,
            Self::Inlet(inlet) => inlet.partitions,
            _ => partitions(input),
        };
        let properties = PlanProperties::new(
            EquivalenceProperties::new(schema),
            Partitioning::UnknownPartitioning(partitions),
            input.pipeline_behavior(),
            input.boundedness(),
        );
        Arc::new(OperatorExec { operator: self, inputs, properties: Arc::new(properties) })
    }
}

#[derive(Debug)]
pub struct OperatorExec {
    pub operator: Operator,
    inputs: Vec<Exec>,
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
            Operator::MergeRanges(_) => "MergeRangesExec",
            Operator::Measure(_) => "MeasureExec",
            Operator::Concatenate => "ConcatenateExec",
            Operator::Flatten(_) => "FlattenExec",
            Operator::Inlet(_) => "InletExec",
            Operator::Join(_) => "JoinExec",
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
        self.inputs.iter().collect()
    }

    fn with_new_children(self: Arc<Self>, children: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(self.operator.clone().on_all(children))
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn execute(&self, partition: usize, tasks: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let schema: SchemaRef = self.schema();
        let open = |input: &Exec, at| input.execute(at, Arc::clone(&tasks)).map(|rows| until_cancelled(rows, &tasks));
        let first = &self.inputs[0];
        let input_at = |at| open(first, at);
        let input = || input_at(partition);
        let batches = match self.operator.clone() {
            Operator::Branch(branch) => branch.run(first, partition, &tasks)?,
            Operator::Combine(combine) => combine.run(input()?, &tasks)?.boxed(),
            Operator::Count => count::run(input()?, &tasks).boxed(),
            Operator::Sort(sort) => {
                let all = 0..partitions(first);
                let partitions = if sort.gathers { all } else { partition..partition + 1 };
                let inputs = partitions.map(input_at).collect::<Result<_>>()?;
                futures::stream::once(sort.run(inputs, self.schema(), tasks)).try_flatten().boxed()
            }
            Operator::Merge(merge) => {
                futures::stream::once(merge.run(input()?, Arc::clone(&tasks))).try_flatten().boxed()
            }
            Operator::MergeRanges(sort) => {
                let inputs = || (0..partitions(first)).map(input_at).collect();
                sort.run(inputs, partition, self.schema(), Arc::clone(&tasks))
            }
            Operator::Measure(measure) => measure.run(first, partition, &tasks)?.boxed(),
            Operator::Concatenate => concatenate::run(first, &tasks)?.boxed(),
            Operator::Flatten(flatten) => {
                count::run(flatten.run(input()?, tasks.session_config().batch_size()), &tasks).boxed()
            }
            Operator::Inlet(inlet) => Feeds::open(&inlet, partition, self.schema(), &tasks)?,
            Operator::Join(join) => {
                let built = if join.is_broadcast { 0 } else { partition };
                join.run(|| open(&self.inputs[1], built), input()?, partitions(first), &tasks)
            }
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
