//! Any text in, however unfinished; its tokens and comments out, each with its likely role. For colours and completion.

use std::ops::Range;

use crate::lexer::{Kind, token_at};
use crate::parser::{self, starts_command};
use crate::scan;

/// The keywords that start neither a statement nor an operator.
const CLAUSES: &str = "ALL AND AS ASC BY CACHE CASE DENSE DESC ELSE END FALSE FLATTEN FULL GENERATE IF IN INNER INPUT \
    INTO IS LEFT MATCHES NOT NULL ONSCHEMA OR OTHERWISE OUTER OUTPUT PARALLEL PARTITION RETURNS RIGHT ROLLUP SHIP \
    STDERR STDIN STDOUT THEN THROUGH TRUE USING VOID WHEN";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The first word of one of Grunt's commands.
    Command,
    /// Any other word of it.
    Argument,
    Keyword,
    Type,
    Name,
    Number,
    /// With its quotes, of which the last may be missing.
    Quoted,
    /// `$name`, `$0`, `%declare` or `%default`.
    Parameter,
    Comment,
    Symbol,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    pub role: Role,
    pub range: Range<usize>,
    pub starts_statement: bool,
}

/// The words that can start a statement, commands included.
pub fn statement_words() -> impl Iterator<Item = &'static str> {
    parser::STATEMENTS.into_iter().chain(parser::command_names().filter(|name| !name.starts_with('\\')))
}

pub fn operator_words() -> impl Iterator<Item = &'static str> {
    parser::OPERATORS.into_iter().chain(["SQL"])
}

pub fn clause_words() -> impl Iterator<Item = &'static str> {
    CLAUSES.split(' ')
}

pub fn type_words() -> impl Iterator<Item = &'static str> {
    parser::type_names()
}

/// In order. Only white space lies between them.
pub fn pieces(text: &str) -> Vec<Piece> {
    let (mut pieces, mut at) = (Vec::<Piece>::new(), 0);
    let (mut starts_statement, mut in_command, mut depth) = (true, false, 0_usize);
    loop {
        let spaces = scan::run(&text[at..], scan::is_space);
        if in_command && text[at..at + spaces].contains(scan::is_newline) {
            (starts_statement, in_command) = (true, false);
        }
        at += spaces;
        let rest = &text[at..];
        let (role, length) = match scan::comment(rest) {
            _ if rest.is_empty() => return pieces,
            Some(length) => (Role::Comment, length),
            None if starts_statement && starts_command(rest) => {
                (Role::Command, 1 + scan::run(&rest[1..], scan::is_word_char))
            }
            None if starts_statement && rest.starts_with('%') => {
                (Role::Parameter, 1 + scan::run(&rest[1..], scan::is_word_char))
            }
            None if in_command && !rest.starts_with(|c| c == ';' || scan::is_quote(c)) => {
                (Role::Argument, scan::run(rest, |c| c != ';' && !scan::is_space(c)))
            }
            None => token(rest, text[..at].ends_with('.')),
        };
        pieces.push(Piece {
            role,
            range: at..at + length,
            starts_statement: starts_statement && role != Role::Comment,
        });
        at += length;
        if role != Role::Comment {
            let word = &rest[..length];
            in_command =
                word != ";" && (in_command || role == Role::Command || starts_statement && word.starts_with('%'));
            depth = if word == "{" { depth + 1 } else { depth.saturating_sub(usize::from(word == "}")) };
            // A bag's type or constant is always followed by more of its statement, and a block seldom is.
            let ends_block = word == "}" && scan::line(&text[at + scan::blanks(&text[at..])..]) == 0;
            starts_statement = depth == 0 && (word == ";" || ends_block);
        }
    }
}

fn token(text: &str, follows_dot: bool) -> (Role, usize) {
    let token = token_at(text, 0);
    let role = match token.kind {
        Kind::Unclosed if token.is("/*") => return (Role::Comment, text.len()),
        Kind::Unclosed => return (Role::Quoted, text.len()),
        Kind::Symbol if token.is("$") => return (Role::Parameter, 1 + scan::parameter_name(&text[1..]).unwrap_or(0)),
        // No word is reserved where only a name can stand.
        Kind::Word if follows_dot || token_at(text, token.end()).is_any(&["=", ":", "."]) => Role::Name,
        Kind::Word if type_words().any(|word| token.is(word)) => Role::Type,
        Kind::Word
            if parser::STATEMENTS.into_iter().chain(operator_words()).chain(clause_words()).any(|it| token.is(it)) =>
        {
            Role::Keyword
        }
        Kind::Word => Role::Name,
        Kind::Number => Role::Number,
        Kind::Position => Role::Parameter,
        Kind::String | Kind::LongString | Kind::Backticks | Kind::DoubleQuoted => Role::Quoted,
        Kind::Symbol | Kind::End => Role::Symbol,
    };
    (role, token.text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str) -> String {
        let show = |Piece { role, range, starts_statement }| {
            format!("{}{role:?}:{}", if starts_statement { "| " } else { "" }, &text[range])
        };
        pieces(text).into_iter().map(show).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn commands_have_words_and_statements_have_tokens() {
        assert_eq!(
            shown("ls logs/*--a\nrank = load '$x' as (n:int); -- note\n%default x 1\nDUMP rank"),
            "| Command:ls Argument:logs/*--a | Name:rank Symbol:= Keyword:load Quoted:'$x' Keyword:as Symbol:( Name:n \
             Symbol:: Type:int Symbol:) Symbol:; Comment:-- note | Parameter:%default Argument:x Argument:1 \
             | Command:DUMP Argument:rank"
        );
    }

    #[test]
    fn every_start_of_a_text_is_covered() {
        let text = "b = FOREACH a { é = LIMIT $1 2; GENERATE ‘x’, $p, 1.5f; } /* ü */\n\\d b\nsh \"a;\" `b` %";
        for (end, _) in text.char_indices() {
            let joined: String = pieces(&text[..end]).into_iter().map(|piece| &text[piece.range]).collect();
            assert_eq!(joined.replace([' ', '\n'], ""), text[..end].replace([' ', '\n'], ""));
        }
    }
}
