//! Loaders and storers that are Python functions.

use crate::sandbox::{ROWS, Ran, Sandbox};

const FUNCTIONS: &str = r#"
import csv, json, os, zipfile
from pig_util import outputSchema, wholeFile

def split(line, separator=" "):
    if not line.startswith('#'):
        return line.split(separator)

@outputSchema("word:chararray, size:int")
def words(line):
    for word in line.split():
        yield word, 10 // (len(word) - 4)

def loud(line):
    print("saw", line[0])
    return line.split()

def objects(line):
    return json.loads(line)

def huge(line):
    return 5 * 10**9, 10**20, float("nan"), 7.5, [(5 * 10**9,), (1,)]

def pid(line):
    return int(line), os.getpid()

@wholeFile
def records(file):
    for record in csv.DictReader(file):
        yield {**record, "file": os.path.basename(file.name)}

@wholeFile
def members(file):
    return zipfile.ZipFile(file.buffer).namelist()

@wholeFile
def numbers(file):
    yield from map(int, file)

def sentence(row, verb):
    return None if row.v == 2 else f"{row.k} {verb} {6 // row.v}"

def raw(row):
    return b"+".join(row)

@wholeFile
def document(rows, file):
    json.dump({row[0]: 6 // row[1] for row in rows}, file)
"#;

fn run(sandbox: &Sandbox, script: &str) -> Ran {
    sandbox.write("my.py", FUNCTIONS);
    sandbox.run(&format!("REGISTER 'my.py' USING python AS my; {ROWS}{script}"))
}

#[test]
fn a_function_of_a_line_gives_one_row_none_or_many() {
    let sandbox = Sandbox::new()
        .with("log", "\u{feff}# note\r\nann 3\r\nbo 4 extra\r\ncy")
        .with("in.json", "{\"b\":[1],\"a\":2}\n");
    let ran = run(
        &sandbox,
        "a = LOAD 'log' USING my.split() AS (name:chararray, n:int); b = FILTER a BY n IS NULL OR n > 3; DUMP b;
         c = LOAD 'log' USING my.split('o'); DUMP c;
         d = LOAD 'in.txt' USING my.words(); DESCRIBE d; DUMP d;
         e = LOAD 'in.json' USING my.objects() AS (a:long, missing:int, b:{(n:int)}); DUMP e;
         f = LOAD 'in.json' USING my.objects() AS (m:map[]); g = FOREACH f GENERATE m#'a' + 1; DUMP g;
         h = FOREACH (GROUP a ALL) GENERATE COUNT_STAR(a); DUMP h;",
    );
    let words = "d: {word: chararray,size: int}\n(a,-4)\n(1,-4)\n(b,-4)\n(2,-4)\n";
    assert_eq!(ran.succeeds(), format!("(bo,4)\n(cy,)\n(ann 3)\n(b, 4 extra)\n(cy)\n{words}(2,,{{(1)}})\n(3)\n(3)\n"));
}

#[test]
fn a_file_is_shared_among_workers_and_each_line_is_seen_once() {
    let sandbox = Sandbox::new().with("numbers", &(0..200_000).map(|number| format!("{number}\n")).collect::<String>());
    let ran = run(
        &sandbox,
        "SET pigiron.threads 2; SET pigiron.split.bytes 100000;
         a = LOAD 'numbers' USING my.pid() AS (n:long, pid:int);
         b = FOREACH (GROUP a ALL) { pids = DISTINCT a.pid; GENERATE COUNT(a), SUM(a.n), COUNT(pids); }; DUMP b;
         c = LOAD 'numbers' USING my.numbers() AS (n:long); d = LIMIT c 1; DUMP d;
         e = FOREACH (GROUP c ALL) GENERATE COUNT(c), SUM(c.n); DUMP e;",
    );
    assert_eq!(ran.succeeds(), "(200000,19999900000,2)\n(0)\n(200000,19999900000)\n");
}

#[test]
fn a_relation_that_is_used_twice_is_loaded_once() {
    let ran = run(
        &Sandbox::new(),
        "a = LOAD 'in.txt' USING my.loud() AS (k, v:int); b = FILTER a BY v > 1; c = JOIN a BY k, b BY k; DUMP c;",
    );
    assert_eq!((ran.stdout.as_str(), ran.stderr.as_str()), ("(b,2,b,2)\n", "saw a\nsaw b\n"));
}

#[test]
fn a_function_of_a_file_gets_it_decompressed_and_can_seek() {
    let sandbox = Sandbox::new().with("plain/a.csv", "\u{feff}n,name\r\n1,\"x\r\ny\"\r\n");
    let ran = run(
        &sandbox,
        "sh python3 -m zipfile -c all.zip in.txt; STORE rows INTO 'packed.bz2' USING Csv(); exec;
         a = LOAD 'plain' USING my.records() AS (name, n:int, file); DUMP a;
         b = LOAD 'packed.bz2' USING my.records() AS (v:int, file); DUMP b;
         c = LOAD 'all.zip' USING my.members(); DUMP c;",
    );
    assert_eq!(ran.succeeds(), "(x\r\ny,1,a.csv)\n(1,part-m-00000.bz2)\n(2,part-m-00000.bz2)\n(in.txt)\n");
}

#[test]
fn trouble_in_a_loader_names_the_line() {
    let sandbox = Sandbox::new().with("log", "# a\nb 1\nc four\n");
    let ran = run(&sandbox, "a = LOAD 'log' USING my.split() AS (k, n:int); DUMP a;");
    ran.ends(0, "the first is `four`, on line 3 of /work/log");
    let ran = run(&sandbox, "a = LOAD 'log' USING my.words(); STORE a INTO 'out';");
    ran.ends(2, "`my.words` failed on line 3 of /work/log: ZeroDivisionError").ends(2, "my.py\", line 12, in words");
    let ran = run(&sandbox, "a = LOAD 'log' USING my.numbers(); STORE a INTO 'out';");
    ran.ends(2, "`my.numbers` failed on /work/log: ValueError");
    run(&sandbox, "a = LOAD 'log' USING my.words('x');").ends(6, "too many positional arguments");
    assert!(!sandbox.has("out"));
}

#[test]
fn a_storer_writes_lines_or_whole_files() {
    let sandbox = Sandbox::new();
    let ran = run(
        &sandbox,
        "STORE rows INTO 'lines' USING my.sentence('has');
         ragged = LOAD 'in.txt'; STORE ragged INTO 'raw' USING my.raw();
         sorted = ORDER rows BY k PARALLEL 3; STORE sorted INTO 'three' USING my.document();
         STORE rows INTO 'whole.gz' USING my.document(); a = LOAD 'whole.gz'; DUMP a;",
    );
    assert_eq!(ran.succeeds(), "({\"a\": 6, \"b\": 3})\n");
    let stored = ["lines", "raw", "three"].map(|folder| sandbox.stored(folder));
    assert_eq!(stored, ["a has 6\n", "a+1\nb+2\n", "{\"a\": 6}{\"b\": 3}{}"]);
    assert_eq!(sandbox.list("whole.gz"), ["_SUCCESS", "part-m-00000.gz"]);
}

#[test]
fn a_storer_that_fails_leaves_nothing() {
    let sandbox = Sandbox::new().with("in.txt", "a\t1\nb\t0\n");
    let ran = run(&sandbox, "STORE rows INTO 'a' USING my.sentence('x'); STORE rows INTO 'b' USING my.document();");
    ran.ends(2, "`my.sentence` failed on the row (b,0): ZeroDivisionError").ends(2, "`my.document` failed");
    assert!(sandbox.list("").iter().all(|name| ["in.txt", "job.pig", "my.py"].contains(&name.as_str())));
}

#[test]
fn a_number_that_does_not_fit_its_type_is_null() {
    let script = "a = LOAD 'one' USING my.huge() AS (i:int, l:long, nan:int, fits:int, b:{(n:int)}); DUMP a;";
    let ran = run(&Sandbox::new().with("one", "x\n"), script).ends(0, "the first is `5000000000`, on line 1");
    assert_eq!(ran.stdout, "(,,,7,{(),(1)})\n");
}
