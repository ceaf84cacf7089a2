//! Compiles our driver against Pig's jars, which are the user's or those that pigiron fetches: a class path out.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use pigiron_udf::jvm::pig;
use sha2::{Digest, Sha256};

/// The driver's sources and its `conf` folder.
const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/pig");
const JAVA_FILES: [&str; 2] = ["WarmPig.java", "ForklessFileSystem.java"];

/// One Pig, and a folder under `target` for everything that depends on which Pig it is.
pub struct Install {
    home: Option<PathBuf>,
    folder: PathBuf,
}

impl Install {
    pub fn new(home: Option<PathBuf>) -> Result<Self> {
        let home = home
            .map(|home| home.canonicalize().with_context(|| format!("there is no Pig at {}", home.display())))
            .transpose()?;
        let identity = match &home {
            Some(home) => home.as_os_str().as_encoded_bytes().to_vec(),
            None => pig::POM.into(),
        };
        Ok(Self { home, folder: crate::target_folder().join(format!("differential/pig-{}", digest([identity]))) })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Our driver and its settings, and then Pig.
    pub fn class_path(&self) -> Result<String> {
        let jars = self.jars()?;
        let _lock = self.lock()?;
        Ok(format!("{}:{SOURCES}/conf:{jars}", self.compile_driver(&jars)?.display()))
    }

    /// The class path of Pig alone.
    fn jars(&self) -> Result<String> {
        let home = self.home.clone().map_or_else(pig::fetch, Ok)?;
        Ok(std::env::join_paths(pig::jars_of(&home))?.display().to_string())
    }

    /// Another run of this program may be preparing the same folder.
    fn lock(&self) -> Result<File> {
        fs::create_dir_all(&self.folder)?;
        let lock = File::create(self.folder.join("lock"))?;
        lock.lock()?;
        Ok(lock)
    }

    fn compile_driver(&self, jars: &str) -> Result<PathBuf> {
        let sources = JAVA_FILES.iter().map(|name| fs::read(Path::new(SOURCES).join(name)));
        let classes = self.folder.join(format!("driver-{}", digest(sources.collect::<Result<Vec<_>, _>>()?)));
        make_once(&classes, |unfinished| {
            let mut javac = Command::new("javac");
            javac.args(["-proc:none", "-cp", jars, "-d"]).arg(unfinished).args(JAVA_FILES);
            javac
        })?;
        Ok(classes)
    }
}

/// Unless `folder` exists, has a command fill another one, which takes its name only once it is whole.
fn make_once(folder: &Path, command: impl FnOnce(&Path) -> Command) -> Result<()> {
    if folder.exists() {
        return Ok(());
    }
    let unfinished = folder.with_extension("unfinished");
    let mut command = command(&unfinished);
    let program = command.get_program().display().to_string();
    let status = command.current_dir(SOURCES).status().with_context(|| format!("cannot start {program}"))?;
    ensure!(status.success(), "{program} failed ({status})");
    Ok(fs::rename(unfinished, folder)?)
}

/// A short file name that stands for `parts`.
pub fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let hash = parts.into_iter().fold(Sha256::new(), Digest::chain_update).finalize();
    hash.iter().take(12).map(|byte| format!("{byte:02x}")).collect()
}
