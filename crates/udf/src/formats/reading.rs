//! What the loaders of both languages share: a scan's columns as a request, and a worker's replies as rows.

use pigiron_data::{Field, Value};
use pigiron_storage::{Result, Scan, Spots, Task, TypedRows, TypedValues};

use super::Code;
use crate::wire::schema;
use crate::{Lease, Message};

/// Asks for one column for each of the scan's. A null position is the whole row. The types are only hints.
pub(super) fn with_wanted(request: Message, scan: &Scan) -> Message {
    let positions: Vec<_> = scan.columns.iter().map(|column| column.position.map(|at| at as i64)).collect();
    let fields: Vec<Value> = scan.columns.iter().map(|it| schema::to_value(&Field::unnamed(it.ty.clone()))).collect();
    request.with("positions", positions).with("fields", fields).with("batch_rows", scan.batch_rows as i64)
}

pub(super) fn typed(reply: &Message, spots: Spots) -> Result<TypedRows> {
    let columns = reply.columns.iter().map(|column| Ok((column.values.expand(reply.rows)?, column.ty.clone())));
    Ok(TypedRows { count: reply.rows, values: TypedValues::Columns(columns.collect::<Result<_>>()?), spots })
}

/// The rows of an input that a worker holds open. It reads the next batch while the last is being used.
pub(super) struct OpenInput {
    code: Code,
    task: Task,
    worker: Lease,
    /// Whether a `load.read` is unanswered.
    is_reading: bool,
    /// How many rows have come, if the task starts at the file's first.
    rows: Option<u64>,
}

impl OpenInput {
    pub fn open(code: &Code, task: &Task, request: Message, is_from_start: bool) -> Result<Self> {
        let worker = code.pool.lease().map_err(|failure| code.failed("", failure))?;
        let rows = is_from_start.then_some(0);
        let mut input = Self { code: code.clone(), task: task.clone(), worker, is_reading: false, rows };
        let opened = input.worker.ask(&with_wanted(request, &task.scan)).and_then(|_| input.read_ahead());
        opened.map_err(|failure| input.failed(failure))?;
        Ok(input)
    }

    fn read_ahead(&mut self) -> pigiron_data::Result<()> {
        self.worker.send(&Message::new("load.read")).inspect(|()| self.is_reading = true)
    }

    fn read(&mut self) -> Result<TypedRows> {
        self.is_reading = false;
        let reply = self.worker.receive().map_err(|failure| self.failed(failure))?;
        if !reply.flag("is_last") {
            self.read_ahead().map_err(|failure| self.failed(failure))?;
        }
        reply.warnings().iter().for_each(|warning| self.task.relay(&warning.message, warning.count));
        if let Some(advice) = reply.text("advice") {
            self.task.report.advise(advice.to_owned());
        }
        let spots = self.rows.map_or(Spots::Unknown, Spots::From);
        self.rows = self.rows.map(|rows| rows + reply.rows as u64);
        typed(&reply, spots)
    }

    fn failed(&self, failure: pigiron_data::Failure) -> pigiron_storage::Error {
        self.code.failed(&format!(" on {}", self.task.file.path), failure)
    }
}

impl Iterator for OpenInput {
    type Item = Result<TypedRows>;

    fn next(&mut self) -> Option<Self::Item> {
        self.is_reading.then(|| self.read())
    }
}

/// A worker closes its input at the end or at an error. After a LIMIT it has to be told.
impl Drop for OpenInput {
    fn drop(&mut self) {
        if self.is_reading && self.worker.receive().is_ok_and(|reply| !reply.flag("is_last")) {
            _ = self.worker.ask(&Message::new("load.close"));
        }
    }
}
