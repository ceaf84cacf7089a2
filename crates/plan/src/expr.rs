//! Typed expressions. Every conversion is an explicit cast, so operands have the types that their operator needs.

use std::sync::Arc;

use pigiron_data::{KeySet, Type, Value, Zone};
use pigiron_functions::{Call, Reducer, Steps};
use pigiron_syntax::Span;
use serde::{Deserialize, Serialize};

use crate::{Aside, Column, FieldSet, Plan, RelationId};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Expr {
    pub kind: Kind,
    pub args: Vec<Expr>,
    pub ty: Type,
    /// Where failures and warnings point.
    pub span: Aside<Span>,
}

/// Unless it says otherwise, an operator gives null if an argument is null.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    /// A column of the operator's input. Inside a [`Reduction`] it may also be one of the rows around it.
    Column(Column),
    Literal(Value),
    /// A column of a relation that has at most one row. It becomes a literal before the plan runs.
    Scalar {
        relation: RelationId,
        position: usize,
    },
    /// From the argument's type to the expression's. Times with no offset are in this zone.
    Cast(Zone),
    /// Of two numbers of the expression's type.
    Arithmetic(Arithmetic),
    Negate,
    /// Of two values with the same layout.
    Compare(Comparison),
    /// The same as an `Or` of the first argument being equal to each of the others.
    In,
    /// Of any number of arguments, with three-valued logic. Like `Or`, it evaluates an argument only for the rows
    /// that the ones before it leave undecided.
    And,
    Or,
    Not,
    IsNull,
    /// Condition, result, condition, result, ..., default. Only the chosen result is evaluated for a row, and a
    /// null condition ends the search with null.
    If,
    /// The first argument that is not null.
    Coalesce,
    /// A tuple of the arguments, which is never null.
    Tuple,
    /// One field of a tuple or an open tuple; null past the end.
    Field(usize),
    /// The open tuple without this many of its first fields.
    Skip(usize),
    /// Open tuples of the expression's type, end to end. A null one counts as one null field.
    Append,
    /// A map's value for this key.
    Lookup(String),
    /// The call's kernel, on arguments of its parameter types; for a reduction, on the results of its parts.
    Call(Call),
    /// A nested plan, run for each row and folded to one value. It has no arguments.
    Reduce(Box<Reduction>),
    /// What stands for the argument in a hash table: see [`pigiron_data::key`].
    Key,
    /// Like `Key`, except that a chararray becomes a bytearray in Java's order.
    SortKey,
    /// False for a key that is surely not in the set, and for null.
    MayJoin(Arc<KeySet>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    /// Null for a zero divisor.
    Divide,
    /// Fails for a zero divisor.
    Remainder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// `rows` starts from [`crate::Op::Items`] and uses Project, Filter, Flatten, Sort, Limit, Distinct, and Join with no
/// keys. A nested alias is a reduction with [`Reducer::Collect`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Reduction {
    pub rows: Plan,
    pub aggregate: Aggregate,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Aggregate {
    pub reducer: Reducer,
    /// Absent only for [`Reducer::CountRows`]. It is evaluated only for rows that pass the filter.
    pub argument: Option<Expr>,
    pub filter: Option<Expr>,
    pub trim: Option<Trim>,
}

/// Tuples that [`Reducer::Collect`] may leave out of a bag, because the bag's reader would drop them anyway.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Trim {
    /// Repeats of a tuple.
    Distinct,
    /// All but the first few, by these fields, each with whether it is descending.
    Top { keys: Vec<(usize, bool)>, count: usize },
    /// Any, if a state of this folded call takes their place. The span is the call's.
    Fold(Call, Aside<Span>),
}

impl Trim {
    /// The steps of the user's aggregate that reads the bag, if one does.
    pub fn steps(&self) -> Option<&Steps> {
        let Self::Fold(call, _) = self else { return None };
        call.binding().fold.as_ref().map(|fold| &fold.steps)
    }
}

impl Aggregate {
    pub fn new(reducer: Reducer, argument: Expr) -> Self {
        Self { reducer, argument: Some(argument).filter(|_| reducer != Reducer::CountRows), filter: None, trim: None }
    }

    pub fn count_rows() -> Self {
        Self { reducer: Reducer::CountRows, argument: None, filter: None, trim: None }
    }

    pub fn ty(&self) -> Type {
        match (self.reducer, &self.argument) {
            (Reducer::CountRows | Reducer::Count, _) | (_, None) => Type::Long,
            (Reducer::Collect, Some(tuple)) => Type::bag(tuple.ty.clone()),
            (_, Some(argument)) => argument.ty.clone(),
        }
    }

    /// The result for no rows.
    pub fn of_nothing(&self) -> Value {
        match self.reducer {
            Reducer::CountRows | Reducer::Count => Value::Long(0),
            Reducer::Collect => Value::Bag(Vec::new()),
            _ => Value::Null,
        }
    }

    /// Whether a user's function takes the rows of one group after another.
    pub fn streams(&self) -> bool {
        matches!(self.trim.as_ref().and_then(Trim::steps), Some(Steps::Streaming(_)))
    }

    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.filter.iter().chain(&self.argument)
    }

    pub fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.filter.iter_mut().chain(&mut self.argument)
    }
}

impl From<&Column> for Expr {
    fn from(column: &Column) -> Self {
        Self::new(Kind::Column(column.clone()), Vec::new(), column.ty.clone())
    }
}

impl Expr {
    pub fn new(kind: Kind, args: Vec<Expr>, ty: Type) -> Self {
        Self { kind, args, ty, span: Aside::default() }
    }

    #[must_use]
    pub fn at(self, span: Span) -> Self {
        Self { span: Aside(span), ..self }
    }

    pub fn literal(value: Value, ty: Type) -> Self {
        Self::new(Kind::Literal(value), Vec::new(), ty)
    }

    pub fn boolean(value: bool) -> Self {
        Self::literal(Value::Boolean(value), Type::Boolean)
    }

    pub fn long(value: i64) -> Self {
        Self::literal(Value::Long(value), Type::Long)
    }

    pub fn tuple(fields: Vec<Expr>) -> Self {
        let ty = Type::tuple_of(fields.iter().map(|field| field.ty.clone()));
        Self::new(Kind::Tuple, fields, ty)
    }

    pub fn reduce(rows: Plan, aggregate: Aggregate) -> Self {
        let ty = aggregate.ty();
        Self::new(Kind::Reduce(Box::new(Reduction { rows, aggregate })), Vec::new(), ty)
    }

    /// An operator that gives a boolean.
    pub fn test(kind: Kind, args: Vec<Expr>) -> Self {
        Self::new(kind, args, Type::Boolean)
    }

    #[must_use]
    pub fn is_not_null(self) -> Self {
        Self::test(Kind::Not, vec![Self::test(Kind::IsNull, vec![self])])
    }

    /// This expression where the condition holds. Elsewhere it is null, and is not evaluated.
    #[must_use]
    pub fn only_where(self, condition: Expr) -> Self {
        let ty = self.ty.clone();
        Self::new(Kind::If, vec![condition, self, Self::literal(Value::Null, ty.clone())], ty)
    }

    /// The AND of the conditions; true if there are none.
    pub fn all(mut conditions: Vec<Expr>) -> Self {
        match conditions.len() {
            0 => Self::boolean(true),
            1 => conditions.remove(0),
            _ => Self::test(Kind::And, conditions),
        }
    }

    /// The conditions that this one is the AND of.
    pub fn conjuncts(self) -> Vec<Expr> {
        match self.kind {
            Kind::And => self.args.into_iter().flat_map(Self::conjuncts).collect(),
            Kind::Literal(Value::Boolean(true)) => Vec::new(),
            _ => vec![self],
        }
    }

    pub fn as_column(&self) -> Option<&Column> {
        if let Kind::Column(column) = &self.kind { Some(column) } else { None }
    }

    pub fn as_literal(&self) -> Option<&Value> {
        if let Kind::Literal(value) = &self.kind { Some(value) } else { None }
    }

    /// The expressions directly inside this one, those of a nested plan included.
    pub fn children(&self) -> Vec<&Expr> {
        match &self.kind {
            Kind::Reduce(nested) => nested.rows.all_exprs().into_iter().chain(nested.aggregate.exprs()).collect(),
            _ => self.args.iter().collect(),
        }
    }

    pub fn children_mut(&mut self) -> Vec<&mut Expr> {
        match &mut self.kind {
            Kind::Reduce(nested) => {
                nested.rows.all_exprs_mut().into_iter().chain(nested.aggregate.exprs_mut()).collect()
            }
            _ => self.args.iter_mut().collect(),
        }
    }

    /// Whether `test` holds for this expression or any inside it.
    pub fn any(&self, test: &mut impl FnMut(&Expr) -> bool) -> bool {
        test(self) || self.children().into_iter().any(|child| child.any(test))
    }

    /// Calls `change` on every expression inside this one, innermost first, and then on this one.
    pub fn rewrite(&mut self, change: &mut impl FnMut(&mut Expr)) {
        self.children_mut().into_iter().for_each(|child| child.rewrite(change));
        change(self);
    }

    /// Replaces each of these columns by its definition.
    pub fn substitute(&mut self, definitions: &[(Column, Expr)]) {
        self.rewrite(&mut |expr| {
            let defined = expr.as_column().and_then(|read| definitions.iter().find(|(column, _)| column.id == read.id));
            if let Some((_, definition)) = defined {
                *expr = definition.clone();
            }
        });
    }

    /// Whether an argument is evaluated for only some rows.
    pub fn is_lazy_in(&self, argument: usize) -> bool {
        argument > 0 && matches!(self.kind, Kind::If | Kind::And | Kind::Or | Kind::In | Kind::Coalesce)
    }

    /// The columns that it reads from outside itself.
    pub fn reads(&self) -> FieldSet {
        let mut ids: FieldSet = self.children().into_iter().flat_map(Self::reads).collect();
        match &self.kind {
            Kind::Column(column) => drop(ids.insert(column.id)),
            Kind::Reduce(nested) => nested.rows.visit(&mut |plan| {
                for column in plan.op.defined() {
                    ids.remove(&column.id);
                }
            }),
            _ => {}
        }
        ids
    }

    pub fn is_volatile(&self) -> bool {
        self.any(&mut |expr| matches!(&expr.kind, Kind::Call(call) if call.binding().is_volatile))
    }

    /// Whether it may be evaluated for more rows, or more often, than the script says.
    pub fn is_pure(&self) -> bool {
        !self.can_fail() && !self.is_volatile()
    }

    /// Whether some row could make it stop the job.
    pub fn can_fail(&self) -> bool {
        self.any(&mut |expr| match (&expr.kind, expr.args.as_slice()) {
            (Kind::Call(call), _) => call.binding().can_fail,
            (Kind::Reduce(nested), _) => matches!(nested.aggregate.trim, Some(Trim::Fold(..))),
            (Kind::Cast(_), [from]) => pigiron_data::cast::can_fail(&from.ty, &expr.ty),
            (Kind::Arithmetic(Arithmetic::Remainder), [_, divisor]) => {
                !matches!(divisor.as_literal(), Some(Value::Int(1..) | Value::Long(1..)))
            }
            _ => false,
        })
    }
}
