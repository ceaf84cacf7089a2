//! One limit, shared out: what may be kept, when an operator spills, and how large one value can be.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use bytesize::ByteSize;
use datafusion_common::DataFusionError;
use datafusion_execution::TaskContext;
use datafusion_execution::memory_pool::{MemoryLimit, MemoryPool, MemoryReservation};
use pigiron_syntax::Diagnostic;
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::Config;
use crate::error::{Error, Result};

/// The smallest limit that a job can be run in.
pub const LEAST_MEMORY_LIMIT: usize = 64 << 20;
/// The program itself, its stacks, and what the allocator has not given back yet.
const FIXED_BYTES: usize = 48 << 20;
/// Each thread has a few batches on their way. A limit with no room for that means fewer threads.
const BYTES_FOR_A_THREAD: usize = 24 << 20;
/// So little is not worth a file, even when memory is used up.
const ALWAYS_HELD_BYTES: usize = 2 << 20;

/// The pool that every operator of a run draws on.
///
/// An operator that can spill is refused once the pool is two thirds full, unless it holds very little. The last third
/// is for hash tables, and for copies made on the way to disk. One that cannot spill is refused only if such operators
/// have the whole pool, so none fails for what a spilling one is holding.
#[derive(Debug)]
pub(crate) struct Memory {
    pub threads: usize,
    limit: usize,
    /// What is left of the limit for operators.
    pub usable: usize,
    /// The most that one of our operators may hold, however much is free.
    pub spill_above: usize,
    held: AtomicUsize,
    held_for_good: AtomicUsize,
}

impl Memory {
    pub fn new(config: &Config) -> Result<Self> {
        let limit = config.memory_limit.map_or_else(default_memory_limit, Ok).map_err(Error)?.max(LEAST_MEMORY_LIMIT);
        let (held, held_for_good) = Default::default();
        Ok(Self {
            threads: config.threads.clamp(1, limit / BYTES_FOR_A_THREAD),
            limit,
            usable: limit - FIXED_BYTES.min(limit / 2),
            spill_above: config.spill_bytes.unwrap_or(usize::MAX),
            held,
            held_for_good,
        })
    }

    pub fn of(tasks: &TaskContext) -> Result<Arc<Self>> {
        tasks.session_config().get_extension().ok_or_else(|| Error::bug("a task has no memory limit"))
    }

    pub fn limit(&self) -> ByteSize {
        ByteSize(self.limit as u64)
    }

    /// What all kept results together may take.
    pub fn for_keeping(&self) -> usize {
        (self.usable / 4).min(self.spill_above)
    }

    /// What the tables of a job's joins together may take.
    pub fn for_tables(&self) -> usize {
        self.usable / 3 * 2
    }

    /// What each partition of the next kept result may take.
    pub fn for_a_kept_part(&self, partitions: usize) -> usize {
        let room = self.for_keeping().saturating_sub(self.reserved()) / partitions;
        room.max(ALWAYS_HELD_BYTES / 8).min(self.spill_above)
    }

    /// A bag is copied when it is built, and again when it is sorted or written.
    pub fn largest_value(&self) -> usize {
        self.usable / 3
    }

    fn counters(&self, reservation: &MemoryReservation) -> impl Iterator<Item = &AtomicUsize> {
        [&self.held, &self.held_for_good].into_iter().take(if reservation.consumer().can_spill() { 1 } else { 2 })
    }
}

impl MemoryPool for Memory {
    fn name(&self) -> &str {
        "pigiron"
    }

    fn grow(&self, reservation: &MemoryReservation, bytes: usize) {
        self.counters(reservation).for_each(|counter| _ = counter.fetch_add(bytes, Relaxed));
    }

    fn shrink(&self, reservation: &MemoryReservation, bytes: usize) {
        self.counters(reservation).for_each(|counter| _ = counter.fetch_sub(bytes, Relaxed));
    }

    fn try_grow(&self, reservation: &MemoryReservation, bytes: usize) -> datafusion_common::Result<()> {
        let (own, spilling) = (reservation.size() + bytes, self.usable / 3 * 2);
        let fits = if reservation.consumer().can_spill() {
            let is_little = own <= ALWAYS_HELD_BYTES.max(spilling / 8 / self.threads);
            // One that holds nothing has nothing to spill, so a refusal could only fail the job.
            is_little || reservation.size() == 0 || self.reserved() + bytes <= spilling
        } else {
            self.held_for_good.load(Relaxed) + bytes <= self.usable
        };
        if !fits {
            let (name, own) = (reservation.consumer().name(), ByteSize(own as u64));
            return Err(DataFusionError::ResourcesExhausted(format!("{name} needs {own}, and {self}")));
        }
        self.grow(reservation, bytes);
        Ok(())
    }

    fn reserved(&self) -> usize {
        self.held.load(Relaxed)
    }

    fn memory_limit(&self) -> MemoryLimit {
        MemoryLimit::Finite(self.usable)
    }
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the memory limit is {}", self.limit())
    }
}

/// The rest is for the page cache, and for the processes that run users' functions.
pub fn default_memory_limit() -> Result<usize, Diagnostic> {
    let memory = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let machine = System::new_with_specifics(memory)
        .map_err(|cause| Error::run_time(format!("cannot tell how much memory there is: {cause}")))?;
    let total = machine.cgroup_limits().map_or(machine.total_memory(), |container| container.total_memory);
    Ok(usize::try_from(total / 10 * 7).unwrap_or(usize::MAX))
}
