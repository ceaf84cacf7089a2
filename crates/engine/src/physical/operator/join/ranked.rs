//! Numbers integer keys that are close together by their rank, with a bit for each value of their range.
//!
//! Nothing is hashed or compared, and keys that come in order are found in order.

use arrow::array::{Array, ArrayRef, Int64Array};
use pigiron_data::{ROWS_AHEAD, prefetch};

use crate::error::Result;
use crate::physical::operator::keys::{longs, zeros};

/// A range with more values than this for each key would take more memory than a hash table.
const VALUES_FOR_A_KEY: u64 = 96;
const NARROW_RANGE: u64 = 1 << 20;

pub struct Ranked {
    low: i64,
    /// For each 32 values, a bit for each that is a key and how many keys are below them. The last has none.
    words: Vec<(u32, u32)>,
}

fn for_each_key(batches: &[Int64Array], mut visit: impl FnMut(i64)) {
    for keys in batches {
        match keys.nulls() {
            Some(nulls) => nulls.valid_indices().for_each(|row| visit(keys.value(row))),
            None => keys.values().iter().copied().for_each(&mut visit),
        }
    }
}

impl Ranked {
    /// With the number of each row's key, and how many keys there are. Null is the last, if any row has it.
    pub fn of(batches: &[ArrayRef]) -> Option<(Self, Vec<u32>, u32)> {
        let longs = batches.first()?.data_type().is_signed_integer().then(|| longs(batches).ok())??;
        let (rows, mut low, mut high) = (longs.iter().map(Array::len).sum::<usize>(), i64::MAX, i64::MIN);
        for_each_key(&longs, |key| (low, high) = (low.min(key), high.max(key)));
        let span = Some(high.abs_diff(low)).filter(|&span| span < NARROW_RANGE + VALUES_FOR_A_KEY * rows as u64)?;
        let (mut index, mut count) = (Self { low, words: zeros(span as usize / 32 + 2) }, 0);
        for_each_key(&longs, |key| {
            let (word, bit) = index.place(key);
            index.words[word].0 |= bit;
        });
        for (bits, below) in &mut index.words {
            (*below, count) = (count, count + bits.count_ones());
        }
        let (mut numbers, mut has_null) = (Vec::with_capacity(rows), false);
        for keys in &longs {
            let first = numbers.len();
            numbers.extend(index.ranks(keys.values(), count));
            for nulls in keys.nulls().into_iter().filter(|nulls| nulls.null_count() > 0) {
                (!nulls.inner()).set_indices().for_each(|row| numbers[first + row] = count);
                has_null = true;
            }
        }
        Some((index, numbers, count + u32::from(has_null)))
    }

    pub fn size(&self) -> usize {
        size_of_val(self.words.as_slice())
    }

    /// What it gives for a null means nothing.
    pub fn find(&self, keys: &ArrayRef, absent: u32) -> Result<Vec<u32>> {
        Ok(self.ranks(longs(std::slice::from_ref(keys))?[0].values(), absent).collect())
    }

    #[inline]
    fn ranks(&self, keys: &[i64], absent: u32) -> impl Iterator<Item = u32> {
        keys.iter().enumerate().map(move |(row, &key)| {
            if let Some(&later) = keys.get(row + ROWS_AHEAD) {
                prefetch(&self.words, self.place(later).0);
            }
            let (word, bit) = self.place(key);
            let (bits, below) = self.words[word];
            std::hint::select_unpredictable(bits & bit == 0, absent, below + (bits & (bit - 1)).count_ones())
        })
    }

    #[inline]
    fn place(&self, key: i64) -> (usize, u32) {
        let offset = key.wrapping_sub(self.low) as u64;
        ((offset / 32).min(self.words.len() as u64 - 1) as usize, 1 << (offset % 32))
    }
}
