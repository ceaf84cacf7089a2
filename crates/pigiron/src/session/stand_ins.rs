//! Rehearsals, for tests of scripts: a script and rows for some of its aliases in; a session from which any alias can
//! be fetched out. Nothing is stored, and no command acts.

use std::collections::BTreeMap;
use std::fs;

use pigiron_data::describe_fields;
use pigiron_storage::Scratch;
use pigiron_syntax::ast::{
    FunctionSpec, Load, Name, Operator, OperatorKind, Relation, Schema, Statement, StatementKind, Text,
};
use pigiron_syntax::{Diagnostic, Span, parse_schema};

use super::{Session, scope};
use crate::Error;
use crate::status::{Result, Stop};

/// Between the fields in a stand-in's file, so that they can hold tabs.
const SEPARATOR: &str = "\u{1}";

/// Rows that take the place of an alias.
#[derive(Clone, Debug, Default)]
pub struct StandIn {
    /// Each field as PigStorage writes it. An empty one is null.
    pub rows: Vec<Vec<String>>,
    /// As after AS, without the parentheses. By default, the alias's own.
    pub schema: Option<String>,
}

#[derive(Default)]
pub(super) struct Rehearsal {
    /// Those whose aliases have not been defined yet.
    waiting: BTreeMap<String, StandIn>,
    folders: Vec<Scratch>,
}

impl Session<'_> {
    /// Reads a script as [`Self::check`] does, but passes over its STOREs, and puts each stand-in in the place of the
    /// first definition of its alias. [`Self::fetch`] then computes any alias.
    pub fn rehearse(&mut self, name: &str, text: &str, stand_ins: BTreeMap<String, StandIn>) -> Result<(), Error> {
        self.rehearsal.get_or_insert_default().waiting = stand_ins;
        let mut status = self.check(name, text);
        let unused = self.rehearsal.as_mut().and_then(|rehearsal| rehearsal.waiting.pop_first());
        if let Some((alias, _)) = unused.filter(|_| self.errors.is_empty()) {
            let known = self.scope.binder.aliases().into_iter().map(|(alias, _)| alias);
            let error = Diagnostic::invalid(Span::default(), format!("`{name}` defines no alias `{alias}`"));
            let error = error.suggest(&alias, known);
            status = self.conclude(Err(error.into()));
        }
        self.checked(status)
    }

    pub(super) fn queue_rehearsed(&mut self, statement: Statement) -> Result<()> {
        let waiting = &mut self.rehearsal.get_or_insert_default().waiting;
        let stand_in = |alias: &Name| Some((alias.clone(), waiting.remove(&alias.value)?));
        let replaced: Vec<_> = scope::aliases(&statement).into_iter().filter_map(stand_in).collect();
        let declared = match &statement.kind {
            StatementKind::Store(_) => return Ok(()),
            StatementKind::Assign { operator: Operator { kind: OperatorKind::Load(load), .. }, .. } => &load.schema,
            _ => &None,
        };
        // The original is bound only for its schema, since that can take its input or its loader.
        let has_schema = matches!(&replaced[..], [(_, stand_in)] if declared.is_some() || stand_in.schema.is_some());
        if !has_schema || matches!(statement.kind, StatementKind::Split(_)) {
            self.enqueue(statement.clone());
        }
        for (alias, StandIn { rows, schema }) in replaced {
            let schema = match (schema, declared) {
                (None, Some(declared)) => Some(declared.clone()),
                (given, _) => self.schema_for(&alias, given)?,
            };
            let span = alias.span;
            let text = |value: &str| Text::new(value.to_owned(), span);
            let using = Some(FunctionSpec {
                name: text("PigStorage"),
                arguments: vec![text(SEPARATOR), text("-noschema")],
                span,
            });
            let load = Load { path: text(&self.save_rows(&alias, &rows, schema.as_ref())?), using, schema };
            let operator = Operator { kind: OperatorKind::Load(load), parallel: None, partitioner: None, span };
            let kind = StatementKind::Assign { alias: Some(alias), operator };
            self.enqueue(Statement { kind, span: statement.span });
        }
        Ok(())
    }

    fn schema_for(&mut self, alias: &Name, mut given: Option<String>) -> Result<Option<Schema>> {
        if given.is_none() {
            self.bind()?;
            let binder = &self.scope.binder;
            let relation = binder.relation(&Relation::Alias(alias.clone()))?;
            given = binder.dataflow()[relation].schema.as_deref().map(describe_fields);
        }
        let parse = |text: String| match parse_schema(&text) {
            Ok(fields) => Ok(Schema::new(fields, alias.span)),
            Err(error) => Err(Diagnostic::invalid(alias.span, format!("in the schema `{text}`: {}", error.message()))),
        };
        Ok(given.map(parse).transpose()?)
    }

    /// Gives the path of the file.
    fn save_rows(&mut self, alias: &Name, rows: &[Vec<String>], schema: Option<&Schema>) -> Result<String> {
        let mut text = String::new();
        for (row, number) in rows.iter().zip(1..) {
            let refuse = |fault: String| {
                Stop::from(Diagnostic::invalid(alias.span, format!("row {number} for `{}` {fault}", alias.value)))
            };
            if row.iter().any(|field| field.contains(['\n', '\r']) || field.contains(SEPARATOR)) {
                return Err(refuse("has a line break or control-A in a field".into()));
            }
            if let Some(width) = schema.map(|schema| schema.value.len()).filter(|width| *width != row.len()) {
                return Err(refuse(format!("has {} of {width} fields", row.len())));
            }
            text += &(row.join(SEPARATOR) + "\n");
        }
        let unwritten = |cause| Stop::io(alias.span, format!("cannot write a temporary file: {cause}"));
        let folder = Scratch::new().map_err(unwritten)?;
        let path = folder.path().join(format!("given.{}.rows", alias.value));
        fs::write(&path, text).map_err(unwritten)?;
        self.rehearsal.get_or_insert_default().folders.push(folder);
        Ok(path.to_string_lossy().into_owned())
    }
}
