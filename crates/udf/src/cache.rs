//! Folders in the user's own cache, for what workers need on disk. Each is named by a hash of what it is made from.

use std::env;
use std::fs::{self, DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use pigiron_data::{Failure, Result};
use sha2::{Digest, Sha256};

const PRIVATE: u32 = 0o700;

/// `pigiron` in `XDG_CACHE_HOME` or `~/.cache`. What is in it gets run, so nobody else may write there.
pub fn root() -> Result<PathBuf> {
    let root = place();
    let prepare = || {
        DirBuilder::new().recursive(true).mode(PRIVATE).create(&root)?;
        if fs::metadata(&root)?.permissions().mode() & 0o777 != PRIVATE {
            fs::set_permissions(&root, Permissions::from_mode(PRIVATE))?;
        }
        std::path::absolute(&root)
    };
    prepare().map_err(|cause| unwritable(&root, &cause))
}

fn place() -> PathBuf {
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    cache.or_else(|| Some(env::home_dir()?.join(".cache"))).unwrap_or_default().join("pigiron")
}

fn entry(name: &str, key: &[&[u8]]) -> String {
    let hash =
        key.iter().fold(Sha256::new(), |hash, part| hash.chain_update(part.len().to_le_bytes()).chain_update(part));
    format!("{name}-{}", hex::encode(&hash.finalize()[..12]))
}

/// The folder for `key`, if it has been filled.
pub fn existing(name: &str, key: &[&[u8]]) -> Option<PathBuf> {
    let entry = Some(entry(name, key)).filter(|entry| place().join(entry).is_dir())?;
    Some(root().ok()?.join(entry))
}

/// The folder for `key`. If it is missing, `fill` is given an empty one, which takes its place once it is whole.
pub fn folder(name: &str, key: &[&[u8]], fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let root = root()?;
    let folder = root.join(entry(name, key));
    if !folder.is_dir() {
        let draft = tempfile::tempdir_in(&root).map_err(|cause| unwritable(&root, &cause))?;
        fill(draft.path())?;
        // Another run may have been quicker, with the same result.
        if let Err(cause) = fs::rename(draft.path(), &folder)
            && !folder.is_dir()
        {
            return Err(unwritable(&folder, &cause));
        }
    }
    Ok(folder)
}

/// A folder with these texts at these relative paths.
pub fn files(name: &str, files: &[(&str, &str)]) -> Result<PathBuf> {
    let key: Vec<_> = files.iter().flat_map(|(path, text)| [path.as_bytes(), text.as_bytes()]).collect();
    folder(name, &key, |draft| {
        files.iter().try_for_each(|(path, text)| {
            let path = draft.join(path);
            let written = fs::create_dir_all(path.parent().unwrap_or(draft)).and_then(|()| fs::write(&path, text));
            written.map_err(|cause| unwritable(&path, &cause))
        })
    })
}

fn unwritable(path: &Path, cause: &io::Error) -> Failure {
    Failure::new(format!("cannot write `{}`: {cause}; XDG_CACHE_HOME can name another place", path.display()))
}
