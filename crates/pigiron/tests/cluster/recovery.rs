//! Daemons and drivers that are killed in the middle of a job. A gate holds the job there, so no test depends on time.

use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use pigiron_cases::wait_until;

use super::{Cluster, NUMBERS, SMALL_PIECES, sorted, with_numbers};
use crate::sandbox::Sandbox;

const COUNT: usize = 6000;
/// Passes its input on once the file `open` exists.
const GATE: &str = "echo $$ >> waiting; while [ ! -e open ]; do sleep 0.02; done; cat";

/// Starts the script, and returns once both executors wait at its gate.
fn held(cluster: &Cluster, script: &str) -> (Sandbox, Child) {
    let chance = "import random\n@outputSchema('n:int')\ndef pick(n):\n    return random.randrange(1000)";
    let sandbox = with_numbers(COUNT).with("gate.sh", GATE).with("waiting", "").with("chance.py", chance);
    let mut command = cluster.command(&sandbox, &SMALL_PIECES, &format!("DEFINE gate `sh gate.sh`; {NUMBERS}{script}"));
    let mut driver = command.stderr(Stdio::piped()).spawn().unwrap();
    let has_ended = |driver: &mut Child| driver.try_wait().unwrap().is_some();
    wait_until("two tasks wait", || sandbox.read("waiting").lines().count() >= 2 || has_ended(&mut driver)).unwrap();
    assert!(!has_ended(&mut driver), "{:?}", driver.wait_with_output());
    (sandbox, driver)
}

fn finish(sandbox: &Sandbox, driver: Child) {
    sandbox.write("open", "");
    let ended = driver.wait_with_output().unwrap();
    assert!(ended.status.success() && ended.stderr.is_empty(), "{}", String::from_utf8_lossy(&ended.stderr));
}

fn column(text: &str, position: usize) -> Vec<usize> {
    sorted(text.lines().map(|line| line.split('\t').nth(position).unwrap().parse().unwrap()))
}

/// Kills the one that has done more, so that something is sure to be lost.
fn kill_an_executor(cluster: &mut Cluster) {
    cluster.executors.sort_by_key(|executor| executor.finished_tasks().len());
    cluster.executors.pop();
}

const REGROUPED: &str = "unique = DISTINCT keyed; b = STREAM unique THROUGH gate;";

#[test]
fn only_lost_work_is_redone() {
    let mut cluster = Cluster::start();
    let keyed = "keyed = FOREACH numbers GENERATE n, (int)(RANDOM() * 1000) AS key;";
    let (sandbox, driver) = held(&cluster, &format!("{keyed} {REGROUPED} STORE b INTO 'out';"));
    let [scans] = cluster.stages()[..] else { panic!("{:?}", cluster.stages()) };
    kill_an_executor(&mut cluster);
    finish(&sandbox, driver);
    assert_eq!(column(&sandbox.stored("out"), 0), Vec::from_iter(0..COUNT));
    // The survivor has done each scan once and each of two groups once, after two tasks that found a block missing.
    assert!(cluster.stages().iter().sum::<usize>() <= scans + 2 + 2, "{:?} after {scans}", cluster.stages());
}

#[test]
fn a_ranked_sample_is_the_same_for_both_its_outputs() {
    let mut cluster = Cluster::start();
    let script = format!(
        "some = SAMPLE numbers 0.5; ranked = RANK some; STORE ranked INTO 'first';
        keyed = FOREACH ranked GENERATE $0 AS key, n; {REGROUPED} STORE b INTO 'second';"
    );
    let (sandbox, driver) = held(&cluster, &script);
    kill_an_executor(&mut cluster);
    finish(&sandbox, driver);
    let (first, second) = (sandbox.stored("first"), sandbox.stored("second"));
    assert_eq!(column(&first, 0), Vec::from_iter(1..=first.lines().count()));
    assert_eq!(sorted(first.lines().map(|line| line.rsplit_once('\t').unwrap().0)), sorted(second.lines()));
}

#[test]
fn a_function_that_cannot_be_repeated_starts_the_run_again() {
    let mut cluster = Cluster::start();
    let script = format!(
        "REGISTER chance.py USING streaming_python AS chance; keyed = FOREACH numbers GENERATE n, chance.pick(n) AS key;
        STORE keyed INTO 'first'; {REGROUPED} STORE b INTO 'second';"
    );
    let (sandbox, driver) = held(&cluster, &script);
    kill_an_executor(&mut cluster);
    finish(&sandbox, driver);
    let (first, second) = (sandbox.stored("first"), sandbox.stored("second"));
    assert_eq!(column(&first, 0), Vec::from_iter(0..COUNT));
    assert_eq!(sorted(first.lines()), sorted(second.lines()));
}

const BY_NUMBER: &str = "keyed = FOREACH numbers GENERATE n AS key;";

#[test]
fn a_job_outlasts_its_scheduler() {
    let mut cluster = Cluster::start();
    let (sandbox, driver) = held(&cluster, &format!("{BY_NUMBER} {REGROUPED} STORE b INTO 'out';"));
    cluster.scheduler = None;
    cluster.start_scheduler();
    finish(&sandbox, driver);
    assert_eq!(column(&sandbox.stored("out"), 0), Vec::from_iter(0..COUNT));
}

fn signal(name: &str, process: &str) -> bool {
    Command::new("kill").args(["-s", name, process]).stderr(Stdio::null()).status().unwrap().success()
}

#[test]
fn an_executor_that_falls_silent_is_given_up() {
    let cluster = Cluster::start();
    let (sandbox, driver) = held(&cluster, &format!("{BY_NUMBER} {REGROUPED} STORE b INTO 'out';"));
    assert!(signal("STOP", &cluster.executors[0].id().to_string()));
    finish(&sandbox, driver);
    assert_eq!(column(&sandbox.stored("out"), 0), Vec::from_iter(0..COUNT));
    assert!(signal("CONT", &cluster.executors[0].id().to_string()));
    wait_until("it has joined again", || cluster.executors[0].log().matches("has joined").count() == 2).unwrap();
}

#[test]
fn ctrl_c_stops_the_tasks_and_removes_their_files() {
    // Tests that run in the background ignore the signal, and so would the driver. A handler is not inherited.
    signal_hook::flag::register_conditional_default(libc::SIGINT, Arc::new(AtomicBool::new(true))).unwrap();
    let cluster = Cluster::start();
    let (sandbox, mut driver) = held(&cluster, &format!("{BY_NUMBER} {REGROUPED} STORE b INTO 'out';"));
    let has_shuffle_files =
        || !cluster.home.finish(&mut cluster.home.program("find", &["tmp", "-name", "*.arrow"])).stdout.is_empty();
    assert!(has_shuffle_files() && signal("INT", &driver.id().to_string()));
    assert!(!driver.wait().unwrap().success());
    wait_until("the commands have ended", || !sandbox.read("waiting").lines().any(|gate| signal("0", gate))).unwrap();
    wait_until("the shuffle files have gone", || !has_shuffle_files()).unwrap();
    assert!(!sandbox.has("out"));
    assert_eq!(cluster.run(&sandbox, &[], "a = LOAD 'in.txt'; DUMP a;").succeeds(), "(a,1)\n(b,2)\n");
}

#[test]
fn a_task_that_kills_its_executors_is_given_up() {
    let mut cluster = Cluster::start();
    (0..3).for_each(|_| cluster.add_executor());
    let sandbox = Sandbox::new().with("kill.sh", "kill -s KILL $PPID");
    let script = "a = LOAD 'in.txt'; b = STREAM a THROUGH `sh kill.sh`; DUMP b;";
    cluster.run(&sandbox, &[], script).ends(6, "4 executors were lost while they ran the same task");
}
