//! Picks rows from many batches of a column, without joining the batches first.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, ArrowPrimitiveType, AsArray, PrimitiveArray};
use arrow::buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};
use arrow::compute::interleave;
use arrow::datatypes::{ArrowNativeType, DataType, Float64Type, Int32Type, Int64Type};

use crate::views::Batches;
use crate::{ROWS_AHEAD, Result, layout, prefetch};

/// A batch, and a row in it.
pub type Pick = (usize, usize);

/// Arrow's `interleave` waits for one cache miss after another, so the common types have loops of their own.
pub enum Gatherer {
    Ints(Values<i32>),
    Longs(Values<i64>),
    Doubles(Values<f64>),
    Views(Batches),
    /// None of them is null.
    Tuples(Vec<Gatherer>),
    Other(Vec<ArrayRef>),
}

impl Gatherer {
    /// There is at least one batch, and all have the same type.
    pub fn new(batches: Vec<ArrayRef>) -> Result<Self> {
        Ok(match batches.first().map(Array::data_type) {
            Some(DataType::Int32) => Self::Ints(Values::of_numbers::<Int32Type>(&batches)),
            Some(DataType::Int64) => Self::Longs(Values::of_numbers::<Int64Type>(&batches)),
            Some(DataType::Float64) => Self::Doubles(Values::of_numbers::<Float64Type>(&batches)),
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
            Self::Ints(batches) => Ok(batches.numbers::<Int32Type>(picks)),
            Self::Longs(batches) => Ok(batches.numbers::<Int64Type>(picks)),
            Self::Doubles(batches) => Ok(batches.numbers::<Float64Type>(picks)),
            Self::Views(batches) => Ok(batches.gather(picks)),
            Self::Tuples(fields) => layout::tuples(
                fields.iter().map(|field| field.gather(picks)).collect::<Result<_>>()?,
                None,
                picks.len(),
            ),
            Self::Other(batches) => Ok(interleave(&batches.iter().map(AsRef::as_ref).collect::<Vec<_>>(), picks)?),
        }
    }
}

/// The values of a fixed width in each batch.
pub struct Values<T: ArrowNativeType> {
    batches: Vec<ScalarBuffer<T>>,
    /// Empty if no value is null.
    nulls: Vec<Option<NullBuffer>>,
}

impl<T: ArrowNativeType> Values<T> {
    pub(crate) fn new(batches: Vec<ScalarBuffer<T>>, columns: &[ArrayRef]) -> Self {
        let nulls = columns.iter().map(|column| column.nulls().filter(|nulls| nulls.null_count() > 0).cloned());
        let has_nulls = columns.iter().any(|column| column.null_count() > 0);
        Self { batches, nulls: if has_nulls { nulls.collect() } else { Vec::new() } }
    }

    fn of_numbers<A: ArrowPrimitiveType<Native = T>>(columns: &[ArrayRef]) -> Self {
        Self::new(columns.iter().map(|column| column.as_primitive::<A>().values().clone()).collect(), columns)
    }

    fn numbers<A: ArrowPrimitiveType<Native = T>>(&self, picks: &[Pick]) -> ArrayRef {
        Arc::new(PrimitiveArray::<A>::new(self.gather(picks, |_, number| number).into(), self.nulls(picks)))
    }

    /// `adjust` is also given the value's batch.
    #[inline]
    pub(crate) fn gather(&self, picks: &[Pick], adjust: impl Fn(usize, T) -> T) -> Vec<T> {
        let value = |(at, &(batch, row)): (usize, &Pick)| {
            if let Some(&(batch, row)) = picks.get(at + ROWS_AHEAD) {
                prefetch(&self.batches[batch], row);
            }
            adjust(batch, self.batches[batch][row])
        };
        picks.iter().enumerate().map(value).collect()
    }

    pub(crate) fn nulls(&self, picks: &[Pick]) -> Option<NullBuffer> {
        let is_valid = |at: usize| self.nulls[picks[at].0].as_ref().is_none_or(|nulls| nulls.is_valid(picks[at].1));
        (!self.nulls.is_empty()).then(|| BooleanBuffer::collect_bool(picks.len(), is_valid).into())
    }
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

    fn texts(batches: usize, length: usize) -> Vec<ArrayRef> {
        let text = |n: usize| (n % 7 != 3).then(|| format!("{n:é>0$}", length * (n % 3)));
        (0..batches).map(|at| Arc::new((at * 50..).take(50).map(text).collect::<StringViewArray>()) as _).collect()
    }

    #[test]
    fn a_few_texts_do_not_keep_the_others_in_memory() {
        let (batches, picks) = (texts(500, 40), [(499, 49), (0, 0), (0, 3), (250, 2), (250, 2), (7, 8)]);
        let gathered = Gatherer::new(batches.clone()).unwrap().gather(&picks).unwrap();
        gathered.to_data().validate_full().unwrap();
        assert_eq!(&gathered, &interleave(&batches.iter().map(AsRef::as_ref).collect::<Vec<_>>(), &picks).unwrap());
        assert!(gathered.get_buffer_memory_size() < 2000);
    }

    #[test]
    fn a_long_text_that_is_picked_again_and_again_is_not_copied() {
        let (batches, picks) = (texts(100, 500), [(3, 2), (9, 0), (0, 3), (90, 1)].repeat(2000));
        let gathered = Gatherer::new(batches.clone()).unwrap().gather(&picks).unwrap();
        gathered.to_data().validate_full().unwrap();
        assert_eq!(&gathered, &interleave(&batches.iter().map(AsRef::as_ref).collect::<Vec<_>>(), &picks).unwrap());
        assert_eq!(gathered.as_string_view().data_buffers().len(), 2);
        assert!(gathered.get_buffer_memory_size() < 500_000);
    }
}
