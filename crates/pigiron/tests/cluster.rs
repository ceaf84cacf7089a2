//! Real daemons on loopback: a scheduler, and executors with one core each.

mod code;
mod plans;
mod recovery;
mod safety;

use std::collections::BTreeMap;
use std::process::Command;

use pigiron_cases::Daemon;

use crate::sandbox::{Ran, Sandbox};

/// With these, a few thousand rows are many tasks, and no kept result is brought to the driver.
const SMALL_PIECES: [&str; 3] = ["-Dpigiron.batch.rows=16", "-Dpigiron.split.bytes=256", "-Dpigiron.spill.bytes=4000"];

pub struct Cluster {
    pub executors: Vec<Daemon>,
    scheduler: Option<Daemon>,
    address: String,
    /// The daemons' own folder, which has no script's files.
    home: Sandbox,
}

impl Cluster {
    pub fn start() -> Self {
        Self::of(Sandbox::new())
    }

    pub fn of(home: Sandbox) -> Self {
        let mut cluster = Self::without_executors(home);
        cluster.add_executor();
        cluster.add_executor();
        cluster
    }

    fn without_executors(home: Sandbox) -> Self {
        home.pigiron(&["certificates", "keys"]).succeeds();
        home.write("tmp/.keep", "");
        let mut cluster = Self { executors: Vec::new(), scheduler: None, address: "127.0.0.1:0".to_owned(), home };
        cluster.start_scheduler();
        cluster
    }

    fn start_scheduler(&mut self) {
        let mut command = self.home.command(&["scheduler", "--certificates", "keys", "--listen", &self.address]);
        self.address = self.scheduler.insert(Daemon::start(&mut command).unwrap()).address().unwrap();
    }

    fn add_executor(&mut self) {
        self.add_executor_by(self.home.command(&[]));
    }

    fn add_executor_by(&mut self, mut pigiron: Command) {
        pigiron.args(["executor", "-Dpigiron.threads=1", "--memory-limit", "2G"]).args(self.options());
        self.executors.push(Daemon::start(pigiron.env("TMPDIR", self.home.path("tmp"))).unwrap());
    }

    pub fn options(&self) -> [String; 6] {
        let keys = self.home.path("keys").display().to_string();
        ["-x", "cluster", "--scheduler", &self.address, "--certificates", &keys].map(str::to_owned)
    }

    /// The command that runs the script as `job.pig`.
    fn command(&self, sandbox: &Sandbox, options: &[&str], script: &str) -> Command {
        sandbox.write("job.pig", script);
        let mut command = sandbox.command(options);
        command.args(self.options()).arg("job.pig");
        command
    }

    fn run(&self, sandbox: &Sandbox, options: &[&str], script: &str) -> Ran {
        sandbox.finish(&mut self.command(sandbox, options, script))
    }

    /// For each stage that the living executors have worked on, how many tasks they have finished; fewest first.
    fn stages(&self) -> Vec<usize> {
        let mut tasks = BTreeMap::<_, usize>::new();
        self.executors.iter().flat_map(Daemon::finished_tasks).for_each(|job| *tasks.entry(job).or_default() += 1);
        sorted(tasks.into_values())
    }
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.into_iter().collect();
    items.sort();
    items
}

/// Has `numbers.txt`, with each number below `count` and its remainder by 10.
fn with_numbers(count: usize) -> Sandbox {
    Sandbox::new().with("numbers.txt", &(0..count).map(|n| format!("{n}\t{}\n", n % 10)).collect::<String>())
}

const NUMBERS: &str = "numbers = LOAD 'numbers.txt' AS (n:long, digit:int);\n";
