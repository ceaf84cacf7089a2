//! Gathers what the operators of a run turned into nulls, and words it as warnings.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use parking_lot::Mutex;
use pigiron_eval::{Warning, Warnings};
use pigiron_storage::{Loss, Lost, ScanReport, Spot};
use pigiron_syntax::{Diagnostic, Span};

use crate::explanation::Explanation;
use crate::side_files::SideFiles;
use crate::{CancellationToken, Config, Progress};

/// What a run has to warn of.
#[derive(Default)]
pub struct Findings {
    /// Signs that a LOAD is not the one that its files need.
    pub advice: Vec<Diagnostic>,
    /// Values that became null, and records that were dropped.
    pub losses: Vec<Diagnostic>,
    /// The rows and the time of each step, if the engine measures them.
    pub explanation: Option<Explanation>,
}

impl Findings {
    /// Adds the warnings that it does not have yet.
    pub fn add(&mut self, other: &Self) {
        for (own, more) in [(&mut self.advice, &other.advice), (&mut self.losses, &other.losses)] {
            own.extend(more.iter().filter(|finding| !own.contains(finding)).cloned().collect::<Vec<_>>());
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Reports {
    pub cancel: CancellationToken,
    pub progress: Option<Arc<Progress>>,
    pub expressions: Warnings,
    pub side_files: SideFiles,
    /// The next seed for RANDOM, where the work may have to be repeated.
    pub seed: Option<AtomicU64>,
    scans: Mutex<Vec<(Span, Arc<ScanReport>)>>,
}

impl Reports {
    pub fn new(config: &Config) -> Self {
        Self { cancel: config.cancel.clone(), progress: config.progress.clone(), ..Self::default() }
    }

    pub fn with_seed(self, seed: Option<AtomicU64>) -> Self {
        Self { seed, ..self }
    }

    /// Where one scan of the LOAD at `span` counts the values that do not convert.
    pub fn new_scan(&self, span: Span) -> Arc<ScanReport> {
        let losses = Arc::default();
        self.scans.lock().push((span, Arc::clone(&losses)));
        losses
    }

    pub fn findings(&self) -> Findings {
        let (mut losses, mut advice) = (Vec::<(Span, Loss)>::new(), Vec::new());
        for (span, scan) in self.scans.lock().iter() {
            let given = scan.advice().into_iter().map(|message| Diagnostic::invalid(*span, message));
            advice.extend(given.filter(|given| !advice.contains(given)).collect::<Vec<_>>());
            for loss in scan.losses() {
                // A file that is scanned twice has each bad value only once.
                match losses.iter_mut().find(|(at, seen)| at == span && seen.lost == loss.lost) {
                    Some((_, seen)) if seen.count < loss.count => *seen = loss,
                    Some(_) => {}
                    None => losses.push((*span, loss)),
                }
            }
        }
        let of_scans = losses.into_iter().map(|(span, loss)| of_scan(span, &loss));
        let losses = of_scans.chain(self.expressions.take().into_iter().map(of_expression)).collect();
        Findings { advice, losses, explanation: None }
    }
}

fn values(count: u64) -> String {
    if count == 1 { "1 value".to_owned() } else { format!("{count} values") }
}

fn of_scan(span: Span, Loss { lost, count, path, spot, text }: &Loss) -> Diagnostic {
    let message = match lost {
        Lost::Values { field, ty } => {
            format!("{} of `{field}` did not convert to {} and became null", values(*count), ty.keyword())
        }
        Lost::Unknown { warning } => {
            let times = if *count == 1 { String::new() } else { format!(" {count} times") };
            let message = format!("the loader warns{times}: {warning}");
            return Diagnostic::invalid(span, message).note(format!("the first is in {path}"));
        }
        Lost::Records { fate } => format!("{count} record{} {fate}", if *count == 1 { "" } else { "s" }),
    };
    let place = match spot {
        Spot::Line(line) => format!("on line {line} of"),
        Spot::Record(record) => format!("in record {record} of"),
        Spot::Offset(_) | Spot::Unknown => "in".to_owned(),
    };
    Diagnostic::invalid(span, message).note(format!("the first is `{text}`, {place} {path}"))
}

fn of_expression(Warning { span, message, count, example, is_relayed }: Warning) -> Diagnostic {
    let message = match (is_relayed, count) {
        (false, _) => format!("{} became null: {message}", values(count)),
        (true, 1) => format!("the function warns: {message}"),
        (true, _) => format!("the function warns {count} times: {message}"),
    };
    let warning = Diagnostic::invalid(span, message);
    if is_relayed && example.is_empty() { warning } else { warning.note(format!("the first is for {example}")) }
}
