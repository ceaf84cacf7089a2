//! Makes columns of bytes and of text in bulk.
//!
//! Unsafe because Arrow would otherwise check each value on its own, which takes longer than making it.
#![allow(unsafe_code)]

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BinaryViewArray, ByteView, NullBufferBuilder, StringViewArray};
use arrow::buffer::Buffer;
use arrow::error::ArrowError;
use foldhash::HashMap;

use crate::gather::{Pick, Values};
use crate::{Failure, ROWS_AHEAD, layout, prefetch};

/// A view holds a value up to this long in itself, after four bytes of length.
pub const INLINE_BYTES: usize = 12;
const BLOCK_BYTES: usize = 1 << 24;
/// Gathered values come with all of their source's buffers only if those are no more than this.
const FEW_BUFFERS: usize = 8;
const FEW_BYTES: usize = 1 << 20;
/// Otherwise they are copied, unless they are longer than this on average.
const SHORT_VALUE_BYTES: usize = 256;

/// The view of a value of at most [`INLINE_BYTES`]. It reads the first and the last bytes, which may overlap.
#[inline(always)]
pub fn inline(bytes: &[u8]) -> u128 {
    let length = bytes.len();
    let word =
        |at: usize| u128::from(u32::from_le_bytes(bytes[at..].first_chunk().copied().unwrap_or_default())) << (8 * at);
    let byte = |at: usize| u128::from(bytes[at]) << (8 * at);
    let value = match length {
        0 => 0,
        1..4 => byte(0) | byte(length / 2) | byte(length - 1),
        _ => word(0) | word((length - 4) / 2) | word(length - 4),
    };
    value << 32 | length as u128
}

/// Each value is under 2 GiB.
pub fn of<'a>(values: impl Iterator<Item = Option<&'a [u8]>>) -> BinaryViewArray {
    let (mut missing, mut blocks, mut block) = (Vec::new(), Vec::new(), Vec::new());
    let view = |(row, value): (usize, Option<&[u8]>)| {
        if value.is_none() {
            missing.push(row);
        }
        let bytes = value.unwrap_or_default();
        let Some(&prefix) = bytes.first_chunk::<4>().filter(|_| bytes.len() > INLINE_BYTES) else {
            return inline(bytes);
        };
        if block.len() > BLOCK_BYTES {
            blocks.push(Buffer::from_vec(std::mem::take(&mut block)));
        }
        let view = ByteView::new(bytes.len() as u32, &prefix).with_buffer_index(blocks.len() as u32);
        let view = view.with_offset(block.len() as u32);
        block.extend_from_slice(bytes);
        view.as_u128()
    };
    let views: Vec<u128> = values.enumerate().map(view).collect();
    let mut nulls = NullBufferBuilder::new_with_len(views.len());
    missing.into_iter().for_each(|row| nulls.set_bit(row, false));
    blocks.extend((!block.is_empty()).then(|| Buffer::from_vec(block)));
    // SAFETY: a view is inline and padded with zeros, or has its value's prefix and place in `blocks`.
    unsafe { BinaryViewArray::new_unchecked(views.into(), blocks, nulls.finish()) }
}

/// True only if every value is ASCII. It goes by whole buffers, so it can miss that they are.
pub fn are_ascii(bytes: &BinaryViewArray) -> bool {
    let inline_bits = |&view: &u128| if view as u32 as usize <= INLINE_BYTES { view } else { 0 };
    // A slice of a column has all the buffers of the whole.
    bytes.data_buffers().iter().map(Buffer::len).sum::<usize>() <= 256 * bytes.len()
        && bytes.views().iter().map(inline_bits).fold(0, |all, bits| all | bits) & u128::from_ne_bytes([0x80; 16]) == 0
        && bytes.data_buffers().iter().all(|buffer| buffer.is_ascii())
}

/// Fails unless every value is UTF-8.
pub fn to_text(bytes: BinaryViewArray) -> Result<StringViewArray, ArrowError> {
    if are_ascii(&bytes) {
        // SAFETY: ASCII is UTF-8.
        return Ok(unsafe { bytes.to_string_view_unchecked() });
    }
    bytes.to_string_view()
}

/// Starts loading both ends of each long value, which counts as at least `least` bytes. A loop that works on scattered
/// values would wait for each in turn.
#[inline]
pub fn fetch(views: impl Iterator<Item = u128>, buffers: &[Buffer], least: u32) {
    for view in views {
        let (length, place) = (if_long(view, u64::from(view as u32)) as u32, if_long(view, (view >> 64) as u64));
        let bytes = buffers.get(place as u32 as usize).map_or(&[][..], Buffer::as_slice);
        prefetch(bytes, (place >> 32) as usize);
        prefetch(bytes, (place >> 32) as usize + length.max(least).saturating_sub(1) as usize);
    }
}

/// `word` if the view's value is not inline, and otherwise 0. Which it is often cannot be predicted.
#[inline(always)]
fn if_long(view: u128, word: u64) -> u64 {
    word & ((INLINE_BYTES as i64 - i64::from(view as u32)) >> 63) as u64
}

/// The batches of a column of bytes or of text, with one list of all their buffers.
pub struct Batches {
    views: Values<u128>,
    /// The place in the list of each batch's first buffer.
    firsts: Vec<u32>,
    buffers: Arc<[Buffer]>,
    bytes: usize,
    rows: usize,
    is_text: bool,
}

impl Batches {
    pub(crate) fn new(columns: &[ArrayRef]) -> crate::Result<Self> {
        let (mut views, mut firsts, mut buffers) = (Vec::new(), Vec::new(), Vec::new());
        for column in columns {
            let bytes = layout::as_bytes(column)?;
            firsts.push(u32::try_from(buffers.len()).map_err(|_| Failure::new("a column has too many buffers"))?);
            buffers.extend_from_slice(bytes.data_buffers());
            views.push(bytes.views().clone());
        }
        let is_text = columns.iter().all(|column| column.as_string_view_opt().is_some());
        let (bytes, rows) = (buffers.iter().map(Buffer::capacity).sum(), columns.iter().map(Array::len).sum());
        Ok(Self { views: Values::new(views, columns), firsts, buffers: buffers.into(), bytes, rows, is_text })
    }

    /// Every later step takes time for each buffer of a column, and counts all of it as memory. So a part of the
    /// values does not come with the buffers of the whole.
    pub(crate) fn gather(&self, picks: &[Pick]) -> ArrayRef {
        let moved = |batch: usize, view: u128| view + (u128::from(if_long(view, self.firsts[batch].into())) << 64);
        let mut views = self.views.gather(picks, moved);
        let is_small = self.buffers.len() <= FEW_BUFFERS && self.bytes <= FEW_BYTES;
        let is_whole = picks.len() == self.rows && self.buffers.len() <= self.rows;
        let buffers = if is_small || is_whole { Arc::clone(&self.buffers) } else { self.detach(&mut views).into() };
        // SAFETY: each view is one of a batch's, moved to where its bytes are in `buffers`.
        let bytes = unsafe { BinaryViewArray::new_unchecked(views.into(), buffers, self.views.nulls(picks)) };
        // SAFETY: the values are those of columns of text.
        if self.is_text { Arc::new(unsafe { bytes.to_string_view_unchecked() }) } else { Arc::new(bytes) }
    }

    /// Points the views into buffers that hold little else.
    fn detach(&self, views: &mut [u128]) -> Vec<Buffer> {
        let is_long = |view: u128| view as u32 as usize > INLINE_BYTES;
        let bytes = views.iter().map(|&view| if_long(view, u64::from(view as u32))).sum::<u64>() as usize;
        if bytes == 0 {
            return Vec::new();
        } else if bytes > (SHORT_VALUE_BYTES * views.len()).min(BLOCK_BYTES) {
            let (mut used, mut places) = (Vec::new(), HashMap::default());
            for view in views.iter_mut().filter(|view| is_long(**view)) {
                let old = ByteView::from(*view);
                let place = places.entry(old.buffer_index).or_insert_with(|| {
                    used.push(self.buffers[old.buffer_index as usize].clone());
                    used.len() as u32 - 1
                });
                *view = old.with_buffer_index(*place).as_u128();
            }
            return used;
        }
        let mut block = Vec::with_capacity(bytes);
        for row in 0..views.len() {
            fetch(views.get(row + ROWS_AHEAD).copied().into_iter(), &self.buffers, 0);
            if is_long(views[row]) {
                let old = ByteView::from(views[row]);
                views[row] = old.with_buffer_index(0).with_offset(block.len() as u32).as_u128();
                block.extend_from_slice(
                    &self.buffers[old.buffer_index as usize][old.offset as usize..][..old.length as usize],
                );
            }
        }
        vec![Buffer::from_vec(block)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_is_the_one_that_arrow_builds() {
        let (text, large) = (b"twenty bytes of text", vec![7; BLOCK_BYTES + 1]);
        let prefixes = (0..text.len()).map(|length| Some(&text[..length]));
        let values: Vec<_> = prefixes.chain([None, Some(&large[..]), Some(&text[..])]).collect();
        let built = of(values.iter().copied());
        built.to_data().validate_full().unwrap();
        assert_eq!(built, BinaryViewArray::from(values));
    }

    #[test]
    fn bytes_are_text_exactly_when_arrow_says_so() {
        let long = "more than twelve bytes: é".as_bytes();
        for value in [b"pig", "é".as_bytes(), b"\xFF", b"twelve byte\xC3", long, &long[..long.len() - 1], &long[..20]]
        {
            let bytes = of([Some(&b"first"[..]), None, Some(value)].into_iter());
            assert_eq!(to_text(bytes.clone()).ok(), bytes.to_string_view().ok());
        }
    }
}
