//! A contest's results in, Markdown out: one table, what failed, and what it all ran on.

use std::{env, fs, thread};

use crate::contest::{self, JobResult, OUT_OF_CONTENTION, Results};
use crate::job::Engine;

pub fn markdown(results: &Results) -> String {
    let engines = results.engines.iter().filter(|&(&engine, _)| engine.is_peer() || engine == Engine::Pigiron);
    let versions: Vec<String> = engines.map(|(engine, version)| format!("{} {version}", engine.name())).collect();
    let mut paragraphs = vec![format!("### {}", results.title), table(results), extremes(results), failures(results)];
    paragraphs.push(format!("Seconds, best of {}. {}. {}.", results.runs, versions.join(", "), hardware()));
    if has_peers(results) {
        let start_up = if results.whole_process { "includes" } else { "leaves out" };
        paragraphs.push(format!(
            "pigiron's time is its whole process; a peer's {start_up} starting Python and importing it. A peer's form \
             that takes over {OUT_OF_CONTENTION} times as long as the fastest peer has fewer runs."
        ));
    }
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.join("\n\n") + "\n"
}

fn has_peers(results: &Results) -> bool {
    results.engines.keys().any(|engine| engine.is_peer())
}

/// The time of some other columns over that of pigiron's expert script.
pub struct Ratio {
    pub heading: &'static str,
    over: fn(Engine) -> bool,
    /// Whether the first value is the worse.
    worse: fn(&f64, &f64) -> bool,
}

const RATIOS: [Ratio; 8] = [
    Ratio { heading: "Library / pigiron", over: |engine| engine == Engine::Library, worse: f64::gt },
    Ratio { heading: "Shell / pigiron", over: |engine| engine == Engine::Shell, worse: f64::gt },
    Ratio { heading: "One executor / pigiron", over: |engine| engine == Engine::OneExecutor, worse: f64::lt },
    Ratio { heading: "Naive / pigiron", over: |engine| engine == Engine::Naive, worse: f64::gt },
    Ratio { heading: "SQL operator / pigiron", over: |engine| engine == Engine::Sql, worse: f64::lt },
    Ratio::FASTEST_PEER,
    Ratio::APACHE_PIG,
    Ratio::ONE_CORE,
];

impl Ratio {
    pub const FASTEST_PEER: Self = Self { heading: "Fastest peer / pigiron", over: Engine::is_peer, worse: f64::lt };
    pub const APACHE_PIG: Self =
        Self { heading: "Apache Pig / pigiron", over: |engine| engine == Engine::ApachePig, worse: f64::lt };
    pub const ONE_CORE: Self =
        Self { heading: "One core / pigiron", over: |engine| engine == Engine::OneCore, worse: f64::lt };

    fn all_in(results: &Results) -> impl Iterator<Item = &Self> {
        RATIOS.iter().filter(|ratio| ratio.is_in(results))
    }

    pub fn is_in(&self, results: &Results) -> bool {
        results.engines.contains_key(&Engine::Pigiron) && results.engines.keys().copied().any(self.over)
    }

    pub fn mean(&self, results: &Results) -> Option<f64> {
        geometric_mean(&results.jobs.iter().map(|job| self.of(job)).collect::<Vec<_>>())
    }

    /// With the name of its job.
    pub fn worst<'a>(&self, results: &'a Results) -> Option<(f64, &'a String)> {
        let values = results.jobs.iter().filter_map(|job| Some((self.of(job)?, &job.name)));
        values.reduce(|worst, next| if (self.worse)(&next.0, &worst.0) { next } else { worst })
    }

    pub fn of(&self, job: &JobResult) -> Option<f64> {
        let others = job.best.iter().filter(|&(&engine, _)| (self.over)(engine));
        let fastest = others.map(|(_, run)| run.cost.seconds).reduce(f64::min)?;
        Some(fastest / job.best.get(&Engine::Pigiron)?.cost.seconds)
    }
}

fn extremes(results: &Results) -> String {
    let sentence = |ratio: &Ratio| {
        let (value, name) = ratio.worst(results)?;
        Some(format!("{} is {value:.2}x at worst, on {name}.", ratio.heading))
    };
    Ratio::all_in(results).filter_map(sentence).collect::<Vec<_>>().join(" ")
}

fn table(results: &Results) -> String {
    let names = results.jobs.iter().map(|job| job.name.clone());
    let mut columns = vec![["Job".to_owned()].into_iter().chain(names).chain(["Geometric mean".to_owned()]).collect()];
    let mut add = |heading: &str, value: &dyn Fn(&JobResult) -> Option<f64>, show: fn(f64) -> String| {
        let mut values: Vec<_> = results.jobs.iter().map(value).collect();
        values.push(geometric_mean(&values));
        let cells = values.into_iter().map(|value| value.map_or_else(|| "-".to_owned(), show));
        columns.push([heading.to_owned()].into_iter().chain(cells).collect());
    };
    for &engine in results.engines.keys() {
        add(engine.name(), &|job| Some(job.best.get(&engine)?.cost.seconds), |seconds| format!("{seconds:.3}"));
    }
    for ratio in Ratio::all_in(results) {
        add(ratio.heading, &|job| ratio.of(job), |ratio| format!("{ratio:.2}x"));
    }
    if results.engines.contains_key(&Engine::Pigiron) {
        let peak = |job: &JobResult| Some(job.best.get(&Engine::Pigiron)?.cost.peak_bytes? as f64);
        add("pigiron's peak memory", &peak, |bytes| format!("{:.0} MB", bytes / 1e6));
    }
    lay_out(&columns)
}

/// None when any value is missing: a mean of only the jobs that worked would flatter.
fn geometric_mean(values: &[Option<f64>]) -> Option<f64> {
    let sum: f64 = values.iter().map(|value| value.map(f64::ln)).sum::<Option<f64>>()?;
    Some((sum / values.len() as f64).exp())
}

/// A Markdown table from its columns, each with its heading first. All but the first are aligned to the right.
pub fn lay_out(columns: &[Vec<String>]) -> String {
    let mut lines = vec!["|".to_owned(); columns.first().map_or(0, Vec::len) + 1];
    for (index, column) in columns.iter().enumerate() {
        let width = column.iter().map(String::len).max().unwrap_or(0);
        let pad = |cell: &String| if index == 0 { format!(" {cell:<width$} |") } else { format!(" {cell:>width$} |") };
        let mut cells: Vec<String> = column.iter().map(pad).collect();
        cells.insert(1, format!("-{}{}|", "-".repeat(width), if index == 0 { '-' } else { ':' }));
        for (line, cell) in lines.iter_mut().zip(cells) {
            line.push_str(&cell);
        }
    }
    lines.join("\n")
}

fn failures(results: &Results) -> String {
    let lines = results.jobs.iter().flat_map(|job| {
        job.failures.iter().map(|failure| {
            let summary = failure.reason.lines().next().unwrap_or_default();
            format!("- {} failed on {}: {summary}", contest::label(failure.engine, failure.mode), job.name)
        })
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// The cores and the system, with the processor's name where Linux gives it.
pub fn hardware() -> String {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let description = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = description.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    format!("{cores} cores of {}, {}", model.map_or(env::consts::ARCH, |(_, name)| name), env::consts::OS)
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use crate::contest::Run;
    use crate::process::Cost;

    pub fn job(name: &str, times: &[(Engine, f64)]) -> JobResult {
        let run = |seconds| Run { mode: None, cost: Cost { seconds, peak_bytes: Some(30_000_000) } };
        let best = times.iter().map(|&(engine, seconds)| (engine, run(seconds))).collect();
        JobResult { name: name.to_owned(), best, failures: Vec::new() }
    }

    #[test]
    fn the_ratio_is_to_each_jobs_fastest_peer_and_a_gap_voids_a_mean() {
        use Engine::{DuckDb, Pigiron, Polars};
        let results = Results {
            title: String::new(),
            runs: 1,
            whole_process: false,
            engines: [Pigiron, Polars, DuckDb].map(|engine| (engine, String::new())).into(),
            jobs: vec![
                job("a", &[(Pigiron, 1.0), (Polars, 3.0), (DuckDb, 2.0)]),
                job("b", &[(Pigiron, 0.25), (Polars, 2.0)]),
            ],
        };
        let expected = "\
| Job            | pigiron | Polars | DuckDB | Fastest peer / pigiron | pigiron's peak memory |
|----------------|--------:|-------:|-------:|-----------------------:|----------------------:|
| a              |   1.000 |  3.000 |  2.000 |                  2.00x |                 30 MB |
| b              |   0.250 |  2.000 |      - |                  8.00x |                 30 MB |
| Geometric mean |   0.500 |  2.449 |      - |                  4.00x |                 30 MB |";
        assert_eq!(table(&results), expected);
    }

    #[test]
    fn our_other_scripts_are_no_peers_and_each_ratio_has_its_own_worst() {
        use Engine::{Naive, Pigiron, Polars};
        let results = Results {
            title: String::new(),
            runs: 1,
            whole_process: false,
            engines: [Pigiron, Naive, Polars].map(|engine| (engine, String::new())).into(),
            jobs: vec![
                job("a", &[(Pigiron, 1.0), (Naive, 0.9), (Polars, 2.0)]),
                job("b", &[(Pigiron, 1.0), (Naive, 1.5), (Polars, 3.0)]),
            ],
        };
        let expected = "Naive / pigiron is 1.50x at worst, on b. Fastest peer / pigiron is 2.00x at worst, on a.";
        assert_eq!(extremes(&results), expected);
    }
}
