//! What ILLUSTRATE gives: plain data, for a terminal or a page to draw.

use pigiron_data::{Field, Value};
use pigiron_plan::RelationId;
use pigiron_syntax::Span;

/// A few example rows, and their way through a script.
#[derive(Clone, Debug)]
pub struct Illustration {
    /// In the script's order, so a step's inputs come before it.
    pub steps: Vec<Step>,
    pub measures: Measures,
}

/// One relation, with the rows that it has when the script runs on the examples alone.
#[derive(Clone, Debug)]
pub struct Step {
    pub relation: RelationId,
    /// An operator in parentheses has none.
    pub alias: Option<String>,
    /// Such as `FILTER`.
    pub operator: &'static str,
    /// Of the statement.
    pub span: Span,
    /// If it is unknown, rows may differ in width.
    pub schema: Option<Vec<Field>>,
    /// Positions among the steps, those that it reads as scalars included.
    pub inputs: Vec<usize>,
    pub rows: Vec<Row>,
    /// All that the operator can do to a row, whether or not the examples show it.
    pub behaviours: Vec<Behaviour>,
    /// Whole sentences.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Row {
    pub values: Vec<Value>,
    /// Whether it is a LOAD's row that is not in the files, or comes from one.
    pub made_up: bool,
    /// The rows of the step's inputs that it comes from.
    pub parents: Vec<RowId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RowId {
    pub step: usize,
    pub row: usize,
}

#[derive(Clone, Debug)]
pub struct Behaviour {
    /// Such as "a row fails".
    pub name: String,
    /// Rows of the step, or those of an input that it drops. None if the examples do not show it.
    pub shown_by: Vec<RowId>,
    /// False if no data could show it. It then does not count, and a note gives the reason.
    pub is_possible: bool,
}

/// Each is between 0 and 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measures {
    /// The share of all the steps' rows that are not made up.
    pub realism: f64,
    /// The share of behaviours that are shown.
    pub completeness: f64,
    /// The mean, over the steps, of behaviours for each row.
    pub conciseness: f64,
}
