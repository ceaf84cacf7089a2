//! The `targets` command: every suite that has a target for speed, in one run, and a table of which are met.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use crate::contest::{self, Results};
use crate::report::{self, Ratio};
use crate::{chart, jobs, startup, tpch};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The TPC-H scale factors, with commas between them
    #[arg(long, value_delimiter = ',', default_value = "1")]
    scales: Vec<tpch::Scale>,
    /// The sizes of the everyday and PigMix jobs, with commas between them
    #[arg(long, value_delimiter = ',', default_value = "500MB")]
    sizes: Vec<jobs::Size>,
    /// Write a chart of each job's ratio to the fastest peer, as SVG
    #[arg(long, value_name = "PATH")]
    chart: Option<PathBuf>,
}

/// The least that each ratio should be.
struct Targets {
    peers_in_the_mean: f64,
    peers_at_worst: f64,
    apache_pig: f64,
}

const TPCH: Targets = Targets { peers_in_the_mean: 3.0, peers_at_worst: 1.5, apache_pig: 100.0 };
const JOBS: Targets = Targets { peers_in_the_mean: 2.0, peers_at_worst: 1.0, apache_pig: 50.0 };
const SECOND_CORE: f64 = 1.8;
const START_UP: f64 = 200.0;
const START_UP_RUNS: u32 = 10;

/// What is measured, its value if every job has one, and its target.
type Verdict = (String, Option<f64>, f64);

/// Prints each suite's report and then the verdicts, and returns whether pigiron gave every answer.
pub fn run(options: &Options, contest: &contest::Options) -> Result<bool> {
    let (mut all, mut verdicts) = (Vec::new(), Vec::new());
    let tpch = |&scale| tpch::suite_without_sql(&tpch::Options { scale, queries: Vec::new() });
    let jobs = |&size| jobs::suite(&jobs::Options { size, names: Vec::new() });
    let tpch = options.scales.iter().map(tpch).map(|suite| (suite, &TPCH));
    for (suite, targets) in tpch.chain(options.sizes.iter().map(jobs).map(|suite| (suite, &JOBS))) {
        let results = contest::run(&suite?, contest)?;
        println!("{}", report::markdown(&results));
        verdicts.extend(targets.judge(&results));
        all.push(results);
    }
    let start_up = startup::measure(&contest.binary.locate()?, startup::LOCAL, &contest.pig, START_UP_RUNS)?;
    println!("{start_up}");
    verdicts.push(("Start-up: Apache Pig / pigiron".to_owned(), Some(start_up.ratio()), START_UP));
    println!("### Targets\n\n{}", table(&verdicts));
    if let Some(path) = &options.chart {
        fs::write(path, chart::svg(&all))?;
    }
    Ok(!all.iter().any(Results::pigiron_failed))
}

impl Targets {
    fn judge(&self, results: &Results) -> Vec<Verdict> {
        let peers = &Ratio::FASTEST_PEER;
        let lines = [
            (peers, "geometric mean", peers.mean(results), self.peers_in_the_mean),
            (peers, "at worst", peers.worst(results).map(|(value, _)| value), self.peers_at_worst),
            (&Ratio::APACHE_PIG, "geometric mean", Ratio::APACHE_PIG.mean(results), self.apache_pig),
            (&Ratio::ONE_CORE, "geometric mean", Ratio::ONE_CORE.mean(results), SECOND_CORE),
        ];
        let measured = lines.into_iter().filter(|(ratio, ..)| ratio.is_in(results));
        measured
            .map(|(ratio, how, value, target)| (format!("{}: {}, {how}", results.title, ratio.heading), value, target))
            .collect()
    }
}

fn table(verdicts: &[Verdict]) -> String {
    let column = |heading: &str, cell: fn(&Verdict) -> String| {
        [heading.to_owned()].into_iter().chain(verdicts.iter().map(cell)).collect()
    };
    report::lay_out(&[
        column("Ratio", |(name, ..)| name.clone()),
        column("Measured", |(_, value, _)| value.map_or_else(|| "-".to_owned(), |value| format!("{value:.2}x"))),
        column("Target", |(.., target)| format!("{target}x")),
        column("Met", |&(_, value, target)| if value >= Some(target) { "yes" } else { "no" }.to_owned()),
    ])
}
