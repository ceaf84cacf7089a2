//! A Java `StoreFunc` as a storer: the rows of a job that has succeeded in, and its `OutputCommitter` led through
//! Hadoop's steps.

use std::num::NonZeroUsize;

use parking_lot::Mutex;
use pigiron_data::Field;
use pigiron_storage::{Batches, Delegated, Encoding, Place, Result, Rows, Shape, Store};

use super::{Code, described, with_rows};
use crate::{Lease, Message};

#[derive(Debug)]
pub(super) struct JavaStorer(pub Code);

impl Store for JavaStorer {
    fn encoding(&self) -> Encoding<'_> {
        Encoding::Delegated(self)
    }

    fn check(&self, _: Option<&[Field]>) -> Result<()> {
        self.0.ask(&self.0.request("store.describe")).map(drop)
    }
}

impl Delegated for JavaStorer {
    fn check(&self, place: &Place, schema: Option<&[Field]>) -> Result<()> {
        self.0.ask(&self.placed("store.check", place, schema)).map(drop)
    }

    fn store(&self, place: &Place, shape: &Shape, mut parts: Vec<Batches>, reduced: bool) -> Result<()> {
        let begun = self.0.ask(&self.placed("store.begin", place, shape.schema()))?;
        // Tasks that write files stay hidden until the job is committed. Any other output is whole or absent only if
        // it is one task's, and so one transaction.
        if !begun.flag("writes_files") {
            parts = vec![Box::new(parts.into_iter().flatten())];
        }
        let step = |op| self.0.request(op).with("plan", begun.get("plan").clone()).with("reduced", reduced);
        let written = self.run_tasks(&step("store.open"), shape, parts);
        let committed =
            written.and_then(|()| self.0.ask(&step("store.commit").with("schema", described(shape.schema()))));
        committed.map(drop).map_err(|failure| match self.0.pool.ask(&step("store.abort")) {
            Ok(_) => failure,
            Err(cause) => pigiron_storage::Error::Invalid(format!("{failure}\nand then could not clean up: {cause}")),
        })
    }
}

impl JavaStorer {
    fn placed(&self, op: &str, place: &Place, schema: Option<&[Field]>) -> Message {
        let request = self.0.request(op).with("schema", described(schema));
        request.with("folder", place.base.as_str()).with("location", place.location.as_str())
    }

    /// A task for each part, on all the cores. None starts after one has failed.
    fn run_tasks(&self, open: &Message, shape: &Shape, parts: Vec<Batches>) -> Result<()> {
        let threads = std::thread::available_parallelism().map_or(1, NonZeroUsize::get).min(parts.len());
        let waiting = Mutex::new(parts.into_iter().enumerate());
        let work = || {
            let run = |(task, rows)| self.run_task(&open.clone().with("task", task as i64), shape, rows);
            let done = std::iter::from_fn(|| waiting.lock().next()).try_for_each(run);
            done.inspect_err(|_| waiting.lock().by_ref().for_each(drop))
        };
        std::thread::scope(|scope| {
            let others: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
            let joined = |other: std::thread::ScopedJoinHandle<_>| {
                other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            let own = work();
            others.into_iter().map(joined).fold(own, Result::and)
        })
    }

    fn run_task(&self, open: &Message, shape: &Shape, rows: Batches) -> Result<()> {
        let failed = |failure| self.0.failed("", failure);
        let mut worker = self.0.pool.lease().map_err(failed)?;
        let opened = worker.ask(open).map_err(failed).and_then(|_| self.write(&mut worker, shape, rows));
        let closed = opened.and_then(|()| worker.ask(&Message::new("store.close")).map_err(failed));
        closed.map(drop).inspect_err(|_| {
            _ = worker.ask(&Message::new("store.abandon"));
            // A writer that was never closed may hold files, locks or a connection.
            worker.discard();
        })
    }

    fn write(&self, worker: &mut Lease, shape: &Shape, batches: Batches) -> Result<()> {
        for batch in batches {
            let (columns, count) = batch?;
            let rows = Rows { shape, columns: &columns, count };
            let written = worker.ask(&with_rows(Message::new("store.write"), rows)?);
            written.map_err(|failure| self.0.failed_to_store(rows, failure))?;
        }
        Ok(())
    }
}
