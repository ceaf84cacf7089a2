//! Compares chararrays and bytearrays, reading only their 16-byte views wherever those decide.
//!
//! A view holds a length and then either up to 12 bytes, padded with zeros, or the first 4 and where the rest are.

use std::cmp::Ordering;

use arrow::array::{Array, BinaryViewArray};
use arrow::buffer::BooleanBuffer;
use foldhash::HashSet;
use pigiron_data::key::utf16_rank;

use super::bits::{mask, mask_of_pairs};

const INLINE: usize = 12;

/// A view as two words, since compilers do not vectorise `u128`.
type View = [u64; 2];

fn views(array: &BinaryViewArray) -> &[View] {
    array.views().inner().typed_data::<u64>().as_chunks().0
}

/// The view of `bytes`, with the first 12 in it even if there are more.
fn view_of(bytes: &[u8]) -> View {
    let (mut view, kept) = ([0; 16], bytes.len().min(INLINE));
    view[..4].copy_from_slice(&(bytes.len() as u32).to_le_bytes());
    view[4..4 + kept].copy_from_slice(&bytes[..kept]);
    let view = u128::from_le_bytes(view);
    [view as u64, (view >> 64) as u64]
}

#[inline(always)]
fn is_inline(view: View) -> bool {
    view[0] as u32 <= INLINE as u32
}

#[inline(always)]
fn is_same(a: View, b: View) -> bool {
    (a[0] ^ b[0]) | (a[1] ^ b[1]) == 0
}

/// Compares the 12 bytes as one big-endian number, and then the lengths.
#[inline(always)]
fn is_inline_less(a: View, b: View) -> bool {
    let head = |view: View| (view[0] >> 32 | view[1] << 32).swap_bytes();
    let tail = |view: View| (view[1] >> 32).swap_bytes() | view[0] & 0xFFFF_FFFF;
    (head(a) < head(b)) | ((head(a) == head(b)) & (tail(a) < tail(b)))
}

fn all_inline(array: &BinaryViewArray) -> bool {
    // Only a length above 12 takes this subtraction below zero.
    let slack = |view: &View| (INLINE as u64).wrapping_sub(view[0] & 0xFFFF_FFFF);
    array.data_buffers().is_empty() || views(array).iter().fold(0, |all, view| all | slack(view)) >> 63 == 0
}

fn all_inline_ascii(array: &BinaryViewArray) -> bool {
    let bits = || views(array).as_flattened().iter().fold(0, |all, word| all | word);
    all_inline(array) && bits() & 0x8080_8080_8080_8080 == 0
}

/// How two values of one type compare.
pub type Order = fn(&[u8], &[u8]) -> Ordering;

/// Java's order of strings, which is that of their UTF-16 code units.
pub fn text_order(a: &[u8], b: &[u8]) -> Ordering {
    let same = 8 * a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0).take_while(|(a, b)| a == b).count();
    match a[same..].iter().zip(&b[same..]).find(|(a, b)| a != b) {
        Some((&a, &b)) => utf16_rank(a).cmp(&utf16_rank(b)),
        None => a.len().cmp(&b.len()),
    }
}

/// The row of the least or the greatest value, as `side` says. The array has rows, and no nulls.
pub fn extreme(array: &BinaryViewArray, side: Ordering, is_text: bool) -> usize {
    // Most rows are compared only with the best of a sample, and in bulk.
    let better =
        |best: usize, row: usize| if order(is_text)(array.value(row), array.value(best)) == side { row } else { best };
    let good = (0..array.len()).step_by(array.len().isqrt()).fold(0, better);
    beyond(array, side, array.value(good), is_text).set_indices().fold(good, better)
}

fn order(is_text: bool) -> Order {
    if is_text { text_order } else { <[u8]>::cmp }
}

pub fn equal_to(array: &BinaryViewArray, constant: &[u8]) -> BooleanBuffer {
    let wanted = view_of(constant);
    if is_inline(wanted) {
        return mask(views(array), |view| is_same(view, wanted));
    }
    let views = views(array);
    BooleanBuffer::collect_bool(array.len(), |row| views[row][0] == wanted[0] && array.value(row) == constant)
}

pub fn equal(left: &BinaryViewArray, right: &BinaryViewArray) -> BooleanBuffer {
    let (a, b) = (views(left), views(right));
    if all_inline(left) {
        return mask_of_pairs(a, b, is_same);
    }
    BooleanBuffer::collect_bool(a.len(), |row| a[row][0] == b[row][0] && left.value(row) == right.value(row))
}

pub fn one_of(array: &BinaryViewArray, constants: &[&[u8]]) -> BooleanBuffer {
    let (short, long): (Vec<&[u8]>, _) = constants.iter().partition(|bytes| bytes.len() <= INLINE);
    let short: HashSet<View> = short.into_iter().map(view_of).collect();
    let (long, views): (HashSet<&[u8]>, _) = (long.into_iter().collect(), views(array));
    BooleanBuffer::collect_bool(array.len(), |row| {
        if is_inline(views[row]) { short.contains(&views[row]) } else { long.contains(array.value(row)) }
    })
}

/// Whether each value is on the `side` of the constant, which is `Less` or `Greater`.
pub fn beyond(array: &BinaryViewArray, side: Ordering, constant: &[u8], is_text: bool) -> BooleanBuffer {
    // UTF-8 and UTF-16 disagree only between two characters that are both from U+E000 up.
    let is_text = is_text && constant.iter().any(|&byte| byte >= 0xEE);
    let (views, bound) = (views(array), view_of(constant));
    if !is_text && all_inline(array) {
        return match side {
            Ordering::Less => mask(views, |view| is_inline_less(view, bound)),
            _ => mask(views, |view| is_inline_less(bound, view)),
        };
    }
    let (prefix, order) = (|view: View| ((view[0] >> 32) as u32).swap_bytes(), order(is_text));
    BooleanBuffer::collect_bool(array.len(), |row| match prefix(views[row]).cmp(&prefix(bound)) {
        by_prefix if by_prefix.is_ne() && !is_text => by_prefix == side,
        _ => order(array.value(row), constant) == side,
    })
}

pub fn less(left: &BinaryViewArray, right: &BinaryViewArray, is_text: bool) -> BooleanBuffer {
    if all_inline(right) && if is_text { all_inline_ascii(left) } else { all_inline(left) } {
        return mask_of_pairs(views(left), views(right), is_inline_less);
    }
    let order = order(is_text);
    BooleanBuffer::collect_bool(left.len(), |row| order(left.value(row), right.value(row)).is_lt())
}
