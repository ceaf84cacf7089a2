//! Holds the scanner, with each set of instructions, against a reader that is too simple to be wrong.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef};
use arrow::buffer::BooleanBuffer;
use pigiron_data::{Type, Value, Zone, parse};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::blocks::PADDING;
use super::delimited::Delimited;
use super::simd::{Instructions, Summary};
use super::*;

/// A separator, if there is one, and a tag.
type Dialect = (Option<Vec<u8>>, Option<&'static str>);

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

fn split<'a>(mut text: &'a [u8], marks: &[&[u8]]) -> Vec<&'a [u8]> {
    let (mut parts, mut at) = (Vec::new(), 0);
    while at < text.len() {
        match marks.iter().find(|mark| text[at..].starts_with(mark)) {
            Some(mark) => {
                parts.push(&text[..at]);
                (text, at) = (&text[at + mark.len()..], 0);
            }
            None => at += 1,
        }
    }
    parts.push(text);
    parts
}

/// Each row's value in every column of the scan, with whether it was lost.
fn plain_rows(text: &[u8], (separator, tag): &Dialect, scan: &Scan) -> Vec<Vec<(Value, bool)>> {
    let mut lines = split(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text), &[b"\r\n", b"\n", b"\r"]);
    lines.pop_if(|last| last.is_empty());
    let row = |line| {
        let mut fields: Vec<Option<&[u8]>> = match separator {
            Some(separator) => split(line, &[separator]).into_iter().map(|f| (!f.is_empty()).then_some(f)).collect(),
            None => vec![Some(line)],
        };
        fields.splice(0..0, tag.map(|tag| Some(tag.as_bytes())));
        let value = |text: Option<&[u8]>, ty| {
            let mut lost = false;
            let value = text.and_then(|text| parse::value(text, ty, Zone::UTC, &mut lost));
            lost |= value.is_none() && text.is_some_and(|text| !text.is_empty());
            (value.unwrap_or_default(), lost)
        };
        let whole = Value::Tuple(fields.iter().map(|&field| value(field, &Type::ByteArray).0).collect());
        let columns = scan.columns.iter().map(|column| match column.position {
            Some(position) => value(fields.get(position).copied().flatten(), &column.ty),
            None => (whole.clone(), false),
        });
        columns.collect()
    };
    lines.into_iter().map(row).collect()
}

/// Drops the values whose printed length is a multiple of `modulus`.
#[derive(Debug)]
struct ByLength {
    reads: [usize; 1],
    ty: Type,
    modulus: usize,
    can_fail: bool,
}

impl ByLength {
    fn passes(&self, value: &Value) -> bool {
        !(value.to_string().len() + 1).is_multiple_of(self.modulus)
    }
}

impl RowFilter for ByLength {
    fn reads(&self) -> &[usize] {
        &self.reads
    }

    fn can_fail(&self) -> bool {
        self.can_fail
    }

    fn test(&self, columns: &[ArrayRef], rows: usize) -> Result<BooleanBuffer, BoxedError> {
        Ok((0..rows).map(|row| self.passes(&Value::at(&columns[0], &self.ty, row))).collect())
    }
}

fn scan_of(columns: &[(Option<usize>, Type)], batch_rows: usize) -> Arc<Scan> {
    let column =
        |(position, ty): &(Option<usize>, Type)| ScanColumn { position: *position, ty: ty.clone(), name: "f".into() };
    let loader = Loader::new("PigStorage", &[]).unwrap();
    Arc::new(Scan::new(loader, columns.iter().map(column).collect(), Zone::UTC, batch_rows))
}

/// Scans `text` in the ranges between `cuts` with each set of instructions, and compares with the plain reader.
fn check(
    text: &[u8],
    dialect: &Dialect,
    scan: &Arc<Scan>,
    filters: &[Arc<ByLength>],
    cuts: &[u64],
    block_bytes: usize,
) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("in").display().to_string();
    std::fs::write(&path, text).unwrap();
    let file = InputFile::local(path, text.len() as u64, true);
    let all_rows = plain_rows(text, dialect, scan);
    let passes = |row: &&Vec<(Value, bool)>| filters.iter().all(|filter| filter.passes(&row[filter.reads[0]].0));
    let values = |row: &Vec<(Value, bool)>| row.iter().map(|(value, _)| value.clone()).collect();
    let expected: Vec<Vec<Value>> = all_rows.iter().filter(passes).map(values).collect();
    let mut bounds = [&[0, file.size], cuts].concat();
    bounds.sort();
    for instructions in Instructions::available() {
        let (mut found, losses) = (Vec::<Vec<Value>>::new(), Arc::new(ScanReport::default()));
        for range in bounds.windows(2) {
            let (range, filters) = (range[0]..range[1], filters.iter().map(|filter| filter.clone() as _).collect());
            let blocks = Blocks::open(&file.open().unwrap(), range.clone(), block_bytes).unwrap();
            let lines = Delimited::new(blocks, dialect.0.as_deref(), dialect.1, instructions);
            let task = Task { scan: scan.clone(), file: file.clone(), range, filters, report: losses.clone() };
            for batch in task.scan_text_with(Box::new(lines), instructions) {
                let (columns, rows) = batch.unwrap();
                assert!((1..=scan.batch_rows).contains(&rows));
                for (array, column) in columns.iter().zip(&scan.columns) {
                    array.to_data().validate_full().unwrap();
                    assert_eq!((array.len(), array.data_type()), (rows, &column.ty.arrow()));
                }
                let row = |row| columns.iter().zip(&scan.columns).map(|(a, c)| Value::at(a, &c.ty, row)).collect();
                found.extend((0..rows).map(row));
            }
        }
        assert_eq!(found, expected, "{instructions:?} on {}", text.escape_ascii());
        if filters.is_empty() {
            let lost_lines = |number: usize| (1..).zip(&all_rows).filter(move |(_, row)| row[number].1).map(|(n, _)| n);
            let tally = |number| Some((lost_lines(number).count() as u64, lost_lines(number).next()?));
            let tallies_at = |position| {
                let numbers = (0..scan.columns.len()).filter(|&number| scan.columns[number].position == Some(position));
                let mut tallies: Vec<_> =
                    numbers.filter_map(|n| Some((scan.columns[n].ty.to_string(), tally(n)?))).collect();
                tallies.sort();
                tallies.into_iter().map(|(_, tally)| tally).max_by_key(|(count, _)| *count)
            };
            let expected: Vec<_> =
                (0..4).filter_map(tallies_at).map(|(count, line)| (count, Spot::Line(line))).collect();
            let nulled = losses.losses().into_iter().filter(|loss| matches!(loss.lost, super::Lost::Values { .. }));
            let found: Vec<_> = nulled.map(|loss| (loss.count, loss.spot)).collect();
            assert_eq!(found, expected);
        }
    }
}

fn mixed_columns() -> Vec<(Option<usize>, Type)> {
    let positions = [0, 0, 1, 1, 2, 2, 3, 1, 3].map(Some);
    let bag = Type::bag(Type::tuple_of([Type::Int]));
    let types = [
        Type::CharArray,
        Type::Int,
        Type::Double,
        Type::ByteArray,
        Type::CharArray,
        bag,
        Type::Long,
        Type::Any,
        Type::DateTime,
    ];
    positions.into_iter().zip(types).chain([(None, Type::open_tuple(Type::ByteArray))]).collect()
}

fn commas() -> Dialect {
    (Some(vec![b',']), None)
}

fn dialects() -> impl Strategy<Value = Dialect> {
    let separators: [&[u8]; 9] = [b",", b",", b",", b"::", "§".as_bytes(), b"\0", b"\xa7", b"\n", b",:,"];
    let plain = separators.map(|separator| (Some(separator.to_vec()), None));
    select([&plain[..], &[(Some(vec![b',']), Some("in")), (None, None)]].concat())
}

fn texts(separator: Vec<u8>) -> impl Strategy<Value = Vec<u8>> {
    let words =
        ["", "7", "-12", "3.25", "x", ":", "é§", "{(1),(x)}", "{(2)}", "twelve bytes", "thirteen byte", "\u{feff}"];
    let words = words.iter().map(|word| word.as_bytes().to_vec()).chain([vec![0xFF], vec![0], vec![b'w'; 150]]);
    let field = select(words.collect::<Vec<_>>());
    let widths = select(vec![1..2, 3..4, 4..5, 1..6, 30..80]);
    let endings = select(vec![vec!["\n"], vec!["\r\n"], vec!["\n", "\r\n", "\r"]]);
    (widths, endings, any::<bool>()).prop_flat_map(move |(widths, endings, is_cut_short)| {
        let (separator, most_lines) = (separator.clone(), 100 / widths.end);
        let line = (prop::collection::vec(field.clone(), widths), select(endings));
        prop::collection::vec(line, 0..=most_lines).prop_map(move |lines| {
            let line =
                |(fields, ending): &(Vec<Vec<u8>>, &str)| [fields.join(&separator[..]), (*ending).into()].concat();
            let text: Vec<u8> = lines.iter().flat_map(line).collect();
            text[..text.len().saturating_sub(is_cut_short.into())].to_vec()
        })
    })
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn scans_as_a_plain_reader_does(
        (dialect, text) in dialects().prop_flat_map(|it| (Just(it.clone()), texts(it.0.unwrap_or(vec![b',']))) ),
        filters in prop::collection::vec((0..4_usize, 2..6_usize, prop::bool::weighted(0.2)), 0..4),
        cuts in prop::collection::vec(0..600_u64, 0..4),
        block_bytes in select(vec![4, 16, 100, 4096]),
        batch_rows in select(vec![1, 7, 1000]),
    ) {
        let scan = scan_of(&mixed_columns(), batch_rows);
        let filter = |(number, modulus, can_fail): (usize, _, _)| {
            Arc::new(ByLength { reads: [number], ty: scan.columns[number].ty.clone(), modulus, can_fail })
        };
        check(&text, &dialect, &scan, &filters.into_iter().map(filter).collect::<Vec<_>>(), &cuts, block_bytes);
    }

    #[test]
    fn numbers_are_those_of_the_general_parser(
        numbers in select(vec![
            "-?[0-9]{0,8}", "-?[0-9]{0,4}\\.?[0-9]{0,4}", "-?[0-9]{0,10}\\.?[0-9]{0,9}", "[-+./:09e ¹]{0,10}",
            "[0-9]{3,7}[-.][0-9]{0,7}[.x]?[0-9]?",
        ]).prop_flat_map(|pattern| prop::collection::vec(pattern, 0..100)),
    ) {
        let columns = [Type::Int, Type::Long, Type::Float, Type::Double].map(|ty| (Some(0), ty));
        check(numbers.join("\n").as_bytes(), &commas(), &scan_of(&columns, 90), &[], &[], 4096);
    }

    #[test]
    fn every_set_of_instructions_finds_the_same_ends(
        alphabet in prop::collection::vec(select(b",,\n\r\0ab\xac\x8a".to_vec()), 1..6),
        length in prop_oneof![0..200_usize, 4000..4200_usize],
        mut seed in any::<u64>(),
        separator in select(b",\0\xac\r".to_vec()),
    ) {
        let mut letter = || {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            alphabet[(seed >> 33) as usize % alphabet.len()]
        };
        let padded: Vec<u8> = (0..length + 2 * PADDING).map(|_| letter()).collect();
        let text = &padded[PADDING..][..length];
        let ends_line = |&at: &usize| text[at] == b'\r' || text[at] == b'\n' && (at == 0 || text[at - 1] != b'\r');
        let expected = (0..length).filter(|at| ends_line(at) || text[*at] == separator);
        let expected: Vec<u32> = expected.map(|at| (at + PADDING) as u32).collect();
        let lines = (0..length).filter(ends_line).count();
        let summary = Summary { lines, has_carriage_returns: text.contains(&b'\r'), is_ascii: text.is_ascii() };
        for instructions in Instructions::available() {
            let mut ends = Vec::new();
            prop_assert_eq!(instructions.find_ends(&padded, separator, &mut ends), summary, "{:?}", instructions);
            prop_assert_eq!(&ends, &expected, "{:?}", instructions);
        }
    }
}

#[test]
fn every_line_is_read_once_wherever_the_file_is_cut() {
    let scan = scan_of(&mixed_columns(), 100);
    for text in
        ["\u{feff}1,a\r\n\r\n2,b\r\r\n\n\r3,a longer line\n\u{feff}4\r", "\u{feff}", "\u{feff}\n", "a", "\n", ""]
    {
        for (cut, block_bytes) in (0..=text.len() as u64).flat_map(|cut| [(cut, 4), (cut, 5), (cut, 4096)]) {
            check(text.as_bytes(), &commas(), &scan, &[], &[cut], block_bytes);
        }
        check(text.as_bytes(), &commas(), &scan, &[], &Vec::from_iter(0..text.len() as u64), 4096);
    }
}

#[test]
fn a_line_may_be_longer_than_a_range_and_a_block() {
    let text = format!("a,1\n{},2\r\nb,3", "x".repeat(5000));
    check(text.as_bytes(), &commas(), &scan_of(&mixed_columns(), 100), &[], &[5, 100, 3000], 512);
}
