//! Runs the suite on shell scripts, which stand in for Pig Latin.
#![cfg(test)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use pigiron_cases::{Runner, parse_cases, run_suite};

const CASES: &str = r##"
[[case]]
name = "right"
script = "echo $TZ $GREETING; mkdir out; ./tool > out/part-0"
absent = ["other"]
files.tool = "#!/bin/sh\necho stored"
expect = { stdout = "UTC hello\n", outputs.out = "stored\n" }

[[case]]
name = "wrong"
script = "echo 1; echo 2"
expect.stdout = "1\n3\n"

[[case]]
name = "leaves-a-file"
script = "touch out; echo no >&2; exit 2"
error_mentions = ["no"]
absent = ["out"]
expect.fails = true
"##;

#[test]
fn the_suite_holds_a_command_to_the_cases() {
    let folder = tempfile::tempdir().unwrap();
    let shell = folder.path().join("shell");
    fs::write(&shell, "#!/bin/sh\nshift 2\nexec sh \"$@\"").unwrap();
    fs::set_permissions(&shell, fs::Permissions::from_mode(0o755)).unwrap();
    fs::create_dir(folder.path().join("cases")).unwrap();
    fs::write(folder.path().join("cases/t.toml"), CASES).unwrap();
    let runner = Runner::new(shell).env("GREETING", "hello");
    let report = |filter: &str| {
        run_suite(&runner, folder.path(), filter).map_or_else(|error| error.to_string(), |report| report.to_string())
    };

    assert_eq!(
        report(""),
        "FAIL t/wrong: stdout differs\n  want \"3\"\n  got  \"2\"\nFAIL t/leaves-a-file: out exists\n1 passed, 2 failed"
    );
    assert_eq!(report("right"), "1 passed, 0 failed");
    assert_eq!(report("nothing"), "no case's name contains \"nothing\"");

    let endless = parse_cases("[[case]]\nscript = 'exec sleep 600'").unwrap();
    assert!(runner.time_limit(Duration::from_millis(10)).run(&endless[0]).unwrap().timed_out);
}
