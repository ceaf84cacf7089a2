//! `pigiron test`.

use crate::sandbox::{Ran, Sandbox};

const SCRIPT: &str = "\
rmf in.txt;
sh touch ran;
visits = LOAD 'hbase://visits' USING org.apache.pig.backend.hadoop.hbase.HBaseStorage('c:*') AS (user:chararray, n:int);
visits = FILTER visits BY n > $least;
plans = LOAD 'absent' AS (user:chararray, tags:map[int]);
joined = JOIN visits BY user, plans BY user;
grouped = GROUP joined BY visits::user;
totals = FOREACH grouped GENERATE group, SUM(joined.n);
SPLIT totals INTO large IF $1 > 10, small OTHERWISE;
ranked = ORDER large BY $1 DESC;
ASSERT small BY $1 > 0, 'it must be positive';
STORE ranked INTO 'out';
DUMP ranked;
";

/// Runs one test of [`SCRIPT`], from outside its folder.
fn test(body: &str) -> Ran {
    let suite = format!("script = 'job.pig'\n[[test]]\nname = 'it'\nparameters.least = 1\n{body}");
    let sandbox = Sandbox::new().with("a/job.pig", SCRIPT).with("a/in.txt", "").with("a/job.test.toml", &suite);
    let ran = sandbox.pigiron(&["test"]);
    assert_eq!(sandbox.list("a"), ["in.txt", "job.pig", "job.test.toml"]);
    ran
}

#[track_caller]
fn passes(body: &str) {
    assert_eq!(
        test(&format!("given.visits = []\n{body}")).succeeds(),
        "ok      a/job.test.toml: it\n\n1 passed, 0 failed\n"
    );
}

#[track_caller]
fn fails(body: &str, mention: &str) {
    let ran = test(body).ends(2, "");
    assert!(ran.stdout.contains(mention) && ran.stdout.ends_with("0 passed, 1 failed\n"), "{}", ran.stdout);
}

#[test]
fn given_rows_replace_the_first_definition_and_its_loader() {
    let ran = test(
        r#"given.visits = ["a\t1", "a\t20", ["b, \tc", 3], ["", 4]]
           given.plans = [["a", "[x#1]"]]
           expect.visits = ["(,4)", "(a,20)", "(b, \tc,3)"]
           expect.joined = ["(a,20,a,[x#1])"]
           expect.ranked = ["(a,20)"]
           expect.small = []"#,
    );
    assert!(ran.succeeds().ends_with("1 passed, 0 failed\n"));
}

#[test]
fn any_alias_can_be_replaced_and_keeps_its_schema() {
    passes("given.joined = [['a', 7, 'a', ''], ['a', 8, 'a', '']]\nexpect.totals = ['(a,15)']");
    passes("given.grouped = [['a', '{(a,7,a,[x#1]),(a,8,a,[y#2])}']]\nexpect.totals = ['(a,15)']");
    passes("given.totals = [['a', 11], ['b', 100]]\nexpect.ranked = ['(b,100)', '(a,11)']\nordered = true");
    passes("given.large = [['a', 2], ['b', 10]]\nexpect.ranked = ['(b,10)', '(a,2)']\nordered = true");
    passes(
        "given.large = [['a', 2], ['b', 10]]\nschema.large = 'k, n:chararray'\nexpect.ranked = ['(a,2)', '(b,10)']\nordered = true",
    );
}

#[test]
fn an_alias_can_be_expected_to_fail() {
    passes("given.totals = [['a', -1]]\nfails.small = 'must be positive'");
    fails("given.visits = []\ngiven.totals = [['a', 1]]\nfails.small = 'positive'", "does not fail");
}

#[test]
fn a_failure_shows_the_rows_that_differ_and_the_warnings() {
    let given = "given.visits = [['a', 2], ['a', 2], ['b', 3], ['c', 'many']]\n";
    let rows =
        "`visits` has other rows:\n      missing     (c,9)\n      unexpected  (a,2)\n    warning: 1 value of `n`";
    fails(&format!("{given}expect.visits = ['(a,2)', '(b,3)', '(c,9)']"), rows);
    fails(&format!("{given}expect.visits = ['(b,3)', '(a,2)', '(a,2)']\nordered = true"), "row 1 is (a,2), not (b,3)");
}

#[test]
fn a_mistake_in_a_test_fails_it() {
    fails("given.visits = []", "asserts nothing");
    fails("given.visits = []\ngiven.plan = []\nexpect.visits = []", "did you mean `plans`?");
    fails("given.visits = []\nexpect.visit = []", "there is no relation `visit`");
    fails("given.visits = [['a']]\nexpect.visits = []", "row 1 for `visits` has 1 of 2 fields");
    fails("given.visits = [[\"a\\nb\", 1]]\nexpect.visits = []", "line break");
    fails("given.visits = []\nschema.visits = 'a:b:c'\nexpect.visits = []", "in the schema `a:b:c`");
    test("expected.visits = []").ends(5, "unknown field `expected`");
}
