//! The end of a task: its plan's batches in, batches that are fit for a shuffle file out, and a summary of them.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, UInt32Array};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Field, FieldRef, Schema, SchemaRef};
use datafusion_common::hash_utils::{RandomState, create_hashes};
use datafusion_physical_expr::Partitioning;
use datafusion_physical_plan::repartition::REPARTITION_RANDOM_STATE;
use pigiron_data::{KeyList, views};

use super::orders::{Packed, Route, Summary, Work};
use super::ranges::{Ranges, Sampler};
use crate::error::Result;
use crate::physical::{batch, column_at};
use crate::spill::{compact, weight};

const DEALT_AT_ONCE: usize = 64;
const FINGERPRINT_SEED: u64 = 1;

pub struct Tap {
    /// Of the batches that it gives.
    pub schema: SchemaRef,
    route: Route,
    takes_fingerprint: bool,
    ranges: Option<Ranges>,
    sampler: Option<Sampler>,
    /// The shuffle divides rows only by a hash. For each lane, this has a number whose hash leads there.
    addresses: Vec<u32>,
    /// Starts at another place in each task, so that small ones do not all fill the same lane.
    dealt: usize,
    /// All the rows, for as long as they are within so many bytes.
    copy: Option<(Vec<RecordBatch>, u64)>,
    summary: Summary,
}

impl Tap {
    pub fn new(work: &Work, rows: &Schema, partition: usize) -> Result<Self> {
        let field = |field: &FieldRef| match field.data_type() {
            // Whoever reads a text checks it, and Arrow does that value by value.
            DataType::Utf8View => Arc::new(Field::clone(field).with_data_type(DataType::BinaryView)),
            DataType::Struct(_) | DataType::LargeList(_) if work.route.lanes().is_some() => without_views(field),
            _ => Arc::clone(field),
        };
        let mut fields: Vec<_> = rows.fields().iter().map(field).collect();
        let (mut ranges, mut sampler, mut addresses) = (None, None, Vec::new());
        if let Route::Ranges { lanes, .. } | Route::Dealt { lanes } = work.route {
            fields.push(Field::new("lane", DataType::UInt32, false).into());
            addresses = addresses_of(lanes)?;
        }
        let mut summary = Summary::default();
        match &work.route {
            Route::OneLane { listed, .. } => summary.keys.extend(listed.iter().map(|&at| (at, KeyList::default()))),
            Route::Ranges { keys, bounds, .. } => ranges = Some(Ranges::new(keys, bounds)?),
            Route::Sampled { columns, rows: wanted } => {
                sampler = Some(Sampler::new(rows.project(columns)?.into(), *wanted))
            }
            _ => {}
        }
        let (schema, route, dealt) = (Schema::new(fields).into(), work.route.clone(), partition * DEALT_AT_ONCE);
        let takes_fingerprint = work.may_vary;
        let copy = route.lanes().is_none().then(|| (Vec::new(), work.reported_bytes));
        Ok(Self { schema, route, copy, takes_fingerprint, ranges, sampler, addresses, dealt, summary })
    }

    pub fn lanes(&self) -> Option<Partitioning> {
        let keys = if let Route::Hash { keys, .. } = &self.route {
            keys.clone()
        } else {
            vec![self.schema.fields().len().saturating_sub(1)]
        };
        let by_keys = |lanes| Partitioning::Hash(keys.iter().map(|&key| column_at(&self.schema, key)).collect(), lanes);
        self.route.lanes().map(by_keys)
    }

    pub fn pass(&mut self, rows: &RecordBatch) -> Result<RecordBatch> {
        let count = rows.num_rows();
        self.summary.bytes += weight(rows) as u64;
        if self.takes_fingerprint {
            let mut hashes = vec![0; count];
            create_hashes(rows.columns(), &RandomState::with_seed(FINGERPRINT_SEED), &mut hashes)?;
            let mix = |so_far: u64, hash: u64| (so_far.rotate_left(5) ^ hash ^ 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
            self.summary.fingerprint = hashes.into_iter().fold(self.summary.fingerprint, mix);
        }
        if let (Some(sampler), Route::Sampled { columns, .. }) = (&mut self.sampler, &self.route) {
            sampler.add(&rows.project(columns)?)?;
        }
        if let Route::OneLane { most_listed, .. } = &mut self.route {
            match most_listed.checked_sub(count as u64) {
                Some(left) => *most_listed = left,
                None => self.summary.keys.clear(),
            }
            self.summary.keys.iter_mut().try_for_each(|(at, list)| list.add(rows.column(*at)))?;
        }
        let lanes = match (&self.ranges, &self.route) {
            (Some(ranges), _) => Some(ranges.of(rows)?),
            (_, Route::Dealt { lanes }) => {
                Some((self.dealt..).take(count).map(|row| row / DEALT_AT_ONCE % lanes).collect())
            }
            (_, Route::Hash { .. }) => None,
            _ => {
                let rows = compact(&batch(&self.schema, as_types(rows.columns().iter(), &self.schema)?, count)?)?;
                self.copy.take_if(|(_, most)| self.summary.bytes > *most);
                self.copy.iter_mut().for_each(|(copy, _)| copy.push(rows.clone()));
                return Ok(rows);
            }
        };
        self.dealt += count;
        let mut columns = as_types(rows.columns().iter(), &self.schema)?;
        let address =
            |lanes: Vec<usize>| UInt32Array::from_iter_values(lanes.into_iter().map(|lane| self.addresses[lane]));
        columns.extend(lanes.map(|lanes| Arc::new(address(lanes)) as ArrayRef));
        batch(&self.schema, columns, count)
    }

    pub fn summary(&mut self) -> Result<Summary> {
        if let Some(sample) = self.sampler.as_ref().map(Sampler::finish).transpose()? {
            self.summary.sample = Packed::of(&sample.schema(), std::slice::from_ref(&sample))?;
        }
        self.summary.copy = self.copy.take().map(|(rows, _)| Packed::of(&self.schema, &rows)).transpose()?;
        Ok(std::mem::take(&mut self.summary))
    }
}

/// These columns of a shuffled batch, in the types that they had.
pub fn picked(rows: &RecordBatch, picks: &[usize], schema: &SchemaRef) -> Result<RecordBatch> {
    batch(schema, as_types(picks.iter().map(|&pick| rows.column(pick)), schema)?, rows.num_rows())
}

fn as_types<'a>(columns: impl Iterator<Item = &'a ArrayRef>, schema: &Schema) -> Result<Vec<ArrayRef>> {
    let as_type = |(column, field): (&ArrayRef, &FieldRef)| -> Result<ArrayRef> {
        Ok(match (column.as_binary_view_opt(), field.data_type()) {
            (Some(bytes), DataType::Utf8View) => Arc::new(views::to_text(bytes.clone())?),
            (_, ty) => cast(column, ty)?,
        })
    };
    columns.zip(schema.fields()).map(as_type).collect()
}

/// The shuffle trims the buffers only of views that are not nested. It would write the others whole for every lane.
fn without_views(field: &FieldRef) -> FieldRef {
    let ty = match field.data_type() {
        DataType::Utf8View => DataType::LargeUtf8,
        DataType::BinaryView => DataType::LargeBinary,
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(without_views).collect()),
        DataType::LargeList(item) => DataType::LargeList(without_views(item)),
        other => other.clone(),
    };
    Arc::new(Field::clone(field).with_data_type(ty))
}

fn addresses_of(lanes: usize) -> Result<Vec<u32>> {
    const TRIED_AT_ONCE: u32 = 1024;
    let (mut addresses, mut start) = (vec![None; lanes], 0);
    while addresses.contains(&None) {
        let tried: ArrayRef = Arc::new(UInt32Array::from_iter_values(start..start + TRIED_AT_ONCE));
        let mut hashes = vec![0; tried.len()];
        create_hashes(&[tried], REPARTITION_RANDOM_STATE.random_state(), &mut hashes)?;
        (start..).zip(hashes).for_each(|(number, hash)| addresses[(hash % lanes as u64) as usize] = Some(number));
        start += TRIED_AT_ONCE;
    }
    Ok(addresses.into_iter().flatten().collect())
}
