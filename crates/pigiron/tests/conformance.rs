//! Every conformance case, under four settings that must not change an answer.

use std::path::Path;

use pigiron_cases::{Runner, check_suite};

use crate::java::support;
use crate::sandbox::{BINARY, repository};

pub fn runner(home: &Path) -> Runner {
    let runner = Runner::new(BINARY).env("HOME", home).env("PIG_CONF_DIR", home).args(["-Dpigiron.protobuf=true"]);
    support::pig();
    runner.env("PIG_HOME", "").env("PIG_OPTS", support::BRIEF_RUNS).env("XDG_CACHE_HOME", support::cache())
}

fn check(options: &[&str]) {
    let home = tempfile::tempdir().unwrap();
    check_suite(&runner(home.path()).args(options), repository().join("conformance")).unwrap();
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
