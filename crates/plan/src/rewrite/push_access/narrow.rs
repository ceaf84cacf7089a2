//! Asks for a smaller bag in place of one that a nested plan, a FLATTEN or a function reads.

use pigiron_data::{Type, Value};

use super::provide::request;
use crate::rewrite::fuse_nested;
use crate::{Aggregate, Column, Expr, FieldSet, Kind, Op, Origin, Part, Pick, Plan, Reducer, Trim};

/// Beyond this many, the first rows of a bag are not worth choosing while it is built.
const LARGEST_TOP: i64 = 100_000;

pub(super) fn flattened(list: &mut Expr, picks: &mut Vec<Pick>, inputs: &mut [Plan]) {
    if !matches!(list.ty, Type::Bag(_)) {
        return;
    }
    // A null bag flattens to a row of nulls, so it has to stay null.
    let mut items = leaf(list, picks.clone(), true);
    let wanted = items.columns();
    if replace(&mut items, wanted, None, inputs)
        && let Op::Items { bag, picks: fewer, .. } = items.op
    {
        (*list, *picks) = (bag, fewer);
    }
}

pub(super) fn bags_of(expr: &mut Expr, inputs: &mut [Plan], is_guarded: bool) {
    match &mut expr.kind {
        Kind::Reduce(nested) => {
            let wanted = nested.aggregate.exprs().flat_map(Expr::reads).collect();
            narrow(&mut nested.rows, &wanted, inputs, is_guarded);
        }
        Kind::Call(call) if call.binding().fold.is_some() => _ = fold(expr, inputs, is_guarded),
        Kind::Call(call) => {
            let Some(top) = call.binding().is_top else { return };
            let bag = &mut expr.args[top.argument];
            let Some(tuple) = bag.ty.item() else { return };
            let whole = Column::new(None, tuple);
            let trim = Some(Trim::Top { keys: vec![(top.field, top.descending)], count: top.count });
            let aggregate = Aggregate { trim, ..Aggregate::new(Reducer::Collect, (&whole).into()) };
            let first = Expr::reduce(leaf(bag, vec![Pick { column: whole, part: Part::Whole }], true), aggregate);
            if let Some(column) = request(&first, inputs) {
                bag.kind = Kind::Column(column);
            }
        }
        _ => {}
    }
}

/// Has a user's aggregate read a mixed bag, which the GROUP below may keep small by calling the aggregate's steps.
fn fold(expr: &mut Expr, inputs: &mut [Plan], is_guarded: bool) -> Option<()> {
    let Kind::Call(call) = &expr.kind else { return None };
    let (folded, bag) = (call.folded()?, &expr.args[call.binding().fold.as_ref()?.argument]);
    let Type::Tuple(halves) = folded.binding().parameters[0].item()? else { return None };
    let whole = Column::new(None, bag.ty.item()?);
    let item = Expr::tuple(vec![(&whole).into(), Expr::literal(Value::Null, halves[1].ty.clone())]);
    let items = leaf(bag, vec![Pick { column: whole, part: Part::Whole }], true);
    let plain = Aggregate::new(Reducer::Collect, item);
    let trimmed = Aggregate { trim: Some(Trim::Fold(folded.clone(), expr.span)), ..plain.clone() };
    // As in Pig, what a nested ORDER or DISTINCT gives is streamed too, although here that bag is built first.
    let streams_nested = trimmed.streams() && matches!(bag.kind, Kind::Reduce(_));
    let requested = if is_guarded { None } else { request(&Expr::reduce(items.clone(), trimmed), inputs) };
    let mixed = requested.as_ref().map(Expr::from).or_else(|| streams_nested.then(|| Expr::reduce(items, plain)))?;
    (expr.kind, expr.args) = (Kind::Call(folded), vec![mixed]);
    Some(())
}

fn leaf(bag: &Expr, picks: Vec<Pick>, keeps_null: bool) -> Plan {
    Plan::new(Op::Items { bag: bag.clone(), picks, keeps_null }, Vec::new(), Origin::default())
}

fn narrow(plan: &mut Plan, wanted: &FieldSet, inputs: &mut [Plan], is_guarded: bool) {
    let mut try_replace = |rows: &mut Plan, columns: Vec<Column>, trim: Option<Trim>| {
        (!is_guarded || rows.all_exprs().into_iter().all(Expr::is_pure)) && replace(rows, columns, trim, inputs)
    };
    let of = |rows: &Plan, wanted: &FieldSet| {
        rows.columns().into_iter().filter(|column| wanted.contains(&column.id)).collect()
    };
    let is_replaced = match (&plan.op, plan.inputs.as_mut_slice()) {
        (Op::Distinct, [rows]) => try_replace(rows, rows.columns(), Some(Trim::Distinct)),
        (Op::Limit(Expr { kind: Kind::Literal(Value::Long(count @ 0..=LARGEST_TOP)), .. }), [below]) => {
            let wanted = below.op.needs(below, wanted);
            let (keys, rows) = match below {
                Plan { op: Op::Sort(keys), inputs, .. } => (keys.clone(), &mut inputs[0]),
                rows => (Vec::new(), rows),
            };
            let columns: Vec<Column> = of(rows, &wanted);
            let position = |key: &Expr| columns.iter().position(|column| Some(column) == key.as_column());
            let keys = keys.iter().map(|key| Some((position(&key.expr)?, key.descending))).collect::<Option<_>>();
            keys.is_some_and(|keys| try_replace(rows, columns, Some(Trim::Top { keys, count: *count as usize })))
        }
        _ => try_replace(plan, of(plan, wanted), None),
    };
    if !is_replaced {
        for input in &mut plan.inputs {
            let (needed, columns) = (plan.op.needs(input, wanted), input.columns());
            narrow(input, &needed, inputs, is_guarded);
            if plan.op.takes_whole_rows() {
                *input = input.take().select(&columns);
            }
        }
    }
}

/// If `rows` only filters and projects the items of a bag, makes it a read of a bag that holds just these columns.
fn replace(rows: &mut Plan, columns: Vec<Column>, trim: Option<Trim>, inputs: &mut [Plan]) -> bool {
    if trim.is_none() && is_whole_bag(rows) {
        return false;
    }
    let mut fields: Vec<Expr> = columns.iter().map(Expr::from).collect();
    // Arrow's kernels do not all take a tuple of no fields.
    fields.extend(fields.is_empty().then(|| Expr::boolean(true)));
    let mut smaller =
        Expr::reduce(rows.clone(), Aggregate { trim, ..Aggregate::new(Reducer::Collect, Expr::tuple(fields)) });
    fuse_nested::fuse(&mut smaller);
    let Kind::Reduce(nested) = &smaller.kind else { return false };
    let Op::Items { keeps_null, .. } = nested.rows.op else { return false };
    let Some(bag) = request(&smaller, inputs) else { return false };
    *rows = leaf(&(&bag).into(), Pick::in_order(columns), keeps_null);
    true
}

fn is_whole_bag(rows: &Plan) -> bool {
    let Op::Items { bag, picks, .. } = &rows.op else { return false };
    picks.iter().any(|pick| pick.part == Part::Whole)
        || matches!(bag.ty.item(), Some(Type::Tuple(fields)) if fields.len() <= picks.len().max(1))
}
