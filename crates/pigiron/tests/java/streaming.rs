//! A STREAM whose format is a user's class.

use super::support::compiled;
use crate::sandbox::Sandbox;

#[test]
fn a_class_writes_and_reads_the_lines_of_a_command() {
    let sandbox = Sandbox::new().with_jar("streaming.jar", &compiled("streaming"));
    let run = |command: &str, rest: &str| {
        sandbox.run_on_rows(&format!(
            "REGISTER streaming.jar; DEFINE format streaming.Backwards('/');
             DEFINE c `{command}` INPUT(stdin USING format) OUTPUT(stdout USING format); s = STREAM rows THROUGH c {rest}"
        ))
    };
    let both = "AS (n:long, text, none); DUMP s; s = STREAM rows THROUGH c; DUMP s;";
    assert_eq!(run("tr a-z A-Z", both).succeeds(), "(1,1/A,)\n(2,2/B,)\n(1,1/A)\n(2,2/B)\n");
    run("sed s/2.b/bad/", "; DUMP s;").ends(6, "failed on line 2 of the output of `sed").ends(6, "a bad line");

    let script = "DEFINE c `cat` INPUT(stdin USING org.apache.pig.impl.io.InterStorage); s = STREAM rows THROUGH c;";
    sandbox.run_on_rows(script).ends(6, "does not implement org.apache.pig.PigToStream");
}
