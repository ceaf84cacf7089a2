//! The typed plan of a script, and the rewrites on it. Knows nothing of script text, DataFusion or I/O.
//!
//! A [`Dataflow`] has one small [`Plan`] for each relation, whose leaves are LOADs or uses of earlier relations. The
//! same operators describe what a nested block does to a bag.

mod command;
mod dataflow;
mod expand;
mod expr;
mod field;
mod join_graph;
mod op;
mod print;
pub mod rewrite;
mod schedule;
mod sql;
mod tree;

pub use command::{Channel, Command, Feed};
pub use dataflow::{Dataflow, PartFiles, Relation, RelationId};
pub use expr::{Aggregate, Arithmetic, Comparison, Expr, Kind, Reduction, Trim};
pub use field::{Aside, Column, FieldId, FieldSet};
pub use join_graph::JoinGraph;
pub use op::{FuncSpec, Group, JoinKind, Op, Part, Pick, Presence, Side, SortKey, Source};
pub use pigiron_functions::{Reducer, Steps};
pub use print::Line;
pub use schedule::Schedule;
pub use sql::{Forecast, Query, QueryShape, Sql, Table, TableScan};
pub use tree::{Origin, Plan};
