//! Surveys a script: its path in; what it needs and what is wrong with it out. No command, no user's code and no job
//! runs, and no other machine is contacted.
//!
//! A parameter with no value, and the output of backticks, get a stand-in. An error that may be due to a stand-in, or
//! to a schema that only a user's code or an absent file can tell, is not held against the script.

mod mentions;
mod outside;
mod surveyor;

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use pigiron_syntax::{Diagnostic, DiagnosticKind, Sources, Span};
use serde::Serialize;

use self::outside::{InertHost, NUMBER};
use self::surveyor::Surveyor;
use super::Session;
use crate::{Console, Settings, Status};

/// The stand-in for a parameter where a number is not valid syntax.
const NAME: &str = "x";

/// What a script needs before it can run, and what is wrong with it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Survey {
    pub needs: Vec<Finding<Need>>,
    pub problems: Vec<Finding<Problem>>,
    /// How many statements cannot be checked until the needs are met.
    pub unchecked: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding<K> {
    pub kind: K,
    /// The name of what is needed, or the message of a problem.
    pub what: String,
    /// The first place that shows it, which may be in an imported file.
    pub file: Option<String>,
    pub line: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Need {
    Parameter,
    /// A file of functions for CPython.
    Python,
    /// A class, or a file of functions in a language of the JVM.
    Java,
    Jar,
    /// A command in backticks, or after `sh` or THROUGH.
    Command,
    /// The jar of a MAPREDUCE.
    Hadoop,
    /// A script, a jar or a shipped file that is not there.
    File,
    /// An input that is not at hand, and whose schema the script relies on.
    Input,
    /// A remote file system.
    Storage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Problem {
    Invalid,
    Unsupported,
}

impl<K> Finding<K> {
    fn new(kind: K, what: &str, span: Span, sources: &Sources) -> Self {
        let (file, line) = sources.location(span).map(|at| (at.file, at.line)).unzip();
        Self { kind, what: pigiron_storage::redacted(what), file, line }
    }
}

impl Survey {
    /// `files` and `definitions` give parameters, as they do to [`Session::define_parameters`].
    pub fn of(script: &Path, settings: &Settings, files: &[String], definitions: &[String]) -> io::Result<Self> {
        let mut settings = settings.clone();
        settings.set("exectype", "local").map_err(io::Error::other)?;
        let mut guesses = BTreeMap::new();
        loop {
            let (mut session, mut survey) = (Session::new(settings.clone(), Console::default())?, None);
            let status = session.start(|session| {
                survey = attempt(session, script, files, definitions, &mut guesses);
                Status::Success
            });
            session.checked(status).map_err(io::Error::other)?;
            if let Some(survey) = survey {
                return Ok(survey);
            }
        }
    }
}

/// Gives nothing if it has improved the guesses, so that the script is to be read again.
fn attempt(
    session: &mut Session,
    script: &Path,
    files: &[String],
    definitions: &[String],
    guesses: &mut BTreeMap<String, &'static str>,
) -> Option<Survey> {
    let mut surveyor = Surveyor::new(session, InertHost::around(script), guesses.clone());
    if let Err(error) = surveyor.start(script, files, definitions) {
        let sources = surveyor.sources();
        if let Some(name) = undefined(&error, sources).filter(|name| !guesses.contains_key(*name)) {
            guesses.insert(name.to_owned(), NUMBER);
            return None;
        }
        let mut used = sources.substitutions(error.span()).into_iter();
        if let Some(parameter) = used.find(|parameter| guesses.get(&parameter.name) == Some(&NUMBER)) {
            guesses.insert(parameter.name.clone(), NAME);
            return None;
        }
        // A parameter that is no number may well hold a whole clause.
        surveyor.fail(&error, guesses.values().any(|guess| *guess == NAME));
    }
    Some(surveyor.finish())
}

/// The parameter whose absence is the error.
fn undefined<'a>(error: &Diagnostic, sources: &'a Sources) -> Option<&'a str> {
    let reference = sources.text(error.span()).strip_prefix('$').filter(|_| error.kind() == DiagnosticKind::Parameter);
    reference.map(|name| name.trim_matches(['{', '}']))
}
