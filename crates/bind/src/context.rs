//! What binding one statement needs at every step: the session, the statement's place, and the builders of casts,
//! fields and projections, which all know about rows of unknown schema.

use std::cell::Cell;

use pigiron_data::{Type, Value};
use pigiron_plan::{Aggregate, Column, Expr, Kind, Op, Origin, PartFiles, Plan, Reducer};
use pigiron_syntax::{Diagnostic, Result, Span};

use crate::Binder;
use crate::row::{Item, Named, Row, Rows, tuple};
use crate::types::{common_item, settled};

/// How many operations one statement can copy. Aliases that each use the last one twice double at every step.
const COPIED_OPERATIONS: usize = 1_000_000;

/// How deep an expression can grow through chains of operators and aliases. Later stages walk it by recursion.
const DEPTH: usize = 1_000;

pub(crate) struct Context<'a> {
    pub binder: &'a Binder,
    pub origin: &'a Origin,
    copied: Cell<usize>,
}

impl<'a> Context<'a> {
    pub fn new(binder: &'a Binder, origin: &'a Origin) -> Self {
        Self { binder, origin, copied: Cell::new(0) }
    }

    /// `expr` as a value of type `to`. Whether Pig allows that is the caller's business.
    pub fn cast(&self, mut expr: Expr, to: &Type, span: Span) -> Expr {
        // A value that is only passing through `Any` need never be tagged.
        let is_tagged = matches!(expr.kind, Kind::Cast(_)) && expr.ty == Type::Any;
        if is_tagged && let Some(plain) = expr.args.pop_if(|plain| !plain.ty.is_complex() && !to.is_complex()) {
            expr = plain;
        }
        if expr.ty.same_layout(to) || expr.as_literal().is_some_and(Value::is_null) {
            return Expr { ty: to.clone(), ..expr };
        }
        Expr::new(Kind::Cast(self.binder.settings.zone), vec![expr], to.clone()).at(span)
    }

    /// `expr` as Pig's `bytearray`, with the value that it has.
    pub fn untyped(&self, expr: Expr) -> Expr {
        if expr.ty.is_untyped() { expr } else { self.cast(expr, &Type::Any, self.origin.span) }
    }

    /// A field of a tuple. One of an open tuple is a `bytearray`, whatever it holds.
    pub fn field(&self, mut tuple: Expr, position: usize) -> Named {
        if let Kind::Skip(skipped) = tuple.kind
            && let Some(whole) = tuple.args.pop()
        {
            return self.field(whole, skipped.saturating_add(position));
        }
        let read = |ty: &Type, tuple: Expr| Expr::new(Kind::Field(position), vec![tuple], ty.clone());
        match tuple.ty.clone() {
            Type::Tuple(fields) => {
                Named { name: fields[position].name.clone(), expr: read(&fields[position].ty, tuple) }
            }
            open => self.untyped(read(&open.item().unwrap_or(Type::Any), tuple)).into(),
        }
    }

    /// A field of a row.
    pub fn column(&self, row: &Row, position: usize) -> Named {
        match &row.schema {
            Some(fields) => Named { name: fields[position].name.clone(), expr: Expr::from(&row.columns[position]) },
            None => self.field(row.tuple(), position),
        }
    }

    /// The items end to end, as an open tuple.
    pub fn open_tuple(&self, items: Vec<Item>) -> Expr {
        let mut parts = Vec::new();
        for run in items.chunk_by(|a, b| matches!((a, b), (Item::One(_), Item::One(_)))) {
            match Item::all_known(run) {
                Some(fields) => parts.push(tuple(fields)),
                None => parts.extend(run.iter().map(|rest| rest.clone().into_named().expr)),
            }
        }
        let ty = Type::open_tuple(common_item(parts.iter().map(|part| &part.ty)));
        let mut parts: Vec<_> = parts.into_iter().map(|part| self.cast(part, &ty, self.origin.span)).collect();
        match parts.len() {
            0 => Expr::literal(Value::Tuple(Vec::new()), ty),
            1 => parts.remove(0),
            _ => Expr::new(Kind::Append, parts, ty),
        }
    }

    /// A new column for a value.
    pub fn computed(&self, Named { name, expr }: Named) -> (Column, Expr) {
        let ty = settled(&expr.ty);
        let expr = self.cast(expr, &ty, self.origin.span);
        (Column::new(name.as_deref(), ty), expr)
    }

    /// Rows made of the items. Their schema is unknown if the number of items is, or is 0.
    pub fn project(&self, input: Plan, items: Vec<Item>) -> Rows {
        let alias = self.origin.alias.as_deref().map(str::to_owned);
        let (is_known, fields) = match Item::all_known(&items) {
            Some(fields) if !fields.is_empty() => (true, fields),
            _ => (false, vec![Named { name: alias, expr: self.open_tuple(items) }]),
        };
        let outputs: Vec<_> = fields.into_iter().map(|field| self.computed(field)).collect();
        let row = Row::of_columns(outputs.iter().map(|(column, _)| column.clone()).collect(), is_known);
        Rows { plan: input.then(Op::Project(outputs)), row, part_files: PartFiles::default() }
    }

    /// What `body` makes of a value that it uses more than once. A volatile one is still computed once for each row,
    /// as the only item of a nested plan.
    pub fn once(&self, value: Expr, body: impl FnOnce(Expr) -> Result<Expr>) -> Result<Expr> {
        if !value.is_volatile() {
            return body(value);
        }
        let holder = Type::tuple_of([value.ty.clone()]);
        let (row, picks) = Row::unpack("", &holder);
        let list = Expr::tuple(vec![Expr::tuple(vec![value])]);
        let bag = self.cast(list, &Type::open_tuple(holder), self.origin.span);
        let items = Plan::new(Op::Items { bag, picks, keeps_null: true }, Vec::new(), self.origin.clone());
        Ok(Expr::reduce(items, Aggregate::new(Reducer::First, body((&row.columns[0]).into())?)))
    }

    /// A second use of an expression.
    pub fn copy(&self, expr: &Expr, span: Span) -> Result<Expr> {
        self.copied.set(self.copied.get() + measure(expr).0);
        if self.copied.get() > COPIED_OPERATIONS {
            return Err(too_big(span, format!("this statement expands to more than {COPIED_OPERATIONS} operations")));
        }
        Ok(expr.clone())
    }
}

/// Checks that `levels` more operations fit on top of `expr`.
pub(crate) fn check_depth(expr: &Expr, levels: usize, span: Span) -> Result<()> {
    if measure(expr).1 + levels > DEPTH {
        return Err(too_big(span, format!("this expression is more than {DEPTH} operations deep")));
    }
    Ok(())
}

fn too_big(span: Span, message: String) -> Diagnostic {
    Diagnostic::unsupported(span, message).hint("compute a part of it in an earlier FOREACH")
}

/// The number of operations, and the length of their longest chain.
fn measure(expr: &Expr) -> (usize, usize) {
    let (mut size, mut depth, mut level) = (0, 0, vec![expr]);
    while !level.is_empty() {
        (size, depth) = (size + level.len(), depth + 1);
        level = level.into_iter().flat_map(Expr::children).collect();
    }
    (size, depth)
}
