//! Grunt, and what else a person sees on a terminal.

mod completion;
mod jobs;
mod reuse;
mod terminal;

use std::fs;
use std::os::unix::fs::PermissionsExt;

use self::terminal::Terminal;
use crate::sandbox::{ROWS, Sandbox};

const CTRL_C: &str = "\x03";
const CTRL_D: &str = "\x04";
const UP: &str = "\x1b[A";

fn with_rows(sandbox: &Sandbox) -> Terminal {
    let mut shell = Terminal::shell(sandbox, &[]);
    shell.enter(ROWS.trim_end());
    shell
}

#[test]
fn statements_are_checked_and_run_as_they_are_typed() {
    let sandbox = Sandbox::new().with("in.txt", "豚の鼻\t1\n\x1b[2J\t\nb\t20\n");
    // No job is slow, however busy the machine.
    let mut shell = Terminal::shell(&sandbox, &["-Dpigiron.slow.ms=1000000"]);
    let statements = [
        ROWS.trim_end(),
        "big = FILTER rows BY vv > 1;",
        "big = FOREACH (FILTER rows BY v > 1) GENERATE w;",
        "sums = FOREACH (GROUP rows ALL) {\n  some = FILTER rows BY v > 0;\n  GENERATE SUM(some.v) AS n, some;\n}",
        "DUMP rows",
        "DUMP sums;",
        "DUMP big",
        "help upper",
        "help JOIN",
        "help UPER",
        "help",
    ];
    insta::assert_snapshot!(statements.map(|statement| shell.enter(statement)).join("\n"));
    shell.press(CTRL_D);
    assert!(shell.finish().0.success());
}

#[test]
fn a_long_or_wide_table_is_elided() {
    let row = |number| format!("{number}\t{}\t{}\n", "long ".repeat(30), ["field"; 12].join("\t"));
    let sandbox = Sandbox::new().with("wide.txt", &(1..=1000).map(row).collect::<String>());
    let options = ["-Dpigiron.slow.ms=1000000", "-Dpigiron.batch.rows=2", "-Dpigiron.dump.rows=5"];
    let mut shell = Terminal::shell(&sandbox, &options);
    let statements = [
        "a = LOAD 'wide.txt'; DUMP a",
        "a = LOAD 'wide.txt' AS (n:int, text:chararray); b = LIMIT a 5; DUMP b",
        "b = FILTER a BY n < 0; DUMP b",
        "SET pigiron.dump.table false; b = FOREACH (LIMIT a 2) GENERATE n; DUMP b",
    ];
    insta::assert_snapshot!(statements.map(|statement| shell.enter(statement)).join("\n"));
}

#[test]
fn a_store_runs_at_once_and_only_a_typed_quit_ends_the_shell() {
    let sandbox = Sandbox::new().with("more.pig", "STORE rows INTO 'more';\nquit\nSTORE rows INTO 'never';");
    let mut shell = with_rows(&sandbox);
    assert!(shell.enter("STORE rows INTO 'out';").contains("\nRead 2 rows (8 B), stored 2 rows (8 B) in "));
    assert_eq!(sandbox.stored("out"), "a\t1\nb\t2\n");
    assert!(shell.enter("STORE rows INTO 'out';").contains("already exists"));
    // The error comes after the STORE, where in a script it would come first.
    shell.enter("STORE rows INTO 'first'; b = LIMIT nothing 1;");
    shell.enter("run more.pig");
    assert!(sandbox.has("first") && sandbox.has("more") && !sandbox.has("never"));
    shell.press("quit\r");
    assert!(shell.finish().0.success());
}

#[test]
fn history_is_private_and_has_no_credentials() {
    let sandbox = Sandbox::new();
    let mut shell = Terminal::shell(&sandbox, &[]);
    shell.enter("SET fs.s3a.secret.key 'hunter2'");
    shell.press(UP);
    shell.shows("hunter2");
    shell.press(CTRL_C);
    shell.next_prompt();
    shell.enter("a = LOAD\n'in.txt';");
    shell.enter(" sh echo hush");
    drop(shell);

    let path = sandbox.path("../.pigiron_history");
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(fs::read_to_string(path).unwrap(), "SET fs.s3a.secret.key *********\na = LOAD<\\n>'in.txt';\n");
    let mut shell = Terminal::shell(&sandbox, &[]);
    assert_eq!(shell.enter(UP), "grunt> a = LOAD\n    >> 'in.txt';");
}

#[test]
fn text_is_coloured_and_a_paste_waits_for_enter() {
    let sandbox = Sandbox::new();
    let mut shell = Terminal::shell(&sandbox, &[]);
    shell.press("\x1b[200~a = LOAD 'in.txt';\rSTORE a INTO 'out';\r\x1b[201~");
    shell.shows("    >> STORE a INTO 'out';");
    let [alias, keyword, path] = [7, 11, 16].map(|column| shell.colour(column));
    assert_eq!((alias, keyword, path), (vt100::Color::Default, vt100::Color::Idx(4), vt100::Color::Idx(2)));
    assert!(!sandbox.has("out"));
    shell.enter("");
    assert!(sandbox.has("out"));
}

#[test]
fn a_dumb_terminal_gets_plain_prompts() {
    let sandbox = Sandbox::new().with("../.pigbootup", ROWS);
    let shell = Terminal::start(sandbox.command(&[]), |command| _ = command.env("TERM", "dumb"));
    shell.shows("grunt>");
    shell.press("one = LIMIT rows\r");
    shell.shows("    >>");
    shell.press("1; DUMP one\rexit\r");
    let (status, screen) = shell.finish();
    assert!(status.success() && screen.contains("│ a         │   1 │"), "{screen}");
}
