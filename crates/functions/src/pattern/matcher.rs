//! The MATCHES operator: whether a pattern matches all of a text, by plain searches where its shape allows.
//!
//! Pig runs a constant pattern that has no Java-only syntax on an automaton library, not on Java's engine. There `.`
//! also matches a line end, and takes one UTF-16 unit where Java takes a code point.

use std::borrow::Cow;

use arrow::array::{BooleanArray, Datum, StringViewArray};
use arrow::compute::kernels::comparison;
use arrow::error::ArrowError;
use memchr::memmem::Finder;
use regex_syntax::hir::{Class, Hir, HirKind, Look};

use super::translate::{Options, translate};
use super::{Pattern, Scope, has_line_end};
use crate::support::Row;

/// More alternatives than this are faster in one automaton.
const MAX_GLOBS: usize = 4;

pub struct Matcher {
    pattern: Pattern,
    /// Takes every `.*` to match anything, so in Java's dialect it only serves text of one line.
    shortcut: Option<Shortcut>,
    is_automaton: bool,
    /// All that it matches, if that is a list of words.
    pub words: Option<Vec<String>>,
}

enum Shortcut {
    Globs(Vec<Glob>),
    /// The pattern without its outer `.*`s, for an unanchored search that can skip ahead.
    Search(regex::Regex),
}

/// Literals with `.*` between them.
enum Glob {
    Exact(Vec<u8>),
    Around { prefix: Vec<u8>, inner: Vec<Finder<'static>>, suffix: Vec<u8> },
}

impl Matcher {
    pub fn new(source: &str, is_constant: bool) -> Result<Self, String> {
        let is_automaton = is_constant && !has_java_only_syntax(source);
        let options = Options { automaton: is_automaton, ..Options::default() };
        let source = if is_automaton { as_units(source) } else { source.into() };
        let pattern = Pattern::with_options(&source, Scope::Whole, options)?;
        let translation = translate(&source, options).ok().filter(|it| is_constant && !it.needs_backtracking);
        let hir = translation.and_then(|translation| regex_syntax::parse(&translation.source).ok());
        let has_units = matches!(source, Cow::Owned(_));
        let hir = hir.filter(|_| !has_units);
        Ok(Self {
            pattern,
            shortcut: hir.as_ref().and_then(shortcut),
            is_automaton,
            words: hir.as_ref().and_then(words),
        })
    }

    pub fn can_fail(&self) -> bool {
        self.pattern.can_fail()
    }

    /// Tests a whole column at once, if the pattern is only a prefix or a suffix.
    pub fn test_affix(&self, texts: &dyn Datum) -> Option<Result<BooleanArray, ArrowError>> {
        let Some(Shortcut::Globs(globs)) = self.shortcut.as_ref().filter(|_| self.is_automaton) else { return None };
        let [Glob::Around { prefix, inner, suffix }] = globs.as_slice() else { return None };
        let constant = |affix| Some(StringViewArray::new_scalar(str::from_utf8(affix).ok()?));
        match (prefix.as_slice(), inner.is_empty(), suffix.as_slice()) {
            (prefix, true, []) => Some(comparison::starts_with(texts, &constant(prefix)?)),
            ([], true, suffix) => Some(comparison::ends_with(texts, &constant(suffix)?)),
            _ => None,
        }
    }

    #[inline]
    pub fn is_match(&self, text: &str) -> Row<bool> {
        match &self.shortcut {
            Some(_) if !self.is_automaton && (text.is_empty() || has_line_end(text)) => self.pattern.is_match(text),
            Some(Shortcut::Globs(globs)) => Ok(globs.iter().any(|glob| glob.is_match(text.as_bytes()))),
            Some(Shortcut::Search(regex)) => Ok(regex.is_match(&self.subject(text))),
            None => self.pattern.is_match(&self.subject(text)),
        }
    }

    fn subject<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.is_automaton { as_units(text) } else { text.into() }
    }
}

/// The text with a private-use character for each half of every surrogate pair.
fn as_units(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || text.bytes().all(|byte| byte < 0xF0) {
        return text.into();
    }
    let stand_in = |unit: u32| char::from_u32(unit).or(char::from_u32(0x10_0000 + unit));
    text.encode_utf16().filter_map(|unit| stand_in(unit.into())).collect()
}

/// Whether Pig leaves the pattern to Java.
fn has_java_only_syntax(source: &str) -> bool {
    const PAIRS: [&str; 10] = ["&&", "??", "*?", "+?", "}?", "?+", "*+", "++", "}+", "(?"];
    let (mut characters, mut in_class) = (source.char_indices(), false);
    while let Some((at, next)) = characters.next() {
        let is_java = match next {
            '\\' => characters.next().is_none_or(|(_, it)| it.is_ascii_digit() || "aexucQwWdDsSpPbBAGzZ".contains(it)),
            '^' | '$' => true,
            '[' => std::mem::replace(&mut in_class, true),
            _ => PAIRS.iter().any(|pair| source[at..].starts_with(pair)),
        };
        if is_java {
            return true;
        }
        in_class &= next != ']';
    }
    false
}

fn ungrouped(hir: &Hir) -> &Hir {
    match hir.kind() {
        HirKind::Capture(group) => ungrouped(&group.sub),
        _ => hir,
    }
}

/// What the pattern matches in sequence, without the outer anchors that a whole match implies.
fn sequence(hir: &Hir) -> Vec<&Hir> {
    let mut parts: Vec<_> = match ungrouped(hir).kind() {
        HirKind::Concat(parts) => parts.iter().map(ungrouped).collect(),
        _ => vec![ungrouped(hir)],
    };
    parts.pop_if(|last| *last.kind() == HirKind::Look(Look::End));
    if parts.first().is_some_and(|first| *first.kind() == HirKind::Look(Look::Start)) {
        parts.remove(0);
    }
    parts
}

/// Whether this is `.*`: any run of characters, line ends perhaps excepted.
fn is_wildcard(hir: &Hir) -> bool {
    let HirKind::Repetition(run) = hir.kind() else { return false };
    let HirKind::Class(Class::Unicode(class)) = run.sub.kind() else { return false };
    let mut missing = class.clone();
    missing.negate();
    let mut missing = missing.iter().flat_map(|range| range.start()..=range.end());
    run.min == 0 && run.max.is_none() && missing.all(|character| super::class::LINE_ENDS.contains(&character))
}

fn words(hir: &Hir) -> Option<Vec<String>> {
    let word = |hir: &Hir| match Glob::new(&sequence(hir))? {
        Glob::Exact(word) => String::from_utf8(word).ok(),
        Glob::Around { .. } => None,
    };
    match ungrouped(hir).kind() {
        HirKind::Alternation(choices) => choices.iter().map(word).collect(),
        _ => word(hir).map(|word| vec![word]),
    }
}

fn shortcut(hir: &Hir) -> Option<Shortcut> {
    let mut parts = sequence(hir);
    let globs = match parts.iter().map(|part| part.kind()).collect::<Vec<_>>().as_slice() {
        [HirKind::Alternation(choices)] if choices.len() <= MAX_GLOBS => {
            choices.iter().map(|choice| Glob::new(&sequence(choice))).collect()
        }
        _ => Glob::new(&parts).map(|glob| vec![glob]),
    };
    if let Some(globs) = globs {
        return Some(Shortcut::Globs(globs));
    }
    let end = if parts.pop_if(|last| is_wildcard(last)).is_some() { "" } else { r"\z" };
    let (start, parts) = match parts.split_first() {
        Some((first, rest)) if is_wildcard(first) => ("", rest),
        _ if end.is_empty() => (r"\A", parts.as_slice()),
        _ => return None,
    };
    let middle = Hir::concat(parts.iter().copied().cloned().collect());
    regex::Regex::new(&format!("{start}(?:{middle}){end}")).ok().map(Shortcut::Search)
}

impl Glob {
    fn new(parts: &[&Hir]) -> Option<Self> {
        let (mut literals, mut last) = (Vec::new(), Vec::new());
        for part in parts {
            match part.kind() {
                HirKind::Literal(literal) => last.extend_from_slice(&literal.0),
                _ if is_wildcard(part) => literals.push(std::mem::take(&mut last)),
                _ => return None,
            }
        }
        Some(match literals.split_first() {
            None => Self::Exact(last),
            Some((prefix, inner)) => {
                let inner = inner.iter().map(|literal| Finder::new(literal).into_owned()).collect();
                Self::Around { prefix: prefix.clone(), inner, suffix: last }
            }
        })
    }

    #[inline]
    fn is_match(&self, text: &[u8]) -> bool {
        match self {
            Self::Exact(literal) => text == literal,
            Self::Around { prefix, inner, suffix } => {
                // Most texts fail on one byte, without a call to `memcmp`.
                let differs = |affix: Option<&u8>, own: Option<&u8>| affix.is_some() && affix != own;
                if differs(prefix.first(), text.first()) || differs(suffix.last(), text.last()) {
                    return false;
                }
                // Comparing with an empty affix would still call `memcmp`.
                let rest = if prefix.is_empty() { Some(text) } else { text.strip_prefix(prefix.as_slice()) };
                let rest =
                    if suffix.is_empty() { rest } else { rest.and_then(|it| it.strip_suffix(suffix.as_slice())) };
                rest.and_then(|rest| {
                    inner.iter().try_fold(rest, |rest, finder| rest.get(finder.find(rest)? + finder.needle().len()..))
                })
                .is_some()
            }
        }
    }
}
