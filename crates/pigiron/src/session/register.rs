//! REGISTER, which acts as soon as it is read: a file in, its functions or classes in the session's registry out.

use pigiron_syntax::ast::{Name, Text};
use pigiron_syntax::{Diagnostic, Result};

use super::Session;

impl Session<'_> {
    pub(super) fn register(&mut self, path: &Text, language: Option<&Name>, namespace: Option<&Name>) -> Result<()> {
        let (environment, namespace) = (self.environment(), namespace.map(|name| name.value.as_str()));
        let registered = match language {
            Some(language) => self.registry.register_script(&path.value, &language.value, namespace, &environment),
            None => self.registry.register_jar(&path.value, &environment),
        };
        registered.map_err(|cause| Diagnostic::invalid(path.span, format!("cannot register `{}`: {cause}", path.value)))
    }
}
