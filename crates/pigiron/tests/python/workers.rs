//! Workers that crash, hang or talk nonsense, and how long workers live.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader};
use std::process::Stdio;

use super::{REGISTER, run, with_functions};
use crate::sandbox::{ROWS, Ran};

/// Stores the results of a function that does this on its second row, in a second batch.
fn misbehave(action: &str, settings: &str) -> Ran {
    let source = format!(
        "import ctypes, os, re, signal, stat, time\n\
         def socket():\n    return next(fd for fd in range(3, 99) if stat.S_ISSOCK(os.fstat(fd).st_mode))\n\
         @outputSchema('n:int')\ndef f(v):\n    if v == 2:\n        {action}\n    return v"
    );
    let sandbox = with_functions(&source);
    let store = "r = FOREACH rows GENERATE my.f(v);\nSTORE r INTO 'out';";
    let ran = run(&sandbox, &format!("SET pigiron.batch.rows 1; {settings}\n{store}"));
    assert_eq!(sandbox.list(""), ["in.txt", "job.pig", "udfs.py"], "{ran:#?}");
    ran
}

#[test]
fn a_crash_is_an_error_and_leaves_no_output() {
    misbehave("os._exit(0)", "").ends(2, "`my.f` failed: the Python worker exited with status 0 before it answered");
    misbehave("os.kill(os.getpid(), signal.SIGKILL)", "").ends(2, "was killed by signal 9");
    misbehave("ctypes.string_at(0)", "").ends(2, "signal 11").ends(2, "udfs.py\", line 7 in f");
}

#[test]
fn a_crash_is_seen_while_a_child_of_the_worker_holds_its_socket() {
    misbehave("os._exit(4) if os.fork() else time.sleep(600)", "").ends(2, "exited with status 4");
}

#[test]
fn a_hang_is_an_error_that_names_the_row_and_the_limit() {
    let limit = "SET mapreduce.task.timeout 2000;";
    let ran = misbehave("time.sleep(600)", limit);
    ran.ends(2, "the Python worker made no progress for 2s").ends(2, "mapreduce.task.timeout").ends(2, "v = 2");
}

#[test]
fn a_hang_that_stops_every_thread_is_an_error_too() {
    misbehave("os.kill(os.getpid(), signal.SIGSTOP)", "SET mapreduce.task.timeout 2000;").ends(2, "no progress");
}

#[test]
fn a_batch_may_take_longer_than_the_limit_while_its_rows_go_by() {
    let sandbox = with_functions("import time\n@outputSchema('n:int')\ndef f(v):\n    time.sleep(0.03)\n    return v");
    sandbox.write("in.txt", &"a\t1\n".repeat(100));
    let ran = run(&sandbox, "SET mapreduce.task.timeout 2000; r = FOREACH rows GENERATE my.f(v); DUMP r;");
    assert_eq!(ran.succeeds(), "(1)\n".repeat(100));
}

#[test]
fn a_failure_does_not_wait_for_the_other_workers() {
    let source = "import os, time\n@outputSchema('n:int')\ndef f(v):\n    try:\n        os.mkdir('busy')\n    \
                  except FileExistsError:\n        raise ValueError('the second call')\n    \
                  time.sleep(30); print('waited for')";
    let sandbox = with_functions(source).with("in.txt", &"a\t1\n".repeat(10_000));
    let settings = "SET pigiron.threads 2; SET pigiron.split.bytes 4000;";
    let ran = run(&sandbox, &format!("{settings} r = FOREACH rows GENERATE my.f(v); STORE r INTO 'out';"));
    assert!(!ran.ends(2, "the second call").stderr.contains("waited for"));
}

#[test]
fn rubbish_on_the_socket_is_an_error() {
    let rubbish = "sent something that is not an answer";
    misbehave("os.write(socket(), b'hello, world')", "").ends(2, rubbish).ends(2, "`hell`");
    misbehave("os.write(socket(), b'PIGW\\x02\\0\\0\\0\\x0b\\xff')", "").ends(2, rubbish);
}

#[test]
fn an_interpreter_that_is_missing_or_is_no_python_is_named() {
    let with =
        |python: &str| with_functions("").run(&format!("SET pig.streaming.udf.python.command {python};{REGISTER}"));
    for (python, message) in [("python0", "cannot start `python0`"), ("false", "exited with status 1")] {
        let ran = with(python);
        assert!(ran.status != 0 && ran.stderr.contains(message), "{ran:#?}");
    }
}

#[test]
fn there_is_at_most_one_worker_for_each_thread() {
    let sandbox = with_functions("import os\n@outputSchema('n:int')\ndef pid(v):\n    return os.getpid()");
    sandbox.write("in.txt", &"a\t1\n".repeat(20_000));
    let settings = "SET pigiron.threads 3; SET pigiron.batch.rows 100; SET pigiron.split.bytes 4000;";
    run(&sandbox, &format!("{settings} r = FOREACH rows GENERATE my.pid(v); STORE r INTO 'out';")).succeeds();
    let pids = sandbox.stored("out");
    assert_eq!(pids.lines().count(), 20_000);
    assert!(pids.lines().collect::<BTreeSet<_>>().len() <= 3);
}

#[test]
fn a_worker_exits_in_good_order_when_the_script_ends() {
    let source = "import atexit\nlog = open('log.txt', 'a')\natexit.register(lambda: log.write('end') and log.close())\n\
                  @outputSchema('n:int')\ndef f(k):\n    return log.write(k)";
    let sandbox = with_functions(source);
    run(&sandbox, "r = FOREACH rows GENERATE my.f(k); DUMP r;").succeeds();
    assert_eq!(sandbox.read("log.txt"), "abend");
}

#[test]
fn no_worker_and_no_child_of_one_outlives_a_sigkill() {
    let source = "import os, subprocess, time\ndef f(v):\n    \
                  subprocess.Popen('sleep 20; echo the child survives', shell=True)\n    \
                  print('busy'); time.sleep(20); print('the worker survives'); os._exit(0)";
    let sandbox = with_functions(source);
    sandbox.write("job.pig", &format!("{REGISTER}{ROWS}r = FOREACH rows GENERATE my.f(v); DUMP r;"));
    let mut pigiron = sandbox.command(&["job.pig"]).stderr(Stdio::piped()).spawn().unwrap();
    let (mut stderr, mut first) = (BufReader::new(pigiron.stderr.take().unwrap()), String::new());
    stderr.read_line(&mut first).unwrap();
    pigiron.kill().unwrap();
    pigiron.wait().unwrap();
    // The pipe ends only when every process that has it is gone.
    assert_eq!(first + &io::read_to_string(stderr).unwrap(), "busy\n");
}

#[test]
fn a_script_with_no_such_function_needs_no_python() {
    let sandbox = with_functions("").with("job.pig", &format!("{ROWS}r = FOREACH rows GENERATE UPPER(k); DUMP r;"));
    assert_eq!(sandbox.finish(sandbox.command(&["job.pig"]).env("PATH", "")).succeeds(), "(A)\n(B)\n");
    assert!(!sandbox.has("../.cache"));
}
