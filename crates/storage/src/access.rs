//! Looks at paths on any file system. A path is an absolute local one, or a URL such as `s3a://bucket/a/b`.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::{self, Metadata};
use std::io::{ErrorKind, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::IoContext;
use crate::location::into_text;
use crate::remote::{self, Remote};
use crate::{Error, InputFile, Place, Result};

/// The settings by which file systems are reached. Nothing is read or contacted until a URL is used.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Access(pub(crate) Arc<BTreeMap<String, String>>);

/// What is at a path. A link stands for what it leads to, if that is there.
#[derive(Clone, Debug, Default)]
pub struct Status {
    pub is_folder: bool,
    pub is_link: bool,
    /// Neither a folder nor a file with a size.
    pub is_pipe: bool,
    pub size: u64,
    /// In seconds since the epoch.
    pub modified: i64,
    pub mode: u32,
    /// Names; on the local file system, numbers.
    pub owner: String,
    pub group: String,
}

/// A path, with its status if that came with the listing.
pub(crate) type Found = (PathBuf, Option<Status>);

impl Access {
    /// Keeps those of the settings that Hadoop's file systems read.
    pub fn new<'a>(settings: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let is_ours = |key: &str| ["fs.", "dfs.", "hadoop.", "ipc."].iter().any(|start| key.starts_with(start));
        let kept = settings.into_iter().filter(|(key, _)| is_ours(key));
        Self(Arc::new(kept.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()))
    }

    /// `base` is the folder that a relative location starts from.
    pub fn place(&self, base: &str, location: &str) -> Place {
        Place { base: base.to_owned(), location: location.to_owned(), access: self.clone() }
    }

    /// The user's folder on `fs.defaultFS`, if that is set and is not the local file system.
    pub fn cluster_home(&self) -> Result<Option<String>> {
        remote::cluster_home(self)
    }

    /// The path on its remote file system; `None` if it is local.
    pub fn remote(&self, path: &Path) -> Result<Option<Remote>> {
        Remote::at(self, path)
    }

    /// `None` if nothing is there. Being unable to tell is an error.
    pub fn status(&self, path: &Path) -> Result<Option<Status>> {
        if let Some(remote) = self.remote(path)? {
            return remote.status();
        }
        match fs::symlink_metadata(path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
            Ok(link) if link.is_symlink() => {
                Ok(Some(Status { is_link: true, ..fs::metadata(path).unwrap_or(link).into() }))
            }
            metadata => Ok(Some(metadata.cannot("look at", path)?.into())),
        }
    }

    /// What a folder holds, in name order.
    pub fn children(&self, folder: &Path) -> Result<Vec<(PathBuf, Status)>> {
        self.names(folder)?.into_iter().filter_map(|found| self.with_status(found).transpose()).collect()
    }

    pub(crate) fn with_status(&self, (path, known): Found) -> Result<Option<(PathBuf, Status)>> {
        Ok(known.map_or_else(|| self.status(&path), |known| Ok(Some(known)))?.map(|status| (path, status)))
    }

    /// Like [`Self::children`], without the statuses that would cost a call each.
    pub(crate) fn names(&self, folder: &Path) -> Result<Vec<Found>> {
        let mut found: Vec<Found> = match self.remote(folder)? {
            Some(remote) => remote.children()?.into_iter().map(|(path, status)| (path, Some(status))).collect(),
            None => fs::read_dir(folder)
                .and_then(|entries| entries.map(|entry| Ok((entry?.path(), None))).collect())
                .cannot("list", folder)?,
        };
        found.sort_unstable_by(|(a, _), (b, _)| a.as_os_str().cmp(b.as_os_str()));
        Ok(found)
    }

    /// The bytes of a file as they are stored: all of them, or only the `last` few.
    pub fn read(&self, path: &Path, last: Option<u64>) -> Result<impl Read + Send + use<>> {
        let status = self.status(path)?.ok_or_else(|| Error::MissingInput { path: path.display().to_string() })?;
        if status.is_folder {
            return Err(ErrorKind::IsADirectory.into()).cannot("read", path);
        }
        let start = last.map_or(0, |last| status.size.saturating_sub(last));
        Ok(self.file(path.to_owned(), status.size, false)?.open()?.stream(start..status.size))
    }

    pub(crate) fn file(&self, path: PathBuf, size: u64, is_splittable: bool) -> Result<InputFile> {
        let access = (!path.has_root()).then(|| self.clone());
        Ok(InputFile { path: into_text(path)?, size, is_splittable, access, description: None })
    }
}

/// Shows no values, as some are credentials.
impl fmt::Debug for Access {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

impl From<Metadata> for Status {
    fn from(metadata: Metadata) -> Self {
        Self {
            is_folder: metadata.is_dir(),
            is_link: false,
            is_pipe: !metadata.is_dir() && !metadata.is_file(),
            size: metadata.len(),
            modified: metadata.mtime(),
            mode: metadata.mode(),
            owner: metadata.uid().to_string(),
            group: metadata.gid().to_string(),
        }
    }
}
