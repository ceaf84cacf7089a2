//! A recursive-descent parser: substituted text in, statements and macro items out.
//!
//! It looks a few tokens ahead and never backs up. This file has the cursor; the others each have a part of the grammar.

mod command;
mod constant;
mod define;
mod errors;
mod expr;
mod foreach;
mod operand;
mod operator;
mod sql;
mod statement;
mod types;

pub(crate) use command::{file_command_name, names as command_names, starts_command};
pub(crate) use operator::KEYWORDS as OPERATORS;
pub(crate) use statement::KEYWORDS as STATEMENTS;
pub(crate) use types::{simple_type_name, type_names};

use crate::ast::{FieldDef, FunctionSpec, Name, Spanned, Statement, Text};
use crate::lexer::{Kind, Token, token_at};
use crate::macros::{Macro, MacroCall};
use crate::mapped::Mapped;
use crate::{Diagnostic, Result, Span, limits, scan};

/// One thing at the top level of a text.
#[derive(Debug)]
pub(crate) enum Item {
    Statement(Statement),
    Macro(Macro),
    Call(MacroCall),
    Import(Text),
    /// The first mistake, which ends the text. What precedes it still runs, as in Pig.
    Error(Diagnostic),
}

pub(crate) fn parse_items(input: &Mapped) -> Vec<Item> {
    let mut parser = Parser::new(input);
    let mut items = Vec::new();
    loop {
        while parser.eat(";") {}
        let item = (parser.token.kind != Kind::End).then(|| parser.item());
        match item {
            _ if parser.tokens > limits::TOKENS => {
                let message = format!("this text has more than {} tokens", limits::TOKENS);
                return vec![Item::Error(Diagnostic::invalid(input.span(0..0), message))];
            }
            None => return items,
            Some(Ok(item)) => items.push(item),
            Some(Err(error)) => {
                items.push(Item::Error(error));
                return items;
            }
        }
    }
}

pub(crate) fn parse_fields(input: &Mapped) -> Result<Vec<FieldDef>> {
    Parser::new(input).whole(|parser| parser.list(Parser::field), "`,` or the end of the schema")
}

pub(crate) fn parse_function(input: &Mapped) -> Result<FunctionSpec> {
    Parser::new(input).whole(Parser::function_spec, "nothing after the function")
}

/// Words that are never names, because a script that lacks a name before one would get a misleading error.
const RESERVED: [&str; 9] = ["AND", "AS", "BY", "GENERATE", "INTO", "NOT", "NULL", "OR", "USING"];

fn is_name(token: Token) -> bool {
    token.kind == Kind::Word && !token.is_any(&RESERVED)
}

struct Parser<'a> {
    input: &'a Mapped,
    /// The next token, not yet taken.
    token: Token<'a>,
    /// Where the last token that was taken ends.
    end: usize,
    /// Where the last parentheses that only grouped an expression end.
    group_end: usize,
    depth: usize,
    /// How many have been taken. Past [`limits::TOKENS`], the text seems to end.
    tokens: usize,
    /// The keywords that would have been taken in place of `token`, from which to suggest a spelling.
    keywords: Vec<&'static str>,
}

impl<'a> Parser<'a> {
    fn new(input: &'a Mapped) -> Self {
        let token = token_at(input.text(), 0);
        Self { input, token, end: 0, group_end: 0, depth: 0, tokens: 0, keywords: Vec::new() }
    }

    fn whole<T>(mut self, parse: impl FnOnce(&mut Self) -> Result<T>, end: &str) -> Result<T> {
        let parsed = parse(&mut self)?;
        if self.token.kind == Kind::End { Ok(parsed) } else { Err(self.expected(end)) }
    }

    /// Takes all the text before `offset`.
    fn skip_to(&mut self, offset: usize) {
        self.end = offset;
        self.tokens += 1;
        let text = self.input.text();
        self.token = token_at(text, if self.tokens > limits::TOKENS { text.len() } else { offset });
        self.keywords.clear();
    }

    fn take(&mut self) -> Token<'a> {
        let token = self.token;
        self.skip_to(token.end());
        token
    }

    fn after(&self, token: Token) -> Token<'a> {
        token_at(self.input.text(), token.end())
    }

    /// The token after the next one.
    fn second(&self) -> Token<'a> {
        self.after(self.token)
    }

    fn eat(&mut self, text: &'static str) -> bool {
        let found = self.token.is(text);
        if found {
            self.take();
        } else if self.token.kind == Kind::Word && text.starts_with(char::is_alphabetic) {
            self.keywords.push(text);
        }
        found
    }

    /// Takes any one of the tokens in `table`, and gives its meaning.
    fn eat_any<T: Copy>(&mut self, table: &[(&'static str, T)]) -> Option<T> {
        table.iter().find(|(text, _)| self.eat(text)).map(|(_, meaning)| *meaning)
    }

    fn expect(&mut self, text: &'static str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// Parses what follows `keyword`, if that comes next.
    fn clause<T>(&mut self, keyword: &'static str, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        if self.eat(keyword) { parse(self).map(Some) } else { Ok(None) }
    }

    /// One item or more, with commas between them.
    fn list<T>(&mut self, mut parse: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        loop {
            items.push(parse(self)?);
            if !self.eat(",") {
                return Ok(items);
            }
        }
    }

    /// Any number of items in parentheses.
    fn parenthesised<T>(&mut self, parse: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.token.is("(") && self.second().is(")") {
            self.skip_to(self.second().end());
            return Ok(Vec::new());
        }
        self.parenthesised_some(parse)
    }

    /// One item or more in parentheses.
    fn parenthesised_some<T>(&mut self, parse: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let open = self.token;
        self.expect("(")?;
        let items = self.list(parse)?;
        self.close(open, ")")?;
        Ok(items)
    }

    /// Goes one level deeper. Every cycle of the grammar passes through here, and undoes it with `depth -= 1`.
    fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > limits::NESTING {
            let message = format!("this is nested more than {} levels deep", limits::NESTING);
            return Err(Diagnostic::invalid(self.span_of(self.token), message)
                .hint("use CASE for a long chain of conditions, or split the statement in two"));
        }
        Ok(())
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.descend()?;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn span_of(&self, token: Token) -> Span {
        self.input.span(token.start..token.end())
    }

    /// The span from `start` to the end of the last token taken.
    fn span_from(&self, start: usize) -> Span {
        self.input.span(start..self.end.max(start))
    }

    /// Takes the next token, as `value`.
    fn take_as<T>(&mut self, value: T) -> Spanned<T> {
        let token = self.take();
        Spanned::new(value, self.span_of(token))
    }

    fn name(&mut self, what: &str) -> Result<Name> {
        if !is_name(self.token) {
            return Err(self.expected(what));
        }
        Ok(self.take_as(self.token.text.to_owned()))
    }

    fn alias(&mut self) -> Result<Name> {
        self.name("an alias")
    }

    /// A function's name, such as `org.example.Outer$Inner`, whose parts can be any words.
    fn function_name(&mut self) -> Result<Name> {
        let start = self.token.start;
        let mut name = String::new();
        loop {
            if self.token.kind != Kind::Word {
                return Err(self.expected("a function's name"));
            }
            name.push_str(self.take().text);
            if !self.token.is_any(&[".", "$"]) {
                return Ok(Spanned::new(name, self.span_from(start)));
            }
            name.push_str(self.take().text);
        }
    }

    fn string(&mut self, what: &str) -> Result<Text> {
        if self.token.kind != Kind::String {
            return Err(self.expected(&format!("{what} in single quotes")));
        }
        self.take_string()
    }

    fn take_string(&mut self) -> Result<Text> {
        let contents = scan::inside(self.token.text);
        if let Some(c) = scan::unknown_escape(contents) {
            // Parameter substitution has already taken one backslash from before a `$`.
            let spelling = if c == '$' { r"\\\" } else { r"\\" };
            return Err(Diagnostic::invalid(self.span_of(self.token), format!("Pig has no escape `\\{c}`"))
                .hint(format!("write `{spelling}{c}` to keep the backslash, as a regular expression needs")));
        }
        match scan::unescape(contents) {
            Some(text) => Ok(self.take_as(text)),
            None => Err(Diagnostic::invalid(self.span_of(self.token), "`\\u` needs four hexadecimal digits")
                .hint("write `\\\\` for a backslash")),
        }
    }

    fn backticks(&mut self) -> Option<Text> {
        (self.token.kind == Kind::Backticks).then(|| self.take_as(scan::inside(self.token.text).to_owned()))
    }

    fn count(&mut self) -> Result<u32> {
        let count = self.token.text.parse().map_err(|_| self.expected("a whole number"))?;
        self.take();
        Ok(count)
    }
}
