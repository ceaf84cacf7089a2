//! The `help` command: a name in; the entry of that statement, command or function out.

use pigiron_functions::{Function, Topic, find, topics};
use pigiron_storage::format_names;
use pigiron_syntax::Diagnostic;
use pigiron_syntax::ast::Text;

use super::Session;
use crate::status::Result;
use crate::table::Look;

/// For each entry: its names, its forms, and what it does. A blank line ends it.
const STATEMENTS: &str = include_str!("help/statements.txt");
const COMMANDS: &str = include_str!("help/commands.txt");
const FUNCTIONS: &str = "functions";
/// What text is wrapped to, unless the screen is narrower.
const WIDTH: usize = 100;

struct Entry {
    names: &'static str,
    forms: &'static str,
    summary: &'static str,
}

fn entries(text: &'static str) -> impl Iterator<Item = Entry> {
    text.trim_end().split("\n\n").filter_map(|entry| {
        let (names, rest) = entry.split_once('\n')?;
        rest.rsplit_once('\n').map(|(forms, summary)| Entry { names, forms, summary })
    })
}

fn all_entries() -> impl Iterator<Item = Entry> {
    entries(STATEMENTS).chain(entries(COMMANDS))
}

fn functions() -> impl Iterator<Item = (&'static Topic, &'static Function)> {
    topics().flat_map(|topic| topic.functions.iter().map(move |function| (topic, function)))
}

/// The shortest name that a script can call it by.
fn spelling((topic, function): (&Topic, &Function)) -> String {
    let is_implicit = find(function.name).is_some_and(|found| std::ptr::eq(found, function));
    if is_implicit { function.name.to_owned() } else { format!("{}.{}", topic.package, function.name) }
}

/// The built-in functions, each as a script calls it.
pub(crate) fn function_names() -> impl Iterator<Item = String> {
    functions().map(spelling)
}

pub(crate) fn help_topics() -> impl Iterator<Item = &'static str> {
    let names = all_entries().flat_map(|entry| entry.names.split(' '));
    names.chain(functions().map(|(_, function)| function.name)).chain([FUNCTIONS])
}

impl Session<'_> {
    pub(super) fn help(&mut self, topic: Option<&Text>) -> Result<()> {
        let look = self.console.look();
        let text = match topic {
            None => overview(look),
            Some(topic) if topic.value.eq_ignore_ascii_case(FUNCTIONS) => function_list(look),
            Some(topic) => self.help_on(topic, look)?,
        };
        self.console.print(text.as_bytes())
    }

    fn help_on(&mut self, Text { value: name, span }: &Text, look: Look) -> Result<String> {
        self.bind()?;
        let own = self.scope.binder.own_functions().into_iter().find(|(own, _)| own == name).map(|(_, class)| class);
        let class = own.as_deref().unwrap_or(name);
        let is_meant = |known: &str| known.eq_ignore_ascii_case(class);
        let statements = all_entries().filter(|entry| entry.names.split(' ').any(is_meant));
        let mut found: Vec<_> = statements.map(|entry| section(entry.forms, entry.summary, look)).collect();
        let is_it = |(topic, function): &(&Topic, &Function)| match find(class).or_else(|| find(&class.to_uppercase()))
        {
            Some(exact) => std::ptr::eq(exact, *function),
            None => is_meant(function.name) || is_meant(&format!("{}.{}", topic.package, function.name)),
        };
        found.extend(functions().filter(is_it).map(|function| describe(function, look)));
        for (stores, form) in [(false, "LOAD 'path' USING"), (true, "STORE alias INTO 'path' USING")] {
            let format = format_names(stores).into_iter().find(|format| is_meant(format));
            let summary = "A built-in format. The manual's page on formats gives its arguments.";
            found.extend(format.map(|format| section(&format!("{form} {format}(...)"), summary, look)));
        }
        match own {
            _ if !found.is_empty() => Ok(found.join("\n")),
            Some(class) => Ok(section(&class, "This is not built in, so it has no entry.", look)),
            None => {
                let error = Diagnostic::invalid(*span, format!("there is no help on `{name}`"));
                Err(error.suggest(name, help_topics()).hint("`help` and `help functions` list the names").into())
            }
        }
    }
}

fn overview(look: Look) -> String {
    let line =
        |entry: Entry| format!("  {:<27} {}\n", entry.names, entry.summary.split(". ").next().unwrap_or_default());
    let commands: String = entries(COMMANDS).map(line).collect();
    let statements: Vec<_> = entries(STATEMENTS).map(|entry| entry.names).collect();
    let more = "`help NAME` explains one of these, or a function. `help functions` lists those.";
    let (commands, statements) = (commands.replace(".\n", "\n"), wrapped(&statements.join(" "), look));
    format!("{}\n{commands}{}\n{statements}\n{more}\n", look.bold("Commands"), look.bold("Statements"))
}

fn function_list(look: Look) -> String {
    let list = |topic: &Topic| {
        let names: Vec<_> = topic.functions.iter().map(|function| function.name).collect();
        format!("{} {}\n{}", look.bold(topic.title), look.dim(topic.package), wrapped(&names.join(" "), look))
    };
    topics().map(list).collect()
}

fn describe(declared @ (_, function): (&Topic, &Function), look: Look) -> String {
    let name = spelling(declared);
    let forms: Vec<_> = function.signatures.lines().map(|signature| format!("{name}{signature}")).collect();
    let example = |(call, value): &(&str, &str)| {
        format!("  {call}\n    {} {}\n", look.dim("gives"), if value.is_empty() { "null or nothing" } else { value })
    };
    let examples: String = function.examples.iter().map(example).collect();
    format!("{}\n{examples}", section(&forms.join("\n"), function.summary, look))
}

fn section(forms: &str, summary: &str, look: Look) -> String {
    format!("{}\n{}", look.bold(forms), wrapped(summary, look))
}

/// In indented lines.
fn wrapped(text: &str, look: Look) -> String {
    let (width, mut lines) = (look.width.unwrap_or(WIDTH).min(WIDTH), Vec::<String>::new());
    for word in text.split_whitespace() {
        match lines.last_mut().filter(|line| line.len() + word.len() < width) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(format!("  {word}")),
        }
    }
    lines.join("\n") + "\n"
}

#[cfg(test)]
mod tests {
    use pigiron_syntax::pieces::{operator_words, statement_words};

    use super::*;

    #[test]
    fn every_statement_and_command_has_an_entry() {
        let unsupported = ["kill", "scriptDone"];
        for word in statement_words().chain(operator_words()).filter(|word| !unsupported.contains(word)) {
            assert!(help_topics().any(|topic| topic.eq_ignore_ascii_case(word)), "{word}");
        }
    }
}
