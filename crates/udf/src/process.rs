//! Child processes that cannot outlive this one, however it ends.
//!
//! Each child joins a process group that a guard leads. The guard is a shell that waits for the end of a pipe, whose
//! other end only this process holds, and then kills its group. The kernel closes that end even after SIGKILL. Unlike
//! Linux's parent-death signal, this follows the process and not the thread that started the child, reaches the
//! child's own children, and works on macOS.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// The trap lets the guard survive a child that signals its own group.
const GUARD: &str = "trap '' HUP INT QUIT TERM; read _; kill -s KILL 0";

const POLL: Duration = Duration::from_millis(2);

/// Dropping it kills the child and all that the child has started.
pub struct Process {
    pub child: Child,
    guard: Guard,
}

/// Kills a [`Process`] from any thread.
#[derive(Clone)]
pub struct Stopper(Arc<Mutex<Option<ChildStdin>>>);

struct Guard {
    shell: Child,
    stopper: Stopper,
}

impl Process {
    /// The child is outside the terminal's foreground group, so it cannot read the terminal and Ctrl-C passes it by.
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        let guard = Guard::spawn()?;
        let child = command.process_group(guard.shell.id() as i32).spawn()?;
        Ok(Self { child, guard })
    }

    pub fn stopper(&self) -> Stopper {
        self.guard.stopper.clone()
    }

    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.wait()
    }

    /// Gives none if the child is still running after that time.
    pub fn wait_for(&mut self, patience: Duration) -> io::Result<Option<ExitStatus>> {
        let start = Instant::now();
        loop {
            match self.child.try_wait()? {
                None if start.elapsed() < patience => thread::sleep(POLL),
                status => return Ok(status),
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // The guard would miss a child that has left the group.
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Stopper {
    pub fn stop(&self) {
        self.0.lock().take();
    }
}

impl Guard {
    fn spawn() -> io::Result<Self> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", GUARD]).env_clear().stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut shell = command.process_group(0).spawn()?;
        let stopper = Stopper(Arc::new(Mutex::new(shell.stdin.take())));
        Ok(Self { shell, stopper })
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.stopper.stop();
        _ = self.shell.wait();
    }
}

/// How a process ended, to follow its name in a message.
pub fn ending(status: ExitStatus) -> String {
    match (status.code(), status.signal()) {
        (Some(code), _) => format!("exited with status {code}"),
        (_, Some(6)) => "was killed by signal 6 (SIGABRT)".to_owned(),
        (_, Some(9)) => "was killed by signal 9 (SIGKILL), perhaps for want of memory".to_owned(),
        (_, Some(11)) => "was killed by signal 11 (SIGSEGV)".to_owned(),
        (_, Some(signal)) => format!("was killed by signal {signal}"),
        (None, None) => "ended".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Read};

    use super::*;

    /// Runs a script that prints a line once it is ready. Its output ends when all that it started have ended.
    fn ready(script: &str) -> (Process, impl Read + use<>) {
        let mut command = Command::new("sh");
        command.args(["-c", script]).stdout(Stdio::piped());
        let mut process = Process::spawn(command).unwrap();
        let mut output = BufReader::new(process.child.stdout.take().unwrap());
        output.read_line(&mut String::new()).unwrap();
        (process, output)
    }

    #[test]
    fn dropping_a_process_ends_its_descendants() {
        let (process, output) = ready("(sleep 30; echo survived) & echo ready; wait");
        drop(process);
        assert_eq!(io::read_to_string(output).unwrap(), "");
    }

    #[test]
    fn a_process_outlives_the_thread_that_started_it_until_it_is_stopped() {
        let (mut process, _output) = thread::spawn(|| ready("echo ready; sleep 30")).join().unwrap();
        assert_eq!(process.wait_for(Duration::from_millis(20)).unwrap(), None);
        process.stopper().stop();
        assert!(ending(process.wait().unwrap()).contains("SIGKILL"));
    }

    #[test]
    fn the_exit_status_is_the_childs_own() {
        let (mut process, _) = ready("echo ready; exit 3");
        assert_eq!(ending(process.wait().unwrap()), "exited with status 3");
    }
}
