//! What a condition above a GROUP or COGROUP means for its inputs, and for which of them must have rows.

use pigiron_data::{Value, key};

use crate::{Aggregate, Column, Comparison, Expr, Group, Kind, Presence, Reducer};

/// `rewritten` gives the condition with columns replaced and constants folded.
pub(super) fn offer(
    group: &mut Group,
    condition: &Expr,
    below: &mut [Vec<Expr>],
    rewritten: impl Fn(&[(Column, Expr)]) -> Vec<Expr>,
) -> bool {
    let reads = condition.reads();
    // Other keys can be equal and still look different to a condition, as 1.0 and 1.00 do.
    let is_exact_key = |id| group.keys.iter().any(|column| column.id == id && key::is_identity(&column.ty));
    if reads.iter().copied().all(is_exact_key) && !group.sides.iter().flat_map(|side| &side.keys).any(Expr::is_volatile)
    {
        for (side, below) in group.sides.iter().zip(below) {
            below.extend(rewritten(&group.keys.iter().cloned().zip(side.keys.iter().cloned()).collect::<Vec<_>>()));
        }
        return true;
    }
    let can_forbid = group.sides.iter().filter(|side| side.presence != Presence::Forbidden).count() > 1;
    let has_required = group.sides.iter().any(|side| side.presence == Presence::Required);
    for (side, below) in group.sides.iter_mut().zip(below) {
        // Without the rows that it does not count, a side could lose a group that no other side brings.
        let mut counts =
            side.aggregates.iter().filter(|(_, it)| matches!(it.reducer, Reducer::Count | Reducer::CountRows));
        if let Some(wants_rows) = counts.find_map(|(count, _)| asks_for_any(count, condition))
            && (wants_rows || (has_required && side.presence == Presence::Optional))
        {
            if let [(_, count)] = side.aggregates.as_mut_slice() {
                as_count_of_rows(count);
            }
            below.extend(side.take_shared_conditions());
        }
        let mut counts = side.aggregates.iter().filter(|(_, aggregate)| *aggregate == Aggregate::count_rows());
        match (counts.find_map(|(count, _)| asks_for_any(count, condition)), side.presence) {
            (Some(true), Presence::Optional | Presence::Required) => side.presence = Presence::Required,
            (Some(false), Presence::Optional) if can_forbid => side.presence = Presence::Forbidden,
            _ => {
                if side.presence == Presence::Optional && rewritten(&side.without_rows()).iter().any(is_never_true) {
                    side.presence = Presence::Required;
                }
                continue;
            }
        }
        return true;
    }
    false
}

/// A count of values is one of the rows where they are not null.
fn as_count_of_rows(count: &mut Aggregate) {
    if let Some(value) = count.argument.take_if(|value| value.is_pure()) {
        let conditions = count.filter.take().into_iter().chain([value.is_not_null()]).collect();
        *count = Aggregate { filter: Some(Expr::all(conditions)), ..Aggregate::count_rows() };
    }
}

/// Whether the condition says only that the count is more than 0 (true) or only that it is 0 (false).
fn asks_for_any(count: &Column, condition: &Expr) -> Option<bool> {
    let (Kind::Compare(comparison), [read, bound]) = (&condition.kind, condition.args.as_slice()) else { return None };
    read.as_column().filter(|&read| read == count)?;
    match (comparison, bound.as_literal()?) {
        (Comparison::NotEqual | Comparison::Greater, Value::Long(0)) | (Comparison::GreaterOrEqual, Value::Long(1)) => {
            Some(true)
        }
        (Comparison::Equal | Comparison::LessOrEqual, Value::Long(0)) | (Comparison::Less, Value::Long(1)) => {
            Some(false)
        }
        _ => None,
    }
}

fn is_never_true(condition: &Expr) -> bool {
    condition.as_literal().is_some() || super::join::is_null_without(condition, &Default::default())
}
