//! Apache Pig's own jars, which users' classes are written against: those in `PIG_HOME`, or those that Maven fetched.

use std::env;
use std::path::{Path, PathBuf};

use pigiron_data::{Failure, Result};

use super::{is_named, jars_in, maven};
use crate::cache;

/// Names Pig, Hadoop's client, Piggybank, DataFu and the script languages.
pub const POM: &str = include_str!("../../java/pom.xml");
const CACHE_NAME: &str = "pig";

/// The folder of the jars that [`POM`] names. The first call fetches them.
pub fn fetch() -> Result<PathBuf> {
    maven::resolve(CACHE_NAME, POM)
}

/// The jars of a Pig release, or of a fetched folder.
pub fn jars_of(home: &Path) -> Vec<PathBuf> {
    // A release has jars for each version of Hadoop that it supports.
    let hadoop = if home.join("lib/hadoop3-runtime").is_dir() || home.join("lib/h3").is_dir() { 3 } else { 2 };
    let folders = ["", "lib", &format!("lib/h{hadoop}"), &format!("lib/hadoop{hadoop}-runtime")];
    folders.iter().flat_map(|folder| jars_in(&home.join(folder))).collect()
}

/// Those of `PIG_HOME` if it holds a Pig, and else those that have been fetched.
pub fn jars() -> Result<Vec<PathBuf>> {
    let home = env::var_os("PIG_HOME").and_then(|home| Path::new(&home).canonicalize().ok());
    let homes = home.into_iter().chain(cache::existing(CACHE_NAME, &[POM.as_bytes()]));
    homes.map(|home| jars_of(&home)).find(|jars| jars.iter().any(|jar| is_named(jar, "pig-"))).ok_or_else(|| {
        Failure::new(
            "Java and Jython code needs Apache Pig's jars: run `pigiron --fetch-pig` once, which uses Maven, or set \
             PIG_HOME to a Pig release",
        )
    })
}
