//! Files and commands for the front end. As in Pig, `cd` does not change where scripts are looked for.

use std::io::{self, Read};
use std::process::{Command, Stdio};

use pigiron_storage::{Error, note_if_secret, resolve};
use pigiron_syntax::limits::TEXT_BYTES;

use crate::Settings;

/// The number of the system's error for it.
const NO_SUCH_FILE: i32 = 2;

pub(crate) struct LocalHost<'a>(pub &'a Settings);

pub(crate) fn read(settings: &Settings, folder: &str, path: &str) -> Result<String, String> {
    // The caller's message names the file.
    let reason = |error| match error {
        Error::MissingInput { .. } => io::Error::from_raw_os_error(NO_SUCH_FILE).to_string(),
        Error::Io { cause, .. } => cause.to_string(),
        other => other.to_string(),
    };
    let file = resolve(folder, path).and_then(|path| settings.access().read(&path, None)).map_err(reason)?;
    read_script(file).map_err(|cause| cause.to_string())
}

/// The text of a script, or of a part of one. It stops reading at the most that a script can have.
pub fn read_script(source: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    if source.take(TEXT_BYTES as u64 + 1).read_to_end(&mut bytes)? > TEXT_BYTES {
        return Err(io::Error::other(format!("its text is longer than {} MiB", TEXT_BYTES >> 20)));
    }
    // Old scripts have Latin-1 in their comments, which Pig reads past.
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

impl pigiron_syntax::Host for LocalHost<'_> {
    fn read_file(&mut self, path: &str) -> Result<String, String> {
        read(self.0, ".", path)
    }

    fn read_import(&mut self, path: &str) -> Result<String, String> {
        let is_anchored = ["/", "./", "../"].iter().any(|start| path.starts_with(start));
        let search_path = self.0.get("pig.import.search.path").filter(|_| !is_anchored).unwrap_or_default();
        let (access, mut folders) =
            (self.0.access(), std::iter::once(".").chain(search_path.split(',').map(str::trim)));
        let holds_it = |folder: &&str| matches!(resolve(folder, path).and_then(|it| access.status(&it)), Ok(Some(_)));
        read(self.0, folders.find(holds_it).unwrap_or("."), path)
    }

    fn defined(&mut self, parameter: &str, value: &str) {
        note_if_secret(parameter, value);
    }

    fn run_command(&mut self, command: &str) -> Result<String, String> {
        let mut bash = Command::new("bash");
        bash.arg("-c")
            .arg(format!("exec {command}"))
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = bash.spawn().map_err(|cause| format!("cannot start bash: {cause}"))?;
        let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
        let (output, complaint) = std::thread::scope(|scope| {
            let complaint = scope.spawn(|| read_script(stderr?).ok());
            let output = stdout.map(read_script).transpose().inspect_err(|_| _ = child.kill());
            (output, complaint.join().ok().flatten().unwrap_or_default())
        });
        match (output, child.wait(), complaint.trim()) {
            (Err(cause), ..) | (_, Err(cause), _) => Err(cause.to_string()),
            (Ok(output), Ok(status), _) if status.success() => Ok(output.unwrap_or_default()),
            (_, Ok(status), "") => Err(status.to_string()),
            (_, Ok(status), complaint) => Err(format!("{complaint} ({status})")),
        }
    }
}
