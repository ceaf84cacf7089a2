//! A table of keys that are made of integers.
//!
//! It looks a key up by its value while there is one column with a small range, and otherwise by its hash.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, Int64Array, NullBufferBuilder};

use super::ABSENT;
use super::slots::{Slots, zeros};

/// The widest range of keys that gets a slot for each value.
const WIDEST_WINDOW: u64 = 1 << 20;

/// It holds fewer than 2^32 keys.
pub struct Integers {
    /// For each group, the values of its key and then a bit for each that is null; or one word, if it `is_packed`.
    keys: Vec<i64>,
    columns: usize,
    /// While no value is null or needs more than its share of a word.
    is_packed: bool,
    index: Index,
}

enum Index {
    /// One more than the group of the key `low + n` is at `n`, or else 0. No key is null.
    Window {
        low: i64,
        groups: Vec<u32>,
    },
    Hashed(Slots),
}

impl Integers {
    /// Up to 64 columns.
    pub fn new(columns: usize) -> Self {
        let index = Index::Window { low: 0, groups: Vec::new() };
        Self { keys: Vec::new(), columns, is_packed: true, index }
    }

    pub fn len(&self) -> usize {
        self.keys.len() / self.width()
    }

    fn width(&self) -> usize {
        if self.is_packed { 1 } else { self.columns + 1 }
    }

    /// For each value of a packed key.
    fn bits(&self) -> usize {
        64 / self.columns
    }

    pub fn size(&self) -> usize {
        self.keys.capacity() * size_of::<i64>()
            + match &self.index {
                Index::Window { groups, .. } => size_of_val(groups.as_slice()),
                Index::Hashed(slots) => slots.size(),
            }
    }

    pub fn number(&mut self, columns: &[&Int64Array], groups: &mut Vec<usize>) {
        groups.clear();
        let lost = lost_bits(self.bits());
        let fits = |column: &&Int64Array| {
            let is_narrow = || column.values().iter().map(|&value| lost(value)).fold(0, |a, b| a | b) == 0;
            column.null_count() == 0 && (self.columns == 1 || is_narrow())
        };
        if self.is_packed && !columns.iter().all(fits) {
            self.unpack();
        }
        match columns {
            _ if !self.is_packed => self.by_hash(&spread(columns), groups),
            [keys] if self.widen_window(keys.values()) => self.by_value(keys.values(), groups),
            _ => self.by_hash(&packed(columns, self.bits()), groups),
        }
    }

    pub fn expect(&mut self, count: usize) {
        let width = self.width();
        if let Index::Hashed(slots) = &mut self.index {
            slots.expect(&mut self.keys, width, count);
        }
    }

    pub fn find(&self, columns: &[&Int64Array]) -> Vec<usize> {
        let sought = if self.is_packed { packed(columns, self.bits()) } else { spread(columns) };
        let mut numbers: Vec<usize> = match &self.index {
            Index::Hashed(slots) => slots.find(&self.keys, self.width(), &sought),
            Index::Window { low, groups } => {
                let group = |key: &[i64]| groups.get(key[0].wrapping_sub(*low) as usize).copied().unwrap_or(0);
                sought.chunks_exact(self.width()).map(|key| (group(key) as usize).wrapping_sub(1)).collect()
            }
        };
        let lost = lost_bits(self.bits());
        for column in columns.iter().filter(|_| self.is_packed) {
            for (row, (number, &value)) in numbers.iter_mut().zip(column.values()).enumerate() {
                *number = if lost(value) != 0 || column.is_null(row) { ABSENT } else { *number };
            }
        }
        numbers
    }

    fn unpack(&mut self) {
        let (columns, bits) = (self.columns, self.bits());
        let values = |word: i64| (0..columns).map(move |position| unpacked(word, position, bits)).chain([0]);
        self.keys = self.keys.iter().copied().flat_map(values).collect();
        // The hashes change, and a window is what gets rebuilt from the keys.
        (self.is_packed, self.index) = (false, Index::Window { low: 0, groups: Vec::new() });
    }

    /// Whether a window now covers these keys.
    fn widen_window(&mut self, new: &[i64]) -> bool {
        let Index::Window { low, groups } = &mut self.index else { return false };
        let range = |(least, most): (i64, i64), &key: &i64| (least.min(key), most.max(key));
        let (least, most) = new.iter().fold((i64::MAX, i64::MIN), range);
        if new.is_empty() || (least >= *low && most.abs_diff(*low) < groups.len() as u64) {
            return true;
        }
        let (least, most) = self.keys.iter().fold((least, most), range);
        let span = most.abs_diff(least);
        if span < WIDEST_WINDOW {
            // Keys that move out of the window mostly go on upwards.
            (*low, *groups) = (least.saturating_sub(span as i64 / 8), zeros(2 * span as usize + 1));
            self.keys.iter().zip(1..).for_each(|(key, group)| groups[key.abs_diff(*low) as usize] = group);
        }
        span < WIDEST_WINDOW
    }

    /// Whether a key is new cannot be predicted, so there is no branch on it.
    fn by_value(&mut self, new: &[i64], numbers: &mut Vec<usize>) {
        let mut count = self.len();
        let Index::Window { low, groups } = &mut self.index else { return };
        self.keys.resize(count + new.len(), 0);
        numbers.extend(new.iter().map(|&key| {
            let group = &mut groups[key.wrapping_sub(*low) as usize];
            self.keys[count] = key;
            count += usize::from(*group == 0);
            *group = std::hint::select_unpredictable(*group == 0, count as u32, *group);
            *group as usize - 1
        }));
        self.keys.truncate(count);
    }

    fn by_hash(&mut self, new: &[i64], numbers: &mut Vec<usize>) {
        let width = self.width();
        if matches!(self.index, Index::Window { .. }) {
            self.index = Index::Hashed(Slots::of(&self.keys, width));
        }
        if let Index::Hashed(slots) = &mut self.index {
            slots.number(&mut self.keys, width, new, numbers);
        }
    }

    /// Gives the columns of the keys, and forgets them.
    pub fn take(&mut self) -> Vec<ArrayRef> {
        let (width, bits) = (self.width(), self.bits());
        let Self { keys, columns, is_packed, .. } = std::mem::replace(self, Self::new(self.columns));
        let column = |position: usize| {
            if is_packed {
                return Arc::new(Int64Array::from_iter_values(keys.iter().map(|&word| unpacked(word, position, bits))))
                    as _;
            }
            let mut nulls = NullBufferBuilder::new(keys.len() / width);
            keys.chunks_exact(width).for_each(|key| nulls.append(key[width - 1] >> position & 1 == 0));
            Arc::new(Int64Array::new(keys.chunks_exact(width).map(|key| key[position]).collect(), nulls.finish())) as _
        };
        (0..columns).map(column).collect()
    }
}

/// Gives 0 for a value that fits in so many bits.
fn lost_bits(bits: usize) -> impl Fn(i64) -> i64 + Copy {
    move |value| value ^ (value << (64 - bits) >> (64 - bits))
}

/// Each row's values, and then a bit for each that is null.
fn spread(columns: &[&Int64Array]) -> Vec<i64> {
    let width = columns.len() + 1;
    let mut keys = vec![0; columns[0].len() * width];
    for (position, column) in columns.iter().enumerate() {
        for (key, value) in keys.chunks_exact_mut(width).zip(column.iter()) {
            key[position] = value.unwrap_or(0);
            key[width - 1] |= i64::from(value.is_none()) << position;
        }
    }
    keys
}

/// Each row's values in one word, the first in its lowest bits.
fn packed(columns: &[&Int64Array], bits: usize) -> Vec<i64> {
    let (mut words, mask) = (vec![0; columns[0].len()], (u64::MAX >> (64 - bits)) as i64);
    for (position, column) in columns.iter().enumerate() {
        words.iter_mut().zip(column.values()).for_each(|(word, value)| *word |= (value & mask) << (bits * position));
    }
    words
}

fn unpacked(word: i64, position: usize, bits: usize) -> i64 {
    word << (64 - bits * (position + 1)) >> (64 - bits)
}

#[cfg(test)]
mod tests {
    use arrow::array::AsArray;

    use super::*;

    #[test]
    fn groups_keep_their_numbers_and_keys_when_a_later_key_cannot_be_packed() {
        let small = [Some(0), Some(-1), Some(7), Some(-128), Some(127)];
        for (columns, late) in
            (1..=8).flat_map(|n| [Some(3), Some(1 << 31), Some(i64::MIN), None].map(|late| (n, late)))
        {
            let (mut table, mut known, mut numbers) = (Integers::new(columns), Vec::new(), Vec::new());
            for values in [small.to_vec(), [&small[..], &[late]].concat(), small.to_vec()] {
                let key = |row: usize| (0..columns).map(|at| values[row / (at + 1) % values.len()]).collect::<Vec<_>>();
                let arrays: Vec<Int64Array> =
                    (0..columns).map(|at| (0..90).map(|row| key(row)[at]).collect()).collect();
                table.number(&arrays.iter().collect::<Vec<_>>(), &mut numbers);
                for (row, &number) in numbers.iter().enumerate() {
                    known.extend((!known.contains(&key(row))).then(|| key(row)));
                    assert_eq!(known[number], key(row));
                }
            }
            for (at, taken) in table.take().iter().enumerate() {
                let taken: &Int64Array = taken.as_primitive();
                assert!(taken.iter().eq(known.iter().map(|key| key[at])), "{columns} columns, {late:?}");
            }
        }
    }
}
