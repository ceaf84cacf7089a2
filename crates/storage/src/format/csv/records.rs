//! Blocks of lines in, records whose fields may be quoted out.

use std::cmp::Reverse;

use pigiron_data::mask_of_block;

use super::quotes::{Dialect, Quotes, Quoting};
use super::table::{Record, usual_width};
use crate::limits::LINE_FIELDS;
use crate::scan::blocks::{self, Block, Blocks, PADDING};
use crate::scan::index::{Index, Span};
use crate::scan::records::{Records, Texts};
use crate::scan::scratch::Scratch;
use crate::scan::simd::Instructions;
use crate::scan::{Spot, line_at};
use crate::{Error, InputFile, Result};

/// What is not a row.
#[derive(Clone, Copy, Default)]
pub(super) struct Skips {
    pub first_record: bool,
    /// The records that start before this offset.
    pub before: u64,
    pub blanks: bool,
    /// One space at the start of each field.
    pub space: bool,
}

pub(super) struct Quoted {
    blocks: Blocks,
    file: InputFile,
    dialect: Dialect,
    skips: Skips,
    instructions: Instructions,
    index: Index,
    quotes: Quotes,
    /// The record of each row, unless no record of the block is skipped.
    kept: Option<Vec<u32>>,
    is_utf8: Option<bool>,
    spans: Vec<Span>,
    scratch: Scratch,
}

impl Quoted {
    /// The first block must start a record.
    pub fn new(blocks: Blocks, file: &InputFile, dialect: Dialect, skips: Skips, instructions: Instructions) -> Self {
        let (index, quotes) = (Index::new(Some(&[dialect.separator])), Quotes::new(dialect, false));
        let (file, spans, scratch) = (file.clone(), Vec::new(), Scratch::default());
        Self { blocks, file, dialect, skips, instructions, index, quotes, kept: None, is_utf8: None, spans, scratch }
    }

    fn record(&self, row: u32) -> u32 {
        self.kept.as_ref().map_or(row, |kept| kept[row as usize])
    }

    pub fn text(&self, row: u32) -> &[u8] {
        let padded = self.blocks.current().padded;
        self.index.line(padded, self.record(row)).of(padded)
    }

    /// Those of the first `rows` that have something in a field past `width`.
    pub fn wider_than(&self, width: usize, rows: usize) -> Vec<u32> {
        let (padded, mut spans) = (self.blocks.current().padded, Vec::new());
        let is_wider = |&row: &u32| {
            spans.clear();
            self.index.all_fields(padded, self.record(row), &mut spans);
            spans.iter().skip(width).any(|span| !is_blank(span.of(padded), self.dialect))
        };
        (0..if self.index.widest() > width { rows as u32 } else { 0 }).filter(is_wider).collect()
    }

    fn skip(&mut self) {
        let (block, records) = (self.blocks.current(), 0..self.index.rows() as u32);
        let is_early = |record| self.index.offset(block, record) < self.skips.before;
        let first = records.clone().take_while(|&record| is_early(record)).count();
        let first = first.max(std::mem::take(&mut self.skips.first_record).into());
        let line = |record| self.index.line(block.padded, record).of(block.padded);
        let is_row = |&record: &u32| !self.skips.blanks || !is_blank(line(record), self.dialect);
        let skips_any = first > 0 || self.skips.blanks && !records.clone().all(|record| is_row(&record));
        self.kept = skips_any.then(|| records.skip(first).filter(is_row).collect());
    }

    /// The text of the fields in `spans`.
    fn unquoted(&mut self, is_utf8: bool) -> Texts<'_> {
        let (padded, quoting) = (self.blocks.current().padded, self.dialect.quoting);
        let starts_with = |span: &Span, byte| padded[span.start as usize] == byte && span.len > 0;
        if self.skips.space {
            for span in self.spans.iter_mut().filter(|span| starts_with(span, b' ')) {
                *span = Span { start: span.start + 1, len: span.len - 1 };
            }
        }
        self.scratch.rewind(padded);
        if !self.quotes.is_regular() {
            self.spans.iter_mut().for_each(|span| *span = unquote(padded, *span, quoting, &mut self.scratch));
        } else if self.quotes.has_seen_any() {
            for span in self.spans.iter_mut().filter(|span| starts_with(span, b'"')) {
                *span = Span { start: span.start + 1, len: span.len - 2 };
            }
        }
        let empty_is_null = quoting == Quoting::Standard;
        Texts { padded: self.scratch.text(padded), spans: &self.spans, empty_is_null, is_utf8 }
    }

    /// CSVLoader has no field where a line ends right after a separator, or is empty.
    fn is_dropped(&self, span: Span) -> bool {
        let next = self.blocks.current().padded[span.start as usize];
        self.dialect.quoting == Quoting::Toggling && span.len == 0 && matches!(next, b'\n' | b'\r')
    }

    fn never_closed(&self, offset: u64) -> Error {
        let place = match line_at(&self.file, offset) {
            Ok(Spot::Line(line)) => format!("line {line}"),
            _ => format!("byte {offset}"),
        };
        Error::corrupt(&self.file, format!("the record that starts at {place} has a quote that is never closed"))
    }
}

#[inline]
fn is_blank(text: &[u8], dialect: Dialect) -> bool {
    text.iter().all(|&byte| byte == dialect.separator || byte == b'"' || byte.is_ascii_whitespace())
}

fn unquote(padded: &[u8], span: Span, quoting: Quoting, scratch: &mut Scratch) -> Span {
    let is_special = |byte: u8| (byte == b'"') | (byte == b'\r');
    let is_plain = |span: Span| match padded[span.start as usize..].first_chunk() {
        Some(block) if span.len <= 64 => mask_of_block(block, &is_special).trailing_zeros() >= span.len,
        _ => !span.of(padded).iter().fold(false, |found, &byte| found | is_special(byte)),
    };
    let inner = || Span { start: span.start + 1, len: span.len - 2 };
    match span.of(padded) {
        [b'"', .., b'"'] if is_plain(inner()) => inner(),
        _ if is_plain(span) => span,
        field => {
            let write = |out: &mut Vec<u8>| {
                quoting.unquote(field, out);
                Some(())
            };
            scratch.write(padded, write).unwrap_or(span)
        }
    }
}

impl Records for Quoted {
    fn next_block(&mut self) -> Result<Option<usize>> {
        loop {
            let Some(_) = self.blocks.next()? else { return Ok(None) };
            self.blocks.check_width(&self.index.separator)?;
            let block = self.blocks.current();
            self.quotes = Quotes::new(self.dialect, false);
            let whole = self.index.build_with(block, self.instructions, &mut self.quotes);
            let (rest, offset) = (block.text().len() - whole, block.offset + whole as u64);
            if rest > 0 && self.blocks.is_finished() {
                return Err(self.never_closed(offset));
            }
            self.blocks.give_back(rest);
            if whole > 0 {
                self.is_utf8 = None;
                self.scratch.clear();
                self.skip();
                return Ok(Some(self.kept.as_ref().map_or(self.index.rows(), Vec::len)));
            }
        }
    }

    fn field(&mut self, position: usize, rows: &[u32], wants_utf8: bool) -> Texts<'_> {
        let block = self.blocks.current();
        let is_utf8 = wants_utf8 && *self.is_utf8.get_or_insert_with(|| self.index.is_utf8(block));
        let records = self.kept.as_ref().map(|kept| rows.iter().map(|&row| kept[row as usize]).collect::<Vec<_>>());
        self.spans.clear();
        self.index.field(block.padded, position, records.as_deref().unwrap_or(rows), &mut self.spans);
        for place in 0..if self.dialect.quoting == Quoting::Toggling { rows.len() } else { 0 } {
            if self.is_dropped(self.spans[place]) {
                self.spans[place] = Span::MISSING;
            }
        }
        self.unquoted(is_utf8)
    }

    fn all_fields(&mut self, rows: &[u32], widths: &mut Vec<usize>, append: &mut dyn FnMut(Texts)) {
        self.spans.clear();
        for &row in rows {
            let (before, record) = (self.spans.len(), self.record(row));
            self.index.all_fields(self.blocks.current().padded, record, &mut self.spans);
            if self.spans.last().is_some_and(|&last| self.is_dropped(last)) {
                self.spans.pop();
            }
            widths.push(self.spans.len() - before);
        }
        append(self.unquoted(false));
    }

    fn offset(&self, row: u32) -> u64 {
        self.index.offset(self.blocks.current(), self.record(row))
    }
}

/// The common separator that gives the most of a file's first records one width, and that width.
pub(super) fn likeliest_separator(block: Block) -> Option<(u8, usize)> {
    // Of two that fit equally well the earlier wins, as it is the less likely to be in a value.
    let fits = [1, b'\t', b';', b'|', b','].map(|separator| {
        (separator, usual_width(&sample(block, Dialect { separator, quoting: Quoting::Standard }, 100)))
    });
    let best = fits.into_iter().filter(|(_, (width, _))| *width > 1).min_by_key(|(_, (_, count))| Reverse(*count));
    best.map(|(separator, (width, _))| (separator, width))
}

/// At most `limit` of the whole records in the first block of a file.
pub(super) fn sample(block: Block, dialect: Dialect, limit: usize) -> Vec<Record> {
    // Only one long line makes such a block, and its cells could take gigabytes.
    if block.text().len() > LINE_FIELDS {
        return Vec::new();
    }
    let (mut index, mut spans, mut next_line) = (Index::new(Some(&[dialect.separator])), Vec::new(), 1);
    index.build_with(block, Instructions::best(), &mut Quotes::new(dialect, false));
    let cell = |span: &Span| {
        let mut text = Vec::new();
        dialect.quoting.unquote(span.of(block.padded), &mut text);
        String::from_utf8_lossy(&text).trim().to_owned()
    };
    let record = |number| {
        spans.clear();
        index.all_fields(block.padded, number, &mut spans);
        let text = index.line(block.padded, number);
        let line = next_line;
        next_line += 1 + blocks::lines(text.of(block.padded)).count();
        let is_spaced = spans.len() > 1 && spans[1..].iter().all(|span| span.of(block.padded).starts_with(b" "));
        let end = block.offset + u64::from(text.start + text.len) + 1 - PADDING as u64;
        Record { line, end, is_spaced, cells: spans.iter().map(cell).collect() }
    };
    (0..index.rows().min(limit) as u32).map(record).collect()
}
