//! Bounds the work on the examples, in a way that does not depend on how fast the machine is.

use std::cell::Cell;

use pigiron_engine::CancellationToken;

/// A stage may take so many small jobs, and a few more for each step.
const JOBS_FOR_A_STAGE: usize = 3_000;
const JOBS_FOR_A_STEP: usize = 4;
/// So many rows take about as long as a job's own overhead.
const ROWS_FOR_A_JOB: usize = 200;

pub(crate) struct Budget<'a> {
    allowed: usize,
    spent: Cell<usize>,
    cancel: &'a CancellationToken,
}

impl<'a> Budget<'a> {
    pub fn new(steps: usize, cancel: &'a CancellationToken) -> Self {
        Self { allowed: JOBS_FOR_A_STAGE + JOBS_FOR_A_STEP * steps, spent: Cell::new(0), cancel }
    }

    /// So that a stage that gets nowhere does not starve the next.
    pub fn start_stage(&self) {
        self.spent.set(0);
    }

    pub fn spend(&self, jobs: usize, rows: usize) {
        self.spent.set(self.spent.get() + jobs + rows / ROWS_FOR_A_JOB);
    }

    /// Seeking stops halfway, which leaves time to use what has been found.
    pub fn allows_seeking(&self) -> bool {
        self.spent.get() < self.allowed && !self.cancel.is_cancelled()
    }

    pub fn is_spent(&self) -> bool {
        self.spent.get() >= 2 * self.allowed || self.cancel.is_cancelled()
    }
}
