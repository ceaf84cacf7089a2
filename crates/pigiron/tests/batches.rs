//! Batches of STOREs: their order, their checks, and what a failure may and may not do.

use crate::sandbox::{ROWS, Sandbox};

const TEXT: &str = "a\t1\nb\t2\n";
/// Defines `bad`, which fails once its rows are needed.
const BAD: &str = "bad = FILTER rows BY v > 0; ASSERT bad BY v < 2, 'too big';\n";
const OVERWRITING: &str = r"USING PigStorage('\t', '-overwrite true')";

#[test]
fn a_load_sees_the_store_above_it_however_it_names_it() {
    for location in ["data/day1", "./data//day1/", "data/day*", "data/{day1,x}/part-*", "data", "empty,data/day?"] {
        let sandbox = Sandbox::new().with("data/day0", "").with("empty", "");
        let script = format!("STORE rows INTO 'data/day1'; back = LOAD '{location}'; STORE back INTO 'out';");
        sandbox.run_on_rows(&script).succeeds();
        assert_eq!(sandbox.stored("out"), TEXT, "{location}");
    }
}

#[test]
fn a_load_with_nothing_to_read_waits_for_a_store_below_it() {
    let sandbox = Sandbox::new();
    sandbox.run_on_rows("back = LOAD 'mid'; STORE back INTO 'out'; STORE rows INTO 'mid';").succeeds();
    assert_eq!(sandbox.stored("out"), TEXT);
}

#[test]
fn a_load_does_not_see_the_stores_below_it() {
    let sandbox = Sandbox::new().with("table/old", "z\t9\n");
    let script = format!(
        "old = LOAD 'table'; STORE rows INTO 'mid'; mid = LOAD 'mid'; none = FILTER mid BY $0 == 'x';
         both = UNION old, none; STORE both INTO 'backup'; STORE rows INTO 'table' {OVERWRITING};"
    );
    sandbox.run_on_rows(&script).succeeds();
    assert_eq!((sandbox.stored("backup").as_str(), sandbox.stored("table").as_str()), ("z\t9\n", TEXT));
}

#[test]
fn a_load_has_the_schema_that_a_pending_store_will_write() {
    let sandbox = Sandbox::new();
    let script = "STORE rows INTO 'mid' USING PigStorage(',', '-schema');
                  back = LOAD 'mid/part*' USING PigStorage(',', '-schema'); DESCRIBE back;
                  out = FOREACH back GENERATE v * 10; STORE out INTO 'out';";
    assert_eq!(sandbox.run_on_rows(script).succeeds(), "back: {k: chararray,v: int}\n");
    assert_eq!(sandbox.stored("out"), "10\n20\n");

    let script = format!("STORE rows INTO 'mid' {OVERWRITING}; back = LOAD 'mid'; DESCRIBE back;");
    assert_eq!(sandbox.run_on_rows(&script).succeeds(), "Schema for back unknown.\n");
}

#[test]
fn what_reads_a_failed_store_fails_too() {
    for (between, last, status) in
        [("", "STORE back INTO 'out';", 2), ("exec;", "STORE back INTO 'out';", 2), ("", "DUMP back;", 6)]
    {
        let sandbox = Sandbox::new().with("data/day0", "z\t9\n");
        let script = format!("{BAD}STORE bad INTO 'data/day1'; {between} back = LOAD 'data/*'; {last}");
        assert_eq!(sandbox.run_on_rows(&script).ends(status, "which was not written").stdout, "");
        assert!(!sandbox.has("out"));
    }
}

#[test]
fn stores_that_wait_for_each_other_fail() {
    Sandbox::new().run("a = LOAD 'x'; b = LOAD 'y'; STORE a INTO 'y'; STORE b INTO 'x';").ends(2, "does not exist");
}

#[test]
fn a_clash_of_outputs_stops_the_whole_batch() {
    for (second, third) in [("same", "./same/"), ("outer/inner", "outer"), ("second", "in.txt")] {
        let sandbox = Sandbox::new();
        let script = format!("STORE rows INTO 'first'; STORE rows INTO '{second}'; STORE rows INTO '{third}';");
        sandbox.run_on_rows(&script).ends(6, third);
        assert_eq!(sandbox.list(""), ["in.txt", "job.pig"]);
    }
}

#[test]
fn a_failed_store_leaves_nothing_behind() {
    let sandbox = Sandbox::new();
    sandbox.run_on_rows(&format!("{BAD}STORE bad INTO 'deep/out'; STORE rows INTO 'good';")).ends(3, "too big");
    assert_eq!(sandbox.list(""), ["good", "in.txt", "job.pig"]);
}

#[test]
fn nothing_is_destroyed_after_a_failed_store() {
    let overwrite = format!("STORE rows INTO 'table' {OVERWRITING};");
    let commands = [
        "rmf table",
        "rm table",
        "mv table moved",
        "cp in.txt table/part-0",
        "fs -rm -r table",
        "fs -mv table moved",
        "fs -cp -f in.txt table/part-0",
        "fs -getmerge in.txt table/part-0",
        "sh rm -r table",
        "exec;\nexec clean.pig",
        &overwrite,
    ];
    for command in commands {
        let sandbox = Sandbox::new().with("table/part-0", "precious\n").with("clean.pig", "rmf table");
        sandbox.run_on_rows(&format!("{BAD}STORE bad INTO 'next';\n{command}")).ends(2, "after a failure");
        assert_eq!(sandbox.stored("table"), "precious\n", "{command}");
    }
}

#[test]
fn harmless_commands_run_after_a_failed_store() {
    let ran =
        Sandbox::new().run_on_rows(&format!("{BAD}STORE bad INTO 'next';\nrmf nothing\ncp in.txt copy\ncat copy"));
    assert_eq!(ran.ends(2, "too big").stdout, TEXT);
}

#[test]
fn without_multiquery_each_store_runs_at_once() {
    let sandbox = Sandbox::new();
    sandbox.run_with(&["-M"], &format!("{ROWS}STORE rows INTO 'out'; STORE nothing INTO 'x';")).ends(6, "nothing");
    assert_eq!(sandbox.stored("out"), TEXT);
}

#[test]
fn a_store_runs_once_however_often_the_settings_change() {
    let sandbox = Sandbox::new();
    let script = "STORE rows INTO 'out' USING PigStorage(',', '-schema'); exec;
                  back = LOAD 'out' USING PigStorage(',', '-schema'); DESCRIBE back;
                  rmf out
                  SET default_parallel 2; STORE rows INTO 'later';";
    sandbox.run_on_rows(script).succeeds();
    assert_eq!(sandbox.list(""), ["in.txt", "job.pig", "later"]);
}

/// Each scan warns of what it loses.
#[test]
fn a_store_after_a_dump_shares_its_scan() {
    let sandbox = Sandbox::new().with("in.txt", "a\t1\nb\tmany\n");
    let ran = sandbox
        .run_on_rows("DUMP rows; twice = FOREACH rows GENERATE k, v * 2; STORE twice INTO 'out';")
        .ends(0, "many");
    assert_eq!((ran.stdout.as_str(), ran.stderr.matches("warning").count()), ("(a,1)\n(b,)\n", 1));
    assert_eq!(sandbox.stored("out"), "a\t2\nb\t\n");
}

#[test]
fn a_store_after_a_dump_still_waits_for_its_turn() {
    let sandbox = Sandbox::new();
    let failing = "bad = FOREACH rows GENERATE 1 % (v - v); DUMP bad; STORE rows INTO 'out';";
    assert_ne!(sandbox.run_on_rows(failing).status, 0);
    assert_eq!(sandbox.run_on_rows("DUMP rows; STORE rows INTO 'out'; DESCRIBE nothing;").stdout, "(a,1)\n(b,2)\n");
    assert_eq!(sandbox.list(""), ["in.txt", "job.pig"]);

    sandbox.run_on_rows("DUMP rows; STORE rows INTO 'out'; SET pig.default.store.func 'JsonStorage';").succeeds();
    assert_eq!(sandbox.stored("out"), "{\"k\":\"a\",\"v\":1}\n{\"k\":\"b\",\"v\":2}\n");
}

#[test]
fn a_store_after_a_dump_sees_what_is_written_through_a_link_or_by_a_command() {
    for writer in ["STORE x INTO 'link/more';", "s = STREAM x THROUGH `tee data/more`; STORE s INTO 'copy';"] {
        let sandbox = Sandbox::new().with("data/first", "1\n").with("x.txt", "2\n");
        std::os::unix::fs::symlink("data", sandbox.path("link")).unwrap();
        let writer = writer.replace("data/", &format!("{}/", sandbox.path("data").display()));
        sandbox.run(&format!("c = LOAD 'data'; x = LOAD 'x.txt'; {writer} DUMP c; STORE c INTO 'out';")).succeeds();
        assert_eq!(sandbox.stored("out").len(), "1\n2\n".len(), "{writer}");
    }
}

#[test]
fn a_store_after_a_dump_fails_alone() {
    let sandbox = Sandbox::new().with("t.txt", "1\t2020-01-02\n2\tjunk\n");
    let script = "t = LOAD 't.txt' AS (k:int, s:chararray); dated = FOREACH (ORDER t BY k) GENERATE k, ToDate(s);
        keys = FOREACH dated GENERATE k; STORE keys INTO 'before'; DUMP keys; STORE dated INTO 'bad'; STORE t INTO 'after';";
    assert_eq!(sandbox.run(script).ends(3, "junk").stdout, "(1)\n(2)\n");
    assert_eq!(sandbox.list(""), ["after", "before", "in.txt", "job.pig", "t.txt"]);
}

#[test]
fn a_load_that_infers_its_schema_runs_the_store_above_it_first() {
    let script = "STORE rows INTO 'out' USING Csv(); back = LOAD 'out' USING Csv(); next = FOREACH back GENERATE v + 1; DUMP next;";
    let sandbox = Sandbox::new();
    sandbox.run_with(&["-check"], &format!("{}{script}", crate::sandbox::ROWS)).ends(6, "not stored yet");
    assert!(!sandbox.has("out"));
    assert_eq!(sandbox.run_on_rows(script).succeeds(), "(2)\n(3)\n");
}

#[test]
fn branches_of_one_scan_look_up_a_key_in_their_own_rows() {
    let rows: String = (0..40).map(|n| format!("{n}\t[k#v{},other#x]\n", n % 4)).collect();
    let script = "t = LOAD 't.txt' AS (n:int, m:map[chararray]); SPLIT t INTO low IF n < 3, high OTHERWISE;
        a = FOREACH low GENERATE m#'k'; b = FOREACH high GENERATE n, m#'k', m#'none'; STORE a INTO 'a'; STORE b INTO 'b';";
    let sandbox = Sandbox::new().with("t.txt", &rows);
    sandbox.run(script).succeeds();
    assert_eq!(sandbox.stored("a"), "v0\nv1\nv2\n");
    assert_eq!(sandbox.stored("b"), (3..40).map(|n| format!("{n}\tv{}\t\n", n % 4)).collect::<String>());
}
