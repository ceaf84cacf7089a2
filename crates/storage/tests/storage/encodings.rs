//! Text that is not plain UTF-8: UTF-16, and each codec.

use std::sync::Arc;

use pigiron_data::Type;
use pigiron_storage::{Loader, Lost, Scan, ScanReport, Spot, Task, encode_dump};

use super::{Folder, dump, scan, whole_file};

#[test]
fn utf16_is_read_once_wherever_it_is_cut() {
    let (folder, scan) = (Folder::with(&[]), scan(&[], &[Type::CharArray, Type::Int]));
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        folder.write("in", "\u{feff}Ċ😀\t1\r\nb\t2".encode_utf16().flat_map(order).collect::<Vec<_>>());
        let file = folder.file("in");
        assert_eq!(dump(&scan, &file, &[], &Arc::default()).unwrap(), "(Ċ😀,1)\n(b,2)\n");
        for cut in 0..=file.size {
            let tasks =
                [0..cut, cut..file.size].map(|range| Task { range, ..whole_file(&scan, &file, &[], &Arc::default()) });
            let batches = tasks.into_iter().flat_map(|task| task.open().unwrap());
            assert_eq!(batches.map(|batch| batch.unwrap().1).sum::<usize>(), 2, "cut at {cut}");
        }
    }
}

#[test]
fn a_file_that_is_not_what_its_name_says_is_named() {
    let (folder, scan) = (Folder::with(&[]), scan(&[], &[Type::CharArray]));
    for name in ["in.GZ", "in.bz2", "in.zst", "in.snappy", "in.deflate"] {
        folder.write(name, "plain text, and no more than that\n");
        let error = dump(&scan, &folder.file(name), &[], &Arc::default()).unwrap_err().to_string();
        assert!(error.contains(name), "{error}");
    }
}

fn using(name: &str, args: &[&str], ty: Type) -> Scan {
    Scan { loader: Loader::new(name, &super::strings(args)).unwrap(), ..scan(&[], &[ty]) }
}

#[test]
fn text_that_is_not_utf8_is_a_loss_however_late_it_comes() {
    let folder = Folder::with(&[]);
    let line = |text: &[u8]| [b"{\"f0\":\"<i>", text, b"</i>\"}\n"].concat();
    folder.write("in", [line(b"plain").repeat(20_000), line(b"S\xe3o").repeat(2)].concat());
    for (name, args) in [("PigStorage", &[][..]), ("TextLoader", &[]), ("JsonLoader", &[]), ("XMLLoader", &["i"])] {
        let report = Arc::<ScanReport>::default();
        let rows = dump(&using(name, args, Type::CharArray), &folder.file("in"), &[], &report).unwrap();
        assert_eq!(rows.matches("S\u{fffd}o").count(), 2, "{name}");
        let fate = "had bytes in `f0` that are not UTF-8, and those became U+FFFD".into();
        let losses: Vec<_> = report.losses().into_iter().map(|loss| (loss.lost, loss.count, loss.spot)).collect();
        assert_eq!(losses, [(Lost::Records { fate }, 2, Spot::Line(20_001))], "{name}");
    }
    let report = Arc::<ScanReport>::default();
    whole_file(&scan(&[], &[Type::ByteArray]), &folder.file("in"), &[], &report).open().unwrap().for_each(drop);
    assert_eq!(report.losses(), []);
}

#[test]
fn a_file_of_another_kind_is_named_as_such() {
    let folder = Folder::with(&[]);
    let starts: [(&[u8], _); 5] = [
        (b"PAR1\x15\x00", Some("ParquetLoader")),
        (b"\x1f\x8b\x08\x00", Some("end its name with .gz")),
        (b"PK\x03\x04\x14\x00", Some("Excel")),
        (b"a\0n\0n\0\t\x003\0", Some("UTF-16")),
        (b"ORCHARD\t1\n", None),
    ];
    for ((start, advice), name) in
        starts.into_iter().flat_map(|it| [(it, "PigStorage"), (it, "TextLoader"), (it, "Csv")])
    {
        let report = ScanReport::default();
        folder.write("in", start);
        using(name, &[], Type::CharArray).check(&folder.file("in"), &report).unwrap();
        let given = report.advice().concat();
        assert!(advice.map_or(!given.contains("seems to be"), |advice| given.contains(advice)), "{name}: {given}");
    }
}

#[test]
fn xml_has_the_same_elements_wherever_it_is_cut() {
    let (folder, scan) = (Folder::with(&[]), using("XMLLoader", &["i"], Type::CharArray));
    let element = |depth| format!("{}<i a='x>y'/>\n{}", "<i>text\n".repeat(depth), "</i>\n".repeat(depth));
    let depths = || (0..400).map(|number| if number % 100 == 7 { 900 } else { number % 4 });
    let text = format!("\u{feff}<all>\n{}</all>", depths().map(element).collect::<String>());
    let expected: String = depths().map(|depth| format!("({})\n", element(depth).replace('\n', ""))).collect();
    folder.write("utf8", &text);
    folder.write("utf16", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    for (name, step) in [("utf8", 1000), ("utf8", 7001), ("utf16", 7001)] {
        let file = folder.file(name);
        let task = |start: u64| Task {
            range: start..file.size.min(start + step),
            ..whole_file(&scan, &file, &[], &Arc::default())
        };
        let batches: Vec<_> =
            (0..file.size).step_by(step as usize).flat_map(|start| task(start).open().unwrap()).collect();
        assert!(name == "utf16" || batches.len() > 3);
        let rows = batches
            .into_iter()
            .map(Result::unwrap)
            .flat_map(|(columns, rows)| encode_dump(&columns, &[Type::CharArray], rows, false).unwrap());
        assert_eq!(String::from_utf8(rows.collect()).unwrap(), expected);
    }
}
