//! The functions that take a regular expression, and the MATCHES operator.

use std::sync::Arc;

use arrow::array::ArrayRef;
use pigiron_data::{Field, Result, Type, Value};

use crate::pattern::{Groups, Matcher, Pattern, Replacement, Scope};
use crate::support::{
    Cache, Reject, Row, Text, TextLists, Texts, Values, constant_text, fit, for_rows, kernel, open_singletons,
    singletons, with_defaults,
};
use crate::{Binding, CallSite, Function};

pub const MATCHES: Function = Function::new("MATCHES", "chararray MATCHES chararray -> boolean", matches)
    .doc("Whether a Java regular expression matches the whole chararray.")
    .examples(&[("('the quick brown pig' MATCHES '.*quick.*pig' ? 'yes' : 'no')", "yes")]);

pub const REPLACE: Function =
    Function::new("REPLACE", "(chararray, pattern: chararray, replacement: chararray) -> chararray", replace)
        .doc(
            "Replaces every match of a regular expression. In the replacement, `$1` or `${name}` stands for a group. \
             A malformed pattern or replacement gives null.",
        )
        .examples(&[
            ("REPLACE('the quick brown pig', 'brown', 'pink')", "the quick pink pig"),
            (r"REPLACE('ann@farm', '(\\w+)@(\\w+)', '$2/$1')", "farm/ann"),
        ]);

pub const REGEX_EXTRACT: Function =
    Function::new("REGEX_EXTRACT", "(chararray, pattern: chararray, group: int) -> chararray", extract)
        .doc(
            "One group of the first match, or null if there is none. Group 0 is all of the match. Defined with \
             `'true'`, it needs the pattern to match the whole chararray.",
        )
        .examples(&[(r"REGEX_EXTRACT('served by 10.0.0.7:8020 today', '([0-9.]+):(\\d+)', 1)", "10.0.0.7")]);

pub const REGEX_EXTRACT_ALL: Function =
    Function::new("REGEX_EXTRACT_ALL", "(chararray, pattern: chararray) -> tuple", extract_all)
        .doc(
            "A tuple of all the groups if the pattern matches the whole chararray, and otherwise null. Defined with \
             `'false'`, it takes the first match anywhere.",
        )
        .examples(&[("REGEX_EXTRACT_ALL('10.0.0.7:8020', '(.*):(.*)')", "(10.0.0.7,8020)")]);

pub const REGEX_SEARCH: Function =
    Function::new("REGEX_SEARCH", "(chararray, pattern: chararray) -> {(match: chararray)}", search)
        .doc("A bag of the first group of every match, or null if there is no match.")
        .examples(&[(r"REGEX_SEARCH('#pig and #sow', '#(\\w+)')", "{(pig),(sow)}")]);

pub const STRSPLIT: Function = Function::new(
    "STRSPLIT",
    "(chararray) -> tuple\n\
     (chararray, pattern: chararray) -> tuple\n\
     (chararray, pattern: chararray, limit: int) -> tuple",
    |site| split(site, Type::open_tuple(Type::CharArray), Ok),
)
.doc(
    "A tuple of the pieces between matches of a regular expression, by default any one white-space character. A \
     positive `limit` caps the number of pieces; 0, the default, drops empty pieces at the end; a negative one keeps them.",
)
.examples(&[("STRSPLIT('ann,31,Oslo,,', ',')", "(ann,31,Oslo)"), ("STRSPLIT('a=b=c', '=', 2)", "(a,b=c)")]);

pub const STRSPLITTOBAG: Function = Function::new(
    "STRSPLITTOBAG",
    "(chararray) -> bag\n(chararray, pattern: chararray) -> bag\n(chararray, pattern: chararray, limit: int) -> bag",
    |site| split(site, Type::bare_bag(Type::CharArray), open_singletons),
)
.doc("Splits as `STRSPLIT` does, into a bag with one tuple for each piece.")
.examples(&[("STRSPLITTOBAG('ann,31,Oslo', ',')", "{(ann),(31),(Oslo)}")]);

type Compiled = std::result::Result<Pattern, String>;
type Bound = std::result::Result<Binding, String>;

/// What a malformed pattern does to a row.
#[derive(Clone, Copy, PartialEq)]
enum IfMalformed {
    Null,
    Fail,
}

/// Fits a binding whose second argument is a pattern. A constant one is checked now.
fn bind_with(
    site: &CallSite,
    scope: Scope,
    malformed: IfMalformed,
    build: impl FnOnce(Cache<Compiled>) -> Vec<Binding>,
) -> Bound {
    let patterns = Cache::new(move |source| Pattern::new(source, scope));
    let can_fail = match constant_text(site, 1).map(|source| patterns.get(source)).as_deref() {
        Some(Ok(pattern)) => pattern.can_fail(),
        Some(Err(message)) if malformed == IfMalformed::Fail => return Err(message.clone()),
        _ => true,
    };
    let binding = fit(site, build(patterns))?;
    Ok(Binding { can_fail: binding.can_fail || can_fail, ..binding })
}

pub fn or_fail<T>(compiled: &std::result::Result<T, String>) -> Row<&T> {
    compiled.as_ref().map_err(|message| Reject::Fail(message.clone()))
}

/// The scope that a DEFINE's argument asks for.
fn scope(site: &CallSite, default: Scope) -> Scope {
    match site.constructor.first() {
        Some(whole) if whole.eq_ignore_ascii_case("true") => Scope::Whole,
        Some(_) => Scope::Anywhere,
        None => default,
    }
}

fn matches(site: &CallSite) -> Bound {
    let constant = constant_text(site, 1).map(|source| Matcher::new(source, true)).transpose()?;
    let can_fail = constant.as_ref().is_none_or(Matcher::can_fail);
    let words = constant.as_ref().and_then(|matcher| matcher.words.clone());
    let is_one_of = words.map(|words| words.into_iter().map(pigiron_data::Value::CharArray).collect());
    let matchers = Cache::new(|source| Matcher::new(source, false));
    let binding = kernel::<(Text, Text)>(Type::Boolean, move |batch| {
        if let Some(matched) = constant.as_ref().and_then(|matcher| matcher.test_affix(&batch.args[0])) {
            return Ok(Arc::new(matched?));
        }
        let (out, mut matchers) = (Values::new(batch.rows), matchers.cursor());
        match &constant {
            Some(matcher) => for_rows::<Text, _>(batch, out, |text, out| matcher.is_match(text).map(|it| out.push(it))),
            None => for_rows::<(Text, Text), _>(batch, out, |(text, source), out| {
                or_fail(matchers.get(source))?.is_match(text).map(|it| out.push(it))
            }),
        }
    });
    fit(site, [Binding { can_fail, is_one_of, ..binding }])
}

fn replace(site: &CallSite) -> Bound {
    bind_with(site, Scope::Anywhere, IfMalformed::Null, |patterns| {
        vec![kernel::<(Text, Text, Text)>(Type::CharArray, move |batch| {
            let (mut patterns, mut groups, mut last) = (patterns.cursor(), Groups::default(), None);
            for_rows::<(Text, Text, Text), _>(batch, Texts::new(batch.rows), |(text, source, with), out| {
                let pattern = patterns.get(source).as_ref().map_err(|_| Reject::Lost)?;
                let key = [source, with].map(std::ptr::from_ref);
                last.take_if(|(parsed_for, _)| *parsed_for != key);
                let (_, replacement) = last.get_or_insert_with(|| (key, Replacement::new(with, pattern)));
                out.write(|out| replacement.apply(pattern, text, &mut groups, out))
            })
        })]
    })
}

fn extract(site: &CallSite) -> Bound {
    bind_with(site, scope(site, Scope::Anywhere), IfMalformed::Fail, |patterns| {
        vec![kernel::<(Text, Text, i32)>(Type::CharArray, move |batch| {
            let (mut patterns, mut groups) = (patterns.cursor(), Groups::default());
            for_rows::<(Text, Text, i32), _>(batch, Texts::over(batch), |(text, source, group), out| {
                let mut matches = or_fail(patterns.get(source))?.matches(text);
                out.push_option(match usize::try_from(group).map_err(|_| Reject::Lost)? {
                    0 => matches.next_match()?.map(|found| &text[found]),
                    group => matches.next_groups(&mut groups)?.and_then(|_| groups.get(text, group)),
                });
                Ok(())
            })
        })]
    })
}

fn extract_all(site: &CallSite) -> Bound {
    bind_with(site, scope(site, Scope::Whole), IfMalformed::Fail, |patterns| {
        vec![kernel::<(Text, Text)>(Type::open_tuple(Type::CharArray), move |batch| {
            let (mut patterns, mut groups) = (patterns.cursor(), Groups::default());
            for_rows::<(Text, Text), _>(batch, TextLists::over(batch, Ok), |(text, source), out| {
                let pattern = or_fail(patterns.get(source))?;
                pattern.matches(text).next_groups(&mut groups)?.ok_or(Reject::Null)?;
                (1..=pattern.group_count()).for_each(|group| out.items.push_option(groups.get(text, group)));
                out.end_row();
                Ok(())
            })
        })]
    })
}

fn search(site: &CallSite) -> Bound {
    let output = Type::bag(Type::tuple([Field::named("match", Type::CharArray)]));
    bind_with(site, Scope::Anywhere, IfMalformed::Fail, |patterns| {
        let binding = kernel::<(Text, Text)>(output, move |batch| {
            let (mut patterns, mut groups) = (patterns.cursor(), Groups::default());
            for_rows::<(Text, Text), _>(batch, TextLists::over(batch, singletons), |(text, source), out| {
                let pattern = or_fail(patterns.get(source))?;
                let mut matches = pattern.matches(text);
                while matches.next_groups(&mut groups)?.is_some() {
                    // Pig crashes on a pattern with no group. We take all of the match.
                    out.items.push_option(groups.get(text, pattern.group_count().min(1)));
                }
                if out.row_len() == 0 {
                    return Err(Reject::Null);
                }
                out.end_row();
                Ok(())
            })
        });
        vec![binding.named("bag_0")]
    })
}

fn split(site: &CallSite, output: Type, wrap: fn(ArrayRef) -> Result<ArrayRef>) -> Bound {
    bind_with(site, Scope::Anywhere, IfMalformed::Null, |patterns| {
        let binding = kernel::<(Text, Text, i32)>(output, move |batch| {
            let mut patterns = patterns.cursor();
            for_rows::<(Text, Text, i32), _>(batch, TextLists::over(batch, wrap), |(text, source, limit), out| {
                let pattern = patterns.get(source).as_ref().map_err(|_| Reject::Lost)?;
                if pattern.split(text, limit, |piece| out.items.push_part(text, piece))? && limit == 0 {
                    out.drop_trailing_empties();
                }
                out.end_row();
                Ok(())
            })
        });
        with_defaults(binding, &[Value::CharArray(r"\s".into()), Value::Int(0)])
    })
}
