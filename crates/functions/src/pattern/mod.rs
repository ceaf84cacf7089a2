//! Java's regular expressions and replacement strings, run on the fastest engine that can express each one.

mod chain;
mod class;
mod matcher;
mod replacement;
mod translate;
mod watch;

use std::ops::Range;

use memchr::memmem::Finder;
use regex_syntax::hir::{Class, Hir, HirKind};

use self::chain::{Chain, Spans};
pub use self::class::LINE_ENDS;
pub use self::matcher::Matcher;
pub use self::replacement::Replacement;
use self::translate::{Options, Translation, translate};
use self::watch::{TooSlow, Watched};
use crate::support::{Reject, Row};

/// How many times one search may backtrack before the job stops.
const BACKTRACK_LIMIT: usize = 10_000_000;

/// Whether a pattern may match anywhere, as with Java's `find`, or must match all of the text, as with `matches`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Anywhere,
    Whole,
}

pub struct Pattern {
    source: String,
    /// Right for any text if `multiline` is `None`, and otherwise for text that is one line.
    engine: Engine,
    /// Java's `$` also matches before a final line end, which takes look-around. Most text can do without.
    multiline: Option<Engine>,
    /// The name of each group from 1 on.
    groups: Vec<Option<String>>,
}

enum Engine {
    Byte(u8),
    Literal(Box<Finder<'static>>),
    /// One character, or a run of them, from a set that has all characters outside ASCII or none.
    Set {
        members: Box<[bool; 256]>,
        is_run: bool,
    },
    /// With a quicker way to find its groups, if there is one.
    Linear(regex::Regex, Option<Chain>),
    Backtracking(Box<fancy_regex::Regex>),
}

impl Pattern {
    pub fn new(source: &str, scope: Scope) -> Result<Self, String> {
        Self::with_options(source, scope, Options::default())
    }

    fn with_options(source: &str, scope: Scope, options: Options) -> Result<Self, String> {
        let build = || {
            let simple = translate(source, options)?;
            let exact = simple.has_line_anchors.then(|| translate(source, Options { many_lines: true, ..options }));
            let multiline = exact.map(|exact| Engine::new(&exact?, scope)).transpose()?;
            Ok(Self {
                source: source.to_owned(),
                engine: Engine::new(&simple, scope)?,
                multiline,
                groups: simple.groups,
            })
        };
        build().map_err(|cause: String| format!("bad regular expression `{source}`: {cause}"))
    }

    pub fn group_count(&self) -> usize {
        self.groups.len()
    }

    #[inline]
    fn engine(&self, text: &str) -> &Engine {
        match &self.multiline {
            Some(multiline) if text.is_empty() || has_line_end(text) => multiline,
            _ => &self.engine,
        }
    }

    #[cold]
    fn gave_up(&self, _: TooSlow) -> Reject {
        Reject::Fail(format!("the regular expression `{}` takes too long on this value", self.source))
    }

    /// Whether a search can stop the job.
    pub fn can_fail(&self) -> bool {
        self.multiline.is_some() || matches!(self.engine, Engine::Backtracking(_))
    }

    pub fn is_match(&self, text: &str) -> Row<bool> {
        match self.engine(text) {
            Engine::Linear(regex, _) => Ok(regex.is_match(text)),
            _ => Ok(self.matches(text).next_match()?.is_some()),
        }
    }

    #[inline]
    pub fn matches<'a>(&'a self, text: &'a str) -> Matches<'a> {
        Matches { pattern: self, engine: self.engine(text), text: Watched::new(text), from: 0 }
    }

    /// Calls `piece` as Java's `String.split` divides the text, except that it keeps empty pieces at the end.
    /// Gives whether the text was divided.
    #[inline]
    pub fn split(&self, text: &str, limit: i32, mut piece: impl FnMut(Range<usize>)) -> Row<bool> {
        let mut cuts = usize::try_from(limit).ok().and_then(|limit| limit.checked_sub(1)).unwrap_or(usize::MAX);
        let (mut matches, mut start) = (self.matches(text), 0);
        while cuts > 0
            && let Some(found) = matches.next_match()?
        {
            if found.end > 0 {
                piece(start..found.start);
                (start, cuts) = (found.end, cuts - 1);
            }
        }
        piece(start..text.len());
        Ok(start > 0)
    }
}

/// Whether the text has one of the five characters that end a line in Java.
fn has_line_end(text: &str) -> bool {
    let is_suspect = text.bytes().fold(false, |found, byte| found | matches!(byte, b'\n' | b'\r' | 0xC2 | 0xE2));
    is_suspect && text.contains(LINE_ENDS)
}

impl Engine {
    fn new(translation: &Translation, scope: Scope) -> Result<Self, String> {
        let source = match scope {
            Scope::Anywhere => translation.source.clone(),
            Scope::Whole => format!(r"\A(?:{})\z", translation.source),
        };
        if translation.needs_backtracking {
            let built = fancy_regex::RegexBuilder::new(&source).backtrack_limit(BACKTRACK_LIMIT).build();
            return built.map(|regex| Self::Backtracking(Box::new(regex))).map_err(|error| error.to_string());
        }
        let (hir, has_groups) = (regex_syntax::parse(&source).ok(), !translation.groups.is_empty());
        if let Some(engine) = hir.as_ref().filter(|_| !has_groups).and_then(Self::plain) {
            return Ok(engine);
        }
        let regex = regex::Regex::new(&source).map_err(|error| error.to_string())?;
        Ok(Self::Linear(regex, hir.as_ref().filter(|_| has_groups).and_then(Chain::new)))
    }

    /// An engine with no automaton, for the separators that most calls use.
    fn plain(hir: &Hir) -> Option<Self> {
        match hir.kind() {
            HirKind::Literal(literal) => Some(match *literal.0 {
                [byte] => Self::Byte(byte),
                _ => Self::Literal(Box::new(Finder::new(&literal.0).into_owned())),
            }),
            HirKind::Repetition(run) if run.min == 1 && run.max.is_none() && run.greedy => {
                Some(Self::Set { members: byte_set(&run.sub)?, is_run: true })
            }
            _ => Some(Self::Set { members: byte_set(hir)?, is_run: false }),
        }
    }
}

fn byte_set(hir: &Hir) -> Option<Box<[bool; 256]>> {
    let ranges: Vec<(u32, u32)> = match hir.kind() {
        HirKind::Class(Class::Unicode(class)) => class.iter().map(|it| (it.start().into(), it.end().into())).collect(),
        HirKind::Literal(literal) if literal.0.len() == 1 => vec![(literal.0[0].into(), literal.0[0].into())],
        _ => return None,
    };
    let is_uniform = |&(start, end): &(u32, u32)| end < 0x80 || (start <= 0x80 && end == u32::from(char::MAX));
    let has = |byte: usize| ranges.iter().any(|&(start, end)| (start..=end).contains(&(byte as u32)));
    ranges.iter().all(is_uniform).then(|| Box::new(std::array::from_fn(has)))
}

/// The successive matches in one text. As in Java, an empty match may directly follow another match.
pub struct Matches<'a> {
    pattern: &'a Pattern,
    engine: &'a Engine,
    text: Watched<'a>,
    from: usize,
}

/// Where each group of the last match is. It is reused from row to row.
#[derive(Default)]
pub struct Groups {
    spans: Spans,
    /// The locations belong to the regex with this source.
    locations: Option<(String, regex::CaptureLocations)>,
}

impl Groups {
    #[inline]
    pub fn get<'t>(&self, text: &'t str, group: usize) -> Option<&'t str> {
        text.get(self.spans.get(group)?.clone()?)
    }

    fn capture(&mut self, regex: &regex::Regex, chain: Option<&Chain>, text: &str, from: usize) {
        if let Some(chain) = chain {
            let whole = (chain.is_whole && from == 0).then_some(0..text.len());
            let Some(span) = whole.or_else(|| Some(regex.find_at(text, from)?.range())) else { return };
            if chain.capture(text, span, &mut self.spans) {
                return;
            }
        }
        self.locations.take_if(|(source, _)| source != regex.as_str());
        let fresh = || (regex.as_str().to_owned(), regex.capture_locations());
        let (_, locations) = self.locations.get_or_insert_with(fresh);
        if regex.captures_read_at(locations, text, from).is_some() {
            self.spans.extend((0..locations.len()).map(|group| locations.get(group).map(|(start, end)| start..end)));
        }
    }
}

impl Matches<'_> {
    #[inline]
    pub fn next_match(&mut self) -> Row<Option<Range<usize>>> {
        let (text, from, gave_up) = (self.text.text, self.from, |slow| self.pattern.gave_up(slow));
        let Some(rest) = text.as_bytes().get(from..) else { return Ok(None) };
        let found = match self.engine {
            Engine::Byte(byte) => memchr::memchr(*byte, rest).map(|at| from + at..from + at + 1),
            Engine::Literal(finder) => finder.find(rest).map(|at| from + at..from + at + finder.needle().len()),
            Engine::Set { members, is_run } => rest.iter().position(|&byte| members[usize::from(byte)]).map(|at| {
                let goes_on = |&&byte: &&u8| if *is_run { members[usize::from(byte)] } else { byte & 0xC0 == 0x80 };
                from + at..from + at + 1 + rest[at + 1..].iter().take_while(goes_on).count()
            }),
            Engine::Linear(regex, _) => {
                self.text.step().map_err(gave_up)?;
                regex.find_at(text, from).map(|found| found.range())
            }
            Engine::Backtracking(regex) => self.text.search(|text| regex.find_from_pos(text, from)).map_err(gave_up)?,
        };
        Ok(self.step_past(found))
    }

    /// Like [`Matches::next_match`], and also finds the groups.
    pub fn next_groups(&mut self, groups: &mut Groups) -> Row<Option<Range<usize>>> {
        groups.spans.clear();
        match self.engine {
            _ if self.from > self.text.text.len() => {}
            Engine::Linear(regex, chain) => {
                self.text.step().map_err(|slow| self.pattern.gave_up(slow))?;
                groups.capture(regex, chain.as_ref(), self.text.text, self.from);
            }
            Engine::Backtracking(regex) => {
                let found = self.text.search(|text| regex.captures_from_pos(text, self.from));
                let found = found.map_err(|slow| self.pattern.gave_up(slow))?;
                groups.spans.extend(found.iter().flat_map(|found| found.iter()));
            }
            _ => groups.spans.push(self.next_match()?),
        }
        Ok(self.step_past(groups.spans.first().cloned().flatten()))
    }

    #[inline]
    fn step_past(&mut self, found: Option<Range<usize>>) -> Option<Range<usize>> {
        self.from = match &found {
            Some(found) if found.is_empty() => {
                found.end + self.text.text[found.end..].chars().next().map_or(1, char::len_utf8)
            }
            Some(found) => found.end,
            None => usize::MAX,
        };
        found
    }
}

#[cfg(test)]
mod tests;
