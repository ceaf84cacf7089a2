//! `DEFINE` in its three forms (a function, a command and a macro), and calls of macros.

use super::{Item, Parser};
use crate::ast::{FunctionSpec, Name, Spanned, StatementKind, StreamCommand, StreamHandle, StreamTarget, Text};
use crate::lexer::Kind;
use crate::macros::{Argument, Macro, MacroCall};
use crate::{Diagnostic, DiagnosticKind, Result, parameters, scan};

impl Parser<'_> {
    /// What follows `DEFINE name`, for a function or a command.
    pub(super) fn definition(&mut self, name: Name) -> Result<StatementKind> {
        Ok(match self.backticks() {
            Some(command) => StatementKind::DefineCommand { name, command: self.stream_command(command)? },
            None => StatementKind::DefineFunction { name, function: self.function_spec()? },
        })
    }

    pub(super) fn function_spec(&mut self) -> Result<FunctionSpec> {
        let start = self.token.start;
        let name = self.function_name()?;
        let arguments = if self.token.is("(") { self.parenthesised(Self::constructor_argument)? } else { Vec::new() };
        Ok(FunctionSpec { name, arguments, span: self.span_from(start) })
    }

    fn constructor_argument(&mut self) -> Result<Text> {
        match self.token.kind {
            // A quote left open pairs with the start of the next string, which no `,` or `)` follows.
            Kind::LongString if self.second().is_any(&[",", ")"]) || self.second().kind == Kind::End => {
                self.take_string()
            }
            _ => self.string("an argument"),
        }
    }

    pub(super) fn paths(&mut self) -> Result<Vec<Text>> {
        self.parenthesised(|parser| parser.string("a path"))
    }

    fn stream_command(&mut self, command: Text) -> Result<StreamCommand> {
        let mut defined = StreamCommand::new(command);
        loop {
            if self.eat("SHIP") {
                defined.ship.extend(self.paths()?);
            } else if self.eat("CACHE") {
                defined.cache.extend(self.paths()?);
            } else if self.eat("INPUT") {
                defined.inputs.extend(self.parenthesised_some(Self::stream_handle)?);
            } else if self.eat("OUTPUT") {
                defined.outputs.extend(self.parenthesised_some(Self::stream_handle)?);
            } else if self.eat("STDERR") {
                let open = self.token;
                self.expect("(")?;
                if !self.token.is(")") {
                    defined.stderr = Some(self.string("a folder")?);
                    defined.stderr_limit = self.clause("LIMIT", Self::count)?;
                }
                self.close(open, ")")?;
            } else {
                return Ok(defined);
            }
        }
    }

    fn stream_handle(&mut self) -> Result<StreamHandle> {
        let target = match self.token.lookup(&[("STDIN", StreamTarget::Stdin), ("STDOUT", StreamTarget::Stdout)]) {
            Some(target) => self.take_as(target),
            None => {
                let file = self.string("`stdin`, `stdout` or a file's name")?;
                Spanned::new(StreamTarget::File(file.value), file.span)
            }
        };
        Ok(StreamHandle { target, using: self.clause("USING", Self::function_spec)? })
    }

    /// What follows `DEFINE name`, for a macro. The body stays text until a call fills in its parameters.
    pub(super) fn macro_definition(&mut self, name: Name) -> Result<Macro> {
        let parameters = self.parenthesised(|parser| parser.name("a parameter's name"))?;
        self.expect("RETURNS")?;
        let results = if self.eat("VOID") { Vec::new() } else { self.list(|parser| parser.name("a result's name"))? };

        let open = self.token;
        self.expect("{")?;
        let Some(length) = scan::braced(&self.input.text()[open.start..]) else {
            let message = format!("the body of the macro `{}` is never closed", name.value);
            return Err(Diagnostic::new(DiagnosticKind::Incomplete, self.span_of(open), message)
                .hint("look for a missing `}` or quote"));
        };
        let body = open.end()..open.start + length - 1;
        self.skip_to(open.start + length);
        let body = Spanned::new(self.input.text()[body.clone()].to_owned(), self.input.span(body));
        Ok(Macro { name, parameters, results, body })
    }

    /// What follows `results =` in a call of a macro.
    pub(super) fn macro_call(&mut self, start: usize, results: Vec<Name>) -> Result<Item> {
        let name = self.name("a macro's name")?;
        let arguments = self.parenthesised(Self::macro_argument)?;
        let span = self.span_from(start);
        self.semicolon()?;
        Ok(Item::Call(MacroCall { name, arguments, results, span }))
    }

    fn macro_argument(&mut self) -> Result<Argument> {
        let start = self.token.start;
        let sign = if self.second().kind == Kind::Number && self.eat("-") { "-" } else { "" };
        let (text, quoted) = match self.token.kind {
            Kind::String => (parameters::unquote(self.take().text), true),
            Kind::Word | Kind::Number | Kind::Position => (format!("{sign}{}", self.take().text), false),
            _ => return Err(self.expected("a name, a number or a quoted text")),
        };
        Ok(Argument { text: Spanned::new(text, self.span_from(start)), quoted })
    }
}
