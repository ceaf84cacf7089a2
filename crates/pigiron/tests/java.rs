//! Users' Java classes, compiled against Pig's own jar, and the libraries that come with Pig.

mod aggregates;
mod formats;
mod functions;
mod jars;
mod languages;
mod streaming;
pub mod support;

use std::sync::LazyLock;

use crate::sandbox::{Ran, Sandbox};

static EXAMPLE: LazyLock<Vec<u8>> = LazyLock::new(|| support::compiled("example"));

/// With the classes of `tests/java/example` in `example.jar`.
fn sandbox() -> Sandbox {
    Sandbox::new().with_jar("example.jar", &EXAMPLE)
}

/// Runs a script on `rows`. In it, `Outer@Inner` stands for the nested class `example.Outer$Inner`.
fn run(sandbox: &Sandbox, script: &str) -> Ran {
    let script = ["Simple", "Context", "Aggregates"]
        .iter()
        .fold(script.to_owned(), |script, outer| script.replace(&format!("{outer}@"), &format!("example.{outer}\\$")));
    sandbox.run_on_rows(&format!("REGISTER example.jar;\n{script}"))
}

fn sorted(text: &str) -> Vec<&str> {
    let mut lines: Vec<_> = text.lines().collect();
    lines.sort_unstable();
    lines
}
