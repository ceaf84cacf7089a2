//! The working folder of a command's process, or of a JVM worker.
//!
//! On a cluster, Pig gives each task a folder with just the shipped and cached files. In local mode the command runs in
//! the user's. Scripts are written for either, so a process runs in the user's folder if that has all that it needs,
//! and otherwise in a private one that also has links to everything there.

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use pigiron_data::{Failure, Result};
use pigiron_storage::{Access, BoxedError, Scratch, resolve};

use crate::Owner;

const EXECUTABLE: u32 = 0o111;

/// What a process expects of its folder.
pub(crate) struct Files<'a> {
    pub shipped: &'a [String],
    /// Each is `location` or `location#name`, from `base`.
    pub cached: &'a [String],
    pub base: &'a str,
    pub access: &'a Access,
    /// The files that it writes, and that no other process may.
    pub own: Vec<&'a str>,
    pub owner: Owner,
}

pub(crate) enum Folder {
    Shared(PathBuf),
    Private(Scratch),
}

/// A file that the command expects in its folder.
struct Brought {
    from: PathBuf,
    name: PathBuf,
    is_shipped: bool,
}

impl Folder {
    pub fn new(files: &Files) -> Result<Self> {
        let failed = |cause| Failure::new(format!("cannot set up a working folder: {cause}"));
        let own = files.owner.working_folder().map_err(failed)?;
        let brought = brought(files, &own)?;
        let is_there = |file: &Brought| own.join(&file.name) == file.from && file.from.exists();
        Ok(if files.own.is_empty() && brought.iter().all(is_there) {
            Self::Shared(own)
        } else {
            let private = Scratch::new().map_err(failed)?;
            for file in brought {
                file.bring(private.path(), files.access).map_err(|cause| {
                    Failure::new(format!("cannot bring {} to the working folder: {cause}", file.from.display()))
                })?;
            }
            link_all(&own, private.path(), &files.own).map_err(failed)?;
            Self::Private(private)
        })
    }

    pub fn path(&self) -> &Path {
        match self {
            Self::Shared(path) => path,
            Self::Private(folder) => folder.path(),
        }
    }
}

/// The name of a file that is in the working folder itself.
pub(crate) fn plain_name(file: &str) -> Option<&OsStr> {
    Some(file.trim_start_matches("./")).filter(|name| !name.contains('/')).map(OsStr::new)
}

fn last_name(path: &str) -> PathBuf {
    Path::new(path).file_name().unwrap_or_default().into()
}

/// Where `location` or `location#name` is, and the name that it gets.
pub(crate) fn cached_file(base: &str, written: &str) -> Result<(PathBuf, PathBuf)> {
    let (location, name) = written.rsplit_once('#').unwrap_or((written, written));
    let from = resolve(base, location).map_err(|cause| Failure::new(format!("cannot cache `{written}`: {cause}")))?;
    Ok((from, last_name(name)))
}

fn brought(files: &Files, own: &Path) -> Result<Vec<Brought>> {
    let shipped = |path: &String| {
        Ok(Brought { from: own.join(files.owner.find(path.as_ref())), name: last_name(path), is_shipped: true })
    };
    let cached = |written: &String| {
        let (from, name) = cached_file(files.base, written)?;
        Ok(Brought { from: files.owner.find(&from), name, is_shipped: false })
    };
    files.shipped.iter().map(shipped).chain(files.cached.iter().map(cached)).collect()
}

impl Brought {
    fn bring(&self, folder: &Path, access: &Access) -> std::result::Result<(), BoxedError> {
        let to = folder.join(&self.name);
        if to.exists() {
            return Ok(());
        }
        // A cached file can be large. A shipped one is copied, so that a script finds the modules shipped with it.
        if !self.is_shipped && self.from.has_root() {
            return Ok(symlink(self.from.canonicalize()?, to)?);
        }
        io::copy(&mut access.read(&self.from, None)?, &mut File::create(&to)?)?;
        Ok(make_executable(&to)?)
    }
}

/// The command's own files get no link, which would have every process write to the user's file of that name.
fn link_all(own: &Path, private: &Path, own_files: &[&str]) -> io::Result<()> {
    for entry in fs::read_dir(own)? {
        let name = entry?.file_name();
        let link = private.join(&name);
        if !link.exists() && !own_files.iter().any(|file| plain_name(file) == Some(&name)) {
            symlink(own.join(name), link)?;
        }
    }
    Ok(())
}

pub(crate) fn make_executable(path: &Path) -> io::Result<()> {
    let file = path.metadata()?;
    let mode = file.permissions().mode();
    if file.is_file() && mode & EXECUTABLE == 0 {
        fs::set_permissions(path, Permissions::from_mode(mode | EXECUTABLE))?;
    }
    Ok(())
}
