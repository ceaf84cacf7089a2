//! Grunt: reads what a person types, and hands each finished statement to the session.

mod editor;
mod history;

use std::io::{self, IsTerminal, Write};

use pigiron::{Session, Status, Vocabulary};

use self::editor::Editor;
use crate::{Refusal, is_capable, say, signals};

const PROMPT: &str = "grunt> ";
const CONTINUATION: &str = "    >> ";

/// A statement that fails does not end the shell, and has no bearing on its status.
pub fn run(session: &mut Session) -> Result<Status, Refusal> {
    let failed = |cause| Refusal::new(Status::IoError, format!("cannot use the terminal: {cause}"));
    signals::cancel_on_interrupt(session.canceller());
    say(concat!(
        "pigiron ",
        env!("CARGO_PKG_VERSION"),
        ". `help` lists the commands, Tab completes, and Ctrl-D quits."
    ));
    // The editor draws on standard error, and asks where the cursor is on standard output.
    let mut editor = (is_capable(&io::stdout()) && io::stderr().is_terminal()).then(Editor::new);
    loop {
        let typed = match editor.as_mut().map(|editor| editor.read(session.vocabulary())) {
            Some(Ok(typed)) => Ok(typed),
            // The editor fails on a terminal that does not say where its cursor is, which must not cost the aliases.
            _ => {
                editor = None;
                read_lines(&session.vocabulary())
            }
        };
        let Some(text) = typed.map_err(failed)?.filter(|text| !is_exit(text)) else { return Ok(Status::Success) };
        if session.enter(&text).is_none() {
            return Ok(Status::Success);
        }
    }
}

/// It is not Pig Latin, but it is what people try.
fn is_exit(text: &str) -> bool {
    text.trim().trim_end_matches(';').eq_ignore_ascii_case("exit")
}

fn is_unfinished(text: &str, vocabulary: &Vocabulary) -> bool {
    !is_exit(text) && vocabulary.is_incomplete(text)
}

/// With only the terminal's own editing, as inside Emacs. `None` at the end of the input.
fn read_lines(vocabulary: &Vocabulary) -> io::Result<Option<String>> {
    let mut text = String::new();
    loop {
        io::stderr().write_all(if text.is_empty() { PROMPT } else { CONTINUATION }.as_bytes())?;
        if io::stdin().read_line(&mut text)? == 0 {
            return Ok(Some(text).filter(|text| !text.is_empty()));
        }
        if !is_unfinished(&text, vocabulary) {
            return Ok(Some(text));
        }
    }
}
