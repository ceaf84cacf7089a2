//! Runs users' own code in other processes, behind the same traits as the built-ins. Knows no plans and no DataFusion.
//!
//! A [`Registry`] holds what a session has registered, and gives each name a [`Target`]: plain data that says which
//! [`Runtime`] runs it. Each runtime has a [`Pool`] of [`Worker`]s, which answer [`Message`]s in the [`wire`] format.
//! Every child is a [`Process`], which cannot outlive this one.

pub mod cache;
pub mod driver;
mod folder;
mod formats;
mod function;
mod imports;
mod interrupt;
pub mod jvm;
mod luggage;
mod pool;
mod process;
pub mod python;
mod registry;
mod runtime;
pub mod stream;
pub mod wire;
mod worker;

pub use formats::StreamFormat;
pub use interrupt::Owner;
pub use luggage::{PackingList, Visit};
pub use pool::{Lease, Pool, Prepared};
pub use process::{Process, Stopper, ending};
pub use registry::Registry;
pub use runtime::{Environment, Item, Kind, Runtime, Script, Target};
pub use wire::{Column, Message};
pub use worker::{Connection, Connector, Worker};
