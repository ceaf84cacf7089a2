//! Runs a command on a case in a temporary folder: a [`Case`] in, an [`Outcome`] out.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use wait_timeout::ChildExt;

use crate::{Case, Outcome};

/// A command that runs Pig Latin, called as `PROGRAM -x local [args] [the case's args] script.pig`.
#[derive(Clone, Debug)]
pub struct Runner {
    program: PathBuf,
    args: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
    time_limit: Duration,
}

impl Runner {
    /// `program` is an absolute path or a name on `PATH`, since each case has its own working folder.
    pub fn new(program: impl Into<PathBuf>) -> Self {
        Self {
            program: program.into(),
            args: Vec::new(),
            environment: Vec::new(),
            time_limit: Duration::from_secs(120),
        }
        .env("TZ", "UTC")
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    pub fn time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit, ..self }
    }

    pub fn run(&self, case: &Case) -> Result<Outcome> {
        let scratch = tempfile::tempdir()?;
        let [folder, stdout, stderr] = ["work", "stdout", "stderr"].map(|name| scratch.path().join(name));
        fs::create_dir(&folder)?;
        let mut child = Command::new(&self.program)
            .args(["-x", "local"])
            .args(&self.args)
            .args(case.lay_out(&folder)?)
            .envs(self.environment.iter().cloned())
            .current_dir(&folder)
            .stdin(Stdio::null())
            .stdout(File::create(&stdout)?)
            .stderr(File::create(&stderr)?)
            .spawn()
            .with_context(|| format!("cannot start {}", self.program.display()))?;
        match child.wait_timeout(self.time_limit)? {
            Some(status) => case.gather(&folder, status.code(), &stdout, &stderr),
            None => {
                child.kill()?;
                child.wait()?;
                Ok(Outcome { timed_out: true, ..Outcome::default() })
            }
        }
    }
}
