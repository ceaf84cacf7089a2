//! Rows that wait: in memory for as long as the pool allows, or in a file that is gone when they are.

use std::fs::File;
use std::io::{BufReader, BufWriter};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, UInt32Array};
use arrow::compute::take_record_batch;
use arrow::datatypes::Schema;
use arrow::error::ArrowError;
use arrow::ipc::reader::FileReader;
use arrow::ipc::writer::FileWriter;
use datafusion_execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion_execution::{SpillFile, SpillWriter, TaskContext};
use parking_lot::Mutex;
use pigiron_data::footprint::{self, Footprint};
use pigiron_data::layout;

use crate::error::{Error, Result};
use crate::physical::batch;

/// A file is read a piece at a time, and a merge reads many files at once.
pub const PIECE_BYTES: usize = 512 << 10;

pub type Batches = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

pub fn weight(rows: &RecordBatch) -> usize {
    rows.columns().iter().map(footprint::weight).sum()
}

/// The same rows, in slices of at most this many rows and, unless they are single rows, bytes.
pub fn pieces(rows: RecordBatch, most_rows: usize, most_bytes: usize) -> impl Iterator<Item = RecordBatch> + Send {
    let (mut start, mut length) = (0, most_rows);
    std::iter::from_fn(move || {
        let left = rows.num_rows().checked_sub(start).filter(|&left| left > 0)?;
        length = (2 * length).min(most_rows).min(left);
        while length > 1 && weight(&rows.slice(start, length)) > most_bytes {
            length = length.div_ceil(2);
        }
        start += length;
        Some(rows.slice(start - length, length))
    })
}

pub fn compact(rows: &RecordBatch) -> Result<RecordBatch> {
    // A SQL query has types of its own.
    let same = |column: &ArrayRef| {
        let compacted = layout::compact(column).ok().filter(|it| it.data_type() == column.data_type());
        compacted.unwrap_or_else(|| Arc::clone(column))
    };
    batch(&rows.schema(), rows.columns().iter().map(same).collect(), rows.num_rows())
}

/// Batches in memory, and the reservation for them.
pub struct Held {
    pub batches: Vec<RecordBatch>,
    pub memory: MemoryReservation,
    footprint: Footprint,
}

impl Held {
    pub fn new(consumer: MemoryConsumer, tasks: &TaskContext) -> Self {
        Self { batches: Vec::new(), memory: consumer.register(tasks.memory_pool()), footprint: Footprint::default() }
    }

    /// Takes the rows in any case. True if they fit, with `extra` bytes for working on them, in the pool and in `most`.
    pub fn push(&mut self, mut rows: RecordBatch, extra: usize, most: usize) -> Result<bool> {
        let reserve = |more: &Footprint| {
            self.memory.size() + more.bytes() + extra <= most && self.memory.try_grow(more.bytes() + extra).is_ok()
        };
        let mut addition = self.footprint.addition(rows.columns());
        let mut fits = reserve(&addition);
        // A few rows can keep many others in memory.
        if !fits && addition.bytes() > 2 * weight(&rows) {
            rows = compact(&take_record_batch(&rows, &UInt32Array::from_iter_values(0..rows.num_rows() as u32))?)?;
            addition = self.footprint.addition(rows.columns());
            fits = reserve(&addition);
        }
        self.footprint.add(addition);
        self.batches.push(rows);
        Ok(fits)
    }

    /// The batches, and a reservation that should last as long as they do.
    pub fn take(&mut self) -> (Vec<RecordBatch>, MemoryReservation) {
        self.footprint = Footprint::default();
        (std::mem::take(&mut self.batches), self.memory.take())
    }
}

/// A file that is being written.
pub struct Spill {
    file: Arc<dyn SpillFile>,
    writer: FileWriter<BufWriter<Box<dyn SpillWriter>>>,
    starts: Vec<usize>,
    rows: usize,
}

impl Spill {
    pub fn create(schema: &Schema, tasks: &TaskContext) -> Result<Self> {
        let file = tasks.runtime_env().disk_manager.create_tmp_file("spilling")?;
        let writer = FileWriter::try_new_buffered(file.open_writer()?, schema).map_err(cannot_spill)?;
        Ok(Self { file, writer, starts: Vec::new(), rows: 0 })
    }

    pub fn append(&mut self, rows: RecordBatch) -> Result<()> {
        let count = rows.num_rows();
        for piece in pieces(rows, count, PIECE_BYTES) {
            self.writer.write(&compact(&piece)?).map_err(cannot_spill)?;
            self.starts.push(self.rows);
            self.rows += piece.num_rows();
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Spilled> {
        let buffered = self.writer.into_inner().map_err(cannot_spill)?;
        buffered.into_inner().map_err(cannot_spill)?.finish()?;
        Ok(Spilled { file: self.file, starts: self.starts.into(), rows: self.rows })
    }
}

fn cannot_spill(cause: impl std::fmt::Display) -> Error {
    Error::run_time(format!("cannot spill to disk: {cause}"))
}

#[derive(Clone)]
pub struct Spilled {
    file: Arc<dyn SpillFile>,
    /// The first row of each piece.
    starts: Arc<[usize]>,
    pub rows: usize,
}

impl Spilled {
    pub fn path(&self) -> Result<&Path> {
        self.file.path().ok_or_else(|| Error::bug("a spilled file has no path"))
    }

    /// Gives those of some rows that are in the same piece as the first. All callers share one open file.
    pub fn at_random(self) -> impl Fn(Range<usize>) -> Result<RecordBatch> + Send + Sync {
        let reader = Mutex::new(None);
        move |rows| {
            let (path, at) = (self.path()?, self.starts.partition_point(|&start| start <= rows.start) - 1);
            let mut reader = reader.lock();
            let reader = match &mut *reader {
                Some(reader) => reader,
                closed => closed.insert(open(path)?),
            };
            let piece = reader.set_index(at).and_then(|()| reader.next().transpose());
            let piece = piece.map_err(cannot_read(path))?.ok_or_else(|| Error::bug("a spilled file lacks a piece"))?;
            let skipped = rows.start - self.starts[at];
            Ok(piece.slice(skipped, rows.len().min(piece.num_rows() - skipped)))
        }
    }

    /// The file is opened when the first rows are asked for.
    pub fn read(self) -> Batches {
        let open = move |file: Self| match file.path().and_then(read) {
            Ok(batches) => Box::new(batches.inspect(move |_| _ = &file)) as Batches,
            Err(error) => Box::new(std::iter::once(Err(error))),
        };
        Box::new(std::iter::once(self).flat_map(open))
    }
}

pub fn read(path: &Path) -> Result<Batches> {
    let failed = cannot_read(path);
    Ok(Box::new(open(path)?.map(move |rows| rows.map_err(&failed))))
}

fn open(path: &Path) -> Result<FileReader<BufReader<File>>> {
    let file = File::open(path).map_err(Into::into);
    file.and_then(|file| FileReader::try_new_buffered(file, None)).map_err(cannot_read(path))
}

fn cannot_read(path: &Path) -> impl Fn(ArrowError) -> Error + use<> {
    let path = path.to_owned();
    move |cause| Error::run_time(format!("cannot read back {}: {cause}", path.display()))
}
