//! Rows as values: a plan that holds some, and the rows that the engine gives for a plan.

use std::ops::ControlFlow;
use std::sync::Arc;

use pigiron_data::Value;
use pigiron_engine::{Engine, Findings};
use pigiron_plan::{Column, Dataflow, Expr, Op, Origin, PartFiles, Pick, Plan, Relation, RelationId};
use pigiron_syntax::Diagnostic;

/// Each row has a value for each column of its plan.
pub(crate) type Rows = Arc<[Vec<Value>]>;

#[derive(Default)]
pub(crate) struct Outcome {
    /// Empty after a failure.
    pub rows: Vec<Vec<Value>>,
    pub failure: Option<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

/// A leaf that has these rows in place of the plan's own.
pub(crate) fn instead_of(plan: &Plan, rows: Rows) -> Plan {
    holding(rows, plan.columns(), plan.origin.0.clone())
}

pub(crate) fn holding(rows: Rows, columns: Vec<Column>, origin: Origin) -> Plan {
    Plan::new(Op::Values { rows, picks: Pick::in_order(columns) }, Vec::new(), origin)
}

pub(crate) fn limited(plan: Plan, rows: usize) -> Plan {
    plan.then(Op::Limit(Expr::long(rows as i64)))
}

pub(crate) fn add(dataflow: &mut Dataflow, plan: Plan) -> RelationId {
    dataflow.add(Relation { plan, schema: None, part_files: PartFiles::default() })
}

/// At most the first `most` rows of a plan that may use the dataflow's relations.
pub(crate) fn run(engine: &Engine, mut dataflow: Dataflow, plan: Plan, most: usize) -> Outcome {
    let columns = plan.columns();
    let output = add(&mut dataflow, plan);
    let (mut run, mut rows) = (engine.start(&dataflow, &[output]), Vec::new());
    let fetched = run.fetch(output, &mut |arrays, count| {
        let row = |at| columns.iter().zip(arrays).map(|(column, array)| Value::at(array, &column.ty, at)).collect();
        rows.extend((0..count.min(most - rows.len())).map(row));
        if rows.len() < most { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    let Findings { advice, losses, .. } = run.finish();
    match fetched {
        Ok(()) => Outcome { rows, failure: None, warnings: [advice, losses].concat() },
        Err(failure) => Outcome { failure: Some(failure), ..Outcome::default() },
    }
}
