//! What the front end needs from the outside world. An error is a sentence that gives the cause.

pub trait Host {
    /// The text of a parameter file, or of a script that `run` or `exec` names.
    fn read_file(&mut self, path: &str) -> Result<String, String>;

    /// The text of a file that `IMPORT` names. Pig also looks for it along `pig.import.search.path`.
    fn read_import(&mut self, path: &str) -> Result<String, String> {
        self.read_file(path)
    }

    /// The standard output of a command in backticks. Pig runs `bash -c "exec COMMAND"`, and fails if that does.
    fn run_command(&mut self, command: &str) -> Result<String, String>;

    /// Told of each parameter's value before it is used, so that a secret one can be kept out of what is shown.
    fn defined(&mut self, _parameter: &str, _value: &str) {}
}

/// A host with no files and no commands.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoHost;

impl Host for NoHost {
    fn read_file(&mut self, _path: &str) -> Result<String, String> {
        Err("files cannot be read here".into())
    }

    fn run_command(&mut self, _command: &str) -> Result<String, String> {
        Err("commands cannot be run here".into())
    }
}
