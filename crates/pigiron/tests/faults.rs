//! Kills, signals and exhausted resources: each output is whole or absent, and running again just works.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::sandbox::{BINARY, Ran, Sandbox};

const SMALL_MEMORY: &str = "-Dpigiron.spill.bytes=2000000";
const OLD: &str = "old\n";

/// Has rows in `many.txt`, an old output in `out`, and its own temporary folder.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new().with("many.txt", &rows()).with("out/part-m-00000", OLD);
    let temporary = sandbox.path("tmp");
    std::fs::create_dir(&temporary).unwrap();
    sandbox.with_env("TMPDIR", temporary)
}

/// About 20 MB, in order.
fn rows() -> String {
    (0..100_000).map(|number| format!("{number:0200}\n")).collect()
}

fn sort(input: &str) -> String {
    format!(
        "a = LOAD '{input}' AS (k:chararray); b = ORDER a BY k; STORE b INTO 'out' USING PigStorage(',', '-overwrite true');"
    )
}

fn leftovers(sandbox: &Sandbox) -> Vec<String> {
    let hidden = sandbox.list("").into_iter().filter(|name| name.starts_with('.'));
    hidden.chain(sandbox.list("tmp").iter().map(|name| format!("tmp/{name}"))).collect()
}

/// A run that has staged its output and spilled, and waits for the end of its input.
fn under_way(sandbox: &Sandbox, prefix: &str) -> Child {
    let mut command = in_shell(sandbox, prefix, &[SMALL_MEMORY, "-Dpigiron.threads=1", "-e", &sort("/dev/stdin")]);
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(rows().as_bytes()).unwrap();
    wait_until(|| leftovers(sandbox).len() == 2);
    child
}

/// It gives up only after minutes, so that a fault is a failure rather than a hang.
#[track_caller]
fn wait_until(is_so: impl Fn() -> bool) {
    assert!((0..30_000).map(|_| std::thread::sleep(Duration::from_millis(5))).any(|()| is_so()));
}

/// The shell runs `prefix` with pigiron's command line after it.
fn in_shell(sandbox: &Sandbox, prefix: &str, arguments: &[&str]) -> Command {
    sandbox.program("sh", &[&["-c", &format!("{prefix} \"$@\""), "sh", BINARY], arguments].concat())
}

fn run_in_shell(sandbox: &Sandbox, prefix: &str, arguments: &[&str]) -> Ran {
    sandbox.finish(&mut in_shell(sandbox, prefix, arguments))
}

fn signal(child: &Child, name: &str) {
    assert!(Command::new("sh").arg("-c").arg(format!("kill -s {name} {}", child.id())).status().unwrap().success());
}

#[track_caller]
fn assert_left_with(sandbox: &Sandbox, output: &str) {
    assert!(sandbox.stored("out") == output);
    assert_eq!(leftovers(sandbox), [""; 0]);
}

#[test]
fn what_a_killed_run_leaves_is_private_and_the_next_run_removes_it() {
    let sandbox = sandbox();
    let mut child = under_way(&sandbox, "exec");
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(sandbox.stored("out"), OLD);
    let mode = |name: &String| sandbox.path(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(leftovers(&sandbox).iter().map(mode).collect::<Vec<_>>(), [0o700; 2]);

    sandbox.run_with(&[SMALL_MEMORY], &sort("many.txt")).succeeds();
    assert_left_with(&sandbox, &rows());
}

#[test]
fn a_run_leaves_the_work_of_a_live_one_alone() {
    let sandbox = sandbox();
    let child = under_way(&sandbox, "exec");
    sandbox.run_with(&[SMALL_MEMORY], &sort("many.txt").replace("'out'", "'other'")).succeeds();
    assert!(child.wait_with_output().unwrap().status.success());
    assert_left_with(&sandbox, &rows());
}

#[test]
fn a_request_to_stop_cleans_up_quietly() {
    for (name, number) in [("INT", libc::SIGINT), ("TERM", libc::SIGTERM), ("HUP", libc::SIGHUP)] {
        let sandbox = sandbox();
        // The tests themselves may have been started with a signal ignored.
        let mut child = under_way(&sandbox, &format!("exec perl -e '$SIG{{{name}}} = \"DEFAULT\"; exec @ARGV'"));
        let _input = child.stdin.take();
        signal(&child, name);
        let ended = child.wait_with_output().unwrap();
        assert_eq!((ended.status.signal(), ended.stderr), (Some(number), Vec::new()));
        assert_left_with(&sandbox, OLD);
    }
}

#[test]
fn what_is_slow_to_remove_goes_after_the_process() {
    let sandbox = sandbox();
    let mut child = under_way(&sandbox, "exec");
    let large = std::fs::File::create(sandbox.path(&leftovers(&sandbox)[0]).join("large")).unwrap();
    large.set_len(1 << 30).unwrap();
    let _input = child.stdin.take();
    signal(&child, "TERM");
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
    wait_until(|| leftovers(&sandbox).is_empty());
    assert_left_with(&sandbox, OLD);
}

#[test]
fn a_signal_that_was_ignored_stays_so() {
    let sandbox = sandbox();
    let child = under_way(&sandbox, "trap '' HUP; exec");
    signal(&child, "HUP");
    assert!(child.wait_with_output().unwrap().status.success());
    assert_left_with(&sandbox, &rows());
}

#[test]
fn a_limit_on_the_size_of_files_fails_the_store() {
    let sandbox = sandbox();
    run_in_shell(&sandbox, "ulimit -f 100; exec", &["-e", &sort("many.txt")]).ends(2, "File too large");
    run_in_shell(&sandbox, "ulimit -f 100; exec", &[SMALL_MEMORY, "-e", &sort("many.txt")]).ends(2, "cannot spill");
    for storer in ["BinStorage", "OrcStorage('-c NONE')", "AvroStorage", "ParquetStorer", "MultiStorage('new', '1')"] {
        let script = format!(
            "a = FOREACH (LOAD 'many.txt') GENERATE (chararray) $0 AS k, 1 AS one; STORE a INTO 'new' USING {storer};"
        );
        run_in_shell(&sandbox, "ulimit -f 100; exec", &["-e", &script]).ends(2, "File too large");
        assert!(!sandbox.has("new"), "{storer}");
    }
    assert_left_with(&sandbox, OLD);
}

#[test]
fn with_any_limit_on_open_files_the_output_is_the_old_or_the_new() {
    let (sandbox, mut failures) = (sandbox(), 0);
    for limit in 5.. {
        let ran = run_in_shell(&sandbox, &format!("ulimit -n {limit}; exec"), &["-e", &sort("in.txt")]);
        if ran.status == 0 {
            break;
        }
        assert!(ran.stderr.contains("Too many open files") && !ran.stderr.contains("bug"), "{limit}: {ran:?}");
        assert_eq!(sandbox.stored("out"), OLD);
        failures += 1;
    }
    assert!(failures > 1);
    assert_left_with(&sandbox, "a\nb\n");
}

#[test]
fn a_low_soft_limit_on_open_files_is_raised() {
    let stores: String = (0..50).map(|number| format!("STORE a INTO 'out{number}';")).collect();
    run_in_shell(&sandbox(), "ulimit -Sn 20; exec", &["-e", &format!("a = LOAD 'in.txt'; {stores}")]).succeeds();
}

/// The disk is a small one in memory, which only this test's processes can see.
#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_keeps_the_old_output_and_has_room_for_the_next() {
    let steps = r#"mount -t tmpfs -o size=1m small tmp && cp -r out tmp && cd tmp &&
        ! "$0" -e "$1" && ! "$0" "$3" -e "$1" && ls -A && cat out/* && "$0" -e "$2" && cat out/* &&
        ! cat ../many.txt > out/filler && "$0" -e 'rmf out' && ls -A"#;
    let (sandbox, large, small) = (sandbox(), sort("../many.txt"), sort("../in.txt"));
    let arguments = ["--map-root-user", "--mount", "sh", "-c", steps, BINARY, &large, &small, SMALL_MEMORY];
    let ran =
        sandbox.finish(&mut sandbox.program("unshare", &arguments)).ends(0, "cannot spill to /work/tmp: No space");
    assert_eq!(ran.stdout, "out\nold\na\nb\n");
}

#[test]
#[cfg(target_os = "linux")]
fn each_file_and_the_folder_are_synced_before_the_rename() {
    let (sandbox, trace) = (sandbox(), "exec strace -f -qq -y -o trace -e trace=fsync,fdatasync,renameat2");
    let script = "a = LOAD 'in.txt'; b = ORDER a BY $0 PARALLEL 2; STORE b INTO 'new';";
    run_in_shell(&sandbox, trace, &["-e", script]).succeeds();
    let trace = sandbox.read("trace");
    let (before, _) = trace.split_once("RENAME_NOREPLACE").unwrap();
    assert!(["/part-r-00000>)", "/part-r-00001>)", "/new>)"].iter().all(|synced| before.contains(synced)), "{trace}");
}

#[test]
fn of_runs_that_race_for_an_output_one_wins() {
    let sandbox = sandbox();
    let start = |_| {
        let mut command = sandbox.command(&["-e", "a = LOAD '/dev/stdin'; STORE a INTO 'new';"]);
        command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    let mut runs: Vec<_> = (0..4).map(start).collect();
    wait_until(|| leftovers(&sandbox).len() == runs.len());
    (0..).zip(&mut runs).for_each(|(number, run)| writeln!(run.stdin.take().unwrap(), "{number}").unwrap());
    let ended = runs.into_iter().map(|run| run.wait_with_output().unwrap()).enumerate();
    let (won, lost): (Vec<_>, Vec<_>) = ended.partition(|(_, ended)| ended.status.success());
    assert_eq!(won.iter().map(|(number, _)| format!("{number}\n")).collect::<String>(), sandbox.stored("new"));
    assert!(lost.len() == 3 && lost.iter().all(|(_, it)| String::from_utf8_lossy(&it.stderr).contains("exists")));
    assert_left_with(&sandbox, OLD);
}
