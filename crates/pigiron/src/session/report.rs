//! The journal behind `-report`: what a session binds, measures, stores and complains of in, a page out.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Instant;

use pigiron_engine::explanation::Explanation;
use pigiron_plan::{Origin, RelationId};
use pigiron_syntax::{Diagnostic, DiagnosticKind, Sources, Span};

use super::scope::Scope;
use super::{Session, Stored};
use crate::Status;
use crate::page::{Message, Page, Rewrite, Step, Work};

/// The branches of a SPLIT share a span.
type Key = (Span, Option<Arc<str>>);

fn key(origin: &Origin) -> Key {
    (origin.span, origin.alias.clone())
}

pub(super) struct Journal {
    page: Page,
    started: Instant,
    steps: HashMap<Key, usize>,
    /// The URLs and the steps of the STOREs that have not run yet.
    stores: Vec<(String, usize)>,
    jobs: usize,
    /// These wait for the end of the call, by when all of its statements have their steps.
    explanations: Vec<Explanation>,
    diagnostics: Vec<Diagnostic>,
}

impl Session<'_> {
    /// From now on, jobs are measured, and the session remembers what [`Self::take_report`] shows.
    pub fn keep_report(&mut self) {
        self.settings.measures = true;
        let (page, steps, stores, explanations, diagnostics) = Default::default();
        self.journal =
            Some(Journal { page, started: Instant::now(), steps, stores, jobs: 0, explanations, diagnostics });
    }

    /// A page of all that has happened since [`Self::keep_report`], as HTML that needs no other file.
    pub fn take_report(&mut self, title: &str, status: Status) -> Option<String> {
        self.settings.measures = false;
        let mut journal = self.journal.take()?;
        journal.conclude(&[], self.reader.sources());
        let verdict = match status {
            Status::Success => "Succeeded".to_owned(),
            _ => format!("Failed with status {}", status.code()),
        };
        let facts = vec![
            format!("{:.3} s", journal.started.elapsed().as_secs_f64()),
            format!("ended {:.0}", jiff::Timestamp::now()),
        ];
        let has_failed = status != Status::Success;
        Some(Page { title: title.to_owned(), verdict, has_failed, facts, ..journal.page }.html())
    }
}

impl Journal {
    pub fn opened(&mut self, name: &str, text: &str) {
        if !text.trim().is_empty() {
            self.page.add_file(name, text);
        }
    }

    /// For when the reader is replaced, and its spans come to mean other statements.
    pub fn forget_spans(&mut self) {
        self.steps.clear();
        self.stores.clear();
    }

    pub fn measured(&mut self, explanation: Option<Explanation>) {
        self.explanations.extend(explanation);
    }

    pub fn reported(&mut self, diagnostic: &Diagnostic) {
        // A file that two batches read gives its warnings twice.
        if !self.diagnostics.contains(diagnostic) {
            self.diagnostics.push(diagnostic.clone());
        }
    }

    /// Adds a step for each relation and STORE of the scope that has none.
    pub fn bound(&mut self, scope: &Scope, sources: &Sources) {
        let dataflow = scope.binder.dataflow();
        let key_of = |relation: RelationId| key(&dataflow[relation].plan.origin.0);
        let named = scope.binder.aliases().into_iter().map(|(_, relation)| relation);
        let mut pending: Vec<_> = named.chain(scope.pending.iter().map(|it| it.store.relation)).collect();
        let mut new = BTreeSet::new();
        while let Some(relation) = pending.pop() {
            if !self.steps.contains_key(&key_of(relation)) && new.insert(relation) {
                pending.extend(dataflow[relation].plan.relations());
            }
        }
        for relation in new {
            let (span, alias) = key_of(relation);
            let inputs = dataflow[relation].plan.relations().into_iter();
            let inputs = inputs.filter_map(|input| self.steps.get(&key_of(input)).copied()).collect();
            let step = self.page.step_at(span, sources, dataflow[relation].schema.as_deref());
            let (name, operator) = (alias.as_deref().unwrap_or_default().to_owned(), keyword(sources.text(span)));
            self.add((span, alias), Step { name, operator, inputs, ..step });
        }
        for pending in &scope.pending {
            // No alias is empty, and a relation can have the span of its STORE.
            let (store, own) = (&pending.store, (pending.store.span, Some("".into())));
            if !self.steps.contains_key(&own) {
                let inputs = self.steps.get(&key_of(store.relation)).copied().into_iter().collect();
                let step = self.page.step_at(store.span, sources, pending.schema.as_deref());
                self.stores.push((Stored::new(pending, None).location, self.page.steps.len()));
                self.add(own, Step { name: store.location.clone(), operator: "STORE".into(), inputs, ..step });
            }
        }
    }

    fn add(&mut self, key: Key, step: Step) {
        self.steps.insert(key, self.page.steps.len());
        self.page.steps.push(step);
    }

    /// Gives each step what the call has found out about it.
    pub fn conclude(&mut self, stored: &[Stored], sources: &Sources) {
        for Stored { location, written, .. } in stored {
            if let Some((_, step)) = self.stores.extract_if(.., |(url, _)| url == location).next() {
                self.page.steps[step].stored = *written;
            }
        }
        std::mem::take(&mut self.explanations).into_iter().for_each(|explanation| self.add_work(explanation));
        for diagnostic in std::mem::take(&mut self.diagnostics) {
            let holders = || self.steps.iter().filter(|((span, _), _)| span.contains(diagnostic.span()));
            let innermost = holders().map(|((span, _), _)| *span).min_by_key(|span| sources.text(*span).len());
            self.page.messages.push(Message {
                is_error: diagnostic.kind() != DiagnosticKind::Warning,
                summary: diagnostic.message().to_owned(),
                text: diagnostic.render(sources, false),
                place: self.page.place(diagnostic.span(), sources),
                steps: holders().filter(|((span, _), _)| Some(*span) == innermost).map(|(_, step)| *step).collect(),
            });
        }
    }

    fn add_work(&mut self, Explanation { jobs, rewrites, notes }: Explanation) {
        for job in jobs {
            self.jobs += 1;
            for operator in job.steps {
                let Some(&step) = self.steps.get(&key(&operator.origin)) else { continue };
                let figures = operator.measured.as_ref();
                self.page.steps[step].work.push(Work {
                    job: self.jobs,
                    rereads: operator.reads_job.is_some(),
                    rows: figures.map(|figures| figures.rows),
                    milliseconds: figures.map_or(0.0, |figures| figures.time.as_secs_f64() * 1e3),
                    memory: figures.map_or(0, |figures| figures.memory),
                    bytes_read: figures.map_or(0, |figures| figures.bytes_read),
                    text: operator.text,
                });
            }
        }
        for rule in rewrites {
            let rewrite = Rewrite { name: rule.name, purpose: rule.purpose };
            if !self.page.rewrites.contains(&rewrite) {
                self.page.rewrites.push(rewrite);
            }
        }
        for (rule, origin) in notes.iter().flat_map(|(rule, origins)| origins.iter().map(|origin| (*rule, origin))) {
            let step = self.steps.get(&key(origin)).map(|step| &mut self.page.steps[*step]);
            step.into_iter().filter(|step| !step.rewrites.contains(&rule)).for_each(|step| step.rewrites.push(rule));
        }
    }
}

/// The first word of a statement, after any `alias =`.
fn keyword(statement: &str) -> String {
    let is_in_word = |c: char| c.is_alphanumeric() || "_$".contains(c);
    let is_alias = |text: &str| text.trim().chars().all(|c| is_in_word(c) || "{}".contains(c));
    let operator = statement.split_once('=').filter(|(before, _)| is_alias(before)).map_or(statement, |it| it.1);
    operator.split(|c| !is_in_word(c)).find(|word| !word.is_empty()).unwrap_or_default().to_uppercase()
}
