//! One job's plan in, a DataFusion plan out. Every choice has been made by now, so DataFusion's optimizer is not run.

mod cluster;
mod command;
mod group;
mod join;
mod order;
mod scan;
mod sql;
mod stream;

use std::collections::HashMap;
use std::sync::Arc;

use datafusion_physical_plan::filter::FilterExecBuilder;
use datafusion_physical_plan::union::UnionExec;
pub(crate) use order::is_top_k;
use pigiron_plan::{Column, Expr, FieldSet, Op, Pick, Plan, RelationId};
pub(crate) use scan::text_source;
pub(crate) use stream::Stream;
pub use stream::key_of;

use crate::error::{Error, Result};
use crate::explanation::Recorder;
use crate::inputs::Inputs;
use crate::kept::Kept;
use crate::physical::operator::{Branch, Flatten, Operator, OperatorExec};
use crate::remote::Remote;
use crate::reports::Reports;
use crate::{Config, Engine};

const DEEPEST_STATISTICS: usize = 16;

pub(crate) struct Lowering<'a> {
    pub config: &'a Config,
    pub engine: &'a Engine,
    pub remote: Option<&'a Arc<Remote>>,
    pub inputs: &'a mut Inputs,
    pub kept: &'a HashMap<RelationId, Kept>,
    pub branches: &'a HashMap<RelationId, (Branch, Plan)>,
    pub reports: &'a Arc<Reports>,
    pub recorder: Option<&'a mut Recorder>,
}

/// What the operator above asks for.
#[derive(Clone)]
struct Demand {
    /// It may get more columns than these, and some of these may come from elsewhere.
    columns: FieldSet,
    /// Whether rows that have an order, as those of a file do, must keep it.
    in_order: bool,
}

impl Demand {
    fn unordered(columns: FieldSet) -> Self {
        Self { columns, in_order: false }
    }

    /// What an operator that passes its rows on asks of its input.
    fn through(&self, op: &Op) -> Self {
        Self { columns: &self.columns | &op.reads(), in_order: self.in_order }
    }

    fn wants(&self, column: &Column) -> bool {
        self.columns.contains(&column.id)
    }
}

impl Lowering<'_> {
    /// The plan's columns in their order; or, if it has none, one that stands in for them.
    pub fn job(&mut self, plan: &Plan, in_order: bool) -> Result<Stream> {
        self.lower(plan, &Demand { columns: plan.ids(), in_order })?.project(plan.columns().iter().map(Column::passed))
    }

    fn lower(&mut self, plan: &Plan, demand: &Demand) -> Result<Stream> {
        let rows = self.operator(plan, demand)?;
        let Some(recorder) = &mut self.recorder else { return Ok(rows) };
        Ok(Stream { exec: recorder.measure(plan, rows.exec)?, ..rows })
    }

    fn operator(&mut self, plan: &Plan, demand: &Demand) -> Result<Stream> {
        // One machine always uses all its threads.
        let parallel = self.remote.and(plan.origin.0.parallel);
        match (&plan.op, plan.inputs.as_slice()) {
            (Op::Load { source, picks }, _) => self.load(source, picks, Vec::new(), demand),
            (Op::Use { relation, picks }, _) => match self.branches.get(relation) {
                Some((branch, scan)) => self.branch(*branch, scan, picks, demand),
                None => self.read_kept(*relation, picks, demand),
            },
            (Op::Values { rows, picks }, _) => self.values(rows, picks, demand),
            (Op::Project(columns), [input]) => {
                let wanted: Vec<_> = columns.iter().filter(|(column, _)| demand.wants(column)).cloned().collect();
                let reads = wanted.iter().flat_map(|(_, expr)| expr.reads()).collect();
                self.lower(input, &Demand { columns: reads, in_order: demand.in_order })?.project(wanted)
            }
            (Op::Filter(condition), [input]) => self.filter(condition, input, demand),
            (Op::Flatten { list, picks }, [input]) => {
                flatten(self.lower(input, &demand.through(&plan.op))?, list, picks, demand)
            }
            (Op::Union(columns), inputs) => self.union(columns, inputs, demand),
            (Op::Sql(sql), inputs) => self.sql(sql, inputs, demand),
            (Op::Stream { command, picks }, [input]) => self.command(command, picks, input, demand),
            (Op::Group(group), [input]) => self.group(group, input, &plan.origin.0, demand),
            (Op::Distinct, [input]) => self.distinct(input, &plan.origin.0),
            (Op::Join { kind, keys }, [left, right]) => self.join(*kind, keys, [left, right], parallel, demand),
            (Op::Sort(keys), [input]) => Ok(self.sort(keys, input, None, parallel, demand)?.0),
            (Op::Limit(count), [input]) => self.limit(count, input, demand),
            (Op::Rank { keys, dense, rank }, [input]) => self.rank(keys, *dense, rank, input, parallel, demand),
            _ => Err(Error::bug(format!("this plan cannot run:\n{plan}"))),
        }
    }

    /// Enough partitions for all the threads. On a cluster that would take a shuffle, which costs more than it saves.
    fn spread(&self, rows: Stream) -> Result<Stream> {
        if self.remote.is_some() { Ok(rows) } else { rows.spread(self.config.threads) }
    }

    fn filter(&mut self, condition: &Expr, input: &Plan, demand: &Demand) -> Result<Stream> {
        if is_never_true(condition) {
            return self.limit(&Expr::long(0), input, demand);
        }
        let mut conditions = condition.clone().conjuncts();
        // The scanner may test its conditions in any order, so it gets none from a volatile one onwards.
        let in_scan = if matches!(input.op, Op::Load { .. }) {
            conditions.iter().take_while(|c| !c.is_volatile()).count()
        } else {
            0
        };
        let rest = conditions.split_off(in_scan);
        let is_done = rest.is_empty();
        let rest = Expr::all(rest);
        let below = Demand { columns: &demand.columns | &rest.reads(), in_order: demand.in_order };
        let rows = match &input.op {
            Op::Load { source, picks } => self.load(source, picks, conditions, &below)?,
            _ => self.lower(input, &below)?,
        };
        if is_done {
            return Ok(rows);
        }
        let (positions, columns) = wanted(&rows.columns, demand);
        // A filter works out statistics down to the nearest operator of ours. A long chain would take quadratic time.
        let below = std::iter::successors(Some(&rows.exec), |exec| exec.children().pop());
        let is_deep = below.take_while(|exec| !exec.is::<OperatorExec>()).nth(DEEPEST_STATISTICS).is_some();
        let exec = if is_deep { Operator::Count.on(Arc::clone(&rows.exec)) } else { Arc::clone(&rows.exec) };
        let filter = FilterExecBuilder::new(rows.condition(&rest)?, exec);
        let filter = filter.apply_projection(Some(positions))?.with_batch_size(self.config.batch_rows).build()?;
        Ok(Stream { exec: Arc::new(filter), columns, ..rows })
    }

    fn union(&mut self, columns: &[Column], inputs: &[Plan], demand: &Demand) -> Result<Stream> {
        let mut streams = Vec::new();
        let stand_in = stream::stand_in();
        for input in inputs {
            let pairs = columns.iter().zip(input.columns()).filter(|(column, _)| demand.wants(column));
            let mut pairs: Vec<_> = pairs.map(|(column, own)| (column.clone(), Expr::from(&own))).collect();
            pairs.extend(pairs.is_empty().then(|| stand_in.clone()));
            let reads = pairs.iter().flat_map(|(_, own)| own.reads()).collect();
            streams.push(self.lower(input, &Demand { columns: reads, in_order: demand.in_order })?.project(pairs)?);
        }
        let exec = UnionExec::try_new(streams.iter().map(|stream| Arc::clone(&stream.exec)).collect())?;
        let is_large = streams.iter().any(|stream| stream.is_large);
        // Unless it is asked for, so that nothing reads one input after another while they share a scan.
        let in_order = demand.in_order && streams.iter().any(|stream| stream.in_order);
        Stream::leaf(exec, streams.swap_remove(0).columns, in_order, is_large, self.reports)
    }
}

/// Whether a part of the condition is a constant other than true, so that there is no need to read any row.
pub(crate) fn is_never_true(condition: &Expr) -> bool {
    condition.is_pure() && condition.clone().conjuncts().iter().any(|part| part.as_literal().is_some())
}

/// The wanted columns and their positions. There is always one, as not all of DataFusion copes with none.
fn wanted(columns: &[Column], demand: &Demand) -> (Vec<usize>, Vec<Column>) {
    let any_wanted = columns.iter().any(|column| demand.wants(column));
    let all = columns.iter().cloned().enumerate();
    all.filter(|(position, column)| if any_wanted { demand.wants(column) } else { *position == 0 }).unzip()
}

fn flatten(mut rows: Stream, list: &Expr, picks: &[Pick], demand: &Demand) -> Result<Stream> {
    let list_at = rows.compute([list.clone()])?[0];
    let picks: Vec<Pick> = picks.iter().filter(|pick| demand.wants(&pick.column)).cloned().collect();
    let (repeated, mut columns): (Vec<_>, Vec<_>) =
        rows.columns.iter().cloned().enumerate().filter(|(_, c)| demand.wants(c)).unzip();
    columns.extend(picks.iter().map(|pick| pick.column.clone()));
    let flatten = Flatten { list: (list_at, list.ty.clone()), repeated, picks, columns: columns.clone() };
    Stream { exec: Operator::Flatten(flatten).on(rows.exec), columns, ..rows }.with_a_column()
}
