//! Functions in CPython: what they are given and may return, and what the user sees when one goes wrong.

mod calls;
mod packages;
mod workers;

use crate::sandbox::{ROWS, Ran, Sandbox};

const REGISTER: &str = "REGISTER 'udfs.py' USING python AS my;\n";

fn with_functions(source: &str) -> Sandbox {
    Sandbox::new().with("udfs.py", source)
}

/// Runs the statements after those that register `udfs.py` and load the rows.
fn run(sandbox: &Sandbox, statements: &str) -> Ran {
    sandbox.run(&format!("{REGISTER}{ROWS}{statements}\n"))
}

fn generate(source: &str, expressions: &str) -> Ran {
    run(&with_functions(source), &format!("r = FOREACH rows GENERATE {expressions};\nDUMP r;"))
}

/// What DUMP prints for a function with this schema that returns this Python expression.
fn returning(cases: &[(&str, &str, &str)], imports: &str, setting: &str) {
    let (mut source, mut script) =
        (format!("{imports}\n"), format!("{setting}\n{REGISTER}{ROWS}one = LIMIT rows 1;\n"));
    for (number, (schema, value, _)) in cases.iter().enumerate() {
        source += &format!("@outputSchema('{schema}')\ndef f{number}():\n    return {value}\n");
        script += &format!("r = FOREACH one GENERATE my.f{number}(); DUMP r;\n");
    }
    let printed = with_functions(&source).run(&script).succeeds();
    assert_eq!(printed.lines().count(), cases.len());
    for (line, (schema, value, expected)) in printed.lines().zip(cases) {
        assert_eq!(line, format!("({expected})"), "{value} as {schema}");
    }
}

const EVERY_TYPE: &str = "b:boolean, i:int, l:long, f:float, d:double, s:chararray, r:bytearray, t:datetime, \
    n:biginteger, x:bigdecimal, p:(a:int, b:chararray), g:{(v:int, w:{(u:chararray)})}, m:map[long], o:map[]";
const EVERY_VALUE: &str = "true\t1\t9000000000\t0.1\t-2.5\tnaïve\traw\t2020-01-02T03:04:05.678+05:30\t\
    123456789012345678901234567890\t1.50\t(1,a)\t{(1,{(x),(y)}),(,{})}\t[k#1]\t[k#v]\n\
    \t\t\t\t\t\t\t\t\t\t\t\t\t\n\
    false\t-1\t0\tNaN\t1.0E300\ta\0b\t\0\t1900-01-01T00:00:00.000Z\t-1\t1E+5\t(,)\t{}\t[]\t[]\n";

#[test]
fn every_type_arrives_as_its_python_class() {
    let source = "@outputSchema('s:chararray')\ndef show(*values):\n    return '\\n'.join(map(repr, values))";
    let sandbox = with_functions(source).with("all.txt", EVERY_VALUE.split_inclusive('\n').next().unwrap());
    let script = format!("a = LOAD 'all.txt' AS ({EVERY_TYPE}); r = FOREACH a GENERATE my.show(*); DUMP r;");
    let expected = "(True\n1\n9000000000\n0.1\n-2.5\n'naïve'\nbytearray(b'raw')\n\
        datetime.datetime(2020, 1, 2, 3, 4, 5, 678000, tzinfo=datetime.timezone(datetime.timedelta(seconds=19800)))\n\
        123456789012345678901234567890\nDecimal('1.50')\n(1, 'a')\n[(1, [('x',), ('y',)]), (None, [])]\n{'k': 1}\n\
        {'k': bytearray(b'v')})\n";
    assert_eq!(run(&sandbox, &script).succeeds(), expected);
}

#[test]
fn every_type_comes_back_as_it_went() {
    let source = "@outputSchemaFunction('same')\ndef echo(value):\n    return value\n\
                  @schemaFunction('same')\ndef same(schema):\n    return schema\n\
                  @outputSchemaFunction('same')\ndef echo_all(*values):\n    return values\n";
    let sandbox = with_functions(source).with("all.txt", EVERY_VALUE);
    let shown = |expressions: &str| {
        let script = format!("a = LOAD 'all.txt' AS ({EVERY_TYPE}); r = FOREACH a GENERATE {expressions};");
        run(&sandbox, &format!("{script} DESCRIBE r; DUMP r;")).succeeds()
    };
    let each: Vec<_> = (0..14).map(|position| format!("my.echo(${position})")).collect();
    let plain = shown("*");
    assert_eq!(shown(&each.join(", ")), plain);
    assert!(shown("FLATTEN(my.echo_all(*))").lines().skip(1).eq(plain.lines().skip(1)));
}

#[test]
fn a_result_takes_its_declared_type() {
    let cases = [
        ("v:long", "True", "1"),
        ("v:int", "3.0", "3"),
        ("v:int", "'42'", "42"),
        ("v:double", "7", "7.0"),
        ("v:float", "0.1", "0.1"),
        ("v:boolean", "1", "true"),
        ("v:chararray", "1e16", "1e+16"),
        ("v:chararray", "b'caf\\xc3\\xa9'", "café"),
        ("v:chararray", "uuid.UUID(int=0).hex[:2]", "00"),
        ("v:chararray", "pathlib.Path('a/b')", "a/b"),
        ("v:bigdecimal", "decimal.Decimal('0.10')", "0.10"),
        ("v:biginteger", "-2**70", "-1180591620717411303424"),
        ("v:datetime", "datetime.datetime(2020, 7, 1, 12)", "2020-07-01T12:00:00.000+02:00"),
        ("v:datetime", "datetime.date(2020, 1, 1)", "2020-01-01T00:00:00.000+01:00"),
        ("v:(a:int, b:chararray)", "[1, 'x']", "(1,x)"),
        ("v:(a:int, b:chararray)", "(1,)", "(1,)"),
        ("a:int, b:chararray", "collections.namedtuple('P', 'a b')(1, 'x')", "(1,x)"),
        ("v:{(w:chararray)}", "'a b'.split()", "{(a),(b)}"),
        ("v:{(w:chararray)}", "['a', None, ('b',)]", "{(a),(),(b)}"),
        ("v:{(a:int, b:int)}", "[[1, 2], (3, 4)]", "{(1,2),(3,4)}"),
        ("v:{(n:int)}", "(n for n in range(3))", "{(0),(1),(2)}"),
        ("v:(a:{(n:int)}, b:int)", "(iter([1, 2]), '3')", "({(1),(2)},3)"),
        ("v:map[int]", "collections.Counter('aa')", "[a#2]"),
        ("v:map[]", "{1: [(1.5, None)]}", "[1#{(1.5,)}]"),
        ("v", "(1, [2], {'k': 2**40})", "(1,{(2)},[k#1099511627776])"),
    ];
    let imports = "import collections, datetime, decimal, pathlib, uuid";
    returning(&cases, imports, "SET pig.datetime.default.tz 'Europe/Oslo';");
}

#[test]
fn a_result_that_does_not_fit_names_its_row() {
    let cases = [
        ("n:int", "1 if v == 1 else 1.5", "the double `1.5` does not fit the declared type, int"),
        ("n:int", "2 ** (20 * v)", "the long `1099511627776` does not fit"),
        ("b:{(n:int)}", "[(1,), (2,) * v]", "the tuple `(2,2)` does not fit"),
        ("n:int", "1 if v == 1 else object()", "an object of the class object does not fit"),
        ("n:int", "1 if v == 1 else next(iter([]))", "StopIteration"),
        ("n:int", "1 if v == 1 else exit(3)", "SystemExit: 3"),
    ];
    for (schema, value, message) in cases {
        let source = format!("@outputSchema('{schema}')\ndef f(v):\n    return {value}");
        generate(&source, "my.f(v)").ends(6, message).ends(6, "v = 2");
    }
}

#[test]
fn a_traceback_has_the_users_lines_and_the_row() {
    let source =
        "def share(v):\n    return 10 / (2 - v)\n\n@outputSchema('d:double')\ndef f(k, v):\n    return share(v)";
    let ran = run(&with_functions(source), "r = FOREACH rows GENERATE my.f(k, v);\nSTORE r INTO 'out';");
    // Each version of Python marks the failing part of a line in its own way.
    let is_mark = |line: &&str| line.contains('^') && line.trim_start().chars().all(|letter| "~^".contains(letter));
    let text: Vec<_> = ran.stderr.lines().filter(|line| !is_mark(line)).collect();
    insta::assert_snapshot!(format!("{}\nexit status {}", text.join("\n"), ran.status));
}

#[test]
fn mistakes_are_found_before_any_job_runs() {
    let declared = |schema| format!("@outputSchema('{schema}')\ndef f(v):\n    return v");
    let cases = [
        ("def f(:".to_owned(), "my.f(v)", "File \"/work/udfs.py\", line 1"),
        ("import missing_package".to_owned(), "v", "No module named 'missing_package'"),
        (declared("n:int"), "my.g(v)", "did you mean `my.f`?"),
        (declared("n:int"), "my.f(k, v)", "too many positional arguments; its parameters are (v)"),
        (declared("n:integer"), "my.f(v)", "its output schema, `n:integer`, is malformed"),
        ("@outputSchemaFunction('s')\ndef f(v): pass".to_owned(), "my.f(v)", "there is no schema function `s`"),
    ];
    for (source, call, message) in cases {
        let sandbox = with_functions(&source);
        let script = format!("{REGISTER}{ROWS}r = FOREACH rows GENERATE {call};");
        let ran = sandbox.run_with(&["-check"], &script);
        assert!(ran.status != 0 && ran.stderr.contains(message), "{ran:#?}");
    }
    let absent = Sandbox::new().run(REGISTER);
    assert!(absent.stderr.contains("cannot register `udfs.py`: there is no such file"), "{absent:#?}");
}

#[test]
fn printing_and_reading_do_not_disturb_the_worker() {
    let source = "import os, subprocess, sys\nprint('loading')\n\
                  @outputSchema('s:chararray')\ndef f(k):\n    \
                  print('said', k); os.write(1, b'PIGW\\n'); subprocess.run(['cat'])\n    return k + sys.stdin.read()";
    let ran = generate(source, "my.f(k)");
    assert_eq!((ran.status, ran.stdout.as_str()), (0, "(a)\n(b)\n"));
    assert_eq!(ran.stderr, "loading\nsaid a\nPIGW\nsaid b\nPIGW\n");
}

#[test]
fn a_file_imports_its_neighbours_and_may_share_a_modules_name() {
    let source = "import dataclasses, json, helper\nfrom pig_util import outputSchema\n\
                  @dataclasses.dataclass\nclass Row:\n    k: 'str'\n\
                  @outputSchema('s:chararray')\ndef f(k):\n    return json.dumps(helper.twice(Row(k).k))\n\
                  if __name__ == '__main__':\n    raise SystemExit";
    let sandbox = Sandbox::new().with("lib/json.py", source).with("lib/helper.py", "def twice(s): return s * 2");
    sandbox.write("lib/pig_util.py", "raise ImportError");
    let script = "REGISTER 'lib/json.py' USING streaming_python AS j; r = FOREACH rows GENERATE j.f(k); DUMP r;";
    assert_eq!(sandbox.run_on_rows(script).succeeds(), "(\"aa\")\n(\"bb\")\n");
}

#[test]
fn a_schema_holds_under_a_decorator_that_hides_it() {
    let source = "import functools\ndef hiding(function):\n    return lambda *values: function(*values)\n\
                  @hiding\n@outputSchema('h:int')\ndef hidden(v): return v\n\
                  @functools.cache\n@outputSchema('c:' + 'long')\ndef cached(v): return v";
    let ran = run(&with_functions(source), "r = FOREACH rows GENERATE my.hidden(v), my.cached(v); DESCRIBE r;");
    assert_eq!(ran.succeeds(), "r: {h: int,c: long}\n");
}

#[test]
fn a_constant_that_one_row_changes_is_whole_for_the_next() {
    let source = "@outputSchema('n:int')\ndef take(bag, v):\n    return bag.pop()[0] + v";
    assert_eq!(generate(source, "my.take({(10),(20)}, v)").succeeds(), "(21)\n(22)\n");
}

#[test]
fn each_way_to_ask_for_cpython_gets_it_and_hides_a_built_in() {
    let sandbox = with_functions("@outputSchema('d:double')\ndef ABS(v):\n    return v / 2");
    let languages = [
        "REGISTER 'udfs.py' USING streaming_python",
        "REGISTER udfs.py USING org.apache.pig.scripting.streaming.python.PythonScriptEngine",
        "SET pigiron.jython cpython; REGISTER 'udfs.py' USING jython",
        "SET pigiron.jython cpython; REGISTER udfs.py USING org.apache.pig.scripting.jython.JythonScriptEngine",
    ];
    for register in languages {
        let script = format!("{register};\nDEFINE half ABS(); r = FOREACH rows GENERATE ABS(v), half(v) AS h; DUMP r;");
        assert_eq!(sandbox.run_on_rows(&script).succeeds(), "(0.5,0.5)\n(1.0,1.0)\n", "{register}");
    }
}

#[test]
fn a_plan_with_a_python_function_survives_serialisation() {
    let sandbox = with_functions("@outputSchema('n:int')\ndef f(v):\n    return -v");
    let ran = run(&sandbox, "SET pigiron.protobuf true; r = FOREACH rows GENERATE my.f(v); DUMP r;");
    assert_eq!(ran.succeeds(), "(-1)\n(-2)\n");
}
