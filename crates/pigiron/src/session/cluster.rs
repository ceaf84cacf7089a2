//! Gives a job its engine: this machine's, or one that runs it on the cluster that the settings name.

use std::path::PathBuf;
use std::sync::Arc;

use pigiron_cluster::{Client, Error, Keys};
use pigiron_engine::{Config, Engine};
use pigiron_syntax::{Diagnostic, Span};

use super::Session;

/// With the scheduler and the certificates that it was made for.
pub(super) type Connection = Option<((String, Option<PathBuf>), Arc<Client>)>;

impl Session<'_> {
    pub(super) fn engine(&mut self) -> Result<Engine, Diagnostic> {
        let local = self.engine_config();
        if !self.settings.uses_cluster() {
            return Engine::new(local);
        }
        let refused = |Error(message)| Diagnostic::invalid(Span::default(), message);
        let client = self.client().map_err(refused)?;
        let cores = client.cores(&local.cancel).map_err(refused)?;
        let threads = if self.settings.get("pigiron.threads").is_some() { local.threads } else { cores };
        Engine::new(Config { threads, cluster: Some(client), packing: self.registry.packing_list(), ..local })
    }

    fn client(&mut self) -> Result<Arc<Client>, Error> {
        let wanted = (self.settings.scheduler().to_owned(), self.settings.certificates().map(PathBuf::from));
        if let Some((_, client)) = self.cluster.as_ref().filter(|(known, _)| *known == wanted) {
            return Ok(Arc::clone(client));
        }
        let client = Arc::new(Client::new(&wanted.0, &Keys::read(wanted.1.as_deref())?)?);
        Ok(Arc::clone(&self.cluster.insert((wanted, client)).1))
    }
}
