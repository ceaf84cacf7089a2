//! The operands of `check` and `test` in, the files that they name out.

use std::path::{Path, PathBuf};
use std::{fs, io};

use pigiron::Status;

use crate::Refusal;

/// Each file that is named, and in each folder those whose names have this ending. With no operand, the working folder.
pub fn files(operands: &[String], ending: &str) -> Result<Vec<PathBuf>, Refusal> {
    let (here, mut found) = ([".".to_owned()], Vec::new());
    let operands = if operands.is_empty() { &here } else { operands };
    for path in operands.iter().map(Path::new) {
        let unreadable = |cause| Refusal::new(Status::IoError, format!("cannot read `{}`: {cause}", path.display()));
        if fs::metadata(path).map_err(unreadable)?.is_dir() {
            search(path, ending, &mut found).map_err(unreadable)?;
        } else {
            found.push(path.to_owned());
        }
    }
    if found.is_empty() {
        return Err(Refusal::new(Status::IoError, format!("there is no `*{ending}` in `{}`", operands.join("`, `"))));
    }
    Ok(found.iter().map(|path| path.strip_prefix(".").unwrap_or(path).to_owned()).collect())
}

/// Passes over hidden names, and over links to folders, which can form a loop.
fn search(folder: &Path, ending: &str, found: &mut Vec<PathBuf>) -> io::Result<()> {
    let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let (name, path) = (entry.file_name().to_string_lossy().to_lowercase(), entry.path());
        if name.starts_with('.') {
            continue;
        } else if entry.file_type()?.is_dir() {
            search(&path, ending, found)?;
        } else if name.ends_with(ending) && path.is_file() {
            found.push(path);
        }
    }
    Ok(())
}
