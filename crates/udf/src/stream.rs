//! The processes of a STREAM: a command's description in; a running process to write to and to read from out.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{env, thread};

use parking_lot::Mutex;
use pigiron_storage::Access;
use serde::{Deserialize, Serialize};

use crate::Owner;
use crate::folder::{self, Files, Folder};
use crate::process::{Process, Stopper, ending};

/// How much of the end of its standard error a failed command's error shows.
const LAST_WORDS_BYTES: usize = 2000;
/// How long the children of a command that has exited may hold its standard error open before they are stopped.
const LINGERING: Duration = Duration::from_secs(2);

/// A command and the files around it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Program {
    /// For `bash`.
    pub line: String,
    pub environment: Vec<(String, String)>,
    /// The files that stand in for its standard input and output.
    pub input: Option<String>,
    pub output: Option<String>,
    /// More files that it writes.
    pub side_outputs: Vec<String>,
    /// Local files that it finds in its working folder.
    pub ship: Vec<String>,
    /// The same, as locations from `base`, each with `#name` if it gets another name.
    pub cache: Vec<String>,
    /// The folder under `_logs` for its standard error, and how many processes write theirs there.
    pub logs: Option<(String, usize)>,
    /// Where side outputs and logs go, each as a folder with a file for each process.
    pub side_folder: Option<PathBuf>,
    pub base: String,
    pub access: Access,
    pub owner: Owner,
}

#[derive(Debug)]
pub struct Fault {
    pub message: String,
    /// The end of the command's standard error.
    pub last_words: String,
}

type Result<T> = std::result::Result<T, Fault>;

pub type Lines = Box<dyn Read + Send>;

impl Fault {
    fn cannot(action: impl std::fmt::Display, cause: impl std::fmt::Display) -> Self {
        Self { message: format!("cannot {action}: {cause}"), last_words: String::new() }
    }
}

impl Program {
    /// Whether its processes are sure not to write the same file. Each has only its own folder to itself.
    pub fn may_run_at_once(&self) -> bool {
        self.own_files().all(|file| folder::plain_name(file).is_some())
    }

    /// Sets up the working folder of the process with this number.
    pub fn prepare(&self, number: usize) -> Result<Prepared> {
        let own = self.own_files().map(String::as_str).collect();
        let files = Files {
            shipped: &self.ship,
            cached: &self.cache,
            base: &self.base,
            access: &self.access,
            own,
            owner: self.owner,
        };
        let folder =
            Folder::new(&files).map_err(|cause| Fault { message: cause.message, last_words: String::new() })?;
        // Pig makes the program executable. If that is not allowed, bash says what is wrong.
        let first = self.line.split(' ').next().filter(|first| !first.starts_with('/'));
        _ = first.map(|first| folder::make_executable(&folder.path().join(first)));
        Ok(Prepared { folder, program: self.clone(), number })
    }

    fn own_files(&self) -> impl Iterator<Item = &String> {
        self.input.iter().chain(&self.output).chain(&self.side_outputs)
    }
}

pub struct Prepared {
    program: Program,
    folder: Folder,
    number: usize,
}

impl Prepared {
    /// The file that has to be written before the command starts, if it reads one.
    pub fn input_file(&self) -> Result<Option<Intake>> {
        let create = |name: &String| {
            let file = File::create(self.folder.path().join(name));
            let file = file.map_err(|cause| Fault::cannot(format!("write the command's `{name}`"), cause))?;
            Ok(Intake { file, process: None })
        };
        self.program.input.as_ref().map(create).transpose()
    }

    /// Gives the process, and those of its standard input and output that carry rows.
    pub fn start(self) -> Result<(Running, Option<Intake>, Option<Lines>)> {
        let failed = |cause| Fault::cannot(format!("start `{}` with bash", self.program.line), cause);
        let log = match &self.program.logs {
            Some((folder, limit)) if self.number < *limit => self.side_file(&format!("_logs/{folder}")),
            _ => Ok(None),
        };
        let log = log.map_err(|cause| Fault::cannot("write the command's log", cause))?;
        let mut process = Process::spawn(self.command()).map_err(failed)?;
        let (sender, last_words) = mpsc::channel();
        let errors = process.child.stderr.take();
        thread::Builder::new().spawn(move || errors.map(|errors| sender.send(relay(errors, log)))).map_err(failed)?;
        let input = process.child.stdin.take().map(|stdin| File::from(OwnedFd::from(stdin)));
        let held = Arc::new(Mutex::new(input.as_ref().map(File::try_clone).transpose().map_err(failed)?));
        let intake = input.map(|file| Intake { file, process: Some((process.stopper(), Arc::clone(&held))) });
        let lines = process.child.stdout.take().map(|stdout| Box::new(stdout) as Lines);
        Ok((Running { process, _input: held, last_words, prepared: self }, intake, lines))
    }

    fn command(&self) -> Command {
        let (Program { line, environment, input, output, .. }, folder) = (&self.program, self.folder.path());
        let mut path = env::var_os("PATH").map(|mut path| {
            path.push(":");
            path
        });
        path.get_or_insert_default().push(folder);
        let mut command = Command::new("bash");
        command.arg("-c").arg(format!("exec {line}")).current_dir(folder).envs(environment.clone());
        command.env("PATH", path.unwrap_or_default()).stderr(Stdio::piped());
        command.stdin(if input.is_some() { Stdio::null() } else { Stdio::piped() });
        command.stdout(if output.is_some() { io::stderr().into() } else { Stdio::piped() });
        command
    }

    /// This process's file in a folder of the side folder. Whatever the name says, it stays inside.
    fn side_file(&self, name: &str) -> io::Result<Option<File>> {
        let Some(mut folder) = self.program.side_folder.clone() else { return Ok(None) };
        folder.extend(Path::new(name).components().filter(|part| matches!(part, Component::Normal(_))));
        fs::create_dir_all(&folder)?;
        File::create(folder.join(format!("part-{:05}", self.number))).map(Some)
    }
}

/// Where a command's input is written. If it is dropped before it is closed, the command is killed without seeing the
/// input end, so that it cannot take a part for the whole.
pub struct Intake {
    file: File,
    process: Option<(Stopper, Held)>,
}

/// A copy of the pipe to a process, which keeps that open while the process is being killed.
type Held = Arc<Mutex<Option<File>>>;

impl Intake {
    /// False once the command has stopped reading, which is its right.
    pub fn offer(&mut self, text: &[u8]) -> Result<bool> {
        match self.file.write_all(text) {
            Err(cause) if cause.kind() == ErrorKind::BrokenPipe => Ok(false),
            written => written.map(|()| true).map_err(|cause| Fault::cannot("write the command's input", cause)),
        }
    }

    pub fn close(mut self) {
        if let Some((_, held)) = self.process.take() {
            held.lock().take();
        }
    }
}

impl Drop for Intake {
    fn drop(&mut self) {
        self.process.iter().for_each(|(stopper, _)| stopper.stop());
    }
}

pub struct Running {
    process: Process,
    /// After the process, so that it is dropped after it.
    _input: Held,
    last_words: Receiver<String>,
    prepared: Prepared,
}

/// Ends the process when it is dropped.
pub struct Leash(Stopper);

impl Drop for Leash {
    fn drop(&mut self) {
        self.0.stop();
    }
}

impl Running {
    pub fn leash(&self) -> Leash {
        Leash(self.process.stopper())
    }

    /// Waits for the command to succeed, and gives its output file if that carries the rows.
    pub fn finish(mut self) -> Result<Option<Lines>> {
        let Prepared { program, folder, .. } = &self.prepared;
        let status = self.process.wait().map_err(|cause| Fault::cannot("wait for the command", cause))?;
        let last_words = self.last_words.recv_timeout(LINGERING).unwrap_or_default();
        if !status.success() {
            return Err(Fault { message: format!("the command `{}` {}", program.line, ending(status)), last_words });
        }
        let unread = |name: &str, cause| Fault::cannot(format!("read the command's output `{name}`"), cause);
        let open = |name: &String| File::open(folder.path().join(name)).map_err(|cause| unread(name, cause));
        for name in &program.side_outputs {
            let mut file = open(name)?;
            let copy = |kept: Option<File>| kept.map_or(Ok(0), |mut kept| io::copy(&mut file, &mut kept));
            self.prepared.side_file(name).and_then(copy).map_err(|cause| unread(name, cause))?;
        }
        program.output.as_ref().map(|name| Ok(Box::new(open(name)?) as Lines)).transpose()
    }
}

/// Passes a command's standard error on to ours and to the log, and gives its last lines.
fn relay(mut errors: impl Read, mut log: Option<File>) -> String {
    let (mut buffer, mut last, mut is_cut) = ([0; 8192], Vec::new(), false);
    while let Ok(length @ 1..) = errors.read(&mut buffer) {
        // The command must not wait or fail for want of a listener.
        _ = io::stderr().write_all(&buffer[..length]);
        _ = log.as_mut().map(|log| log.write_all(&buffer[..length]));
        last.extend_from_slice(&buffer[..length]);
        is_cut |= last.drain(..last.len().saturating_sub(LAST_WORDS_BYTES)).len() > 0;
    }
    let text = String::from_utf8_lossy(&last);
    let text = text.trim();
    text.split_once('\n').filter(|_| is_cut).map_or(text, |(_, whole_lines)| whole_lines).to_owned()
}
