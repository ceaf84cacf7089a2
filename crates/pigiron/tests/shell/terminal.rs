//! The binary on a pseudo-terminal: keys in, and out the screen as an emulator shows it.
//! Unsafe because the standard library cannot open one, or give it to a child as its own.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::FromRawFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;
use std::{ptr, thread};

use vt100::{Callbacks, Parser, Screen};

use crate::sandbox::Sandbox;

const COLUMNS: u16 = 80;
/// So many that nothing scrolls away.
const LINES: u16 = 500;
/// Only a test that has failed waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// Answers the editor, which asks where the cursor is before each prompt.
struct Keyboard {
    keys: File,
    prompts: usize,
    is_closed: bool,
}

impl Callbacks for Keyboard {
    fn unhandled_csi(&mut self, screen: &mut Screen, _: Option<u8>, _: Option<u8>, parameters: &[&[u16]], code: char) {
        if code == 'n' && parameters == [[6]] {
            let (line, column) = screen.cursor_position();
            self.keys.write_all(format!("\x1b[{};{}R", line + 1, column + 1).as_bytes()).unwrap();
            self.prompts += 1;
        }
    }
}

type Emulator = Parser<Keyboard>;

pub struct Terminal {
    child: Child,
    emulator: Arc<(Mutex<Emulator>, Condvar)>,
    /// How many prompts there have been, and the line of the last.
    prompt: (usize, usize),
}

impl Terminal {
    /// The shell, at its first prompt.
    pub fn shell(sandbox: &Sandbox, arguments: &[&str]) -> Self {
        let mut terminal = Self::start(sandbox.command(arguments), |_| {});
        terminal.next_prompt();
        terminal
    }

    /// `adjust` comes after the terminal is made the command's input and both of its outputs.
    pub fn start(mut command: Command, adjust: impl FnOnce(&mut Command)) -> Self {
        let (mut screen, own) = open();
        command.stdin(own.try_clone().unwrap()).stdout(own.try_clone().unwrap()).stderr(own);
        adjust(command.env("TERM", "xterm").env_remove("NO_COLOR"));
        // SAFETY: these system calls are safe between a fork and an exec, and are given no memory.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                libc::setsid();
                libc::ioctl(libc::STDIN_FILENO, libc::TIOCSCTTY as _, 0);
                Ok(())
            });
        }
        let keyboard = Keyboard { keys: screen.try_clone().unwrap(), prompts: 0, is_closed: false };
        let parser = Parser::new_with_callbacks(LINES.try_into().unwrap(), COLUMNS.try_into().unwrap(), 0, keyboard);
        let emulator = Arc::new((Mutex::new(parser), Condvar::new()));
        let (child, shared) = (command.spawn().unwrap(), Arc::clone(&emulator));
        thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(length @ 1..) = screen.read(&mut bytes) {
                shared.0.lock().unwrap().process(&bytes[..length]);
                shared.1.notify_all();
            }
            shared.0.lock().unwrap().callbacks_mut().is_closed = true;
            shared.1.notify_all();
        });
        Self { child, emulator, prompt: (0, 0) }
    }

    pub fn press(&self, keys: &str) {
        self.emulator.0.lock().unwrap().callbacks_mut().keys.write_all(keys.as_bytes()).unwrap();
    }

    /// Types a statement, and gives the screen from its prompt up to the next.
    #[track_caller]
    pub fn enter(&mut self, text: &str) -> String {
        self.press(&(text.replace('\n', "\r") + "\r"));
        self.next_prompt()
    }

    #[track_caller]
    pub fn next_prompt(&mut self) -> String {
        let (before, first) = self.prompt;
        self.prompt = self.wait("a prompt", |emulator| {
            let (prompts, line) = (emulator.callbacks().prompts, usize::from(emulator.screen().cursor_position().0));
            // The editor can ask twice for one prompt.
            (prompts > before && (before == 0 || line != first) && lines(emulator)[line] == "grunt>")
                .then_some((prompts, line))
        });
        lines(&self.emulator.0.lock().unwrap())[first..self.prompt.1].join("\n")
    }

    /// Waits for some text at or below the last prompt, and gives all that is there.
    #[track_caller]
    pub fn shows(&self, text: &str) -> String {
        self.wait(text, |emulator| Some(self.recent(emulator)).filter(|screen| screen.contains(text)))
    }

    /// Waits until this is the text in reverse video on the line below the last prompt.
    #[track_caller]
    pub fn marks(&self, text: &str) {
        self.wait(text, |emulator| {
            let cells = (0..).map_while(|column| emulator.screen().cell(self.prompt.1 as u16 + 1, column));
            let marked: String = cells.filter(|cell| cell.inverse()).map(|cell| cell.contents()).collect();
            (marked.trim() == text).then_some(())
        });
    }

    /// The colour of a character on the line of the last prompt.
    pub fn colour(&self, column: u16) -> vt100::Color {
        self.emulator.0.lock().unwrap().screen().cell(self.prompt.1 as u16, column).unwrap().fgcolor()
    }

    /// Waits for the program to end, and gives its status and the screen from the last prompt on.
    #[track_caller]
    pub fn finish(mut self) -> (ExitStatus, String) {
        let screen = self.wait("the end", |emulator| emulator.callbacks().is_closed.then(|| self.recent(emulator)));
        (self.child.wait().unwrap(), screen)
    }

    fn recent(&self, emulator: &Emulator) -> String {
        lines(emulator)[self.prompt.1..].join("\n").trim_end().to_owned()
    }

    #[track_caller]
    fn wait<T>(&self, what: &str, find: impl Fn(&Emulator) -> Option<T>) -> T {
        let (emulator, changed) = &*self.emulator;
        let goes_on = |emulator: &mut Emulator| find(emulator).is_none() && !emulator.callbacks().is_closed;
        let (emulator, _) = changed.wait_timeout_while(emulator.lock().unwrap(), PATIENCE, goes_on).unwrap();
        let found = find(&emulator);
        assert!(found.is_some(), "no sign of {what:?} in:\n{}", emulator.screen().contents());
        found.unwrap()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn lines(emulator: &Emulator) -> Vec<String> {
    emulator.screen().rows(0, COLUMNS).map(|line| line.trim_end().to_owned()).collect()
}

/// The emulator's end and the program's.
fn open() -> (File, File) {
    let mut size = libc::winsize { ws_row: LINES, ws_col: COLUMNS, ws_xpixel: 0, ws_ypixel: 0 };
    let (mut screen, mut own) = (0, 0);
    // SAFETY: the pointers are to live locals or null, and on success nothing else owns the two descriptors.
    let (screen, own) = unsafe {
        assert_eq!(libc::openpty(&mut screen, &mut own, ptr::null_mut(), ptr::null_mut(), &raw mut size), 0);
        (File::from_raw_fd(screen), File::from_raw_fd(own))
    };
    // A copy is closed on exec.
    (screen.try_clone().unwrap(), own.try_clone().unwrap())
}
