//! Jobs whose rows do not fit give what they would in memory.

use crate::sandbox::Sandbox;

const TIGHT: &[&str] = &["--memory-limit", "64M", "-Dpigiron.protobuf=true"];
const ALWAYS: &[&str] = &["-Dpigiron.spill.bytes=0", "-Dpigiron.batch.rows=16", "-Dpigiron.split.bytes=999"];

/// About 40 MB, with one key in all but every thousandth row.
fn one_hot_key() -> Sandbox {
    let rows =
        (0..40_000_u64).map(|n| format!("{}\t{}\t{n:0>1000}\n", u64::from(n % 1000 == 0) * n, n * 7919 % 40_000));
    Sandbox::new().with("t.txt", &rows.collect::<String>())
}
const HOT: &str = "t = LOAD 't.txt' AS (k:int, v:int, text:chararray); g = GROUP t BY k;";

#[test]
fn a_join_whose_side_fits_but_whose_table_does_not_falls_over_too() {
    let sandbox = Sandbox::new().with("n.txt", &(0..450_000).map(|n| format!("{n}\n")).collect::<String>());
    let script = "a = LOAD 'n.txt' AS (k:chararray); b = LOAD 'n.txt' AS (k:chararray); j = JOIN a BY k FULL, b BY k;
        c = FOREACH (GROUP j ALL) GENERATE COUNT(j.$0), COUNT(j.$1); DUMP c;";
    assert_eq!(sandbox.run_with(TIGHT, script).succeeds(), "(450000,450000)\n");
}

#[test]
fn a_join_whose_kept_side_does_not_fit_falls_over_to_disk() {
    let rows = |step: usize| (0..30_000).map(|n| format!("{}\t{n:0>700}\n", n * step)).collect::<String>();
    let sandbox = Sandbox::new().with("l.txt", &rows(2)).with("r.txt", &rows(3));
    let script = "l = LOAD 'l.txt' AS (k:int, v:chararray); r = LOAD 'r.txt' AS (k:int, w:chararray);
        j = JOIN l BY k FULL, r BY k; g = GROUP j ALL; o = FOREACH g GENERATE COUNT_STAR(j), COUNT(j.v), SIZE(MAX(j.w));
        DUMP o;";
    assert_eq!(sandbox.run_with(TIGHT, script).succeeds(), "(50000,30000,700)\n");
}

#[test]
fn an_aggregation_and_a_sort_spill_through_several_levels() {
    let rows: String = (0..60_000_u64).map(|n| format!("{}\n", n * 7919 % 30_000)).collect();
    let script = "t = LOAD 't.txt' AS (k:long); c = FOREACH (GROUP t BY k) GENERATE group, COUNT(t);
        s = ORDER c BY group DESC; DUMP s; l = LIMIT s 500; DUMP l;";
    let tight = ["-Dpigiron.spill.bytes=20000", "-Dpigiron.batch.rows=64", "-Dpigiron.split.bytes=100000"];
    let expected: String = (0..30_000).rev().chain((29_500..30_000).rev()).map(|key| format!("({key},2)\n")).collect();
    assert!(Sandbox::new().with("t.txt", &rows).run_with(&tight, script).succeeds() == expected);
}

#[test]
fn a_bag_larger_than_memory_is_sorted_and_flattened() {
    let script = "o = FOREACH g { s = ORDER t BY v DESC; GENERATE group, COUNT(t), FLATTEN(s.(v, text)); };
        hot = FOREACH (FILTER o BY group + v >= 0) GENERATE $0, $1, v, SIZE(text); DUMP hot;";
    let shown = one_hot_key().run_with(TIGHT, &format!("{HOT}{script}")).succeeds();
    let hot: Vec<_> = shown.lines().filter(|line| line.starts_with("(0,")).collect();
    let expected = (0..40_000).rev().filter(|v| v % 1000 != 0 || *v == 0).map(|v| format!("(0,39961,{v},1000)"));
    assert!(hot == expected.collect::<Vec<_>>() && shown.lines().count() == 40_000);
}

#[test]
fn a_bag_that_is_needed_whole_and_cannot_fit_is_named() {
    let sandbox = one_hot_key();
    sandbox.run_with(TIGHT, &format!("{HOT} STORE g INTO 'out';")).ends(2, "the bag of `g` for the key `0` takes 39.");
    assert!(!sandbox.has("out"));
}

#[test]
fn unnested_blocks_give_the_same_rows_in_the_same_order_within_a_group() {
    let key = |n: usize| if n.is_multiple_of(9) { String::new() } else { (n % 4).to_string() };
    let rows: String = (0..200).map(|n| format!("{}\t{}\tw{}\n", key(n), n * 37 % 200, n % 7)).collect();
    let sandbox = Sandbox::new().with("t.txt", &rows);
    let blocks = [
        "(GROUP t BY k) { s = ORDER t BY w DESC, v; GENERATE group, MAX(t.v), FLATTEN(s); }",
        "(GROUP t BY k) { d = DISTINCT t.w; e = DISTINCT t.v; GENERATE group, COUNT(e), FLATTEN(d); }",
        "(GROUP t BY k) { f = FILTER t BY v > 197; s = ORDER f BY v; l = LIMIT s 200000; GENERATE group, SUM(l.v), COUNT(l), l; }",
        "(GROUP t ALL) { s = ORDER t BY w; d = DISTINCT s.(w, k); l = LIMIT d 9; GENERATE group, FLATTEN(l); }",
        "(GROUP t ALL) { s = ORDER t BY v; GENERATE group, FLATTEN(TOBAG('p', 'q')), FLATTEN(s.v); }",
        "(GROUP o BY k) { f = FILTER o BY w != 'w1'; GENERATE group, FLATTEN(f.v); }",
    ];
    for block in blocks {
        let script = |command| {
            format!(
                "t = LOAD 't.txt' AS (k:int, v:int, w:chararray); o = ORDER t BY v; out = FOREACH {block}; {command} out;"
            )
        };
        let by_group = |options: &[&str]| {
            let mut lines: Vec<_> =
                sandbox.run_with(options, &script("DUMP")).succeeds().lines().map(str::to_owned).collect();
            lines.sort_by_key(|line| line.split(',').next().map(str::to_owned));
            lines
        };
        assert_eq!(by_group(ALWAYS), by_group(&[]), "{block}");
        assert!(sandbox.run_with(ALWAYS, &script("EXPLAIN ANALYZE")).succeeds().contains("UnnestBags"), "{block}");
    }
}

#[test]
fn a_cross_runs_from_disk() {
    let rows: String = (1..=90).map(|n| format!("{n}\n")).collect();
    let script =
        "a = LOAD 't.txt' AS (x:long); b = LOAD 't.txt' AS (y:long); p = FOREACH (CROSS a, b) GENERATE x * y AS z;
        out = FOREACH (GROUP p ALL) GENERATE COUNT(p), SUM(p.z); DUMP out;";
    assert_eq!(
        Sandbox::new().with("t.txt", &rows).run_with(ALWAYS, script).succeeds(),
        format!("(8100,{})\n", 4095 * 4095)
    );
}

#[test]
fn a_nested_block_does_not_fail_on_a_group_that_was_dropped() {
    let sandbox = Sandbox::new().with("t.txt", "1\t2020-01-02\n1\t2019-01-01\n2\tjunk\n");
    let script = "t = LOAD 't.txt' AS (k:int, s:chararray); g = FILTER (GROUP t BY k) BY COUNT(t) > 1;
        r = FOREACH g { p = FOREACH t GENERATE GetYear(ToDate(s)) AS y; o = ORDER p BY y; GENERATE FLATTEN(o); }; DUMP r;";
    assert_eq!(sandbox.run_with(ALWAYS, script).succeeds(), "(2019)\n(2020)\n");
}

#[test]
fn the_first_rows_of_a_join_have_their_own_texts_whether_short_or_long() {
    for width in [30, 3000] {
        let count = 6_000_000 / width.max(100);
        let texts: String = (0..count).map(|n| format!("{n}\t{n:0>width$}\n")).collect();
        let picks: String = (0..600_000_u64).map(|n| format!("{}\t{n}\n", n * 7919 % (count as u64 * 40))).collect();
        let script = "t = LOAD 't.txt' AS (k:long, text:chararray); p = LOAD 'p.txt' AS (k:long, n:long);
            j = JOIN p BY k, t BY k; best = LIMIT (ORDER j BY text DESC, n) 100; o = FOREACH best GENERATE n, text; DUMP o;";
        let matches = (0..600_000_u64).map(|n| (n * 7919 % (count as u64 * 40), n));
        let mut best: Vec<_> = matches.filter(|&(key, _)| key < count as u64).collect();
        best.sort_by_key(|&(key, n)| (std::cmp::Reverse(key), n));
        let expected: String = best[..100].iter().map(|(key, n)| format!("({n},{key:0>width$})\n")).collect();
        let sandbox = Sandbox::new().with("t.txt", &texts).with("p.txt", &picks);
        assert!(sandbox.run_with(&["--memory-limit", "128M"], script).succeeds() == expected);
    }
}

/// With nulls, ties, and values that encodings order differently. Only `n` is unique.
fn hard_to_sort() -> Sandbox {
    let field = |n: usize, values: &[&'static str]| values[n * 7919 % 101 % values.len()];
    let row = |n: usize| {
        let number = field(n, &["", "NaN", "-0.0", "0.0", "1.5", "-Infinity", "2"]);
        format!(
            "{}\t{number}\t{}\t{n}\n",
            field(n / 3, &["", "a", "é", "\u{FFFD}", "😀", "a long enough text"]),
            n % 11
        )
    };
    Sandbox::new().with("t.txt", &(0..3000).map(row).collect::<String>())
}
const HARD_TO_SORT: &str = "t = LOAD 't.txt' AS (s:chararray, d:double, i:int, n:int);";
const ORDERS: [&str; 5] = ["s, d, n", "s DESC, d DESC, n", "d DESC, i, n DESC", "d, s DESC, n", "n DESC"];

#[test]
fn ranges_that_are_merged_from_runs_are_those_of_a_sort_in_memory() {
    let sandbox = hard_to_sort();
    let orders = ORDERS.map(|keys| format!("o = ORDER t BY {keys};"));
    let tied = ["s", "d DESC"].map(|key| format!("o = FOREACH (ORDER t BY {key}) GENERATE {};", &key[..1]));
    for order in orders.iter().chain(&tied) {
        let script = format!("{HARD_TO_SORT} {order} DUMP o;");
        let whole = sandbox.run_with(&[], &script).succeeds();
        // The first leaves runs of several levels on disk, and the second one in memory for each thread.
        for (spill, threads) in [(9000, 2), (300_000, 5)] {
            let settings = [format!("-Dpigiron.spill.bytes={spill}"), format!("-Dpigiron.threads={threads}")];
            let options = [&ALWAYS[1..], &[&settings[0], &settings[1]]].concat();
            assert!(sandbox.run_with(&options, &script).succeeds() == whole, "{order} with {settings:?}");
        }
    }
}

#[test]
fn the_first_rows_are_those_of_a_whole_sort() {
    let sandbox = hard_to_sort();
    for keys in ORDERS {
        let sorted = format!("{HARD_TO_SORT} o = ORDER t BY {keys};");
        let whole = sandbox.run_with(&[], &format!("{sorted} DUMP o;")).succeeds();
        for count in [1, 7, 40] {
            let first = sandbox.run_with(&ALWAYS[1..], &format!("{sorted} l = LIMIT o {count}; DUMP l;")).succeeds();
            assert!(first.lines().eq(whole.lines().take(count)), "{keys}: {first}");
        }
    }
}
