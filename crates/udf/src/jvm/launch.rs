//! The command that starts a JVM with Pig's jars and the worker's classes. The first use of a JDK with a Pig compiles
//! the worker and archives the classes that it loads, which makes every later start several times as quick.

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use pigiron_data::{Failure, Result};

use super::{is_named, pig, run};
use crate::{cache, python};

const NEEDS_JDK: &str = "Java and Jython code needs a JDK, version 11 or later, in JAVA_HOME or on the PATH";
const JAR: &str = "worker.jar";
const ARCHIVE: &str = "classes.jsa";
const JYTHON: &str = "Jython.java";

macro_rules! sources {
    ($($path:literal),* $(,)?) => {
        &[("pig_util.py", python::PIG_UTIL), $(($path, include_str!(concat!("../../java/", $path)))),*]
    };
}

const SOURCES: &[(&str, &str)] = sources![
    "Aggregates.java",
    "Casts.java",
    "Decoder.java",
    "Encoder.java",
    "Failure.java",
    "FrontEnd.java",
    "Function.java",
    "Functions.java",
    "Job.java",
    "Jython.java",
    "Kind.java",
    "Loading.java",
    "LocalFiles.java",
    "Message.java",
    "Plan.java",
    "Progress.java",
    "Reading.java",
    "Rehearsal.java",
    "Schemas.java",
    "Scripts.java",
    "Storing.java",
    "Streaming.java",
    "Warnings.java",
    "Worker.java",
    "log4j.properties",
];

const OPTIONS: &[&str] = &[
    "-XX:+IgnoreUnrecognizedVMOptions",
    // Each core has a JVM, so none gains from threads for its collector.
    "-XX:+UseSerialGC",
    // A batch's objects die young. A small nursery stays in the cache, and touches little fresh memory.
    "-XX:NewSize=16m",
    "-XX:-UsePerfData",
    "-Xlog:disable",
    "-Dfile.encoding=UTF-8",
];

/// Pig and the libraries of its time reflect on the private parts of these packages, which Java 8 allowed.
const OPENED: &[&str] = &["io", "lang", "lang.reflect", "net", "nio", "text", "util", "util.concurrent", "util.regex"];

/// `java`, ready to run `main_class` with Pig's jars and then these. The caller adds arguments and sets the streams.
pub fn command(main_class: &str, jars: &[PathBuf]) -> Result<Command> {
    let java = find_java()?;
    // The user's own Piggybank or DataFu comes before the one that is with Pig.
    let (libraries, pig): (Vec<_>, Vec<_>) =
        pig::jars()?.into_iter().partition(|jar| is_named(jar, "piggybank") || is_named(jar, "datafu"));
    let tools = Tools { java, pig };
    let (worker, archive) = tools.prepare()?;
    let mut java = tools.java(&worker, jars.iter().chain(&libraries))?;
    java.arg(joined("-XX:SharedArchiveFile=", &archive));
    java.args(env::var("PIG_HEAPSIZE").ok().filter(|size| !size.is_empty()).map(|size| format!("-Xmx{size}m")));
    java.args(env::var("PIG_OPTS").unwrap_or_default().split_whitespace()).arg(main_class);
    Ok(java)
}

fn find_java() -> Result<PathBuf> {
    let home = env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).map(|home| Path::new(&home).join("bin"));
    let path = env::var_os("PATH").unwrap_or_default();
    let mut folders = home.into_iter().chain(env::split_paths(&path));
    folders.find_map(|folder| folder.join("java").canonicalize().ok()).ok_or_else(|| Failure::new(NEEDS_JDK))
}

fn joined(option: &str, path: &Path) -> OsString {
    [option.as_ref(), path.as_os_str()].into_iter().collect()
}

fn class_path<'a>(jars: impl IntoIterator<Item = &'a PathBuf>) -> Result<OsString> {
    env::join_paths(jars).map_err(|_| Failure::new("Java cannot use a jar that has a `:` in its path"))
}

struct Tools {
    java: PathBuf,
    pig: Vec<PathBuf>,
}

impl Tools {
    /// The worker's jar and the archive of classes.
    fn prepare(&self) -> Result<(PathBuf, PathBuf)> {
        let stamp = |file: &PathBuf| format!("{file:?} {:?}\n", file.metadata().map(|it| (it.size(), it.mtime())).ok());
        let identity: String = self.pig.iter().chain([&self.java]).map(stamp).collect();
        let sources = cache::files("java-sources", SOURCES)?;
        let key = [sources.as_os_str().as_encoded_bytes(), identity.as_bytes()];
        // Workers start side by side, and only one of them need do this.
        let lock = File::open(&sources).and_then(|lock| lock.lock().map(|()| lock));
        let worker = cache::folder("java-worker", &key, |draft| self.compile(&sources, draft))?.join(JAR);
        let archive = cache::folder("java-classes", &key, |draft| self.rehearse(&worker, draft))?.join(ARCHIVE);
        drop(lock);
        Ok((worker, archive))
    }

    fn has_jython(&self) -> bool {
        self.pig.iter().any(|jar| is_named(jar, "jython"))
    }

    fn compile(&self, sources: &Path, into: &Path) -> Result<()> {
        let names = SOURCES.iter().map(|(name, _)| *name).filter(|name| *name != JYTHON || self.has_jython());
        let (code, resources): (Vec<_>, Vec<_>) = names.partition(|name| name.ends_with(".java"));
        let classes = into.join("classes");
        let mut javac = Command::new(self.java.with_file_name("javac"));
        javac.args(["-J-XX:TieredStopAtLevel=1", "-proc:none", "-nowarn", "-encoding", "UTF-8"]);
        // Otherwise each `+` of strings makes classes the first time that it runs.
        javac.args(["-XDstringConcat=inline", "-cp"]).arg(class_path(&self.pig)?);
        run(javac.arg("-d").arg(&classes).args(code).current_dir(sources), NEEDS_JDK)?;
        // Only classes that are in jars can be archived.
        let mut jar = Command::new(self.java.with_file_name("jar"));
        jar.arg("cf").arg(into.join(JAR)).args(resources).arg("-C").arg(&classes).arg(".");
        run(jar.current_dir(sources), NEEDS_JDK)
    }

    /// A JVM older than 13 makes no archive, and starts without one.
    fn rehearse(&self, worker: &Path, into: &Path) -> Result<()> {
        let mut java = self.java(worker, [])?;
        java.arg(joined("-XX:ArchiveClassesAtExit=", &into.join(ARCHIVE))).arg("pigiron.worker.Rehearsal");
        run(java.args(self.has_jython().then_some("jython")).current_dir(into), NEEDS_JDK)
    }

    /// An archive serves any class path that starts with the one that it was made with.
    fn java<'a>(&self, worker: &Path, jars: impl IntoIterator<Item = &'a PathBuf>) -> Result<Command> {
        let all: Vec<_> =
            [worker.to_owned()].into_iter().chain(self.pig.clone()).chain(jars.into_iter().cloned()).collect();
        let mut java = Command::new(&self.java);
        java.args(OPENED.iter().map(|package| format!("--add-opens=java.base/java.{package}=ALL-UNNAMED")));
        java.args(OPTIONS).arg("-cp").arg(class_path(&all)?);
        Ok(java)
    }
}
