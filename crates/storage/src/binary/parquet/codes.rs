//! A column of one row group as its dictionary and each row's code, for as long as its pages are encoded so.
//!
//! The `parquet` crate looks up every row. With the codes in hand, a scan converts and tests each distinct value
//! once, and looks up only the rows that it keeps.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayData, ArrayRef, BinaryViewBuilder, UInt32Array, make_array, new_null_array};
use arrow::buffer::Buffer;
use arrow::compute::concat;
use arrow::datatypes::DataType;
use parquet::basic::{Encoding, Type as Physical};
use parquet::column::page::{Page, PageReader};
use parquet::file::serialized_reader::SerializedPageReader;
use pigiron_data::{Failure, Result};

use super::source::Source;
use super::{RowGroup, hybrid};
use crate::binary::failure;
use crate::scan::Decoded;
use crate::scan::simd::Instructions;

/// All the codes of a page are held at once. A longer page is left to the crate.
const MOST_ROWS_IN_A_PAGE: usize = 4 << 20;

pub(super) struct Codes {
    pages: SerializedPageReader<Source>,
    is_nullable: bool,
    dictionary: ArrayRef,
    /// The same and then a null, once a page has needed that.
    with_null: Option<ArrayRef>,
    /// The rows of the page in hand, and their codes.
    rows: Range<usize>,
    codes: UInt32Array,
}

impl Codes {
    /// `None` if the column is nested, has no dictionary, or has values that the crate has to convert.
    pub fn open(group: &RowGroup, column: usize) -> Result<Option<Self>> {
        let Some(chunk) = group.file.leaves[column].map(|leaf| group.metadata().column(leaf)) else { return Ok(None) };
        let (ty, (start, length)) = (group.footer.schema().field(column).data_type(), chunk.byte_range());
        let is_as_stored = match chunk.column_type() {
            Physical::INT32 | Physical::FLOAT => ty.primitive_width() == Some(4),
            Physical::INT64 | Physical::DOUBLE => ty.primitive_width() == Some(8),
            Physical::BYTE_ARRAY => matches!(ty, DataType::Utf8View | DataType::BinaryView),
            _ => false,
        };
        if !is_as_stored || !chunk.encodings().any(is_coded) {
            return Ok(None);
        }
        let source = Arc::new(Source::new(&group.reader, Some(start..start + length)));
        let mut pages = SerializedPageReader::new(source, chunk, group.rows(), None).map_err(failure)?;
        let Some(Page::DictionaryPage { buf, num_values, .. }) = pages.get_next_page().map_err(failure)? else {
            return Ok(None);
        };
        let (dictionary, is_nullable) =
            (plain(&buf, num_values as usize, ty)?, chunk.column_descr().max_def_level() > 0);
        Ok(Some(Self { pages, is_nullable, dictionary, with_null: None, rows: 0..0, codes: UInt32Array::new_null(0) }))
    }

    /// The rows come after all those asked for before. `None` if some are in a page of another encoding.
    pub fn read(&mut self, rows: Range<usize>, group_rows: usize) -> Result<Option<Decoded>> {
        let (mut pieces, mut next) = (Vec::new(), rows.start);
        while next < rows.end {
            while next >= self.rows.end {
                if !self.next_page(next, group_rows)? {
                    return Ok(None);
                }
            }
            let end = rows.end.min(self.rows.end);
            pieces.push(self.codes.slice(next - self.rows.start, end - next));
            next = end;
        }
        let codes = match <[_; 1]>::try_from(pieces) {
            Ok([only]) => only,
            Err(pieces) => pieces.iter().map(|piece| &piece.values()[..]).collect::<Vec<_>>().concat().into(),
        };
        Ok(Some(Decoded {
            values: Arc::clone(self.with_null.as_ref().unwrap_or(&self.dictionary)),
            codes: Some(codes),
        }))
    }

    /// Passes over the page if it ends before the `wanted` row. False if it does not hold codes.
    fn next_page(&mut self, wanted: usize, group_rows: usize) -> Result<bool> {
        let count = self.pages.peek_next_page().map_err(failure)?.and_then(|page| page.num_levels);
        let count = count.filter(|&count| count <= group_rows - self.rows.end);
        let count = count.ok_or_else(|| Failure::new("the pages of a column do not add up to its row group"))?;
        self.rows = self.rows.end..self.rows.end + count;
        if self.rows.end <= wanted {
            return self.pages.skip_next_page().map(|()| true).map_err(failure);
        }
        let page = self.pages.get_next_page().map_err(failure)?;
        let parts = match &page {
            Some(page) if !is_coded(page.encoding()) || count > MOST_ROWS_IN_A_PAGE => return Ok(false),
            Some(Page::DataPage { buf, .. }) if !self.is_nullable => Some((&buf[..0], &buf[..])),
            Some(Page::DataPage { buf, def_level_encoding: Encoding::RLE, .. }) => with_length(buf),
            Some(Page::DataPageV2 { buf, def_levels_byte_len, rep_levels_byte_len, .. }) => buf
                .get(*rep_levels_byte_len as usize..)
                .and_then(|rest| rest.split_at_checked(*def_levels_byte_len as usize)),
            _ => return Ok(false),
        };
        let codes = parts.map(|(levels, codes)| self.decode(levels, codes)).transpose()?.flatten();
        self.codes = codes.ok_or_else(|| Failure::new("a page is damaged"))?.into();
        Ok(true)
    }

    /// `None` if the page is cut short, or has a code that is not in the dictionary.
    fn decode(&mut self, levels: &[u8], codes: &[u8]) -> Result<Option<Vec<u32>>> {
        let (rows, null) = (self.rows.len(), self.dictionary.len() as u32);
        let checked = |count: usize| {
            let (&width, codes) = codes.split_first().unwrap_or((&0, &[]));
            hybrid::decode(codes, width, count).filter(|codes| are_below(codes, null))
        };
        if !self.is_nullable || hybrid::is_all_ones(levels, rows) {
            return Ok(checked(rows));
        }
        let Some(mut rows) = hybrid::decode(levels, 1, rows) else { return Ok(None) };
        let Some(mut codes) = checked(rows.iter().filter(|&&level| level != 0).count()).map(Vec::into_iter) else {
            return Ok(None);
        };
        if self.with_null.is_none() && codes.len() < rows.len() {
            self.with_null = Some(concat(&[&self.dictionary, &new_null_array(self.dictionary.data_type(), 1)])?);
        }
        rows.iter_mut().for_each(|row| *row = if *row == 0 { null } else { codes.next().unwrap_or(null) });
        Ok(Some(rows))
    }
}

fn are_below(codes: &[u32], limit: u32) -> bool {
    Instructions::best().run(
        #[inline(always)]
        || codes.is_empty() || codes.iter().fold(0, |most, &code| code.max(most)) < limit,
    )
}

fn is_coded(encoding: Encoding) -> bool {
    matches!(encoding, Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY)
}

/// What follows a length of four bytes, and the rest.
fn with_length(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    rest.split_at_checked(u32::from_le_bytes(*length) as usize)
}

fn plain(mut bytes: &[u8], count: usize, ty: &DataType) -> Result<ArrayRef> {
    if ty.is_primitive() {
        return Ok(make_array(ArrayData::builder(ty.clone()).len(count).add_buffer(Buffer::from(bytes)).build()?));
    }
    let mut values = BinaryViewBuilder::new();
    for _ in 0..count {
        let value;
        (value, bytes) = with_length(bytes).ok_or_else(|| Failure::new("a dictionary is cut short"))?;
        values.append_value(value);
    }
    Ok(if *ty == DataType::Utf8View { Arc::new(values.finish().to_string_view()?) } else { Arc::new(values.finish()) })
}
