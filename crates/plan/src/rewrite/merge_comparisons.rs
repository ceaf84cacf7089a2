//! Merges comparisons of one expression with constants: `a > 0 AND a > 3` is `a > 3`, and `a == 1 OR a == 2` is an IN.
//!
//! All are null together, so three-valued logic changes nothing. A condition that is repeated is tested once, and one
//! that every branch of an OR has is taken out of it, so that a scan can test it first.

use std::collections::{HashMap, HashSet};

use pigiron_data::Value;

use super::Rewriter;
use crate::{Comparison, Expr, Kind, Plan};

pub(super) fn apply(mut plan: Plan, _: &Rewriter) -> Plan {
    for expr in plan.all_exprs_mut() {
        expr.rewrite(&mut |expr| {
            if matches!(expr.kind, Kind::And | Kind::Or) && expr.is_pure() {
                if expr.kind == Kind::Or {
                    factor(expr);
                }
                expr.args = merged(std::mem::take(&mut expr.args), expr.kind == Kind::And);
                if expr.args.len() == 1 {
                    *expr = expr.args.remove(0);
                }
            }
        });
    }
    plan
}

/// `(a AND b) OR (a AND c)` is `a AND (b OR c)`.
fn factor(expr: &mut Expr) {
    let mut branches: Vec<_> = expr.args.iter().cloned().map(Expr::conjuncts).collect();
    let mut shared = branches[0].clone();
    shared.retain(|condition| branches.iter().all(|branch| branch.contains(condition)));
    if shared.is_empty() {
        return;
    }
    branches.iter_mut().for_each(|branch| branch.retain(|condition| !shared.contains(condition)));
    if branches.iter().all(|branch| !branch.is_empty()) {
        shared.push(Expr::test(Kind::Or, branches.into_iter().map(Expr::all).collect()));
    }
    (expr.kind, expr.args) = (Kind::And, shared);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Shape {
    Above,
    Below,
    OneOf,
}

fn shape(condition: &Expr, is_and: bool) -> Option<Shape> {
    let is_constant = |expr: &Expr| expr.as_literal().is_some_and(|value| !value.is_null());
    condition.args.get(1..)?.iter().all(is_constant).then_some(())?;
    match condition.kind {
        Kind::Compare(Comparison::Greater | Comparison::GreaterOrEqual) => Some(Shape::Above),
        Kind::Compare(Comparison::Less | Comparison::LessOrEqual) => Some(Shape::Below),
        Kind::Compare(Comparison::Equal) | Kind::In if !is_and => Some(Shape::OneOf),
        _ => None,
    }
}

fn merged(conditions: Vec<Expr>, is_and: bool) -> Vec<Expr> {
    let mut kept: Vec<Expr> = Vec::new();
    let (mut seen, mut places) = (HashSet::new(), HashMap::new());
    for condition in conditions.into_iter().filter(|condition| seen.insert(condition.clone())) {
        let Some(shape) = shape(&condition, is_and) else {
            kept.push(condition);
            continue;
        };
        let place = *places.entry((condition.args[0].clone(), shape)).or_insert(kept.len());
        match kept.get_mut(place) {
            None => kept.push(condition),
            Some(earlier) if shape == Shape::OneOf => {
                earlier.kind = Kind::In;
                earlier.args.extend(condition.args.into_iter().skip(1));
            }
            Some(earlier) if is_narrower(&condition, earlier, shape) == is_and => *earlier = condition,
            Some(_) => {}
        }
    }
    kept
}

fn is_narrower(condition: &Expr, other: &Expr, shape: Shape) -> bool {
    let bound = |condition: &Expr| condition.args[1].as_literal().cloned().unwrap_or(Value::Null);
    let order = bound(condition).compare(&bound(other));
    if order.is_eq() {
        return matches!(condition.kind, Kind::Compare(Comparison::Greater | Comparison::Less));
    }
    order.is_gt() == (shape == Shape::Above)
}
