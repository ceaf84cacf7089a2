//! The files that users' code needs, on their way from the machine that runs a script to one that runs its tasks.
//!
//! A plan names them by their paths at home. During a [`Visit`], those paths lead to the copies, unless the originals
//! are here too, as they are in a shared folder.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Weak};
use std::{env, fs, io};

use parking_lot::Mutex;
use pigiron_data::{Failure, Result};
use pigiron_storage::Scratch;
use serde::{Deserialize, Serialize};

use crate::{Owner, Pool, Target};

const MOST_BYTES: u64 = 1 << 30;
/// A larger file is data, which travels only if the script asks.
const MOST_BYTES_UNASKED: u64 = 16 << 20;

static VISITS: Mutex<Vec<Weak<Visit>>> = Mutex::new(Vec::new());

/// What a session's code needs on another machine.
#[derive(Clone, Debug, Default)]
pub struct PackingList {
    pub owner: Owner,
    /// A relative path starts from the process's folder. One that is not a file is left out.
    pub files: BTreeSet<PathBuf>,
    /// The same, for those that the code only seems to need.
    pub likely: BTreeSet<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct Luggage {
    owner: Owner,
    folder: PathBuf,
    /// By absolute path, each with its mode.
    files: BTreeMap<PathBuf, (Vec<u8>, u32)>,
}

impl PackingList {
    pub fn pack(&self) -> Result<Vec<u8>> {
        let folder = env::current_dir().map_err(|cause| Failure::new(format!("no working folder: {cause}")))?;
        let (mut files, mut total) = (BTreeMap::new(), 0);
        let is_small = |path: &&PathBuf| path.metadata().is_ok_and(|file| file.len() <= MOST_BYTES_UNASKED);
        for path in self.files.iter().chain(self.likely.iter().filter(is_small)).map(|path| normal(&folder.join(path)))
        {
            let Some(file) = path.metadata().ok().filter(|file| file.is_file()) else { continue };
            let unsent =
                |cause: String| Failure::new(format!("cannot send {} to the cluster: {cause}", path.display()));
            total += file.len();
            if total > MOST_BYTES {
                return Err(unsent(format!("a script's jars and shipped files may take {} GiB", MOST_BYTES >> 30)));
            }
            let bytes = fs::read(&path).map_err(|cause| unsent(cause.to_string()))?;
            files.insert(path, (bytes, file.permissions().mode()));
        }
        let luggage = Luggage { owner: self.owner, folder, files };
        postcard::to_stdvec(&luggage).map_err(|cause| Failure::new(cause.to_string()))
    }
}

/// Another machine's session, whose files and workers are here for as long as this lasts.
pub struct Visit {
    guest: Owner,
    /// That of its workers, which no other visit shares.
    pub owner: Owner,
    pools: Mutex<Vec<Arc<Pool>>>,
    folder: PathBuf,
    files: BTreeSet<PathBuf>,
    /// The files that are not here under their own paths.
    absent: Vec<PathBuf>,
    /// Holds a tree like the one at home. Absent if the session's folder and all its files are here.
    copies: Option<Scratch>,
}

impl Visit {
    pub fn begin(packed: &[u8]) -> io::Result<Arc<Self>> {
        Target::provide();
        let Luggage { owner: guest, folder, files } = postcard::from_bytes(packed).map_err(io::Error::other)?;
        let is_absent = |path: &&PathBuf| fs::read(path).ok().is_none_or(|bytes| bytes != files[*path].0);
        let absent: Vec<_> = files.keys().filter(is_absent).cloned().collect();
        let copies = (!absent.is_empty() || !folder.is_dir()).then(Scratch::new).transpose()?;
        if let Some(copies) = &copies {
            fs::create_dir_all(under(copies, &folder))?;
            for (path, (bytes, mode)) in &files {
                let copy = under(copies, path);
                fs::create_dir_all(copy.parent().unwrap_or(&copy))?;
                fs::write(&copy, bytes)?;
                fs::set_permissions(&copy, fs::Permissions::from_mode(mode & 0o777 | 0o600))?;
            }
        }
        let (owner, files) = (Owner::default(), files.into_keys().collect());
        let visit = Arc::new(Self { guest, owner, pools: Mutex::default(), folder, files, absent, copies });
        visit.resume();
        Ok(visit)
    }

    /// From now on, its session's paths lead to these files, and not to those that it has sent in between.
    pub fn resume(self: &Arc<Self>) {
        let (mut visits, own) = (VISITS.lock(), Arc::downgrade(self));
        visits.retain(|visit| visit.strong_count() > 0 && !visit.ptr_eq(&own));
        visits.push(own);
    }

    /// Tells the functions that have run that their job is over, which can still fail it.
    pub fn finish_job(&self) -> Result<()> {
        self.pools.lock().clone().iter().try_for_each(|pool| pool.finish_job())
    }

    pub(crate) fn of(owner: Owner) -> Option<Arc<Self>> {
        let visits = VISITS.lock().clone();
        visits.iter().rev().filter_map(Weak::upgrade).find(|visit| [visit.guest, visit.owner].contains(&owner))
    }

    pub(crate) fn keep(&self, pool: &Arc<Pool>) {
        self.pools.lock().push(Arc::clone(pool));
    }

    /// A folder is used as it is only if it has all the files that came from it.
    fn place_of(&self, folder: &Path) -> PathBuf {
        let is_here = folder.is_dir() && !self.absent.iter().any(|file| file.starts_with(folder));
        self.copies.as_ref().filter(|_| !is_here).map_or_else(|| folder.to_owned(), |copies| under(copies, folder))
    }
}

impl Owner {
    /// Where this session's code runs.
    pub(crate) fn working_folder(self) -> io::Result<PathBuf> {
        Visit::of(self).map_or_else(env::current_dir, |visit| Ok(visit.place_of(&visit.folder)))
    }

    /// Where the file is that this session knows by that path.
    pub(crate) fn find(self, path: &Path) -> PathBuf {
        let copy = |visit: Arc<Visit>| {
            let at_home = visit.files.get(&normal(&visit.folder.join(path)))?;
            Some(visit.place_of(at_home.parent()?).join(at_home.file_name()?))
        };
        Visit::of(self).and_then(copy).unwrap_or_else(|| path.to_owned())
    }
}

fn under(copies: &Scratch, path: &Path) -> PathBuf {
    copies.path().join(normal(path).strip_prefix("/").unwrap_or(Path::new("")))
}

/// Absolute, and without `..`.
fn normal(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::from("/"), |mut normal, step| {
        match step {
            Component::Normal(name) => normal.push(name),
            Component::ParentDir => _ = normal.pop(),
            _ => {}
        }
        normal
    })
}
