//! What the binder asks of those who know files, formats and SQL.

use pigiron_data::{Field, Type};
use pigiron_plan::{Command, FuncSpec, Query, QueryShape, Source};
use pigiron_syntax::{Result, Span, ast};

pub trait Catalog {
    /// Whether a loader or a storer of this name is built in.
    fn is_built_in(&self, _format: &str) -> bool {
        true
    }

    /// Checks the loader and its arguments, and gives the schema that is stored with the data, if any.
    /// `source.schema` is what AS says by itself. `loader` is where the script names the loader.
    fn loader(&mut self, source: &Source, loader: Span) -> Result<Option<StoredSchema>>;

    /// The type of the loader's fields where nothing declares one.
    fn untyped(&self, _loader: &FuncSpec) -> Type {
        Type::ByteArray
    }

    /// Checks the storer and its arguments. `schema` is that of the stored relation.
    fn storer(&mut self, storer: &FuncSpec, schema: Option<&[Field]>, span: Span) -> Result<()>;

    /// Checks the formats of a STREAM's command, and the files that it ships.
    fn command(&mut self, _command: &Command) -> Result<()> {
        Ok(())
    }

    /// Checks and plans a SQL query. `aliases` has all the names that it might have meant for a table.
    fn query(&mut self, query: &Query, written: &ast::Sql, aliases: &[&str]) -> Result<QueryShape>;
}

/// A schema that a loader knows without being told.
#[derive(Clone, Debug)]
pub struct StoredSchema {
    pub fields: Vec<Field>,
    /// The `.pig_schema` that it comes from, if it does.
    pub path: Option<String>,
}
