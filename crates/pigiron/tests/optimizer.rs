//! Each script in `plans/` shows what a rewrite does, or where it must hold back. Its plan is a snapshot, and its
//! rows must be the same with every rewrite off, and when it is cut into many small pieces.

use std::fs;
use std::process::Command;

use crate::sandbox::{BINARY, Sandbox, repository};

const TABLES: &str = "\
a = LOAD 'a.txt' AS (k:int, s:chararray, x:int, t:(p:int, q:int), b:{(m:int, n:int)}, m:map[int]);
c = LOAD 'c.txt' AS (k:int, y:int);
raw = LOAD 'c.txt';
";
const IN_PIECES: &[&str] =
    &["-Dpigiron.threads=3", "-Dpigiron.batch.rows=2", "-Dpigiron.split.bytes=64", "-Dpigiron.protobuf=true"];

fn tables() -> Sandbox {
    let key = |n: usize| if n.is_multiple_of(7) { String::new() } else { (n % 5).to_string() };
    let a =
        (0..60).map(|n| format!("{}\tw{}\t{}\t({n},1)\t{{({n},2),(3,4)}}\t[u#{n},v#1]\n", key(n), n % 4, n * 7 % 60));
    let c = (0..12).map(|n| format!("{}\t{n}\n", if n == 9 { "8".to_owned() } else { key(n * 2) }));
    Sandbox::new().with("a.txt", &a.collect::<String>()).with("c.txt", &c.collect::<String>())
}

fn sorted(text: &str) -> Vec<&str> {
    let mut lines: Vec<_> = text.lines().collect();
    lines.sort_unstable();
    lines
}

/// The steps alone, without their places and the list of rewrites.
fn steps(plan: &str) -> String {
    let jobs = plan.split("\nRewrites").next().unwrap();
    jobs.lines().map(|line| format!("{}\n", line.split("  -- ").next().unwrap())).collect()
}

#[test]
fn rewrites_change_the_plan_and_not_the_rows() {
    let (sandbox, folder) = (tables(), repository().join("crates/pigiron/tests/plans"));
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap).filter(|entry| entry.path().is_file()) {
        let mut shown = String::new();
        for example in fs::read_to_string(entry.path()).unwrap().split("\n\n") {
            let script = |command: &str| format!("{TABLES}{example}\n{command} out;");
            let rows = sandbox.run(&script("DUMP")).succeeds();
            assert!(!rows.is_empty(), "{example}");
            for options in [&["-t", "All"], IN_PIECES, &["-Dpigiron.spill.bytes=0", "-Dpigiron.batch.rows=8"]] {
                assert_eq!(sorted(&sandbox.run_with(options, &script("DUMP")).succeeds()), sorted(&rows), "{example}");
            }
            shown += &format!("{}\n{}\n", example.trim_end(), steps(&sandbox.run(&script("EXPLAIN")).succeeds()));
        }
        insta::assert_snapshot!(entry.path().file_stem().unwrap().to_str().unwrap(), shown);
    }
}

#[test]
fn the_maps_in_a_bag_keep_every_key_that_is_read() {
    let sandbox = Sandbox::new().with("links.txt", "{([a#1,b#2,c#3]),([b#4]),([])}\n{([c#5,a#])}\n\n");
    let readers = [
        "flat = FOREACH rows GENERATE FLATTEN(links); out = FOREACH flat GENERATE m#'a', m#'c', (m IS NULL ? 1 : 0);",
        "flat = FOREACH rows GENERATE FLATTEN(links); out = FOREACH flat GENERATE m#'a', SIZE(m);",
        "flat = FOREACH rows GENERATE FLATTEN(links); out = FILTER flat BY m#'b' == 2;",
        "flat = FOREACH rows GENERATE FLATTEN(links); out = FOREACH (DISTINCT flat) GENERATE m#'a';",
        "out = FOREACH rows { some = FILTER links BY m#'b' > 2; GENERATE COUNT(some), SIZE(links); };",
        "out = FOREACH rows { some = FILTER links BY m#'b' == 2; GENERATE some; };",
        "out = FOREACH rows { some = FILTER links BY m#'c' == 3; GENERATE COUNT(some), links; };",
    ];
    for reader in readers {
        let script = format!("rows = LOAD 'links.txt' AS (links:{{(m:map[int])}}); {reader} DUMP out;");
        let [rewritten, plain] = [&[][..], &["-t", "All"]].map(|options| sandbox.run_with(options, &script).succeeds());
        assert_eq!(sorted(&rewritten), sorted(&plain), "{reader}");
    }
}

/// EXPLAIN ANALYZE's text, without the figures that vary.
fn analyzed(options: &[&str], script: &str) -> String {
    let plan = tables().run_with(options, &format!("{TABLES}{script}")).succeeds();
    let steady = |line: &str| {
        if line.trim_start().starts_with("= ") { line.split(',').next().unwrap() } else { line }.to_owned()
    };
    plan.lines().map(steady).collect::<Vec<_>>().join("\n")
}

#[test]
fn the_order_in_which_joins_are_written_makes_no_difference() {
    let few = "few = FILTER raw BY (int)$1 == 1; few = FOREACH few GENERATE (int)$0 AS z;";
    let end = "out = FOREACH j GENERATE x, y; EXPLAIN ANALYZE out;";
    let plans = ["a BY k, c BY k, few BY z", "few BY z, c BY k, a BY k"]
        .map(|inputs| analyzed(&[], &format!("{few} j = JOIN {inputs}; {end}")));
    let loads = |plan: &str| {
        plan.lines()
            .filter_map(|line| Some(line.split_once("Load ")?.1.split_once("  -- ")?.1.to_owned()))
            .collect::<Vec<_>>()
    };
    assert_eq!(loads(&plans[0]), loads(&plans[1]));
    insta::assert_snapshot!("analyzed_join", plans[0]);
}

#[test]
fn stores_and_a_dump_share_one_scan() {
    let branches = "SPLIT a INTO low IF x < 50, high IF x >= 5; STORE low INTO 'low'; STORE high INTO 'high';";
    assert_eq!(analyzed(&[], &format!("{branches} EXPLAIN ANALYZE;")).matches("Read a shared scan").count(), 2);
    assert!(!analyzed(&["-t", "ShareScans"], &format!("{branches} EXPLAIN ANALYZE;")).contains("shared scan"));

    // A branch that stops early or fails holds up none of the others.
    let sandbox = tables();
    let others =
        "one = LIMIT a 1; STORE one INTO 'one'; bad = FOREACH a GENERATE *, 1 % (x - x); STORE bad INTO 'bad';";
    let ran = sandbox.run_with(IN_PIECES, &format!("{TABLES}{branches}{others} DUMP a;")).ends(3, "zero");
    assert_eq!(ran.stdout, sandbox.run(&format!("{TABLES}DUMP a;")).succeeds());
    assert_eq!(["low", "high", "one"].map(|folder| sandbox.stored(folder).lines().count()), [50, 55, 1]);
}

#[test]
fn a_kept_relation_shares_a_scan_with_an_output() {
    let script = "by_k = FOREACH (GROUP a BY k) GENERATE group, SUM(a.x); by_s = FOREACH (GROUP a BY s) GENERATE group, SUM(a.x);
        STORE by_k INTO 'one'; STORE by_k INTO 'two'; STORE by_s INTO 'three';";
    assert_eq!(analyzed(&[], &format!("{script} EXPLAIN ANALYZE;")).matches("Read a shared scan").count(), 2);
    let sandbox = tables();
    let failing = "bad = FOREACH (GROUP a BY 1 % (x - x)) GENERATE COUNT(a); STORE bad INTO 'bad';";
    sandbox.run_with(IN_PIECES, &format!("{TABLES}{script}{failing}")).ends(3, "zero");
    assert_eq!(["one", "two", "three"].map(|folder| sandbox.stored(folder).lines().count()), [6, 6, 4]);
}

#[test]
fn a_union_of_two_branches_and_a_sort_does_not_wait_for_itself() {
    let rows: String = (0..3000).map(|n| format!("{}\t{n}\n", n % 20)).collect();
    let script =
        "t = LOAD 't.txt' AS (k:int, y:int); u = UNION (FILTER t BY k > 0), (FILTER t BY k < 19), (ORDER c BY y);
        g = GROUP u BY k; STORE g INTO 'bags';";
    let sandbox = tables().with("t.txt", &rows);
    sandbox.run_with(&["-Dpigiron.batch.rows=8"], &format!("{TABLES}{script}")).succeeds();
    assert_eq!(sandbox.stored("bags").matches('(').count(), 2 * 2850 + 12);
}

#[test]
fn bags_keep_the_order_of_a_sorted_relation_that_is_also_stored() {
    let rows: String = (0..2000).map(|n| format!("{}\t{}\n", n % 4, n * 7 % 2000)).collect();
    let script = "t = LOAD 't.txt' AS (k:int, v:int); o = ORDER t BY v DESC; STORE o INTO 'sorted';
        r = FOREACH (GROUP o BY k) { l = LIMIT o 1; GENERATE FLATTEN(l.v); }; DUMP r;";
    let shown = Sandbox::new().with("t.txt", &rows).run_with(IN_PIECES, script).succeeds();
    assert_eq!(sorted(&shown), ["(1996)", "(1997)", "(1998)", "(1999)"]);
}

#[test]
fn a_bag_for_a_top_k_is_trimmed_without_losing_its_first_rows() {
    let rows: String = (0..120_000_u64).map(|n| format!("{}\t{}\n", n % 2, n * 7919 % 120_000)).collect();
    let script = "t = LOAD 't.txt' AS (k:int, v:int); g = GROUP t BY k;
        o = FOREACH g { s = ORDER t BY v DESC; f = LIMIT s 2; d = DISTINCT t.k; GENERATE f.v, d, TOP(1, 1, t); }; DUMP o;";
    let shown = Sandbox::new().with("t.txt", &rows).run_with(&["-Dpigiron.split.bytes=100000"], script).succeeds();
    assert_eq!(
        sorted(&shown),
        ["({(119998),(119996)},{(0)},{(0,119998)})", "({(119999),(119997)},{(1)},{(1,119999)})"]
    );
}

#[test]
fn a_graph_quotes_the_text_of_the_script() {
    let graph = tables().run(&format!("{TABLES}out = FILTER a BY s == '\"]; x'; EXPLAIN -dot out;")).succeeds();
    assert!(graph.starts_with("digraph plan {") && graph.contains(r#"'\\\"]; x'"#), "{graph}");
    assert!(graph.contains("step_0_1 -> step_0_0;"), "{graph}");
}

#[test]
fn every_format_can_leave_unread_nested_fields_null() {
    let schema = "AS (k:int, t:(p:int, q:int), b:{r:(m:int, n:int)})";
    let read = "out = FOREACH back GENERATE k, t.q, SUM(b.n); DUMP out;";
    for (storer, loader) in [
        ("JsonStorage", "JsonLoader"),
        ("ParquetStorer", "ParquetLoader"),
        ("OrcStorage", "OrcStorage"),
        ("AvroStorage", "AvroStorage"),
        ("BinStorage", "BinStorage"),
        ("CSVExcelStorage", "CSVExcelStorage"),
    ] {
        let sandbox = Sandbox::new().with("in.txt", "1\t(2,3)\t{(4,5),(6,7)}\n");
        sandbox.run(&format!("a = LOAD 'in.txt' {schema}; STORE a INTO 'kept' USING {storer}();")).succeeds();
        let rows = sandbox.run(&format!("back = LOAD 'kept' USING {loader}() {schema}; {read}")).succeeds();
        assert_eq!(rows, "(1,3,12)\n", "{loader}");
    }
}

/// `many` outgrows its dictionary part of the way, and `late` has nulls only in later pages.
#[test]
fn filters_on_a_parquet_dictionary_keep_the_rows_that_they_do_in_text() {
    let late =
        |n: u32| if n > 20_000 && n.is_multiple_of(7) { String::new() } else { format!("word {} of many", n % 13) };
    let rows: String = (0..50_000).map(|n| format!("{}\t{}\t{}.5\n", n / 3, late(n), n % 9)).collect();
    let (sandbox, schema) = (Sandbox::new().with("in.txt", &rows), "AS (many:long, late:chararray, few:double)");
    sandbox.run(&format!("a = LOAD 'in.txt' {schema}; STORE a INTO 'stored' USING ParquetStorer();")).succeeds();
    for condition in
        ["many != 9 AND few != 2.5", "late IS NULL OR late != 'word 3 of many'", "many % 9000 == 0 AND late != ''"]
    {
        let run = |load: &str| {
            sandbox.run_with(
                &["-Dpigiron.batch.rows=999"],
                &format!("a = LOAD {load} {schema}; b = FILTER a BY {condition}; DUMP b;"),
            )
        };
        assert!(run("'stored' USING ParquetLoader()").succeeds() == run("'in.txt'").succeeds(), "{condition}");
    }
}

#[test]
fn only_the_keys_that_are_read_are_converted() {
    let sandbox = Sandbox::new().with("in.txt", "[u#1,v#2,w#bad,u#3]\n[w#4]\n");
    let load = "a = LOAD 'in.txt' AS (m:map[int]);";
    let two = "u = FOREACH a GENERATE m#'u'; v = FOREACH a GENERATE m#'v'; STORE u INTO 'u'; STORE v INTO 'v';";
    sandbox.run(&format!("{load} {two}")).succeeds();
    assert_eq!([sandbox.stored("u"), sandbox.stored("v")], ["3\n\n", "2\n\n"]);
    let with_all = "u = FOREACH a GENERATE m#'u'; STORE u INTO 'one'; n = FOREACH a GENERATE SIZE(m); DUMP n;";
    assert_eq!(sandbox.run(&format!("{load} {with_all}")).ends(0, "bad").stdout, "(3)\n(1)\n");
    let flat = sandbox.run(&format!("{load} f = FOREACH a GENERATE m#'u', FLATTEN(m); DUMP f;")).ends(0, "bad");
    assert_eq!(flat.stdout.lines().count(), 4);
}

#[test]
fn stores_that_read_one_table_each_get_their_own_partitions() {
    let sandbox = Sandbox::new();
    for day in 1..=3 {
        sandbox.write(&format!("days/day={day}/part"), &format!("{day}1\n{day}2\n"));
    }
    let script = "a = LOAD 'days' AS (x:int, day:int);
        b = FILTER a BY day <= 2 AND x % 2 == 1; STORE b INTO 'b';
        c = FILTER a BY day == 2; STORE c INTO 'c';";
    sandbox.run(script).succeeds();
    assert_eq!(sorted(&sandbox.stored("b")), ["11\t1", "21\t2"]);
    assert_eq!(sorted(&sandbox.stored("c")), ["21\t2", "22\t2"]);
}

#[test]
fn a_pipe_is_read_once_however_often_the_plan_scans_it() {
    let blocks = [
        ("g = GROUP a ALL; out = FOREACH g { big = FILTER a BY v > 1; GENERATE COUNT(big); };", "(99999)\n"),
        ("b = FOREACH a GENERATE v + 99999 AS w; out = JOIN a BY v, b BY w;", "(100000,100000)\n"),
        (
            "g = FOREACH (GROUP a BY v / 99999) GENERATE FLATTEN(a), COUNT(a) AS n; out = FILTER g BY n < 9 AND v % 2 == 0;",
            "(100000,2)\n",
        ),
    ];
    for (block, expected) in blocks {
        let sandbox = Sandbox::new().with("job.pig", &format!("a = LOAD '/dev/stdin' AS (v:int); {block} DUMP out;"));
        let mut command = Command::new("sh");
        command.args(["-c", "seq 100000 | \"$0\" -x local job.pig", BINARY]).current_dir(sandbox.path(""));
        assert_eq!(sandbox.finish(&mut command).succeeds(), expected);
    }
}
