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
    let key = |n: u32| if n % 4 == 0 { n % 4000 } else { n % 2 + 1 };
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
