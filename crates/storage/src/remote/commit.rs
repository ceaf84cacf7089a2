//! Commits an output to a store that has no rename.
//!
//! 1. Every file is sent as an upload that is left open, which no one can see.
//! 2. A claim is put in the folder, on the condition that there is none. Of two runs, only one gets past this.
//! 3. The uploads are completed, files that other machines have sent are copied in, and what is left of an old output is removed.
//! 4. `_SUCCESS` is put, and the claim is removed.
//!
//! A folder with a claim and no `_SUCCESS` is never loaded.

use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::path::Path;

use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, TryStreamExt, stream};
use object_store::path::Path as Key;
use object_store::{MultipartUpload, ObjectStoreExt, PutMode};

use super::objects::{Objects, parse};
use super::{CONCURRENCY, Publication, unique_name};
use crate::{Error, Result};

pub(super) const CLAIM: &str = "_pigiron_committing";
pub(super) const SUCCESS: &str = "_SUCCESS";

type Upload = (Key, Contents);

enum Contents {
    /// An empty file needs no upload.
    Uploaded(Option<Box<dyn MultipartUpload>>),
    Elsewhere(Key),
}

/// Fails if the listed paths show an output whose commit has begun and not ended.
pub(crate) fn check_committed<'a>(paths: impl Iterator<Item = &'a Path> + Clone) -> Result<()> {
    let folders_with = |name| paths.clone().filter(move |path| path.ends_with(name)).filter_map(Path::parent);
    let whole: HashSet<&Path> = folders_with(SUCCESS).collect();
    match folders_with(CLAIM).find(|folder| !whole.contains(folder)) {
        Some(folder) => Err(Error::Invalid(format!("{} is not whole: {}", folder.display(), UNFINISHED))),
        None => Ok(()),
    }
}

const UNFINISHED: &str = "a run is committing it, or died while it was; if so, remove it with `rmf`";

impl Objects {
    pub async fn commit(&self, all: &Publication, folder: &str, overwrites: bool) -> io::Result<()> {
        let mut sends: Vec<BoxFuture<io::Result<Upload>>> = Vec::new();
        for name in all.files.iter().filter(|name| *name != SUCCESS) {
            let (path, key) = (all.folder.join(name), parse(&format!("{folder}/{name}"))?);
            sends.push(async move { self.send(&path, &key).await.map(|it| (key, Contents::Uploaded(it))) }.boxed());
        }
        let copy = |(name, key): &(String, String)| {
            Ok((parse(&format!("{folder}/{name}"))?, Contents::Elsewhere(parse(key)?)))
        };
        let (mut uploads, mut outcome) = (all.sent.iter().map(copy).collect::<io::Result<Vec<_>>>()?, Ok(()));
        for sent in stream::iter(sends).buffered(CONCURRENCY).collect::<Vec<_>>().boxed().await {
            outcome = outcome.and(sent.map(|upload| uploads.push(upload)));
        }
        if outcome.is_ok() {
            outcome = self.claim_and_fill(&mut uploads, folder, overwrites).await;
        }
        if outcome.is_err() {
            for upload in uploads.iter_mut().filter_map(upload_of) {
                _ = upload.abort().await;
            }
        }
        outcome
    }

    async fn claim_and_fill(&self, uploads: &mut [Upload], folder: &str, overwrites: bool) -> io::Result<()> {
        let (claim, success) = (parse(&format!("{folder}/{CLAIM}"))?, parse(&format!("{folder}/{SUCCESS}"))?);
        self.claim(&claim, overwrites).await?;
        let old = match self.old_keys(&parse(folder)?, &claim).await {
            Ok(old) if old.is_empty() || overwrites => old,
            refused => {
                self.delete(vec![claim]).await?;
                return refused.and(Err(ErrorKind::AlreadyExists.into()));
            }
        };
        let new: HashSet<Key> = uploads.iter().map(|(key, _)| key.clone()).collect();
        let was_empty = old.is_empty();
        let leftovers = old.into_iter().filter(|key| !new.contains(key)).collect();
        if let Err(cause) = self.fill(uploads, leftovers, &success).await {
            // The claim stays for as long as there are files that are not the whole.
            if was_empty && self.delete(new.into_iter().chain([success]).collect()).await.is_ok() {
                _ = self.delete(vec![claim]).await;
            }
            return Err(cause);
        }
        self.delete(vec![claim]).await
    }

    async fn claim(&self, claim: &Key, overwrites: bool) -> io::Result<()> {
        let token = unique_name();
        match self.0.put_opts(claim, token.clone().into(), PutMode::Create.into()).await {
            Err(object_store::Error::AlreadyExists { .. }) => {}
            put => return Ok(put.map(drop)?),
        }
        // A request that is tried again may meet its own first attempt.
        let holder = match self.0.get(claim).await {
            Ok(answer) => answer.bytes().await.ok(),
            Err(_) => None,
        };
        match holder {
            Some(holder) if holder == token.as_bytes() => Ok(()),
            _ if overwrites => Err(io::Error::other(UNFINISHED)),
            _ => Err(ErrorKind::AlreadyExists.into()),
        }
    }

    async fn old_keys(&self, folder: &Key, claim: &Key) -> io::Result<Vec<Key>> {
        let mut keys: Vec<Key> = self.under(folder).map_ok(|object| object.location).try_collect().await?;
        keys.retain(|key| key != claim);
        // An empty one may be the folder itself, which the claim has made on Azure.
        keys.extend(self.head(folder).await?.filter(|object| object.size > 0).map(|object| object.location));
        Ok(keys)
    }

    async fn fill(&self, uploads: &mut [Upload], leftovers: Vec<Key>, success: &Key) -> io::Result<()> {
        let (mark, leftovers) = leftovers.into_iter().partition(|key| key == success);
        self.delete(mark).await?;
        let mut completions: Vec<BoxFuture<io::Result<()>>> = Vec::new();
        for (key, contents) in uploads {
            completions.push(match contents {
                Contents::Uploaded(upload) => self.complete(key, upload.as_mut()).boxed(),
                Contents::Elsewhere(from) => async { Ok(self.0.copy(from, key).await?) }.boxed(),
            });
        }
        // All are awaited, so that none lands after a failure has been cleaned up.
        let outcomes = stream::iter(completions).buffered(CONCURRENCY).collect::<Vec<_>>().boxed().await;
        outcomes.into_iter().collect::<io::Result<()>>()?;
        self.delete(leftovers).await?;
        self.complete(success, None).await
    }
}

fn upload_of((_, contents): &mut Upload) -> Option<&mut Box<dyn MultipartUpload>> {
    if let Contents::Uploaded(upload) = contents { upload.as_mut() } else { None }
}
