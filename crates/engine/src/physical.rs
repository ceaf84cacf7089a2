//! Our parts of a DataFusion plan. Each is described by plain data, which [`codec`] sends in its place.

pub mod aggregate;
pub mod codec;
mod common;
pub mod expr;
pub mod operator;
pub mod source;

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow::datatypes::{Field, Schema, SchemaRef};
use datafusion_common_runtime::SpawnedTask;
use datafusion_physical_expr::{PhysicalExpr, expressions};
use datafusion_physical_plan::{ExecutionPlan, ExecutionPlanProperties};
use pigiron_plan::Column;
use tokio::task::JoinError;

use self::operator::{Operator, OperatorExec};
use crate::error::{Error, Result};

pub type Exec = Arc<dyn ExecutionPlan>;

/// Our operators give fewer rows in a batch if those would take more than this.
pub const BATCH_BYTES: usize = 4 << 20;

pub fn field_name(column: &Column) -> String {
    format!("c{}", column.id.0)
}

pub fn schema_of(columns: &[Column]) -> SchemaRef {
    let fields = columns.iter().map(|column| Field::new(field_name(column), column.ty.arrow(), true));
    Arc::new(Schema::new(fields.collect::<Vec<_>>()))
}

pub fn batch(schema: &SchemaRef, columns: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(Arc::clone(schema), columns, &options)?)
}

/// Runs the work as a task of its own, which stops if this future is dropped.
pub async fn on_a_worker<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> Result<T> {
    ended(SpawnedTask::spawn(work)).await
}

pub async fn ended<T: Send + 'static>(task: SpawnedTask<T>) -> Result<T> {
    task.join_unwind().await.map_err(lost)
}

pub fn lost(cause: JoinError) -> Error {
    Error::bug(format!("a task was lost: {cause}"))
}

pub fn column_at(schema: &Schema, position: usize) -> Arc<dyn PhysicalExpr> {
    Arc::new(expressions::Column::new(schema.field(position).name(), position))
}

pub fn partitions(plan: &Exec) -> usize {
    plan.output_partitioning().partition_count()
}

pub fn operator_of(plan: &Exec) -> Option<&Operator> {
    plan.downcast_ref::<OperatorExec>().map(|exec| &exec.operator)
}

/// Ours in a plan, each before its inputs.
pub fn operators(plan: &Exec) -> impl Iterator<Item = &Operator> {
    let mut pending = vec![plan];
    let nodes =
        std::iter::from_fn(move || pending.pop().inspect(|&node| pending.extend(node.children().into_iter().rev())));
    nodes.filter_map(operator_of)
}
