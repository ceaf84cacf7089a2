//! How far the scans of a batch have got, for another thread to read while they run.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use pigiron_storage::{InputFile, ScanReport};

use crate::inputs::Split;
use crate::spill::Batches;

#[derive(Debug, Default)]
pub struct Progress(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    /// For each file, its size and the bytes of all the splits of it that scans have begun.
    files: HashMap<String, (u64, u64)>,
    scans: Vec<Arc<Tally>>,
}

/// What one scan has done.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub report: Arc<ScanReport>,
    /// Those that it has passed on.
    pub rows: AtomicU64,
    /// Of the splits that it has finished, including what it could skip.
    pub finished_bytes: AtomicU64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Reading {
    /// As read, before any filter.
    pub rows: u64,
    pub bytes: u64,
    /// From 0 to 1. It goes back if a file turns out to be needed again, as jobs are planned one after another.
    pub share: f64,
}

impl Progress {
    pub fn reading(&self) -> Reading {
        let (state, mut reading, mut done) = (self.0.lock(), Reading::default(), 0);
        for Tally { report, rows, finished_bytes } in state.scans.iter().map(Arc::as_ref) {
            reading.rows += rows.load(Relaxed) + report.dropped_rows();
            reading.bytes += report.bytes_read();
            done += report.bytes_read().max(finished_bytes.load(Relaxed));
        }
        let passes = |&(size, begun): &(u64, u64)| begun.max(size).next_multiple_of(size.max(1));
        let total: u64 = state.files.values().map(passes).sum();
        Reading { share: (done as f64 / total.max(1) as f64).min(1.0), ..reading }
    }

    pub(crate) fn expect(&self, files: &[InputFile]) {
        let mut state = self.0.lock();
        files.iter().for_each(|file| _ = state.files.entry(file.path.clone()).or_insert((file.size, 0)));
    }

    pub(crate) fn begin(&self, split: &Split, scan: &Arc<Tally>) {
        let mut state = self.0.lock();
        state.files.entry(split.file.path.clone()).or_insert((split.file.size, 0)).1 += split.bytes();
        if !state.scans.iter().rev().any(|known| Arc::ptr_eq(known, scan)) {
            state.scans.push(Arc::clone(scan));
        }
    }

    /// The same batches of a split, counted as they go by.
    pub(crate) fn follow(&self, split: &Split, scan: Arc<Tally>, mut batches: Batches) -> Batches {
        self.begin(split, &scan);
        let mut bytes = split.bytes();
        Box::new(std::iter::from_fn(move || {
            let next = batches.next();
            match &next {
                Some(read) => scan.rows.fetch_add(read.as_ref().map_or(0, |rows| rows.num_rows() as u64), Relaxed),
                None => scan.finished_bytes.fetch_add(std::mem::take(&mut bytes), Relaxed),
            };
            next
        }))
    }
}
