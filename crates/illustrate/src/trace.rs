//! Rows for each LOAD in; the rows of every step out. Only the steps whose inputs have changed are run again.

use std::collections::{BTreeMap, HashMap};
use std::ops::Index;
use std::sync::Arc;

use pigiron_data::Value;
use pigiron_engine::{CancellationToken, Engine};
use pigiron_plan::{Dataflow, Kind, PartFiles, Plan, Relation};
use pigiron_syntax::Diagnostic;

use crate::budget::Budget;
use crate::goal::Goal;
use crate::run::{Outcome, Rows, instead_of, run};
use crate::script::{Node, Script, for_scalars};
use crate::{RowId, lineage};

/// A step's rows beyond these are dropped, as a join or a FLATTEN can make very many of few.
pub(crate) const MOST_ROWS: usize = 10_000;

#[derive(Clone, Default)]
pub(crate) struct Table {
    pub rows: Rows,
    /// For each row, in the order of the steps. Empty for a step that is opaque.
    pub parents: Vec<Vec<RowId>>,
    /// For each row of a LOAD.
    pub made_up: Vec<bool>,
    pub failure: Option<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

impl Table {
    fn of_load(rows: Vec<(Vec<Value>, bool)>) -> Self {
        let parents = vec![Vec::new(); rows.len()];
        let (rows, made_up): (Vec<_>, _) = rows.into_iter().unzip();
        Self { rows: rows.into(), parents, made_up, ..Self::default() }
    }

    fn load_row(&self, row: usize) -> (Vec<Value>, bool) {
        (self.rows[row].clone(), self.made_up[row])
    }

    pub fn ids(&self, step: usize) -> impl Iterator<Item = RowId> + use<> {
        (0..self.rows.len()).map(move |row| RowId { step, row })
    }

    /// Whether these are all the rows that the step gives.
    pub fn is_whole(&self) -> bool {
        self.failure.is_none() && self.rows.len() < MOST_ROWS
    }
}

/// More rows for a LOAD.
#[derive(Clone)]
pub(crate) struct Addition {
    pub step: usize,
    pub rows: Rows,
    pub made_up: bool,
}

#[derive(Clone)]
pub(crate) struct Trace {
    pub tables: Vec<Arc<Table>>,
    /// For each step.
    shown: Vec<Vec<Goal>>,
}

impl Trace {
    pub fn empty(script: &Script) -> Self {
        Self { tables: vec![Arc::default(); script.nodes.len()], shown: vec![Vec::new(); script.nodes.len()] }
    }

    pub fn shows(&self, step: usize, goal: Goal) -> bool {
        self.shown[step].contains(&goal)
    }

    pub fn count_shown(&self) -> usize {
        self.shown.iter().map(Vec::len).sum()
    }

    /// The mean, over the steps that have rows, of the behaviours shown for each row. No step counts for more than 1.
    pub fn conciseness(&self) -> f64 {
        let filled = || self.tables.iter().zip(&self.shown).filter(|(table, _)| !table.rows.is_empty());
        let each = filled().map(|(table, shown)| (shown.len() as f64 / table.rows.len() as f64).min(1.0));
        if filled().next().is_none() { 1.0 } else { each.sum::<f64>() / filled().count() as f64 }
    }

    pub fn has_failure(&self) -> bool {
        self.tables.iter().any(|table| table.failure.is_some())
    }

    /// The rows of the LOADs.
    pub fn examples(&self) -> impl Iterator<Item = RowId> {
        let rows = |(step, table): (usize, &Arc<Table>)| table.ids(step).take(table.made_up.len());
        self.tables.iter().enumerate().flat_map(rows)
    }
}

impl Index<usize> for Trace {
    type Output = Table;

    fn index(&self, step: usize) -> &Table {
        &self.tables[step]
    }
}

pub(crate) struct Tracer<'a> {
    engine: &'a Engine,
    pub script: &'a Script,
    pub budget: Budget<'a>,
}

impl<'a> Tracer<'a> {
    pub fn new(engine: &'a Engine, script: &'a Script, cancel: &'a CancellationToken) -> Self {
        Self { engine, script, budget: Budget::new(script.nodes.len(), cancel) }
    }

    /// Runs a plan that reads no files.
    pub fn run(&self, dataflow: Dataflow, plan: Plan) -> Outcome {
        let outcome = run(self.engine, dataflow, plan, MOST_ROWS);
        self.budget.spend(1, outcome.rows.len());
        outcome
    }

    /// The trace of these examples and more, which come after them. A real row that is found twice is added once.
    pub fn with(&self, trace: &Trace, additions: &[Addition]) -> Trace {
        let mut loads = BTreeMap::new();
        for Addition { step, rows, made_up } in additions {
            let old = &trace[*step];
            let all: &mut Vec<_> =
                loads.entry(*step).or_insert_with(|| (0..old.rows.len()).map(|row| old.load_row(row)).collect());
            let mut known: HashMap<&Vec<Value>, usize> = HashMap::new();
            for (row, _) in all.iter().filter(|(_, is_made_up)| !is_made_up && !made_up) {
                *known.entry(row).or_default() += 1;
            }
            let mut is_known = |row| known.get_mut(row).filter(|count| **count > 0).map(|count| *count -= 1).is_some();
            let new: Vec<_> = rows.iter().filter(|row| !is_known(*row)).map(|row| (row.clone(), *made_up)).collect();
            all.extend(new);
        }
        let loads = loads.into_iter().map(|(step, rows)| (step, Table::of_load(rows))).collect();
        self.retrace(trace, loads, |_| false).unwrap_or_else(|| trace.clone())
    }

    /// The trace of some of the examples. There is none if that loses a behaviour that `matters`, or empties a step.
    pub fn only(&self, trace: &Trace, keeps: impl Fn(RowId) -> bool, matters: fn(Goal) -> bool) -> Option<Trace> {
        let mut loads = BTreeMap::new();
        for (step, table) in trace.tables.iter().enumerate().filter(|(_, table)| !table.made_up.is_empty()) {
            if !table.ids(step).all(&keeps) {
                let kept = table.ids(step).filter(|&id| keeps(id)).map(|id| table.load_row(id.row));
                loads.insert(step, Table::of_load(kept.collect()));
            }
        }
        let fewer = self.retrace(trace, loads, matters)?;
        let mut tables = trace.tables.iter().zip(&fewer.tables);
        tables.all(|(old, new)| old.rows.is_empty() || !new.rows.is_empty()).then_some(fewer)
    }

    fn retrace(&self, old: &Trace, mut loads: BTreeMap<usize, Table>, matters: fn(Goal) -> bool) -> Option<Trace> {
        let mut new = old.clone();
        for (step, node) in self.script.nodes.iter().enumerate() {
            let has_changed = |&input: &usize| !Arc::ptr_eq(&old[input].rows, &new[input].rows);
            let mut table = match loads.remove(&step) {
                Some(table) => table,
                None if node.inputs.iter().chain(&node.scalars).any(has_changed) => self.step(node, &new.tables),
                // A query may read no table.
                None if node.inputs.is_empty() && !node.is_load() && old[step].rows.is_empty() => self.step(node, &[]),
                None => continue,
            };
            if table.rows == old[step].rows {
                table.rows = Arc::clone(&old[step].rows);
            }
            new.tables[step] = Arc::new(table);
            let is_shown = |goal: &Goal| !goal.witnesses(node, step, &new.tables).is_empty();
            new.shown[step] = node.goals.iter().copied().filter(is_shown).collect();
            if old.shown[step].iter().any(|&goal| matters(goal) && !new.shows(step, goal)) {
                return None;
            }
        }
        Some(new)
    }

    fn step(&self, node: &Node, tables: &[Arc<Table>]) -> Table {
        if !node.inputs.is_empty() && node.inputs.iter().all(|&input| tables[input].rows.is_empty()) {
            return Table::default();
        }
        let (mut plan, mut scalars) = (lineage::with_ids(node, tables), Dataflow::default());
        for_scalars(&mut plan, &mut |scalar| {
            if let Kind::Scalar { relation, .. } = &mut scalar.kind {
                let Node { plan, schema, .. } = &self.script[relation.0];
                let plan = instead_of(plan, Arc::clone(&tables[relation.0].rows));
                *relation = scalars.add(Relation { plan, schema: schema.clone(), part_files: PartFiles::default() });
            }
        });
        let Outcome { mut rows, failure, warnings } = self.run(scalars, plan);
        let parents = lineage::parents(node, &mut rows, tables);
        Table { rows: rows.into(), parents, made_up: Vec::new(), failure, warnings }
    }
}
