//! Carries what a task's operators have counted to their twins in the driver's plan.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;

use pigiron_storage::ScanTotals;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::error::Result;
use crate::physical::operator::{Inlet, Measure, Operator};
use crate::physical::{Exec, operators};
use crate::side_files::failed;

/// One for each of our operators in the plan.
#[derive(Serialize, Deserialize)]
pub enum Reading {
    None,
    Scan { totals: ScanTotals, rows: u64, finished_bytes: u64 },
    Pipe { totals: ScanTotals, side_files: Vec<(PathBuf, ByteBuf)> },
    Meter { rows: u64, nanoseconds: u64, most_held: usize },
}

pub fn read(plan: &Exec) -> Result<Vec<Reading>> {
    let reading = |operator: &Operator| {
        Ok(match operator {
            Operator::Inlet(Inlet { scanner: Some(scanner), .. }) => {
                let tally = scanner.tally();
                let (rows, finished_bytes) = (tally.rows.load(Relaxed), tally.finished_bytes.load(Relaxed));
                Reading::Scan { totals: tally.report.totals(), rows, finished_bytes }
            }
            Operator::Pipe(pipe) => {
                let mut side_files = Vec::new();
                if let Some(folder) = pipe.program.side_folder.as_ref().filter(|folder| folder.exists()) {
                    gather(folder, Path::new(""), &mut side_files).map_err(failed)?;
                }
                Reading::Pipe { totals: pipe.report.totals(), side_files }
            }
            Operator::Measure(Measure { meter: Some(meter), .. }) => Reading::Meter {
                rows: meter.rows.load(Relaxed),
                nanoseconds: meter.nanoseconds.load(Relaxed),
                most_held: meter.most_held.load(Relaxed),
            },
            _ => Reading::None,
        })
    };
    operators(plan).map(reading).collect()
}

pub fn add(plan: &Exec, readings: Vec<Reading>) -> Result<()> {
    for pair in operators(plan).zip(readings) {
        match pair {
            (Operator::Inlet(Inlet { scanner: Some(scanner), .. }), Reading::Scan { totals, rows, finished_bytes }) => {
                scanner.tally().report.add(totals);
                scanner.tally().rows.fetch_add(rows, Relaxed);
                scanner.tally().finished_bytes.fetch_add(finished_bytes, Relaxed);
            }
            (Operator::Pipe(pipe), Reading::Pipe { totals, side_files }) => {
                pipe.report.add(totals);
                for (folder, (name, bytes)) in pipe.program.side_folder.iter().cycle().zip(side_files) {
                    let path = folder.join(name);
                    let made = fs::create_dir_all(path.parent().unwrap_or(folder));
                    made.and_then(|()| fs::write(&path, bytes)).map_err(failed)?;
                }
            }
            (
                Operator::Measure(Measure { meter: Some(meter), .. }),
                Reading::Meter { rows, nanoseconds, most_held },
            ) => {
                meter.rows.fetch_add(rows, Relaxed);
                meter.nanoseconds.fetch_add(nanoseconds, Relaxed);
                meter.most_held.fetch_max(most_held, Relaxed);
            }
            _ => {}
        }
    }
    Ok(())
}

fn gather(root: &Path, folder: &Path, files: &mut Vec<(PathBuf, ByteBuf)>) -> std::io::Result<()> {
    for entry in fs::read_dir(root.join(folder))? {
        let entry = entry?;
        let name = folder.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            gather(root, &name, files)?;
        } else {
            files.push((name, fs::read(entry.path())?.into()));
        }
    }
    Ok(())
}
