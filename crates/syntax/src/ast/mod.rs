//! The syntax tree: what a script says, after parameters and macros expand and before any name is resolved.
//!
//! Strings are unescaped. Chains of `AND`, `OR` and arithmetic are flat, and the parser bounds all other nesting by
//! [`crate::limits::NESTING`], so a tree can be walked by recursion.

mod command;
mod expr;
mod operator;
mod types;

pub use command::*;
pub use expr::*;
pub use operator::*;
pub use types::*;

use crate::Span;

/// A value and the place where it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

impl<T> Spanned<T> {
    pub fn new(value: T, span: Span) -> Self {
        Self { value, span }
    }
}

/// An alias, a field's name (with any `::` prefixes) or a function's name (with any dots).
pub type Name = Spanned<String>;

/// The contents of a quoted string or of backticks, or a word given to a command.
pub type Text = Spanned<String>;

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind {
    /// `alias = operator;`. With `=>`, or with nothing before the operator, only `@` can name the result.
    Assign {
        alias: Option<Name>,
        operator: Operator,
    },
    /// `alias = other;`
    Realias {
        alias: Name,
        input: Relation,
    },
    Store(Store),
    Split(Split),
    /// `ASSERT input BY condition, 'message';`
    Assert {
        input: Relation,
        condition: Expr,
        message: Option<Text>,
    },
    /// `DEFINE name Function('argument');`
    DefineFunction {
        name: Name,
        function: FunctionSpec,
    },
    /// ``DEFINE name `command` SHIP(...);``
    DefineCommand {
        name: Name,
        command: StreamCommand,
    },
    /// `REGISTER path USING language AS namespace;`
    Register {
        path: Text,
        language: Option<Name>,
        namespace: Option<Name>,
    },
    /// A command of Pig's shell, Grunt.
    Command(Command),
}

/// `STORE input INTO 'path' USING function`
#[derive(Clone, Debug, PartialEq)]
pub struct Store {
    pub input: Relation,
    pub path: Text,
    pub using: Option<FunctionSpec>,
}

/// `SPLIT input INTO a IF condition, b OTHERWISE`
#[derive(Clone, Debug, PartialEq)]
pub struct Split {
    pub input: Relation,
    pub branches: Vec<SplitBranch>,
    pub otherwise: Option<Otherwise>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SplitBranch {
    pub alias: Name,
    pub condition: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Otherwise {
    pub alias: Name,
    /// `OTHERWISE ALL` also takes the rows for which the conditions are null.
    pub all: bool,
}

/// A function with its constructor's arguments, as after `USING` or in `DEFINE`.
#[derive(Clone, Debug, PartialEq)]
pub struct FunctionSpec {
    pub name: Name,
    pub arguments: Vec<Text>,
    pub span: Span,
}

/// A program for `STREAM`, with the clauses that `DEFINE` can give it.
#[derive(Clone, Debug, PartialEq)]
pub struct StreamCommand {
    pub command: Text,
    pub ship: Vec<Text>,
    pub cache: Vec<Text>,
    pub inputs: Vec<StreamHandle>,
    pub outputs: Vec<StreamHandle>,
    /// `STDERR('folder' LIMIT n)`
    pub stderr: Option<Text>,
    pub stderr_limit: Option<u32>,
}

impl StreamCommand {
    /// A command with no clauses.
    pub fn new(command: Text) -> Self {
        let (ship, cache, inputs, outputs) = Default::default();
        Self { command, ship, cache, inputs, outputs, stderr: None, stderr_limit: None }
    }
}

/// One entry of `INPUT(...)` or `OUTPUT(...)`.
#[derive(Clone, Debug, PartialEq)]
pub struct StreamHandle {
    pub target: Spanned<StreamTarget>,
    pub using: Option<FunctionSpec>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StreamTarget {
    Stdin,
    Stdout,
    File(String),
}
