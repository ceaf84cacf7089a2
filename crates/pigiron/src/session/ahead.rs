//! A DUMP ends a batch, but the STOREs after it may read the same files. Those that nothing before them can affect are
//! written aside along with it, on its scans, and wait there for the batch that they belong to.

use std::collections::VecDeque;

use pigiron_plan::{Kind, Op, RelationId};
use pigiron_syntax::ast::{Statement, StatementKind};
use pigiron_syntax::{Result, Script};

use super::Session;
use super::batch::Staged;
use super::reach::reaches_by_any_name;
use super::scope::{Pending, Scope};
use crate::host::LocalHost;

/// What the reader has given before its turn.
pub(super) type Peeked = VecDeque<Result<Option<Statement>>>;

#[derive(Default)]
pub(super) struct Ahead {
    /// The statements between the DUMP in hand and the next command.
    statements: Vec<Statement>,
    /// By the numbers that their statements are going to have.
    staged: Vec<(usize, Staged)>,
}

impl Ahead {
    pub fn keep(&mut self, pending: &Pending, staged: Staged) {
        self.staged.push((pending.number, staged));
    }

    pub fn has(&self, pending: &Pending) -> bool {
        self.staged.iter().any(|(number, _)| *number == pending.number)
    }

    pub fn take(&mut self, pending: &Pending) -> Option<Staged> {
        self.staged.extract_if(.., |(number, _)| *number == pending.number).next().map(|(_, staged)| staged)
    }
}

impl Session<'_> {
    /// Reads up to the next statement that does more than queue up.
    pub(super) fn peek(&mut self, script: &mut Script, peeked: &mut Peeked) {
        self.ahead.statements.clear();
        loop {
            peeked.push_back(self.reader.next_statement(script, &mut LocalHost(&self.settings)));
            let Some(Ok(Some(statement))) = peeked.back() else { return };
            if matches!(statement.kind, StatementKind::Command(_) | StatementKind::Register { .. }) {
                return;
            }
            self.ahead.statements.push(statement.clone());
        }
    }

    /// The STOREs that can run along with the wave and its DUMP, and a scope that has their relations too. They are
    /// given only once.
    pub(super) fn stores_ahead(&mut self, wave: &[&Pending], dumped: RelationId) -> Option<(Scope, Vec<Pending>)> {
        let (statements, access) = (std::mem::take(&mut self.ahead.statements), self.settings.access());
        let has_store = statements.iter().any(|statement| matches!(statement.kind, StatementKind::Store(_)));
        let settings = &self.settings;
        if !has_store || !settings.batches_stores() || settings.is_strict() || settings.stops_on_failure() {
            return None;
        }
        let mut scope = self.scope.continuation();
        statements.into_iter().zip(self.queued + 1..).for_each(|(it, number)| scope.queue(it, number, &self.folder));
        // A mistake is reported when its turn comes.
        scope.bind(self.scope.binder.settings.clone(), &access).ok()?;
        let (stores, dataflow) = (scope.take_batch(None), scope.binder.dataflow());
        let outputs = || wave.iter().copied().chain(&stores);
        if outputs().any(|pending| pending.store.job.is_some()) {
            return None;
        }
        let relations = wave.iter().map(|pending| pending.store.relation).chain([dumped]);
        let has_users_code =
            |relation| !dataflow.find(relation, |op| may_read_other_files(op).then_some(op)).is_empty();
        // It could write files as well, or be run twice.
        if relations.clone().any(has_users_code) || wave.iter().any(|pending| pending.store.storer.home.is_some()) {
            return None;
        }
        let scanned: Vec<_> = relations.flat_map(|relation| dataflow.sources(relation)).collect();
        let can_run = |Pending { store, path, number, .. }: &&Pending| {
            let sources = dataflow.sources(store.relation);
            let overlaps = |other: &Pending| other.path.starts_with(path) || path.starts_with(&other.path);
            store.storer.home.is_none()
                && !has_users_code(store.relation)
                && sources.iter().any(|source| scanned.iter().any(|other| other.reads_as(source)))
                && outputs().all(|other| sources.iter().all(|source| !reaches_by_any_name(source, &other.path)))
                && outputs().all(|other| other.number == *number || !overlaps(other))
                && scanned.iter().all(|source| !reaches_by_any_name(source, path))
        };
        let stores: Vec<_> = stores.iter().filter(can_run).cloned().collect();
        (!stores.is_empty()).then_some((scope, stores))
    }
}

/// A script may count on a DUMP to store such a file first. A built-in function is told of one in its DEFINE.
pub(super) fn may_read_other_files(op: &Op) -> bool {
    let may_read = |kind: &Kind| matches!(kind, Kind::Call(call) if call.site().home.is_some() || !call.site().constructor.is_empty());
    match op {
        Op::Stream { .. } => true,
        Op::Load { source, .. } => source.loader.home.is_some(),
        _ => op.exprs().into_iter().any(|expr| expr.any(&mut |expr| may_read(&expr.kind))),
    }
}
