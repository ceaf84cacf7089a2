//! The texts that a run has read, and spans that point into them as they were written.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A stretch of a text as written, before parameters and macros expand. The default span points nowhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Span {
    pub(crate) source: SourceId,
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Span {
    /// The span from the start of this one to the end of `other`, or this one if they lie in different texts.
    #[must_use]
    pub fn to(self, other: Span) -> Span {
        if self.source != other.source {
            return self;
        }
        Span { source: self.source, start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    /// Whether all of `other` lies in this span.
    pub fn contains(self, other: Span) -> bool {
        self.source == other.source && self.start <= other.start && other.end <= self.end
    }

    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// One reading of a text. Each call of a macro has its own, so that a span in the body remembers the call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct SourceId(u32);

impl SourceId {
    /// Offsets fit in 32 bits because `limits::TEXT_BYTES` bounds every text.
    pub(crate) fn span(self, range: Range<usize>) -> Span {
        Span { source: self, start: range.start as u32, end: range.end as u32 }
    }
}

/// A place for people to read. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

impl std::fmt::Display for Location {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// One `$name` that was replaced by its value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Substitution {
    pub name: String,
    pub value: Arc<str>,
    /// The `$name` itself.
    pub used: Span,
    /// The value as written: in a `%default` or `%declare`, a parameter file, a `-p` option or a macro's call.
    pub defined: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub name: Arc<str>,
    pub text: Arc<str>,
    /// The call of the macro whose body this reading expands.
    pub call: Option<Span>,
}

/// Every text read so far: scripts, imported files, parameter files and `-p` options.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    sources: Vec<Source>,
    substitutions: Vec<Substitution>,
}

impl Sources {
    pub(crate) fn add(&mut self, source: Source) -> SourceId {
        self.sources.push(source);
        SourceId(self.sources.len() as u32)
    }

    pub(crate) fn get(&self, id: SourceId) -> Option<&Source> {
        self.sources.get((id.0 as usize).checked_sub(1)?)
    }

    /// The same text as `body`, in a new reading that remembers `call`.
    pub(crate) fn called_from(&mut self, body: Span, call: Span) -> Span {
        match self.get(body.source).cloned() {
            Some(source) => Span { source: self.add(Source { call: Some(call), ..source }), ..body },
            None => body,
        }
    }

    pub(crate) fn record(&mut self, substitution: Substitution) {
        self.substitutions.push(substitution);
    }

    /// The text under `span`, as written.
    pub fn text(&self, span: Span) -> &str {
        self.get(span.source).and_then(|source| source.text.get(span.range())).unwrap_or_default()
    }

    /// The whole of the text that `span` lies in.
    pub fn file(&self, span: Span) -> &str {
        self.get(span.source).map_or("", |source| &source.text)
    }

    /// Where `span` starts.
    pub fn location(&self, span: Span) -> Option<Location> {
        let source = self.get(span.source)?;
        let before = source.text.get(..span.start as usize)?;
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        Some(Location {
            file: source.name.to_string(),
            line: before.matches('\n').count() + 1,
            column: before[line_start..].chars().count() + 1,
        })
    }

    /// The macro calls that `span` was expanded through, innermost first.
    pub fn calls(&self, span: Span) -> impl Iterator<Item = Span> {
        let call_of = |span: &Span| self.get(span.source)?.call;
        std::iter::successors(call_of(&span), call_of)
    }

    /// The parameters substituted inside `span`, followed by those that their definitions use, each once.
    pub fn substitutions(&self, span: Span) -> Vec<&Substitution> {
        let mut found: Vec<&Substitution> = Vec::new();
        let mut pending = std::collections::VecDeque::from([span]);
        while let Some(span) = pending.pop_front() {
            for substitution in &self.substitutions {
                let used = substitution.used;
                let inside = used.source == span.source && used.start < span.end && span.start < used.end;
                if inside && found.iter().all(|seen| seen.defined != substitution.defined) {
                    found.push(substitution);
                    pending.push_back(substitution.defined);
                }
            }
        }
        found
    }
}
