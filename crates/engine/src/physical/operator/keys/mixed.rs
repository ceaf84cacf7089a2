//! A table of keys whose columns may be texts, integers or booleans. Each key is a fixed number of words.
//!
//! A text of up to 12 bytes is its own view. A longer one is its length, its start and a hash, and is then compared
//! in full with the text that its group has.

use std::hash::BuildHasher;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BinaryViewArray, BooleanArray, Int32Array, Int64Array};
use arrow::buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow::datatypes::{DataType, Int32Type, Int64Type};
use foldhash::fast::RandomState;
use pigiron_data::layout::as_bytes;
use pigiron_data::{prefetch, views};

use super::ABSENT;
use super::slots::Slots;
use crate::error::{Error, Result};

const FETCHED_ROWS: usize = 256;
/// A column's first word where it is null. No value has it.
const NULL: i64 = i64::MIN;
const LARGEST_BLOCK: usize = 4 << 20;

pub struct Mixed<Hasher = RandomState> {
    /// Each column's type, and where its words start in a key.
    columns: Vec<(DataType, usize)>,
    width: usize,
    keys: Vec<i64>,
    slots: Slots,
    /// For each column.
    long_texts: Vec<LongTexts>,
    hasher: Hasher,
    /// The keys of the rows in hand.
    new: Vec<i64>,
}

#[derive(Default)]
struct LongTexts {
    /// The second half of the view of each group's text, as far as the last that is long.
    places: Vec<u64>,
    blocks: Vec<Vec<u8>>,
}

/// A column of the rows in hand that has long texts.
struct Long {
    position: usize,
    texts: BinaryViewArray,
    rows: Vec<usize>,
}

/// A key whose long texts have the same hashes as others, so that the next hashes are tried in turn.
struct Collision<'a> {
    key: Vec<i64>,
    /// Each after its column, and the place of its hash in the key.
    texts: Vec<(usize, usize, &'a [u8])>,
}

impl Collision<'_> {
    fn next_key(&mut self) -> &[i64] {
        self.texts.iter().for_each(|&(_, hash, _)| self.key[hash] = self.key[hash].wrapping_add(1));
        &self.key
    }
}

fn is_long(first_word: i64) -> bool {
    first_word as u32 as usize > views::INLINE_BYTES
}

impl<Hasher: BuildHasher + Default> Mixed<Hasher> {
    pub fn new(types: impl Iterator<Item = DataType>) -> Self {
        let (mut columns, mut width) = (Vec::new(), 0);
        for ty in types {
            let words = if matches!(ty, DataType::Int32 | DataType::Boolean) { 1 } else { 2 };
            columns.push((ty, width));
            width += words;
        }
        let long_texts = columns.iter().map(|_| LongTexts::default()).collect();
        let (keys, slots, hasher, new) = Default::default();
        Self { columns, width, keys, slots, long_texts, hasher, new }
    }

    pub fn len(&self) -> usize {
        self.keys.len() / self.width
    }

    pub fn size(&self) -> usize {
        let texts = self.long_texts.iter().map(LongTexts::size).sum::<usize>();
        self.keys.capacity() * size_of::<i64>() + self.slots.size() + texts
    }

    pub fn expect(&mut self, keys: usize) {
        self.slots.expect(&mut self.keys, self.width, keys);
    }

    /// Sets `groups` to the number of each row's key.
    pub fn number(&mut self, columns: &[ArrayRef], groups: &mut Vec<usize>) -> Result<()> {
        let mut new = std::mem::take(&mut self.new);
        let long = self.encode(columns, &mut new)?;
        groups.clear();
        self.slots.number(&mut self.keys, self.width, &new, groups);
        let mut misplaced = Vec::new();
        for Long { position, texts, rows } in &long {
            let known = &mut self.long_texts[*position];
            for rows in rows.chunks(FETCHED_ROWS) {
                known.fetch(rows.iter().map(|&row| groups[row]));
                misplaced.extend(rows.iter().filter(|&&row| !known.takes(groups[row], texts.value(row))));
            }
        }
        misplaced.sort_unstable();
        misplaced.dedup();
        for row in misplaced {
            let (mut collision, mut found) = (self.collision(&new, row, &long), Vec::new());
            groups[row] = loop {
                self.slots.number(&mut self.keys, self.width, collision.next_key(), &mut found);
                let group = found.pop().unwrap_or(ABSENT);
                if collision.texts.iter().all(|&(position, _, text)| self.long_texts[position].takes(group, text)) {
                    break group;
                }
            };
        }
        self.new = new;
        Ok(())
    }

    pub fn find(&self, columns: &[ArrayRef]) -> Result<Vec<usize>> {
        let mut sought = Vec::new();
        let long = self.encode(columns, &mut sought)?;
        let (mut groups, mut misplaced) = (self.slots.find(&self.keys, self.width, &sought), Vec::<usize>::new());
        for Long { position, texts, rows } in &long {
            let known = &self.long_texts[*position];
            for rows in rows.chunks(FETCHED_ROWS) {
                known.fetch(rows.iter().map(|&row| groups[row]));
                misplaced.extend(rows.iter().filter(|&&row| known.has(groups[row], texts.value(row)) == Some(false)));
            }
        }
        for row in misplaced {
            let mut collision = self.collision(&sought, row, &long);
            groups[row] = loop {
                let group = self.slots.find(&self.keys, self.width, collision.next_key())[0];
                let mut texts = collision.texts.iter();
                if texts.all(|&(position, _, text)| self.long_texts[position].has(group, text) != Some(false)) {
                    break group;
                }
            };
        }
        Ok(groups)
    }

    #[cold]
    fn collision<'a>(&self, keys: &[i64], row: usize, long: &'a [Long]) -> Collision<'a> {
        let long = long.iter().filter(|long| long.rows.binary_search(&row).is_ok());
        let texts = long.map(|long| (long.position, self.columns[long.position].1 + 1, long.texts.value(row)));
        Collision { key: keys[row * self.width..][..self.width].to_vec(), texts: texts.collect() }
    }

    /// Sets `new` to the keys of these rows.
    fn encode(&self, columns: &[ArrayRef], new: &mut Vec<i64>) -> Result<Vec<Long>> {
        let (rows, mut long) = (columns.first().map_or(0, Array::len), Vec::new());
        new.resize(rows * self.width, 0);
        for (position, (column, (ty, start))) in columns.iter().zip(&self.columns).enumerate() {
            let keys = new.chunks_exact_mut(self.width).map(|key| &mut key[*start..]);
            match ty {
                DataType::Boolean => keys.zip(column.as_boolean().values()).for_each(|(key, it)| key[0] = it.into()),
                DataType::Int32 => {
                    keys.zip(column.as_primitive::<Int32Type>().values()).for_each(|(key, &it)| key[0] = it.into());
                }
                DataType::Int64 => {
                    keys.zip(column.as_primitive::<Int64Type>().values())
                        .for_each(|(key, &it)| (key[0], key[1]) = (0, it));
                }
                _ => {
                    let (texts, mut rows, mut count) = (as_bytes(column)?, vec![0; rows], 0);
                    for (row, (key, &view)) in keys.zip(texts.views()).enumerate() {
                        key[..2].copy_from_slice(&[view as i64, (view >> 64) as i64]);
                        rows[count] = row;
                        count += usize::from(is_long(view as i64));
                    }
                    rows.truncate(count);
                    rows.retain(|&row| texts.is_valid(row));
                    for &row in &rows {
                        new[row * self.width + start + 1] = self.hasher.hash_one(texts.value(row)) as i64;
                    }
                    long.extend((!rows.is_empty()).then_some(Long { position, texts, rows }));
                }
            }
            let words = self.columns.get(position + 1).map_or(self.width, |(_, next)| *next) - start;
            for row in column.nulls().map(|nulls| !nulls.inner()).iter().flat_map(BooleanBuffer::set_indices) {
                new[row * self.width + start..][..words].copy_from_slice(&[NULL, 0][..words]);
            }
        }
        Ok(long)
    }

    /// Gives the columns of the keys, and forgets them.
    pub fn take(&mut self) -> Result<Vec<ArrayRef>> {
        let empty = Self::new(self.columns.iter().map(|(ty, _)| ty.clone()));
        let Self { columns, width, keys, long_texts, .. } = std::mem::replace(self, empty);
        let column = |((ty, start), long): ((DataType, usize), LongTexts)| -> Result<ArrayRef> {
            let words = keys.chunks_exact(width).map(|key| &key[start..]);
            let valid = BooleanBuffer::collect_bool(words.len(), |group| keys[group * width + start] != NULL);
            let nulls = Some(NullBuffer::new(valid)).filter(|nulls| nulls.null_count() > 0);
            Ok(match ty {
                DataType::Boolean => Arc::new(BooleanArray::new(words.map(|key| key[0] == 1).collect(), nulls)),
                DataType::Int32 => Arc::new(Int32Array::new(words.map(|key| key[0] as i32).collect(), nulls)),
                DataType::Int64 => Arc::new(Int64Array::new(words.map(|key| key[1]).collect(), nulls)),
                DataType::BinaryView => Arc::new(long.into_column(words, nulls)?),
                DataType::Utf8View => Arc::new(views::to_text(long.into_column(words, nulls)?)?),
                other => return Err(Error::bug(format!("a key is of type {other}"))),
            })
        };
        columns.into_iter().zip(long_texts).map(column).collect()
    }
}

impl LongTexts {
    fn size(&self) -> usize {
        self.places.capacity() * size_of::<u64>() + self.blocks.iter().map(Vec::capacity).sum::<usize>()
    }

    /// Whether this is the group's text, which has the same length. `None` if there is no such group.
    #[inline]
    fn has(&self, group: usize, text: &[u8]) -> Option<bool> {
        self.places.get(group).map(|&place| self.text_from(place).starts_with(text))
    }

    /// Whether the group has this text, which is so from now on if the group is new.
    #[inline]
    fn takes(&mut self, group: usize, text: &[u8]) -> bool {
        let known = self.has(group, text);
        if known.is_none() {
            self.add(group, text);
        }
        known != Some(false)
    }

    #[inline]
    fn add(&mut self, group: usize, text: &[u8]) {
        if self.blocks.last().is_none_or(|block| block.capacity() - block.len() < text.len()) {
            let room = self.blocks.last().map_or(256, |block| (2 * block.capacity()).min(LARGEST_BLOCK));
            self.blocks.push(Vec::with_capacity(room.max(text.len())));
        }
        let last = self.blocks.len() - 1;
        self.places.resize(group, 0);
        self.places.push((self.blocks[last].len() as u64) << 32 | last as u64);
        self.blocks[last].extend_from_slice(text);
    }

    #[inline]
    fn text_from(&self, place: u64) -> &[u8] {
        &self.blocks[place as u32 as usize][(place >> 32) as usize..]
    }

    /// Starts loading the groups' texts.
    fn fetch(&self, groups: impl Iterator<Item = usize> + Clone) {
        groups.clone().for_each(|group| prefetch(&self.places, group));
        groups.filter_map(|group| self.places.get(group)).for_each(|&place| prefetch(self.text_from(place), 0));
    }

    fn into_column<'a>(
        self,
        words: impl Iterator<Item = &'a [i64]>,
        nulls: Option<NullBuffer>,
    ) -> Result<BinaryViewArray> {
        let view = |(group, key): (usize, &[i64])| {
            let rest = if is_long(key[0]) { self.places[group] } else { key[1] as u64 };
            if key[0] == NULL { 0 } else { u128::from(rest) << 64 | u128::from(key[0] as u64) }
        };
        let (views, blocks) = (words.enumerate().map(view).collect(), self.blocks.into_iter().map(Buffer::from_vec));
        Ok(BinaryViewArray::try_new(views, blocks.collect::<Vec<_>>(), nulls)?)
    }
}

#[cfg(test)]
mod tests {
    use std::hash::{BuildHasherDefault, Hasher};

    use arrow::array::StringViewArray;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Makes all long texts of one length and start collide.
    #[derive(Default)]
    struct Constant;

    impl Hasher for Constant {
        fn finish(&self) -> u64 {
            u64::MAX
        }

        fn write(&mut self, _: &[u8]) {}
    }

    type Key = (Option<String>, Option<i64>, Option<String>, Option<i32>, Option<bool>);

    fn key() -> impl Strategy<Value = Key> {
        use prop::option::weighted;
        let text = || weighted(0.9, "(a long shared start)?[aé]{0,2}");
        let (long, int) = (prop_oneof![9 => Just(0), 1 => Just(i64::MIN)], prop_oneof![9 => Just(0), 1 => Just(-1)]);
        (text(), weighted(0.9, long), text(), weighted(0.9, int), weighted(0.9, prop::bool::weighted(0.9)))
    }

    fn columns(keys: &[Key]) -> Vec<ArrayRef> {
        vec![
            Arc::new(keys.iter().map(|key| key.0.as_deref()).collect::<StringViewArray>()),
            Arc::new(keys.iter().map(|key| key.1).collect::<Int64Array>()),
            Arc::new(keys.iter().map(|key| key.2.as_deref()).collect::<BinaryViewArray>()),
            Arc::new(keys.iter().map(|key| key.3).collect::<Int32Array>()),
            Arc::new(keys.iter().map(|key| key.4).collect::<BooleanArray>()),
        ]
    }

    fn check<Hasher: BuildHasher + Default>(batches: &[Vec<Key>]) {
        let mut table = Mixed::<Hasher>::new(columns(&[]).iter().map(|column| column.data_type().clone()));
        let (mut known, mut groups) = (std::collections::HashMap::new(), Vec::new());
        for batch in batches {
            let numbers: Vec<_> = batch.iter().map(|key| known.get(key).copied().unwrap_or(ABSENT)).collect();
            assert_eq!(table.find(&columns(batch)).unwrap(), numbers);
            table.number(&columns(batch), &mut groups).unwrap();
            for (key, &group) in batch.iter().zip(&groups) {
                assert_eq!(*known.entry(key.clone()).or_insert(group), group);
            }
        }
        let mut in_order: Vec<Key> = known.keys().cloned().collect();
        in_order.sort_by_key(|key| known[key]);
        assert_eq!(table.take().unwrap(), columns(&in_order));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 48, ..Default::default() })]

        #[test]
        fn each_key_has_one_number_and_comes_back_even_if_hashes_collide(
            batches in prop::collection::vec(prop::collection::vec(key(), 0..150), 1..5),
        ) {
            check::<RandomState>(&batches);
            check::<BuildHasherDefault<Constant>>(&batches);
        }
    }
}
