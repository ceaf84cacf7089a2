//! One reading of a script for a survey: statements in, findings out. It goes on past a statement that does not bind.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pigiron_bind::Catalog;
use pigiron_functions::Directory;
use pigiron_plan::Source;
use pigiron_syntax::ast::{Command, ExplainFormat, Name, Relation, Statement, StatementKind, Text};
use pigiron_syntax::{Diagnostic, DiagnosticKind, Result, Script, Sources, Span, Substitution};
use pigiron_udf::{Registry, python};

use super::mentions::{Mentions, PREVIOUS};
use super::outside::{InertHost, LocalCatalog, Promised, is_remote};
use super::{Finding, Need, Problem, Survey};
use crate::session::catalog::FileCatalog;
use crate::session::{Session, scope};
use crate::{files, read_script};

/// Why an alias's schema may not be the true one: with the LOAD that is the cause, if its input is all that it lacks.
type Doubt = Option<Source>;

pub struct Surveyor<'a, 's> {
    session: &'a mut Session<'s>,
    host: InertHost,
    guesses: BTreeMap<String, &'static str>,
    promised: Promised,
    /// They matter only if something runs in the JVM.
    jars: Vec<Text>,
    doubts: HashMap<String, Doubt>,
    survey: Survey,
}

impl<'a, 's> Surveyor<'a, 's> {
    pub fn new(session: &'a mut Session<'s>, host: InertHost, guesses: BTreeMap<String, &'static str>) -> Self {
        let (promised, jars, doubts, survey) = Default::default();
        Self { session, host, guesses, promised, jars, doubts, survey }
    }

    pub fn sources(&self) -> &Sources {
        self.session.reader.sources()
    }

    /// Fails if the script cannot be read to its end.
    pub fn start(&mut self, script: &Path, files: &[String], definitions: &[String]) -> Result<()> {
        self.extend_search_path();
        let (reader, host) = (&mut self.session.reader, &mut self.host);
        self.guesses.iter().try_for_each(|(name, value)| reader.bind_parameter(name, value))?;
        files.iter().try_for_each(|path| reader.read_parameter_file(path, host))?;
        definitions.iter().try_for_each(|definition| reader.set_parameter(definition, host))?;
        let unreadable = |cause| Diagnostic::invalid(Span::default(), format!("cannot read it: {cause}"));
        let text = File::open(script).and_then(read_script).map_err(unreadable)?;
        let script = reader.open(&script.to_string_lossy(), &text, host)?;
        self.read(script)
    }

    pub fn finish(mut self) -> Survey {
        let (commands, missing) = (std::mem::take(&mut self.host.commands), std::mem::take(&mut self.host.missing));
        std::mem::take(&mut self.guesses).keys().for_each(|name| self.need(Need::Parameter, name, Span::default()));
        commands.iter().for_each(|command| self.need(Need::Command, command, Span::default()));
        missing.iter().for_each(|path| self.need(Need::File, path, Span::default()));
        if self.survey.needs.iter().any(|need| need.kind == Need::Java) {
            std::mem::take(&mut self.jars).iter().for_each(|jar| self.need(Need::Jar, &jar.value, jar.span));
        }
        self.survey.needs.sort_by_key(|need| need.kind);
        self.survey
    }

    /// Holds an error against the script, unless it `is_excused` or may be due to a stand-in or a missing script.
    pub fn fail(&mut self, error: &Diagnostic, is_excused: bool) {
        let is_unsupported = error.kind() == DiagnosticKind::Unsupported;
        if !is_unsupported && (is_excused || !self.host.missing.is_empty() || self.has_guess(error.span())) {
            self.survey.unchecked += 1;
            return;
        }
        let kind = if is_unsupported { Problem::Unsupported } else { Problem::Invalid };
        let problem = Finding::new(kind, error.message(), error.span(), self.sources());
        if !self.survey.problems.contains(&problem) {
            self.survey.problems.push(problem);
        }
    }

    fn need(&mut self, kind: Need, what: &str, span: Span) {
        let need = Finding::new(kind, what, span, self.sources());
        if !self.survey.needs.iter().any(|known| known.kind == kind && known.what == need.what) {
            self.survey.needs.push(need);
        }
    }

    /// Shows a text as it is written if a stand-in is a part of it.
    fn need_text(&mut self, kind: Need, text: &Text) {
        let written = self.sources().text(text.span).trim_matches(['\'', '`']);
        let what = if self.has_guess(text.span) { written.to_owned() } else { text.value.clone() };
        self.need(kind, &what, text.span);
    }

    fn is_guess(&self, parameter: &Substitution) -> bool {
        self.guesses.contains_key(&parameter.name) || self.sources().text(parameter.defined).starts_with('`')
    }

    fn has_guess(&self, span: Span) -> bool {
        self.sources().substitutions(span).into_iter().any(|parameter| self.is_guess(parameter))
    }

    /// Whether a stand-in is outside the statement's strings, where it can change a schema.
    fn has_guessed_code(&self, span: Span) -> bool {
        let code: String = self.sources().text(span).split('\'').step_by(2).collect();
        let is_in_code = |used| code.contains(self.sources().text(used));
        self.sources().substitutions(span).into_iter().any(|it| is_in_code(it.used) && self.has_guess(it.used))
    }

    fn extend_search_path(&mut self) {
        let folders = self.session.settings.get("pig.import.search.path").into_iter().flat_map(|path| path.split(','));
        let added: Vec<PathBuf> = folders.map(|folder| folder.trim().into()).collect();
        self.host.folders.retain(|folder| !added.contains(folder));
        self.host.folders.extend(added);
    }

    fn read(&mut self, mut script: Script) -> Result<()> {
        loop {
            let statement = match self.session.reader.next_statement(&mut script, &mut self.host) {
                Ok(None | Some(Statement { kind: StatementKind::Command(Command::Quit), .. })) => return Ok(()),
                Ok(Some(statement)) => statement,
                // It may call a macro of the file that is missing.
                Err(error) if !self.host.missing.is_empty() && error.kind() != DiagnosticKind::Parameter => {
                    self.survey.unchecked += 1;
                    continue;
                }
                Err(error) => return Err(error),
            };
            match &statement.kind {
                StatementKind::Command(command) => self.command(command, statement.span)?,
                StatementKind::Register { path, language: Some(language), namespace } => {
                    self.register_script(path, language, namespace.as_ref());
                }
                StatementKind::Register { path, .. } => self.register_jar(path),
                _ => self.bind(&statement),
            }
        }
    }

    fn command(&mut self, command: &Command, span: Span) -> Result<()> {
        let checked = match command {
            Command::Run(call) => {
                return self.session.reader.open_run(call, &mut self.host).and_then(|it| self.read(it));
            }
            Command::Exec(Some(call)) => {
                let outer = (self.session.scope.binder.clone(), self.doubts.clone());
                self.session.reader.open_exec(call, &mut self.host).and_then(|script| self.read(script))?;
                (self.session.scope.binder, self.doubts) = outer;
                Ok(())
            }
            Command::Set { value: Some(_), .. } | Command::Kill(_) | Command::Sql(_) => {
                let done = self.session.command(command, span).map_err(|stop| stop.diagnostic);
                self.extend_search_path();
                done
            }
            Command::Dump(relation) | Command::Describe { relation, .. } => self.look_up(relation),
            Command::Explain(inspect) if inspect.format == ExplainFormat::Xml => {
                Err(Diagnostic::unsupported(span, "EXPLAIN with `-xml`"))
            }
            Command::Explain(inspect) | Command::Illustrate(inspect) if inspect.script.is_none() => {
                inspect.relation.iter().try_for_each(|relation| self.look_up(relation))
            }
            Command::Sh(_) => {
                let written = self.sources().text(span).trim_end_matches(';').to_owned();
                self.need(Need::Command, written.split_once(' ').map_or("sh", |(_, words)| words.trim()), span);
                Ok(())
            }
            Command::Fs(words) => {
                let words: Vec<_> = words.iter().map(|word| word.value.as_str()).collect();
                files::check_hadoop(&words).map_err(|error| match error {
                    files::Error::Unsupported(what) => Diagnostic::unsupported(span, what),
                    other => Diagnostic::invalid(span, other.to_string()),
                })
            }
            _ => Ok(()),
        };
        if let Err(error) = checked {
            self.fail(&error, false);
        }
        Ok(())
    }

    fn look_up(&self, relation: &Relation) -> Result<()> {
        let alias = if let Relation::Alias(alias) = relation { &alias.value } else { PREVIOUS };
        if self.doubts.contains_key(alias) { Ok(()) } else { self.session.scope.binder.relation(relation).map(drop) }
    }

    fn register_script(&mut self, path: &Text, language: &Name, namespace: Option<&Name>) {
        let on_cpython = python::runs(Registry::language(&language.value), &self.session.environment());
        self.need_text(if on_cpython { Need::Python } else { Need::Java }, path);
        self.need_file(path);
        self.promised.namespaces.extend(namespace.map(|name| name.value.clone()));
        self.promised.has_bare_functions |= namespace.is_none();
    }

    fn register_jar(&mut self, path: &Text) {
        self.promised.has_jars = true;
        self.jars.push(path.clone());
        // A local REGISTER only lists files, and knows which jars need not exist.
        let environment = self.session.environment();
        let is_fine = |path: &Path| Registry::default().register_jar(&path.to_string_lossy(), &environment).is_ok();
        if !is_remote("/", &path.value) && !self.host.folders.iter().any(|folder| is_fine(&folder.join(&path.value))) {
            self.need_file(path);
        }
    }

    fn need_file(&mut self, path: &Text) {
        if !self.has_guess(path.span) && !is_remote("/", &path.value) && self.host.find(&path.value).is_none() {
            self.need(Need::File, &path.value, path.span);
        }
    }

    fn need_storage(&mut self, location: &Text) {
        if let Some((scheme, rest)) = location.value.split_once("://").filter(|_| is_remote("/", &location.value)) {
            let public = pigiron_storage::url_of(&format!("{scheme}://{rest}"));
            let written = self.sources().text(location.span).trim_matches('\'');
            let url = if self.has_guess(location.span) { written } else { &public };
            let root = url.split('/').take(3).collect::<Vec<_>>().join("/");
            self.need(Need::Storage, &root, location.span);
        }
    }

    fn bind(&mut self, statement: &Statement) {
        let mentions = Mentions::of(&statement.kind);
        mentions.locations.iter().for_each(|location| self.need_storage(location));
        mentions.commands.iter().for_each(|command| self.need_text(Need::Command, command));
        mentions.jobs.iter().for_each(|jar| self.need_text(Need::Hadoop, jar));
        mentions.shipped.iter().for_each(|path| self.need_file(path));

        let session = &mut *self.session;
        let directory = Some(Arc::new(self.promised.clone()) as Arc<dyn Directory>);
        let (binder, base, access) = (&mut session.scope.binder, session.folder.clone(), session.settings.access());
        binder.settings = pigiron_bind::Settings { base, directory, ..session.settings.for_binder() };
        let (loads, pending) = (&mut session.scope.loads, &session.scope.pending);
        let files = FileCatalog { loads, pending, number: 0, access: &access };
        let mut catalog = LocalCatalog { files, unseen: None };

        let functions: Vec<_> = mentions.functions.iter().map(|name| (binder.function(name), name.span)).collect();
        let format = |using| binder.format(Some(using), None, Span::default(), &catalog as &dyn Catalog);
        let formats: Vec<_> = mentions.formats.iter().map(|using| (format(using), using.name.span)).collect();
        let bound = binder.bind(statement, &mut catalog);
        let unseen = catalog.unseen;
        let stores = bound.iter().flatten().filter_map(|store| scope::pending(store.clone(), 0, binder).ok());
        session.scope.pending.extend(stores);

        // Only a user's function can tell its own schema.
        let is_opaque = functions.iter().any(|(spec, _)| !spec.as_ref().is_ok_and(|spec| spec.home.is_none()));
        for (spec, span) in functions.into_iter().chain(formats) {
            match spec {
                Ok(spec) if spec.home.is_none() || self.promised.is_in_file(&spec.name) => {}
                Ok(spec) => self.need_text(Need::Java, &Text::new(spec.name, span)),
                Err(error) => self.fail(&error, false),
            }
        }
        let mut doubt = mentions.reads.iter().find_map(|alias| self.doubts.get(*alias).cloned());
        doubt = doubt.or(unseen.map(|source| source.loader.home.is_none().then_some(source)));
        let has_guessed_loader = mentions.formats.iter().any(|using| self.has_guess(using.span));
        if is_opaque || (has_guessed_loader && doubt.is_some()) || self.has_guessed_code(statement.span) {
            doubt = Some(None);
        }
        if let Err(error) = bound {
            match doubt.replace(None) {
                _ if !mentions.unsupported.is_empty() => {}
                Some(Some(source)) if error.kind() != DiagnosticKind::Unsupported => {
                    self.need_text(Need::Input, &Text::new(source.location, source.span));
                    self.survey.unchecked += 1;
                }
                excuse => self.fail(&error, excuse.is_some()),
            }
        }
        mentions.unsupported.iter().for_each(|(what, span)| self.fail(&Diagnostic::unsupported(*span, *what), false));
        for alias in scope::aliases(statement).into_iter().map(|alias| alias.value.as_str()).chain([PREVIOUS]) {
            match &doubt {
                Some(doubt) => self.doubts.insert(alias.to_owned(), doubt.clone()),
                None => self.doubts.remove(alias),
            };
        }
    }
}
