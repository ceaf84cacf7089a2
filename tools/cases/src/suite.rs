//! The conformance suite: a [`Runner`] and the `conformance` folder in, a [`Report`] out.

use std::collections::BTreeSet;
use std::path::Path;
use std::{env, fmt};

use anyhow::{Result, ensure};

use crate::{Runner, map_in_parallel, read_cases};

/// The environment variable that keeps only the cases whose `topic/name` contains its value.
pub const FILTER_VARIABLE: &str = "CASES";

/// How a run of the suite went.
#[derive(Debug, Default)]
pub struct Report {
    pub passed: usize,
    pub failures: Vec<String>,
}

/// Runs the cases that [`FILTER_VARIABLE`] selects and prints the report; an error if anything fails.
pub fn check_suite(runner: &Runner, conformance: impl AsRef<Path>) -> Result<()> {
    let report = run_suite(runner, conformance.as_ref(), &env::var(FILTER_VARIABLE).unwrap_or_default())?;
    println!("{report}");
    ensure!(report.failures.is_empty(), "conformance fails; {FILTER_VARIABLE}=topic/name runs one case");
    Ok(())
}

/// Runs the cases in `conformance/cases` whose `topic/name` contains `filter`.
pub fn run_suite(runner: &Runner, conformance: &Path, filter: &str) -> Result<Report> {
    let mut cases = read_cases(&conformance.join("cases"))?;
    let mut report = Report::default();
    let mut names = BTreeSet::new();
    for case in &cases {
        ensure!(names.insert(case.name.as_str()), "two cases are called {}", case.name);
    }

    cases.retain(|case| case.name.contains(filter));
    ensure!(!cases.is_empty(), "no case's name contains {filter:?}");
    let problems = map_in_parallel(&cases, None, |case| match runner.run(case) {
        Ok(outcome) => case.difference(&outcome).map(|difference| difference.to_string()),
        Err(error) => Some(format!("{error:#}")),
    });
    for (case, problem) in cases.iter().zip(problems) {
        match problem {
            None => report.passed += 1,
            Some(problem) => report.failures.push(format!("{}: {problem}", case.name)),
        }
    }
    Ok(report)
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.failures.iter().try_for_each(|failure| writeln!(f, "FAIL {failure}"))?;
        write!(f, "{} passed, {} failed", self.passed, self.failures.len())
    }
}
