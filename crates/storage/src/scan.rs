//! A byte range of a file in, batches of Arrow columns out.
//!
//! A format only finds its records. It hands them to one of two paths, which filter, convert and batch them:
//! [`Task::scan_text`] for fields of text, and [`Task::scan_typed`] for columns that have types already.
//!
//! Text goes one block at a time, small enough to stay in the processor's cache:
//!
//! 1. [`blocks`] reads the block.
//! 2. [`Records`] finds its fields; for [`delimited`] lines, [`index`] does so 64 bytes at a time.
//! 3. [`filters`] converts only the fields that each filter reads, for only the rows that are still alive.
//! 4. [`column`] converts the fields of the rows that passed, straight into the batch.

pub(crate) mod blocks;
pub(crate) mod column;
pub(crate) mod cut;
mod decoded;
pub(crate) mod delimited;
mod fields;
mod filters;
pub(crate) mod index;
pub(crate) mod partition;
mod predicate;
pub(crate) mod records;
mod report;
mod scanner;
pub(crate) mod scratch;
mod separator_check;
pub(crate) mod simd;
#[cfg(test)]
mod tests;
pub(crate) mod typed;

use std::collections::BTreeMap;
use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::buffer::BooleanBuffer;
use pigiron_data::{Field, Type, Zone};
use serde::{Deserialize, Serialize};

use self::blocks::{BLOCK_BYTES, Blocks};
pub use self::decoded::Decoded;
pub use self::predicate::{Comparison, Predicate};
pub(crate) use self::records::Records;
pub(crate) use self::report::line_at;
pub use self::report::{Loss, Lost, ScanReport, ScanTotals, Spot};
pub use self::typed::{LazyValues, Spots, TypedRows, TypedValues};
use crate::reader::Reader;
use crate::{BoxedError, Compression, InputFile, Loader, Result};

/// What one LOAD reads from each of its rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scan {
    pub loader: Loader,
    pub columns: Vec<ScanColumn>,
    /// The columns of a batch, as indices into `columns`. With none, a batch is only a number of rows.
    pub output: Vec<usize>,
    /// The LOAD's schema, after AS. Positions count in it.
    pub schema: Option<Vec<Field>>,
    /// What [`Loader::schema`] gave: the same positions, with the names and types of the data.
    pub stored: Option<Vec<Field>>,
    /// What [`InputFile::first_of`] gives for the LOAD. With none, each file is taken for the first.
    pub first_file: Option<InputFile>,
    /// All are true of each row that passes the filters. A format may use them to skip what cannot pass.
    pub predicates: Vec<Predicate>,
    /// For the positions of some maps and bags of maps, the only keys that are read. A format may leave out the others.
    pub map_keys: BTreeMap<usize, Vec<String>>,
    /// The columns that folders give, each with its key. [`Self::with_partitions`] finds them.
    pub partitions: Vec<(usize, String)>,
    /// For times that have no offset.
    pub zone: Zone,
    pub batch_rows: usize,
    /// Whether a LOAD with plainly the wrong separator is refused.
    pub checks_separator: bool,
    /// Whether a few rows from the start of a range will do. Only formats that know their number of rows heed it.
    pub is_sample: bool,
    /// How many threads may decompress a file that cannot be split. Each takes tens of megabytes.
    pub threads_for_a_file: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ScanColumn {
    /// `None` is the whole row, as an open tuple. Several columns may read one position, as different types.
    pub position: Option<usize>,
    pub ty: Type,
    /// What a warning calls it.
    pub name: String,
}

/// A condition that the scanner tests before it converts the rest of a row.
pub trait RowFilter: Send + Sync {
    /// Indices into [`Scan::columns`].
    fn reads(&self) -> &[usize];

    /// If so, it only sees rows that passed all the filters before it.
    fn can_fail(&self) -> bool;

    /// Whether it neither fails nor warns, so that it can be asked about distinct values in place of rows.
    fn is_silent(&self) -> bool {
        false
    }

    /// Which rows pass. `columns` are those of [`Self::reads`], in that order.
    fn test(&self, columns: &[ArrayRef], rows: usize) -> Result<BooleanBuffer, BoxedError>;
}

/// The columns of [`Scan::output`], and their number of rows.
pub type Batch = (Vec<ArrayRef>, usize);

/// Lines without their endings, each after its offset in the decompressed file.
pub type TextLines = Vec<(u64, Vec<u8>)>;

/// In the order of the file. No batch is empty, and none follows an error.
pub type Batches = Box<dyn Iterator<Item = Result<Batch>> + Send>;

impl Scan {
    /// A scan that gives all of `columns`, and knows no schema.
    pub fn new(loader: Loader, columns: Vec<ScanColumn>, zone: Zone, batch_rows: usize) -> Self {
        let (output, predicates) = ((0..columns.len()).collect(), Vec::new());
        Self {
            loader,
            columns,
            output,
            schema: None,
            stored: None,
            map_keys: BTreeMap::new(),
            partitions: Vec::new(),
            first_file: None,
            predicates,
            zone,
            batch_rows,
            checks_separator: true,
            is_sample: false,
            threads_for_a_file: 1,
        }
    }

    /// Looks at the first file before any work. Fails if the LOAD is plainly wrong, and may leave advice in `report`.
    pub fn check(&self, file: &InputFile, report: &ScanReport) -> Result<()> {
        self.loader.format.check(self, file, report)
    }
}

/// One thread's share of a scan.
#[derive(Clone)]
pub struct Task {
    pub scan: Arc<Scan>,
    pub file: InputFile,
    /// Ranges that cover a file give each of its rows once. One that cannot be split has only `0..size`.
    pub range: Range<u64>,
    pub filters: Vec<Arc<dyn RowFilter>>,
    pub report: Arc<ScanReport>,
}

impl Task {
    pub fn open(self) -> Result<Batches> {
        if self.scan.partitions.is_empty() {
            Arc::clone(&self.scan.loader.format).open(self)
        } else {
            self.open_partitioned()
        }
    }

    /// The file, with what is read from it counted for the scan.
    pub(crate) fn reader(&self) -> Result<Reader> {
        Reader::open(&self.file, Arc::clone(&self.report))
    }

    /// All the bytes of the file, decompressed, for a loader that does not split it.
    pub fn contents(&self) -> Result<impl Read + Send + use<>> {
        Ok(Compression::of_input(&self.file.path)?.decoder(self.reader()?.stream(0..self.file.size)))
    }

    /// The lines that start in the range, decompressed, a few thousand at a time.
    pub fn lines(&self) -> Result<impl Iterator<Item = Result<TextLines>> + Send + use<>> {
        Ok(self.blocks()?.into_lines())
    }

    /// The line at this offset of the decompressed file, found by reading all before it.
    pub fn line_at(&self, offset: u64) -> Spot {
        line_at(&self.file, offset).unwrap_or(Spot::Unknown)
    }

    /// The lines that start in the range, decompressed.
    pub(crate) fn blocks(&self) -> Result<Blocks> {
        let threads = if self.scan.is_sample { 1 } else { self.scan.threads_for_a_file };
        Blocks::open_with_threads(&self.reader()?, self.range.clone(), BLOCK_BYTES, threads)
    }
}

/// The batches that `next` gives, up to its first `None` or error.
pub(crate) fn until_finished(mut next: impl FnMut() -> Result<Option<Batch>> + Send + 'static) -> Batches {
    let mut is_finished = false;
    Box::new(std::iter::from_fn(move || {
        let batch = if is_finished { None } else { next().transpose() };
        is_finished = !matches!(batch, Some(Ok(_)));
        batch
    }))
}
