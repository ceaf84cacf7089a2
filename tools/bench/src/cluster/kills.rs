//! TPC-H on S3, with each executor in a network namespace of its own; and again, with one lost at a random moment.

use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, anyhow};
use pigiron_cases::Daemon;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use super::Site;
use super::machines::Machines;
use crate::job::{Engine, Job, Suite};
use crate::{process, report, tpch};

const KILLS: usize = 20;
/// In one run of so many the cable is pulled first, so that the others hear nothing of the end.
const RUNS_FOR_A_SILENCE: usize = 4;
const S3_PORT: u16 = 9000;
const DUMMY: &str = "dummy-key";
const SEED: u64 = 1;
const TIME_LIMIT: Duration = Duration::from_secs(600);

struct Rig<'a> {
    site: &'a Site,
    suite: &'a Suite,
    machines: &'a Machines,
    scheduler: String,
}

pub fn run(site: &Site, options: &tpch::Options) -> Result<bool> {
    let (suite, machines, hub) = (tpch::expert_suite(options)?, Machines::new(3)?, Machines::host(0));
    let disk = site.folder.join("s3");
    fs::create_dir_all(disk.join("bucket"))?;
    let mut s3 = Command::new("env");
    s3.args(machines.on(0)).args(["minio", "server", "--address", &format!("{hub}:{S3_PORT}")]).arg(disk);
    s3.envs([
        ("MINIO_ROOT_USER", DUMMY),
        ("MINIO_ROOT_PASSWORD", DUMMY),
        ("MINIO_BROWSER", "off"),
        ("MINIO_UPDATE", "off"),
    ]);
    let _s3 = Daemon::start(s3.env("HOME", &site.folder))?;
    let scheduler = format!("{hub}:50050");
    let _scheduler = Daemon::start(&mut site.command(&machines.on(0), &["scheduler", "--listen", &scheduler]))?;
    let rig = Rig { site, suite: &suite, machines: &machines, scheduler };
    for table in &suite.tables {
        rig.command(&format!("copyFromLocal {} s3://bucket/data/{}.tbl;", table.path.display(), table.name))?;
    }
    let mut executors = [Some(rig.executor(0)?), Some(rig.executor(1)?)];

    let mut usual = Vec::new();
    for job in &suite.jobs {
        usual.push(rig.time(job)?.min(rig.time(job)?));
        eprintln!("{} {:.3} s", job.name, usual[usual.len() - 1]);
    }
    let mut columns = ["Script", "Loss", "At", "Usual", "Took", "Time lost"].map(|title| vec![title.to_owned()]);
    let mut random = StdRng::seed_from_u64(SEED);
    for kill in 0..KILLS {
        let (place, victim) = (random.random_range(0..usual.len()), random.random_range(0..executors.len()));
        let (job, usual, is_silent) = (&suite.jobs[place], usual[place], (kill + 1) % RUNS_FOR_A_SILENCE == 0);
        let moment = random.random_range(0.05..0.9) * usual;
        let took = thread::scope(|scope| {
            let running = scope.spawn(|| rig.time(job));
            thread::sleep(Duration::from_secs_f64(moment));
            machines.plug(victim + 1, !is_silent)?;
            executors[victim] = None;
            running.join().map_err(|_| anyhow!("a run panicked"))?
        })?;
        machines.plug(victim + 1, true)?;
        executors[victim] = Some(rig.executor(victim)?);
        let words = [job.name.clone(), if is_silent { "unplugged" } else { "killed" }.to_owned()];
        let cells = words.into_iter().chain([moment, usual, took, took - usual].map(|seconds| format!("{seconds:.2}")));
        columns.iter_mut().zip(cells).for_each(|(column, cell)| column.push(cell));
    }
    println!("### {}, on S3 with an executor lost\n\n{}", suite.title, report::lay_out(&columns));
    println!(
        "Seconds. All {} scripts gave the right answer, and so did each of these runs. {}.",
        usual.len(),
        report::hardware()
    );
    Ok(true)
}

impl Rig<'_> {
    fn executor(&self, number: usize) -> Result<Daemon> {
        let listen = format!("{}:0", Machines::host(number + 1));
        self.site.executor(&self.machines.on(number + 1), number, &self.scheduler, &listen)
    }

    fn driver(&self) -> Command {
        let mut driver = self.site.command(&self.machines.on(0), &["-x", "cluster", "--scheduler", &self.scheduler]);
        driver.arg(format!("-Dfs.s3a.endpoint=http://{}:{S3_PORT}", Machines::host(0)));
        driver.args(["access", "secret"].map(|key| format!("-Dfs.s3a.{key}.key={DUMMY}")));
        driver
    }

    fn command(&self, text: &str) -> Result<()> {
        process::stdout_of(self.driver().args(["-e", text])).map(drop)
    }

    /// Fails unless the answer is right.
    fn time(&self, job: &Job) -> Result<f64> {
        let (name, mut command) = (format!("out-{:x}", rand::random::<u64>()), self.driver());
        command.args(["-p", "data=s3://bucket/data"]);
        let numbers = self.suite.parameters.iter().map(|(name, value)| format!("{name}={value}"));
        numbers.chain([format!("out=s3://bucket/{name}")]).for_each(|parameter| _ = command.args(["-p", &parameter]));
        let cost =
            process::measure(command.arg(&job.scripts[&Engine::Pigiron]), TIME_LIMIT).context(job.name.clone())?;
        let copy = self.site.folder.join(&name);
        self.command(&format!("copyToLocal s3://bucket/{name} {};", copy.display()))?;
        job.answers.iter().try_for_each(|answer| answer.check(&copy)).context(job.name.clone())?;
        Ok(cost.seconds)
    }
}
