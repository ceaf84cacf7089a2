//! Finds a class by reading the directories of jars. It starts no JVM, so a misspelt name is refused at once, and on
//! a machine with no Java.

use std::fs::File;
use std::path::{Path, PathBuf};

use pigiron_data::{Failure, Result};
use rawzip::{RECOMMENDED_BUFFER_SIZE, ZipArchive};

use super::{Setup, pig};
use crate::{Environment, Item, Kind, Runtime, Target};

/// Where Pig looks for a class without being told.
const PACKAGES: [&str; 3] = ["", "org.apache.pig.builtin.", "org.apache.pig.impl.builtin."];

/// The class that Pig would find by this name among the registered jars and its own.
pub(crate) fn find_class(name: &str, environment: &Environment, registered: &[PathBuf]) -> Result<Option<Target>> {
    let setup = Setup::new(environment, registered)?;
    let classes = PACKAGES.map(|package| format!("{package}{name}"));
    let files = classes.each_ref().map(|class| class.replace('.', "/") + ".class");
    let mut damage = None;
    for jar in setup.jars.iter().chain(&pig::jars().unwrap_or_default()) {
        match first_held(jar, &files) {
            Ok(Some(position)) => {
                let runtime = Runtime::new(Kind::Java(setup.clone()), environment)?;
                return Ok(Some(Target { runtime, item: Item::Class(classes[position].clone()) }));
            }
            // Scripts also register files that are not meant to be jars.
            Err(cause) if jar.extension().is_some_and(|extension| extension == "jar") => {
                let message = format!("cannot look for `{name}` in `{}`, which is not a jar: {cause}", jar.display());
                damage.get_or_insert(Failure::new(message));
            }
            Ok(None) | Err(_) => {}
        }
    }
    damage.map_or(Ok(None), Err)
}

/// Which of the files a jar or a folder of classes holds.
fn first_held(jar: &Path, files: &[String]) -> Result<Option<usize>, rawzip::Error> {
    if jar.is_dir() {
        return Ok(files.iter().position(|file| jar.join(file).is_file()));
    }
    let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
    let archive = ZipArchive::from_file(File::open(jar)?, &mut buffer)?;
    let (mut entries, mut first) = (archive.entries(&mut buffer), None);
    while let Some(entry) = entries.next_entry()? {
        let position = files.iter().position(|file| file.as_bytes() == entry.file_path().as_ref());
        first = first.into_iter().chain(position).min();
    }
    Ok(first)
}
