//! REGISTER, which acts as soon as it is read: a file in, its functions or classes in the session's registry out.

use pigiron_storage::Access;
use pigiron_syntax::ast::{Name, Text};
use pigiron_syntax::{Diagnostic, Result};

use super::Session;
use crate::status::storage_error;

/// Words in the names of the libraries that are built in, and of those that they need.
const BUILT_IN: &[&str] = &[
    "piggybank",
    "datafu",
    "joda-time",
    "elephant-bird",
    "json-simple",
    "parquet",
    "avro",
    "snappy-java",
    "jackson-core-asl",
    "jackson-mapper-asl",
    "hive-exec",
    "orc-core",
];

impl Session<'_> {
    pub(super) fn register(&mut self, path: &Text, language: Option<&Name>, namespace: Option<&Name>) -> Result<()> {
        let (environment, namespace) = (self.environment(), namespace.map(|name| name.value.as_str()));
        let registered = match language {
            Some(language) => self.registry.register_script(&path.value, &language.value, namespace, &environment),
            None => {
                check(path, &environment.access)?;
                self.registry.register_jar(&path.value, &environment)
            }
        };
        registered.map_err(|cause| Diagnostic::invalid(path.span, format!("cannot register `{}`: {cause}", path.value)))
    }
}

fn check(path: &Text, access: &Access) -> Result<()> {
    let name = path.value.rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
    let is_built_in = BUILT_IN.iter().any(|library| name.contains(library));
    if is_built_in
        || !access.place(".", &path.value).expand().map_err(|error| storage_error(error, path.span))?.is_empty()
    {
        return Ok(());
    }
    Err(Diagnostic::invalid(path.span, format!("cannot register `{}`: there is no such file", path.value)))
}
