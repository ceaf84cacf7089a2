//! Resolves names and checks types: statements in, a typed [`pigiron_plan::Dataflow`] out.
//! Does no I/O; what only files can tell arrives through a [`Catalog`].
//!
//! A [`Binder`] keeps a session's aliases and definitions. Each statement reads its inputs as `Rows`, a plan with the
//! schema of what it gives; `operator` puts operators on top, and `expr` binds their expressions in a `Scope`.
//! `types` has Pig's rules for declaring, casting and combining types.

mod binder;
mod catalog;
mod context;
mod definitions;
mod expr;
mod names;
mod operator;
mod row;
mod types;

pub use binder::{Binder, Job, Settings, StorageSettings, Store};
pub use catalog::{Catalog, StoredSchema};
pub use types::{result_fields, written_fields};
