//! What a condition above a JOIN or CROSS means for its inputs, its keys and its kind.

use pigiron_data::{Type, Value, key};

use crate::{Column, Comparison, Expr, FieldSet, JoinKind, Kind, Plan};

pub(super) fn offer(
    kind: &mut JoinKind,
    keys: &mut Vec<(Expr, Expr)>,
    inputs: &[Plan],
    condition: &Expr,
    below: &mut [Vec<Expr>],
) -> bool {
    let sides = [inputs[0].ids(), inputs[1].ids()];
    *kind = without_padding(*kind, [0, 1].map(|side| rejects_nulls(condition, &sides[side])));
    let mut is_done = false;
    for side in [0, 1].into_iter().filter(|&side| !kind.pads()[side]) {
        is_done |= condition.reads().is_subset(&sides[side]);
        let implied = implied_for(condition, &sides[side]).filter(|_| is_done || !inputs[side].calls_user());
        let Some(implied) = implied else { continue };
        if !kind.keeps_unmatched()[1 - side] && !inputs[1 - side].calls_user() {
            below[1 - side].extend(across_keys(&implied, keys, side));
        }
        below[side].push(implied);
        if is_done {
            return true;
        }
    }
    if *kind == JoinKind::Inner
        && let Some(pair) = as_keys(condition, &sides)
    {
        // Two datetimes with the same key can still differ in their zones.
        let is_exact = pair.0.ty != Type::DateTime;
        keys.extend((!keys.contains(&pair)).then_some(pair));
        return is_exact;
    }
    false
}

/// An outer join whose padded rows would all be filtered out need not make them.
fn without_padding(kind: JoinKind, [needs_left, needs_right]: [bool; 2]) -> JoinKind {
    match (kind, needs_left, needs_right) {
        (JoinKind::Left, _, true) | (JoinKind::Right, true, _) | (JoinKind::Full, true, true) => JoinKind::Inner,
        (JoinKind::Full, true, false) => JoinKind::Left,
        (JoinKind::Full, false, true) => JoinKind::Right,
        _ => kind,
    }
}

fn rejects_nulls(condition: &Expr, nulls: &FieldSet) -> bool {
    match (&condition.kind, condition.args.as_slice()) {
        (Kind::And, all) => all.iter().any(|condition| rejects_nulls(condition, nulls)),
        (Kind::Or, all) => all.iter().all(|condition| rejects_nulls(condition, nulls)),
        (Kind::Not, [Expr { kind: Kind::IsNull, args, .. }]) => is_null_without(&args[0], nulls),
        _ => is_null_without(condition, nulls),
    }
}

/// Whether the expression is null whenever all these columns are.
pub(super) fn is_null_without(expr: &Expr, nulls: &FieldSet) -> bool {
    match &expr.kind {
        Kind::Column(column) => nulls.contains(&column.id),
        Kind::Literal(value) => *value == Value::Null,
        Kind::In => is_null_without(&expr.args[0], nulls),
        Kind::Cast(_) | Kind::Arithmetic(_) | Kind::Negate | Kind::Compare(_) | Kind::Not => {
            expr.args.iter().any(|argument| is_null_without(argument, nulls))
        }
        Kind::Field(_) | Kind::Lookup(_) | Kind::Key | Kind::MayJoin(_) => is_null_without(&expr.args[0], nulls),
        _ => false,
    }
}

/// A condition on only these columns that holds whenever `condition` does.
fn implied_for(condition: &Expr, columns: &FieldSet) -> Option<Expr> {
    let parts = || condition.args.iter().map(|part| implied_for(part, columns));
    match condition.kind {
        _ if condition.reads().is_subset(columns) => Some(condition.clone()),
        Kind::And => Some(parts().flatten().collect::<Vec<_>>()).filter(|parts| !parts.is_empty()).map(Expr::all),
        Kind::Or => Some(Expr::test(Kind::Or, parts().collect::<Option<_>>()?)),
        _ => None,
    }
}

/// A condition on one side's keys, as the same condition on the other's.
fn across_keys(condition: &Expr, keys: &[(Expr, Expr)], side: usize) -> Option<Expr> {
    let pairs = keys.iter().map(|(left, right)| if side == 0 { (left, right) } else { (right, left) });
    let exact = pairs.filter(|(own, other)| key::is_identity(&own.ty) && other.is_pure());
    let twins: Vec<(Column, Expr)> =
        exact.filter_map(|(own, other)| Some((own.as_column()?.clone(), other.clone()))).collect();
    let mut condition = condition.clone();
    condition.reads().iter().all(|id| twins.iter().any(|(column, _)| column.id == *id)).then(|| {
        condition.substitute(&twins);
        condition
    })
}

/// An equality between the two sides, for the types whose equal values have equal keys.
fn as_keys(condition: &Expr, [left, right]: &[FieldSet; 2]) -> Option<(Expr, Expr)> {
    let (Kind::Compare(Comparison::Equal), [a, b]) = (&condition.kind, condition.args.as_slice()) else { return None };
    if a.ty.is_complex() || a.ty == Type::Any {
        return None;
    }
    let fits = |(a, b): &(&Expr, &Expr)| a.reads().is_subset(left) && b.reads().is_subset(right);
    [(a, b), (b, a)].into_iter().find(fits).map(|(a, b)| (a.clone(), b.clone()))
}
