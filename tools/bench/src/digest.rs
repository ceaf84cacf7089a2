//! Sums up a result that is too large to hold, in one pass, so that it can be compared with the sum of its answer.

use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::answer::{self, Tolerance};

#[derive(Serialize, Deserialize)]
pub struct Digest {
    /// The columns that the job sorts by.
    sorted_by: Vec<usize>,
    /// Whether each column has decimal fractions in the answer.
    inexact: Vec<bool>,
    rows: u64,
    /// The sum of a hash of each row's exact fields, which does not depend on the order.
    contents: u64,
    /// A hash of the sort keys, one after another.
    order: u64,
    /// Each inexact column's sum. A value is weighed by its row's hash, so it cannot move to another row unseen.
    sums: Vec<f64>,
}

impl Digest {
    pub fn of_answer(files: &[PathBuf], sorted_by: &[usize]) -> Result<Self> {
        let mut inexact = Vec::new();
        each_line(files, |line| {
            inexact.resize(line.split('|').count(), false);
            inexact.iter_mut().zip(line.split('|')).for_each(|(is, field)| *is |= answer::is_fraction(field));
            Ok(())
        })?;
        Self::of(files, sorted_by, &inexact)
    }

    pub fn check(&self, files: &[PathBuf]) -> Result<()> {
        let actual = Self::of(files, &self.sorted_by, &self.inexact)?;
        ensure!(actual.rows == self.rows, "{} rows, but the answer has {}", actual.rows, self.rows);
        ensure!(actual.contents == self.contents, "a row differs from the answer's");
        for (column, (&expected, &actual)) in self.sums.iter().zip(&actual.sums).enumerate() {
            ensure!(Tolerance::ROUNDING.allows(expected, actual), "a number in column {column} differs");
        }
        ensure!(actual.order == self.order, "the rows are out of order");
        Ok(())
    }

    fn of(files: &[PathBuf], sorted_by: &[usize], inexact: &[bool]) -> Result<Self> {
        let (sorted_by, sums) = (sorted_by.to_vec(), vec![0.0; inexact.len()]);
        let mut digest = Self { sorted_by, inexact: inexact.to_vec(), rows: 0, contents: 0, order: 0, sums };
        each_line(files, |line| digest.add(line))?;
        Ok(digest)
    }

    fn add(&mut self, line: &str) -> Result<()> {
        let fields: Vec<&str> = line.split('|').collect();
        ensure!(fields.len() == self.inexact.len(), "`{line}` does not have {} fields", self.inexact.len());
        let number = |column: usize| self.inexact[column].then(|| fields[column].parse::<f64>().ok()).flatten();
        let exact = |column: usize| number(column).is_none().then_some(fields[column]);
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let hash = (0..fields.len()).fold(0, |hash: u64, column| hasher.hash_one((hash, exact(column))));
        let weight = 1.0 + hash as f64 / u64::MAX as f64;
        for (column, sum) in self.sums.iter_mut().enumerate() {
            *sum += weight * number(column).unwrap_or(0.0);
        }
        for &column in &self.sorted_by {
            self.order = hasher.hash_one((self.order, exact(column), number(column).map(f64::to_bits)));
        }
        self.rows += 1;
        self.contents = self.contents.wrapping_add(hash);
        Ok(())
    }
}

fn each_line(files: &[PathBuf], mut visit: impl FnMut(&str) -> Result<()>) -> Result<()> {
    let mut line = String::new();
    for path in files {
        let mut file = BufReader::with_capacity(1 << 20, File::open(path)?);
        while file.read_line(&mut line)? > 0 {
            visit(line.trim_end_matches('\n'))?;
            line.clear();
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(result: &str) -> Result<(), String> {
        let folder = tempfile::tempdir().unwrap();
        let file = |name: &str, text: &str| {
            std::fs::write(folder.path().join(name), text).unwrap();
            [folder.path().join(name)]
        };
        let digest = Digest::of_answer(&file("answer", "a|1|2.50\nb|1|3.00\nc|2|\n"), &[1]).unwrap();
        digest.check(&file("result", result)).map_err(|error| error.to_string())
    }

    #[test]
    fn ties_may_change_places_and_fractions_their_form() {
        assert_eq!(check("b|1|3\na|1|2.5000000000000004\nc|2|\n"), Ok(()));
    }

    #[test]
    fn each_kind_of_difference_is_caught() {
        assert_eq!(check("a|1|2.5\nb|1|3\n").unwrap_err(), "2 rows, but the answer has 3");
        assert_eq!(check("a|1|2.5\nd|1|3\nc|2|\n").unwrap_err(), "a row differs from the answer's");
        assert_eq!(check("a|1|2.5\nb|1|3\nc|2|0\n").unwrap_err(), "a row differs from the answer's");
        assert_eq!(check("a|1|3\nb|1|2.5\nc|2|\n").unwrap_err(), "a number in column 2 differs");
        assert_eq!(check("c|2|\na|1|2.5\nb|1|3\n").unwrap_err(), "the rows are out of order");
    }
}
