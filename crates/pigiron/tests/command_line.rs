//! Options, configuration files, the standard streams and exit statuses.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::sandbox::{ROWS, Sandbox, repository};

const DUMPED: &str = "(a,1)\n(b,2)\n";

#[test]
fn a_script_comes_from_a_file_the_arguments_or_standard_input() {
    let script = format!("-- a comment\n{ROWS}DUMP rows;");
    let sandbox = Sandbox::new().with("job.pig", &script);
    for arguments in [&["job.pig"][..], &["-f", "job.pig"], &["--file", "job.pig"], &["-execute", &script]] {
        assert_eq!(sandbox.pigiron(arguments).succeeds(), DUMPED);
    }
    for arguments in [&[][..], &["-"]] {
        let ran = sandbox.finish(sandbox.command(arguments).stdin(File::open(sandbox.path("job.pig")).unwrap()));
        assert_eq!(ran.succeeds(), DUMPED);
    }
}

#[test]
fn options_for_hadoop_and_java_change_nothing() {
    let sandbox = Sandbox::new().with("job.pig", &format!("{ROWS}DUMP rows;"));
    for mode in ["local", "mapreduce", "TEZ", "tez_local", "spark", "spark_local"] {
        let options =
            format!("-Dmapred.job.queue.name=etl -x {mode} -useHCatalog -w -v -b -N -4 log4j -d INFO job.pig");
        assert_eq!(sandbox.pigiron(&options.split(' ').collect::<Vec<_>>()).succeeds(), DUMPED);
    }
}

#[test]
fn bad_arguments_have_pigs_statuses() {
    let sandbox = Sandbox::new().with("job.pig", "pwd");
    sandbox.pigiron(&["-parm", "a=1", "job.pig"]).ends(7, "did you mean `-param`?");
    sandbox.pigiron(&["-f"]).ends(7, "needs PATH");
    sandbox.pigiron(&["-Dkey", "job.pig"]).ends(7, "KEY=VALUE");
    sandbox.pigiron(&["-c", "-e", "pwd"]).ends(4, "need a script file");
    sandbox.pigiron(&["gone.pig"]).ends(5, "gone.pig");
    sandbox.pigiron(&["-m", "gone.txt", "job.pig"]).ends(5, "gone.txt");
    sandbox.pigiron(&["-x", "flink", "job.pig"]).ends(6, "flink");
    sandbox.pigiron(&["-P", "gone.properties", "job.pig"]).ends(8, "gone.properties");
    sandbox.pigiron(&["-Dpigiron.threads=0", "job.pig"]).ends(8, "above zero");
    sandbox.pigiron(&["job.pig", "-p", "a=1"]).ends(0, "ignored: -p a=1");
}

#[test]
fn failed_scripts_have_pigs_statuses() {
    let status = |script: &str| Sandbox::new().run_on_rows(&format!("gone = LOAD 'gone';\n{script}")).status;
    assert_eq!(status("STORE gone INTO 'a';"), 2);
    assert_eq!(status("STORE gone INTO 'a'; STORE rows INTO 'b';"), 3);
    assert_eq!(status("STORE rows INTO '$where';"), 5);
    assert_eq!(status("rm gone"), 5);
    assert_eq!(status("sh false"), 5);
    assert_eq!(status("exec gone.pig"), 5);
    assert_eq!(status("DUMP gone;"), 6);
    assert_eq!(status("DUMP nothing;"), 6);
    assert_eq!(status("STORE rows INTO 'in.txt';"), 6);
    assert_eq!(status("REGISTER gone.jar"), 6);
    assert_eq!(status("SET stop.on.failure true; STORE gone INTO 'a';"), 6);
    assert_eq!(status("SET default_parallel many;"), 8);
}

#[test]
fn help_and_version_go_to_standard_output() {
    let sandbox = Sandbox::new();
    assert!(sandbox.pigiron(&["-version"]).succeeds().contains(env!("CARGO_PKG_VERSION")));
    assert!(sandbox.pigiron(&["-h", "properties"]).succeeds().contains("pig.datetime.default.tz"));
    assert!(sandbox.pigiron(&["-printCmdDebug", "gone.pig"]).succeeds().ends_with(" gone.pig\n"));
    assert!(sandbox.pigiron(&["-help"]).succeeds().contains("ColumnMapKeyPrune"));
}

#[test]
fn the_manual_has_every_option_and_property_in_the_help() {
    let manual = fs::read_to_string(repository().join("docs/command-line.md")).unwrap();
    let sandbox = Sandbox::new();
    let (help, properties) =
        (sandbox.pigiron(&["-help"]).succeeds(), sandbox.pigiron(&["-help", "properties"]).succeeds());
    let options = help.lines().filter(|line| line.starts_with("  -")).flat_map(|line| line.split([' ', ',']));
    let keys = properties.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    for name in options.filter(|word| word.starts_with('-')).chain(keys) {
        assert!(manual.contains(name), "{name}");
    }
}

#[test]
fn a_later_source_of_properties_wins() {
    let sandbox = Sandbox::new()
        .with("../.pigrc", "a=rc\nb=rc")
        .with("conf/pig.properties", "# note\nb=conf\nc : conf")
        .with("more.properties", "d=file\ne=file");
    let options = ["-P", "more.properties", "-D", "c=flag", "-Dd=flag"];
    let shown = sandbox.run_with(&options, "SET e script; SET; SET f;").succeeds();
    assert_eq!(shown, "a=rc\nb=conf\nc=flag\nd=file\ne=script\nf is not defined\n");
}

#[test]
fn the_bootup_script_runs_first() {
    let sandbox =
        Sandbox::new().with("../.pigbootup", &format!("%declare least 2\n{ROWS}")).with("other", "sh echo hi");
    assert_eq!(sandbox.run("big = FILTER rows BY v >= $least; DUMP big;").succeeds(), "(b,2)\n");
    assert_eq!(sandbox.run_with(&["-Dpig.load.default.statements=other"], "").succeeds(), "hi\n");
}

#[test]
fn a_dry_run_writes_the_script_out_and_runs_nothing() {
    let sandbox = Sandbox::new();
    let script =
        "DEFINE read(path) RETURNS r { $r = LOAD '$path'; };\nrows = read('in.txt');\nSTORE rows INTO '$to';\n";
    sandbox.run_with(&["-r", "-p", "to=out"], script).ends(0, "job.pig.expanded");
    assert!(sandbox.read("job.pig.substituted").contains("INTO 'out'"));
    assert!(!sandbox.has("out"));
    sandbox.pigiron(&["job.pig.expanded"]).succeeds();
    assert_eq!(sandbox.stored("out"), "a\t1\nb\t2\n");
}

#[test]
fn a_check_follows_run_and_touches_nothing() {
    let sandbox = Sandbox::new().with("load.pig", ROWS);
    let script = "run load.pig\nDESCRIBE rows; DUMP rows; STORE rows INTO 'out';\nsh touch made\nrm in.txt";
    assert_eq!(sandbox.run_with(&["-c", "-M"], script).ends(0, "job.pig syntax OK").stdout, "");
    assert_eq!(sandbox.list(""), ["in.txt", "job.pig", "load.pig"]);
    sandbox.run_with(&["-c"], "DUMP rowz;").ends(6, "rowz");
}

#[test]
fn a_log_file_appears_only_with_something_to_say() {
    let sandbox = Sandbox::new().with("logs/old", "");
    sandbox.run_with(&["-l", "job.log"], ROWS).succeeds();
    assert!(!sandbox.has("job.log"));
    assert_eq!(sandbox.run_with(&["-l", "job.log"], "DUMP a;").stderr, sandbox.read("job.log"));
    sandbox.run_with(&["-l", "logs"], "DUMP a;").ends(6, "`a`");
    assert!(sandbox.list("logs")[0].starts_with("job_"));
}

#[test]
fn the_debug_level_can_hide_warnings() {
    let script = "a = LOAD 'in.txt' AS (k:int); DUMP a;";
    Sandbox::new().run(script).ends(0, "warning");
    Sandbox::new().run_with(&["-d", "error"], script).succeeds();
}

#[test]
fn a_closed_pipe_ends_the_dump_but_not_the_script() {
    let script = "a = LOAD 'many.txt'; DUMP a; DESCRIBE a; cat many.txt\nsh cat many.txt\nSTORE a INTO 'out';";
    let sandbox = Sandbox::new().with("many.txt", &"row\n".repeat(100_000)).with("job.pig", script);
    let mut child = sandbox.command(&["job.pig"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    assert_eq!(BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "(row)");
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    assert!(sandbox.has("out/_SUCCESS"));
}

#[test]
fn a_long_script_does_not_overflow_the_stack() {
    let steps = "rows = FOREACH rows GENERATE k, v + 1 AS v;\n".repeat(500);
    assert_eq!(Sandbox::new().run_on_rows(&format!("{steps}DUMP rows;")).succeeds(), "(a,501)\n(b,502)\n");
}
