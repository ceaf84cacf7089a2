//! HDFS, which has real folders and renames. Its client reads Hadoop's configuration files, follows the active name
//! node, and takes Kerberos tickets from the user's cache.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, stream};
use hdfs_native::client::FileStatus;
use hdfs_native::file::FileReader;
use hdfs_native::{Client, ClientBuilder, HdfsError, WriteOptions};
use tokio::runtime::Runtime;

use super::{CONCURRENCY, FileSystem, OpenFile, Publication, UPLOAD_BYTES, changed, next_piece, unique_name};
use crate::location::url::Url;
use crate::scratch::STAGING_PREFIX;
use crate::{Access, Status};

const FOLDER_MODE: u32 = 0o755;

pub(super) struct Hdfs(Client);

fn failed(error: HdfsError) -> io::Error {
    match error {
        HdfsError::AlreadyExists(_) => ErrorKind::AlreadyExists.into(),
        HdfsError::FileNotFound(_) => ErrorKind::NotFound.into(),
        HdfsError::RPCError(class, _) if class.ends_with("ParentNotDirectoryException") => ErrorKind::NotFound.into(),
        // The server adds its stack trace.
        other => io::Error::other(other.to_string().lines().next().unwrap_or_default().to_owned()),
    }
}

fn status(file: FileStatus) -> Status {
    let (size, modified) = (file.length as u64, (file.modification_time / 1000) as i64);
    let FileStatus { isdir: is_folder, permission, owner, group, .. } = file;
    Status { is_folder, size, modified, mode: permission.into(), owner, group, ..Status::default() }
}

fn parent(path: &str) -> &str {
    path.rsplit_once('/').map(|(parent, _)| parent).filter(|parent| !parent.is_empty()).unwrap_or("/")
}

/// A hidden path in `folder`.
fn aside(folder: &str) -> String {
    format!("{}/{STAGING_PREFIX}{}", folder.trim_end_matches('/'), unique_name())
}

impl Hdfs {
    pub fn connect(url: Url, access: &Access, runtime: &Runtime) -> Result<Self, String> {
        let _inside = runtime.enter();
        let builder = ClientBuilder::new().with_url(format!("{}://{}", url.scheme, url.host));
        let client = builder.with_config(access.0.iter()).with_io_runtime(runtime.handle().clone()).build();
        client.map(Self).map_err(|cause| cause.to_string())
    }

    async fn write(&self, source: &Path, path: &str) -> io::Result<()> {
        let (source, mut file) =
            (File::open(source)?, self.0.create(path, WriteOptions::default()).await.map_err(failed)?);
        loop {
            match next_piece(&source, UPLOAD_BYTES)? {
                piece if piece.is_empty() => return file.close().await.map_err(failed),
                piece => _ = file.write(piece).await.map_err(failed)?,
            }
        }
    }

    async fn move_to(&self, from: &str, to: &str, replaces_file: bool) -> io::Result<()> {
        self.0.mkdirs(parent(to), FOLDER_MODE, true).await.map_err(failed)?;
        self.0.rename(from, to, replaces_file).await.map_err(failed)
    }

    async fn publish_from(&self, holder: &str, all: &Publication, path: &str, overwrites: bool) -> io::Result<()> {
        let (new, old) = (format!("{holder}/new"), format!("{holder}.old"));
        let mut writes: Vec<BoxFuture<io::Result<()>>> = Vec::new();
        for name in &all.files {
            let (source, path) = (all.folder.join(name), format!("{new}/{name}"));
            writes.push(async move { self.write(&source, &path).await }.boxed());
        }
        for (name, key) in &all.sent {
            let (from, to) = (format!("/{key}"), format!("{new}/{name}"));
            writes.push(async move { self.move_to(&from, &to, false).await }.boxed());
        }
        let written = stream::iter(writes).buffered(CONCURRENCY).collect::<Vec<_>>().boxed().await;
        written.into_iter().collect::<io::Result<()>>()?;
        match self.move_to(&new, path, false).await {
            Err(error) if error.kind() == ErrorKind::AlreadyExists && overwrites => {}
            moved => return moved,
        }
        self.move_to(path, &old, false).await?;
        match self.move_to(&new, path, false).await {
            Ok(()) => self.0.delete(&old, true).await.map(drop).map_err(failed),
            // If the old output cannot go back, it stays under its hidden name.
            Err(cause) => self.move_to(&old, path, false).await.and(Err(cause)),
        }
    }
}

#[async_trait]
impl FileSystem for Hdfs {
    async fn status(&self, key: &str) -> io::Result<Option<Status>> {
        match self.0.get_file_info(&format!("/{key}")).await.map_err(failed) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            file => Ok(Some(status(file?))),
        }
    }

    async fn list(&self, key: &str, descends: bool) -> io::Result<Vec<(String, Status)>> {
        let (mut found, mut folders) = (Vec::new(), vec![format!("/{key}")]);
        while let Some(folder) = folders.pop() {
            for file in self.0.list_status(&folder, false).await.map_err(failed)? {
                if !descends || !file.isdir {
                    found.push((file.path.trim_start_matches('/').to_owned(), status(file)));
                } else if !crate::location::is_hidden(file.path.as_ref()) {
                    folders.push(file.path);
                }
            }
        }
        Ok(found)
    }

    async fn open(&self, key: &str, size: u64) -> io::Result<Arc<dyn OpenFile>> {
        let file = self.0.read(&format!("/{key}")).await.map_err(failed)?;
        // One that has grown is read as far as it was listed.
        if (file.file_length() as u64) < size { Err(changed()) } else { Ok(Arc::new(file)) }
    }

    async fn upload(&self, source: &Path, key: &str) -> io::Result<()> {
        let path = format!("/{key}");
        let unfinished = aside(parent(&path));
        let outcome = match self.write(source, &unfinished).await {
            Ok(()) => self.move_to(&unfinished, &path, true).await,
            failure => failure,
        };
        if outcome.is_err() {
            _ = self.0.delete(&unfinished, false).await;
        }
        outcome
    }

    async fn publish(&self, all: &Publication, key: &str, overwrites: bool) -> io::Result<()> {
        let path = format!("/{key}");
        // Missing folders are made only at the end, so that a failure leaves none.
        let mut above = parent(&path);
        while above != "/" && self.status(&above[1..]).await?.is_none() {
            above = parent(above);
        }
        let holder = aside(above);
        let outcome = self.publish_from(&holder, all, &path, overwrites).await;
        _ = self.0.delete(&holder, true).await;
        outcome
    }

    async fn make_folder(&self, key: &str) -> io::Result<()> {
        self.0.mkdirs(&format!("/{key}"), FOLDER_MODE, true).await.map_err(failed)
    }

    async fn remove(&self, key: &str) -> io::Result<()> {
        self.0.delete(&format!("/{key}"), true).await.map(drop).map_err(failed)
    }

    async fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        self.move_to(&format!("/{from}"), &format!("/{to}"), true).await
    }
}

#[async_trait]
impl OpenFile for FileReader {
    async fn read(&self, range: Range<u64>) -> io::Result<Bytes> {
        self.read_range(range.start as usize, (range.end - range.start) as usize).await.map_err(failed)
    }
}
