//! Bounds the processor time that one pattern takes on one text.
//!
//! Counting backtracks is not enough. One step can read all the rest of the text, as `(?=a*b)` does, and so can each
//! of many searches by the linear engine, as with `a*b|a`. Either takes days on some megabytes.

use std::cell::Cell;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use cpu_time::ThreadTime;
use fancy_regex::Input;

/// The clock is read each time that the steps could have read this many bytes, so ordinary texts never read it.
const BYTES_BETWEEN_LOOKS: u64 = 1 << 29;
/// A text gets this long, and a second for each MiB.
const SECONDS: u64 = 5;

pub(super) struct Watched<'a> {
    pub text: &'a str,
    bytes: Cell<u64>,
    started: Cell<Option<ThreadTime>>,
    pub(super) seconds: u64,
}

pub(super) struct TooSlow;

impl<'a> Watched<'a> {
    #[inline]
    pub fn new(text: &'a str) -> Self {
        Self { text, bytes: Cell::new(0), started: Cell::new(None), seconds: SECONDS + (text.len() as u64 >> 20) }
    }

    /// Counts one step, which may read all of the text.
    #[inline]
    pub fn step(&self) -> Result<(), TooSlow> {
        self.bytes.set(self.bytes.get() + self.text.len() as u64);
        if self.bytes.get() < BYTES_BETWEEN_LOOKS { Ok(()) } else { self.look() }
    }

    #[cold]
    fn look(&self) -> Result<(), TooSlow> {
        let started = self.started.get().unwrap_or_else(ThreadTime::now);
        self.started.set(Some(started));
        self.bytes.set(0);
        if started.elapsed() < Duration::from_secs(self.seconds) { Ok(()) } else { Err(TooSlow) }
    }

    /// Runs a search of the backtracking engine on this text. That has no way to be told to stop but unwinding.
    pub fn search<T>(&'a self, search: impl FnOnce(&'a Self) -> fancy_regex::Result<T>) -> Result<T, TooSlow> {
        match catch_unwind(AssertUnwindSafe(|| search(self))) {
            Ok(found) => found.map_err(|_| TooSlow),
            Err(cause) if cause.is::<TooSlow>() => Err(TooSlow),
            Err(cause) => resume_unwind(cause),
        }
    }
}

/// The engine asks for the bytes at each step.
impl Input for Watched<'_> {
    type Match<'t>
        = Range<usize>
    where
        Self: 't;

    #[inline]
    fn as_bytes(&self) -> &[u8] {
        self.step().unwrap_or_else(|slow| resume_unwind(Box::new(slow)));
        self.text.as_bytes()
    }

    fn len(&self) -> usize {
        self.text.len()
    }

    fn is_char_boundary(&self, at: usize) -> bool {
        self.text.is_char_boundary(at)
    }

    fn is_ascii(&self) -> bool {
        self.text.is_ascii()
    }

    fn prev_codepoint_ix(&self, at: usize) -> usize {
        self.text.prev_codepoint_ix(at)
    }

    fn make_match(&self, start: usize, end: usize) -> Range<usize> {
        start..end
    }

    fn advance_position(&self, at: usize) -> usize {
        self.text.advance_position(at)
    }
}
