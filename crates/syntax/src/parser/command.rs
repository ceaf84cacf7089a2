//! Grunt's commands. They are made of words, as in a shell, and end at a `;` or with their line.

use std::collections::VecDeque;

use super::Parser;
use crate::ast::{Command, ExplainFormat, FileAction, Inspect, Relation, ScriptCall, Spanned, StatementKind, Text};
use crate::lexer::token_at;
use crate::{Diagnostic, Result, Span, scan};

#[derive(Clone, Copy, PartialEq)]
enum Verb {
    Dump,
    Describe,
    Explain,
    Illustrate,
    Set,
    Exec,
    Run,
    Register,
    Fs,
    Sh,
    /// With the fewest and the most paths that it takes.
    File(FileAction, usize, usize),
    Aliases,
    History,
    Clear,
    Help,
    Quit,
    Kill,
    Sql,
}

const VERBS: [(&str, Verb); 34] = [
    ("DUMP", Verb::Dump),
    ("\\d", Verb::Dump),
    ("DESCRIBE", Verb::Describe),
    ("\\de", Verb::Describe),
    ("EXPLAIN", Verb::Explain),
    ("\\e", Verb::Explain),
    ("ILLUSTRATE", Verb::Illustrate),
    ("\\i", Verb::Illustrate),
    ("SET", Verb::Set),
    ("REGISTER", Verb::Register),
    ("exec", Verb::Exec),
    ("run", Verb::Run),
    ("fs", Verb::Fs),
    ("sh", Verb::Sh),
    ("cat", Verb::File(FileAction::Cat, 1, usize::MAX)),
    ("cd", Verb::File(FileAction::Cd, 0, 1)),
    ("cp", Verb::File(FileAction::Copy, 2, 2)),
    ("copyFromLocal", Verb::File(FileAction::CopyFromLocal, 2, 2)),
    ("copyToLocal", Verb::File(FileAction::CopyToLocal, 2, 2)),
    ("ls", Verb::File(FileAction::List, 0, 1)),
    ("mkdir", Verb::File(FileAction::MakeDirectory, 1, 1)),
    ("mv", Verb::File(FileAction::Move, 2, 2)),
    ("pwd", Verb::File(FileAction::Pwd, 0, 0)),
    ("rm", Verb::File(FileAction::Remove, 1, usize::MAX)),
    ("rmf", Verb::File(FileAction::RemoveForce, 1, usize::MAX)),
    ("aliases", Verb::Aliases),
    ("history", Verb::History),
    ("clear", Verb::Clear),
    ("help", Verb::Help),
    ("quit", Verb::Quit),
    ("\\q", Verb::Quit),
    ("scriptDone", Verb::Quit),
    ("kill", Verb::Kill),
    ("sql", Verb::Sql),
];

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    VERBS.into_iter().map(|(name, _)| name)
}

pub(crate) fn file_command_name(action: FileAction) -> &'static str {
    let entry = VERBS.into_iter().find(|(_, verb)| matches!(verb, Verb::File(other, ..) if *other == action));
    entry.map_or("", |(name, _)| name)
}

/// The command that `text` starts with, and the length of its name. In `run = LOAD ...`, `run` is an alias.
fn verb(text: &str) -> Option<(Verb, usize)> {
    let backslash = usize::from(text.starts_with('\\'));
    let length = backslash + scan::run(&text[backslash..], scan::is_word_char);
    let (_, verb) = VERBS.iter().find(|(name, _)| name.eq_ignore_ascii_case(&text[..length]))?;
    (!token_at(text, length).is_any(&["=", ",", "("])).then_some((*verb, length))
}

pub(crate) fn starts_command(text: &str) -> bool {
    verb(text).is_some()
}

/// The words after a command's name.
struct Words {
    command: Text,
    words: VecDeque<Text>,
}

impl Parser<'_> {
    pub(super) fn command(&mut self) -> Result<StatementKind> {
        let (text, start) = (self.input.text(), self.token.start);
        let (verb, length) = verb(&text[start..]).ok_or_else(|| self.expected("a command"))?;
        let mut end = start + length;
        let command = Spanned::new(text[start..end].to_owned(), self.input.span(start..end));

        if verb == Verb::Sql {
            let stop = end + scan::run(&text[end..], |c| c != ';');
            self.skip_to(stop);
            self.expect(";")?;
            let query = Spanned::new(text[end..stop].trim().to_owned(), self.input.span(end..stop));
            return Ok(StatementKind::Command(Command::Sql(query)));
        }

        // `DUMP a DUMP b` is two commands.
        let most = if matches!(verb, Verb::Dump | Verb::Describe) { 1 } else { usize::MAX };
        let mut words = VecDeque::new();
        while words.len() < most
            && let Some(range) = next_word(text, end, most == 1)
        {
            end = range.end;
            let word = &text[range.clone()];
            // To Pig the quotes in `rmf 'out'` are part of the path, so `out` must survive. A path that needs its
            // quotes is one that Pig refuses.
            let keeps_quotes = matches!(verb, Verb::Fs | Verb::File(..)) && !word.contains([' ', '\t', ';']);
            let word = if keeps_quotes { word } else { unquote(word) };
            words.push_back(Spanned::new(word.to_owned(), self.input.span(range)));
        }
        self.skip_to(end);

        let mut words = Words { command, words };
        let kind = words.statement(verb)?;
        match words.words.front() {
            Some(extra) => Err(Diagnostic::invalid(
                extra.span,
                format!("expected the end of the `{}` command, found `{}`", words.command.value, extra.value),
            )),
            None => Ok(kind),
        }
    }
}

/// The next word on the line, at or after `at`. A comment starts only between words, unless the word `is_alias`.
fn next_word(text: &str, mut at: usize, is_alias: bool) -> Option<std::ops::Range<usize>> {
    at += scan::blanks(&text[at..]);
    while let Some(length) = scan::comment(&text[at..]) {
        at += length;
        at += scan::blanks(&text[at..]);
    }
    let start = at;
    while let Some(c) = text[at..].chars().next().filter(|&c| c != ';' && !scan::is_space(c)) {
        if is_alias && scan::comment(&text[at..]).is_some() {
            break;
        }
        let can_open_quote = at == start || text[..at].ends_with('=');
        at += can_open_quote.then(|| scan::quoted_in_line(&text[at..])).flatten().unwrap_or(c.len_utf8());
    }
    (at > start).then_some(start..at)
}

/// Only single quotes come off. Double ones are for the shell that `sh` starts.
fn unquote(word: &str) -> &str {
    let is_quoted = !word.starts_with(['"', '`']) && scan::quoted(word) == Some(word.len());
    if is_quoted { scan::inside(word) } else { word }
}

impl Words {
    fn statement(&mut self, verb: Verb) -> Result<StatementKind> {
        Ok(StatementKind::Command(match verb {
            Verb::Register => return self.register(),
            Verb::Dump => Command::Dump(self.relation().unwrap_or(Relation::Previous(self.command.span))),
            Verb::Describe => self.describe(),
            Verb::Explain => Command::Explain(self.inspect()?),
            Verb::Illustrate => Command::Illustrate(self.inspect()?),
            Verb::Set => {
                let key = self.words.pop_front();
                if self.words.len() > 1 {
                    self.eat("=");
                }
                Command::Set { key, value: self.words.pop_front() }
            }
            Verb::Exec if self.words.is_empty() => Command::Exec(None),
            Verb::Exec => Command::Exec(Some(self.script_call()?)),
            Verb::Run => Command::Run(self.script_call()?),
            Verb::Fs => Command::Fs(self.several("an action such as `-ls`", 1, usize::MAX)?),
            Verb::Sh => Command::Sh(self.shell_words()?),
            Verb::File(action, fewest, most) => {
                let what = if fewest == 2 { "two paths" } else { "a path" };
                Command::File { action, paths: self.several(what, fewest, most)? }
            }
            Verb::Aliases => Command::Aliases,
            Verb::History => Command::History { numbered: !self.eat("-n") },
            Verb::Clear => Command::Clear,
            Verb::Help => Command::Help(self.words.pop_front()),
            Verb::Quit => Command::Quit,
            Verb::Kill => Command::Kill(self.one("a job's id")?),
            Verb::Sql => Command::Sql(self.one("a statement")?),
        }))
    }

    fn eat(&mut self, word: &str) -> bool {
        self.words.pop_front_if(|first| first.value.eq_ignore_ascii_case(word)).is_some()
    }

    fn lacks(&self, what: &str) -> Diagnostic {
        let span = self.words.back().map_or(Span::default(), |last| last.span);
        Diagnostic::invalid(self.command.span.to(span), format!("`{}` needs {what}", self.command.value))
    }

    fn one(&mut self, what: &str) -> Result<Text> {
        self.words.pop_front().ok_or_else(|| self.lacks(what))
    }

    fn several(&mut self, what: &str, fewest: usize, most: usize) -> Result<Vec<Text>> {
        if self.words.len() < fewest {
            return Err(self.lacks(what));
        }
        Ok(self.words.drain(..most.min(self.words.len())).collect())
    }

    fn shell_words(&mut self) -> Result<Vec<Text>> {
        let mut words = self.several("a command", 1, usize::MAX)?;
        for word in &mut words[1..] {
            if let Some(unescaped) = scan::unescape(&word.value) {
                word.value = unescaped;
            }
        }
        Ok(words)
    }

    fn relation(&mut self) -> Option<Relation> {
        let word = self.words.pop_front()?;
        Some(if word.value == "@" { Relation::Previous(word.span) } else { Relation::Alias(word) })
    }

    fn describe(&mut self) -> Command {
        let mut relation = self.relation().unwrap_or(Relation::Previous(self.command.span));
        let mut nested = None;
        if let Relation::Alias(alias) = &mut relation
            && let Some((outer, inner)) = alias.value.split_once("::")
        {
            nested = Some(Spanned::new(inner.to_owned(), alias.span));
            alias.value = outer.to_owned();
        }
        Command::Describe { relation, nested }
    }

    fn register(&mut self) -> Result<StatementKind> {
        let path = self.one("a path")?;
        let language = self.eat("USING").then(|| self.one("a language after USING")).transpose()?;
        let namespace = self.eat("AS").then(|| self.one("a name after AS")).transpose()?;
        Ok(StatementKind::Register { path, language, namespace })
    }

    /// Takes one `-param` or `-param_file` option, if one comes next.
    fn script_option(&mut self, parameters: &mut Vec<Text>, files: &mut Vec<Text>) -> Result<bool> {
        if self.eat("-param") || self.eat("-p") {
            parameters.push(self.one("`name=value` after `-param`")?);
        } else if self.eat("-param_file") {
            files.push(self.one("a path after `-param_file`")?);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn script_call(&mut self) -> Result<ScriptCall> {
        let (mut parameters, mut parameter_files) = (Vec::new(), Vec::new());
        while self.script_option(&mut parameters, &mut parameter_files)? {}
        let path = self.one("a script's path")?;
        while self.script_option(&mut parameters, &mut parameter_files)? {}
        Ok(ScriptCall { path, parameters, parameter_files })
    }

    fn inspect(&mut self) -> Result<Inspect> {
        // Alone and not in capitals, the word is an alias.
        let may_analyze = self.words.len() > 1 || self.words.front().is_some_and(|word| word.value == "ANALYZE");
        let mut inspect = Inspect { analyze: may_analyze && self.eat("analyze"), ..Inspect::default() };
        let (mut script, mut parameters, mut parameter_files) = (None, Vec::new(), Vec::new());
        loop {
            if self.eat("-brief") {
                inspect.brief = true;
            } else if self.eat("-dot") {
                inspect.format = ExplainFormat::Dot;
            } else if self.eat("-xml") {
                inspect.format = ExplainFormat::Xml;
            } else if self.eat("-out") {
                inspect.out = Some(self.one("a path after `-out`")?);
            } else if self.eat("-script") {
                script = Some(self.one("a path after `-script`")?);
            } else if !self.script_option(&mut parameters, &mut parameter_files)? {
                break;
            }
        }
        if let Some(option) = self.words.front().filter(|word| word.value.starts_with('-')) {
            let options = ["-brief", "-dot", "-xml", "-out", "-script", "-param", "-param_file"];
            let message = format!("`{}` has no option `{}`", self.command.value, option.value);
            return Err(Diagnostic::invalid(option.span, message).suggest(&option.value, options));
        }
        inspect.relation = self.relation();
        inspect.script = script.map(|path| ScriptCall { path, parameters, parameter_files });
        Ok(inspect)
    }
}
