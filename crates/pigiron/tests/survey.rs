//! `pigiron check`.

use std::net::TcpListener;

use serde_json::{Value, json};

use crate::sandbox::{ROWS, Sandbox};

/// The status of `old/job.pig`, then `kind what` for each need and problem, and then how much is not checked.
fn findings(sandbox: &Sandbox, script: &str) -> Vec<String> {
    sandbox.write("old/job.pig", script);
    let ran = sandbox.pigiron(&["check", "old/job.pig", "--json"]);
    let entry = &serde_json::from_str::<Value>(&ran.stdout).unwrap_or_else(|_| panic!("{ran:#?}"))[0];
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let found = ["needs", "problems"].into_iter().flat_map(|list| entry[list].as_array().unwrap());
    let found = found.map(|finding| format!("{} {}", text(&finding["kind"]), text(&finding["what"])));
    let unchecked = (entry["unchecked"] != 0).then(|| format!("unchecked {}", entry["unchecked"]));
    [text(&entry["status"])].into_iter().chain(found).chain(unchecked).collect()
}

#[track_caller]
fn check(script: &str, expected: &[&str]) {
    assert_eq!(findings(&Sandbox::new(), script), expected);
}

#[test]
fn nothing_runs_and_no_server_is_contacted() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let remote = format!("hdfs://{}", server.local_addr().unwrap());
    let sandbox = Sandbox::new().with("udfs.py", "open('ran', 'w')").with("old/inner.pig", "%declare b `touch ran2`\n");
    let script = format!(
        "%declare day `touch ran`\nsh touch ran;\nrmf in.txt;\nfs -mkdir made;\nexec inner.pig;\n\
         REGISTER 'udfs.py' USING python AS my;\nREGISTER '{remote}/a.jar';\n{ROWS}\
         far = LOAD '{remote}/logs' USING OrcStorage();\nb = FOREACH rows GENERATE my.f(k);\n\
         c = STREAM rows THROUGH `touch ran3`;\nSTORE c INTO 'out';\nDUMP c;\nILLUSTRATE c;\nEXPLAIN ANALYZE c;\n\
         d = MAPREDUCE 'job.jar' STORE rows INTO 'i' LOAD 'o' AS (x);\nDUMP d;"
    );
    let expected = ["needs", "python udfs.py", "command touch ran", "command touch ran3", "command touch ran2"];
    let expected = [&expected[..], &["hadoop job.jar"]].concat();
    let storage = format!("storage {remote}");
    assert_eq!(findings(&sandbox, &script), [&expected[..], &[&storage, "unchecked 1"]].concat());
    assert_eq!(sandbox.list(""), ["in.txt", "old", "udfs.py"]);
    server.set_nonblocking(true).unwrap();
    assert!(server.accept().is_err());
}

#[test]
fn every_missing_parameter_is_named_and_the_rest_is_still_checked() {
    let script = "%default n 3\na = LOAD '$in/${day}' AS (k, v:int);\nb = LIMIT a $n;\nSTORE b INTO '$out';";
    check(script, &["needs", "parameter day", "parameter in", "parameter out"]);
    check("a = LOAD '$in' AS (k);\nb = GROUP a BY kk;", &["invalid", "parameter in", "invalid `a` has no field `kk`"]);
    let sandbox = Sandbox::new().with("job.pig", script);
    let given = sandbox.pigiron(&["check", "-p", "in=x", "-p", "day=1", "-p", "out=y"]).succeeds();
    assert!(given.ends_with("1 script: 1 ready\n"), "{given}");
}

#[test]
fn a_parameter_that_holds_code_is_no_mistake() {
    check("a = LOAD 'x' AS ($schema);\nb = GROUP a BY user;", &["needs", "parameter schema", "unchecked 1"]);
    check("a = LOAD 'x' AS (k);\nb = FILTER a BY $test;\nDUMP b;", &["needs", "parameter test", "unchecked 1"]);
    check(
        "a = LOAD 'x' USING JsonLoader('$schema');\nb = GROUP a BY k;",
        &["needs", "parameter schema", "unchecked 1"],
    );
    check("$statements", &["needs", "parameter statements", "unchecked 1"]);
}

#[test]
fn jars_matter_only_if_a_class_is_used_or_they_are_missing() {
    let reverse = "org.apache.pig.piggybank.evaluation.string.Reverse";
    check(&format!("REGISTER /usr/lib/piggybank.jar;\n{ROWS}b = FOREACH rows GENERATE {reverse}(k);"), &["ready"]);
    check("REGISTER lost.jar;", &["needs", "file lost.jar"]);
    let script = "REGISTER lib/our.jar;\nDEFINE Clean com.shop.Clean('x');\n\
                  a = LOAD 'x' USING com.shop.Loader() AS (k:chararray);\nb = FOREACH a GENERATE FLATTEN(Clean(k));\n\
                  c = FILTER b BY com.shop.IsGood(word);\nd = FOREACH a GENERATE count(k);";
    let classes = ["needs", "java com.shop.Loader", "java com.shop.Clean", "java com.shop.IsGood"];
    let sandbox = Sandbox::new().with("old/lib/our.jar", "");
    let rest = ["jar lib/our.jar", "invalid there is no function `count`", "unchecked 3"];
    assert_eq!(findings(&sandbox, script), [&["invalid"], &classes[1..], &rest].concat());
}

#[test]
fn a_file_of_functions_needs_its_own_language() {
    let script = "REGISTER 'a.py' USING jython AS a;\nREGISTER 'b.py' USING streaming_python AS b;";
    let sandbox = Sandbox::new().with("old/a.py", "");
    assert_eq!(findings(&sandbox, script), ["needs", "python b.py", "java a.py", "file b.py"]);
    let on_cpython = format!("SET pigiron.jython cpython;\n{script}");
    assert_eq!(findings(&sandbox, &on_cpython), ["needs", "python a.py", "python b.py", "file b.py"]);
}

#[test]
fn an_absent_input_matters_only_if_its_schema_does() {
    check("a = LOAD 'absent';\nb = FOREACH a GENERATE $1;", &["ready"]);
    let by_name = "b = GROUP a BY user;\nc = FOREACH b GENERATE group;";
    check(&format!("a = LOAD 'absent' USING OrcStorage();\n{by_name}"), &["needs", "input absent", "unchecked 2"]);
    let unknown = "invalid `a` has no schema, so it has no field `user`";
    check(&format!("a = LOAD 'in.txt';\n{by_name}"), &["invalid", unknown, "unchecked 1"]);
    check(
        &format!("{ROWS}STORE rows INTO 'o' USING JsonStorage();\na = LOAD 'o' USING JsonLoader();\nb = GROUP a BY k;"),
        &["ready"],
    );
}

#[test]
fn macros_and_scripts_are_followed() {
    let sandbox = Sandbox::new().with("old/lib.macro", "DEFINE m(r) RETURNS o { $o = FILTER $r BY k == '$day'; };");
    assert_eq!(findings(&sandbox, &format!("IMPORT 'lib.macro';\n{ROWS}b = m(rows);")), ["needs", "parameter day"]);
    check(&format!("IMPORT 'lib.macro';\n{ROWS}b = m(rows);\nDUMP b;"), &["needs", "file lib.macro", "unchecked 2"]);
    check("run job.pig;\nrun job.pig;", &["invalid", "invalid scripts run one another more than 100 levels deep"]);
}

#[test]
fn all_that_is_not_supported_is_listed() {
    let script = "a = LOAD 'hbase://t' USING org.apache.pig.backend.hadoop.hbase.HBaseStorage('c:*');\n\
                  b = ORDER a BY $0 USING com.shop.Order;\nfs -snapshot x;\nkill job_1;";
    let found = findings(&Sandbox::new(), script);
    assert_eq!(found.iter().filter(|finding| finding.starts_with("unsupported ")).count(), 4, "{found:?}");
    assert_eq!(found[0], "unsupported");
}

#[test]
fn a_folder_gets_a_table_or_json() {
    let sandbox = Sandbox::new()
        .with("old/a.pig", ROWS)
        .with("old/deep/b.PIG", "a = LOAD 's3n://id:hush@logs/$day';")
        .with("old/c.pig", "\na = LOAD 'x' AS (k);\nDUMP b\u{1b};")
        .with("old/.git/d.pig", "rubbish")
        .with("old/notes.txt", "rubbish");
    let ran = sandbox.pigiron(&["check", "old"]).ends(6, "");
    let lines: Vec<_> = ran.stdout.lines().collect();
    assert_eq!(lines[..2], ["SCRIPT          STATUS       DETAILS", "old/a.pig       ready"]);
    assert!(lines[2].starts_with("old/c.pig       invalid      line 3: "), "{lines:?}");
    assert_eq!(lines[3], "old/deep/b.PIG  needs        parameter: day");
    assert!(ran.stdout.ends_with("\n3 scripts: 1 ready, 1 with needs, 1 invalid\n"), "{lines:?}");
    assert!(!ran.stdout.contains("hush") && !ran.stdout.contains('\u{1b}'), "{lines:?}");

    let json: Value = serde_json::from_str(&sandbox.pigiron(&["check", "-json", "old/a.pig"]).succeeds()).unwrap();
    assert_eq!(json, json!([{"script": "old/a.pig", "status": "ready", "needs": [], "problems": [], "unchecked": 0}]));
    sandbox.pigiron(&["check", "absent"]).ends(5, "cannot read `absent`");
    sandbox.pigiron(&["-json", "old/a.pig"]).ends(4, "an option of `pigiron check`");
}

#[test]
fn a_script_can_have_the_name_of_a_command() {
    let sandbox = Sandbox::new().with("check", &format!("{ROWS}DUMP rows;")).with("a.pig", ROWS);
    assert_eq!(sandbox.pigiron(&["check"]).succeeds(), "(a,1)\n(b,2)\n");
    assert!(sandbox.pigiron(&["check", "."]).succeeds().ends_with("1 ready\n"));
}

#[test]
fn an_input_whose_compression_cannot_be_read_is_found() {
    assert_eq!(findings(&Sandbox::new().with("old.lzo", "x"), "a = LOAD 'old.lzo'; DUMP a;")[0], "unsupported");
}
