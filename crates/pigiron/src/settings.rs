//! Pig's properties, from files, options and SET: text in, what it means to the binder and the engine out.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use bytesize::ByteSize;
use pigiron_data::Zone;
use pigiron_engine::{Config, LEAST_MEMORY_LIMIT, default_memory_limit};
use pigiron_storage::{self as storage, Access, Compression};
use pigiron_syntax::Diagnostic;

/// Each switch for compressed output, with the keys that can name its codec. Hadoop's own keys win, as in Pig.
const COMPRESSION_KEYS: [(&[&str], &[&str]); 2] = [
    (
        &["mapreduce.output.fileoutputformat.compress", "mapred.output.compress"],
        &["mapreduce.output.fileoutputformat.compress.codec", "mapred.output.compression.codec"],
    ),
    (&["output.compression.enabled"], &["output.compression.codec"]),
];

const OWN_KEYS: [&str; 15] = [
    "pigiron.threads",
    "pigiron.batch.rows",
    "pigiron.split.bytes",
    "pigiron.memory.limit",
    "pigiron.spill.bytes",
    "pigiron.check.separator",
    "pigiron.protobuf",
    "pigiron.strict",
    "pigiron.jython",
    "pigiron.dump.table",
    "pigiron.dump.rows",
    "pigiron.slow.ms",
    "pigiron.reuse",
    "pigiron.scheduler",
    "pigiron.certificates",
];

const DUMPED_ROWS: usize = 40;
const SLOW_MILLISECONDS: u64 = 500;

/// A key that pigiron has no use for, such as one that tunes Hadoop, is kept and changes nothing.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    properties: BTreeMap<String, String>,
    disabled_rewrites: Vec<String>,
    zone: Option<Zone>,
    default_parallel: Option<usize>,
    threads: Option<NonZero<usize>>,
    batch_rows: Option<NonZero<usize>>,
    split_bytes: Option<NonZero<u64>>,
    memory_limit: Option<usize>,
    spill_bytes: Option<usize>,
    checks_separator: Option<bool>,
    through_protobuf: Option<bool>,
    /// For a report.
    pub(crate) measures: bool,
}

impl Settings {
    /// Fails, with the reason, if the value makes no sense for the key.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let refuse = |wanted: &str| format!("`{key}` must be {wanted}, not `{value}`");
        let not_a_count = || refuse("a number above zero");
        let not_a_switch = || refuse("true or false");
        match key {
            "default_parallel" => {
                let count: i32 = parse(value).ok_or_else(|| refuse("a whole number"))?;
                self.default_parallel = usize::try_from(count).ok().filter(|&count| count > 0);
            }
            "pig.datetime.default.tz" => {
                let zone = Zone::named(value.trim());
                self.zone = Some(zone.ok_or_else(|| refuse("an offset such as +08:00 or a zone such as Europe/Oslo"))?);
            }
            "pigiron.threads" => self.threads = Some(parse(value).ok_or_else(not_a_count)?),
            "pigiron.batch.rows" => self.batch_rows = Some(parse(value).ok_or_else(not_a_count)?),
            "pigiron.memory.limit" => {
                let bytes = parse_size(value).filter(|&bytes| bytes >= LEAST_MEMORY_LIMIT);
                let least = format!("a size of at least {}M, such as 512M or 8G", LEAST_MEMORY_LIMIT >> 20);
                self.memory_limit = Some(bytes.ok_or_else(|| refuse(&least))?);
            }
            "pigiron.spill.bytes" => self.spill_bytes = Some(parse(value).ok_or_else(|| refuse("a number of bytes"))?),
            "pigiron.split.bytes" => self.split_bytes = Some(parse(value).ok_or_else(not_a_count)?),
            "pigiron.check.separator" => self.checks_separator = Some(parse(value).ok_or_else(not_a_switch)?),
            "pigiron.protobuf" => self.through_protobuf = Some(parse(value).ok_or_else(not_a_switch)?),
            "pigiron.strict" | "pigiron.dump.table" | "pigiron.reuse" => {
                _ = parse::<bool>(value).ok_or_else(not_a_switch)?
            }
            "pigiron.dump.rows" => _ = parse::<NonZero<usize>>(value).ok_or_else(not_a_count)?,
            "pigiron.slow.ms" => _ = parse::<u64>(value).ok_or_else(|| refuse("a number of milliseconds"))?,
            "pigiron.jython" => {
                _ = parse(value)
                    .filter(|engine: &String| engine == "jvm" || engine == "cpython")
                    .ok_or_else(|| refuse("jvm or cpython"))?;
            }
            "pigiron.scheduler" | "pigiron.certificates" => {}
            _ if key.starts_with("pigiron.") => {
                return Err(format!("there is no setting `{key}`; pigiron's own are {}", OWN_KEYS.join(", ")));
            }
            _ => {}
        }
        self.properties.insert(key.to_owned(), value.to_owned());
        Ok(())
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.properties.get(key).map(String::as_str)
    }

    /// Every key that is set and its value, in alphabetical order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.properties.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    /// Switches off a rewrite, by its own name or Pig's; or all of them, by the name `All`.
    pub fn disable_rewrite(&mut self, name: &str) {
        self.disabled_rewrites.push(name.to_owned());
    }

    fn switch(&self, key: &str) -> Option<bool> {
        parse(self.get(key)?)
    }

    fn list(&self, key: &str, separator: char) -> impl Iterator<Item = &str> {
        self.get(key).unwrap_or_default().split(separator).map(str::trim).filter(|item| !item.is_empty())
    }

    pub(crate) fn stops_on_failure(&self) -> bool {
        self.switch("stop.on.failure") == Some(true)
    }

    pub(crate) fn is_strict(&self) -> bool {
        self.switch("pigiron.strict") == Some(true)
    }

    pub(crate) fn batches_stores(&self) -> bool {
        self.switch("opt.multiquery") != Some(false)
    }

    pub(crate) fn dumps_tables(&self) -> bool {
        self.switch("pigiron.dump.table") != Some(false)
    }

    /// The most that a table shows.
    pub(crate) fn dumped_rows(&self) -> usize {
        self.get("pigiron.dump.rows").and_then(parse).unwrap_or(DUMPED_ROWS)
    }

    /// How long a job runs before its progress is worth showing, and its result worth saving.
    pub(crate) fn slow(&self) -> Duration {
        Duration::from_millis(self.get("pigiron.slow.ms").and_then(parse).unwrap_or(SLOW_MILLISECONDS))
    }

    pub(crate) fn reuses(&self) -> bool {
        self.switch("pigiron.reuse") != Some(false)
    }

    /// pigiron's own, and any other that is set.
    pub(crate) fn known_keys(&self) -> impl Iterator<Item = &str> {
        self.properties.keys().map(String::as_str).chain(OWN_KEYS).chain(["default_parallel"])
    }

    pub(crate) fn shows_warnings(&self) -> bool {
        let level = self.get("debug").unwrap_or_default();
        !["OFF", "FATAL", "ERROR"].contains(&level)
    }

    pub(crate) fn compression(&self) -> storage::Result<Compression> {
        let is_on = |switches: &[&str]| switches.iter().find_map(|key| self.switch(key)) == Some(true);
        let Some((_, codec_keys)) = COMPRESSION_KEYS.into_iter().find(|(switches, _)| is_on(switches)) else {
            return Ok(Compression::None);
        };
        let unnamed =
            || storage::Error::Invalid(format!("output compression is on, but `{}` is not set", codec_keys[0]));
        Compression::of_codec(codec_keys.iter().find_map(|key| self.get(key)).ok_or_else(unnamed)?.trim())
    }

    pub(crate) fn access(&self) -> Access {
        Access::new(self.iter())
    }

    /// Where relative paths start, if that is on a cluster. As in Pig, the mode is a cluster's unless it is set.
    pub(crate) fn cluster_home(&self) -> storage::Result<Option<String>> {
        if self.mode().ends_with("local") { Ok(None) } else { self.access().cluster_home() }
    }

    /// What `-x` has named, in lower case. It is empty if nothing has.
    pub fn mode(&self) -> String {
        self.get("exectype").unwrap_or_default().to_ascii_lowercase()
    }

    /// Pig's modes for a cluster run on this machine until a scheduler is named.
    pub(crate) fn uses_cluster(&self) -> bool {
        let (mode, is_named) = (self.mode(), self.get("pigiron.scheduler").is_some());
        mode == "cluster" || (is_named && (mode == "cluster_local" || !mode.ends_with("local")))
    }

    pub fn scheduler(&self) -> &str {
        self.get("pigiron.scheduler").unwrap_or(pigiron_cluster::USUAL_SCHEDULER).trim()
    }

    pub fn certificates(&self) -> Option<&Path> {
        self.get("pigiron.certificates").map(Path::new)
    }

    /// The threads and the bytes of memory that this process may use.
    pub fn resources(&self) -> Result<(usize, usize), Diagnostic> {
        let Config { threads, memory_limit, .. } = self.for_engine();
        Ok((threads, memory_limit.map_or_else(default_memory_limit, Ok)?))
    }

    /// The text of a script or a parameter file, which may be remote. A relative path starts from the process's folder.
    pub fn read_text(&self, path: &str) -> Result<String, String> {
        crate::host::read(self, ".", path)
    }

    /// The binder's settings, apart from the working folder and the start time.
    pub(crate) fn for_binder(&self) -> pigiron_bind::Settings {
        let packages = self.list("udf.import.list", ':').map(str::to_owned);
        let is_on = |option: &&str| self.switch(&format!("elephantbird.jsonloader.{option}")) == Some(true);
        let argument = |option| ("com.twitter.elephantbird.pig.load.JsonLoader".to_owned(), format!("-{option}"));
        pigiron_bind::Settings {
            loader_arguments: ["nestedLoad", "includeString"].into_iter().filter(is_on).map(argument).collect(),
            zone: self.zone.unwrap_or_else(Zone::system),
            default_parallel: self.default_parallel,
            import_packages: packages.collect(),
            storage: pigiron_bind::StorageSettings {
                loader: self.get("pig.default.load.func").map(str::to_owned),
                storer: self.get("pig.default.store.func").map(str::to_owned),
                drops_prefixes: self.switch("pig.store.schema.disambiguate") == Some(false),
            },
            ..Default::default()
        }
    }

    pub(crate) fn for_engine(&self) -> Config {
        let usual = Config::default();
        let disabled = self.list("pig.optimizer.rules.disabled", ',').map(str::to_owned);
        let variable = |key: &str| Some((key.to_owned(), self.get(key)?.to_owned()));
        Config {
            threads: self.threads.map_or(usual.threads, NonZero::get),
            batch_rows: self.batch_rows.map_or(usual.batch_rows, NonZero::get),
            split_bytes: self.split_bytes.map_or(usual.split_bytes, NonZero::get),
            disabled_rewrites: disabled.chain(self.disabled_rewrites.iter().cloned()).collect(),
            checks_separator: self.checks_separator.unwrap_or(usual.checks_separator),
            through_protobuf: self.through_protobuf.unwrap_or(usual.through_protobuf),
            measures: self.measures,
            memory_limit: self.memory_limit,
            spill_bytes: self.spill_bytes,
            access: self.access(),
            command_environment: self.list("pig.streaming.environment", ',').filter_map(variable).collect(),
            ..usual
        }
    }
}

fn parse<T: FromStr>(value: &str) -> Option<T> {
    value.trim().to_ascii_lowercase().parse().ok()
}

/// K, M, G and T are powers of 1,024, as they are to Java and to container tools.
fn parse_size(value: &str) -> Option<usize> {
    let number = value.trim().trim_end_matches(['b', 'B', 'i']);
    let unit = if number.ends_with(char::is_alphabetic) { "iB" } else { "" };
    format!("{number}{unit}").parse::<ByteSize>().ok()?.as_u64().try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(pairs: &[(&str, &str)]) -> Result<Settings, String> {
        let mut settings = Settings::default();
        pairs.iter().try_for_each(|(key, value)| settings.set(key, value))?;
        Ok(settings)
    }

    #[test]
    fn our_own_keys_reach_the_engine() {
        let values = ["3", "2", "16", "1.5g", "0", "FALSE", "true", "true"];
        let config = settings(&OWN_KEYS.into_iter().zip(values).collect::<Vec<_>>()).unwrap().for_engine();
        assert_eq!((config.threads, config.batch_rows, config.split_bytes), (3, 2, 16));
        assert!(!config.checks_separator && config.through_protobuf);
        assert_eq!((config.memory_limit, config.spill_bytes), (Some(1536 << 20), Some(0)));
    }

    #[test]
    fn senseless_values_are_refused() {
        for pair in [
            ("pigiron.threads", "0"),
            ("pigiron.memory.limit", "512"),
            ("pigiron.thread", "2"),
            ("pig.datetime.default.tz", "Mars/Olympus"),
        ] {
            assert!(settings(&[pair]).unwrap_err().contains(pair.0));
        }
    }

    #[test]
    fn hadoop_keys_compress_too() {
        let (switch, codec) = (("mapred.output.compress", "true"), ("mapred.output.compression.codec", "a.BZip2Codec"));
        assert_eq!(settings(&[switch, codec]).unwrap().compression().unwrap(), Compression::Bzip2);
        assert_eq!(settings(&[codec]).unwrap().compression().unwrap(), Compression::None);
        assert!(settings(&[switch]).unwrap().compression().is_err());
    }
}
