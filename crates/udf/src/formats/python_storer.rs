//! A Python function as a storer. It makes a line of each row, on every core, or else writes each part file whole.

use std::fs::File;
use std::io::{Read, Write};

use pigiron_data::{Field, Value};
use pigiron_storage::{Compression, Container, ContainerWriter, Encoding, Lines, Result, Rows, Shape, Store};

use super::{Code, TEMPORARY, Temporary, cannot, described, with_rows};
use crate::Message;

/// How much of a part file is compressed at a time.
const MEMBER_BYTES: u64 = 8 << 20;

#[derive(Debug)]
pub(super) struct PythonStorer {
    code: Code,
    is_whole_file: bool,
}

impl PythonStorer {
    pub fn new(code: Code) -> Result<Self> {
        Ok(Self { is_whole_file: code.ask(&code.request("store.describe"))?.flag("whole_file"), code })
    }

    fn request(&self, op: &str, schema: Option<&[Field]>) -> Message {
        self.code.request(op).with("schema", described(schema))
    }
}

impl Store for PythonStorer {
    fn encoding(&self) -> Encoding<'_> {
        if self.is_whole_file { Encoding::Container(self) } else { Encoding::Lines(self) }
    }
}

impl Lines for PythonStorer {
    fn encode(&self, rows: Rows) -> Result<Vec<u8>> {
        let request = with_floats_as_printed(with_rows(self.request("store.lines", rows.shape.schema()), rows)?);
        let reply = self.code.pool.ask(&request).map_err(|failure| self.code.failed_to_store(rows, failure))?;
        match reply.get("text") {
            Value::ByteArray(text) => Ok(text.clone()),
            _ => Err(self.code.failed("", "the worker's answer has no text")),
        }
    }
}

impl Container for PythonStorer {
    fn extension(&self, compression: Compression) -> String {
        compression.extension().to_owned()
    }

    fn writer(&self, shape: &Shape, compression: Compression, part: File) -> Result<Box<dyn ContainerWriter>> {
        let (code, request) = (self.code.clone(), self.request("store.file", shape.schema()));
        Ok(Box::new(WholeFile { code, request, rows: Temporary::new()?, buffer: Vec::new(), compression, part }))
    }
}

fn with_floats_as_printed(mut message: Message) -> Message {
    message.decimal_floats = true;
    message
}

/// The function takes its rows at its own pace, so they wait in a file of messages until all have come.
struct WholeFile {
    code: Code,
    request: Message,
    rows: Temporary,
    buffer: Vec<u8>,
    compression: Compression,
    part: File,
}

impl ContainerWriter for WholeFile {
    fn write(&mut self, rows: Rows) -> Result<()> {
        with_floats_as_printed(with_rows(Message::new("rows"), rows)?).encode(&mut self.buffer)?;
        self.rows.file.write_all(&self.buffer).map_err(cannot("write", TEMPORARY))
    }

    fn finish(self: Box<Self>) -> Result<()> {
        let Self { code, request, rows, compression, mut part, .. } = *self;
        let written = Temporary::new()?;
        code.ask(&request.with("rows", rows.path.clone()).with("local", written.path.clone()))?;
        // By its name, as a library may have put another file in its place.
        let copied = File::open(&written.path).and_then(|file| compress(&file, compression, &mut part));
        copied.map_err(cannot("write", "a part file"))
    }
}

/// Even no text gives one member, as an empty file is not a compressed one.
fn compress(from: &File, compression: Compression, to: &mut File) -> std::io::Result<()> {
    loop {
        let mut text = Vec::new();
        let length = from.take(MEMBER_BYTES).read_to_end(&mut text)?;
        to.write_all(&compression.compress(text)?)?;
        if (length as u64) < MEMBER_BYTES {
            return Ok(());
        }
    }
}
