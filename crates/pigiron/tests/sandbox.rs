//! A temporary folder in which the binary runs, cut off from the user's own configuration.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_pigiron");

/// Loads the file that every sandbox has.
pub const ROWS: &str = "rows = LOAD 'in.txt' AS (k:chararray, v:int);\n";

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The home folder, with the working folder inside it, and any variables for the environment.
pub struct Sandbox(TempDir, Vec<(&'static str, OsString)>);

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    /// What a run that has nothing to complain of prints.
    #[track_caller]
    pub fn succeeds(self) -> String {
        assert!(self.status == 0 && self.stderr.is_empty(), "{self:#?}");
        self.stdout
    }

    #[track_caller]
    pub fn ends(self, status: i32, mention: &str) -> Self {
        assert!(self.status == status && self.stderr.contains(mention), "{self:#?}");
        self
    }
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap(), Vec::new()).with("in.txt", "a\t1\nb\t2\n")
    }

    pub fn with(self, name: &str, text: &str) -> Self {
        self.write(name, text);
        self
    }

    pub fn with_env(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.1.push((name, value.into()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join("work").join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names in a folder, hidden ones included, in order.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The text of a folder's part files, in order.
    pub fn stored(&self, folder: &str) -> String {
        let parts = self.list(folder).into_iter().filter(|name| name.starts_with("part-"));
        parts.map(|name| self.read(&format!("{folder}/{name}"))).collect()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        self.program(BINARY, arguments)
    }

    pub fn program(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(self.path("")).stdin(Stdio::null());
        command.env("HOME", self.0.path()).env("PIG_CONF_DIR", self.path("conf")).env("TZ", "UTC");
        command.env_remove("PIG_HOME").env_remove("XDG_CACHE_HOME").envs(self.1.iter().cloned());
        command
    }

    /// Runs a command to its end. In what it prints, the working folder is `/work`.
    pub fn finish(&self, command: &mut Command) -> Ran {
        let output = command.output().unwrap();
        let folder = self.path("").display().to_string();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace(folder.trim_end_matches('/'), "/work");
        Ran { status: output.status.code().unwrap(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    pub fn pigiron(&self, arguments: &[&str]) -> Ran {
        self.finish(&mut self.command(arguments))
    }

    /// Runs `script` as `job.pig`.
    pub fn run_with(&self, options: &[&str], script: &str) -> Ran {
        self.write("job.pig", script);
        self.pigiron(&[options, &["job.pig"]].concat())
    }

    pub fn run(&self, script: &str) -> Ran {
        self.run_with(&[], script)
    }

    /// Runs `script` after [`ROWS`].
    pub fn run_on_rows(&self, script: &str) -> Ran {
        self.run(&format!("{ROWS}{script}"))
    }
}
