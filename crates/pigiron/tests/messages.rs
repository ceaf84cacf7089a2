//! The whole text of the errors and warnings that a run can give. `INSTA_UPDATE=always` rewrites the snapshots.

use crate::sandbox::{ROWS, Sandbox};

fn check(name: &str, sandbox: Sandbox, script: &str) {
    let ran = sandbox.run(&format!("{ROWS}{script}\n"));
    let text = format!("{}exit status {}", ran.stderr, ran.status);
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!(name, text);
    });
}

macro_rules! messages {
    ($($name:ident: $script:literal $(with $file:literal = $text:literal)*;)*) => {$(
        #[test]
        fn $name() {
            check(stringify!($name), Sandbox::new()$(.with($file, $text))*, $script);
        }
    )*};
}

messages! {
    missing_input: "gone = LOAD 'gone.txt';\nSTORE gone INTO 'a';\nSTORE gone INTO 'b';";
    stray_semicolon: "%default day 2021-03-04;\n%default path 'logs/$day'\nlogs = LOAD '$path';\nDUMP logs;";
    output_exists: "STORE rows INTO 'out';" with "out/old" = "";
    one_output_twice: "STORE rows INTO 'out';\nSTORE rows INTO './out';";
    input_not_written: "gone = LOAD 'gone';\nSTORE gone INTO 'mid';\nmid = LOAD 'mid';\nSTORE mid INTO 'out';";
    removal_after_failure: "gone = LOAD 'gone';\nSTORE gone INTO 'next';\nrmf in.txt";
    stop_on_failure: "SET stop.on.failure true;\ngone = LOAD 'gone';\nSTORE gone INTO 'a';";
    failed_assertion: "ASSERT rows BY v < 2, 'v is too big';\nDUMP rows;";
    scalar_with_many_rows: "other = LOAD 'in.txt' AS (k, w:int);\nj = JOIN rows BY k, other BY k;\n\
                            r = FOREACH j GENERATE rows.v;\nDUMP r;";
    function_fails_on_a_row: "r = FOREACH rows GENERATE ToDate(k, 'yyyy');\nDUMP r;";
    hidden_schema_clash: "STORE rows INTO 'mid' USING PigStorage(',', '-schema');\nexec;\n\
                          back = LOAD 'mid' USING PigStorage(',') AS (a, b, c);\nDUMP back;";
    wrong_separator: "p = LOAD 'p.csv' AS (name, age:int);\nDUMP p;" with "p.csv" = "ann,31\nbo,45\ncy,27\n";
    unconvertible_values: "p = LOAD 'p.txt' AS (name, age:int);\nDUMP p;" with "p.txt" = "ann\t31\nbo\tforty\ncy\t?\n";
    failed_cast: "r = FOREACH rows GENERATE (int)k;\nDUMP r;";
    unknown_loader: "a = LOAD 'in.txt' USING PigStorag();";
    java_loader: "a = LOAD 'in.txt' USING com.acme.Loader();";
    remote_file_system: "STORE rows INTO 'gopher:///out';";
    unknown_codec: "SET output.compression.enabled true;\nSET output.compression.codec LzoCodec;\nSTORE rows INTO 'out';";
    bad_time_zone: "SET pig.datetime.default.tz 'Mars/Olympus';";
    failed_file_command: "%declare old 'archive/2020'\nrm $old";
    failed_shell_command: "sh exit 3";
}
