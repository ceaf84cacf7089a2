//! The start of a file that is loaded as text in; out, advice if it is something else, whose rows would be rubbish.

use crate::scan::blocks::Blocks;
use crate::{InputFile, Result, ScanReport};

const SAMPLE_BYTES: usize = 1 << 10;

/// How each kind of file starts, what it is, and what to do.
const KINDS: [(&[u8], &str, &str); 9] = [
    (b"PAR1", "a Parquet file", "load it USING ParquetLoader()"),
    (b"ORC", "an ORC file", "load it USING OrcStorage()"),
    (b"Obj\x01", "an Avro file", "load it USING AvroStorage()"),
    (b"SEQ", "a SequenceFile", "load it USING org.apache.pig.piggybank.storage.SequenceFileLoader()"),
    (b"\x1f\x8b", "compressed with gzip", "end its name with .gz"),
    (b"BZh", "compressed with bzip2", "end its name with .bz2"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd", "end its name with .zst"),
    (b"\xfd7zXZ", "compressed with xz", "unpack it"),
    (b"PK\x03\x04", "a zip archive or an Excel workbook", "unpack it, or save it as CSV"),
];

/// Whether there was any advice to give.
pub(super) fn advise(file: &InputFile, report: &ScanReport) -> Result<bool> {
    let Some(blocks) = Blocks::sample(file, SAMPLE_BYTES)? else { return Ok(false) };
    let advice = kind_of(blocks.current().text());
    advice.inspect(|(kind, remedy)| report.advise(format!("{} seems to be {kind}; {remedy}", file.path)));
    Ok(advice.is_some())
}

fn kind_of(start: &[u8]) -> Option<(&'static str, &'static str)> {
    // A line of text may well start with `ORC` or `SEQ`.
    if !start.contains(&0) && std::str::from_utf8(start).is_ok() {
        return None;
    }
    let is_wide = |zero: usize| start.len() >= 8 && (0..8).all(|at| (start[at] == 0) == (at % 2 == zero));
    let wide = ("UTF-16 with no byte-order mark", "convert it to UTF-8 with iconv");
    let known = KINDS.iter().find(|(mark, ..)| start.starts_with(mark)).map(|&(_, kind, remedy)| (kind, remedy));
    known.or((is_wide(0) || is_wide(1)).then_some(wide))
}
