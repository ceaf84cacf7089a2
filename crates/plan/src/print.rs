//! Plans and expressions as text, one operator to a line.

use std::collections::HashMap;
use std::fmt;

use pigiron_data::Value;

use crate::{
    Aggregate, Arithmetic, Column, Comparison, Expr, FieldId, Kind, Op, Part, Pick, Plan, RelationId, Side, SortKey,
    Trim,
};

/// One operator of a plan, in words.
pub struct Line<'a> {
    pub plan: &'a Plan,
    pub depth: usize,
    pub text: String,
}

impl Plan {
    /// Each operator, and after it its inputs. `name` says what to call a relation that is read.
    pub fn lines<'a>(&'a self, name: &dyn Fn(RelationId) -> String) -> Vec<Line<'a>> {
        let mut lines = Vec::new();
        Printer::new(name).plan(self, 0, &mut lines);
        lines.reverse();
        lines
    }
}

fn by_number(relation: RelationId) -> String {
    format!("relation {}", relation.0)
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lines(&by_number).iter().try_for_each(|line| writeln!(f, "{}{}", "  ".repeat(line.depth), line.text))
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Printer::new(&by_number).expr(self))
    }
}

/// Gives each column its name, with a number if another column had that name first.
struct Printer<'n> {
    name: &'n dyn Fn(RelationId) -> String,
    labels: HashMap<FieldId, String>,
    uses_of_name: HashMap<String, usize>,
}

impl<'n> Printer<'n> {
    fn new(name: &'n dyn Fn(RelationId) -> String) -> Self {
        Self { name, labels: HashMap::new(), uses_of_name: HashMap::new() }
    }

    /// Inputs come first, so that the columns nearest to the scans get the plain names. The lines are in reverse.
    fn plan<'a>(&mut self, plan: &'a Plan, depth: usize, lines: &mut Vec<Line<'a>>) {
        plan.inputs.iter().rev().for_each(|input| self.plan(input, depth + 1, lines));
        lines.push(Line { plan, depth, text: self.op(&plan.op).trim_end().to_owned() });
    }

    fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        between: &str,
        show: impl Fn(&mut Self, T) -> String,
    ) -> String {
        items.into_iter().map(|item| show(self, item)).collect::<Vec<_>>().join(between)
    }

    fn column(&mut self, column: &Column) -> String {
        let label = self.labels.entry(column.id).or_insert_with(|| {
            // Pig names a relation in parentheses by two numbers, such as `1-5`.
            let is_numbered = |part: &str| part.strip_prefix("1-").is_some_and(|rest| rest.parse::<usize>().is_ok());
            let parts = column.name.0.as_deref().unwrap_or_default().split("::");
            let name =
                &parts.map(|part| if is_numbered(part) { "inline" } else { part }).collect::<Vec<_>>().join("::");
            let uses = self.uses_of_name.entry(name.to_owned()).or_default();
            *uses += 1;
            if *uses == 1 && !name.is_empty() { name.to_owned() } else { format!("{name}#{uses}") }
        });
        label.clone()
    }

    fn op(&mut self, op: &Op) -> String {
        match op {
            Op::Load { source, picks } => format!("Load '{}' {}", source.location, self.picks(picks)),
            Op::Use { relation, picks } => format!("Read {} {}", (self.name)(*relation), self.picks(picks)),
            Op::Values { rows, picks } => format!("Values {} rows {}", rows.len(), self.picks(picks)),
            Op::Items { bag, picks, .. } => format!("Items {} {}", self.expr(bag), self.picks(picks)),
            Op::Flatten { list, picks } => format!("Flatten {} {}", self.expr(list), self.picks(picks)),
            Op::Project(columns) => {
                format!("Project {}", self.list(columns, ", ", |this, (column, expr)| this.definition(column, expr)))
            }
            Op::Filter(condition) => format!("Filter {}", self.expr(condition)),
            Op::Group(group) => {
                let sides = self.list(&group.sides, " | ", |this, side| {
                    let keys = group.keys.iter().zip(&side.keys);
                    let keys = this.list(keys, ", ", |this, (column, key)| this.definition(column, key));
                    keys + &this.aggregates(side)
                });
                format!("Group by {sides}")
            }
            Op::Window(side) => {
                format!("Window by {}{}", self.list(&side.keys, ", ", Self::expr), self.aggregates(side))
            }
            Op::Join { kind, keys } => {
                let keys = self.list(keys, ", ", |this, (left, right)| this.list([left, right], " == ", Self::expr));
                format!("Join {kind:?} {keys}")
            }
            Op::Union(columns) => format!("Union {}", self.list(columns, ", ", Self::column)),
            Op::Sql(sql) => {
                let query = sql.query.text.split_whitespace().collect::<Vec<_>>().join(" ");
                format!("Sql `{query}` as {}", self.list(&sql.columns, ", ", Self::column))
            }
            Op::Stream { command, picks } => {
                format!("Stream `{}` {}", command.line.replace('\n', " "), self.picks(picks))
            }
            Op::Sort(keys) => format!("Sort {}", self.sort_keys(keys)),
            Op::Limit(count) => format!("Limit {}", self.expr(count)),
            Op::Distinct => "Distinct".to_owned(),
            Op::Rank { keys, dense, rank } => {
                format!("Rank{} as {} {}", if *dense { " dense" } else { "" }, self.column(rank), self.sort_keys(keys))
            }
        }
    }

    fn definition(&mut self, column: &Column, expr: &Expr) -> String {
        let (value, name) = (self.expr(expr), self.column(column));
        if value == name { name } else { format!("{value} as {name}") }
    }

    fn picks(&mut self, picks: &[Pick]) -> String {
        let picks = self.list(picks, ", ", |this, Pick { column, part }| {
            let part = if let Part::Field(position) = part { format!("${position}") } else { "*".to_owned() };
            format!("{part} as {}: {}", this.column(column), column.ty.keyword())
        });
        format!("({picks})")
    }

    fn sort_keys(&mut self, keys: &[SortKey]) -> String {
        self.list(keys, ", ", |this, key| this.expr(&key.expr) + if key.descending { " desc" } else { "" })
    }

    fn aggregates(&mut self, side: &Side) -> String {
        self.list(&side.aggregates, "", |this, (column, aggregate)| {
            format!("; {} as {}", this.aggregate(aggregate), this.column(column))
        })
    }

    fn aggregate(&mut self, aggregate: &Aggregate) -> String {
        let trim = match &aggregate.trim {
            Some(Trim::Distinct) => "distinct ".to_owned(),
            Some(Trim::Top { count, .. }) => format!("top {count} "),
            Some(Trim::Fold(call, _)) if aggregate.streams() => format!("streamed to {} ", call.site().name),
            Some(Trim::Fold(call, _)) => format!("combined by {} ", call.site().name),
            None => String::new(),
        };
        let filter = self.list(&aggregate.filter, "", |this, filter| format!(" where {}", this.expr(filter)));
        format!("{:?}({trim}{}){filter}", aggregate.reducer, self.list(&aggregate.argument, "", Self::expr))
    }

    fn expr(&mut self, expr: &Expr) -> String {
        let mut joined = |between: &str| self.list(&expr.args, between, Self::expr);
        match &expr.kind {
            Kind::Column(column) => self.column(column),
            Kind::Literal(Value::Null) => "null".to_owned(),
            Kind::Literal(Value::CharArray(text)) => format!("'{}'", text.escape_debug()),
            Kind::Literal(value) => value.to_string(),
            Kind::Scalar { relation, position } => format!("({}).${position}", (self.name)(*relation)),
            Kind::Cast(_) => format!("({}){}", expr.ty.keyword(), joined("")),
            Kind::Arithmetic(operator) => format!("({})", joined(&format!(" {} ", operator.symbol()))),
            Kind::Compare(comparison) => format!("({})", joined(&format!(" {} ", comparison.symbol()))),
            Kind::And => format!("({})", joined(" and ")),
            Kind::Or => format!("({})", joined(" or ")),
            Kind::Field(position) => format!("{}.${position}", joined("")),
            Kind::Lookup(key) => format!("{}#'{key}'", joined("")),
            Kind::Call(call) => format!("{}({})", call.site().name, joined(", ")),
            Kind::MayJoin(_) => format!("MayJoin({})", joined("")),
            Kind::Reduce(nested) => {
                let mut steps = Vec::new();
                self.plan(&nested.rows, 0, &mut steps);
                let steps = steps.iter().map(|step| step.text.as_str()).collect::<Vec<_>>().join("; ");
                format!("{{{steps}; {}}}", self.aggregate(&nested.aggregate))
            }
            kind => format!("{kind:?}({})", joined(", ")),
        }
    }
}

impl Arithmetic {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Remainder => "%",
        }
    }
}

impl Comparison {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
        }
    }
}
