//! Conformance cases: small Pig Latin scripts with the answers that Apache Pig gave.
//!
//! A [`Case`] is read from TOML, a [`Runner`] turns it into an [`Outcome`], and [`Case::difference`] says how that
//! departs from the recorded answer. [`run_suite`] does so for a whole folder. Knows nothing of pigiron but its
//! command line; `conformance/README.md` describes the format.

mod case;
mod compare;
mod daemon;
mod folder;
mod parallel;
mod python;
mod runner;
mod suite;
mod write;

pub use case::{Case, Expect, parse_cases, read_cases};
pub use compare::Difference;
pub use daemon::{Daemon, wait_until};
pub use folder::Outcome;
pub use parallel::map_in_parallel;
pub use python::python_with;
pub use runner::Runner;
pub use suite::{FILTER_VARIABLE, Report, check_suite, run_suite};
