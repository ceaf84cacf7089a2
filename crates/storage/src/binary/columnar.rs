//! The loader that Parquet and ORC share. A file is a series of groups of rows, which are its row groups or stripes.
//!
//! 1. A task takes the groups whose middles are in its range.
//! 2. [`pruning`] leaves the rows of each that statistics and bloom filters cannot rule out.
//! 3. [`scan`] decodes a column for a batch of those only when a filter or the output asks for it.

pub(super) mod pruning;
mod scan;

use std::collections::VecDeque;
use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;

use arrow::datatypes::Fields;
use parking_lot::Mutex;
use pigiron_data::{Field, Result, Value};

use self::pruning::Zones;
use super::guard::guarded;
use super::{files_for_schema, foreign, names};
use crate::loader::Load;
use crate::reader::Reader;
use crate::scan::Decoded;
use crate::{Batches, Error, InputFile, Place, StoredSchema, Task};

/// Tasks take a scan's files in order, so only the footers of the last few are wanted again.
const KEPT_FOOTERS: usize = 256;
/// Reading footers is mostly waiting.
const FOOTER_THREADS: usize = 16;

/// Sorted ranges of the rows of a group, none touching another.
pub(crate) type RowRanges = Vec<Range<usize>>;

/// The footer of a file. A column is an index into [`Self::fields`].
pub(crate) trait Table: Send + Sync + Sized + 'static {
    /// Whether the format comes from Hive. There, an empty file has no rows, the first file has the schema, a renamed
    /// column is still the same one, and decimals have no trailing zeros.
    const IS_HIVES: bool;

    fn read(reader: &Reader) -> Result<Self>;

    fn fields(&self) -> &Fields;

    /// The middle byte and the number of rows of each group.
    fn groups(&self) -> &[(u64, usize)];

    /// What the footer says of a column in a group, as one zone.
    fn summary(&self, group: usize, column: usize) -> Result<Option<Zones>>;

    fn open(self: Arc<Self>, reader: &Reader, group: usize) -> Result<Box<dyn Group>>;
}

pub(crate) trait Group: Send {
    /// What the index says of each page or stride of a column.
    fn zones(&mut self, column: usize) -> Result<Option<Zones>>;

    /// The rows that bloom filters say may hold one of the values.
    fn holders(&mut self, column: usize, values: &[Value]) -> Result<Option<RowRanges>>;

    /// It is only asked for `selected` rows, and for at most `batch_rows` at a time.
    fn column(&mut self, column: usize, selected: &RowRanges, batch_rows: usize) -> Result<Box<dyn Column>>;
}

pub(crate) trait Column: Send {
    /// The rows come after all those asked for before.
    fn read(&mut self, rows: Range<usize>) -> Result<Decoded>;
}

type Footer<T> = Arc<Mutex<Option<Arc<T>>>>;

pub(crate) struct Columnar<T> {
    /// The fields to load, in Pig Latin, if not all that the files have.
    requested: Option<String>,
    by_position: bool,
    footers: Mutex<VecDeque<(InputFile, Footer<T>)>>,
}

impl<T> Debug for Columnar<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(std::any::type_name::<T>())
    }
}

impl<T: Table> Columnar<T> {
    pub fn new(requested: Option<String>, by_position: bool) -> Self {
        Self { requested, by_position, footers: Mutex::default() }
    }

    fn has_footer(file: &InputFile) -> bool {
        file.size > 0 || !T::IS_HIVES
    }

    fn footer(&self, file: &InputFile, open: impl FnOnce() -> crate::Result<Reader>) -> crate::Result<Arc<T>> {
        let mut footers = self.footers.lock();
        let footer = footers.iter().find(|(known, _)| known == file).map(|(_, footer)| Arc::clone(footer));
        let footer = footer.unwrap_or_else(|| {
            footers.push_front((file.clone(), Footer::default()));
            footers.truncate(KEPT_FOOTERS);
            Arc::clone(&footers[0].1)
        });
        drop(footers);
        match &mut *footer.lock() {
            Some(table) => Ok(Arc::clone(table)),
            unread => Ok(Arc::clone(unread.insert(Arc::new(read::<T>(&open()?)?)))),
        }
    }

    fn fields_of(files: &[InputFile]) -> crate::Result<Vec<Field>> {
        files.iter().try_fold(Vec::new(), |mut fields, file| {
            names::merge(&mut fields, &foreign::fields_of(read::<T>(&file.open()?)?.fields()));
            Ok(fields)
        })
    }
}

fn read<T: Table>(reader: &Reader) -> crate::Result<T> {
    guarded(|| T::read(reader)).map_err(|cause| Error::corrupt(reader.file(), cause))
}

impl<T: Table> Load for Columnar<T> {
    fn schema(&self, place: &Place, declared: Option<&[Field]>) -> crate::Result<Option<StoredSchema>> {
        let mut files = files_for_schema(place, declared)?;
        files.retain(Self::has_footer);
        files.truncate(if T::IS_HIVES { 1 } else { usize::MAX });
        let mut shares = files.chunks(files.len().div_ceil(FOOTER_THREADS).max(4));
        let Some(first) = shares.next() else { return Ok(None) };
        std::thread::scope(|scope| {
            let others: Vec<_> = shares.map(|share| scope.spawn(|| Self::fields_of(share))).collect();
            let mut fields = Self::fields_of(first)?;
            for other in others {
                names::merge(&mut fields, &other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
            }
            Ok(Some(StoredSchema { fields, path: None }))
        })
    }

    fn written_schema(&self) -> Option<&str> {
        self.requested.as_deref()
    }

    fn untyped(&self) -> pigiron_data::Type {
        pigiron_data::Type::Any
    }

    fn is_columnar(&self) -> bool {
        true
    }

    fn is_splittable(&self, _: &InputFile) -> bool {
        true
    }

    fn rows(&self, file: &InputFile) -> crate::Result<Option<u64>> {
        Ok(Some(self.footer(file, || file.open())?.groups().iter().map(|&(_, rows)| rows as u64).sum()))
    }

    fn open(&self, task: Task) -> crate::Result<Batches> {
        if !Self::has_footer(&task.file) {
            return Ok(Box::new(std::iter::empty()));
        }
        let reader = task.reader()?;
        let table = self.footer(&task.file, || Ok(reader.clone()))?;
        Ok(scan::batches(task, table, reader, self.by_position))
    }
}
