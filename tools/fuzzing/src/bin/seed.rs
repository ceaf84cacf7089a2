//! `seed CONFORMANCE CORPUS` writes the inputs that fuzzing starts from, in a folder of `CORPUS` for each target.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Result, bail};

fn main() -> Result<()> {
    let folders: Vec<_> = env::args_os().skip(1).map(PathBuf::from).collect();
    let [conformance, corpus] = folders.as_slice() else { bail!("usage: seed CONFORMANCE CORPUS") };
    for (number, (target, input)) in pigiron_fuzzing::seeds(conformance)?.into_iter().enumerate() {
        fs::create_dir_all(corpus.join(target))?;
        fs::write(corpus.join(target).join(format!("seed-{number}")), input)?;
    }
    Ok(())
}
