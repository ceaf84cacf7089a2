//! How a plan names a function that is not built in: by plain data, from which its provider can bind it again.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, PoisonError, RwLock};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::function::Bind;

static PROVIDERS: RwLock<BTreeMap<&str, Bind>> = RwLock::new(BTreeMap::new());

/// A function, a loader or a storer, with any DEFINE resolved.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FuncSpec {
    pub name: String,
    pub args: Vec<String>,
    /// Set if it is not built in.
    pub home: Option<Home>,
}

impl FuncSpec {
    pub fn built_in(name: &str, args: &[String]) -> Self {
        Self { name: name.to_owned(), args: args.to_vec(), home: None }
    }
}

/// Where a user's function, loader or storer lives.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Home {
    pub provider: String,
    /// Only the provider knows what it means.
    pub address: Arc<[u8]>,
}

impl Home {
    pub fn new(provider: &str, address: &impl Serialize) -> Result<Self, String> {
        let address = postcard::to_stdvec(address).map_err(|error| error.to_string())?;
        Ok(Self { provider: provider.to_owned(), address: address.into() })
    }

    pub fn address<T: DeserializeOwned>(&self) -> Result<T, String> {
        postcard::from_bytes(&self.address).map_err(|error| format!("a user's function is not well described: {error}"))
    }

    pub(crate) fn binder(&self) -> Result<Bind, String> {
        let providers = PROVIDERS.read().unwrap_or_else(PoisonError::into_inner);
        let missing = || format!("this process cannot run functions of the kind `{}`", self.provider);
        providers.get(self.provider.as_str()).copied().ok_or_else(missing)
    }
}

/// Shows no address, as it may hold the job's properties, and some of those are credentials.
impl fmt::Debug for Home {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.provider)
    }
}

/// Says, for the whole process, what binds the calls whose home has this provider.
pub fn provide(provider: &'static str, bind: Bind) {
    PROVIDERS.write().unwrap_or_else(PoisonError::into_inner).insert(provider, bind);
}

thread_local! {
    static REFUSAL: Cell<Option<String>> = const { Cell::new(None) };
}

/// Notes why a function or a format cannot be bound again as a plan is decoded. The decoder keeps no message.
pub fn note_refusal(cause: &impl fmt::Display) {
    REFUSAL.set(Some(cause.to_string()));
}

/// What this thread has noted since it last asked.
pub fn take_refusal() -> Option<String> {
    REFUSAL.take()
}

/// What a session has registered.
pub trait Directory: fmt::Debug + Send + Sync {
    /// What has been registered under a name of its own. As in Pig, it hides a built-in of that name.
    fn named(&self, name: &str) -> Result<Option<Home>, String>;

    /// A Java class, by its full name. Only one that is not built in is asked for.
    fn class(&self, name: &str) -> Result<Option<Home>, String>;

    /// All that [`Self::named`] knows.
    fn names(&self) -> Vec<String>;
}
