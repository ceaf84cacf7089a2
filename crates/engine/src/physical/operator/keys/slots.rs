//! A hash index of keys that are a fixed number of words each.
//!
//! DataFusion's tables wait for one cache miss after another. This one guesses the groups of many rows and then checks
//! them, in loops that have no branch and ask ahead, so that their misses overlap. Only new and displaced keys are searched for.

use std::hash::BuildHasher;
use std::hint::select_unpredictable;

use foldhash::quality::RandomState;
use pigiron_data::prefetch;

use super::ABSENT;

const ROWS_AT_A_TIME: usize = 256;
const GROUP_BITS: u64 = u32::MAX as u64;

/// It indexes fewer than 2^32 keys, which its owner holds end to end.
pub struct Slots {
    /// The top half of a key's hash above one more than its group, or 0; at most half full, with linear probing.
    slots: Vec<u64>,
    seeds: [u64; 2],
}

impl Default for Slots {
    fn default() -> Self {
        Self { slots: Vec::new(), seeds: [0, 1].map(|number| RandomState::default().hash_one(number)) }
    }
}

/// Calls a method whose constant is the width, which unrolls its loops over a key, or else 0.
macro_rules! by_width {
    ($width:expr, $slots:ident.$method:ident $arguments:tt) => {
        match $width {
            1 => $slots.$method::<1> $arguments,
            2 => $slots.$method::<2> $arguments,
            3 => $slots.$method::<3> $arguments,
            4 => $slots.$method::<4> $arguments,
            _ => $slots.$method::<0> $arguments,
        }
    };
}

/// The rows in hand whose guesses were wrong.
struct Misses {
    hashes: [u64; ROWS_AT_A_TIME],
    rows: [u32; ROWS_AT_A_TIME],
}

impl Slots {
    pub fn of(keys: &[i64], width: usize) -> Self {
        let Self { seeds, .. } = Self::default();
        let entries = keys.chunks_exact(width).zip(1..).map(|(key, group)| hash(key, seeds) & !GROUP_BITS | group);
        Self { slots: placed(entries.collect(), keys.len() / width), seeds }
    }

    pub fn size(&self) -> usize {
        size_of_val(self.slots.as_slice())
    }

    /// Makes room for so many keys in all.
    pub fn expect(&mut self, keys: &mut Vec<i64>, width: usize, count: usize) {
        keys.reserve((count * width).saturating_sub(keys.len()));
        self.grow_for(count);
    }

    fn grow_for(&mut self, count: usize) {
        if self.slots.len() <= 2 * count && self.slots.len() as u64 <= GROUP_BITS {
            self.slots = placed(std::mem::take(&mut self.slots), count);
        }
    }

    /// Appends the place in `keys` of each of the `new` keys to `numbers`, after adding to `keys` those that it lacks.
    pub fn number(&mut self, keys: &mut Vec<i64>, width: usize, new: &[i64], numbers: &mut Vec<usize>) {
        self.grow_for((keys.len() + new.len()) / width);
        by_width!(width, self.number_in_room(keys, width, new, numbers));
    }

    /// The place in `keys` of each of those that are `sought`.
    pub fn find(&self, keys: &[i64], width: usize, sought: &[i64]) -> Vec<usize> {
        let mut numbers = vec![ABSENT; sought.len() / width];
        if !self.slots.is_empty() {
            by_width!(width, self.find_each(keys, width, sought, &mut numbers));
        }
        numbers
    }

    #[inline(never)]
    fn number_in_room<const WIDTH: usize>(
        &mut self,
        keys: &mut Vec<i64>,
        width: usize,
        new: &[i64],
        numbers: &mut Vec<usize>,
    ) {
        let width = if WIDTH == 0 { width } else { WIDTH };
        let (first, mut misses) = (numbers.len(), Misses { hashes: [0; _], rows: [0; _] });
        numbers.resize(first + new.len() / width, 0);
        for (new, numbers) in new.chunks(ROWS_AT_A_TIME * width).zip(numbers[first..].chunks_mut(ROWS_AT_A_TIME)) {
            let count = self.guess(keys, width, new, numbers, &mut misses);
            for row in misses.rows[..count].iter().map(|&row| row as usize) {
                let (key, hash) = (&new[row * width..][..width], misses.hashes[row]);
                numbers[row] = self.search(keys, key, hash).unwrap_or_else(|slot| {
                    keys.extend_from_slice(key);
                    self.slots[slot] = hash & !GROUP_BITS | (keys.len() / width) as u64;
                    keys.len() / width - 1
                });
            }
        }
    }

    #[inline(never)]
    fn find_each<const WIDTH: usize>(&self, keys: &[i64], width: usize, sought: &[i64], numbers: &mut [usize]) {
        let (width, mut misses) = (if WIDTH == 0 { width } else { WIDTH }, Misses { hashes: [0; _], rows: [0; _] });
        for (sought, numbers) in sought.chunks(ROWS_AT_A_TIME * width).zip(numbers.chunks_mut(ROWS_AT_A_TIME)) {
            let count = self.guess(keys, width, sought, numbers, &mut misses);
            for row in misses.rows[..count].iter().map(|&row| row as usize) {
                numbers[row] = self.search(keys, &sought[row * width..][..width], misses.hashes[row]).unwrap_or(ABSENT);
            }
        }
    }

    /// Sets the `numbers` of the `new` keys, and gives how many of those are wrong.
    #[inline(always)]
    fn guess(&self, keys: &[i64], width: usize, new: &[i64], numbers: &mut [usize], misses: &mut Misses) -> usize {
        let (slots, count) = (self.slots.as_slice(), (keys.len() / width) as u64);
        let (shift, mask) = (64 - slots.len().trailing_zeros(), slots.len() - 1);
        for ((key, number), kept_hash) in new.chunks_exact(width).zip(&mut *numbers).zip(&mut misses.hashes) {
            *kept_hash = hash(key, self.seeds);
            *number = (*kept_hash >> shift) as usize;
            prefetch(slots, *number);
        }
        for (number, hash) in numbers.iter_mut().zip(&misses.hashes) {
            // Of a slot with the same hash this leaves only the group, and of any other a larger number.
            let difference = |slot: usize| slots[slot & mask] ^ (hash & !GROUP_BITS);
            let guess = difference(*number).min(difference(*number + 1)).wrapping_sub(1);
            *number = select_unpredictable(guess < count, guess, 0) as usize;
            prefetch(keys, *number * width);
        }
        let mut wrong = 0;
        for (row, (key, &guess)) in new.chunks_exact(width).zip(&*numbers).enumerate() {
            misses.rows[wrong % ROWS_AT_A_TIME] = row as u32;
            wrong += usize::from(!is_same(keys, guess, key));
        }
        wrong
    }

    /// The key's group, or else the slot that it would have.
    #[inline(always)]
    fn search(&self, keys: &[i64], key: &[i64], hash: u64) -> Result<usize, usize> {
        let mut slot = (hash >> (64 - self.slots.len().trailing_zeros())) as usize;
        while self.slots[slot] != 0 {
            let group = (self.slots[slot] & GROUP_BITS) as usize - 1;
            if self.slots[slot] ^ hash <= GROUP_BITS && is_same(keys, group, key) {
                return Ok(group);
            }
            slot = (slot + 1) & (self.slots.len() - 1);
        }
        Err(slot)
    }
}

#[inline(always)]
fn is_same(keys: &[i64], group: usize, key: &[i64]) -> bool {
    let known = keys.get(group * key.len()..(group + 1) * key.len());
    known.is_some_and(|known| (0..key.len()).fold(0, |all, at| all | (known[at] ^ key[at])) == 0)
}

#[inline(always)]
fn hash(key: &[i64], [mut hash, seed]: [u64; 2]) -> u64 {
    for pair in key.chunks(2) {
        let product = u128::from(hash ^ pair[0] as u64) * u128::from(seed ^ pair.get(1).map_or(0, |&word| word as u64));
        // Without the rotation and the last product, some seeds would put keys in a row into few slots.
        hash = (product as u64 ^ (product >> 64) as u64).rotate_left(32).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    }
    hash
}

/// Slots with room for this many keys. A slot's place comes from the top of its hash, so a larger table is filled in
/// order, without reading a key.
fn placed(mut entries: Vec<u64>, keys: usize) -> Vec<u64> {
    let (mut slots, mut count) = (zeros((2 * keys + 2).next_power_of_two()), 0);
    // Whether a slot is empty cannot be predicted.
    for at in 0..entries.len() {
        entries[count] = entries[at];
        count += usize::from(entries[at] != 0);
    }
    for &entry in &entries[..count] {
        let mut slot = (entry >> (64 - slots.len().trailing_zeros())) as usize;
        while slots[slot] != 0 {
            slot = (slot + 1) & (slots.len() - 1);
        }
        slots[slot] = entry;
    }
    slots
}

/// Really written. A fresh page that is read before it is written faults twice, and interrupts every other core.
pub fn zeros<T: Clone + Default>(length: usize) -> Vec<T> {
    std::iter::repeat_n(std::hint::black_box(T::default()), length).collect()
}
