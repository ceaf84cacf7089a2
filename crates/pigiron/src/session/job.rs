//! The job of a MAPREDUCE: its jar and arguments in, a finished run of the user's `hadoop jar` out.

use std::process::{Command, Stdio};
use std::{env, io};

use pigiron_bind::Job;
use pigiron_syntax::{Diagnostic, Result};
use pigiron_udf::{Process, ending};

const CLASS_PATH: &str = "HADOOP_CLASSPATH";

pub(super) fn run(Job { jar, libraries, arguments, .. }: &Job) -> Result<()> {
    let mut command = Command::new("hadoop");
    command.arg("jar").arg(&jar.value).args(arguments).stdin(Stdio::null()).stdout(io::stderr());
    if !libraries.is_empty() {
        command.env(CLASS_PATH, libraries.iter().cloned().chain(env::var(CLASS_PATH)).collect::<Vec<_>>().join(":"));
    }
    let failed = |message: String| Diagnostic::invalid(jar.span, message);
    match Process::spawn(command).and_then(|mut process| process.wait()) {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(failed(format!("`hadoop jar {}` {}", jar.value, ending(status)))),
        Err(cause) => Err(failed(format!("cannot run `hadoop`: {cause}")).hint("this job needs Hadoop on the PATH")),
    }
}
