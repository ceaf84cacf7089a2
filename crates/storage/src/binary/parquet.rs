//! Parquet's footers, statistics and bloom filters for [`super::columnar`]. The `parquet` crate reads the pages, and decodes
//! all but the [`codes`] of dictionaries.

mod codes;
mod column;
mod hybrid;
mod lists;
mod source;
pub(crate) mod writer;

use std::sync::Arc;

use arrow::datatypes::{DataType, FieldRef, Fields, Schema, TimeUnit};
use parking_lot::Mutex;
use parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::arrow::parquet_to_arrow_schema;
use parquet::basic::{SortOrder, Type as Physical};
use parquet::bloom_filter::Sbbf;
use parquet::file::metadata::{
    KeyValue, PageIndexPolicy, ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader, RowGroupMetaData,
};
use parquet::schema::types::ColumnDescPtr;
use pigiron_data::{Failure, Result, Value};

use self::source::Source;
use super::columnar::pruning::{self, Zone, Zones};
use super::columnar::{Column, Group, RowRanges, Table};
use super::failure;
use crate::reader::Reader;

pub(crate) struct ParquetFile {
    footer: ArrowReaderMetadata,
    /// The footer with the index of the pages, which is read when a predicate first needs it.
    indexed: Mutex<Option<ArrowReaderMetadata>>,
    groups: Vec<(u64, usize)>,
    /// For each column, its place among the file's leaves if it is one.
    leaves: Vec<Option<usize>>,
}

impl Table for ParquetFile {
    const IS_HIVES: bool = false;

    fn read(reader: &Reader) -> Result<Self> {
        let metadata = read_footer(&Source::whole(reader)).map_err(failure)?;
        let extent = |group: &RowGroupMetaData| {
            let start = group.columns().iter().map(|chunk| chunk.byte_range().0).min().unwrap_or(0);
            Ok((start + group.compressed_size() as u64 / 2, usize::try_from(group.num_rows()).map_err(failure)?))
        };
        let groups = metadata.row_groups().iter().map(extent).collect::<Result<Vec<_>>>()?;
        if groups.iter().map(|&(_, rows)| rows as i128).sum::<i128>() != metadata.file_metadata().num_rows().into() {
            return Err(Failure::new("its row groups do not add up to its number of rows"));
        }
        let schema = metadata.file_metadata().schema_descr_ptr();
        let own = parquet_to_arrow_schema(&schema, None).map_err(failure)?;
        let mut physical = schema.columns().iter();
        let fields: Fields = own.fields().iter().map(|field| as_read(field, &mut physical)).collect();
        let mut leaves = vec![None; fields.len()];
        for leaf in 0..schema.num_columns() {
            let root = schema.get_column_root_idx(leaf);
            leaves[root] = Some(leaf).filter(|_| !fields[root].data_type().is_nested());
        }
        Ok(Self { footer: with_fields(metadata, fields)?, indexed: Mutex::default(), groups, leaves })
    }

    fn fields(&self) -> &Fields {
        self.footer.schema().fields()
    }

    fn groups(&self) -> &[(u64, usize)] {
        &self.groups
    }

    fn summary(&self, number: usize, column: usize) -> Result<Option<Zones>> {
        let (group, rows) = (self.footer.metadata().row_group(number), self.groups[number].1);
        let Some((leaf, converter)) = self.statistics_of(column) else { return Ok(None) };
        let chunk = group.column(leaf);
        let Some(statistics) = chunk.statistics() else { return Ok(None) };
        // Old writers compared everything as signed numbers or signed bytes.
        let is_bytes = matches!(chunk.column_type(), Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY);
        if statistics.is_min_max_deprecated() && (is_bytes || chunk.column_descr().sort_order() != SortOrder::SIGNED) {
            return Ok(None);
        }
        let nulls = statistics.null_count_opt();
        let zone = Zone {
            rows: 0..rows,
            may_have_nulls: nulls != Some(0),
            may_have_values: nulls != Some(rows as u64),
            may_have_nan: self.may_have_nan(column),
        };
        let bounds = converter.row_group_mins([group]).ok().zip(converter.row_group_maxes([group]).ok());
        Ok(bounds.map(|(least, greatest)| Zones { zones: vec![zone], least, greatest }))
    }

    fn open(self: Arc<Self>, reader: &Reader, number: usize) -> Result<Box<dyn Group>> {
        Ok(Box::new(RowGroup { footer: self.footer.clone(), file: self, reader: reader.clone(), number }))
    }
}

impl ParquetFile {
    /// Parquet's statistics do not say. Only a file that was written here does.
    fn may_have_nan(&self, column: usize) -> bool {
        let about = self.footer.metadata().file_metadata();
        // Other programs copy the entries of a file whose values they change.
        let entries = about
            .key_value_metadata()
            .filter(|_| about.created_by().is_some_and(|name| name.starts_with(writer::CREATOR)));
        let listed = entries.into_iter().flatten().find(|entry| entry.key == writer::NAN_FREE_KEY);
        let is_listed = |list: &str| list.split(',').any(|place| place.parse() == Ok(column));
        self.fields()[column].data_type().is_floating()
            && !listed.and_then(|it| it.value.as_deref()).is_some_and(is_listed)
    }

    fn statistics_of(&self, column: usize) -> Option<(usize, StatisticsConverter<'_>)> {
        let schema = self.footer.parquet_schema();
        let leaf = self.leaves[column].filter(|&leaf| schema.column(leaf).physical_type() != Physical::INT96)?;
        Some((leaf, StatisticsConverter::from_column_index(leaf, &self.fields()[column], schema).ok()?))
    }

    fn indexed(&self, reader: &Reader) -> Result<ArrowReaderMetadata> {
        match &mut *self.indexed.lock() {
            Some(footer) => Ok(footer.clone()),
            unread => {
                let metadata = ParquetMetaDataReader::new_with_metadata(ParquetMetaData::clone(self.footer.metadata()));
                let mut metadata = metadata.with_page_index_policy(PageIndexPolicy::Optional);
                metadata.read_page_indexes(&Source::whole(reader)).map_err(failure)?;
                Ok(unread.insert(with_fields(metadata.finish().map_err(failure)?, self.fields().clone())?).clone())
            }
        }
    }
}

fn read_footer(file: &Source) -> parquet::errors::Result<ParquetMetaData> {
    let footer = ParquetMetaDataReader::new().parse_and_finish(file)?;
    let about = footer.file_metadata();
    let is_pigs = |entry: &KeyValue| entry.key == "writer.model.name" && entry.value.as_deref() == Some("pig");
    if !about.key_value_metadata().is_some_and(|entries| entries.iter().any(is_pigs)) {
        return Ok(footer);
    }
    let options = ParquetMetaDataOptions::new().with_schema(Arc::new(lists::as_pig_reads(about.schema_descr())?));
    ParquetMetaDataReader::new().with_metadata_options(Some(options)).parse_and_finish(file)
}

fn with_fields(metadata: ParquetMetaData, fields: Fields) -> Result<ArrowReaderMetadata> {
    let options = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields)));
    ArrowReaderMetadata::try_new(Arc::new(metadata), options).map_err(failure)
}

/// The field in the types that cost least on the way to Pig's. `leaves` are the file's, from this field's on.
fn as_read(field: &FieldRef, leaves: &mut std::slice::Iter<ColumnDescPtr>) -> FieldRef {
    let ty = match field.data_type() {
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(|field| as_read(field, leaves)).collect()),
        DataType::List(item) => DataType::List(as_read(item, leaves)),
        DataType::Map(entries, is_sorted) => DataType::Map(as_read(entries, leaves), *is_sorted),
        leaf => match (leaf, leaves.next().map(|leaf| leaf.physical_type())) {
            (DataType::Utf8, _) => DataType::Utf8View,
            (DataType::Binary, _) => DataType::BinaryView,
            (&DataType::Decimal128(precision @ ..=18, scale), Some(Physical::INT64)) => {
                DataType::Decimal64(precision, scale)
            }
            // Hive, Impala and Spark keep instants so, also of years that nanoseconds cannot count to.
            (_, Some(Physical::INT96)) => DataType::Timestamp(TimeUnit::Millisecond, Some("UTC".into())),
            _ => leaf.clone(),
        },
    };
    Arc::new(field.as_ref().clone().with_data_type(ty))
}

#[derive(Clone)]
struct RowGroup {
    file: Arc<ParquetFile>,
    /// With the index of the pages, if that has been needed.
    footer: ArrowReaderMetadata,
    reader: Reader,
    number: usize,
}

impl RowGroup {
    fn metadata(&self) -> &RowGroupMetaData {
        self.footer.metadata().row_group(self.number)
    }

    fn rows(&self) -> usize {
        self.file.groups[self.number].1
    }
}

impl Group for RowGroup {
    fn zones(&mut self, column: usize) -> Result<Option<Zones>> {
        let has_index = |&(leaf, _): &(usize, _)| self.metadata().column(leaf).column_index_offset().is_some();
        let Some((leaf, converter)) = self.file.statistics_of(column).filter(has_index) else { return Ok(None) };
        self.footer = self.file.indexed(&self.reader)?;
        let metadata = self.footer.metadata();
        let Some((bounds, offsets)) = metadata.column_index().zip(metadata.offset_index()) else { return Ok(None) };
        let (index, pages) = (&bounds[self.number][leaf], offsets[self.number][leaf].page_locations());
        let starts: Vec<usize> = pages.iter().map(|page| page.first_row_index as usize).chain([self.rows()]).collect();
        if starts[0] != 0 || !starts.is_sorted() || index.num_pages() != pages.len() as u64 {
            return Err(Failure::new("its index of pages is damaged"));
        }
        let zone = |page: usize| {
            let (rows, nulls) = (starts[page]..starts[page + 1], index.null_count(page));
            // Some writers mark a page of NaNs, which has no bounds, as one of nulls.
            Zone {
                may_have_nulls: nulls != Some(0),
                may_have_values: nulls != Some(rows.len() as i64),
                may_have_nan: self.file.may_have_nan(column),
                rows,
            }
        };
        let least = converter.data_page_mins(bounds, offsets, [&self.number]).ok();
        let bounds = least.zip(converter.data_page_maxes(bounds, offsets, [&self.number]).ok());
        Ok(bounds.map(|(least, greatest)| Zones { zones: (0..pages.len()).map(zone).collect(), least, greatest }))
    }

    fn holders(&mut self, column: usize, values: &[Value]) -> Result<Option<RowRanges>> {
        let Some(leaf) = self.file.leaves[column] else { return Ok(None) };
        let encoded = |value: &Value| match (self.file.fields()[column].data_type(), value) {
            (DataType::Int32, Value::Int(number)) => Some(number.to_le_bytes().to_vec()),
            (DataType::Int64, Value::Long(number)) => Some(number.to_le_bytes().to_vec()),
            (DataType::Utf8View, Value::CharArray(text)) => Some(text.clone().into_bytes()),
            (DataType::BinaryView, Value::ByteArray(bytes)) => Some(bytes.clone()),
            _ => None,
        };
        let Some(sought) = values.iter().map(encoded).collect::<Option<Vec<_>>>() else { return Ok(None) };
        let filter = Sbbf::read_from_column_chunk(self.metadata().column(leaf), &Source::whole(&self.reader));
        let holders = |filter: Sbbf| sought.iter().any(|bytes| filter.check(bytes.as_slice())).then(|| 0..self.rows());
        Ok(filter.map_err(failure)?.map(holders).map(pruning::joined))
    }

    fn column(&mut self, column: usize, selected: &RowRanges, batch_rows: usize) -> Result<Box<dyn Column>> {
        Ok(Box::new(column::Chunk::new(self.clone(), column, selected.clone(), batch_rows)?))
    }
}
