//! The tests that go through the real binary. They are one program, because each takes long to link.
#![cfg(test)]

mod batches;
mod command_line;
mod commands;
mod conformance;
mod embedded;
mod examples;
mod faults;
mod functions;
mod java;
mod library;
mod limits;
mod lookups;
mod mapreduce;
mod messages;
mod optimizer;
mod part_files;
mod python;
mod python_formats;
mod sandbox;
mod session;
mod spilling;
mod sql;
mod stream;
