//! Where a session writes: rows to one sink, and everything else to another.

mod meter;

use std::io::{self, ErrorKind, Read, Write};
use std::process::{Command, ExitStatus, Stdio};

use pigiron_engine::CancellationToken;
use pigiron_storage::redacted;
use pigiron_syntax::{Diagnostic, Sources, Span};

pub(crate) use self::meter::{Meter, counted};
use crate::Written;
use crate::status::{Result, Stop};
use crate::table::Look;

type Sink<'a> = &'a mut (dyn Write + Send);

pub struct Console<'a> {
    pub(crate) rows: Rows<'a>,
    messages: Sink<'a>,
    colour: bool,
    log: Option<Sink<'a>>,
    /// Set if rows go to a terminal.
    screen: Option<fn() -> Look>,
    pub(crate) shows_progress: bool,
    /// Of the job in hand.
    pub(crate) meter: Option<Meter>,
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
        let rows = Rows { sink: rows, is_closed: false, cancel: CancellationToken::new() };
        Self { rows, messages, colour: false, log: None, screen: None, shows_progress: false, meter: None }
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

    /// Says that rows go to a terminal, where DUMP draws a table. `look` is asked for each, as a window can change size.
    #[must_use]
    pub fn with_screen(self, look: fn() -> Look) -> Self {
        Self { screen: Some(look), ..self }
    }

    /// Says that messages go to standard error, and that it is a terminal. A slow job then draws a bar there, and ends
    /// with its figures.
    #[must_use]
    pub fn with_progress(self) -> Self {
        Self { shows_progress: true, ..self }
    }

    pub(crate) fn has_screen(&self) -> bool {
        self.screen.is_some()
    }

    pub(crate) fn count_dumped(&mut self, rows: u64, bytes: u64) {
        if let Some(meter) = &mut self.meter {
            let before = meter.dumped.unwrap_or(Written { rows: 0, bytes: 0 });
            meter.dumped = Some(Written { rows: before.rows + rows, bytes: before.bytes + bytes });
        }
    }

    /// Takes the bar off the screen while `write` runs.
    fn clear_of_the_bar<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        match self.meter.as_ref().map(|meter| meter.bar.clone()) {
            Some(bar) => bar.suspend(|| write(self)),
            None => write(self),
        }
    }

    /// A line for the person at the terminal, which is neither a result nor a warning.
    pub(crate) fn remark(&mut self, line: &str) {
        _ = writeln!(self.messages, "{}", Look { width: None, colour: self.colour }.dim(line));
    }

    pub(crate) fn look(&self) -> Look {
        self.screen.map_or_else(Look::default, |look| look())
    }

    /// A message that cannot be written has nowhere else to go, so a failure is ignored.
    pub(crate) fn report(&mut self, diagnostic: &Diagnostic, sources: &Sources) {
        let text = redacted(&diagnostic.render(sources, self.colour)) + "\n";
        _ = self.clear_of_the_bar(|console| console.messages.write_all(text.as_bytes()));
        if let Some(log) = &mut self.log {
            _ = log.write_all((redacted(&diagnostic.render(sources, false)) + "\n").as_bytes());
        }
    }

    pub(crate) fn print(&mut self, text: &[u8]) -> Result<()> {
        let written = self.clear_of_the_bar(|Self { rows, .. }| rows.write_all(text).and_then(|()| rows.flush()));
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
    /// Of the call in hand. It stops a long `cat` as it does a job.
    pub cancel: CancellationToken,
}

impl Rows<'_> {
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    fn while_open<T>(&mut self, otherwise: T, act: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
        if self.cancel.is_cancelled() {
            return Err(io::Error::other("it is cancelled"));
        }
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
