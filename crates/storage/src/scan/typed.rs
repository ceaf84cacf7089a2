//! Columns with the types of the file in, batches with the types of the scan out, less the rows that a filter drops.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef};
use arrow::compute::concat;
use pigiron_data::{Failure, Field, Losses, Type, Value, cast, layout};

use super::filters::{Candidates, Filters};
use super::{Batch, Batches, Decoded, Spot, Task, until_finished};
use crate::{Error, Result};

/// Some neighbouring rows of a file, best about [`crate::Scan::batch_rows`] of them, in Pig's layout.
pub struct TypedRows {
    pub count: usize,
    pub values: TypedValues,
    pub spots: Spots,
}

pub enum TypedValues {
    /// By position. One that the scan does not read may be `None`; one that it reads is then null, as past the end.
    Fields(Vec<Option<(ArrayRef, Type)>>),
    /// One column of tuples or open tuples, each a row.
    Whole(ArrayRef, Type),
    /// One for each of the scan's columns, in their order.
    Columns(Vec<(ArrayRef, Type)>),
    Lazy(Box<LazyValues>),
}

/// Decodes one of the scan's columns, by its number, for only some of the rows. It is called before the next rows are.
pub type LazyValues = dyn Fn(usize, &[u32]) -> Result<(Decoded, Type)>;

/// Where the rows are, for warnings.
pub enum Spots {
    Unknown,
    /// The first has this number in the file, counting from 0, and none is skipped.
    From(u64),
    /// Each starts at an offset of the decompressed text.
    Offsets(Vec<u64>),
}

impl Task {
    /// Filters, casts and batches the rows. They must be those of the task's range, in order.
    pub fn scan_typed(self, mut source: impl Iterator<Item = Result<TypedRows>> + Send + 'static) -> Batches {
        let (mut filters, wanted) = (Filters::new(&self), self.scan.batch_rows.max(1));
        let mut rest: Option<Batch> = None;
        until_finished(move || {
            let (mut pieces, mut rows) = (Vec::new(), 0);
            // Half a batch is not worth a copy to fill.
            while rows < wanted.div_ceil(2) {
                let (columns, count) = match rest.take() {
                    Some(batch) => batch,
                    None => match source.next() {
                        Some(read) => self.convert(read?, &mut filters)?,
                        None => break,
                    },
                };
                let taken = count.min(wanted - rows);
                let slice = |start, length| columns.iter().map(|column| column.slice(start, length)).collect();
                rest = (taken < count).then(|| (slice(taken, count - taken), count - taken));
                pieces.extend((taken > 0).then(|| slice(0, taken)));
                rows += taken;
            }
            let joined =
                |at: usize| concat(&pieces.iter().map(|piece: &Vec<ArrayRef>| piece[at].as_ref()).collect::<Vec<_>>());
            let Some(first) = pieces.first() else { return Ok(None) };
            Ok(Some(((0..first.len()).map(joined).collect::<Result<_, _>>()?, rows)))
        })
    }

    fn convert(&self, rows: TypedRows, filters: &mut Filters) -> Result<Batch> {
        let mut alive: Vec<u32> = (0..rows.count as u32).collect();
        let mut conversion = Conversion { task: self, rows, is_counted: vec![false; self.scan.columns.len()] };
        filters.apply(&mut conversion, &mut alive)?;
        if alive.is_empty() {
            return Ok((Vec::new(), 0));
        }
        // A few rows must not keep the text of all the others in memory.
        let is_sparse = alive.len() < conversion.rows.count / 4;
        let column = |&number: &usize| {
            let (column, _) = conversion.column(number, &alive)?;
            Ok(if is_sparse { layout::compact(&column)? } else { column })
        };
        Ok((self.scan.output.iter().map(column).collect::<Result<_>>()?, alive.len()))
    }
}

struct Conversion<'a> {
    task: &'a Task,
    rows: TypedRows,
    is_counted: Vec<bool>,
}

impl Conversion<'_> {
    /// Some rows of one of the scan's columns, as the file has them.
    fn stored(&self, number: usize, rows: &[u32]) -> Result<(Decoded, Type)> {
        let count = self.rows.count;
        let or_null = |field: Option<&Option<(ArrayRef, Type)>>| {
            field.cloned().flatten().unwrap_or_else(|| (layout::nulls(&Type::Null, count), Type::Null))
        };
        let (values, ty) = match (&self.rows.values, self.task.scan.columns[number].position) {
            (TypedValues::Lazy(decode), _) => return decode(number, rows),
            (TypedValues::Columns(columns), _) => or_null(Some(&columns.get(number).cloned())),
            (TypedValues::Fields(fields), Some(position)) => or_null(fields.get(position)),
            (TypedValues::Fields(fields), None) => {
                let (arrays, types): (_, Vec<_>) = fields.iter().map(Some).map(or_null).unzip();
                (layout::tuples(arrays, None, count)?, Type::tuple(types.into_iter().map(Field::unnamed)))
            }
            (TypedValues::Whole(rows, ty), Some(position)) => cast::tuple_field(rows, ty, position)?,
            (TypedValues::Whole(rows, ty), None) => (Arc::clone(rows), ty.clone()),
        };
        Ok((Decoded::from(values).pick(rows)?, ty))
    }

    fn spot(&self, row: u32) -> Spot {
        match &self.rows.spots {
            Spots::Unknown => Spot::Unknown,
            Spots::From(first) => Spot::Record(first + u64::from(row) + 1),
            Spots::Offsets(offsets) => offsets.get(row as usize).copied().map_or(Spot::Unknown, Spot::Offset),
        }
    }
}

impl Candidates for Conversion<'_> {
    fn decoded(&mut self, number: usize, rows: &[u32]) -> Result<(Decoded, usize)> {
        let (task, mut losses) = (self.task, Losses::default());
        let wanted = &task.scan.columns[number];
        let (decoded, ty) = self.stored(number, rows)?;
        if decoded.codes.is_some() && ty == wanted.ty {
            return Ok((decoded, 0));
        }
        let values = decoded.looked_up()?;
        let failed = |Failure { message, .. }| {
            Error::Invalid(format!("cannot load `{}` from {}: {message}", wanted.name, task.file.path))
        };
        let column = cast::column(&values, &ty, &wanted.ty, task.scan.zone, &mut losses).map_err(failed)?;
        if let Some(first) = losses.first_row.filter(|_| !self.is_counted[number]) {
            let text = Value::at(&values, &ty, first).to_string();
            task.lose_values(number, losses.count, self.spot(rows[first]), text.as_bytes());
        }
        self.is_counted[number] = true;
        let is_fixed = column.data_type().is_primitive();
        Ok((column.into(), if is_fixed { 0 } else { size_of::<u128>() * rows.len() }))
    }
}
