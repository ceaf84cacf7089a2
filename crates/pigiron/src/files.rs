//! What the file commands share: copying, moving and removing, with the guards against losing data.
//! Knows nothing of scripts.

mod grunt;
mod hadoop;
mod listing;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use pigiron_storage::{self as storage, Access, Remote, Scratch, Status};

pub(crate) use self::hadoop::check as check_hadoop;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("{0}")]
    Failed(String),
    #[error("{0} is not supported")]
    Unsupported(String),
    #[error("nothing may be removed, moved or replaced")]
    Forbidden,
}

impl From<storage::Error> for Error {
    fn from(error: storage::Error) -> Self {
        match error {
            storage::Error::Unsupported { what } => Self::Unsupported(what),
            _ => Self::Failed(error.to_string()),
        }
    }
}

type Result<T, E = Error> = std::result::Result<T, E>;

fn fail<T>(message: String) -> Result<T> {
    Err(Error::Failed(message))
}

fn cannot<'a>(action: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Error + Copy + 'a {
    move |cause| Error::Failed(format!("cannot {action} {}: {cause}", path.display()))
}

fn missing<T>(path: &Path) -> Result<T> {
    fail(format!("{} does not exist", path.display()))
}

fn name(path: &Path) -> std::borrow::Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

fn is_local(path: &Path) -> bool {
    path.has_root()
}

fn append(access: &Access, source: &Path, to: &mut dyn Write) -> Result<()> {
    io::copy(&mut access.read(source, None)?, to).map(drop).map_err(cannot("copy", source))
}

fn make_parents(path: &Path) -> Result<()> {
    path.parent().map_or(Ok(()), |parent| fs::create_dir_all(parent).map_err(cannot("create", parent)))
}

/// The folder is first moved aside, so that a kill does not leave a part of it under its name.
fn remove_folder(path: &Path) -> io::Result<()> {
    let scratch = Scratch::new_in(path.parent().unwrap_or(path));
    let aside = scratch.as_ref().map(|scratch| scratch.path().join("removed"));
    match aside.ok().filter(|aside| fs::rename(path, aside).is_ok()) {
        Some(aside) => fs::remove_dir_all(&aside).inspect_err(|_| _ = fs::rename(&aside, path)),
        // Such as on a full disk, which is when removal is most wanted.
        None => fs::remove_dir_all(path),
    }
}

/// The path with the links in its folders followed, as far as they exist. Its last name stays as it is.
fn entry_path(path: &Path) -> PathBuf {
    if !is_local(path) {
        return storage::same_spelling(path);
    }
    let real = path
        .ancestors()
        .skip(1)
        .find_map(|folder| Some(folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?)));
    real.unwrap_or_else(|| path.into())
}

/// The path with every link in it followed.
fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| entry_path(path))
}

/// Fails if `path` is a remote root, or is or holds the session's working folder or the process's. An empty
/// parameter can turn `$root/$day` into `/`, and `./$day` into the working folder.
pub(crate) fn check_not_above(access: &Access, folder: &str, path: &Path) -> Result<()> {
    if access.remote(path)?.as_ref().is_some_and(Remote::is_root) {
        return fail(format!("{} is a whole file system, so it is left alone", path.display()));
    }
    let entry = entry_path(path);
    let holds = |folder: &str| Path::new(folder).starts_with(path) || real_path(folder.as_ref()).starts_with(&entry);
    if holds(folder) || holds(".") {
        return fail(format!("{} is or holds the working folder, so it is left alone", path.display()));
    }
    Ok(())
}

pub(crate) struct Files<'a> {
    pub access: &'a Access,
    /// Where relative paths start.
    pub folder: &'a str,
    pub out: &'a mut dyn Write,
    /// If not, whatever would remove, move or replace something is [`Error::Forbidden`].
    pub may_destroy: bool,
}

impl Files<'_> {
    fn path(&self, written: &str) -> Result<PathBuf> {
        Ok(storage::resolve(self.folder, written)?)
    }

    /// Where a relative path starts in a command that says it is local.
    fn local_folder(&self) -> &str {
        if is_local(self.folder.as_ref()) { self.folder } else { "." }
    }

    /// Whether anything is at `path`, be it a link that leads nowhere.
    fn exists(&self, path: &Path) -> Result<bool> {
        Ok(self.access.status(path)?.is_some())
    }

    fn is_folder(&self, path: &Path) -> Result<bool> {
        Ok(self.access.status(path)?.is_some_and(|status| status.is_folder))
    }

    fn status(&self, path: &Path) -> Result<Status> {
        self.access.status(path)?.map_or_else(|| missing(path), Ok)
    }

    /// What a folder holds, in name order, less the checksum files that Hadoop keeps out of sight.
    fn children(&self, folder: &Path) -> Result<Vec<(PathBuf, Status)>> {
        let mut children = self.access.children(folder)?;
        children.retain(|(path, _)| !(name(path).starts_with('.') && name(path).ends_with(".crc")));
        Ok(children)
    }

    /// A file itself, or what a folder holds.
    fn entries_at(&self, path: &Path) -> Result<Vec<(PathBuf, Status)>> {
        let status = self.status(path)?;
        if status.is_folder { self.children(path) } else { Ok(vec![(path.into(), status)]) }
    }

    /// A file itself, or the files directly in a folder.
    fn files_at(&self, path: &Path) -> Result<Vec<(PathBuf, Status)>> {
        Ok(self.entries_at(path)?.into_iter().filter(|(_, status)| !status.is_folder).collect())
    }

    /// Where `source` lands: in `target` if that is a folder, and otherwise at it.
    fn landing(&self, source: &Path, target: &Path) -> Result<PathBuf> {
        Ok(if self.is_folder(target)? { target.join(source.file_name().unwrap_or_default()) } else { target.into() })
    }

    /// With any folders above it.
    fn make_folder(&self, path: &Path) -> Result<()> {
        match self.access.remote(path)? {
            Some(remote) => Ok(remote.make_folder()?),
            None => fs::create_dir_all(path).map_err(cannot("create", path)),
        }
    }

    fn existing(&self, written: &str) -> Result<PathBuf> {
        let path = self.path(written)?;
        self.status(&path).map(|_| path)
    }

    fn print(&mut self, line: &str) -> Result<()> {
        writeln!(self.out, "{line}").or_else(|cause| fail(format!("cannot write the output: {cause}")))
    }

    fn check_may_destroy(&self, path: &Path) -> Result<()> {
        if self.may_destroy { check_not_above(self.access, self.folder, path) } else { Err(Error::Forbidden) }
    }

    /// Removes a file, a link or a whole folder.
    fn remove(&self, path: &Path) -> Result<()> {
        self.check_may_destroy(path)?;
        if let Some(remote) = self.access.remote(path)? {
            return Ok(remote.remove()?);
        }
        let is_folder = path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
        if is_folder { remove_folder(path) } else { fs::remove_file(path) }.map_err(cannot("remove", path))
    }

    fn copy(&self, source: &Path, target: &Path) -> Result<()> {
        if real_path(target).starts_with(real_path(source)) {
            return fail(format!("cannot copy {} into itself", source.display()));
        }
        if self.is_folder(source)? {
            let children = self.children(source)?;
            self.make_folder(target)?;
            // `_SUCCESS` goes last, so that a copy that is cut short does not pass for a whole output.
            let (last, first): (Vec<_>, Vec<_>) = children.iter().partition(|(child, _)| child.ends_with("_SUCCESS"));
            let copy =
                |(child, _): &(PathBuf, _)| self.copy(child, &target.join(child.file_name().unwrap_or_default()));
            return first.into_iter().chain(last).try_for_each(copy);
        }
        self.write_whole(target, |file| append(self.access, source, file))
    }

    /// Makes a file that appears complete or not at all, and replaces any that is there.
    fn write_whole(&self, target: &Path, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
        // A device or a pipe is written to. Replacing it would break it for everyone else.
        if is_local(target) && target.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) {
            return fill(&mut File::options().write(true).open(target).map_err(cannot("write", target))?);
        }
        let target = &if is_local(target) { real_path(target) } else { target.to_owned() };
        if self.exists(target)? {
            self.check_may_destroy(target)?;
        }
        let failed = cannot("write", target);
        let remote = self.access.remote(target)?;
        let scratch = match remote {
            Some(_) => Scratch::new(),
            None => make_parents(target).map(|()| Scratch::new_in(target.parent().unwrap_or(target)))?,
        };
        let scratch = scratch.map_err(failed)?;
        let draft = scratch.path().join("draft");
        let mut file = File::create(&draft).map_err(failed)?;
        fill(&mut file)?;
        match remote {
            Some(remote) => Ok(remote.upload(&draft)?),
            None => file.sync_data().and_then(|()| fs::rename(&draft, target)).map_err(failed),
        }
    }

    fn rename(&self, source: &Path, target: &Path) -> Result<()> {
        self.check_may_destroy(source)?;
        if entry_path(target).starts_with(entry_path(source)) {
            return fail(format!("cannot move {} into itself", source.display()));
        }
        let is_moved = match (self.access.remote(source)?, self.access.remote(target)?) {
            (Some(source), Some(target)) => source.rename(&target)?,
            (None, None) => {
                make_parents(target)?;
                match fs::rename(source, target) {
                    Err(error) if error.kind() == ErrorKind::CrossesDevices => false,
                    renamed => {
                        renamed.map(|()| true).map_err(cannot(&format!("move {} to", source.display()), target))?
                    }
                }
            }
            _ => false,
        };
        if is_moved { Ok(()) } else { self.copy(source, target).and_then(|()| self.remove(source)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_folder_above_the_working_one_may_go() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().join("a/b");
        fs::create_dir_all(&folder).unwrap();
        std::os::unix::fs::symlink(scratch.path(), scratch.path().join("link")).unwrap();
        let files = Files {
            access: &Access::default(),
            folder: folder.to_str().unwrap(),
            out: &mut io::sink(),
            may_destroy: true,
        };

        assert!(folder.ancestors().all(|above| files.check_may_destroy(above).is_err()));
        assert!(files.check_may_destroy(&scratch.path().join("link/a")).is_err());
        assert!(files.check_may_destroy(&scratch.path().join("link")).is_ok());
        assert!(files.check_may_destroy(&folder.join("out")).is_ok());
    }
}
