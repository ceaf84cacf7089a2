//! Deals rows into files by a hash of their keys. The rows of one key stay in order.

use arrow::array::{RecordBatch, UInt32Array};
use arrow::compute::{concat_batches, take_record_batch};
use datafusion_common::hash_utils::{RandomState, create_hashes};
use datafusion_execution::TaskContext;

use crate::error::Result;
use crate::spill::{PIECE_BYTES, Spill, Spilled, weight};

const BUCKET_BITS: u32 = 4;
const BUCKETS: usize = 1 << BUCKET_BITS;
/// Any number but the seed by which rows were dealt to the threads.
const SEED: u64 = 0x5851_F42D_4C95_7F2D;

pub struct Buckets {
    /// The keys are this many of the first columns.
    keys: usize,
    depth: u64,
    /// Rows are dealt many at a time, so that each file gets pieces of a useful size.
    held: Vec<RecordBatch>,
    held_bytes: usize,
    open: [Option<Open>; BUCKETS],
}

struct Open {
    file: Spill,
    bytes: usize,
    /// The hash of all its rows, if they have the same.
    only_hash: Option<u64>,
}

pub struct Bucket {
    pub file: Spilled,
    pub bytes: usize,
    pub has_one_key: bool,
    /// How often its rows have been dealt.
    pub depth: u64,
}

impl Buckets {
    pub fn new(keys: usize, depth: u64) -> Self {
        Self { keys, depth, held: Vec::new(), held_bytes: 0, open: Default::default() }
    }

    pub fn add(&mut self, rows: RecordBatch, tasks: &TaskContext) -> Result<()> {
        self.held_bytes += weight(&rows);
        self.held.push(rows);
        if self.held_bytes > BUCKETS / 4 * PIECE_BYTES { self.deal(tasks) } else { Ok(()) }
    }

    fn deal(&mut self, tasks: &TaskContext) -> Result<()> {
        let Some(schema) = self.held.first().map(RecordBatch::schema) else { return Ok(()) };
        let rows = concat_batches(&schema, &std::mem::take(&mut self.held))?;
        self.held_bytes = 0;
        let (mut hashes, mut places) = (vec![0; rows.num_rows()], [const { Vec::new() }; BUCKETS]);
        let seed = SEED.wrapping_mul(self.depth + 1);
        create_hashes(&rows.columns()[..self.keys], &RandomState::with_seed(seed), &mut hashes)?;
        for (row, hash) in (0_u32..).zip(&hashes) {
            places[(hash.wrapping_mul(seed | 1) >> (64 - BUCKET_BITS)) as usize].push(row);
        }
        for (places, open) in places.into_iter().zip(&mut self.open).filter(|(places, _)| !places.is_empty()) {
            let open = match open {
                Some(open) => open,
                None => {
                    let only_hash = Some(hashes[places[0] as usize]);
                    open.insert(Open { file: Spill::create(&schema, tasks)?, bytes: 0, only_hash })
                }
            };
            open.only_hash.take_if(|hash| places.iter().any(|&row| hashes[row as usize] != *hash));
            let own = take_record_batch(&rows, &UInt32Array::from(places))?;
            open.bytes += weight(&own);
            open.file.append(own)?;
        }
        Ok(())
    }

    pub fn finish(mut self, tasks: &TaskContext) -> Result<Vec<Bucket>> {
        self.deal(tasks)?;
        let finish = |Open { file, bytes, only_hash }| {
            Ok(Bucket { file: file.finish()?, bytes, has_one_key: only_hash.is_some(), depth: self.depth + 1 })
        };
        self.open.into_iter().flatten().map(finish).collect()
    }
}
