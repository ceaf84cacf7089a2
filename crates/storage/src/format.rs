//! The functions that USING can name: a name and its arguments in, a loader or a storer out.
//!
//! A built-in format is one module here and one entry in [`FORMATS`]. Any other comes from a [`Provider`].

mod avro;
mod binary;
mod csv;
mod fixed_width;
mod json;
mod multi_storage;
mod names;
mod not_text;
mod per_file;
pub(crate) mod pig_storage;
mod regex;
#[cfg(test)]
mod testing;
mod text_loader;
mod xml;

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::RwLock;
use pigiron_functions::{FuncSpec, Home};

use crate::loader::Load;
use crate::storer::Store;
use crate::{Error, Result};

const FORMATS: &[Format] = &[
    // Text.
    pig_storage::FORMAT,
    text_loader::FORMAT,
    csv::INFERRED,
    csv::EXCEL,
    csv::LOADER,
    json::LOADER,
    json::STORER,
    json::elephant_bird::FORMAT,
    fixed_width::LOADER,
    fixed_width::STORER,
    multi_storage::FORMAT,
    regex::MY_REGEX,
    regex::COMMON_LOG,
    regex::COMBINED_LOG,
    xml::FORMAT,
    // Columnar and binary.
    binary::PARQUET_LOADER,
    binary::PARQUET_STORER,
    binary::ORC,
    avro::BUILT_IN,
    avro::PIGGYBANK,
    binary::BIN_STORAGE,
];

/// Classes that talk to a server, which no test starts. They are refused rather than run untried in the Java worker.
const REFUSED: [&str; 5] = [
    "org.apache.pig.backend.hadoop.hbase.HBaseStorage",
    "org.apache.hive.hcatalog.pig.HCatLoader",
    "org.apache.hive.hcatalog.pig.HCatStorer",
    "org.apache.hcatalog.pig.HCatLoader",
    "org.apache.hcatalog.pig.HCatStorer",
];

static PROVIDERS: RwLock<BTreeMap<&str, Provider>> = RwLock::new(BTreeMap::new());

type Constructor<T> = fn(&[String]) -> Result<Arc<T>>;

pub(crate) struct Format {
    /// The Java classes that it stands for. A script may leave out the package; the first format that fits is taken.
    classes: &'static [&'static str],
    loader: Option<Constructor<dyn Load>>,
    storer: Option<Constructor<dyn Store>>,
}

/// Makes the loaders and storers of one kind that is not built in. Each is made anew for every use, so that is cheap.
#[derive(Clone, Copy)]
pub struct Provider {
    pub loader: fn(&FuncSpec) -> Result<Arc<dyn Load>>,
    pub storer: fn(&FuncSpec) -> Result<Arc<dyn Store>>,
}

/// Says, for the whole process, what makes the formats whose home has the provider `name`.
pub fn provide(name: &'static str, provider: Provider) {
    PROVIDERS.write().insert(name, provider);
}

/// Whether the name is settled here, if only by a refusal.
pub fn is_built_in(name: &str) -> bool {
    is_among(name, &REFUSED) || FORMATS.iter().any(|format| is_among(name, format.classes))
}

fn is_among(name: &str, classes: &[&'static str]) -> bool {
    classes.iter().any(|class| name == *class || name == short_name(class))
}

pub(crate) fn loader(spec: &FuncSpec) -> Result<Arc<dyn Load>> {
    match &spec.home {
        Some(home) => (provider(home)?.loader)(spec),
        None => construct(spec, "loader", |format| format.loader),
    }
}

pub(crate) fn storer(spec: &FuncSpec) -> Result<Arc<dyn Store>> {
    match &spec.home {
        Some(home) => (provider(home)?.storer)(spec),
        None => construct(spec, "storer", |format| format.storer),
    }
}

fn provider(Home { provider, .. }: &Home) -> Result<Provider> {
    let missing = || Error::Invalid(format!("this process cannot run formats of the kind `{provider}`"));
    PROVIDERS.read().get(provider.as_str()).copied().ok_or_else(missing)
}

fn construct<T: ?Sized>(
    spec: &FuncSpec,
    role: &'static str,
    constructor: fn(&Format) -> Option<Constructor<T>>,
) -> Result<Arc<T>> {
    let able = || FORMATS.iter().filter(|format| constructor(format).is_some());
    match able().find(|format| is_among(&spec.name, format.classes)).and_then(constructor) {
        Some(construct) => construct(&spec.args),
        None if is_among(&spec.name, &REFUSED) => {
            Err(Error::Unsupported { what: format!("the {role} `{}`", spec.name) })
        }
        None => Err(Error::UnknownFormat { role, name: spec.name.clone(), known: short_names(able()) }),
    }
}

/// The short names of the built-in storers, or else of the loaders.
pub fn format_names(stores: bool) -> Vec<&'static str> {
    short_names(FORMATS.iter().filter(|format| if stores { format.storer.is_some() } else { format.loader.is_some() }))
}

fn short_names(formats: impl Iterator<Item = &'static Format>) -> Vec<&'static str> {
    let mut names: Vec<_> = formats.flat_map(|format| format.classes).copied().map(short_name).collect();
    names.sort_unstable();
    names.dedup();
    names
}

fn short_name(class: &'static str) -> &'static str {
    class.rsplit_once('.').map_or(class, |(_, name)| name)
}
