//! Stops the calls that are still running when their job is over. A thread that waits for a worker cannot be cancelled
//! by the engine, and after a failure or a LIMIT it could otherwise hold up the session for the rest of its batch.

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

static INTERRUPTED: Mutex<Vec<Owner>> = Mutex::new(Vec::new());

/// The session that workers belong to. Two sessions share no worker, and so no state of the user's modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Owner(u64);

/// A new one each time, even among the sessions of many machines.
impl Default for Owner {
    fn default() -> Self {
        Self(rand::random())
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
