//! Runs a suite's jobs on each engine in turn, checks every result, and keeps each engine's best time.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::job::{self, Engine, Form, Job, Suite};
use crate::peers::Peers;
use crate::process::{self, Cost};
use crate::{apache_pig, workspace};

/// A peer's form that takes this many times as long as the fastest peer cannot decide the ratio, so it is not run again.
pub const OUT_OF_CONTENTION: f64 = 1.4;
/// A first run can take this many times as long as the next, as a virtual machine is slow to give out fresh memory.
const FIRST_RUN: f64 = 2.0;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The engines to run, with commas between them [default: all]
    #[arg(long, value_delimiter = ',')]
    engines: Vec<Engine>,
    /// Run only pigiron's scripts
    #[arg(long)]
    no_peers: bool,
    /// Take the best of this many runs
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Stop a run after this many seconds
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    time_limit: u64,
    /// Give each peer only the form of each job that was its fastest when all were last tried
    #[arg(long)]
    known_forms: bool,
    /// Have every engine write its results under this folder; one in memory keeps the disk out of the times
    #[arg(long, value_name = "FOLDER")]
    results_in: Option<PathBuf>,
    /// Start a peer afresh for each run, and count starting Python and importing it
    #[arg(long)]
    whole_process: bool,
    /// Also time pigiron on one core, through `taskset`
    #[arg(long)]
    one_core: bool,
    /// Also run each script through the library and the shell
    #[arg(long)]
    interfaces: bool,
    /// Also run each script in Apache Pig, once and with sixty times the time limit
    #[arg(long)]
    apache_pig: bool,
    #[command(flatten)]
    pub pig: apache_pig::Pig,
    #[command(flatten)]
    pub binary: workspace::Binary,
}

impl Options {
    fn admits(&self, engine: Engine) -> bool {
        let is_named = self.engines.contains(&engine);
        match engine {
            Engine::OneCore => is_named || self.one_core,
            Engine::Library | Engine::Shell => is_named || self.interfaces,
            Engine::ApachePig => is_named || self.apache_pig,
            _ => (is_named || self.engines.is_empty()) && !(self.no_peers && engine.is_peer()),
        }
    }
}

pub struct Results {
    pub title: String,
    pub runs: u32,
    /// Whether the peers' times include their start-up.
    pub whole_process: bool,
    /// The engines that ran, with their versions.
    pub engines: BTreeMap<Engine, String>,
    pub jobs: Vec<JobResult>,
}

#[derive(Default)]
pub struct JobResult {
    pub name: String,
    /// The best run of each engine that gave the right answer.
    pub best: BTreeMap<Engine, Run>,
    pub failures: Vec<Failure>,
}

#[derive(Clone, Copy)]
pub struct Run {
    pub mode: Option<&'static str>,
    pub cost: Cost,
}

pub struct Failure {
    pub engine: Engine,
    pub mode: Option<&'static str>,
    pub reason: String,
}

impl Results {
    pub fn pigiron_failed(&self) -> bool {
        let is_ours = |engine: Engine| !engine.is_peer() && engine != Engine::ApachePig;
        self.jobs.iter().flat_map(|job| &job.failures).any(|failure| is_ours(failure.engine))
    }
}

/// For each job, the mode of each peer's fastest form.
type KnownForms = BTreeMap<String, BTreeMap<Engine, String>>;

pub fn run(suite: &Suite, options: &Options) -> Result<Results> {
    let engines = |job| scripts_of(job).map(|(engine, _)| engine).chain(job.forms.iter().map(|form| form.engine));
    let chosen: BTreeSet<Engine> =
        suite.jobs.iter().flat_map(engines).filter(|&engine| options.admits(engine)).collect();
    ensure!(!chosen.is_empty(), "no job has any of the chosen engines");
    let pigiron = chosen.iter().any(|engine| !engine.is_peer()).then(|| options.binary.locate()).transpose()?;
    let library = chosen.contains(&Engine::Library).then(|| workspace::built(&["--example", "run"])).transpose()?;
    let mut contest = Contest { suite, options, library: library.unwrap_or_default(), peers: Peers::default() };
    let mut engines = BTreeMap::new();
    for &engine in &chosen {
        let version =
            if engine.is_peer() { contest.peers.version(engine)? } else { env!("CARGO_PKG_VERSION").to_owned() };
        engines.insert(engine, version);
    }
    for table in &suite.tables {
        // Warms the page cache.
        io::copy(&mut File::open(&table.path)?, &mut io::sink())?;
    }

    let known_path = suite.folder.join("fastest-forms.json");
    let mut known: KnownForms =
        if known_path.exists() { serde_json::from_str(&workspace::read(&known_path)?)? } else { KnownForms::new() };
    let mut jobs = Vec::new();
    for job in &suite.jobs {
        let fastest = known.entry(job.name.clone()).or_default();
        fastest.retain(|&engine, mode| job.forms.iter().any(|form| form.engine == engine && form.mode == mode));
        let forms = job.forms.iter().filter(|form| {
            let is_known_loser = fastest.get(&form.engine).is_some_and(|mode| mode != form.mode);
            chosen.contains(&form.engine) && !(options.known_forms && is_known_loser)
        });
        let scripts = scripts_of(job).filter(|(engine, _)| chosen.contains(engine));
        let ours =
            scripts.filter_map(|(engine, script)| Some(Entrant::Script { engine, binary: pigiron.as_ref()?, script }));
        let entrants = ours.chain(forms.map(Entrant::Peer));
        let result = contest.race(job, entrants);
        fastest.extend(result.best.iter().filter_map(|(&engine, run)| Some((engine, run.mode?.to_owned()))));
        jobs.push(result);
    }
    fs::write(known_path, serde_json::to_string_pretty(&known)?)?;
    Ok(Results { title: suite.title.clone(), runs: options.runs, whole_process: options.whole_process, engines, jobs })
}

/// A job's scripts, and the main one again for each other way of running it.
fn scripts_of(job: &Job) -> impl Iterator<Item = (Engine, &Path)> {
    let others = [Engine::OneCore, Engine::Library, Engine::Shell, Engine::ApachePig];
    let again = job.scripts.get(&Engine::Pigiron).map(|main| others.map(|engine| (engine, main)));
    let own = job.scripts.iter().map(|(&engine, script)| (engine, script));
    own.chain(again.into_iter().flatten()).map(|(engine, script)| (engine, script.as_path()))
}

enum Entrant<'a> {
    Script { engine: Engine, binary: &'a Path, script: &'a Path },
    Peer(&'a Form),
}

impl Entrant<'_> {
    fn engine_and_mode(&self) -> (Engine, Option<&'static str>) {
        match self {
            Self::Script { engine, .. } => (*engine, None),
            Self::Peer(form) => (form.engine, Some(form.mode)),
        }
    }
}

/// Names an engine and its mode in messages.
pub fn label(engine: Engine, mode: Option<&str>) -> String {
    mode.map_or_else(|| engine.name().to_owned(), |mode| format!("{} ({mode})", engine.name()))
}

struct Contest<'a> {
    suite: &'a Suite,
    options: &'a Options,
    /// The program that runs a script through the library, if that is timed.
    library: PathBuf,
    peers: Peers,
}

impl Contest<'_> {
    /// Each entrant has its runs one after another, so that all but the first find the machine as warm as they left
    /// it. One failure disqualifies.
    fn race<'e>(&mut self, job: &Job, entrants: impl Iterator<Item = Entrant<'e>>) -> JobResult {
        let mut result = JobResult { name: job.name.clone(), ..JobResult::default() };
        let (mut standings, mut fastest_peer) = (Vec::new(), f64::INFINITY);
        for entrant in entrants {
            let (engine, mode) = entrant.engine_and_mode();
            let cutoff = if engine.is_peer() { OUT_OF_CONTENTION * fastest_peer } else { f64::INFINITY };
            match self.best_run(job, &entrant, cutoff) {
                Ok(cost) => {
                    fastest_peer = if engine.is_peer() { fastest_peer.min(cost.seconds) } else { fastest_peer };
                    standings.push((entrant, cost));
                }
                Err(error) => {
                    eprintln!("{} {:<24} {error:#}", job.name, label(engine, mode));
                    result.failures.push(Failure { engine, mode, reason: format!("{error:#}") });
                }
            }
        }
        standings.sort_by(|(_, a), (_, b)| a.seconds.total_cmp(&b.seconds));
        for (entrant, cost) in standings {
            let (engine, mode) = entrant.engine_and_mode();
            result.best.entry(engine).or_insert(Run { mode, cost });
        }
        result
    }

    fn best_run(&mut self, job: &Job, entrant: &Entrant, cutoff: f64) -> Result<Cost> {
        let ((engine, mode), mut best) = (entrant.engine_and_mode(), Cost { seconds: f64::INFINITY, peak_bytes: None });
        for run in 0..if engine == Engine::ApachePig { 1 } else { self.options.runs } {
            let cost = self.attempt(job, entrant)?;
            eprintln!("{} {:<24} {:.3} s", job.name, label(engine, mode), cost.seconds);
            best = Cost { seconds: best.seconds.min(cost.seconds), peak_bytes: best.peak_bytes.max(cost.peak_bytes) };
            if best.seconds > cutoff * if run == 0 { FIRST_RUN } else { 1.0 } {
                break;
            }
        }
        Ok(best)
    }

    fn attempt(&mut self, job: &Job, entrant: &Entrant) -> Result<Cost> {
        let scratch = match &self.options.results_in {
            Some(folder) => tempfile::tempdir_in(std::path::absolute(folder)?)?,
            None => workspace::scratch()?,
        };
        let output = scratch.path().join("result.tbl");
        let limit = Duration::from_secs(self.options.time_limit);
        let (cost, result) = match *entrant {
            Entrant::Script { engine, binary, script } => {
                let run = |engine, script: &Path, data: &Path, output: &Path| {
                    let limit = if engine == Engine::ApachePig { 60 * limit } else { limit };
                    process::measure(self.command(engine, binary, script, [data, output])?.current_dir(&scratch), limit)
                };
                let cost = run(engine, script, &self.suite.folder, &output)?;
                let (read_back, text) = (job::read_back_script(script), scratch.path().join("read-back"));
                if read_back.exists() {
                    run(Engine::Pigiron, &read_back, &output, &text)?;
                }
                (cost, if read_back.exists() { text } else { output })
            }
            Entrant::Peer(form) if self.options.whole_process => {
                (self.peers.run_afresh(self.suite, form, &output, limit)?, output)
            }
            Entrant::Peer(form) => (self.peers.run(self.suite, form, &output, limit)?, output),
        };
        job.answers.iter().try_for_each(|answer| answer.check(&result))?;
        Ok(cost)
    }

    fn command(&self, engine: Engine, pigiron: &Path, script: &Path, [data, output]: [&Path; 2]) -> Result<Command> {
        let paths = [format!("data={}", data.display()), format!("out={}", output.display())];
        let numbers = self.suite.parameters.iter().map(|(name, value)| format!("{name}={value}"));
        let parameters = paths.into_iter().chain(numbers);
        let mut command = match engine {
            Engine::ApachePig => self.options.pig.command()?,
            Engine::OneCore => Command::new("taskset"),
            Engine::Shell => Command::new("sh"),
            Engine::Library => Command::new(&self.library),
            _ => Command::new(pigiron),
        };
        match engine {
            Engine::OneCore => _ = command.args(["--cpu-list", "0"]).arg(pigiron),
            Engine::Shell => _ = command.args(["-c", r#"exec "$@" < "$0""#]).arg(script).arg(pigiron),
            _ => {}
        }
        match engine {
            Engine::Library => command.args(parameters),
            _ => command.args(["-x", "local"]).args(parameters.flat_map(|parameter| ["-p".to_owned(), parameter])),
        };
        command.args((engine != Engine::Shell).then_some(script));
        Ok(command)
    }
}
