//! A statement in; all that it names out, whether or not it can be bound.

use pigiron_syntax::Span;
use pigiron_syntax::ast::{
    Block, Column, Expr, ExprKind, FunctionSpec, GroupKey, Load, Name, NestedOperator, Operator, OperatorKind,
    Relation, StatementKind, Store, Text, Through,
};

/// What the survey calls the relation that was defined last.
pub const PREVIOUS: &str = "@";

#[derive(Default)]
pub struct Mentions<'a> {
    /// Aliases, and the names of fields, which can be those of scalars.
    pub reads: Vec<&'a str>,
    pub functions: Vec<&'a Name>,
    pub formats: Vec<&'a FunctionSpec>,
    pub locations: Vec<&'a Text>,
    pub commands: Vec<&'a Text>,
    pub jobs: Vec<&'a Text>,
    pub shipped: Vec<&'a Text>,
    pub unsupported: Vec<(&'static str, Span)>,
}

impl<'a> Mentions<'a> {
    pub fn of(statement: &'a StatementKind) -> Self {
        let mut found = Self::default();
        match statement {
            StatementKind::Assign { operator, .. } => found.operator(operator),
            StatementKind::Realias { input, .. } => found.relation(input),
            StatementKind::Store(store) => found.store(store),
            StatementKind::Split(split) => found.on(&split.input, split.branches.iter().map(|it| &it.condition)),
            StatementKind::Assert { input, condition, .. } => found.on(input, [condition]),
            StatementKind::DefineCommand { command, .. } => {
                found.commands.push(&command.command);
                found.shipped.extend(&command.ship);
                found.locations.extend(&command.cache);
                found.formats.extend(command.inputs.iter().chain(&command.outputs).flat_map(|handle| &handle.using));
            }
            StatementKind::DefineFunction { .. } | StatementKind::Register { .. } | StatementKind::Command(_) => {}
        }
        found
    }

    fn store(&mut self, store: &'a Store) {
        self.relation(&store.input);
        self.locations.push(&store.path);
        self.formats.extend(&store.using);
    }

    fn load(&mut self, load: &'a Load) {
        self.locations.push(&load.path);
        self.formats.extend(&load.using);
    }

    fn relation(&mut self, relation: &'a Relation) {
        match relation {
            Relation::Alias(alias) => self.reads.push(&alias.value),
            Relation::Previous(_) => self.reads.push(PREVIOUS),
            Relation::Inline(operator) => self.operator(operator),
        }
    }

    fn on(&mut self, input: &'a Relation, exprs: impl IntoIterator<Item = &'a Expr>) {
        self.relation(input);
        self.exprs(exprs);
    }

    fn comparator(&mut self, using: Option<&FunctionSpec>) {
        self.unsupported.extend(using.map(|using| ("ORDER with a comparator", using.span)));
    }

    fn operator(&mut self, operator: &'a Operator) {
        match &operator.kind {
            OperatorKind::Load(load) => self.load(load),
            OperatorKind::Foreach { input, block } => {
                self.relation(input);
                self.block(block);
            }
            OperatorKind::Filter { input, condition } => self.on(input, [condition]),
            OperatorKind::Limit { input, count: size } | OperatorKind::Sample { input, fraction: size } => {
                self.on(input, [size]);
            }
            OperatorKind::Group { inputs, .. } => inputs.iter().for_each(|side| match &side.key {
                GroupKey::By(keys) => self.on(&side.input, keys),
                GroupKey::All => self.relation(&side.input),
            }),
            OperatorKind::Cube { input, clauses } => self.on(input, clauses.iter().flat_map(|it| &it.dimensions)),
            OperatorKind::Join { inputs, .. } => inputs.iter().for_each(|side| self.on(&side.input, &side.keys)),
            OperatorKind::Cross { inputs } | OperatorKind::Union { inputs, .. } => {
                inputs.iter().for_each(|input| self.relation(input));
            }
            OperatorKind::Order { input, using, .. } => {
                self.relation(input);
                self.comparator(using.as_ref());
            }
            OperatorKind::Rank { input, .. } | OperatorKind::Distinct { input } => self.relation(input),
            OperatorKind::Stream { input, through, .. } => {
                self.relation(input);
                match through {
                    Through::Command(command) => self.commands.push(command),
                    Through::Defined(name) => self.reads.push(&name.value),
                }
            }
            OperatorKind::Native(native) => {
                self.jobs.push(&native.jar);
                self.store(&native.store);
                self.load(&native.load);
            }
            OperatorKind::Sql(sql) => {
                let words = sql.query.value.split(|c: char| !c.is_alphanumeric() && c != '_');
                self.reads.extend(words.map(|word| sql.masked.get(word).map_or(word, String::as_str)));
            }
        }
    }

    fn block(&mut self, block: &'a Block) {
        for statement in &block.statements {
            match &statement.operator {
                NestedOperator::Expr(bag) | NestedOperator::Distinct { input: bag } => self.exprs([bag]),
                NestedOperator::Filter { input, condition } => self.exprs([input, condition]),
                NestedOperator::Limit { input, count } => self.exprs([input, count]),
                NestedOperator::Cross { inputs } => self.exprs(inputs),
                NestedOperator::Order { input, using, .. } => {
                    self.exprs([input]);
                    self.comparator(using.as_ref());
                }
                NestedOperator::Foreach { input, block } => {
                    self.exprs([input]);
                    self.block(block);
                }
            }
        }
        self.exprs(block.generate.iter().map(|item| &item.expr));
    }

    fn exprs(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        for expr in exprs {
            match &expr.kind {
                ExprKind::Column(Column::Name(name)) => self.reads.push(name),
                ExprKind::Call { name, .. } => self.functions.push(name),
                ExprKind::Invoke { .. } => self.unsupported.push(("INVOKE", expr.span)),
                _ => {}
            }
            self.exprs(operands(expr));
        }
    }
}

fn operands(expr: &Expr) -> Vec<&Expr> {
    use ExprKind::*;
    match &expr.kind {
        Constant(_) | Column(_) | Star | Range { .. } => Vec::new(),
        Project { base, .. } | Lookup { base, .. } => vec![base],
        Cast { operand, .. } | Negate(operand) | IsNull { operand, .. } | Not(operand) => vec![operand],
        Call { arguments, .. } | Invoke { arguments, .. } => arguments.iter().collect(),
        Construct { items, .. } | And(items) | Or(items) => items.iter().collect(),
        Arithmetic { first, rest } => [&**first].into_iter().chain(rest.iter().map(|(_, next)| next)).collect(),
        Compare { left, right, .. } | Matches { text: left, pattern: right } => vec![left, right],
        In { operand, list } => [&**operand].into_iter().chain(list).collect(),
        Conditional { condition, then, otherwise } => vec![condition, then, otherwise],
        Case { operand, branches, otherwise } => {
            let branches = branches.iter().flat_map(|(when, then)| [when, then]);
            operand.as_deref().into_iter().chain(branches).chain(otherwise.as_deref()).collect()
        }
    }
}
