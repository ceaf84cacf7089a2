//! Calls of functions. An aggregate becomes reductions of its bag, which the plan's rewrites can see into.

use pigiron_data::{Type, Value};
use pigiron_functions::{Argument, Body, Call, CallSite, Finish, Reducer};
use pigiron_plan::{Aggregate, Comparison, Expr, FuncSpec, Kind};
use pigiron_syntax::ast::{self, Collection};
use pigiron_syntax::{Diagnostic, Result, Span};

use super::Scope;
use crate::row::{Item, Named, Rows, tuple};

impl Scope<'_> {
    pub(super) fn call(&self, name: &ast::Name, arguments: &[ast::Expr], span: Span) -> Result<Named> {
        self.call_written(self.context.binder.function(name)?, arguments, span)
    }

    /// `(a, b)`, `{a, b}` or `[key, value]`
    pub(super) fn construct(&self, collection: Collection, items: &[ast::Expr], span: Span) -> Result<Named> {
        let name = match collection {
            Collection::Tuple => "TOTUPLE",
            Collection::Bag => "TOBAG",
            Collection::Map => "TOMAP",
        };
        self.call_written(plain(name), items, span)
    }

    /// A call that the script only implies, which no DEFINE can change.
    pub fn built_in(&self, name: &str, arguments: Vec<Named>, span: Span) -> Result<Named> {
        self.apply(plain(name), arguments.into_iter().map(|argument| (argument, span)).collect(), span)
    }

    pub fn size(&self, value: Expr, span: Span) -> Result<Expr> {
        Ok(self.built_in("SIZE", vec![value.into()], span)?.expr)
    }

    /// True where the condition is. Elsewhere it stops the job with the message.
    pub fn assertion(&self, condition: Expr, message: &str, span: Span) -> Result<Expr> {
        let message = Expr::literal(Value::CharArray(message.to_owned()), Type::CharArray);
        Ok(self.built_in("Assert", vec![condition.into(), message.into()], span)?.expr)
    }

    fn call_written(&self, function: FuncSpec, arguments: &[ast::Expr], span: Span) -> Result<Named> {
        let (mut items, mut spans) = (Vec::new(), Vec::new());
        for argument in arguments {
            items.extend(self.items(argument)?);
            spans.resize(items.len(), argument.span);
        }
        if items.iter().any(|item| matches!(item, Item::Rest(_))) {
            return self.spread(&function, items, span);
        }
        self.apply(function, items.into_iter().map(Item::into_named).zip(spans).collect(), span)
    }

    pub(super) fn apply(&self, function: FuncSpec, arguments: Vec<(Named, Span)>, span: Span) -> Result<Named> {
        let call = self.bind_call(function, &arguments, span)?;
        let binding = call.binding();
        let ty = binding.output.ty.clone();
        let mut arguments = arguments.into_iter().zip(&binding.parameters);
        let cast = |((argument, span), ty): ((Named, Span), &Type)| self.context.cast(argument.expr, ty, span);
        let expr = match &binding.body {
            Body::Kernel(_) => Expr::new(Kind::Call(call.clone()), arguments.map(cast).collect(), ty).at(span),
            Body::Tuple => Expr::new(Kind::Tuple, arguments.map(cast).collect(), ty),
            Body::Reduction { parts, finish } => {
                let ((bag, at), _) = arguments.next().ok_or_else(|| Diagnostic::bug(span, "a reduction has no bag"))?;
                let reduced = |expr: Expr| {
                    let bag = Named { name: bag.name, expr };
                    let part = |(reducer, ty): &(Reducer, Type)| self.reduce(&bag, *reducer, ty, at);
                    let mut parts: Vec<_> = parts.iter().map(part).collect::<Result<_>>()?;
                    Ok(match finish {
                        Finish::Identity => self.context.cast(parts.remove(0), &ty, span),
                        Finish::IsZero => {
                            Expr::test(Kind::Compare(Comparison::Equal), vec![parts.remove(0), Expr::long(0)])
                        }
                        Finish::Kernel(_) => Expr::new(Kind::Call(call.clone()), parts, ty).at(span),
                    })
                };
                if parts.len() > 1 { self.context.once(bag.expr, reduced)? } else { reduced(bag.expr)? }
            }
        };
        Ok(Named { name: binding.output.name.clone(), expr })
    }

    fn bind_call(&self, function: FuncSpec, arguments: &[(Named, Span)], span: Span) -> Result<Call> {
        let argument =
            |(named, _): &(Named, Span)| Argument { field: named.field(), constant: named.expr.as_literal().cloned() };
        let settings = &self.context.binder.settings;
        let site = CallSite {
            name: function.name.clone(),
            home: function.home,
            constructor: function.args,
            arguments: arguments.iter().map(argument).collect(),
            zone: settings.zone,
            started: settings.started,
            folder: settings.base.clone(),
            is_folded: false,
        };
        let short = function.name.rsplit('.').next().unwrap_or_default();
        let call = Call::try_from(site).map_err(|cause| {
            let message = if cause.contains(short) { cause } else { format!("`{short}`: {cause}") };
            let given = tuple(arguments.iter().map(|(named, _)| named.clone()).collect()).ty;
            Diagnostic::invalid(span, message).label(format!("called with {given}"))
        })?;
        if call.binding().parameters.len() != arguments.len() {
            return Err(Diagnostic::bug(span, format!("`{short}` does not declare a type for each argument")));
        }
        Ok(call)
    }

    /// Folds the first field of each tuple of a bag.
    fn reduce(&self, bag: &Named, reducer: Reducer, ty: &Type, span: Span) -> Result<Expr> {
        let bag = Named { name: bag.name.clone(), expr: self.context.copy(&bag.expr, span)? };
        let Rows { plan, row, .. } = self.tuples(bag, true, span)?;
        let first = || self.context.column(&row, 0).expr;
        let aggregate = match reducer {
            Reducer::CountRows => Aggregate::count_rows(),
            // AVG counts only the bytearrays that convert.
            Reducer::Count if !ty.is_numeric() => Aggregate::new(reducer, first()),
            _ => Aggregate::new(reducer, self.context.cast(first(), ty, span)),
        };
        Ok(Expr::reduce(plan, aggregate))
    }
}

fn plain(name: &str) -> FuncSpec {
    FuncSpec { name: name.to_owned(), args: Vec::new(), home: None }
}
