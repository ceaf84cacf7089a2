//! MAPREDUCE, with a shell script in place of Hadoop.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::sandbox::{ROWS, Ran, Sandbox};

/// Its job takes a class, an input and an output, and fails unless the class is `Shout`.
const HADOOP: &str = r#"#!/bin/sh
echo "$* $HADOOP_CLASSPATH" >> calls
test "$3" = Shout || { echo no class "$3" >&2; exit 1; }
mkdir "$5" && cat "$4"/part-* | tr a-z A-Z > "$5"/part-00000
"#;

const LOUD: &str = "loud = MAPREDUCE 'job.jar' ('lib.jar') STORE rows INTO 'fed' USING PigStorage(',')
                    LOAD 'made' USING PigStorage(',') AS (k, v:int) `Shout fed made`;\n";

fn run(sandbox: &Sandbox, script: &str) -> Ran {
    sandbox.write("bin/hadoop", HADOOP);
    fs::set_permissions(sandbox.path("bin/hadoop"), Permissions::from_mode(0o755)).unwrap();
    sandbox.write("job.pig", &format!("{ROWS}{script}"));
    let path = format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap());
    sandbox.finish(sandbox.command(&["job.pig"]).env("PATH", path).env_remove("HADOOP_CLASSPATH"))
}

#[test]
fn the_job_runs_once_between_its_store_and_its_load() {
    let sandbox = Sandbox::new();
    let script = format!("{LOUD} STORE loud INTO 'out'; DUMP loud; SET default_parallel 1; DUMP loud;");
    assert_eq!(run(&sandbox, &script).succeeds(), "(A,1)\n(B,2)\n".repeat(2));
    assert_eq!(sandbox.stored("out"), "A\t1\nB\t2\n");
    assert_eq!(sandbox.read("calls"), "jar job.jar Shout fed made lib.jar\n");
}

#[test]
fn a_job_waits_for_what_it_reads() {
    let script = format!(
        "STORE rows INTO 'first'; rows = LOAD 'first'; {LOUD}
         again = NATIVE 'job.jar' STORE loud INTO 'fed2' LOAD 'made2' `Shout fed2 made2`; DUMP again;"
    );
    assert_eq!(run(&Sandbox::new(), &script).succeeds(), "(A,1)\n(B,2)\n");
}

#[test]
fn a_job_whose_rows_are_not_needed_does_not_run() {
    let sandbox = Sandbox::new();
    run(&sandbox, &format!("{LOUD} DESCRIBE loud; STORE rows INTO 'out';")).succeeds();
    assert!(!sandbox.has("fed") && !sandbox.has("calls"));
}

#[test]
fn a_failed_job_fails_what_depends_on_it() {
    let sandbox = Sandbox::new().with("made/part-00000", "stale,1\n");
    let ran = run(&sandbox, &format!("{} STORE loud INTO 'out';", LOUD.replace("Shout", "Whisper")));
    let ran = ran.ends(2, "`hadoop jar job.jar` exited with status 1");
    assert!(ran.stderr.contains("no class Whisper") && !sandbox.has("out"), "{ran:?}");
}

#[test]
fn a_missing_hadoop_is_named() {
    let sandbox = Sandbox::new().with("job.pig", &format!("{ROWS}{LOUD} DUMP loud;"));
    sandbox.finish(sandbox.command(&["job.pig"]).env("PATH", sandbox.path(""))).ends(6, "needs Hadoop on the PATH");
}
