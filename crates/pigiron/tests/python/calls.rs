//! The optimizer makes each call of a user's function as often as Apache Pig does. The counts are Pig 0.18's.

use super::with_functions;

const FUNCTIONS: &str = "
def counted(schema, result):
    def function(*values):
        with open('calls', 'a') as calls:
            calls.write('.')
        return result(values[0])
    return outputSchema(schema)(function)

f = counted('n:int', lambda v: len(v) if hasattr(v, '__len__') else int(v))
pair = counted('t:(p:int, q:int)', lambda v: (v, v))
rows = counted('b:{(p:int)}', lambda v: [(v,), (v,)])
many = counted('n:int', lambda v: 1)
";

const START: &str = "REGISTER 'udfs.py' USING python;
    a = LOAD 'in.txt' AS (k:chararray, v:int); s = LOAD 'small.txt' AS (w:int);";

fn check(cases: &[(usize, &str)]) {
    let sandbox = with_functions(FUNCTIONS).with("small.txt", "1\n2\n");
    sandbox.write("in.txt", "a\t1\na\t2\na\t3\nb\t4\nb\t5\nc\t6\n");
    for &(calls, statements) in cases {
        sandbox.write("calls", "");
        sandbox.run(&format!("rmf one\nrmf two\n{START}\n{statements}")).succeeds();
        assert_eq!(sandbox.read("calls").len(), calls, "{statements}");
    }
}

#[test]
fn expressions_are_neither_folded_nor_shared_nor_copied() {
    check(&[
        (6, "b = FOREACH a GENERATE f(v); STORE b INTO 'one';"),
        (6, "b = FOREACH a GENERATE f(1); STORE b INTO 'one';"),
        (12, "b = FOREACH a GENERATE f(v) AS x, f(v) AS y; STORE b INTO 'one';"),
        (6, "b = FOREACH a GENERATE f(v) AS x; c = FOREACH b GENERATE x + x, x; STORE c INTO 'one';"),
        (
            6,
            "b = FOREACH a GENERATE v, f(v) AS x; c = FOREACH b GENERATE (v > 4 ? x : 0);
            STORE c INTO 'one';",
        ),
        (11, "b = FILTER a BY f(v) == 1 OR f(v) == 2; STORE b INTO 'one';"),
        (
            11,
            "b = FOREACH a GENERATE (CASE f(v) WHEN 1 THEN 1 WHEN 2 THEN 2 ELSE 0 END);
            STORE b INTO 'one';",
        ),
        (12, "b = FOREACH a { x = f(v); GENERATE x AS p, x + 1 AS q; }; STORE b INTO 'one';"),
        (6, "b = FOREACH a GENERATE pair(v) AS t; c = FOREACH b GENERATE t.p, t.q; STORE c INTO 'one';"),
        (6, "b = FOREACH a GENERATE pair(v).(p, q); STORE b INTO 'one';"),
        (6, "b = FOREACH a GENERATE FLATTEN(pair(v)); STORE b INTO 'one';"),
        (12, "b = FOREACH a GENERATE FLATTEN(rows(v)), f(v) AS y; STORE b INTO 'one';"),
        (6, "b = FOREACH a GENERATE FLATTEN(TOBAG(1, 2)), f(v) AS y; STORE b INTO 'one';"),
        (6, "b = FOREACH a GENERATE FLATTEN(rows(v).p); STORE b INTO 'one';"),
        (6, "b = FOREACH a GENERATE FLATTEN(TOTUPLE(f(v), 1)); STORE b INTO 'one';"),
        (6, "b = FOREACH a GENERATE AVG(rows(v)); STORE b INTO 'one';"),
        (
            6,
            "p = FOREACH a GENERATE k, rows(v) AS b; c = FOREACH p GENERATE COUNT(b), SUM(b.p);
            STORE c INTO 'one';",
        ),
        (6, "n = LOAD 'in.txt'; b = FOREACH n GENERATE many(*); STORE b INTO 'one';"),
    ]);
}

#[test]
fn a_filter_calls_for_the_rows_that_reach_it() {
    check(&[
        (6, "b = FOREACH a GENERATE v, f(v) AS x; c = FILTER b BY x > 2 AND x < 6; STORE c INTO 'one';"),
        (2, "b = FOREACH a GENERATE v, f(v) AS x; c = FILTER b BY v > 4; STORE c INTO 'one';"),
        (6, "b = FILTER a BY f(v) > 0; c = FILTER b BY v > 4; STORE c INTO 'one';"),
        (2, "b = FILTER a BY v > 4 AND f(v) > 0; STORE b INTO 'one';"),
        (6, "b = FILTER a BY f(v) > 0 AND v > 4; STORE b INTO 'one';"),
        (6, "ASSERT a BY f(v) > 0; STORE a INTO 'one';"),
        (2, "b = FOREACH a GENERATE FLATTEN(rows(v)) AS p, v; c = FILTER b BY v > 4; STORE c INTO 'one';"),
        (
            2,
            "b = FOREACH a GENERATE v, f(v) AS x; d = DISTINCT b; c = FILTER d BY v > 4;
            STORE c INTO 'one';",
        ),
        (
            3,
            "b = FOREACH a GENERATE k, f(v) AS x; g = GROUP b BY k; c = FILTER g BY group == 'a';
            STORE c INTO 'one';",
        ),
        (
            1,
            "b = FOREACH a GENERATE v, f(v) AS x; j = JOIN b BY v, s BY w; c = FILTER j BY v == 2;
            STORE c INTO 'one';",
        ),
    ]);
}

#[test]
fn a_relation_with_several_users_is_computed_once() {
    check(&[
        (
            6,
            "b = FOREACH a GENERATE v, f(v) AS x; c = FILTER b BY v > 4; STORE b INTO 'one';
            STORE c INTO 'two';",
        ),
        (12, "SPLIT a INTO b IF f(v) > 4, c OTHERWISE; STORE b INTO 'one'; STORE c INTO 'two';"),
        (
            6,
            "b = FOREACH a GENERATE f(v) AS x; SPLIT b INTO c IF x > 2, d IF x <= 2; STORE c INTO 'one';
            STORE d INTO 'two';",
        ),
        (
            6,
            "g = GROUP a BY f(v); b = FOREACH g GENERATE group, COUNT(a);
            c = FOREACH g GENERATE group, SUM(a.v); STORE b INTO 'one'; STORE c INTO 'two';",
        ),
        (
            6,
            "p = FOREACH a GENERATE k, f(v) AS x; g = GROUP p BY k;
            b = FOREACH g GENERATE group, MAX(p.x), AVG(p.x); c = FOREACH g GENERATE group, SUM(p.x);
            STORE b INTO 'one'; STORE c INTO 'two';",
        ),
        (
            3,
            "g = GROUP a BY k; b = FOREACH g GENERATE group, f(a) AS x; c = FILTER b BY x > 1;
            STORE b INTO 'one'; STORE c INTO 'two';",
        ),
        (
            6,
            "b = FOREACH a GENERATE f(v) AS x; g = GROUP b ALL; m = FOREACH g GENERATE MAX(b.x) AS m;
            c = FOREACH b GENERATE x * m.m; STORE c INTO 'one';",
        ),
        (
            6,
            "p = FOREACH a GENERATE k, f(v) AS x; g = GROUP p BY k;
            b = FOREACH g GENERATE FLATTEN(p), SUM(p.x); STORE b INTO 'one';",
        ),
    ]);
}

#[test]
fn groups_call_once_for_each_row() {
    check(&[
        (6, "g = GROUP a BY f(v); b = FILTER g BY group > 4; STORE b INTO 'one';"),
        (6, "g = GROUP a BY f(v); b = FOREACH g GENERATE FLATTEN(a), COUNT(a), group; STORE b INTO 'one';"),
        (3, "g = GROUP a BY k; b = FOREACH g GENERATE FLATTEN(a), f(group); STORE b INTO 'one';"),
        (
            6,
            "g = GROUP a BY (k, f(v)); b = FOREACH g GENERATE FLATTEN(group), COUNT(a);
            STORE b INTO 'one';",
        ),
        (6, "g = GROUP a BY pair(v); b = FOREACH g GENERATE FLATTEN(group), COUNT(a); STORE b INTO 'one';"),
        (
            12,
            "g = GROUP a BY k; b = FOREACH g { p = FILTER a BY f(v) > 2; GENERATE COUNT(p), SUM(p.v); };
            STORE b INTO 'one';",
        ),
        (
            6,
            "g = GROUP a BY k; b = FOREACH g { p = FOREACH a GENERATE f(v) AS x; GENERATE AVG(p.x); };
            STORE b INTO 'one';",
        ),
        (
            6,
            "g = GROUP a BY k; b = FOREACH g { p = FOREACH a GENERATE f(v) AS x; o = ORDER p BY x;
            GENERATE FLATTEN(o); }; STORE b INTO 'one';",
        ),
        (
            6,
            "g = GROUP a BY k; b = FOREACH g { p = FOREACH a GENERATE FLATTEN(pair(v)); GENERATE p; };
            STORE b INTO 'one';",
        ),
        (
            3,
            "g = GROUP a BY k; b = FOREACH g { p = FOREACH a GENERATE f(v) AS x; l = LIMIT p 1;
            GENERATE l; }; STORE b INTO 'one';",
        ),
        (
            6,
            "g = COGROUP a BY f(v), s BY w; b = FOREACH g GENERATE group, COUNT(a), COUNT(s);
            STORE b INTO 'one';",
        ),
        (
            6,
            "g = COGROUP a BY f(v), s BY w; b = FOREACH g GENERATE group, FLATTEN(a), FLATTEN(s);
            STORE b INTO 'one';",
        ),
        (
            8,
            "g = COGROUP a BY pair(v), s BY pair(w); b = FOREACH g GENERATE group, COUNT(a), COUNT(s);
            STORE b INTO 'one';",
        ),
        (
            6,
            "g = COGROUP a BY f(v), s BY w; h = FILTER g BY NOT IsEmpty(a);
            b = FOREACH h GENERATE group, FLATTEN(s); STORE b INTO 'one';",
        ),
        (
            6,
            "g = COGROUP a BY f(v), s BY w INNER; b = FOREACH g GENERATE group, COUNT(s);
            STORE b INTO 'one';",
        ),
    ]);
}

#[test]
fn joins_neither_sample_nor_skip_calls() {
    check(&[
        (6, "j = JOIN a BY f(v), s BY w; STORE j INTO 'one';"),
        (2, "j = JOIN a BY v, s BY f(w); STORE j INTO 'one';"),
        (6, "t = LOAD 'small.txt' AS (u:int); j = JOIN a BY f(v), s BY w, t BY u; STORE j INTO 'one';"),
        (6, "j = JOIN a BY f(v) FULL, s BY w; STORE j INTO 'one';"),
        (6, "t = FOREACH s GENERATE TOTUPLE(w, w) AS u; j = JOIN a BY pair(v), t BY u; STORE j INTO 'one';"),
        (6, "b = FOREACH a GENERATE v, f(v) AS x; j = JOIN b BY v, s BY w; STORE j INTO 'one';"),
        (6, "b = FILTER a BY f(v) > 0; j = JOIN b BY v, s BY w; STORE j INTO 'one';"),
        (
            6,
            "b = FOREACH a GENERATE k, f(v) AS x; g = GROUP b BY k;
            m = FOREACH g GENERATE group, MAX(b.x) AS x; t = FILTER a BY v == 1;
            j = JOIN m BY group, t BY k; STORE j INTO 'one';",
        ),
        (
            6,
            "b = FOREACH a GENERATE v, f(v) AS x; j = JOIN b BY v, s BY w; c = FILTER j BY w == 2;
            STORE c INTO 'one';",
        ),
        (
            6,
            "b = FOREACH a GENERATE v, f(v) AS x; j = JOIN b BY v, s BY w;
            c = FILTER j BY (v == 1 AND w == 1) OR (v == 2 AND w == 2); STORE c INTO 'one';",
        ),
        (
            6,
            "b = FOREACH a GENERATE v, f(v) AS x; e = FILTER s BY w > 99; j = JOIN b BY v, e BY w;
            STORE j INTO 'one';",
        ),
        (
            6,
            "b = FOREACH a GENERATE v, f(v) AS x; e = FILTER s BY w > 99; j = JOIN b BY v RIGHT, e BY w;
            STORE j INTO 'one';",
        ),
        (6, "b = FOREACH a GENERATE f(v) AS x; u = CROSS b, s; STORE u INTO 'one';"),
    ]);
}

#[test]
fn sorts_and_limits_call_as_pig_does() {
    check(&[
        (6, "b = FOREACH a GENERATE f(v) AS x; c = ORDER b BY x; STORE c INTO 'one';"),
        (6, "b = FOREACH a GENERATE f(v) AS x; c = RANK b BY x; STORE c INTO 'one';"),
        (6, "b = FOREACH a GENERATE v, f(v) AS x; o = ORDER b BY v; c = LIMIT o 2; STORE c INTO 'one';"),
        (2, "b = FOREACH a GENERATE f(v) AS x; c = LIMIT b 2; STORE c INTO 'one';"),
        (2, "o = ORDER a BY v; b = FOREACH o GENERATE f(v) AS x; c = LIMIT b 2; STORE c INTO 'one';"),
    ]);
}

#[test]
fn a_result_that_nothing_reads_is_not_computed() {
    check(&[
        (0, "b = FOREACH a GENERATE v, f(k) AS x; c = FOREACH b GENERATE v; STORE c INTO 'one';"),
        (
            0,
            "b = FOREACH a GENERATE k, f(v) AS x; g = GROUP b BY k; c = FOREACH g GENERATE group;
            STORE c INTO 'one';",
        ),
        (
            0,
            "b = FOREACH a GENERATE v, f(k) AS x; j = JOIN b BY v, s BY w; c = FOREACH j GENERATE w;
            STORE c INTO 'one';",
        ),
        (0, "b = FOREACH a { x = f(v); GENERATE k; }; STORE b INTO 'one';"),
    ]);
}

/// Pig makes more calls than these scripts ask for, or refuses them.
#[test]
fn no_more_calls_are_made_than_the_script_writes() {
    check(&[
        (6, "b = FILTER a BY f(v) IN (1, 2); STORE b INTO 'one';"),
        (
            6,
            "b = FOREACH a GENERATE f(v) AS x; c = FOREACH b GENERATE x; j = JOIN b BY x, c BY x;
            STORE j INTO 'one';",
        ),
        (2, "j = JOIN a BY v, s BY w; b = FILTER j BY f(v) > 0; STORE b INTO 'one';"),
        (6, "c = CUBE a BY CUBE(k, f(v)); STORE c INTO 'one';"),
    ]);
}
