//! `pigiron examples`: writes out the scripts and the data of the tutorial, which are in the binary.

use std::fs;
use std::path::Path;

use pigiron::Status;

use crate::Refusal;
use crate::launch::show;

const FOLDER: &str = "examples";

macro_rules! bundled {
    ($($name:literal),+ $(,)?) => {
        [$(($name, include_str!(concat!("../../../../examples/", $name)))),+]
    };
}

const FILES: &[(&str, &str)] = &bundled![
    "countries.pig",
    "countries.test.toml",
    "links.tsv",
    "pagerank.py",
    "top_pages.pig",
    "users.csv",
    "visits.tsv",
];

/// Fails if the folder exists, as its files may have been edited.
pub fn write() -> Result<Status, Refusal> {
    let folder = Path::new(FOLDER);
    let written = fs::create_dir(folder);
    let written = written.and_then(|()| FILES.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text)));
    written.map_err(|cause| Refusal::new(Status::IoError, format!("cannot make the folder `{FOLDER}`: {cause}")))?;
    show(&FILES.iter().map(|(name, _)| format!("{FOLDER}/{name}\n")).collect::<String>())
}
