//! Lines whose fields are separated and never quoted.

use super::Records;
use super::blocks::{Blocks, PADDING};
use super::column::Texts;
use super::index::{Index, Span};
use super::simd::Instructions;
use crate::Result;

pub(crate) struct Delimited {
    blocks: Blocks,
    index: Index,
    instructions: Instructions,
    empty_is_null: bool,
    /// The text that comes first in each row, padded as a block is.
    tag: Option<(Vec<u8>, Span)>,
    /// Whether the block is UTF-8, once a column of text has asked.
    is_utf8: Option<bool>,
    spans: Vec<Span>,
}

impl Delimited {
    /// With no separator, the line is the only field, and an empty one is not null. `tag` is put first in each row.
    pub fn new(blocks: Blocks, separator: Option<&[u8]>, tag: Option<&str>, instructions: Instructions) -> Self {
        let pad = |tag: &str| {
            let span = Span { start: PADDING as u32, len: tag.len() as u32 };
            ([&[0; PADDING], tag.as_bytes(), &[0; PADDING]].concat(), span)
        };
        let (index, empty_is_null) = (Index::new(separator), separator.is_some());
        Self { blocks, index, instructions, empty_is_null, tag: tag.map(pad), is_utf8: None, spans: Vec::new() }
    }
}

impl Records for Delimited {
    fn next_block(&mut self) -> Result<Option<usize>> {
        let Some(_) = self.blocks.next()? else { return Ok(None) };
        self.blocks.check_width(&self.index.separator)?;
        self.index.build(self.blocks.current(), self.instructions);
        self.is_utf8 = None;
        Ok(Some(self.index.rows()))
    }

    fn field(&mut self, position: usize, rows: &[u32], wants_utf8: bool) -> Texts<'_> {
        let (block, empty_is_null) = (self.blocks.current(), self.empty_is_null);
        self.spans.clear();
        match &self.tag {
            Some((padded, span)) if position == 0 => {
                self.spans.resize(rows.len(), *span);
                Texts { padded, spans: &self.spans, empty_is_null, is_utf8: true }
            }
            tag => {
                let is_utf8 = wants_utf8 && *self.is_utf8.get_or_insert_with(|| self.index.is_utf8(block));
                self.index.field(block.padded, position - usize::from(tag.is_some()), rows, &mut self.spans);
                Texts { padded: block.padded, spans: &self.spans, empty_is_null, is_utf8 }
            }
        }
    }

    fn all_fields(&mut self, rows: &[u32], widths: &mut Vec<usize>, append: &mut dyn FnMut(Texts)) {
        let (padded, empty_is_null) = (self.blocks.current().padded, self.empty_is_null);
        // A tag is in a text of its own, so that tagged rows are appended one at a time.
        for rows in rows.chunks(if self.tag.is_some() { 1 } else { rows.len().max(1) }) {
            if let Some((padded, span)) = &self.tag {
                append(Texts { padded, spans: &[*span], empty_is_null, is_utf8: false });
            }
            self.spans.clear();
            for &row in rows {
                let before = self.spans.len();
                self.index.all_fields(padded, row, &mut self.spans);
                widths.push(self.spans.len() - before + usize::from(self.tag.is_some()));
            }
            append(Texts { padded, spans: &self.spans, empty_is_null, is_utf8: false });
        }
    }

    fn offset(&self, row: u32) -> u64 {
        self.index.offset(self.blocks.current(), row)
    }
}
