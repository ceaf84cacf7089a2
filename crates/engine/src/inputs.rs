//! The files of each LOAD, listed once for each output, and cut into splits.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use pigiron_plan::{FuncSpec, Source};
use pigiron_storage::{Access, InputFile, Loader};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::{Config, Progress};

/// A LOAD's files, and the loader that keeps what it learns of them, such as their footers.
#[derive(Clone)]
pub(crate) struct Input {
    pub loader: Loader,
    pub files: Arc<[InputFile]>,
}

impl Input {
    /// Whether some file may give its bytes only once. A pipe has no size, and cannot be split.
    pub fn has_pipe(&self) -> bool {
        self.files.iter().any(|file| file.size == 0 && !file.is_splittable)
    }
}

pub(crate) struct Inputs {
    access: Access,
    progress: Option<Arc<Progress>>,
    listed: HashMap<(String, String, FuncSpec), Input>,
}

impl Inputs {
    pub fn new(config: &Config) -> Self {
        Self { access: config.access.clone(), progress: config.progress.clone(), listed: HashMap::new() }
    }

    pub fn forget(&mut self) {
        self.listed.clear();
    }

    pub fn of(&mut self, source: &Source) -> Result<Input> {
        let key = (source.base.clone(), source.location.clone(), source.loader.clone());
        if let Some(input) = self.listed.get(&key) {
            return Ok(input.clone());
        }
        let located = |error| Error::storage(error, source.span);
        let loader = Loader::of(&source.loader).map_err(located)?;
        let place = self.access.place(&source.base, &source.location);
        let files: Arc<[_]> = loader.files(&place, source.schema.as_deref()).map_err(located)?.into();
        self.progress.iter().for_each(|progress| progress.expect(&files));
        Ok(self.listed.entry(key).or_insert(Input { loader, files }).clone())
    }

    pub fn files(&mut self, source: &Source) -> Result<Arc<[InputFile]>> {
        self.of(source).map(|input| input.files)
    }
}

/// The rows that belong to a range of a file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Split {
    pub file: InputFile,
    pub range: Range<u64>,
}

impl Split {
    pub fn bytes(&self) -> u64 {
        self.range.end - self.range.start
    }
}

pub(crate) fn splits(files: &[InputFile], split_bytes: u64) -> Vec<Split> {
    let of_file = |file: &InputFile| {
        let count = if file.is_splittable { file.size.div_ceil(split_bytes).max(1) } else { 1 };
        let (file, each) = (file.clone(), file.size.div_ceil(count));
        (0..count).map(move |at| Split {
            range: (at * each).min(file.size)..((at + 1) * each).min(file.size),
            file: file.clone(),
        })
    };
    files.iter().flat_map(of_file).collect()
}

/// At most `count` runs of neighbouring items, of about equal weight. There is always at least one.
pub(crate) fn runs<T>(items: Vec<T>, count: usize, weight: impl Fn(&T) -> u64) -> Vec<Vec<T>> {
    let share = items.iter().map(&weight).sum::<u64>() / count as u64 + 1;
    let mut runs: Vec<Vec<T>> = std::iter::repeat_with(Vec::new).take(count).collect();
    let mut before = 0;
    for item in items {
        let middle = before + weight(&item) / 2;
        before += weight(&item);
        runs[(middle / share) as usize].push(item);
    }
    runs.retain(|run| !run.is_empty());
    runs.resize_with(runs.len().max(1), Vec::new);
    runs
}
