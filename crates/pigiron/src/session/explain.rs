//! The EXPLAIN command: chooses the relations, and prints or saves their jobs.

mod render;

use std::fs;

use pigiron_engine::Engine;
use pigiron_plan::RelationId;
use pigiron_storage::{redacted, resolve};
use pigiron_syntax::ast::{ExplainFormat, Inspect, Relation, Text};
use pigiron_syntax::{Diagnostic, Span};

use super::Session;
use crate::status::{Result, Stop, storage_error};

impl Session<'_> {
    pub(super) fn explain(&mut self, inspect: &Inspect, span: Span) -> Result<()> {
        let (render, extension): (render::Render, _) = match inspect.format {
            ExplainFormat::Text => (render::text, "text"),
            ExplainFormat::Dot => (render::dot, "dot"),
            ExplainFormat::Xml => return Err(Diagnostic::unsupported(span, "EXPLAIN with `-xml`").into()),
        };
        let analyze = inspect.analyze && !self.only_checks;
        let explain = |session: &mut Self| {
            let outputs = session.explained_outputs(inspect.relation.as_ref(), analyze, span)?;
            let explanation = session.watched(|session| {
                let engine = if analyze { session.engine()? } else { Engine::new(session.engine_config())? };
                Ok(engine.explain(session.scope.binder.dataflow(), &outputs, analyze))
            })?;
            Ok(redacted(&render(&explanation.map_err(|error| session.explained(error))?, session.reader.sources())))
        };
        let text = match &inspect.script {
            Some(script) => self.checking(|session| session.apart(script, explain))?,
            None => explain(self)?,
        };
        match &inspect.out {
            Some(out) => self.save(&text, out, "logical_plan", extension),
            None => self.console.print(text.as_bytes()),
        }
    }

    /// A relation, or else those of the pending STOREs, or else the last relation.
    fn explained_outputs(
        &mut self,
        relation: Option<&Relation>,
        will_run: bool,
        span: Span,
    ) -> Result<Vec<RelationId>> {
        // Like a DUMP, it may read what the STOREs above it write.
        if will_run && relation.is_some() && !self.only_checks {
            self.run_batch()?;
        }
        self.bind()?;
        Ok(match relation {
            None if !self.scope.pending.is_empty() => self.scope.pending.iter().map(|it| it.store.relation).collect(),
            _ => vec![self.scope.binder.relation(relation.unwrap_or(&Relation::Previous(span)))?],
        })
    }

    /// If `out` is a folder, the file's name is made of the stem, the time and the extension.
    pub(super) fn save(&self, text: &str, out: &Text, stem: &str, extension: &str) -> Result<()> {
        // It is saved locally, even where relative paths are on a cluster.
        let folder = if self.folder.starts_with('/') { &self.folder } else { "." };
        let mut path = resolve(folder, &out.value).map_err(|error| storage_error(error, out.span))?;
        if path.is_dir() {
            path.push(format!("{stem}-{}.{extension}", jiff::Timestamp::now().as_millisecond()));
        }
        fs::write(&path, text).map_err(|cause| Stop::io(out.span, format!("cannot write {}: {cause}", path.display())))
    }
}
