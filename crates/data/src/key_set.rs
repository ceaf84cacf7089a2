//! A compact summary of a join's keys, which lets the scan of the other side drop rows that cannot match.

mod list;
mod wire;

use std::hash::{BuildHasher, Hash, Hasher};

use arrow::array::{Array, ArrayRef};
use arrow::buffer::BooleanBuffer;
use foldhash::quality::FixedState;
use serde::{Deserialize, Serialize};

pub use self::list::KeyList;
use self::list::Numbers;
use crate::{ROWS_AHEAD, Result, prefetch};

/// Integers get one bit each while that takes no more than this, or than a Bloom filter's few bytes for each key.
const ALWAYS_EXACT_BITS: u64 = 1 << 24;
const BLOOM_BITS_PER_KEY: usize = 16;
const CACHED_WORDS: usize = 1 << 16;

/// Holds every key that it was built from, and few others. It never holds null.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeySet {
    /// With a base, bit `n` stands for the integer `base + n`, and the last word is empty. Without one, the words are
    /// a Bloom filter.
    base: Option<i64>,
    #[serde(with = "wire::as_one_string")]
    words: Vec<u64>,
    distinct: usize,
}

impl Hash for KeySet {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.base, self.words.len()).hash(state);
    }
}

impl KeySet {
    pub fn new(KeyList { numbers, .. }: &KeyList) -> Self {
        let (low, high) = numbers.iter().fold((i64::MAX, i64::MIN), |(low, high), &n| (low.min(n), high.max(n)));
        let bloom_words = (numbers.len() * BLOOM_BITS_PER_KEY / 64).next_power_of_two();
        let span = high.abs_diff(low);
        let mut set = if span < ALWAYS_EXACT_BITS.max(bloom_words as u64 * 64 * 8) {
            Self { base: Some(low), words: vec![0; span as usize / 64 + 2], distinct: 0 }
        } else {
            Self { base: None, words: vec![0; bloom_words], distinct: 0 }
        };
        for &number in numbers {
            let (word, bits) = set.place(number);
            set.distinct += usize::from(set.words[word] & bits != bits);
            set.words[word] |= bits;
        }
        set
    }

    /// How many different keys it was built from, or very nearly.
    pub fn distinct(&self) -> usize {
        self.distinct
    }

    pub fn may_contain(&self, keys: &ArrayRef) -> Result<BooleanBuffer> {
        let holds = |number: i64| {
            let (word, bits) = self.place(number);
            // No branch, as whether a key is in range cannot be predicted.
            self.words[word.min(self.words.len() - 1)] & bits == bits
        };
        let found = match Numbers::of(keys)? {
            Numbers::Hashed(all) if self.words.len() > CACHED_WORDS => self.may_contain_each(&all),
            Numbers::Long(all) if self.words.len() > CACHED_WORDS => self.may_contain_each(all),
            Numbers::Int(all) => BooleanBuffer::collect_bool(all.len(), |row| holds(all[row].into())),
            Numbers::Long(all) => BooleanBuffer::collect_bool(all.len(), |row| holds(all[row])),
            Numbers::Hashed(all) => BooleanBuffer::collect_bool(all.len(), |row| holds(all[row])),
        };
        Ok(keys.nulls().map_or_else(|| found.clone(), |nulls| &found & nulls.inner()))
    }

    /// Asks for each word ahead of its turn.
    fn may_contain_each(&self, numbers: &[i64]) -> BooleanBuffer {
        let places: Vec<(usize, u64)> = numbers.iter().map(|&number| self.place(number)).collect();
        let word = |row: usize| places[row.min(places.len() - 1)].0.min(self.words.len() - 1);
        BooleanBuffer::collect_bool(places.len(), |row| {
            prefetch(&self.words, word(row + ROWS_AHEAD));
            self.words[word(row)] & places[row].1 == places[row].1
        })
    }

    /// A word, and the bits in it that stand for the number.
    #[inline]
    fn place(&self, number: i64) -> (usize, u64) {
        if let Some(base) = self.base {
            let bit = number.wrapping_sub(base) as u64;
            return ((bit / 64) as usize, 1 << (bit % 64));
        }
        let hash = FixedState::default().hash_one(number);
        let bits = (0..4).fold(0, |bits, part| bits | 1 << (hash >> (6 * part) & 63));
        ((hash >> 24) as usize & (self.words.len() - 1), bits)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow::array::{Int64Array, StringViewArray};

    use super::*;

    fn longs(numbers: impl IntoIterator<Item = i64>) -> ArrayRef {
        Arc::new(Int64Array::from_iter_values(numbers))
    }

    #[test]
    fn keys_are_unique_unless_two_are_equal_or_null() {
        let are_unique =
            |keys: &[Option<i64>]| KeyList::of(&(Arc::new(Int64Array::from(keys.to_vec())) as _)).unwrap().are_unique();
        for far in [9, i64::MAX] {
            assert!(are_unique(&[Some(far), None, Some(0)]));
            assert!(!are_unique(&[Some(far), Some(0), Some(far)]) && !are_unique(&[None, Some(far), Some(0), None]));
        }
    }

    #[test]
    fn holds_its_keys_and_few_others() {
        let texts =
            |from: i64| (from..from + 1000).map(|n| Some(format!("key number {n}"))).collect::<StringViewArray>();
        let cases: [(ArrayRef, ArrayRef, usize); 5] = [
            (longs((-500..500).map(|n| n * 2)), longs((-900..900).map(|n| n * 2 + 1).chain([i64::MIN, i64::MAX])), 0),
            (longs((0..1000).map(|n| n << 40).chain([i64::MIN, i64::MAX])), longs(1..1000), 30),
            (longs((0..300_000).map(|n| n << 40)), longs(1..1000), 30),
            (Arc::new(texts(0)), Arc::new(texts(1000)), 30),
            (longs([]), Arc::new(Int64Array::from(vec![None, Some(0)])), 0),
        ];
        for (keys, others, most_mistakes) in cases {
            let set = KeySet::new(&KeyList::of(&keys).unwrap());
            assert_eq!(set.may_contain(&keys).unwrap().count_set_bits(), keys.len());
            assert!(set.may_contain(&others).unwrap().count_set_bits() <= most_mistakes);
        }
    }
}
