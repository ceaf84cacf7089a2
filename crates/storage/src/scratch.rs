//! Private folders for work under way, which do not outlast it however the process ends.
//!
//! Each is inside a holder, beside a file that its process keeps locked. The kernel drops the lock even after SIGKILL,
//! so whoever next makes a holder in the same place can tell the abandoned ones, and removes them.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use parking_lot::Mutex;
use rustix::fs::{Mode, OFlags};

/// Starts with a dot, so that no LOAD of the folder around it sees unfinished data.
pub(crate) const STAGING_PREFIX: &str = ".pigiron-staging-";
const WORK: &str = "new";
const LOCK: &str = "lock";
const SPARED: &str = "old";
/// About what a busy disk frees in a tenth of a second, if each name counts as so many bytes more.
const QUICK_BYTES: u64 = 64 << 20;
const BYTES_FOR_A_NAME: u64 = 64 << 10;

/// The holders of this process.
static LIVE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Dropping it removes all that is in it.
#[derive(Debug)]
pub struct Scratch {
    holder: PathBuf,
    work: PathBuf,
    lock: Option<File>,
}

impl Scratch {
    /// One in `$TMPDIR`.
    pub fn new() -> io::Result<Self> {
        Self::new_in(&std::env::temp_dir())
    }

    pub fn new_in(parent: &Path) -> io::Result<Self> {
        // First, as what was abandoned may be what fills the disk.
        sweep(parent);
        let mut scratch = Self::unlocked(parent)?;
        while !scratch.lock()? {
            scratch = Self::unlocked(parent)?;
        }
        fs::create_dir(&scratch.work)?;
        Ok(scratch)
    }

    fn unlocked(parent: &Path) -> io::Result<Self> {
        let (mut live, mut builder) = (LIVE.lock(), tempfile::Builder::new());
        let holder =
            builder.prefix(STAGING_PREFIX).permissions(Permissions::from_mode(0o700)).tempdir_in(parent)?.keep();
        live.push(holder.clone());
        Ok(Self { work: holder.join(WORK), holder, lock: None })
    }

    /// False if another process has taken the holder for abandoned in the moment since it was made.
    fn lock(&mut self) -> io::Result<bool> {
        let lock = match open_lock(&self.holder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
            lock => self.lock.insert(lock?),
        };
        // Where there are no locks, no one else gets one either.
        Ok(!matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) && self.holder.exists())
    }

    /// It has the permissions of any new folder, so that it can be moved into place.
    pub fn path(&self) -> &Path {
        &self.work
    }

    /// A free path for the only copy of something. While that is there, nothing removes the holder.
    pub(crate) fn spared(&self) -> PathBuf {
        self.holder.join(SPARED)
    }

    /// Runs `renames`, which take something out of a scratch folder, wholly before [`Self::abandon_all`] or never.
    pub(crate) fn undisturbed<T>(renames: impl FnOnce() -> T) -> T {
        let _live = LIVE.lock();
        renames()
    }

    /// Removes all those of this process, which must then end: a thread that makes, commits or drops one waits for ever.
    /// Gigabytes take seconds to remove, so they go just after the end.
    pub fn abandon_all() {
        let live = parking_lot::MutexGuard::leak(LIVE.lock());
        let doomed: Vec<_> = live.iter().filter_map(|holder| doom(holder)).collect();
        let is_quick = doomed.iter().try_fold(QUICK_BYTES, |bytes, folder| room_after(bytes, folder)).is_some();
        if is_quick || remove_after_exit(&doomed).is_err() {
            doomed.iter().for_each(|folder| _ = fs::remove_dir_all(folder));
        }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Closed first, since removal needs descriptors of its own, and NFS cannot remove an open file.
        self.lock = None;
        remove(&self.holder);
        LIVE.lock().retain(|holder| *holder != self.holder);
    }
}

/// Follows no links, as anyone can make a holder in `/tmp`.
fn open_lock(holder: &Path) -> io::Result<File> {
    let flags = OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let holder = rustix::fs::open(holder, flags | OFlags::DIRECTORY, Mode::empty())?;
    Ok(rustix::fs::openat(holder, LOCK, flags | OFlags::RDWR | OFlags::CREATE, Mode::RUSR | Mode::WUSR)?.into())
}

fn sweep(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(STAGING_PREFIX.as_bytes())
            && let Ok(lock) = open_lock(&entry.path())
            && lock.try_lock().is_ok()
        {
            remove(&entry.path());
        }
    }
}

/// What cannot be removed now is left for a later sweep.
fn remove(holder: &Path) {
    _ = doom(holder).map(fs::remove_dir_all);
}

/// Where to remove a holder, unless it is spared. Under another name, no thread that is still at work can add to it, or
/// commit what is left of it.
fn doom(holder: &Path) -> Option<PathBuf> {
    let doomed = holder.with_extension("doomed");
    let is_spared = holder.join(SPARED).symlink_metadata().is_ok();
    (!is_spared).then(|| if fs::rename(holder, &doomed).is_err() && holder.exists() { holder.into() } else { doomed })
}

/// What is left of `bytes` after all that is at `path`, if that is enough.
fn room_after(bytes: u64, path: &Path) -> Option<u64> {
    let Ok(metadata) = path.symlink_metadata() else { return Some(bytes) };
    let bytes = bytes.checked_sub(metadata.len() + BYTES_FOR_A_NAME)?;
    let mut entries = metadata.is_dir().then(|| fs::read_dir(path)).into_iter().flatten().flatten().flatten();
    entries.try_fold(bytes, |bytes, entry| room_after(bytes, &entry.path()))
}

/// Starts a shell that removes the folders once this process has ended, which closes the pipe that it waits on.
fn remove_after_exit(folders: &[PathBuf]) -> io::Result<()> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", r#"read _; exec rm -rf -- "$@""#, "sh"]).args(folders).process_group(0);
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(std::mem::forget)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(parent: &Path) -> usize {
        fs::read_dir(parent).unwrap().count()
    }

    #[test]
    fn only_what_is_abandoned_is_swept() {
        let (parent, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let (parent, live) = (parent.path(), Scratch::new_in(parent.path()).unwrap());
        let holder = |name: &str| parent.join(format!("{STAGING_PREFIX}{name}"));
        fs::create_dir_all(holder("dead").join(WORK)).unwrap();
        fs::create_dir_all(holder("precious").join(SPARED)).unwrap();
        std::os::unix::fs::symlink(&elsewhere, holder("link")).unwrap();

        drop(Scratch::new_in(parent).unwrap());
        assert!(live.path().is_dir() && holder("precious").exists() && !holder("dead").exists());
        assert_eq!((count(parent), count(elsewhere.path())), (3, 0));
    }

    #[test]
    fn those_made_at_once_leave_each_other_alone() {
        let parent = tempfile::tempdir().unwrap();
        let work = || fs::write(Scratch::new_in(parent.path()).unwrap().path().join("file"), "").unwrap();
        std::thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(|| (0..200).for_each(|_| work()))));
        assert_eq!(count(parent.path()), 0);
    }
}
