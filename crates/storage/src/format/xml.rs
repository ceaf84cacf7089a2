//! Piggybank's `XMLLoader(name)`: each outermost element of that name is a row, whose one field is its text.
//! As in Pig, the text is not parsed, and loses its line ends.
//!
//! Only all that comes before a tag tells whether it is inside another of its name. So a file that is split is first
//! read once to find lines that start outside every element, which costs far less than the `XPath` that follows.

use std::sync::Arc;

use memchr::memchr_iter;

use super::Format;
use super::per_file::PerFile;
use crate::limits::{RECORD_BYTES, too_long};
use crate::loader::Load;
use crate::{Batches, Error, InputFile, Result, Spot, Task};

pub(super) const FORMAT: Format = Format {
    classes: &["org.apache.pig.piggybank.storage.XMLLoader"],
    loader: Some(|args| match args {
        [name] if !name.is_empty() && !name.contains(['<', '>', '/', ' ']) => {
            Ok(Arc::new(XmlLoader { name: name.clone(), starts: PerFile::default() }))
        }
        _ => Err(Error::Invalid("XMLLoader takes one argument: the name of an element".into())),
    }),
    storer: None,
};

/// The least distance between two places where a file may be cut.
const CUT_SPACING: u64 = 4 << 10;

#[derive(Debug)]
struct XmlLoader {
    name: String,
    /// The offsets of some lines that start outside every element, in order.
    starts: PerFile<Vec<u64>>,
}

impl XmlLoader {
    fn find_starts(&self, task: &Task) -> Result<Vec<u64>> {
        let mut blocks = Task { range: 0..task.file.size, ..task.clone() }.blocks()?;
        let (mut elements, mut starts) = (Elements::new(&self.name), vec![0]);
        while let Some(block) = blocks.next()? {
            for (offset, line) in block.lines() {
                let is_due = starts.last().is_some_and(|last| offset >= last + CUT_SPACING);
                starts.extend((is_due && elements.text.is_empty()).then_some(offset));
                elements.read(line, offset, &mut |_, _| {});
            }
            elements.check_length(&task.file)?;
        }
        Ok(starts)
    }
}

impl Load for XmlLoader {
    fn open(&self, mut task: Task) -> Result<Batches> {
        let size = task.file.size;
        if task.range != (0..size) {
            let starts = self.starts.get(&task.file, || self.find_starts(&task))?;
            let next = |from| starts.get(starts.partition_point(|&it| it < from)).map_or(size, |&it| it.min(size));
            task.range = next(task.range.start)..next(task.range.end);
        }
        let (mut blocks, reporter, mut elements) = (task.blocks()?, task.clone(), Elements::new(&self.name));
        Ok(task.scan_cut(move |cut| match blocks.next()? {
            Some(block) => {
                let mut add_row = |offset, text: &[u8]| {
                    cut.start_row(offset);
                    cut.push(Some(text));
                };
                block.lines().for_each(|(offset, line)| elements.read(line, offset, &mut add_row));
                elements.check_length(&reporter.file).map(|()| true)
            }
            None if elements.text.is_empty() => Ok(false),
            None => {
                let spot = Spot::Offset(elements.offset);
                reporter.lose_records("had no closing tag, and gave no row", 1, spot, &elements.text);
                Ok(false)
            }
        }))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tag {
    Opening,
    Closing,
}

struct Elements {
    name: String,
    /// Of the element that is open, and the offset of its first line.
    text: Vec<u8>,
    offset: u64,
    depth: usize,
    /// A tag of the name, whose `>` has not come yet.
    tag: Option<Tag>,
    /// What will end the attribute's value that is open in that tag.
    quote: Option<u8>,
}

impl Elements {
    fn new(name: &str) -> Self {
        Self { name: name.to_owned(), text: Vec::new(), offset: 0, depth: 0, tag: None, quote: None }
    }

    fn check_length(&self, file: &InputFile) -> Result<()> {
        let refusal = || Error::corrupt(file, too_long(format!("the element at byte {}", self.offset)));
        if self.text.len() > RECORD_BYTES { Err(refusal()) } else { Ok(()) }
    }

    /// Gives `found` each element that ends in the line, after the offset of its first line.
    fn read(&mut self, mut line: &[u8], offset: u64, found: &mut impl FnMut(u64, &[u8])) {
        // A line end inside a tag parts its attributes.
        self.text.extend(self.tag.map(|_| b' '));
        loop {
            let Some(tag) = self.tag else {
                let next = memchr_iter(b'<', line).find_map(|at| Some((at, self.tag_of(&line[at + 1..])?)));
                let (before, rest) = line.split_at(next.map_or(line.len(), |(at, _)| at));
                match self.depth {
                    0 => self.offset = offset,
                    _ => self.text.extend_from_slice(before),
                }
                let Some((_, tag)) = next else { return };
                (self.tag, line) = (Some(tag), rest);
                continue;
            };
            let Some(end) = self.end_of_tag(line) else { return self.text.extend_from_slice(line) };
            self.text.extend_from_slice(&line[..=end]);
            (self.tag, line) = (None, &line[end + 1..]);
            match tag {
                Tag::Closing => self.depth -= 1,
                Tag::Opening => self.depth += usize::from(!self.text.ends_with(b"/>")),
            }
            if self.depth == 0 {
                found(self.offset, &self.text);
                self.text.clear();
            }
        }
    }

    /// A `>` may be part of an attribute's value. A `<` may not, so it ends one whose quote was never closed.
    fn end_of_tag(&mut self, text: &[u8]) -> Option<usize> {
        text.iter().enumerate().position(|(at, &byte)| {
            match (self.quote, byte) {
                (None, b'"' | b'\'') if text[..at].trim_ascii_end().ends_with(b"=") => self.quote = Some(byte),
                (Some(quote), _) if byte == quote || byte == b'<' => self.quote = None,
                _ => {}
            }
            byte == b'>' && self.quote.is_none()
        })
    }

    /// What follows a `<` is this kind of tag of the name. One that closes nothing does not count.
    fn tag_of(&self, text: &[u8]) -> Option<Tag> {
        let (tag, text) = text.strip_prefix(b"/").map_or((Tag::Opening, text), |text| (Tag::Closing, text));
        let after = text.trim_ascii_start().strip_prefix(self.name.as_bytes())?;
        let ends_name = after.first().is_none_or(|&next| next.is_ascii_whitespace() || b"/>".contains(&next));
        (ends_name && (tag == Tag::Opening || self.depth > 0)).then_some(tag)
    }
}
