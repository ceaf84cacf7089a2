//! The CPython worker: which interpreter runs it, and its sources, which need no package.

use std::path::PathBuf;
use std::process::Command;

use pigiron_data::{Failure, Result};
use serde::{Deserialize, Serialize};

use crate::{Connection, Connector, Environment, Owner, Runtime, cache};

/// Pig's setting for the interpreter.
const COMMAND_KEY: &str = "pig.streaming.udf.python.command";
/// `jvm`, or `cpython` for files that say `USING jython` and have been ported to Python 3.
pub const JYTHON_KEY: &str = "pigiron.jython";

/// The module with the decorators, for Python 2 and 3.
pub const PIG_UTIL: &str = include_str!("../python/pig_util.py");

macro_rules! sources {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("../python/", $path)))),*]
    };
}

const SOURCES: &[(&str, &str)] = sources![
    "pig_util.py",
    "start_worker.py",
    "start_driver.py",
    "org/apache/pig/scripting.py",
    "pigiron_driver/__init__.py",
    "pigiron_driver/link.py",
    "pigiron_driver/main.py",
    "pigiron_driver/scripts.py",
    "pigiron_driver/stats.py",
    "pigiron_driver/values.py",
    "pigiron_worker/__init__.py",
    "pigiron_worker/calls.py",
    "pigiron_worker/columns.py",
    "pigiron_worker/loaders.py",
    "pigiron_worker/progress.py",
    "pigiron_worker/schemas.py",
    "pigiron_worker/scripts.py",
    "pigiron_worker/serve.py",
    "pigiron_worker/storers.py",
    "pigiron_worker/values.py",
    "pigiron_worker/vectors.py",
    "pigiron_worker/wire.py",
];

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setup {
    interpreter: String,
}

impl Setup {
    /// The `python3` on the path is that of the virtual environment, if one is active.
    pub fn new(environment: &Environment) -> Self {
        Self { interpreter: environment.get(COMMAND_KEY).unwrap_or("python3").to_owned() }
    }

    pub fn interpreter(&self) -> &str {
        &self.interpreter
    }

    pub(crate) fn connector(&self, runtime: &Runtime) -> impl Connector + use<> {
        Starter { setup: self.clone(), progress_millis: runtime.progress_interval().as_millis(), owner: runtime.owner }
    }
}

/// Where the sources are on disk.
pub(crate) fn folder() -> Result<PathBuf> {
    cache::files("python", SOURCES)
}

/// Whether files in a language of REGISTER's run on CPython.
pub fn runs(language: &str, environment: &Environment) -> bool {
    match language {
        "streaming_python" | "python" => true,
        "jython" => environment.get(JYTHON_KEY).is_some_and(|engine| engine.eq_ignore_ascii_case("cpython")),
        _ => false,
    }
}

struct Starter {
    setup: Setup,
    progress_millis: u128,
    owner: Owner,
}

impl Connector for Starter {
    fn connect(&self) -> Result<Connection> {
        let interpreter = &self.setup.interpreter;
        let mut command = Command::new(interpreter);
        command.arg(folder()?.join("start_worker.py"));
        command.env("PIGIRON_PROGRESS_MS", self.progress_millis.to_string());
        self.owner
            .working_folder()
            .map(|folder| _ = command.current_dir(folder))
            .and_then(|()| Connection::spawn(command))
            .map_err(|cause| {
                Failure::new(format!("cannot start `{interpreter}`: {cause}; `{COMMAND_KEY}` names the Python to use"))
            })
    }
}
