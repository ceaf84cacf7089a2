//! Turns a COGROUP into joins of its sides, which is the only way that one runs.
//!
//! Each side is grouped alone. Null keys do not match in a join, just as they do not meet in a COGROUP. A side that
//! is only tested for rows becomes a semi or anti join, and one that is flattened is joined as it is, with a window
//! for its aggregates. A GROUP that is flattened beside its aggregates becomes such a window too.

mod flattens;
mod rescan;

use pigiron_data::{Type, Value};

pub(super) use self::flattens::sink_flattens;
use self::flattens::{Flattened, Reads, count_reads, take_flattens};
use crate::{Column, Expr, FieldId, Group, JoinKind, Kind, Op, Origin, Pick, Plan, Presence, Reducer, Side};

pub(super) fn apply(plan: Plan, may_scatter: bool) -> Plan {
    // A bag that is not known to have only one reader is built.
    let reads = if may_scatter { count_reads(&plan) } else { Reads::new() };
    lower(plan, &reads)
}

fn lower(mut plan: Plan, reads: &Reads) -> Plan {
    let flattened = take_flattens(&mut plan, reads);
    let Plan { op, inputs, origin } = plan.map_inputs(|input| lower(input, reads));
    match op {
        Op::Group(group) if group.sides.len() > 1 || !flattened.is_empty() => {
            join_sides(group, inputs, &flattened, &origin.0)
        }
        op => Plan { op, inputs, origin },
    }
}

/// Some sides, already joined.
struct Joined {
    plan: Plan,
    keys: Vec<Expr>,
}

fn join_sides(group: Group, inputs: Vec<Plan>, flattened: &[Flattened], origin: &Origin) -> Plan {
    let has_required = group.sides.iter().any(|side| side.presence == Presence::Required);
    let mut sides: Vec<_> = group.sides.into_iter().zip(inputs).collect();
    // The first side gives the keys, so it has to be one that is in every row of the result, if there is one.
    sides.sort_by_key(|(side, _)| match side.presence {
        Presence::Required => usize::from(side.aggregates.is_empty()),
        Presence::Forbidden if has_required => 2,
        Presence::Optional => 3,
        Presence::Forbidden => 4,
    });
    let mut columns = Vec::new();
    let mut joined: Option<Joined> = None;
    for (side, input) in sides {
        let kind = match side.presence {
            Presence::Required if side.aggregates.is_empty() && joined.is_some() => JoinKind::Semi,
            Presence::Required => JoinKind::Inner,
            Presence::Forbidden => JoinKind::Anti,
            Presence::Optional if has_required && side.aggregates.is_empty() && !input.calls_user() => continue,
            Presence::Optional if has_required => JoinKind::Left,
            Presence::Optional => JoinKind::Full,
        };
        let flatten = flattened.iter().find(|flattened| side.bags().eq([flattened.bag]));
        let right = match (kind, flatten) {
            (JoinKind::Semi | JoinKind::Anti, _) => {
                columns.extend(side.without_rows());
                Joined { plan: input, keys: side.keys }
            }
            (_, Some(Flattened { picks, padding: Some((_, default)), .. })) => {
                padded_side(side, input, picks, default, &mut columns)
            }
            (_, Some(Flattened { picks, .. })) => flat_side(side, input, picks, origin, &mut columns),
            (_, None) => grouped_side(side, input, origin, &mut columns),
        };
        joined = Some(match joined {
            Some(left) => join(left, kind, right, origin),
            None => right,
        });
    }
    let Some(Joined { plan, keys }) = joined else {
        return Plan::new(Op::Union(group.keys), Vec::new(), origin.clone());
    };
    plan.then(Op::Project(group.keys.into_iter().zip(keys).chain(columns).collect()))
}

fn join(left: Joined, kind: JoinKind, right: Joined, origin: &Origin) -> Joined {
    let pairs: Vec<_> = left.keys.iter().cloned().zip(right.keys).collect();
    let either = |(left, right): &(Expr, Expr)| first_of(left.clone(), right.clone());
    let keys = if kind == JoinKind::Full { pairs.iter().map(either).collect() } else { left.keys };
    Joined { plan: Plan::new(Op::Join { kind, keys: pairs }, vec![left.plan, right.plan], origin.clone()), keys }
}

fn first_of(first: Expr, second: Expr) -> Expr {
    let ty = first.ty.clone();
    Expr::new(Kind::Coalesce, vec![first, second], ty)
}

/// The side is required, so its fields can be read from its rows after the joins.
fn flat_side(
    mut side: Side,
    input: Plan,
    picks: &[Pick],
    origin: &Origin,
    columns: &mut Vec<(Column, Expr)>,
) -> Joined {
    let bags: Vec<_> = side.aggregates.extract_if(.., |(_, aggregate)| aggregate.reducer == Reducer::Collect).collect();
    let (bag, mut computed) = (&bags[0].1, Vec::new());
    for key in side.keys.iter_mut().filter(|key| key.as_column().is_none()) {
        let column = Column::new(None, key.ty.clone());
        computed.push((column.clone(), std::mem::replace(key, (&column).into())));
    }
    columns.extend(side.aggregates.iter().map(|(column, _)| column.passed()));
    columns
        .extend(bag.argument.iter().flat_map(|tuple| picks.iter().map(|pick| (pick.column.clone(), pick.of(tuple)))));
    let (keys, mut plan) = (side.keys.clone(), input.extend(computed));
    if !side.aggregates.is_empty() {
        plan = Plan::new(Op::Window(side), vec![plan], origin.clone());
    }
    Joined { plan: plan.filter(bag.filter.iter().cloned().collect()), keys }
}

/// Where the joins pad the side, its fields are those of `default`.
fn padded_side(side: Side, input: Plan, picks: &[Pick], default: &Value, columns: &mut Vec<(Column, Expr)>) -> Joined {
    let (keys, is_there) = (side.key_columns(), Column::new(None, Type::Boolean));
    let mut own: Vec<_> =
        keys.iter().cloned().zip(side.keys).chain([(is_there.clone(), Expr::boolean(true))]).collect();
    for tuple in side.aggregates.iter().filter_map(|(_, aggregate)| aggregate.argument.as_ref()) {
        for pick in picks {
            let (field, is_missing) = (pick.column.twin(), Expr::test(Kind::IsNull, vec![(&is_there).into()]));
            let choices = vec![is_missing, pick.of(&Expr::literal(default.clone(), tuple.ty.clone())), (&field).into()];
            columns.push((pick.column.clone(), Expr::new(Kind::If, choices, field.ty.clone())));
            own.push((field, pick.of(tuple)));
        }
    }
    Joined { plan: input.then(Op::Project(own)), keys: keys.iter().map(Expr::from).collect() }
}

fn grouped_side(mut side: Side, input: Plan, origin: &Origin, columns: &mut Vec<(Column, Expr)>) -> Joined {
    let keys = side.key_columns();
    for ((column, nothing), (made, _)) in side.without_rows().into_iter().zip(&mut side.aggregates) {
        if side.presence == Presence::Required || nothing.as_literal().is_some_and(Value::is_null) {
            columns.push(column.passed());
        } else {
            *made = column.twin();
            columns.push((column, first_of((&*made).into(), nothing)));
        }
    }
    let exprs = keys.iter().map(Expr::from).collect();
    Joined { plan: Plan::new(Op::Group(Group { keys, sides: vec![side] }), vec![input], origin.clone()), keys: exprs }
}

impl Side {
    /// Its aggregates, for a group in which it has no rows.
    pub(super) fn without_rows(&self) -> Vec<(Column, Expr)> {
        let aggregates = self.aggregates.iter();
        aggregates.map(|(column, made)| (column.clone(), Expr::literal(made.of_nothing(), column.ty.clone()))).collect()
    }

    fn bags(&self) -> impl Iterator<Item = FieldId> {
        self.aggregates
            .iter()
            .filter(|(_, aggregate)| aggregate.reducer == Reducer::Collect)
            .map(|(column, _)| column.id)
    }
}
