//! The format of a STREAM's input or output: PigStreaming, or a user's `PigToStream` or `StreamToPig` class.

use std::io::Read;

use pigiron_data::{Failure, Type, Value, Vector, column_of};
use pigiron_functions::FuncSpec;
use pigiron_storage::{Batches, Error, PigStreaming, Result, Rows, Spots, Task, TextLines};

use super::reading::{typed, with_wanted};
use super::{Code, with_rows};
use crate::{Column, Lease, Message};

/// For one process of a command, and one direction.
pub struct StreamFormat(Kind);

enum Kind {
    BuiltIn(PigStreaming),
    /// The worker holds the instance.
    Class(Box<(Code, Lease)>),
}

impl StreamFormat {
    /// `is_input` says that it writes what the command reads.
    pub fn open(spec: &FuncSpec, is_input: bool) -> Result<Self> {
        if spec.home.is_none() {
            return Ok(Self(Kind::BuiltIn(PigStreaming::new(&spec.name, &spec.args)?)));
        }
        let code = Code::of(spec).ok().filter(Code::is_class).ok_or_else(|| PigStreaming::refuse(&spec.name))?;
        let request = code.request("stream.open").with("is_input", is_input);
        let worker = code.pool.lease().and_then(|mut worker| worker.ask(&request).map(|_| worker));
        let worker = worker.map_err(|failure| code.failed("", failure))?;
        Ok(Self(Kind::Class(Box::new((code, worker)))))
    }

    pub fn encode(&mut self, rows: Rows) -> Result<Vec<u8>> {
        let (code, worker) = match &mut self.0 {
            Kind::BuiltIn(format) => return format.encode(rows),
            Kind::Class(class) => &mut **class,
        };
        let reply = worker.ask(&with_rows(Message::new("stream.serialize"), rows)?);
        match reply.map_err(|failure| code.failed_to_store(rows, failure))?.get("bytes") {
            Value::ByteArray(bytes) => Ok(bytes.clone()),
            _ => Err(code.failed("", "the worker's answer has no bytes")),
        }
    }

    /// The rows of a command's output, as the task's scan wants them.
    pub fn decode(self, output: Box<dyn Read + Send>, task: Task) -> Batches {
        let (code, mut worker) = match self.0 {
            Kind::BuiltIn(format) => return format.decode(output, task),
            Kind::Class(class) => *class,
        };
        let (own, mut before) = (task.clone(), 0);
        let rows = task.lines_of(output).map(move |lines: Result<TextLines>| {
            let lines: Vec<_> = lines?.into_iter().map(|(_, line)| Value::ByteArray(line)).collect();
            let column = Column { ty: Type::ByteArray, values: Vector::column(column_of(&Type::ByteArray, &lines)?) };
            let request = with_wanted(Message::new("stream.deserialize"), &own.scan);
            let failed = |failure: Failure| -> Error {
                let line = failure.row.map(|row| format!("line {} of ", before + row + 1)).unwrap_or_default();
                code.failed(&format!(" on {line}{}", own.file.path), failure)
            };
            let reply = worker.ask(&request.with_columns(lines.len(), vec![column])).map_err(failed)?;
            reply.warnings().iter().for_each(|warning| own.relay(&warning.message, warning.count));
            reply.text("advice").into_iter().for_each(|advice| own.report.advise(advice.to_owned()));
            before += lines.len();
            typed(&reply, Spots::From((before - lines.len()) as u64))
        });
        task.scan_typed(rows)
    }
}
