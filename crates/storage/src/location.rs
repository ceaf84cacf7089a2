//! Locations as scripts write them in, absolute paths and URLs out. `base` is the folder that relative ones start from.

mod glob;
pub(crate) mod url;

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::url::Url;
use crate::access::Found;
use crate::error::IoContext;
use crate::remote::check_committed;
use crate::{Access, Compression, Error, Result, Status};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct InputFile {
    pub path: String,
    pub size: u64,
    /// If not, the byte range that starts at 0 holds all its lines.
    pub is_splittable: bool,
    /// Set if the file is remote.
    pub(crate) access: Option<Access>,
    /// Set if it stands for something that only its loader can read.
    pub description: Option<Arc<[u8]>>,
}

impl InputFile {
    /// A local file that is known to be there.
    pub fn local(path: String, size: u64, is_splittable: bool) -> Self {
        Self { path, size, is_splittable, access: None, description: None }
    }

    /// A piece of an input that its loader has described for itself. `name` is for messages, and `size` for sharing
    /// out the work.
    pub fn piece(name: String, size: u64, description: Arc<[u8]>) -> Self {
        Self { description: Some(description), ..Self::local(name, size, false) }
    }

    /// The one of a LOAD's files that its schema is inferred from: the first that is not empty.
    pub fn first_of(files: &[Self]) -> Option<&Self> {
        files.iter().find(|file| file.size > 0)
    }

    /// The last name in its path.
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// Whether another program on this machine would find its contents by opening its path.
    pub fn is_plain_local(&self) -> bool {
        // A pipe has no size.
        self.access.is_none() && self.size > 0 && Compression::of_path(&self.path) == Compression::None
    }

    /// Its path, or its URL without credentials.
    pub fn public_path(&self) -> String {
        if self.access.is_none() { self.path.clone() } else { self.url() }
    }

    /// Its path as Hadoop prints it, with a scheme.
    pub fn url(&self) -> String {
        url_of(&self.path)
    }
}

/// A location as a script writes it.
#[derive(Clone, Debug)]
pub struct Place {
    /// The folder that a relative location starts from.
    pub base: String,
    pub location: String,
    pub(crate) access: Access,
}

impl Place {
    /// One that is reached with no settings.
    pub fn local(base: &str, location: &str) -> Self {
        Access::default().place(base, location)
    }

    /// Another location of the same script, such as a schema file that an argument names.
    pub fn other(&self, location: &str) -> Self {
        Self { location: location.to_owned(), ..self.clone() }
    }

    /// The files and folders that a path or glob matches, hidden ones included, in name order. It may be none.
    pub fn expand(&self) -> Result<Vec<PathBuf>> {
        Ok(self.matches(&self.location, false)?.into_iter().map(|(path, _)| path).collect())
    }

    /// The files that LOAD reads here: a comma-separated list of files, folders and globs.
    pub fn files(&self) -> Result<Vec<InputFile>> {
        let mut files = Vec::new();
        for pattern in patterns(&self.location) {
            let mut found = self.matches(pattern, true)?;
            if pattern.trim_end_matches('/').rsplit('/').next().is_some_and(glob::is_glob) {
                found.retain(|(path, _)| !is_hidden(path));
            }
            if found.is_empty() {
                return Err(Error::MissingInput { path: resolve(&self.base, pattern)?.display().to_string() });
            }
            found.into_iter().try_for_each(|(path, status)| self.add_files((path, Some(status)), &mut files))?;
        }
        Ok(files)
    }

    /// The first file called `name` that is in one of the folders here, or beside one of the files.
    pub(crate) fn side_file(&self, name: &str) -> Result<Option<InputFile>> {
        for pattern in patterns(&self.location) {
            // A location that cannot be listed is reported if its rows are ever needed.
            let found = self.matches(pattern, false).unwrap_or_default();
            let side = |(path, status): &(PathBuf, Status)| match status.is_folder {
                true => path.join(name),
                false => path.with_file_name(name),
            };
            let mut paths: Vec<_> = found.iter().map(side).collect();
            paths.dedup();
            for path in paths {
                if let Ok(Some(status)) = self.access.status(&path) {
                    return self.access.file(path, status.size, true).map(Some);
                }
            }
        }
        Ok(None)
    }

    fn matches(&self, pattern: &str, must_be_whole: bool) -> Result<Vec<(PathBuf, Status)>> {
        let (start, pattern) = start(&self.base, pattern)?;
        glob::Search { access: &self.access, must_be_whole }.expand(&start, pattern)
    }

    fn add_files(&self, (path, known): Found, files: &mut Vec<InputFile>) -> Result<()> {
        let status = match known {
            Some(status) if !status.is_link => status,
            _ => std::fs::metadata(&path).cannot("read", &path)?.into(),
        };
        if !status.is_folder {
            files.push(self.input(path, &status)?);
            return Ok(());
        }
        let Some(remote) = self.access.remote(&path)? else {
            let mut visible = self.access.names(&path)?.into_iter().filter(|(child, _)| !is_hidden(child));
            return visible.try_for_each(|child| self.add_files(child, files));
        };
        // One listing of all depths takes far fewer requests than one for each folder.
        let mut all = remote.descendants()?;
        let is_hidden_below = |inner: &Path| inner.ancestors().take_while(|above| *above != path).any(is_hidden);
        all.retain(|(file, _)| !file.parent().is_some_and(is_hidden_below));
        check_committed(all.iter().map(|(file, _)| file.as_path()))?;
        for (file, status) in all.into_iter().filter(|(file, _)| !is_hidden(file)) {
            files.push(self.input(file, &status)?);
        }
        Ok(())
    }

    fn input(&self, path: PathBuf, status: &Status) -> Result<InputFile> {
        let mut file = self.access.file(path, status.size, false)?;
        file.is_splittable = Compression::of_input(&file.path)? == Compression::None && !status.is_pipe;
        Ok(file)
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.location)
    }
}

/// The one path that `location` names, with no regard to globs. As in Hadoop, `..` is resolved in the text.
pub fn resolve(base: &str, location: &str) -> Result<PathBuf> {
    let (mut resolved, path) = start(base, location)?;
    Path::new(path).components().for_each(|component| step(&mut resolved, component));
    Ok(resolved)
}

/// A path as Hadoop prints it: with a scheme, and without credentials.
pub fn url_of(path: &str) -> String {
    Url::parse(path).map_or_else(|| format!("file:{path}"), |url| url.public())
}

/// One spelling for all the URLs of a remote path, which may differ in their scheme and credentials.
pub fn same_spelling(path: &Path) -> PathBuf {
    let Some(Url { scheme, user, host, path, .. }) = path.to_str().and_then(Url::parse) else { return path.into() };
    match scheme {
        "s3" | "s3a" | "s3n" => format!("s3://{host}{path}"),
        "abfs" | "abfss" | "wasb" | "wasbs" | "az" => {
            let account = user.and(host.split('.').next()).unwrap_or_default();
            format!("az://{}@{account}{path}", user.unwrap_or(host))
        }
        _ => format!("{scheme}://{host}{path}"),
    }
    .into()
}

/// The entries of a comma-separated list. Pig drops the spaces around each.
fn patterns(location: &str) -> impl Iterator<Item = &str> {
    glob::split_list(location).map(str::trim_ascii)
}

pub(crate) fn into_text(path: PathBuf) -> Result<String> {
    let refuse = |path: std::ffi::OsString| format!("a path that is not UTF-8, such as {},", path.display());
    path.into_os_string().into_string().map_err(|path| Error::Unsupported { what: refuse(path) })
}

pub(crate) fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| matches!(name.as_encoded_bytes(), [b'_' | b'.', ..]))
}

/// The folder that a location starts from, and its steps from there.
fn start<'a>(base: &str, location: &'a str) -> Result<(PathBuf, &'a str)> {
    let remote_base = Url::parse(base);
    if let Some(url) = Url::parse(location) {
        let same = remote_base.filter(|base| url.host.is_empty() && base.scheme == url.scheme);
        return Ok((format!("{}/", same.unwrap_or(url).root).into(), url.path));
    }
    let path = local_path(location)?;
    let start = match remote_base.filter(|_| !location.starts_with("file:")) {
        // As in Pig, a path with no scheme is on the file system of the working folder.
        Some(base) if path.starts_with('/') => format!("{}/", base.root).into(),
        Some(_) => base.into(),
        None if path.starts_with('/') => "/".into(),
        None if base.is_empty() || remote_base.is_some() => std::path::absolute(".").cannot("find", ".")?,
        None => std::path::absolute(local_path(base)?).cannot("find", base)?,
    };
    Ok((start, path))
}

fn step(path: &mut PathBuf, component: Component) {
    match component {
        Component::ParentDir => match path.to_str().and_then(Url::parse) {
            Some(url) => {
                let above = url.path.trim_matches('/').rsplit_once('/').map_or("", |(above, _)| above);
                *path = format!("{}/{above}", url.root).into();
            }
            None => _ = path.pop(),
        },
        Component::Normal(name) => path.push(name),
        _ => {}
    }
}

/// The path of a `file:` URL, or the location itself if it is no URL.
fn local_path(location: &str) -> Result<&str> {
    let path = match location.strip_prefix("file:") {
        Some(rest) => rest.strip_prefix("//localhost").filter(|path| path.starts_with('/')).unwrap_or(rest),
        None => location,
    };
    if path.is_empty() { Err(Error::Invalid("a location cannot be empty".into())) } else { Ok(path) }
}
