//! How many rows a plan will give: exactly for kept results, by a sample for scans, and by rules of thumb above them.

use std::sync::Arc;

use pigiron_data::Value;
use pigiron_plan::{Expr, FieldSet, JoinKind, Kind, Op, Pick, Plan, Source};
use pigiron_storage::InputFile;

use super::Run;
use crate::STACK_BYTES;
use crate::error::Result;
use crate::inputs::Split;
use crate::lower::text_source;
use crate::physical::source::{Format, PigSource};

const SAMPLES: u64 = 4;
/// Each sample of a columnar file decodes a whole page of each column that is tested.
const CONTAINER_SAMPLES: u64 = 3;
const SAMPLE_BYTES: u64 = 24 << 10;
/// For a compressed file, which cannot be sampled in the middle.
const COMPRESSED_BYTES_PER_ROW: f64 = 25.0;
const UNKNOWN_SELECTIVITY: f64 = 0.3;
const GROUPS_PER_ROW: f64 = 0.25;
const ITEMS_PER_BAG: f64 = 4.0;

#[derive(Clone, Copy)]
pub(super) struct Estimate {
    pub rows: f64,
    /// The share of the rows that it would have with no filters, and so of the keys that another table refers to.
    pub share: f64,
}

impl Estimate {
    fn whole(rows: f64) -> Self {
        Self { rows, share: 1.0 }
    }

    fn filtered(self, selectivity: f64) -> Self {
        Self { rows: self.rows * selectivity, share: self.share * selectivity }
    }

    pub fn unfiltered(self) -> f64 {
        self.rows / self.share.max(f64::MIN_POSITIVE)
    }

    fn times(self, factor: f64) -> Self {
        Self { rows: self.rows * factor, ..self }
    }
}

impl Run<'_> {
    pub(super) fn estimate(&mut self, plan: &Plan) -> Result<Estimate> {
        if let (Op::Filter(condition), [Plan { op: Op::Load { source, picks }, .. }]) =
            (&plan.op, plan.inputs.as_slice())
        {
            return self.sample(source, picks, condition.clone().conjuncts());
        }
        let inputs = plan.inputs.iter().map(|input| self.estimate(input)).collect::<Result<Vec<_>>>()?;
        Ok(match (&plan.op, inputs.as_slice()) {
            (Op::Load { source, picks }, _) => self.sample(source, picks, Vec::new())?,
            (Op::Values { rows, .. }, _) => Estimate::whole(rows.len() as f64),
            // Nothing is known of how it was filtered.
            (Op::Use { relation, .. }, _) => {
                Estimate { rows: self.kept[relation].rows as f64, share: UNKNOWN_SELECTIVITY }
            }
            (Op::Filter(Expr { kind: Kind::Not, args, .. }), [input]) if args[0].kind == Kind::IsNull => *input,
            (Op::Filter(_), [input]) => input.filtered(UNKNOWN_SELECTIVITY),
            (Op::Flatten { .. }, [input]) => input.times(ITEMS_PER_BAG),
            (Op::Group(group), _) if group.sides[0].keys.iter().all(|key| key.as_literal().is_some()) => {
                Estimate::whole(1.0)
            }
            // The two levels of a nested DISTINCT are one GROUP.
            (Op::Group(_), [input]) if matches!(plan.inputs[0].op, Op::Group(_)) => *input,
            (Op::Group(_) | Op::Distinct, [input]) => input.times(GROUPS_PER_ROW),
            (Op::Limit(count), [input]) => match count.as_literal() {
                Some(Value::Long(count)) => input.filtered((*count as f64 / input.rows.max(1.0)).min(1.0)),
                _ => *input,
            },
            (Op::Join { kind, keys }, [left, right]) => join(*kind, keys.is_empty(), *left, *right),
            (_, [input]) => *input,
            (_, all) => Estimate::whole(all.iter().map(|input| input.rows).sum()),
        })
    }

    pub(super) fn sample(&mut self, source: &Source, picks: &[Pick], mut conditions: Vec<Expr>) -> Result<Estimate> {
        let input = self.inputs.of(source)?;
        let files = &input.files;
        let first = files.iter().find(|file| file.size > 0);
        let counted = first.and_then(|first| Some((first, input.loader.rows(first).ok()??)));
        let (plain, compressed): (Vec<&InputFile>, Vec<_>) =
            files.iter().partition(|file| file.is_splittable && input.loader.may_be_sampled());
        let bytes = |files: &[&InputFile]| files.iter().map(|file| file.size).sum::<u64>();
        let splits = match counted {
            Some(_) => sample_splits(&plain, bytes(&plain) / CONTAINER_SAMPLES + 1, u64::MAX),
            None => sample_splits(&plain, (bytes(&plain) / SAMPLES).max(SAMPLE_BYTES), SAMPLE_BYTES),
        };
        conditions.retain(|condition| !condition.is_volatile());
        // A failure here is left for the real scan to meet, which may never see that row.
        let count = |conditions: Vec<Expr>| -> Option<f64> {
            let is_slow = input.loader.is_columnar() && !conditions.is_empty();
            let mut spec =
                text_source(source, &input, picks, conditions, &FieldSet::new(), &self.engine.config).ok()?;
            if let Format::Text { scan, .. } = &mut spec.format {
                Arc::make_mut(scan).is_sample = true;
            }
            let source = PigSource::new(spec, &Arc::default());
            let rows = |split| source.read(split).ok()?.map(|rows| Some(rows.ok()?.num_rows())).sum::<Option<usize>>();
            let rows = if is_slow { on_threads(&splits, rows) } else { splits.iter().map(rows).collect() };
            rows.into_iter().sum::<Option<usize>>().map(|rows| rows as f64)
        };
        let seen = if counted.is_some() && conditions.is_empty() { 0.0 } else { count(Vec::new()).unwrap_or(0.0) };
        let rows_per_byte = match counted {
            Some((first, rows)) => rows as f64 / first.size as f64,
            None => seen / splits.iter().map(Split::bytes).sum::<u64>().max(1) as f64,
        };
        let all = Estimate::whole(
            bytes(&plain) as f64 * rows_per_byte + bytes(&compressed) as f64 / COMPRESSED_BYTES_PER_ROW,
        );
        if conditions.is_empty() {
            return Ok(all);
        }
        let passed = count(conditions).filter(|_| seen > 0.0);
        Ok(all.filtered(passed.map_or(UNKNOWN_SELECTIVITY, |passed| passed.max(0.5) / seen)))
    }
}

/// For the few samples of a scan, each of which has to decompress a page of every column that is tested.
fn on_threads<'a>(splits: &'a [Split], rows: impl Fn(&'a Split) -> Option<usize> + Sync) -> Vec<Option<usize>> {
    let Some((first, others)) = splits.split_first() else { return Vec::new() };
    let rows = &rows;
    std::thread::scope(|scope| {
        let start =
            |split| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || rows(split));
        let others: Vec<_> = others.iter().map(start).collect();
        [rows(first)].into_iter().chain(others.into_iter().map(|other| other.ok()?.join().ok()?)).collect()
    })
}

/// Ranges of at most `length` bytes, evenly spaced over all the files together.
fn sample_splits(files: &[&InputFile], spacing: u64, length: u64) -> Vec<Split> {
    let (mut splits, mut next, mut file_start) = (Vec::new(), 0, 0);
    for &file in files {
        while next < file_start + file.size {
            let start = next - file_start;
            splits.push(Split { file: file.clone(), range: start..(start + length.min(spacing)).min(file.size) });
            next += spacing;
        }
        file_start += file.size;
    }
    splits
}

/// Takes each row of the larger table to refer to one row of the smaller.
fn join(kind: JoinKind, is_cross: bool, left: Estimate, right: Estimate) -> Estimate {
    let matched =
        if left.unfiltered() >= right.unfiltered() { left.filtered(right.share) } else { right.filtered(left.share) };
    let at_least = |side: Estimate| Estimate { rows: side.rows.max(matched.rows), ..side };
    match kind {
        _ if is_cross => left.times(right.rows),
        JoinKind::Inner => matched,
        JoinKind::Left => at_least(left),
        JoinKind::Right => at_least(right),
        JoinKind::Full => Estimate::whole(left.rows + right.rows),
        JoinKind::Semi => left.filtered((matched.rows / left.rows.max(1.0)).min(1.0)),
        JoinKind::Anti | JoinKind::NullsMatch => left,
    }
}
