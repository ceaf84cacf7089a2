//! Cuts a dataflow into trees. A relation that several others use is either computed again for each, or kept.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use pigiron_data::Type;
use pigiron_syntax::Span;

use crate::expand::expand;
use crate::rewrite::Rewriter;
use crate::{Dataflow, Expr, Feed, Kind, Op, Plan, Reducer, RelationId, Trim};

/// Beyond this many uses a relation is kept, however cheap. It also bounds how far a plan can grow by copying.
const MOST_REPEATS: usize = 8;

/// The rewritten plans for a set of outputs. Their [`Op::Use`] leaves and scalars all read kept relations.
#[derive(Debug, Default)]
pub struct Schedule {
    pub outputs: BTreeMap<RelationId, Plan>,
    pub kept: BTreeMap<RelationId, Kept>,
    /// How many reads of each kept relation have yet to happen.
    reads: BTreeMap<RelationId, usize>,
}

#[derive(Debug)]
pub struct Kept {
    pub plan: Plan,
    /// For each column of the plan, its position in the relation. Columns that nothing reads are left out.
    pub positions: Vec<usize>,
}

impl Schedule {
    /// The rows of the `given` relations are at hand, so they are read like kept ones, and have no plans.
    pub fn new(dataflow: &Dataflow, outputs: &[RelationId], given: &[RelationId], rewriter: &Rewriter) -> Self {
        let schedule = Self::keeping(dataflow, outputs, given, &HashSet::new(), rewriter);
        let groups = schedule.groups_whose_copies_could_disagree();
        if groups.is_empty() { schedule } else { Self::keeping(dataflow, outputs, given, &groups, rewriter) }
    }

    /// A sum of doubles and the first few tuples of a bag depend on the order in which threads give their rows. A
    /// script may compare such a value with itself, so it must be computed once.
    fn groups_whose_copies_could_disagree(&self) -> HashSet<Span> {
        let (mut seen, mut repeated) = (HashSet::new(), HashSet::new());
        for plan in self.outputs.values().chain(self.kept.values().map(|kept| &kept.plan)) {
            plan.visit(&mut |plan| {
                let sides = match &plan.op {
                    Op::Group(group) => group.sides.as_slice(),
                    Op::Window(side) => std::slice::from_ref(side),
                    _ => return,
                };
                let varying = sides.iter().flat_map(|side| &side.aggregates).filter_map(|(column, aggregate)| {
                    match aggregate.reducer {
                        Reducer::Sum if column.ty == Type::Double => aggregate.argument.as_ref().map(Expr::to_string),
                        _ => matches!(aggregate.trim, Some(Trim::Top { .. })).then(String::new),
                    }
                });
                let group = plan.origin.0.span;
                repeated.extend(
                    varying
                        .collect::<HashSet<_>>()
                        .into_iter()
                        .filter(|what| !seen.insert((group, what.clone())))
                        .map(|_| group),
                );
            });
        }
        repeated
    }

    /// The GROUPs that are written at `groups` are kept if they are used twice.
    fn keeping(
        dataflow: &Dataflow,
        outputs: &[RelationId],
        given: &[RelationId],
        groups: &HashSet<Span>,
        rewriter: &Rewriter,
    ) -> Self {
        let kept = relations_to_keep(dataflow, outputs, given, groups);
        let mut commands = outputs.iter().flat_map(|&output| dataflow.commands(output));
        let may_scatter = commands.all(|command| command.feed == Feed::Shares);
        let rewrite = |plan| rewriter.rewrite_with(plan, may_scatter);
        let mut schedule = Self::default();
        let mut wanted: BTreeMap<RelationId, BTreeSet<usize>> = BTreeMap::new();
        for &output in outputs {
            let defined = &dataflow[output].plan;
            let whole = Plan::reading(output, defined.columns(), defined.origin.0.clone());
            let plan = rewrite(expand(dataflow, &whole, &kept));
            note_reads(&plan, &mut wanted);
            schedule.outputs.insert(output, plan);
        }
        // All the users of a relation have larger ids, so by its turn every column that they read is known.
        while let Some((relation, positions)) = wanted.pop_last() {
            if given.contains(&relation) {
                continue;
            }
            let plan = expand(dataflow, &dataflow[relation].plan, &kept);
            let all = plan.columns();
            let plan = rewrite(plan.select(&positions.iter().map(|&at| all[at].clone()).collect::<Vec<_>>()));
            note_reads(&plan, &mut wanted);
            schedule.kept.insert(relation, Kept { plan, positions: positions.into_iter().collect() });
        }
        let plans = schedule.outputs.values().chain(schedule.kept.values().map(|kept| &kept.plan));
        plans.flat_map(Plan::relations).for_each(|relation| *schedule.reads.entry(relation).or_default() += 1);
        schedule
    }

    /// Counts off one read of a kept relation, and says whether that leaves none.
    pub fn was_last_read(&mut self, relation: RelationId) -> bool {
        self.reads.get_mut(&relation).is_some_and(|reads| {
            *reads -= 1;
            *reads == 0
        })
    }
}

fn note_reads(plan: &Plan, wanted: &mut BTreeMap<RelationId, BTreeSet<usize>>) {
    plan.visit(&mut |plan| {
        if let Op::Use { relation, picks } = &plan.op {
            wanted.entry(*relation).or_default().extend(picks.iter().filter_map(|pick| pick.part.position()));
        }
    });
    for (relation, position, _) in plan.scalars() {
        wanted.entry(relation).or_default().insert(position);
    }
}

fn relations_to_keep(
    dataflow: &Dataflow,
    outputs: &[RelationId],
    given: &[RelationId],
    groups: &HashSet<Span>,
) -> BTreeSet<RelationId> {
    let mut uses: BTreeMap<RelationId, usize> = BTreeMap::new();
    outputs.iter().for_each(|&output| *uses.entry(output).or_default() += 1);
    let mut kept = BTreeSet::from_iter(given.iter().copied());
    while let Some((relation, count)) = uses.pop_last() {
        if given.contains(&relation) {
            continue;
        }
        let plan = &dataflow[relation].plan;
        if count > MOST_REPEATS
            || (count > 1 && (groups.contains(&plan.origin.0.span) || !is_worth_repeating(dataflow, plan)))
        {
            kept.insert(relation);
        }
        let copies = if kept.contains(&relation) { 1 } else { count };
        plan.uses().into_iter().for_each(|input| *uses.entry(input).or_default() += copies);
        for (scalar, ..) in plan.scalars() {
            kept.insert(scalar);
            uses.entry(scalar).or_default();
        }
    }
    kept
}

/// A scan is: each copy reads only its own fields and rows. So is a GROUP: each copy aggregates, and builds no bags.
fn is_worth_repeating(dataflow: &Dataflow, plan: &Plan) -> bool {
    let mut plan = plan;
    let mut reads_bags = false;
    loop {
        if plan.op.exprs().iter().any(|expr| expr.is_volatile()) {
            return false;
        }
        plan = match &plan.op {
            // A user's loader is slow, and need not give the same rows twice.
            Op::Load { source, .. } => return source.loader.home.is_none(),
            Op::Group(_) => return !reads_bags && !plan.all_exprs().into_iter().any(Expr::is_volatile),
            Op::Use { relation, .. } => &dataflow[*relation].plan,
            Op::Filter(_) => &plan.inputs[0],
            Op::Project(columns) => {
                let passes_bags = columns.iter().any(|(column, _)| matches!(column.ty, Type::Bag(_)))
                    && columns
                        .iter()
                        .all(|(_, expr)| matches!(expr.kind, Kind::Column(_) | Kind::Tuple | Kind::Field(_)));
                reads_bags |= !passes_bags;
                &plan.inputs[0]
            }
            Op::Flatten { .. } => {
                reads_bags = true;
                &plan.inputs[0]
            }
            _ => return false,
        };
    }
}
