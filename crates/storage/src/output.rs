//! An output folder that appears whole or not at all: parts are written aside, and one rename commits them.
//! For a remote file system they are written to a local temporary folder, which the commit sends.

mod arrange;
mod container;
mod depot;
mod keyed;
mod part;
mod writeback;

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use pigiron_data::Field;
use rustix::fs::{CWD, RenameFlags, renameat_with};

use self::arrange::Layout;
pub use self::container::Spool;
pub use self::depot::Depot;
pub use self::part::{PartSpec, PartWriter, WrittenPart};
use crate::error::IoContext;
use crate::location::into_text;
use crate::remote::Publication;
use crate::storer::Encoding;
use crate::{Error, Place, Remote, Result, Scratch, Shape, Storer, resolve};

/// An output under way. Dropping it removes all that was written.
pub struct Output {
    target: PathBuf,
    place: Place,
    remote: Option<Remote>,
    storer: Storer,
    /// The staging folder and, once that has replaced it, the old output.
    scratch: Scratch,
    staging: String,
    depot: OnceLock<Depot>,
}

impl Drop for Output {
    fn drop(&mut self) {
        _ = self.depot.get().map(Depot::remove);
    }
}

impl Output {
    /// Fails if the output could not be committed because something is in its place.
    pub fn check(place: &Place, storer: &Storer, schema: Option<&[Field]>) -> Result<()> {
        storer.delegated().map_or_else(|| Self::check_free(place, storer), |storer| storer.check(place, schema))
    }

    fn check_free(place: &Place, storer: &Storer) -> Result<()> {
        let target = resolve(&place.base, &place.location)?;
        let remote = place.access.remote(&target)?;
        let is_root = remote.as_ref().map_or(target.parent().is_none(), Remote::is_root);
        if is_root || !storer.overwrites() && place.access.status(&target)?.is_some() {
            return Err(exists(&target));
        }
        if remote.is_some() {
            return Ok(());
        }
        let ancestor = existing_ancestor(&target);
        if ancestor.is_dir() { Ok(()) } else { Err(ErrorKind::NotADirectory.into()).cannot("store under", ancestor) }
    }

    pub fn begin(place: &Place, storer: &Storer) -> Result<Self> {
        let target = resolve(&place.base, &place.location)?;
        let (remote, near) = if storer.delegated().is_some() {
            (None, std::env::temp_dir())
        } else {
            Self::check_free(place, storer)?;
            // Missing parent folders are made only by the commit, so that a failure leaves none.
            let remote = place.access.remote(&target)?;
            let near = if remote.is_some() { std::env::temp_dir() } else { existing_ancestor(&target).to_owned() };
            (remote, near)
        };
        let scratch = Scratch::new_in(&near).cannot("create", &target)?;
        let staging = into_text(scratch.path().to_owned())?;
        let storer = storer.clone().for_location(&place.location);
        Ok(Self { target, place: place.clone(), remote, storer, scratch, staging, depot: OnceLock::new() })
    }

    /// The folder that parts are written in.
    pub fn staging(&self) -> &str {
        &self.staging
    }

    /// Whether a machine that shares the target's file system also sees the staging folder.
    pub fn is_staged_in_place(&self) -> bool {
        self.remote.is_none() && self.storer.delegated().is_none()
    }

    /// Where other machines can send large parts, if the output is remote. Each part is then a file of its own.
    pub fn depot(&self) -> Option<&Depot> {
        let beside = || Depot::beside(&self.target.to_string_lossy(), &self.place.access);
        self.remote.as_ref().map(|_| self.depot.get_or_init(beside))
    }

    /// The storer to encode this output's rows with: it compresses if the output's name asks for that.
    pub fn storer(&self) -> &Storer {
        &self.storer
    }

    /// Makes the output appear, holding `parts` in that order: in `count` files if that is given.
    /// `reduced` chooses between the names `part-r-00000` and `part-m-00000`.
    pub fn commit(
        self,
        parts: Vec<WrittenPart>,
        reduced: bool,
        count: Option<usize>,
        schema: Option<&[Field]>,
    ) -> Result<()> {
        if let Some(storer) = self.storer.delegated() {
            let (shape, shares) = container::shares(Path::new(&self.staging), &parts, count, Shape::of(schema));
            return storer.store(&self.place, &shape, shares, reduced);
        }
        let sent = self.fill(&parts, reduced, count, schema)?;
        if let Some(remote) = &self.remote {
            let (staging, mut files) = (Path::new(&self.staging), Vec::new());
            list_files(staging, "", &mut files).cannot("write", &self.target)?;
            return remote.publish(Publication { folder: staging.to_owned(), files, sent }, self.storer.overwrites());
        }
        sync(Path::new(&self.staging)).cannot("write", &self.target)?;
        let missing_parents: Vec<_> = self.target.ancestors().skip(1).take_while(|path| !path.exists()).collect();
        let published = missing_parents.first().map_or(Ok(()), fs::create_dir_all).cannot("create", &self.target);
        published.and_then(|()| self.publish()).inspect_err(|_| {
            // One that another run has put something in is not empty, and stays.
            missing_parents.iter().for_each(|folder| _ = fs::remove_dir(folder));
        })
    }

    /// Gives the staging folder its final contents. Lists the name and the key of each file that is in the depot.
    fn fill(
        &self,
        parts: &[WrittenPart],
        reduced: bool,
        count: Option<usize>,
        schema: Option<&[Field]>,
    ) -> Result<Vec<(String, String)>> {
        let (staging, storer, target) = (Path::new(&self.staging), &self.storer, &self.target);
        let (phase, encoding) = (if reduced { 'r' } else { 'm' }, storer.format.encoding());
        let extension = match &encoding {
            Encoding::Container(format) => format.extension(storer.compression).to_string(),
            _ => storer.compression.extension().to_owned(),
        };
        let name_of = |number: usize| format!("part-{phase}-{number:05}{extension}");
        let is_finished = |part: &WrittenPart| {
            matches!(encoding, Encoding::Container(_)) && part.bytes > 0 && part.spool.is_none() && count.is_some()
        };
        let mut sent = Vec::new();
        if parts.iter().any(|part| part.is_sent || is_finished(part)) {
            for (number, part) in parts.iter().filter(|part| part.bytes > 0 || count.is_some()).enumerate() {
                match self.depot.get().filter(|_| part.is_sent) {
                    Some(depot) => sent.push((name_of(number), depot.key_of(part)?)),
                    None => self.arrange(std::slice::from_ref(part), Some(1), schema, |_| name_of(number))?,
                }
            }
        } else {
            self.arrange(parts, count, schema, name_of)?;
        }
        for (name, contents) in storer.format.side_files(schema)?.into_iter().chain([("_SUCCESS", Vec::new())]) {
            fs::write(staging.join(name), contents).cannot("write", target)?;
        }
        remove_attempts(staging).cannot("write", target).map(|()| sent)
    }

    fn arrange(
        &self,
        parts: &[WrittenPart],
        count: Option<usize>,
        schema: Option<&[Field]>,
        name_of: impl Fn(usize) -> String + Sync,
    ) -> Result<()> {
        let (staging, storer, target) = (Path::new(&self.staging), &self.storer, &self.target);
        let path_of = |number| staging.join(name_of(number));
        match storer.format.encoding() {
            Encoding::Lines(lines) => {
                let layout = Layout { lines, compression: storer.compression, header: &storer.header(schema)? };
                arrange::arrange(staging, parts, count, layout, path_of).cannot("write", target)
            }
            Encoding::Keyed(_) => {
                keyed::arrange(staging, parts, storer.compression.extension()).cannot("write", target)
            }
            Encoding::Container(_) => container::arrange(staging, parts, count, (storer, &Shape::of(schema)), path_of),
            Encoding::Delegated(_) => Ok(()),
        }
    }

    fn publish(&self) -> Result<()> {
        let is_taken = |error: &io::Error| {
            matches!(error.kind(), ErrorKind::AlreadyExists | ErrorKind::DirectoryNotEmpty | ErrorKind::NotADirectory)
        };
        // NFS takes no flags. Its plain rename does not replace a committed output either, as none is empty.
        match self.rename(RenameFlags::NOREPLACE, || fs::rename(&self.staging, &self.target)) {
            Err(error) if is_taken(&error) && self.storer.overwrites() => {
                self.replace().cannot("replace", &self.target)
            }
            Err(error) if is_taken(&error) => Err(exists(&self.target)),
            renamed => renamed.cannot("create", &self.target),
        }
    }

    fn replace(&self) -> io::Result<()> {
        self.rename(RenameFlags::EXCHANGE, || {
            let old = self.scratch.spared();
            fs::rename(&self.target, &old)?;
            fs::rename(&self.staging, &self.target).inspect_err(|_| _ = fs::rename(&old, &self.target))?;
            fs::rename(&old, &self.staging)
        })?;
        // The old data goes only once a crash cannot bring back its name.
        File::open(existing_ancestor(&self.target))?.sync_all()
    }

    fn rename(&self, flags: RenameFlags, without_flags: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        Scratch::undisturbed(|| match renameat_with(CWD, self.staging.as_str(), CWD, &self.target, flags) {
            Err(rustix::io::Errno::INVAL) => without_flags(),
            renamed => Ok(renamed?),
        })
    }
}

/// Adds the paths of the files at any depth of `folder`, each after `prefix`.
fn list_files(folder: &Path, prefix: &str, files: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.file_type()?.is_dir() { list_files(&entry.path(), &(name + "/"), files)? } else { files.push(name) }
    }
    Ok(())
}

fn remove_attempts(staging: &Path) -> io::Result<()> {
    let entries = fs::read_dir(staging)?.collect::<io::Result<Vec<_>>>()?;
    // A folder is named by a key, which can be anything.
    let is_attempt = |entry: &&fs::DirEntry| part::is_attempt(&entry.file_name()) && entry.path().is_file();
    entries.iter().filter(is_attempt).try_for_each(|entry| fs::remove_file(entry.path()))
}

/// With every name in place first, a journal commits once and the later syncs have nothing to do.
fn sync(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        match entry.metadata()? {
            metadata if metadata.is_dir() => sync(&entry.path())?,
            metadata if metadata.len() > 0 => File::open(entry.path())?.sync_data()?,
            _ => {}
        }
    }
    File::open(folder)?.sync_all()
}

fn existing_ancestor(target: &Path) -> &Path {
    target.ancestors().skip(1).find(|path| path.exists()).unwrap_or(target)
}

fn exists(target: &Path) -> Error {
    Error::OutputExists { path: target.display().to_string() }
}
