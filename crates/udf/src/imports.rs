//! A Python file in, the modules and packages beside it that it imports out. It reads the text and runs nothing.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// With what those import in turn. A folder with an `__init__.py` comes with all its files; another, with its modules.
pub(crate) fn beside(script: &Path) -> BTreeSet<PathBuf> {
    let (folder, mut found) = (script.parent().unwrap_or(script), BTreeSet::new());
    let mut pending = vec![script.to_owned()];
    while let Some(path) = pending.pop() {
        // By its real path, as links can form a loop.
        if !path.exists() || (path.is_dir() && !path.canonicalize().is_ok_and(|real| found.insert(real))) {
            continue;
        } else if path.is_dir() {
            let entries = path.read_dir().into_iter().flatten().flatten();
            let is_own = |entry: &fs::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
            let is_package =
                path.ancestors().take_while(|above| *above != folder).any(|it| it.join("__init__.py").exists());
            let is_wanted = |path: &PathBuf| is_package || is_module(path) || path.join("__init__.py").exists();
            pending.extend(entries.filter(is_own).map(|entry| entry.path()).filter(is_wanted));
        } else if found.insert(path.clone()) && is_module(&path) {
            let text = fs::read(&path).unwrap_or_default();
            for name in String::from_utf8_lossy(&text).replace("\\\n", " ").split(['\n', ';']).flat_map(imported) {
                pending.extend([folder.join(format!("{name}.py")), folder.join(name)]);
            }
        }
    }
    found.retain(|path| path.is_file());
    found
}

fn is_module(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "py")
}

/// The top-level names in an import statement.
fn imported(statement: &str) -> Vec<&str> {
    let statement = statement.split('#').next().unwrap_or_default().rsplit(':').next().unwrap_or_default();
    let modules = match statement.trim().split_once(char::is_whitespace) {
        Some(("import", list)) => list.split(',').collect(),
        Some(("from", rest)) if rest.contains("import") => vec![rest],
        _ => Vec::new(),
    };
    let tops = modules.into_iter().filter_map(|it| it.trim().split(|c: char| !c.is_alphanumeric() && c != '_').next());
    tops.filter(|name| !name.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_imported_is_found() {
        let folder = tempfile::tempdir().unwrap();
        let files = [
            ("main.py", "import csv, \\\n first as f  # import secret\ndef g():\n    from pack.inner import h"),
            ("first.py", "try: import second\nexcept: from . import secret"),
            ("second.py", "import main"),
            ("pack/inner.py", ""),
            ("pack/words.txt", ""),
            ("pack/__init__.py", ""),
            ("csv/data.csv", ""),
            ("secret.py", ""),
        ];
        ["pack", "csv"].iter().for_each(|name| fs::create_dir(folder.path().join(name)).unwrap());
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        let wanted = files[..6].iter().map(|(name, _)| folder.path().join(name)).collect();
        assert_eq!(beside(&folder.path().join("main.py")), wanted);
    }
}
