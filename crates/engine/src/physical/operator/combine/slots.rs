//! A hash index of keys that are a fixed number of words each.
//!
//! DataFusion's tables wait for one cache miss after another. This one guesses the groups of many rows and then checks
//! them, in loops that have no branch and ask ahead, so that their misses overlap. Only new and displaced keys are searched for.

use std::hash::BuildHasher;
use std::hint::select_unpredictable;

use foldhash::quality::RandomState;
use pigiron_data::prefetch;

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

impl Slots {
    pub fn of(keys: &[i64], width: usize) -> Self {
        let Self { seeds, .. } = Self::default();
        let entries = keys.chunks_exact(width).zip(1..).map(|(key, group)| hash(key, seeds) & !GROUP_BITS | group);
        Self { slots: placed(entries.collect(), keys.len() / width), seeds }
    }

    pub fn size(&self) -> usize {
        size_of_val(self.slots.as_slice())
    }

    /// Appends the place in `keys` of each of the `new` keys to `numbers`, after adding to `keys` those that it lacks.
    pub fn number(&mut self, keys: &mut Vec<i64>, width: usize, new: &[i64], numbers: &mut Vec<usize>) {
        let most = (keys.len() + new.len()) / width;
        if self.slots.len() <= 2 * most && self.slots.len() as u64 <= GROUP_BITS {
            self.slots = placed(std::mem::take(&mut self.slots), most);
        }
        match width {
            1 => self.number_in_room::<1>(keys, width, new, numbers),
            2 => self.number_in_room::<2>(keys, width, new, numbers),
            3 => self.number_in_room::<3>(keys, width, new, numbers),
            4 => self.number_in_room::<4>(keys, width, new, numbers),
            _ => self.number_in_room::<0>(keys, width, new, numbers),
        }
    }

    /// A `WIDTH` other than 0 is the width, which then unrolls the loops over a key.
    #[inline(never)]
    fn number_in_room<const WIDTH: usize>(
        &mut self,
        keys: &mut Vec<i64>,
        width: usize,
        new: &[i64],
        numbers: &mut Vec<usize>,
    ) {
        let width = move || if WIDTH == 0 { width } else { WIDTH };
        let (slots, seeds, mut count) = (self.slots.as_mut_slice(), self.seeds, (keys.len() / width()) as u64);
        let (shift, mask) = (64 - slots.len().trailing_zeros(), slots.len() - 1);
        let is_same = move |keys: &[i64], group: usize, key: &[i64]| {
            let known = keys.get(group * width()..(group + 1) * width());
            known.is_some_and(|known| (0..width()).fold(0, |all, at| all | (known[at] ^ key[at])) == 0)
        };
        let (first, mut hashes, mut missed) = (numbers.len(), [0; ROWS_AT_A_TIME], [0; ROWS_AT_A_TIME]);
        numbers.resize(first + new.len() / width(), 0);
        for (new, numbers) in new.chunks(ROWS_AT_A_TIME * width()).zip(numbers[first..].chunks_mut(ROWS_AT_A_TIME)) {
            for ((key, number), kept_hash) in new.chunks_exact(width()).zip(&mut *numbers).zip(&mut hashes) {
                *kept_hash = hash(key, seeds);
                *number = (*kept_hash >> shift) as usize;
                prefetch(slots, *number);
            }
            for (number, hash) in numbers.iter_mut().zip(&hashes) {
                // Of a slot with the same hash this leaves only the group, and of any other a larger number.
                let difference = |slot: usize| slots[slot & mask] ^ (hash & !GROUP_BITS);
                let guess = difference(*number).min(difference(*number + 1)).wrapping_sub(1);
                *number = select_unpredictable(guess < count, guess, 0) as usize;
                prefetch(keys, *number * width());
            }
            let mut misses = 0;
            for (row, (key, &guess)) in new.chunks_exact(width()).zip(&*numbers).enumerate() {
                missed[misses % ROWS_AT_A_TIME] = row as u32;
                misses += usize::from(!is_same(keys, guess, key));
            }
            for row in missed[..misses].iter().map(|&row| row as usize) {
                let (key, hash) = (&new[row * width()..][..width()], hashes[row]);
                let mut slot = (hash >> shift) as usize;
                numbers[row] = loop {
                    if slots[slot] == 0 {
                        count += 1;
                        slots[slot] = hash & !GROUP_BITS | count;
                        keys.extend_from_slice(key);
                        break count as usize - 1;
                    }
                    let group = (slots[slot] & GROUP_BITS) as usize - 1;
                    if slots[slot] ^ hash <= GROUP_BITS && is_same(keys, group, key) {
                        break group;
                    }
                    slot = (slot + 1) & mask;
                };
            }
        }
    }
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
