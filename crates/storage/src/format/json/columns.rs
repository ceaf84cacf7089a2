//! Lines of JSON in, columns out. Each block is split once into the members that the scan reads; a tuple, bag or map
//! is split further in the same way, a whole column at a time.

use std::collections::HashMap;

use arrow::array::{ArrayRef, NullBufferBuilder, StringViewArray};
use arrow::buffer::OffsetBuffer;
use pigiron_data::{Field, Type, Zone, layout};

use super::tokens::{self, Found, Keys, Raw, Tokens, unescape};
use crate::scan::blocks::{Block, Blocks, PADDING};
use crate::scan::column::Column;
use crate::scan::index::Span;
use crate::scan::records::{Columns, Misses, Texts};
use crate::scan::scratch::Scratch;
use crate::scan::simd::Instructions;
use crate::{Result, ScanColumn, Spot, Task};

pub(super) struct Objects {
    task: Task,
    blocks: Blocks,
    /// Named by their keys.
    fields: Vec<Field>,
    /// If so, a blank line is no row, and a fraction is not cut off to make a long.
    is_inferred: bool,
    instructions: Instructions,
    keys: Keys,
    places: Vec<u32>,
    found: Found,
    /// For each row, the value of each wanted key, and then a slot for all the others.
    members: Vec<Raw>,
    width: usize,
    is_utf8: Option<bool>,
    values: Vec<Raw>,
    spans: Vec<Span>,
    scratch: Scratch,
}

fn key(field: &Field) -> &str {
    field.name.as_deref().unwrap_or_default()
}

impl Objects {
    pub fn new(task: Task, blocks: Blocks, fields: Vec<Field>, is_inferred: bool, instructions: Instructions) -> Self {
        let wanted: Vec<_> = task.scan.columns.iter().filter_map(|column| fields.get(column.position?)).collect();
        let (keys, width) = (Keys::new(wanted.iter().copied().map(key)), wanted.len() + 1);
        let (places, found, members, is_utf8, values, spans, scratch) = Default::default();
        Self {
            task,
            blocks,
            fields,
            is_inferred,
            instructions,
            keys,
            places,
            found,
            members,
            width,
            is_utf8,
            values,
            spans,
            scratch,
        }
    }

    /// Finds the members of each line, and gives the number of rows.
    #[inline(always)]
    fn split(&mut self) -> usize {
        let block = self.blocks.current();
        let tokens = Tokens { padded: block.padded, places: &self.places };
        self.members.clear();
        self.members.resize(self.found.lines * self.width, Raw::default());
        let (mut start, mut token, mut rows, mut bad) = (PADDING as u32, 0, 0, Misses::default());
        while token < self.places.len() {
            let row = &mut self.members[rows * self.width..][..self.width];
            let line = Raw { start, end: 0, token: token as u32 };
            let closer = tokens.members(
                line,
                &mut self.keys,
                #[inline(always)]
                |key, value| row[key.slot] = value,
            );
            token = tokens.line_end(closer.map_or(token, |closer| closer + 1));
            let end = self.places[token];
            if closer.is_some_and(|closer| tokens.is_blank(self.places[closer] + 1, token)) {
                rows += 1;
            } else {
                let text = tokens.text(Raw { end, ..line });
                bad.add((!text.is_empty()).into(), offset(block, start), text);
                rows += usize::from(!text.is_empty() || !self.is_inferred);
            }
            start = end + 1 + u32::from(block.padded[end as usize..].starts_with(b"\r\n"));
            token += 1;
        }
        if let Some((offset, text)) = &bad.first {
            let fate = "did not hold exactly one JSON object, and gave null from the fault on";
            self.task.lose_records(fate, bad.count, Spot::Offset(*offset), text);
        }
        rows
    }
}

fn offset(block: Block, place: u32) -> u64 {
    block.offset + u64::from(place) - PADDING as u64
}

impl Columns for Objects {
    fn advance(&mut self) -> Result<Option<usize>> {
        let Some(block) = self.blocks.next()? else { return Ok(None) };
        self.found = tokens::find(block.padded, self.instructions, &mut self.places);
        self.is_utf8 = self.found.is_ascii.then_some(true);
        self.scratch.clear();
        Ok(Some(self.instructions.run(
            #[inline(always)]
            || self.split(),
        )))
    }

    fn append(&mut self, wanted: &ScanColumn, rows: &[u32], column: &mut Column, set: Instructions) -> Result<Misses> {
        let (block, field) = (self.blocks.current(), wanted.position.and_then(|position| self.fields.get(position)));
        self.values.clear();
        match field.map(|field| self.keys.slot(key(field))) {
            Some(slot) => self.values.extend(rows.iter().map(|&row| self.members[row as usize * self.width + slot])),
            None => self.values.resize(rows.len(), Raw::default()),
        }
        let is_utf8 = || simdutf8::basic::from_utf8(block.text()).is_ok();
        let has_text = wanted.ty == Type::CharArray || wanted.ty.is_complex();
        let mut conversion = Conversion {
            tokens: Tokens { padded: block.padded, places: &self.places },
            is_regular: self.found.is_regular,
            is_utf8: has_text && *self.is_utf8.get_or_insert_with(is_utf8),
            is_exact: self.is_inferred,
            zone: self.task.scan.zone,
            set,
            spans: &mut self.spans,
            scratch: &mut self.scratch,
            misses: Misses::default(),
        };
        let keyed = field.map_or(&wanted.ty, |field| &field.ty);
        match column {
            Column::Other(ty, .., pieces) if ty.is_complex() => {
                pieces.push(conversion.column(&self.values, ty, keyed)?)
            }
            _ => conversion.scalars(&self.values, &wanted.ty, keyed, column)?,
        }
        Ok(conversion.misses.located(|place| offset(block, place as u32)))
    }
}

/// In its methods `ty` is the type wanted, and `keyed` the loader's own type there, whose names are keys.
struct Conversion<'a> {
    tokens: Tokens<'a>,
    is_regular: bool,
    is_utf8: bool,
    is_exact: bool,
    zone: Zone,
    set: Instructions,
    spans: &'a mut Vec<Span>,
    scratch: &'a mut Scratch,
    misses: Misses,
}

impl Conversion<'_> {
    fn lose(&mut self, value: Raw) {
        self.misses.add(1, value.start.into(), self.tokens.text(value));
    }

    fn scalars(&mut self, values: &[Raw], ty: &Type, keyed: &Type, column: &mut Column) -> Result<()> {
        let (padded, is_regular, is_number) = (self.tokens.padded, self.is_regular, ty.is_numeric());
        let mut are_all_usual = true;
        self.spans.clear();
        // Anything but a string or a number with no spaces around it is left to a second pass.
        self.spans.extend(values.iter().map(|&Raw { start, end, .. }| {
            let (first, last) = (padded[start as usize], padded[end.saturating_sub(1) as usize]);
            let is_string = is_regular & (first == b'"') & (last == b'"') & (end > start + 1);
            let is_usual =
                is_string | is_number & (b'-'..=b'9').contains(&first) & last.is_ascii_digit() & (end > start);
            are_all_usual &= is_usual | (end == 0);
            let quote = u32::from(is_string);
            if is_usual { Span { start: start + quote, len: end - start - 2 * quote } } else { Span::MISSING }
        }));
        self.scratch.rewind(padded);
        for (place, &value) in values.iter().enumerate().filter(|_| !are_all_usual) {
            if self.spans[place].start == Span::MISSING.start && !value.is_missing() {
                self.spans[place] = self.unusual(value).unwrap_or_else(|| {
                    self.lose(value);
                    Span::MISSING
                });
            }
        }
        let text = self.scratch.text(padded);
        let texts = |spans| Texts { padded: text, spans, empty_is_null: false, is_utf8: self.is_utf8 };
        if self.is_exact && *ty == Type::Long && *keyed == Type::Long && !texts(self.spans).are_whole_numbers(self.set)
        {
            let has_fraction =
                |span: &Span| pigiron_data::parse::double(span.of(text)).is_some_and(|it| it.fract() != 0.0);
            for (span, value) in self.spans.iter_mut().zip(values).filter(|(span, _)| has_fraction(span)) {
                self.misses.add(1, value.start.into(), span.of(text));
                *span = Span::MISSING;
            }
        }
        let texts = Texts { padded: text, spans: self.spans, empty_is_null: false, is_utf8: self.is_utf8 };
        let losses = column.append(texts, self.set)?;
        if let Some(row) = losses.first_row {
            self.misses.add(losses.count, values[row].start.into(), self.spans[row].of(text));
        }
        Ok(())
    }

    /// The text of any value, if it is one. That of an object or an array is its JSON.
    fn unusual(&mut self, value: Raw) -> Option<Span> {
        let (padded, text) = (self.tokens.padded, self.tokens.text(value));
        let span = |text: &[u8]| Span {
            start: (text.as_ptr().addr() - padded.as_ptr().addr()) as u32,
            len: text.len() as u32,
        };
        match text {
            b"null" => Some(Span::MISSING),
            [b'"', inner @ .., b'"'] if memchr::memchr2(b'"', b'\\', inner).is_none() => Some(span(inner)),
            [b'"', ..] => self.scratch.write(padded, |out| unescape(text).map(|text| out.extend(text.bytes()))),
            // Python writes these three, though they are not JSON.
            b"NaN" | b"Infinity" | b"-Infinity" => Some(span(text)),
            b"true" | b"false" | [b'{', .., b'}'] | [b'[', .., b']'] => Some(span(text)),
            [b'-' | b'0'..=b'9', ..] if text.iter().all(|byte| b"0123456789+-.eE".contains(byte)) => Some(span(text)),
            _ => None,
        }
    }

    fn column(&mut self, values: &[Raw], ty: &Type, keyed: &Type) -> Result<ArrayRef> {
        match ty {
            Type::Null => Ok(layout::nulls(ty, values.len())),
            Type::Tuple(fields) => self.tuples(values, fields, keyed, false),
            Type::Map(item) => self.maps(values, item),
            Type::Bag(tuple) => self.lists(values, false, |this, items| match &tuple.ty {
                Type::Tuple(fields) => this.tuples(items, fields, &keyed.item().unwrap_or(Type::Null), true),
                open => this.lists(items, true, |this, items| this.items(items, open)),
            }),
            Type::OpenTuple(_) => self.lists(values, true, |this, items| this.items(items, ty)),
            _ => {
                let declared = ScanColumn { position: Some(0), ty: ty.clone(), name: String::new() };
                let mut column = Column::new(&declared, self.zone, values.len());
                self.scalars(values, ty, keyed, &mut column)?;
                column.finish()
            }
        }
    }

    fn items(&mut self, items: &[Raw], open_tuple: &Type) -> Result<ArrayRef> {
        self.column(items, &open_tuple.item().unwrap_or(Type::Null), &Type::Null)
    }

    /// Whether `value` is all that ends with the token `closer`. If not, it is lost, unless it is null.
    fn is_whole(&mut self, value: Raw, closer: Option<usize>) -> bool {
        let ends_value = |closer: usize| {
            self.tokens.places[closer + 1] == value.end
                && self.tokens.is_blank(self.tokens.places[closer] + 1, closer + 1)
        };
        let is_whole = closer.is_some_and(ends_value);
        if !is_whole && !value.is_missing() && self.tokens.text(value) != b"null" {
            self.lose(value);
        }
        is_whole
    }

    /// In a bag, an item that is not an object is the first field of its tuple.
    fn tuples(&mut self, values: &[Raw], fields: &[Field], keyed: &Type, is_in_bag: bool) -> Result<ArrayRef> {
        let keyed = match keyed {
            Type::Tuple(keyed) if keyed.len() == fields.len() => keyed,
            _ => fields,
        };
        let (mut keys, tokens) = (Keys::new(keyed.iter().map(key)), self.tokens);
        let mut members = vec![vec![Raw::default(); values.len()]; fields.len() + 1];
        let mut nulls = NullBufferBuilder::new(values.len());
        let is_text = keyed.len() == 1 && key(&keyed[0]).is_empty();
        for (row, &value) in values.iter().enumerate() {
            if is_in_bag && (is_text || tokens.opener(value, b'{').is_none()) {
                members[keyed.first().map_or(0, |first| keys.slot(key(first)))][row] = value;
                nulls.append_non_null();
            } else {
                let closer = tokens.members(value, &mut keys, |key, member| members[key.slot][row] = member);
                nulls.append(self.is_whole(value, closer));
            }
        }
        let columns =
            fields.iter().zip(keyed).map(|(field, own)| self.column(&members[keys.slot(key(own))], &field.ty, &own.ty));
        Ok(layout::tuples(columns.collect::<Result<_>>()?, nulls.finish(), values.len())?)
    }

    /// The items of arrays. A tuple with no schema also takes the values of an object, or a value by itself.
    fn lists(
        &mut self,
        values: &[Raw],
        is_tuple: bool,
        column: impl FnOnce(&mut Self, &[Raw]) -> Result<ArrayRef>,
    ) -> Result<ArrayRef> {
        let (mut keys, tokens) = (Keys::new([].into_iter()), self.tokens);
        let (mut items, mut lengths, mut nulls) = (Vec::new(), Vec::new(), NullBufferBuilder::new(values.len()));
        for &value in values {
            let before = items.len();
            let is_whole = match tokens.text(value) {
                [b'{', ..] if is_tuple => {
                    self.is_whole(value, tokens.members(value, &mut keys, |_, member| items.push(member)))
                }
                text @ [first, ..] if is_tuple && *first != b'[' && text != b"null" => {
                    items.push(value);
                    true
                }
                _ => self.is_whole(value, tokens.items(value, |item| items.push(item))),
            };
            items.truncate(if is_whole { items.len() } else { before });
            lengths.push(items.len() - before);
            nulls.append(is_whole);
        }
        Ok(layout::lists(OffsetBuffer::from_lengths(lengths), column(self, &items)?, nulls.finish())?)
    }

    fn maps(&mut self, values: &[Raw], item: &Type) -> Result<ArrayRef> {
        let (mut keys, tokens) = (Keys::new([].into_iter()), self.tokens);
        // The names seen, each with the place of its latest entry.
        let (mut latest, mut names, mut items) = (HashMap::<String, usize>::new(), Vec::<String>::new(), Vec::new());
        let (mut lengths, mut nulls) = (Vec::new(), NullBufferBuilder::new(values.len()));
        for &value in values {
            let before = items.len();
            let closer = tokens.members(value, &mut keys, |key, member| match latest.get_mut(&key.name) {
                Some(place) if *place >= before => items[*place] = member,
                known => {
                    match known {
                        Some(place) => *place = items.len(),
                        None => _ = latest.insert(key.name.clone(), items.len()),
                    }
                    names.push(key.name.clone());
                    items.push(member);
                }
            });
            // The entries of a faulty object stay, hidden by its null.
            lengths.push(items.len() - before);
            nulls.append(self.is_whole(value, closer));
        }
        let names = std::sync::Arc::new(StringViewArray::from_iter_values(names));
        let entries = layout::tuples(vec![names, self.column(&items, item, &Type::Null)?], None, items.len())?;
        Ok(layout::lists(OffsetBuffer::from_lengths(lengths), entries, nulls.finish())?)
    }
}
