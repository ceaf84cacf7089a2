//! `Display` for the syntax tree: a statement on one line, as Pig Latin that reads back as the same tree.

mod expr;
mod operator;

use std::fmt::{Display, Formatter, Result, from_fn};

use crate::ast::{
    Command, ExplainFormat, FileAction, FunctionSpec, Inspect, ScriptCall, Spanned, Statement, StatementKind, Store,
    StreamCommand, StreamHandle, StreamTarget, Text,
};
use crate::{parameters, scan};

impl<T: Display> Display for Spanned<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        self.value.fmt(f)
    }
}

fn joined<I: IntoIterator<Item: Display> + Clone>(items: I, separator: &str) -> impl Display {
    from_fn(move |f| {
        let mut numbered = items.clone().into_iter().enumerate();
        numbered.try_for_each(|(index, item)| write!(f, "{}{item}", if index == 0 { "" } else { separator }))
    })
}

fn commas<I: IntoIterator<Item: Display> + Clone>(items: I) -> impl Display {
    joined(items, ", ")
}

/// `prefix` and the value, or nothing.
fn clause(prefix: &str, value: Option<impl Display>) -> impl Display {
    from_fn(move |f| value.iter().try_for_each(|value| write!(f, "{prefix}{value}")))
}

fn flag(set: bool, text: &str) -> &str {
    if set { text } else { "" }
}

/// `text`, with an escape before each `$` that would otherwise be read as a parameter or lose its backslash.
fn literal(text: &str) -> impl Display {
    from_fn(move |f| {
        text.char_indices().try_for_each(|(at, c)| {
            let needs_escape = c == '$' && (parameters::reference(&text[at..]).is_some() || text[..at].ends_with('\\'));
            write!(f, "{}{c}", flag(needs_escape, "\\"))
        })
    })
}

fn quoted(text: &str) -> String {
    let escape = |c: char| match c {
        '\'' | '\\' | '\n' | '\r' | '\t' => c.escape_default().to_string(),
        _ if c.is_control() => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    format!("'{}'", literal(&text.chars().map(escape).collect::<String>()))
}

fn string(text: &Text) -> String {
    quoted(&text.value)
}

/// A word of a command, in which nothing is unescaped.
fn word(text: &Text) -> String {
    let text = &text.value;
    let is_plain = !text.is_empty() && !text.contains(|c| c == ';' || scan::is_space(c));
    let has_own_quotes = text.ends_with(scan::is_quote) && !text.ends_with("\\'");
    let quote = flag(!is_plain && !has_own_quotes || scan::comment(text).is_some(), "'");
    format!("{quote}{}{quote}", literal(text))
}

fn words(prefix: &str, texts: &[Text]) -> String {
    texts.iter().map(|text| format!("{prefix}{}", word(text))).collect()
}

impl Display for Statement {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match &self.kind {
            StatementKind::Assign { alias: Some(alias), operator } => write!(f, "{alias} = {operator}"),
            StatementKind::Assign { alias: None, operator } => write!(f, "=> {operator}"),
            StatementKind::Realias { alias, input } => write!(f, "{alias} = {input}"),
            StatementKind::Store(store) => store.fmt(f),
            StatementKind::Split(split) => {
                let branches = split.branches.iter().map(|branch| format!("{} IF {}", branch.alias, branch.condition));
                let rest = split.otherwise.iter().map(|o| format!("{} OTHERWISE{}", o.alias, flag(o.all, " ALL")));
                write!(f, "SPLIT {} INTO {}", split.input, commas(branches.chain(rest)))
            }
            StatementKind::Assert { input, condition, message } => {
                write!(f, "ASSERT {input} BY {condition}{}", clause(", ", message.as_ref().map(string)))
            }
            StatementKind::DefineFunction { name, function } => write!(f, "DEFINE {name} {function}"),
            StatementKind::DefineCommand { name, command } => write!(f, "DEFINE {name} {command}"),
            StatementKind::Register { path, language, namespace } => {
                let (language, namespace) = (clause(" USING ", language.as_ref()), clause(" AS ", namespace.as_ref()));
                write!(f, "REGISTER '{}'{language}{namespace}", literal(&path.value))
            }
            StatementKind::Command(command) => command.fmt(f),
        }?;
        f.write_str(";")
    }
}

impl Display for Store {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "STORE {} INTO {}{}", self.input, string(&self.path), clause(" USING ", self.using.as_ref()))
    }
}

impl Display for FunctionSpec {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{}({})", literal(&self.name.value), commas(self.arguments.iter().map(string)))
    }
}

impl Display for StreamCommand {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "`{}`", literal(&self.command.value))?;
        let stderr = self.stderr.iter().map(|path| format!("{}{}", string(path), clause(" LIMIT ", self.stderr_limit)));
        let clauses: [(&str, Vec<String>); 5] = [
            ("SHIP", self.ship.iter().map(string).collect()),
            ("CACHE", self.cache.iter().map(string).collect()),
            ("INPUT", self.inputs.iter().map(StreamHandle::to_string).collect()),
            ("OUTPUT", self.outputs.iter().map(StreamHandle::to_string).collect()),
            ("STDERR", stderr.collect()),
        ];
        let mut present = clauses.iter().filter(|(_, items)| !items.is_empty());
        present.try_for_each(|(keyword, items)| write!(f, " {keyword}({})", commas(items)))
    }
}

impl Display for StreamHandle {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match &self.target.value {
            StreamTarget::Stdin => f.write_str("stdin"),
            StreamTarget::Stdout => f.write_str("stdout"),
            StreamTarget::File(path) => f.write_str(&quoted(path)),
        }?;
        clause(" USING ", self.using.as_ref()).fmt(f)
    }
}

impl Display for Command {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Dump(relation) => write!(f, "DUMP {relation}"),
            Self::Describe { relation, nested } => write!(f, "DESCRIBE {relation}{}", clause("::", nested.as_ref())),
            Self::Explain(inspect) => write!(f, "EXPLAIN{inspect}"),
            Self::Illustrate(inspect) => write!(f, "ILLUSTRATE{inspect}"),
            Self::Set { key, value } => write!(f, "SET{}{}", words(" ", key.as_slice()), words(" ", value.as_slice())),
            Self::Exec(call) => write!(f, "exec{}", clause("", call.as_ref().map(|call| script(call, " ")))),
            Self::Run(call) => write!(f, "run{}", script(call, " ")),
            Self::Fs(arguments) => write!(f, "fs{}", words(" ", arguments)),
            Self::Sh(arguments) => {
                let escaped = |text: &Text| word(&Spanned::new(text.value.replace('\\', "\\\\"), text.span));
                write!(f, "sh {}", joined(arguments.iter().map(escaped), " "))
            }
            Self::File { action, paths } => write!(f, "{action}{}", words(" ", paths)),
            Self::Aliases => f.write_str("aliases"),
            Self::History { numbered } => write!(f, "history{}", flag(!numbered, " -n")),
            Self::Clear => f.write_str("clear"),
            Self::Help(None) => f.write_str("help"),
            Self::Help(Some(topic)) => write!(f, "help {}", word(topic)),
            Self::Quit => f.write_str("quit"),
            Self::Kill(job) => write!(f, "kill {}", word(job)),
            Self::Sql(query) => write!(f, "sql {}", literal(&query.value)),
        }
    }
}

impl Display for FileAction {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(crate::parser::file_command_name(*self))
    }
}

fn script(call: &ScriptCall, before_path: &str) -> String {
    let options = words(" -param ", &call.parameters) + &words(" -param_file ", &call.parameter_files);
    format!("{options}{before_path}{}", word(&call.path))
}

/// The options and the alias, each after a space.
impl Display for Inspect {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let format = match self.format {
            ExplainFormat::Text => "",
            ExplainFormat::Dot => " -dot",
            ExplainFormat::Xml => " -xml",
        };
        write!(f, "{}", flag(self.analyze, " ANALYZE"))?;
        write!(f, "{}{format}{}", flag(self.brief, " -brief"), words(" -out ", self.out.as_slice()))?;
        let script = self.script.as_ref().map(|call| script(call, " -script "));
        write!(f, "{}{}", clause("", script), clause(" ", self.relation.as_ref()))
    }
}
