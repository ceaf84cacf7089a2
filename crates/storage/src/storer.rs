//! What every format that can be stored provides, and the handle by which callers hold one.

use std::fmt::Debug;
use std::fs::File;
use std::sync::Arc;

use arrow::array::ArrayRef;
use pigiron_data::{Field, Type};
use pigiron_functions::FuncSpec;
use serde::{Deserialize, Serialize};

use crate::error::IoContext;
use crate::format;
use crate::side_text::{Carried, SideText};
use crate::{Batches, Compression, Error, Place, Result};

/// The columns of the rows that are stored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    /// One for each column, with the relation's names, `::` prefixes included.
    pub fields: Vec<Field>,
    /// If so, the relation has no schema, and the only column is an open tuple that is the row.
    pub is_ragged: bool,
}

impl Shape {
    /// Rows of `schema`; with none, ragged rows of bytearrays.
    pub fn of(schema: Option<&[Field]>) -> Self {
        let ragged = || vec![Field::unnamed(Type::open_tuple(Type::ByteArray))];
        Self { fields: schema.map_or_else(ragged, <[Field]>::to_vec), is_ragged: schema.is_none() }
    }

    pub fn schema(&self) -> Option<&[Field]> {
        (!self.is_ragged).then_some(&self.fields)
    }

    pub fn types(&self) -> Vec<Type> {
        self.fields.iter().map(|field| field.ty.clone()).collect()
    }
}

/// Some rows to store.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub shape: &'a Shape,
    pub columns: &'a [ArrayRef],
    pub count: usize,
}

/// A format that can be stored.
pub trait Store: Debug + Send + Sync {
    fn encoding(&self) -> Encoding<'_>;

    /// Refuses, before any work, a relation that cannot be stored. `None` is one with no schema.
    fn check(&self, _schema: Option<&[Field]>) -> Result<()> {
        Ok(())
    }

    /// The files that its arguments name.
    fn side_texts(&self) -> Vec<&SideText> {
        Vec::new()
    }

    /// Whether an output that exists is replaced.
    fn overwrites(&self) -> bool {
        false
    }

    /// The compression that the arguments ask for, whatever the settings and the output's name say.
    fn compression(&self) -> Option<Compression> {
        None
    }

    /// The key of a setting that names the codec, for this format alone.
    fn codec_setting(&self) -> Option<&'static str> {
        None
    }

    /// The names and contents of files to put beside the parts, such as `.pig_schema`.
    fn side_files(&self, _schema: Option<&[Field]>) -> Result<Vec<(&'static str, Vec<u8>)>> {
        Ok(Vec::new())
    }
}

#[derive(Clone, Copy)]
pub enum Encoding<'a> {
    Lines(&'a dyn Lines),
    Keyed(&'a dyn Keyed),
    Container(&'a dyn Container),
    Delegated(&'a dyn Delegated),
}

/// Rows become chunks of bytes on many threads. Chunks are compressed, joined and shared out among files by the caller.
pub trait Lines {
    fn encode(&self, rows: Rows) -> Result<Vec<u8>>;

    /// What each part file starts with.
    fn header(&self, _schema: Option<&[Field]>) -> Vec<u8> {
        Vec::new()
    }

    /// The offset after each row of some joined chunks.
    fn row_ends(&self, text: &[u8]) -> Vec<usize> {
        memchr::memchr_iter(b'\n', text).map(|at| at + 1).collect()
    }
}

/// Like [`Lines`], but each row goes to a file that its key names.
pub trait Keyed {
    /// The rows of each file, with its path in the output, such as `a/a-0`. The compression's extension is added to it.
    fn encode(&self, rows: Rows) -> Result<Vec<(String, Vec<u8>)>>;
}

/// Each part file has a writer of its own, and is never joined or cut.
pub trait Container {
    /// What ends the name of a part file, such as `.parquet`.
    fn extension(&self, compression: Compression) -> String;

    /// `compression` is what the settings or the output's name ask for. A file may get no rows at all.
    fn writer(&self, shape: &Shape, compression: Compression, file: File) -> Result<Box<dyn ContainerWriter>>;
}

pub trait ContainerWriter: Send {
    fn write(&mut self, rows: Rows) -> Result<()>;

    /// The memory of the rows that it has not written yet, if that can be more than a block.
    fn held_bytes(&self) -> usize {
        0
    }

    fn write_held(&mut self) -> Result<()> {
        Ok(())
    }

    /// Writes the footer, and all that is buffered.
    fn finish(self: Box<Self>) -> Result<()>;
}

/// The storer writes and commits the output itself, which need not be files. It gets no row until all are computed.
pub trait Delegated {
    /// Refuses, before any work, an output that cannot be written, such as one that exists.
    fn check(&self, place: &Place, schema: Option<&[Field]>) -> Result<()>;

    /// Writes the rows of `parts`, at once if it can, and commits them. On failure it removes what it has written.
    /// There is always a part, if only an empty one. `reduced` tells whether Pig would write them from reducers.
    fn store(&self, place: &Place, shape: &Shape, parts: Vec<Batches>, reduced: bool) -> Result<()>;
}

/// Rows that are ready for [`crate::PartWriter::append`].
#[derive(Debug)]
pub enum Chunk {
    Bytes(Vec<u8>),
    /// The bytes for each of some files.
    Keyed(Vec<(String, Vec<u8>)>),
    /// Columns and their number of rows.
    Columns(Vec<ArrayRef>, usize),
}

/// A format that can be stored, with its arguments. It is serialised as a script names it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "(FuncSpec, Compression, Carried)", try_from = "(FuncSpec, Compression, Carried)")]
pub struct Storer {
    spec: FuncSpec,
    pub(crate) format: Arc<dyn Store>,
    pub(crate) compression: Compression,
}

impl Storer {
    /// One that is built in.
    pub fn new(name: &str, args: &[String]) -> Result<Self> {
        Self::of(&FuncSpec::built_in(name, args))
    }

    pub fn of(spec: &FuncSpec) -> Result<Self> {
        (spec.clone(), Compression::None, Vec::new()).try_into()
    }

    /// Fails if a relation of this schema cannot be stored.
    pub fn check(&self, schema: Option<&[Field]>) -> Result<()> {
        self.format.check(schema)
    }

    pub fn with_compression(self, compression: Compression) -> Self {
        Self { compression: self.format.compression().unwrap_or(compression), ..self }
    }

    /// Compresses as the format's own setting, such as `parquet.compression`, asks, if `setting` gives it a value.
    pub fn with_own_setting<'a>(self, setting: impl FnOnce(&str) -> Option<&'a str>) -> Result<Self> {
        let Some((key, name)) = self.format.codec_setting().and_then(|key| Some((key, setting(key)?))) else {
            return Ok(self);
        };
        Ok(self.with_compression(match name.trim().to_ascii_lowercase().as_str() {
            "null" | "none" | "uncompressed" => Compression::None,
            "gzip" | "deflate" => Compression::Deflate,
            "snappy" => Compression::Snappy,
            "bzip2" => Compression::Bzip2,
            "zstd" | "zstandard" => Compression::Zstd,
            _ => return Err(Error::Unsupported { what: format!("the codec `{name}` that `{key}` names") }),
        }))
    }

    /// Compresses as a name such as `out.gz` asks, unless a compression is already chosen.
    pub fn for_location(self, location: &str) -> Self {
        match self.compression {
            Compression::None => self.with_compression(Compression::of_path(location)),
            _ => self,
        }
    }

    /// Whether an output that exists is replaced.
    pub fn overwrites(&self) -> bool {
        self.format.overwrites()
    }

    /// The storer, if it writes and commits its output itself.
    pub fn delegated(&self) -> Option<&dyn Delegated> {
        match self.format.encoding() {
            Encoding::Delegated(delegated) => Some(delegated),
            _ => None,
        }
    }

    /// Does the part of the work that many threads can share for one file.
    pub fn encode(&self, rows: Rows) -> Result<Chunk> {
        Ok(match self.format.encoding() {
            Encoding::Lines(lines) => Chunk::Bytes(self.compress(lines.encode(rows)?)?),
            Encoding::Keyed(keyed) => {
                let files = keyed.encode(rows)?.into_iter().map(|(path, text)| Ok((path, self.compress(text)?)));
                Chunk::Keyed(files.collect::<Result<_>>()?)
            }
            Encoding::Container(_) | Encoding::Delegated(_) => Chunk::Columns(rows.columns.to_vec(), rows.count),
        })
    }

    /// The bytes that open each part file.
    pub(crate) fn header(&self, schema: Option<&[Field]>) -> Result<Vec<u8>> {
        match self.format.encoding() {
            Encoding::Lines(lines) => match lines.header(schema) {
                header if header.is_empty() => Ok(header),
                header => self.compress(header),
            },
            _ => Ok(Vec::new()),
        }
    }

    /// Whether even an output with no rows tells a loader its schema.
    pub(crate) fn records_schema(&self, schema: Option<&[Field]>) -> Result<bool> {
        Ok(matches!(self.format.encoding(), Encoding::Container(_)) || !self.format.side_files(schema)?.is_empty())
    }

    fn compress(&self, text: Vec<u8>) -> Result<Vec<u8>> {
        self.compression.compress(text).cannot("compress", "rows")
    }
}

impl TryFrom<(FuncSpec, Compression, Carried)> for Storer {
    type Error = Error;

    fn try_from((spec, compression, texts): (FuncSpec, Compression, Carried)) -> Result<Self> {
        let format = format::storer(&spec).inspect_err(pigiron_functions::note_refusal)?;
        SideText::unpack(format.side_texts(), texts);
        Ok(Self { format, spec, compression }.with_compression(compression))
    }
}

impl From<Storer> for (FuncSpec, Compression, Carried) {
    fn from(storer: Storer) -> Self {
        (storer.spec, storer.compression, SideText::pack(storer.format.side_texts()))
    }
}
