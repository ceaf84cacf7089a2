//! What a person types at the shell's prompt in; the same work as for a script out, but with no STORE left waiting.

use pigiron_plan::{Expr, Kind};

use super::reuse::below;
use super::{Session, now};
use crate::{Status, Vocabulary};

/// What messages call the typed text.
const NAME: &str = "<grunt>";

impl Session<'_> {
    /// Runs what has been typed, up to its first error. `None` if it says `quit`.
    ///
    /// From the first such call on, as in Pig's interactive mode, each STORE runs at once unless `exec` has read it.
    /// The rows of a slow DUMP are saved, and later jobs read them for as long as nothing that they depend on changes.
    pub fn enter(&mut self, text: &str) -> Option<Status> {
        (self.scope.is_interactive, self.quit, self.started) = (true, None, now());
        if self.reads_the_clock() {
            self.scope.unbind();
            _ = self.run(NAME, "");
        }
        let status = self.run(NAME, text);
        // In a script that is run, `quit` ends only that script.
        let quit = self.quit.and_then(|span| self.reader.sources().location(span));
        quit.is_none_or(|place| place.file != NAME).then_some(status)
    }

    /// All that can be typed next.
    pub fn vocabulary(&self) -> Vocabulary {
        let binder = &self.scope.binder;
        let schema = |(alias, id): (&str, _)| (alias.to_owned(), binder.dataflow()[id].schema.clone());
        Vocabulary {
            reader: self.reader.for_another_script(),
            folder: self.folder.clone(),
            relations: binder.aliases().into_iter().map(schema).collect(),
            functions: binder.own_functions().into_iter().map(|(name, _)| name).collect(),
            settings: self.settings.known_keys().map(str::to_owned).collect(),
        }
    }

    /// In Pig each job has a time of its own, while here a statement gets the time when it is bound.
    fn reads_the_clock(&self) -> bool {
        let is_clock =
            |expr: &Expr| matches!(&expr.kind, Kind::Call(call) if call.site().name.ends_with("CurrentTime"));
        let binder = &self.scope.binder;
        let plans = below(binder.dataflow(), binder.aliases().into_iter().map(|(_, id)| id));
        plans.flat_map(|plan| plan.all_exprs()).any(|expr| expr.any(&mut |expr| is_clock(expr)))
    }
}
