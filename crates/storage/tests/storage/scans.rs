use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arrow::array::{ArrayRef, AsArray, StringViewArray};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::Int32Type;
use pigiron_data::Type;
use pigiron_storage::{BoxedError, Compression, Error, Loss, Lost, RowFilter, Scan, ScanReport, Spot};

use crate::{Folder, dump, encode, scan, storer, whole_file};

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("refused {0}")]
struct Refused(i32);

/// Passes the ints that `test` says to, and fails where it has no answer.
struct OnInts {
    reads: [usize; 1],
    can_fail: bool,
    test: fn(i32) -> Option<bool>,
    rows_seen: AtomicUsize,
}

fn filter(column: usize, can_fail: bool, test: fn(i32) -> Option<bool>) -> Arc<OnInts> {
    Arc::new(OnInts { reads: [column], can_fail, test, rows_seen: AtomicUsize::new(0) })
}

impl RowFilter for OnInts {
    fn reads(&self) -> &[usize] {
        &self.reads
    }

    fn can_fail(&self) -> bool {
        self.can_fail
    }

    fn test(&self, columns: &[ArrayRef], rows: usize) -> Result<BooleanBuffer, BoxedError> {
        self.rows_seen.fetch_add(rows, Ordering::Relaxed);
        let numbers = columns[0].as_primitive::<Int32Type>().values().iter();
        numbers.map(|&number| (self.test)(number).ok_or_else(|| Refused(number).into())).collect()
    }
}

const ROWS: usize = 40_000;

/// Several blocks of lines that hold their own number twice.
fn numbered() -> (Folder, Scan) {
    let text: String = (0..ROWS).map(|row| format!("{row}\t{row}\ta text of more than twelve bytes\n")).collect();
    (Folder::with(&[("in", &text)]), scan(&[], &[Type::Int, Type::Int, Type::CharArray]))
}

#[test]
fn batches_are_full_and_compact_after_a_selective_filter() {
    let (folder, scan) = numbered();
    let (file, filters) = (folder.file("in"), [filter(0, false, |n| Some(n % 16 == 0)) as _]);
    let scanner = whole_file(&scan, &file, &filters, &Arc::default()).open().unwrap();
    let batches: Vec<_> = scanner.map(Result::unwrap).collect();
    assert_eq!(batches.iter().map(|(_, rows)| *rows).collect::<Vec<_>>(), [1000, 1000, 500]);
    assert!(batches.iter().all(|(columns, rows)| columns[2].get_buffer_memory_size() <= rows * (16 + 32) * 5 / 4));
}

#[test]
fn the_more_selective_filter_moves_first() {
    let (folder, scan) = numbered();
    let (loose, strict) = (filter(0, false, |_| Some(true)), filter(1, false, |n| Some(n % 20_000 == 0)));
    let rows = dump(&Scan { output: vec![], ..scan }, &folder.file("in"), &[loose.clone(), strict], &Arc::default());
    assert_eq!(rows.unwrap(), "()\n()\n");
    assert!(loose.rows_seen.load(Ordering::Relaxed) < ROWS / 2);
}

#[test]
fn a_filter_that_can_fail_sees_only_what_passed_those_before_it() {
    let (folder, scan) = numbered();
    let run = |filters: &[Arc<dyn RowFilter>]| dump(&scan, &folder.file("in"), filters, &Arc::default());
    let risky = || filter(0, true, |n| (n != 30_000).then_some(false));
    assert_eq!(run(&[filter(0, false, |n| Some(n != 30_000)), risky()]).unwrap(), "");
    let Err(Error::Filter(error)) = run(&[risky()]) else { panic!("the filter's error is lost") };
    assert_eq!(error.downcast_ref(), Some(&Refused(30_000)));
}

#[test]
fn a_loss_is_counted_once_and_located_in_the_first_file() {
    let folder = Folder::with(&[("a", "1\r\n\r2\nforty\nx\n"), ("b", "y\n")]);
    let losses = Arc::new(ScanReport::default());
    for name in ["b", "a"] {
        dump(&scan(&[], &[Type::Int]), &folder.file(name), &[filter(0, false, |_| Some(true))], &losses).unwrap();
    }
    let path = folder.file("a").path;
    assert_eq!(
        losses.losses(),
        [Loss {
            lost: Lost::Values { field: "f0".into(), ty: Type::Int },
            count: 3,
            path,
            spot: Spot::Line(4),
            text: "forty".into()
        }]
    );
}

#[test]
fn all_members_of_a_compressed_file_are_read_and_a_truncated_one_is_an_error() {
    let folder = Folder::with(&[]);
    for (name, compression) in [("in.gz", Compression::Gzip), ("in.bz2", Compression::Bzip2)] {
        let member = |text| {
            let column = Arc::new(StringViewArray::from(vec![text]));
            encode(&storer(&[]).with_compression(compression), &[column], &[Type::CharArray], 1, false)
        };
        let (bytes, losses) = ([member("1"), member("two")].concat(), Arc::default());
        let read = |bytes: &[u8]| {
            folder.write(name, bytes);
            dump(&scan(&[], &[Type::Int]), &folder.file(name), &[], &losses)
        };
        assert_eq!(read(&bytes).unwrap(), "(1)\n()\n");
        assert_eq!(losses.losses()[0].spot, Spot::Line(2));
        for length in (0..bytes.len()).filter(|&length| length != member("1").len()) {
            let error = read(&bytes[..length]).expect_err(&format!("{length} bytes of {name}")).to_string();
            assert!(error.contains(name), "{error}");
        }
    }
}

#[test]
fn a_wrong_separator_is_refused_only_when_that_is_plain() {
    let check = |text: &str, width: usize| {
        let folder = Folder::with(&[("in", text)]);
        scan(&[], &vec![Type::ByteArray; width])
            .check(&folder.file("in"), &ScanReport::default())
            .map_err(|error| error.to_string())
    };
    assert!(check("ann,31\n\nbo,45", 2).unwrap_err().contains("PigStorage(',')"));
    assert!(check("a|1|\nb|2|\n", 2).unwrap_err().contains("PigStorage('|')"));
    for (text, width) in
        [("a,1\n", 1), ("a,1\n", 3), ("a,1\nb\t2\n", 2), ("a,1\nb\n", 2), ("(a,1)\n", 2), ("\n", 2), ("", 2)]
    {
        assert_eq!(check(text, width), Ok(()), "{text:?}");
    }
}

#[test]
fn a_file_that_shrinks_after_it_is_listed_is_an_error() {
    let folder = Folder::with(&[("rows", &"1\n".repeat(1000))]);
    let (scan, file) = (scan(&[], &[Type::Int]), folder.file("rows"));
    folder.write("rows", "1\n".repeat(500));
    for range in [0..2000, 500..1500, 1500..2000] {
        let task = pigiron_storage::Task { range, ..whole_file(&scan, &file, &[], &Arc::default()) };
        let error = task.open().and_then(Iterator::collect::<Result<Vec<_>, _>>).unwrap_err();
        assert!(error.to_string().ends_with("rows: it shrank from 2000 bytes to 1000"), "{error}");
    }
}
