//! Numbers the distinct keys of rows from 0, in the order that they first come.

mod integers;
mod mixed;
mod recent;
mod slots;

use arrow::array::{ArrayRef, AsArray, Int64Array};
use arrow::compute::cast;
use arrow::datatypes::DataType;
use pigiron_data::{Type, layout};
use pigiron_plan::Column;

use self::integers::Integers;
use self::mixed::Mixed;
use self::recent::Recent;
pub use self::slots::zeros;
use crate::error::Result;

const MOST_INTEGER_COLUMNS: usize = 8;
/// In place of the number of a key that is not there.
const ABSENT: usize = usize::MAX;

pub enum Keys {
    Integers(Integers, Vec<DataType>),
    Other(Mixed, Recent),
}

fn are_integers(columns: &[Column]) -> bool {
    columns.len() <= MOST_INTEGER_COLUMNS && columns.iter().all(|column| matches!(column.ty, Type::Int | Type::Long))
}

fn is_all_true(columns: &[ArrayRef]) -> bool {
    matches!(columns, [only] if only.as_boolean_opt().is_some_and(|keys| !keys.is_empty() && keys.true_count() == keys.len()))
}

pub fn longs(columns: &[ArrayRef]) -> Result<Vec<Int64Array>> {
    columns.iter().map(|column| Ok(layout::downcast::<Int64Array>(&cast(column, &DataType::Int64)?)?.clone())).collect()
}

impl Keys {
    pub fn new(columns: &[Column]) -> Self {
        if are_integers(columns) {
            Self::Integers(Integers::new(columns.len()), columns.iter().map(|column| column.ty.arrow()).collect())
        } else {
            Self::Other(Mixed::new(columns.iter().map(|column| column.ty.arrow())), Recent::default())
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Integers(table, _) => table.len(),
            Self::Other(table, _) => table.len(),
        }
    }

    pub fn size(&self) -> usize {
        match self {
            Self::Integers(table, _) => table.size(),
            Self::Other(table, _) => table.size(),
        }
    }

    /// Saves growing step by step to this many keys.
    pub fn expect(&mut self, keys: usize) {
        match self {
            Self::Integers(table, _) => table.expect(keys),
            Self::Other(table, _) => table.expect(keys),
        }
    }

    /// The number of each row's key, or one that is larger than any.
    pub fn find(&self, columns: &[ArrayRef]) -> Result<Vec<usize>> {
        match self {
            Self::Integers(table, _) => Ok(table.find(&longs(columns)?.iter().collect::<Vec<_>>())),
            Self::Other(table, _) => table.find(columns),
        }
    }

    /// Sets `groups` to the number of each row's key.
    pub fn number(&mut self, columns: &[ArrayRef], groups: &mut Vec<usize>) -> Result<()> {
        match self {
            Self::Integers(table, _) => table.number(&longs(columns)?.iter().collect::<Vec<_>>(), groups),
            // GROUP ALL has this for a key.
            Self::Other(table, _) if is_all_true(columns) => {
                table.number(&[columns[0].slice(0, 1)], groups)?;
                groups.resize(columns[0].len(), groups[0]);
            }
            Self::Other(table, recent) => recent.number(table, columns, groups)?,
        }
        Ok(())
    }

    /// Gives the keys in the order of their numbers and forgets them.
    pub fn take(&mut self) -> Result<Vec<ArrayRef>> {
        match self {
            Self::Integers(table, types) => {
                table.take().iter().zip(types).map(|(keys, ty)| Ok(cast(keys, ty)?)).collect()
            }
            Self::Other(table, recent) => {
                *recent = Recent::default();
                table.take()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{HashMap, HashSet};
    use std::sync::Arc;

    use arrow::array::{Int64Array, StringViewArray};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn batch() -> impl Strategy<Value = Vec<Option<i64>>> {
        let of = |key: BoxedStrategy<Option<i64>>| prop::collection::vec(key, 0..200);
        prop_oneof![
            4 => (-900..900_i64).prop_flat_map(move |low| of((low..low + 50).prop_map(Some).boxed())),
            1 => of(prop::option::of(prop_oneof![-9..9_i64, Just(i64::MIN), Just(i64::MAX)]).boxed()),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn equal_texts_and_no_others_have_the_same_number(
            width in 1..5_usize,
            batches in prop::collection::vec(prop::collection::vec(prop::option::weighted(0.995, "(a long shared start)?[ab]{0,2}"), 0..80), 1..8),
        ) {
            let mut table = Keys::new(&vec![Column::new(None, Type::CharArray); width]);
            let (mut numbers, mut groups) = (HashMap::new(), Vec::new());
            for batch in &batches {
                let keys: Vec<_> = batch.chunks_exact(width).collect();
                let column = |at: usize| Arc::new(keys.iter().map(|key| key[at].as_deref()).collect::<StringViewArray>()) as _;
                table.number(&(0..width).map(column).collect::<Vec<_>>(), &mut groups).unwrap();
                prop_assert_eq!(groups.len(), keys.len());
                for (key, group) in keys.into_iter().zip(&groups) {
                    prop_assert_eq!(*numbers.entry(key).or_insert(*group), *group);
                }
            }
            prop_assert_eq!(numbers.values().collect::<HashSet<_>>().len(), numbers.len());
            prop_assert_eq!(table.len(), numbers.len());
        }

        #[test]
        fn integers_are_numbered_in_the_order_that_they_come(width in 1..3_usize, batches in prop::collection::vec(batch(), 1..6)) {
            let mut table = Keys::new(&vec![Column::new(None, Type::Long); width]);
            let columns = |keys: &[&[Option<i64>]]| -> Vec<ArrayRef> {
                (0..width).map(|at| Arc::new(keys.iter().map(|key| key[at]).collect::<Int64Array>()) as _).collect()
            };
            let (mut numbers, mut distinct, mut groups) = (HashMap::new(), Vec::new(), Vec::new());
            for batch in &batches {
                let keys: Vec<_> = batch.chunks_exact(width).collect();
                let known: Vec<_> = keys.iter().map(|key| numbers.get(key).copied().unwrap_or(ABSENT)).collect();
                prop_assert_eq!(table.find(&columns(&keys)).unwrap(), known);
                table.number(&columns(&keys), &mut groups).unwrap();
                let number = |key| *numbers.entry(key).or_insert_with(|| {
                    distinct.push(key);
                    distinct.len() - 1
                });
                prop_assert_eq!(&groups, &keys.into_iter().map(number).collect::<Vec<_>>());
            }
            prop_assert_eq!(table.take().unwrap(), columns(&distinct));
        }
    }
}
