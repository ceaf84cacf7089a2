//! What evaluation tells the user: errors that stop the job, and counts of values that became null.

use parking_lot::Mutex;
use pigiron_data::{Failure, Value};
use pigiron_plan::Expr;
use pigiron_syntax::Span;
use serde::{Deserialize, Serialize};

use crate::Rows;

/// The most characters of one value that a message quotes.
const QUOTED_CHARS: usize = 120;
/// The most columns of a row that an error shows.
const QUOTED_COLUMNS: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[error("{message}")]
pub struct EvalError {
    pub message: String,
    /// Of the expression that failed.
    pub span: Span,
    /// What that expression read from the offending row, as in `a = 7, b = 0`.
    pub row: Option<String>,
}

impl EvalError {
    pub(crate) fn new(failure: Failure, span: Span) -> Self {
        Self { message: failure.message, span, row: None }
    }

    /// A failure of `expr` on one of `rows`.
    pub(crate) fn of(failure: Failure, expr: &Expr, rows: &Rows) -> Self {
        let row = failure.row.filter(|&row| row < rows.len()).and_then(|row| describe_row(expr, rows, row));
        Self { row, ..Self::new(failure, expr.span.0) }
    }
}

fn describe_row(expr: &Expr, rows: &Rows, row: usize) -> Option<String> {
    let (mut unseen, mut parts) = (expr.reads(), Vec::new());
    expr.any(&mut |inner| {
        if let Some(column) = inner.as_column()
            && unseen.remove(&column.id)
            && let Ok(array) = rows.column(column.id)
        {
            let value = quote(&Value::at(&array, &column.ty, row));
            parts.push(column.name.0.as_ref().map_or_else(|| value.clone(), |name| format!("{name} = {value}")));
        }
        parts.len() == QUOTED_COLUMNS
    });
    (!parts.is_empty()).then(|| parts.join(", "))
}

pub(crate) fn quote(value: &Value) -> String {
    let text = if value.is_null() { "null".to_owned() } else { value.to_string() };
    match text.char_indices().nth(QUOTED_CHARS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}

/// Values that became null at one place in the script.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Warning {
    pub span: Span,
    /// What happened, as in `division by zero`.
    pub message: String,
    pub count: u64,
    /// The operands of the first.
    pub example: String,
    /// Whether a user's function gave it, in which case no value need have become null.
    pub is_relayed: bool,
}

/// Gathers the warnings of any number of threads.
#[derive(Debug, Default)]
pub struct Warnings(Mutex<Vec<Warning>>);

impl Warnings {
    /// Counts `count` more values. `example` is called only if they are the first with this place and message.
    pub fn record(&self, span: Span, message: String, count: u64, example: impl FnOnce() -> String) {
        self.add(span, message, count, false, example);
    }

    /// Counts a warning that a user's function gave `count` more times.
    pub fn relay(&self, span: Span, message: String, count: u64, example: impl FnOnce() -> String) {
        self.add(span, message, count, true, example);
    }

    fn add(&self, span: Span, message: String, count: u64, is_relayed: bool, example: impl FnOnce() -> String) {
        let mut warnings = self.0.lock();
        match warnings.iter_mut().find(|warning| warning.span == span && warning.message == message) {
            Some(warning) => warning.count += count,
            None => warnings.push(Warning { span, message, count, example: example(), is_relayed }),
        }
    }

    /// Adds those that another process has gathered.
    pub fn extend(&self, warnings: Vec<Warning>) {
        for Warning { span, message, count, example, is_relayed } in warnings {
            self.add(span, message, count, is_relayed, || example);
        }
    }

    /// The warnings since the last call, in the order that they first arose.
    pub fn take(&self) -> Vec<Warning> {
        std::mem::take(&mut self.0.lock())
    }
}
