//! Bounds on what one record of a file can ask for. A small compressed file can hold a record of any size.

/// How long a line, a quoted record, an XML element or a block of Avro records can be, once it is decompressed.
pub(crate) const RECORD_BYTES: usize = 1 << 30;

/// How many fields a line can have. Each takes many times the memory of its separator.
pub(crate) const LINE_FIELDS: usize = 10_000_000;

pub(crate) fn too_long(what: impl std::fmt::Display) -> String {
    format!("{what} is longer than {} GiB", RECORD_BYTES >> 30)
}
