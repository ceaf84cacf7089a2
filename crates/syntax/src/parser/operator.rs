//! Relational operators, apart from the body of `FOREACH`.

use super::Parser;
use crate::ast::{
    Collection, Constant, CubeClause, Expr, ExprKind, GroupInput, GroupKey, JoinInput, JoinKind, Load, Native,
    Operator, OperatorKind, Relation, SortKey, Text, Through,
};
use crate::{Diagnostic, Result};

pub(crate) const KEYWORDS: [&str; 17] = [
    "LOAD",
    "FOREACH",
    "FILTER",
    "GROUP",
    "COGROUP",
    "CUBE",
    "JOIN",
    "CROSS",
    "ORDER",
    "RANK",
    "LIMIT",
    "SAMPLE",
    "DISTINCT",
    "UNION",
    "STREAM",
    "MAPREDUCE",
    "NATIVE",
];

impl Parser<'_> {
    pub(super) fn relation(&mut self) -> Result<Relation> {
        if self.token.is("(") {
            Ok(Relation::Inline(Box::new(self.inline_operator()?)))
        } else if self.token.is("@") {
            Ok(Relation::Previous(self.take_as(()).span))
        } else {
            self.alias().map(Relation::Alias)
        }
    }

    pub(super) fn inline_operator(&mut self) -> Result<Operator> {
        let open = self.take();
        let operator = self.nested(Self::operator)?;
        self.close(open, ")")?;
        Ok(operator)
    }

    pub(super) fn operator(&mut self) -> Result<Operator> {
        let start = self.token.start;
        let parse: fn(&mut Self) -> Result<OperatorKind> = match self.token.text.to_ascii_uppercase().as_str() {
            "LOAD" => |parser| parser.load().map(OperatorKind::Load),
            "FOREACH" => |parser| Ok(OperatorKind::Foreach { input: parser.relation()?, block: parser.block()? }),
            "FILTER" => |parser| Ok(OperatorKind::Filter { input: parser.relation()?, condition: parser.condition()? }),
            "GROUP" | "COGROUP" => Self::group,
            "CUBE" => Self::cube,
            "JOIN" => Self::join,
            "CROSS" => |parser| Ok(OperatorKind::Cross { inputs: parser.list(Self::relation)? }),
            "ORDER" => Self::order,
            "RANK" => Self::rank,
            "LIMIT" => |parser| Ok(OperatorKind::Limit { input: parser.relation()?, count: parser.number()? }),
            "SAMPLE" => |parser| Ok(OperatorKind::Sample { input: parser.relation()?, fraction: parser.number()? }),
            "DISTINCT" => |parser| Ok(OperatorKind::Distinct { input: parser.relation()? }),
            "UNION" => |parser| {
                Ok(OperatorKind::Union { on_schema: parser.eat("ONSCHEMA"), inputs: parser.list(Self::relation)? })
            },
            "STREAM" => Self::stream,
            "MAPREDUCE" | "NATIVE" => Self::native,
            // It is not among the keywords, because a statement that starts with it is Grunt's command.
            "SQL" => Self::sql,
            _ => {
                self.keywords.extend(KEYWORDS);
                return Err(self.expected("an operator such as LOAD, FILTER or FOREACH"));
            }
        };
        self.take();
        let kind = parse(self)?;
        let partitioner =
            self.clause("PARTITION", |parser| parser.expect("BY").and_then(|()| parser.function_name()))?;
        let parallel = self.clause("PARALLEL", Self::count)?;
        Ok(Operator { kind, parallel, partitioner, span: self.span_from(start) })
    }

    /// `BY condition`
    pub(super) fn condition(&mut self) -> Result<Expr> {
        self.expect("BY")?;
        self.expr()
    }

    fn load(&mut self) -> Result<Load> {
        let path = self.string("a path")?;
        let using = self.clause("USING", Self::function_spec)?;
        let schema = self.clause("AS", Self::schema)?;
        // Pig insists that USING comes first.
        let using = if using.is_none() { self.clause("USING", Self::function_spec)? } else { using };
        Ok(Load { path, using, schema })
    }

    fn strategy(&mut self) -> Result<Option<Text>> {
        self.clause("USING", |parser| parser.string("a strategy"))
    }

    /// `BY key` or `BY (key, key)`. A second pair of parentheses makes one key that is a tuple.
    fn keys(&mut self) -> Result<Vec<Expr>> {
        self.expect("BY")?;
        let key = self.argument()?;
        if self.group_end == self.end {
            return Ok(vec![key]);
        }
        Ok(match key.kind {
            ExprKind::Construct { collection: Collection::Tuple, items } => items,
            ExprKind::Constant(Constant::Tuple(fields)) if !fields.is_empty() => {
                fields.into_iter().map(|field| Expr { kind: ExprKind::Constant(field), span: key.span }).collect()
            }
            _ => vec![key],
        })
    }

    fn group(&mut self) -> Result<OperatorKind> {
        let inputs = self.list(|parser| {
            let start = parser.token.start;
            let input = parser.relation()?;
            let key = if parser.eat("ALL") { GroupKey::All } else { GroupKey::By(parser.keys()?) };
            let inner = parser.eat_any(&[("INNER", true), ("OUTER", false)]).unwrap_or(false);
            Ok(GroupInput { input, key, inner, span: parser.span_from(start) })
        });
        Ok(OperatorKind::Group { inputs: inputs.map_err(|error| self.hint_at_keys(error))?, using: self.strategy()? })
    }

    /// In `GROUP a BY x, y;`, `y` reads as a second input that lacks its `BY`.
    fn hint_at_keys(&self, error: Diagnostic) -> Diagnostic {
        if self.token.is_any(&[";", ","]) { error.hint("several keys go in parentheses: `BY (a, b)`") } else { error }
    }

    fn join(&mut self) -> Result<OperatorKind> {
        let mut outer = None;
        let mut is_first = true;
        let inputs = self.list(|parser| {
            let start = parser.token.start;
            let input = JoinInput { input: parser.relation()?, keys: parser.keys()?, span: parser.span_from(start) };
            let side = parser.span_of(parser.token);
            let sides = [("LEFT", JoinKind::Left), ("RIGHT", JoinKind::Right), ("FULL", JoinKind::Full)];
            if let Some(kind) = parser.eat_any(&sides) {
                if !is_first {
                    return Err(Diagnostic::invalid(side, "LEFT, RIGHT or FULL goes after the first input of a JOIN"));
                }
                parser.eat("OUTER");
                outer = Some(kind);
            }
            is_first = false;
            Ok(input)
        });
        let inputs = inputs.map_err(|error| self.hint_at_keys(error))?;
        if inputs.len() < 2 {
            return Err(self.expected("`,` and a second input to join"));
        }
        if let (Some(_), Some(third)) = (outer, inputs.get(2)) {
            return Err(Diagnostic::invalid(third.span, "an outer join takes exactly two inputs")
                .hint("join the first two, and then join the result with this one"));
        }
        Ok(OperatorKind::Join { inputs, kind: outer.unwrap_or(JoinKind::Inner), using: self.strategy()? })
    }

    fn cube(&mut self) -> Result<OperatorKind> {
        let input = self.relation()?;
        self.expect("BY")?;
        let clauses = self.list(|parser| {
            let start = parser.token.start;
            let rollup = parser.eat_any(&[("CUBE", false), ("ROLLUP", true)]);
            let rollup = rollup.ok_or_else(|| parser.expected("`CUBE(...)` or `ROLLUP(...)`"))?;
            let dimensions = parser.parenthesised_some(Self::argument)?;
            Ok(CubeClause { rollup, dimensions, span: parser.span_from(start) })
        })?;
        Ok(OperatorKind::Cube { input, clauses })
    }

    fn order(&mut self) -> Result<OperatorKind> {
        let input = self.relation()?;
        self.expect("BY")?;
        Ok(OperatorKind::Order { input, keys: self.sort_keys()?, using: self.clause("USING", Self::function_spec)? })
    }

    fn rank(&mut self) -> Result<OperatorKind> {
        let input = self.relation()?;
        let keys = self.clause("BY", Self::sort_keys)?.unwrap_or_default();
        Ok(OperatorKind::Rank { input, dense: !keys.is_empty() && self.eat("DENSE"), keys })
    }

    pub(super) fn sort_keys(&mut self) -> Result<Vec<SortKey>> {
        let groups = self.list(|parser| {
            if !parser.token.is("(") {
                return Ok(vec![parser.sort_key()?]);
            }
            let mut keys = parser.parenthesised_some(Self::sort_key)?;
            if let [only] = &mut keys[..] {
                only.descending = parser.direction().unwrap_or(only.descending);
            }
            Ok(keys)
        })?;
        Ok(groups.into_iter().flatten().collect())
    }

    fn sort_key(&mut self) -> Result<SortKey> {
        let key = self.argument()?;
        if !matches!(key.kind, ExprKind::Column(_) | ExprKind::Range { .. } | ExprKind::Star) {
            return Err(Diagnostic::invalid(key.span, "a sort key must be a field")
                .hint("compute the value in a FOREACH first, and sort by its name"));
        }
        Ok(SortKey { key, descending: self.direction().unwrap_or(false) })
    }

    fn direction(&mut self) -> Option<bool> {
        self.eat_any(&[("ASC", false), ("DESC", true)])
    }

    fn stream(&mut self) -> Result<OperatorKind> {
        let input = self.relation()?;
        self.expect("THROUGH")?;
        let through = match self.backticks() {
            Some(command) => Through::Command(command),
            None => Through::Defined(self.name("a command in backticks, or the name that DEFINE gave to one")?),
        };
        Ok(OperatorKind::Stream { input, through, schema: self.clause("AS", Self::schema)? })
    }

    fn native(&mut self) -> Result<OperatorKind> {
        let jar = self.string("a jar's path")?;
        let paths = if self.token.is("(") { self.paths()? } else { Vec::new() };
        let store = self.store()?;
        self.expect("LOAD")?;
        let load = self.load()?;
        Ok(OperatorKind::Native(Box::new(Native { jar, paths, store, load, arguments: self.backticks() })))
    }
}
