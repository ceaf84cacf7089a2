//! The jobs suite: a size in; the data on disk, and the everyday and PigMix jobs of `bench/jobs` out.

mod population;
mod rows;
mod tables;

use std::fmt;

use anyhow::{Context, Result, ensure};

use crate::job::{Suite, Table};
use crate::peers::Peers;
use crate::{recipe, workspace};

/// Each has its jobs in `NAME.toml`, and their Polars forms in `NAME.py`.
pub const FAMILIES: [&str; 2] = ["everyday", "pigmix"];

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The size of the text that a job reads, such as 1MB or 5GB; all the tables take about nine times as much
    #[arg(long, default_value = "500MB")]
    pub size: Size,
    /// Run only the jobs whose name or family (everyday, pigmix) contains one of these
    pub names: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct Size {
    megabytes: u64,
}

impl Size {
    pub fn bytes(self) -> u64 {
        self.megabytes * 1_000_000
    }
}

impl std::str::FromStr for Size {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let units = [("MB", 1), ("GB", 1000)];
        let found = units.into_iter().find_map(|(unit, factor)| Some((text.strip_suffix(unit)?, factor)));
        let (number, factor) = found.context("a size ends in MB or GB")?;
        let megabytes = u64::from(number.parse::<u32>()?) * factor;
        ensure!(megabytes > 0, "the least size is 1MB");
        Ok(Self { megabytes })
    }
}

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.megabytes % 1000 {
            0 => write!(formatter, "{} GB", self.megabytes / 1000),
            _ => write!(formatter, "{} MB", self.megabytes),
        }
    }
}

/// Generates only the tables that the chosen jobs read.
pub fn suite(options: &Options) -> Result<Suite> {
    let recipes = recipe::chosen("jobs", &FAMILIES, &options.names)?;
    let folder = workspace::generated().join(format!("jobs-{}MB", options.size.megabytes));
    let is_read = |table: &Table| recipes.iter().any(|recipe| table.is_named_in(&recipe.sql));
    let mut suite = Suite {
        title: format!("Everyday and PigMix jobs on {}", options.size),
        tables: tables::generate(&folder, options.size, is_read)?,
        folder,
        parameters: [].into(),
        jobs: Vec::new(),
    };
    let mut peers = Peers::default();
    suite.jobs = recipes.iter().map(|recipe| recipe.job(&suite, &mut peers)).collect::<Result<_>>()?;
    Ok(suite)
}
