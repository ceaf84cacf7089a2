//! All that is read from the real files: the first rows of each LOAD, and searches of bounded size for others.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::os::unix::fs::FileTypeExt;
use std::sync::Arc;

use pigiron_data::Value;
use pigiron_engine::Engine;
use pigiron_plan::{Dataflow, Expr, Op, Plan, RelationId, Source};
use pigiron_storage::{Compression, InputFile};
use pigiron_syntax::Diagnostic;

use crate::conditions::meeting;
use crate::run::{Outcome, Rows, add, instead_of, limited, run};
use crate::script::{Node, Script};
use crate::trace::Addition;

/// How many rows of a LOAD a search brings back. So many still leave some after several selective joins.
pub(crate) const BEAM_ROWS: usize = 2_000;
/// An input of up to this size is searched to its end.
const MOST_BYTES: u64 = 1 << 30;
/// A compressed byte takes about as long to read as this many plain ones.
const COMPRESSED_WEIGHT: u64 = 16;
/// How far a search reads into a larger input, or into the result of a join.
const MOST_ROWS_SEARCHED: usize = 1_000_000;
/// A query of the real groups is first tried on so many rows of each input of more than [`SMALL_BYTES`].
const ROWS_OF_A_START: usize = 200_000;
const SMALL_BYTES: u64 = 32 << 20;
/// How many rows a search hands to a user's function, or takes from a user's loader.
const MOST_ROWS_FOR_A_USER: usize = 50_000;
/// After searches of this much input in all, there are no more.
const MOST_BYTES_IN_ALL: u64 = 16 * MOST_BYTES;

/// The first rows of a LOAD.
pub(crate) struct Head {
    pub rows: Rows,
    pub failure: Option<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    /// How far a search may read, unless to the end.
    most_rows: Option<usize>,
    bytes: u64,
}

impl Head {
    fn rows_of_start(&self) -> Option<usize> {
        self.most_rows.into_iter().chain((self.bytes > SMALL_BYTES).then_some(ROWS_OF_A_START)).min()
    }

    /// Whether the LOAD has no other rows.
    pub fn is_whole(&self) -> bool {
        self.rows.len() < BEAM_ROWS
    }

    /// Whether a search that finds nothing has seen every row.
    pub fn is_searched_whole(&self) -> bool {
        self.is_whole() || self.most_rows.is_none()
    }
}

pub(crate) struct Files<'a> {
    engine: &'a Engine,
    script: &'a Script,
    pub heads: BTreeMap<usize, Head>,
    /// The script's steps, with each LOAD and join cut to what a search may read.
    bounded: Dataflow,
    /// The same with only the start of each large LOAD, if there is one.
    starts: Option<Dataflow>,
    answers: RefCell<HashMap<Plan, Rows>>,
    bytes_searched: Cell<u64>,
}

impl<'a> Files<'a> {
    pub fn new(engine: &'a Engine, script: &'a Script) -> Self {
        let head = |(step, node): (usize, &Node)| match &node.core().op {
            Op::Load { source, .. } => Some((step, head(engine, &node.plan, source))),
            _ => None,
        };
        let heads: BTreeMap<_, _> = script.nodes.iter().enumerate().filter_map(head).collect();
        let cut = |most_rows: fn(&Head) -> Option<usize>| {
            let mut dataflow = Dataflow::default();
            for (step, node @ Node { plan, .. }) in script.nodes.iter().enumerate() {
                let plan = match heads.get(&step).map(|head| (head, most_rows(head))) {
                    Some((head, _)) if head.is_whole() => instead_of(plan, Arc::clone(&head.rows)),
                    Some((_, Some(most))) => limited(plan.clone(), most),
                    None if node.multiplies() => limited(plan.clone(), MOST_ROWS_SEARCHED),
                    _ => plan.clone(),
                };
                add(&mut dataflow, plan);
            }
            dataflow
        };
        let bounded = cut(|head| head.most_rows);
        let starts =
            heads.values().any(|head| head.rows_of_start() != head.most_rows).then(|| cut(Head::rows_of_start));
        Self { engine, script, heads, bounded, starts, answers: RefCell::default(), bytes_searched: Cell::new(0) }
    }

    pub fn first_rows(&self, count: usize) -> Vec<Addition> {
        let first = |(&step, head): (&usize, &Head)| Addition {
            step,
            rows: head.rows.iter().take(count).cloned().collect(),
            made_up: false,
        };
        self.heads.iter().map(first).collect()
    }

    /// Like [`Self::find`], but it reads no more of the files.
    pub fn find_nearby(&self, step: usize, conditions: &[Expr], count: usize) -> Vec<Vec<Value>> {
        meeting(conditions, &self.script[step].plan.columns(), &self.heads[&step].rows, count)
    }

    /// The first `count` rows of a LOAD that meet the conditions.
    pub fn find(&self, step: usize, conditions: Vec<Expr>, count: usize) -> Rows {
        let (head, load) = (&self.heads[&step], &self.script[step].plan);
        let mut query = Plan::reading(RelationId(step), load.columns(), load.origin.0.clone());
        if query.clone().filter(conditions.clone()).calls_user() {
            query = limited(query, MOST_ROWS_FOR_A_USER);
        }
        self.answer(limited(query.filter(conditions.clone()), count), |query| {
            let near = self.find_nearby(step, &conditions, count);
            if near.len() == count || head.is_whole() {
                return near;
            }
            let far = self.search(&self.bounded, query, head.bytes);
            if far.failure.is_none() && far.rows.len() > near.len() { far.rows } else { near }
        })
    }

    /// Some rows of a plan that reads the script's steps, as they are on the real data or on its start.
    pub fn query(&self, plan: Plan) -> Rows {
        let bytes = self.heads.values().map(|head| head.bytes).max().unwrap_or(0);
        self.answer(plan, |plan| {
            let early = self.starts.as_ref().map(|starts| self.search(starts, plan.clone(), SMALL_BYTES).rows);
            early.filter(|rows| !rows.is_empty()).unwrap_or_else(|| self.search(&self.bounded, plan, bytes).rows)
        })
    }

    fn answer(&self, plan: Plan, work_out: impl FnOnce(Plan) -> Vec<Vec<Value>>) -> Rows {
        let mut answers = self.answers.borrow_mut();
        Arc::clone(answers.entry(plan).or_insert_with_key(|plan| work_out(plan.clone()).into()))
    }

    fn search(&self, dataflow: &Dataflow, plan: Plan, bytes: u64) -> Outcome {
        self.bytes_searched.set(self.bytes_searched.get() + bytes.min(MOST_BYTES));
        if self.bytes_searched.get() > MOST_BYTES_IN_ALL {
            return Outcome::default();
        }
        run(self.engine, dataflow.clone(), plan, BEAM_ROWS)
    }
}

fn head(engine: &Engine, load: &Plan, source: &Source) -> Head {
    let weight = |file: &InputFile| match Compression::of_path(&file.path) {
        Compression::None => file.size,
        _ => file.size.saturating_mul(COMPRESSED_WEIGHT),
    };
    let files = engine.start(&Dataflow::default(), &[]).files(source).unwrap_or_default();
    let bytes = files.iter().map(weight).fold(0, u64::saturating_add);
    let most_rows = match source.loader.home {
        Some(_) => Some(MOST_ROWS_FOR_A_USER),
        None => (bytes > MOST_BYTES).then_some(MOST_ROWS_SEARCHED),
    };
    let first = limited(load.clone(), BEAM_ROWS);
    let is_pipe =
        |file: &InputFile| file.size == 0 && fs::metadata(&file.path).is_ok_and(|it| it.file_type().is_fifo());
    let Outcome { rows, failure, warnings } = if files.iter().any(is_pipe) {
        let failure = Diagnostic::invalid(source.span, "it is a pipe, whose rows the script itself would then miss");
        Outcome { failure: Some(failure), ..Outcome::default() }
    } else {
        run(engine, Dataflow::default(), first, BEAM_ROWS)
    };
    Head { rows: rows.into(), failure, warnings, most_rows, bytes }
}
