//! Embedded Pig: a Python driver's requests in, runs of its scripts and their results out.
//!
//! As in Pig, each script has aliases, macros and parameters of its own, while settings and what is registered last.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use pigiron_data::Value;
use pigiron_storage::resolve;
use pigiron_syntax::ast::{self, OperatorKind, Relation, Statement, StatementKind, Text};
use pigiron_syntax::{Diagnostic, Span};
use pigiron_udf::{driver, ending};
use serde::Deserialize;
use serde_json::json;

use super::fetch::rows_of;
use super::report::Journal;
use super::{Session, Stored, now};
use crate::Status;
use crate::status::{Result, Stop, storage_error};

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Request {
    Run(Box<Script>),
    Fs { words: Vec<String> },
    Set { key: String, value: String },
    Properties { path: String },
    Register { path: String, language: Option<String>, namespace: Option<String> },
    Rows { output: Stored },
}

#[derive(Deserialize)]
struct Script {
    name: String,
    text: String,
    /// The DEFINEs that come before it.
    definitions: String,
    parameters: BTreeMap<String, String>,
    /// A command that is run in place of the script, once that has been checked.
    inspection: Option<String>,
}

impl Session<'_> {
    /// Runs a Python program that is written for `org.apache.pig.scripting`, and the scripts that it asks for.
    /// The program uses this process's standard streams.
    pub fn drive(&mut self, path: &str, arguments: &[String]) -> Status {
        self.start(|session| session.serve(path, arguments).unwrap_or_else(|stop| session.conclude(Err(stop))))
    }

    fn serve(&mut self, path: &str, arguments: &[String]) -> Result<Status> {
        let (environment, mut source) = (self.environment(), Vec::new());
        let unread = |cause: &dyn std::fmt::Display| failure(format!("cannot read the script `{path}`: {cause}"));
        let file = resolve(".", path).and_then(|path| environment.access.read(&path, None));
        file.map_err(|cause| unread(&cause))?.read_to_end(&mut source).map_err(|cause| unread(&cause))?;
        let scratch =
            pigiron_storage::Scratch::new().map_err(|cause| failure(format!("cannot make a folder: {cause}")))?;
        let (argv, mut requests) = ([&[path.to_owned()], arguments].concat(), 0);
        let answer = |request: &str| {
            requests += 1;
            self.answer(request, scratch.path().join(requests.to_string()))
        };
        let ended = driver::run(&source, &argv, &environment, scratch.path(), answer);
        let ended = ended.map_err(|failure| Diagnostic::invalid(Span::default(), failure.message))?;
        let statuses = [Status::Success, Status::Failure, Status::PartialFailure, Status::ScriptError];
        let status = statuses.into_iter().find(|status| ended.code() == Some(status.code().into()));
        Ok(status.ok_or_else(|| Diagnostic::invalid(Span::default(), format!("the driver {}", ending(ended))))?)
    }

    /// `file` is where any rows go.
    fn answer(&mut self, request: &str, file: PathBuf) -> String {
        self.journal.iter_mut().for_each(Journal::forget_spans);
        let reader = self.reader.for_another_script();
        let outer = (std::mem::replace(&mut self.reader, reader), std::mem::take(&mut self.scope));
        (self.stored, self.errors, self.started) = (Vec::new(), Vec::new(), now());
        let request = serde_json::from_str(request).map_err(|cause| failure(format!("the driver's request: {cause}")));
        let status = match request {
            // The answer of `-test` is its status.
            Ok(Request::Fs { words }) if words.first().is_some_and(|word| word.trim_start_matches('-') == "test") => {
                self.fs(words).map_or(Status::IoError, |()| Status::Success)
            }
            request => {
                let result = request.and_then(|request| self.act(request, &file));
                self.conclude(result)
            }
        };
        (self.reader, self.scope) = outer;
        json!({"status": status.code(), "errors": self.errors, "stored": self.stored, "file": file.to_str()})
            .to_string()
    }

    fn act(&mut self, request: Request, file: &Path) -> Result<()> {
        match request {
            Request::Run(script) => self.run_bound(&script),
            Request::Fs { words } => self.fs(words),
            Request::Set { key, value } => self.settings.set(&key, &value).map_err(failure),
            Request::Properties { path } => {
                let unread = |cause: String| failure(format!("cannot read the properties in `{path}`: {cause}"));
                let text = self.settings.read_text(&path).map_err(unread)?;
                let properties = java_properties::read(text.as_bytes()).map_err(|cause| unread(cause.to_string()))?;
                properties.iter().try_for_each(|(key, value)| self.settings.set(key, value)).map_err(failure)
            }
            Request::Register { path, language, namespace } => {
                Ok(self.register(&text(path), language.map(text).as_ref(), namespace.map(text).as_ref())?)
            }
            Request::Rows { output } => self.read_back(output, file),
        }
    }

    fn run_bound(&mut self, script: &Script) -> Result<()> {
        for (name, value) in &script.parameters {
            pigiron_storage::note_if_secret(name, value);
            self.reader.bind_parameter(name, value)?;
        }
        let read = |session: &mut Self, name, text| session.open(name, text).and_then(|script| session.read(script));
        read(self, "Pig.define", &script.definitions)?;
        match &script.inspection {
            None => read(self, &script.name, &script.text).and_then(|()| self.run_batch()),
            Some(command) => {
                self.checking(|session| read(session, &script.name, &script.text))?;
                read(self, &script.name, command)
            }
        }
    }

    fn fs(&mut self, mut words: Vec<String>) -> Result<()> {
        words.iter_mut().take(1).filter(|word| !word.starts_with('-')).for_each(|action| action.insert(0, '-'));
        self.on_files(Span::default(), |files| files.hadoop(&words.iter().map(String::as_str).collect::<Vec<_>>()))
    }

    /// Loads an output with the function that stored it, and writes a line of JSON for each row.
    fn read_back(&mut self, output: Stored, file: &Path) -> Result<()> {
        let span = Span::default();
        let arguments = output.arguments.into_iter().map(text).collect();
        let using = Some(ast::FunctionSpec { name: text(output.storer), arguments, span });
        let load = OperatorKind::Load(ast::Load { path: text(".".into()), using, schema: None });
        let operator = ast::Operator { kind: load, parallel: None, partitioner: None, span };
        let kind = StatementKind::Assign { alias: None, operator };
        // As the working folder, the location is not taken for a glob.
        let folder = resolve(".", &output.location).map_err(|error| storage_error(error, span))?;
        self.scope.queue(Statement { kind, span }, self.queued, &folder.to_string_lossy());

        let unwritten = |cause: io::Error| failure(format!("cannot write {}: {cause}", file.display()));
        let mut lines = BufWriter::new(File::create(file).map_err(unwritten)?);
        self.each_batch(&Relation::Previous(span), &mut |_, rows| {
            rows_of(rows).try_for_each(|row| writeln!(lines, "{}", encoded(&Value::Tuple(row)))).map_err(unwritten)?;
            Ok(true)
        })?;
        lines.flush().map_err(unwritten)
    }
}

/// Its kind, its text as Pig prints it, and its parts.
fn encoded(value: &Value) -> serde_json::Value {
    let (kind, parts) = match value {
        Value::Null => ("null", json!(null)),
        Value::Boolean(_) => ("boolean", json!(null)),
        Value::Int(_) | Value::Long(_) | Value::BigInteger(_) => ("integer", json!(null)),
        Value::Float(_) | Value::Double(_) => ("floating", json!(null)),
        Value::BigDecimal(_) => ("decimal", json!(null)),
        Value::CharArray(_) | Value::DateTime(_) => ("text", json!(null)),
        Value::ByteArray(bytes) => ("bytes", hex::encode(bytes).into()),
        Value::Map(entries) => ("map", entries.iter().map(|(key, value)| json!([key, encoded(value)])).collect()),
        Value::Tuple(items) => ("tuple", items.iter().map(encoded).collect()),
        Value::Bag(items) => ("bag", items.iter().map(encoded).collect()),
    };
    json!([kind, value.to_string(), parts])
}

fn text(value: String) -> Text {
    Text::new(value, Span::default())
}

fn failure(message: String) -> Stop {
    Stop::io(Span::default(), message)
}
