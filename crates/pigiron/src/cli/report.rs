//! The file of `-report`. It is made before the run, so that no run ends with nowhere to put its page.

use std::fs::File;
use std::io::Write;

use pigiron::{Session, Status};

use crate::Refusal;

pub struct ReportFile(String, File);

fn unwritten(path: &str, cause: std::io::Error) -> Refusal {
    Refusal::new(Status::IoError, format!("cannot write the report `{path}`: {cause}"))
}

impl ReportFile {
    pub fn create(path: &str) -> Result<Self, Refusal> {
        // With its value left out, the option would take the script's name, and the page would replace the script.
        if !pigiron::is_page(path) {
            let message = format!("`-report` needs a name that ends in `.html`, not `{path}`");
            return Err(Refusal::new(Status::IllegalArguments, message));
        }
        Ok(Self(path.to_owned(), File::create(path).map_err(|cause| unwritten(path, cause))?))
    }

    pub fn write(mut self, session: &mut Session, script: &str, status: Status) -> Result<(), Refusal> {
        let page = session.take_report(script, status).unwrap_or_default();
        self.1.write_all(page.as_bytes()).map_err(|cause| unwritten(&self.0, cause))
    }
}
