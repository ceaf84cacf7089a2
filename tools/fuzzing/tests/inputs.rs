//! Every target passes on its seeds.

#![cfg(test)]

use std::path::Path;

use pigiron_fuzzing::{TARGETS, seeds};
use pigiron_syntax::limits::STACK_BYTES;

fn check(target: &str, input: &[u8]) {
    let (_, run) = TARGETS.into_iter().find(|(name, _)| *name == target).unwrap();
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    let outcome = std::thread::scope(|scope| thread.spawn_scoped(scope, || run(input)).unwrap().join());
    assert!(matches!(outcome, Ok(Ok(()))), "{target} on {}: {outcome:?}", input.escape_ascii());
}

#[test]
fn every_target_has_seeds_and_passes_on_them() {
    let seeds = seeds(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../conformance")).unwrap();
    seeds.iter().for_each(|(target, input)| check(target, input));
    assert!(TARGETS.iter().all(|(name, _)| seeds.iter().any(|(target, _)| target == name)));
}
