//! `PigStreaming(separator)`: rows in, the lines that a STREAM's command reads out; and back from those that it writes.

use std::io::Read;
use std::sync::Arc;

use pigiron_data::Zone;
use serde::{Deserialize, Serialize};

use crate::encode::{self, Punctuation};
use crate::format::pig_storage::separator;
use crate::scan::blocks::Blocks;
use crate::scan::delimited::Delimited;
use crate::scan::simd::Instructions;
use crate::{Batches, Error, InputFile, Loader, Result, Rows, Scan, ScanColumn, ScanReport, Task, TextLines};

/// Its text is the same, so a script may name it in place of PigStreaming.
const TWIN: &str = "PigStorage";

pub struct PigStreaming {
    separator: Vec<u8>,
}

/// What is wanted of a command's output.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wanted {
    pub columns: Vec<ScanColumn>,
    pub zone: Zone,
    pub batch_rows: usize,
}

impl Wanted {
    /// A task with no file behind it. `name` is what errors and the `report` call the output.
    pub fn task(self, name: String, report: Arc<ScanReport>) -> Result<Task> {
        let scan = Scan::new(Loader::new(TWIN, &[])?, self.columns, self.zone, self.batch_rows).into();
        Ok(Task { scan, file: InputFile::local(name, 0, false), range: 0..0, filters: Vec::new(), report })
    }
}

impl Task {
    /// Like [`Self::lines`], for a command's output.
    pub fn lines_of(&self, output: Box<dyn Read + Send>) -> impl Iterator<Item = Result<TextLines>> + Send + use<> {
        Blocks::of_stream(output, self.file.path.clone()).into_lines()
    }
}

impl PigStreaming {
    pub fn is_named(name: &str) -> bool {
        ["PigStreaming", TWIN].contains(&name.trim_start_matches("org.apache.pig.builtin."))
    }

    pub fn new(name: &str, args: &[String]) -> Result<Self> {
        match args {
            _ if !Self::is_named(name) => Err(Self::refuse(name)),
            [] => Ok(Self { separator: b"\t".to_vec() }),
            [written] => Ok(Self { separator: separator(written)? }),
            _ => Err(Error::Invalid("PigStreaming takes at most one argument: a separator".into())),
        }
    }

    /// The error for a name that cannot be a command's format.
    pub fn refuse(name: &str) -> Error {
        Error::Invalid(format!("the format of a command is PigStreaming or a class in a registered jar, not `{name}`"))
    }

    pub fn encode(&self, Rows { shape, columns, count }: Rows) -> Result<Vec<u8>> {
        let punctuation = Punctuation { opener: b"", separator: &self.separator, closer: b"\n" };
        encode::lines(columns, &shape.types(), count, shape.is_ragged, punctuation)
    }

    pub fn decode(&self, output: Box<dyn Read + Send>, task: Task) -> Batches {
        let blocks = Blocks::of_stream(output, task.file.path.clone());
        task.scan_text(Delimited::new(blocks, Some(&self.separator), None, Instructions::best()))
    }
}
