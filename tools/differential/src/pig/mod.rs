//! The real Apache Pig: a case in, what Pig does with it out.

mod cause;
mod install;
mod jvm;

use std::fs;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use pigiron_cases::{Case, Expect, Outcome};

pub use cause::Cause;
use install::{Install, digest};
use jvm::Jvm;

/// Runs cases from any number of threads. Nothing is downloaded or started until an answer is needed.
pub struct Pig {
    install: Install,
    class_path: Mutex<Option<String>>,
    idle: Mutex<Vec<Jvm>>,
}

impl Pig {
    /// The Pig in `home`, or else the one that Maven provides.
    pub fn new(home: Option<PathBuf>) -> Result<Self> {
        Ok(Self { install: Install::new(home)?, class_path: Mutex::default(), idle: Mutex::default() })
    }

    pub fn run(&self, case: &Case) -> Result<Outcome> {
        let idle = lock(&self.idle).pop();
        let mut jvm = idle.map_or_else(|| self.start_jvm(), Ok)?;
        let outcome = jvm.run(case)?;
        if jvm.is_reusable() {
            lock(&self.idle).push(jvm);
        }
        Ok(outcome)
    }

    /// Like [`Self::run`], but each answer is kept on disk under a digest of the case.
    pub fn run_cached(&self, case: &Case) -> Result<Outcome> {
        let folder = self.install.folder().join("answers");
        let question = serde_json::to_string(&(&case.script, &case.args, &case.files, &case.outputs))?;
        let path = folder.join(digest([question.as_bytes()]));
        if path.exists() {
            return Ok(serde_json::from_slice(&fs::read(path)?)?);
        }
        let outcome = self.run(case)?;
        if !outcome.timed_out {
            fs::create_dir_all(&folder)?;
            let file = tempfile::NamedTempFile::new_in(&folder)?;
            fs::write(&file, serde_json::to_vec(&outcome)?)?;
            file.persist(path)?;
        }
        Ok(outcome)
    }

    fn start_jvm(&self) -> Result<Jvm> {
        let mut known = lock(&self.class_path);
        let class_path = known.take().map_or_else(|| self.install.class_path(), Ok)?;
        Jvm::start(known.insert(class_path))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The answer that a run of Pig sets. How far a failed run got is no part of it.
pub fn expectation(outcome: &Outcome) -> Expect {
    if outcome.status == Some(0) {
        Expect { fails: false, stdout: Some(outcome.stdout.clone()), outputs: outcome.paths.clone() }
    } else {
        Expect { fails: true, ..Expect::default() }
    }
}
