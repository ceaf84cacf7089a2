//! The rows of a block in, those that pass every filter out, with the filters that drop most for least tested first.

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::buffer::BooleanBuffer;
use pigiron_data::Failure;

use super::simd::ones;
use super::{Decoded, RowFilter};
use crate::{Error, Result, ScanReport, Task};

/// The cost of testing a row, in the bytes of values whose size varies, before any of those are counted.
const ROW_COST: usize = 24;
/// Once fewer than one row in this many is left, dropping the others costs less than testing them again.
const SPARSE: usize = 4;

/// The rows of a block, not yet converted.
pub(super) trait Candidates {
    /// The values of the scan's column `number`, and the bytes of those whose size varies.
    /// `rows` must hold all that are asked for later in this block.
    fn decoded(&mut self, number: usize, rows: &[u32]) -> Result<(Decoded, usize)>;

    fn column(&mut self, number: usize, rows: &[u32]) -> Result<(ArrayRef, usize)> {
        let (decoded, bytes) = self.decoded(number, rows)?;
        Ok((decoded.looked_up()?, bytes))
    }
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
    /// The last dictionary that it met, and whether each of its values passes.
    verdicts: Option<(ArrayRef, Vec<bool>)>,
}

impl Filters {
    pub fn new(task: &Task) -> Self {
        let mut stages: Vec<Stage> = Vec::new();
        for filter in task.filters.iter().cloned() {
            let can_fail = filter.can_fail();
            let mut movable = stages.iter_mut().rev().take_while(|stage| !stage.can_fail && !can_fail);
            match movable.find(|stage| stage.filters[0].reads() == filter.reads()) {
                Some(stage) => stage.filters.push(filter),
                None => {
                    stages.push(Stage { filters: vec![filter], can_fail, cost: 0, dropped_rows: 0, verdicts: None })
                }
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
                let (decoded, bytes) = fields.decoded(number, rows)?;
                self.cost += bytes + ROW_COST * rows.len();
                if let Some(codes) = decoded.codes.as_ref().filter(|_| self.tests_distinct_values()) {
                    return self.apply_to_codes(&decoded.values, codes.values(), rows);
                }
                columns.push(decoded.looked_up()?);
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

    fn tests_distinct_values(&self) -> bool {
        self.filters.iter().all(|filter| filter.reads().len() == 1 && filter.is_silent())
    }

    fn apply_to_codes(&mut self, dictionary: &ArrayRef, codes: &[u32], rows: &mut Vec<u32>) -> Result<()> {
        let verdicts = match &mut self.verdicts {
            Some((known, verdicts)) if Arc::ptr_eq(known, dictionary) => verdicts,
            other => {
                let mut passed = BooleanBuffer::new_set(dictionary.len());
                for filter in &self.filters {
                    passed = &passed & &test(filter.as_ref(), std::slice::from_ref(dictionary), dictionary.len())?;
                }
                &mut other.insert((Arc::clone(dictionary), passed.iter().collect())).1
            }
        };
        let (all, mut kept) = (&mut rows[..codes.len()], 0);
        for (place, &code) in codes.iter().enumerate() {
            all[kept] = all[place];
            kept += usize::from(verdicts[code as usize]);
        }
        self.dropped_rows += codes.len() - kept;
        rows.truncate(kept);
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
