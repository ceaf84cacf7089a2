//! Long jobs: their progress, and how they are cancelled.

use std::fs::File;

use super::terminal::Terminal;
use super::{CTRL_C, with_rows};
use crate::sandbox::{ROWS, Sandbox};

const ALL_SLOW: &str = "-Dpigiron.slow.ms=0";

fn with_numbers() -> Sandbox {
    Sandbox::new().with("numbers.txt", &(0..100_000).map(|number| format!("{number}\n")).collect::<String>())
}

/// Waits until the job is under way, and then cancels it.
#[track_caller]
fn cancel(shell: &mut Terminal, statements: &str, sign: &str) {
    shell.press(&format!("{statements}\r"));
    shell.shows(sign);
    shell.press(CTRL_C);
    let screen = shell.next_prompt();
    assert!(screen.ends_with("error: cancelled") && screen.matches("error").count() == 1, "{screen}");
}

#[test]
fn ctrl_c_cancels_the_job_and_keeps_the_aliases() {
    let hangs = "import sys, time\n@outputSchema('n:int')\ndef hang(v):\n    print('in' + 'side', file=sys.stderr, flush=True)\n    time.sleep(9999)\n";
    let sandbox = with_numbers().with("udfs.py", hangs);
    let (before, mut shell) = (sandbox.list(""), with_rows(&sandbox));
    shell.enter(
        "SET pigiron.slow.ms 0; a = LOAD 'numbers.txt' AS (n:long); b = FOREACH a GENERATE n; c = LIMIT b 9999;",
    );

    // A megabyte has been read once the last of the three scans has begun.
    cancel(&mut shell, "x = CROSS a, b, c; STORE x INTO 'out'; rmf in.txt", " MB)");
    cancel(&mut shell, "y = FOREACH (GROUP x ALL) GENERATE COUNT_STAR(x); DUMP y", " MB)");
    cancel(&mut shell, "y = FILTER x BY a::n + b::n + c::n < 0; DUMP y", " MB)");
    cancel(&mut shell, "y = STREAM rows THROUGH `sh -c 'cat; sleep 9999'`; STORE y INTO 'out';", "(8 B)");
    shell.enter("REGISTER 'udfs.py' USING python AS my; SET pigiron.slow.ms 1000000;");
    cancel(&mut shell, "y = FOREACH rows GENERATE my.hang(v); DUMP y", "inside");

    assert_eq!(sandbox.list(""), before);
    assert!(shell.enter("DUMP rows").ends_with("2 rows"));
}

#[test]
fn a_slow_script_shows_the_time_left_and_ends_with_its_figures() {
    let sandbox = with_numbers();
    // The command holds up the scan, until there is a file called `go`.
    let script = "a = LOAD 'numbers.txt' AS (n:int); b = FILTER a BY n % 2 == 0;
        c = STREAM b THROUGH `sh -c 'until test -e $GO; do sleep 0.05; done; cat'`; STORE c INTO 'out';";
    let script = script.replace("$GO", &sandbox.path("go").display().to_string());
    let options = [ALL_SLOW, "-Dpigiron.threads=1", "-Dpigiron.split.bytes=10000", "-e", &script];
    let terminal = Terminal::start(sandbox.command(&options), |_| {});
    terminal.shows(" s left  read ");
    sandbox.write("go", "");
    let (status, screen) = terminal.finish();
    assert!(status.success() && screen.lines().count() == 1, "{screen}");
    assert!(
        screen.starts_with("Read 100,000 rows (") && screen.contains("stored 50,000 rows (294.4 kB) in "),
        "{screen}"
    );
}

#[test]
fn a_pipe_or_a_file_gets_only_what_pig_prints() {
    let (sandbox, script) = (Sandbox::new(), format!("{ROWS}DUMP rows;"));
    assert_eq!(sandbox.run_with(&[ALL_SLOW], &script).succeeds(), "(a,1)\n(b,2)\n");

    let file = |name| File::create(sandbox.path(name)).unwrap();
    let (_, screen) =
        Terminal::start(sandbox.command(&[ALL_SLOW, "job.pig"]), |it| _ = it.stdout(file("rows"))).finish();
    assert!(screen.starts_with("Read 2 rows (8 B), dumped 2 rows (12 B) in "), "{screen}");
    let (_, screen) =
        Terminal::start(sandbox.command(&[ALL_SLOW, "job.pig"]), |it| _ = it.stderr(file("log"))).finish();
    assert!(screen.ends_with("┘\n2 rows"), "{screen}");
    assert_eq!((sandbox.read("rows").as_str(), sandbox.read("log").as_str()), ("(a,1)\n(b,2)\n", ""));
}
