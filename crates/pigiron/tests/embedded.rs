//! Python drivers. One module serves both Pythons, so most of these use CPython, which starts sooner.

use crate::sandbox::{Ran, Sandbox, repository};

const ON_CPYTHON: &str = "-Dpigiron.jython=cpython";

const COPY: &str = r#"import sys
from org.apache.pig.scripting import *
copy = Pig.compile("rows = LOAD '$input' AS (k, v:int); STORE rows INTO '$output';")
"#;

fn drive(sandbox: &Sandbox, options: &[&str], driver: &str) -> Ran {
    sandbox.write("driver.py", &format!("{COPY}{driver}"));
    sandbox.pigiron(&[&[ON_CPYTHON], options, &["driver.py", "one", "-two"]].concat())
}

#[test]
fn pagerank_converges() {
    let (sandbox, examples) = (Sandbox::new().with_pig(), repository().join("examples"));
    let [driver, links] = ["pagerank.py", "links.tsv"].map(|name| examples.join(name).display().to_string());
    let ranks = sandbox.pigiron(&[&driver, &links, "ranks"]).succeeds();
    assert_eq!(ranks, "/home 1.04\n/docs 0.82\n/blog 0.44\n/pricing 0.44\n/about 0.34\nDeleted ranks.rounds\n");
    assert_eq!(sandbox.list(""), ["in.txt", "ranks"]);
}

#[test]
fn by_default_a_driver_and_its_functions_are_python_2() {
    let driver = r#"# coding: utf-8
import org.apache.pig.scripting.Pig as Other
from org.apache.pig.scripting import *
from org.apache.pig.tools.pigstats import PigStats
from java.util import Properties

@outputSchema('n:int')
def half(n):
    return n / 2

if __name__ == '__main__':
    properties, word = Properties(), 'café'
    properties.put('pig.default.store.func', "PigStorage(',')")
    script = Pig.compile("a = FOREACH (LOAD 'in.txt' AS (k, v:int)) GENERATE '$word', half(v); STORE a INTO 'out';")
    rows = script.bind().runSingle(properties).result('a').iterator()
    while rows.hasNext():
        print rows.next(), 7 / 2, Other is Pig
    Pig.compile('DUMP nothing;').bind().run()
"#;
    let sandbox = Sandbox::new().with_pig().with("driver.py", driver);
    let ran = sandbox.pigiron(&["driver.py"]).ends(6, "File \"driver.py\", line 18");
    assert_eq!(ran.stdout, "(café,0) 3 True\n(café,1) 3 True\n");
    assert_eq!(sandbox.stored("out"), "café,0\ncafé,1\n");
}

#[test]
fn a_result_describes_its_outputs_and_reads_them_back() {
    let driver = r#"
stats = copy.bind({"input": "in.txt", "output": "out[1]"}).runSingle()
print(sys.argv, stats.isSuccessful(), stats.returnCode, stats.getErrorMessage(), stats.result("other"))
print(stats.getOutputLocations(), stats.getOutputAlias("out[1]"), stats.getNumberRecords("a/out[1]"))
rows = stats.result("rows").iterator()
first = rows.next()
print(first, first.size(), first.get(0).get(), first.toDelimitedString("|"), list(rows), rows.hasNext())
"#;
    let printed = "['driver.py', 'one', '-two'] True 0 None None\n['file:/work/out[1]'] rows 2\n\
                   (a,1) 2 b'a' a|1 [(b,2)] False\n";
    assert_eq!(drive(&Sandbox::new(), &[], driver).succeeds(), printed);
}

#[test]
fn typed_outputs_give_typed_values() {
    let driver = r#"
script = """a = LIMIT (LOAD 'in.txt') 1;
            b = FOREACH a GENERATE 1, 2.5, 'é', true, (int)null, ['k'#3], {(4)};
            STORE b INTO 'out' USING BinStorage();"""
row = Pig.compile(script).bind().runSingle().result("b").iterator().next()
print(row.getAll(), row.get(6).iterator().next().get(0) + 1)
"#;
    assert_eq!(drive(&Sandbox::new(), &[], driver).succeeds(), "[1, 2.5, 'é', True, None, {'k': 3}, {(4)}] 5\n");
}

#[test]
fn variables_come_from_the_caller_and_give_way_to_options() {
    let driver = r#"
shown = Pig.compile("""%default last 9
a = LIMIT (LOAD 'in.txt') 1; b = FOREACH a GENERATE '$text', '$quoted', $n, $last; DUMP b;""")
text, n = "two words, $0 and $n", 1
def show():
    quoted = "'x y'"
    shown.bind().run()
print("first")
show()
"#;
    assert_eq!(drive(&Sandbox::new(), &["-p", "n=7"], driver).succeeds(), "first\n(two words, $0 and $n,x y,7,9)\n");
}

#[test]
fn settings_and_functions_last_but_aliases_and_macros_do_not() {
    let sandbox = Sandbox::new().with("udfs.py", "@outputSchema('n:int')\ndef twice(n):\n    return 2 * n\n");
    sandbox.write("more.properties", "pig.default.store.func=PigStorage(';')\n");
    sandbox.write(
        "each.pig",
        "DEFINE keep(a) RETURNS b { $b = FILTER $a BY v > 1; };
         rows = LOAD 'in.txt' AS (k, v:int); rows = keep(rows);
         a = FOREACH rows GENERATE loud(k), my.twice(v), own(v); STORE a INTO '$output';",
    );
    let driver = r#"
@outputSchema("m:int")
def own(n):
    return -n

if __name__ == "__main__":
    Pig.registerUDF("udfs.py", "my")
    Pig.define("loud", "UPPER()")
    Pig.set("default_parallel", 1)
    Pig.compileFromFile("each.pig").bind([{"output": "a"}, {"output": "b"}]).run("more.properties")
    Pig.compile("DUMP rows;").bind().runSingle()
"#;
    let ran = drive(&sandbox, &[], driver).ends(6, "there is no relation `rows`");
    assert!(ran.stderr.contains("driver.py\", line 14") && !ran.stderr.contains("pigiron_driver/"), "{ran:?}");
    assert_eq!([sandbox.stored("a"), sandbox.stored("b")], ["B;4;-2\n"; 2]);
}

#[test]
fn illustrate_shows_rows_and_stores_nothing() {
    let sandbox = Sandbox::new();
    let shown = drive(&sandbox, &[], "copy.bind({'input': 'in.txt', 'output': 'out'}).illustrate()").succeeds();
    assert!(shown.contains("realism 1.00, completeness 1.00") && !sandbox.has("out"), "{shown}");
}

#[test]
fn describe_and_explain_run_nothing() {
    let sandbox = Sandbox::new();
    let driver = "bound = copy.bind({'input': 'in.txt', 'output': 'out'})\nbound.describe('rows')\nbound.explain()";
    let printed = drive(&sandbox, &[], driver).succeeds();
    assert!(printed.starts_with("rows: {k: bytearray,v: int}\n") && printed.contains("Load 'in.txt'"), "{printed}");
    assert!(!sandbox.has("out"));
}

#[test]
fn file_commands_give_a_status() {
    let driver = "print([Pig.fs(it) for it in ['test -e a', 'mkdir a', '-test -d a', 'rmr gone']])";
    let ran = drive(&Sandbox::new(), &[], driver).ends(0, "gone");
    assert_eq!((ran.stdout.as_str(), ran.stderr.matches("error").count()), ("[1, 0, 0, 1]\n", 1));
}

#[test]
fn the_exit_status_is_pigs() {
    let (good, bad) = ("{'input': 'in.txt', 'output': 'a'}", "{'input': 'gone', 'output': 'b'}");
    let drivers = [
        (format!("assert 'gone' in copy.bind({bad}).runSingle().getErrorMessage()"), 2, "gone"),
        (format!("assert [s.isSuccessful() for s in copy.bind([{good}, {good}]).run()] == [True, False]"), 3, "exists"),
        (format!("copy.bind([{good}, {bad}]).runSingle()"), 6, "call `run`"),
        (format!("copy.bind({good}).run(); sys.exit(0)"), 0, ""),
        ("try: copy.bind({}).run()\nexcept IOError: pass".into(), 0, "`$input` is not defined"),
        ("sys.exit(9)".into(), 6, "sys.exit(9)"),
        ("print 'old'".into(), 6, "SyntaxError"),
        ("import os; os.kill(os.getpid(), 9)".into(), 6, "the driver was killed by signal 9"),
        ("Pig.sql('show tables')".into(), 6, "`Pig.sql`"),
    ];
    for (driver, status, mention) in drivers {
        drive(&Sandbox::new(), &[], &driver).ends(status, mention);
    }
}

#[test]
fn a_driver_is_known_by_an_option_its_first_line_or_its_name() {
    let sandbox =
        Sandbox::new().with("plain", "print(1)").with("marked", "#!/usr/bin/python\nprint(2)").with("a.js", "");
    assert_eq!(sandbox.pigiron(&[ON_CPYTHON, "-embedded", "jython", "plain"]).succeeds(), "1\n");
    assert_eq!(sandbox.pigiron(&[ON_CPYTHON, "marked"]).succeeds(), "2\n");
    sandbox.pigiron(&["a.js"]).ends(6, "Pig Latin embedded in JavaScript");
    sandbox.pigiron(&["-check", "marked"]).ends(4, "Python driver");
}
