//! A text that a format's arguments name by its file, such as a schema. It travels with the format, since the file may
//! be only on the machine that runs the script.

use std::sync::OnceLock;

use crate::{Error, InputFile, Place, Result};

#[derive(Clone, Debug)]
pub struct SideText {
    location: String,
    read: fn(&InputFile) -> Result<String>,
    text: OnceLock<String>,
}

/// One for each of a format's side texts. `None` if it could not be read.
pub(crate) type Carried = Vec<Option<String>>;

impl SideText {
    /// `read` gets the first file at the location. As in Pig, a relative path starts from the process's own folder.
    pub fn new(location: String, read: fn(&InputFile) -> Result<String>) -> Self {
        Self { location, read, text: OnceLock::new() }
    }

    pub fn get(&self) -> Result<String> {
        if let Some(text) = self.text.get() {
            return Ok(text.clone());
        }
        let here = std::env::current_dir().unwrap_or_default();
        let files = Place::local(&here.to_string_lossy(), &self.location).files()?;
        let text = (self.read)(files.first().ok_or_else(|| Error::MissingInput { path: self.location.clone() })?)?;
        Ok(self.text.get_or_init(|| text).clone())
    }

    pub(crate) fn pack(all: Vec<&Self>) -> Carried {
        all.into_iter().map(|text| text.get().ok()).collect()
    }

    pub(crate) fn unpack(all: Vec<&Self>, carried: Carried) {
        all.into_iter().zip(carried).for_each(|(own, text)| _ = text.map(|text| own.text.set(text)));
    }
}
