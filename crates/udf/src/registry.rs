//! What a session has registered: files and items in, a directory of names for the binder out.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use pigiron_data::{Failure, Result, Value};
use pigiron_functions::{Directory, Home};

use crate::{Environment, Item, Kind, Owner, PackingList, Pool, Runtime, Script, Target, imports, jvm, python};

/// The classes that can stand for a language after USING.
const ENGINES: [(&str, &str); 5] = [
    ("org.apache.pig.scripting.streaming.python.PythonScriptEngine", "streaming_python"),
    ("org.apache.pig.scripting.jython.JythonScriptEngine", "jython"),
    ("org.apache.pig.scripting.js.JsScriptEngine", "javascript"),
    ("org.apache.pig.scripting.groovy.GroovyScriptEngine", "groovy"),
    ("org.apache.pig.scripting.jruby.JrubyScriptEngine", "jruby"),
];

/// A clone has the same workers.
#[derive(Clone, Default)]
pub struct Registry {
    pub owner: Owner,
    names: BTreeMap<String, Entry>,
    jars: Vec<PathBuf>,
    /// Held so that workers last from one statement to the next.
    pools: Arc<Mutex<Vec<Arc<Pool>>>>,
}

#[derive(Clone)]
enum Entry {
    Function { script: Arc<Script>, function: String, on_cpython: bool },
    Other(Home),
}

impl Registry {
    /// The short name of what follows USING.
    pub fn language(written: &str) -> &str {
        ENGINES.iter().find(|(class, _)| *class == written).map_or(written, |(_, name)| name)
    }

    /// Runs the file in a worker, and takes the names of its functions. As in Pig, `cd` does not change where it is.
    pub fn register_script(
        &mut self,
        path: &str,
        language: &str,
        namespace: Option<&str>,
        environment: &Environment,
    ) -> Result<()> {
        let language = Self::language(language);
        let script = Arc::new(read(path, language, environment)?);
        let on_cpython = python::runs(language, environment);
        let reply = self.keep(&self.runtime(on_cpython, environment)?).ask(&script.request("describe", self.owner))?;
        for function in reply.items("functions").iter().map(Value::to_string) {
            let name = namespace.map_or_else(|| function.clone(), |namespace| format!("{namespace}.{function}"));
            self.names.insert(name, Entry::Function { script: Arc::clone(&script), function, on_cpython });
        }
        Ok(())
    }

    pub fn register_jar(&mut self, path: &str, environment: &Environment) -> Result<()> {
        self.jars.extend(jvm::jars(path, environment)?);
        Ok(())
    }

    /// Names something that another provider binds.
    pub fn insert(&mut self, name: &str, home: Home) {
        self.names.insert(name.to_owned(), Entry::Other(home));
    }

    /// The runtime's pool, which now lasts as long as the registry.
    pub fn keep(&self, runtime: &Runtime) -> Arc<Pool> {
        Target::provide();
        let (pool, mut pools) = (Pool::of(runtime), self.pools.lock());
        if !pools.iter().any(|kept| Arc::ptr_eq(kept, &pool)) {
            pools.push(Arc::clone(&pool));
        }
        pool
    }

    /// What the functions that are bound so far need on another machine.
    pub fn packing_list(&self) -> PackingList {
        let script =
            |entry: &Entry| if let Entry::Function { script, .. } = entry { Some(script.path.clone()) } else { None };
        let scripts: BTreeSet<_> = self.names.values().filter_map(script).collect();
        let likely = scripts.iter().flat_map(|script| imports::beside(script.as_ref())).collect();
        let files = self.pools.lock().iter().flat_map(|pool| pool.files()).collect();
        PackingList { owner: self.owner, files, likely }
    }

    /// Tells the functions that have run that their job is over, which can still fail it.
    pub fn finish_job(&self) -> Result<()> {
        self.pools.lock().iter().try_for_each(|pool| pool.finish_job())
    }

    /// Lets the workers finish and exit. Others start if there is more to do.
    pub fn dismiss_workers(&self) {
        self.pools.lock().iter().for_each(|pool| pool.dismiss());
    }

    /// What is registered now, to be run under these settings.
    pub fn directory(&self, environment: Environment) -> Arc<dyn Directory> {
        Arc::new(Snapshot { registry: self.clone(), environment })
    }

    fn runtime(&self, on_cpython: bool, environment: &Environment) -> Result<Runtime> {
        let kind = if on_cpython {
            Kind::Python(python::Setup::new(environment))
        } else {
            Kind::Java(jvm::Setup::new(environment, &self.jars)?)
        };
        Runtime::new(kind, environment)
    }
}

fn read(path: &str, language: &str, environment: &Environment) -> Result<Script> {
    let unreadable = |error: pigiron_storage::Error| match error {
        pigiron_storage::Error::MissingInput { .. } => Failure::new("there is no such file"),
        other => Failure::new(other.to_string()),
    };
    let failed = |cause: std::io::Error| Failure::new(cause.to_string());
    let here = std::env::current_dir().map_err(failed)?;
    let path = pigiron_storage::resolve(&here.to_string_lossy(), path).map_err(unreadable)?;
    let mut source = Vec::new();
    environment.access.read(&path, None).map_err(unreadable)?.read_to_end(&mut source).map_err(failed)?;
    Ok(Script { language: language.to_owned(), path: path.to_string_lossy().into_owned(), source })
}

struct Snapshot {
    registry: Registry,
    environment: Environment,
}

impl Snapshot {
    fn home(&self, target: Result<Option<Target>>) -> Result<Option<Home>, String> {
        let kept = |target: Target| {
            self.registry.keep(&target.runtime);
            target.home()
        };
        target.and_then(|target| target.map(kept).transpose()).map_err(|failure| failure.message)
    }
}

impl Directory for Snapshot {
    fn named(&self, name: &str) -> Result<Option<Home>, String> {
        match self.registry.names.get(name).cloned() {
            None => Ok(None),
            Some(Entry::Other(home)) => Ok(Some(home)),
            Some(Entry::Function { script, function, on_cpython }) => {
                let runtime = self.registry.runtime(on_cpython, &self.environment);
                self.home(runtime.map(|runtime| Some(Target { runtime, item: Item::Script { script, function } })))
            }
        }
    }

    fn class(&self, name: &str) -> Result<Option<Home>, String> {
        self.home(jvm::find_class(name, &self.environment, &self.registry.jars))
    }

    fn names(&self) -> Vec<String> {
        self.registry.names.keys().cloned().collect()
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.registry.names.keys()).finish()
    }
}
