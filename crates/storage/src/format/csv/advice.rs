//! The first lines of a file in; out, advice for a LOAD that gives Pig's rows where those are probably not the ones
//! that were meant.

use super::notation::Notation;
use super::quotes::{Dialect, Quoting};
use super::records::{likeliest_separator, sample};
use super::table::{Choices, Table, usual_width};
use crate::format::not_text;
use crate::scan::blocks::Blocks;
use crate::{InputFile, Result, Scan, ScanReport};

const SAMPLE_BYTES: usize = 16 << 10;
const SAMPLE_RECORDS: usize = 50;

/// How the LOAD reads the file. The default is PigStorage's way.
#[derive(Clone, Copy, Default)]
pub(in crate::format) struct Reading {
    pub(super) quoting: Option<Quoting>,
    pub(super) skips_header: bool,
}

pub(in crate::format) fn give(
    scan: &Scan,
    file: &InputFile,
    separator: u8,
    reading: Reading,
    report: &ScanReport,
) -> Result<()> {
    if not_text::advise(file, report)? || b"\"\r\n".contains(&separator) {
        return Ok(());
    }
    let Some(blocks) = Blocks::sample(file, SAMPLE_BYTES)? else { return Ok(()) };
    let (block, path, spelt) = (blocks.current(), &file.path, spelling(separator));
    let dialect = Dialect { separator, quoting: Quoting::Standard };
    let records = sample(block, dialect, SAMPLE_RECORDS);
    let (width, _) = usual_width(&records);
    if let Some(declared) =
        scan.schema.as_ref().map(Vec::len).filter(|&declared| declared > width && scan.checks_separator)
        && let Some((other, _)) = likeliest_separator(block).filter(|&(_, width)| width == declared)
    {
        let other = spelling(other);
        report.advise(format!(
            "'{spelt}' splits most lines of {path} into fewer than the {declared} declared fields, and '{other}' into \
             exactly those; to use it, load the file USING Csv('{other}')"
        ));
        return Ok(());
    }
    let table = Table::of(&records, Choices::default());
    let advise = |finding: String, remedy: &str| report.advise(format!("{finding}; {remedy} USING Csv('{spelt}')"));

    // Words above words may be data.
    let has_typed = table.columns.iter().any(|column| column.notation != Notation::Text);
    if let Some(header) = table.header.as_ref().filter(|header| has_typed && header.filled() == table.columns.len()) {
        if let Some(title) = table.titles.first() {
            let finding =
                format!("line {} of {path} looks like a title, above a header on line {}", title.line, header.line);
            advise(finding, "to skip both, load it");
        } else if !reading.skips_header {
            let finding = format!("line {} of {path} looks like a header, and is loaded as a row", header.line);
            advise(finding, "to take the names from it, load it");
        }
    }
    if let [first, body @ ..] = &records[..]
        && table.header.is_none()
        && !reading.skips_header
        && (first.filled() == 1 && first.cell(0).contains(' ') && width > 2 && body.len() > 2)
        && body.iter().all(|record| record.filled() != 1)
    {
        report.advise(format!("line 1 of {path} looks like a title, and is loaded as a row; a FILTER can drop it"));
    }
    // Quotes are taken to be meant as such only if heeding them gives the record the usual width.
    let holding = |bytes: &[u8]| {
        let holds = |cell: &String| cell.bytes().any(|byte| bytes.contains(&byte));
        records.iter().find(|record| record.cells.len() == width && record.cells.iter().any(holds))
    };
    if let Some(record) = holding(&[separator]).filter(|_| reading.quoting.is_none()) {
        let finding =
            format!("a quoted field on line {} of {path} holds the separator, and is split there", record.line);
        advise(finding, "to heed quotes, load it");
    }
    if let Some(record) = holding(b"\n").filter(|_| !reading.quoting.is_some_and(Quoting::is_multiline)) {
        let finding = format!("a quoted field on line {} of {path} holds a line end, and is split there", record.line);
        advise(finding, &format!("load it USING CSVExcelStorage('{spelt}', 'YES_MULTILINE') or"));
    }
    // To Pig `(1,5)` is a tuple, and not an accountant's negative number.
    let is_bare = |cell: &str| cell.contains(',') && !cell.starts_with('(');
    let has_commas = |&position: &usize| {
        table.columns[position].notation == Notation::Number(',')
            && records.iter().any(|record| is_bare(record.cell(position)))
    };
    if let Some(position) = (0..table.columns.len()).find(has_commas) {
        let finding = format!("the numbers in field ${position} of {path} have decimal commas, which do not convert");
        advise(finding, "to read them, load it");
    }
    Ok(())
}

/// As a script writes it.
fn spelling(separator: u8) -> String {
    match separator {
        b'\t' | b' '..=b'~' => separator.escape_ascii().to_string(),
        _ => format!("\\u{separator:04X}"),
    }
}
