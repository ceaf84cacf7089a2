//! A stable sort inside each of many bags, one key at a time: each key orders only the rows that are still tied.
//!
//! A row is sorted as one 128-bit integer, 96 bits of its key above its number, so comparing never leaves the array
//! and equal keys keep their order. A text is a key for each 11 of its bytes, until few rows share its start.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, BinaryViewArray, BooleanArray, ByteView, Int32Array, Int64Array};
use arrow::buffer::OffsetBuffer;
use pigiron_data::layout::{self, as_bytes, downcast};
use pigiron_data::{Result, Type, key, prefetch, views};

use crate::rows::total;

const PREFIX_BYTES: usize = 11;
const FETCHED_ROWS: usize = 256;
/// So few texts with the same start are compared in full, as are those that share so many bytes.
const FEW_TEXTS: usize = 8;
const LONGEST_START: usize = 8 * PREFIX_BYTES;

/// The rows in the order of these keys, each with its type and whether it is descending. There are fewer than 2^32.
pub fn sorted_order<'a>(keys: impl Iterator<Item = (&'a ArrayRef, &'a Type, bool)>) -> Result<Vec<u32>> {
    let mut keys = keys.peekable();
    let mut sorter = Sorter::new(&OffsetBuffer::from_lengths(keys.peek().map(|(values, ..)| values.len())), None);
    keys.try_for_each(|(values, ty, descending)| sorter.break_ties(values, ty, descending))?;
    Ok(sorter.finish().0)
}

/// Places in the order whose rows are equal so far. Those from `needed` on are beyond the bag's limit.
struct Tie {
    places: Range<usize>,
    needed: usize,
}

pub struct Sorter {
    order: Vec<u32>,
    /// Ascending, and each of two places or more.
    ties: Vec<Tie>,
    /// The places that each bag keeps.
    kept: Vec<Range<usize>>,
}

impl Sorter {
    /// With `counts`, only that many of each bag's first rows are found.
    pub fn new(offsets: &OffsetBuffer<i64>, counts: Option<&[usize]>) -> Self {
        let (mut ties, mut kept) = (Vec::new(), Vec::with_capacity(offsets.len()));
        for (bag, ends) in offsets.windows(2).enumerate() {
            let places = ends[0] as usize..ends[1] as usize;
            let needed = places.start + counts.map_or(places.len(), |counts| counts[bag].min(places.len()));
            kept.push(places.start..needed);
            push_tie(&mut ties, places, needed);
        }
        Self { order: (0..total(offsets) as u32).collect(), ties, kept }
    }

    /// Orders the tied rows by these values, with null the smallest.
    pub fn break_ties(&mut self, values: &ArrayRef, ty: &Type, descending: bool) -> Result<()> {
        if self.ties.is_empty() {
            return Ok(());
        }
        // The low byte is 0 for a null only.
        let number = |number: i64| u128::from((number ^ i64::MIN) as u64) << 8 | 1;
        match ty {
            Type::Boolean => {
                let booleans: &BooleanArray = downcast(values)?;
                self.refine(values, descending, |row| number(booleans.value(row).into()), None);
            }
            Type::Int => {
                let ints: &Int32Array = downcast(values)?;
                self.refine(values, descending, |row| number(ints.value(row).into()), None);
            }
            Type::Long => {
                let longs: &Int64Array = downcast(values)?;
                self.refine(values, descending, |row| number(longs.value(row)), None);
            }
            Type::Null | Type::ByteArray | Type::CharArray => {
                let bytes = if *ty == Type::CharArray { key::utf16_order(values)? } else { as_bytes(values)? };
                self.refine(values, descending, |row| prefix(&bytes, row, 0), Some(&bytes));
            }
            Type::Tuple(fields) => {
                if values.null_count() > 0 {
                    self.refine(values, descending, |_| 1, None);
                }
                for (position, field) in fields.iter().enumerate() {
                    self.break_ties(&layout::field(values, position)?, &field.ty, descending)?;
                }
            }
            _ => self.break_ties(&key::of(values, ty)?, &key::type_of(ty), descending)?,
        }
        Ok(())
    }

    /// `code` gives 96 bits that order the rows; with `whole`, only as far as their prefixes do.
    fn refine(
        &mut self,
        values: &dyn Array,
        descending: bool,
        code: impl Fn(usize) -> u128,
        whole: Option<&BinaryViewArray>,
    ) {
        let (nulls, flip) = (values.nulls(), if descending { u128::MAX << 32 } else { 0 });
        let entry = |&row: &u32| {
            let code = if nulls.is_some_and(|nulls| nulls.is_null(row as usize)) { 0 } else { code(row as usize) };
            (code << 32 ^ flip) | u128::from(row)
        };
        let mut entries = Vec::new();
        for Tie { places, needed } in std::mem::take(&mut self.ties) {
            entries.clear();
            entries.extend(self.order[places.clone()].iter().map(entry));
            keep_smallest(&mut entries, needed - places.start);
            let mut place = places.start;
            let mut settle = |equal: &[u128]| {
                self.order[place..].iter_mut().zip(equal).for_each(|(row, &entry)| *row = entry as u32);
                push_tie(&mut self.ties, place..place + equal.len(), needed);
                place += equal.len();
            };
            sort(&mut entries, whole.map(|texts| (texts, PREFIX_BYTES)), flip, &mut settle);
        }
    }

    /// The rows in their order, and where each bag's rows start.
    pub fn finish(self) -> (Vec<u32>, OffsetBuffer<i64>) {
        let offsets = OffsetBuffer::from_lengths(self.kept.iter().map(Range::len));
        if total(&offsets) == self.order.len() {
            return (self.order, offsets);
        }
        (self.kept.into_iter().flat_map(|places| &self.order[places]).copied().collect(), offsets)
    }

    /// As [`Self::finish`], with only the first of rows that are still tied.
    pub fn finish_without_ties(self) -> (Vec<u32>, OffsetBuffer<i64>) {
        let (mut rows, mut offsets, mut ties) = (Vec::new(), vec![0], self.ties.iter().peekable());
        for Range { start: mut place, end } in self.kept {
            while let Some(tie) = ties.next_if(|tie| tie.places.start < end) {
                rows.extend_from_slice(&self.order[place..=tie.places.start]);
                place = tie.places.end.min(end);
            }
            rows.extend_from_slice(&self.order[place..end]);
            offsets.push(rows.len() as i64);
        }
        (rows, OffsetBuffer::new(offsets.into()))
    }
}

/// Sorts the entries, and gives `settle` each run of equal ones in turn. Texts come with how many of their bytes the
/// entries have ordered.
fn sort(entries: &mut [u128], texts: Option<(&BinaryViewArray, usize)>, flip: u128, settle: &mut impl FnMut(&[u128])) {
    entries.sort_unstable();
    for run in entries.chunk_by_mut(|a, b| a >> 32 == b >> 32) {
        let Some((texts, done)) = texts.filter(|_| run.len() > 1 && is_cut((run[0] ^ flip) >> 32)) else {
            settle(run);
            continue;
        };
        let row_of = |entry: &u128| *entry as u32 as usize;
        if run.len() <= FEW_TEXTS || done >= LONGEST_START {
            let rest = |entry: &u128| &texts.value(row_of(entry))[done..];
            run.sort_by(|a, b| if flip == 0 { rest(a).cmp(rest(b)) } else { rest(b).cmp(rest(a)) });
            run.chunk_by(|a, b| rest(a) == rest(b)).for_each(&mut *settle);
            continue;
        }
        for entries in run.chunks_mut(FETCHED_ROWS) {
            entries.iter().for_each(|entry| prefetch(texts.views(), row_of(entry)));
            views::fetch(entries.iter().map(|entry| texts.views()[row_of(entry)]), texts.data_buffers(), 0);
            for entry in entries {
                *entry = (prefix(texts, row_of(entry), done) << 32 ^ flip) | row_of(entry) as u128;
            }
        }
        sort(run, Some((texts, done + PREFIX_BYTES)), flip, settle);
    }
}

#[inline]
fn push_tie(ties: &mut Vec<Tie>, places: Range<usize>, needed: usize) {
    if places.len() > 1 && places.start < needed {
        ties.push(Tie { places, needed });
    }
}

/// Drops the entries that cannot be among the first `count`, if that is most of them. Later keys may still move up
/// those that tie with the last of the first.
fn keep_smallest(entries: &mut Vec<u128>, count: usize) {
    if count < entries.len() / 4 {
        let bound = *entries.select_nth_unstable(count - 1).1 >> 32;
        entries.retain(|entry| entry >> 32 <= bound);
    }
}

/// The bytes from `start` on, padded with zeros, and then one more than their count, as far as that tells prefixes apart.
#[inline]
fn prefix(texts: &BinaryViewArray, row: usize, start: usize) -> u128 {
    let view = texts.views()[row];
    let ByteView { length, buffer_index, offset, .. } = view.into();
    let left = length as usize - start;
    let bytes = if length as usize <= views::INLINE_BYTES {
        view >> 32 >> (8 * start)
    } else {
        let rest = &texts.data_buffers()[buffer_index as usize][offset as usize + start..];
        let at_the_end = || views::inline(&rest[..left.min(PREFIX_BYTES)]) >> 32;
        rest.first_chunk().map_or_else(at_the_end, |bytes| u128::from_le_bytes(*bytes))
    };
    let kept = bytes & ((1 << (8 * left.min(PREFIX_BYTES))) - 1);
    kept.swap_bytes() >> 32 | (left.min(PREFIX_BYTES + 1) + 1) as u128
}

fn is_cut(prefix: u128) -> bool {
    usize::from(prefix as u8) > PREFIX_BYTES + 1
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    #[test]
    fn texts_with_long_shared_starts_sort_as_their_bytes_do_and_ties_stay_in_order() {
        let text = |row: usize| {
            let ending = [&b""[..], b"\0", b"a", b"b", b"ab"][row % 5];
            (!row.is_multiple_of(31)).then(|| [&b"a".repeat(row * 7 % 12 * (1 + row % 11)), ending].concat())
        };
        let texts: Vec<_> = (0..3000).map(text).collect();
        let column: ArrayRef = Arc::new(texts.iter().map(Option::as_deref).collect::<BinaryViewArray>());
        for descending in [false, true] {
            let mut expected: Vec<u32> = (0..3000).collect();
            let order = |a: u32, b: u32| texts[a as usize].cmp(&texts[b as usize]);
            expected.sort_by(|&a, &b| if descending { order(b, a) } else { order(a, b) });
            assert_eq!(sorted_order([(&column, &Type::ByteArray, descending)].into_iter()).unwrap(), expected);
        }
    }
}
