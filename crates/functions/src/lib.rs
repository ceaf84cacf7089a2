//! Pig's built-in functions. Each is declared once, as a [`Function`]: its names, its manual entry, and how a call
//! binds to argument types and an Arrow kernel. Knows nothing of plans or DataFusion.

mod aggregate;
mod binding;
mod bloom;
mod builtin;
mod call;
mod collection;
mod datafu;
mod datetime;
mod fold;
mod format;
mod function;
pub mod json;
mod math;
pub mod pattern;
mod piggybank;
mod registry;
pub mod support;
mod text;
mod user;
mod utility;

pub use binding::{Batch, Binding, Body, Finish, Kernel, Reducer, Top, Warned};
pub use call::{Argument, Call, CallSite};
pub use fold::{Feed, Fold, Partial, Parts, Steps, Streaming, bags_of_states};
pub use function::Function;
pub use registry::{Topic, find, topics};
pub use text::java::to_string as java_text;
pub use user::{Directory, FuncSpec, Home, note_refusal, provide, take_refusal};
pub use utility::with_random_seed;
