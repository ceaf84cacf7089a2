//! What has been typed, in a file that only its owner can read and that holds no credentials.

use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

use pigiron_storage::redacted;
use reedline::{FileBackedHistory, History, HistoryItem, SearchDirection, SearchQuery};

const NAME: &str = ".pigiron_history";
const ENTRIES: usize = 5000;
const PRIVATE: u32 = 0o600;

/// It is `None` if there is no place for it, which is no reason to refuse work.
pub struct HistoryFile(Option<FileBackedHistory>);

impl HistoryFile {
    pub fn open() -> Self {
        Self(std::env::home_dir().and_then(|home| open(&home.join(NAME)).ok()))
    }

    /// A copy for the editor, which adds statements as they were typed, so that one can be run again in the same shell.
    pub fn in_memory(&self) -> FileBackedHistory {
        let mut copy = FileBackedHistory::new(ENTRIES).unwrap_or_default();
        let all = self.0.iter().flat_map(|file| file.search(SearchQuery::everything(SearchDirection::Forward, None)));
        all.flatten().for_each(|entry| _ = copy.save(entry));
        copy
    }

    /// Writes at once, as the statement may be the shell's last.
    pub fn add(&mut self, text: &str) {
        if let Some(file) = self.0.as_mut().filter(|_| !text.starts_with(' ')) {
            _ = file.save(HistoryItem::from_command_line(redacted(text)));
            _ = file.sync();
        }
    }
}

fn open(path: &Path) -> io::Result<FileBackedHistory> {
    let file = File::options().append(true).create(true).mode(PRIVATE).open(path)?;
    // A link to /dev/null is a way to keep no history.
    if !file.metadata()?.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    file.set_permissions(Permissions::from_mode(PRIVATE))?;
    FileBackedHistory::with_file(ENTRIES, path.to_owned()).map_err(io::Error::other)
}
