//! What stands in for the world during a survey: a host that runs no command, a directory that has every function that
//! may be a user's, and a catalog that looks only at local files.

use std::collections::HashSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use pigiron_bind::{Catalog, StoredSchema, written_fields};
use pigiron_data::{Field, Type};
use pigiron_functions::{Directory, Home};
use pigiron_plan::{FuncSpec, Query, QueryShape, Source};
use pigiron_storage::{Error, Loader, note_if_secret, resolve};
use pigiron_syntax::{Host, Result, Span, ast};

use crate::read_script;
use crate::session::catalog::FileCatalog;
use crate::session::reach::reach;
use crate::status::storage_error;

/// The first stand-in for a value that is not known. It fits a path, a string, a count and most expressions.
pub const NUMBER: &str = "1";

/// Pig's classes that have no package and are not built in start with these.
const BARE_CLASSES: [&str; 2] = ["InvokeFor", "HiveU"];

/// Whether any part of a location is on another machine.
pub fn is_remote(base: &str, location: &str) -> bool {
    location.split(',').any(|part| !resolve(base, part.trim()).is_ok_and(|path| path.has_root()))
}

pub struct InertHost {
    /// Where a relative path may start, as nothing says from which folder a script is run.
    pub folders: Vec<PathBuf>,
    pub commands: Vec<String>,
    /// The files that were asked for and are not there. Each is read as empty.
    pub missing: Vec<String>,
}

impl InertHost {
    /// Looks in the working folder, and in each folder that the script's path names.
    pub fn around(script: &Path) -> Self {
        let folders = [Path::new("")].into_iter().chain(script.ancestors().skip(1)).map(Path::to_owned).collect();
        Self { folders, commands: Vec::new(), missing: Vec::new() }
    }

    pub fn find(&self, path: &str) -> Option<PathBuf> {
        let path = path.strip_prefix("file:").unwrap_or(path);
        self.folders.iter().map(|folder| folder.join(path)).find(|path| path.is_file())
    }
}

impl Host for InertHost {
    fn read_file(&mut self, path: &str) -> Result<String, String> {
        let Some(found) = self.find(path) else {
            self.missing.push(path.to_owned());
            return Ok(String::new());
        };
        File::open(found).and_then(read_script).map_err(|cause| cause.to_string())
    }

    fn defined(&mut self, parameter: &str, value: &str) {
        note_if_secret(parameter, value);
    }

    fn run_command(&mut self, command: &str) -> Result<String, String> {
        self.commands.push(command.to_owned());
        Ok(NUMBER.to_owned())
    }
}

/// What REGISTER has promised. Nothing provides the homes that it gives, so nothing in them can be called.
#[derive(Clone, Debug, Default)]
pub struct Promised {
    pub namespaces: Vec<String>,
    /// Whether a file's functions are called with no namespace.
    pub has_bare_functions: bool,
    pub has_jars: bool,
}

impl Promised {
    /// Whether a name that is not built in is that of a function in a registered file, and not that of a class.
    pub fn is_in_file(&self, name: &str) -> bool {
        match name.split_once('.') {
            Some((namespace, _)) => self.namespaces.iter().any(|known| known == namespace),
            None => self.has_bare_functions,
        }
    }
}

impl Directory for Promised {
    fn named(&self, _name: &str) -> Result<Option<Home>, String> {
        Ok(None)
    }

    fn class(&self, name: &str) -> Result<Option<Home>, String> {
        // Beside a jar, a name that is built in but for its case is still a mistake.
        let is_in_jar = self.has_jars && pigiron_functions::find(&name.to_uppercase()).is_none();
        let is_class = name.contains('.') || is_in_jar || BARE_CLASSES.iter().any(|start| name.starts_with(start));
        Ok((is_class || self.is_in_file(name)).then(|| Home { provider: "survey".into(), address: [].into() }))
    }

    fn names(&self) -> Vec<String> {
        Vec::new()
    }
}

pub struct LocalCatalog<'a> {
    pub files: FileCatalog<'a>,
    /// A LOAD with no AS, whose loader or files might have told its schema.
    pub unseen: Option<Source>,
}

impl Catalog for LocalCatalog<'_> {
    fn is_built_in(&self, format: &str) -> bool {
        self.files.is_built_in(format)
    }

    fn loader(&mut self, source: &Source, span: Span) -> Result<Option<StoredSchema>> {
        if source.loader.home.is_none() {
            let loader = Loader::of(&source.loader).map_err(|error| storage_error(error, span))?;
            // Only the files themselves can tell what several STOREs make together.
            let stores = self.files.pending.iter().filter(|pending| reach(source, &pending.path).is_some());
            let outputs: HashSet<_> = stores.map(|pending| &pending.path).collect();
            if outputs.len() < 2 && !is_remote(&source.base, &source.location) {
                let told = self.files.loader(source, span);
                match self.files.access.place(&source.base, &source.location).files() {
                    Err(refusal @ Error::Unsupported { .. }) => return Err(storage_error(refusal, span)),
                    Err(_) if !matches!(told, Ok(Some(_))) => {}
                    _ => return told,
                }
            }
            if let Some(Ok(fields)) = loader.written_schema().map(written_fields) {
                return Ok(Some(StoredSchema { fields, path: None }));
            }
        }
        self.unseen = source.schema.is_none().then(|| source.clone());
        Ok(None)
    }

    fn untyped(&self, loader: &FuncSpec) -> Type {
        if loader.home.is_some() { Type::Any } else { self.files.untyped(loader) }
    }

    fn storer(&mut self, storer: &FuncSpec, schema: Option<&[Field]>, span: Span) -> Result<()> {
        if storer.home.is_some() { Ok(()) } else { self.files.storer(storer, schema, span) }
    }

    fn query(&mut self, query: &Query, written: &ast::Sql, aliases: &[&str]) -> Result<QueryShape> {
        self.files.query(query, written, aliases)
    }
}
