//! One task's attempt at a part of an output. It counts only if the commit is given it.

use std::ffi::OsStr;
use std::fs::{File, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::container::{ContainerPart, Spool};
use super::writeback;
use crate::error::IoContext;
use crate::{Chunk, Result, Shape, Storer};

const ATTEMPT_PREFIX: &str = "_attempt-";
const WRITEBACK_STEP: u64 = 4 << 20;

pub(super) fn is_attempt(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(ATTEMPT_PREFIX.as_bytes())
}

/// All that a task needs to write its part of an output.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PartSpec {
    /// From [`crate::Output::storer`] and [`crate::Output::staging`].
    pub storer: Storer,
    pub staging: String,
    pub shape: Shape,
    /// Whether the commit will be given a number of files.
    pub is_counted: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct WrittenPart {
    /// The file's name in the staging folder.
    pub name: String,
    /// Set by whoever gives the rows to the writer.
    pub rows: u64,
    /// Not counting the header.
    pub bytes: u64,
    /// The offset from the header's end after each appended chunk: where the file can be cut.
    pub chunk_ends: Vec<u64>,
    /// The file that each chunk is for, if the storer chooses files by key.
    pub keys: Vec<String>,
    /// Set if the file holds rows that the commit has yet to encode.
    pub spool: Option<Spool>,
    /// Whether the file is in the output's [`super::Depot`], and not in the staging folder.
    pub is_sent: bool,
}

pub struct PartWriter {
    file: File,
    path: PathBuf,
    part: WrittenPart,
    written_back: u64,
    container: ContainerPart,
}

impl PartWriter {
    pub fn create(spec: &PartSpec) -> Result<Self> {
        let (mut builder, staging) = (tempfile::Builder::new(), &spec.staging);
        let attempt = builder.prefix(ATTEMPT_PREFIX).permissions(Permissions::from_mode(0o666)).tempfile_in(staging);
        let (mut file, path) = attempt.and_then(|attempt| Ok(attempt.keep()?)).cannot("create a file in", staging)?;
        // Any attempt may become the start of a part file, which then needs no copy.
        file.write_all(&spec.storer.header(spec.shape.schema())?).cannot("write", &path)?;
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let (part, container) = (WrittenPart { name, ..WrittenPart::default() }, ContainerPart::new(spec, &path));
        Ok(Self { file, path, part, written_back: 0, container })
    }

    /// Adds what one call of [`Storer::encode`] gave.
    pub fn append(&mut self, chunk: Chunk) -> Result<()> {
        match chunk {
            Chunk::Bytes(bytes) if bytes.is_empty() => Ok(()),
            Chunk::Bytes(bytes) => self.append_bytes(&bytes),
            Chunk::Keyed(files) => files.into_iter().try_for_each(|(key, bytes)| {
                self.part.keys.push(key);
                self.append_bytes(&bytes)
            }),
            Chunk::Columns(columns, rows) => self.container.append(columns, rows),
        }
    }

    /// The memory of the rows that wait to be written with later ones.
    pub fn held_bytes(&self) -> usize {
        self.container.held_bytes()
    }

    /// Frees that memory, at the cost of a smaller group of rows in the file.
    pub fn write_held(&mut self) -> Result<()> {
        self.container.write_held()
    }

    fn append_bytes(&mut self, chunk: &[u8]) -> Result<()> {
        self.file.write_all(chunk).cannot("write", &self.path)?;
        self.part.bytes += chunk.len() as u64;
        self.part.chunk_ends.push(self.part.bytes);
        // Whole steps only, so that the next append does not touch a page that is on its way to the disk.
        let whole_steps = self.part.bytes / WRITEBACK_STEP * WRITEBACK_STEP;
        if whole_steps > self.written_back {
            writeback::start(&self.file, self.written_back..whole_steps);
            self.written_back = whole_steps;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<WrittenPart> {
        if !self.container.is_empty() {
            self.part.spool = self.container.finish()?;
            self.part.bytes = self.file.metadata().cannot("write", &self.path)?.len();
        }
        // A big part is likely to be kept as it is, and waiting for the disk here overlaps with the other writers.
        if self.part.bytes >= super::arrange::SMALL_OUTPUT && self.part.spool.is_none() && self.part.keys.is_empty() {
            self.file.sync_data().cannot("write", &self.path)?;
        }
        Ok(self.part)
    }
}
