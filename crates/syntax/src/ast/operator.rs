//! Relational operators, and the nested ones inside a `FOREACH` block.

use std::collections::BTreeMap;

use super::{Expr, FieldDef, FunctionSpec, Name, Schema, Spanned, Store, Text};
use crate::Span;

/// An operator's input.
#[derive(Clone, Debug, PartialEq)]
pub enum Relation {
    Alias(Name),
    /// `@`: the relation defined last.
    Previous(Span),
    /// An operator in parentheses.
    Inline(Box<Operator>),
}

impl Relation {
    pub fn span(&self) -> Span {
        match self {
            Self::Alias(name) => name.span,
            Self::Previous(span) => *span,
            Self::Inline(operator) => operator.span,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Operator {
    pub kind: OperatorKind,
    pub parallel: Option<u32>,
    /// The class after `PARTITION BY`.
    pub partitioner: Option<Name>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum OperatorKind {
    Load(Load),
    Foreach {
        input: Relation,
        block: Block,
    },
    Filter {
        input: Relation,
        condition: Expr,
    },
    /// `GROUP` and `COGROUP`, which are one operator. `using` is not checked.
    Group {
        inputs: Vec<GroupInput>,
        using: Option<Text>,
    },
    Cube {
        input: Relation,
        clauses: Vec<CubeClause>,
    },
    /// Two inputs or more, and exactly two unless `kind` is `Inner`. `using` is not checked.
    Join {
        inputs: Vec<JoinInput>,
        kind: JoinKind,
        using: Option<Text>,
    },
    Cross {
        inputs: Vec<Relation>,
    },
    Order {
        input: Relation,
        keys: Vec<SortKey>,
        using: Option<FunctionSpec>,
    },
    /// With no `BY`, `keys` is empty.
    Rank {
        input: Relation,
        keys: Vec<SortKey>,
        dense: bool,
    },
    Limit {
        input: Relation,
        count: Expr,
    },
    Sample {
        input: Relation,
        fraction: Expr,
    },
    Distinct {
        input: Relation,
    },
    Union {
        inputs: Vec<Relation>,
        on_schema: bool,
    },
    Stream {
        input: Relation,
        through: Through,
        schema: Option<Schema>,
    },
    /// `MAPREDUCE` or `NATIVE`.
    Native(Box<Native>),
    Sql(Sql),
}

impl OperatorKind {
    pub fn keyword(&self) -> &'static str {
        match self {
            Self::Load(_) => "LOAD",
            Self::Foreach { .. } => "FOREACH",
            Self::Filter { .. } => "FILTER",
            Self::Group { inputs, .. } if inputs.len() > 1 => "COGROUP",
            Self::Group { .. } => "GROUP",
            Self::Cube { .. } => "CUBE",
            Self::Join { .. } => "JOIN",
            Self::Cross { .. } => "CROSS",
            Self::Order { .. } => "ORDER",
            Self::Rank { .. } => "RANK",
            Self::Limit { .. } => "LIMIT",
            Self::Sample { .. } => "SAMPLE",
            Self::Distinct { .. } => "DISTINCT",
            Self::Union { .. } => "UNION",
            Self::Stream { .. } => "STREAM",
            Self::Native(_) => "MAPREDUCE",
            Self::Sql(_) => "SQL",
        }
    }
}

/// `SQL 'query'`, or the same in backticks, where nothing is an escape.
#[derive(Clone, Debug, PartialEq)]
pub struct Sql {
    pub query: Text,
    /// Where each character of the query is written.
    pub places: Vec<Span>,
    /// Inside a macro: each alias that its body has defined, and what that is called outside.
    pub masked: BTreeMap<String, String>,
}

/// `LOAD 'path' USING function AS schema`
#[derive(Clone, Debug, PartialEq)]
pub struct Load {
    pub path: Text,
    pub using: Option<FunctionSpec>,
    pub schema: Option<Schema>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct GroupInput {
    pub input: Relation,
    pub key: GroupKey,
    /// `INNER`: groups with no row of this input are dropped.
    pub inner: bool,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum GroupKey {
    All,
    /// `BY (a, b)` is two keys. A key can be `*` or a range.
    By(Vec<Expr>),
}

/// `CUBE(a, b)` or `ROLLUP(a, b)`.
#[derive(Clone, Debug, PartialEq)]
pub struct CubeClause {
    pub rollup: bool,
    pub dimensions: Vec<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct JoinInput {
    pub input: Relation,
    /// `BY (a, b)` is two keys. A key can be `*` or a range.
    pub keys: Vec<Expr>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SortKey {
    /// A column, a range or `*`.
    pub key: Expr,
    pub descending: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Through {
    /// A command line in backticks.
    Command(Text),
    /// A command that `DEFINE` named.
    Defined(Name),
}

/// ``MAPREDUCE 'jar' ('path', ...) STORE ... LOAD ... `arguments` ``
#[derive(Clone, Debug, PartialEq)]
pub struct Native {
    pub jar: Text,
    pub paths: Vec<Text>,
    pub store: Store,
    pub load: Load,
    pub arguments: Option<Text>,
}

/// The body of a `FOREACH`. Without braces it has no statements.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub statements: Vec<NestedStatement>,
    pub generate: Vec<GenerateItem>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct GenerateItem {
    /// For `FLATTEN(e)`, this is `e`. It can be `*` or a range.
    pub expr: Expr,
    pub flatten: bool,
    /// The fields after `AS`. `AS (a)` and `AS a` are the same.
    pub schema: Option<Spanned<Vec<FieldDef>>>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NestedStatement {
    pub alias: Name,
    pub operator: NestedOperator,
    pub span: Span,
}

/// What a nested alias stands for. In Pig an `input` is a column or a projection of one: `b` or `b.(x, y)`.
#[derive(Clone, Debug, PartialEq)]
pub enum NestedOperator {
    /// Any expression, including a projection such as `b.x`.
    Expr(Expr),
    Filter {
        input: Expr,
        condition: Expr,
    },
    Order {
        input: Expr,
        keys: Vec<SortKey>,
        using: Option<FunctionSpec>,
    },
    Distinct {
        input: Expr,
    },
    Limit {
        input: Expr,
        count: Expr,
    },
    Cross {
        inputs: Vec<Expr>,
    },
    Foreach {
        input: Expr,
        block: Block,
    },
}
