//! `fs`: the actions of Hadoop's file system shell. Sources can be globs.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use pigiron_storage::{Compression, Status, resolve, url_of};

use super::{Error, Files, Result, append, cannot, fail, is_local, missing};

/// How much of a file `-head` and `-tail` show.
const GLIMPSE: u64 = 1024;

/// An action's options, without their dashes, and the words after them.
pub(super) struct Arguments<'a> {
    options: Vec<&'a str>,
    pub words: &'a [&'a str],
}

impl Arguments<'_> {
    pub fn has(&self, option: &str) -> bool {
        self.options.contains(&option)
    }
}

type Act = fn(&mut Files, &Arguments) -> Result<()>;

/// The names of an action, its options, the fewest words that it needs, and what it does.
const ACTIONS: &[(&str, &str, usize, Act)] = &[
    ("appendToFile", "", 2, |files, arguments| files.append_to_file(arguments)),
    ("cat", "ignoreCrc", 1, |files, arguments| files.show(arguments, None, |_, file| file)),
    ("chgrp", "R", 2, |files, arguments| files.change("chgrp", arguments)),
    ("chmod", "R", 2, |files, arguments| files.change("chmod", arguments)),
    ("chown", "R", 2, |files, arguments| files.change("chown", arguments)),
    ("count", "", 1, |files, arguments| files.count(arguments)),
    ("cp", "f p d l", 2, |files, arguments| files.transfer(arguments, Local::Neither, Files::copy)),
    ("put copyFromLocal", "f p d l", 2, |files, arguments| files.transfer(arguments, Local::Sources, Files::copy)),
    ("du", "s h", 0, |files, arguments| files.sizes(arguments, arguments.has("s"))),
    ("dus", "h", 0, |files, arguments| files.sizes(arguments, true)),
    ("get copyToLocal", "f p crc ignoreCrc", 1, |files, arguments| {
        files.transfer(arguments, Local::Target, Files::copy)
    }),
    ("getmerge", "nl skip-empty-file", 2, |files, arguments| files.merge(arguments)),
    ("head", "", 1, |files, arguments| files.show(arguments, None, |_, file| Box::new(file.take(GLIMPSE)))),
    ("ls", "R d h C", 0, |files, arguments| files.long_list(arguments, arguments.has("R"))),
    ("lsr", "d h C", 0, |files, arguments| files.long_list(arguments, true)),
    ("mkdir", "p", 1, |files, arguments| files.make_folders(arguments)),
    ("mv", "", 2, |files, arguments| files.transfer(arguments, Local::Neither, Files::rename)),
    ("moveFromLocal", "", 2, |files, arguments| files.transfer(arguments, Local::Sources, Files::rename)),
    ("rm", "r R f skipTrash safely", 1, |files, arguments| {
        files.delete(arguments, arguments.has("r") || arguments.has("R"))
    }),
    ("rmdir", "-ignore-fail-on-non-empty", 1, |files, arguments| files.delete_empty(arguments)),
    ("rmr", "f skipTrash", 1, |files, arguments| files.delete(arguments, true)),
    // Replicas and the trash are left as they are.
    ("setrep expunge", "R w", 0, |_, _| Ok(())),
    ("tail", "", 1, |files, arguments| files.show(arguments, Some(GLIMPSE), |_, file| file)),
    ("test", "e d f s z", 1, |files, arguments| files.test(arguments)),
    ("text", "ignoreCrc", 1, |files, arguments| files.show(arguments, None, decompressed)),
    ("touchz", "", 1, |files, arguments| files.touch(arguments, true)),
    ("touch", "", 1, |files, arguments| files.touch(arguments, false)),
];

type Bytes = Box<dyn Read + Send>;

fn decompressed(path: &Path, file: Bytes) -> Bytes {
    Compression::of_path(&path.to_string_lossy()).decoder(file)
}

/// Which paths of an action are local, wherever the working folder is.
#[derive(Clone, Copy, PartialEq)]
enum Local {
    Neither,
    Sources,
    Target,
}

fn parse<'a>(words: &'a [&'a str]) -> Result<(Act, Arguments<'a>)> {
    let [action, rest @ ..] = words else { return fail("`fs` needs an action".into()) };
    let is_named = |names: &str| names.split(' ').any(|name| action.strip_prefix('-') == Some(name));
    let Some((_, known, fewest, act)) = ACTIONS.iter().find(|(names, ..)| is_named(names)) else {
        return Err(Error::Unsupported(format!("`fs {action}`")));
    };
    let options: Vec<_> = rest.iter().map_while(|word| word.strip_prefix('-')).collect();
    if let Some(option) = options.iter().find(|&&option| known.split_whitespace().all(|known| known != option)) {
        return Err(Error::Unsupported(format!("the option `-{option}` of `fs {action}`")));
    }
    let words = &rest[options.len()..];
    if words.len() < *fewest {
        return fail(format!("`fs {action}` needs {}", if *fewest == 1 { "a path" } else { "two arguments" }));
    }
    Ok((*act, Arguments { options, words }))
}

/// Checks an action and its options, and does nothing.
pub fn check(words: &[&str]) -> Result<()> {
    parse(words).map(drop)
}

impl Files<'_> {
    pub fn hadoop(&mut self, words: &[&str]) -> Result<()> {
        let (act, arguments) = parse(words)?;
        act(self, &arguments)
    }

    /// What the patterns match. Each must match something.
    pub(super) fn matches(&self, patterns: &[&str]) -> Result<Vec<PathBuf>> {
        self.matches_from(self.folder, patterns)
    }

    fn matches_from(&self, folder: &str, patterns: &[&str]) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for pattern in patterns {
            match self.access.place(folder, pattern).expand()? {
                found if found.is_empty() => return missing(&resolve(folder, pattern)?),
                found => paths.extend(found),
            }
        }
        Ok(paths)
    }

    /// Hadoop shows a path as the script wrote it: relative, unless it was absolute.
    pub(super) fn shown(&self, path: &Path, written: &str) -> String {
        match path.strip_prefix(self.folder) {
            _ if !is_local(path) && written.contains(":/") => url_of(&path.to_string_lossy()),
            Ok(relative) if !written.starts_with('/') && relative.as_os_str().is_empty() => ".".into(),
            Ok(relative) if !written.starts_with('/') => relative.display().to_string(),
            _ if is_local(path) => path.display().to_string(),
            _ => url_of(&path.to_string_lossy()),
        }
    }

    /// The sources, and the last word as the target. With one word, the target is the working folder.
    fn sources_and_target(&self, arguments: &Arguments, local: Local) -> Result<(Vec<PathBuf>, PathBuf)> {
        let folder = |side| if local == side { self.local_folder() } else { self.folder };
        let (sources, target) = match arguments.words {
            [sources @ .., target] if !sources.is_empty() => (sources, *target),
            sources => (sources, "."),
        };
        Ok((self.matches_from(folder(Local::Sources), sources)?, resolve(folder(Local::Target), target)?))
    }

    /// Shows all of each file, or its `last` bytes.
    fn show(&mut self, arguments: &Arguments, last: Option<u64>, view: fn(&Path, Bytes) -> Bytes) -> Result<()> {
        self.matches(arguments.words)?.iter().try_for_each(|path| {
            let mut shown = view(path, Box::new(self.access.read(path, last)?));
            io::copy(&mut shown, self.out).map(drop).map_err(cannot("read", path))
        })
    }

    fn transfer(
        &self,
        arguments: &Arguments,
        local: Local,
        act: impl Fn(&Self, &Path, &Path) -> Result<()>,
    ) -> Result<()> {
        let (sources, target) = self.sources_and_target(arguments, local)?;
        if sources.len() > 1 && !self.is_folder(&target)? {
            return fail(format!("{} is not a folder", target.display()));
        }
        sources.iter().try_for_each(|source| match self.landing(source, &target)? {
            taken if !arguments.has("f") && self.exists(&taken)? => fail(format!("{} already exists", taken.display())),
            target => act(self, source, &target),
        })
    }

    fn merge(&self, arguments: &Arguments) -> Result<()> {
        let (sources, target) = self.sources_and_target(arguments, Local::Target)?;
        let mut parts = Vec::new();
        for source in &sources {
            parts.extend(self.files_at(source)?);
        }
        parts.retain(|(_, status)| !arguments.has("skip-empty-file") || status.size > 0);
        let ending: &[u8] = if arguments.has("nl") { b"\n" } else { b"" };
        self.write_whole(&target, |file| {
            parts.iter().try_for_each(|(part, _)| {
                append(self.access, part, file)?;
                file.write_all(ending).map_err(cannot("write", &target))
            })
        })
    }

    fn append_to_file(&self, arguments: &Arguments) -> Result<()> {
        let (sources, target) = self.sources_and_target(arguments, Local::Sources)?;
        if sources.iter().any(|source| super::real_path(source) == super::real_path(&target)) {
            return fail(format!("cannot append {} to itself", target.display()));
        }
        if !is_local(&target) {
            let old = self.exists(&target)?.then_some(&target);
            return self.write_whole(&target, |file| {
                old.into_iter().chain(&sources).try_for_each(|it| append(self.access, it, file))
            });
        }
        let mut file = File::options().create(true).append(true).open(&target).map_err(cannot("write", &target))?;
        sources.iter().try_for_each(|source| append(self.access, source, &mut file))
    }

    fn make_folders(&self, arguments: &Arguments) -> Result<()> {
        arguments.words.iter().try_for_each(|written| {
            let path = self.path(written)?;
            if !is_local(&path) {
                let is_taken = !arguments.has("p") && self.exists(&path)?;
                return if is_taken {
                    fail(format!("{} already exists", path.display()))
                } else {
                    self.make_folder(&path)
                };
            }
            fs::DirBuilder::new().recursive(arguments.has("p")).create(&path).map_err(cannot("create", &path))
        })
    }

    fn touch(&self, arguments: &Arguments, must_be_empty: bool) -> Result<()> {
        arguments.words.iter().try_for_each(|written| {
            let path = self.path(written)?;
            let status = self.access.status(&path)?;
            if must_be_empty && status.as_ref().is_some_and(|status| status.is_folder || status.size > 0) {
                return fail(format!("{} is not an empty file", path.display()));
            }
            match status {
                _ if is_local(&path) => {}
                None => return self.write_whole(&path, |_| Ok(())),
                Some(_) if must_be_empty => return Ok(()),
                Some(_) => return Err(Error::Unsupported("`fs -touch` of a remote file that exists".into())),
            }
            let file = File::options().create(true).append(true).open(&path);
            file.and_then(|file| file.set_modified(std::time::SystemTime::now())).map_err(cannot("write", &path))
        })
    }

    /// Checks every path before it removes any, so that a glob gone wrong does no harm.
    fn delete(&mut self, arguments: &Arguments, takes_folders: bool) -> Result<()> {
        let mut doomed = Vec::new();
        for written in arguments.words {
            // What `$dir/*` becomes with an empty parameter. In the root, no match of it would be refused.
            if self.path(written)? == Path::new("/*") {
                self.check_may_destroy(Path::new("/"))?;
            }
            let paths = if arguments.has("f") {
                self.access.place(self.folder, written).expand()?
            } else {
                self.matches(&[written])?
            };
            for path in paths {
                self.check_may_destroy(&path)?;
                if !takes_folders && self.is_folder(&path)? {
                    return fail(format!("{} is a folder; `fs -rm -r` removes one", path.display()));
                }
                doomed.push((self.shown(&path, written), path));
            }
        }
        doomed.iter().try_for_each(|(shown, path)| {
            if !self.exists(path)? {
                return Ok(());
            }
            self.remove(path)?;
            self.print(&format!("Deleted {shown}"))
        })
    }

    fn delete_empty(&self, arguments: &Arguments) -> Result<()> {
        self.matches(arguments.words)?.iter().try_for_each(|path| {
            self.check_may_destroy(path)?;
            let removed = match is_local(path) {
                true => fs::remove_dir(path),
                false if !self.is_folder(path)? => Err(io::ErrorKind::NotADirectory.into()),
                false if self.access.children(path)?.is_empty() => return self.remove(path),
                false => Err(io::ErrorKind::DirectoryNotEmpty.into()),
            };
            match removed {
                Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty && !arguments.options.is_empty() => {
                    Ok(())
                }
                removed => removed.map_err(cannot("remove", path)),
            }
        })
    }

    fn test(&self, arguments: &Arguments) -> Result<()> {
        let (wanted, passes): (_, fn(&Status) -> bool) = match arguments.options[..] {
            ["e"] => ("there", |_| true),
            ["d"] => ("a folder", |status| status.is_folder),
            ["f"] => ("a file", |status| !status.is_folder && !status.is_pipe),
            ["s"] => ("filled", |status| status.size > 0),
            ["z"] => ("empty", |status| status.size == 0),
            _ => return fail("`fs -test` needs one of -e, -d, -f, -s and -z".into()),
        };
        self.matches(arguments.words)?.iter().try_for_each(|path| match passes(&self.status(path)?) {
            true => Ok(()),
            false => fail(format!("{} is not {wanted}", path.display())),
        })
    }

    /// Hadoop's modes and owners are written as the system's own program takes them.
    fn change(&self, program: &str, arguments: &Arguments) -> Result<()> {
        let (value, patterns) = arguments.words.split_at(1);
        let paths = self.matches(patterns)?;
        if !paths.iter().all(|path| is_local(path)) {
            return Err(Error::Unsupported(format!("`fs -{program}` on a remote file system")));
        }
        let mut command = Command::new(program);
        command.args(arguments.has("R").then_some("-R")).arg("--").args(value).args(paths);
        let output = command.output().map_err(cannot("run", program.as_ref()))?;
        if output.status.success() { Ok(()) } else { fail(String::from_utf8_lossy(&output.stderr).trim().to_owned()) }
    }
}
