//! Finds the groups of a match in ASCII text, for a pattern that repeats nothing but single characters.
//!
//! Most patterns that take a line apart are such. The `regex` crate's search for groups does much work for each byte,
//! where this one skips a run at a time. It backtracks, so it gives up on a text that takes more than a few passes.

use std::ops::Range;

use memchr::{memchr, memchr2};
use regex_syntax::hir::{Class, Hir, HirKind, Look};

const MOST_PASSES: usize = 8;
/// Each step can be a level of recursion.
const MOST_STEPS: usize = 200;

pub struct Chain {
    steps: Vec<Step>,
    groups: usize,
    /// Whether a match is always all of the text.
    pub is_whole: bool,
}

enum Step {
    Literal(Box<[u8]>),
    Run(Run),
    Open(usize),
    Close(usize),
    /// Goes on with the next step, or else with `other`. The `groups` are those in either.
    Either {
        other: usize,
        groups: Range<usize>,
    },
    Jump(usize),
    Start,
    End,
}

struct Run {
    members: Box<[bool; 256]>,
    /// The ASCII characters that are not members.
    stops: Vec<u8>,
    least: usize,
    most: usize,
    is_greedy: bool,
    /// Whether what follows cannot start with a member, so that only the longest run can lead to a match.
    is_possessive: bool,
}

pub type Spans = Vec<Option<Range<usize>>>;

struct GaveUp;

impl Chain {
    pub fn new(hir: &Hir) -> Option<Self> {
        let properties = hir.properties();
        let is_whole =
            properties.look_set_prefix().contains(Look::Start) && properties.look_set_suffix().contains(Look::End);
        let mut chain = Self { steps: Vec::new(), groups: 1, is_whole };
        chain.add(hir)?;
        for at in 0..chain.steps.len() {
            let (done, later) = chain.steps.split_at_mut(at + 1);
            let Step::Run(run) = &mut done[at] else { continue };
            run.is_possessive = match later.iter().find(|step| !matches!(step, Step::Open(_) | Step::Close(_))) {
                None | Some(Step::End) => true,
                Some(Step::Literal(bytes)) => !run.members[usize::from(bytes[0])],
                Some(_) => false,
            };
        }
        (chain.steps.len() <= MOST_STEPS).then_some(chain)
    }

    fn add(&mut self, hir: &Hir) -> Option<()> {
        match hir.kind() {
            HirKind::Empty => {}
            HirKind::Literal(literal) => self.steps.push(Step::Literal(literal.0.clone())),
            HirKind::Class(_) => self.steps.push(Step::Run(Run::new(hir, 1, Some(1), true)?)),
            HirKind::Look(Look::Start) => self.steps.push(Step::Start),
            HirKind::Look(Look::End) => self.steps.push(Step::End),
            HirKind::Look(_) => return None,
            HirKind::Repetition(run) => match Run::new(&run.sub, run.min, run.max, run.greedy) {
                Some(run) => self.steps.push(Step::Run(run)),
                None if (run.min, run.max) != (0, Some(1)) => return None,
                None if run.greedy => self.add_any_of(&[(*run.sub).clone(), Hir::empty()])?,
                None => self.add_any_of(&[Hir::empty(), (*run.sub).clone()])?,
            },
            HirKind::Capture(group) => {
                let number = group.index as usize;
                self.groups = number + 1;
                self.steps.push(Step::Open(number));
                self.add(&group.sub)?;
                self.steps.push(Step::Close(number));
            }
            HirKind::Concat(parts) => parts.iter().try_for_each(|part| self.add(part))?,
            HirKind::Alternation(choices) if choices.len() < MOST_STEPS => self.add_any_of(choices)?,
            HirKind::Alternation(_) => return None,
        }
        Some(())
    }

    fn add_any_of(&mut self, choices: &[Hir]) -> Option<()> {
        let (first, others) = choices.split_first()?;
        if others.is_empty() {
            return self.add(first);
        }
        let (either, first_group) = (self.steps.len(), self.groups);
        self.steps.push(Step::Jump(0));
        self.add(first)?;
        let jump = self.steps.len();
        self.steps.push(Step::Jump(0));
        self.add_any_of(others)?;
        self.steps[either] = Step::Either { other: jump + 1, groups: first_group..self.groups };
        self.steps[jump] = Step::Jump(self.steps.len());
        Some(())
    }

    /// Sets `spans` to the groups of the match that is exactly `span`, or to nothing if there is none. False if it
    /// cannot tell.
    pub fn capture(&self, text: &str, span: Range<usize>, spans: &mut Spans) -> bool {
        let (is_at_end, text) = (span.end == text.len(), &text.as_bytes()[..span.end]);
        if !text[span.start..].is_ascii() {
            return false;
        }
        spans.clear();
        spans.resize(self.groups, None);
        spans[0] = Some(span.clone());
        let budget = MOST_PASSES * (span.len() + self.steps.len());
        let found = Search { steps: &self.steps, text, is_at_end, spans, budget }.matches(0, span.start);
        if !matches!(found, Ok(true)) {
            spans.clear();
        }
        found.is_ok()
    }
}

impl Run {
    fn new(character: &Hir, least: u32, most: Option<u32>, is_greedy: bool) -> Option<Self> {
        let has = |byte: u8| match character.kind() {
            HirKind::Class(Class::Unicode(class)) => {
                Some(class.iter().any(|range| (range.start()..=range.end()).contains(&char::from(byte))))
            }
            HirKind::Literal(literal) if literal.0.len() == 1 => Some(literal.0[0] == byte),
            _ => None,
        };
        let (mut members, mut stops) = (Box::new([false; 256]), Vec::new());
        for byte in 0..0x80 {
            if has(byte)? { members[usize::from(byte)] = true } else { stops.push(byte) }
        }
        let (least, most) = (least as usize, most.map_or(usize::MAX, |most| most as usize));
        Some(Self { members, stops, least, most, is_greedy, is_possessive: false })
    }

    #[inline]
    fn longest(&self, text: &[u8]) -> usize {
        let text = &text[..text.len().min(self.most)];
        let end = match *self.stops {
            [] => None,
            [stop] => memchr(stop, text),
            [stop, other] => memchr2(stop, other, text),
            _ => text.iter().position(|&byte| !self.members[usize::from(byte)]),
        };
        end.unwrap_or(text.len())
    }
}

struct Search<'a> {
    steps: &'a [Step],
    /// As far as the end of the match.
    text: &'a [u8],
    is_at_end: bool,
    spans: &'a mut Spans,
    /// How many more bytes and choices may be tried.
    budget: usize,
}

impl Search<'_> {
    /// Whether the steps from `step` on match all the text from `at` on.
    fn matches(&mut self, mut step: usize, mut at: usize) -> Result<bool, GaveUp> {
        while let Some(next) = self.steps.get(step) {
            step += 1;
            match next {
                Step::Literal(bytes) => {
                    let rest = &self.text[at..];
                    if rest.len() < bytes.len() || bytes.iter().zip(rest).any(|(wanted, found)| wanted != found) {
                        return Ok(false);
                    }
                    at += bytes.len();
                }
                Step::Run(run) => {
                    let longest = run.longest(&self.text[at..]);
                    self.spend(longest)?;
                    if longest < run.least {
                        return Ok(false);
                    } else if !run.is_possessive && longest > run.least {
                        return self.matches_after_one_of(step, at + run.least, at + longest, run.is_greedy);
                    }
                    at += longest;
                }
                Step::Open(group) => self.spans[*group] = Some(at..at),
                Step::Close(group) => self.spans[*group].iter_mut().for_each(|span| span.end = at),
                Step::Either { other, groups } => {
                    self.spend(1)?;
                    self.spans[groups.clone()].fill(None);
                    if self.matches(step, at)? {
                        return Ok(true);
                    }
                    self.spans[groups.clone()].fill(None);
                    step = *other;
                }
                Step::Jump(to) => step = *to,
                Step::Start if at == 0 => {}
                Step::End if at == self.text.len() && self.is_at_end => {}
                Step::Start | Step::End => return Ok(false),
            }
        }
        Ok(at == self.text.len())
    }

    fn matches_after_one_of(
        &mut self,
        step: usize,
        first: usize,
        last: usize,
        is_greedy: bool,
    ) -> Result<bool, GaveUp> {
        for tried in 0..=last - first {
            self.spend(1)?;
            if self.matches(step, if is_greedy { last - tried } else { first + tried })? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    #[inline]
    fn spend(&mut self, work: usize) -> Result<(), GaveUp> {
        self.budget = self.budget.checked_sub(work).ok_or(GaveUp)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn pattern() -> impl Strategy<Value = String> {
        let atoms =
            prop::sample::select(vec!["a", "b", " ", "ab", "[ab]", "[^a]", "[^b ]", "(?s:.)", "é", r"\z", r"\A"]);
        let counts = prop::sample::select(vec!["", "", "*", "+", "?", "*?", "+?", "{2}", "{1,2}"]);
        (atoms, counts).prop_map(|(atom, count)| format!("{atom}{count}")).prop_recursive(3, 12, 3, |part| {
            prop_oneof![
                prop::collection::vec(part.clone(), 2..4).prop_map(|parts| parts.concat()),
                (part.clone(), "(\\?\\??)?").prop_map(|(part, count)| format!("({part}){count}")),
                (part.clone(), part).prop_map(|(first, second)| format!("(?:{first}|{second})")),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 600, ..Default::default() })]

        #[test]
        fn it_finds_the_groups_that_the_regex_crate_finds(
            pattern in pattern(),
            is_whole: bool,
            texts in prop::collection::vec("[ab ]{0,6}é?", 30),
        ) {
            let source = if is_whole { format!(r"\A(?:{pattern})\z") } else { pattern };
            let Some(chain) = Chain::new(&regex_syntax::parse(&source).unwrap()) else { return Ok(()) };
            let (regex, mut spans) = (regex::Regex::new(&source).unwrap(), Spans::new());
            for text in &texts {
                let found = regex.captures(text);
                let expected: Spans = found.iter().flat_map(|found| found.iter()).map(|it| Some(it?.range())).collect();
                let span = if chain.is_whole { Some(0..text.len()) } else { expected.first().cloned().flatten() };
                if span.is_some_and(|span| chain.capture(text, span, &mut spans)) {
                    prop_assert_eq!(&spans, &expected, "{} on `{}`", source, text);
                }
            }
        }
    }

    #[test]
    fn it_reads_a_log_line_and_gives_up_on_endless_backtracking() {
        let capture = |source: &str, text: &str| {
            let (chain, mut spans) = (Chain::new(&regex_syntax::parse(source).unwrap()).unwrap(), Spans::new());
            chain.capture(text, 0..text.len(), &mut spans).then_some(spans)
        };
        assert_eq!(capture(r"(\S+) (\d+|-)", "ann -"), Some(vec![Some(0..5), Some(0..3), Some(4..5)]));
        assert_eq!(capture("(.*)(.*)(.*)b", &"a".repeat(1000)), None);
    }
}
