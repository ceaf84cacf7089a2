use std::ops::Range;
use std::sync::Arc;

use arrow::array::Int64Array;
use pigiron_data::Type;
use pigiron_storage::{Chunk, Error, Output, Shape, WrittenPart};

use crate::{Folder, dump, encode, part_writer, scan, storer};

/// A part with one number on each line, and two lines in each chunk.
fn part(output: &Output, numbers: Range<i64>) -> WrittenPart {
    let mut writer = part_writer(output, Shape::of(None));
    for chunk in Vec::from_iter(numbers).chunks(2) {
        let column = Arc::new(Int64Array::from(chunk.to_vec()));
        writer.append(Chunk::Bytes(encode(output.storer(), &[column], &[Type::Long], chunk.len(), false))).unwrap();
    }
    writer.finish().unwrap()
}

fn store(folder: &Folder, location: &str, options: &str, numbers: Range<i64>) -> Result<(), Error> {
    let output = Output::begin(&folder.at(location), &storer(&[",", options]))?;
    let parts = vec![part(&output, numbers)];
    output.commit(parts, false, None, None)
}

#[test]
fn a_small_result_is_one_file_without_the_attempts_that_were_dropped() {
    let folder = Folder::with(&[]);
    let output = Output::begin(&folder.at("a/b/out"), &storer(&[])).unwrap();
    let [second, _dropped, empty, first] = [2..3, 7..9, 0..0, 0..2].map(|numbers| part(&output, numbers));
    assert!(!folder.path("a").exists());
    output.commit(vec![first, empty, second], true, None, None).unwrap();
    assert_eq!(folder.names("."), ["a"]);
    assert_eq!(folder.names("a/b/out"), ["_SUCCESS", "part-r-00000"]);
    assert_eq!(folder.text("a/b/out/part-r-00000"), "0\n1\n2\n");
    let mode = |name| std::fs::metadata(folder.path(name)).unwrap().permissions();
    assert_eq!([mode("a/b/out"), mode("a/b/out/part-r-00000")], [mode("a"), mode("a/b/out/_SUCCESS")]);
}

#[test]
fn a_count_gives_that_many_files_with_the_rows_in_order() {
    let folder = Folder::with(&[]);
    for extension in ["", ".gz", ".bz2"] {
        for (rows, count) in [(0, 1), (0, 2), (2, 3), (7, 3), (41, 1), (41, 2), (41, 3), (41, 5)] {
            let location = format!("{rows}-{count}{extension}");
            let output = Output::begin(&folder.at(&location), &storer(&[])).unwrap();
            let parts = vec![part(&output, 0..rows / 3), part(&output, rows / 3..rows)];
            output.commit(parts, true, Some(count), None).unwrap();
            let files = folder.at(&location).files().unwrap();
            assert!(files.len() == count && files.iter().all(|file| file.path.ends_with(extension)));
            let read = |file| dump(&scan(&[], &[Type::Long]), file, &[], &Arc::default()).unwrap();
            let texts: Vec<_> = files.iter().map(read).collect();
            assert_eq!(texts.concat(), (0..rows).map(|row| format!("({row})\n")).collect::<String>(), "{location}");
            assert_eq!(texts.iter().filter(|text| !text.is_empty()).count(), count.min(rows as usize), "{location}");
        }
    }
}

#[test]
fn a_big_result_keeps_its_attempts_or_is_cut_between_chunks() {
    let folder = Folder::with(&[]);
    let chunk = [vec![b'x'; (1 << 20) - 1], vec![b'\n']].concat();
    for (count, megabytes) in [(None, &[30, 3][..]), (Some(3), &[11, 11, 11])] {
        let output = Output::begin(&folder.at("out"), &storer(&[",", "-overwrite true"])).unwrap();
        let part = |chunks| {
            let mut writer = part_writer(&output, Shape::of(None));
            (0..chunks).for_each(|_| writer.append(Chunk::Bytes(chunk.clone())).unwrap());
            writer.finish().unwrap()
        };
        let parts = [30, 0, 3].map(part).into();
        output.commit(parts, false, count, None).unwrap();
        let sizes: Vec<_> = folder.at("out").files().unwrap().iter().map(|file| file.size).collect();
        assert_eq!(sizes, megabytes.iter().map(|size| size << 20).collect::<Vec<u64>>());
    }
}

#[test]
fn a_failure_leaves_nothing() {
    let folder = Folder::with(&[]);
    let output = Output::begin(&folder.at("a/b/out"), &storer(&[])).unwrap();
    part(&output, 0..3);
    drop(output);
    let output = Output::begin(&folder.at("a/b/out"), &storer(&[])).unwrap();
    let cut_short = WrittenPart { bytes: 99, chunk_ends: vec![99], ..part(&output, 0..3) };
    assert!(output.commit(vec![cut_short], false, None, None).is_err());
    assert!(folder.names(".").is_empty());
}

#[test]
fn what_exists_is_kept_unless_it_is_to_be_overwritten() {
    let folder = Folder::with(&[("file", "old"), ("full/old", "old")]);
    std::fs::create_dir(folder.path("empty")).unwrap();
    assert!(matches!(Output::check(&folder.at("file/out"), &storer(&[]), None), Err(Error::Io { .. })));
    for location in ["empty", "file", "full"] {
        assert!(matches!(store(&folder, location, "", 0..1), Err(Error::OutputExists { .. })));
        store(&folder, location, "-overwrite true", 1..2).unwrap();
        assert_eq!(folder.names(location), ["_SUCCESS", "part-m-00000"]);
    }
    assert_eq!(folder.names("."), ["empty", "file", "full"]);
}

#[test]
fn of_two_racing_runs_one_wins() {
    let folder = Folder::with(&[]);
    let slow = Output::begin(&folder.at("a/out"), &storer(&[])).unwrap();
    let parts = vec![part(&slow, 1..2)];
    store(&folder, "a/out", "", 2..3).unwrap();
    assert!(matches!(slow.commit(parts, false, None, None), Err(Error::OutputExists { .. })));
    assert_eq!(folder.text("a/out/part-m-00000"), "2\n");
    assert_eq!(folder.names("."), ["a"]);
}
