//! EvalFunc and FilterFunc. What the scripts that succeed print is what Apache Pig prints.

use super::{run, sandbox};

#[test]
fn functions_have_constructors_schemas_and_state() {
    let script = "DEFINE Hi Simple@Greet('hi');
        odd = FILTER rows BY Simple@IsOdd(v);
        r = FOREACH odd GENERATE Hi(k), Simple@Greet(k), Simple@Square(v), Simple@Count(), Simple@Count();
        DESCRIBE r; DUMP r;";
    let printed = run(&sandbox().with("in.txt", "a\t1\nb\t2\n\t3\n"), script).succeeds();
    let schema = "r: {chararray,chararray,pair: (n: int,square: long),int,int}";
    assert_eq!(printed, format!("{schema}\n(hi a,hello a,(1,1),1,1)\n(,,(3,9),2,2)\n"));
}

#[test]
fn every_type_goes_there_and_back() {
    let fields = [
        ("boolean", "true"),
        ("int", "-7"),
        ("long", "9000000000"),
        ("float", "0.1"),
        ("double", "-2.5E-9"),
        ("chararray", "naïve 🐖"),
        ("bytearray", "raw"),
        ("biginteger", "-123456789012345678901234567890"),
        ("bigdecimal", "1.500"),
        ("datetime", "2020-02-29T12:00:00.000+05:30"),
        ("tuple(a:int, b:chararray)", "(1,x)"),
        ("bag{t:(a:int, m:map[long])}", "{(1,[k#2]),(,[])}"),
        ("map[]", "[k#v]"),
    ];
    let list = |item: fn(usize, &str, &str) -> String, between| {
        let items: Vec<_> = fields.iter().enumerate().map(|(n, (ty, text))| item(n, ty, text)).collect();
        items.join(between)
    };
    let script = format!(
        "typed = LOAD 'typed.txt' AS ({}); DESCRIBE typed; DUMP typed;
         typed = FOREACH typed GENERATE {}; DESCRIBE typed; DUMP typed;
         classes = FOREACH typed GENERATE {}; classes = LIMIT classes 1; DUMP classes;",
        list(|n, ty, _| format!("f{n}:{ty}"), ", "),
        list(|n, _, _| format!("Simple@Same(f{n})"), ", "),
        list(|n, _, _| format!("Simple@ClassOf(f{n})"), ", "),
    );
    let printed =
        run(&sandbox().with("typed.txt", &(list(|_, _, text| text.into(), "\t") + "\n\n")), &script).succeeds();
    let lines: Vec<_> = printed.lines().collect();
    assert_eq!(lines[..3], lines[3..6]);
    assert_eq!(lines[6], format!("({})", list(|_, ty, _| ty.split(['(', '{', '[']).take(1).collect(), ",")));
}

#[test]
fn overloads_are_chosen_as_pig_chooses() {
    let script = "r = FOREACH rows GENERATE Simple@Overloaded(v), Simple@Overloaded(1.5f); DUMP r;";
    assert_eq!(run(&sandbox(), script).succeeds(), "(long,hello 1.5)\n(long,hello 1.5)\n");
    run(&sandbox(), "r = FOREACH rows GENERATE Simple@Overloaded(k); DUMP r;").ends(6, "to (long) or (double)");
}

#[test]
fn the_front_end_leaves_notes_for_the_tasks() {
    let script = "SET example.colour 'pink'; one = LIMIT rows 1;
        r = FOREACH one GENERATE Context@Report(k), Context@Report(v, k); DUMP r;";
    let expected = "(k true false {k: chararray} pink,v true false {v: int,k: chararray} pink)\n";
    assert_eq!(run(&sandbox(), script).succeeds(), expected);
}

/// As on a cluster: Pig's local mode makes no such links.
#[test]
fn cached_and_shipped_files_are_in_the_working_folder() {
    let sandbox = sandbox().with("tables/names.txt", "one\ntwo\n").with("tables/suffix.txt", "!");
    assert_eq!(run(&sandbox, "r = FOREACH rows GENERATE Context@Lookup(v); DUMP r;").succeeds(), "(one!)\n(two!)\n");
    assert_eq!(sandbox.list(""), ["example.jar", "in.txt", "job.pig", "tables"]);
    std::fs::remove_file(sandbox.path("tables/names.txt")).unwrap();
    run(&sandbox, "r = FOREACH rows GENERATE Context@Lookup(v); DUMP r;").ends(6, "tables/names.txt");
}

#[test]
fn warnings_are_counted_and_finish_is_called() {
    let sandbox = sandbox();
    let ran = run(&sandbox, "r = FOREACH rows GENERATE Context@Wary(k); STORE r INTO 'out';");
    ran.ends(0, "2 times: cannot use a (UDF_WARNING_1)");
    assert_eq!(sandbox.read("finished.txt"), "2 rows");
}

#[test]
fn a_function_that_goes_wrong_stores_nothing() {
    let troubles: [(_, &[_]); 5] = [
        ("throw", &["IOException: no twos", "Simple.java:", "caused by java.lang.Arith", "job.pig:4:", "v = 2"]),
        ("exit", &["the Java worker exited with status 3"]),
        ("object", &["java.lang.StringBuilder is not one of Pig's types", "v = 2"]),
        ("finish", &["cannot flush"]),
        ("hang", &["made no progress"]),
    ];
    for (kind, mentions) in troubles {
        let (sandbox, limit) = (sandbox(), if kind == "hang" { 4000 } else { 0 });
        let script = format!(
            "SET mapreduce.task.timeout {limit}; DEFINE Trouble Simple@Trouble('{kind}');
             r = FOREACH rows GENERATE Trouble(v); STORE r INTO 'out';"
        );
        mentions.iter().fold(run(&sandbox, &script), |ran, mention| ran.ends(2, mention));
        assert_eq!(sandbox.list(""), ["example.jar", "in.txt", "job.pig"]);
    }
}

#[test]
fn a_monitored_function_that_takes_too_long_gives_its_default() {
    let ran = run(&sandbox(), "r = FOREACH rows GENERATE Simple@Slow(v); DUMP r;");
    assert_eq!((ran.status, ran.stdout.as_str()), (0, "(1)\n(-1)\n"), "{ran:#?}");
}

#[test]
fn what_a_function_prints_goes_to_standard_error() {
    let script = "DEFINE Trouble Simple@Trouble('print'); r = FOREACH rows GENERATE Trouble(v); DUMP r;";
    assert_eq!(run(&sandbox(), script).ends(0, "a two").stdout, "(1)\n(2)\n");
}

#[test]
fn a_class_that_cannot_be_called_is_refused_before_the_job() {
    let call = |call: &str| run(&sandbox(), &format!("r = FOREACH rows GENERATE {call}; DESCRIBE r;"));
    call("example.Simple(k)").ends(6, "`example.Simple` is not an EvalFunc");
    call("Simple@Trouble(k)").ends(6, "could not instantiate");
}
