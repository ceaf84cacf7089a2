//! File systems other than the local one: a URL in, blocking operations on it out.
//!
//! Their clients run on threads of their own, which start with the first URL. So a caller may block on any thread.

mod commit;
mod hadoop_files;
mod hdfs;
mod objects;
mod providers;

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, mpsc};

use async_trait::async_trait;
use bytes::Bytes;
use parking_lot::Mutex;
use tokio::runtime::Runtime;

pub(crate) use self::commit::check_committed;
pub(crate) use self::hadoop_files::cluster_home;
use crate::error::IoContext;
use crate::location::url::Url;
use crate::{Access, Error, Result, Status};

/// How many files are sent or removed at once.
const CONCURRENCY: usize = 8;
/// The bytes of a file that are sent at a time, at the least.
const UPLOAD_BYTES: usize = 16 << 20;

/// The files of an output.
pub(crate) struct Publication {
    pub folder: PathBuf,
    /// Named from that local folder.
    pub files: Vec<String>,
    /// Those that are on the file system already: the name that each gets, and its key.
    pub sent: Vec<(String, String)>,
}

/// A key is a path from the root, with no slash at either end.
#[async_trait]
trait FileSystem: Send + Sync {
    async fn status(&self, key: &str) -> io::Result<Option<Status>>;

    /// The keys of what a folder holds; if `descends`, of the files at any depth, though maybe not in hidden folders.
    async fn list(&self, key: &str, descends: bool) -> io::Result<Vec<(String, Status)>>;

    async fn open(&self, key: &str, size: u64) -> io::Result<Arc<dyn OpenFile>>;

    /// The file appears whole or not at all, and replaces any that is there.
    async fn upload(&self, source: &Path, key: &str) -> io::Result<()>;

    /// Makes the files the whole of `key`.
    /// Fails with [`ErrorKind::AlreadyExists`] if something is there that may not be replaced.
    async fn publish(&self, all: &Publication, key: &str, overwrites: bool) -> io::Result<()>;

    async fn make_folder(&self, key: &str) -> io::Result<()>;

    async fn remove(&self, key: &str) -> io::Result<()>;

    /// Fails with [`ErrorKind::CrossesDevices`] if it takes a copy.
    async fn rename(&self, from: &str, to: &str) -> io::Result<()>;
}

#[async_trait]
trait OpenFile: Send + Sync {
    async fn read(&self, range: Range<u64>) -> io::Result<Bytes>;
}

static RUNTIME: LazyLock<io::Result<Runtime>> =
    LazyLock::new(|| tokio::runtime::Builder::new_multi_thread().thread_name("remote").enable_all().build());

/// By root and settings. A client keeps its connections and tokens.
type Clients = HashMap<(String, Access), Arc<dyn FileSystem>>;
static CLIENTS: LazyLock<Mutex<Clients>> = LazyLock::new(Mutex::default);

fn runtime() -> io::Result<&'static Runtime> {
    RUNTIME.as_ref().map_err(|cause| io::Error::new(cause.kind(), cause.to_string()))
}

/// Work that is under way.
pub(crate) struct Pending<T>(mpsc::Receiver<io::Result<T>>);

impl<T: Send + 'static> Pending<T> {
    fn start(work: impl Future<Output = io::Result<T>> + Send + 'static) -> Self {
        let (sender, receiver) = mpsc::channel();
        match runtime() {
            Ok(runtime) => drop(runtime.spawn(async move { _ = sender.send(work.await) })),
            Err(cause) => _ = sender.send(Err(cause)),
        }
        Self(receiver)
    }

    pub fn wait(self) -> io::Result<T> {
        self.0.recv().unwrap_or_else(|_| Err(io::Error::other("the file system's client stopped without an answer")))
    }
}

/// A path on a remote file system.
#[derive(Clone)]
pub struct Remote {
    system: Arc<dyn FileSystem>,
    root: String,
    pub(crate) key: String,
}

impl Remote {
    pub(crate) fn at(access: &Access, path: &Path) -> Result<Option<Self>> {
        let Some(url) = path.to_str().and_then(Url::parse) else { return Ok(None) };
        let (mut clients, id) = (CLIENTS.lock(), (url.root.to_owned(), access.clone()));
        let system = match clients.get(&id) {
            Some(known) => Arc::clone(known),
            None => Arc::clone(clients.entry(id).or_insert(connect(url, access)?)),
        };
        Ok(Some(Self { system, root: url.root.to_owned(), key: url.path.trim_matches('/').to_owned() }))
    }

    fn path_of(&self, key: &str) -> PathBuf {
        format!("{}/{key}", self.root).into()
    }

    fn wait<T: Send + 'static, F: Future<Output = io::Result<T>> + Send + 'static>(
        &self,
        action: &'static str,
        work: impl FnOnce(Arc<dyn FileSystem>, String) -> F,
    ) -> Result<T> {
        Pending::start(work(Arc::clone(&self.system), self.key.clone())).wait().cannot(action, self.path_of(&self.key))
    }

    pub(crate) fn status(&self) -> Result<Option<Status>> {
        self.wait("look at", |system, key| async move { system.status(&key).await })
    }

    pub(crate) fn children(&self) -> Result<Vec<(PathBuf, Status)>> {
        self.list(false)
    }

    /// The files at any depth, in name order.
    pub(crate) fn descendants(&self) -> Result<Vec<(PathBuf, Status)>> {
        let mut files = self.list(true)?;
        files.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
        Ok(files)
    }

    fn list(&self, descends: bool) -> Result<Vec<(PathBuf, Status)>> {
        let listed = self.wait("list", |system, key| async move { system.list(&key, descends).await })?;
        Ok(listed.into_iter().map(|(key, status)| (self.path_of(&key), status)).collect())
    }

    pub(crate) fn open(&self, size: u64) -> Result<RemoteFile> {
        self.wait("read", |system, key| async move { system.open(&key, size).await }).map(RemoteFile)
    }

    /// Makes a copy of a local file, which appears whole or not at all and replaces any that is there.
    pub fn upload(&self, source: &Path) -> Result<()> {
        let source = source.to_owned();
        self.wait("write", |system, key| async move { system.upload(&source, &key).await })
    }

    /// Makes this folder hold the files. Of two that race, one fails.
    pub(crate) fn publish(&self, all: Publication, overwrites: bool) -> Result<()> {
        match self.wait("write", |system, key| async move { system.publish(&all, &key, overwrites).await }) {
            Err(Error::Io { cause, path, .. }) if cause.kind() == ErrorKind::AlreadyExists => {
                Err(Error::OutputExists { path })
            }
            published => published,
        }
    }

    /// With any folders above it.
    pub fn make_folder(&self) -> Result<()> {
        self.wait("create", |system, key| async move { system.make_folder(&key).await })
    }

    /// A file, or a folder with all that it holds.
    pub fn remove(&self) -> Result<()> {
        self.wait("remove", |system, key| async move { system.remove(&key).await })
    }

    /// Gives false, with nothing done, if the move takes a copy.
    pub fn rename(&self, target: &Self) -> Result<bool> {
        if self.root != target.root {
            return Ok(false);
        }
        let to = target.key.clone();
        match self.wait("move", |system, key| async move { system.rename(&key, &to).await }) {
            Err(Error::Io { cause, .. }) if cause.kind() == ErrorKind::CrossesDevices => Ok(false),
            renamed => renamed.map(|()| true),
        }
    }

    /// Whether it is a whole bucket or file system.
    pub fn is_root(&self) -> bool {
        self.key.is_empty()
    }
}

pub(crate) struct RemoteFile(Arc<dyn OpenFile>);

impl RemoteFile {
    /// Starts to read exactly these bytes, which must be inside the file.
    pub fn fetch(&self, range: Range<u64>) -> Pending<Bytes> {
        let file = Arc::clone(&self.0);
        Pending::start(async move {
            let bytes = if range.is_empty() { Bytes::new() } else { file.read(range.clone()).await? };
            if bytes.len() as u64 == range.end - range.start { Ok(bytes) } else { Err(changed()) }
        })
    }
}

fn changed() -> io::Error {
    io::Error::other("it has changed since it was listed")
}

fn connect(url: Url, access: &Access) -> Result<Arc<dyn FileSystem>> {
    let unusable = |cause: String| Error::Invalid(format!("cannot reach {}{}: {cause}", url.root, url.path));
    let runtime = runtime().cannot("reach", url.root)?;
    if matches!(url.scheme, "hdfs" | "viewfs") {
        return Ok(Arc::new(hdfs::Hdfs::connect(url, access, runtime).map_err(unusable)?));
    }
    match providers::store(url, &hadoop_files::settings(access)?) {
        Some(store) => Ok(Arc::new(objects::Objects(store.map_err(|cause| unusable(cause.to_string()))?))),
        None => {
            Err(Error::Unsupported { what: format!("the {}: file system of {}{}", url.scheme, url.root, url.path) })
        }
    }
}

/// The next piece of a local file to send; empty at its end.
fn next_piece(file: &std::fs::File, most_bytes: usize) -> io::Result<Bytes> {
    let mut piece = Vec::new();
    tokio::task::block_in_place(|| io::Read::read_to_end(&mut io::Read::take(file, most_bytes as u64), &mut piece))?;
    Ok(piece.into())
}

/// A name that no other run picks.
pub(crate) fn unique_name() -> String {
    format!("{:032x}", rand::random::<u128>())
}
