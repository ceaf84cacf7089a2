//! A task's groups of rows in, batches out. A column is decoded only for batches in which some row still needs it,
//! and converted only for those rows.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::ArrayRef;
use parking_lot::Mutex;
use pigiron_data::{Failure, Field, Result, Type, layout};

use super::pruning::{self, Zones};
use super::{Column, Group, RowRanges, Table};
use crate::binary::foreign::{self, Importer};
use crate::binary::guard::guarded;
use crate::binary::names;
use crate::reader::Reader;
use crate::scan::Decoded;
use crate::scan::typed::{Spots, TypedRows, TypedValues};
use crate::{Batches, Error, Predicate, Scan, Task};

const SAMPLE_ROWS: usize = 2048;

pub(super) fn batches<T: Table>(task: Task, table: Arc<T>, reader: Reader, by_position: bool) -> Batches {
    let (scan, fields) = (Arc::clone(&task.scan), foreign::fields_of(table.fields()));
    let place_of = |position: usize| {
        let same_place = Some(position).filter(|&at| at < fields.len());
        let Some(stored) = scan.stored.as_ref().filter(|_| !by_position) else { return same_place };
        let is_renamed = |&at: &usize| T::IS_HIVES && names::place_of(fields[at].name.as_deref(), stored).is_none();
        names::place_of(stored.get(position)?.name.as_deref(), &fields).or(same_place.filter(is_renamed))
    };
    let places = scan.columns.iter().map(|column| place_of(column.position?)).collect();
    let last_byte = task.file.size.saturating_sub(1);
    let is_mine = |&group: &usize| task.range.contains(&table.groups()[group].0.min(last_byte));
    let groups = (0..table.groups().len()).filter(is_mine).collect();
    let importer = Importer { zone: scan.zone, trims_decimals: T::IS_HIVES };
    let file = task.file.clone();
    let state = Arc::new(Mutex::new(FileScan { scan, table, reader, fields, places, importer, groups, group: None }));
    task.scan_typed(std::iter::from_fn(move || {
        let next = guarded(|| state.lock().next_rows()).map_err(|cause| Error::corrupt(&file, cause)).transpose()?;
        let (state, file) = (Arc::clone(&state), file.clone());
        let column = move |number: usize, rows: &[u32]| {
            guarded(|| state.lock().column(number, rows)).map_err(|cause| Error::corrupt(&file, cause))
        };
        Some(next.map(|(first, count)| TypedRows {
            count,
            values: TypedValues::Lazy(Box::new(column)),
            spots: Spots::From(first),
        }))
    }))
}

struct FileScan<T> {
    scan: Arc<Scan>,
    table: Arc<T>,
    reader: Reader,
    fields: Vec<Field>,
    /// The file's column for each of the scan's.
    places: Vec<Option<usize>>,
    importer: Importer,
    groups: VecDeque<usize>,
    group: Option<OpenGroup>,
}

struct OpenGroup {
    group: Box<dyn Group>,
    first_row: u64,
    selected: RowRanges,
    batch: Range<usize>,
    /// By the file's columns, as they are opened.
    columns: Vec<Option<Box<dyn Column>>>,
    decoded: Vec<Option<Decoded>>,
    /// Dictionaries as the file has them, the types that were wanted, and what they became.
    imported: Vec<(ArrayRef, Type, (ArrayRef, Type))>,
}

impl<T: Table> FileScan<T> {
    /// Moves to the next batch, and gives the number in the file of its first row and how many it has.
    fn next_rows(&mut self) -> Result<Option<(u64, usize)>> {
        loop {
            if let Some(open) = &mut self.group
                && let Some(range) =
                    open.selected.get(open.selected.partition_point(|range| range.end <= open.batch.end))
            {
                let start = range.start.max(open.batch.end);
                open.batch = start..range.end.min(start + self.scan.batch_rows.max(1));
                open.decoded.fill(None);
                return Ok(Some((open.first_row + start as u64, open.batch.len())));
            }
            let Some(group) = self.groups.pop_front() else { return Ok(None) };
            self.group = self.open(group)?;
        }
    }

    /// `None` if the footer rules the group out.
    fn open(&mut self, number: usize) -> Result<Option<OpenGroup>> {
        let (table, scan) = (Arc::clone(&self.table), Arc::clone(&self.scan));
        let mut rows = pruning::joined(Some(0..table.groups()[number].1));
        if scan.is_sample {
            self.groups.clear();
            rows.iter_mut().for_each(|rows| rows.end = rows.end.min(SAMPLE_ROWS));
        }
        rows = self.within_bounds(rows, |column| table.summary(number, column))?;
        if rows.is_empty() {
            return Ok(None);
        }
        let mut group = Arc::clone(&table).open(&self.reader, number)?;
        if !scan.is_sample {
            rows = self.within_bounds(rows, |column| group.zones(column))?;
            rows = pruning::narrow(rows, &scan.predicates, &mut |column, test| {
                self.testable(column)
                    .zip(pruning::sought(test))
                    .map_or(Ok(None), |(at, values)| group.holders(at, values))
            })?;
        }
        let first_row = table.groups()[..number].iter().map(|&(_, rows)| rows as u64).sum();
        let (columns, decoded) = self.fields.iter().map(|_| (None, None)).unzip();
        Ok(Some(OpenGroup { group, first_row, selected: rows, batch: 0..0, columns, decoded, imported: Vec::new() }))
    }

    /// The file's column, if what is known of it also holds for the scan's.
    fn testable(&self, number: usize) -> Option<usize> {
        let keeps_order =
            |&at: &usize| self.importer.keeps_order(self.table.fields()[at].data_type(), &self.scan.columns[number].ty);
        self.places[number].filter(keeps_order)
    }

    fn within_bounds(
        &self,
        rows: RowRanges,
        mut zones: impl FnMut(usize) -> Result<Option<Zones>>,
    ) -> Result<RowRanges> {
        let scan = &self.scan;
        pruning::narrow(rows, &scan.predicates, &mut |number, test: &Predicate| {
            let zones = self.testable(number).map_or(Ok(None), &mut zones)?;
            zones.map(|zones| zones.passing(test, &scan.columns[number].ty, &self.importer)).transpose()
        })
    }

    /// The scan's column for some rows of the batch.
    fn column(&mut self, number: usize, rows: &[u32]) -> Result<(Decoded, Type)> {
        let scan = Arc::clone(&self.scan);
        let wanted = &scan.columns[number];
        let Some(position) = wanted.position else {
            let fields = (0..self.fields.len()).map(|at| self.as_it_is(at, rows));
            let (columns, types): (Vec<_>, Vec<_>) = fields.collect::<Result<_>>()?;
            return Ok((layout::tuples(columns, None, rows.len())?.into(), Type::tuple_of(types)));
        };
        let Some(at) = self.places[number] else {
            return Ok((layout::nulls(&Type::Null, rows.len()).into(), Type::Null));
        };
        let own = self.fields[at].ty.clone();
        let like = scan.stored.as_ref().and_then(|stored| stored.get(position));
        like.filter(|_| T::IS_HIVES).map_or(Ok(()), |like| names::check_fits(&self.fields[at], &like.ty))?;
        match like.filter(|like| !names::agree(&own, &like.ty)) {
            Some(like) => {
                names::aligned(self.as_it_is(at, rows)?.0, own, &like.ty).map(|(values, ty)| (values.into(), ty))
            }
            None => self.import(at, rows, &wanted.ty),
        }
    }

    fn as_it_is(&mut self, at: usize, rows: &[u32]) -> Result<(ArrayRef, Type)> {
        let (decoded, ty) = self.import(at, rows, &self.fields[at].ty.clone())?;
        Ok((decoded.looked_up()?, ty))
    }

    fn import(&mut self, at: usize, rows: &[u32], wanted: &Type) -> Result<(Decoded, Type)> {
        let open = self.group.as_mut().ok_or_else(|| Failure::new("internal error: no group of rows is open"))?;
        let column = match &mut open.columns[at] {
            Some(column) => column,
            unopened => unopened.insert(open.group.column(at, &open.selected, self.scan.batch_rows.max(1))?),
        };
        let values = match &mut open.decoded[at] {
            Some(values) => values,
            undecoded => undecoded.insert(column.read(open.batch.clone())?),
        };
        let Decoded { values, codes } = values.pick(rows)?;
        let known = open.imported.iter().find(|(source, ty, _)| Arc::ptr_eq(source, &values) && ty == wanted);
        let (imported, ty) = match known {
            Some((.., imported)) => imported.clone(),
            None => {
                let imported = self.importer.import(&values, wanted)?;
                open.imported.extend(codes.is_some().then(|| (values, wanted.clone(), imported.clone())));
                imported
            }
        };
        Ok((Decoded { values: imported, codes }, ty))
    }
}
