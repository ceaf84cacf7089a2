//! A block of lines in, the place of each of its fields out.

use super::blocks::{Block, PADDING};
use super::simd::{Instructions, Marks, Summary};

/// A CR ends a field anyway, so it stands for a separator that no line can hold.
const NO_SEPARATOR: u8 = b'\r';

/// Where a field is in a padded text. A field that its row lacks is [`Span::MISSING`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    /// Empty, and null even where other empty fields are not. No text starts inside the padding.
    pub const MISSING: Self = Self { start: PADDING as u32 - 1, len: 0 };

    #[inline(always)]
    pub fn of(self, padded: &[u8]) -> &[u8] {
        &padded[self.start as usize..][..self.len as usize]
    }
}

pub(crate) struct Index {
    pub separator: Vec<u8>,
    /// The offset before the first field, and then that of the separator or line end after each field.
    ends: Vec<u32>,
    /// The number of fields in each row, if that is the same for all.
    width: Option<usize>,
    /// If not, where in `ends` each row starts, and where the last one ends.
    row_starts: Vec<u32>,
    summary: Summary,
}

fn is_line_end(byte: u8) -> bool {
    (byte == b'\n') | (byte == b'\r')
}

impl Index {
    pub fn new(separator: Option<&[u8]>) -> Self {
        let separator =
            separator.filter(|bytes| !bytes.iter().copied().any(is_line_end)).unwrap_or(&[NO_SEPARATOR]).to_vec();
        Self { separator, ends: Vec::new(), width: None, row_starts: Vec::new(), summary: Summary::default() }
    }

    pub fn build(&mut self, block: Block, instructions: Instructions) {
        let padded = block.padded;
        self.ends.clear();
        self.ends.push(PADDING as u32 - 1);
        self.summary = instructions.find_ends(padded, self.separator[0], &mut self.ends);
        if self.separator.len() > 1 {
            self.keep_whole_separators(padded);
        }
        if !self.find_width(padded) {
            self.find_row_starts(padded, instructions);
        }
    }

    /// As [`Self::build`], for the ends that `marks` picks. Gives the length of the text that the rows take: what
    /// follows the last line end that counts is left out.
    pub fn build_with(&mut self, block: Block, instructions: Instructions, marks: &mut impl Marks) -> usize {
        let (padded, ends_line) = (block.padded, |end: &u32| is_line_end(block.padded[*end as usize]));
        self.ends.clear();
        self.ends.push(PADDING as u32 - 1);
        self.summary = instructions.find_marks(padded, marks, &mut self.ends);
        let Some(last) = self.ends[1..].iter().rposition(ends_line) else { return 0 };
        self.ends.truncate(last + 2);
        if !self.find_width(padded) {
            self.row_starts.clear();
            self.row_starts.push(0);
            self.row_starts
                .extend((1..).zip(&self.ends[1..]).filter(|(_, end)| ends_line(end)).map(|(start, _)| start));
        }
        let end = self.ends[last + 1];
        (Self::after_line_end(padded, end) as usize - PADDING).min(block.text().len())
    }

    /// Whether all rows have the same number of fields.
    fn find_width(&mut self, padded: &[u8]) -> bool {
        let (ends, rows) = (&self.ends[1..], self.rows());
        let ends_line = |end: u32| is_line_end(padded[end as usize]);
        // If these are line ends, they are all the line ends that there are.
        let is_every_line = |&width: &usize| ends.chunks_exact(width).all(|row| ends_line(row[width - 1]));
        self.width = Some(ends.len() / rows).filter(|width| width * rows == ends.len()).filter(is_every_line);
        self.width.is_some()
    }

    /// The most fields that a row has.
    pub fn widest(&self) -> usize {
        let widths = self.row_starts.windows(2).map(|starts| (starts[1] - starts[0]) as usize);
        self.width.or_else(|| widths.max()).unwrap_or(0)
    }

    /// Finds the line ends on their own, and then each among all the ends.
    fn find_row_starts(&mut self, padded: &[u8], instructions: Instructions) {
        self.row_starts.clear();
        self.row_starts.push(0);
        instructions.find_ends(padded, NO_SEPARATOR, &mut self.row_starts);
        let (mut start, mut width) = (0, 0);
        for slot in &mut self.row_starts[1..] {
            let (line_end, ends) = (*slot, &self.ends[start..]);
            // Even in a ragged block, most rows are as wide as the one before.
            if ends.get(width) != Some(&line_end) {
                width = ends.iter().take_while(|&&end| end < line_end).count();
            }
            start += width;
            *slot = start as u32;
        }
    }

    /// The vector search finds only the first byte of a longer separator.
    fn keep_whole_separators(&mut self, padded: &[u8]) {
        let (separator, mut field_start) = (self.separator.as_slice(), 0);
        self.ends.retain(|&end| {
            let (end, rest) = (end as usize, &padded[end as usize..]);
            let is_separator =
                end >= field_start.max(PADDING) && separator.iter().eq(rest.iter().take(separator.len()));
            if is_separator {
                field_start = end + separator.len();
            }
            is_separator || end < PADDING || is_line_end(rest[0])
        });
    }

    pub fn rows(&self) -> usize {
        self.summary.lines
    }

    /// Whether every field of the block is known to be UTF-8.
    pub fn is_utf8(&self, block: Block) -> bool {
        let is_utf8 = |text| simdutf8::basic::from_utf8(text).is_ok();
        self.summary.is_ascii || is_utf8(&self.separator) && is_utf8(block.text())
    }

    /// The ends of a row's fields, after the end of the row before.
    #[inline(always)]
    fn ends_of(&self, row: u32) -> &[u32] {
        let row = row as usize;
        match self.width {
            Some(width) => &self.ends[row * width..=(row + 1) * width],
            None => &self.ends[self.row_starts[row] as usize..=self.row_starts[row + 1] as usize],
        }
    }

    /// The offset of a row's first byte, given the end of the row before.
    #[inline(always)]
    fn after_line_end(padded: &[u8], end: u32) -> u32 {
        end + 1 + u32::from(padded[end as usize..][..2] == *b"\r\n")
    }

    /// Where a row starts in the file.
    pub fn offset(&self, block: Block, row: u32) -> u64 {
        block.offset + u64::from(self.line_start(block.padded, row)) - PADDING as u64
    }

    /// A row, without its line end.
    #[inline]
    pub fn line(&self, padded: &[u8], row: u32) -> Span {
        let start = self.line_start(padded, row);
        Span { start, len: self.ends_of(row).last().map_or(0, |end| end - start) }
    }

    #[inline]
    fn line_start(&self, padded: &[u8], row: u32) -> u32 {
        Self::after_line_end(padded, self.ends_of(row)[0])
    }

    /// Appends the span of the field at `position` in each of `rows`.
    pub fn field(&self, padded: &[u8], position: usize, rows: &[u32], spans: &mut Vec<Span>) {
        match position {
            0 if self.summary.has_carriage_returns => {
                self.spans(0, rows, spans, |end| Self::after_line_end(padded, end))
            }
            0 => self.spans(0, rows, spans, |end| end + 1),
            _ => {
                let separator_bytes = self.separator.len() as u32;
                self.spans(position, rows, spans, |end| end + separator_bytes);
            }
        }
    }

    #[inline(always)]
    fn spans(&self, position: usize, rows: &[u32], spans: &mut Vec<Span>, start_after: impl Fn(u32) -> u32) {
        let span = |ends: &[u32]| match *ends {
            [before, end, ..] => {
                let start = start_after(before);
                Span { start, len: end - start }
            }
            _ => Span::MISSING,
        };
        match self.width {
            Some(width) if position < width => {
                let ends = &self.ends[position..];
                spans.extend(rows.iter().map(|&row| span(&ends[row as usize * width..][..2])));
            }
            _ => spans.extend(rows.iter().map(|&row| span(self.ends_of(row).get(position..).unwrap_or_default()))),
        }
    }

    /// Appends the spans of all the fields of a row.
    pub fn all_fields(&self, padded: &[u8], row: u32, spans: &mut Vec<Span>) {
        let mut start = self.line_start(padded, row);
        spans.extend(self.ends_of(row)[1..].iter().map(|&end| {
            let start = std::mem::replace(&mut start, end + self.separator.len() as u32);
            Span { start, len: end - start }
        }));
    }
}
