//! A trace of many rows in; small sets of its LOADs' rows that may show one behaviour out.
//!
//! Lineage only proposes them, since a sum or a missing match also depends on the rows that are left out.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use pigiron_data::Value;

use crate::RowId;
use crate::goal::Goal;
use crate::script::Script;
use crate::trace::{Addition, Trace};

/// How many of the rows that show a behaviour are weighed, and how many of those are proposed.
const WEIGHED: usize = 128;
const PROPOSED: usize = 3;
/// Among how many members of a group the two that have the most in common are sought.
const PAIRED: usize = 1_000;
/// How many of those are tried with each of the others.
const PROMISING: usize = 4;

/// Costs are in these parts of one step's conciseness.
const WHOLE_STEP: usize = 120;
const MADE_UP_COST: usize = 10 * WHOLE_STEP;
/// A group of one leaves a group of several still to be shown.
const LONE_MEMBER_COST: usize = 10 * WHOLE_STEP;

type Ancestry = BTreeSet<RowId>;

pub(crate) struct Proposer<'a> {
    script: &'a Script,
    pool: &'a Trace,
    examples: &'a Trace,
    /// For each row of the pool, what showing it costs: alone, and with the cheapest rows that it comes from.
    /// Both are 0 for a row that the examples have.
    costs: Vec<Vec<(usize, usize)>>,
}

impl<'a> Proposer<'a> {
    /// For behaviours of the steps up to `last`.
    pub fn new(script: &'a Script, pool: &'a Trace, examples: &'a Trace, last: usize) -> Self {
        let mut proposer = Self { script, pool, examples, costs: Vec::new() };
        for step in 0..=last {
            let costs = if script[step].is_load() { proposer.costs_of_load(step) } else { proposer.costs_of(step) };
            proposer.costs.push(costs);
        }
        proposer
    }

    /// By how much one more row makes the step less concise.
    fn cost_of_a_row(&self, step: usize) -> usize {
        let (behaviours, rows) = (self.script[step].goals.len(), self.examples[step].rows.len().max(1));
        let conciseness = |rows: usize| (WHOLE_STEP * behaviours / rows).min(WHOLE_STEP);
        1 + conciseness(rows) - conciseness(rows + 1)
    }

    fn costs_of_load(&self, step: usize) -> Vec<(usize, usize)> {
        let (pool, known, cost) = (&self.pool[step], &self.examples[step], self.cost_of_a_row(step));
        let mut unmatched: Vec<_> = known.rows.iter().zip(&known.made_up).collect();
        let cost =
            |(row, made_up): (&Vec<Value>, &bool)| match unmatched.iter().position(|known| *known == (row, made_up)) {
                Some(position) => {
                    unmatched.swap_remove(position);
                    (0, 0)
                }
                None if *made_up => (MADE_UP_COST, MADE_UP_COST),
                None => (cost, cost),
            };
        pool.rows.iter().zip(&pool.made_up).map(cost).collect()
    }

    fn costs_of(&self, step: usize) -> Vec<(usize, usize)> {
        let (cost, lacks_several) = (self.cost_of_a_row(step), self.lacks_several(step));
        let cost = |parents: &Vec<RowId>| {
            let cheapest = |of_input: &[RowId]| of_input.iter().map(|&parent| self.whole_cost(parent)).min();
            let below = parents.chunk_by(|a, b| a.step == b.step).filter_map(cheapest).fold(0, usize::saturating_add);
            let own = match parents.len() {
                1 if lacks_several => LONE_MEMBER_COST,
                1.. if below == 0 => 0,
                _ => cost,
            };
            (own, below.saturating_add(own))
        };
        self.pool[step].parents.iter().map(cost).collect()
    }

    fn whole_cost(&self, row: RowId) -> usize {
        self.costs[row.step][row.row].1
    }

    fn weight<'r>(&self, rows: impl IntoIterator<Item = &'r RowId>) -> usize {
        rows.into_iter().map(|row| self.costs[row.step][row.row].0).sum()
    }

    fn lacks_several(&self, step: usize) -> bool {
        self.script[step].goals.contains(&Goal::Several) && !self.examples.shows(step, Goal::Several)
    }

    /// The cheapest come first. A group has at most `members` from each input, or two if that shows several.
    pub fn propose(&self, step: usize, goal: Goal, members: usize) -> Vec<Vec<Addition>> {
        let mut witnesses = goal.witnesses(&self.script[step], step, &self.pool.tables);
        witnesses.sort_by_key(|&row| self.whole_cost(row));
        let mut pairs = HashMap::new();
        let ancestry = |&witness: &RowId| {
            let start = self.scalars(step).chain([witness]).collect();
            self.ancestry(start, members, Some(&mut pairs).filter(|_| members == 1))
        };
        let mut all: Vec<_> = witnesses.iter().take(WEIGHED).map(ancestry).collect();
        all.sort_by_cached_key(|rows| self.weight(rows));
        all.dedup();
        all.iter().take(PROPOSED).map(|rows| self.additions(rows)).collect()
    }

    /// With `pairs`, which keeps the choice for each group, one group of each step that lacks one has two members.
    fn ancestry(
        &self,
        mut pending: Vec<RowId>,
        members: usize,
        mut pairs: Option<&mut HashMap<RowId, Vec<RowId>>>,
    ) -> Ancestry {
        let (mut rows, mut paired) = (Ancestry::new(), BTreeSet::new());
        while let Some(row) = pending.pop() {
            if !rows.insert(row) {
                continue;
            }
            let is_several = self.lacks_several(row.step) && self.pool[row.step].parents[row.row].len() > 1;
            match pairs.as_mut().filter(|_| is_several && paired.insert(row.step)) {
                Some(pairs) => pending.extend(pairs.entry(row).or_insert_with(|| self.closest_pair(row)).iter()),
                None => pending.extend(self.cheapest_parents(row, members)),
            }
            // All the rows of a step have the same scalars, which so tell no pair from another.
            pending.extend(self.scalars(row.step).filter(|_| pairs.is_some() || members > 1));
        }
        rows
    }

    fn closest_pair(&self, group: RowId) -> Vec<RowId> {
        let with_ancestry = |member| (member, self.ancestry(vec![member], 1, None));
        let members: Vec<_> = self.cheapest_parents(group, PAIRED).into_iter().map(with_ancestry).collect();
        let mut heirs: HashMap<RowId, usize> = HashMap::new();
        members.iter().flat_map(|(_, rows)| rows).for_each(|&row| *heirs.entry(row).or_default() += 1);
        let mut promising: Vec<_> = members.iter().collect();
        promising.sort_by_cached_key(|(_, rows)| self.weight(rows.iter().filter(|row| heirs[row] == 1)));
        let pairs = promising.iter().take(PROMISING).flat_map(|&a| members.iter().map(move |b| (a, b)));
        let closest = pairs.filter(|(a, b)| a.0 != b.0).min_by_key(|((_, a), (_, b))| self.weight(a.union(b)));
        closest.map_or_else(Vec::new, |((a, _), (b, _))| vec![*b, *a])
    }

    fn scalars(&self, step: usize) -> impl Iterator<Item = RowId> {
        self.script[step].scalars.iter().flat_map(|&scalar| self.pool[scalar].ids(scalar).take(1))
    }

    /// At most `members` from each input.
    fn cheapest_parents(&self, row: RowId, members: usize) -> Vec<RowId> {
        let node = &self.script[row.step];
        let of_input = |&input: &usize| {
            let own = self.pool[row.step].parents[row.row].iter().copied().filter(|parent| parent.step == input);
            let mut parents: Vec<_> =
                if node.is_opaque() { self.pool[input].ids(input).collect() } else { own.collect() };
            if parents.len() > members {
                parents.select_nth_unstable_by_key(members, |&parent| (self.whole_cost(parent), parent));
            }
            parents.into_iter().take(members)
        };
        node.inputs.iter().flat_map(of_input).collect()
    }

    /// All the rows of the pool's LOADs.
    pub fn everything(&self) -> Vec<Addition> {
        self.additions(&self.pool.examples().filter(|row| row.step < self.costs.len()).collect())
    }

    fn additions(&self, rows: &Ancestry) -> Vec<Addition> {
        let mut by_kind: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for &id in rows {
            let table = &self.pool[id.step];
            // Unlike a real row, a made-up one that the examples have would be added again.
            if let Some(&made_up) = table.made_up.get(id.row).filter(|&&made_up| !made_up || self.whole_cost(id) > 0) {
                by_kind.entry((id.step, made_up)).or_default().push(table.rows[id.row].clone());
            }
        }
        by_kind.into_iter().map(|((step, made_up), rows)| Addition { step, rows: rows.into(), made_up }).collect()
    }
}
