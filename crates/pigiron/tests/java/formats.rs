//! `LoadFunc` and `StoreFunc` classes: those in `formats`, Pig's own and Piggybank's.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use super::support::compiled;
use crate::sandbox::Sandbox;

const PIGGYBANK: &str = "org.apache.pig.piggybank.storage";

fn sandbox() -> Sandbox {
    static JAR: LazyLock<Vec<u8>> = LazyLock::new(|| compiled("formats"));
    Sandbox::new().with_jar("formats.jar", &JAR).with("conf/pig.properties", "pig.additional.jars=formats.jar\n")
}

#[test]
fn a_loader_gives_its_schema_and_is_told_which_fields_are_used() {
    let printed = sandbox().with("words", "ant\nbee\nwasp\n").run(
        "a = LOAD 'words' USING formats.Words(); DESCRIBE a;
         b = LOAD 'words' USING formats.Words() AS (w, n:double, asked, piece, pid);
         c = JOIN (FOREACH a GENERATE word, asked) BY word, (FOREACH (FILTER b BY n > 3) GENERATE asked, n, w) BY w;
         DUMP c;
         d = FOREACH (GROUP a ALL) GENERATE COUNT_STAR(a); DUMP d;
         e = FOREACH (LIMIT a 1) GENERATE size; DUMP e;",
    );
    let schema = "a: {word: chararray,size: int,asked: chararray,piece: int,pid: long}";
    assert_eq!(printed.succeeds(), format!("{schema}\n(wasp,02,012,4.0,wasp)\n(3)\n(3)\n"));
}

#[test]
fn splits_are_read_once_each_by_several_workers() {
    let sandbox = sandbox().with("words", &(0..100_000).map(|number| format!("{number}\n")).collect::<String>());
    let printed = sandbox.run(
        "SET pigiron.threads 2; SET pigiron.split.bytes 1000; SET mapreduce.input.fileinputformat.split.maxsize 150000;
         a = LOAD 'words' USING formats.Words();
         b = FOREACH (GROUP a BY (piece, pid)) GENERATE FLATTEN(group), COUNT(a); STORE b INTO 'pieces';
         c = FOREACH (LIMIT a 2) GENERATE word; DUMP c;
         d = FOREACH a GENERATE (long) word AS n; e = FOREACH (GROUP d ALL) GENERATE COUNT(d), SUM(d.n); DUMP e;",
    );
    assert_eq!(printed.succeeds(), "(0)\n(1)\n(100000,4999950000)\n");
    let pieces = sandbox.stored("pieces");
    let distinct = |field| pieces.lines().map(|line| line.split('\t').nth(field)).collect::<BTreeSet<_>>().len();
    assert_eq!((distinct(0), distinct(1)), (4, 2), "{pieces}");
}

#[test]
fn a_loader_that_warns_fails_or_has_no_input_says_where() {
    let sandbox = sandbox().with("gaps", "a\n\n\nb\n").with("bad", "a\nboom\n");
    let stores =
        ["gaps", "bad", "none"].map(|it| format!("a = LOAD '{it}' USING formats.Words(); STORE a INTO '{it}.out';"));
    let ran = sandbox.run(&stores.join("\n")).ends(3, "the loader warns 2 times: a line is empty");
    let ran = ran.ends(3, "`formats.Words` failed on /work/bad: java.io.IOException: cannot read boom");
    ran.ends(3, "formats.Words.getNext(Words.java:").ends(3, "Input path does not exist: file:/work/none");
    assert_eq!(["gaps.out", "bad.out", "none.out"].map(|it| sandbox.has(it)), [true, false, false]);
}

#[test]
fn a_loaders_own_caster_converts_its_bytes() {
    let ran = sandbox().with("hex", "ff\t10\tx\n1\n").run(
        "a = LOAD 'hex' USING formats.Hex() AS (n:int, m:long, s:chararray); DUMP a;
         b = FOREACH a GENERATE s; DUMP b;
         c = LOAD 'hex' USING formats.Hex(); DUMP c;",
    );
    assert_eq!(ran.stdout, "(255,10,x)\n(1,,)\n(x)\n()\n(ff,10,x)\n(1)\n");
    assert_eq!(ran.ends(0, "uses only for the types in AS").stderr.matches("warning").count(), 1);
}

#[test]
fn a_storer_commits_its_files_and_its_schema() {
    let sandbox = sandbox();
    let script = "STORE rows INTO 'out' USING formats.Hex(',', '-schema');
         sorted = ORDER rows BY v DESC PARALLEL 2; STORE sorted INTO 'two' USING formats.Hex();
         none = FILTER rows BY v > 9; STORE none INTO 'none' USING formats.Hex();
         ragged = LOAD 'in.txt'; STORE ragged INTO 'out.gz' USING formats.Hex(); exec;
         a = LOAD 'out' USING PigStorage(','); DESCRIBE a; b = LOAD 'out.gz'; DUMP b;
         c = LOAD 'two' USING formats.Words(); d = FOREACH c GENERATE word; DUMP d;
         STORE b INTO 'out' USING formats.Hex(';', '-overwrite true');";
    assert_eq!(sandbox.run_on_rows(script).succeeds(), "a: {k: chararray,v: int}\n(a,1)\n(b,2)\n(b\t2)\n(a\t1)\n");
    let visible = |folder| sandbox.list(folder).into_iter().filter(|name| !name.ends_with(".crc")).collect::<Vec<_>>();
    assert_eq!(visible("two"), ["_SUCCESS", "part-r-00000", "part-r-00001"]);
    assert_eq!([visible("none"), visible("out")], [["_SUCCESS", "part-m-00000"]; 2]);
    assert_eq!([sandbox.stored("two"), sandbox.stored("out")], ["b\t2\na\t1\n", "a;1\nb;2\n"]);
}

#[test]
fn a_storer_that_fails_leaves_nothing() {
    let sandbox = sandbox().with("in.txt", "a\t1\nboom\t2\n").with("taken/old", "");
    let ran = sandbox.run_on_rows("sorted = ORDER rows BY v PARALLEL 2; STORE sorted INTO 'out' USING formats.Hex();");
    ran.ends(2, "`formats.Hex` failed on the row (boom,2): java.io.IOException: cannot store that");
    let ran = sandbox.run_on_rows("ASSERT rows BY v < 2; STORE rows INTO 'out' USING formats.Sequences();");
    assert!(ran.status != 0 && !sandbox.has("out"), "{ran:?}");
    sandbox.run_on_rows("STORE rows INTO 'taken' USING formats.Hex();").ends(6, "file:/work/taken already exists");
    assert_eq!(sandbox.list("taken"), ["old"]);
    let keys = "keys = FOREACH rows GENERATE k; STORE keys INTO 'out' USING formats.Sequences();";
    sandbox.run_on_rows(keys).ends(6, "a row must be a key and a value");
    sandbox.run_on_rows("STORE rows INTO 'out' USING formats.Words();").ends(6, "it is not a StoreFunc");
}

#[test]
fn piggybank_loads_a_sequence_file() {
    let script = format!(
        "STORE rows INTO 'pairs' USING formats.Sequences();
         a = LOAD 'pairs' USING {PIGGYBANK}.SequenceFileLoader(); b = FOREACH a GENERATE $0, $1 + 1; DUMP b;"
    );
    assert_eq!(sandbox().run_on_rows(&script).succeeds(), "(k=a,2)\n(k=b,3)\n");
}

#[test]
fn piggybank_reads_back_its_own_index_and_schema() {
    for (class, schema) in
        [("IndexedStorage('\\t', '0')", "Schema for a unknown."), ("PigStorageSchema()", "a: {k: chararray,v: int}")]
    {
        let script = format!(
            "STORE rows INTO 'out' USING {PIGGYBANK}.{class}; exec;
             a = LOAD 'out' USING {PIGGYBANK}.{class}; DESCRIBE a; DUMP a;"
        );
        assert_eq!(sandbox().run_on_rows(&script).succeeds(), format!("{schema}\n(a,1)\n(b,2)\n"));
    }
}

#[test]
fn piggybank_stores_in_a_database_in_one_transaction() {
    let url = "jdbc:h2:./shop;INIT=CREATE TABLE IF NOT EXISTS t (k VARCHAR(3), v INT)";
    let store =
        format!("USING {PIGGYBANK}.DBStorage('org.h2.Driver', '{url}', '', '', 'INSERT INTO t VALUES (?, ?)', '1')");
    let sandbox = sandbox().with("long.txt", "c\t3\ntoo long\t4\n").with("ignored/kept", "");
    let ran = sandbox.run_on_rows(&format!(
        "REGISTER ivy://com.h2database:h2:2.2.224;
         STORE rows INTO 'ignored' {store};
         more = ORDER (LOAD 'long.txt' AS (k:chararray, v:int)) BY v PARALLEL 2; STORE more INTO 'ignored' {store};
         exec; t = LOAD 'table://t' USING formats.Table('{url}') AS (k:chararray, v:long); DUMP t;"
    ));
    assert_eq!(ran.ends(3, "failed on the row (too long,4)").stdout, "(a,1)\n(b,2)\n");
    assert!(sandbox.has("ignored/kept"));
}

#[test]
fn classes_that_need_a_server_are_refused_by_name() {
    for class in ["org.apache.pig.backend.hadoop.hbase.HBaseStorage", "org.apache.hive.hcatalog.pig.HCatLoader"] {
        let ran = Sandbox::new().run(&format!("a = LOAD 'table' USING {class}(); DUMP a;"));
        ran.ends(6, &format!("the loader `{class}`")).ends(6, "not supported");
    }
    Sandbox::new().run_on_rows("STORE rows INTO 't' USING HCatStorer();").ends(6, "the storer `HCatStorer`");
    Sandbox::new().with("a.lzo", "").run("a = LOAD 'a.lzo'; DUMP a;").ends(6, "the .lzo compression");
}
