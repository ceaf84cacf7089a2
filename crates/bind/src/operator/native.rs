//! MAPREDUCE, also called NATIVE: its rows are those of its LOAD, and its STORE carries the job that makes them.

use std::sync::Arc;

use pigiron_plan::Source;
use pigiron_syntax::{Result, ast, command_words};

use crate::{Binder, Catalog, Job, Store};

impl Binder {
    pub(super) fn native(
        &mut self,
        native: &ast::Native,
        result: &Arc<Source>,
        catalog: &mut dyn Catalog,
    ) -> Result<()> {
        let job = Job {
            jar: native.jar.clone(),
            libraries: native.paths.iter().map(|path| path.value.clone()).collect(),
            arguments: native.arguments.as_ref().map(command_words).transpose()?.unwrap_or_default(),
            result: Arc::clone(result),
        };
        let store = self.store(&native.store, catalog)?;
        self.stores.push(Store { job: Some(job), ..store });
        Ok(())
    }
}
