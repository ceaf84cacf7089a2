//! The rows of a block in, those that pass every filter out, with the filters that drop most for least tested first.

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::buffer::BooleanBuffer;
use pigiron_data::Failure;

use super::RowFilter;
use super::simd::ones;
use crate::{Error, Result, ScanReport, Task};

/// The cost of testing a row, in the bytes of values whose size varies, before any of those are counted.
const ROW_COST: usize = 24;
/// Once fewer than one row in this many is left, dropping the others costs less than testing them again.
const SPARSE: usize = 4;

/// The rows of a block, not yet converted.
pub(super) trait Candidates {
    /// The values of the scan's column `number`, and the bytes of those whose size varies.
    /// `rows` must hold all that are asked for later in this block.
    fn column(&mut self, number: usize, rows: &[u32]) -> Result<(ArrayRef, usize)>;
}

pub(super) struct Filters {
    stages: Vec<Stage>,
    report: Arc<ScanReport>,
}

/// Filters that read the same columns, such as the two ends of a range, and share one conversion of them.
struct Stage {
    filters: Vec<Arc<dyn RowFilter>>,
    can_fail: bool,
    cost: usize,
    dropped_rows: usize,
}

impl Filters {
    pub fn new(task: &Task) -> Self {
        let mut stages: Vec<Stage> = Vec::new();
        for filter in task.filters.iter().cloned() {
            let can_fail = filter.can_fail();
            let mut movable = stages.iter_mut().rev().take_while(|stage| !stage.can_fail && !can_fail);
            match movable.find(|stage| stage.filters[0].reads() == filter.reads()) {
                Some(stage) => stage.filters.push(filter),
                None => stages.push(Stage { filters: vec![filter], can_fail, cost: 0, dropped_rows: 0 }),
            }
        }
        Self { stages, report: Arc::clone(&task.report) }
    }

    /// Keeps those of `rows` that pass.
    pub fn apply(&mut self, fields: &mut impl Candidates, rows: &mut Vec<u32>) -> Result<()> {
        let before = rows.len();
        self.stages.iter_mut().try_for_each(|stage| stage.apply(fields, rows))?;
        self.report.count_dropped(before - rows.len());
        // Counts rather than times, so that the same file always gives the same warnings.
        let cost_of_a_drop = |stage: &Stage| stage.cost as f64 / (stage.dropped_rows + 1) as f64;
        for movable in self.stages.split_mut(|stage| stage.can_fail) {
            movable.sort_by(|a, b| cost_of_a_drop(a).total_cmp(&cost_of_a_drop(b)));
        }
        Ok(())
    }
}

impl Stage {
    fn apply(&mut self, fields: &mut impl Candidates, rows: &mut Vec<u32>) -> Result<()> {
        let mut filters = self.filters.iter();
        while let Some(first) = filters.next().filter(|_| !rows.is_empty()) {
            let mut columns = Vec::with_capacity(first.reads().len());
            for &number in first.reads() {
                let (column, bytes) = fields.column(number, rows)?;
                self.cost += bytes + ROW_COST * rows.len();
                columns.push(column);
            }
            let mut passed = test(first.as_ref(), &columns, rows.len())?;
            while passed.count_set_bits() * SPARSE >= rows.len()
                && let Some(next) = filters.next()
            {
                passed = &passed & &test(next.as_ref(), &columns, rows.len())?;
            }
            self.dropped_rows += passed.len() - keep(rows, &passed);
        }
        Ok(())
    }
}

fn test(filter: &dyn RowFilter, columns: &[ArrayRef], rows: usize) -> Result<BooleanBuffer> {
    match filter.test(columns, rows).map_err(Error::Filter)? {
        passed if passed.len() == rows => Ok(passed),
        _ => Err(Failure::new("internal error: a filter did not answer once for each row").into()),
    }
}

/// Gives the number of rows that are kept.
fn keep(rows: &mut Vec<u32>, passed: &BooleanBuffer) -> usize {
    let (all, mut kept) = (rows.as_mut_slice(), 0);
    for (first, bits) in (0..).step_by(64).zip(passed.bit_chunks().iter_padded()) {
        if bits == u64::MAX {
            all.copy_within(first..first + 64, kept);
            kept += 64;
            continue;
        }
        for place in ones(bits) {
            all[kept] = all[first + place];
            kept += 1;
        }
    }
    rows.truncate(kept);
    kept
}
