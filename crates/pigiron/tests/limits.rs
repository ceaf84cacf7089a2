//! Each limit on a script or a record gives a clear refusal, within a cap on memory and on processor time.

use pigiron_storage::Compression;

use crate::sandbox::{BINARY, ROWS, Ran, Sandbox};

/// The cap of 6 GB is on addresses, of which the allocator and the stacks reserve far more than they use.
fn capped(sandbox: &Sandbox, arguments: &str) -> Ran {
    let command = format!("ulimit -v 6000000; ulimit -t 120; exec \"$0\" -Dpigiron.threads=2 {arguments}");
    sandbox.finish(&mut sandbox.program("sh", &["-c", &command, BINARY]))
}

fn run(sandbox: Sandbox, script: &str) -> Ran {
    capped(&sandbox.with("job.pig", script), "job.pig")
}

/// Has a small file `in.zst` that holds `head`, and then that many MiB of `unit`.
fn with_bomb(head: &str, unit: &str, mebibytes: usize) -> Sandbox {
    let [head, body] = [head.to_owned(), unit.repeat((1 << 20) / unit.len())];
    let [head, body] = [head, body].map(|text| Compression::Zstd.compress(text.into()).unwrap());
    let sandbox = Sandbox::new();
    std::fs::write(sandbox.path("in.zst"), [head, body.repeat(mebibytes)].concat()).unwrap();
    sandbox
}

#[test]
fn an_endless_script_is_refused() {
    for arguments in ["/dev/zero", "< /dev/zero", "-m /dev/zero -e 'pwd'", "-e \"IMPORT '/dev/zero';\""] {
        let ran = capped(&Sandbox::new(), arguments);
        assert!(ran.status > 0 && ran.stderr.contains("longer than 64 MiB"), "{ran:?}");
    }
    run(Sandbox::new(), "%declare a `yes`\n").ends(5, "longer than 64 MiB");
}

#[test]
fn a_short_script_cannot_grow_without_bound() {
    let doubled = |times: usize| format!("%declare a '1,'\n{}", "%declare a '$a$a'\n".repeat(times));
    run(Sandbox::new(), &doubled(40)).ends(5, "parameters expand to more than 64 MiB");
    run(Sandbox::new(), &format!("{}{ROWS}b = FOREACH rows GENERATE $a 1;", doubled(21))).ends(6, "2000000 tokens");
    run(Sandbox::new(), "run job.pig").ends(5, "100 levels deep");
    let chain = "rows = FILTER rows BY v > 0;\n".repeat(6000);
    run(Sandbox::new(), &format!("{ROWS}{chain}DUMP rows;")).ends(6, "a chain of more than 5000 operators");
}

#[test]
fn an_endless_record_is_refused() {
    run(with_bomb("", "a", 8000), "a = LOAD 'in.zst'; DUMP a;").ends(6, "is longer than 1 GiB");
    let text = format!("{}\n", "a".repeat(65_535));
    run(with_bomb("<a>", &text, 8000), "a = LOAD 'in.zst' USING XMLLoader('a'); DUMP a;").ends(6, "longer than 1 GiB");
}

#[test]
fn a_line_of_too_many_fields_is_refused() {
    for loader in ["PigStorage(',')", "CSVExcelStorage", "Csv AS (a, b)"] {
        let script = format!("a = LOAD 'in.zst' USING {loader}; DUMP a;");
        run(with_bomb("", ",", 10), &script).ends(6, "more than 10000000 fields");
    }
}

#[test]
fn a_number_of_too_many_digits_is_null() {
    let ran = run(with_bomb("", "1", 16), "a = LOAD 'in.zst' AS (n:biginteger); DUMP a;").ends(0, "did not convert");
    assert_eq!(ran.stdout, "()\n");
}

#[test]
fn a_key_cannot_lead_out_of_its_output() {
    let sandbox = Sandbox::new().with("deep/er/keys", "..\n../../x\n.\n_attempt-1\n");
    sandbox.run("cd deep/er\na = LOAD 'keys'; STORE a INTO 'out' USING MultiStorage('out', '0');").succeeds();
    assert_eq!(sandbox.list("deep/er/out"), ["%2E", "%2E%2E", "..-..-x", "_SUCCESS", "_attempt-1"]);
    assert_eq!([sandbox.list("deep"), sandbox.list("deep/er")].concat(), ["er", "keys", "out"]);
}

/// The run has the sandbox for its root, so that a failure harms nothing.
#[test]
#[cfg(target_os = "linux")]
fn an_empty_parameter_does_not_remove_the_root_or_the_working_folder() {
    let steps = r#"for library in $(ldd "$0" | grep -o '/[^ ]*'); do cp --parents "$library" . || exit; done
        touch pigiron && mount --bind -o ro "$0" pigiron || exit
        for folder in / /home; do for script in "$@"; do
            unshare --root=. --wd=$folder /pigiron -p "DIR=''" -e "$script" 2>&1 | grep -q 'left alone' || echo "$script"
        done; done"#;
    let scripts = ["rmf $DIR/", "rmf ./$DIR", "fs -rm -r $DIR/", "fs -rm -r -f $DIR/*", "mv $DIR/ /moved"];
    let sandbox = Sandbox::new().with("home/kept", "");
    let arguments = [&["--map-root-user", "--mount", "sh", "-c", steps, BINARY][..], &scripts].concat();
    assert_eq!(sandbox.finish(&mut sandbox.program("unshare", &arguments)).succeeds(), "");
    assert!(sandbox.has("in.txt") && sandbox.has("home/kept"));
}
