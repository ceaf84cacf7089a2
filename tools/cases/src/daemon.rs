//! A scheduler or an executor that a test or a benchmark has started. Dropping it kills it, with no warning.

use std::fs::{self, File};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

const PATIENCE: Duration = Duration::from_secs(120);

pub struct Daemon {
    child: Child,
    log: NamedTempFile,
}

/// Fails if it does not come true in good time.
pub fn wait_until(what: &str, mut is_true: impl FnMut() -> bool) -> Result<()> {
    let start = Instant::now();
    while !is_true() {
        ensure!(start.elapsed() < PATIENCE, "waited in vain until {what}");
        thread::sleep(Duration::from_millis(5));
    }
    Ok(())
}

impl Daemon {
    /// Returns once it has written a line: that it is ready, or why it is not.
    pub fn start(command: &mut Command) -> Result<Self> {
        let log = NamedTempFile::new()?;
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::options().append(true).open(log.path())?);
        let daemon = Self { child: command.spawn().with_context(|| format!("cannot run {command:?}"))?, log };
        wait_until("a daemon has started", || daemon.log().contains('\n')).map(|()| daemon)
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log.path()).unwrap_or_default()).into_owned()
    }

    /// The one that it listens on.
    pub fn address(&self) -> Result<String> {
        let log = self.log();
        let is_address = |word: &&str| word.parse::<std::net::SocketAddr>().is_ok();
        Ok(log
            .split_whitespace()
            .find(is_address)
            .with_context(|| format!("a daemon has no address: {log}"))?
            .to_owned())
    }

    /// The job of each task that it has finished.
    pub fn finished_tasks(&self) -> Vec<String> {
        let job = |line: &str| Some(line.split_once("a task of job ")?.1.split_once(" took ")?.0.to_owned());
        self.log().lines().filter_map(job).collect()
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
