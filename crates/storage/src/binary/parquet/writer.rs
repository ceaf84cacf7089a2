//! Rows in, a Parquet file out, with statistics for each row group and an index of the pages.

use std::fs::File;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{Schema, SchemaRef};
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::arrow::{ArrowSchemaConverter, ArrowWriter};
use parquet::basic::Compression as Codec;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use pigiron_data::Field;

use super::lists::as_pig_writes;
use crate::binary::foreign::export::{Exporter, has_nan};
use crate::binary::{cannot_store, known_schema};
use crate::storer::{Container, ContainerWriter, Encoding, Store};
use crate::{Compression, Result, Rows, Shape};

const FORMAT: &str = "Parquet";
const EXPORTER: Exporter = Exporter { unnamed: "val_", unwraps_single_fields: false, has_null_items: false };

pub(super) const CREATOR: &str = "pigiron";
/// The entry of the footer that lists the places of the floating-point columns that hold no NaN.
pub(super) const NAN_FREE_KEY: &str = "pigiron.nan_free";

/// A row group is one core's share of a scan, and is held in memory until it is whole.
const GROUP_ROWS: usize = 256 << 10;
const GROUP_BYTES: usize = 64 << 20;
/// A page and its dictionary are the least that a reader can fetch of a column.
const PAGE_ROWS: usize = 8 << 10;
const DICTIONARY_BYTES: usize = 64 << 10;

#[derive(Debug)]
pub(crate) struct ParquetStorer;

fn schema_of(schema: Option<&[Field]>) -> Result<SchemaRef> {
    let fields =
        EXPORTER.fields(known_schema(schema, "ParquetStorer")?).map_err(|cause| cannot_store(FORMAT, cause))?;
    Ok(Arc::new(Schema::new(fields)))
}

impl Store for ParquetStorer {
    fn encoding(&self) -> Encoding<'_> {
        Encoding::Container(self)
    }

    fn check(&self, schema: Option<&[Field]>) -> Result<()> {
        schema_of(schema).map(drop)
    }

    fn codec_setting(&self) -> Option<&'static str> {
        Some("parquet.compression")
    }
}

impl Container for ParquetStorer {
    fn extension(&self, _: Compression) -> String {
        ".parquet".into()
    }

    fn writer(&self, shape: &Shape, compression: Compression, file: File) -> Result<Box<dyn ContainerWriter>> {
        let codec = match compression {
            Compression::None => Codec::UNCOMPRESSED,
            Compression::Snappy => Codec::SNAPPY,
            Compression::Gzip | Compression::Deflate => Codec::GZIP(Default::default()),
            Compression::Zstd => Codec::ZSTD(Default::default()),
            Compression::Bzip2 => return Err(cannot_store(FORMAT, "it has no bzip2; use gzip, snappy or zstd")),
        };
        let properties = WriterProperties::builder()
            .set_created_by(format!("{CREATOR} version {}", env!("CARGO_PKG_VERSION")))
            .set_compression(codec)
            .set_max_row_group_row_count(Some(GROUP_ROWS))
            .set_max_row_group_bytes(Some(GROUP_BYTES))
            .set_data_page_row_count_limit(PAGE_ROWS)
            .set_dictionary_page_size_limit(DICTIONARY_BYTES);
        // Arrow's own copy of the schema would make its readers use views too, which many cannot.
        let options = ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(true);
        let schema = schema_of(shape.schema())?;
        let writer = ArrowSchemaConverter::new().convert(&schema).and_then(|standard| {
            let pigs = as_pig_writes(&standard)?;
            ArrowWriter::try_new_with_options(file, Arc::clone(&schema), options.with_parquet_schema(pigs))
        });
        let nan_free = (0..schema.fields().len()).filter(|&at| schema.field(at).data_type().is_floating()).collect();
        Ok(Box::new(Writer { writer: writer.map_err(|cause| cannot_store(FORMAT, cause))?, schema, nan_free }))
    }
}

struct Writer {
    writer: ArrowWriter<File>,
    schema: SchemaRef,
    nan_free: Vec<usize>,
}

impl ContainerWriter for Writer {
    fn write(&mut self, rows: Rows) -> Result<()> {
        let structs = EXPORTER.rows(rows, self.schema.fields()).map_err(|cause| cannot_store(FORMAT, cause))?;
        self.nan_free.retain(|&at| !has_nan(&rows.columns[at]));
        self.writer.write(&RecordBatch::from(structs)).map_err(|cause| cannot_store(FORMAT, cause))
    }

    fn held_bytes(&self) -> usize {
        self.writer.memory_size()
    }

    fn write_held(&mut self) -> Result<()> {
        self.writer.flush().map_err(|cause| cannot_store(FORMAT, cause))
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        if !self.nan_free.is_empty() {
            let places: Vec<_> = self.nan_free.iter().map(usize::to_string).collect();
            self.writer.append_key_value_metadata(KeyValue::new(NAN_FREE_KEY.into(), places.join(",")));
        }
        self.writer.close().map(drop).map_err(|cause| cannot_store(FORMAT, cause))
    }
}
