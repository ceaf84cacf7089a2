//! Algebraic functions and Accumulators, whose results say which of their methods made them.

use super::{run, sandbox, sorted};

const ROWS: &str = "a\t1\nb\t2\na\t5\n";

#[test]
fn a_groups_bag_is_taken_in_parts_and_any_other_whole() {
    let script = "g = GROUP rows BY k;
        r = FOREACH g {
            large = FILTER rows BY v > 2;
            ordered = ORDER rows BY v;
            GENERATE group, Aggregates@Combined(rows.v, 2), Aggregates@Combined(large.v), Aggregates@Combined({(7)}),
                Aggregates@Streamed(rows.v), Aggregates@Streamed(large.v), Aggregates@Streamed(ordered.v), COUNT(rows);
        };
        DUMP r;";
    let expected = [
        "(a,combined 12,combined 5,whole 7,streamed 6,streamed 5,streamed 6,2)",
        "(b,combined 4,whole 0,whole 7,streamed 2,streamed 0,streamed 2,1)",
    ];
    assert_eq!(sorted(&run(&sandbox().with("in.txt", ROWS), script).succeeds()), expected);
}

#[test]
fn a_side_of_a_cogroup_may_have_no_rows() {
    let script = "odd = FILTER rows BY v % 2 == 1; g = COGROUP rows BY k, odd BY k;
        r = FOREACH g GENERATE group, Aggregates@Combined(odd.v), Aggregates@Streamed(odd.v); DUMP r;";
    let printed = run(&sandbox().with("in.txt", ROWS), script).succeeds();
    assert_eq!(sorted(&printed), ["(a,combined 6,streamed 6)", "(b,whole 0,streamed 0)"]);
}

#[test]
fn pigs_switches_turn_the_steps_off() {
    let script = "SET pig.exec.nocombiner true; SET opt.accumulator false; g = GROUP rows ALL;
        r = FOREACH g GENERATE Aggregates@Combined(rows.v), Aggregates@Streamed(rows.v); DUMP r;";
    assert_eq!(run(&sandbox(), script).succeeds(), "(whole 3,whole 3)\n");
}

/// Two large groups and many small ones, on several threads.
#[test]
fn large_groups_agree_with_sum_and_are_never_built() {
    let key = |n: u32| if n.is_multiple_of(4) { n % 4000 } else { n % 2 + 1 };
    let rows: String = (0..120_000).map(|n| format!("{}\t{n}\n", key(n))).collect();
    let sandbox = sandbox().with("in.txt", &rows);
    for (function, word, plan) in [("Combined", "combined", "combined by"), ("Streamed", "streamed", "streamed to")] {
        let script = format!(
            "SET pigiron.threads 2; SET pigiron.split.bytes 100000; SET pigiron.protobuf true;
             g = GROUP rows BY k; r = FOREACH g GENERATE Aggregates@{function}(rows.v) AS own, SUM(rows.v) AS total;
             same = FILTER r BY own == CONCAT('{word} ', (chararray)total); same = GROUP same ALL;
             groups = FOREACH same GENERATE COUNT(same); DUMP groups;
             g = GROUP rows ALL; r = FOREACH g GENERATE Aggregates@{function}(rows.v); DUMP r; EXPLAIN r;"
        );
        let printed = run(&sandbox, &script).succeeds();
        assert!(printed.starts_with(&format!("(1002)\n({word} 7199940000)\n")) && printed.contains(plan), "{printed}");
    }
}

/// The steps run beside every other kind of aggregate, across many batches, and must agree with `exec` on whole bags.
#[test]
fn the_steps_change_no_answer() {
    let row = |n: u32| format!("{}\t{}\n", ["", "a", "b", "1.5", "c"][(n * n % 11 % 5) as usize], n * 7 % 23);
    let sandbox = sandbox().with("in.txt", &(0..90).map(row).collect::<String>());
    let groupings = ["rows BY k", "rows BY (k, v % 2)", "rows BY v / 4.0", "rows ALL", "none BY k", "ordered BY k"];
    let script = groupings.map(|grouping| {
        let bag = grouping.split(' ').next().unwrap();
        format!(
            "g = GROUP {grouping};
             r = FOREACH g {{
                 large = FILTER {bag} BY v > 17; kinds = DISTINCT {bag}.v;
                 GENERATE group, Aggregates@Streamed({bag}.v), Aggregates@Streamed(large.v), MAX({bag}.k), COUNT(kinds),
                     Aggregates@Combined({bag}.v), AVG({bag}.v), FLATTEN(TOP(1, 0, {bag}.v));
             }};
             DUMP r;
             r = FOREACH g GENERATE Aggregates@Streamed({bag}.v), Aggregates@Combined({bag}.v), FLATTEN({bag}); DUMP r;"
        )
    });
    let script = format!("none = FILTER rows BY v < 0; ordered = ORDER rows BY v; {}", script.concat());
    let sums = |settings: &str| {
        let printed = run(&sandbox, &format!("{settings} {script}")).succeeds();
        ["whole ", "streamed ", "combined "].iter().fold(printed, |printed, word| printed.replace(word, ""))
    };
    let whole = sums("SET pig.exec.nocombiner true; SET opt.accumulator false;");
    let in_pieces = "SET pigiron.threads 3; SET pigiron.batch.rows 4; SET pigiron.split.bytes 64;
        SET pig.accumulative.batchsize 3;";
    assert_eq!(sorted(&sums(in_pieces)), sorted(&whole));
}

#[test]
fn a_sorted_bag_that_has_spilled_is_streamed_and_never_built() {
    let script = "SET pigiron.spill.bytes 0; g = GROUP rows BY k;
        r = FOREACH g { ordered = ORDER rows BY v; GENERATE group, Aggregates@Streamed(ordered.v); };";
    let sandbox = sandbox().with("in.txt", ROWS);
    assert_eq!(sorted(&run(&sandbox, &format!("{script} DUMP r;")).succeeds()), ["(a,streamed 6)", "(b,streamed 2)"]);
    let plan = run(&sandbox, &format!("{script} EXPLAIN ANALYZE r;")).succeeds();
    assert!(plan.contains("UnnestBags") && plan.contains("streamed to"), "{plan}");
}

#[test]
fn equal_calls_are_not_merged() {
    let script = "g = GROUP rows BY k;
        r = FOREACH g GENERATE Aggregates@Streamed(rows.v), Aggregates@Streamed(rows.v); EXPLAIN r;";
    assert_eq!(run(&sandbox(), script).succeeds().matches("streamed to").count(), 2);
}

#[test]
fn a_failure_in_a_step_names_the_call() {
    let sandbox = sandbox().with("in.txt", &format!("a\t-1\n{}", "a\t1\n".repeat(50_000)));
    for function in ["Combined", "Streamed"] {
        let script = format!("g = GROUP rows BY k;\nr = FOREACH g GENERATE Aggregates@{function}(rows.v); DUMP r;");
        run(&sandbox, &script).ends(6, "a negative number").ends(6, "job.pig:4:24");
    }
}

#[test]
fn a_group_that_is_filtered_out_is_not_aggregated() {
    let script = "g = GROUP rows BY k; g = FILTER g BY MIN(rows.v) > 0;
        r = FOREACH g GENERATE Aggregates@Streamed(rows.v); DUMP r;";
    assert!(run(&sandbox().with("in.txt", "a\t-1\nb\t2\n"), script).succeeds().ends_with(" 2)\n"));
}
