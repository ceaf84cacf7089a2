//! Long, deep and arbitrary texts give statements or an error, and never a panic or a stack overflow.

use pigiron_syntax::limits::{NESTING, STACK_BYTES, TOKENS};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::read;

#[test]
fn long_chains_are_flat() {
    for (item, separator) in [("k == 1", " OR "), ("k", " + "), ("k", " AND ")] {
        assert!(read(&format!("a = FILTER b BY {};", vec![item; 5000].join(separator))).is_ok());
    }
}

#[test]
fn nesting_is_bounded() {
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(nest_every_way).unwrap().join().unwrap();
}

fn nest_every_way() {
    let shapes = [
        ("a = FILTER b BY ", "(", "k", ")"),
        ("a = FILTER b BY ", "(k == 1 ? 2 : ", "k", ")"),
        ("a = FILTER b BY ", "k OR k AND k == k + k * f(", "k", ")"),
        ("a = FILTER b BY ", "k ? 2 : ", "k", ""),
        ("a = FILTER b BY ", "f(", "k", ") * k + k == k AND k OR k"),
        ("a = FILTER b BY ", "NOT ", "k", ""),
        ("a = FILTER b BY ", "- ", "k", ""),
        ("a = FILTER b BY ", "", "k", ".k"),
        ("a = FILTER b BY ", "['k'#", "1", "]"),
        ("a = LOAD 'x' AS ", "b:{(", "k", ")}"),
        ("a = DISTINCT ", "(JOIN c BY k, ", "b", " BY k)"),
        ("a = FOREACH b ", "{ c = FOREACH d ", "GENERATE k", "; GENERATE c; }"),
    ];
    for (head, open, core, close) in shapes {
        let nest = |depth: usize| read(&format!("{head}{}{core}{};", open.repeat(depth), close.repeat(depth)));
        assert_eq!(nest(NESTING - 2).err(), None);
        assert!(nest(NESTING * 10).unwrap_err().contains("levels deep"), "{open}");
    }
}

#[test]
fn expansion_is_bounded() {
    let doubling = "%declare a '$a$a$a$a$a$a$a$a'\n".repeat(20);
    assert!(read(&format!("%declare a x\n{doubling}")).unwrap_err().contains("parameters expand to more than"));

    let copies = format!("%declare a '{}'\n{}", "x".repeat(1 << 20), "%declare b '$a'\n".repeat(65));
    assert!(read(&copies).unwrap_err().contains("parameters expand to more than"));
    assert!(read(&format!("a = LOAD 'x';{}", ";\n".repeat(TOKENS))).unwrap_err().contains("tokens"));

    let level = |n: usize| format!("DEFINE m{n}() RETURNS void {{ m{0}(); m{0}(); }};", n + 1);
    let tower = |height: usize| {
        let levels: String = (0..height).map(level).collect();
        read(&format!("{levels}\nDEFINE m{height}() RETURNS void {{ /* {} */ }};\nm0();", " ".repeat(10_000)))
    };
    assert!(tower(40).unwrap_err().contains("macros expand to more than"));
    assert!(tower(400).unwrap_err().contains("levels deep"));
}

const FRAGMENTS: &str = "a b = == ; , . .. : :: ( ) { } [ ] # ' \" ` ‘ ’ \\ $ $0 $p ${p} \\$ -- /* */ - * ? @ => 1 1.5e 2L \
    é 'x' '\\u12' %declare %default p LOAD FOREACH GENERATE FILTER BY AS JOIN GROUP DEFINE RETURNS void m CASE WHEN NOT \
    int map DUMP set sh sql run -param IMPORT SPLIT INTO \\d";

fn fragments() -> impl Strategy<Value = String> {
    let heads = ["", "%default p é\n", "a = FOREACH b GENERATE ", "m(1); DEFINE m(p) RETURNS void { "];
    let fragment = (prop::sample::select(FRAGMENTS.split(' ').collect::<Vec<_>>()), "[ \n]?");
    (prop::sample::select(heads.to_vec()), prop::collection::vec(fragment, 0..12)).prop_map(|(head, parts)| {
        parts.into_iter().fold(head.to_owned(), |text, (fragment, gap)| text + fragment + &gap)
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 5000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_is_read_or_refused_at_a_place(text in prop_oneof![4 => fragments(), 1 => any::<String>()]) {
        if let Err(error) = read(&text) {
            prop_assert!(error.contains("test.pig"), "{error}");
        }
    }
}
