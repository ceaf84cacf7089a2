//! What every format that can be loaded provides, and the handle by which callers hold one.

use std::fmt::Debug;
use std::sync::Arc;

use pigiron_data::{Field, Type};
use pigiron_functions::FuncSpec;
use serde::{Deserialize, Serialize};

use crate::error::IoContext;
use crate::format;
use crate::scan::partition::partition_fields;
use crate::scan::{Batches, Task};
use crate::side_text::{Carried, SideText};
use crate::{Error, InputFile, Output, Place, Result, Scan, ScanReport, Storer};

/// A schema that a loader knows without being told by AS.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredSchema {
    pub fields: Vec<Field>,
    /// The hidden file that it was read from, if it was.
    pub path: Option<String>,
}

/// A format that can be loaded. Only [`Self::open`] is needed, which most end with [`Task::scan_typed`].
pub trait Load: Debug + Send + Sync {
    /// The loader's own schema, from its arguments or the files. `declared` is what AS says; it must then name as many
    /// fields as are given here, and the scan casts to its types. With `None`, AS alone is the schema.
    fn schema(&self, _place: &Place, _declared: Option<&[Field]>) -> Result<Option<StoredSchema>> {
        Ok(None)
    }

    /// A schema that an argument gives in Pig Latin. If there is one, it stands in for [`Self::schema`].
    fn written_schema(&self) -> Option<&str> {
        None
    }

    /// The type of a field that nothing declares: plain bytes, or [`Type::Any`] if values carry their own types.
    fn untyped(&self) -> Type {
        Type::ByteArray
    }

    /// What there is to read at `place`. A loader that divides its input itself, or reads something other than files,
    /// gives [`InputFile::piece`]s. `schema` is the LOAD's.
    fn files(&self, place: &Place, _schema: Option<&[Field]>) -> Result<Vec<InputFile>> {
        place.files()
    }

    /// Whether reading a sample, to estimate the rows, costs little and has no effect that anyone could see.
    fn may_be_sampled(&self) -> bool {
        true
    }

    /// Whether byte ranges of the file can be read on their own. `file.is_splittable` says so for lines of text.
    fn is_splittable(&self, file: &InputFile) -> bool {
        file.is_splittable
    }

    /// The files that its arguments name.
    fn side_texts(&self) -> Vec<&SideText> {
        Vec::new()
    }

    /// Whether a column can be read without the others.
    fn is_columnar(&self) -> bool {
        false
    }

    /// Looks at the first file before any work, to refuse a LOAD that is plainly wrong or to advise on it.
    fn check(&self, _scan: &Scan, _file: &InputFile, _report: &ScanReport) -> Result<()> {
        Ok(())
    }

    /// The file's number of rows, if it says so itself or a guess costs less than reading a short range of it.
    fn rows(&self, _file: &InputFile) -> Result<Option<u64>> {
        Ok(None)
    }

    /// The rows that belong to the task's range and pass its filters.
    fn open(&self, task: Task) -> Result<Batches>;
}

/// A format that can be loaded, with its arguments. It is serialised as a script names it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "(FuncSpec, Carried)", try_from = "(FuncSpec, Carried)")]
pub struct Loader {
    spec: FuncSpec,
    pub(crate) format: Arc<dyn Load>,
}

impl Loader {
    /// One that is built in.
    pub fn new(name: &str, args: &[String]) -> Result<Self> {
        Self::of(&FuncSpec::built_in(name, args))
    }

    pub fn is_users(&self) -> bool {
        self.spec.home.is_some()
    }

    pub fn of(spec: &FuncSpec) -> Result<Self> {
        Ok(Self { format: format::loader(spec)?, spec: spec.clone() })
    }

    /// The loader's own schema for the data at `place`, if it has one. `declared` is what AS says.
    pub fn schema(&self, place: &Place, declared: Option<&[Field]>) -> Result<Option<StoredSchema>> {
        Ok(self.format.schema(place, declared)?.map(|schema| Self::with_partitions(schema, place, declared)))
    }

    /// A loader's own schema, and the partition columns that AS goes on to name.
    pub fn with_partitions(mut schema: StoredSchema, place: &Place, declared: Option<&[Field]>) -> StoredSchema {
        if let Some(declared) = declared.filter(|declared| declared.len() > schema.fields.len())
            && let Some(file) = InputFile::first_of(&place.files().unwrap_or_default())
        {
            schema.fields.extend(partition_fields(declared, schema.fields.len(), file).unwrap_or_default());
        }
        schema
    }

    /// A schema that an argument gives in Pig Latin, for the caller to parse and to use instead of [`Self::schema`].
    pub fn written_schema(&self) -> Option<&str> {
        self.format.written_schema()
    }

    /// What [`Self::schema`] will give once `storer` has stored rows of the schema `stored` in the folder `output`.
    /// The loader is shown an output with no rows, in a scratch folder.
    pub fn schema_once_stored(
        &self,
        declared: Option<&[Field]>,
        storer: &Storer,
        stored: Option<&[Field]>,
        output: &str,
    ) -> Result<Option<StoredSchema>> {
        if !storer.records_schema(stored)? {
            return Ok(None);
        }
        let scratch = tempfile::tempdir().cannot("create", "a temporary folder")?;
        let empty = format!("{}/empty", scratch.path().display());
        let place = Place::local("/", &empty);
        Output::begin(&place, storer)?.commit(Vec::new(), false, None, stored)?;
        let moved =
            |schema: StoredSchema| StoredSchema { path: schema.path.map(|it| it.replace(&empty, output)), ..schema };
        Ok(self.schema(&place, declared).unwrap_or_default().map(moved))
    }

    /// Whether [`Self::schema`] fails while there are no files.
    pub fn needs_files_for_schema(&self, declared: Option<&[Field]>) -> Result<bool> {
        let scratch = tempfile::tempdir().cannot("create", "a temporary folder")?;
        let nothing = Place::local("/", &format!("{}/nothing", scratch.path().display()));
        Ok(matches!(self.schema(&nothing, declared), Err(Error::MissingInput { .. })))
    }

    /// The type of a field that nothing declares.
    pub fn untyped(&self) -> Type {
        self.format.untyped()
    }

    /// Whether a column can be read without the others.
    pub fn is_columnar(&self) -> bool {
        self.format.is_columnar()
    }

    /// The files at `place`, each marked with whether this loader can split it.
    pub fn files(&self, place: &Place, schema: Option<&[Field]>) -> Result<Vec<InputFile>> {
        let mut files = self.format.files(place, schema)?;
        files.iter_mut().for_each(|file| file.is_splittable = self.format.is_splittable(file));
        Ok(files)
    }

    pub fn may_be_sampled(&self) -> bool {
        self.format.may_be_sampled()
    }

    /// The file's number of rows, if that is known without sampling it.
    pub fn rows(&self, file: &InputFile) -> Result<Option<u64>> {
        self.format.rows(file)
    }
}

impl TryFrom<(FuncSpec, Carried)> for Loader {
    type Error = Error;

    fn try_from((spec, texts): (FuncSpec, Carried)) -> Result<Self> {
        Self::of(&spec)
            .inspect(|loader| SideText::unpack(loader.format.side_texts(), texts))
            .inspect_err(pigiron_functions::note_refusal)
    }
}

impl From<Loader> for (FuncSpec, Carried) {
    fn from(loader: Loader) -> Self {
        (loader.spec, SideText::pack(loader.format.side_texts()))
    }
}
