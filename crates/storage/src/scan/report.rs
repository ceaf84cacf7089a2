//! What a scan has to say besides its rows: what was lost and where, advice, and how many bytes it read.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use pigiron_data::Type;
use serde::{Deserialize, Serialize};

use super::Task;
use super::blocks::{self, BLOCK_BYTES, Blocks};
use crate::{InputFile, Result};

const MAX_TEXT_BYTES: usize = 200;

/// Values or records that were lost in the same way.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Loss {
    pub lost: Lost,
    pub count: u64,
    /// The file, place and text of the first. The place is never an offset.
    pub path: String,
    pub spot: Spot,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Lost {
    /// They did not convert, and became null.
    Values { field: String, ty: Type },
    /// `fate` follows "3 records", as in "did not match the pattern and gave no row".
    Records { fate: String },
    /// A user's loader has warned of something. Only the file is known.
    Unknown { warning: String },
}

/// A place in a file. Lines and records count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Spot {
    /// Of the start of a line, after decompression.
    Offset(u64),
    Line(u64),
    Record(u64),
    Unknown,
}

/// Shared by the tasks of one LOAD.
#[derive(Debug, Default)]
pub struct ScanReport {
    /// By subject, and then by type, as a field can be read as several.
    tallies: Mutex<BTreeMap<(Subject, String), Tally>>,
    advice: Mutex<BTreeSet<String>>,
    bytes_read: AtomicU64,
    dropped_rows: AtomicU64,
}

/// What a [`ScanReport`] holds, as plain data.
#[derive(Debug, Serialize, Deserialize)]
pub struct ScanTotals {
    tallies: BTreeMap<(Subject, String), Tally>,
    advice: BTreeSet<String>,
    bytes_read: u64,
    dropped_rows: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Subject {
    Records(String),
    Field(Option<usize>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Tally {
    loss: Loss,
    file: InputFile,
}

impl Task {
    /// Counts values of the scan's column `number` that became null. The first is `text`, at `spot`.
    pub(crate) fn lose_values(&self, number: usize, count: u64, spot: Spot, text: &[u8]) {
        let column = &self.scan.columns[number];
        if column.ty == Type::CharArray && std::str::from_utf8(text).is_err() {
            let fate = format!("had bytes in `{}` that are not UTF-8, and those became U+FFFD", column.name);
            return self.lose_records(&fate, count, spot, text);
        }
        let lost = || Lost::Values { field: column.name.clone(), ty: column.ty.clone() };
        self.record((Subject::Field(column.position), column.ty.to_string()), lost, count, spot, text);
    }

    /// Counts bad records, with their [`Lost::Records`] fate. The first is `text`, at `spot`.
    pub fn lose_records(&self, fate: &str, count: u64, spot: Spot, text: &[u8]) {
        let lost = || Lost::Records { fate: fate.to_owned() };
        self.record((Subject::Records(fate.to_owned()), String::new()), lost, count, spot, text);
    }

    /// Counts the warnings that a user's loader has given.
    pub fn relay(&self, warning: &str, count: u64) {
        let lost = || Lost::Unknown { warning: warning.to_owned() };
        self.record((Subject::Records(warning.to_owned()), String::new()), lost, count, Spot::Unknown, &[]);
    }

    fn record(&self, key: (Subject, String), lost: impl Fn() -> Lost, count: u64, spot: Spot, text: &[u8]) {
        let ellipsis = if text.len() > MAX_TEXT_BYTES { "..." } else { "" };
        self.report.count(key, count, (&self.file.path, spot), || {
            let text = String::from_utf8_lossy(&text[..text.len().min(MAX_TEXT_BYTES)]).into_owned() + ellipsis;
            let loss = Loss { lost: lost(), count, path: self.file.path.clone(), spot, text };
            Tally { loss, file: self.file.clone() }
        });
    }
}

impl ScanReport {
    /// `example` is of the loss at `place`, and is kept if that is the first.
    fn count(&self, key: (Subject, String), count: u64, place: (&String, Spot), example: impl Fn() -> Tally) {
        let mut tallies = self.tallies.lock();
        let before = tallies.get(&key).map_or(0, |known| known.loss.count);
        let known = tallies.entry(key).or_insert_with(&example);
        if place < (&known.loss.path, known.loss.spot) {
            *known = example();
        }
        known.loss.count = before + count;
    }

    pub fn totals(&self) -> ScanTotals {
        let (tallies, advice) = (self.tallies.lock().clone(), self.advice.lock().clone());
        ScanTotals { tallies, advice, bytes_read: self.bytes_read(), dropped_rows: self.dropped_rows() }
    }

    /// Adds what a task of the same scan has found on another machine.
    pub fn add(&self, ScanTotals { tallies, advice, bytes_read, dropped_rows }: ScanTotals) {
        for (key, tally) in tallies {
            self.count(key, tally.loss.count, (&tally.loss.path, tally.loss.spot), || tally.clone());
        }
        self.advice.lock().extend(advice);
        self.bytes_read.fetch_add(bytes_read, Ordering::Relaxed);
        self.dropped_rows.fetch_add(dropped_rows, Ordering::Relaxed);
    }

    /// One entry for each field that lost values, and for each fate of records.
    /// Lines are counted only now, so that clean data does not pay.
    pub fn losses(&self) -> Vec<Loss> {
        let all: Vec<_> = self.tallies.lock().clone().into_iter().collect();
        // Adding up the types that one field is read as would count a bad value twice.
        let by_subject = all.chunk_by(|((a, _), _), ((b, _), _)| a == b);
        let tallies = by_subject.filter_map(|types| types.iter().map(|(_, tally)| tally).max_by_key(|t| t.loss.count));
        let located = |Tally { loss, file }: &Tally| match loss.spot {
            Spot::Offset(offset) => Loss { spot: line_at(file, offset).unwrap_or(Spot::Unknown), ..loss.clone() },
            _ => loss.clone(),
        };
        tallies.map(located).collect()
    }

    /// Adds a warning about the LOAD that is not a loss. Repeats are dropped.
    pub fn advise(&self, message: String) {
        self.advice.lock().insert(message);
    }

    pub fn advice(&self) -> Vec<String> {
        self.advice.lock().iter().cloned().collect()
    }

    pub(crate) fn count_bytes(&self, bytes: usize) {
        self.bytes_read.fetch_add(bytes as u64, Ordering::Relaxed);
    }

    pub(crate) fn count_dropped(&self, rows: usize) {
        self.dropped_rows.fetch_add(rows as u64, Ordering::Relaxed);
    }

    /// Those that were read and failed a filter.
    pub fn dropped_rows(&self) -> u64 {
        self.dropped_rows.load(Ordering::Relaxed)
    }

    /// From the files, before decompression.
    pub fn bytes_read(&self) -> u64 {
        self.bytes_read.load(Ordering::Relaxed)
    }
}

pub(crate) fn line_at(file: &InputFile, offset: u64) -> Result<Spot> {
    // Only a pipe has rows and no size, and it cannot be read twice.
    if file.size == 0 {
        return Ok(Spot::Unknown);
    }
    let (mut blocks, mut line) = (Blocks::open(&file.open()?, 0..offset, BLOCK_BYTES)?, 1);
    while let Some(block) = blocks.next()?.filter(|block| block.offset < offset) {
        let before = (offset - block.offset).min(block.text().len() as u64) as usize;
        line += blocks::lines(&block.text()[..before]).count() as u64;
    }
    Ok(Spot::Line(line))
}
