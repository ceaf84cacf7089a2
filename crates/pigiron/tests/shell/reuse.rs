//! When the rows of one DUMP serve the next, and when they must not.

use std::fs::File;
use std::time::{Duration, SystemTime};

use super::terminal::Terminal;
use crate::sandbox::Sandbox;

const LOAD: &str = "rows = LOAD 'data' AS (k:chararray, v:int);";
const SUMS: &str = "sums = FOREACH (GROUP rows BY k) GENERATE group AS k, SUM(rows.v) AS n;";

/// Every such file has the same time, long past.
fn write_old(sandbox: &Sandbox, name: &str, text: &str) {
    sandbox.write(name, text);
    File::open(sandbox.path(name)).unwrap().set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1)).unwrap();
}

fn shell(sandbox: &Sandbox, text: &str) -> Terminal {
    write_old(sandbox, "data/one", text);
    let mut shell = Terminal::shell(sandbox, &["-Dpigiron.slow.ms=0", "-Dpigiron.dump.table=false"]);
    shell.enter(&format!("{LOAD} {SUMS}"));
    shell
}

/// The rows that a statement prints, and whether it has reused any.
fn dump(shell: &mut Terminal, statement: &str) -> (String, bool) {
    let screen = shell.enter(statement);
    assert!(!screen.contains("error"), "{screen}");
    (screen.lines().filter(|line| line.starts_with('(')).collect(), screen.contains(" reused `"))
}

#[test]
fn a_result_is_reused_until_what_it_depends_on_changes() {
    let sandbox = Sandbox::new();
    let shell = &mut shell(&sandbox, "a\t1\na\t2\n");
    let mut computes_once = |statement: &str, rows: &str| {
        assert_eq!(dump(shell, statement), (rows.to_owned(), false), "{statement}");
        assert_eq!(dump(shell, "DUMP sums"), (rows.to_owned(), true), "{statement}");
    };
    computes_once("DUMP sums", "(a,3)");
    // Only the file's change time tells.
    write_old(&sandbox, "data/one", "a\t1\na\t4\n");
    computes_once("DUMP sums", "(a,5)");
    write_old(&sandbox, "data/two", "a\t10\n");
    computes_once("DUMP sums", "(a,15)");
    computes_once("rm data/one; DUMP sums", "(a,10)");
    computes_once("SET pig.datetime.default.tz +08:00; DUMP sums", "(a,10)");
    computes_once(&format!("{} DUMP sums", SUMS.replace("SUM", "COUNT")), "(a,1)");
}

#[test]
fn later_statements_read_it_with_its_order_and_its_warnings() {
    let sandbox = Sandbox::new();
    let shell = &mut shell(&sandbox, "a\t1\nb\t3\nc\t2\nc\tx\n");
    shell.enter("sorted = ORDER sums BY n DESC; DUMP sorted");
    let screen = shell.enter("top = LIMIT sorted 1; DUMP top");
    assert!(screen.contains("(b,3)") && screen.contains("Read 0 rows, reused `sorted`"), "{screen}");
    assert!(screen.contains("1 value of `v` did not convert"), "{screen}");
    for (statements, rows) in [
        ("x = FOREACH (GROUP sorted ALL) GENERATE sorted.k;", "({(b),(c),(a)})"),
        ("x = FOREACH (FILTER rows BY v == top.n) GENERATE k;", "(b)"),
        ("x = JOIN top BY n, rows BY v;", "(b,3,b,3)"),
        ("x = FOREACH (UNION top, top) GENERATE n;", "(3)(3)"),
    ] {
        assert_eq!(dump(shell, &format!("{statements} DUMP x")), (rows.to_owned(), true), "{statements}");
    }
    assert!(shell.enter("STORE sorted INTO 'out';").contains("reused `sorted`"));
    assert_eq!(sandbox.stored("out"), "b\t3\nc\t2\na\t1\n");
}

#[test]
fn what_could_differ_or_does_not_fit_is_computed_each_time() {
    let sandbox = Sandbox::new();
    let shell = &mut shell(&sandbox, "a\t1\n");
    File::open(sandbox.path("in.txt")).unwrap().set_modified(SystemTime::now() + Duration::from_secs(3600)).unwrap();
    for (statement, differs) in [
        ("x = FOREACH sums GENERATE RANDOM();", true),
        ("x = STREAM sums THROUGH `cat`;", false),
        ("x = LOAD 'in.txt';", false),
        ("x = FOREACH sums GENERATE CurrentTime();", true),
        ("SET pigiron.reuse false; x = sums;", false),
        ("SET pigiron.reuse true; SET pigiron.spill.bytes 1;", false),
    ] {
        let (first, second) = (dump(shell, &format!("{statement} DUMP x")), dump(shell, "DUMP x"));
        assert_eq!((first.0 != second.0, first.1, second.1), (differs, false, false), "{statement}");
    }
}
