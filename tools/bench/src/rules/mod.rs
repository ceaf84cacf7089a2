//! The rules suite: the files of `bench/rules` in; for each rule of the optimizer, a job with a naive script, an expert
//! script and the peers' forms out.

mod data;

use anyhow::Result;

use crate::job::Suite;
use crate::peers::Peers;
use crate::recipe;
use crate::tpch::{self, Scale};

/// Each has its rules in `NAME.toml`, and their Polars forms in `NAME.py`.
pub const FAMILIES: [&str; 5] = ["read_less", "compute_less", "no_bags", "scan_once", "joins"];

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The TPC-H scale factor; 1 is about 1.4 GB of text
    #[arg(long, default_value = "1")]
    scale: Scale,
    /// Run only the rules whose name or family contains one of these
    names: Vec<String>,
}

pub fn suite(options: &Options) -> Result<Suite> {
    let mut suite = tpch::tables_at("The optimizer's rules", options.scale)?;
    suite.tables.extend(data::tables(&suite.folder, options.scale)?);
    let mut peers = Peers::default();
    for rule in recipe::chosen("rules", &FAMILIES, &options.names)? {
        suite.jobs.push(rule.job(&suite, &mut peers)?);
    }
    Ok(suite)
}

/// Every pair of a naive and an expert script, without the peers.
pub fn with_naive_tpch(scale: Scale) -> Result<Suite> {
    let mut suite = suite(&Options { scale, names: Vec::new() })?;
    suite.title = format!("Naive and expert scripts at scale {scale}");
    suite.jobs.iter_mut().for_each(|job| job.forms.clear());
    suite.jobs.extend(tpch::naive_suite(&tpch::Options { scale, queries: Vec::new() })?.jobs);
    Ok(suite)
}
