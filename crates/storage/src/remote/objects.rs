//! An object store as a file system. A folder is there for as long as some key lies under it.
//!
//! The client pages its listings, and retries what may pass with growing pauses.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use object_store::path::Path as Key;
use object_store::{GetOptions, MultipartUpload, ObjectMeta, ObjectStore, ObjectStoreExt, PutPayload};
use parking_lot::Mutex;

use super::commit::{CLAIM, SUCCESS};
use super::{FileSystem, OpenFile, Publication, UPLOAD_BYTES, changed, next_piece};
use crate::Status;

/// Ends the name of an object that only stands for a folder, as in Hadoop's older clients.
const FOLDER_MARK: &str = "_$folder$";
/// S3 takes no more parts for one object.
const MAX_PARTS: u64 = 10_000;
const PARTS_AT_ONCE: usize = 2;

pub(super) struct Objects(pub Arc<dyn ObjectStore>);

pub(super) fn parse(key: &str) -> io::Result<Key> {
    Key::parse(key).map_err(io::Error::other)
}

fn folder() -> Status {
    Status { is_folder: true, mode: 0o777, ..Status::default() }
}

fn file(object: &ObjectMeta) -> Status {
    Status { size: object.size, modified: object.last_modified.timestamp(), mode: 0o666, ..Status::default() }
}

impl Objects {
    /// The objects under a folder, without the one that some tools name after the folder itself.
    pub fn under(&self, folder: &Key) -> impl futures::Stream<Item = io::Result<ObjectMeta>> + Send + Unpin + use<> {
        let listed = self.0.list(Some(folder)).map_err(io::Error::from);
        let folder = folder.clone();
        listed.try_filter(move |object| std::future::ready(object.location != folder))
    }

    pub async fn head(&self, key: &Key) -> io::Result<Option<ObjectMeta>> {
        match self.0.head(key).await {
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            object => Ok(Some(object?)),
        }
    }

    pub async fn delete(&self, keys: Vec<Key>) -> io::Result<()> {
        let mut deleted = self.0.delete_stream(stream::iter(keys).map(Ok).boxed());
        while let Some(outcome) = deleted.next().await {
            if !matches!(outcome, Err(object_store::Error::NotFound { .. })) {
                outcome?;
            }
        }
        Ok(())
    }

    /// Sends a file as an upload that no one sees until it is completed. An empty one needs none.
    pub async fn send(&self, source: &Path, key: &Key) -> io::Result<Option<Box<dyn MultipartUpload>>> {
        let file = File::open(source)?;
        let size = file.metadata()?.len();
        if size == 0 {
            return Ok(None);
        }
        let part_bytes = UPLOAD_BYTES.max(size.div_ceil(MAX_PARTS) as usize);
        let mut upload = self.0.put_multipart(key).await?;
        let mut parts = stream::FuturesUnordered::new();
        let mut sent = Ok(());
        for _ in 0..size.div_ceil(part_bytes as u64) {
            sent = next_piece(&file, part_bytes).map(|piece| parts.push(upload.put_part(piece.into())));
            if sent.is_ok() && parts.len() >= PARTS_AT_ONCE {
                sent = parts.try_next().await.map(drop).map_err(io::Error::from);
            }
            if sent.is_err() {
                break;
            }
        }
        match sent.and(parts.try_collect::<()>().await.map_err(io::Error::from)) {
            Ok(()) => Ok(Some(upload)),
            Err(cause) => {
                _ = upload.abort().await;
                Err(cause)
            }
        }
    }

    pub async fn complete(&self, key: &Key, upload: Option<&mut Box<dyn MultipartUpload>>) -> io::Result<()> {
        match upload {
            Some(upload) => upload.complete().await?,
            None => self.0.put(key, PutPayload::from_static(b"")).await?,
        };
        Ok(())
    }
}

#[async_trait]
impl FileSystem for Objects {
    async fn status(&self, key: &str) -> io::Result<Option<Status>> {
        if key.is_empty() {
            return Ok(Some(folder()));
        }
        let key = parse(key)?;
        match self.head(&key).await? {
            Some(object) if object.size > 0 => Ok(Some(file(&object))),
            // Azure keeps a folder as an empty object.
            empty => Ok(self.under(&key).try_next().await?.map(|_| folder()).or(empty.as_ref().map(file))),
        }
    }

    async fn list(&self, key: &str, descends: bool) -> io::Result<Vec<(String, Status)>> {
        let key = parse(key)?;
        let (objects, folders): (Vec<ObjectMeta>, Vec<Key>) = if descends {
            (self.under(&key).try_collect().await?, Vec::new())
        } else {
            let listed = self.0.list_with_delimiter(Some(&key)).await?;
            (listed.objects, listed.common_prefixes)
        };
        let names = objects.iter().map(|object| object.location.as_ref());
        let above = names.flat_map(|name| name.match_indices('/').map(|(at, _)| &name[..at]));
        let folder_names: HashSet<&str> = above.chain(folders.iter().map(Key::as_ref)).collect();
        let is_mark = |object: &ObjectMeta| {
            let name = object.location.as_ref();
            object.size == 0 && (name.ends_with(FOLDER_MARK) || folder_names.contains(name) || object.location == key)
        };
        let files = objects.iter().filter(|object| !is_mark(object)).map(|it| (it.location.to_string(), file(it)));
        Ok(files.chain(folders.iter().map(|key| (key.to_string(), folder()))).collect())
    }

    async fn open(&self, key: &str, size: u64) -> io::Result<Arc<dyn OpenFile>> {
        Ok(Arc::new(Object { store: Arc::clone(&self.0), key: parse(key)?, size, tag: Mutex::new(None) }))
    }

    async fn upload(&self, source: &Path, key: &str) -> io::Result<()> {
        let key = parse(key)?;
        let mut upload = self.send(source, &key).await?;
        self.complete(&key, upload.as_mut()).await
    }

    async fn publish(&self, all: &Publication, key: &str, overwrites: bool) -> io::Result<()> {
        self.commit(all, key, overwrites).await
    }

    async fn make_folder(&self, key: &str) -> io::Result<()> {
        match self.status(key).await? {
            Some(status) if status.is_folder => Ok(()),
            Some(_) => Err(ErrorKind::AlreadyExists.into()),
            None => self.complete(&parse(&format!("{key}/{FOLDER_MARK}"))?, None).await,
        }
    }

    async fn remove(&self, key: &str) -> io::Result<()> {
        let key = parse(key)?;
        let keys: Vec<Key> = self.under(&key).map_ok(|object| object.location).try_collect().await?;
        // So that what is left at any moment does not pass for a whole output.
        let (marks, rest): (Vec<_>, Vec<_>) = keys.into_iter().partition(|key| key.filename() == Some(SUCCESS));
        let (claims, rest): (Vec<_>, _) = rest.into_iter().partition(|key| key.filename() == Some(CLAIM));
        let itself = self.head(&key).await?.map(|object| object.location);
        for keys in [marks, rest, claims, Vec::from_iter(itself)] {
            self.delete(keys).await?;
        }
        Ok(())
    }

    async fn rename(&self, _: &str, _: &str) -> io::Result<()> {
        Err(ErrorKind::CrossesDevices.into())
    }
}

struct Object {
    store: Arc<dyn ObjectStore>,
    key: Key,
    size: u64,
    /// Of the first answer, so that the pieces of two versions are never joined.
    tag: Mutex<Option<Option<String>>>,
}

#[async_trait]
impl OpenFile for Object {
    async fn read(&self, range: Range<u64>) -> io::Result<Bytes> {
        let answer = self.store.get_opts(&self.key, GetOptions::new().with_range(Some(range))).await?;
        let ObjectMeta { size, e_tag, .. } = &answer.meta;
        if *size != self.size || self.tag.lock().get_or_insert_with(|| e_tag.clone()) != e_tag {
            return Err(changed());
        }
        Ok(answer.bytes().await?)
    }
}
