//! Runs Pig Latin: script text in; rows, files and a [`Status`] out. The `pigiron` command is a thin layer on this.
//!
//! ```
//! use pigiron::{Console, Session, Settings, Status};
//!
//! let (mut rows, mut messages) = (Vec::new(), Vec::new());
//! let mut session = Session::new(Settings::default(), Console::new(&mut rows, &mut messages))?;
//! let status = session.run("ages.pig", "people = LOAD 'ages.tsv' AS (name, age:int); DESCRIBE people;");
//!
//! assert_eq!(status, Status::Success);
//! assert_eq!(rows, b"people: {name: bytearray,age: int}\n");
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! A session also gives a relation's rows as Arrow batches, and takes functions and formats written in Rust:
//!
//! ```
//! use pigiron::data::Value;
//! use pigiron::functions::support::{fit, map};
//! use pigiron::{Console, Session, Settings};
//!
//! # let folder = tempfile::tempdir()?;
//! # std::env::set_current_dir(&folder)?;
//! std::fs::write("visits.tsv", "ann\t90\n")?;
//! let mut session = Session::new(Settings::default(), Console::default())?;
//! session.register_function("Minutes", |call| fit(call, [map::<i64, _>(|seconds| seconds as f64 / 60.0)]));
//! session.execute("stays = FOREACH (LOAD 'visits.tsv' AS (user, seconds:long)) GENERATE Minutes(seconds);")?;
//!
//! assert_eq!(session.fetch("stays")?.rows().collect::<Vec<_>>(), [[Value::Double(1.5)]]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod console;
mod files;
mod host;
mod page;
mod session;
mod settings;
mod status;
mod table;
mod vocabulary;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct Manual;

pub use crate::console::Console;
pub use host::read_script;
pub use page::is_page;
pub use session::{Canceller, Finding, Need, Problem, Session, StandIn, Stored, Substituted, Survey, Table, Written};
pub use settings::Settings;
pub use status::{Error, Status};
pub use table::{Look, harmless};
pub use vocabulary::{Completions, Vocabulary};
pub use {arrow, pigiron_data as data, pigiron_functions as functions, pigiron_storage as storage};
