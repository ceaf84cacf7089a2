//! What runs where on a cluster, and what comes back from it.

use super::{Cluster, NUMBERS, SMALL_PIECES, sorted, with_numbers};
use crate::sandbox::{ROWS, Sandbox};

/// Checks that the script prints what it does on one machine, and gives the tasks of each stage.
fn stages_of(sandbox: &Sandbox, options: &[&str], script: &str) -> Vec<usize> {
    let (cluster, script) = (Cluster::start(), format!("{NUMBERS}{script}"));
    let (there, here) = (cluster.run(sandbox, options, &script).succeeds(), sandbox.run(&script).succeeds());
    assert_eq!(sorted(there.lines()), sorted(here.lines()), "{script}");
    cluster.stages()
}

#[test]
fn a_local_cluster_needs_no_setting_up_and_leaves_nothing() {
    let sandbox = Sandbox::new().with("tmp/.keep", "");
    let script = format!("{ROWS} all_rows = GROUP rows ALL; b = FOREACH all_rows GENERATE SUM(rows.v); DUMP b;");
    let mut command = sandbox.command(&["-x", "cluster_local", "-e", &script]);
    assert_eq!(sandbox.finish(command.env("TMPDIR", sandbox.path("tmp"))).succeeds(), "(3)\n");
    assert_eq!(sandbox.list("tmp"), [".keep"]);
}

#[test]
fn pigs_modes_use_a_scheduler_once_one_is_named() {
    let (cluster, sandbox, script) = (Cluster::start(), Sandbox::new(), format!("{ROWS} DUMP rows;"));
    let [.., address, _, keys] = cluster.options();
    sandbox
        .write("conf/pig.properties", &format!("pigiron.scheduler=https://{address}\npigiron.certificates={keys}\n"));
    for (mode, stages) in [("local", 0), ("tez_local", 0), ("mapreduce", 1), ("tez", 2), ("spark", 3)] {
        assert_eq!(sandbox.run_with(&["-x", mode], &script).succeeds(), "(a,1)\n(b,2)\n");
        assert_eq!(cluster.stages().len(), stages, "{mode}");
    }
    let listed = sandbox.pigiron(&["executors"]).succeeds();
    let tasks = listed.lines().skip(1).map(|line| line.rsplit('\t').next().unwrap().parse::<u32>().unwrap());
    assert_eq!((tasks.clone().count(), tasks.sum()), (2, 3), "{listed}");
}

#[test]
fn parallel_sets_the_tasks_and_the_files() {
    for (statement, storer) in [
        ("g = GROUP numbers BY n PARALLEL 7; b = FOREACH g GENERATE group;", "PigStorage"),
        ("SET default_parallel 7; b = ORDER numbers BY n DESC;", "PigStorage"),
        ("b = DISTINCT numbers PARALLEL 7;", "OrcStorage"),
        ("b = JOIN numbers BY digit LEFT, rows BY v PARALLEL 7;", "PigStorage"),
    ] {
        let (cluster, sandbox) = (Cluster::start(), with_numbers(3000));
        let script = format!("{NUMBERS}{ROWS}{statement} STORE b INTO 'out' USING {storer}();");
        cluster.run(&sandbox, &SMALL_PIECES, &script).succeeds();
        assert!(cluster.stages().contains(&7), "{statement}: {:?}", cluster.stages());
        assert_eq!(sandbox.list("out").iter().filter(|name| name.starts_with("part-r-")).count(), 7, "{statement}");
        assert_eq!(sandbox.run(&format!("a = LOAD 'out' USING {storer}(); DUMP a;")).succeeds().lines().count(), 3000);
    }
}

#[test]
fn an_order_scans_once_and_gives_even_ranges() {
    let (cluster, sandbox) = (Cluster::start(), with_numbers(4000));
    let script = "seen = STREAM numbers THROUGH `tee -a seen.txt` AS (n:long, digit:int);
        b = ORDER seen BY digit DESC, n PARALLEL 4; STORE b INTO 'out';";
    cluster.run(&sandbox, &SMALL_PIECES, &format!("{NUMBERS}{script}")).succeeds();
    assert_eq!(sandbox.read("seen.txt").len(), sandbox.read("numbers.txt").len());
    let lines = (0..10).rev().flat_map(|digit| (digit..4000).step_by(10).map(move |n| format!("{n}\t{digit}\n")));
    assert_eq!(sandbox.stored("out"), lines.collect::<String>());
    let sizes = (0..4).map(|part| sandbox.read(&format!("out/part-r-0000{part}")).lines().count());
    assert!(sizes.clone().all(|rows| rows.abs_diff(1000) < 200), "{:?}", sizes.collect::<Vec<_>>());
}

#[test]
fn ranks_count_on_from_task_to_task() {
    for rank in ["RANK numbers", "RANK numbers BY digit DESC", "RANK numbers BY digit DENSE"] {
        let stages = stages_of(&with_numbers(3000), &SMALL_PIECES, &format!("b = {rank}; DUMP b;"));
        assert!(stages[0] > 1, "{rank}: {stages:?}");
    }
}

#[test]
fn steps_on_one_key_share_a_shuffle() {
    let join = "other = LOAD 'numbers.txt' AS (m:long, last:int); j = JOIN numbers BY n, other BY m;";
    let then_group = |key| format!("{join} g = GROUP j BY {key}; b = FOREACH g GENERATE group, MAX(j.last); DUMP b;");
    let stages = |key| stages_of(&with_numbers(3000), &SMALL_PIECES, &then_group(key)).len();
    assert_eq!(stages("n") + 1, stages("digit"));
}

/// One task reads the small side, and the eight that scan the other also join it.
#[test]
fn a_small_side_is_broadcast() {
    let script = format!("{ROWS} b = JOIN numbers BY digit, rows BY v; DUMP b;");
    assert_eq!(stages_of(&with_numbers(3000), &SMALL_PIECES, &script), [1, 8]);
}

#[test]
fn a_hot_key_is_joined_by_several_tasks() {
    let visits = |key: fn(usize) -> usize| (0..9000).map(|n| format!("{}\t{n}\n", key(n))).collect::<String>();
    let script = "visits = LOAD 'visits.txt' AS (user:long, at:long); b = JOIN visits BY user, numbers BY n PARALLEL 11; DUMP b;";
    let most_tasks =
        |visits: String| stages_of(&with_numbers(1000).with("visits.txt", &visits), &SMALL_PIECES, script).pop();
    assert_eq!(most_tasks(visits(|n| n % 1000)), Some(11));
    assert!(most_tasks(visits(|n| if n % 3 == 0 { n % 1000 } else { 7 })) > Some(13));
}

#[test]
fn sql_runs_there_too() {
    for query in [
        "SELECT digit, sum(n), count(DISTINCT n % 7) FROM numbers GROUP BY digit",
        "SELECT r.k, a.n FROM rows r LEFT JOIN numbers a ON r.v * 2000 = a.n",
        "SELECT k FROM rows WHERE v * 2000 NOT IN (SELECT n FROM numbers)",
        "SELECT r.k, count(a.n) FROM rows r LEFT JOIN numbers a ON r.v * 2000 < a.n GROUP BY r.k",
        "SELECT digit, count(*) FROM numbers WHERE n > (SELECT avg(n) FROM numbers) GROUP BY digit",
        "SELECT n, row_number() OVER (PARTITION BY digit ORDER BY n DESC) FROM numbers",
        "SELECT digit, count(*) FROM numbers GROUP BY digit UNION ALL SELECT digit, max(n) FROM numbers GROUP BY digit",
        "SELECT n FROM numbers UNION SELECT v * 5000 FROM rows ORDER BY n DESC LIMIT 5",
    ] {
        stages_of(&with_numbers(3000), &SMALL_PIECES[..2], &format!("{ROWS} b = SQL `{query}`; DUMP b;"));
    }
}

#[test]
fn warnings_counts_and_errors_come_back_as_they_are_here() {
    let (cluster, sandbox) = (Cluster::start(), with_numbers(3000));
    sandbox.write("numbers.txt", &sandbox.read("numbers.txt").replace("77\t", "7x\t"));
    for script in [
        "b = FOREACH numbers GENERATE n, 1 / digit; STORE b INTO 'out'; rmf out;",
        "ASSERT numbers BY n != 2500 OR n IS NULL; DUMP numbers;",
    ] {
        let script = format!("{NUMBERS}{script}");
        let (there, here) = (cluster.run(&sandbox, &SMALL_PIECES, &script), sandbox.run(&script));
        let first = |said: &str| said.split("warning: ").next().unwrap().to_owned();
        assert!(!here.stderr.is_empty() && here.status == there.status, "{there:#?}");
        assert!(
            here.stderr == there.stderr || (here.status != 0 && first(&here.stderr) == first(&there.stderr)),
            "{there:#?}"
        );
    }
    let script = format!("{NUMBERS} b = FILTER numbers BY digit < 3; g = GROUP b BY digit; EXPLAIN ANALYZE g;");
    let analysis = cluster.run(&sandbox, &SMALL_PIECES, &script).stdout;
    assert!(analysis.contains("900 rows") && analysis.contains(" 3 rows"), "{analysis}");
}
