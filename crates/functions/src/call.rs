//! A bound call, as plans hold it. It travels as its call site and is bound again where it arrives.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use pigiron_data::{Field, Value, Zone};
use serde::{Deserialize, Serialize};

use crate::{Binding, Body, Finish, Home, Kernel, find};

/// All that a function may know about one call of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CallSite {
    /// A name that [`find`] knows, unless there is a home.
    pub name: String,
    /// Set for a user's function.
    pub home: Option<Home>,
    /// The arguments of the DEFINE, if there was one.
    pub constructor: Vec<String>,
    pub arguments: Vec<Argument>,
    /// The zone of times that name none.
    pub zone: Zone,
    /// When the script started, in milliseconds since the epoch.
    pub started: i64,
    /// The working folder, for a function that reads a file.
    pub folder: String,
    /// Whether a [mixed bag](crate::Fold) has taken the place of the arguments.
    pub is_folded: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Argument {
    pub field: Field,
    /// Its value, if it is written as a constant.
    pub constant: Option<Value>,
}

#[derive(Clone, Serialize)]
#[serde(into = "CallSite")]
pub struct Call(Arc<(CallSite, Binding)>);

impl Call {
    pub fn site(&self) -> &CallSite {
        &self.0.0
    }

    pub fn binding(&self) -> &Binding {
        &self.0.1
    }

    /// The same call, of only a mixed bag, if it can take its bag in parts and does not yet.
    pub fn folded(&self) -> Option<Self> {
        self.binding().fold.as_ref().filter(|_| !self.site().is_folded)?;
        let binding = self.binding().clone().of_mixed_bag().ok()?;
        Some(Self(Arc::new((CallSite { is_folded: true, ..self.site().clone() }, binding))))
    }

    /// The kernel that a plan runs: the function's own, or the last step of its reduction.
    pub fn kernel(&self) -> Option<&dyn Kernel> {
        match &self.binding().body {
            Body::Kernel(kernel) | Body::Reduction { finish: Finish::Kernel(kernel), .. } => Some(kernel.as_ref()),
            _ => None,
        }
    }
}

impl<'de> Deserialize<'de> for Call {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let site = CallSite::deserialize(from)?;
        let name = site.name.clone();
        let refused = |cause: &_| crate::note_refusal(&format!("`{name}`: {cause}"));
        Self::try_from(site).inspect_err(refused).map_err(serde::de::Error::custom)
    }
}

impl TryFrom<CallSite> for Call {
    type Error = String;

    fn try_from(site: CallSite) -> Result<Self, String> {
        let bind = match &site.home {
            Some(home) => home.binder()?,
            None => find(&site.name).ok_or_else(|| format!("there is no function `{}`", site.name))?.bind,
        };
        let binding = if site.is_folded { bind(&site)?.of_mixed_bag()? } else { bind(&site)? };
        Ok(Self(Arc::new((site, binding))))
    }
}

impl From<Call> for CallSite {
    fn from(call: Call) -> Self {
        call.site().clone()
    }
}

impl PartialEq for Call {
    fn eq(&self, other: &Self) -> bool {
        self.site() == other.site()
    }
}

impl Eq for Call {}

impl Hash for Call {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.site().name.hash(state);
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.site().name)
    }
}
