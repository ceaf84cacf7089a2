//! The parts of an output that are written on other machines, which cannot see its staging folder.
//!
//! A large one goes straight to a hidden folder beside the target, from which the commit moves it. The writer has to
//! bring any other to the staging folder.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::WrittenPart;
use crate::remote::unique_name;
use crate::scratch::STAGING_PREFIX;
use crate::{Access, Result};

/// S3 copies no larger object in one request.
const MOST_BYTES_TO_COPY: u64 = 5 << 30;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Depot {
    access: Access,
    folder: String,
}

impl Depot {
    pub(super) fn beside(target: &str, access: &Access) -> Self {
        let parent = target.trim_end_matches('/').rsplit_once('/').map_or(target, |(parent, _)| parent);
        Self { access: access.clone(), folder: format!("{parent}/{STAGING_PREFIX}{}", unique_name()) }
    }

    /// Sends the part's file if it can be a part file as it is, and has `least_bytes`.
    pub fn offer(&self, part: &mut WrittenPart, file: &Path, least_bytes: u64) -> Result<()> {
        let most_bytes = if self.folder.starts_with("s3") { MOST_BYTES_TO_COPY / 100 * 99 } else { u64::MAX };
        part.is_sent = part.spool.is_none() && part.keys.is_empty() && (least_bytes..most_bytes).contains(&part.bytes);
        let remote = self.access.remote(&Path::new(&self.folder).join(&part.name))?;
        remote.filter(|_| part.is_sent).map_or(Ok(()), |remote| remote.upload(file))
    }

    /// The key of a part that was sent.
    pub(super) fn key_of(&self, part: &WrittenPart) -> Result<String> {
        let remote = self.access.remote(&Path::new(&self.folder).join(&part.name))?;
        Ok(remote.map(|remote| remote.key).unwrap_or_default())
    }

    pub(super) fn remove(&self) -> Result<()> {
        self.access.remote(Path::new(&self.folder))?.map_or(Ok(()), |folder| folder.remove())
    }
}
