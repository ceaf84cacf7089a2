//! `cargo benchmark`: a suite's name in, a Markdown table of checked and timed runs out.
//!
//! A suite of scripts is a function that returns [`job::Job`]s; `contest` runs them and `report` prints the outcome. Progress goes
//! to standard error. `docs/performance.md` describes the method.

mod answer;
mod apache_pig;
mod chart;
mod cluster;
mod contest;
mod digest;
mod formats;
mod functions;
mod illustrate;
mod job;
mod jobs;
mod memory;
mod peers;
mod planning;
mod process;
mod recipe;
mod report;
mod rules;
mod startup;
mod targets;
mod tpch;
mod user_functions;
mod workspace;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

/// The allocator that the functions have in pigiron itself.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Times pigiron beside other engines.
#[derive(Parser)]
#[command(name = "cargo benchmark", bin_name = "cargo benchmark")]
enum Benchmark {
    /// Check and time the TPC-H queries
    Tpch {
        /// What the tables are kept in
        #[arg(long, default_value = "text")]
        format: tpch::Format,
        #[command(flatten)]
        suite: tpch::Options,
        #[command(flatten)]
        contest: contest::Options,
    },
    /// Check and time everyday jobs and the kinds of job in PigMix, beside the peers
    Jobs {
        #[command(flatten)]
        suite: jobs::Options,
        #[command(flatten)]
        contest: contest::Options,
    },
    /// Run `tpch`, `jobs` and `startup`, and say which of the targets for speed are met
    Targets {
        #[command(flatten)]
        suites: targets::Options,
        #[command(flatten)]
        contest: contest::Options,
    },
    /// Time a deliberately naive script for each TPC-H query, beside the expert one
    Naive {
        #[command(flatten)]
        suite: tpch::Options,
        #[command(flatten)]
        contest: contest::Options,
    },
    /// Time a naive and an expert script for each of the optimizer's rules, beside the peers
    Rules {
        #[command(flatten)]
        suite: rules::Options,
        #[command(flatten)]
        contest: contest::Options,
    },
    /// Time the naive and the expert scripts of both `naive` and `rules`, as one table
    Tuning {
        /// The TPC-H scale factor
        #[arg(long, default_value = "1")]
        scale: tpch::Scale,
        #[command(flatten)]
        contest: contest::Options,
    },
    /// Time the loading and storing of every format and compression, with CSV and JSON beside the peers
    Formats {
        #[command(flatten)]
        suite: formats::Options,
        #[command(flatten)]
        contest: contest::Options,
    },
    /// Time large jobs under a memory limit, and measure the memory that they take
    Memory {
        #[command(flatten)]
        suite: memory::Options,
        #[command(flatten)]
        contest: contest::Options,
    },
    /// Time a cluster on this machine, or kill its executors
    Cluster {
        #[command(flatten)]
        suite: cluster::Options,
        #[command(flatten)]
        contest: contest::Options,
    },
    /// Only generate the TPC-H files, and print the folder that holds them
    TpchData {
        /// The TPC-H scale factor
        #[arg(long, default_value = "1")]
        scale: tpch::Scale,
    },
    /// Time a three-line script on a tiny file, beside Apache Pig
    Startup(startup::Options),
    /// Time a user's function in CPython, Java and Jython, beside Apache Pig and DuckDB
    UserFunctions(user_functions::Options),
    /// Time every function on a million rows
    Functions(functions::Options),
    /// Time the planning of long scripts with stacked diamonds
    Planning(planning::Options),
    /// Measure and time ILLUSTRATE of the TPC-H scripts
    Illustrate(illustrate::Options),
}

fn main() -> Result<ExitCode> {
    let all_worked = match Benchmark::parse() {
        Benchmark::Tpch { format: tpch::Format::Text, suite, contest } => compete(&tpch::suite(&suite)?, &contest)?,
        Benchmark::Tpch { format: tpch::Format::Parquet, suite, contest } => {
            compete(&tpch::parquet_suite(&suite)?, &contest)?
        }
        Benchmark::Formats { suite, contest } => compete(&formats::suite(&suite, &contest.binary)?, &contest)?,
        Benchmark::Jobs { suite, contest } => compete(&jobs::suite(&suite)?, &contest)?,
        Benchmark::Targets { suites, contest } => targets::run(&suites, &contest)?,
        Benchmark::Naive { suite, contest } => compete(&tpch::naive_suite(&suite)?, &contest)?,
        Benchmark::Rules { suite, contest } => compete(&rules::suite(&suite)?, &contest)?,
        Benchmark::Tuning { scale, contest } => compete(&rules::with_naive_tpch(scale)?, &contest)?,
        Benchmark::Memory { suite, contest } => memory::run(&suite, &contest)?,
        Benchmark::Cluster { suite, contest } => cluster::run(&suite, &contest)?,
        Benchmark::Functions(options) => functions::run(&options)?,
        Benchmark::Planning(options) => planning::run(&options)?,
        Benchmark::Illustrate(options) => illustrate::run(&options)?,
        Benchmark::TpchData { scale } => {
            println!("{}", tpch::generate(scale)?.display());
            true
        }
        Benchmark::UserFunctions(options) => {
            print!("{}", user_functions::run(&options)?);
            true
        }
        Benchmark::Startup(options) => {
            print!("{}", startup::run(&options)?);
            true
        }
    };
    Ok(if all_worked { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Prints the report, and returns whether pigiron gave every answer.
fn compete(suite: &job::Suite, options: &contest::Options) -> Result<bool> {
    let results = contest::run(suite, options)?;
    print!("{}", report::markdown(&results));
    Ok(!results.pigiron_failed())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_two_sets_of_options_combine() {
        let arguments = "benchmark tpch --scale 0.1 --queries 1,6 --engines pigiron,duckdb --runs 2";
        assert!(matches!(Benchmark::try_parse_from(arguments.split(' ')), Ok(Benchmark::Tpch { .. })));
    }
}
