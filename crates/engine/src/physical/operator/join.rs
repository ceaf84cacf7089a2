//! A hash join: the rows of one input in a [`Table`], and those of the other looked up in it as they come.
//!
//! DataFusion's takes some 60 ns to add a row to its table, on one core while the others wait, and copies the rows first.

mod ranked;
mod table;
#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arrow::array::{ArrayRef, RecordBatch, UInt32Array, new_null_array};
use arrow::compute::take;
use arrow::datatypes::SchemaRef;
use datafusion_execution::{SendableRecordBatchStream, TaskContext};
use futures::stream::BoxStream;
use futures::{StreamExt, TryFutureExt, TryStreamExt, stream};
use pigiron_plan::Column;
use serde::{Deserialize, Serialize};

use self::table::Table;
use crate::error::{Error, Result};
use crate::physical::common::Common;
use crate::physical::{batch, schema_of};
use crate::spill::Batches;

const TABLE_BYTES_FOR_A_ROW: u64 = 56;
const TABLE_BYTES_FOR_A_KEY: u64 = 16;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Join {
    pub build: JoinSide,
    pub probe: JoinSide,
    pub key_columns: Vec<Column>,
    pub gives_pairs: bool,
    pub nulls_match: bool,
    /// Those of the build side, and then those of the probe side.
    pub columns: Vec<Column>,
    /// Whether the build side is one partition for all those of the probe side. Otherwise they are partitioned alike.
    pub is_broadcast: bool,
    /// The table of a broadcast.
    #[serde(skip)]
    pub common: CommonTable,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JoinSide {
    /// Positions in the input.
    pub keys: Vec<usize>,
    pub given: Vec<usize>,
    /// The rows that are given without a partner, with nulls for the other side.
    pub alone: Option<Alone>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Alone {
    Matched,
    Unmatched,
}

/// Built by whichever partitions are waiting for it.
#[derive(Clone, Default)]
pub struct CommonTable {
    table: Arc<Common<Table>>,
    finished_partitions: Arc<AtomicUsize>,
}

impl fmt::Debug for CommonTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a join's table")
    }
}

impl Join {
    /// The most that a table takes, with its rows. Long texts among the keys are held twice.
    pub fn table_bytes(rows: u64, bytes: u64, keys: usize) -> u64 {
        2 * bytes + rows * (TABLE_BYTES_FOR_A_ROW + TABLE_BYTES_FOR_A_KEY * keys as u64)
    }

    /// For one of so many `partitions`.
    pub fn run(
        self,
        build: impl FnOnce() -> datafusion_common::Result<SendableRecordBatchStream>,
        probe: SendableRecordBatchStream,
        partitions: usize,
        tasks: &Arc<TaskContext>,
    ) -> BoxStream<'static, datafusion_common::Result<RecordBatch>> {
        let (common, sharers) = if self.is_broadcast { (self.common.clone(), partitions) } else { Default::default() };
        // Without the common table, which would otherwise keep itself alive while it is being built.
        let join = Arc::new(Self { common: CommonTable::default(), ..self });
        let start = || {
            let (join, rows, tasks) = (Arc::clone(&join), build(), Arc::clone(tasks));
            async move { Table::of(&join, rows?, &tasks).await }
        };
        let (building, batch_rows) = (common.table.get(start), tasks.session_config().batch_size());
        let joined = building.map_ok(move |table| {
            let is_hopeless = table.is_empty() && join.probe.alone != Some(Alone::Unmatched);
            let prober = Prober { schema: schema_of(&join.columns), join, table, batch_rows };
            let rows =
                probe.take(if is_hopeless { 0 } else { usize::MAX }).map_ok(Some).chain(stream::iter([Ok(None)]));
            let step = move |rows: datafusion_common::Result<_>| match rows? {
                Some(rows) => prober.probe(rows),
                None if common.finished_partitions.fetch_add(1, Ordering::AcqRel) + 1 < sharers => Ok(nothing()),
                None => Ok(prober.build_rows_alone()),
            };
            rows.map(step).map_ok(stream::iter).try_flatten()
        });
        joined.try_flatten_stream().map_err(|error: Error| error.into()).boxed()
    }
}

fn columns_at(rows: &RecordBatch, positions: &[usize]) -> Vec<ArrayRef> {
    positions.iter().map(|&at| Arc::clone(rows.column(at))).collect()
}

fn nothing() -> Batches {
    Box::new(std::iter::empty())
}

#[derive(Clone)]
struct Prober {
    join: Arc<Join>,
    table: Arc<Table>,
    schema: SchemaRef,
    batch_rows: usize,
}

impl Prober {
    fn probe(&self, rows: RecordBatch) -> Result<Batches> {
        let (Join { probe, gives_pairs, .. }, absent) = (self.join.as_ref(), self.table.absent());
        let mut keys = self.table.find(&columns_at(&rows, &probe.keys))?;
        let gives_matched = *gives_pairs || probe.alone == Some(Alone::Matched);
        let gives_unmatched = probe.alone == Some(Alone::Unmatched);
        // Whether a row has a match cannot be predicted.
        let (mut given, mut count) = (vec![0; keys.len()], 0);
        for row in 0..keys.len() {
            let key = keys[row];
            (given[count], keys[count]) = (row as u32, if *gives_pairs { key } else { absent });
            count += usize::from(std::hint::select_unpredictable(key == absent, gives_unmatched, gives_matched));
        }
        given.truncate(count);
        keys.truncate(count);
        Ok(self.pairs(columns_at(&rows, &probe.given), given, keys))
    }

    fn build_rows_alone(&self) -> Batches {
        let Some(alone) = self.join.build.alone else { return nothing() };
        let keys = self.table.keys_that_are(alone);
        let columns = &self.join.columns[self.join.build.given.len()..];
        self.pairs(
            columns.iter().map(|column| new_null_array(&column.ty.arrow(), 1)).collect(),
            vec![0; keys.len()],
            keys,
        )
    }

    /// Each of the `given` rows of these columns, beside every row that the table has for its key.
    fn pairs(&self, columns: Vec<ArrayRef>, given: Vec<u32>, keys: Vec<u32>) -> Batches {
        let (prober, mut done) = (self.clone(), Default::default());
        Box::new(std::iter::from_fn(move || {
            let (given, places) = prober.table.next_pairs(&given, &keys, &mut done, prober.batch_rows)?;
            Some(prober.batch(&columns, given.into(), &places))
        }))
    }

    fn batch(&self, own: &[ArrayRef], given: UInt32Array, places: &[u32]) -> Result<RecordBatch> {
        let is_each_once =
            given.values().iter().zip(0..).fold(0, |differences, (row, at)| differences | (row ^ at)) == 0;
        let mut columns = self.table.gather(places)?;
        for column in own {
            columns.push(if is_each_once { column.slice(0, given.len()) } else { take(column, &given, None)? });
        }
        batch(&self.schema, columns, given.len())
    }
}
