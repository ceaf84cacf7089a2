//! `TextLoader()`: each line is one field.

use std::sync::Arc;

use super::{Format, not_text};
use crate::loader::Load;
use crate::scan::delimited::Delimited;
use crate::scan::simd::Instructions;
use crate::{Batches, Error, InputFile, Result, Scan, ScanReport, Task};

pub(super) const FORMAT: Format =
    Format { classes: &["org.apache.pig.builtin.TextLoader"], loader: Some(loader), storer: None };

#[derive(Debug)]
struct TextLoader;

fn loader(args: &[String]) -> Result<Arc<dyn Load>> {
    if !args.is_empty() {
        return Err(Error::Invalid("TextLoader takes no arguments".into()));
    }
    Ok(Arc::new(TextLoader))
}

impl Load for TextLoader {
    fn check(&self, _: &Scan, file: &InputFile, report: &ScanReport) -> Result<()> {
        not_text::advise(file, report).map(drop)
    }

    fn open(&self, task: Task) -> Result<Batches> {
        let lines = Delimited::new(task.blocks()?, None, None, Instructions::best());
        Ok(task.scan_text(lines))
    }
}
