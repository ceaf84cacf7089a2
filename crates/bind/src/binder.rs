//! A session's aliases: statements in, relations and STOREs out.

use std::collections::BTreeMap;
use std::sync::Arc;

use pigiron_data::{Field, Zone};
use pigiron_functions::Directory;
use pigiron_plan::{Dataflow, FuncSpec, Op, Origin, Relation, RelationId, Source};
use pigiron_syntax::ast::{self, StatementKind};
use pigiron_syntax::{Diagnostic, Result, Span};

use crate::Catalog;
use crate::context::Context;
use crate::definitions::Definitions;
use crate::names::{INLINE_PREFIX, describe, without_prefixes};
use crate::operator::filter;
use crate::row::{Row, Rows};

/// What Pig calls a relation that only `@` can name.
const ANONYMOUS: &str = "____RESERVED____";

/// A STORE statement.
#[derive(Clone, Debug)]
pub struct Store {
    /// The name by which it refers to the relation, if it does.
    pub alias: Option<String>,
    pub relation: RelationId,
    pub location: String,
    /// The working folder when the STORE was read.
    pub base: String,
    pub storer: FuncSpec,
    /// Of the location.
    pub span: Span,
    /// Set if it is the STORE of a MAPREDUCE, which runs only if the statement's rows are needed.
    pub job: Option<Job>,
}

/// What a MAPREDUCE runs between its STORE and its LOAD.
#[derive(Clone, Debug)]
pub struct Job {
    pub jar: ast::Text,
    /// More jars, for its class path.
    pub libraries: Vec<String>,
    pub arguments: Vec<String>,
    /// The LOAD.
    pub result: Arc<Source>,
}

/// What commands and options can change. Each applies to the statements bound after it.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The working folder.
    pub base: String,
    /// The zone of times that name none.
    pub zone: Zone,
    /// When the script started, in milliseconds since the epoch.
    pub started: i64,
    pub default_parallel: Option<usize>,
    /// `udf.import.list`: Java packages whose classes can be called by their short names.
    pub import_packages: Vec<String>,
    /// Arguments that properties add to those of a loader, each after the loader's class.
    pub loader_arguments: Vec<(String, String)>,
    pub storage: StorageSettings,
    /// What has been registered.
    pub directory: Option<Arc<dyn Directory>>,
}

/// What LOAD and STORE do where the script does not say.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StorageSettings {
    /// `pig.default.load.func`, such as `PigStorage(',')`.
    pub loader: Option<String>,
    /// `pig.default.store.func`
    pub storer: Option<String>,
    /// Whether stored names lose their `::` prefixes: the opposite of `pig.store.schema.disambiguate`.
    pub drops_prefixes: bool,
}

/// The longest chain of operators. Plans are walked by recursion, and rewritten in time that grows with its square.
const CHAIN: usize = 5_000;

/// The aliases, definitions and relations of a session.
#[derive(Clone, Debug, Default)]
pub struct Binder {
    pub settings: Settings,
    pub(crate) definitions: Definitions,
    dataflow: Dataflow,
    /// One for each relation.
    names: Vec<Names>,
    aliases: BTreeMap<String, RelationId>,
    /// What `@` stands for.
    previous: Option<(String, RelationId)>,
    /// Those of the statement that is being bound.
    pub(crate) stores: Vec<Store>,
}

/// The names that go with a relation, besides those of its fields.
#[derive(Clone, Debug)]
struct Names {
    /// The alias that it was made under, which GROUP and JOIN use even after `other = alias;`.
    alias: Arc<str>,
    /// The keyword of its operator, if that is in parentheses.
    inline: Option<&'static str>,
    keys: Vec<Option<String>>,
    nested: NestedSchemas,
    /// The number of operators in the longest chain that makes it.
    chain: usize,
}

/// The schema of each bag that the block of a FOREACH defines.
pub(crate) type NestedSchemas = BTreeMap<String, Option<Vec<Field>>>;

impl Binder {
    /// Adds a statement's relations, and gives what it stores. A [`StatementKind::Command`] is left alone.
    /// A statement that fails changes no alias.
    pub fn bind(&mut self, statement: &ast::Statement, catalog: &mut dyn Catalog) -> Result<Vec<Store>> {
        self.stores.clear();
        match &statement.kind {
            StatementKind::Assign { alias, operator } => {
                let origin = Origin {
                    alias: alias.as_ref().map(|alias| alias.value.as_str().into()),
                    span: statement.span,
                    parallel: None,
                };
                let alias = alias.as_ref().map_or(ANONYMOUS, |alias| &alias.value);
                let (rows, nested) = self.operator(operator, &origin, catalog)?;
                let id = self.add(alias, rows, nested);
                self.assign(alias, id);
            }
            StatementKind::Realias { alias, input } => {
                let id = self.input(input, catalog)?;
                self.assign(&alias.value, id);
            }
            StatementKind::Store(store) => self.store(store, catalog).map(|store| self.stores.push(store))?,
            StatementKind::Split(split) => self.split(split, statement.span, catalog)?,
            // As in Pig, the checked rows replace the alias, so the check runs only if a later statement uses them.
            StatementKind::Assert { input, condition, message } => {
                let id = self.input(input, catalog)?;
                let alias = match input {
                    ast::Relation::Inline(_) => ANONYMOUS.to_owned(),
                    named => self.resolve(named)?.0.to_owned(),
                };
                let origin = Origin { alias: Some(alias.as_str().into()), span: statement.span, parallel: None };
                let rows = self.read(id, &origin);
                let rows = filter::assert(&Context::new(self, &origin), rows, condition, message.as_ref())?;
                let id = self.add(&alias, rows, NestedSchemas::new());
                self.assign(&alias, id);
            }
            StatementKind::DefineFunction { name, function } => self.definitions.define(name, function),
            // The session has acted on it, and the result is in the directory.
            StatementKind::Register { .. } => {}
            StatementKind::DefineCommand { name, command } => self.definitions.define_command(name, command),
            StatementKind::Command(_) => {}
        }
        Ok(std::mem::take(&mut self.stores))
    }

    /// The relation that an alias or `@` stands for.
    pub fn relation(&self, relation: &ast::Relation) -> Result<RelationId> {
        Ok(self.resolve(relation)?.1)
    }

    /// The line that DESCRIBE prints, with no newline, for a relation or an alias nested in its FOREACH.
    pub fn describe(&self, relation: &ast::Relation, nested: Option<&ast::Name>) -> Result<String> {
        let (alias, id) = self.resolve(relation)?;
        let Some(nested) = nested else { return Ok(describe(alias, self.dataflow[id].schema.as_deref())) };
        let schemas = &self.names[id.0].nested;
        let schema = schemas.get(&nested.value).ok_or_else(|| {
            Diagnostic::invalid(nested.span, format!("`{alias}` has no nested bag `{}`", nested.value))
                .suggest(&nested.value, schemas.keys())
        })?;
        Ok(describe(&format!("{alias}::{}", nested.value), schema.as_deref()))
    }

    /// Every alias, in alphabetical order.
    pub fn aliases(&self) -> Vec<(&str, RelationId)> {
        self.aliases.iter().map(|(alias, id)| (alias.as_str(), *id)).collect()
    }

    pub fn dataflow(&self) -> &Dataflow {
        &self.dataflow
    }

    pub(crate) fn alias(&self, name: &str) -> Option<RelationId> {
        self.aliases.get(name).copied()
    }

    /// An operator's input. One in parentheses becomes a relation of its own.
    pub(crate) fn input(&mut self, relation: &ast::Relation, catalog: &mut dyn Catalog) -> Result<RelationId> {
        let ast::Relation::Inline(operator) = relation else {
            let id = self.relation(relation)?;
            let too_long =
                || Diagnostic::unsupported(relation.span(), format!("a chain of more than {CHAIN} operators"));
            return if self.names[id.0].chain > CHAIN { Err(too_long()) } else { Ok(id) };
        };
        let (rows, nested) =
            self.operator(operator, &Origin { alias: None, span: operator.span, parallel: None }, catalog)?;
        let id = self.add(&format!("{INLINE_PREFIX}{}", self.names.len()), rows, nested);
        self.names[id.0].inline = Some(operator.kind.keyword());
        Ok(id)
    }

    /// One use of a relation, with columns of its own.
    pub(crate) fn read(&self, id: RelationId, origin: &Origin) -> Rows {
        let (relation, names) = (&self.dataflow[id], &self.names[id.0]);
        let columns = relation.plan.columns().iter().map(pigiron_plan::Column::twin).collect();
        let row = Row {
            name: names.alias.clone(),
            inline: names.inline,
            schema: relation.schema.clone(),
            columns,
            keys: names.keys.clone(),
        };
        let picks = crate::row::picks_by_position(&row.columns);
        Rows { part_files: relation.part_files, ..Rows::leaf(Op::Use { relation: id, picks }, row, origin) }
    }

    fn resolve<'a>(&'a self, relation: &'a ast::Relation) -> Result<(&'a str, RelationId)> {
        match relation {
            ast::Relation::Alias(ast::Name { value: alias, span }) => {
                self.alias(alias).map(|id| (alias.as_str(), id)).ok_or_else(|| {
                    Diagnostic::invalid(*span, format!("there is no relation `{alias}`"))
                        .suggest(alias, self.aliases.keys())
                })
            }
            ast::Relation::Previous(span) => (self.previous.as_ref().map(|(alias, id)| (alias.as_str(), *id)))
                .ok_or_else(|| Diagnostic::invalid(*span, "`@` is the relation defined last, and there is none yet")),
            ast::Relation::Inline(operator) => Err(Diagnostic::invalid(operator.span, "expected an alias or `@`")),
        }
    }

    fn add(&mut self, alias: &str, Rows { plan, row, part_files }: Rows, nested: NestedSchemas) -> RelationId {
        let chain = 1 + plan.relations().into_iter().map(|input| self.names[input.0].chain).max().unwrap_or(0);
        self.names.push(Names { alias: alias.into(), inline: None, keys: row.keys, nested, chain });
        self.dataflow.add(Relation { plan, schema: row.schema, part_files })
    }

    fn assign(&mut self, alias: &str, id: RelationId) {
        if alias != ANONYMOUS {
            self.aliases.insert(alias.to_owned(), id);
        }
        self.previous = Some((alias.to_owned(), id));
    }

    pub(crate) fn store(&mut self, store: &ast::Store, catalog: &mut dyn Catalog) -> Result<Store> {
        let mut relation = self.input(&store.input, catalog)?;
        if self.settings.storage.drops_prefixes {
            let mut rows = self.read(relation, &Origin { alias: None, span: store.path.span, parallel: None });
            rows.row.schema = rows.row.schema.as_deref().map(without_prefixes);
            relation = self.add(&rows.row.name.clone(), rows, NestedSchemas::new());
        }
        let schema = self.dataflow[relation].schema.as_deref();
        let span = store.using.as_ref().map_or(store.path.span, |using| using.span);
        let storer = self.format(store.using.as_ref(), self.settings.storage.storer.as_deref(), span, catalog)?;
        catalog.storer(&storer, schema, span)?;
        let (location, base) = (store.path.value.clone(), self.settings.base.clone());
        let alias = self.resolve(&store.input).ok().map(|(alias, _)| alias.to_owned());
        Ok(Store { alias, relation, location, base, storer, span: store.path.span, job: None })
    }

    fn split(&mut self, split: &ast::Split, span: Span, catalog: &mut dyn Catalog) -> Result<()> {
        let input = self.input(&split.input, catalog)?;
        let origin = |alias: &ast::Name| Origin { alias: Some(alias.value.as_str().into()), span, parallel: None };
        let mut outputs = Vec::new();
        for ast::SplitBranch { alias, condition } in &split.branches {
            let origin = origin(alias);
            outputs.push((alias, filter::filter(&Context::new(self, &origin), self.read(input, &origin), condition)?));
        }
        if let Some(ast::Otherwise { alias, all }) = &split.otherwise {
            let origin = origin(alias);
            let rows = self.read(input, &origin);
            outputs.push((alias, filter::otherwise(&Context::new(self, &origin), rows, &split.branches, *all)?));
        }
        for (alias, rows) in outputs {
            let id = self.add(&alias.value, rows, NestedSchemas::new());
            self.assign(&alias.value, id);
        }
        Ok(())
    }
}
