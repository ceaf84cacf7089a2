//! Runs the engine's stages on Apache Ballista. Knows nothing of Pig Latin, and never looks inside a plan.
//!
//! Ballista queues the jobs, hands out their tasks, runs again those of an executor that is lost, and writes and serves
//! the shuffle files. Around it, the [`scheduler`] keeps a stream open to each [`executor`] and for each job of a
//! [`Client`]. A stream that breaks is how a loss or a Ctrl-C is noticed at once. Every connection has mutual TLS.

mod client;
pub mod executor;
mod keys;
mod network;
mod protocol;
pub mod scheduler;
mod shuffle;

pub use client::Client;
pub use keys::Keys;
pub use network::USUAL_SCHEDULER;
pub use protocol::Member;

/// Worded for the user.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Where a daemon says what it is doing.
pub type Log = fn(&str);

trait Context<T> {
    /// `action` follows "cannot".
    fn cannot(self, action: impl std::fmt::Display) -> Result<T>;
}

impl<T, E: std::error::Error> Context<T> for Result<T, E> {
    fn cannot(self, action: impl std::fmt::Display) -> Result<T> {
        self.map_err(|error| Error(format!("cannot {action}: {}", root_cause(&error))))
    }
}

/// The layers above it say only that the transport failed.
fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

/// A name that nothing else has.
fn unique_name() -> String {
    format!("{:016x}", rand::random::<u64>())
}
