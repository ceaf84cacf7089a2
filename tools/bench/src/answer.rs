//! Compares a job's result with its answer. Both are text, a row to a line, with `|` between fields.
//!
//! Fields are trimmed, as the official TPC-H answers are padded. A column whose answer has decimal fractions is compared
//! within a tolerance, and any other exactly.

use std::cmp::Ordering;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::digest::Digest;
use crate::workspace;

pub enum Answer {
    Rows(Expected),
    Large(Digest),
}

impl Answer {
    /// `result` is a file, or a folder that a STORE made.
    pub fn check(&self, result: &Path) -> Result<()> {
        match self {
            Self::Rows(expected) => expected.check(&stored_in(result)?),
            Self::Large(digest) => digest.check(&files_in(result)?),
        }
    }
}

pub struct Expected {
    /// Names the answer in messages.
    pub source: &'static str,
    pub text: String,
    /// The columns that the job sorts by. Rows that tie on them may come in any order.
    pub sorted_by: Vec<usize>,
    pub tolerance: Tolerance,
    /// A column whose values have lost their last characters in `text`, and so cannot be compared.
    pub damaged_column: Option<usize>,
}

/// Two numbers agree when they differ by at most `absolute` plus `relative` times the expected one.
#[derive(Clone, Copy)]
pub struct Tolerance {
    pub absolute: f64,
    pub relative: f64,
}

impl Tolerance {
    /// Allows for adding up doubles in any order, and for nothing more.
    pub const ROUNDING: Self = Self { absolute: 0.0, relative: 1e-10 };

    pub fn allows(self, expected: f64, actual: f64) -> bool {
        (expected - actual).abs() <= self.absolute + self.relative * expected.abs()
    }
}

type Row<'a> = Vec<&'a str>;

impl Expected {
    /// Fails with the first row of `result` that differs.
    pub fn check(&self, result: &str) -> Result<()> {
        if result == self.text {
            return Ok(());
        }
        let (mut expected, mut actual) = (rows(&self.text), rows(result));
        ensure!(actual.len() == expected.len(), "{} rows, but {} has {}", actual.len(), self.source, expected.len());
        let width = expected.first().map_or(0, Vec::len);
        if let Some(row) = actual.iter().chain(&expected).find(|row| row.len() != width) {
            bail!("`{}` has {} fields, but {} has {width}", row.join("|"), row.len(), self.source);
        }
        let inexact: Vec<bool> = (0..width).map(|column| expected.iter().any(|row| is_fraction(row[column]))).collect();
        self.compare(&expected, &actual, &self.sorted_by, &inexact)?;

        // Exact columns decide first, so that rounding does not change which rows are paired.
        let mut columns: Vec<usize> = (0..width).filter(|&column| Some(column) != self.damaged_column).collect();
        columns.sort_by_key(|&column| inexact[column]);
        for rows in [&mut expected, &mut actual] {
            rows.sort_by(|a, b| {
                let mut orderings = columns.iter().map(|&column| order(a[column], b[column], inexact[column]));
                orderings.find(|ordering| ordering.is_ne()).unwrap_or(Ordering::Equal)
            });
        }
        self.compare(&expected, &actual, &columns, &inexact)
    }

    fn compare(&self, expected: &[Row], actual: &[Row], columns: &[usize], inexact: &[bool]) -> Result<()> {
        for (expected, actual) in expected.iter().zip(actual) {
            let agree = columns.iter().all(|&column| self.agree(expected[column], actual[column], inexact[column]));
            ensure!(agree, "`{}` where {} has `{}`", actual.join("|"), self.source, expected.join("|"));
        }
        Ok(())
    }

    fn agree(&self, expected: &str, actual: &str, inexact: bool) -> bool {
        match (inexact, expected.parse::<f64>(), actual.parse::<f64>()) {
            (true, Ok(expected), Ok(actual)) => self.tolerance.allows(expected, actual),
            _ => expected == actual,
        }
    }
}

/// Leaves out a row of one null, which is how SQL sums nothing, and which DataFusion quotes. Pig gives no row there.
fn rows(text: &str) -> Vec<Row<'_>> {
    text.lines()
        .filter(|line| !matches!(*line, "" | "\"\""))
        .map(|line| line.split('|').map(str::trim).collect())
        .collect()
}

pub fn is_fraction(field: &str) -> bool {
    field.contains('.') && field.parse::<f64>().is_ok()
}

fn order(a: &str, b: &str, as_numbers: bool) -> Ordering {
    let number = |field: &str| field.parse().unwrap_or(f64::NAN);
    if as_numbers { number(a).total_cmp(&number(b)) } else { a.cmp(b) }
}

/// The text of a file or of a stored folder.
pub fn stored_in(result: &Path) -> Result<String> {
    files_in(result)?.iter().map(|file| workspace::read(file)).collect()
}

/// A file itself, or a folder's `part-*` files and those of the folders in it, in order.
fn files_in(result: &Path) -> Result<Vec<PathBuf>> {
    if result.is_file() {
        return Ok(vec![result.to_owned()]);
    }
    let mut parts = Vec::new();
    for entry in fs::read_dir(result).context("no result was stored")? {
        let entry = entry?;
        if entry.file_name().as_encoded_bytes().starts_with(b"part-") || entry.file_type()?.is_dir() {
            parts.push(entry.path());
        }
    }
    parts.sort();
    Ok(parts.iter().map(|part| files_in(part)).collect::<Result<Vec<_>>>()?.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(text: &str, sorted_by: &[usize]) -> Expected {
        let sorted_by = sorted_by.to_vec();
        let tolerance = Tolerance::ROUNDING;
        Expected { source: "the answer", text: text.to_owned(), sorted_by, tolerance, damaged_column: None }
    }

    fn complaint(expected: &Expected, result: &str) -> String {
        expected.check(result).unwrap_err().to_string()
    }

    #[test]
    fn fractions_agree_however_they_are_printed() {
        answer("a  |37734107.00|0.3\n", &[]).check("a|3.7734107E7|0.30000000000000004\n").unwrap();
        answer("323.00\n", &[]).check("323\n").unwrap();
    }

    #[test]
    fn a_wrong_cent_or_a_nan_is_caught() {
        assert_eq!(complaint(&answer("406181.01", &[]), "406181.02"), "`406181.02` where the answer has `406181.01`");
        assert_eq!(complaint(&answer("1.5", &[]), "NaN"), "`NaN` where the answer has `1.5`");
    }

    #[test]
    fn whole_numbers_are_exact() {
        let expected = answer("100000000000000", &[]);
        assert_eq!(complaint(&expected, "100000000000001"), "`100000000000001` where the answer has `100000000000000`");
    }

    #[test]
    fn the_shape_must_match() {
        assert_eq!(complaint(&answer("a\nb\n", &[]), "a\n"), "1 rows, but the answer has 2");
        assert_eq!(complaint(&answer("a|b\n", &[]), "a\n"), "`a` has 1 fields, but the answer has 2");
    }

    #[test]
    fn a_lone_null_is_no_row() {
        answer("\n", &[]).check("").unwrap();
        answer("\n", &[]).check("\"\"\n").unwrap();
        assert_eq!(complaint(&answer("\n", &[]), "0.0\n"), "1 rows, but the answer has 0");
    }

    #[test]
    fn only_ties_may_change_places() {
        let expected = answer("a|2\nb|2\nc|1\n", &[1]);
        expected.check("b|2\na|2\nc|1\n").unwrap();
        assert_eq!(complaint(&expected, "c|1\na|2\nb|2\n"), "`c|1` where the answer has `a|2`");
        assert_eq!(complaint(&expected, "a|2\na|2\nc|1\n"), "`a|2` where the answer has `b|2`");
    }

    #[test]
    fn a_damaged_column_is_the_only_one_skipped() {
        let expected = Expected { damaged_column: Some(0), ..answer("12|2.5\n", &[]) };
        expected.check("1234|2.5\n").unwrap();
        assert_eq!(complaint(&expected, "1234|3.5\n"), "`1234|3.5` where the answer has `12|2.5`");
    }
}
