//! The files that DataFusion's operators and ours spill to, in a [`Scratch`] folder that the first one makes.
//!
//! Unlike DataFusion's own, they do not pile up after kills, have no cap of 100 GB, and hold no descriptor while idle.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::Arc;

use bytes::Bytes;
use datafusion_common::Result;
use datafusion_execution::disk_manager::DiskManagerBuilder;
use datafusion_execution::{SpillFile, SpillWriter, TempFileFactory};
use futures::Stream;
use parking_lot::Mutex;
use pigiron_storage::Scratch;

use crate::error::{Error, external};

const READ_BYTES: usize = 128 << 10;

pub(crate) fn disk_manager() -> DiskManagerBuilder {
    DiskManagerBuilder::default().with_temp_file_factory(Arc::new(Folder::default()))
}

/// With the number of files made in it.
#[derive(Default)]
struct Folder(Mutex<Option<(Arc<Scratch>, u64)>>);

impl TempFileFactory for Folder {
    fn create_temp_file(&self, _: &str) -> Result<Arc<dyn SpillFile>> {
        let mut state = self.0.lock();
        let (folder, count) = match &mut *state {
            Some(state) => state,
            none => none.insert((Arc::new(Scratch::new().map_err(failed)?), 0)),
        };
        *count += 1;
        Ok(Arc::new(Spilled { path: folder.path().join(count.to_string()), _folder: Arc::clone(folder) }))
    }
}

struct Spilled {
    path: PathBuf,
    _folder: Arc<Scratch>,
}

impl SpillFile for Spilled {
    fn path(&self) -> Option<&Path> {
        Some(&self.path)
    }

    fn size(&self) -> Option<u64> {
        Some(self.path.metadata().map_or(0, |metadata| metadata.len()))
    }

    fn read_stream(&self) -> Result<Pin<Box<dyn Stream<Item = Result<Bytes>> + Send>>> {
        let file = File::open(&self.path).map_err(failed)?;
        Ok(Box::pin(futures::stream::try_unfold(file, async |file| {
            let mut bytes = Vec::with_capacity(READ_BYTES);
            (&file).take(READ_BYTES as u64).read_to_end(&mut bytes).map_err(failed)?;
            Ok((!bytes.is_empty()).then(|| (bytes.into(), file)))
        })))
    }

    fn open_writer(&self) -> Result<Box<dyn SpillWriter>> {
        Ok(Box::new(Writer(File::options().create(true).append(true).open(&self.path).map_err(failed)?)))
    }
}

impl Drop for Spilled {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}

struct Writer(File);

impl Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write_all(bytes).map(|()| bytes.len()).map_err(|cause| io::Error::other(failed(cause)))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl SpillWriter for Writer {
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

fn failed(cause: io::Error) -> datafusion_common::DataFusionError {
    let Error(error) = Error::run_time(format!("cannot spill to {}: {cause}", std::env::temp_dir().display()));
    external(Error(error.hint("TMPDIR can name another folder")))
}
