//! The statements of one script: they go in as they are read, and come out as relations and pending STOREs.

use std::collections::HashSet;
use std::path::PathBuf;

use pigiron_bind::{Binder, Job, Settings, Store};
use pigiron_data::Field;
use pigiron_plan::{RelationId, Source};
use pigiron_storage::{Access, Storer, resolve};
use pigiron_syntax::ast::{Name, Statement, StatementKind};
use pigiron_syntax::{Result, Span};

use super::catalog::{FileCatalog, Loads};
use crate::status::storage_error;

/// A STORE that waits for its batch.
#[derive(Clone)]
pub(super) struct Pending {
    pub store: Store,
    pub schema: Option<Vec<Field>>,
    pub path: PathBuf,
    pub storer: Storer,
    /// Its statement's place among all those of the session.
    pub number: usize,
}

impl Pending {
    /// Whether it is the STORE of a MAPREDUCE, and this is the LOAD.
    pub fn makes(&self, source: &Source) -> bool {
        self.store.job.as_ref().is_some_and(|job| *job.result == *source)
    }

    /// Whether something is in the output's place, or may be.
    pub fn is_taken(&self, access: &Access) -> bool {
        !matches!(access.status(&self.path), Ok(None))
    }
}

#[derive(Clone)]
struct Queued {
    statement: Statement,
    number: usize,
    folder: String,
}

#[derive(Default)]
pub(super) struct Scope {
    pub binder: Binder,
    pub loads: Loads,
    pub pending: Vec<Pending>,
    /// Whether its statements are typed at the shell's prompt.
    pub is_interactive: bool,
    /// The STOREs of MAPREDUCE statements, each of which joins the first batch that needs it.
    jobs: Vec<Pending>,
    /// Where the jars of the jobs that have succeeded are named.
    pub finished_jobs: HashSet<Span>,
    statements: Vec<Queued>,
    /// How many of the statements the binder has seen.
    bound: usize,
    /// How many of the statements belong to batches that are over.
    past: usize,
}

impl Drop for Scope {
    fn drop(&mut self) {
        super::drop_deep((std::mem::take(&mut self.binder), std::mem::take(&mut self.statements)));
    }
}

impl Scope {
    /// The scope of a script that this one executes, which sees what DEFINE and REGISTER have named but no aliases.
    pub fn nested(&self) -> Self {
        let is_definition = |queued: &&Queued| {
            matches!(
                queued.statement.kind,
                StatementKind::DefineFunction { .. }
                    | StatementKind::DefineCommand { .. }
                    | StatementKind::Register { .. }
            )
        };
        let mut nested = Self::default();
        nested.statements.extend(self.statements.iter().filter(is_definition).cloned());
        nested
    }

    /// A scope in which later statements can be bound without a trace in this one. All of this one's are bound.
    pub fn continuation(&self) -> Self {
        let mut later = Self::default();
        (later.binder, later.loads, later.jobs) = (self.binder.clone(), self.loads.clone(), self.jobs.clone());
        later
    }

    pub fn queue(&mut self, statement: Statement, number: usize, folder: &str) {
        self.statements.push(Queued { statement, number, folder: folder.to_owned() });
    }

    pub fn history(&self) -> impl Iterator<Item = Span> {
        self.statements.iter().map(|queued| queued.statement.span)
    }

    /// Pig reads all of a script's statements afresh for each batch, so a SET also reaches those above it.
    pub fn bind(&mut self, settings: Settings, access: &Access) -> Result<()> {
        let meaning = |of: &Settings| {
            (of.zone, of.default_parallel, of.import_packages.clone(), of.storage.clone(), of.loader_arguments.clone())
        };
        if meaning(&self.binder.settings) != meaning(&settings) {
            self.unbind();
        }
        self.binder.settings = settings;
        while let Some(Queued { statement, number, folder }) = self.statements.get(self.bound) {
            self.binder.settings.base.clone_from(folder);
            let catalog = &mut FileCatalog { loads: &mut self.loads, pending: &self.pending, number: *number, access };
            let stores = self.binder.bind(statement, catalog)?;
            for store in stores.into_iter().filter(|store| self.bound >= self.past || store.job.is_some()) {
                let list = if store.job.is_some() { &mut self.jobs } else { &mut self.pending };
                list.push(pending(store, *number, &self.binder)?);
            }
            self.bound += 1;
        }
        Ok(())
    }

    /// Has all the statements bound again, the next time that any is.
    pub fn unbind(&mut self) {
        self.binder = Binder::default();
        self.pending.clear();
        self.jobs.clear();
        self.bound = 0;
    }

    /// The STOREs that have been bound since the last batch, and the jobs that they or the `dumped` relation need.
    pub fn take_batch(&mut self, dumped: Option<RelationId>) -> Vec<Pending> {
        self.past = self.bound;
        let mut batch = std::mem::take(&mut self.pending);
        let is_finished = |job: &Job| self.finished_jobs.contains(&job.jar.span);
        for job in self.jobs.iter().rev().filter(|pending| !pending.store.job.as_ref().is_some_and(is_finished)) {
            let wanted = batch.iter().map(|pending| pending.store.relation).chain(dumped);
            if wanted.flat_map(|relation| self.binder.dataflow().sources(relation)).any(|source| job.makes(source)) {
                batch.insert(batch.partition_point(|pending| pending.number < job.number), job.clone());
            }
        }
        batch
    }

    /// Forgets the pending STOREs, and any statement that has failed to bind or follows one.
    pub fn abandon_batch(&mut self) {
        self.statements.truncate(self.bound);
        self.take_batch(None);
    }
}

/// The aliases that a statement defines.
pub(super) fn aliases(statement: &Statement) -> Vec<&Name> {
    match &statement.kind {
        StatementKind::Assign { alias, .. } => alias.iter().collect(),
        StatementKind::Realias { alias, .. } => vec![alias],
        StatementKind::Split(split) => {
            split.branches.iter().map(|it| &it.alias).chain(split.otherwise.iter().map(|it| &it.alias)).collect()
        }
        _ => Vec::new(),
    }
}

pub(super) fn pending(store: Store, number: usize, binder: &Binder) -> Result<Pending> {
    let failed = |error| storage_error(error, store.span);
    Ok(Pending {
        schema: binder.dataflow()[store.relation].schema.clone(),
        path: resolve(&store.base, &store.location).map_err(failed)?,
        storer: Storer::of(&store.storer).map_err(failed)?,
        store,
        number,
    })
}
