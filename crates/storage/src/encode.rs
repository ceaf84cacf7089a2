//! Columns in, lines of text out. The common types have kernels of their own, which give the text that
//! `pigiron_data::print` defines and leave to it all else.

mod digits;

use arrow::array::{
    Array, ArrayRef, BinaryViewArray, Float32Array, Float64Array, Int32Array, Int64Array, LargeListArray,
};
use arrow::buffer::NullBuffer;
use pigiron_data::layout::{as_bytes, downcast, item_range};
use pigiron_data::print::{Printer, printer};
use pigiron_data::{Failure, Type, Value, views};

use crate::{Result, Rows};

/// The size of the whole text is estimated from this many rows.
const SAMPLE_ROWS: usize = 32;
const FETCHED_ROWS: usize = 16;
/// A text of up to this many bytes is copied with what follows it.
const COPIED_BYTES: usize = 64;
/// So much text is not in the cache.
const SCATTERED_BYTES: usize = 1 << 20;

/// What stands before, between and after the fields of a row.
#[derive(Clone, Copy)]
pub(crate) struct Punctuation<'a> {
    pub opener: &'a [u8],
    pub separator: &'a [u8],
    pub closer: &'a [u8],
}

/// The rows as DUMP prints them. If `is_ragged`, the only column is an open tuple that is the row.
pub fn encode_dump(columns: &[ArrayRef], types: &[Type], rows: usize, is_ragged: bool) -> Result<Vec<u8>> {
    lines(columns, types, rows, is_ragged, Punctuation { opener: b"(", separator: b",", closer: b")\n" })
}

pub(crate) fn lines(
    columns: &[ArrayRef],
    types: &[Type],
    rows: usize,
    is_ragged: bool,
    punctuation: Punctuation,
) -> Result<Vec<u8>> {
    let cells = Cells::new(columns, types.iter().collect(), rows, is_ragged)?;
    Ok(match cells.list {
        Some(_) => punctuation.join(rows, |row| cells.row(row)),
        None => punctuation.join(rows, |row| {
            if row % FETCHED_ROWS == 0 {
                cells
                    .columns
                    .iter()
                    .for_each(|column| column.fetch(rows.min(row + FETCHED_ROWS)..rows.min(row + 2 * FETCHED_ROWS)));
            }
            cells.columns.iter().map(move |column| (column, row))
        }),
    })
}

impl Punctuation<'_> {
    /// `fields` gives the column and the index in it of each field of a row.
    fn join<'a, I: Iterator<Item = (&'a Column<'a>, usize)>>(
        self,
        rows: usize,
        fields: impl Fn(usize) -> I,
    ) -> Vec<u8> {
        each_row(rows, |row, out| {
            write_mark(self.opener, out);
            let start = out.len();
            for (column, index) in fields(row) {
                column.write(index, out);
                write_mark(self.separator, out);
            }
            out.truncate(out.len().saturating_sub(self.separator.len()).max(start));
            write_mark(self.closer, out);
        })
    }
}

fn each_row(rows: usize, mut write: impl FnMut(usize, &mut Vec<u8>)) -> Vec<u8> {
    let mut out = Vec::new();
    for row in 0..rows {
        if row == SAMPLE_ROWS {
            // Only a hint, and first rows that are far longer than the rest must not fail the job.
            _ = out.try_reserve((out.len() + out.len() / 4) / SAMPLE_ROWS * (rows - row));
        }
        write(row, &mut out);
    }
    out
}

/// The fields of some rows, ragged or not.
pub(crate) struct Cells<'a> {
    /// For ragged rows, the only one holds the items of `list`.
    columns: Vec<Column<'a>>,
    list: Option<&'a LargeListArray>,
    rows: usize,
}

impl<'a> Cells<'a> {
    pub fn of(Rows { shape, columns, count }: Rows<'a>) -> Result<Self> {
        Self::new(columns, shape.fields.iter().map(|field| &field.ty).collect(), count, shape.is_ragged)
    }

    fn new(columns: &'a [ArrayRef], types: Vec<&'a Type>, rows: usize, is_ragged: bool) -> Result<Self> {
        match (is_ragged, columns, &types[..]) {
            (true, [column], [Type::OpenTuple(item)]) => {
                let list: &LargeListArray = downcast(column)?;
                Ok(Self { columns: vec![Column::new(list.values(), item)?], list: Some(list), rows })
            }
            (true, ..) => Err(Failure::new("internal error: a ragged row is not one open tuple").into()),
            _ => {
                let columns = columns.iter().zip(types).map(|(array, ty)| Column::new(array, ty));
                Ok(Self { columns: columns.collect::<Result<_>>()?, list: None, rows })
            }
        }
    }

    /// The column, and the index in it, of each field of a row.
    #[inline]
    pub fn row(&self, row: usize) -> impl ExactSizeIterator<Item = (&Column<'a>, usize)> {
        let places = self.list.map_or(0..self.columns.len(), |list| item_range(list, row));
        places
            .map(move |place| if self.list.is_some() { (&self.columns[0], place) } else { (&self.columns[place], row) })
    }

    /// What `write` appends for each row, and a line end.
    pub fn lines(&self, mut write: impl FnMut(usize, &mut Vec<u8>)) -> Vec<u8> {
        each_row(self.rows, |row, out| {
            write(row, out);
            out.push(b'\n');
        })
    }
}

#[inline(always)]
fn write_mark(mark: &[u8], out: &mut Vec<u8>) {
    match mark {
        [] => {}
        [byte] => out.push(*byte),
        _ => out.extend_from_slice(mark),
    }
}

/// Appends the first `length` of `bytes`. A copy of fixed size needs neither a call nor a branch.
#[inline(always)]
fn write_prefix<const N: usize>(bytes: &[u8; N], length: usize, out: &mut Vec<u8>) {
    let end = out.len() + length;
    out.extend_from_slice(bytes);
    out.truncate(end);
}

pub(crate) struct Column<'a> {
    array: &'a dyn Array,
    ty: &'a Type,
    values: Values<'a>,
    nulls: Option<&'a NullBuffer>,
}

enum Values<'a> {
    Bytes(BinaryViewArray),
    Int(&'a [i32]),
    Long(&'a [i64]),
    Float(&'a [f32]),
    Double(&'a [f64]),
    Other(Printer<'a>),
}

impl<'a> Column<'a> {
    pub fn new(array: &'a dyn Array, ty: &'a Type) -> Result<Self> {
        let values = match ty {
            Type::ByteArray | Type::CharArray => Values::Bytes(as_bytes(array)?),
            Type::Int => Values::Int(downcast::<Int32Array>(array)?.values()),
            Type::Long => Values::Long(downcast::<Int64Array>(array)?.values()),
            Type::Float => Values::Float(downcast::<Float32Array>(array)?.values()),
            Type::Double => Values::Double(downcast::<Float64Array>(array)?.values()),
            _ => Values::Other(printer(array, ty)?),
        };
        Ok(Self { array, ty, values, nulls: array.nulls().filter(|nulls| nulls.null_count() > 0) })
    }

    #[inline(always)]
    pub fn is_null(&self, index: usize) -> bool {
        self.nulls.is_some_and(|nulls| nulls.is_null(index))
    }

    /// Starts loading the texts of these rows, if a sort or a join may have scattered them.
    #[inline(never)]
    fn fetch(&self, rows: std::ops::Range<usize>) {
        if let Values::Bytes(array) = &self.values
            && (array.data_buffers().len() > 1
                || array.data_buffers().iter().any(|buffer| buffer.len() > SCATTERED_BYTES))
        {
            views::fetch(array.views()[rows].iter().copied(), array.data_buffers(), COPIED_BYTES as u32);
        }
    }

    pub fn is_number(&self) -> bool {
        !matches!(self.values, Values::Bytes(_) | Values::Other(_))
    }

    /// As [`Self::write`], but a map is `{key=value}`: the text of the storers that call Java's `toString`.
    #[inline(always)]
    pub fn write_as_java(&self, index: usize, out: &mut Vec<u8>) {
        match self.ty {
            Type::Map(_) | Type::Any if !self.is_null(index) => match Value::at(self.array, self.ty, index) {
                map @ Value::Map(_) => out.extend(pigiron_functions::java_text(&map).bytes()),
                other => pigiron_data::print::value(&other, out),
            },
            _ => self.write(index, out),
        }
    }

    #[inline(always)]
    pub fn write(&self, index: usize, out: &mut Vec<u8>) {
        if self.is_null(index) {
            return;
        }
        match &self.values {
            Values::Bytes(array) => match array.views()[index] {
                view if view as u32 <= 12 => write_prefix(&(view >> 32).to_le_bytes(), view as u32 as usize, out),
                view => {
                    let view = arrow::array::ByteView::from(view);
                    let rest = &array.data_buffers()[view.buffer_index as usize][view.offset as usize..];
                    match rest.first_chunk::<COPIED_BYTES>() {
                        Some(chunk) if view.length as usize <= COPIED_BYTES => {
                            write_prefix(chunk, view.length as usize, out)
                        }
                        _ => out.extend_from_slice(&rest[..view.length as usize]),
                    }
                }
            },
            Values::Int(numbers) => digits::integer(numbers[index].into(), out),
            Values::Long(numbers) => digits::integer(numbers[index], out),
            Values::Float(numbers) => digits::float(numbers[index], out),
            Values::Double(numbers) => digits::double(numbers[index], out),
            Values::Other(print) => print(index, out),
        }
    }
}
