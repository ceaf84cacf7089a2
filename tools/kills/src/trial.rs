//! One job in a folder of its own: runs it whole to learn its outputs, and then judges runs that are cut short.

use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Result, bail, ensure};
use tempfile::TempDir;

const ROWS: u64 = 30_000;
const OUTPUTS: [&str; 2] = ["out", "other/day"];
const SORT: &str = "rows = LOAD '$input' AS (id:long, key:int, text:chararray); rows = ORDER rows BY id PARALLEL 40;";

pub struct Job {
    pub name: &'static str,
    stores: &'static str,
    has_old_output: bool,
}

impl Job {
    pub const fn fresh(name: &'static str, stores: &'static str) -> Self {
        Self { name, stores, has_old_output: false }
    }

    pub const fn replacing(name: &'static str, stores: &'static str) -> Self {
        Self { name, stores, has_old_output: true }
    }
}

/// The files at any depth of a folder, with their bytes, or none if there is no folder.
type Contents = Option<BTreeMap<PathBuf, Vec<u8>>>;

pub struct Stage<'a> {
    pigiron: &'a Path,
    job: &'a Job,
    folder: TempDir,
    old: Vec<Contents>,
    new: Vec<Contents>,
    /// Of the latest whole run, so that the moments follow the machine's load.
    time: Duration,
}

impl<'a> Stage<'a> {
    pub fn new(pigiron: &'a Path, job: &'a Job) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let mut stage = Self { pigiron, job, folder, old: Vec::new(), new: Vec::new(), time: Duration::ZERO };
        let row = |number: u64| format!("{}\t{}\t{number:0150}\n", number.wrapping_mul(7919) % ROWS, number % 50);
        fs::write(stage.path("old.txt"), (0..ROWS / 100).map(row).collect::<String>())?;
        fs::write(stage.path("new.txt"), (0..ROWS).map(row).collect::<String>())?;
        fs::write(stage.path("job.pig"), format!("{SORT}\n{}", job.stores))?;
        ["tmp", "other"].iter().try_for_each(|name| fs::create_dir(stage.path(name)))?;
        stage.reset()?;
        stage.old = stage.outputs()?;
        stage.time = stage.run("new.txt")?;
        stage.new = stage.outputs()?;
        Ok(stage)
    }

    /// Signals a run after that `share` of its usual time, and then runs it again. Gives what the outputs were and how
    /// long it took to stop, unless it ended by itself.
    pub fn kill(&mut self, signal: &str, share: f64) -> Result<Option<(String, Duration)>> {
        self.reset()?;
        let mut child = self.command("new.txt").spawn()?;
        thread::sleep(self.time.mul_f64(share));
        let signalled = Instant::now();
        Command::new("sh").arg("-c").arg(format!("kill -s {signal} {}", child.id())).status()?;
        let (status, stopping) = (child.wait()?, signalled.elapsed());
        ensure!(status.success() || status.signal().is_some(), "it failed by itself: {status}");
        let left = self.judge()?;
        ensure!(signal == "KILL" || self.leftovers()?.is_empty(), "it left {:?}", self.leftovers()?);

        if !self.job.has_old_output {
            self.remove_outputs()?;
        }
        self.time = self.run("new.txt")?;
        ensure!(self.outputs()? == self.new, "running again gave another output");
        ensure!(self.leftovers()?.is_empty(), "running again left {:?}", self.leftovers()?);
        Ok(status.signal().map(|_| (left, stopping)))
    }

    fn judge(&self) -> Result<String> {
        let mut states = Vec::new();
        for (at, found) in self.outputs()?.into_iter().enumerate().filter(|(at, _)| self.new[*at].is_some()) {
            states.push(match found {
                None if self.job.stores.contains("-overwrite") => bail!("the old output is lost"),
                None => "absent",
                found if found == self.old[at] => "old",
                found if found == self.new[at] => "new",
                Some(files) => bail!("{} is partial, with {} files", OUTPUTS[at], files.len()),
            });
        }
        Ok(states.join(" and "))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn command(&self, input: &str) -> Command {
        let mut command = Command::new(self.pigiron);
        command.args(["-p", &format!("input={input}"), "job.pig"]).stdin(Stdio::null());
        command.current_dir(&self.folder).env("TMPDIR", self.path("tmp")).env("HOME", self.path("tmp"));
        command
    }

    fn run(&self, input: &str) -> Result<Duration> {
        let start = Instant::now();
        let status = self.command(input).status()?;
        ensure!(status.success(), "a run that was left alone failed: {status}");
        Ok(start.elapsed())
    }

    fn reset(&self) -> Result<()> {
        self.remove_outputs()?;
        if self.job.has_old_output { self.run("old.txt").map(drop) } else { Ok(()) }
    }

    fn remove_outputs(&self) -> Result<()> {
        Ok(OUTPUTS.map(|name| self.path(name)).iter().filter(|path| path.exists()).try_for_each(fs::remove_dir_all)?)
    }

    fn outputs(&self) -> Result<Vec<Contents>> {
        OUTPUTS.map(|name| self.path(name)).iter().map(|path| path.exists().then(|| files(path)).transpose()).collect()
    }

    fn leftovers(&self) -> Result<Vec<PathBuf>> {
        let mut paths = [entries(self.folder.path())?, entries(&self.path("other"))?].concat();
        paths.retain(|path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")));
        Ok([paths, entries(&self.path("tmp"))?].concat())
    }
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect()
}

fn files(path: &Path) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
    if path.is_file() {
        return Ok([(path.to_owned(), fs::read(path)?)].into());
    }
    Ok(entries(path)?.iter().map(|entry| files(entry)).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}
