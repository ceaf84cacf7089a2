//! Answers the binder's questions about loaders and storers, from the files and from the STOREs that are pending.

use std::collections::HashMap;
use std::path::Path;

use pigiron_bind::{Catalog, StoredSchema, written_fields};
use pigiron_data::{Field, Type};
use pigiron_plan::{Command, FuncSpec, Query, QueryShape, Source};
use pigiron_storage::{self as storage, Access, Loader, PigStreaming, Storer};
use pigiron_syntax::{Diagnostic, Result, Span, ast};
use pigiron_udf::StreamFormat;

use super::reach::{Reach, reach};
use super::scope::Pending;
use crate::status::storage_error;

/// What was true of each LOAD when it was first bound. Its files may be gone by the time it is bound again.
#[derive(Clone, Default)]
pub(super) struct Loads {
    bound: HashMap<(Span, String, FuncSpec), Load>,
    /// Whether one has just failed to bind because it infers its schema from rows that a pending STORE is to write.
    pub awaits_store: bool,
}

#[derive(Clone)]
struct Load {
    /// Its statement's place among all those of the session.
    number: usize,
    schema: Option<StoredSchema>,
}

impl Loads {
    /// Whether the LOAD comes later in the script than the statement with this number.
    pub fn follows(&self, source: &Source, number: usize) -> bool {
        self.bound.get(&key(source)).is_some_and(|load| load.number > number)
    }
}

fn key(source: &Source) -> (Span, String, FuncSpec) {
    (source.span, source.location.clone(), source.loader.clone())
}

pub(super) struct FileCatalog<'a> {
    pub loads: &'a mut Loads,
    pub pending: &'a [Pending],
    /// Of the statement that is being bound.
    pub number: usize,
    pub access: &'a Access,
}

impl Catalog for FileCatalog<'_> {
    fn is_built_in(&self, format: &str) -> bool {
        storage::is_built_in(format) || PigStreaming::is_named(format)
    }

    fn loader(&mut self, source: &Source, span: Span) -> Result<Option<StoredSchema>> {
        if let Some(load) = self.loads.bound.get(&key(source)) {
            return Ok(load.schema.clone());
        }
        let loader = Loader::of(&source.loader).map_err(|error| storage_error(error, span))?;
        let schema = match loader.written_schema().map(written_fields) {
            Some(Ok(fields)) => {
                let place = self.access.place(&source.base, &source.location);
                Some(Loader::with_partitions(
                    storage::StoredSchema { fields, path: None },
                    &place,
                    source.schema.as_deref(),
                ))
            }
            Some(Err(error)) => {
                return Err(Diagnostic::invalid(span, format!("in the loader's schema: {}", error.message())));
            }
            None => self.schema(&loader, source)?,
        };
        let schema = schema.map(|schema| StoredSchema { fields: schema.fields, path: schema.path });
        self.loads.bound.insert(key(source), Load { number: self.number, schema: schema.clone() });
        Ok(schema)
    }

    fn command(&mut self, command: &Command) -> Result<()> {
        for (format, is_input) in [(&command.input.format, true), (&command.output.format, false)] {
            StreamFormat::open(format, is_input).map_err(|error| storage_error(error, command.span))?;
        }
        command.ship.iter().find(|path| !Path::new(path).is_file()).map_or(Ok(()), |path| {
            let reason = if Path::new(path).is_dir() { "it is a folder" } else { "there is no such file" };
            Err(Diagnostic::invalid(command.span, format!("cannot ship `{path}` with this command: {reason}")))
        })
    }

    fn query(&mut self, query: &Query, written: &ast::Sql, aliases: &[&str]) -> Result<QueryShape> {
        pigiron_engine::describe_query(query, written, aliases)
    }

    fn untyped(&self, loader: &FuncSpec) -> Type {
        Loader::of(loader).map_or(Type::ByteArray, |loader| loader.untyped())
    }

    fn storer(&mut self, storer: &FuncSpec, schema: Option<&[Field]>, span: Span) -> Result<()> {
        let checked = Storer::of(storer).and_then(|storer| storer.check(schema));
        checked.map_err(|error| storage_error(error, span))
    }
}

impl FileCatalog<'_> {
    fn schema(&mut self, loader: &Loader, source: &Source) -> Result<Option<storage::StoredSchema>> {
        let (declared, failed) = (source.schema.as_deref(), |error| storage_error(error, source.span));
        for pending in self.pending.iter().rev().filter(|it| reach(source, &it.path) == Some(Reach::Within)) {
            let (stored, output) = (pending.schema.as_deref(), pending.path.to_string_lossy());
            let schema = loader.schema_once_stored(declared, &pending.storer, stored, &output).map_err(failed)?;
            if schema.is_none() && loader.needs_files_for_schema(declared).map_err(failed)? {
                self.loads.awaits_store = true;
                let error =
                    Diagnostic::invalid(source.span, "this LOAD takes its schema from rows that are not stored yet");
                return Err(error.related(pending.store.span, "they are stored here").hint("give the schema with AS"));
            }
            // What is on disk is about to be replaced, and its schema with it.
            if schema.is_some() || pending.storer.overwrites() {
                return Ok(schema);
            }
        }
        loader.schema(&self.access.place(&source.base, &source.location), declared).map_err(failed)
    }
}
