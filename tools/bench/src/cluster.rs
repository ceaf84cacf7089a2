//! The cluster: TPC-H on one and on two executors beside Spark SQL, a tiny script beside Apache Pig, and [`kills`].

mod kills;
mod machines;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use pigiron_cases::Daemon;

use crate::job::{self, Engine};
use crate::{contest, process, report, startup, tpch, workspace};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    #[arg(value_enum, default_value = "speed")]
    part: Part,
    #[command(flatten)]
    suite: tpch::Options,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Part {
    /// TPC-H on two executors, on one, and in Spark SQL
    Speed,
    /// A three-line script on a warm cluster, beside Apache Pig
    Startup,
    /// TPC-H on S3 across network namespaces, and again with executors killed; needs root, `ip` and `minio`
    Kills,
}

const STARTUP_RUNS: u32 = 5;

/// Returns whether pigiron gave every answer.
pub fn run(Options { part, suite }: &Options, contest: &contest::Options) -> Result<bool> {
    let (pigiron, scratch) = (contest.binary.locate()?, workspace::scratch()?);
    let certificates = scratch.path().join("certificates");
    process::stdout_of(Command::new(&pigiron).arg("certificates").arg(&certificates))?;
    let site = Site { pigiron, certificates, folder: scratch.path().to_owned() };
    match part {
        Part::Speed => speed(&site, suite, contest),
        Part::Startup => {
            let (address, _daemons) = site.on_loopback(2)?;
            let certificates = site.certificates.display().to_string();
            let mode = ["-x", "cluster", "--scheduler", &address, "--certificates", &certificates];
            print!("{}", startup::measure(&site.pigiron, &mode, &contest.pig, STARTUP_RUNS)?);
            Ok(true)
        }
        Part::Kills => kills::run(&site, suite),
    }
}

struct Site {
    pigiron: PathBuf,
    certificates: PathBuf,
    /// For the daemons' own files.
    folder: PathBuf,
}

impl Site {
    /// pigiron, after the words of a command that runs another.
    fn command(&self, within: &[&str], arguments: &[&str]) -> Command {
        let mut command = Command::new("env");
        command.args(within).arg(&self.pigiron).args(arguments).arg("--certificates").arg(&self.certificates);
        command.env("TMPDIR", &self.folder);
        command
    }

    /// With one core to itself.
    fn executor(&self, within: &[&str], core: usize, scheduler: &str, listen: &str) -> Result<Daemon> {
        let core = core.to_string();
        let within = [within, &["taskset", "--cpu-list", &core]].concat();
        Daemon::start(
            &mut self
                .command(&within, &["executor", "--scheduler", scheduler, "--listen", listen, "--memory-limit", "8G"]),
        )
    }

    /// Gives the scheduler's address.
    fn on_loopback(&self, executors: usize) -> Result<(String, Vec<Daemon>)> {
        let scheduler = Daemon::start(&mut self.command(&[], &["scheduler", "--listen", "127.0.0.1:0"]))?;
        let address = scheduler.address()?;
        let executors = (0..executors).map(|core| self.executor(&[], core, &address, "127.0.0.1:0"));
        let daemons = executors.chain([Ok(scheduler)]).collect::<Result<_>>()?;
        Ok((address, daemons))
    }

    /// A copy of the script that runs on the cluster.
    fn script_for(&self, scheduler: &str, name: &str, script: &Path) -> Result<PathBuf> {
        let certificates = self.certificates.display();
        let settings = format!(
            "SET exectype cluster; SET pigiron.scheduler '{scheduler}'; SET pigiron.certificates '{certificates}';"
        );
        job::write_script(name, &format!("{settings}\n{}", workspace::read(script)?))
    }
}

fn speed(site: &Site, options: &tpch::Options, contest: &contest::Options) -> Result<bool> {
    let mut suite = tpch::spark_suite(options)?;
    let clusters = [(Engine::Pigiron, site.on_loopback(2)?), (Engine::OneExecutor, site.on_loopback(1)?)];
    for job in &mut suite.jobs {
        let script = job.scripts[&Engine::Pigiron].clone();
        for (engine, (scheduler, daemons)) in &clusters {
            let name = format!("{}-cluster-{}", job.name, daemons.len() - 1);
            job.scripts.insert(*engine, site.script_for(scheduler, &name, &script)?);
        }
    }
    let results = contest::run(&job::Suite { title: format!("{}, on two executors", suite.title), ..suite }, contest)?;
    print!("{}", report::markdown(&results));
    Ok(!results.pigiron_failed())
}
