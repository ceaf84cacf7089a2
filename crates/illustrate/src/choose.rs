//! Builds up the examples, one behaviour at a time. Each is shown in the cheapest way that works.

use std::collections::HashSet;
use std::sync::Arc;

use crate::files::Files;
use crate::goal::Goal;
use crate::propose::Proposer;
use crate::prune::prune;
use crate::seek::{Mode, Seeker};
use crate::trace::{Addition, Trace, Tracer};

/// How many members of each group are tried when one is not enough, as for a condition on a sum.
const MORE_MEMBERS: [usize; 3] = [8, 64, usize::MAX];
/// While some found row makes a step fail, other parts of the rows are tried: so many skipped, and so many taken.
const WINDOWS: [(usize, usize); 3] = [(1, 16), (1, 2), (0, 1)];

/// A behaviour of a step.
type Aim = (usize, Goal);

/// The sample is the trace of the first rows of each LOAD.
pub(crate) fn examples(files: &Files, tracer: &Tracer, sample: &Trace) -> Trace {
    let (pools, examples) = (Vec::new(), Trace::empty(tracer.script));
    let mut chooser = Chooser { files, tracer, sample, pools, pooled: HashSet::new(), examples, won: HashSet::new() };
    let aims: Vec<_> = tracer.script.goals().collect();
    let (negative, positive): (Vec<Aim>, Vec<_>) = aims.iter().partition(|(_, goal)| goal.is_negative());

    tracer.budget.start_stage();
    // The rows that reach the last step pass all the others, so that one search serves them all. It is better to
    // search than to take from the sample a row that gets there by a way that shows less.
    if let Some(&last) = positive.last().filter(|_| !positive.iter().all(|&(step, goal)| sample.shows(step, goal))) {
        chooser.find(last);
    }
    chooser.pools.push(sample.clone());
    positive.iter().rev().for_each(|&aim| chooser.find(aim));
    tracer.budget.start_stage();
    chooser.examples = prune(tracer, chooser.examples, |goal| !goal.is_negative());
    negative.iter().rev().for_each(|&aim| chooser.find(aim));
    for mode in [Mode::FromExamples, Mode::Invent, Mode::InventApart] {
        tracer.budget.start_stage();
        for &aim in &aims {
            chooser.extend(aim, mode);
            chooser.note_won(aim);
        }
    }
    // A made-up row may have given a match to one that had none.
    negative.iter().for_each(|&aim| chooser.extend(aim, Mode::Nearby));
    tracer.budget.start_stage();
    prune(tracer, chooser.examples, |_| true)
}

struct Chooser<'a> {
    files: &'a Files<'a>,
    tracer: &'a Tracer<'a>,
    sample: &'a Trace,
    /// Traces of many real rows.
    pools: Vec<Trace>,
    /// The addresses of the rows of each. The files' answers are kept, so the same search gives the same addresses.
    pooled: HashSet<Vec<usize>>,
    examples: Trace,
    /// The behaviours that have had their turn and are shown. Others that happen to be shown may be lost again.
    won: HashSet<Aim>,
}

impl Chooser<'_> {
    fn lacks(&self, (step, goal): Aim) -> bool {
        !self.examples.shows(step, goal) && !self.tracer.budget.is_spent()
    }

    fn note_won(&mut self, aim @ (step, goal): Aim) {
        if self.examples.shows(step, goal) {
            self.won.insert(aim);
        }
    }

    /// Shows a behaviour with real rows, if it can.
    fn find(&mut self, aim: Aim) {
        if self.lacks(aim) {
            self.search(aim);
        }
        self.note_won(aim);
    }

    fn search(&mut self, aim: Aim) {
        let mut proposals: Vec<_> = self.pools.iter().flat_map(|pool| self.proposals(pool, aim, 1)).collect();
        proposals.extend(aim.1.is_negative().then(|| self.seek(aim, Mode::Nearby)).into_iter().flatten());
        self.take_best(aim, proposals);
        if aim.1.is_negative() {
            self.extend(aim, Mode::FromExamples);
        }
        self.pools.clone().iter().for_each(|pool| self.draw_on(pool, aim));
        for found in self.seek(aim, Mode::Afresh) {
            if self.pooled.insert(found.iter().map(|more| Arc::as_ptr(&more.rows).addr()).collect()) {
                let pool = self.pool(&Trace::empty(self.tracer.script), &found, aim);
                self.draw_on(&pool, aim);
                self.pools.push(pool);
            }
        }
    }

    /// Shows a behaviour with rows that go with the examples so far, if it can.
    fn extend(&mut self, aim: Aim, mode: Mode) {
        for found in self.seek(aim, mode) {
            if self.lacks(aim) {
                self.draw_on(&self.pool(&self.examples, &found, aim), aim);
            }
        }
    }

    fn is_starved(&self, step: usize) -> bool {
        let inputs = &self.tracer.script[step].inputs;
        !inputs.is_empty() && inputs.iter().all(|&input| self.examples[input].rows.is_empty())
    }

    /// Rows that may show the behaviour, for each way of showing it.
    fn seek(&self, aim @ (step, goal): Aim, mode: Mode) -> Vec<Vec<Addition>> {
        if !self.lacks(aim) || !self.tracer.budget.allows_seeking() || (self.is_starved(step) && mode != Mode::Afresh) {
            return Vec::new();
        }
        Seeker::new(self.files, self.tracer, self.sample, &self.examples, mode).seek_goal(step, goal)
    }

    /// The trace of these examples and the found rows.
    fn pool(&self, examples: &Trace, found: &[Addition], (step, goal): Aim) -> Trace {
        let mut pool = self.tracer.with(examples, found);
        for (skipped, taken) in WINDOWS {
            if pool.has_failure() && !pool.shows(step, goal) {
                let part = |all: &Addition| Addition {
                    rows: all.rows.iter().skip(skipped).take(taken).cloned().collect(),
                    ..all.clone()
                };
                pool = self.tracer.with(examples, &found.iter().map(part).collect::<Vec<_>>());
            }
        }
        pool
    }

    fn proposals(&self, pool: &Trace, (step, goal): Aim, members: usize) -> Vec<Vec<Addition>> {
        if !pool.shows(step, goal) {
            return Vec::new();
        }
        Proposer::new(self.tracer.script, pool, &self.examples, step).propose(step, goal, members)
    }

    /// Takes more and more of a pool that shows the behaviour, until the examples show it too.
    fn draw_on(&mut self, pool: &Trace, aim @ (step, goal): Aim) {
        if !self.lacks(aim) || !pool.shows(step, goal) {
            return;
        }
        self.take_best(aim, self.proposals(pool, aim, 1));
        // Rows that have much in common with the examples may change what those show.
        if self.lacks(aim) && self.examples.count_shown() > 0 {
            let nothing = Trace::empty(self.tracer.script);
            self.take_best(aim, Proposer::new(self.tracer.script, pool, &nothing, step).propose(step, goal, 1));
        }
        for members in MORE_MEMBERS {
            if self.lacks(aim) {
                self.take_best(aim, self.proposals(pool, aim, members));
            }
        }
        if self.lacks(aim) {
            let everything = Proposer::new(self.tracer.script, pool, &self.examples, step).everything();
            self.take_best(aim, vec![everything]);
            if !self.lacks(aim) {
                self.examples = prune(self.tracer, self.examples.clone(), |_| true);
            }
        }
    }

    /// Of the proposals that show the behaviour and keep those that are won, adds the one that shows the most with the least.
    fn take_best(&mut self, aim: Aim, proposals: Vec<Vec<Addition>>) {
        // A step with no rows is worse than one that drops none.
        let required = || self.won.iter().filter(|(_, won)| aim.1.is_negative() || !won.is_negative());
        let traces = proposals.iter().map(|proposal| self.tracer.with(&self.examples, proposal));
        let better = traces.filter(|trace| required().chain([&aim]).all(|&(step, goal)| trace.shows(step, goal)));
        let merit =
            |trace: &Trace| trace.count_shown() as f64 + trace.conciseness() * self.tracer.script.nodes.len() as f64;
        if let Some(best) = better.min_by(|a, b| merit(b).total_cmp(&merit(a))) {
            self.won.retain(|&(step, goal)| best.shows(step, goal));
            self.examples = best;
        }
    }
}
