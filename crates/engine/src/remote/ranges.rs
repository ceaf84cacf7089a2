//! Ranges of sort keys: each task's sample of them, the bounds that those give, and the range that a row is in.

use arrow::array::{ArrayRef, RecordBatch, UInt32Array};
use arrow::compute::{concat_batches, take_record_batch};
use arrow::datatypes::SchemaRef;
use arrow::row::{RowConverter, Rows, SortField};

use super::orders::Packed;
use crate::error::{Error, Result};
use crate::physical::operator::SortColumn;
use crate::spill::compact;

/// Evenly spaced rows of a stream of unknown length, and its last row.
pub struct Sampler {
    wanted: usize,
    spacing: usize,
    seen: usize,
    rows: RecordBatch,
    last: RecordBatch,
}

fn take(rows: &RecordBatch, places: impl Iterator<Item = usize>) -> Result<RecordBatch> {
    compact(&take_record_batch(rows, &UInt32Array::from_iter_values(places.map(|place| place as u32)))?)
}

impl Sampler {
    pub fn new(schema: SchemaRef, wanted: usize) -> Self {
        let rows = RecordBatch::new_empty(schema);
        Self { wanted: wanted.max(1), spacing: 1, seen: 0, last: rows.clone(), rows }
    }

    pub fn add(&mut self, rows: &RecordBatch) -> Result<()> {
        let Some(last) = rows.num_rows().checked_sub(1) else { return Ok(()) };
        let first = self.seen.next_multiple_of(self.spacing) - self.seen;
        if first <= last {
            let more = take(rows, (first..=last).step_by(self.spacing))?;
            self.rows = concat_batches(&rows.schema(), [&self.rows, &more])?;
        }
        while self.rows.num_rows() > 2 * self.wanted {
            (self.rows, self.spacing) = (take(&self.rows, (0..self.rows.num_rows()).step_by(2))?, 2 * self.spacing);
        }
        (self.seen, self.last) = (self.seen + rows.num_rows(), rows.slice(last, 1));
        Ok(())
    }

    pub fn finish(&self) -> Result<RecordBatch> {
        Ok(concat_batches(&self.rows.schema(), [&self.rows, &self.last])?)
    }
}

fn converter(keys: &[SortColumn], like: &[ArrayRef]) -> Result<RowConverter> {
    let field =
        |(key, like): (&SortColumn, &ArrayRef)| SortField::new_with_options(like.data_type().clone(), key.options());
    Ok(RowConverter::new(keys.iter().zip(like).map(field).collect())?)
}

/// The keys that cut the rows into `count` ranges of about equal size. Each sample comes with the rows that it is of.
pub fn bounds(keys: &[SortColumn], samples: &[(RecordBatch, u64)], count: usize) -> Result<Packed> {
    let schema = samples.first().ok_or_else(|| Error::bug("a sort has no sample"))?.0.schema();
    let all = concat_batches(&schema, samples.iter().map(|(sample, _)| sample))?;
    let shares = |(sample, rows): &(RecordBatch, u64)| vec![*rows as f64 / sample.num_rows() as f64; sample.num_rows()];
    let weights: Vec<f64> = samples.iter().flat_map(shares).collect();
    let (sortable, mut order) =
        (converter(keys, all.columns())?.convert_columns(all.columns())?, Vec::from_iter(0..weights.len()));
    order.sort_by_key(|&row| sortable.row(row));
    let (share, mut before, mut firsts) = (weights.iter().sum::<f64>() / count as f64, 0.0, Vec::new());
    for row in order {
        if firsts.len() + 1 < count && before >= share * (firsts.len() + 1) as f64 {
            firsts.push(row);
        }
        before += weights[row];
    }
    Packed::of(&schema, &[take(&all, firsts.into_iter())?])
}

pub struct Ranges {
    positions: Vec<usize>,
    converter: RowConverter,
    bounds: Rows,
}

impl Ranges {
    pub fn new(keys: &[SortColumn], bounds: &Packed) -> Result<Self> {
        let bounds = bounds.batches()?.pop().ok_or_else(|| Error::bug("ranges have no bounds"))?;
        let (positions, converter) =
            (keys.iter().map(|key| key.position).collect(), converter(keys, bounds.columns())?);
        Ok(Self { positions, bounds: converter.convert_columns(bounds.columns())?, converter })
    }

    /// Rows with equal keys are in the same range.
    pub fn of(&self, rows: &RecordBatch) -> Result<Vec<usize>> {
        let keys = self.converter.convert_columns(rows.project(&self.positions)?.columns())?;
        let bounds: Vec<_> = self.bounds.iter().collect();
        Ok(keys.iter().map(|key| bounds.partition_point(|bound| *bound <= key)).collect())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow::array::Int64Array;
    use pigiron_data::Type;
    use pigiron_plan::Column;

    use super::*;

    #[test]
    fn tasks_of_different_sizes_give_even_ranges_in_order() {
        let numbers = |range: std::ops::Range<i64>| {
            RecordBatch::try_from_iter([("n", Arc::new(Int64Array::from_iter_values(range)) as ArrayRef)]).unwrap()
        };
        let sample = |range: std::ops::Range<i64>| {
            let mut sampler = Sampler::new(numbers(0..0).schema(), 200);
            range.clone().step_by(1000).for_each(|start| sampler.add(&numbers(start..start + 1000)).unwrap());
            (sampler.finish().unwrap(), range.count() as u64)
        };
        let keys = [SortColumn { position: 0, column: Column::new(None, Type::Long), descending: true }];
        let bounds = bounds(&keys, &[sample(0..2000), sample(0..0), sample(2000..100_000)], 4).unwrap();
        let ranges = Ranges::new(&keys, &bounds).unwrap().of(&numbers(0..100_000)).unwrap();
        assert!(ranges.is_sorted_by(|a, b| a >= b));
        let sizes: Vec<_> = ranges.chunk_by(|a, b| a == b).map(<[usize]>::len).collect();
        assert!(sizes.len() == 4 && sizes.iter().all(|size| size.abs_diff(25_000) < 1000), "{sizes:?}");
    }
}
