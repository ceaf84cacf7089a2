//! The user's jars: what REGISTER and the properties name in, local files out. Nothing is fetched until a class or a
//! script needs a JVM.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::{env, io};

use pigiron_data::{Failure, Result};
use pigiron_storage::Access;

use super::{jars_in, maven};
use crate::{Environment, cache};

const IVY: &str = "ivy://";
/// Each with what separates its items.
const JAR_KEYS: [(&str, &[char]); 2] = [("pig.additional.jars", &[':', ',']), ("pig.additional.jars.uris", &[','])];

/// Words in the names of the libraries that are built in, and of those that they need. These may be missing.
const BUILT_IN: &[&str] = &[
    "piggybank",
    "datafu",
    "joda-time",
    "elephant-bird",
    "json-simple",
    "parquet",
    "avro",
    "snappy-java",
    "jackson-core-asl",
    "jackson-mapper-asl",
    "hive-exec",
    "orc-core",
];

/// Checks what a REGISTER names, and gives it in the form that [`local`] takes.
pub(crate) fn register(location: &str, environment: &Environment) -> Result<Vec<PathBuf>> {
    if let Some(coordinates) = location.strip_prefix(IVY) {
        maven::pom_of(coordinates)?;
    } else if !is_built_in(location) {
        matches(location, &environment.access)?;
    }
    Ok(vec![location.into()])
}

/// The class path that the user has asked for, in Pig's order.
pub(super) fn local(registered: &[PathBuf], environment: &Environment) -> Result<Vec<PathBuf>> {
    // With this folder, a class reaches the cluster's file system as it does under Pig.
    let mut jars: Vec<_> = env::var_os("HADOOP_CONF_DIR").iter().flat_map(std::fs::canonicalize).collect();
    for entry in env::split_paths(&env::var_os("PIG_CLASSPATH").unwrap_or_default()) {
        match entry.parent().filter(|_| entry.ends_with("*")) {
            Some(folder) => jars.extend(std::path::absolute(folder).iter().flat_map(|folder| jars_in(folder))),
            None => jars.extend(entry.canonicalize()),
        }
    }
    let listed =
        JAR_KEYS.iter().flat_map(|(key, separators)| environment.get(key).unwrap_or_default().split(*separators));
    let registered = registered.iter().filter_map(|location| location.to_str());
    for location in listed.map(str::trim).filter(|location| !location.is_empty()).chain(registered) {
        match fetch(location, &environment.access) {
            Ok(found) => jars.extend(found),
            Err(_) if is_built_in(location) && !location.starts_with(IVY) => {}
            Err(cause) => return Err(Failure::new(format!("cannot get the jar `{location}`: {cause}"))),
        }
    }
    Ok(jars)
}

fn is_built_in(location: &str) -> bool {
    let name = location.rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
    BUILT_IN.iter().any(|library| name.contains(library))
}

/// As in Pig, `cd` does not change where a jar is.
fn matches(location: &str, access: &Access) -> Result<Vec<PathBuf>> {
    let here = env::current_dir().map_err(failed)?;
    let found = access.place(&here.to_string_lossy(), location).expand().map_err(failed)?;
    if found.is_empty() { Err(Failure::new("there is no such file")) } else { Ok(found) }
}

fn fetch(location: &str, access: &Access) -> Result<Vec<PathBuf>> {
    match location.strip_prefix(IVY) {
        Some(coordinates) => Ok(jars_in(&maven::resolve("ivy", &maven::pom_of(coordinates)?)?)),
        None => matches(location, access)?.iter().map(|path| local_copy(path, access)).collect(),
    }
}

/// A remote file is copied again once its size or its time has changed.
fn local_copy(path: &Path, access: &Access) -> Result<PathBuf> {
    if path.has_root() {
        return Ok(path.to_owned());
    }
    let status = access.status(path).map_err(failed)?.unwrap_or_default();
    let key = [path.as_os_str().as_encoded_bytes(), &status.size.to_le_bytes(), &status.modified.to_le_bytes()];
    let name = path.file_name().unwrap_or_default();
    let copy = |draft: &Path| {
        let mut remote = access.read(path, None).map_err(failed)?;
        File::create(draft.join(name)).and_then(|mut file| io::copy(&mut remote, &mut file)).map(drop).map_err(failed)
    };
    Ok(cache::folder("jar", &key, copy)?.join(name))
}

fn failed(cause: impl ToString) -> Failure {
    Failure::new(cause.to_string())
}
