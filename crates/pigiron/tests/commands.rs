//! The commands of Pig's shell, beyond what the conformance cases show.

use crate::sandbox::{ROWS, Sandbox};

#[test]
fn the_working_folder_is_never_removed_or_moved() {
    for command in ["rmf .", "rm sub/..", "rmf ../work", "rmf ..", "fs -rm -r in.txt ../*", "mv ../work ../moved"] {
        let sandbox = Sandbox::new();
        sandbox.run(command).ends(5, "the working folder");
        assert!(sandbox.has("in.txt"), "{command}");
    }
    Sandbox::new()
        .run_on_rows("STORE rows INTO '.' USING PigStorage(',', '-overwrite true');")
        .ends(6, "the working folder");
    Sandbox::new().with("sub/f", "").run("cd sub\nrmf .").ends(5, "the working folder");
}

#[test]
fn removing_a_link_leaves_what_it_points_to() {
    let sandbox = Sandbox::new().with("real/f", "kept");
    std::os::unix::fs::symlink("real", sandbox.path("link")).unwrap();
    sandbox.run("rmf link/").succeeds();
    assert!(!sandbox.has("link") && sandbox.has("real/f"));
}

#[test]
fn a_copy_goes_through_a_link_or_a_pipe() {
    let sandbox = Sandbox::new().with("real", "old");
    sandbox.run("sh ln -s real link && mkfifo pipe\ncp in.txt link").succeeds();
    assert_eq!(sandbox.read("real"), sandbox.read("in.txt"));

    let pipe = sandbox.path("pipe");
    let reader = std::thread::spawn(|| std::fs::read_to_string(pipe).unwrap());
    sandbox.run("fs -getmerge in.txt pipe\nsh test -p pipe").succeeds();
    assert_eq!(reader.join().unwrap(), sandbox.read("in.txt"));
}

#[test]
fn only_fs_takes_globs() {
    let sandbox = Sandbox::new().with("a.tmp", "").with("b.tmp", "");
    assert_eq!(sandbox.run("rmf *.tmp\nfs -rm *.tmp").succeeds(), "Deleted a.tmp\nDeleted b.tmp\n");
}

#[test]
fn nothing_is_copied_or_moved_into_itself() {
    for command in ["cp in.txt in.txt", "cp in.txt .", "cp d d/e", "mv d d/e", "fs -appendToFile in.txt in.txt"] {
        let sandbox = Sandbox::new().with("d/f", "x");
        sandbox.run(command).ends(5, "itself");
        assert_eq!((sandbox.read("in.txt").len(), sandbox.list("d").len()), (8, 1));
    }
}

#[test]
fn cp_replaces_a_file_but_fs_cp_must_be_forced() {
    let sandbox = Sandbox::new().with("x", "x").with("y", "y").with("z", "z");
    sandbox.run("fs -cp x y").ends(5, "already exists");
    assert_eq!(sandbox.run("fs -cp -f x y\ncat y\ncp z y\ncat y").succeeds(), "xz");
}

#[test]
fn listings_are_laid_out_as_in_pig() {
    let sandbox = Sandbox::new().with("d/f", "x\n").with("d/e/g", "y\n").with("d/.f.crc", "");
    let listed = sandbox.run("pwd\nls d\nfs -du d\nfs -count d\nfs -ls -R -C d").succeeds();
    let count = "           2            2                  4 d";
    let expected = "file:/work\nfile:/work/d/e\t<dir>\nfile:/work/d/f<r 1>\t2\n2  2  d/e\n2  2  d/f\n";
    assert_eq!(listed, format!("{expected}{count}\nd/e\nd/e/g\nd/f\n"));

    let long = sandbox.run("fs -chmod 640 d/f\nfs -ls d").succeeds();
    let lines: Vec<_> = long.lines().collect();
    assert_eq!(lines[0], "Found 2 items");
    assert!(lines[2].starts_with("-rw-r-----   1 ") && lines[2].ends_with(" d/f"), "{long}");
}

#[test]
fn fs_shows_compressed_text_and_the_ends_of_a_file() {
    let sandbox = Sandbox::new().with("long", &("h".repeat(1024) + &"t".repeat(1024)));
    let script = "STORE rows INTO 'z.gz'; STORE rows INTO 'z.bz2';\nfs -text z.*/part*";
    assert_eq!(sandbox.run_on_rows(script).succeeds(), "a\t1\nb\t2\n".repeat(2));
    assert_eq!(sandbox.run("fs -head long\nfs -tail long").succeeds(), sandbox.read("long"));
}

#[test]
fn fs_refuses_what_it_does_not_know() {
    Sandbox::new().run("fs -checksum in.txt").ends(5, "not supported");
    Sandbox::new().run("fs -rm -x in.txt").ends(5, "`-x`");
}

#[test]
fn sh_keeps_the_two_streams_apart() {
    assert_eq!(Sandbox::new().run("sh echo out && echo err >&2").ends(0, "err").stdout, "out\n");
}

#[test]
fn set_reaches_the_statements_above_it() {
    let script =
        "a = FOREACH rows GENERATE ToDate(0L); a = LIMIT a 1; DUMP a; SET pig.datetime.default.tz '+08:00'; DUMP a;";
    let printed = Sandbox::new().run_on_rows(script).succeeds();
    assert_eq!(printed, "(1970-01-01T00:00:00.000Z)\n(1970-01-01T08:00:00.000+08:00)\n");
}

#[test]
fn the_import_list_gives_short_names() {
    let script = "SET udf.import.list 'com.acme:org.apache.pig.piggybank.evaluation.string.';
                  a = FOREACH rows GENERATE Reverse(CONCAT(k, '!')); DUMP a;";
    assert_eq!(Sandbox::new().run_on_rows(script).succeeds(), "(!a)\n(!b)\n");
}

#[test]
fn import_looks_along_the_search_path() {
    let sandbox = Sandbox::new().with("lib/m.pig", "DEFINE read() RETURNS r { $r = LOAD 'in.txt' AS (k); };");
    let ran = sandbox.run_with(&["-Dpig.import.search.path=gone,lib"], "IMPORT 'm.pig'; a = read(); DUMP a;");
    assert_eq!(ran.succeeds(), "(a)\n(b)\n");
}

#[test]
fn an_executed_script_sees_defines_and_can_quit_alone() {
    let sandbox =
        Sandbox::new().with("sub.pig", &format!("{ROWS}a = FOREACH rows GENERATE loud(k); DUMP a; quit; DUMP a;"));
    assert_eq!(sandbox.run("DEFINE loud UPPER();\nexec sub.pig\nsh echo back").succeeds(), "(A)\n(B)\nback\n");
    sandbox.run("exec job.pig").ends(5, "levels deep");
}

#[test]
fn a_jar_is_refused_only_when_its_classes_are_used() {
    let sandbox = Sandbox::new().with("acme.jar", "");
    let (jars, unfetched) =
        ("REGISTER acme.jar; REGISTER /opt/pig/piggybank.jar;", "REGISTER 'ivy://com.acme:tools:1';");
    assert_eq!(sandbox.run_on_rows(&format!("{jars} {unfetched} DUMP rows;")).succeeds(), "(a,1)\n(b,2)\n");
    sandbox.run_on_rows(&format!("{jars} a = FOREACH rows GENERATE com.acme.F(k);")).ends(6, "`com.acme.F`");
    sandbox.run(&format!("{jars} a = LOAD 'in.txt' USING com.acme.L();")).ends(6, "`com.acme.L`");
}

#[test]
fn explain_prints_or_saves_a_plan_and_runs_nothing() {
    let sandbox = Sandbox::new().with("sub.pig", &format!("{ROWS}STORE rows INTO '$to';\nrm in.txt"));
    let plan = sandbox.run_on_rows("EXPLAIN rows;").succeeds();
    assert!(plan.contains("in.txt"), "{plan}");
    assert_eq!(sandbox.run_on_rows("EXPLAIN -out plan.txt rows;").succeeds(), "");
    assert_eq!(sandbox.read("plan.txt"), plan);
    assert_eq!(sandbox.run("EXPLAIN -script sub.pig -param to=out").succeeds(), plan);
    assert!(sandbox.has("in.txt") && !sandbox.has("out"));
}

#[test]
fn switching_off_a_rewrite_changes_the_plan() {
    let plan =
        |options| Sandbox::new().run_with(options, &format!("{ROWS}a = FOREACH rows GENERATE 20 + 22; EXPLAIN a;"));
    assert!(
        plan(&[]).succeeds().contains("20 + 22") != plan(&["-t", "constantcalculator"]).succeeds().contains("20 + 22")
    );
}

#[test]
fn aliases_and_history_list_what_came_before() {
    let listed = Sandbox::new().run("b = LOAD 'x';\na = LIMIT b 1;\naliases\nhistory").succeeds();
    assert_eq!(listed, "aliases: [a, b]\n1   b = LOAD 'x';\n2   a = LIMIT b 1;\n");
}

#[test]
fn grunts_sql_is_refused_by_name() {
    Sandbox::new().run("sql show tables;").ends(6, "`sql`, which needs HCatalog");
}

#[test]
fn a_relation_in_parentheses_has_its_number_only_in_schemas() {
    let sandbox = Sandbox::new();
    let grouped = sandbox.run_on_rows("g = GROUP (DISTINCT rows) BY k; DESCRIBE g; EXPLAIN g;").succeeds();
    let (schema, plan) = grouped.split_once('\n').unwrap();
    assert!(schema.contains(",1-1: {") && plan.contains(" as inline") && !plan.contains("1-1"), "{grouped}");
    for (statement, message) in [
        ("x = FOREACH (JOIN rows BY k, (LIMIT rows 1) BY k) GENERATE z;", "the JOIN in parentheses has no field `z`"),
        ("x = FOREACH (CROSS rows, (LIMIT rows 1)) GENERATE k;", "give that an alias, or use a position"),
        ("x = JOIN rows BY k LEFT, (LOAD 'in.txt') BY $0;", "needs a schema for the LOAD in parentheses"),
        ("x = FOREACH (GROUP (LIMIT rows 1) ALL) GENERATE $1.z;", "the bag of the relation in parentheses has no"),
    ] {
        sandbox.run_on_rows(statement).ends(6, message);
    }
}
