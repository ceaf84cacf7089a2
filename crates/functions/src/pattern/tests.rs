use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn replaced(text: &str, pattern: &str, with: &str) -> Row<String> {
    let (pattern, mut out) = (Pattern::new(pattern, Scope::Anywhere).unwrap(), String::new());
    Replacement::new(with, &pattern).apply(&pattern, text, &mut Groups::default(), &mut out).map(|()| out)
}

#[test]
fn replaces_as_java_does() {
    for (text, pattern, with, expected) in [
        ("baac", "a*", "X", "XbXXcX"),
        ("é1", "", "-", "-é-1-"),
        ("1234567", r"(?<=\d)(?=(\d{3})+$)", ",", "1,234,567"),
        ("a\r\n", "$", "!", "a!\r\n!"),
        ("a\nb\n", "(?m)^", ">", ">a\n>b\n"),
        ("café😀", r"\W", "_", "caf__"),
        ("é K k \u{212A}", "(?i)[kÉ]", "_", "é _ _ \u{212A}"),
        ("ab", "(?<first>a)(b)", "$2${first}$10", "baa0"),
        ("a]-b", "[]-]", "", "ab"),
        ("rhythm", "[a-z&&[^h]]", "", "hh"),
        ("aA.*", r"(?i)(a)\1\Q.*\E", "!", "!"),
        ("aab", "a++b", "!", "!"),
    ] {
        assert_eq!(replaced(text, pattern, with).as_deref(), Ok(expected), "{pattern}");
    }
    assert_eq!(replaced("abc", "b", "$3"), Err(Reject::Lost));
    assert_eq!(replaced("abc", "z", "$3").as_deref(), Ok("abc"));
}

#[test]
fn refuses_what_java_refuses() {
    for pattern in [
        "(a",
        "a)",
        "[a",
        "*a",
        "a{",
        "a{2,1}",
        r"\y",
        "[z-a]",
        r"\p{Nope}",
        "\\",
        &"[".repeat(9999),
        &"(".repeat(9999),
    ] {
        assert!(Pattern::new(pattern, Scope::Anywhere).is_err(), "{pattern}");
    }
}

#[test]
fn endless_backtracking_is_an_error() {
    let outcome = Pattern::new(r"(a|aa|(?=a)a)+\1b", Scope::Whole).unwrap().is_match(&format!("{}cb", "a".repeat(80)));
    assert!(matches!(outcome, Err(Reject::Fail(_)) | Ok(false)));
}

#[test]
fn steps_that_each_read_all_the_text_run_out_of_time() {
    let text = "a".repeat(1 << 20);
    for source in ["a*b|a", "(?=a*b)a", "a++b"] {
        let pattern = Pattern::new(source, Scope::Anywhere).unwrap();
        let mut matches = pattern.matches(&text);
        // As if all its time and nearly all the steps before a look at the clock were used.
        (0..509).for_each(|_| assert!(matches.text.step().is_ok()));
        matches.text.seconds = 0;
        assert!(matches!((0..5).find_map(|_| matches.next_match().err()), Some(Reject::Fail(_))), "{source}");
    }
}

#[test]
fn a_simple_constant_lets_dot_take_line_ends() {
    let matches = |pattern, is_constant, text| Matcher::new(pattern, is_constant).unwrap().is_match(text).unwrap();
    assert!(matches(".*b", true, "a\nb") && !matches(".*b", false, "a\nb") && !matches("^.*b", true, "a\nb"));
    assert!(matches("..", true, "😀") && matches(".", false, "😀") && matches("😀.*", true, "😀!"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn shortcuts_agree_with_the_full_pattern(
        source in r"(a|b|ab|\.\*|\.\*|\.|\||\(a\|b\)|\^|\$|\\d){0,5}",
        texts in prop::collection::vec("[ab1\né]{0,5}", 20),
    ) {
        let matcher = Matcher::new(&source, true).unwrap();
        let options = Options { automaton: !source.contains(['^', '$', '\\']), ..Options::default() };
        let pattern = Pattern::with_options(&source, Scope::Whole, options).unwrap();
        for text in texts {
            prop_assert_eq!(matcher.is_match(&text), pattern.is_match(&text), "{:?}", text);
        }
    }
}
