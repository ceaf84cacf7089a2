//! Runs the other engines: a form of a job in, its result file and its time out.
//!
//! Each peer lives in a Python process of its own (`bench/peers`), which answers one line of JSON with another and
//! does its own timing, so that starting Python and importing the engine are not counted.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fs, slice};

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;
use serde_json::json;

use crate::answer::{Answer, Expected, Tolerance};
use crate::digest::Digest;
use crate::job::{ColumnType, Engine, Form, Suite, Table};
use crate::process::{self, Cost};
use crate::workspace;

/// An answer of more bytes is kept only as a digest.
const LARGE_ANSWER: u64 = 4_000_000;

/// The peers' processes, each started when it is first needed.
#[derive(Default)]
pub struct Peers {
    workers: BTreeMap<Engine, Worker>,
}

impl Peers {
    /// Starts a peer unless it is running, and returns its version.
    pub fn version(&mut self, engine: Engine) -> Result<String> {
        let worker = self.take(engine)?;
        Ok(self.workers.entry(engine).or_insert(worker).version.clone())
    }

    /// Has a peer write a job's result to the file `output`.
    pub fn run(&mut self, suite: &Suite, form: &Form, output: &Path, limit: Duration) -> Result<Cost> {
        let task = json!({
            "tables": suite.tables,
            "parameters": suite.parameters,
            "mode": form.mode,
            "program": form.program,
            "output": output,
        });
        // A worker that hangs or dies is not put back, so the next run gets a new one.
        let mut worker = self.take(form.engine)?;
        writeln!(worker.tasks, "{task}")?;
        let reply = worker.replies.recv_timeout(limit).map_err(|error| match error {
            RecvTimeoutError::Timeout => anyhow!("stopped after {limit:?}"),
            RecvTimeoutError::Disconnected => anyhow!("its process died"),
        })?;
        self.workers.insert(form.engine, worker);
        match serde_json::from_str(&reply)? {
            Reply::Seconds(seconds) => Ok(Cost { seconds, peak_bytes: None }),
            Reply::Error(message) => bail!(message),
        }
    }

    /// Like [`Self::run`], in a new process whose start is timed too.
    pub fn run_afresh(&mut self, suite: &Suite, form: &Form, output: &Path, limit: Duration) -> Result<Cost> {
        self.workers.remove(&form.engine);
        let start = Instant::now();
        self.run(suite, form, output, limit).map(|cost| Cost { seconds: start.elapsed().as_secs_f64(), ..cost })
    }

    /// What DuckDB makes of `sql`, in decimal arithmetic. It is worked out once and kept beside the data.
    pub fn reference_answer(&mut self, suite: &Suite, name: &str, sql: String, sorted_by: &[usize]) -> Result<Answer> {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(&sql);
        let path = suite.folder.join(format!("answers/{name}-{hash:016x}.tbl"));
        let digest = path.with_extension("json");
        if !digest.exists() {
            workspace::make_once(&path, |draft| {
                eprintln!("Working out the answer to {name} with DuckDB");
                let form = Form { engine: Engine::DuckDb, mode: "exact", program: sql };
                self.run(suite, &form, draft, Duration::MAX).map(drop).context("DuckDB gave no answer")
            })?;
            if path.metadata()?.len() > LARGE_ANSWER {
                let text = serde_json::to_string(&Digest::of_answer(slice::from_ref(&path), sorted_by)?)?;
                workspace::make_once(&digest, |draft| Ok(fs::write(draft, text)?))?;
                fs::remove_file(&path)?;
            }
        }
        if digest.exists() {
            return Ok(Answer::Large(serde_json::from_str(&workspace::read(&digest)?)?));
        }
        Ok(Answer::Rows(Expected {
            source: "DuckDB's answer",
            text: workspace::read(&path)?,
            sorted_by: sorted_by.to_vec(),
            tolerance: Tolerance::ROUNDING,
            damaged_column: None,
        }))
    }

    /// One of the suite's tables as the file `path`, which DuckDB writes once in the format of its extension.
    pub fn convert(&mut self, suite: &Suite, table: &Table, path: &Path) -> Result<Table> {
        let columns: Vec<_> =
            table.columns.iter().filter(|(_, kind)| !matches!(kind, ColumnType::End)).cloned().collect();
        let names: Vec<_> = columns.iter().map(|(name, _)| name.as_str()).collect();
        let program = format!("SELECT {} FROM {}", names.join(", "), table.name);
        workspace::make_once(path, |draft| {
            eprintln!("Writing {} with DuckDB", path.display());
            let named = draft.with_extension(path.extension().unwrap_or_default());
            self.run(suite, &Form { engine: Engine::DuckDb, mode: "official", program }, &named, Duration::MAX)?;
            Ok(fs::rename(named, draft)?)
        })?;
        Ok(Table { name: table.name, path: path.to_owned(), columns })
    }

    fn take(&mut self, engine: Engine) -> Result<Worker> {
        self.workers.remove(&engine).map_or_else(|| Worker::start(engine), Ok)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Reply {
    Seconds(f64),
    Error(String),
}

struct Worker {
    process: Child,
    tasks: ChildStdin,
    replies: Receiver<String>,
    version: String,
}

impl Worker {
    fn start(engine: Engine) -> Result<Self> {
        let mut process =
            Command::new(if engine == Engine::Spark { python_with("requirements-spark.txt") } else { python() }?)
                .args(["-m", "peers", &engine.name().to_lowercase()])
                .current_dir(workspace::sources())
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()?;
        let (tasks, replies) = process.stdin.take().zip(process.stdout.take()).context("Python has no pipes")?;
        let mut worker = Self { process, tasks, replies: process::lines_of(replies), version: String::new() };
        worker.version = worker.replies.recv().ok().with_context(|| format!("{} did not start", engine.name()))?;
        Ok(worker)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // These fail only when the process has gone already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// The interpreter of a virtual environment that has the pinned peers, which are installed when the pins change.
pub fn python() -> Result<PathBuf> {
    python_with("requirements.txt")
}

fn python_with(pins: &str) -> Result<PathBuf> {
    let environment = workspace::generated().join("venv");
    let python = environment.join("bin/python");
    let (requirements, installed) = (workspace::sources().join(pins), environment.join(pins));
    if fs::read_to_string(&installed).ok() != Some(workspace::read(&requirements)?) {
        eprintln!("Installing the peers in {}", environment.display());
        process::stdout_of(Command::new("python3").args(["-m", "venv"]).arg(&environment))?;
        process::stdout_of(Command::new(&python).args(["-m", "pip", "install", "--requirement"]).arg(&requirements))?;
        fs::copy(requirements, installed)?;
    }
    Ok(python)
}
