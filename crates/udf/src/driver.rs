//! A driver, which is a Python program that runs Pig scripts: its file in, its requests out and the replies back.

use std::fs;
use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::os::fd::AsRawFd;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::thread;

use pigiron_data::{Failure, Result};
use rustix::io::{FdFlags, fcntl_setfd};

use crate::{Environment, Process, cache, jvm, python};

/// Runs the driver to its end, and gives each line that it sends to `answer`. `argv` starts with the driver's path.
/// It has this process's standard streams, and `scratch` is a private folder.
pub fn run(
    source: &[u8],
    argv: &[String],
    environment: &Environment,
    scratch: &Path,
    answer: impl FnMut(&str) -> String,
) -> Result<ExitStatus> {
    let on_cpython = python::runs("jython", environment);
    let mut command = if on_cpython { Command::new(python::Setup::new(environment).interpreter()) } else { jython()? };
    command.arg(python::folder()?.join("start_driver.py"));
    let program = command.get_program().display().to_string();
    let copy = scratch.join("driver");
    (fs::write(&copy, source).and_then(|()| converse(command, &copy, argv, answer)))
        .map_err(|cause| Failure::new(format!("cannot run the driver with `{program}`: {cause}")))
}

/// As under Pig, Jython indexes the jars, so that a driver can import Java packages and not just classes.
fn jython() -> Result<Command> {
    let mut java = jvm::command("org.python.util.jython", &[])?;
    let index = format!("-Dpython.cachedir={}", cache::root()?.join("jython-packages").display());
    java.args(["-Dpython.cachedir.skip=false", &index]);
    Ok(java)
}

fn converse(
    mut command: Command,
    source: &Path,
    argv: &[String],
    mut answer: impl FnMut(&str) -> String,
) -> io::Result<ExitStatus> {
    let ((requests, its_requests), (its_replies, mut replies)) = (io::pipe()?, io::pipe()?);
    // Java cannot use a descriptor by its number, but it can open this path.
    fcntl_setfd(&its_requests, FdFlags::empty()).and_then(|()| fcntl_setfd(&its_replies, FdFlags::empty()))?;
    command.args([its_requests.as_raw_fd(), its_replies.as_raw_fd()].map(|number| format!("/dev/fd/{number}")));
    command.arg(source).args(argv);
    // Reading the terminal would stop it for good, as it is not in the foreground.
    if io::stdin().is_terminal() {
        command.stdin(Stdio::null());
    }
    let mut process = Process::spawn(command)?;
    drop((its_requests, its_replies));
    // The requests end once the process is dropped, and with it all that have inherited the pipe.
    let waiting = thread::Builder::new().spawn(move || process.wait())?;
    for request in BufReader::new(requests).lines().map_while(io::Result::ok) {
        // If the driver has gone, its exit status says why.
        _ = replies.write_all((answer(&request) + "\n").as_bytes());
    }
    drop(replies);
    waiting.join().unwrap_or_else(|_| Err(io::Error::other("the thread that waits for it has panicked")))
}
