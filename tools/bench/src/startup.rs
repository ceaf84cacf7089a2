//! Start-up: the whole process's time for a three-line script on a tiny file, pigiron's beside Apache Pig's.

use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};

use crate::{answer, apache_pig, process, report, workspace};

const SCRIPT: &str = "\
visits = LOAD 'visits.tsv' AS (user:chararray, seconds:int);
long_visits = FILTER visits BY seconds > 10;
STORE long_visits INTO 'long_visits';
";
const VISITS: &str = "ann\t30\nbob\t4\ncy\t12\n";
const LONG_VISITS: &str = "ann\t30\ncy\t12\n";
pub const LOCAL: &[&str] = &["-x", "local"];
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

/// The best times, which print as a report.
pub struct Times {
    pigiron: f64,
    apache_pig: f64,
    runs: u32,
}

pub fn run(options: &Options) -> Result<Times> {
    measure(&options.binary.locate()?, LOCAL, &options.pig, options.runs)
}

/// Times both commands in turn.
pub fn measure(pigiron: &Path, mode: &[&str], pig: &apache_pig::Pig, runs: u32) -> Result<Times> {
    let mut best = Times { pigiron: f64::INFINITY, apache_pig: f64::INFINITY, runs };
    for _ in 0..runs {
        best.pigiron = best.pigiron.min(seconds(Command::new(pigiron).args(mode)).context("pigiron failed")?);
        best.apache_pig = best.apache_pig.min(seconds(pig.command()?.args(LOCAL)).context("Apache Pig failed")?);
    }
    Ok(best)
}

impl Times {
    pub fn ratio(&self) -> f64 {
        self.apache_pig / self.pigiron
    }
}

impl fmt::Display for Times {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (Self { pigiron, apache_pig, runs }, ratio, hardware) = (self, self.ratio(), report::hardware());
        write!(
            formatter,
            "### Start-up\n\n\
             | pigiron | Apache Pig | Apache Pig / pigiron |\n\
             |--------:|-----------:|---------------------:|\n\
             | {pigiron:.4} | {apache_pig:.3} | {ratio:.0}x |\n\n\
             Seconds, best of {runs}. {hardware}.\n",
        )
    }
}

fn seconds(command: &mut Command) -> Result<f64> {
    let scratch = workspace::scratch()?;
    let folder = scratch.path();
    fs::write(folder.join("script.pig"), SCRIPT)?;
    fs::write(folder.join("visits.tsv"), VISITS)?;
    let cost = process::measure(command.arg("script.pig").current_dir(folder), TIME_LIMIT)?;
    let stored = answer::stored_in(&folder.join("long_visits"))?;
    ensure!(stored == LONG_VISITS, "it stored {stored:?} instead of {LONG_VISITS:?}");
    Ok(cost.seconds)
}
