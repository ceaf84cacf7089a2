//! Compares pigiron with a real Apache Pig, and records Pig's answers as conformance cases. See `docs/testing.md`.

mod generate;
mod pig;
mod record;
mod report;
mod run;
mod shrink;
mod verdict;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use pigiron_cases::Case;

use generate::Grammar;
use pig::{Pig, expectation};

/// Compares pigiron with Apache Pig
#[derive(Parser)]
#[command(bin_name = "cargo differential")]
struct Arguments {
    /// An unpacked Pig release [default: $PIG_HOME, or else Pig 0.18 from Maven]
    #[arg(long, global = true, value_name = "FOLDER")]
    pig_home: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Runs generated scripts on both, and writes each disagreement as a shrunk case
    Run(run::Options),
    /// Fills in Pig's answer for each case that has none
    Record {
        #[arg(required = true, value_name = "FILE.toml")]
        files: Vec<PathBuf>,
    },
    /// Prints the script of a seed as a case, with Pig's answer and its log
    Show { seed: u64 },
}

fn main() -> Result<ExitCode> {
    let arguments = Arguments::parse();
    let pig = Pig::new(arguments.pig_home.or_else(|| std::env::var_os("PIG_HOME").map(PathBuf::from)))?;
    match arguments.command {
        Command::Run(options) => return run::run(&pig, options),
        Command::Record { files } => files.iter().try_for_each(|file| record::record(&pig, file))?,
        Command::Show { seed } => {
            let case = Grammar::new()?.generate(seed).case;
            let outcome = pig.run_cached(&case)?;
            print!("{}", Case { name: format!("seed-{seed}"), expect: Some(expectation(&outcome)), ..case });
            eprint!("{}", outcome.stderr);
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// The workspace's `target` folder.
fn target_folder() -> PathBuf {
    let tool = Path::new(env!("CARGO_MANIFEST_DIR"));
    tool.ancestors().nth(2).unwrap_or(tool).join("target")
}
