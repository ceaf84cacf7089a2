//! The one evaluator: typed expressions and Arrow columns in, Arrow columns out. Knows nothing of DataFusion.
//!
//! [`evaluate`] and [`select`] run an expression on a batch of [`Rows`], nested plans included. The engine's own
//! operators share two parts of that work: an [`Accumulator`] folds groups, and a [`Flattening`] unnests bags.

mod accumulate;
mod branch;
mod evaluate;
mod flatten;
mod kernel;
mod nested;
mod report;
mod rows;

pub use accumulate::{Accumulator, accumulator, streaming_accumulator, trimming_accumulator};
pub use evaluate::{constant, evaluate, select};
pub use flatten::Flattening;
pub use nested::sorted_order;
pub use report::{EvalError, Warning, Warnings};
pub use rows::Rows;
