//! Proves that no data can show a behaviour. It says nothing where it is not sure.
//!
//! Comparisons of one value with constants have the same outcome everywhere between two neighbouring constants. So it
//! is enough to try each constant, the next value after each, the least value, and null.

use pigiron_data::{DateTime, Type, Value, Zone};
use pigiron_plan::{Column, Expr, JoinKind, Kind, Op, Plan};

use crate::conditions::{constant, fails, has_scalar, holds, renamed, substituted};
use crate::goal::Goal;
use crate::script::{Node, Script};

/// How far back the conditions of earlier FILTERs are taken into account.
const MOST_OPERATORS: usize = 32;

/// The script has the steps before this one.
pub(crate) fn impossible(script: &Script, node: &Node) -> Vec<Goal> {
    let is_empty = |input: usize| is_always_empty(&script[input]);
    let (core, lacks_one) = (node.core(), node.inputs.iter().any(|&input| is_empty(input)));
    let lacks_all = lacks_one && node.inputs.iter().all(|&input| is_empty(input));
    let is_impossible = |goal: &Goal| match (*goal, &core.op) {
        _ if node.is_opaque() => false,
        _ if lacks_all => true,
        (Goal::Row, Op::Filter(condition)) => is_never_met(script, &core.inputs[0], condition.clone()),
        (Goal::Dropped, Op::Filter(condition)) => is_never_met(script, &core.inputs[0], fails(condition)),
        (Goal::Row, Op::Limit(count)) => constant(count) == Some(Value::Long(0)),
        (Goal::Row | Goal::Match, _) => lacks_one,
        (Goal::Unmatched(input) | Goal::Branch(input), _) => is_empty(input),
        _ => false,
    };
    node.goals.iter().copied().filter(is_impossible).collect()
}

/// Whether a step has no rows, whatever the data.
pub(crate) fn is_always_empty(node: &Node) -> bool {
    let needs_match = matches!(node.core().op, Op::Join { kind: JoinKind::Inner, .. });
    node.impossible.contains(&if needs_match && node.goals.len() > 1 { Goal::Match } else { Goal::Row })
        || node.impossible.len() == node.goals.len()
}

/// Whether no row of the plan can meet the condition.
fn is_never_met<'a>(script: &'a Script, mut plan: &'a Plan, condition: Expr) -> bool {
    let mut conditions = condition.conjuncts();
    for _ in 0..MOST_OPERATORS {
        plan = match &plan.op {
            Op::Use { relation, .. } => {
                let used = &script[relation.0].plan;
                conditions = renamed(conditions, &plan.columns(), &used.columns());
                used
            }
            Op::Filter(earlier) => {
                conditions.extend(earlier.clone().conjuncts());
                &plan.inputs[0]
            }
            // A volatile value is the same for all the conditions above, so they stop here.
            Op::Project(columns) if !columns.iter().any(|(_, expr)| expr.is_volatile()) => {
                conditions = substituted(conditions, columns);
                &plan.inputs[0]
            }
            Op::Sort(_) | Op::Limit(_) | Op::Distinct => &plan.inputs[0],
            _ => break,
        };
    }
    conditions.retain(|condition| !condition.is_volatile() && !has_scalar(condition));
    contradict(&conditions)
}

fn contradict(conditions: &[Expr]) -> bool {
    if conditions.iter().filter_map(constant).any(|value| value != Value::Boolean(true)) {
        return true;
    }
    let mut by_subject: Vec<(Comparisons, Vec<Expr>)> = Vec::new();
    for condition in conditions {
        let Some(own) = Comparisons::of(condition) else { continue };
        match by_subject.iter_mut().find(|(known, _)| known.subject == own.subject) {
            Some((known, all)) => {
                known.constants.extend(own.constants);
                all.push(condition.clone());
            }
            None => by_subject.push((own, vec![condition.clone()])),
        }
    }
    by_subject.into_iter().any(|(comparisons, all)| comparisons.rule_out(Expr::all(all)))
}

/// The one value that a condition reads, and the constants that it is compared with.
#[derive(Default)]
struct Comparisons<'a> {
    subject: Option<&'a Expr>,
    constants: Vec<Value>,
}

impl<'a> Comparisons<'a> {
    fn of(condition: &'a Expr) -> Option<Self> {
        let mut comparisons = Self::default();
        comparisons.read(condition).then_some(comparisons)
    }

    fn read(&mut self, condition: &'a Expr) -> bool {
        match condition.kind {
            Kind::And | Kind::Or | Kind::Not | Kind::Coalesce => condition.args.iter().all(|part| self.read(part)),
            Kind::Compare(_) | Kind::In | Kind::IsNull => condition.args.iter().all(|operand| self.operand(operand)),
            _ => constant(condition).is_some() || self.operand(condition),
        }
    }

    fn operand(&mut self, operand: &'a Expr) -> bool {
        match constant(operand) {
            Some(value) => {
                self.constants.push(value);
                true
            }
            None => *self.subject.get_or_insert(operand) == operand,
        }
    }

    fn rule_out(&self, mut condition: Expr) -> bool {
        let Some((subject, points)) = self.subject.and_then(|it| Some((it, points(&it.ty, &self.constants)?))) else {
            return false;
        };
        let column = Column::new(None, subject.ty.clone());
        replace(&mut condition, subject, &column);
        let rows: Vec<_> = points.into_iter().map(|point| vec![point]).collect();
        holds(&fails(&condition), &[column], &rows).into_iter().all(|fails| fails)
    }
}

fn replace(expr: &mut Expr, subject: &Expr, column: &Column) {
    if expr == subject {
        *expr = column.into();
    } else {
        expr.args.iter_mut().for_each(|argument| replace(argument, subject, column));
    }
}

/// A value from every stretch that the constants cut the type into.
fn points(ty: &Type, constants: &[Value]) -> Option<Vec<Value>> {
    let always = match ty {
        Type::Boolean => vec![Value::Boolean(false), Value::Boolean(true)],
        Type::Int => vec![Value::Int(i32::MIN)],
        Type::Long => vec![Value::Long(i64::MIN)],
        Type::Float => [f32::NEG_INFINITY, -0.0, 0.0, f32::NAN].map(Value::Float).into(),
        Type::Double => [f64::NEG_INFINITY, -0.0, 0.0, f64::NAN].map(Value::Double).into(),
        Type::CharArray => vec![Value::CharArray(String::new())],
        Type::ByteArray => vec![Value::ByteArray(Vec::new())],
        Type::DateTime => vec![Value::DateTime(DateTime { millis: i64::MIN, zone: Zone::UTC })],
        _ => return None,
    };
    let next = |value: &Value| match value {
        Value::Int(number) => Value::Int(number.saturating_add(1)),
        Value::Long(number) => Value::Long(number.saturating_add(1)),
        Value::Float(number) => Value::Float(number.next_up()),
        Value::Double(number) => Value::Double(number.next_up()),
        Value::CharArray(text) => Value::CharArray(format!("{text}\0")),
        Value::ByteArray(bytes) => Value::ByteArray([bytes, &[0][..]].concat()),
        Value::DateTime(time) => Value::DateTime(DateTime { millis: time.millis.saturating_add(1), ..*time }),
        other => other.clone(),
    };
    let own = constants.iter().filter(|constant| constant.loose_type() == *ty);
    Some(own.flat_map(|constant| [constant.clone(), next(constant)]).chain(always).chain([Value::Null]).collect())
}
