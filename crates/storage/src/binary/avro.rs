//! Avro container files, read by block and written whole.
//!
//! The encoding is done here rather than by `arrow-avro`, because Pig ignores logical types, reads recursive records
//! and unions as values that carry their own types, and stores under any schema that a script gives.

mod container;
mod decode;
mod encode;
mod reader;
mod schema;
mod types;
mod writer;

use std::sync::Arc;

use parking_lot::Mutex;

use self::container::Header;
use self::schema::Schema;
pub(crate) use self::types::Flavour;
use super::text_of;
use crate::{Error, InputFile, Result, SideText};

/// Where a script says that a schema is.
#[derive(Clone, Debug)]
pub(crate) enum SchemaSource {
    Text(String),
    File(SideText),
}

/// What a script says of one field of a schema that is otherwise made up.
#[derive(Clone, Debug)]
pub(crate) enum FieldSchema {
    NotNull,
    /// A type or a field of the definitions.
    Defined(String),
    Text(String),
}

#[derive(Debug, Default)]
pub(crate) struct AvroStorage {
    pub flavour: Flavour,
    /// Of what is stored.
    pub schema: Option<SchemaSource>,
    /// Whether `schema` is also what files are read as.
    pub reads_schema: bool,
    pub merges_schemas: bool,
    pub ignores_bad_files: bool,
    pub record_name: Option<String>,
    pub namespace: Option<String>,
    pub replaces_colons: bool,
    pub has_no_nulls: bool,
    pub fields: Vec<(usize, FieldSchema)>,
    pub definitions: Option<SchemaSource>,
    /// What files are read as, once it has been looked for.
    pub reader: Mutex<Option<Arc<Schema>>>,
}

impl AvroStorage {
    fn schema_files(&self) -> Vec<&SideText> {
        let sources = self.schema.iter().chain(&self.definitions);
        sources.filter_map(|source| if let SchemaSource::File(file) = source { Some(file) } else { None }).collect()
    }
}

impl SchemaSource {
    pub fn schema_file(location: String) -> Self {
        Self::File(SideText::new(location, |file| Ok(text_of(&file.open()?.read_all()?))))
    }

    /// A container, or a folder of them.
    pub fn data_file(location: String) -> Self {
        Self::File(SideText::new(location, |file| header_of(file).map(|header| header.schema)))
    }

    fn text(&self) -> Result<String> {
        match self {
            Self::Text(text) => Ok(text.clone()),
            Self::File(file) => file.get(),
        }
    }
}

fn header_of(file: &InputFile) -> Result<Header> {
    Header::read(&file.open()?).map(|(header, _)| header).map_err(|cause| Error::corrupt(file, cause))
}

fn schema_of(file: &InputFile) -> Result<Schema> {
    Schema::parse(&header_of(file)?.schema).map_err(|cause| Error::corrupt(file, cause))
}
