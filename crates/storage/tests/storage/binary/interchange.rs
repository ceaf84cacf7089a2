use std::sync::Arc;

use arrow::array::Int32Array;
use parquet::file::reader::{FileReader, SerializedFileReader};
use pigiron_data::{Field, Type};
use pigiron_storage::{Compression, Output, Rows, Shape, Storer};

use super::{INPUTS, Load, assert_same_rows, peer, pigs_files};
use crate::{Folder, part_writer};

const PIGS_FILES: [&str; 4] =
    ["avrostorage-flat.avro", "avrostorage-nested.avro", "binstorage-flat.bin", "binstorage-nested.bin"];

/// Avro has no datetimes for Pig, so its rows differ from the others'.
fn nested_rows(name: &str) -> String {
    INPUTS.text(if name.ends_with(".avro") { "nested-null.avro.txt" } else { "nested-none.parquet.txt" })
}

#[test]
fn pigs_own_files_load_as_pig_loads_them() {
    let folder = pigs_files();
    for name in PIGS_FILES {
        let load = Load::new(&folder, name).unwrap();
        let expected = folder.text(&format!("{}.txt", name.split_once('.').unwrap().0));
        assert_eq!(format!("rows: {{{}}}\n{}", load.describe(), load.dump().unwrap()), expected);
    }
}

#[test]
fn bin_storage_writes_the_bytes_that_pig_does() {
    let folder = pigs_files();
    for name in &PIGS_FILES[2..] {
        Load::new(&folder, name).unwrap().store(&folder, &format!("our-{name}"), &[], Compression::Gzip).unwrap();
        let bytes = |name: &str| std::fs::read(folder.path(name)).unwrap();
        assert_eq!(bytes(&format!("our-{name}")), bytes(name));
    }
}

#[test]
fn the_peers_files_load_with_every_codec_and_in_splits() {
    let names = INPUTS.names(".").into_iter().filter(|name| name.starts_with("nested-") && !name.ends_with(".txt"));
    let names: Vec<_> = names.collect();
    assert_eq!(names.len(), 15);
    for name in names {
        let load = Load { split_bytes: 9001, ..Load::new(&INPUTS, &name).unwrap() };
        assert_same_rows(&load.dump().unwrap(), &nested_rows(&name), &name);
    }
}

#[test]
fn stored_files_load_here_and_in_the_peers() {
    let (folder, source) = (Folder::with(&[]), Load::new(&INPUTS, "nested-none.parquet").unwrap());
    let stores: [(&str, &[&str], Compression); 13] = [
        ("plain.parquet", &[], Compression::None),
        ("zstd.parquet", &[], Compression::Zstd),
        ("zlib.orc", &[], Compression::None),
        ("plain.orc", &["-c NONE -r 333 -s 50000"], Compression::None),
        ("snappy.orc", &["-r 1001 --bufferSize=1000"], Compression::Snappy),
        ("lz4.orc", &["-compress LZ4"], Compression::None),
        ("zstd.orc", &["-c ZSTD"], Compression::None),
        ("plain.avro", &[], Compression::None),
        ("deflate.avro", &["row", "-n a.b"], Compression::Deflate),
        ("bzip2.avro", &[], Compression::Bzip2),
        ("snappy.avro", &[], Compression::Snappy),
        ("zstd.avro", &[], Compression::Zstd),
        ("rows.bin", &[], Compression::None),
    ];
    for (name, args, compression) in stores {
        source.store(&folder, name, args, compression).unwrap();
        let types: Vec<_> = source.scan.columns.iter().map(|column| column.ty.clone()).collect();
        let load = Load { split_bytes: 9001, ..Load::new(&folder, name).unwrap() };
        let load = if name.ends_with(".bin") { load.declaring(&types) } else { load };
        assert_same_rows(&load.dump().unwrap(), &nested_rows(name), name);
    }
    // fastavro needs further packages for the last two codecs.
    let known = stores[..10].iter().map(|(name, ..)| *name);
    peer("dump", &known.clone().map(|name| folder.path(name)).collect::<Vec<_>>());
    known.for_each(|name| assert_same_rows(&folder.text(&format!("{name}.txt")), &nested_rows(name), name));
}

#[test]
fn decimals_and_dates_load_as_their_own_types_or_as_declared() {
    for (name, price, item) in [("typed.parquet", "17.10", "element: "), ("typed.orc", "17.1", "")] {
        let load = Load::new(&INPUTS, name).unwrap();
        assert_eq!(load.describe(), format!("price: bigdecimal,day: datetime,tiny: int,tags: {{({item}chararray)}}"));
        let rows = "1998-09-02T00:00:00.000Z,-128,{(a),()})\n(-0.07,1969-12-31T00:00:00.000Z,127,{})\n(,,,)\n";
        assert_eq!(load.dump().unwrap(), format!("({price},{rows}"));
        let declared = load.declaring(&[Type::Double, Type::CharArray, Type::Long]).dump().unwrap();
        assert_eq!(declared, "(17.1,1998-09-02,-128,{(a),()})\n(-0.07,1969-12-31,127,{})\n(,,,)\n");
    }
}

#[test]
fn big_numbers_and_times_before_1970_survive() {
    let folder = pigs_files();
    for name in ["back.parquet", "back.orc"] {
        Load::new(&folder, "binstorage-flat.bin").unwrap().store(&folder, name, &[], Compression::None).unwrap();
        let rows = Load::new(&folder, name).unwrap().dump().unwrap();
        assert!(rows.contains(",2021-03-04T05:06:07.089Z,123456789012345678901234,1.25)\n"), "{rows}");
        assert!(rows.contains(",1969-12-31T18:29:59.000Z,-1,-0.001)\n"), "{rows}");
    }
}

#[test]
fn parquet_files_are_matched_by_name() {
    let load = Load::new(&INPUTS, "evolving/*.parquet").unwrap();
    assert_eq!(load.describe(), "id: long,at: (x: long,y: long),new: chararray");
    assert_eq!(load.dump().unwrap(), "(1,(1,2),)\n(,(3,4),n)\n");
}

#[test]
fn avro_has_recursive_records_unions_and_a_readers_schema() {
    let load = Load::new(&INPUTS, "linked.avro").unwrap();
    assert_eq!([load.describe(), load.dump().unwrap()], ["value: bytearray,next: ()", "(1,(two,))\n"]);
    let schema = r#"{"type": "record", "name": "r", "fields": [{"name": "new", "type": "int", "default": 7},
        {"name": "point", "aliases": ["scalars"], "type": ["null", {"type": "record", "name": "s", "fields":
        [{"name": "s", "type": "string"}, {"name": "i", "type": "long"}]}]}]}"#;
    let folder = pigs_files();
    let load = Load::using(&folder, "avrostorage-nested.avro", "AvroStorage", &[schema]).unwrap();
    assert_eq!(load.dump().unwrap(), "(7,(a,7))\n(7,)\n(7,)\n");
}

#[test]
fn a_number_that_looks_like_bin_storages_marker_starts_no_row() {
    let (folder, storer) = (Folder::with(&[]), Storer::new("BinStorage", &[]).unwrap());
    let (shape, output) =
        (Shape::of(Some(&[Field::unnamed(Type::Int)])), Output::begin(&folder.at("out"), &storer).unwrap());
    let mut writer = part_writer(&output, shape.clone());
    let columns = [Arc::new(Int32Array::from(vec![0x0102_036E; 20])) as _];
    writer.append(storer.encode(Rows { shape: &shape, columns: &columns, count: 20 }).unwrap()).unwrap();
    output.commit(vec![writer.finish().unwrap()], false, None, None).unwrap();
    for split_bytes in 1..30 {
        assert_eq!(
            Load { split_bytes, ..Load::new(&folder, "out").unwrap() }.dump().unwrap(),
            "(16909166)\n".repeat(20)
        );
    }
}

#[test]
fn what_a_format_cannot_hold_is_refused_before_any_work() {
    let open = [Field::named("t", Type::open_tuple(Type::Int))];
    for name in ["parquet.pig.ParquetStorer", "OrcStorage", "AvroStorage"] {
        let refusal = |schema| Storer::new(name, &[]).unwrap().check(schema).unwrap_err().to_string();
        assert!(refusal(None).contains("needs a relation with a schema"), "{name}");
        assert!(refusal(Some(&open)).contains("has no schema; declare one with AS"), "{name}");
    }
}

/// Apache Pig would read the usual three levels as `{((1)),((2))}`.
#[test]
fn parquet_holds_a_bag_in_the_two_levels_that_pig_reads() {
    let folder = Folder::with(&[]);
    Load::new(&INPUTS, "typed.parquet").unwrap().store(&folder, "out.parquet", &[], Compression::None).unwrap();
    let reader = SerializedFileReader::new(std::fs::File::open(folder.path("out.parquet")).unwrap()).unwrap();
    assert_eq!(reader.metadata().file_metadata().schema_descr().column(3).path().string(), "tags.array.element");
    assert!(Load::new(&folder, "out.parquet").unwrap().dump().unwrap().contains(",{(a),()})\n"));
}

#[test]
fn in_pigs_parquet_a_lists_repeated_group_is_the_tuple() {
    let rows = |name| Load::new(&INPUTS, name).unwrap().dump().unwrap();
    assert_eq!(rows("by-pig.parquet"), "({((1,2))})\n({})\n()\n");
    assert_eq!(rows("by-other.parquet"), "({(1,2)})\n({})\n()\n");
}
