//! Keys as numbers: an integer is itself, and any other key is its hash.

use std::hash::BuildHasher;

use arrow::array::{Array, ArrayRef, BooleanArray, Int32Array, Int64Array};
use arrow::compute::filter;
use arrow::datatypes::DataType;
use foldhash::quality::FixedState;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::layout::{as_bytes, downcast};

/// What a [`super::KeySet`] is made from. Tasks on a cluster send theirs to the driver.
#[derive(Default, Serialize, Deserialize)]
pub struct KeyList {
    #[serde(with = "super::wire::as_steps")]
    pub(super) numbers: Vec<i64>,
    pub(super) nulls: usize,
}

impl KeyList {
    pub fn of(column: &ArrayRef) -> Result<Self> {
        let mut list = Self::default();
        list.add(column).map(|()| list)
    }

    pub fn with_capacity(keys: usize) -> Self {
        Self { numbers: Vec::with_capacity(keys), nulls: 0 }
    }

    /// The column holds keys, as [`crate::key::of`] gives them, other than booleans.
    pub fn add(&mut self, column: &ArrayRef) -> Result<()> {
        let valid = column.nulls().map(|nulls| filter(column, &BooleanArray::new(nulls.inner().clone(), None)));
        match Numbers::of(&valid.transpose()?.unwrap_or_else(|| column.clone()))? {
            Numbers::Int(all) => self.numbers.extend(all.iter().copied().map(i64::from)),
            Numbers::Long(all) => self.numbers.extend_from_slice(all),
            Numbers::Hashed(all) => self.numbers.extend(all),
        }
        self.nulls += column.null_count();
        Ok(())
    }

    pub fn append(&mut self, other: &Self) {
        self.numbers.extend_from_slice(&other.numbers);
        self.nulls += other.nulls;
    }

    /// True only if no two of the keys are equal, and no two are null.
    pub fn are_unique(mut self) -> bool {
        let set = super::KeySet::new(&self);
        if set.base.is_some() {
            return self.nulls < 2 && set.distinct == self.numbers.len();
        }
        self.numbers.sort_unstable();
        self.nulls < 2 && self.numbers.is_sorted_by(|a, b| a < b)
    }
}

pub(super) enum Numbers<'a> {
    Int(&'a [i32]),
    Long(&'a [i64]),
    Hashed(Vec<i64>),
}

impl<'a> Numbers<'a> {
    pub fn of(keys: &'a ArrayRef) -> Result<Self> {
        Ok(match keys.data_type() {
            DataType::Int32 => Self::Int(downcast::<Int32Array>(keys)?.values()),
            DataType::Int64 => Self::Long(downcast::<Int64Array>(keys)?.values()),
            _ => Self::Hashed(
                as_bytes(keys)?.bytes_iter().map(|key| FixedState::default().hash_one(key) as i64).collect(),
            ),
        })
    }
}
