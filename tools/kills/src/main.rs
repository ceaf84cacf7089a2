//! `cargo kills`: a binary in, and out a count of what its runs left when they were killed at seeded random moments.
//!
//! It fails at the first output that is neither whole nor absent, and if running again leaves anything but the outputs.

mod trial;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Parser;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use crate::trial::{Job, Stage};

/// Each stores `rows`, which are sorted so that the files are the same in every run, in `out` and perhaps `other`.
/// Many files make the commit a large share of the time.
const JOBS: [Job; 6] = [
    Job::fresh("new", "STORE rows INTO 'out';"),
    Job::fresh("two outputs", "STORE rows INTO 'out' USING BinStorage; STORE rows INTO 'other/day';"),
    Job::fresh("by key", "STORE rows INTO 'out' USING MultiStorage('out', '1');"),
    Job::replacing("overwrite", "STORE rows INTO 'out' USING PigStorage(',', '-overwrite true');"),
    Job::replacing(
        "overwrite, spilling",
        "SET pigiron.spill.bytes 3000000; STORE rows INTO 'out' USING PigStorage(',', '-overwrite true');",
    ),
    Job::replacing("rmf first", "rmf out\nSTORE rows INTO 'out';"),
];

#[derive(Parser)]
struct Options {
    #[arg(long, default_value = "target/release/pigiron")]
    pigiron: PathBuf,
    /// How many runs to kill. One that ends before its signal is checked too, and does not count.
    #[arg(long, default_value_t = 200)]
    count: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// With another, such as INT or TERM, a run has to leave nothing behind.
    #[arg(long, default_value = "KILL")]
    signal: String,
}

fn main() -> Result<()> {
    let Options { pigiron, count, seed, signal } = Options::parse();
    let pigiron = pigiron.canonicalize().with_context(|| format!("cannot find {}", pigiron.display()))?;
    let mut stages = JOBS.iter().map(|job| Stage::new(&pigiron, job)).collect::<Result<Vec<_>>>()?;
    let (mut random, mut counts, mut slowest) = (StdRng::seed_from_u64(seed), BTreeMap::new(), Duration::ZERO);
    for number in 0..count {
        let (job, stage) = (&JOBS[number % JOBS.len()], &mut stages[number % JOBS.len()]);
        eprint!("{number}\r");
        let (left, stopping) = loop {
            let share = random.random();
            let context = || format!("run {number} of `{}`, at {share:.3} of its time", job.name);
            if let Some(killed) = stage.kill(&signal, share).with_context(context)? {
                break killed;
            }
        };
        *counts.entry((job.name, left)).or_insert(0) += 1;
        slowest = slowest.max(stopping);
    }
    counts.iter().for_each(|((job, left), count)| println!("{count:4}  {job}: {left}"));
    println!("{count} runs got SIG{signal} and left no partial output; the slowest took {slowest:.0?} to stop");
    Ok(())
}
