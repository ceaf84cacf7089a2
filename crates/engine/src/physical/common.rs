//! A value that all the partitions of an operator need, and that is worked out once.

use std::sync::{Arc, OnceLock};

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};

use super::on_a_worker;
use crate::error::Result;

/// Whichever partitions are waiting for it do the work, so it goes on if one of them is dropped.
pub struct Common<T>(OnceLock<Shared<BoxFuture<'static, Result<Arc<T>>>>>);

impl<T> Default for Common<T> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

impl<T: Send + Sync + 'static> Common<T> {
    /// Only the first caller's `start` is called.
    pub fn get<W>(&self, start: impl FnOnce() -> W) -> BoxFuture<'static, Result<Arc<T>>>
    where
        W: Future<Output = Result<T>> + Send + 'static,
    {
        let work = self.0.get_or_init(|| start().map(|value| value.map(Arc::new)).boxed().shared()).clone();
        Box::pin(async move {
            let value = work.await?;
            // The partition that finished the work has woken another into a slot that no other thread takes from, so
            // the two would run one after the other. A new task pushes it out of that slot.
            on_a_worker(async { value }).await
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::sync::mpsc;
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_partitions_go_on_side_by_side_though_neither_steps_aside() {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).build().unwrap();
        let (common, arrived) = (Common::default(), Arc::new(AtomicUsize::new(0)));
        let (waits, waiting) = mpsc::channel();
        let mut waiting = Some(waiting);
        let partitions = [0, 1].map(|_| {
            let until_the_other_waits = |waiting: mpsc::Receiver<()>| async move {
                let has_waited = waiting.recv().is_ok();
                // So that its thread has gone to sleep.
                std::thread::sleep(Duration::from_millis(20));
                Ok(has_waited)
            };
            let mut value = common.get(|| until_the_other_waits(waiting.take().unwrap()));
            let (arrived, waits) = (Arc::clone(&arrived), waits.clone());
            runtime.spawn(async move {
                let value = std::future::poll_fn(|context| {
                    let polled = value.poll_unpin(context);
                    _ = waits.send(());
                    polled
                });
                let value = *value.await.unwrap();
                arrived.fetch_add(1, Ordering::SeqCst);
                let meets_the_other = (0..10_000).any(|_| {
                    std::thread::sleep(Duration::from_millis(1));
                    arrived.load(Ordering::SeqCst) == 2
                });
                (value, meets_the_other)
            })
        });
        assert_eq!(partitions.map(|partition| runtime.block_on(partition).unwrap()), [(true, true); 2]);
    }
}
