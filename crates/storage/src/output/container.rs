//! Part files of formats that can be neither joined nor cut.
//!
//! A task with many rows writes a finished file. One with few, or one whose output needs a set number of files, leaves
//! its rows as an Arrow stream, and the commit shares those out. All the rows for a [`crate::Delegated`] wait like that.

use std::fs::{self, File};
use std::io::BufWriter;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow::datatypes::{Schema, SchemaRef};
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;
use pigiron_data::footprint::weight;
use pigiron_data::{Failure, layout};
use serde::{Deserialize, Serialize};

use super::{PartSpec, WrittenPart};
use crate::error::IoContext;
use crate::scan::until_finished;
use crate::storer::{ContainerWriter, Encoding};
use crate::{Batch, Batches, Result, Rows, Shape, Storer};

/// Rows that take more memory than this are worth a file of their own.
const HELD_BYTES: usize = 16 << 20;

/// Describes rows that wait in an Arrow stream.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spool {
    shape: Shape,
    rows: usize,
}

pub(super) struct ContainerPart {
    spec: PartSpec,
    path: PathBuf,
    rows: usize,
    held: Vec<Batch>,
    held_bytes: usize,
    sink: Option<Sink>,
}

enum Sink {
    Spool(Box<StreamWriter<BufWriter<File>>>, SchemaRef),
    Format(Box<dyn ContainerWriter>),
}

impl ContainerPart {
    pub fn new(spec: &PartSpec, path: &Path) -> Self {
        Self { spec: spec.clone(), path: path.to_owned(), rows: 0, held: Vec::new(), held_bytes: 0, sink: None }
    }

    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    pub fn append(&mut self, mut columns: Vec<ArrayRef>, rows: usize) -> Result<()> {
        columns.truncate(self.spec.shape.fields.len());
        if !matches!(self.sink, Some(Sink::Format(_))) {
            columns = columns.iter().map(layout::compact).collect::<Result<_, _>>()?;
            self.held_bytes += columns.iter().map(weight).sum::<usize>();
        }
        self.rows += rows;
        self.held.extend((rows > 0).then_some((columns, rows)));
        if self.sink.is_some() || self.held_bytes > HELD_BYTES { self.flush(self.has_to_spool()) } else { Ok(()) }
    }

    fn has_to_spool(&self) -> bool {
        self.spec.is_counted || self.spec.storer.delegated().is_some()
    }

    pub fn held_bytes(&self) -> usize {
        match &self.sink {
            None => self.held_bytes,
            Some(Sink::Format(writer)) => writer.held_bytes(),
            Some(Sink::Spool(..)) => 0,
        }
    }

    pub fn write_held(&mut self) -> Result<()> {
        match &mut self.sink {
            Some(Sink::Format(writer)) => writer.write_held(),
            _ => self.flush(self.has_to_spool()),
        }
    }

    pub fn finish(mut self) -> Result<Option<Spool>> {
        self.flush(true)?;
        match self.sink {
            Some(Sink::Format(writer)) => writer.finish().map(|()| None),
            Some(Sink::Spool(mut stream, _)) => {
                stream.finish()?;
                std::io::Write::flush(stream.get_mut()).cannot("write", &self.path)?;
                Ok(Some(Spool { shape: self.spec.shape, rows: self.rows }))
            }
            None => Ok(None),
        }
    }

    /// `spools` chooses the sink, if there is none yet.
    fn flush(&mut self, spools: bool) -> Result<()> {
        let PartSpec { storer, shape, .. } = &self.spec;
        let sink = match &mut self.sink {
            Some(sink) => sink,
            None if spools => {
                let schema = Arc::new(Schema::new(layout::positional(shape.fields.iter().map(|it| it.ty.arrow()))));
                let stream = StreamWriter::try_new_buffered(create(&self.path)?, &schema)?;
                self.sink.insert(Sink::Spool(Box::new(stream), schema))
            }
            None => self.sink.insert(Sink::Format(writer(storer, shape, &self.path)?)),
        };
        self.held.drain(..).try_for_each(|(columns, count)| match sink {
            Sink::Format(writer) => writer.write(Rows { shape, columns: &columns, count }),
            Sink::Spool(stream, schema) => {
                let options = RecordBatchOptions::new().with_row_count(Some(count));
                Ok(stream.write(&RecordBatch::try_new_with_options(Arc::clone(schema), columns, &options)?)?)
            }
        })
    }
}

fn create(path: &Path) -> Result<File> {
    File::create(path).cannot("write", path)
}

fn writer(storer: &Storer, shape: &Shape, path: &Path) -> Result<Box<dyn ContainerWriter>> {
    match storer.format.encoding() {
        Encoding::Container(container) => container.writer(shape, storer.compression, create(path)?),
        _ => Err(Failure::new("internal error: a storer of lines was given columns").into()),
    }
}

/// Makes the part files, with the rows in the same order. `shape` is for an output with no rows.
pub(super) fn arrange(
    staging: &Path,
    parts: &[WrittenPart],
    count: Option<usize>,
    (storer, shape): (&Storer, &Shape),
    path_of: impl Fn(usize) -> PathBuf + Sync,
) -> Result<()> {
    let parts: Vec<&WrittenPart> = parts.iter().filter(|part| part.bytes > 0).collect();
    let shape = parts.iter().find_map(|part| part.spool.as_ref()).map_or(shape, |spool| &spool.shape);
    // Each is some spooled parts, and the rows to take from them all.
    let mut files: Vec<(&[&WrittenPart], Range<usize>)> = Vec::new();
    match count {
        Some(count) if parts.iter().all(|part| part.spool.is_some()) => {
            files.extend(even_ranges(&parts, count).map(|rows| (parts.as_slice(), rows)));
        }
        _ if parts.is_empty() => files.push((&[], 0..0)),
        _ => {
            files.extend(parts.chunk_by(|a, b| a.spool.is_some() && b.spool.is_some()).map(|run| (run, 0..usize::MAX)))
        }
    }
    let make = |number: usize| match &files[number] {
        ([finished], _) if finished.spool.is_none() => {
            fs::rename(staging.join(&finished.name), path_of(number)).cannot("write", staging)
        }
        (spooled, rows) => {
            let mut writer = writer(storer, shape, &path_of(number))?;
            for batch in read_back(staging, spooled, rows.clone()) {
                let (columns, count) = batch?;
                writer.write(Rows { shape, columns: &columns, count })?;
            }
            writer.finish()
        }
    };
    let threads = std::thread::available_parallelism().map_or(1, NonZeroUsize::get).min(files.len());
    let share = |first: usize| (first..files.len()).step_by(threads).try_for_each(make);
    std::thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|first| scope.spawn(move || share(first))).collect();
        share(0)?;
        others.into_iter().try_for_each(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

fn spooled_rows(part: &WrittenPart) -> usize {
    part.spool.as_ref().map_or(0, |spool| spool.rows)
}

/// The spooled rows in order, as `count` runs if that is given, and else as one for each large part. `shape` is for an
/// output with no rows.
pub(super) fn shares(
    staging: &Path,
    parts: &[WrittenPart],
    count: Option<usize>,
    shape: Shape,
) -> (Shape, Vec<Batches>) {
    let parts: Vec<&WrittenPart> = parts.iter().filter(|part| part.bytes > 0).collect();
    let shape = parts.iter().find_map(|part| part.spool.as_ref()).map_or(shape, |spool| spool.shape.clone());
    let count = count.unwrap_or_else(|| parts.iter().filter(|part| part.bytes > HELD_BYTES as u64).count());
    (shape, even_ranges(&parts, count).map(|rows| read_back(staging, &parts, rows)).collect())
}

/// At least one range, which together hold all the spooled rows.
fn even_ranges(parts: &[&WrittenPart], count: usize) -> impl Iterator<Item = Range<usize>> + use<> {
    let (rows, count) = (parts.iter().map(|part| spooled_rows(part)).sum::<usize>(), count.max(1));
    let start = move |number: usize| number * (rows / count) + number.min(rows % count);
    (0..count).map(move |number| start(number)..start(number + 1))
}

/// The `wanted` rows, counted over all the parts. A file is opened only when its turn comes.
fn read_back(staging: &Path, parts: &[&WrittenPart], wanted: Range<usize>) -> Batches {
    let (mut files, mut start) = (Vec::new(), 0);
    for part in parts {
        let rows = wanted.start.saturating_sub(start)..wanted.end.saturating_sub(start).min(spooled_rows(part));
        files.extend((!rows.is_empty()).then(|| (staging.join(&part.name), rows)));
        start += spooled_rows(part);
    }
    let or_error = |(path, rows): (PathBuf, _)| {
        read_spool(&path, rows).unwrap_or_else(|error| Box::new(std::iter::once(Err(error))))
    };
    Box::new(files.into_iter().flat_map(or_error))
}

fn read_spool(path: &Path, wanted: Range<usize>) -> Result<Batches> {
    let (mut batches, mut start) = (StreamReader::try_new_buffered(File::open(path).cannot("read", path)?, None)?, 0);
    Ok(until_finished(move || {
        while start < wanted.end
            && let Some(batch) = batches.next().transpose()?
        {
            let rows = wanted.start.saturating_sub(start)..(wanted.end - start).min(batch.num_rows());
            start += batch.num_rows();
            if !rows.is_empty() {
                return Ok(Some((batch.slice(rows.start, rows.len()).columns().to_vec(), rows.len())));
            }
        }
        Ok(None)
    }))
}
