//! A regular expression in; a few short texts that it probably matches out.

use regex_syntax::hir::{Class, Hir, HirKind};

const VARIANTS: usize = 4;
const LONGEST_TEXT: usize = 10_000;
/// What stands for a class of characters, if it is in the class.
const PREFERRED: &str = "aA1 bB2xX0_-.";

/// There are none for the forms that only Java has.
pub(super) fn examples(regex: &str) -> Vec<String> {
    let Ok(pattern) = regex_syntax::parse(regex) else { return Vec::new() };
    let example = |variant: usize| {
        let mut text = String::new();
        write(&pattern, variant, &mut text);
        if variant == 0 { text.trim().to_owned() } else { text }
    };
    (0..VARIANTS).map(example).collect()
}

/// The variant chooses among alternatives and characters. In the first, words that `.*` parts have a space between.
fn write(pattern: &Hir, variant: usize, text: &mut String) {
    match pattern.kind() {
        HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(class) => {
            let mut members = PREFERRED.chars().chain('!'..='~').filter(|&it| contains(class, it));
            text.extend(members.clone().nth(variant / 2).or_else(|| members.next()).or_else(|| first(class)));
        }
        HirKind::Repetition(repetition) => {
            if matches!(repetition.sub.kind(), HirKind::Class(class) if contains(class, ' ') && contains(class, 'a'))
                && (variant, repetition.min) == (0, 0)
            {
                text.push(' ');
            }
            for _ in 0..repetition.min.min(LONGEST_TEXT as u32) {
                let before = text.len();
                write(&repetition.sub, variant, text);
                if text.len() == before || text.len() > LONGEST_TEXT {
                    break;
                }
            }
        }
        HirKind::Capture(group) => write(&group.sub, variant, text),
        HirKind::Concat(parts) => parts.iter().for_each(|part| write(part, variant, text)),
        HirKind::Alternation(choices) => write(&choices[variant % choices.len()], variant, text),
        HirKind::Empty | HirKind::Look(_) => {}
    }
}

fn contains(class: &Class, character: char) -> bool {
    let Class::Unicode(class) = class else { return false };
    class.iter().any(|range| (range.start()..=range.end()).contains(&character))
}

fn first(class: &Class) -> Option<char> {
    if let Class::Unicode(class) = class { class.iter().next().map(|range| range.start()) } else { None }
}
