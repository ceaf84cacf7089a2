//! ILLUSTRATE of each TPC-H script: its three measures, its empty steps, and the whole process's time.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::{process, report, tpch, workspace};

const TIME_LIMIT: Duration = Duration::from_secs(300);
const MEASURES: [&str; 3] = ["realism", "completeness", "conciseness"];

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    suite: tpch::Options,
    /// Take the best of this many runs
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    #[command(flatten)]
    binary: workspace::Binary,
}

/// Prints the report, and returns whether every step had rows.
pub fn run(options: &Options) -> Result<bool> {
    let (pigiron, scratch) = (options.binary.locate()?, workspace::scratch()?);
    let tpch::Options { scale, queries } = &options.suite;
    let (data, saved) = (tpch::tables_at("TPC-H", *scale)?.folder, scratch.path().join("examples.txt"));
    let (mut names, mut rows) = (Vec::new(), Vec::new());
    for query in (1..=22).filter(|query| queries.is_empty() || queries.contains(query)) {
        let name = format!("q{query:02}");
        let statement = format!(
            "ILLUSTRATE -out '{}' -param 'data={}' -param out=out -param scale={scale} -script '{}'",
            saved.display(),
            data.display(),
            workspace::sources().join(format!("tpch/{name}.pig")).display(),
        );
        let mut seconds = f64::INFINITY;
        for _ in 0..options.runs {
            let mut command = Command::new(&pigiron);
            command.args(["-x", "local", "-e", &statement]).current_dir(scratch.path());
            seconds = seconds.min(process::measure(&mut command, TIME_LIMIT).context(name.clone())?.seconds);
        }
        let text = workspace::read(&saved)?;
        let empty_steps = text.lines().filter(|line| *line == "No rows.").count() as f64;
        rows.push([measures(&text).context(name.clone())?, vec![empty_steps, seconds]].concat());
        names.push(name);
    }

    let column = |(position, heading): (usize, &str)| {
        let values = || rows.iter().map(|row| row[position]);
        let mean = values().sum::<f64>() / rows.len() as f64;
        let digits = if position == MEASURES.len() { 0 } else { 2 };
        let cells = values().map(|value| format!("{value:.digits$}")).chain([format!("{mean:.2}")]);
        std::iter::once(heading.to_owned()).chain(cells).collect()
    };
    let first = [vec!["Script".to_owned()], names, vec!["mean".to_owned()]].concat();
    let others = MEASURES.into_iter().chain(["empty steps", "seconds"]).enumerate().map(column);
    let table = report::lay_out(&std::iter::once(first).chain(others).collect::<Vec<_>>());
    let (runs, hardware) = (options.runs, report::hardware());
    println!("### ILLUSTRATE of TPC-H at scale {scale}\n\n{table}\n\nBest of {runs}. {hardware}.");
    Ok(rows.iter().all(|row| row[MEASURES.len()] == 0.0))
}

/// From the last line, in which each follows its name.
fn measures(text: &str) -> Result<Vec<f64>> {
    let last = text.lines().last().unwrap_or_default();
    let measure = |name: &str| last.split(", ").find_map(|part| part.strip_prefix(name)?.trim().parse().ok());
    MEASURES.into_iter().map(measure).collect::<Option<_>>().with_context(|| format!("no measures in {last:?}"))
}
