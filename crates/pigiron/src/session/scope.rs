//! The statements of one script: they go in as they are read, and come out as relations and pending STOREs.

use std::path::PathBuf;

use pigiron_bind::{Binder, Settings, Store};
use pigiron_data::Field;
use pigiron_storage::{Access, Storer, resolve};
use pigiron_syntax::ast::{Statement, StatementKind};
use pigiron_syntax::{Result, Span};

use super::catalog::{FileCatalog, Loads};
use crate::status::storage_error;

/// A STORE that waits for its batch.
pub(super) struct Pending {
    pub store: Store,
    pub schema: Option<Vec<Field>>,
    pub path: PathBuf,
    pub storer: Storer,
    /// Its statement's place among all those of the session.
    pub number: usize,
}

impl Pending {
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
    statements: Vec<Queued>,
    /// How many of the statements the binder has seen.
    bound: usize,
    /// How many of the statements belong to batches that are over.
    past: usize,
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
        Self { statements: self.statements.iter().filter(is_definition).cloned().collect(), ..Self::default() }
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
            self.binder = Binder::default();
            self.pending.clear();
            self.bound = 0;
        }
        self.binder.settings = settings;
        while let Some(Queued { statement, number, folder }) = self.statements.get(self.bound) {
            self.binder.settings.base.clone_from(folder);
            let catalog = &mut FileCatalog { loads: &mut self.loads, pending: &self.pending, number: *number, access };
            let stores = self.binder.bind(statement, catalog)?;
            for store in stores.into_iter().filter(|_| self.bound >= self.past) {
                self.pending.push(pending(store, *number, &self.binder)?);
            }
            self.bound += 1;
        }
        Ok(())
    }

    /// The STOREs that have been bound since the last batch.
    pub fn take_batch(&mut self) -> Vec<Pending> {
        self.past = self.bound;
        std::mem::take(&mut self.pending)
    }

    /// Forgets the pending STOREs, and any statement that has failed to bind or follows one.
    pub fn abandon_batch(&mut self) {
        self.statements.truncate(self.bound);
        self.take_batch();
    }
}

fn pending(store: Store, number: usize, binder: &Binder) -> Result<Pending> {
    let failed = |error| storage_error(error, store.span);
    Ok(Pending {
        schema: binder.dataflow()[store.relation].schema.clone(),
        path: resolve(&store.base, &store.location).map_err(failed)?,
        storer: Storer::of(&store.storer).map_err(failed)?,
        store,
        number,
    })
}
