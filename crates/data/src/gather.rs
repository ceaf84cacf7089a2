//! Picks rows from many batches of a column, without joining the batches first.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, ArrowPrimitiveType, AsArray, PrimitiveArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::compute::interleave;
use arrow::datatypes::{DataType, Float64Type, Int32Type, Int64Type};

use crate::views::Batches;
use crate::{ROWS_AHEAD, Result, layout, prefetch};

/// A batch, and a row in it.
pub type Pick = (usize, usize);

/// Arrow's `interleave` waits for one cache miss after another, so the common types have loops of their own.
pub enum Gatherer {
    Views(Batches),
    /// None of them is null.
    Tuples(Vec<Gatherer>),
    Other(Vec<ArrayRef>),
}

impl Gatherer {
    /// There is at least one batch, and all have the same type.
    pub fn new(batches: Vec<ArrayRef>) -> Result<Self> {
        Ok(match batches.first().map(Array::data_type) {
            Some(DataType::Utf8View | DataType::BinaryView) => Self::Views(Batches::new(&batches)?),
            Some(DataType::Struct(fields)) if batches.iter().all(|batch| batch.null_count() == 0) => {
                let field =
                    |at| Self::new(batches.iter().map(|batch| Arc::clone(batch.as_struct().column(at))).collect());
                Self::Tuples((0..fields.len()).map(field).collect::<Result<_>>()?)
            }
            _ => Self::Other(batches),
        })
    }

    /// Each pick is a batch and a row in it.
    pub fn gather(&self, picks: &[Pick]) -> Result<ArrayRef> {
        match self {
            Self::Views(batches) => Ok(batches.gather(picks)),
            Self::Tuples(fields) => layout::tuples(
                fields.iter().map(|field| field.gather(picks)).collect::<Result<_>>()?,
                None,
                picks.len(),
            ),
            Self::Other(batches) => Ok(match batches.first().map(Array::data_type) {
                Some(DataType::Int32) => numbers::<Int32Type>(batches, picks),
                Some(DataType::Int64) => numbers::<Int64Type>(batches, picks),
                Some(DataType::Float64) => numbers::<Float64Type>(batches, picks),
                _ => interleave(&batches.iter().map(AsRef::as_ref).collect::<Vec<_>>(), picks)?,
            }),
        }
    }
}

fn numbers<T: ArrowPrimitiveType>(batches: &[ArrayRef], picks: &[Pick]) -> ArrayRef {
    let slices: Vec<&[T::Native]> = batches.iter().map(|batch| &batch.as_primitive::<T>().values()[..]).collect();
    let nulls = nulls(batches.iter().map(Array::nulls), picks);
    Arc::new(PrimitiveArray::<T>::new(values(&slices, picks, |_, number| number).into(), nulls))
}

/// `adjust` is also given the value's batch.
#[inline]
pub(crate) fn values<T: Copy>(batches: &[&[T]], picks: &[Pick], adjust: impl Fn(usize, T) -> T) -> Vec<T> {
    let value = |(at, &(batch, row)): (usize, &Pick)| {
        if let Some(&(batch, row)) = picks.get(at + ROWS_AHEAD) {
            prefetch(batches[batch], row);
        }
        adjust(batch, batches[batch][row])
    };
    picks.iter().enumerate().map(value).collect()
}

pub(crate) fn nulls<'a>(batches: impl Iterator<Item = Option<&'a NullBuffer>>, picks: &[Pick]) -> Option<NullBuffer> {
    let batches: Vec<_> = batches.map(|nulls| nulls.filter(|nulls| nulls.null_count() > 0)).collect();
    let is_valid = |at: usize| batches[picks[at].0].is_none_or(|nulls| nulls.is_valid(picks[at].1));
    batches.iter().any(Option::is_some).then(|| BooleanBuffer::collect_bool(picks.len(), is_valid).into())
}

#[cfg(test)]
mod tests {
    use arrow::array::{Int32Array, StringViewArray};

    use super::*;

    #[test]
    fn it_gives_what_arrow_gives() {
        let batch = |texts: [Option<&str>; 2]| {
            let texts: ArrayRef = Arc::new(StringViewArray::from_iter(texts));
            let bytes = Arc::new(layout::as_bytes(&texts).unwrap());
            layout::tuples(vec![texts, bytes, Arc::new(Int32Array::from(vec![Some(1), None]))], None, 2).unwrap()
        };
        let batches = [
            batch([Some("a text that is not inline"), Some("é")]),
            batch([Some(""), Some("twelve bytes")]),
            batch([None, Some("thirteen byte")]),
        ];
        let picks = [(2, 1), (0, 0), (1, 1), (2, 0), (0, 1), (1, 0), (2, 1)];
        let gathered = Gatherer::new(batches.to_vec()).unwrap().gather(&picks).unwrap();
        gathered.to_data().validate_full().unwrap();
        assert_eq!(&gathered, &interleave(&batches.each_ref().map(AsRef::as_ref), &picks).unwrap());
    }
}
