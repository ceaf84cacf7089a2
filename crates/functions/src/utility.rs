//! Functions that do not just compute from their arguments: random numbers, ids and assertions.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use arrow::array::Float64Array;
use pigiron_data::{Type, Value};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::support::{Reject, Sink, Text, Texts, fit, try_map, with_defaults};
use crate::{Binding, CallSite, Function};

pub const RANDOM: Function = Function::new("RANDOM", "() -> double", random)
    .doc("A random number that is at least 0 and below 1. Defined with a seed, it gives Java's sequence for that seed.")
    .examples(&[("FLOOR(RANDOM())", "0.0"), ("DEFINE seeded RANDOM('42'); seeded()", "0.7275636800328681")]);

pub const UNIQUE_ID: Function = Function::new("UniqueID", "() -> chararray", |site| fit(site, [unique_id()]))
    .doc("A chararray that no other row gets: two numbers joined by a hyphen.")
    .examples(&[("SIZE(STRSPLIT(UniqueID(), '-'))", "2")]);

pub const ASSERT: Function =
    Function::new("Assert", "(boolean) -> boolean\n(boolean, message: chararray) -> boolean", |site| {
        let check = try_map::<(Option<bool>, Option<Text>), _>(|(holds, message)| match (holds, message) {
            (Some(true), _) => Ok(true),
            (_, Some(message)) => Err(Reject::Fail(format!("Assertion violated: {message}"))),
            (_, None) => Err(Reject::Fail("Assertion violated".into())),
        });
        fit(site, with_defaults(check.fallible(), &[Value::Null]))
    })
    .doc("True if the condition is. If it is false or null, the job stops with the message.")
    .examples(&[("org.apache.pig.builtin.Assert(true, 'never shown')", "true")]);

thread_local! {
    static SEED: Cell<Option<u64>> = const { Cell::new(None) };
}

/// While `work` runs on this thread, RANDOM's numbers follow from the seed, so that the work can be repeated.
pub fn with_random_seed<T>(seed: u64, work: impl FnOnce() -> T) -> T {
    let outer = SEED.replace(Some(seed));
    let done = work();
    SEED.set(outer);
    done
}

fn next_generator(seed: u64) -> SmallRng {
    let mut generator = SmallRng::seed_from_u64(seed);
    SEED.set(Some(generator.random()));
    generator
}

fn random(site: &CallSite) -> Result<Binding, String> {
    let parse = |seed: &String| seed.parse().map_err(|_| format!("the seed of `RANDOM` must be a long, not `{seed}`"));
    let seeded = site.constructor.first().map(parse).transpose()?.map(|seed| Mutex::new(JavaRandom::new(seed)));
    let binding = Binding::kernel(Vec::new(), Type::Double, move |batch| {
        let rows = 0..batch.rows;
        Ok(Arc::new(match &seeded {
            Some(generator) => {
                let mut generator = generator.lock().unwrap_or_else(PoisonError::into_inner);
                Float64Array::from_iter_values(rows.map(|_| generator.next_double()))
            }
            None => {
                let mut generator = SEED.get().map_or_else(|| SmallRng::from_rng(&mut rand::rng()), next_generator);
                Float64Array::from_iter_values(rows.map(|_| generator.random()))
            }
        }))
    });
    fit(site, [binding.volatile()])
}

/// The 48-bit linear congruential generator that `java.util.Random` specifies.
struct JavaRandom(u64);

impl JavaRandom {
    const MULTIPLIER: u64 = 0x5_DEEC_E66D;

    fn new(seed: i64) -> Self {
        Self(seed as u64 ^ Self::MULTIPLIER)
    }

    fn next_bits(&mut self, bits: u32) -> u64 {
        self.0 = self.0.wrapping_mul(Self::MULTIPLIER).wrapping_add(11) % (1 << 48);
        self.0 >> (48 - bits)
    }

    fn next_double(&mut self) -> f64 {
        (self.next_bits(26) << 27 | self.next_bits(27)) as f64 / (1u64 << 53) as f64
    }
}

/// Pig's ids are a task's number and a row's. Ours have a random number for the process in place of the task's.
fn unique_id() -> Binding {
    static PROCESS: LazyLock<String> = LazyLock::new(|| format!("{}-", rand::random::<u32>() >> 1));
    static NEXT: AtomicU64 = AtomicU64::new(0);
    let binding = Binding::kernel(Vec::new(), Type::CharArray, |batch| {
        let (mut ids, mut id) = (Texts::new(batch.rows), PROCESS.clone());
        for number in (NEXT.fetch_add(batch.rows as u64, Ordering::Relaxed)..).take(batch.rows) {
            id.truncate(PROCESS.len());
            id.push_str(itoa::Buffer::new().format(number));
            ids.push(&id);
        }
        ids.finish()
    });
    binding.named("uniqueid").volatile()
}
