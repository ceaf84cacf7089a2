//! Builds chararray columns. Text that lies inside the kernel's first argument becomes a view of it, not a copy.
//!
//! The one unsafe call skips Arrow's UTF-8 validation of text that came from `&str`s.
#![allow(unsafe_code)]

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, NullBufferBuilder, StringViewArray, make_view};
use arrow::buffer::{Buffer, OffsetBuffer};
use pigiron_data::{Failure, Result, layout, views};

use super::{Row, Sink};
use crate::Batch;

/// Arrow keeps text of up to this many bytes in the view itself.
const INLINE: usize = 12;
/// A view's offset and length are 31 bits each.
const LIMIT: usize = i32::MAX as usize;
/// New text goes to a fresh buffer once the last is this long.
const BLOCK: usize = 1 << 24;
/// For each inline length, a mask of so many bytes.
const LOW_BYTES: [u128; INLINE + 1] = {
    let (mut masks, mut length) = ([0; INLINE + 1], 0);
    while length <= INLINE {
        masks[length] = (1 << (8 * length)) - 1;
        length += 1;
    }
    masks
};

pub struct Texts {
    views: Vec<u128>,
    nulls: NullBufferBuilder,
    /// First the `shared` buffers of the argument, in order of address, then the finished blocks of new text.
    buffers: Vec<Buffer>,
    shared: usize,
    /// The shared buffer that the last view pointed into.
    recent: usize,
    block: String,
    is_broken: bool,
}

impl Texts {
    pub fn new(rows: usize) -> Self {
        Self::sharing(Vec::new(), rows)
    }

    /// A column that may point into the batch's first argument.
    pub fn over(batch: &Batch<'_>) -> Self {
        let source = batch.args.first().and_then(|arg| arg.array.as_string_view_opt());
        Self::sharing(source.map_or_else(Vec::new, |source| source.data_buffers().to_vec()), batch.rows)
    }

    fn sharing(mut buffers: Vec<Buffer>, rows: usize) -> Self {
        buffers.sort_unstable_by_key(Buffer::as_ptr);
        let (views, nulls, shared) = (Vec::with_capacity(rows), NullBufferBuilder::new(rows), buffers.len());
        Self { views, nulls, buffers, shared, recent: 0, block: String::new(), is_broken: false }
    }

    #[inline]
    pub fn push(&mut self, text: &str) {
        if text.len() <= INLINE {
            self.views.push(views::inline(text.as_bytes()));
            return self.nulls.append_non_null();
        }
        match self.locate(text) {
            Some((buffer, offset)) => {
                self.views.push(make_view(text.as_bytes(), buffer as u32, offset as u32));
                self.nulls.append_non_null();
            }
            None => {
                let start = self.open();
                self.block.push_str(text);
                self.close(start);
            }
        }
    }

    /// Pushes `text[part]`. A short part is loaded with what is around it and masked, which needs no branch on its length.
    #[inline(always)]
    pub fn push_part(&mut self, text: &str, part: std::ops::Range<usize>) {
        let (start, part) = (part.start, &text[part]);
        let loaded = start.min(text.len().saturating_sub(16));
        match text.as_bytes()[loaded..].first_chunk::<16>() {
            Some(bytes) if part.len() <= INLINE => {
                let inline =
                    u128::from_le_bytes(*bytes).wrapping_shr(8 * (start - loaded) as u32) & LOW_BYTES[part.len()];
                self.views.push(inline << 32 | part.len() as u128);
                self.nulls.append_non_null();
            }
            _ => self.push(part),
        }
    }

    #[inline]
    pub fn push_option(&mut self, text: Option<&str>) {
        match text {
            Some(text) => self.push(text),
            None => self.push_null(),
        }
    }

    /// Pushes what `append` adds to the end of the string, or nothing if it rejects the row. It must only append.
    #[inline]
    pub fn write(&mut self, append: impl FnOnce(&mut String) -> Row<()>) -> Row<()> {
        let start = self.open();
        let outcome = append(&mut self.block);
        match outcome {
            Ok(()) => self.close(start),
            Err(_) => self.block.truncate(start),
        }
        outcome
    }

    #[inline]
    fn locate(&mut self, text: &str) -> Option<(usize, usize)> {
        let shared = &self.buffers[..self.shared];
        let offset_in = |index: usize| {
            let buffer = shared.get(index)?;
            let offset = text.as_ptr().addr().checked_sub(buffer.as_ptr().addr())?;
            (offset + text.len() <= buffer.len().min(LIMIT)).then_some((index, offset))
        };
        offset_in(self.recent).or_else(|| {
            self.recent = shared.partition_point(|buffer| buffer.as_ptr() <= text.as_ptr()).checked_sub(1)?;
            offset_in(self.recent)
        })
    }

    #[inline]
    fn open(&mut self) -> usize {
        if self.block.len() >= BLOCK {
            self.seal();
        }
        self.block.len()
    }

    #[inline]
    fn close(&mut self, start: usize) {
        let text = &self.block[start..];
        self.is_broken |= self.block.len() > LIMIT;
        self.views.push(make_view(text.as_bytes(), self.buffers.len() as u32, start as u32));
        self.nulls.append_non_null();
        if text.len() <= INLINE {
            self.block.truncate(start);
        }
    }

    fn seal(&mut self) {
        if !self.block.is_empty() {
            self.buffers.push(std::mem::take(&mut self.block).into_bytes().into());
        }
    }
}

impl Sink for Texts {
    #[inline]
    fn push_null(&mut self) {
        self.views.push(0);
        self.nulls.append_null();
    }

    fn finish(mut self) -> Result<ArrayRef> {
        if self.is_broken {
            return Err(Failure::new("a chararray is longer than 2 GB"));
        }
        self.seal();
        // SAFETY: each view was made from a `&str`, and is inline or points at those same bytes in `buffers`.
        let column = unsafe { StringViewArray::new_unchecked(self.views.into(), self.buffers, self.nulls.finish()) };
        Ok(Arc::new(column))
    }
}

/// A column of open tuples of chararrays, or of bags whose tuples hold one chararray.
pub struct TextLists {
    /// Push a row's items here, then call [`TextLists::end_row`].
    pub items: Texts,
    offsets: Vec<i64>,
    nulls: NullBufferBuilder,
    /// Wraps the items as the list's item type needs.
    wrap: fn(ArrayRef) -> Result<ArrayRef>,
}

impl TextLists {
    pub fn over(batch: &Batch<'_>, wrap: fn(ArrayRef) -> Result<ArrayRef>) -> Self {
        Self { items: Texts::over(batch), offsets: vec![0], nulls: NullBufferBuilder::new(batch.rows), wrap }
    }

    fn row_start(&self) -> usize {
        self.offsets.last().map_or(0, |&offset| offset as usize)
    }

    /// How many items the current row has so far.
    pub fn row_len(&self) -> usize {
        self.items.views.len() - self.row_start()
    }

    /// Drops the empty chararrays at the end of the current row.
    pub fn drop_trailing_empties(&mut self) {
        let empties = self.items.views[self.row_start()..].iter().rev().take_while(|&&view| view == 0).count();
        self.truncate(self.items.views.len() - empties);
    }

    fn truncate(&mut self, items: usize) {
        self.items.views.truncate(items);
        self.items.nulls.truncate(items);
    }

    #[inline]
    pub fn end_row(&mut self) {
        self.offsets.push(self.items.views.len() as i64);
        self.nulls.append_non_null();
    }
}

impl Sink for TextLists {
    fn push_null(&mut self) {
        self.truncate(self.row_start());
        self.offsets.push(self.items.views.len() as i64);
        self.nulls.append_null();
    }

    fn finish(mut self) -> Result<ArrayRef> {
        layout::lists(OffsetBuffer::new(self.offsets.into()), (self.wrap)(self.items.finish()?)?, self.nulls.finish())
    }
}

#[cfg(test)]
mod tests {
    use pigiron_data::Vector;

    use super::*;
    use crate::support::Reject;

    #[test]
    fn parts_agree_with_slices() {
        let text = "twenty bytes of text, and more";
        let parts: Vec<_> = (0..text.len()).flat_map(|start| (start..=text.len()).map(move |end| start..end)).collect();
        let mut texts = Texts::new(0);
        parts.iter().for_each(|part| texts.push_part(text, part.clone()));
        let built = texts.finish().unwrap();
        built.to_data().validate_full().unwrap();
        assert_eq!(built.as_string_view(), &StringViewArray::from_iter_values(parts.into_iter().map(|it| &text[it])));
    }

    #[test]
    fn agrees_with_arrows_own_builder() {
        let source = StringViewArray::from(vec!["short", "a chararray that is too long to be inline: é"]);
        let args = [Vector::column(Arc::new(source.clone()))];
        let mut texts = Texts::over(&Batch::new(&args, 2));
        let big = "x".repeat(BLOCK);
        let expected =
            [Some(&source.value(1)[2..]), None, Some(source.value(0)), Some(&big), Some("after a full block")];
        expected.iter().for_each(|text| texts.push_option(*text));
        let rejected = texts.write(|text| {
            text.push_str("this is thrown away");
            Err(Reject::Null)
        });
        assert_eq!(rejected, Err(Reject::Null));

        let built = texts.finish().unwrap();
        built.to_data().validate_full().unwrap();
        assert_eq!(built.as_string_view(), &StringViewArray::from(expected.to_vec()));
        assert_eq!(built.as_string_view().value(0).as_ptr(), source.value(1)[2..].as_ptr());
    }
}
