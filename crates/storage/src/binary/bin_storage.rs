//! BinStorage: each row is three marker bytes and then a tuple, whose values carry their own types.

mod datum;

use std::fs::File;
use std::io::Write;
use std::ops::Range;

use pigiron_data::{Failure, Field, Result, Type, Value, column_of};

use super::cursor::Cursor;
use super::window::Window;
use super::{cannot_store, row_of};
use crate::loader::Load;
use crate::reader::Reader;
use crate::scan::typed::{Spots, TypedRows, TypedValues};
use crate::storer::{Container, ContainerWriter, Encoding, Store};
use crate::{Batches, Compression, Error, InputFile, Place, Rows, Scan, Shape, StoredSchema, Task};

const MARKER: [u8; 4] = [1, 2, 3, datum::TUPLE];
const READ_BYTES: usize = 128 << 10;
/// Data can hold the marker too, so one counts only if this many whole rows follow it, or all the rest of the file.
const PROVING_ROWS: usize = 4;

#[derive(Debug)]
pub(crate) struct BinStorage;

impl Load for BinStorage {
    /// The types of the first row, and no names. A field that AS gives a type has whatever each row holds.
    fn schema(&self, place: &Place, declared: Option<&[Field]>) -> crate::Result<Option<StoredSchema>> {
        let files = match place.files() {
            Err(Error::MissingInput { .. }) => return Ok(None),
            files => files?,
        };
        let Some(file) = files.iter().find(|file| file.size > 0) else { return Ok(None) };
        let first = Window::whole(&file.open()?).parse(0, |input| read_row(input, |_| true));
        let (values, _) = first.map_err(|cause| Error::corrupt(file, cause))?;
        let is_declared =
            |at: usize| declared.and_then(|fields| fields.get(at)).is_some_and(|field| !field.ty.is_untyped());
        let field = |(at, value)| Field::unnamed(if is_declared(at) { Type::Any } else { type_of(value) });
        let fields: Vec<_> = values.iter().enumerate().map(field).collect();
        Ok(declared
            .is_none_or(|declared| declared.len() == fields.len())
            .then_some(StoredSchema { fields, path: None }))
    }

    fn untyped(&self) -> Type {
        Type::Any
    }

    fn is_splittable(&self, _: &InputFile) -> bool {
        true
    }

    fn open(&self, task: Task) -> crate::Result<Batches> {
        let (scan, file) = (task.scan.clone(), task.file.clone());
        let corrupt = move |cause| Error::corrupt(&file, cause);
        let mut records = Records::open(&task.reader()?, task.range.clone()).map_err(&corrupt)?;
        Ok(task.scan_typed(std::iter::from_fn(move || records.next_rows(&scan).map_err(&corrupt).transpose())))
    }
}

fn type_of(value: &Value) -> Type {
    match value {
        Value::Null | Value::ByteArray(_) => Type::Any,
        Value::Tuple(values) if !values.is_empty() => Type::tuple_of(values.iter().map(type_of)),
        Value::Bag(tuples) => {
            let tuple = tuples.iter().map(type_of).reduce(|known, other| common(&known, &other));
            tuple.filter(Type::is_tuple).map_or(Type::bare_bag(Type::Any), Type::bag)
        }
        _ => value.loose_type(),
    }
}

/// A type for two values in the same place of the tuples of a bag.
fn common(a: &Type, b: &Type) -> Type {
    match (a, b) {
        _ if a == b => a.clone(),
        (Type::Any, known) | (known, Type::Any) => known.clone(),
        (Type::Tuple(a), Type::Tuple(b)) if a.len() == b.len() => {
            Type::tuple_of(a.iter().zip(b.iter()).map(|(a, b)| common(&a.ty, &b.ty)))
        }
        (Type::Bag(a), Type::Bag(b)) => Type::bag(common(&a.ty, &b.ty)),
        _ if a.is_tuple() && b.is_tuple() => Type::open_tuple(Type::Any),
        _ => Type::Any,
    }
}

fn read_row(input: &mut Cursor, is_kept: impl Fn(usize) -> bool) -> Result<Vec<Value>> {
    if input.array()? != MARKER {
        return Err(Failure::new("a row does not start as BinStorage's do"));
    }
    let width = datum::count(input)?;
    let mut values = Vec::with_capacity(width.min(input.rest.len()));
    for position in 0..width {
        values.push(datum::read(input, is_kept(position), 0)?);
    }
    Ok(values)
}

/// The rows that start in a range.
struct Records {
    window: Window,
    next: u64,
    end: u64,
}

impl Records {
    fn open(reader: &Reader, range: Range<u64>) -> Result<Self> {
        let (mut window, size) = (Window::whole(reader), reader.file().size);
        let [next, end] = [range.start, range.end].map(|offset| first_row(&mut window, offset, size));
        Ok(Self {
            window: window.with_step(READ_BYTES.min((range.end - range.start) as usize)),
            next: next?,
            end: end?,
        })
    }

    fn next_rows(&mut self, scan: &Scan) -> Result<Option<TypedRows>> {
        let positions: Option<Vec<usize>> = scan.columns.iter().map(|column| column.position).collect();
        let mut is_used = vec![false; positions.iter().flatten().max().map_or(0, |last| last + 1)];
        positions.iter().flatten().for_each(|&position| is_used[position] = true);
        let is_kept = |position: usize| positions.is_none() || is_used.get(position) == Some(&true);
        let mut rows = Vec::new();
        while rows.len() < scan.batch_rows.max(1) && self.next < self.end {
            let located = |cause| Failure::new(format!("at byte {}, {cause}", self.next));
            let (row, end) = self.window.parse(self.next, |input| read_row(input, is_kept)).map_err(located)?;
            rows.push(row);
            self.next = end;
        }
        // The next range would take what is inside a value for rows.
        if self.next > self.end {
            return Err(Failure::new(
                "a value holds rows of BinStorage; SET pigiron.split.bytes above the file's size",
            ));
        }
        let count = rows.len();
        let values = if positions.is_some() {
            let column = |(position, &is_used): (usize, &bool)| is_used.then(|| column_at(&rows, position)).transpose();
            TypedValues::Fields(is_used.iter().enumerate().map(column).collect::<Result<_>>()?)
        } else {
            let (ty, tuples) = (Type::open_tuple(Type::Any), rows.into_iter().map(Value::Tuple).collect::<Vec<_>>());
            TypedValues::Whole(column_of(&ty, &tuples)?, ty)
        };
        Ok((count > 0).then_some(TypedRows { count, values, spots: Spots::Unknown }))
    }
}

/// Where the first row at or after `offset` starts, or the size of the file.
fn first_row(window: &mut Window, offset: u64, size: u64) -> Result<u64> {
    if offset == 0 {
        return Ok(0);
    }
    let mut from = offset;
    while let Some(start) = window.find(&MARKER, from..size)? {
        let after_row = |at, _| {
            if at == size { Ok(at) } else { window.parse(at, |input| read_row(input, |_| false)).map(|row| row.1) }
        };
        if (0..PROVING_ROWS).try_fold(start, after_row).is_ok() {
            return Ok(start);
        }
        from = start + 1;
    }
    Ok(size)
}

/// A plain column if the values agree on a simple type, as they nearly always do.
fn column_at(rows: &[Vec<Value>], position: usize) -> Result<(arrow::array::ArrayRef, Type)> {
    let values = || rows.iter().map(|row| row.get(position).unwrap_or(&Value::Null));
    let mut present = values().filter(|value| !value.is_null());
    let first = present.next().unwrap_or(&Value::Null);
    let agree = present.all(|value| std::mem::discriminant(value) == std::mem::discriminant(first));
    let ty = Some(first.loose_type()).filter(|ty| agree && !ty.is_complex()).unwrap_or(Type::Any);
    Ok((column_of(&ty, values())?, ty))
}

impl Store for BinStorage {
    fn encoding(&self) -> Encoding<'_> {
        Encoding::Container(self)
    }
}

impl Container for BinStorage {
    fn extension(&self, _: Compression) -> String {
        String::new()
    }

    /// Pig compresses no BinStorage file, whatever the settings.
    fn writer(&self, _: &Shape, _: Compression, file: File) -> crate::Result<Box<dyn ContainerWriter>> {
        Ok(Box::new(Writer(file)))
    }
}

struct Writer(File);

impl ContainerWriter for Writer {
    fn write(&mut self, rows: Rows) -> crate::Result<()> {
        let mut bytes = Vec::new();
        for row in 0..rows.count {
            bytes.extend(&MARKER[..3]);
            datum::write(&row_of(rows, row), &mut bytes);
        }
        self.0.write_all(&bytes).map_err(|cause| cannot_store("BinStorage", cause))
    }

    fn finish(self: Box<Self>) -> crate::Result<()> {
        Ok(())
    }
}
