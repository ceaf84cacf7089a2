//! Every conformance case, under four settings that must not change an answer.

use pigiron_cases::{Runner, check_suite};

use crate::java::support;
use crate::sandbox::{BINARY, repository};

fn check(options: &[&str]) {
    let home = tempfile::tempdir().unwrap();
    let runner = Runner::new(BINARY).env("HOME", home.path()).env("PIG_CONF_DIR", home.path());
    support::pig();
    let runner =
        runner.env("PIG_HOME", "").env("PIG_OPTS", support::BRIEF_RUNS).env("XDG_CACHE_HOME", support::cache());
    check_suite(&runner.args(["-Dpigiron.protobuf=true"]).args(options), repository().join("conformance")).unwrap();
}

#[test]
fn as_users_run_it() {
    check(&[]);
}

#[test]
fn without_rewrites() {
    check(&["-t", "All"]);
}

#[test]
fn in_tiny_pieces_that_all_spill() {
    check(&["-Dpigiron.threads=3", "-Dpigiron.batch.rows=2", "-Dpigiron.split.bytes=16", "-Dpigiron.spill.bytes=0"]);
}

#[test]
fn in_tiny_pieces() {
    check(&["-Dpigiron.threads=3", "-Dpigiron.batch.rows=2", "-Dpigiron.split.bytes=16"]);
}
