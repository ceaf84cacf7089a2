//! GROUP and COGROUP: a `Group` that collects each input's bag, under a projection that builds the field `group`.

use pigiron_data::{Field, Type, Value};
use pigiron_plan::{Aggregate, Column, Expr, Group, Kind, Op, Plan, Presence, Reducer, Side};
use pigiron_syntax::{Result, ast};

use super::keys::{Keys, Written};
use super::{Input, check_distinct_inputs};
use crate::context::Context;
use crate::expr::Scope;
use crate::row::{Item, Named, Rows, tuple};

/// One input of a group.
pub(super) struct Member {
    pub plan: Plan,
    pub keys: Vec<Expr>,
    /// What a row adds to the input's bag, with the name of the bag.
    pub tuple: Named,
    pub presence: Presence,
}

pub(super) fn group(context: &Context<'_>, mut inputs: Vec<Input>, sides: &[ast::GroupInput]) -> Result<Rows> {
    check_distinct_inputs("COGROUP", &inputs)?;
    let written = |(input, side): (&Input, &ast::GroupInput)| -> Result<Written> {
        let all = || Expr::literal(Value::CharArray("all".to_owned()), Type::CharArray).into();
        let keys = match &side.key {
            ast::GroupKey::All => vec![(all(), side.span)],
            ast::GroupKey::By(keys) => Scope::new(context, &input.rows.row).keys(keys)?,
        };
        Ok((keys, side.span))
    };
    let mut keys = Keys::unify(context, inputs.iter().zip(sides).map(written).collect::<Result<_>>()?)?;
    keys.compute_volatile(inputs.iter_mut().map(|input| &mut input.rows.plan));

    // Where inputs meet, a tuple is grouped by its fields and by whether it is null itself.
    let fields = keys.tuple_fields().filter(|_| inputs.len() > 1);
    let mut side_keys = keys.sides.clone();
    if fields.is_some() {
        for (key, parts) in side_keys.iter_mut().zip(keys.expanded(context)) {
            let is_null = Expr::test(Kind::IsNull, std::mem::replace(key, parts));
            key.push(is_null);
        }
    }
    let member = |((Input { rows, .. }, side), keys): ((Input, &ast::GroupInput), Vec<Expr>)| Member {
        keys,
        tuple: Named::new(&*rows.row.name, rows.row.tuple()),
        plan: rows.plan,
        presence: if side.inner { Presence::Required } else { Presence::Optional },
    };
    let members = inputs.into_iter().zip(sides).zip(side_keys).map(member).collect();
    let mut rows = grouped(context, members, fields.unwrap_or(&keys.parts), |mut parts, is_null| match is_null {
        [is_null] => {
            let key = tuple(parts);
            let ty = key.ty.clone();
            Expr::new(Kind::If, vec![is_null.into(), Expr::literal(Value::Null, ty.clone()), key], ty)
        }
        _ if parts.len() == 1 => parts.remove(0).expr,
        _ => tuple(parts),
    });
    rows.row.keys = keys.parts.into_iter().map(|part| part.name).collect();
    Ok(rows)
}

/// Groups the members, whose keys start with `parts`. `key` makes `group` of those parts and the other key columns.
pub(super) fn grouped(
    context: &Context<'_>,
    members: Vec<Member>,
    parts: &[Field],
    key: impl FnOnce(Vec<Named>, &[Column]) -> Expr,
) -> Rows {
    let column = |(position, key): (usize, &Expr)| {
        Column::new(Some(parts.get(position).and_then(|part| part.name.as_deref()).unwrap_or("group")), key.ty.clone())
    };
    let keys: Vec<_> = members[0].keys.iter().enumerate().map(column).collect();
    let named = parts.iter().zip(&keys).map(|(part, column)| Named { name: part.name.clone(), expr: column.into() });
    let mut items = vec![Item::One(Named::new("group", key(named.collect(), &keys[parts.len()..])))];

    let (mut inputs, mut sides) = (Vec::new(), Vec::new());
    for Member { plan, keys, tuple: Named { name, expr: tuple }, presence } in members {
        let aggregate = Aggregate::new(Reducer::Collect, tuple);
        let bag = Column::new(name.as_deref(), aggregate.ty());
        items.push(Item::One(Named { name, expr: Expr::from(&bag) }));
        sides.push(Side { keys, presence, aggregates: vec![(bag, aggregate)] });
        inputs.push(plan);
    }
    context.project(Plan::new(Op::Group(Group { keys, sides }), inputs, context.origin.clone()), items)
}
