//! Every conformance case, under settings that must not change an answer.

use std::path::Path;

use pigiron_cases::{Runner, check_suite};

use crate::cluster::Cluster;
use crate::java::support;
use crate::sandbox::{BINARY, Sandbox, repository};

const TINY_PIECES: [&str; 3] = ["-Dpigiron.threads=3", "-Dpigiron.batch.rows=2", "-Dpigiron.split.bytes=16"];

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
    check(&[&TINY_PIECES[..], &["-Dpigiron.spill.bytes=0"]].concat());
}

#[test]
fn in_tiny_pieces() {
    check(&TINY_PIECES);
}

fn check_on_a_cluster(options: &[&str]) {
    let cluster = Cluster::of(Sandbox::new().with_pig());
    check(&[&cluster.options().each_ref().map(String::as_str), options].concat());
    assert!(cluster.executors.len() == 2 && cluster.executors.iter().all(|it| !it.finished_tasks().is_empty()));
}

#[test]
fn on_a_cluster() {
    check_on_a_cluster(&[]);
}

/// Each kept result stays on the executors, and each join is a shuffle.
#[test]
fn on_a_cluster_in_tiny_pieces() {
    check_on_a_cluster(&[&TINY_PIECES[..], &["-Dpigiron.spill.bytes=0"]].concat());
}
