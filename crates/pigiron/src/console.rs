//! Where a session writes: rows to one sink, and everything else to another.

use std::io::{self, ErrorKind, Read, Write};
use std::process::{Command, ExitStatus, Stdio};

use pigiron_storage::redacted;
use pigiron_syntax::{Diagnostic, Sources, Span};

use crate::status::{Result, Stop};

type Sink<'a> = &'a mut (dyn Write + Send);

pub struct Console<'a> {
    pub(crate) rows: Rows<'a>,
    messages: Sink<'a>,
    colour: bool,
    log: Option<Sink<'a>>,
}

/// Drops all that it is given.
impl Default for Console<'_> {
    fn default() -> Self {
        // A sink has no size, so nothing leaks.
        Self::new(Box::leak(Box::new(io::sink())), Box::leak(Box::new(io::sink())))
    }
}

impl<'a> Console<'a> {
    /// `rows` gets what DUMP, DESCRIBE and the other commands print, and `messages` gets errors and warnings.
    pub fn new(rows: Sink<'a>, messages: Sink<'a>) -> Self {
        Self { rows: Rows { sink: rows, is_closed: false }, messages, colour: false, log: None }
    }

    /// Whether messages have terminal colours.
    #[must_use]
    pub fn with_colour(self, colour: bool) -> Self {
        Self { colour, ..self }
    }

    /// Copies errors and warnings to `log`, without colours.
    #[must_use]
    pub fn with_log(self, log: Sink<'a>) -> Self {
        Self { log: Some(log), ..self }
    }

    /// A message that cannot be written has nowhere else to go, so a failure is ignored.
    pub(crate) fn report(&mut self, diagnostic: &Diagnostic, sources: &Sources) {
        _ = self.messages.write_all((redacted(&diagnostic.render(sources, self.colour)) + "\n").as_bytes());
        if let Some(log) = &mut self.log {
            _ = log.write_all((redacted(&diagnostic.render(sources, false)) + "\n").as_bytes());
        }
    }

    pub(crate) fn print(&mut self, text: &[u8]) -> Result<()> {
        let written = self.rows.write_all(text).and_then(|()| self.rows.flush());
        written.map_err(|cause| Stop::io(Span::default(), format!("cannot write the output: {cause}")))
    }

    pub(crate) fn print_line(&mut self, line: &str) -> Result<()> {
        self.print(format!("{line}\n").as_bytes())
    }

    /// Runs a program, passing on its two outputs as they come.
    pub(crate) fn relay(&mut self, command: &mut Command) -> io::Result<ExitStatus> {
        fn pour(from: Option<impl Read>, mut to: impl Write) -> io::Result<()> {
            from.map_or(Ok(0), |mut from| io::copy(&mut from, &mut to)).and_then(|_| to.flush())
        }
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
        let poured = std::thread::scope(|scope| {
            scope.spawn(|| pour(stderr, &mut self.messages));
            pour(stdout, &mut self.rows)
        });
        let status = child.wait()?;
        poured.map(|()| status)
    }
}

/// The sink for rows. Once its reader has gone, as `head` does, it drops what it is given: the script's later STOREs
/// must still run.
pub(crate) struct Rows<'a> {
    sink: Sink<'a>,
    is_closed: bool,
}

impl Rows<'_> {
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    fn while_open<T>(&mut self, otherwise: T, act: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
        if !self.is_closed {
            match act(self.sink) {
                Err(error) if error.kind() == ErrorKind::BrokenPipe => self.is_closed = true,
                result => return result,
            }
        }
        Ok(otherwise)
    }
}

impl Write for Rows<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.while_open(bytes.len(), |sink| sink.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.while_open((), |sink| sink.flush())
    }
}
