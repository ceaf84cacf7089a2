//! Tuples, bags and maps from text. Like Pig, it skips whatever stands before an opening bracket or after a closing one.
//!
//! The text is only cut here, into a [`Shape`] whose atoms are then converted a column at a time.

mod shape;

use arrow::array::ArrayRef;
use memchr::{memchr, memchr2};

use self::shape::Shape;
use crate::{Losses, Result, Type, Zone};

/// Below this many entries, a map's repeated keys are found by comparing each with all before it.
const SMALL_MAP: usize = 16;

pub(super) fn column<'a>(
    texts: impl Iterator<Item = Option<&'a [u8]>>,
    ty: &Type,
    keys: Option<&[String]>,
    zone: Zone,
    losses: &mut Losses,
) -> Result<ArrayRef> {
    let (mut shape, mut entries) = (Shape::of(ty), Vec::new());
    for (row, text) in texts.enumerate() {
        if text.and_then(|rest| Parser { rest, entries: &mut entries, keys }.complex(&mut shape)).is_none() {
            shape.truncate(row);
            shape.push_null();
            if text.is_some_and(|text| !text.is_empty()) {
                losses.record(row);
            }
        }
    }
    shape.convert(zone, losses)
}

/// Each method appends one value to a shape, or gives `None` and leaves a part of one there.
struct Parser<'a, 'e> {
    rest: &'a [u8],
    /// Room for the keys and values of a map.
    entries: &'e mut Vec<(&'a [u8], &'a [u8])>,
    /// The only keys of a map that are kept, if not all.
    keys: Option<&'e [String]>,
}

impl<'a> Parser<'a, '_> {
    fn complex(&mut self, shape: &mut Shape<'a>) -> Option<()> {
        match shape {
            Shape::List { ty: Type::Bag(_), items, .. } => self.bag(items)?,
            Shape::List { ty: Type::Map(_), items, .. } => self.map(items)?,
            _ => {
                return self.tuple(shape).map(|is_there| {
                    if !is_there {
                        shape.push_null()
                    }
                });
            }
        }
        shape.end_value();
        Some(())
    }

    /// Consumes through the byte at `end`, giving the text before it and the byte.
    fn advance(&mut self, end: usize) -> (&'a [u8], u8) {
        let (text, last) = (&self.rest[..end], self.rest[end]);
        self.rest = &self.rest[end + 1..];
        (text, last)
    }

    fn until(&mut self, wanted: u8) -> Option<&'a [u8]> {
        let end = if self.rest.first() == Some(&wanted) { 0 } else { memchr(wanted, self.rest)? };
        Some(self.advance(end).0)
    }

    /// Where the first of two bytes is, which is nearly always at the start.
    fn find_either(&self, a: u8, b: u8) -> Option<usize> {
        self.rest.first().filter(|&&first| first == a || first == b).map(|_| 0).or_else(|| memchr2(a, b, self.rest))
    }

    /// Consumes through the next comma or `closer` that is outside any brackets.
    fn item(&mut self, closer: u8) -> Option<(&'a [u8], u8)> {
        let mut open = Vec::new();
        for (at, &byte) in self.rest.iter().enumerate().filter(|&(_, &byte)| IS_PUNCTUATION[usize::from(byte)]) {
            match byte {
                b'(' => open.push(b')'),
                b'[' => open.push(b']'),
                b'{' => open.push(b'}'),
                _ if open.is_empty() && (byte == b',' || byte == closer) => return Some(self.advance(at)),
                b',' => {}
                _ if open.last() == Some(&byte) => drop(open.pop()),
                // A map forgives a closer of the wrong kind inside a value, and a tuple does not.
                _ if open.is_empty() || closer == b')' => return None,
                _ => {}
            }
        }
        None
    }

    fn bag(&mut self, tuples: &mut Shape<'a>) -> Option<()> {
        self.until(b'{')?;
        loop {
            self.tuple(tuples)?;
            if self.advance(self.find_either(b',', b'}')?).1 == b'}' {
                return Some(());
            }
        }
    }

    /// False, with nothing appended and nothing consumed past it, if a bag ends first.
    fn tuple(&mut self, shape: &mut Shape<'a>) -> Option<bool> {
        self.rest = &self.rest[self.find_either(b'(', b'}')?..];
        if self.rest.starts_with(b"}") {
            return Some(false);
        }
        self.advance(0);
        match shape {
            Shape::Tuple { fields, .. } => {
                let last = fields.len().checked_sub(1)?;
                for (position, field) in fields.iter_mut().enumerate() {
                    let end = if position == last { b')' } else { b',' };
                    match field {
                        Shape::Atoms(_, texts) => texts.push(Some(self.until(end)?)),
                        complex => drop(self.complex(complex).and_then(|()| self.until(end))?),
                    }
                }
            }
            Shape::List { items, .. } => loop {
                let (text, end) = self.item(b')')?;
                self.whole(text, items)?;
                if end == b')' {
                    break;
                }
            },
            Shape::Atoms(..) => return None,
        }
        shape.end_value();
        Some(true)
    }

    /// A value whose text has been cut out already.
    fn whole(&mut self, text: &'a [u8], shape: &mut Shape<'a>) -> Option<()> {
        match shape {
            Shape::Atoms(_, texts) => texts.push(Some(text)),
            complex => Parser { rest: text, entries: &mut Vec::new(), keys: None }.complex(complex)?,
        }
        Some(())
    }

    fn map(&mut self, pairs: &mut Shape<'a>) -> Option<()> {
        self.until(b'[')?;
        self.entries.clear();
        let mut ended = self.rest.starts_with(b"]") && self.advance(0).1 == b']';
        while !ended {
            let key = self.until(b'#').filter(|key| !key.is_empty())?;
            let (text, end) = self.item(b']')?;
            if self.keys.is_none_or(|kept| kept.iter().any(|kept| kept.as_bytes() == key)) {
                self.entries.push((key, text));
            }
            ended = end == b']';
        }
        keep_last_of_each_key(self.entries);
        for position in 0..self.entries.len() {
            let (Shape::Tuple { fields, .. }, (key, text)) = (&mut *pairs, self.entries[position]) else { return None };
            self.whole(key, &mut fields[0])?;
            if text.is_empty() {
                fields[1].push_null()
            } else {
                self.whole(text, &mut fields[1])?
            }
            pairs.end_value();
        }
        Some(())
    }
}

const IS_PUNCTUATION: [bool; 256] = {
    let (mut table, mut marks) = ([false; 256], b",()[]{}".as_slice());
    while let [mark, rest @ ..] = marks {
        (table[*mark as usize], marks) = (true, rest);
    }
    table
};

fn keep_last_of_each_key(entries: &mut Vec<(&[u8], &[u8])>) {
    let repeats = |at: usize| entries[..at].iter().any(|(key, _)| *key == entries[at].0);
    if entries.len() >= SMALL_MAP || (1..entries.len()).any(repeats) {
        entries.reverse();
        entries.sort_by_key(|(key, _)| *key);
        entries.dedup_by_key(|(key, _)| *key);
    }
}
