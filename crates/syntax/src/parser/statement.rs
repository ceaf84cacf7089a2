//! Statements: tells their kinds apart, and parses those that are not operators, definitions or commands.

use super::{Item, Parser, command, is_name, operator};
use crate::ast::{Name, Otherwise, Split, SplitBranch, Statement, StatementKind, Store};
use crate::lexer::Kind;
use crate::{Diagnostic, Result};

pub(crate) const KEYWORDS: [&str; 5] = ["STORE", "SPLIT", "ASSERT", "DEFINE", "IMPORT"];

impl Parser<'_> {
    pub(super) fn item(&mut self) -> Result<Item> {
        let start = self.token.start;
        let kind = if command::starts_command(&self.input.text()[start..]) {
            self.command()?
        } else if self.token.kind == Kind::Word && self.second().is_any(&["=", ","]) {
            let mut aliases = self.list(Self::alias)?;
            self.expect("=")?;
            if aliases.len() > 1 || self.at_macro_call() {
                return self.macro_call(start, aliases);
            }
            self.assignment(aliases.pop())?
        } else if self.at_macro_call() {
            return self.macro_call(start, Vec::new());
        } else if self.eat("IMPORT") {
            let path = self.string("a file's path")?;
            self.semicolon()?;
            return Ok(Item::Import(path));
        } else if self.eat("DEFINE") {
            let name = self.name("a name to define")?;
            if self.token.is("(") {
                return self.macro_definition(name).map(Item::Macro);
            }
            self.definition(name)?
        } else if self.eat("SPLIT") {
            StatementKind::Split(self.split()?)
        } else if self.eat("ASSERT") {
            self.assertion()?
        } else if self.eat("=>") || self.token.is("STORE") || self.at_operator() {
            self.assignment(None)?
        } else {
            self.keywords.extend(command::names());
            self.keywords.push("STORE");
            return Err(self.expected("a statement"));
        };

        // A command ends with its line, and a block with its brace.
        let is_command = matches!(kind, StatementKind::Command(_) | StatementKind::Register { .. });
        let ends_with_block = self.input.text()[..self.end].ends_with('}') && self.token.kind != Kind::Symbol;
        let span = self.span_from(start);
        if !is_command && !ends_with_block {
            self.semicolon()?;
        }
        Ok(Item::Statement(Statement { kind, span }))
    }

    fn at_operator(&self) -> bool {
        self.token.is("(") || self.token.is_any(&operator::KEYWORDS)
    }

    fn at_macro_call(&self) -> bool {
        is_name(self.token) && self.second().is("(") && !self.at_operator() && !self.token.is_any(&KEYWORDS)
    }

    /// What follows `alias =`.
    fn assignment(&mut self, alias: Option<Name>) -> Result<StatementKind> {
        match alias {
            Some(alias) if self.second().is(";") && (is_name(self.token) || self.token.is("@")) => {
                Ok(StatementKind::Realias { alias, input: self.relation()? })
            }
            _ if self.token.is("STORE") => {
                let store = self.store()?;
                self.clause("PARALLEL", Self::count)?;
                Ok(StatementKind::Store(store))
            }
            _ if self.token.is("(") => Ok(StatementKind::Assign { alias, operator: self.inline_operator()? }),
            _ => Ok(StatementKind::Assign { alias, operator: self.operator()? }),
        }
    }

    pub(super) fn store(&mut self) -> Result<Store> {
        self.expect("STORE")?;
        let input = self.relation()?;
        self.expect("INTO")?;
        Ok(Store { input, path: self.string("a path")?, using: self.clause("USING", Self::function_spec)? })
    }

    fn split(&mut self) -> Result<Split> {
        let input = self.relation()?;
        self.expect("INTO")?;
        let mut split = Split { input, branches: Vec::new(), otherwise: None };
        self.list(|parser| {
            let alias = parser.alias()?;
            if let Some(otherwise) = &split.otherwise {
                return Err(Diagnostic::invalid(otherwise.alias.span, "OTHERWISE must be the last branch of a SPLIT"));
            }
            if !split.branches.is_empty() && parser.eat("OTHERWISE") {
                split.otherwise = Some(Otherwise { alias, all: parser.eat("ALL") });
            } else {
                parser.expect("IF")?;
                split.branches.push(SplitBranch { alias, condition: parser.expr()? });
            }
            Ok(())
        })?;
        Ok(split)
    }

    fn assertion(&mut self) -> Result<StatementKind> {
        let input = self.relation()?;
        self.expect("BY")?;
        let condition = self.expr()?;
        Ok(StatementKind::Assert { input, condition, message: self.clause(",", |parser| parser.string("a message"))? })
    }
}
