//! Binds small scripts, and checks their schemas, their errors and the shape of their plans.
#![cfg(test)]

mod describe;
mod errors;
mod plans;

use pigiron_bind::{Binder, Catalog, Store, StoredSchema};
use pigiron_data::{Field, Type};
use pigiron_plan::{FuncSpec, Query, QueryShape, Relation, Source};
use pigiron_syntax::ast::{self, Command, StatementKind};
use pigiron_syntax::{Diagnostic, NoHost, Reader, Result, Span};

const LOADS: &str = "
    A = LOAD 'in' AS (n:int, s:chararray, b:{r:(v:int, w:chararray)}, t:(x:int, y:int), m:map[int]);
    V = LOAD 'in' AS (n, s);
    U = LOAD 'in';
    K = LOAD 'in' AS (n:long, d:double);";

/// Knows two formats, and a schema for the folder `stored`.
struct Files;

fn check_format(format: &FuncSpec, span: Span) -> Result<()> {
    match format.name.as_str() {
        "PigStorage" | "com.example.Csv" => Ok(()),
        name => Err(Diagnostic::invalid(span, format!("there is no format `{name}`"))),
    }
}

impl Catalog for Files {
    fn is_built_in(&self, format: &str) -> bool {
        check_format(&FuncSpec::built_in(format, &[]), Span::default()).is_ok()
    }

    fn loader(&mut self, source: &Source, loader: Span) -> Result<Option<StoredSchema>> {
        check_format(&source.loader, loader)?;
        let fields = vec![Field::named("city", Type::CharArray), Field::named("people", Type::Int)];
        Ok((source.location == "stored").then(|| StoredSchema { fields, path: Some("stored/.pig_schema".to_owned()) }))
    }

    fn storer(&mut self, storer: &FuncSpec, _: Option<&[Field]>, span: Span) -> Result<()> {
        check_format(storer, span)
    }

    fn query(&mut self, query: &Query, _: &ast::Sql, _: &[&str]) -> Result<QueryShape> {
        Err(Diagnostic::unsupported(query.span, "SQL"))
    }
}

struct Session {
    reader: Reader,
    binder: Binder,
    stores: Vec<Store>,
}

impl Session {
    fn new() -> Self {
        let mut session = Self { reader: Reader::default(), binder: Binder::default(), stores: Vec::new() };
        session.run(LOADS).unwrap();
        session
    }

    /// What the script's DESCRIBEs print, or its rendered error. A script that does not parse is a broken test.
    fn run(&mut self, script: &str) -> Result<String, String> {
        let statements = self.reader.parse("test.pig", script, &mut NoHost).expect(script);
        let mut lines = Vec::new();
        let bound = statements.iter().try_for_each(|statement| -> Result<()> {
            self.stores.extend(self.binder.bind(statement, &mut Files)?);
            if let StatementKind::Command(Command::Describe { relation, nested }) = &statement.kind {
                lines.push(self.binder.describe(relation, nested.as_ref())?);
            }
            Ok(())
        });
        bound.map(|()| lines.join("\n")).map_err(|error| error.render(self.reader.sources(), false))
    }

    /// The relation `B` once the script has run.
    fn bind(&mut self, script: &str) -> &Relation {
        self.run(script).unwrap();
        let (_, id) = self.binder.aliases().into_iter().find(|(alias, _)| *alias == "B").unwrap();
        &self.binder.dataflow()[id]
    }
}
