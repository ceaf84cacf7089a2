//! One stripe of an ORC file: where its streams are, and its index of rows.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use orc_rust::proto::stream::Kind as Part;
use orc_rust::proto::r#type::Kind;
use orc_rust::proto::{BloomFilterIndex, ColumnEncoding, RowIndex, StripeFooter};
use parking_lot::Mutex;
use pigiron_data::{Failure, Result, Value, Zone};

use super::stream::Stream;
use super::time::Clock;
use super::{OrcFile, decode};
use crate::binary::columnar::pruning::{self, Zones};
use crate::binary::columnar::{Column, Group, RowRanges};
use crate::reader::Reader;
use crate::scan::Decoded;

/// Rows that cannot be sought past are decoded and dropped, this many at a time.
const DROPPED_ROWS: usize = 8192;

pub(super) struct Stripe {
    pub file: Arc<OrcFile>,
    reader: Reader,
    rows: usize,
    footer: StripeFooter,
    streams: HashMap<(u32, i32), Range<u64>>,
    indexes: Mutex<HashMap<u32, Arc<RowIndex>>>,
}

impl Stripe {
    pub fn read(file: Arc<OrcFile>, reader: &Reader, number: usize) -> Result<Self> {
        let extent = &file.footer.stripes[number];
        let data_end = extent.offset().saturating_add(extent.index_length()).saturating_add(extent.data_length());
        let footer = data_end..data_end.saturating_add(extent.footer_length());
        let footer: StripeFooter = Stream::new(reader, footer, file.codec).message()?;
        let (mut streams, mut start) = (HashMap::new(), extent.offset());
        for stream in &footer.streams {
            let end = start.saturating_add(stream.length());
            streams.insert((stream.column(), stream.kind.unwrap_or_default()), start..end);
            start = end;
        }
        if start != data_end {
            return Err(Failure::new("the streams of a stripe do not add up to its length"));
        }
        Ok(Self {
            rows: file.groups[number].1,
            file,
            reader: reader.clone(),
            footer,
            streams,
            indexes: Mutex::default(),
        })
    }

    pub fn stream(&self, id: u32, part: Part) -> Option<Stream> {
        self.streams.get(&(id, part.into())).map(|range| Stream::new(&self.reader, range.clone(), self.file.codec))
    }

    /// A writer may leave out a stream that has no values.
    pub fn empty_stream(&self) -> Stream {
        Stream::new(&self.reader, 0..0, self.file.codec)
    }

    pub fn encoding(&self, id: u32) -> Result<&ColumnEncoding> {
        self.footer.columns.get(id as usize).ok_or_else(|| Failure::new("a stripe lacks one of the columns"))
    }

    pub fn clock(&self, kind: Kind) -> Result<Clock> {
        let writer = match self.footer.writer_timezone() {
            _ if kind == Kind::TimestampInstant => return Ok(Clock::new(Zone::UTC, Zone::UTC)),
            "" => Some(self.file.zone),
            "GMT" => Some(Zone::UTC),
            name => Zone::named(name).or_else(|| Zone::named(name.strip_prefix("GMT")?)),
        };
        let unknown = || Failure::new(format!("its time zone `{}` is not known", self.footer.writer_timezone()));
        Ok(Clock::new(writer.ok_or_else(unknown)?, self.file.zone))
    }

    pub fn row_index(&self, id: u32) -> Result<Arc<RowIndex>> {
        let mut indexes = self.indexes.lock();
        if let Some(index) = indexes.get(&id) {
            return Ok(Arc::clone(index));
        }
        let index = self.stream(id, Part::RowIndex).map(Stream::message).transpose()?.unwrap_or_default();
        Ok(Arc::clone(indexes.entry(id).or_insert(Arc::new(index))))
    }

    /// How many rows an entry of the column's index stands for, if it has one.
    fn stride(&self, id: u32) -> Option<usize> {
        let has_index = self.streams.contains_key(&(id, Part::RowIndex.into()));
        Some(self.file.footer.row_index_stride() as usize).filter(|&stride| stride > 0 && has_index)
    }

    /// The rows that each of the `entries` of an index stands for.
    fn strides(&self, id: u32, entries: usize) -> Option<impl Iterator<Item = Range<usize>>> {
        let stride = self.stride(id).filter(|&stride| self.rows.div_ceil(stride) == entries)?;
        Some((0..self.rows).step_by(stride).map(move |start| start..self.rows.min(start + stride)))
    }
}

impl Group for Arc<Stripe> {
    fn zones(&mut self, column: usize) -> Result<Option<Zones>> {
        let id = self.file.id_of(column);
        let (index, kind) = (self.row_index(id)?, self.file.footer.types[id as usize].kind());
        let Some(strides) = self.strides(id, index.entry.len()) else { return Ok(None) };
        let all: Option<_> =
            strides.zip(&index.entry).map(|(rows, entry)| Some((rows, entry.statistics.as_ref()?))).collect();
        all.map(|all| self.file.zones(column, all, self.clock(kind).is_ok_and(Clock::is_utc))).transpose()
    }

    fn holders(&mut self, column: usize, values: &[Value]) -> Result<Option<RowRanges>> {
        let (id, ty) = (self.file.id_of(column), self.file.fields[column].data_type());
        // The older kind of filter hashes text in whatever encoding the writer's machine had.
        let older = || self.stream(id, Part::BloomFilter).filter(|_| ty.is_integer());
        let is_padded = self.file.footer.types[id as usize].kind() == Kind::Char;
        let Some(stream) = self.stream(id, Part::BloomFilterUtf8).or_else(older).filter(|_| !is_padded) else {
            return Ok(None);
        };
        let filters = stream.message::<BloomFilterIndex>()?.bloom_filter;
        let Some(strides) = self.strides(id, filters.len()) else { return Ok(None) };
        let holders = strides.zip(&filters).filter(|(_, filter)| self.file.may_hold(filter, ty, values));
        Ok(Some(pruning::joined(holders.map(|(rows, _)| rows))))
    }

    fn column(&mut self, column: usize, _: &RowRanges, _: usize) -> Result<Box<dyn Column>> {
        let id = self.file.id_of(column);
        let decoder = decode::Column::open(self, id, self.file.fields[column].data_type())?;
        Ok(Box::new(Seeker { stride: self.stride(id), stripe: Arc::clone(self), decoder, row: 0 }))
    }
}

struct Seeker {
    stripe: Arc<Stripe>,
    stride: Option<usize>,
    decoder: decode::Column,
    row: usize,
}

impl Column for Seeker {
    fn read(&mut self, rows: Range<usize>) -> Result<Decoded> {
        if let Some(stride) = self.stride.filter(|stride| rows.start / stride > self.row / stride) {
            self.decoder.seek(&self.stripe, rows.start / stride)?;
            self.row = rows.start / stride * stride;
        }
        while self.row < rows.start {
            self.row += self.decoder.read(DROPPED_ROWS.min(rows.start - self.row))?.len();
        }
        self.row = rows.end;
        self.decoder.read(rows.len()).map(Decoded::from)
    }
}
