//! A GROUP moves below a join only if the data shows that the join is a lookup, and never changes a row.

use crate::sandbox::Sandbox;

const TABLES: &str = "\
sales = LOAD 'sales.txt' AS (amount:int, shop:int);
shops = LOAD 'shops.txt' AS (id:int, name:chararray, town:int);
towns = LOAD 'towns.txt' AS (code:int, label:chararray);
";
const SHOPS: &str = "1\tann\t10\n2\tbo\t10\n3\tcy\t20\n4\tdi\t30\n9\tidle\t20\n\tnowhere\t10\n";

/// Whether the rewrite was applied.
#[track_caller]
fn is_moved(shops: &str, script: &str) -> bool {
    let shop = |n: usize| if n.is_multiple_of(11) { String::new() } else { (n % 6).to_string() };
    let sales: String = (0..300).map(|n| format!("{n}\t{}\n", shop(n))).collect();
    let sandbox = Sandbox::new().with("sales.txt", &sales).with("shops.txt", shops).with("towns.txt", "10\tx\n20\ty\n");
    let rows = |options: &[&str]| {
        let shown = sandbox.run_with(options, &format!("{TABLES}{script} DUMP out;")).succeeds();
        let mut lines: Vec<_> = shown.lines().map(str::to_owned).collect();
        lines.sort_unstable();
        lines
    };
    assert!(!rows(&[]).is_empty());
    assert_eq!(rows(&[]), rows(&["-t", "All"]));
    sandbox.run(&format!("{TABLES}{script} EXPLAIN ANALYZE out;")).succeeds().contains("GroupBeforeJoin")
}

#[test]
fn a_group_and_its_filter_run_before_a_chain_of_lookups() {
    let script = "j = JOIN (JOIN sales BY shop, shops BY id) BY town, towns BY code;
        sums = FOREACH (GROUP j BY (id, name, label)) GENERATE FLATTEN(group), SUM(j.amount) AS total, COUNT(j);
        out = FILTER sums BY total > 6700;";
    assert!(is_moved(SHOPS, script));
    assert!(!is_moved(&format!("{SHOPS}2\tbo\t10\n"), script));
}

#[test]
fn a_group_stays_if_its_keys_lack_the_join_key_or_it_aggregates_both_sides() {
    for (key, aggregate) in [("town", "SUM(j.amount)"), ("id", "SUM(j.amount), MAX(j.town)")] {
        let script = format!(
            "j = JOIN sales BY shop, shops BY id; out = FOREACH (GROUP j BY {key}) GENERATE group, {aggregate};"
        );
        assert!(!is_moved(SHOPS, &script));
    }
}

#[test]
fn an_unmatched_row_of_an_outer_join_is_a_group_of_one() {
    for join in ["shops BY id LEFT, sales BY shop", "sales BY shop RIGHT, shops BY id"] {
        let script = format!(
            "j = JOIN {join};
            out = FOREACH (GROUP j BY (id, name)) {{
                none = FILTER j BY amount IS NULL;
                GENERATE group, COUNT_STAR(j), COUNT(j.amount), MAX(j.amount), COUNT_STAR(none);
            }};"
        );
        assert!(is_moved(SHOPS, &script));
        assert!(!is_moved(&format!("{SHOPS}\tnowhere\t20\n"), &script));
    }
}

#[test]
fn an_aggregate_beside_a_flatten_runs_before_a_lookup() {
    let script = "j = JOIN sales BY shop, shops BY id;
        beside = FOREACH (GROUP j BY id) GENERATE FLATTEN(j), MAX(j.amount) AS most;
        out = FILTER beside BY amount == most AND town == 10;";
    assert!(is_moved(SHOPS, script));
    assert!(!is_moved(&format!("{SHOPS}2\tboa\t10\n"), script));
}
