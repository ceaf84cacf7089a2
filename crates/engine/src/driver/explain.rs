//! EXPLAIN, which plans the outputs, and EXPLAIN ANALYZE, which also runs them and throws their rows away.

use std::collections::BTreeSet;
use std::sync::Arc;

use pigiron_plan::RelationId;
use pigiron_plan::rewrite::RULES;
use pigiron_syntax::Diagnostic;

use super::Run;
use super::outputs::Sink;
use crate::explanation::{Explanation, Purpose, Recorder};

impl Run<'_> {
    /// The jobs that are known before anything runs. Joins add more.
    pub(crate) fn explain(&self, outputs: &[RelationId]) -> Explanation {
        let mut recorder = self.new_recorder();
        let plans: Vec<_> = outputs.iter().filter_map(|output| self.schedule.outputs.get(output)).collect();
        for relation in plans.iter().flat_map(|plan| self.kept_below(plan)).collect::<BTreeSet<_>>() {
            recorder.add_job(&self.schedule.kept[&relation].plan, Purpose::Shared);
            recorder.name_result(relation);
        }
        plans.into_iter().for_each(|plan| recorder.add_job(plan, Purpose::Output));
        self.explanation(recorder)
    }

    pub(crate) fn analyze(&mut self, outputs: &[RelationId]) -> Result<Explanation, Diagnostic> {
        self.recorder = Some(self.new_recorder());
        let sinks: Vec<_> = outputs.iter().map(|&output| (output, Sink::Discard)).collect();
        let results = self.run_outputs(&sinks, None);
        let recorder = self.recorder.take().unwrap_or_else(|| self.new_recorder());
        results.into_iter().try_for_each(|result| result.map(drop))?;
        Ok(self.explanation(recorder))
    }

    fn new_recorder(&self) -> Recorder {
        Recorder::new(Arc::clone(self.engine.tasks.memory_pool()))
    }

    pub(super) fn explanation(&self, recorder: Recorder) -> Explanation {
        let notes = self.engine.rewriter.take_notes();
        let rewrites = RULES.iter().filter(|rule| notes.iter().any(|(name, _)| *name == rule.name)).collect();
        Explanation { jobs: recorder.into_jobs(), rewrites, notes }
    }
}
