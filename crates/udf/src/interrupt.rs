//! Stops the calls that are still running when their job is over. A thread that waits for a worker cannot be cancelled
//! by the engine, and after a failure or a LIMIT it could otherwise hold up the session for the rest of its batch.

use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

static INTERRUPTED: Mutex<Vec<Owner>> = Mutex::new(Vec::new());

/// The session that workers belong to. Two sessions share no worker, and so no state of the user's modules.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Owner(u64);

/// A new one each time.
impl Default for Owner {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Owner {
    /// While `wait` runs, this owner's workers are stopped if they stay busy.
    pub fn interrupting(self, wait: impl FnOnce()) {
        INTERRUPTED.lock().push(self);
        wait();
        INTERRUPTED.lock().retain(|owner| *owner != self);
    }

    pub(crate) fn is_interrupted(self) -> bool {
        INTERRUPTED.lock().contains(&self)
    }
}
