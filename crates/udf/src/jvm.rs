//! The JVM worker, which runs Java classes and Jython.

use std::path::PathBuf;

use pigiron_data::{Failure, Result};
use serde::{Deserialize, Serialize};

use crate::{Connection, Connector, Environment, Runtime, Target};

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setup {}

impl Setup {
    pub fn new(_environment: &Environment, _jars: &[PathBuf], _language: Option<&str>) -> Result<Self> {
        Ok(Self {})
    }

    pub(crate) fn connector(&self, _runtime: &Runtime) -> Box<dyn Connector> {
        Box::new(self.clone())
    }
}

impl Connector for Setup {
    fn connect(&self) -> Result<Connection> {
        Err(Failure::new("code for the JVM is not supported"))
    }
}

/// The jars that a REGISTER names.
pub(crate) fn jars(path: &str, _environment: &Environment) -> Result<Vec<PathBuf>> {
    Ok(vec![path.into()])
}

pub(crate) fn find_class(_name: &str, _environment: &Environment, _jars: &[PathBuf]) -> Result<Option<Target>> {
    Ok(None)
}
