//! Functions that use NumPy and pyarrow, from a virtual environment.

use std::path::{Path, PathBuf};

use super::{REGISTER, returning, run, with_functions};
use crate::sandbox::{ROWS, Ran};

fn python() -> PathBuf {
    let environment = Path::new(env!("CARGO_TARGET_TMPDIR")).join("python-functions");
    pigiron_cases::python_with(&environment, &["numpy==2.4.6", "pyarrow==27.0.0"]).unwrap()
}

fn setting() -> String {
    format!("SET pig.streaming.udf.python.command '{}';\n", python().display())
}

fn vectorized(schema: &str, body: &str, statements: &str) -> Ran {
    let source = format!(
        "import numpy as np, pyarrow as pa, pyarrow.compute as pc\nfrom pig_util import vectorized\n\
         @outputSchema('{schema}')\n@vectorized\ndef f(*a):\n    return {body}"
    );
    let sandbox = with_functions(&source).with("in.txt", "a\t1\n\t\nc\t3\n");
    sandbox.run(&format!("{}{REGISTER}{ROWS}{statements}", setting()))
}

fn over_rows(schema: &str, body: &str, arguments: &str) -> Ran {
    vectorized(schema, body, &format!("r = FOREACH rows GENERATE my.f({arguments}); DUMP r;"))
}

#[test]
fn the_active_virtual_environment_is_the_one_that_runs() {
    let sandbox = with_functions("import sys\n@outputSchema('s:chararray')\ndef f():\n    return sys.executable");
    run(&sandbox, "one = LIMIT rows 1; r = FOREACH one GENERATE my.f(); DUMP r;").succeeds();
    let bin = python().with_file_name("");
    let ran = sandbox.finish(sandbox.command(&["job.pig"]).env("PATH", &bin));
    assert_eq!(ran.succeeds(), format!("({})\n", bin.join("python3").display()));
}

#[test]
fn numpy_values_are_results_like_any_other() {
    let cases = [
        ("v:int", "np.int64(3)", "3"),
        ("v:long", "np.float64(3)", "3"),
        ("v:double", "np.float32(0.5)", "0.5"),
        ("v:boolean", "np.int64(3) > 2", "true"),
        ("v:chararray", "np.str_('a')", "a"),
        ("v:datetime", "np.datetime64('2020-01-02T03:04:05.678', 'ns')", "2020-01-02T03:04:05.678Z"),
        ("v:{(n:int)}", "np.arange(3)", "{(0),(1),(2)}"),
        ("v:{(a:double, b:double)}", "np.eye(2)", "{(1.0,0.0),(0.0,1.0)}"),
        ("v:(a:long, b:long)", "np.array([1, 2])", "(1,2)"),
        ("v:map[]", "{'k': np.uint8(7)}", "[k#7]"),
    ];
    returning(&cases, "import numpy as np", &setting());
}

#[test]
fn a_vectorized_function_takes_and_returns_arrays() {
    let join = "pc.binary_join_element_wise(pc.utf8_upper(a[0]), pc.cast(a[1], 'string'), a[2])";
    assert_eq!(over_rows("s:chararray", join, "k, v, '-'").succeeds(), "(A-1)\n()\n(C-3)\n");
    assert_eq!(over_rows("n:int", "np.arange(len(a[0]))", "v").succeeds(), "(0)\n(1)\n(2)\n");
    assert_eq!(over_rows("n:long", "pa.chunked_array([a[0][:1], a[0][1:]])", "v").succeeds(), "(1)\n()\n(3)\n");
    assert_eq!(over_rows("s:chararray", "[str(a[0].type)] * 3", "k").succeeds(), "(string)\n".repeat(3));
}

#[test]
fn a_vectorized_function_sees_into_bags_maps_and_times() {
    let schema = "t:(b:{(k:chararray, v:int)}, m:map[int], t:datetime)";
    let statements = "g = GROUP rows ALL;
        r = FOREACH g GENERATE my.f(rows, TOMAP('k', 1), ToDate('2020-01-02T03:04:05.678Z')); DUMP r;";
    let ran = vectorized(schema, "pa.StructArray.from_arrays(a, ['x', 'y', 'z'])", statements);
    assert_eq!(ran.succeeds(), "(({(a,1),(,),(c,3)},[k#1],2020-01-02T03:04:05.678Z))\n");
}

#[test]
fn a_vectorized_function_must_give_one_fitting_value_for_each_row() {
    over_rows("n:int", "a[0][1:]", "v").ends(6, "it gave 2 results for 3 rows");
    over_rows("n:int", "7", "v").ends(6, "must return an array or a list");
    over_rows("n:int", "pa.array([1.0, 2.0, 2.5])", "v").ends(6, "`2.5` does not fit").ends(6, "v = 3");
}
