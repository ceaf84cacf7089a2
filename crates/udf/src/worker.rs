//! One conversation with a worker: requests in, replies out, or an error that says how the worker went wrong.
//!
//! It runs over a socket of its own, so that nothing that the user's code prints can disturb it. Each request has one
//! reply, `ok` or `error`. Before that, a worker that is busy sends `progress` now and then, with the row that it is on.

use std::collections::HashSet;
use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use pigiron_data::{Failure, Result};

use crate::folder::Folder;
use crate::runtime::TIMEOUT_KEY;
use crate::{Message, Owner, Process, Runtime, ending};

/// How often a wait for a worker is broken off to see that it lives.
const TICK: Duration = Duration::from_millis(100);
/// How long a worker has to exit by itself.
const GRACE: Duration = Duration::from_secs(5);
/// How long a worker has to finish a request whose job is over.
const OVERTIME: Duration = Duration::from_secs(1);

/// Starts the workers of one runtime.
pub trait Connector: Send + Sync {
    fn connect(&self) -> Result<Connection>;
}

/// A socket, and the process at its other end, which may serve others too.
pub struct Connection {
    pub socket: UnixStream,
    pub process: Arc<Mutex<Process>>,
    /// Its working folder, which is removed after it if it is a private one.
    pub(crate) folder: Option<Folder>,
}

impl Connection {
    /// Starts a process whose standard input is the socket, and which prints to this one's standard error.
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        let (socket, other_end) = UnixStream::pair()?;
        command.stdin(OwnedFd::from(other_end)).stdout(io::stderr());
        Ok(Self { socket, process: Arc::new(Mutex::new(Process::spawn(command)?)), folder: None })
    }
}

pub struct Worker {
    link: Link,
    /// Such as `the Python worker`.
    name: &'static str,
    buffer: Vec<u8>,
    unanswered: usize,
    is_broken: bool,
    /// The ids of the prepared requests that it has seen.
    pub(crate) prepared: HashSet<i64>,
}

impl Worker {
    pub(crate) fn new(connection: Connection, runtime: &Runtime) -> Result<Self> {
        let (name, socket) = (runtime.worker_name(), &connection.socket);
        let ticking = socket.set_read_timeout(Some(TICK)).and_then(|()| socket.set_write_timeout(Some(TICK)));
        ticking.map_err(|cause| Failure::new(format!("cannot talk to {name}: {cause}")))?;
        let link = Link {
            connection,
            owner: runtime.owner,
            timeout: runtime.timeout,
            waited: Duration::ZERO,
            overstayed: Duration::ZERO,
        };
        Ok(Self { link, name, buffer: Vec::new(), unanswered: 0, is_broken: false, prepared: HashSet::new() })
    }

    pub fn ask(&mut self, request: &Message) -> Result<Message> {
        self.send(request)?;
        self.receive()
    }

    pub fn send(&mut self, request: &Message) -> Result<()> {
        request.encode(&mut self.buffer)?;
        // These two answer a question that the worker has asked.
        self.unanswered += usize::from(!matches!(request.op(), "ok" | "error"));
        self.link.waited = Duration::ZERO;
        self.link.write_all(&self.buffer).map_err(|cause| self.broken(&cause, None))
    }

    /// The next reply, or a question of the worker's own.
    pub fn receive(&mut self) -> Result<Message> {
        let (mut last_row, mut stuck_row) = (None, None);
        self.link.waited = Duration::ZERO;
        loop {
            let message = Message::read(&mut self.link, &mut self.buffer);
            let message = message.map_err(|cause| self.broken(&cause, stuck_row))?;
            match message.op() {
                "progress" if last_row.is_some() && message.row() == last_row => stuck_row = last_row,
                "progress" => (last_row, stuck_row, self.link.waited) = (message.row(), None, Duration::ZERO),
                "ok" => {
                    self.unanswered = self.unanswered.saturating_sub(1);
                    return Ok(message);
                }
                "error" => {
                    self.unanswered = self.unanswered.saturating_sub(1);
                    let text = message.text("message").unwrap_or_default().to_owned();
                    return Err(Failure { message: text, row: message.row() });
                }
                _ => return Ok(message),
            }
        }
    }

    /// Keeps it from being used again, as it holds state that nobody will finish with.
    pub fn discard(&mut self) {
        self.is_broken = true;
    }

    /// Whether the next reply would be the one to the next request.
    pub(crate) fn is_reusable(&self) -> bool {
        !self.is_broken && self.unanswered == 0
    }

    /// Whether it has gone while it was idle.
    pub(crate) fn has_ended(&self) -> bool {
        !matches!(self.link.connection.process.lock().child.try_wait(), Ok(None))
    }

    /// Lets idle workers flush their files and exit, before they are killed.
    pub(crate) fn dismiss(mut workers: Vec<Self>) {
        workers.iter().for_each(|worker| _ = worker.link.connection.socket.shutdown(Shutdown::Write));
        for Self { link, .. } in &mut workers {
            (link.timeout, link.waited) = (Some(GRACE), Duration::ZERO);
            _ = link.read(&mut [0]);
        }
    }

    fn broken(&mut self, cause: &io::Error, row: Option<usize>) -> Failure {
        self.is_broken = true;
        let (name, mut process) = (self.name, self.link.connection.process.lock());
        let message = match cause.kind() {
            ErrorKind::InvalidData => format!("{name} sent something that is not an answer: {cause}"),
            ErrorKind::ConnectionAborted => format!("{name} was stopped, as its job is over"),
            ErrorKind::TimedOut => format!(
                "{name} made no progress for {:?}, and was stopped; `{TIMEOUT_KEY}` sets this limit, in milliseconds",
                self.link.timeout.unwrap_or_default()
            ),
            _ => match process.wait_for(GRACE) {
                Ok(Some(status)) => format!("{name} {} before it answered", ending(status)),
                _ => format!("{name} closed its connection before it answered"),
            },
        };
        process.stopper().stop();
        Failure { message, row }
    }
}

/// A socket whose reads and writes give up once the worker has ended or has been silent for too long.
struct Link {
    connection: Connection,
    owner: Owner,
    timeout: Option<Duration>,
    /// Counted in ticks and not by the clock, so that the time for which pigiron is suspended does not count.
    waited: Duration,
    /// For how long its owner has been interrupting it.
    overstayed: Duration,
}

impl Link {
    fn patiently(&mut self, mut attempt: impl FnMut(&UnixStream) -> io::Result<usize>) -> io::Result<usize> {
        let mut has_ended = false;
        loop {
            match attempt(&self.connection.socket) {
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => self.waited += TICK,
                result => return result,
            }
            self.overstayed = if self.owner.is_interrupted() { self.overstayed + TICK } else { Duration::ZERO };
            if self.overstayed >= OVERTIME {
                return Err(ErrorKind::ConnectionAborted.into());
            }
            // A child of the worker can keep the socket open after the worker has gone.
            if has_ended {
                return Err(ErrorKind::UnexpectedEof.into());
            }
            has_ended = self.connection.process.lock().child.try_wait()?.is_some();
            if !has_ended && self.timeout.is_some_and(|timeout| self.waited >= timeout) {
                return Err(ErrorKind::TimedOut.into());
            }
        }
    }
}

impl Read for Link {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.patiently(|mut socket| socket.read(buffer))
    }
}

impl Write for Link {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.patiently(|mut socket| socket.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
