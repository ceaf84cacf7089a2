//! The ILLUSTRATE command: chooses the relations, and prints or saves their example rows. It runs no STORE.

mod render;

use pigiron_illustrate::{Illustration, Illustrator};
use pigiron_plan::RelationId;
use pigiron_syntax::Span;
use pigiron_syntax::ast::{Inspect, Relation};

use super::{Session, cancelled};
use crate::page;
use crate::status::Result;
use crate::table::Look;

impl Session<'_> {
    pub(super) fn illustrate(&mut self, inspect: &Inspect, span: Span) -> Result<()> {
        let illustrate = |session: &mut Self| {
            let outputs = session.illustrated_outputs(inspect, span)?;
            session.examples(&outputs)
        };
        let illustration = match &inspect.script {
            Some(script) => self.checking(|session| session.apart(script, illustrate))?,
            None => illustrate(self)?,
        };
        let sources = self.reader.sources();
        match &inspect.out {
            Some(out) if [".html", ".htm"].iter().any(|ending| out.value.to_lowercase().ends_with(ending)) => {
                self.save(&page::of_illustration(&illustration, sources), out, "illustration", "html")
            }
            Some(out) => self.save(&render::text(&illustration, sources, Look::default()), out, "illustration", "text"),
            None => {
                let text = render::text(&illustration, sources, self.console.look());
                self.console.print(text.as_bytes())
            }
        }
    }

    /// A relation, or else all those of a script, or else the last one.
    fn illustrated_outputs(&mut self, inspect: &Inspect, span: Span) -> Result<Vec<RelationId>> {
        self.bind()?;
        let (binder, stored) = (&self.scope.binder, self.scope.pending.iter().map(|pending| pending.store.relation));
        let all: Vec<_> = binder.aliases().into_iter().map(|(_, relation)| relation).chain(stored).collect();
        Ok(match &inspect.relation {
            None if inspect.script.is_some() && !all.is_empty() => all,
            relation => vec![binder.relation(relation.as_ref().unwrap_or(&Relation::Previous(span)))?],
        })
    }

    fn examples(&mut self, outputs: &[RelationId]) -> Result<Illustration> {
        let illustrator = Illustrator::new(self.engine_config())?;
        let illustration = illustrator.illustrate(self.scope.binder.dataflow(), outputs);
        self.registry.owner.interrupting(|| drop(illustrator));
        // A function that cannot end its job has given its examples all the same.
        _ = self.registry.finish_job();
        if self.is_cancelled() { Err(cancelled().into()) } else { Ok(illustration) }
    }
}
