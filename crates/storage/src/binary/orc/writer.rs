//! Rows in, an ORC file out, with statistics and an index of rows for every column.

use std::fs::File;
use std::io::Write;
use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::compute::concat;
use arrow::datatypes::{DataType, Fields};
use orc_prost::Message;
use orc_rust::proto::stream::Kind as Part;
use orc_rust::proto::{self, CompressionKind, Footer, Metadata, PostScript, StripeFooter, StripeInformation};
use pigiron_data::footprint::weight;
use pigiron_data::{Field, Result, Zone};

use super::codec::{Codec, MAX_CHUNK_BYTES};
use super::encode::ColumnWriter;
use super::summary::Summary;
use super::time::Clock;
use super::{MAGIC, types};
use crate::binary::foreign::export::Exporter;
use crate::binary::{cannot_store, failure, known_schema};
use crate::storer::{Container, ContainerWriter, Encoding, Store};
use crate::{Compression, Rows, Shape};

const FORMAT: &str = "ORC";
/// Tells readers that none of the faults of earlier writers is to be feared.
const WRITER_VERSION: u32 = 7;

#[derive(Clone, Copy, Debug)]
pub(crate) struct OrcStorer {
    pub stripe_bytes: usize,
    pub stride: usize,
    pub chunk_bytes: usize,
    /// With none, the settings decide.
    pub codec: Option<CompressionKind>,
    pub keeps_single_fields: bool,
}

impl Default for OrcStorer {
    /// Stripes and chunks are smaller than Hive's: one is a core's share of a scan, the other the least that is read.
    fn default() -> Self {
        Self { stripe_bytes: 16 << 20, stride: 10_000, chunk_bytes: 64 << 10, codec: None, keeps_single_fields: false }
    }
}

impl OrcStorer {
    fn exporter(&self) -> Exporter {
        Exporter { unnamed: "_col", unwraps_single_fields: !self.keeps_single_fields, has_null_items: true }
    }

    fn fields_of(&self, schema: Option<&[Field]>) -> crate::Result<Fields> {
        self.exporter().fields(known_schema(schema, "OrcStorage")?).map_err(|cause| cannot_store(FORMAT, cause))
    }
}

impl Store for OrcStorer {
    fn encoding(&self) -> Encoding<'_> {
        Encoding::Container(self)
    }

    fn check(&self, schema: Option<&[Field]>) -> crate::Result<()> {
        self.fields_of(schema).map(drop)
    }
}

impl Container for OrcStorer {
    fn extension(&self, _: Compression) -> String {
        String::new()
    }

    fn writer(
        &self,
        shape: &Shape,
        compression: Compression,
        mut file: File,
    ) -> crate::Result<Box<dyn ContainerWriter>> {
        let kind = self.codec.unwrap_or(match compression {
            Compression::Snappy => CompressionKind::Snappy,
            Compression::Zstd => CompressionKind::Zstd,
            _ => CompressionKind::Zlib,
        });
        let (fields, codec) =
            (self.fields_of(shape.schema())?, Codec { kind, chunk_bytes: self.chunk_bytes.min(MAX_CHUNK_BYTES) });
        let mut footer = Footer { header_length: Some(MAGIC.len() as u64), ..Footer::default() };
        footer.row_index_stride = Some(self.stride as u32);
        footer.set_calendar(proto::CalendarKind::ProlepticGregorian);
        types::from_arrow(&DataType::Struct(fields.clone()), &mut footer.types);
        file.write_all(MAGIC.as_bytes()).map_err(|cause| cannot_store(FORMAT, cause))?;
        Ok(Box::new(Writer {
            options: *self,
            file,
            written: MAGIC.len() as u64,
            zone: Zone::system(),
            summaries: vec![Summary::default(); footer.types.len()],
            fields,
            codec,
            footer,
            statistics: Metadata::default(),
            held: Vec::new(),
            stripe: None,
        }))
    }
}

struct Writer {
    options: OrcStorer,
    file: File,
    written: u64,
    fields: Fields,
    codec: Codec,
    zone: Zone,
    footer: Footer,
    statistics: Metadata,
    summaries: Vec<Summary>,
    /// Rows that do not yet fill a stride.
    held: Vec<ArrayRef>,
    /// The open stripe, and its number of rows.
    stripe: Option<(ColumnWriter, u64)>,
}

impl Writer {
    fn add(&mut self, mut rows: ArrayRef) -> Result<()> {
        while !rows.is_empty() {
            let room = self.options.stride - self.held.iter().map(|held| held.len()).sum::<usize>();
            let taken = room.min(rows.len());
            self.held.push(rows.slice(0, taken));
            rows = rows.slice(taken, rows.len() - taken);
            if taken == room {
                self.end_stride(self.options.stripe_bytes)?;
            }
        }
        Ok(())
    }

    /// Also ends the stripe, if it has reached `stripe_bytes`.
    fn end_stride(&mut self, stripe_bytes: usize) -> Result<()> {
        if !self.held.is_empty() {
            let rows = concat(&self.held.iter().map(AsRef::as_ref).collect::<Vec<_>>())?;
            let open = || (ColumnWriter::new(rows.data_type(), self.codec, Clock::new(self.zone, self.zone)), 0);
            let (columns, count) = self.stripe.get_or_insert_with(open);
            columns.write_group(&rows)?;
            *count += rows.len() as u64;
            self.held.clear();
        }
        let full = self.stripe.take_if(|(columns, _)| columns.size() >= stripe_bytes);
        full.map_or(Ok(()), |(columns, rows)| self.write_stripe(columns, rows))
    }

    fn write_stripe(&mut self, root: ColumnWriter, rows: u64) -> Result<()> {
        let (offset, mut columns, mut footer) = (self.written, Vec::new(), StripeFooter::default());
        root.finish(&mut columns)?;
        let mut list = |id: u32, part: Part, length| {
            footer.streams.push(proto::Stream { kind: Some(part.into()), column: Some(id), length: Some(length) });
        };
        for (id, column) in (0..).zip(&columns) {
            list(id, Part::RowIndex, self.write_message(&column.index)?);
        }
        let index_length = self.written - offset;
        for (id, column) in (0..).zip(&columns) {
            column
                .streams
                .iter()
                .try_for_each(|(part, bytes)| self.write_bytes(bytes).map(|length| list(id, *part, length)))?;
        }
        let data_length = self.written - offset - index_length;
        footer.columns = columns.iter().map(|column| column.encoding.clone()).collect();
        footer.writer_timezone = Some(name_of(self.zone));
        let footer_length = self.write_message(&footer)?;
        self.footer.stripes.push(StripeInformation {
            offset: Some(offset),
            index_length: Some(index_length),
            data_length: Some(data_length),
            footer_length: Some(footer_length),
            number_of_rows: Some(rows),
            ..StripeInformation::default()
        });
        let col_stats = columns.iter().map(|column| column.summary.statistics()).collect();
        self.statistics.stripe_stats.push(proto::StripeStatistics { col_stats });
        self.summaries.iter_mut().zip(&columns).for_each(|(summary, column)| summary.add(&column.summary));
        Ok(())
    }

    fn write_tail(mut self) -> Result<()> {
        self.end_stride(0)?;
        let (mut footer, statistics) = (std::mem::take(&mut self.footer), std::mem::take(&mut self.statistics));
        footer.content_length = Some(self.written);
        footer.number_of_rows = Some(footer.stripes.iter().map(StripeInformation::number_of_rows).sum());
        footer.statistics = self.summaries.iter().map(Summary::statistics).collect();
        let script = PostScript {
            metadata_length: Some(self.write_message(&statistics)?),
            footer_length: Some(self.write_message(&footer)?),
            compression: Some(self.codec.kind.into()),
            compression_block_size: Some(self.codec.chunk_bytes as u64),
            version: vec![0, 12],
            writer_version: Some(WRITER_VERSION),
            stripe_statistics_length: None,
            magic: Some(MAGIC.into()),
        };
        let mut bytes = script.encode_to_vec();
        bytes.push(bytes.len() as u8);
        self.write_bytes(&bytes).map(drop)
    }

    fn write_message(&mut self, message: &impl Message) -> Result<u64> {
        let mut chunks = Vec::new();
        self.codec.compress(&message.encode_to_vec(), &mut chunks)?;
        self.write_bytes(&chunks)
    }

    fn write_bytes(&mut self, bytes: &[u8]) -> Result<u64> {
        self.file.write_all(bytes).map_err(failure)?;
        self.written += bytes.len() as u64;
        Ok(bytes.len() as u64)
    }
}

/// The zone as Java names it.
fn name_of(zone: Zone) -> String {
    zone.with_rules(|rules| rules.iana_name().filter(|_| !zone.is_fixed()).map(str::to_owned)).unwrap_or_else(|| {
        let mut name = b"GMT".to_vec();
        if zone != Zone::UTC {
            Zone::write_offset(zone.0, &mut name);
        }
        crate::binary::text_of(&name)
    })
}

impl ContainerWriter for Writer {
    fn write(&mut self, rows: Rows) -> crate::Result<()> {
        let structs = self.options.exporter().rows(rows, &self.fields);
        structs.and_then(|structs| self.add(Arc::new(structs))).map_err(|cause| cannot_store(FORMAT, cause))
    }

    fn held_bytes(&self) -> usize {
        self.held.iter().map(weight).sum::<usize>() + self.stripe.as_ref().map_or(0, |(columns, _)| columns.size())
    }

    fn write_held(&mut self) -> crate::Result<()> {
        self.end_stride(0).map_err(|cause| cannot_store(FORMAT, cause))
    }

    fn finish(self: Box<Self>) -> crate::Result<()> {
        self.write_tail().map_err(|cause| cannot_store(FORMAT, cause))
    }
}
