//! A FLATTEN of a GROUP's bag beside a nested DISTINCT or top-k, as a join of the groups with a second scan.
//!
//! A window would give every row its own copy of the small bags, and reduce them again for each. Here the groups are
//! finished first, and whichever side of the join is filtered more tells the other which keys to read.

use super::flattens::Reads;
use crate::expand::copy;
use crate::{Column, Expr, FieldId, Group, JoinKind, Op, Pick, Plan, Reducer};

/// If the top operator is such a FLATTEN, makes it the join.
pub(super) fn join_with_groups(plan: &mut Plan, reads: &Reads) {
    let (Op::Flatten { list, picks }, [groups]) = (&plan.op, plan.inputs.as_mut_slice()) else { return };
    let Some(bag) = list.as_column().filter(|bag| reads.get(&bag.id) == Some(&1)) else { return };
    let Some((rows, keys)) = take_bag(groups, bag.id, picks) else { return };
    let own = rows.columns();
    let (own_keys, fields) = own.split_at(keys.len());
    let named = picks.iter().zip(fields).map(|(pick, field)| (pick.column.clone(), field.into()));
    let rows = rows.then(Op::Project(own_keys.iter().map(Column::passed).chain(named).collect()));
    let keys = own_keys.iter().zip(&keys).map(|(own, key)| (own.into(), key.into())).collect();
    (plan.op, plan.inputs) = (Op::Join { kind: JoinKind::NullsMatch, keys }, vec![rows, groups.take()]);
}

/// Has the plan give its group's keys in place of the bag. Gives a scan of the keys and the picks, and those keys.
fn take_bag(plan: &mut Plan, bag: FieldId, picks: &[Pick]) -> Option<(Plan, Vec<Column>)> {
    match (&mut plan.op, plan.inputs.as_mut_slice()) {
        (Op::Filter(_), [input]) => take_bag(input, bag, picks),
        (Op::Project(columns), [input]) => {
            columns.iter().find(|(column, expr)| column.id == bag && expr.as_column() == Some(column))?;
            let (rows, keys) = take_bag(input, bag, picks)?;
            columns.retain(|(column, _)| column.id != bag && !keys.contains(column));
            columns.extend(keys.iter().map(Column::passed));
            Some((rows, keys))
        }
        (Op::Group(Group { keys, sides }), [input]) if input.is_plain_scan() => {
            let side = &mut sides[0];
            let position = side.aggregates.iter().position(|(column, _)| column.id == bag)?;
            let mut others =
                side.aggregates.iter().filter(|(column, it)| column.id != bag && it.reducer == Reducer::Collect);
            let are_small = others.clone().next().is_some() && others.all(|(_, other)| other.trim.is_some());
            if !are_small || side.exprs().any(Expr::is_volatile) {
                return None;
            }
            let (_, collect) = side.aggregates.remove(position);
            let fields =
                collect.argument.iter().flat_map(|tuple| picks.iter().map(|pick| (pick.column.twin(), pick.of(tuple))));
            let columns = side.key_columns().into_iter().zip(side.keys.iter().cloned()).chain(fields).collect();
            Some((
                copy(&input.clone().filter(collect.filter.clone().into_iter().collect()).then(Op::Project(columns))),
                keys.clone(),
            ))
        }
        _ => None,
    }
}
