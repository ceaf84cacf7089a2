//! Runs a batch: pending STOREs in, committed outputs and reported failures out.

use std::path::PathBuf;

use pigiron_engine::{Engine, Run, Store};
use pigiron_plan::RelationId;
use pigiron_storage::{Access, Output, WrittenPart, resolve};
use pigiron_syntax::{Diagnostic, Span};

use super::order::waves;
use super::reach::reach;
use super::scope::Pending;
use super::{Session, Stored, Written, job};
use crate::Status;
use crate::files::check_not_above;
use crate::status::{Result, Stop, storage_error};

/// How the STOREs of a run have gone.
#[derive(Default)]
pub(super) struct Ledger {
    succeeded: usize,
    /// The first that failed.
    first_failure: Option<Span>,
    /// The outputs that should be there and are not.
    unwritten: Vec<Unwritten>,
}

struct Unwritten {
    path: PathBuf,
    number: usize,
    span: Span,
}

impl Ledger {
    pub fn status(&self) -> Status {
        match (self.first_failure, self.succeeded) {
            (None, _) => Status::Success,
            (Some(_), 0) => Status::Failure,
            (Some(_), _) => Status::PartialFailure,
        }
    }

    fn record(&mut self, Pending { store, path, number, .. }: &Pending, succeeded: bool) {
        // What the rest of the script waits for is a job's result, and its LOAD is in the same statement.
        let (path, number) = match &store.job {
            Some(job) => (&resolve(&job.result.base, &job.result.location).unwrap_or_default(), number - 1),
            None => (path, *number),
        };
        self.unwritten.retain(|unwritten| unwritten.path != *path);
        if succeeded {
            self.succeeded += usize::from(store.job.is_none());
        } else {
            self.first_failure.get_or_insert(store.span);
            self.unwritten.push(Unwritten { path: path.clone(), number, span: store.span });
        }
    }
}

/// Rows that are written aside and wait for their commit.
pub(super) type Staged = (Output, Vec<WrittenPart>);

/// A relation to print once the batch is stored, and how to print it.
pub(super) type Dump<'a, 's> = (RelationId, &'a mut dyn FnMut(&mut Session<'s>, &mut Run) -> Result<()>);

impl<'s> Session<'s> {
    pub(super) fn run_batch(&mut self) -> Result<()> {
        self.run_batch_then(None)
    }

    /// A DUMP that reads nothing that the batch writes runs with its last wave, and shares that wave's work.
    pub(super) fn run_batch_then(&mut self, dump: Option<Dump<'_, 's>>) -> Result<()> {
        self.bind_running_stores()?;
        self.run_stores(dump)
    }

    /// Binds the statements that have queued up. The STOREs above a LOAD run first if it infers a schema from their rows.
    pub(super) fn bind_running_stores(&mut self) -> Result<()> {
        loop {
            self.scope.loads.awaits_store = false;
            match self.bind() {
                Err(_) if self.scope.loads.awaits_store && !self.only_checks => self.run_stores(None)?,
                bound => return bound,
            }
        }
    }

    fn run_stores(&mut self, dump: Option<Dump<'_, 's>>) -> Result<()> {
        let batch = self.scope.take_batch(dump.as_ref().map(|(relation, _)| *relation));
        if batch.is_empty() && dump.is_none() {
            return Ok(());
        }
        self.watched(|session| session.run_waves(batch, dump))
    }

    fn run_waves(&mut self, batch: Vec<Pending>, mut dump: Option<Dump<'_, 's>>) -> Result<()> {
        let access = self.settings.access();
        check_outputs(&batch, &access).map_err(|error| self.explained(error))?;
        let engine = self.engine()?;
        let mut waves = waves(&batch, &self.scope, &access);
        let dumps_apart = dump.as_ref().is_some_and(|(relation, _)| {
            let sources = self.scope.binder.dataflow().sources(*relation);
            // With `--strict`, what a DUMP loses must not fail the STOREs above it.
            self.settings.is_strict()
                || waves.last().is_none_or(|wave| {
                    wave.iter()
                        .any(|store| sources.iter().any(|it| store.makes(it) || reach(it, &store.path).is_some()))
                })
        });
        waves.extend(dumps_apart.then(Vec::new));
        let ran = (waves.iter().enumerate()).try_for_each(|(position, wave)| {
            self.run_wave(&engine, wave, dump.take_if(|_| position + 1 == waves.len()))
        });
        self.registry.owner.interrupting(|| drop(engine));
        ran
    }

    /// Nothing is committed until all is written, so that no LOAD sees a change.
    fn run_wave(&mut self, engine: &Engine, wave: &[&Pending], dump: Option<Dump<'_, 's>>) -> Result<()> {
        let dumped = dump.as_ref().map(|(relation, _)| *relation);
        let (mut scope, later) = dumped.and_then(|dumped| self.stores_ahead(wave, dumped)).unzip();
        let (ready, fresh): (Vec<_>, Vec<_>) = wave.iter().copied().partition(|pending| self.ahead.has(pending));
        let running: Vec<_> = fresh.iter().copied().chain(later.iter().flatten()).collect();
        let relations: Vec<_> = running.iter().map(|pending| pending.store.relation).chain(dumped).collect();
        scope.iter_mut().for_each(|scope| std::mem::swap(scope, &mut self.scope));
        let mut run = self.start_run(engine, &relations, dumped);
        let staged = self.stage(&mut run, &running, dumped);
        scope.iter_mut().for_each(|scope| std::mem::swap(scope, &mut self.scope));
        let mut staged = staged?;
        if staged.iter().skip(fresh.len()).any(Result::is_err) {
            // It may have failed in work that it shares. It runs again in its own batch, and is reported there.
            drop((staged, run));
            return self.run_wave(engine, wave, dump);
        }
        for (pending, staged) in later.iter().flatten().zip(staged.split_off(fresh.len().min(staged.len()))) {
            staged.into_iter().for_each(|staged| self.ahead.keep(pending, staged));
        }
        let mut staged: Vec<_> = fresh.into_iter().zip(staged).collect();
        staged.extend(ready.into_iter().filter_map(|pending| Some((pending, Ok(self.ahead.take(pending)?)))));
        staged.sort_by_key(|(pending, _)| pending.number);
        let finished = self.finish_functions();
        let results =
            staged.into_iter().map(|(pending, staged)| (pending, staged.and_then(|it| finished.clone().map(|()| it))));
        let Some((_, print)) = dump else {
            let findings = self.finish_run(run);
            let settled = self.settle(findings);
            let refuse = |staged| settled.clone().map(|()| staged);
            return self.commit_all(results.map(|(pending, staged)| (pending, staged.and_then(refuse))).collect());
        };
        let ended = self.commit_all(results.collect()).and_then(|()| print(self, &mut run));
        let ended = ended.and(self.finish_functions().map_err(Stop::from));
        let findings = self.finish_run(run);
        let settled = self.settle(findings);
        ended.and(settled.map_err(|error| self.explained(error).into()))
    }

    fn finish_functions(&self) -> Result<(), Diagnostic> {
        let failed =
            |cause| Diagnostic::invalid(Span::default(), format!("a function failed as its job ended: {cause}"));
        self.registry.finish_job().map_err(failed)
    }

    /// With `-stop_on_failure`, the STOREs after one that cannot start are left out.
    fn stage(
        &self,
        run: &mut Run,
        wave: &[&Pending],
        dumped: Option<RelationId>,
    ) -> Result<Vec<Result<Staged, Diagnostic>>> {
        let mut outputs = Vec::new();
        for Pending { store, storer, .. } in wave {
            let located = |error| storage_error(error, store.span);
            let storer = storer.clone().with_compression(self.settings.compression().map_err(located)?);
            let checked = self.check_not_spoiled(store.relation).and_then(|()| run.check_inputs(store.relation));
            let place = self.settings.access().place(&store.base, &store.location);
            let begin = || Output::begin(&place, &storer.with_own_setting(|key| self.settings.get(key))?);
            outputs.push(checked.and_then(|()| begin().map_err(located)));
            if self.settings.stops_on_failure() && outputs.iter().any(Result::is_err) {
                break;
            }
        }
        let begun = wave.iter().zip(&outputs).filter_map(|(pending, output)| Some((pending, output.as_ref().ok()?)));
        let stores: Vec<_> = begun.map(|(pending, files)| Store { output: pending.store.relation, files }).collect();
        let mut written = run.store(&stores, dumped.filter(|_| !stores.is_empty())).into_iter();
        Ok(outputs.into_iter().map(|output| Ok((output?, written.next().unwrap_or(Ok(Vec::new()))?))).collect())
    }

    fn commit_all(&mut self, mut results: Vec<(&Pending, Result<Staged, Diagnostic>)>) -> Result<()> {
        // Failures are recorded first, since they forbid replacing old data.
        results.sort_by_key(|(_, staged)| staged.is_ok());
        let mut failures: Vec<(Diagnostic, Vec<String>)> = Vec::new();
        for (pending, staged) in results {
            let written = staged.as_ref().ok().map(|(_, parts)| Written::of(parts));
            let committed = staged.and_then(|staged| self.commit(pending, staged)).and_then(|()| self.run_job(pending));
            let written = written.filter(|_| committed.is_ok());
            self.stored.extend(pending.store.job.is_none().then(|| Stored::new(pending, written)));
            self.ledger.record(pending, committed.is_ok());
            let Err(error) = committed else { continue };
            let path = match &pending.store.job {
                Some(job) => job.result.location.clone(),
                None => pending.path.display().to_string(),
            };
            match failures.iter_mut().find(|(seen, _)| *seen == error) {
                Some((_, paths)) => paths.push(path),
                None => failures.push((error, vec![path])),
            }
        }
        let stops = !failures.is_empty() && self.settings.stops_on_failure();
        for (error, paths) in failures {
            self.report(&self.explained(error).note(format!("not written: {}", paths.join(", "))));
        }
        if stops {
            let message = "the script stops at the first failure, as `-stop_on_failure` asks";
            return Err(Diagnostic::invalid(Span::default(), message).into());
        }
        Ok(())
    }

    fn commit(&self, pending: &Pending, (output, parts): Staged) -> Result<(), Diagnostic> {
        let Pending { store, storer, schema, .. } = pending;
        if storer.overwrites() && pending.is_taken(&self.settings.access()) {
            self.check_may_destroy(store.span, "replaced").map_err(|stop| stop.diagnostic)?;
        }
        let files = self.scope.binder.dataflow()[store.relation].part_files;
        output
            .commit(parts, files.reduced, files.count, schema.as_deref())
            .map_err(|error| storage_error(error, store.span))
    }

    fn run_job(&mut self, pending: &Pending) -> Result<(), Diagnostic> {
        let Some(job) = &pending.store.job else { return Ok(()) };
        job::run(job).map(|()| _ = self.scope.finished_jobs.insert(job.jar.span))
    }

    /// Fails if a LOAD is meant to see the output of a STORE that failed. A glob would quietly read the rest without it.
    pub(super) fn check_not_spoiled(&self, relation: RelationId) -> Result<(), Diagnostic> {
        for Unwritten { path, number, span } in &self.ledger.unwritten {
            let mut sources = self.scope.binder.dataflow().sources(relation).into_iter();
            if let Some(source) = sources.find(|it| self.scope.loads.follows(it, *number) && reach(it, path).is_some())
            {
                let message = format!("this LOAD needs {}, which was not written", path.display());
                return Err(Diagnostic::invalid(source.span, message).related(*span, "this STORE failed"));
            }
        }
        Ok(())
    }

    /// Scripts often replace their input with their output, which after a failure would destroy the only copy.
    pub(super) fn check_may_destroy(&self, span: Span, fate: &str) -> Result<()> {
        self.ledger.first_failure.map_or(Ok(()), |failure| {
            let message = format!("nothing is {fate} after a failure, as it may be the only copy of the data");
            let diagnostic = Diagnostic::invalid(span, message).related(failure, "this STORE failed");
            Err(Stop { diagnostic, status: self.ledger.status() })
        })
    }
}

/// Pig checks every output before it starts any job.
fn check_outputs(batch: &[Pending], access: &Access) -> Result<(), Diagnostic> {
    for (position, Pending { store, path, storer, schema, .. }) in batch.iter().enumerate() {
        Output::check(&access.place(&store.base, &store.location), storer, schema.as_deref())
            .map_err(|error| storage_error(error, store.span))?;
        if storer.overwrites() {
            check_not_above(access, &store.base, path)
                .map_err(|error| Diagnostic::invalid(store.span, error.to_string()))?;
        }
        // A location that only its storer understands may well be shared, as by two STOREs into one database.
        let clashes = |earlier: &&Pending| earlier.path.starts_with(path) && storer.delegated().is_none();
        if let Some(earlier) = batch[..position].iter().find(clashes) {
            let message = format!("two STOREs write to {}", path.display());
            return Err(Diagnostic::invalid(store.span, message).related(earlier.store.span, "the first is here"));
        }
    }
    Ok(())
}
