//! The workers of one runtime. A thread borrows an idle one or starts another, and waits while it works, so there are
//! as many workers as there are threads that call at once.

use std::ops::{Deref, DerefMut};
use std::path::PathBuf;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;
use pigiron_data::Result;

use crate::{Connector, Kind, Message, Runtime, Visit, Worker};

static POOLS: Mutex<Vec<Weak<Pool>>> = Mutex::new(Vec::new());

/// A worker that is out on loan, and the prepared requests that keep state in it.
type Shared = (Weak<Mutex<Lease>>, Vec<i64>);

pub struct Pool {
    runtime: Runtime,
    connector: Box<dyn Connector>,
    idle: Mutex<Vec<Worker>>,
    shared: Mutex<Vec<Shared>>,
    /// Those that some of its functions have moved to. They last as long as it does.
    offshoots: Mutex<Vec<Arc<Pool>>>,
}

impl Pool {
    /// Equal runtimes share a pool for as long as anyone holds it. It starts no worker yet.
    pub fn of(runtime: &Runtime) -> Arc<Self> {
        let visit = Visit::of(runtime.owner);
        let mut pools = POOLS.lock();
        pools.retain(|pool| pool.strong_count() > 0);
        pools.iter().filter_map(Weak::upgrade).find(|pool| pool.runtime == *runtime).unwrap_or_else(|| {
            let pool = Arc::new(Self {
                runtime: runtime.clone(),
                connector: runtime.connector(),
                idle: Mutex::default(),
                shared: Mutex::default(),
                offshoots: Mutex::default(),
            });
            pools.push(Arc::downgrade(&pool));
            visit.iter().for_each(|visit| visit.keep(&pool));
            pool
        })
    }

    /// The local files that its workers and their offshoots' need.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        let own = if let Kind::Java(setup) = &self.runtime.kind { setup.files() } else { Vec::new() };
        own.into_iter().chain(self.offshoots.lock().iter().flat_map(|pool| pool.files())).collect()
    }

    pub fn lease(self: &Arc<Self>) -> Result<Lease> {
        let idle = std::iter::from_fn(|| self.idle.lock().pop()).find(|worker| !worker.has_ended());
        let worker = idle.map_or_else(|| Worker::new(self.connector.connect()?, &self.runtime), Ok)?;
        Ok(Lease { worker: Some(worker), pool: Arc::clone(self) })
    }

    pub fn ask(self: &Arc<Self>, request: &Message) -> Result<Message> {
        self.lease()?.ask(request)
    }

    pub(crate) fn offshoot(&self, runtime: &Runtime) -> Arc<Self> {
        let (pool, mut offshoots) = (Self::of(runtime), self.offshoots.lock());
        offshoots.retain(|kept| !Arc::ptr_eq(kept, &pool));
        offshoots.push(Arc::clone(&pool));
        pool
    }

    /// Calls Java's `finish` in the workers that are idle. Python has nothing of the kind.
    pub(crate) fn finish_job(&self) -> Result<()> {
        if let Kind::Java(_) = self.runtime.kind {
            let mut idle = self.idle.lock();
            let failures: Vec<_> =
                idle.iter_mut().filter_map(|worker| worker.ask(&Message::new("finish")).err()).collect();
            idle.retain(Worker::is_reusable);
            failures.into_iter().next().map_or(Ok(()), Err)?;
        }
        self.offshoots.lock().iter().try_for_each(|pool| pool.finish_job())
    }

    /// Ends the workers that are idle.
    pub fn dismiss(&self) {
        self.offshoots.lock().iter().for_each(|pool| pool.dismiss());
        let idle = std::mem::take(&mut *self.idle.lock());
        Worker::dismiss(idle);
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.dismiss();
    }
}

/// A worker, which goes back to its pool when this is dropped, if it is fit to.
pub struct Lease {
    /// Taken only by the drop.
    worker: Option<Worker>,
    pool: Arc<Pool>,
}

impl Deref for Lease {
    type Target = Worker;

    fn deref(&self) -> &Worker {
        &self.worker.as_slice()[0]
    }
}

impl DerefMut for Lease {
    fn deref_mut(&mut self) -> &mut Worker {
        &mut self.worker.as_mut_slice()[0]
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(worker) = self.worker.take().filter(Worker::is_reusable) {
            self.pool.idle.lock().push(worker);
        }
    }
}

/// A request that each worker has to see once, such as `bind`. Later requests refer to it by its `id`.
pub struct Prepared {
    pool: Arc<Pool>,
    id: i64,
    request: Message,
    first_reply: OnceLock<Message>,
}

impl Prepared {
    pub fn new(pool: Arc<Pool>, request: Message) -> Self {
        static NEXT_ID: AtomicI64 = AtomicI64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Self { pool, id, request: request.with("id", id), first_reply: OnceLock::new() }
    }

    pub fn id(&self) -> i64 {
        self.id
    }

    /// A worker that has seen the request, and the reply of the first that saw it.
    pub fn lease(&self) -> Result<(Lease, &Message)> {
        let mut worker = self.pool.lease()?;
        let reply = self.show(&mut worker)?;
        Ok((worker, reply))
    }

    /// A worker to keep this request's state in for long. Others may keep theirs there too, so that a GROUP with ten
    /// accumulators does not take ten workers for each thread.
    pub(crate) fn share(&self) -> Result<Arc<Mutex<Lease>>> {
        let worker = {
            let mut shared = self.pool.shared.lock();
            shared.retain(|(worker, _)| worker.strong_count() > 0);
            let mut free = shared.iter_mut().filter(|(_, ids)| !ids.contains(&self.id));
            match free.find_map(|(worker, ids)| Some((worker.upgrade()?, ids))) {
                Some((worker, ids)) => {
                    ids.push(self.id);
                    worker
                }
                None => {
                    let worker = Arc::new(Mutex::new(self.pool.lease()?));
                    shared.push((Arc::downgrade(&worker), vec![self.id]));
                    worker
                }
            }
        };
        self.show(&mut worker.lock())?;
        Ok(worker)
    }

    fn show(&self, worker: &mut Worker) -> Result<&Message> {
        if let Some(reply) = self.first_reply.get().filter(|_| worker.prepared.contains(&self.id)) {
            return Ok(reply);
        }
        let reply = worker.ask(&self.request)?;
        worker.prepared.insert(self.id);
        Ok(self.first_reply.get_or_init(|| reply))
    }
}
