//! The session: reads a script's statements in order, and hands each to the part that deals with it.
//!
//! As in Pig, operators and STOREs only queue up. They are bound and run, as one batch, when a command needs their
//! results or the script ends.

mod ahead;
mod batch;
mod cancel;
mod catalog;
mod cluster;
mod commands;
mod embedded;
mod explain;
mod fetch;
mod help;
mod illustrate;
mod inspect;
mod interactive;
mod items;
mod job;
mod order;
mod preview;
mod reach;
mod register;
mod report;
mod reuse;
mod scope;
mod stand_ins;
mod stored;
mod survey;
mod watch;

use std::time::{SystemTime, UNIX_EPOCH};
use std::{io, panic, thread};

use pigiron_engine::Findings;
use pigiron_storage::redacted;
use pigiron_syntax::ast::{Command, ScriptCall, Statement, StatementKind};
use pigiron_syntax::{Diagnostic, DiagnosticKind, Reader, Script, Span};
use pigiron_udf::{Environment, Registry};

use self::ahead::{Ahead, Peeked};
use self::batch::Ledger;
pub use self::cancel::Canceller;
use self::cancel::Running;
pub use self::fetch::Table;
pub(crate) use self::help::{function_names, help_topics};
use self::items::Items;
use self::report::Journal;
use self::reuse::Reuse;
use self::scope::Scope;
use self::stand_ins::Rehearsal;
pub use self::stand_ins::StandIn;
pub use self::stored::{Stored, Written};
pub use self::survey::{Finding, Need, Problem, Survey};
use crate::host::LocalHost;
use crate::status::{Result, Stop};
use crate::{Console, Error, Settings, Status};

/// Plans are walked by recursion, and are as deep as a script is long. Only the pages in use cost anything.
const STACK_BYTES: usize = 256 << 20;

/// Aliases, parameters, macros and settings, which last from one script to the next.
///
/// Each call blocks, and does its work on threads of its own, so it can be made from a thread with any stack.
pub struct Session<'a> {
    console: Console<'a>,
    settings: Settings,
    reader: Reader,
    /// The working folder, which `cd` changes.
    folder: String,
    /// In milliseconds since the epoch.
    started: i64,
    scope: Scope,
    /// What REGISTER has named, in any scope.
    registry: Registry,
    /// How many statements have been queued, in any scope.
    queued: usize,
    items: Items,
    ledger: Ledger,
    ahead: Ahead,
    reuse: Reuse,
    running: Running,
    cluster: cluster::Connection,
    /// The last `quit` that has been read.
    quit: Option<Span>,
    /// The outputs and the errors of the last call.
    stored: Vec<Stored>,
    errors: Vec<String>,
    /// Whether statements are only checked, and commands that act are passed over.
    only_checks: bool,
    journal: Option<Journal>,
    rehearsal: Option<Rehearsal>,
}

/// A script with its parameters substituted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Substituted {
    pub text: String,
    /// With its macros expanded too, if it has any.
    pub expanded: Option<String>,
}

impl<'a> Session<'a> {
    /// Starts in the user's folder on the cluster, if the settings name one, and else in the process's working folder.
    pub fn new(settings: Settings, console: Console<'a>) -> io::Result<Self> {
        let folder = match settings.cluster_home().map_err(io::Error::other)? {
            Some(home) => Ok(home),
            None => std::env::current_dir()?.into_os_string().into_string(),
        };
        Ok(Self {
            console,
            settings,
            reader: Reader::default(),
            folder: folder.map_err(|_| io::Error::other("its name is not UTF-8"))?,
            started: now(),
            scope: Scope::default(),
            registry: Registry::default(),
            queued: 0,
            items: Items::default(),
            ledger: Ledger::default(),
            ahead: Ahead::default(),
            reuse: Reuse::default(),
            running: Running::default(),
            cluster: None,
            quit: None,
            stored: Vec::new(),
            errors: Vec::new(),
            only_checks: false,
            journal: None,
            rehearsal: None,
        })
    }

    /// Reads files of parameters, and then definitions of the form `name=value`. A later one wins.
    pub fn define_parameters(&mut self, files: &[String], definitions: &[String]) -> Status {
        let host = &mut LocalHost(&self.settings);
        let defined = (files.iter().try_for_each(|path| self.reader.read_parameter_file(path, host)))
            .and_then(|()| definitions.iter().try_for_each(|definition| self.reader.set_parameter(definition, host)));
        self.conclude(defined.map_err(Stop::from))
    }

    /// Runs a script to its end or to its first fatal error. `name` is what messages call it.
    pub fn run(&mut self, name: &str, text: &str) -> Status {
        self.start(|session| {
            let result = session.open(name, text).and_then(|script| session.read(script));
            let result = result.and_then(|()| session.run_batch());
            session.conclude(result)
        })
    }

    /// Like [`Self::run`], but anything other than success is an error, with the messages that the console got.
    pub fn execute(&mut self, text: &str) -> Result<(), Error> {
        let status = self.run("script", text);
        self.checked(status)
    }

    /// The STOREs that the last call ran, and how each went.
    pub fn stored(&self) -> &[Stored] {
        &self.stored
    }

    /// Checks a script's syntax, names and types, without running any of it.
    pub fn check(&mut self, name: &str, text: &str) -> Status {
        self.start(|session| {
            let result = session.open(name, text).and_then(|script| session.checking(|session| session.read(script)));
            let result = result.and_then(|()| session.bind());
            session.conclude(result)
        })
    }

    /// Substitutes a script's parameters, without running any of it.
    pub fn substitute(&mut self, name: &str, text: &str) -> Result<Substituted, Status> {
        let mut substituted = None;
        let status = self.start(|session| {
            let result = session.open(name, text).and_then(|mut script| {
                let host = &mut LocalHost(&session.settings);
                let expanded = script.uses_macros().then(|| session.reader.expanded(&mut script, host)).transpose()?;
                substituted = Some(Substituted { text: script.substituted().to_owned(), expanded });
                Ok(())
            });
            session.conclude(result)
        });
        substituted.ok_or(status)
    }

    /// Lets the processes that run the user's functions flush their files and exit, as dropping the session does.
    pub fn dismiss_workers(&self) {
        self.registry.dismiss_workers();
    }

    /// Writes an error or a warning to the console.
    pub fn report(&mut self, diagnostic: &Diagnostic) {
        self.journal.iter_mut().for_each(|journal| journal.reported(diagnostic));
        let is_error = diagnostic.kind() != DiagnosticKind::Warning;
        // Whatever fails after a cancellation fails because of it.
        if is_error && self.is_cancelled() {
            return;
        }
        self.errors.extend(is_error.then(|| redacted(&diagnostic.render(self.reader.sources(), false))));
        if is_error || self.settings.shows_warnings() {
            self.console.report(diagnostic, self.reader.sources());
        }
    }

    /// Does the work of one call on a thread with a deep stack, which is also clear of any async runtime.
    fn start(&mut self, work: impl FnOnce(&mut Self) -> Status + Send) -> Status {
        self.stored.clear();
        self.errors.clear();
        let call = self.begin_call();
        let ended = thread::scope(|scope| {
            let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || work(self));
            thread.map(|thread| thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause)))
        });
        drop(call);
        if std::mem::take(&mut self.console.rows.cancel).is_cancelled() && !matches!(ended, Ok(Status::Success)) {
            // Rows that are still in a buffer come before the message.
            _ = self.console.print(&[]);
            self.report(&cancelled());
        }
        ended.unwrap_or_else(|cause| {
            self.report(&Diagnostic::invalid(Span::default(), format!("cannot start a thread: {cause}")));
            Status::Other
        })
    }

    fn checked(&self, status: Status) -> Result<(), Error> {
        if status == Status::Success { Ok(()) } else { Err(Error { status, message: self.errors.join("\n") }) }
    }

    /// Warns of what a run found. Under `--strict` a loss is an error instead.
    fn settle(&mut self, Findings { advice, mut losses, explanation }: Findings) -> Result<(), Diagnostic> {
        if let Some(journal) = &mut self.journal {
            journal.measured(explanation);
        }
        let refusal = (self.settings.is_strict() && !losses.is_empty()).then(|| losses.remove(0));
        self.warn([advice, losses].concat());
        refusal.map_or(Ok(()), |loss| {
            Err(loss.hint("this is an error because of `--strict`; without that, it is a warning"))
        })
    }

    fn warn(&mut self, warnings: Vec<Diagnostic>) {
        warnings.into_iter().for_each(|warning| self.report(&warning.with_kind(DiagnosticKind::Warning)));
    }

    fn open(&mut self, name: &str, text: &str) -> Result<Script> {
        self.journal.iter_mut().for_each(|journal| journal.opened(name, text));
        Ok(self.reader.open(name, text, &mut LocalHost(&self.settings))?)
    }

    fn conclude(&mut self, result: Result<()>) -> Status {
        self.scope.abandon_batch();
        self.ahead = Ahead::default();
        let ledger = std::mem::take(&mut self.ledger);
        let result = result.inspect_err(|stop| self.report(&stop.diagnostic));
        self.journal.iter_mut().for_each(|journal| journal.conclude(&self.stored, self.reader.sources()));
        result.map_or_else(|stop| stop.status, |()| ledger.status())
    }

    fn read(&mut self, mut script: Script) -> Result<()> {
        let mut peeked = Peeked::new();
        loop {
            if self.is_cancelled() {
                return Err(cancelled().into());
            }
            let next = || self.reader.next_statement(&mut script, &mut LocalHost(&self.settings));
            let statement = match peeked.pop_front().unwrap_or_else(next) {
                Ok(Some(statement)) => statement,
                Ok(None) => return Ok(()),
                // A mistake further up is the one to report.
                Err(error) => return self.bind().and(Err(error.into())),
            };
            match &statement.kind {
                StatementKind::Command(Command::Quit) => {
                    self.quit = Some(statement.span);
                    return Ok(());
                }
                StatementKind::Command(command) => {
                    match command {
                        Command::Dump(_) if !self.only_checks && !self.scope.is_interactive => {
                            self.peek(&mut script, &mut peeked)
                        }
                        // These change what a pending STORE means, or its input, without running it first.
                        Command::Set { .. } | Command::Exec(Some(_)) => self.ahead = Ahead::default(),
                        _ => {}
                    }
                    self.command(command, statement.span)?;
                }
                StatementKind::Register { path, language, namespace } => {
                    self.register(path, language.as_ref(), namespace.as_ref())
                        .map_err(|error| self.explained(error))?;
                    self.queue(statement)?;
                }
                _ if self.rehearsal.is_some() => self.queue_rehearsed(statement)?,
                _ => self.queue(statement)?,
            }
        }
    }

    fn queue(&mut self, statement: Statement) -> Result<()> {
        let stores = matches!(statement.kind, StatementKind::Store(_));
        self.enqueue(statement);
        let waits = self.settings.batches_stores() && !self.scope.is_interactive;
        if stores && !waits && !self.only_checks { self.run_batch() } else { Ok(()) }
    }

    fn enqueue(&mut self, statement: Statement) {
        self.queued += 1;
        self.scope.queue(statement, self.queued, &self.folder);
    }

    /// Binds the statements that have queued up.
    fn bind(&mut self) -> Result<()> {
        let directory = Some(self.registry.directory(self.environment()));
        let settings = pigiron_bind::Settings { started: self.started, directory, ..self.settings.for_binder() };
        let bound = self.scope.bind(settings, &self.settings.access());
        self.journal.iter_mut().for_each(|journal| journal.bound(&self.scope, self.reader.sources()));
        bound.map_err(|error| self.explained(error).into())
    }

    /// What the user's own code is told.
    fn environment(&self) -> Environment {
        let properties = self.settings.iter().map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
        Environment {
            properties,
            folder: self.folder.clone(),
            access: self.settings.access(),
            owner: self.registry.owner,
        }
    }

    /// Adds what the parameters under an error's caret stand for.
    fn explained(&self, error: Diagnostic) -> Diagnostic {
        let sources = self.reader.sources();
        let substitutions = sources.substitutions(error.span());
        let error = error.with_parameters(sources);
        // The last is the innermost, whose definition has the `;`.
        match substitutions.into_iter().rfind(|parameter| parameter.value.ends_with(';')) {
            Some(parameter) => error.hint(format!(
                "the `;` is part of the value of `${}`; remove it, or put the value in quotes",
                parameter.name
            )),
            None => error,
        }
    }

    /// `run`: reads a script as if its statements stood here.
    fn include(&mut self, call: &ScriptCall) -> Result<()> {
        let script = self.reader.open_run(call, &mut LocalHost(&self.settings));
        self.read(script.map_err(unopened)?)
    }

    /// `exec` and `-script`: reads a script that has aliases and a batch of its own, and ends it with `finish`.
    fn apart<T>(&mut self, call: &ScriptCall, finish: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let script = self.reader.open_exec(call, &mut LocalHost(&self.settings)).map_err(unopened)?;
        let inner = self.scope.nested();
        let outer = std::mem::replace(&mut self.scope, inner);
        let result = self.read(script).and_then(|()| finish(self));
        self.scope = outer;
        result
    }

    fn checking<T>(&mut self, act: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.only_checks, true);
        let result = act(self);
        self.only_checks = before;
        result
    }
}

/// In milliseconds since the epoch.
fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64)
}

/// Trees are dropped by recursion too, and a session is dropped on its owner's stack.
fn drop_deep(trees: impl Send + 'static) {
    _ = thread::Builder::new().stack_size(STACK_BYTES).spawn(|| drop(trees)).map(thread::JoinHandle::join);
}

fn cancelled() -> Diagnostic {
    Diagnostic::invalid(Span::default(), "cancelled")
}

fn unopened(diagnostic: Diagnostic) -> Stop {
    Stop { diagnostic, status: Status::IoError }
}
