//! Small example data for a plan, run on the ordinary engine. Knows nothing of the terminal.
//!
//! The examples are a few rows for each LOAD, and a [`trace`] runs the script on them. For each [`goal`] that the trace
//! does not show, [`seek`] finds many rows, [`propose`] picks a few of them, and [`choose`] keeps the best.

mod budget;
mod choose;
mod conditions;
mod files;
mod goal;
mod illustration;
mod invent;
mod lineage;
mod never;
mod present;
mod propose;
mod prune;
mod run;
mod script;
mod seek;
mod trace;

pub use illustration::{Behaviour, Illustration, Measures, Row, RowId, Step};
use pigiron_engine::{CancellationToken, Config, Engine};
use pigiron_plan::{Dataflow, RelationId};
use pigiron_syntax::Diagnostic;

use crate::files::Files;
use crate::script::Script;
use crate::trace::{Trace, Tracer};

/// How many of the first rows of each LOAD are tried before any search.
const SAMPLE_ROWS: usize = 100;

pub struct Illustrator {
    /// Reads files, with all the rewrites.
    searching: Engine,
    /// Runs each operator on the examples as it is written.
    tracing: Engine,
    cancel: CancellationToken,
}

impl Illustrator {
    pub fn new(config: Config) -> Result<Self, Diagnostic> {
        let config = Config { measures: false, progress: None, ..config };
        let as_written = Config { threads: 1, disabled_rewrites: vec!["All".to_owned()], ..config.clone() };
        Ok(Self { cancel: config.cancel.clone(), searching: Engine::new(config)?, tracing: Engine::new(as_written)? })
    }

    /// Examples for the outputs, and for all that they depend on. What goes wrong in a step is a note on that step.
    pub fn illustrate(&self, dataflow: &Dataflow, outputs: &[RelationId]) -> Illustration {
        let script = Script::new(dataflow, outputs);
        let files = Files::new(&self.searching, &script);
        let tracer = Tracer::new(&self.tracing, &script, &self.cancel);
        let sample = tracer.with(&Trace::empty(&script), &files.first_rows(SAMPLE_ROWS));
        present::present(&script, &choose::examples(&files, &tracer, &sample), &sample, &files)
    }
}
