//! Scripts and parameters. Each is read or refused, and whatever is said of it can be printed.

use anyhow::{Result, ensure};
use pigiron_bind::{Binder, Catalog, StoredSchema};
use pigiron_data::Field;
use pigiron_plan::{FuncSpec, Query, QueryShape, Source};
use pigiron_syntax::ast::{self, Command, StatementKind};
use pigiron_syntax::{Diagnostic, DiagnosticKind, Host, Reader, Span};

/// Divides an input into several texts.
pub(crate) const BREAK: char = '\u{c}';

/// The input is a script, and then the text of any file that it imports. Its statements are bound too.
pub fn script(input: &[u8]) -> Result<()> {
    let input = String::from_utf8_lossy(input);
    let (text, file) = input.split_once(BREAK).unwrap_or((&input, ""));
    let (mut reader, mut binder) = (Reader::default(), Binder::default());
    let read = reader.parse("fuzz.pig", text, &mut OneFile(file)).and_then(|statements| {
        statements.iter().try_for_each(|statement| {
            drop(statement.to_string());
            binder.bind(statement, &mut AnyFormat)?;
            match &statement.kind {
                StatementKind::Command(Command::Describe { relation, nested }) => {
                    binder.describe(relation, nested.as_ref()).map(drop)
                }
                _ => Ok(()),
            }
        })
    });
    check_refusal(read, &reader)
}

/// The input is a script, a parameter file, and then the values of `-p`.
pub fn parameters(input: &[u8]) -> Result<()> {
    let input = String::from_utf8_lossy(input);
    let mut texts = input.split(BREAK);
    let (text, mut host) = (texts.next().unwrap_or_default(), OneFile(texts.next().unwrap_or_default()));
    let mut reader = Reader::default();
    let read = (|| {
        reader.read_parameter_file("fuzz.params", &mut host)?;
        texts.try_for_each(|definition| reader.set_parameter(definition, &mut host))?;
        let mut script = reader.open("fuzz.pig", text, &mut host)?;
        reader.expanded(&mut script, &mut host).map(drop)
    })();
    check_refusal(read, &reader)
}

fn check_refusal(read: Result<(), Diagnostic>, reader: &Reader) -> Result<()> {
    if let Err(refusal) = read {
        let message = refusal.render(reader.sources(), false);
        ensure!(refusal.kind() != DiagnosticKind::Bug, message);
    }
    Ok(())
}

/// Every file has this text, and a command prints itself.
struct OneFile<'a>(&'a str);

impl Host for OneFile<'_> {
    fn read_file(&mut self, _: &str) -> Result<String, String> {
        Ok(self.0.to_owned())
    }

    fn run_command(&mut self, command: &str) -> Result<String, String> {
        Ok(command.to_owned())
    }
}

struct AnyFormat;

impl Catalog for AnyFormat {
    fn loader(&mut self, _: &Source, _: Span) -> Result<Option<StoredSchema>, Diagnostic> {
        Ok(None)
    }

    fn storer(&mut self, _: &FuncSpec, _: Option<&[Field]>, _: Span) -> Result<(), Diagnostic> {
        Ok(())
    }

    fn query(&mut self, query: &Query, _: &ast::Sql, _: &[&str]) -> Result<QueryShape, Diagnostic> {
        Err(Diagnostic::unsupported(query.span, "SQL"))
    }
}
