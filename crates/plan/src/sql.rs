//! The SQL operator as plans hold it: the query's text, and what is needed to plan it the same way again.

use std::sync::Arc;

use pigiron_data::{Field, Zone};
use pigiron_syntax::Span;
use serde::{Deserialize, Serialize};

use crate::{Aside, Column, Expr};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sql {
    pub query: Arc<Query>,
    pub columns: Vec<Column>,
    /// See [`QueryShape::is_serial`].
    pub is_serial: bool,
    /// The engine fills this in just before the query runs.
    pub forecast: Aside<Forecast>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Query {
    pub text: String,
    /// The aliases that it may read.
    pub tables: Vec<Table>,
    /// The zone of times that name none.
    pub zone: Zone,
    /// When the script started, in milliseconds since the epoch.
    pub started: i64,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Table {
    pub name: String,
    pub schema: Option<Vec<Field>>,
}

/// What a query gives, and what it reads.
#[derive(Clone, Debug)]
pub struct QueryShape {
    pub fields: Vec<Field>,
    /// One for each input of the operator.
    pub scans: Vec<TableScan>,
    /// Whether it must take its rows in their order on one thread, so that a sum rounds the same way each time.
    pub is_serial: bool,
}

/// One read of a table by a query.
#[derive(Clone, Debug)]
pub struct TableScan {
    /// The position in [`Query::tables`].
    pub table: usize,
    /// One for each of the table's fields, with the type that the field is cast to.
    pub columns: Vec<Column>,
    /// The query relies on these being tested.
    pub conditions: Vec<Expr>,
    /// The columns that the query takes, in order.
    pub wanted: Vec<Column>,
}

/// What the choice of a query's joins goes by.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Forecast {
    /// About how many rows each input has.
    pub rows: Vec<usize>,
    pub memory_limit: usize,
    /// Whether it runs on a cluster, where dealing rows out to threads would take a shuffle.
    pub is_on_cluster: bool,
}
