//! Where the benchmark's files are, and how it comes by the pigiron binary.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::process;

/// The root of the repository.
pub fn root() -> &'static Path {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    package.ancestors().nth(2).unwrap_or(package)
}

/// The scripts and the peers' programs.
pub fn sources() -> PathBuf {
    root().join("bench")
}

/// Everything that the benchmark generates or installs.
pub fn generated() -> PathBuf {
    root().join("target/bench")
}

/// A temporary folder on the same file system as the data.
pub fn scratch() -> Result<tempfile::TempDir> {
    fs::create_dir_all(generated())?;
    Ok(tempfile::Builder::new().prefix("scratch-").tempdir_in(generated())?)
}

/// Unless `path` exists, has `make` create it aside and then moves it there, so that it is never seen half-made.
pub fn make_once(path: &Path, make: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    if path.exists() {
        return Ok(());
    }
    let scratch = scratch()?;
    let draft = scratch.path().join("draft");
    make(&draft)?;
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    fs::rename(&draft, path).with_context(|| format!("cannot create {}", path.display()))
}

pub fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

/// The full path of a command, which is run from other folders.
pub fn executable(path: &Path) -> Result<PathBuf> {
    ensure!(path.is_file(), "there is no file {}", path.display());
    Ok(std::path::absolute(path)?)
}

#[derive(clap::Args)]
pub struct Binary {
    /// Time this pigiron binary instead of building one
    #[arg(long, value_name = "PATH")]
    pigiron: Option<PathBuf>,
}

/// A release build of a program in pigiron's package.
pub fn built(target: &[&str]) -> Result<PathBuf> {
    let build = ["build", "--release", "--package", "pigiron", "--message-format", "json-render-diagnostics"];
    process::stdout_of(Command::new("cargo").args(build).args(target).current_dir(root()))?
        .lines()
        .filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok())
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .context("cargo built no program")
}

impl Binary {
    /// The absolute path of the binary that was named, or else of a fresh release build.
    pub fn locate(&self) -> Result<PathBuf> {
        if let Some(path) = &self.pigiron {
            return executable(path);
        }
        built(&["--bin", "pigiron"])
    }
}
