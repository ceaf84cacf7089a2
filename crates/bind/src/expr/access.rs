//! Reads a value by name or position: a field, a range, a nested alias, a scalar, or a part of a tuple, bag or map.

use pigiron_data::{Field, Type, Value};
use pigiron_plan::{Aggregate, Expr, Kind, Op, Reducer, RelationId};
use pigiron_syntax::ast::{self, ExprKind, Spanned};
use pigiron_syntax::{Diagnostic, Result, Span};

use super::Scope;
use crate::names::{Schema, inner_fields};
use crate::row::{Item, Named, Row, Rows, tuple};
use crate::types::item_of;

/// How many fields a range can span when no schema bounds it.
const RANGE_WIDTH: usize = 100_000;

type Columns = [Spanned<ast::Column>];

impl Scope<'_> {
    pub(super) fn column(&self, column: &ast::Column, span: Span) -> Result<Named> {
        let ast::Column::Name(name) = column else {
            return Ok(self.context.column(self.row, self.row.schema().position(column, span)?));
        };
        if let Some(found) = self.find(name, span)?.or_else(|| self.scopes().find_map(|scope| scope.group_key(name))) {
            return Ok(found);
        }
        let error = self.row.schema().missing(name, span);
        Err(match self.context.binder.alias(name) {
            Some(_) => error.hint(format!("`{name}` is a relation; if it has one row, `{name}.field` reads from it")),
            None if self.aliases.is_empty() => error,
            None => error.suggest(name, self.aliases.keys()),
        })
    }

    fn scopes(&self) -> impl Iterator<Item = &Scope<'_>> {
        std::iter::successors(Some(self), |scope| scope.outer)
    }

    fn find(&self, name: &str, span: Span) -> Result<Option<Named>> {
        for scope in self.scopes() {
            if let Some(alias) = scope.aliases.get(name) {
                return Ok(Some(Named { name: alias.name.clone(), expr: self.context.copy(&alias.expr, span)? }));
            }
            if let Some(position) = scope.row.schema().find(name, span)? {
                return Ok(Some(self.context.column(scope.row, position)));
            }
        }
        Ok(None)
    }

    /// Pig knows a group's key only as `group`, but the name that it had before has one clear meaning.
    fn group_key(&self, name: &str) -> Option<Named> {
        let keys: Vec<_> = self.row.keys.iter().map(|name| Field { name: name.clone(), ty: Type::Any }).collect();
        let [position] = crate::names::matches(&keys, name)[..] else { return None };
        let group = self.context.column(self.row, 0).expr;
        let expr = if keys.len() == 1 { group } else { self.context.field(group, position).expr };
        Some(Named { name: keys[position].name.clone(), expr })
    }

    pub(super) fn range(
        &self,
        from: Option<&Spanned<ast::Column>>,
        to: Option<&Spanned<ast::Column>>,
        span: Span,
    ) -> Result<Vec<Item>> {
        let schema = self.row.schema();
        let position = |end: &Spanned<ast::Column>| schema.position(&end.value, end.span);
        let first = from.map(position).transpose()?.unwrap_or(0);
        let last = to.map(position).transpose()?.or(schema.fields.map(|fields| fields.len().saturating_sub(1)));
        match last {
            Some(last) if last < first => {
                let error = Diagnostic::invalid(span, format!("this range runs backwards, from ${first} to ${last}"));
                Err(schema.noted(error))
            }
            Some(last) if last - first >= RANGE_WIDTH => {
                Err(Diagnostic::unsupported(span, format!("a range of more than {RANGE_WIDTH} fields")))
            }
            Some(last) => {
                Ok((first..=last).map(|position| Item::One(self.context.column(self.row, position))).collect())
            }
            None if first == 0 => Ok(self.row.items()),
            None => {
                let row = self.row.tuple();
                let ty = row.ty.clone();
                Ok(vec![Item::Rest(Expr::new(Kind::Skip(first), vec![row], ty))])
            }
        }
    }

    /// `base.a` or `base.(a, b)`
    pub(super) fn dereference(&self, base: &ast::Expr, columns: &Columns, span: Span) -> Result<Named> {
        if let Some((alias, relation)) = self.scalar_relation(base) {
            return self.scalar(alias, relation, columns, span);
        }
        self.parts(self.named(base)?, base.span, columns)
    }

    /// The relation that `base` names, unless a field or a nested alias hides it.
    pub fn scalar_relation<'e>(&self, base: &'e ast::Expr) -> Option<(&'e str, RelationId)> {
        let ExprKind::Column(ast::Column::Name(name)) = &base.kind else { return None };
        let hides = |scope: &Scope<'_>| {
            scope.aliases.contains_key(name) || matches!(scope.row.schema().find(name, base.span), Ok(Some(_)))
        };
        Some((name.as_str(), self.context.binder.alias(name).filter(|_| !self.scopes().any(hides))?))
    }

    fn scalar(&self, alias: &str, relation: RelationId, columns: &Columns, span: Span) -> Result<Named> {
        let source = &self.context.binder.dataflow()[relation];
        let read =
            |position, ty: &Type| Expr::new(Kind::Scalar { relation, position }, Vec::new(), ty.clone()).at(span);
        let field = |position: usize| match &source.schema {
            Some(fields) => Named { name: fields[position].name.clone(), expr: read(position, &fields[position].ty) },
            None => self.context.field(read(0, &source.plan.columns()[0].ty), position),
        };
        let positions = positions(Schema::of(alias, source.schema.as_deref()), columns)?;
        Ok(one_or_tuple(alias, positions.into_iter().map(field).collect()))
    }

    /// Some fields of a tuple, or of each tuple of a bag.
    pub fn parts(&self, base: Named, span: Span, columns: &Columns) -> Result<Named> {
        let ty = base.expr.ty.clone();
        let owner = base.name.clone().unwrap_or_else(|| ty.keyword().to_owned());
        let whole = match &ty {
            Type::Bag(_) => return self.bag_of(base, columns, true, span).map(Named::from),
            _ if ty.is_tuple() => base.expr,
            _ if ty.is_untyped() => self.context.cast(base.expr, &Type::open_tuple(item_of(&ty)), span),
            Type::Map(_) => {
                return Err(self.wrong_type("a map has no fields", &ty, span).hint("look a key up with `#'key'`"));
            }
            _ => return Err(self.wrong_type("only a tuple or a bag has fields", &ty, span)),
        };
        let positions = positions(Schema::of(&owner, inner_fields(&ty)), columns)?;
        if let [position] = positions[..] {
            return Ok(self.context.field(whole, position));
        }
        let mut name = None;
        let expr = self.context.once(whole, |whole| {
            let field = |position| Ok(self.context.field(self.context.copy(&whole, span)?, position));
            let fields = positions.into_iter().map(field).collect::<Result<_>>()?;
            let picked = match ty {
                Type::Tuple(_) => one_or_tuple(&owner, fields),
                _ => self.context.untyped(tuple(fields)).into(),
            };
            name = picked.name;
            Ok(picked.expr)
        })?;
        Ok(Named { name, expr })
    }

    /// The bag of some fields of each tuple of a bag.
    pub fn bag_of(&self, bag: Named, columns: &Columns, keeps_null: bool, span: Span) -> Result<Expr> {
        let Rows { plan, row, .. } = self.tuples(bag, keeps_null, span)?;
        let fields = positions(row.schema(), columns)?.into_iter().map(|position| self.context.column(&row, position));
        Ok(Expr::reduce(plan, Aggregate::new(Reducer::Collect, tuple(fields.collect()))))
    }

    /// The tuples of a bag, as the start of a nested plan.
    pub fn tuples(&self, Named { name, expr }: Named, keeps_null: bool, span: Span) -> Result<Rows> {
        let tuple = match &expr.ty {
            Type::Bag(tuple) if tuple.ty.is_tuple() && tuple.ty != Type::tuple([]) => tuple.ty.clone(),
            Type::Bag(tuple) => Type::open_tuple(item_of(&tuple.ty)),
            ty if ty.is_untyped() => Type::open_tuple(item_of(ty)),
            ty => return Err(self.wrong_type("a nested operator needs a bag", ty, span)),
        };
        let (row, picks) = Row::unpack(name.as_deref().unwrap_or("bag"), &tuple);
        let bag = if expr.ty.item().as_ref() == Some(&tuple) {
            expr
        } else {
            self.context.cast(expr, &Type::bag(tuple), span)
        };
        Ok(Rows::leaf(Op::Items { bag, picks, keeps_null }, row, self.context.origin))
    }

    /// `base#'key'`
    pub(super) fn lookup(&self, base: &ast::Expr, key: Option<&str>, span: Span) -> Result<Expr> {
        let map = self.expr(base)?;
        let value = match &map.ty {
            Type::Map(value) => Type::clone(value),
            ty if ty.is_untyped() => item_of(ty),
            ty => return Err(self.wrong_type("`#` looks a key up in a map", ty, base.span)),
        };
        let map = self.context.cast(map, &Type::map(value.clone()), span);
        Ok(match key {
            Some(key) => Expr::new(Kind::Lookup(key.to_owned()), vec![map], value),
            None => Expr::literal(Value::Null, value),
        })
    }
}

fn positions(schema: Schema<'_>, columns: &Columns) -> Result<Vec<usize>> {
    columns.iter().map(|column| schema.position(&column.value, column.span)).collect()
}

/// Pig calls `t.(x, y)` `t_x_y`.
fn one_or_tuple(owner: &str, mut fields: Vec<Named>) -> Named {
    if fields.len() == 1 {
        return fields.remove(0);
    }
    let names: Vec<_> = fields.iter().map(|field| field.name.as_deref().unwrap_or_default()).collect();
    Named::new(format!("{owner}_{}", names.join("_")), tuple(fields))
}
