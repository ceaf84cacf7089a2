//! A byte range of a file in, blocks of whole lines out, through one buffer that stays in the processor's cache.
//!
//! As in Hadoop, a line ends in LF, CRLF or a lone CR, and a byte-order mark that opens the file is skipped.
//! One that says UTF-16 has the file decoded, and read whole by its first range.
//! A line belongs to the range that holds its first byte.

use std::io::{self, ErrorKind, Read};
use std::ops::Range;

use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr2, memmem, memrchr2};

use crate::error::IoContext;
use crate::limits::{LINE_FIELDS, RECORD_BYTES, too_long};
use crate::reader::Reader;
use crate::{Compression, InputFile, Result, TextLines};

pub(crate) const BLOCK_BYTES: usize = 256 << 10;
/// Vector code may read this many bytes on either side of a block's text.
pub(crate) const PADDING: usize = 64;
/// How far past its range a reader looks at first for the end of its last line.
const OVERSHOOT: usize = 1024;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Whole lines, the last one with an ending too.
#[derive(Clone, Copy)]
pub(crate) struct Block<'a> {
    /// The text, with [`PADDING`] bytes of anything before and after it.
    pub padded: &'a [u8],
    /// Where the text starts in the file, after decompression.
    pub offset: u64,
}

impl<'a> Block<'a> {
    pub fn text(&self) -> &'a [u8] {
        &self.padded[PADDING..self.padded.len() - PADDING]
    }

    /// Each line, without its ending, after its offset in the file.
    pub fn lines(self) -> impl Iterator<Item = (u64, &'a [u8])> {
        lines(self.text())
            .map(move |line| (self.offset + (line.as_ptr().addr() - self.text().as_ptr().addr()) as u64, line))
    }
}

pub(crate) struct Blocks {
    source: Box<dyn Read + Send>,
    path: String,
    buffer: Vec<u8>,
    /// The bytes of `buffer` that are read and not yet given out.
    unread: Range<usize>,
    /// Where `unread` starts in the file.
    offset: u64,
    range: Range<u64>,
    block_bytes: usize,
    current_bytes: usize,
    is_at_end: bool,
}

impl Blocks {
    pub fn open(reader: &Reader, range: Range<u64>, block_bytes: usize) -> Result<Self> {
        Self::open_with_threads(reader, range, block_bytes, 1)
    }

    /// The threads may help to decompress the file.
    pub fn open_with_threads(reader: &Reader, range: Range<u64>, block_bytes: usize, threads: usize) -> Result<Self> {
        let (file, path) = (reader.file(), reader.file().path.clone());
        let compression = Compression::of_input(&path)?;
        let size = range.end.min(file.size).saturating_sub(range.start);
        let is_part = file.is_splittable && (range.is_empty() || size < file.size && !is_utf16(reader)?);
        let (range, expected_bytes) = match range {
            _ if is_part => (range, size),
            Range { start: 0, .. } if file.size == 0 => (0..u64::MAX, u64::MAX),
            Range { start: 0, .. } if compression == Compression::None => (0..u64::MAX, file.size),
            Range { start: 0, .. } => (0..u64::MAX, file.size.saturating_mul(8)),
            _ => (0..0, 0),
        };
        // The byte before the range says whether a line starts with the range.
        let offset = range.start.saturating_sub(1);
        let mut source = match range {
            Range { start: 0, end: u64::MAX } if threads > 1 => {
                compression.file_decoder(reader, threads).cannot("read", &path)?
            }
            _ => compression.decoder(reader.stream(offset..range.end)),
        };
        if !is_part {
            source = Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).build(source));
        }
        let room = expected_bytes.saturating_add(OVERSHOOT as u64).min(block_bytes as u64) as usize;
        Ok(Self::new(source, path, offset, range, room, block_bytes))
    }

    /// All the lines of something that is not a file. `path` is for errors.
    pub fn of_stream(source: Box<dyn Read + Send>, path: String) -> Self {
        Self::new(source, path, 0, 0..u64::MAX, BLOCK_BYTES, BLOCK_BYTES)
    }

    fn new(
        source: Box<dyn Read + Send>,
        path: String,
        offset: u64,
        range: Range<u64>,
        room: usize,
        block_bytes: usize,
    ) -> Self {
        let (buffer, unread) = (vec![0; room + 2 * PADDING], PADDING..PADDING);
        Self { source, path, buffer, unread, offset, range, block_bytes, current_bytes: 0, is_at_end: false }
    }

    /// The lines in about the first `bytes` of a file, if it can be read twice: a pipe has no size, and cannot.
    pub fn sample(file: &InputFile, bytes: usize) -> Result<Option<Self>> {
        if file.size == 0 {
            return Ok(None);
        }
        let mut blocks = Self::open(&file.open()?, 0..bytes as u64, bytes)?;
        Ok(blocks.next()?.is_some().then_some(blocks))
    }

    pub fn next(&mut self) -> Result<Option<Block<'_>>> {
        let length = self.next_length().cannot("read", &self.path)?;
        self.consume(length);
        self.current_bytes = length;
        Ok((length > 0).then(|| self.current()))
    }

    /// Copies of the lines, a block at a time.
    pub fn into_lines(mut self) -> impl Iterator<Item = Result<TextLines>> + Send {
        let copied = |block: Block| block.lines().map(|(offset, line)| (offset, line.to_vec())).collect();
        std::iter::from_fn(move || self.next().transpose().map(|block| block.map(copied)))
    }

    /// The block that [`Self::next`] gave last.
    pub fn current(&self) -> Block<'_> {
        let (end, length) = (self.unread.start, self.current_bytes);
        Block { padded: &self.buffer[end - length - PADDING..end + PADDING], offset: self.offset - length as u64 }
    }

    /// Fails if a line of the current block has too many fields, before any memory is taken for them.
    pub fn check_width(&self, separator: &[u8]) -> Result<()> {
        let is_wide = |line: &[u8]| {
            line.len() >= LINE_FIELDS && memmem::find_iter(line, separator).nth(LINE_FIELDS - 1).is_some()
        };
        let mut lines = (self.current_bytes >= LINE_FIELDS).then(|| self.current().lines()).into_iter().flatten();
        lines.find(|(_, line)| is_wide(line)).map_or(Ok(()), |(offset, _)| {
            let cause = format!("the line at byte {offset} has more than {LINE_FIELDS} fields");
            Err(io::Error::other(cause)).cannot("read", &self.path)
        })
    }

    /// Takes back the last `bytes` of the current block, which start a line, to give them again with what follows.
    pub fn give_back(&mut self, bytes: usize) {
        self.unread.start -= bytes;
        self.offset -= bytes as u64;
        self.current_bytes -= bytes;
    }

    /// Whether the current block is the last.
    pub fn is_finished(&self) -> bool {
        self.offset >= self.range.end || self.is_at_end && self.unread.is_empty()
    }

    /// Reads until the unread bytes start with the next block, and gives its length: 0 at the end.
    fn next_length(&mut self) -> io::Result<usize> {
        while self.offset < self.range.end && !self.range.is_empty() {
            self.fill()?;
            let text = &self.buffer[self.unread.clone()];
            // A CR at the very end may be half of a CRLF.
            let settled = if self.is_at_end { text } else { text.strip_suffix(b"\r").unwrap_or(text) };
            let line_end = |from: usize| {
                let at = from + memchr2(b'\n', b'\r', settled.get(from..)?)?;
                Some(at + if text[at..].starts_with(b"\r\n") { 2 } else { 1 })
            };
            let last_start = usize::try_from(self.range.end - 1 - self.offset).unwrap_or(usize::MAX);
            if text.is_empty() {
                break;
            } else if self.offset < self.range.start {
                let skipped = line_end(0);
                let length = skipped.unwrap_or(settled.len());
                self.consume(length);
                self.range.start = self.offset + u64::from(skipped.is_none());
            } else if let Some(length) = line_end(last_start).or_else(|| Some(memrchr2(b'\n', b'\r', settled)? + 1)) {
                let mark =
                    if self.offset == 0 && text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
                self.consume(mark);
                return Ok(length - mark);
            }
        }
        Ok(0)
    }

    fn consume(&mut self, bytes: usize) {
        self.unread.start += bytes;
        self.offset += bytes as u64;
    }

    /// Moves the unread bytes to the front and reads more after them, in a larger buffer if they leave no room.
    fn fill(&mut self) -> io::Result<()> {
        if self.is_at_end {
            return Ok(());
        }
        let kept = self.unread.len();
        self.buffer.copy_within(self.unread.clone(), PADDING);
        self.unread = PADDING..PADDING + kept;
        if kept >= RECORD_BYTES {
            return Err(io::Error::other(too_long(format!("the record at byte {}", self.offset))));
        }
        let in_range = (self.range.end - self.offset).saturating_add(OVERSHOOT as u64);
        let room = (self.buffer.len() - 2 * PADDING).min(in_range.min(self.block_bytes as u64) as usize);
        let room = room.max(2 * kept).min(RECORD_BYTES);
        self.buffer.resize(self.buffer.len().max(room + 2 * PADDING), 0);
        while self.unread.len() < room && !self.is_at_end {
            match self.source.read(&mut self.buffer[self.unread.end..PADDING + room]) {
                Ok(0) => self.is_at_end = true,
                Ok(bytes) => self.unread.end += bytes,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        let text = &self.buffer[self.unread.clone()];
        let is_only_a_mark = self.offset == 0 && text == BYTE_ORDER_MARK;
        if self.is_at_end && !is_only_a_mark && text.last().is_some_and(|&last| last != b'\n') {
            self.buffer[self.unread.end] = b'\n';
            self.unread.end += 1;
        } else if self.is_at_end && is_only_a_mark {
            self.unread.end = self.unread.start;
        }
        Ok(())
    }
}

pub(crate) fn is_utf16(reader: &Reader) -> Result<bool> {
    Ok(encoding_rs::Encoding::for_bom(&reader.read(0..reader.file().size.min(2))?).is_some())
}

/// The lines of a block's text, without their endings.
pub(crate) fn lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (line, rest) = text.split_at(memchr2(b'\n', b'\r', text)?);
        text = rest.strip_prefix(b"\r\n").unwrap_or(&rest[1..]);
        Some(line)
    })
}
