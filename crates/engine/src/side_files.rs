//! What commands write besides their rows: files in while a run goes on, copies in the folders of its STOREs out.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use parking_lot::Mutex;
use pigiron_plan::Command;
use pigiron_storage::Scratch;

use crate::error::{Error, Result};

#[derive(Debug, Default)]
pub(crate) struct SideFiles(Mutex<Vec<(Arc<Command>, Scratch)>>);

impl SideFiles {
    /// Where the command's processes leave their files, if they have any.
    pub fn folder(&self, command: &Arc<Command>) -> Result<Option<PathBuf>> {
        if command.side_outputs.is_empty() && command.logs.is_none() {
            return Ok(None);
        }
        let folder = Scratch::new().map_err(failed)?;
        let path = folder.path().to_owned();
        self.0.lock().push((Arc::clone(command), folder));
        Ok(Some(path))
    }

    pub fn copy(&self, commands: &[&Arc<Command>], output: &str) -> Result<()> {
        let folders = self.0.lock();
        let mut wanted = folders.iter().filter(|(own, _)| commands.iter().any(|command| Arc::ptr_eq(command, own)));
        wanted.try_for_each(|(_, folder)| merge(folder.path(), output.as_ref())).map_err(failed)
    }
}

/// The files are numbered afresh, as several commands may write under one name.
fn merge(from: &Path, to: &Path) -> io::Result<()> {
    let mut entries = fs::read_dir(from)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    fs::create_dir_all(to)?;
    for entry in entries {
        if entry.is_dir() {
            merge(&entry, &to.join(entry.file_name().unwrap_or_default()))?;
        } else {
            fs::copy(&entry, to.join(format!("part-{:05}", fs::read_dir(to)?.count())))?;
        }
    }
    Ok(())
}

pub(crate) fn failed(cause: io::Error) -> Error {
    Error::run_time(format!("cannot keep a command's other outputs: {cause}"))
}
