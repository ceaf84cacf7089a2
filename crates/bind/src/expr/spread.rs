//! Calls whose number of arguments differs from row to row, as in `SPRINTF('%s-%s', *)` over rows with no schema.

use pigiron_data::{Type, Value};
use pigiron_plan::{Aggregate, Comparison, Expr, FuncSpec, Kind, Op, Reducer};
use pigiron_syntax::{Result, Span};

use super::Scope;
use crate::row::{Item, Named, Row, Rows, tuple};
use crate::types::either;

/// How many fields can be spread over the arguments of a function that is bound once for each number of them.
const WIDTH: usize = 64;

impl Scope<'_> {
    pub(super) fn spread(&self, function: &FuncSpec, items: Vec<Item>, span: Span) -> Result<Named> {
        let context = self.context;
        let expr = match function.name.strip_prefix("org.apache.pig.builtin.").unwrap_or(&function.name) {
            _ if function.home.is_some() => return self.by_width(function, items, span),
            "TOTUPLE" => context.open_tuple(items),
            "ARITY" => context.cast(self.size(context.open_tuple(items), span)?, &Type::Int, span),
            "TOBAG" => {
                let arguments = context.open_tuple(items);
                let (row, picks) = Row::unpack("", &arguments.ty.item().unwrap_or(Type::Any));
                let items = Op::Items { bag: arguments, picks, keeps_null: true };
                let Rows { plan, row, .. } = Rows::leaf(items, row, context.origin);
                let alone = tuple(vec![context.untyped(row.tuple()).into()]);
                Expr::reduce(plan, Aggregate::new(Reducer::Collect, alone))
            }
            _ => return self.by_width(function, items, span),
        };
        Ok(expr.into())
    }

    /// A choice among the calls with each number of arguments that the function takes. Any other number stops the job.
    fn by_width(&self, function: &FuncSpec, mut items: Vec<Item>, span: Span) -> Result<Named> {
        let known = items.iter().take_while(|item| matches!(item, Item::One(_))).count();
        let (rest, mut name) = (self.context.open_tuple(items.split_off(known)), None);
        let expr = self.context.once(rest, |rest| {
            let choice = self.choose_by_width(function, items, rest, span)?;
            name = choice.name;
            Ok(choice.expr)
        })?;
        Ok(Named { name, expr })
    }

    fn choose_by_width(&self, function: &FuncSpec, items: Vec<Item>, rest: Expr, span: Span) -> Result<Named> {
        let context = self.context;
        let mut arguments: Vec<_> = items.into_iter().map(|item| (item.into_named(), span)).collect();
        let (mut calls, mut refusal) = (Vec::new(), None);
        for width in 0..=WIDTH {
            match self.apply(function.clone(), arguments.clone(), span) {
                Ok(call) => calls.push((Expr::long(width as i64), context.copy(&call.expr, span).map(|_| call)?)),
                Err(error) if width <= 1 => refusal = Some(error),
                Err(_) => {}
            }
            arguments.push((context.field(rest.clone(), width), span));
        }
        if let (true, Some(error)) = (calls.is_empty(), refusal) {
            return Err(error);
        }

        let name = calls.first().and_then(|(_, call)| call.name.clone());
        let ty = calls.iter().fold(Type::Null, |ty, (_, call)| either(&ty, &call.expr.ty));
        // As in Pig, a bag whose tuples differ in width has no schema at all.
        let ty = match ty.item() {
            Some(Type::OpenTuple(item)) if matches!(ty, Type::Bag(_)) => Type::bare_bag(Type::clone(&item)),
            _ => ty,
        };
        let size = self.size(rest, span)?;
        let mut args = Vec::new();
        for (width, call) in calls {
            args.push(Expr::test(Kind::Compare(Comparison::Equal), vec![size.clone(), width]));
            args.push(context.cast(call.expr, &ty, span));
        }
        let message = format!(
            "`{}` cannot take the number of fields that this row has; at most {WIDTH} can be passed with no schema",
            function.name
        );
        let fails = self.assertion(Expr::test(Kind::IsNull, vec![size]), &message, span)?;
        args.push(Expr::literal(Value::Null, ty.clone()).only_where(fails));
        Ok(Named { name, expr: Expr::new(Kind::If, args, ty).at(span) })
    }
}
