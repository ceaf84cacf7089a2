//! One statement's plan and the rows of its inputs in; its rows out, each with the input rows that it comes from.
//!
//! Each input gets a hidden column of row ids, which the operators carry along like any other.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use pigiron_data::{Type, Value, key};
use pigiron_plan::{Aggregate, Column, Expr, Op, Plan, Reducer};

use crate::RowId;
use crate::conditions::is_random;
use crate::run::holding;
use crate::script::Node;
use crate::trace::Table;

/// The plan on the tables' rows. After its own columns come the hidden ones.
pub(crate) fn with_ids(node: &Node, tables: &[Arc<Table>]) -> Plan {
    let carries = !node.is_opaque() && node.core().op != Op::Distinct;
    let (plan, hidden) = Carrier { tables, carries }.carry(node.plan.clone());
    plan.select(&[node.plan.columns(), hidden].concat())
}

/// Takes the hidden columns off the rows, and gives each row's parents.
pub(crate) fn parents(node: &Node, rows: &mut [Vec<Value>], tables: &[Arc<Table>]) -> Vec<Vec<RowId>> {
    if let (Op::Distinct, &[input]) = (&node.core().op, node.inputs.as_slice()) {
        let key = |row: &[Value]| row.iter().map(key::of_value).collect::<Vec<_>>();
        let mut equal: HashMap<_, Vec<RowId>> = HashMap::new();
        for id in tables[input].ids(input) {
            equal.entry(key(&tables[input].rows[id.row])).or_default().push(id);
        }
        return rows.iter().map(|row| equal.remove(&key(row)).unwrap_or_default()).collect();
    }
    let width = node.plan.columns().len();
    let parents = |row: &mut Vec<Value>| {
        let mut ids = Vec::new();
        row.drain(width..).for_each(|hidden| ids_in(&hidden, &mut ids));
        ids.sort_unstable();
        ids.dedup();
        ids
    };
    rows.iter_mut().map(parents).collect()
}

fn ids_in(hidden: &Value, ids: &mut Vec<RowId>) {
    match hidden {
        Value::Long(id) => ids.push(RowId { step: (id >> 32) as usize, row: *id as u32 as usize }),
        Value::Tuple(items) | Value::Bag(items) => items.iter().for_each(|item| ids_in(item, ids)),
        _ => {}
    }
}

struct Carrier<'a> {
    tables: &'a [Arc<Table>],
    /// False for an operator that would take a hidden column for data.
    carries: bool,
}

impl Carrier<'_> {
    fn carry(&self, mut plan: Plan) -> (Plan, Vec<Column>) {
        if let Op::Use { relation, .. } = plan.op {
            return self.leaf(&plan, relation.0, None);
        }
        if let (Op::Filter(condition), [input @ Plan { op: Op::Use { relation, .. }, .. }]) =
            (&mut plan.op, plan.inputs.as_slice())
            && condition.any(&mut is_random)
        {
            let draw = Column::new(None, Type::Double);
            condition.rewrite(&mut |expr| {
                if is_random(expr) {
                    *expr = (&draw).into();
                }
            });
            let (input, hidden) = self.leaf(input, relation.0, Some(draw));
            return (Plan { inputs: vec![input], ..plan }, hidden);
        }
        let (inputs, each): (Vec<_>, Vec<_>) = plan.inputs.drain(..).map(|input| self.carry(input)).unzip();
        let mut hidden = each.concat();
        plan.inputs = inputs;
        match &mut plan.op {
            Op::Project(columns) => columns.extend(hidden.iter().map(Column::passed)),
            Op::Group(group) => {
                hidden.clear();
                for (side, own) in group.sides.iter_mut().zip(&each) {
                    let ids = Aggregate::new(Reducer::Collect, Expr::tuple(own.iter().map(Expr::from).collect()));
                    let column = Column::new(None, ids.ty());
                    hidden.push(column.clone());
                    side.aggregates.push((column, ids));
                }
            }
            // Each input is one relation's rows, and so ends in one column of ids.
            Op::Union(columns) => {
                hidden = vec![Column::new(None, Type::Long)];
                columns.extend(hidden.iter().cloned());
            }
            _ => {}
        }
        (plan, hidden)
    }

    fn leaf(&self, read: &Plan, step: usize, draw: Option<Column>) -> (Plan, Vec<Column>) {
        let (rows, origin) = (&self.tables[step].rows, read.origin.0.clone());
        if !self.carries {
            return (holding(Arc::clone(rows), read.columns(), origin), Vec::new());
        }
        let id = Column::new(None, Type::Long);
        let with_id = |(at, row): (usize, &Vec<Value>)| {
            let id = Value::Long(((step as i64) << 32) + at as i64);
            row.iter().cloned().chain([id]).chain(draw.is_some().then(|| drawn_for(row))).collect()
        };
        let rows = rows.iter().enumerate().map(with_id).collect();
        let columns = read.columns().into_iter().chain([id.clone()]).chain(draw).collect();
        (holding(rows, columns, origin), vec![id])
    }
}

/// What RANDOM gives a row in a condition. It is the same each time, and either the least number or the greatest, so
/// that even a SAMPLE of one in a million keeps some rows.
fn drawn_for(row: &[Value]) -> Value {
    let mut hasher = DefaultHasher::new();
    row.hash(&mut hasher);
    Value::Double(if hasher.finish().is_multiple_of(2) { 0.0 } else { 1.0_f64.next_down() })
}
