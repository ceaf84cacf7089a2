//! How the benchmark starts Apache Pig.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use pigiron_udf::jvm::pig;

use crate::workspace;

#[derive(clap::Args)]
pub struct Pig {
    /// Apache Pig's `pig` command [default: the Pig of `cargo differential`, started as `pig` would start it]
    #[arg(long, value_name = "PATH")]
    pig: Option<PathBuf>,
}

impl Pig {
    pub fn command(&self) -> Result<Command> {
        if let Some(path) = &self.pig {
            return Ok(Command::new(workspace::executable(path)?));
        }
        // What Pig's `bin/pig` gives the JVM when there is no Hadoop: a limit on the heap, and no other tuning.
        let mut java = Command::new("java");
        java.args(["-Xmx1000m", "-classpath", &class_path()?, "org.apache.pig.Main"]);
        Ok(java)
    }
}

/// The jars in `PIG_HOME`, or else those from Maven.
pub fn class_path() -> Result<String> {
    let jars = pig::jars().or_else(|_| pig::fetch().map(|folder| pig::jars_of(&folder)))?;
    Ok(std::env::join_paths(jars)?.display().to_string())
}
