//! Functions in the languages of the JVM. The conformance suite has more for Jython.

use crate::sandbox::{Ran, Sandbox};

fn run(file: &str, source: &str, language: &str, script: &str) -> Ran {
    let sandbox = Sandbox::new().with_pig().with(file, source).with("helper.py", "def twice(n):\n    return 2 * n\n");
    sandbox.run_on_rows(&format!("REGISTER '{file}' USING {language} AS my;\n{script}"))
}

#[test]
fn jython_imports_modules_and_java_classes() {
    let source = "import helper, json\nfrom pig_util import outputSchema\nfrom java.util import TreeSet\nfrom org.joda.time import DateTime\n\
        @outputSchema('s:chararray')\n\
        def show(k, v):\n    print 'saw', k\n    \
        return json.dumps([TreeSet([k]).first(), helper.twice(v), DateTime(0).getYear(), 7 / 2])\n";
    let ran = run("f.py", source, "jython", "r = FOREACH rows GENERATE my.show(k, v); DUMP r;");
    assert_eq!(
        (ran.stdout.as_str(), ran.stderr.as_str()),
        ("([\"a\", 2, 1970, 3])\n([\"b\", 4, 1970, 3])\n", "saw a\nsaw b\n")
    );
}

#[test]
fn a_jython_traceback_has_the_line_and_the_row() {
    let source = "@outputSchema('n:int')\ndef f(v):\n    return 1 / (v - 2)\n";
    let ran = run("f.py", source, "jython", "r = FOREACH rows GENERATE my.f(v); DUMP r;");
    ["f.py\", line 3, in f", "ZeroDivisionError", "job.pig:3:27", "v = 2"].iter().fold(ran, |ran, it| ran.ends(6, it));
}

#[test]
fn javascript_runs_in_pigs_engine() {
    let source = "label.outputSchema = 'label:chararray';\nfunction label(k, v) { return k + '=' + (v * 2); }\n";
    let ran = run("f.js", source, "javascript", "r = FOREACH rows GENERATE my.label(k, v); DESCRIBE r; DUMP r;");
    assert_eq!(ran.succeeds(), "r: {label: chararray}\n(a=2)\n(b=4)\n");
}

#[test]
fn groovy_runs_in_pigs_engine() {
    let source = "import org.apache.pig.builtin.OutputSchema\nclass F {\n\
        @OutputSchema('square:long') static long square(int v) { v * v }\n}\n";
    let ran = run("F.groovy", source, "groovy", "r = FOREACH rows GENERATE my.square(v); DESCRIBE r; DUMP r;");
    assert_eq!(ran.succeeds(), "r: {square: long}\n(1)\n(4)\n");
}
