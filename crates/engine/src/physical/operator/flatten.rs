//! FLATTEN of a bag or a map. However large one is, it comes out in batches of the usual size.

use arrow::array::RecordBatch;
use arrow::compute::take;
use datafusion_common::DataFusionError;
use datafusion_execution::SendableRecordBatchStream;
use futures::{Stream, TryStreamExt, stream};
use pigiron_data::Type;
use pigiron_data::footprint::weight;
use pigiron_eval::Flattening;
use pigiron_plan::{Column, Pick};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::physical::{BATCH_BYTES, batch, schema_of};
use crate::spill::pieces;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Flatten {
    /// The position and the type of the list in the input.
    pub list: (usize, Type),
    /// The positions of the input's columns that are repeated.
    pub repeated: Vec<usize>,
    pub picks: Vec<Pick>,
    /// The repeated columns, then the picks.
    pub columns: Vec<Column>,
}

impl Flatten {
    pub fn run(
        self,
        input: SendableRecordBatchStream,
        batch_rows: usize,
    ) -> impl Stream<Item = datafusion_common::Result<RecordBatch>> {
        let schema = schema_of(&self.columns);
        let flatten = move |rows: RecordBatch| {
            let (schema, repeated) = (schema.clone(), self.repeated.clone());
            let repeated_bytes: usize = repeated.iter().map(|&position| weight(rows.column(position))).sum();
            let batch_rows = batch_rows.min(BATCH_BYTES / (repeated_bytes / rows.num_rows().max(1) + 1));
            let chunks = Flattening::new(rows.column(self.list.0), &self.list.1, &self.picks, batch_rows);
            let batches = chunks.map(move |chunk| -> Result<RecordBatch> {
                let (parents, picks) = chunk?;
                let repeated = repeated.iter().map(|&position| take(rows.column(position), &parents, None));
                batch(&schema, repeated.chain(picks.into_iter().map(Ok)).collect::<Result<_, _>>()?, parents.len())
            });
            let cut = move |rows: RecordBatch| stream::iter(pieces(rows, batch_rows.max(1), BATCH_BYTES).map(Ok));
            stream::iter(batches).err_into::<DataFusionError>().map_ok(cut).try_flatten()
        };
        input.map_ok(flatten).try_flatten()
    }
}
