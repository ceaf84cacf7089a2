//! The commands of a cluster, and the one that `-x cluster_local` starts for a single run.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, io, thread};

use bytesize::ByteSize;
use pigiron::{Settings, Status};
use pigiron_cluster::{Client, Keys, Member, USUAL_SCHEDULER, executor, scheduler};
use pigiron_storage::Scratch;
use pigiron_udf::Process;

use crate::launch::show;
use crate::options::Options;
use crate::{Refusal, properties, say};

const LOCAL_EXECUTORS: usize = 2;
const ANY_LOCAL_PORT: &str = "127.0.0.1:0";
/// Starts each line of a daemon's log, before the time.
const LOG_MARK: char = '[';

fn refused(error: impl ToString) -> Refusal {
    Refusal::new(Status::IoError, error.to_string())
}

fn log(message: &str) {
    say(&format!("{LOG_MARK}{:.3}] {message}", jiff::Timestamp::now()));
}

pub fn make_certificates(operands: &[String]) -> Result<Status, Refusal> {
    let [folder] = operands else {
        return Err(Refusal::new(Status::IllegalArguments, "this command is `pigiron certificates FOLDER`"));
    };
    Keys::create(folder.as_ref()).map_err(refused)?;
    show(&format!(
        "Copy {folder} to each machine, and keep it secret: whoever has it can run commands on the cluster.\n"
    ))
}

pub fn run_scheduler(options: &Options) -> Result<Status, Refusal> {
    let keys = Keys::for_a_daemon(properties::gather(options)?.certificates()).map_err(refused)?;
    scheduler::run(options.listen.as_deref().unwrap_or(USUAL_SCHEDULER), &keys, log).map_err(refused)?;
    Ok(Status::Success)
}

pub fn run_executor(options: &Options) -> Result<Status, Refusal> {
    let settings = properties::gather(options)?;
    let (cores, memory) = settings.resources().map_err(refused)?;
    let options = executor::Options {
        scheduler: settings.scheduler().to_owned(),
        listen: options.listen.as_deref().unwrap_or(ANY_LOCAL_PORT).to_owned(),
        advertise: options.advertise.clone(),
        cores,
        memory,
    };
    executor::run(&options, &Keys::for_a_daemon(settings.certificates()).map_err(refused)?, log).map_err(refused)?;
    Ok(Status::Success)
}

pub fn list_executors(options: &Options) -> Result<Status, Refusal> {
    let settings = properties::gather(options)?;
    let client = Keys::read(settings.certificates()).and_then(|keys| Client::new(settings.scheduler(), &keys));
    let line = |Member { host, port, cores, memory, finished_tasks, .. }: Member| {
        format!("{host}:{port}\t{cores}\t{}\t{finished_tasks}\n", ByteSize(memory as u64))
    };
    let mut lines: Vec<_> =
        client.and_then(|client| client.members()).map_err(refused)?.into_iter().map(line).collect();
    lines.sort();
    show(&format!("executor\tcores\tmemory\ttasks\n{}", lines.concat()))
}

/// Its processes end, and its files go, when it is dropped.
pub struct LocalCluster {
    _daemons: Vec<Process>,
    _folder: Scratch,
}

impl LocalCluster {
    /// The executors share the threads and the memory that the run would have had. The settings then name it.
    pub fn start(settings: &mut Settings) -> Result<Self, Refusal> {
        let failed = |cause: io::Error| refused(format!("cannot start a local cluster: {cause}"));
        let folder = Scratch::new().map_err(failed)?;
        let certificates = folder.path().join("certificates");
        Keys::create(&certificates).map_err(refused)?;
        let start = |arguments: &[&str]| Daemon::start(folder.path(), &certificates, arguments).map_err(failed);
        let (scheduler, address) = start(&["scheduler", "--listen", ANY_LOCAL_PORT])?.ready().map_err(failed)?;
        let (cores, memory) = settings.resources().map_err(refused)?;
        let cores = format!("-Dpigiron.threads={}", cores.div_ceil(LOCAL_EXECUTORS));
        let memory = (memory / LOCAL_EXECUTORS).max(pigiron_engine::LEAST_MEMORY_LIMIT).to_string();
        let executors = (0..LOCAL_EXECUTORS)
            .map(|_| start(&["executor", "--scheduler", &address, &cores, "--memory-limit", &memory]));
        let mut daemons = Vec::new();
        for executor in executors.collect::<Result<Vec<_>, _>>()? {
            daemons.push(executor.ready().map_err(failed)?.0);
        }
        daemons.push(scheduler);
        settings.set("pigiron.scheduler", &address).map_err(refused)?;
        settings.set("pigiron.certificates", &certificates.to_string_lossy()).map_err(refused)?;
        Ok(Self { _daemons: daemons, _folder: folder })
    }
}

struct Daemon(Process);

impl Daemon {
    fn start(folder: &Path, certificates: &Path, arguments: &[&str]) -> io::Result<Self> {
        let mut command = Command::new(env::current_exe()?);
        command.args(arguments).arg("--certificates").arg(certificates).env("TMPDIR", folder);
        command.stdin(Stdio::null()).stdout(io::stderr()).stderr(Stdio::piped());
        Process::spawn(command).map(Self)
    }

    /// Waits for the first line of its log, and gives the last word of that. What users' code prints is passed on.
    fn ready(mut self) -> io::Result<(Process, String)> {
        let said = self.0.child.stderr.take().map(|said| BufReader::new(said).split(b'\n'));
        let mut lines =
            said.into_iter().flatten().map_while(Result::ok).map(|line| String::from_utf8_lossy(&line).into_owned());
        let is_logged = |line: &str| {
            line.strip_prefix(LOG_MARK)
                .and_then(|rest| rest.split_once(']'))
                .is_some_and(|(time, _)| time.parse::<jiff::Timestamp>().is_ok())
        };
        let first = lines.next().unwrap_or_else(|| "a daemon has ended".to_owned());
        if !is_logged(&first) {
            return Err(io::Error::other(first));
        }
        thread::Builder::new().spawn(move || lines.filter(|line| !is_logged(line)).for_each(|line| say(&line)))?;
        Ok((self.0, first.rsplit(' ').next().unwrap_or_default().to_owned()))
    }
}
