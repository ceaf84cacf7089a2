//! The tests that go through the real binary. They are one program, because each takes long to link.
#![cfg(test)]

mod batches;
mod cluster;
mod command_line;
mod commands;
mod conformance;
mod docs;
mod embedded;
mod faults;
mod functions;
mod illustrate;
mod install;
mod java;
mod library;
mod limits;
mod lookups;
mod mapreduce;
mod messages;
mod optimizer;
mod page;
mod part_files;
mod python;
mod python_formats;
mod rehearsals;
mod sandbox;
mod session;
mod shell;
mod spilling;
mod sql;
mod stream;
mod survey;
