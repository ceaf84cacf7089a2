//! Joining, cutting, searching and trimming chararrays, with no patterns involved.

use std::sync::Arc;

use arrow::array::{ArrayRef, BinaryViewBuilder, Datum};
use arrow::compute::kernels::comparison;
use arrow::error::ArrowError;
use memchr::memmem::{self, Finder};
use pigiron_data::{Field, Marks, Result, Type, Value};

use super::utf16;
use crate::support::{
    Bytes, Cache, Input, Reject, Sink, Text, TextLists, Texts, Values, fit, for_rows, kernel, map, singletons, slice,
    with_defaults,
};
use crate::{Batch, Binding, CallSite, Function};

pub const CONCAT: Function = Function::new(
    "CONCAT",
    "(chararray, chararray, ...) -> chararray\n(bytearray, bytearray, ...) -> bytearray",
    |site| {
        let count = site.arguments.len().max(2);
        fit(site, [Binding::kernel(vec![Type::ByteArray; count], Type::ByteArray, concat_bytes), concat(count)])
    },
)
.doc("Joins two or more values end to end. If any is null, so is the result.")
.examples(&[("CONCAT('Gloucester', ' ', 'Old Spot')", "Gloucester Old Spot")]);

pub const STRING_CONCAT: Function = Function::new("StringConcat", "(chararray, ...) -> chararray", |site| {
    fit(site, [concat(site.arguments.len().max(1))])
})
.doc("`CONCAT` for chararrays.")
.examples(&[("StringConcat('pig', 'let')", "piglet")]);

pub const SUBSTRING: Function = Function::new("SUBSTRING", "(chararray, start: int, end: int) -> chararray", |site| {
    fit(site, [kernel::<(Text, i32, i32)>(Type::CharArray, substring)])
})
.doc(
    "The characters from `start` up to but not including `end`, counting from 0. An `end` past the last character is \
     allowed; any other position out of range gives null.",
)
.examples(&[("SUBSTRING('the quick brown pig', 4, 9)", "quick"), ("SUBSTRING('piglet', 3, 99)", "let")]);

pub const STARTSWITH: Function = Function::new("STARTSWITH", "(chararray, prefix: chararray) -> boolean", |site| {
    fit(site, [affix_test(comparison::starts_with)])
})
.doc("Whether the chararray begins with `prefix`.")
.examples(&[("STARTSWITH('piglet', 'pig')", "true")]);

pub const ENDSWITH: Function = Function::new("ENDSWITH", "(chararray, suffix: chararray) -> boolean", |site| {
    fit(site, [affix_test(comparison::ends_with)])
})
.doc("Whether the chararray ends with `suffix`.")
.examples(&[("ENDSWITH('piglet', 'let')", "true")]);

pub const INDEXOF: Function = Function::new(
    "INDEXOF",
    "(chararray, sought: chararray) -> int\n(chararray, sought: chararray, from: int) -> int",
    |site| fit(site, with_defaults(index_of(), &[Value::Int(0)])),
)
.doc("Where `sought` first occurs at or after `from`, counting from 0; -1 if it does not.")
.examples(&[("INDEXOF('the quick brown pig', 'brown')", "10"), ("INDEXOF('banana', 'an', 2)", "3")]);

pub const LAST_INDEX_OF: Function = Function::new("LAST_INDEX_OF", "(chararray, sought: chararray) -> int", |site| {
    let last = |text: &str, sought: &str| position(text, memmem::rfind(text.as_bytes(), sought.as_bytes()));
    fit(site, [map::<(Text, Text), _>(move |(text, sought)| last(text, sought))])
})
.doc("Where `sought` last occurs, counting from 0; -1 if it does not.")
.examples(&[("LAST_INDEX_OF('logs/2010/part.txt', '/')", "9")]);

pub const TRIM: Function = Function::new("TRIM", "(chararray) -> chararray", |site| {
    fit(site, [slice::<Text>(|text, _| Ok(text.trim_matches(|character| character <= ' ')))])
})
.doc("Removes spaces and control characters, such as tabs, from both ends.")
.examples(&[("TRIM('  wild boar ')", "wild boar")]);

pub const LTRIM: Function = Function::new("LTRIM", "(chararray) -> chararray", |site| {
    fit(site, [slice::<Text>(|text, _| Ok(text.trim_start_matches(' ')))])
})
.doc("Removes spaces, but not tabs, from the start.")
.examples(&[("LTRIM('  wild boar')", "wild boar")]);

pub const RTRIM: Function =
    Function::new("RTRIM", "(chararray) -> chararray", |site| fit(site, [kernel::<Text>(Type::CharArray, trim_end)]))
        .doc("Removes spaces, but not tabs, from the end, or from before a final line end.")
        .examples(&[("RTRIM('wild boar  ')", "wild boar")]);

pub const TOKENIZE: Function = Function::new(
    "TOKENIZE",
    "(chararray) -> {(token: chararray)}\n(chararray, separators: chararray) -> {(token: chararray)}",
    tokenize,
)
.doc(
    "A bag of the words between any of the characters in `separators`, which are by default space, double quote, \
     comma, round brackets and star. No word is empty.",
)
.examples(&[
    ("TOKENIZE('the quick, brown pig')", "{(the),(quick),(brown),(pig)}"),
    ("TOKENIZE('a;b:;c', ';:')", "{(a),(b),(c)}"),
]);

fn concat(count: usize) -> Binding {
    Binding::kernel(vec![Type::CharArray; count], Type::CharArray, |batch| {
        let (parts, mut out) =
            (batch.args.chunks(1).map(Text::open).collect::<Result<Vec<_>>>()?, Texts::new(batch.rows));
        for row in 0..batch.rows {
            let join = |text: &mut String| {
                parts.iter().try_for_each(|part| part.get(row).map(|part| text.push_str(part))).ok_or(Reject::Null)
            };
            out.write(join).unwrap_or_else(|_| out.push_null());
        }
        out.finish()
    })
}

fn concat_bytes(batch: &mut Batch<'_>) -> Result<ArrayRef> {
    let parts = batch.args.chunks(1).map(Bytes::open).collect::<Result<Vec<_>>>()?;
    let (mut out, mut joined) = (BinaryViewBuilder::with_capacity(batch.rows), Vec::new());
    for row in 0..batch.rows {
        joined.clear();
        let whole = parts.iter().try_for_each(|part| part.get(row).map(|part| joined.extend_from_slice(part)));
        out.append_option(whole.map(|()| &joined));
    }
    Ok(Arc::new(out.finish()))
}

fn substring(batch: &mut Batch<'_>) -> Result<ArrayRef> {
    for_rows::<(Text, i32, i32), _>(batch, Texts::over(batch), |(text, start, end), out| {
        if start < 0 || end < start {
            return Err(Reject::Lost);
        }
        let part = utf16::substring(text, start as usize, end as usize);
        if part.is_empty() && start as usize > utf16::len(text) {
            return Err(Reject::Lost);
        }
        out.push(&part);
        Ok(())
    })
}

type Comparison = fn(&dyn Datum, &dyn Datum) -> Result<arrow::array::BooleanArray, ArrowError>;

fn affix_test(test: Comparison) -> Binding {
    kernel::<(Text, Text)>(Type::Boolean, move |batch| Ok(Arc::new(test(&batch.args[0], &batch.args[1])?)))
}

fn position(text: &str, offset: Option<usize>) -> i32 {
    offset.map_or(-1, |offset| utf16::len(&text[..offset]) as i32)
}

fn index_of() -> Binding {
    kernel::<(Text, Text, i32)>(Type::Int, |batch| {
        let mut finder = Finder::new("");
        for_rows::<(Text, Text, i32), _>(batch, Values::new(batch.rows), |(text, sought, from), out| {
            if !std::ptr::eq(finder.needle(), sought.as_bytes()) {
                finder = Finder::new(sought);
            }
            let start = utf16::offset(text, from.max(0) as usize).unwrap_or_else(|pair| pair + 4);
            out.push(position(text, finder.find(&text.as_bytes()[start..]).map(|offset| start + offset)));
            Ok(())
        })
    })
}

fn trim_end(batch: &mut Batch<'_>) -> Result<ArrayRef> {
    for_rows::<Text, _>(batch, Texts::over(batch), |text, out| {
        // Pig removes the pattern ` +$`.
        match text.strip_suffix("\r\n").or_else(|| text.strip_suffix(crate::pattern::LINE_ENDS)) {
            Some(line) => out.push(&[line.trim_end_matches(' '), &text[line.len()..]].concat()),
            None => out.push(text.trim_end_matches(' ')),
        }
        Ok(())
    })
}

fn tokenize(site: &CallSite) -> Result<Binding, String> {
    let tuple = Field::named("tuple_of_tokens", Type::tuple([Field::named("token", Type::CharArray)]));
    let tables = Cache::new(Separators::new);
    let binding = kernel::<(Text, Text)>(Type::Bag(Arc::new(tuple)), move |batch| {
        let mut tables = tables.cursor();
        for_rows::<(Text, Text), _>(batch, TextLists::over(batch, singletons), |(text, separators), out| {
            match tables.get(separators) {
                Separators::Few(few) => {
                    push_tokens(text, |byte| few.iter().fold(false, |is, &it| is | (byte == it)), &mut out.items);
                }
                Separators::Ascii(table) => push_tokens(text, |byte| table[usize::from(byte)], &mut out.items),
                Separators::Other => {
                    let tokens = text.split(|character| separators.contains(character));
                    tokens.filter(|token| !token.is_empty()).for_each(|token| out.items.push(token));
                }
            }
            out.end_row();
            Ok(())
        })
    });
    let source = site.arguments.first().and_then(|source| source.field.name.as_deref()).unwrap_or("null");
    fit(
        site,
        with_defaults(
            binding.named(format!("bag_of_tokenTuples_from_{source}")),
            &[Value::CharArray(" \",()*".into())],
        ),
    )
}

enum Separators {
    /// As many as there are by default, or fewer and repeated. Vector instructions compare a text with each.
    Few([u8; 6]),
    Ascii(Box<[bool; 256]>),
    Other,
}

impl Separators {
    fn new(separators: &str) -> Self {
        match separators.as_bytes() {
            bytes if !bytes.is_ascii() => Self::Other,
            bytes if (1..=6).contains(&bytes.len()) => Self::Few(std::array::from_fn(|at| bytes[at % bytes.len()])),
            bytes => Self::Ascii(Box::new(std::array::from_fn(|byte| bytes.contains(&(byte as u8))))),
        }
    }
}

#[inline]
fn push_tokens(text: &str, is_separator: impl Fn(u8) -> bool, out: &mut Texts) {
    let mut start = 0;
    for end in Marks::new(text.as_bytes(), is_separator) {
        if end > start {
            out.push_part(text, start..end);
        }
        start = end + 1;
    }
    if start < text.len() {
        out.push_part(text, start..text.len());
    }
}
