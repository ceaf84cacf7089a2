//! The `pigiron` command: Pig's command line in, Pig's exit status out.

mod check;
mod cluster;
mod completions;
mod examples;
mod help;
mod launch;
mod log_file;
mod options;
mod properties;
mod report;
mod shell;
mod signals;
mod test;
mod tree;

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, panic, process};

use pigiron::{Look, Status};
use pigiron_syntax::{Diagnostic, Sources, Span};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

static HAS_PANICKED: AtomicBool = AtomicBool::new(false);

/// A failure before the script starts.
struct Refusal(Status, Diagnostic);

impl Refusal {
    fn new(status: Status, message: impl Into<String>) -> Self {
        Self(status, Diagnostic::invalid(Span::default(), message))
    }
}

fn main() {
    panic::set_hook(Box::new(|panic| {
        if !pigiron_storage::is_panic_caught() && !HAS_PANICKED.swap(true, Ordering::Relaxed) {
            let bug = Diagnostic::bug(Span::default(), panic.to_string().replace('\n', " "));
            report(&bug.hint("please report this, with the script and the output of `pigiron -version`"));
        }
    }));
    // A panic unwinds the work, which removes its staging folders, and the process then ends here.
    _ = panic::catch_unwind(work);
    exit(Status::Other)
}

fn work() {
    let watched = signals::watch().map_err(|cause| Refusal::new(Status::Other, format!("cannot start: {cause}")));
    let launched = watched.and_then(|()| options::parse(env::args_os().skip(1))).and_then(launch::launch);
    exit(launched.unwrap_or_else(|Refusal(status, diagnostic)| {
        report(&diagnostic);
        status
    }))
}

fn exit(status: Status) -> ! {
    signals::wait_if_stopping();
    process::exit(if HAS_PANICKED.load(Ordering::Relaxed) { Status::Other } else { status }.code().into())
}

/// Whether it is a terminal whose cursor can be moved.
fn is_capable(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && env::var_os("TERM").is_none_or(|name| name != "dumb")
}

fn allows_colour(stream: &impl IsTerminal) -> bool {
    is_capable(stream) && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

fn wants_colour() -> bool {
    allows_colour(&io::stderr())
}

fn look_of_stdout() -> Look {
    Look { width: Some(console::Term::stdout().size().1.into()), colour: allows_colour(&io::stdout()) }
}

fn report(diagnostic: &Diagnostic) {
    say(&diagnostic.render(&Sources::default(), wants_colour()));
}

/// Unlike `eprintln!`, this does not panic when standard error is closed.
fn say(message: &str) {
    let message = pigiron_storage::redacted(message);
    _ = writeln!(io::stderr(), "{message}");
}
