//! Columns, which plans know by id. A name is kept only to be shown.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use pigiron_data::Type;
use serde::{Deserialize, Serialize};

use crate::Expr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FieldId(pub u64);

pub type FieldSet = BTreeSet<FieldId>;

/// A detail for people, which takes no part in `==`, so that two equal expressions are equal wherever they stand.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Aside<T>(pub T);

impl<T> PartialEq for Aside<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Eq for Aside<T> {}

impl<T> Hash for Aside<T> {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

/// Two columns are the same if their ids are.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Column {
    pub id: FieldId,
    pub ty: Type,
    pub name: Aside<Option<Arc<str>>>,
}

static NEXT_ID: AtomicU64 = AtomicU64::new(0);

impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Column {}

impl Hash for Column {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl Column {
    /// A column that is distinct from every other.
    pub fn new(name: Option<&str>, ty: Type) -> Self {
        Self { id: FieldId(NEXT_ID.fetch_add(1, Ordering::Relaxed)), ty, name: Aside(name.map(Arc::from)) }
    }

    /// For a process that runs the plans of others: its own columns are distinct from theirs too.
    pub fn keep_clear_of_other_processes() {
        NEXT_ID.fetch_max(1 << 63, Ordering::Relaxed);
    }

    /// The entry of a projection that passes this column through.
    pub fn passed(&self) -> (Column, Expr) {
        (self.clone(), self.into())
    }

    /// A new column with this one's name and type.
    #[must_use]
    pub fn twin(&self) -> Self {
        Self::new(self.name.0.as_deref(), self.ty.clone())
    }
}
