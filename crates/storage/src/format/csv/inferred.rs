//! `Csv(separator, options)`: a table as people save it. The first file gives the separator, names and types; the
//! columns of the others are found by name.

use std::cmp::Reverse;
use std::sync::Arc;

use pigiron_data::{Field, Type};

use super::boundaries::{Boundaries, guess_rows};
use super::notation::{Notation, Order, is_missing};
use super::quotes::{Dialect, Quoting};
use super::records::{Quoted, Skips, likeliest_separator, sample};
use super::separator;
use super::store::{CsvStorer, LineEnds};
use super::table::{Choices, MAX_PREAMBLE, Record, Table, names};
use crate::format::not_text;
use crate::format::per_file::PerFile;
use crate::loader::Load;
use crate::scan::blocks::Blocks;
use crate::scan::column::Column;
use crate::scan::index::Span;
use crate::scan::records::{Columns, Misses, Records, Texts};
use crate::scan::scratch::Scratch;
use crate::scan::simd::Instructions;
use crate::{Batches, Error, InputFile, Place, Result, Scan, ScanColumn, ScanReport, Spot, StoredSchema, Task};

const SAMPLE_BYTES: usize = 256 << 10;
const SAMPLE_RECORDS: usize = 1000;
const OPTIONS: &str = "-header, -noheader, -decimalpoint, -decimalcomma, -dayfirst and -monthfirst";

#[derive(Debug, Default)]
pub(super) struct Csv {
    separator: Option<u8>,
    choices: Choices,
    inferred: PerFile<Inferred>,
    boundaries: Boundaries,
}

struct Inferred {
    dialect: Dialect,
    table: Table,
    /// The line of a last row that adds up the others.
    totals: Option<usize>,
}

impl Csv {
    pub fn new(args: &[String]) -> Result<Self> {
        let (separator, options) = match args {
            [] => (None, ""),
            [options] if options.len() > 1 && options.starts_with('-') => (None, options.as_str()),
            [written] => (Some(separator(written)?), ""),
            [written, options] => (Some(separator(written)?), options.as_str()),
            _ => return Err(Error::Invalid("Csv takes at most two arguments: a separator and options".into())),
        };
        let mut choices = Choices::default();
        for option in options.split_whitespace() {
            match option.to_ascii_lowercase().as_str() {
                "-header" => choices.has_header = Some(true),
                "-noheader" => choices.has_header = Some(false),
                "-decimalpoint" => choices.decimal_mark = Some('.'),
                "-decimalcomma" => choices.decimal_mark = Some(','),
                "-dayfirst" => choices.order = Some(Order::DayFirst),
                "-monthfirst" => choices.order = Some(Order::MonthFirst),
                _ => return Err(Error::Invalid(format!("Csv has no option {option}; it has {OPTIONS}"))),
            }
        }
        Ok(Self { separator, choices, ..Self::default() })
    }

    pub fn storer(&self) -> CsvStorer {
        let dialect = Dialect { separator: self.separator.unwrap_or(b','), quoting: Quoting::Standard };
        CsvStorer { dialect, line_ends: LineEnds::Unchanged, has_header: self.choices.has_header != Some(false) }
    }

    fn infer(&self, file: &InputFile) -> Result<Arc<Inferred>> {
        self.inferred.get(file, || {
            let blocks = Blocks::sample(file, SAMPLE_BYTES)?;
            let likeliest = || Some(likeliest_separator(blocks.as_ref()?.current())?.0);
            let separator = self.separator.or_else(likeliest).unwrap_or(b',');
            let dialect = Dialect { separator, quoting: Quoting::Standard };
            let records = blocks.map_or(Vec::new(), |blocks| sample(blocks.current(), dialect, SAMPLE_RECORDS));
            let is_total =
                |record: &&Record| ["total", "totals", "sum"].contains(&record.cell(0).to_lowercase().as_str());
            let totals = records.iter().rfind(|record| record.filled() > 0).filter(is_total).map(|record| record.line);
            Ok(Inferred {
                dialect,
                table: Table::of(&records, Choices { doubts_points: separator == b';', ..self.choices }),
                totals,
            })
        })
    }
}

impl Inferred {
    /// The header of another file, and where that has each column.
    fn align(&self, file: &InputFile, first: &InputFile) -> Result<(Option<Record>, Vec<usize>)> {
        let columns = &self.table.columns;
        let in_order = || (0..columns.len()).collect();
        if self.table.header.is_none() || file.path == first.path {
            return Ok((self.table.header.clone(), in_order()));
        }
        let records = Blocks::sample(file, SAMPLE_BYTES)?.map(|it| sample(it.current(), self.dialect, MAX_PREAMBLE));
        let places = |record: &Record| {
            let names = names(record, record.cells.len());
            let place = |wanted: &String| {
                let nearly = || names.iter().position(|name| name.eq_ignore_ascii_case(wanted));
                names.iter().position(|name| name == wanted).or_else(nearly)
            };
            columns.iter().map(|column| place(&column.name)).collect::<Vec<_>>()
        };
        let candidates = records.into_iter().flatten().filter(|record| record.filled() > 0).map(|it| (places(&it), it));
        let Some((places, header)) = candidates.min_by_key(|(places, _)| Reverse(places.iter().flatten().count()))
        else {
            return Ok((None, in_order()));
        };
        match places.iter().position(Option::is_none) {
            None => Ok((Some(header), places.into_iter().flatten().collect())),
            Some(missing) => Err(Error::Invalid(format!(
                "{} has no header with the column `{}`, which {} has; load the two apart, and join them with UNION \
                 ONSCHEMA",
                file.path, columns[missing].name, first.path
            ))),
        }
    }
}

impl Load for Csv {
    fn schema(&self, place: &Place, declared: Option<&[Field]>) -> Result<Option<StoredSchema>> {
        let files = match place.files() {
            // An earlier STORE may yet write them.
            Err(Error::MissingInput { .. }) if declared.is_some() => return Ok(None),
            files => files?,
        };
        let inferred = InputFile::first_of(&files).map(|file| self.infer(file)).transpose()?;
        let columns = inferred.iter().flat_map(|inferred| &inferred.table.columns);
        let fields: Vec<_> = columns.map(|column| Field::named(&column.name, column.notation.ty())).collect();
        match (fields.is_empty(), declared) {
            (true, None) => {
                Err(Error::Invalid(format!("{place} has no rows to infer a schema from; give one with AS")))
            }
            // The types of AS say how to read the text, and need not be ones that the inferred types can be cast to.
            (false, Some(declared)) if declared.len() == fields.len() => {
                let typed = |(declared, inferred): (&Field, Field)| match declared.ty {
                    Type::ByteArray => inferred,
                    _ => Field { ty: declared.ty.clone(), ..inferred },
                };
                Ok(Some(StoredSchema { fields: declared.iter().zip(fields).map(typed).collect(), path: None }))
            }
            (is_empty, _) => Ok((!is_empty).then_some(StoredSchema { fields, path: None })),
        }
    }

    fn check(&self, scan: &Scan, file: &InputFile, report: &ScanReport) -> Result<()> {
        let file = scan.first_file.as_ref().unwrap_or(file);
        if not_text::advise(file, report)? {
            return Ok(());
        }
        let (inferred, path) = (self.infer(file)?, &file.path);
        let Table { titles, header, columns } = &inferred.table;
        match header {
            Some(header) if !titles.is_empty() => {
                report.advise(format!(
                    "the header of {path} is taken to be line {}; the lines above it are skipped",
                    header.line
                ));
            }
            None if self.choices.has_header.is_none() && scan.schema == scan.stored && !columns.is_empty() => {
                report.advise(format!("{path} seems to have no header; say Csv('-header') or Csv('-noheader')"));
            }
            _ => {}
        }
        let texts = scan.columns.iter().filter(|column| column.ty == Type::CharArray);
        for doubt in texts.filter_map(|column| columns.get(column.position?)?.doubt.as_ref()) {
            report.advise(format!("in {path}, {doubt}"));
        }
        if let Some(line) = inferred.totals {
            report.advise(format!("line {line} of {path} looks like a row of totals, and is loaded like any other"));
        }
        Ok(())
    }

    fn rows(&self, file: &InputFile) -> Result<Option<u64>> {
        guess_rows(file, self.storer().dialect)
    }

    fn open(&self, task: Task) -> Result<Batches> {
        let first = task.scan.first_file.as_ref().unwrap_or(&task.file);
        let inferred = self.infer(first)?;
        let (header, places) = inferred.align(&task.file, first)?;
        let (before, space) = header.as_ref().map_or((0, false), |header| (header.end, header.is_spaced));
        let skips = Skips { before, space, blanks: true, first_record: false };
        let blocks = self.boundaries.blocks(&task, inferred.dialect)?;
        let records = Quoted::new(blocks, &task.file, inferred.dialect, skips, Instructions::best());
        let declared = task.scan.schema.as_ref().map_or(0, Vec::len);
        let width = header.map_or(0, |header| header.cells.len()).max(places.len()).max(declared);
        let (spans, scratch) = Default::default();
        Ok(task.clone().scan_text(Cells { records, inferred, places, width, task, spans, scratch }))
    }
}

/// Fields, rewritten from the notation of their column.
struct Cells {
    records: Quoted,
    inferred: Arc<Inferred>,
    places: Vec<usize>,
    width: usize,
    task: Task,
    spans: Vec<Span>,
    scratch: Scratch,
}

impl Columns for Cells {
    fn advance(&mut self) -> Result<Option<usize>> {
        let rows = self.records.next_block()?;
        let wider = rows.map_or(Vec::new(), |rows| self.records.wider_than(self.width, rows));
        if let Some(&first) = wider.first() {
            let (spot, text) = (Spot::Offset(self.records.offset(first)), self.records.text(first));
            self.task.lose_records("had more fields than the table has columns", wider.len() as u64, spot, text);
        }
        Ok(rows)
    }

    fn append(&mut self, wanted: &ScanColumn, rows: &[u32], column: &mut Column, set: Instructions) -> Result<Misses> {
        let Some((known, &place)) =
            wanted.position.and_then(|at| self.inferred.table.columns.get(at).zip(self.places.get(at)))
        else {
            return self.records.append(wanted, rows, column, set);
        };
        let notation = match (known.notation, &wanted.ty) {
            (Notation::Whole(mark), Type::Float | Type::Double | Type::BigDecimal) => Notation::Number(mark),
            (_, Type::CharArray | Type::ByteArray) => Notation::Text,
            (notation, _) => notation,
        };
        let texts = self.records.field(place, rows, wanted.ty == Type::CharArray);
        // Pig's parser would cut the fraction off a long, and the zeros off a code.
        let is_exact = wanted.ty == notation.ty();
        let is_whole = is_exact && wanted.ty == Type::Long;
        let is_standard = known.is_standard && (!is_whole || texts.are_whole_numbers(set));
        let mut misses = Misses::default();
        let losses = if notation == Notation::Text || is_standard {
            column.append(texts, set)?
        } else {
            self.scratch.clear();
            self.spans.clear();
            for (row, span) in texts.spans.iter().enumerate() {
                let cell = String::from_utf8_lossy(span.of(texts.padded));
                let cell = cell.trim();
                let rewritten = self.scratch.write(texts.padded, |out| notation.rewrite(cell, out));
                self.spans.push(match rewritten {
                    Some(rewritten) => rewritten,
                    None if is_missing(cell) => Span::MISSING,
                    None if !is_exact => *span,
                    None => {
                        misses.add(1, row as u64, cell.as_bytes());
                        Span::MISSING
                    }
                });
            }
            column.append(Texts { padded: self.scratch.text(texts.padded), spans: &self.spans, ..texts }, set)?
        };
        losses.first_row.inspect(|&row| misses.add(losses.count, row as u64, texts.spans[row].of(texts.padded)));
        Ok(misses.located(|row| self.records.offset(rows[row as usize])))
    }
}
