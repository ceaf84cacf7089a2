//! What surrounds a job: its engine can be cancelled, and a person at a terminal sees how it is going.

use std::sync::Arc;

use pigiron_engine::Config;

use super::Session;
use crate::console::Meter;
use crate::status::Result;

impl Session<'_> {
    pub(super) fn engine_config(&self) -> Config {
        let progress = self.console.meter.as_ref().map(|meter| Arc::clone(&meter.progress));
        Config { cancel: self.console.rows.cancel.clone(), progress, ..self.settings.for_engine() }
    }

    /// Does a job with a meter, unless it is a part of one that has a meter already.
    pub(super) fn watched<T>(&mut self, job: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if !self.console.shows_progress || self.console.meter.is_some() {
            return job(self);
        }
        let (slow, before) = (self.settings.slow(), self.stored.len());
        self.console.meter = Some(Meter::start(slow));
        let result = job(self);
        let stored: Vec<_> = self.stored[before..].iter().filter_map(|store| store.written).collect();
        let is_news = |meter: &Meter| {
            let has_output = !stored.is_empty() || meter.dumped.is_some();
            let is_awaited = self.scope.is_interactive && !(stored.is_empty() && meter.reused.is_empty());
            result.is_ok() && has_output && (is_awaited || meter.elapsed() >= slow)
        };
        if let Some(summary) = self.console.meter.take().filter(is_news).map(|meter| meter.summary(&stored)) {
            self.console.remark(&summary);
        }
        result
    }
}
