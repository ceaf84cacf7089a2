//! The whole text of each kind of error.

use crate::Session;

fn errors(scripts: &[&str]) -> String {
    scripts.iter().map(|script| Session::new().run(script).expect_err(script)).collect::<Vec<_>>().join("\n\n")
}

#[test]
fn names() {
    let text = errors(&[
        "visits = DISTINCT V; B = FILTER visit BY n > 0;",
        "P = LOAD 'in' AS (user, url); B = GROUP P BY usr;",
        "G = GROUP K BY n; B = FOREACH G GENERATE SUM(d);",
        "J = JOIN V BY n, K BY n; B = ORDER J BY n;",
        "B = FOREACH K GENERATE $2;",
        "B = FOREACH K GENERATE d..n;",
        "B = FOREACH U GENERATE name;",
        "B = FOREACH A GENERATE b.weight;",
        "B = FOREACH V GENERATE K;",
        "B = FOREACH A { sorted = ORDER b BY v; GENERATE sortd; };",
        "B = FOREACH K GENERATE n, d AS n;",
        "B = FOREACH A { sorted = ORDER b BY v; GENERATE sorted; }; DESCRIBE B::sortd;",
    ]);
    insta::assert_snapshot!(text);
}

#[test]
fn types() {
    let text = errors(&[
        "B = FOREACH A GENERATE s + 'x';",
        "B = FOREACH K GENERATE d % 2;",
        "B = FILTER A BY n == '1';",
        "B = FILTER V BY n;",
        "B = FOREACH A GENERATE (n > 0 ? 'old' : 0);",
        "B = FOREACH A GENERATE (int)b.v;",
        "B = FOREACH A GENERATE m.k;",
        "B = FOREACH A GENERATE s#'k';",
        "B = FOREACH A GENERATE FLATTEN(t) AS (p, q, r);",
        "B = FOREACH A { u = DISTINCT s; GENERATE u; };",
        "B = LOAD 'stored' AS (city, people, area);",
    ]);
    insta::assert_snapshot!(text);
}

#[test]
fn operators() {
    let text = errors(&[
        "B = JOIN A BY s, K BY n;",
        "B = COGROUP V BY n, K BY (n, d);",
        "B = JOIN K BY n, K BY n;",
        "B = JOIN K BY n LEFT, U BY $0;",
        "B = GROUP A BY b;",
        "B = LIMIT K n;",
        "X = FOREACH A GENERATE n, s; B = UNION K, X;",
        "X = FOREACH K GENERATE n + 1; B = UNION ONSCHEMA K, X;",
    ]);
    insta::assert_snapshot!(text);
}

#[test]
fn functions() {
    let text = errors(&[
        "B = FOREACH A GENERATE count(b);",
        "B = FOREACH A GENERATE com.example.COUNT(b);",
        "B = FOREACH A GENERATE COUNT(n);",
        "B = FOREACH U GENERATE COUNT(1, *);",
        "DEFINE cutter `cut -f1`; B = STREAM A THROUGH cuter;",
    ]);
    insta::assert_snapshot!(text);
}

#[test]
fn growth_is_bounded() {
    let block = |step: &str, steps: usize| format!("B = FOREACH K {{ {} GENERATE n; }};", step.repeat(steps));
    for (script, cause) in [
        (block("n = n + n;", 60), "expands to more than"),
        (block("n = -(-(-(-n)));", 300), "operations deep"),
        (format!("B = FOREACH K GENERATE n{};", " + 1".repeat(50_000)), "operations deep"),
        ("B = FOREACH U GENERATE $0..$2000000000;".to_owned(), "a range of more than"),
        ("X = FOREACH U GENERATE $0..$99; B = CUBE X BY CUBE(*);".to_owned(), "combinations of dimensions"),
    ] {
        let error = Session::new().run(&script).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_schema_cannot_grow_without_bound() {
    for (step, message) in
        [("TOTUPLE($0, $0)", "more than 100000 fields"), ("TOTUPLE($0)", "more than 400 levels deep")]
    {
        let script = format!("B = K; {}", format!("B = FOREACH B GENERATE {step};").repeat(500));
        assert!(Session::new().run(&script).unwrap_err().contains(message), "{step}");
    }
}
