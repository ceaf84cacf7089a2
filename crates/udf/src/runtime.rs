//! Plain data that says what a user's function is and what runs it. It travels in plans, inside a [`Home`].

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use pigiron_data::{Failure, Result, Value};
use pigiron_functions::Home;
use pigiron_storage::Access;
use serde::{Deserialize, Serialize};

use crate::{Connector, Message, Owner, Visit, function, jvm, python};

/// Hadoop's limit on the time that a task may go without progress, and its default.
pub(crate) const TIMEOUT_KEY: &str = "mapreduce.task.timeout";
const OLD_TIMEOUT_KEY: &str = "mapred.task.timeout";
const DEFAULT_TIMEOUT_MILLIS: u64 = 600_000;

/// What a session tells the code that it runs.
#[derive(Clone, Default)]
pub struct Environment {
    pub properties: BTreeMap<String, String>,
    /// The session's working folder, which may be remote.
    pub folder: String,
    pub access: Access,
    pub owner: Owner,
}

impl Environment {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.properties.get(key).map(|value| value.trim())
    }
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Runtime {
    pub kind: Kind,
    /// How long a worker may go without progress.
    pub timeout: Option<Duration>,
    pub owner: Owner,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Python(python::Setup),
    Java(jvm::Setup),
}

impl Runtime {
    pub fn new(kind: Kind, environment: &Environment) -> Result<Self> {
        let millis = match environment.get(TIMEOUT_KEY).or(environment.get(OLD_TIMEOUT_KEY)) {
            None => DEFAULT_TIMEOUT_MILLIS,
            Some(text) => (text.parse())
                .map_err(|_| Failure::new(format!("`{TIMEOUT_KEY}` must be a number of milliseconds, not `{text}`")))?,
        };
        Ok(Self { kind, timeout: (millis > 0).then(|| Duration::from_millis(millis)), owner: environment.owner })
    }

    /// How often a busy worker reports its progress.
    pub fn progress_interval(&self) -> Duration {
        self.timeout.unwrap_or(Duration::from_millis(DEFAULT_TIMEOUT_MILLIS)) / 4
    }

    pub(crate) fn connector(&self) -> Box<dyn Connector> {
        match &self.kind {
            Kind::Python(setup) => Box::new(setup.connector(self)),
            Kind::Java(setup) => setup.connector(self),
        }
    }

    pub(crate) fn worker_name(&self) -> &'static str {
        match self.kind {
            Kind::Python(_) => "the Python worker",
            Kind::Java(_) => "the Java worker",
        }
    }
}

/// A file that REGISTER has read. Its text goes with it, so a worker needs no access to where it came from.
#[derive(Serialize, Deserialize)]
pub struct Script {
    pub language: String,
    /// Absolute, or a URL.
    pub path: String,
    pub source: Vec<u8>,
}

impl Script {
    pub fn request(&self, op: &str, owner: Owner) -> Message {
        let path = owner.find(self.path.as_ref());
        (Message::new(op).with("language", self.language.as_str()).with("path", path.to_string_lossy().as_ref()))
            .with("source", Value::ByteArray(self.source.clone()))
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Item {
    Script { script: Arc<Script>, function: String },
    Class(String),
}

/// A function, loader or storer that runs in a worker.
#[derive(Clone, Serialize, Deserialize)]
pub struct Target {
    pub runtime: Runtime,
    pub item: Item,
}

impl Target {
    /// The provider in the home of every target.
    pub const PROVIDER: &str = "worker";

    /// Lets this process bind what has such a home.
    pub fn provide() {
        pigiron_functions::provide(Self::PROVIDER, function::bind);
        pigiron_storage::provide(Self::PROVIDER, crate::formats::PROVIDER);
    }

    pub fn of(home: &Home) -> Result<Self> {
        let mut target: Self = home.address().map_err(Failure::new)?;
        if let Some(visit) = Visit::of(target.runtime.owner) {
            target.runtime.owner = visit.owner;
        }
        Ok(target)
    }

    pub fn home(&self) -> Result<Home> {
        Home::new(Self::PROVIDER, self).map_err(Failure::new)
    }

    /// A request that names the item.
    pub fn request(&self, op: &str) -> Message {
        let request = match &self.item {
            Item::Script { script, function } => {
                script.request(op, self.runtime.owner).with("function", function.as_str())
            }
            Item::Class(class) => Message::new(op).with("class", class.as_str()),
        };
        if let Kind::Java(setup) = &self.runtime.kind { setup.configure(request) } else { request }
    }
}
