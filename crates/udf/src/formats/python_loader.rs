//! A Python function as a loader. It is called for each line, on every core, or else once for each file.

use std::io;
use std::sync::Arc;

use arrow::array::{AsArray, BinaryViewArray};
use arrow::datatypes::Int32Type;
use pigiron_data::{Failure, Field, Type, Vector, parse};
use pigiron_storage::{
    Batches, Error, InputFile, Load, Place, Result, Scan, Spot, Spots, StoredSchema, Task, TextLines, TypedRows,
};

use super::reading::{OpenInput, typed, with_wanted};
use super::{Code, Temporary, cannot, described};
use crate::{Column, Message};

#[derive(Debug)]
pub(super) struct PythonLoader {
    code: Code,
    is_whole_file: bool,
    /// What `@outputSchema` says.
    schema: Option<String>,
}

impl PythonLoader {
    pub fn new(code: Code) -> Result<Self> {
        let reply = code.ask(&code.request("load.describe"))?;
        Ok(Self { is_whole_file: reply.flag("whole_file"), schema: reply.text("schema").map(str::to_owned), code })
    }

    /// A row that is a `dict` has the names of the function's own schema, or else those of AS.
    fn request(&self, op: &str, scan: &Scan) -> Message {
        self.code.request(op).with("schema", described(scan.stored.as_deref().or(scan.schema.as_deref())))
    }

    /// The function gets a file that it can seek in, so one that is remote or compressed is first copied.
    fn open_file(&self, task: Task) -> Result<Batches> {
        let copy = (!task.file.is_plain_local()).then(|| local_copy(&task)).transpose()?;
        let local = copy.as_ref().map_or_else(|| task.file.path.clone(), |copy| copy.path.clone());
        let request = self.request("load.open", &task.scan).with("local", local).with("name", task.file.public_path());
        let input = OpenInput::open(&self.code, &task, request, true)?;
        Ok(task.scan_typed(input))
    }
}

impl Load for PythonLoader {
    fn schema(&self, _: &Place, _: Option<&[Field]>) -> Result<Option<StoredSchema>> {
        let Some(text) = &self.schema else { return Ok(None) };
        let malformed = |cause: &str| format!("the schema of `{}`, `{text}`, is malformed: {cause}", self.code.name);
        let fields = pigiron_bind::result_fields(text).map_err(|error| Error::Invalid(malformed(error.message())))?;
        let fields = match fields.as_slice() {
            // A function that FOREACH calls too declares its result as one tuple.
            [Field { ty: Type::Tuple(inner), .. }] => inner.to_vec(),
            _ => fields,
        };
        Ok(Some(StoredSchema { fields, path: None }))
    }

    fn untyped(&self) -> Type {
        Type::Any
    }

    fn may_be_sampled(&self) -> bool {
        false
    }

    fn is_splittable(&self, file: &InputFile) -> bool {
        file.is_splittable && !self.is_whole_file
    }

    fn open(&self, task: Task) -> Result<Batches> {
        if self.is_whole_file {
            return self.open_file(task);
        }
        let request = with_wanted(self.request("load.lines", &task.scan), &task.scan);
        let (code, blocks, reporter) = (self.code.clone(), task.lines()?, task.clone());
        Ok(task.scan_typed(blocks.map(move |lines| parse_lines(&code, &reporter, &request, &lines?))))
    }
}

fn local_copy(task: &Task) -> Result<Temporary> {
    let mut copy = Temporary::new()?;
    io::copy(&mut task.contents()?, &mut copy.file).map_err(cannot("read", &task.file.path))?;
    Ok(copy)
}

/// The reply's last column has, for each row, the place among `lines` of the line that gave it.
fn parse_lines(code: &Code, task: &Task, request: &Message, lines: &TextLines) -> Result<TypedRows> {
    for (offset, line) in lines.iter().filter(|(_, line)| std::str::from_utf8(line).is_err()) {
        task.lose_records("had bytes that are not UTF-8, and those became U+FFFD", 1, Spot::Offset(*offset), line);
    }
    let texts = parse::chararrays(BinaryViewArray::from_iter_values(lines.iter().map(|(_, line)| line)));
    let column = Column { ty: Type::CharArray, values: Vector::column(Arc::new(texts)) };
    let failed = |failure: Failure| {
        let line = failure.row.and_then(|row| lines.get(row)).map(|(offset, _)| task.line_at(*offset));
        let place = if let Some(Spot::Line(line)) = line { format!(" line {line} of") } else { String::new() };
        code.failed(&format!(" on{place} {}", task.file.path), failure)
    };
    let mut reply = code.pool.ask(&request.clone().with_columns(lines.len(), vec![column])).map_err(failed)?;
    let sources = reply.column(task.scan.columns.len(), &Type::Int, task.scan.zone).map_err(failed)?;
    reply.columns.pop();
    let offset = |&line: &i32| lines.get(line as usize).map_or(0, |(offset, _)| *offset);
    typed(&reply, Spots::Offsets(sources.as_primitive::<Int32Type>().values().iter().map(offset).collect()))
}
