//! The JVM worker, which runs Java classes and scripts in Jython and Pig's other languages, against Pig's own jars.
//!
//! Each worker is a JVM of its own, as each of Hadoop's tasks is. Users' classes count on that: a static
//! `SimpleDateFormat` is common, and between threads it would give wrong answers in silence.

mod aggregate;
mod classes;
mod jars;
mod launch;
pub mod maven;
pub mod pig;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub(crate) use aggregate::fold;
pub(crate) use classes::find_class;
pub(crate) use jars::register as jars;
pub use launch::command;
use pigiron_data::{Failure, Result, Value};
use pigiron_storage::Access;
use serde::{Deserialize, Serialize};

use crate::folder::{self, Files, Folder};
use crate::{Connection, Connector, Environment, Kind, Message, Owner, Runtime};

const WORKER: &str = "pigiron.worker.Worker";
/// Hadoop's list of the files that every task finds in its folder, under its name and its older one.
const CACHE_KEYS: [&str; 2] = ["mapreduce.job.cache.files", "mapred.cache.files"];

#[derive(Clone, Serialize, Deserialize)]
pub struct Setup {
    /// The user's, as local files.
    jars: Vec<PathBuf>,
    /// Files for the working folder, each as `location` or `location#name`.
    cached: Vec<String>,
    /// The folder that those locations start from.
    base: String,
    properties: BTreeMap<String, String>,
}

/// Whether the same workers serve both. Properties come with the requests, so a SET starts no other JVM.
impl PartialEq for Setup {
    fn eq(&self, other: &Self) -> bool {
        (&self.jars, &self.cached) == (&other.jars, &other.cached)
            && (self.cached.is_empty() || self.base == other.base)
    }
}

impl Eq for Setup {}

impl Setup {
    pub fn new(environment: &Environment, registered: &[PathBuf]) -> Result<Self> {
        let cached = CACHE_KEYS.iter().find_map(|key| environment.get(key)).unwrap_or_default().split(',');
        let mut properties = environment.properties.clone();
        if environment.folder.starts_with('/') {
            properties.insert("fs.defaultFS".to_owned(), "file:///".to_owned());
        }
        Ok(Self {
            jars: jars::local(registered, environment)?,
            cached: cached.map(str::trim).filter(|file| !file.is_empty()).map(str::to_owned).collect(),
            base: environment.folder.clone(),
            properties,
        })
    }

    /// The request, with the job's properties.
    pub(crate) fn configure(&self, request: Message) -> Message {
        let property = |(key, value): (&String, &String)| (key.clone(), Value::CharArray(value.clone()));
        request.with("properties", Value::Map(self.properties.iter().map(property).collect()))
    }

    pub(crate) fn connector(&self, runtime: &Runtime) -> Box<dyn Connector> {
        let progress_millis = runtime.progress_interval().as_millis();
        Box::new(Starter { setup: self.clone(), progress_millis, owner: runtime.owner })
    }

    pub(crate) fn files(&self) -> Vec<PathBuf> {
        let cached = self.cached.iter().filter_map(|written| folder::cached_file(&self.base, written).ok());
        self.jars.iter().cloned().chain(cached.map(|(path, _)| path).filter(|path| path.has_root())).collect()
    }
}

/// Fetches Pig's jars and compiles the worker, so that no script has to wait for either. Gives the folder of the jars.
pub fn install() -> Result<PathBuf> {
    let folder = pig::fetch()?;
    command(WORKER, &[]).map(|_| folder)
}

/// The runtime whose working folder has the files that a function asked for when it was bound, if it asked for any.
/// A JVM cannot change its folder.
pub(crate) fn with_files(runtime: &Runtime, bound: &Message) -> Option<Runtime> {
    let (Kind::Java(setup), files @ [_, ..]) = (&runtime.kind, bound.items("files")) else { return None };
    let cached = setup.cached.iter().cloned().chain(files.iter().map(Value::to_string)).collect();
    Some(Runtime { kind: Kind::Java(Setup { cached, ..setup.clone() }), ..runtime.clone() })
}

struct Starter {
    setup: Setup,
    progress_millis: u128,
    owner: Owner,
}

impl Connector for Starter {
    fn connect(&self) -> Result<Connection> {
        let Setup { jars, cached, base, properties } = &self.setup;
        let access = Access::new(properties.iter().map(|(key, value)| (key.as_str(), value.as_str())));
        let files = Files { shipped: &[], cached, base, access: &access, own: Vec::new(), owner: self.owner };
        let folder = Folder::new(&files)?;
        let mut java = command(WORKER, &jars.iter().map(|jar| self.owner.find(jar)).collect::<Vec<_>>())?;
        java.current_dir(folder.path()).env("PIGIRON_PROGRESS_MS", self.progress_millis.to_string());
        let mut connection =
            Connection::spawn(java).map_err(|cause| Failure::new(format!("cannot start Java: {cause}")))?;
        connection.folder = Some(folder);
        Ok(connection)
    }
}

/// The entries of a local folder whose names end in `.jar`, in order. A missing folder has none.
fn jars_in(folder: &std::path::Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut jars: Vec<_> =
        entries.filter(|path| path.extension().is_some_and(|extension| extension == "jar")).collect();
    jars.sort();
    jars
}

fn is_named(jar: &std::path::Path, start: &str) -> bool {
    jar.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(start.as_bytes()))
}

/// Runs one of the JDK's tools or Maven to its end. If it fails, the error has what it printed.
fn run(command: &mut std::process::Command, if_missing: &str) -> Result<()> {
    let program = command.get_program().display().to_string();
    let output = command.stdin(std::process::Stdio::null()).output();
    let output = output.map_err(|cause| Failure::new(format!("cannot start `{program}`: {cause}; {if_missing}")))?;
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let lines: Vec<_> = printed.lines().take(12).collect();
    let failure = || Failure::new(format!("`{program}` {}:\n{}", crate::ending(output.status), lines.join("\n")));
    output.status.success().then_some(()).ok_or_else(failure)
}
