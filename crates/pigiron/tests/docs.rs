//! The fenced examples of the README and the manual. Those of one page run in order, in one folder.
//! `docs/testing.md` says what each kind of fence means.

use std::fs;
use std::path::Path;

use pigiron_cases::map_in_parallel;
use pigiron_syntax::{NoHost, Reader};

use crate::sandbox::{Sandbox, repository};

/// Its blocks are signatures, and its examples have a test of their own.
const GENERATED: &str = "functions.md";

/// The word after each opening fence, and the lines up to the closing one.
fn fences(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("\n```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

fn file_name(code: &str) -> Option<&str> {
    let (mark, name) = code.lines().next()?.split_once(' ')?;
    (["#", "--", "//"].contains(&mark) && name.contains('.') && !name.contains(' ')).then_some(name)
}

fn matches(expected: &[&str], printed: &[&str]) -> bool {
    match expected {
        [] => printed.is_empty(),
        ["...", rest @ ..] => (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..])),
        [line, rest @ ..] => printed.first() == Some(line) && matches(rest, &printed[1..]),
    }
}

/// Gives the first command that prints something else, with what it prints.
fn replay(sandbox: &Sandbox, transcript: &str) -> Result<(), String> {
    for exchange in format!("\n{transcript}").split("\n$ ").skip(1) {
        // A command goes on while a double quote is open.
        let ends = exchange.match_indices('\n').map(|(end, _)| end);
        let end = ends.into_iter().find(|&end| exchange[..end].matches('"').count() % 2 == 0);
        let (command, expected) = exchange.split_at(end.unwrap_or(exchange.len()));
        let ran = sandbox.finish(sandbox.installed("sh").args(["-c", &format!("exec 2>&1\n{command}")]));
        let expected: Vec<_> = expected.lines().skip(1).collect();
        let shows_failure = ["error", "FAILED", "unsupported"].iter().any(|word| expected.concat().contains(word));
        if !matches(&expected, &ran.stdout.lines().collect::<Vec<_>>()) || (ran.status != 0 && !shows_failure) {
            return Err(format!("$ {command}\n{}(status {})", ran.stdout, ran.status));
        }
    }
    Ok(())
}

fn try_page(path: &Path) -> Vec<String> {
    let page = fs::read_to_string(path).unwrap();
    let sandbox = if page.contains("$(pigiron --fetch-pig)") { Sandbox::new().with_pig() } else { Sandbox::new() };
    if !page.contains("\n$ pigiron examples\n") {
        sandbox.pigiron(&["examples"]).succeeds();
    }
    let try_example = |(language, code): (&str, &str)| match (language, file_name(code)) {
        (_, Some(name)) => {
            sandbox.write(name, &format!("{code}\n"));
            Ok(())
        }
        ("console", _) => replay(&sandbox, code),
        ("pig", _) => Some(sandbox.run(code)).filter(|ran| ran.status != 0).map_or(Ok(()), |ran| Err(ran.stderr)),
        ("pig sketch", _) => {
            Reader::default().parse("", code, &mut NoHost).map(drop).map_err(|it| format!("{code}\n{it}"))
        }
        _ => Ok(()),
    };
    let links = page.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
    let broken = links.filter(|link| !link.contains(':') && !path.with_file_name(link).exists());
    let faults = fences(&page).map(try_example).filter_map(Result::err).chain(broken.map(|link| format!("no {link}")));
    faults.map(|fault| format!("{}: {fault}", path.file_name().unwrap().display())).collect()
}

#[test]
fn every_example_works_and_every_link_leads_somewhere() {
    let manual = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let manual = manual.filter(|path| path.extension().is_some_and(|it| it == "md") && !path.ends_with(GENERATED));
    let pages: Vec<_> = manual.chain(["README.md", "CHANGELOG.md"].map(|name| repository().join(name))).collect();
    let faults = map_in_parallel(&pages, None, |path| try_page(path)).concat();
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn a_transcript_that_is_wrong_is_noticed() {
    let sandbox = Sandbox::new();
    assert_eq!(replay(&sandbox, "$ echo \"a\nb\"; echo c\na\n...\nc\n$ true"), Ok(()));
    for wrong in ["$ echo a\nb", "$ echo a", "$ true\n$ false", "$ echo a; echo b\n...\na"] {
        assert!(replay(&sandbox, wrong).is_err(), "{wrong}");
    }
}
