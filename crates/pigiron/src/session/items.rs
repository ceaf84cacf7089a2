//! Functions, loaders and storers written in Rust: a closure in, a name that one session's scripts can use out.
//!
//! A plan is plain data, so it names an item by a number, and a table of the process has the closures.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use pigiron_data::{Failure, Type};
use pigiron_functions::support::fit;
use pigiron_functions::{Batch, Binding, Body, CallSite, FuncSpec, Home, Partial, Steps};
use pigiron_storage::{self as storage, Load, Provider, Store};

use super::Session;

const PROVIDER: &str = "rust";

static ITEMS: RwLock<BTreeMap<u64, Item>> = RwLock::new(BTreeMap::new());
static NEXT_NUMBER: AtomicU64 = AtomicU64::new(0);

type Bind = dyn Fn(&CallSite) -> Result<Binding, String> + Send + Sync;
type Make<T> = dyn Fn(&[String]) -> storage::Result<Arc<T>> + Send + Sync;

/// All that one name stands for. A format is often both a loader and a storer.
#[derive(Clone, Default)]
struct Item {
    function: Option<Arc<Bind>>,
    loader: Option<Arc<Make<dyn Load>>>,
    storer: Option<Arc<Make<dyn Store>>>,
}

/// The numbers of a session's items, which leave the table with it.
#[derive(Default)]
pub(super) struct Items(Vec<(String, u64)>);

impl Items {
    fn latest(&self, name: &str) -> Option<u64> {
        self.0.iter().rfind(|(own, _)| own == name).map(|(_, number)| *number)
    }
}

impl Drop for Items {
    fn drop(&mut self) {
        // A closure is dropped after the lock is released, as it may own a session.
        for (_, number) in &self.0 {
            let item = ITEMS.write().unwrap_or_else(PoisonError::into_inner).remove(number);
            drop(item);
        }
    }
}

impl Session<'_> {
    /// Lets this session's scripts call a function. As for a built-in, `bind` checks each call's arguments, and gives
    /// its types and its kernel. The name hides a built-in.
    pub fn register_function(
        &mut self,
        name: &str,
        bind: impl Fn(&CallSite) -> Result<Binding, String> + Send + Sync + 'static,
    ) {
        self.register_item(name, |item| item.function = Some(Arc::new(bind)));
    }

    /// Registers a function of a bag whose tuples have these `fields`. A GROUP computes it in parts, with no bag.
    pub fn register_aggregate(&mut self, name: &str, fields: &[Type], output: Type, steps: impl Partial + 'static) {
        let bag = Type::bag(Type::tuple_of(fields.iter().cloned()));
        let binding = Binding::aggregate(bag, output, Steps::Partial(Arc::new(steps))).fallible();
        self.register_function(name, move |site| fit(site, [binding.clone()]));
    }

    /// Lets a LOAD name a format after USING. `make` gets the arguments, and is called several times for each LOAD.
    pub fn register_loader<L: Load + 'static>(
        &mut self,
        name: &str,
        make: impl Fn(&[String]) -> storage::Result<L> + Send + Sync + 'static,
    ) {
        self.register_item(name, |item| item.loader = Some(Arc::new(move |args| Ok(Arc::new(make(args)?)))));
    }

    /// Like [`Self::register_loader`], for STORE.
    pub fn register_storer<S: Store + 'static>(
        &mut self,
        name: &str,
        make: impl Fn(&[String]) -> storage::Result<S> + Send + Sync + 'static,
    ) {
        self.register_item(name, |item| item.storer = Some(Arc::new(move |args| Ok(Arc::new(make(args)?)))));
    }

    fn register_item(&mut self, name: &str, change: impl FnOnce(&mut Item)) {
        pigiron_functions::provide(PROVIDER, bind);
        storage::provide(PROVIDER, Provider { loader, storer });
        // A new number, so that a call that is bound already keeps its meaning.
        let (number, earlier) = (NEXT_NUMBER.fetch_add(1, Ordering::Relaxed), self.items.latest(name));
        let mut item = earlier.and_then(numbered).unwrap_or_default();
        change(&mut item);
        ITEMS.write().unwrap_or_else(PoisonError::into_inner).insert(number, item);
        self.items.0.push((name.to_owned(), number));
        self.registry.insert(name, Home { provider: PROVIDER.to_owned(), address: number.to_le_bytes().into() });
    }
}

fn numbered(number: u64) -> Option<Item> {
    ITEMS.read().unwrap_or_else(PoisonError::into_inner).get(&number).cloned()
}

fn item(home: Option<&Home>) -> Item {
    home.and_then(|home| numbered(u64::from_le_bytes((*home.address).try_into().ok()?))).unwrap_or_default()
}

fn bind(site: &CallSite) -> Result<Binding, String> {
    let bind = item(site.home.as_ref()).function.ok_or_else(|| format!("`{}` is not a function", site.name))?;
    let binding = bind(site)?;
    let Body::Kernel(kernel) = binding.body.clone() else { return Ok(binding) };
    // Later steps take the declared type on trust.
    let (name, layout) = (site.name.clone(), binding.output.ty.arrow());
    let checked = move |batch: &mut Batch<'_>| {
        let values = kernel.run(batch)?;
        if values.len() == batch.rows && *values.data_type() == layout {
            return Ok(values);
        }
        let (count, found, rows) = (values.len(), values.data_type(), batch.rows);
        Err(Failure::new(format!("`{name}` gave {count} values of {found}, where {rows} of {layout} were due")))
    };
    Ok(Binding { body: Body::Kernel(Arc::new(checked)), ..binding })
}

fn loader(spec: &FuncSpec) -> storage::Result<Arc<dyn Load>> {
    item(spec.home.as_ref()).loader.ok_or_else(|| is_not(spec, "loader"))?(&spec.args)
}

fn storer(spec: &FuncSpec) -> storage::Result<Arc<dyn Store>> {
    item(spec.home.as_ref()).storer.ok_or_else(|| is_not(spec, "storer"))?(&spec.args)
}

fn is_not(spec: &FuncSpec, role: &str) -> storage::Error {
    storage::Error::Invalid(format!("`{}` is not a {role}", spec.name))
}
