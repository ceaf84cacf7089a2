//! Tuples, bags and maps from text. Like Pig, it skips whatever stands before an opening bracket or after a closing one.
//!
//! The text is only cut here, into a [`Shape`] whose atoms are then converted a column at a time.

mod shape;

use arrow::array::ArrayRef;

use self::shape::Shape;
use crate::{Losses, Marks, Result, Type, Zone};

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
        if text.and_then(|text| parser(text, &mut entries, keys).complex(&mut shape)).is_none() {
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
struct Parser<'a, 'e, Test> {
    text: &'a [u8],
    /// Where the text that has not been consumed starts, and its punctuation.
    at: usize,
    marks: Marks<'a, Test>,
    /// Room for the keys and values of a map.
    entries: &'e mut Entries<'a>,
    /// The only keys of a map that are kept, if not all.
    keys: Option<&'e [String]>,
}

type Entries<'a> = Vec<(&'a [u8], &'a [u8])>;

fn parser<'a, 'e>(
    text: &'a [u8],
    entries: &'e mut Entries<'a>,
    keys: Option<&'e [String]>,
) -> Parser<'a, 'e, impl Fn(u8) -> bool + use<>> {
    // Each of the first three comparisons finds two brackets.
    let is_punctuation =
        |byte: u8| (byte | 1 == b')') | (byte | 0x20 == b'{') | (byte | 0x20 == b'}') | (byte == b',') | (byte == b'#');
    Parser { text, at: 0, marks: Marks::new(text, is_punctuation), entries, keys }
}

impl<'a, Test: Fn(u8) -> bool> Parser<'a, '_, Test> {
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

    /// Consumes through the next of two marks, giving the text before it and the mark.
    #[inline(always)]
    fn until_either(&mut self, a: u8, b: u8) -> Option<(&'a [u8], u8)> {
        loop {
            let end = self.marks.next()?;
            if self.text[end] == a || self.text[end] == b {
                return Some(self.advance(end));
            }
        }
    }

    #[inline(always)]
    fn until(&mut self, wanted: u8) -> Option<&'a [u8]> {
        Some(self.until_either(wanted, wanted)?.0)
    }

    /// For the mark that was taken last.
    #[inline(always)]
    fn advance(&mut self, end: usize) -> (&'a [u8], u8) {
        (&self.text[std::mem::replace(&mut self.at, end + 1)..end], self.text[end])
    }

    /// Consumes through the next comma or `closer` that is outside any brackets.
    #[inline(always)]
    fn item(&mut self, closer: u8) -> Option<(&'a [u8], u8)> {
        let end = self.marks.next()?;
        if self.text[end] == b',' || self.text[end] == closer {
            return Some(self.advance(end));
        }
        self.marks.put_back(end);
        self.item_with_marks(closer)
    }

    fn item_with_marks(&mut self, closer: u8) -> Option<(&'a [u8], u8)> {
        let mut open = Vec::new();
        loop {
            let at = self.marks.next()?;
            match self.text[at] {
                b'(' => open.push(b')'),
                b'[' => open.push(b']'),
                b'{' => open.push(b'}'),
                byte if open.is_empty() && (byte == b',' || byte == closer) => return Some(self.advance(at)),
                b',' | b'#' => {}
                byte if open.last() == Some(&byte) => drop(open.pop()),
                // A map forgives a closer of the wrong kind inside a value, and a tuple does not.
                _ if open.is_empty() || closer == b')' => return None,
                _ => {}
            }
        }
    }

    fn bag(&mut self, tuples: &mut Shape<'a>) -> Option<()> {
        self.until(b'{')?;
        loop {
            self.tuple(tuples)?;
            if self.until_either(b',', b'}')?.1 == b'}' {
                return Some(());
            }
        }
    }

    /// False, with nothing appended and nothing consumed past it, if a bag ends first.
    fn tuple(&mut self, shape: &mut Shape<'a>) -> Option<bool> {
        if self.until_either(b'(', b'}')?.1 == b'}' {
            self.at -= 1;
            self.marks.put_back(self.at);
            return Some(false);
        }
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
                Self::whole(text, items)?;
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
    #[inline(always)]
    fn whole(text: &'a [u8], shape: &mut Shape<'a>) -> Option<()> {
        match shape {
            Shape::Atoms(_, texts) => texts.push(Some(text)),
            complex => parser(text, &mut Vec::new(), None).complex(complex)?,
        }
        Some(())
    }

    fn map(&mut self, pairs: &mut Shape<'a>) -> Option<()> {
        self.until(b'[')?;
        self.entries.clear();
        let mut ended = self.text.get(self.at) == Some(&b']') && self.until(b']').is_some();
        while !ended {
            let key = self.until(b'#').filter(|key| !key.is_empty())?;
            let (text, end) = self.item(b']')?;
            if self.keys.is_none_or(|kept| kept.iter().any(|kept| is_same(kept.as_bytes(), key))) {
                self.entries.push((key, text));
            }
            ended = end == b']';
        }
        keep_last_of_each_key(self.entries);
        for position in 0..self.entries.len() {
            let (Shape::Tuple { fields, .. }, (key, text)) = (&mut *pairs, self.entries[position]) else { return None };
            Self::whole(key, &mut fields[0])?;
            if text.is_empty() {
                fields[1].push_null()
            } else {
                Self::whole(text, &mut fields[1])?
            }
            pairs.end_value();
        }
        Some(())
    }
}

/// Keys are short and mostly differ at once, so this is quicker than a call.
#[inline(always)]
fn is_same(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a == b)
}

#[inline(always)]
fn keep_last_of_each_key(entries: &mut Vec<(&[u8], &[u8])>) {
    let repeats = |at: usize| entries[..at].iter().any(|(key, _)| is_same(key, entries[at].0));
    if entries.len() >= SMALL_MAP || (1..entries.len()).any(repeats) {
        entries.reverse();
        entries.sort_by_key(|(key, _)| *key);
        entries.dedup_by_key(|(key, _)| *key);
    }
}
