//! Start-up: the whole process's time for a three-line script on a tiny file, pigiron's beside Apache Pig's.

use std::fs;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::{answer, apache_pig, process, report, workspace};

const SCRIPT: &str = "\
visits = LOAD 'visits.tsv' AS (user:chararray, seconds:int);
long_visits = FILTER visits BY seconds > 10;
STORE long_visits INTO 'long_visits';
";
const VISITS: &str = "ann\t30\nbob\t4\ncy\t12\n";
const LONG_VISITS: &str = "ann\t30\ncy\t12\n";
const TIME_LIMIT: Duration = Duration::from_secs(120);

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    pig: apache_pig::Pig,
    /// Take the best of this many runs
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    #[command(flatten)]
    binary: workspace::Binary,
}

/// Times both commands in turn and returns the report.
pub fn run(options: &Options) -> Result<String> {
    let pigiron = options.binary.locate()?;
    let (mut ours, mut theirs) = (f64::INFINITY, f64::INFINITY);
    for _ in 0..options.runs {
        ours = ours.min(seconds(&mut Command::new(&pigiron)).context("pigiron failed")?);
        theirs = theirs.min(seconds(&mut options.pig.command()?).context("Apache Pig failed")?);
    }
    Ok(format!(
        "### Start-up\n\n\
         | pigiron | Apache Pig | Apache Pig / pigiron |\n\
         |--------:|-----------:|---------------------:|\n\
         | {ours:.4} | {theirs:.3} | {:.0}x |\n\n\
         Seconds, best of {}. {}.\n",
        theirs / ours,
        options.runs,
        report::hardware(),
    ))
}

fn seconds(command: &mut Command) -> Result<f64> {
    let scratch = workspace::scratch()?;
    let folder = scratch.path();
    fs::write(folder.join("script.pig"), SCRIPT)?;
    fs::write(folder.join("visits.tsv"), VISITS)?;
    let cost = process::measure(command.args(["-x", "local", "script.pig"]).current_dir(folder), TIME_LIMIT)?;
    let stored = answer::stored_in(&folder.join("long_visits"))?;
    ensure!(stored == LONG_VISITS, "it stored {stored:?} instead of {LONG_VISITS:?}");
    Ok(cost.seconds)
}
