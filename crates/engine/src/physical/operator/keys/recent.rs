//! Remembers the groups of short text keys, such as flags and codes, so that most rows need no general hash table.
//!
//! A text of up to 12 bytes is all in its 16-byte view, so equal views are equal keys.

use arrow::array::{Array, ArrayRef, AsArray, UInt32Array};
use arrow::compute::take_arrays;

use super::mixed::Mixed;
use crate::error::Result;

const SLOT_BITS: u32 = 10;
const INLINE_BYTES: u32 = 12;
const MIXER: u64 = 0x9E37_79B9_7F4A_7C15;
/// No view has this length.
const EMPTY: u128 = u128::MAX;
/// After this many batches in a row that it mostly does not know, it is not asked again.
const MOST_BAD_BATCHES: usize = 2;

/// Each slot has the last key that hashed to it.
#[derive(Default)]
pub struct Recent {
    views: Vec<u128>,
    groups: Vec<usize>,
    bad_batches: usize,
}

impl Recent {
    /// Does what `table.number` does.
    pub fn number(&mut self, table: &mut Mixed, columns: &[ArrayRef], groups: &mut Vec<usize>) -> Result<()> {
        let views: Option<Vec<&[u128]>> = columns.iter().map(views_of).collect();
        match views.as_deref().filter(|_| self.bad_batches < MOST_BAD_BATCHES) {
            Some(&[a]) => self.look_up([a], table, columns, groups),
            Some(&[a, b]) => self.look_up([a, b], table, columns, groups),
            Some(&[a, b, c]) => self.look_up([a, b, c], table, columns, groups),
            _ => table.number(columns, groups),
        }
    }

    fn look_up<const WIDTH: usize>(
        &mut self,
        views: [&[u128]; WIDTH],
        table: &mut Mixed,
        columns: &[ArrayRef],
        groups: &mut Vec<usize>,
    ) -> Result<()> {
        self.views.resize(WIDTH << SLOT_BITS, EMPTY);
        self.groups.resize(1 << SLOT_BITS, 0);
        let (keys, rows) = (self.views.as_chunks_mut::<WIDTH>().0, views[0].len());
        let (key_at, mut missed) = (|row: usize| views.map(|column| column[row]), Vec::new());
        groups.resize(rows, 0);
        for (row, group) in groups.iter_mut().enumerate() {
            let (key, slot) = (key_at(row), slot_of(key_at(row)));
            *group = self.groups[slot];
            if keys[slot].iter().zip(key).fold(0, |differences, (known, view)| differences | (known ^ view)) != 0 {
                missed.push(row as u32);
            }
        }
        self.bad_batches = if 4 * missed.len() > rows { self.bad_batches + 1 } else { 0 };
        if missed.is_empty() {
            return Ok(());
        }
        let (missed, mut found) = (UInt32Array::from(missed), Vec::new());
        table.number(&take_arrays(columns, &missed, None)?, &mut found)?;
        for (&row, group) in missed.values().iter().zip(found) {
            let key = key_at(row as usize);
            groups[row as usize] = group;
            if key.iter().all(|&view| view as u32 <= INLINE_BYTES) {
                (keys[slot_of(key)], self.groups[slot_of(key)]) = (key, group);
            }
        }
        Ok(())
    }
}

fn views_of(column: &ArrayRef) -> Option<&[u128]> {
    let views = column.as_string_view_opt().map(|texts| texts.views());
    let views = views.or_else(|| column.as_binary_view_opt().map(|bytes| bytes.views()));
    views.filter(|_| column.null_count() == 0).map(|views| &views[..])
}

#[inline(always)]
fn slot_of<const WIDTH: usize>(key: [u128; WIDTH]) -> usize {
    let mix = |hash: u64, view: u128| (hash.rotate_left(23) ^ view as u64 ^ (view >> 64) as u64).wrapping_mul(MIXER);
    (key.into_iter().fold(0, mix) >> (64 - SLOT_BITS)) as usize
}
