//! STREAM beyond the conformance cases: how many processes run, what each is fed, and how they end.

use std::fmt::Write;
use std::io::{self, BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::sandbox::{ROWS, Ran, Sandbox};

/// With these, a few hundred bytes are a large input.
const SMALL_PIECES: [&str; 4] =
    ["-Dpigiron.threads=3", "-Dpigiron.batch.rows=7", "-Dpigiron.split.bytes=64", "-Dpigiron.protobuf=true"];

/// `in.txt` has this many rows, with 10 keys that take turns.
fn with_rows(count: usize) -> Sandbox {
    let mut text = String::new();
    (0..count).for_each(|row| writeln!(text, "key{}\t{row}", row % 10).unwrap());
    Sandbox::new().with("in.txt", &text)
}

fn in_pieces(sandbox: &Sandbox, script: &str) -> Ran {
    sandbox.run_with(&SMALL_PIECES, &format!("{ROWS}{script}"))
}

fn numbers(text: &str) -> Vec<usize> {
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

#[test]
fn a_large_input_gets_a_process_for_each_partition_and_a_small_one_gets_one() {
    let (sandbox, script) = (with_rows(1000), "n = STREAM rows THROUGH `wc -l`; DUMP n;");
    assert_eq!(numbers(&sandbox.run_on_rows(script).succeeds()), [1000]);
    let counts = numbers(&in_pieces(&sandbox, script).succeeds());
    assert_eq!((counts.len(), counts.iter().sum()), (3, 1000));
}

#[test]
fn an_empty_partition_gets_no_process() {
    let script = "a = FILTER rows BY v < 5; n = STREAM a THROUGH `wc -l`; DUMP n;
                  b = FILTER rows BY v < 0; m = STREAM b THROUGH `false`; DUMP m;";
    assert_eq!(numbers(&in_pieces(&with_rows(1000), script).succeeds()), [5]);
}

#[test]
fn one_process_gets_all_the_rows_of_an_order() {
    let script = "o = ORDER rows BY v DESC; s = STREAM o THROUGH `awk '$2 + NR != 1000 { exit 1 } END { print NR }'`;
                  n = FOREACH (GROUP s ALL) GENERATE SUM(s.$0); DUMP n;";
    assert_eq!(in_pieces(&with_rows(1000), script).succeeds(), "(1000.0)\n");
}

#[test]
fn the_rows_of_a_group_come_together() {
    let sandbox = with_rows(1000);
    let groupings = [
        "a = FOREACH (GROUP rows BY k) GENERATE FLATTEN(rows);",
        "a = FOREACH (GROUP rows BY k) GENERATE FLATTEN(rows), COUNT(rows);",
        "g = GROUP rows BY k; a = FOREACH g GENERATE FLATTEN(rows), COUNT(rows); STORE a INTO 'kept';",
        "b = FILTER rows BY v < 10; a = FOREACH (COGROUP rows BY k, b BY k) GENERATE FLATTEN(rows), FLATTEN(b);",
    ];
    for grouping in groupings {
        let script = format!("{grouping} s = STREAM a THROUGH `cut -f1 | uniq -c | sed s/key.//`; DUMP s;");
        assert_eq!(numbers(&in_pieces(&sandbox, &script).succeeds()), [100; 10], "{grouping}");
    }
}

#[test]
fn nothing_moves_past_a_command() {
    let script = "s = STREAM rows THROUGH `awk -v OFS='\\t' '{ print $2, NR, NF }'` AS (v:int, n:int, width:int);
                  late = FILTER s BY v >= 98; first = LIMIT late 1; a = FOREACH first GENERATE n, width; DUMP a;";
    assert_eq!(with_rows(100).run_on_rows(script).succeeds(), "(99,2)\n");
}

#[test]
fn a_command_runs_once_however_many_read_it() {
    let uses = [
        "STORE s INTO 'a'; STORE s INTO 'b'; DUMP s;",
        "t = FOREACH s GENERATE *; j = JOIN s BY k, t BY k; o = ORDER j BY $1; DUMP o;",
        "g = GROUP s BY k; a = FOREACH g GENERATE COUNT(s); b = FOREACH g GENERATE MAX(s.v); u = UNION a, b; DUMP u;",
        "a = FOREACH (GROUP s BY k) GENERATE FLATTEN(s), COUNT(s); DUMP a;",
        "none = FILTER rows BY v > 9; j = JOIN s BY k, none BY k; DUMP j;",
        "n = FOREACH (GROUP s ALL) GENERATE COUNT(s) AS c; a = FOREACH s GENERATE v / n.c; DUMP a;",
    ];
    for used in uses {
        let sandbox = Sandbox::new();
        sandbox.run_on_rows(&format!("s = STREAM rows THROUGH `tee -a seen` AS (k, v:int); {used}")).succeeds();
        assert_eq!(sandbox.read("seen"), "a\t1\nb\t2\n", "{used}");
    }
    let sandbox = Sandbox::new();
    let script = "s = STREAM rows THROUGH `sh -c 'cat >> seen; exit 1'`; STORE s INTO 'a'; STORE s INTO 'b';";
    sandbox.run_on_rows(script).ends(2, "exited with status 1");
    assert_eq!(sandbox.read("seen"), "a\t1\nb\t2\n");
}

#[test]
fn more_than_a_pipe_holds_goes_either_way() {
    let sandbox = with_rows(50_000);
    let commands = [
        ("cat", 50_000),
        ("sort", 50_000),
        ("head -3", 3),
        ("true", 0),
        ("seq 60000", 60_000),
        ("sh -c 'seq 60000; cat > /dev/null'", 60_000),
        ("sh -c 'cat >&2; echo done'", 1),
    ];
    for (command, rows) in commands {
        let ran = sandbox.run_on_rows(&format!("s = STREAM rows THROUGH `{command}`; DUMP s;"));
        assert_eq!((ran.status, ran.stdout.lines().count()), (0, rows), "{command}");
    }
}

#[test]
fn a_limit_ends_a_command_that_would_not_end() {
    let script = "s = STREAM rows THROUGH `yes`; few = LIMIT s 2; DUMP few;";
    assert_eq!(Sandbox::new().run_on_rows(script).succeeds(), "(y)\n(y)\n");
}

#[test]
fn a_failing_command_is_quoted_and_leaves_nothing() {
    let sandbox = with_rows(50_000).with("bad.sh", "cat; echo no such column >&2; exit 3");
    let stream = "s = STREAM rows THROUGH `sh bad.sh`;";
    let ran = sandbox.run_on_rows(&format!("{stream} DUMP s;")).ends(6, "`sh bad.sh` exited with status 3");
    assert!(ran.stdout.is_empty() && ran.stderr.matches("no such column").count() == 2, "{ran:?}");
    sandbox.run_on_rows(&format!("{stream} STORE s INTO 'out';")).ends(2, "job.pig:2:");
    assert_eq!(sandbox.list(""), ["bad.sh", "in.txt", "job.pig"]);
}

#[test]
fn a_command_does_not_see_the_end_of_an_input_that_fails() {
    let sandbox = with_rows(50_000);
    let script = "ASSERT rows BY v < 40000, 'too large'; s = STREAM rows THROUGH `sh -c 'wc -l; touch whole'`; DUMP s;";
    sandbox.run_on_rows(script).ends(6, "too large");
    assert!(!sandbox.has("whole"));
}

#[test]
fn no_command_outlives_a_killed_pigiron() {
    // Each of the two holds the pipe open for as long as it lives.
    let script = "s = STREAM rows THROUGH `sh -c '{ echo ready; sleep 20; echo alive; } > pipe & wait'`; DUMP s;";
    let sandbox = Sandbox::new().with("job.pig", &format!("{ROWS}{script}"));
    assert!(Command::new("mkfifo").arg(sandbox.path("pipe")).status().unwrap().success());
    let mut pigiron = sandbox.command(&["job.pig"]).stdout(Stdio::null()).spawn().unwrap();
    let mut pipe = BufReader::new(std::fs::File::open(sandbox.path("pipe")).unwrap());
    pipe.read_line(&mut String::new()).unwrap();
    pigiron.kill().and_then(|()| pigiron.wait()).unwrap();
    assert_eq!(io::read_to_string(pipe).unwrap(), "");
}

#[test]
fn each_process_has_files_of_its_own() {
    let sandbox = with_rows(1000).with("fed", "mine").with("tools/copy", "#!/bin/sh\ncat fed beside > made");
    sandbox.write("beside", "");
    let script = "DEFINE c `copy` SHIP('tools/copy') INPUT('fed') OUTPUT('made');
                  s = STREAM rows THROUGH c; STORE s INTO 'out';";
    in_pieces(&sandbox, script).succeeds();
    assert_eq!(sandbox.stored("out"), sandbox.read("in.txt"));
    assert!(sandbox.read("fed") == "mine" && !sandbox.has("made") && !sandbox.has("copy"));
}

#[test]
fn logs_of_some_processes_go_into_the_output() {
    let sandbox = with_rows(1000);
    let script = "DEFINE c `sh -c 'echo hello >&2; cat'` STDERR('/../greetings' LIMIT 2);
                  s = STREAM rows THROUGH c; STORE s INTO 'out';";
    in_pieces(&sandbox, script).ends(0, "hello\nhello\nhello\n");
    assert_eq!(sandbox.stored("out/_logs/greetings"), "hello\nhello\n");
}

#[test]
fn values_that_do_not_convert_are_counted_over_all_processes() {
    let script = "s = STREAM rows THROUGH `cat` AS (k:int); STORE s INTO 'out';";
    let ran = in_pieces(&with_rows(1000), script).ends(0, "1000 values of `k` did not convert");
    assert!(ran.stderr.contains("the output of `cat`"), "{ran:?}");
}

#[test]
fn what_cannot_work_is_refused_by_name() {
    let commands = [
        ("`cat` INPUT(stdin USING my.Format())", "`my.Format`"),
        ("`cat` INPUT(stdout)", "INPUT is `stdin` or a file"),
        ("`cat` SHIP('.')", "it is a folder"),
        ("`cat` CACHE('gone#name')", "gone"),
        ("`cat` OUTPUT('unwritten')", "cannot read the command's output `unwritten`"),
        ("`echo it's`", "never closed"),
        ("` `", "the command is empty"),
    ];
    for (command, mention) in commands {
        Sandbox::new().run_on_rows(&format!("DEFINE c {command}; s = STREAM rows THROUGH c; DUMP s;")).ends(6, mention);
    }
}
