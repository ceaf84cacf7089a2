//! Stops a session's call from another thread. The call cleans up as after any failure, and the aliases stay.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use pigiron_engine::CancellationToken;
use pigiron_udf::Owner;

use super::Session;

/// Can be sent to another thread, and serves for all the calls of its session.
#[derive(Clone)]
pub struct Canceller {
    owner: Owner,
    running: Running,
}

/// The call that a session is in, if any.
pub(super) type Running = Arc<Mutex<Option<Arc<Call>>>>;

#[derive(Default)]
pub(super) struct Call {
    cancel: CancellationToken,
    ended: OnceLock<()>,
}

impl Canceller {
    /// Stops the call that is running, if there is one, and returns once it has ended.
    pub fn cancel(&self) {
        let Some(call) = self.running.lock().clone() else { return };
        call.cancel.cancel();
        self.owner.interrupting(|| _ = call.ended.wait());
    }
}

/// Ends the call when it is dropped, even by a panic.
pub(super) struct Begun(Running);

impl Drop for Begun {
    fn drop(&mut self) {
        self.0.lock().take().inspect(|call| _ = call.ended.set(()));
    }
}

impl Session<'_> {
    pub fn canceller(&self) -> Canceller {
        Canceller { owner: self.registry.owner, running: Arc::clone(&self.running) }
    }

    pub(super) fn begin_call(&mut self) -> Begun {
        let call = Arc::<Call>::default();
        self.console.rows.cancel = call.cancel.clone();
        *self.running.lock() = Some(call);
        Begun(Arc::clone(&self.running))
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.console.rows.cancel.is_cancelled()
    }
}
