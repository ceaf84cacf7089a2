//! Pig's jars, fetched once into the build's folder, and users' classes compiled against them.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::sandbox::{BINARY, Sandbox};

/// A JVM that sees a few rows spends half its time on optimising, unless it is told not to.
pub const BRIEF_RUNS: &str = "-XX:TieredStopAtLevel=1";

/// What every test gives pigiron as `XDG_CACHE_HOME`, so that the JVM worker is compiled once.
pub fn cache() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")
}

/// The folder of Pig's jars, in [`cache`].
pub fn pig() -> &'static Path {
    static PIG: LazyLock<PathBuf> = LazyLock::new(|| {
        let lock = File::create(cache().with_extension("lock")).unwrap();
        lock.lock().unwrap();
        run(Command::new(BINARY).arg("--fetch-pig").env_remove("PIG_HOME").env("XDG_CACHE_HOME", cache()))
            .trim_end()
            .into()
    });
    &PIG
}

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|cause| panic!("cannot start {command:?}: {cause}"));
    assert!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The bytes of a jar of the Java files in a folder of `tests/java`.
pub fn compiled(package: &str) -> Vec<u8> {
    let (sources, scratch) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/java"), tempfile::tempdir().unwrap());
    let files = fs::read_dir(sources.join(package)).unwrap().map(|entry| entry.unwrap().path());
    let mut javac = Command::new("javac");
    javac.args(["-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp"]).arg(pig().join("*"));
    run(javac.arg("-d").arg(scratch.path()).args(files));
    run(Command::new("jar").args(["cf", "all.jar", package]).current_dir(&scratch));
    fs::read(scratch.path().join("all.jar")).unwrap()
}

impl Sandbox {
    /// With Pig's jars at hand, as after `pigiron --fetch-pig`.
    pub fn with_pig(self) -> Self {
        pig();
        self.with_env("XDG_CACHE_HOME", cache()).with_env("PIG_OPTS", BRIEF_RUNS)
    }

    pub fn with_jar(self, name: &str, jar: &[u8]) -> Self {
        self.write(name, "");
        fs::write(self.path(name), jar).unwrap();
        self.with_pig()
    }
}
