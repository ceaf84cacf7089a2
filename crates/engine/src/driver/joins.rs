//! Chooses the order of joins, and their sides, while the script runs.
//!
//! Of the inputs of a run of inner joins, the one that looks smallest is run and kept. Its keys then filter the scans
//! below the other inputs, which are weighed again. The input that is left last is never kept: it streams through all
//! the others. An estimate only chooses the order; how a join is done depends on the true size of its kept side.

use pigiron_plan::rewrite::{DROP_NULL_KEYS, FILTER_BY_JOIN_KEYS, REORDER_JOINS};
use pigiron_plan::{Expr, FieldSet, Group, JoinGraph, JoinKind, Kind, Op, Plan};

use super::Run;
use super::side::Side;
use crate::error::Result;

/// A join with a side that has no more rows than this for each key does not multiply rows.
const UNIQUE_ENOUGH: f64 = 1.1;

/// A scan that keeps less of its rows than this is cheaper to hold than to repeat.
const LEAST_SHARE_TO_RESCAN: f64 = 0.25;

/// Reading files of this size takes about as long as sampling larger ones.
const TINY_BYTES: u64 = 2 << 20;

/// An input that has not run yet.
struct Waiting {
    plan: Plan,
    /// The plan with the filters that the kept sides give it, and its rows; until another side that it joins is kept.
    weighed: Option<(Plan, f64)>,
}

impl Run<'_> {
    /// Gives a plan in which one input of every join is a kept result. It has at least the `wanted` columns.
    pub(super) fn prepare_joins(&mut self, mut plan: Plan, wanted: &FieldSet) -> Result<Plan> {
        if self.engine.rewriter.allows(&REORDER_JOINS) {
            let mut graph = JoinGraph::of(plan);
            if graph.inputs.len() > 1 {
                self.engine.rewriter.note(&REORDER_JOINS);
                return self.order_joins(graph, wanted);
            }
            plan = graph.inputs.remove(0);
        }
        if self.unnest_large_bags(&mut plan, wanted)? {
            return self.prepare_joins(plan, wanted);
        }
        match &plan.op {
            Op::Join { .. } => return self.choose_side(plan, wanted),
            Op::Window(side) => return self.window(side.clone(), plan, wanted),
            _ => {}
        }
        self.forecast_query(&mut plan)?;
        for input in &mut plan.inputs {
            let (needed, columns) = (plan.op.needs(input, wanted), input.columns());
            let prepared = self.prepare_joins(input.take(), &needed)?;
            *input = if plan.op.takes_whole_rows() { prepared.select(&columns) } else { prepared };
        }
        Ok(plan)
    }

    /// Joins the rows with their own groups. They are read twice if that is a scan of many, and otherwise kept.
    fn window(&mut self, side: pigiron_plan::Side, plan: Plan, wanted: &FieldSet) -> Result<Plan> {
        let (needed, origin) = (wanted | &plan.op.reads(), plan.origin.0.clone());
        let mut rows = self.prepare_joins(plan.into_input(), &needed)?;
        if self.files_to_scan_again(&rows)?.is_none() || self.estimate(&rows)?.share < LEAST_SHARE_TO_RESCAN {
            rows = self.keep_side(rows, &needed, &[])?.plan;
        }
        let columns = side.key_columns();
        let keys: Vec<_> = side.keys.iter().cloned().zip(columns.iter().map(Expr::from)).collect();
        let groups = rows.clone().then(Op::Group(Group { keys: columns, sides: vec![side] }));
        let groups = self.keep_side_again(&groups, &groups.ids(), &[])?;
        Ok(Plan::new(Op::Join { kind: JoinKind::NullsMatch, keys }, vec![rows, groups.plan], origin))
    }

    /// For a join that stays where it is.
    fn choose_side(&mut self, mut plan: Plan, wanted: &FieldSet) -> Result<Plan> {
        let (Op::Join { kind, keys }, [left, right]) = (&plan.op, plan.inputs.as_mut_slice()) else { return Ok(plan) };
        let needed = plan.op.needs(left, wanted);
        let built = usize::from(self.estimate(right)?.rows <= self.estimate(left)?.rows);
        let (build, probe) = if built == 0 { (left, right) } else { (right, left) };
        let swapped = |(left, right): &(Expr, Expr)| (right.clone(), left.clone());
        let keys = if built == 0 { keys.iter().map(swapped).collect() } else { keys.clone() };
        let prepared = self.prepare_joins(build.take(), &needed)?;
        let filters = !kind.keeps_unmatched()[1 - built];
        let own_keys: Vec<_> = keys.iter().map(|(_, own)| own).filter(|_| filters).collect();
        let mut side = self.keep_side(prepared, &needed, &own_keys)?;
        if filters {
            *probe = self.filtered_by(probe.take(), *kind, &keys, &mut side)?;
        }
        let prepared = self.prepare_joins(probe.take(), &needed)?;
        *probe = self.called_in_any_case(prepared, side.rows == 0, &needed)?;
        *build = side.plan;
        Ok(plan)
    }

    fn order_joins(&mut self, mut graph: JoinGraph, wanted: &FieldSet) -> Result<Plan> {
        let mut waiting: Vec<_> = graph.inputs.drain(..).map(|plan| Waiting { plan, weighed: None }).collect();
        let mut sides: Vec<Side> = Vec::new();
        loop {
            let input = self.take_smallest(&mut waiting, &mut sides, &graph)?;
            let is_last = waiting.is_empty();
            let input = if is_last { input } else { self.without_null_keys(input, &graph) };
            let mut joined = self.prepare_joins(input, &(wanted | &graph.reads()))?;
            let has_empty_side = sides.iter().any(|side| side.rows == 0);
            joined = self.called_in_any_case(joined, has_empty_side, &(wanted | &graph.reads()))?;
            // Sides that cannot multiply its rows are joined on the way, so that their filters reach further.
            while let Some(side) = self.next_side(&joined, &mut sides, &graph, is_last)? {
                let keys = graph.keys_between(&joined.ids(), &side.columns);
                joined = graph.pair(joined, keys, side.plan);
                let conditions = graph.take_conditions(&joined.ids());
                joined = joined.filter(conditions);
            }
            if is_last {
                return Ok(joined);
            }
            graph.mark_joined(&joined.ids());
            let columns = joined.ids();
            let side = self.keep_side(joined, &(wanted | &graph.reads()), &Vec::from_iter(graph.keys_in(&columns)))?;
            for input in &mut waiting {
                input.weighed.take_if(|_| !graph.keys_between(&input.plan.ids(), &side.columns).is_empty());
            }
            sides.push(side);
        }
    }

    fn take_smallest(&mut self, waiting: &mut Vec<Waiting>, sides: &mut [Side], graph: &JoinGraph) -> Result<Plan> {
        let has_choice = waiting.len() > 1;
        // Tiny inputs go first, so that the others are sampled only once those have given their keys.
        let are_tiny = waiting.iter().map(|input| self.is_tiny(&input.plan)).collect::<Result<Vec<_>>>()?;
        let is_candidate = |at: &usize| are_tiny[*at] || !are_tiny.contains(&true);
        for (_, input) in
            waiting.iter_mut().enumerate().filter(|(at, input)| is_candidate(at) && input.weighed.is_none())
        {
            let (mut plan, columns) = (input.plan.clone(), input.plan.ids());
            for side in sides.iter_mut() {
                plan = self.filtered_by(plan, JoinKind::Inner, &graph.keys_between(&columns, &side.columns), side)?;
            }
            let rows = if has_choice { self.estimate(&plan)?.rows } else { 0.0 };
            input.weighed = Some((plan, rows));
        }
        let rows = |at: &usize| waiting[*at].weighed.as_ref().map_or(f64::MAX, |(_, rows)| *rows);
        let smallest = (0..waiting.len()).filter(is_candidate).min_by(|a, b| rows(a).total_cmp(&rows(b))).unwrap_or(0);
        let Waiting { plan, weighed } = waiting.remove(smallest);
        Ok(weighed.map_or(plan, |(filtered, _)| filtered))
    }

    fn is_tiny(&mut self, plan: &Plan) -> Result<bool> {
        if let Op::Use { relation, .. } = &plan.op {
            return Ok(self.kept[relation].rows <= self.engine.config.batch_rows);
        }
        let input = self.files_to_scan_again(plan)?;
        Ok(input.is_some_and(|input| input.files.iter().map(|file| file.size).sum::<u64>() < TINY_BYTES))
    }

    /// Takes the side that adds the fewest rows to `joined`. Unless it `must`, only one that adds none.
    fn next_side(&self, joined: &Plan, sides: &mut Vec<Side>, graph: &JoinGraph, must: bool) -> Result<Option<Side>> {
        let (columns, mut best) = (joined.ids(), None);
        for (position, side) in sides.iter_mut().enumerate() {
            let keys = graph.keys_between(&columns, &side.columns);
            let fan_out = self.fan_out(&keys, side)?;
            let is_allowed = must || (fan_out <= UNIQUE_ENOUGH && !keys.is_empty());
            let cost = (keys.is_empty(), fan_out);
            if is_allowed && best.is_none_or(|(_, least)| cost < least) {
                best = Some((position, cost));
            }
        }
        Ok(best.map(|(position, _)| sides.remove(position)))
    }

    /// Each pair has a key of `plan`, then a key of the side.
    fn filtered_by(&self, plan: Plan, kind: JoinKind, keys: &[(Expr, Expr)], side: &mut Side) -> Result<Plan> {
        if keys.is_empty() || plan.calls_user() || !self.engine.rewriter.allows(&FILTER_BY_JOIN_KEYS) {
            return Ok(plan);
        }
        self.engine.rewriter.note(&FILTER_BY_JOIN_KEYS);
        let mut tests = self.key_tests(keys, side)?;
        if kind == JoinKind::NullsMatch {
            let or_null = |test: Expr| Expr::test(Kind::Or, vec![Expr::test(Kind::IsNull, test.args.clone()), test]);
            tests = tests.into_iter().map(or_null).collect();
        }
        Ok(self.engine.rewriter.refine(plan.filter(tests)))
    }

    /// A join with an empty side does not read its other one, where Pig would call the user's functions.
    fn called_in_any_case(&mut self, plan: Plan, has_empty_side: bool, wanted: &FieldSet) -> Result<Plan> {
        Ok(if has_empty_side && plan.calls_user() { self.keep_side(plan, wanted, &[])?.plan } else { plan })
    }

    fn without_null_keys(&self, plan: Plan, graph: &JoinGraph) -> Plan {
        if matches!(plan.op, Op::Use { .. }) || plan.calls_user() || !self.engine.rewriter.allows(&DROP_NULL_KEYS) {
            return plan;
        }
        self.engine.rewriter.note(&DROP_NULL_KEYS);
        let columns = plan.ids();
        let tests =
            graph.keys_in(&columns).filter(|key| key.as_column().is_some()).cloned().map(Expr::is_not_null).collect();
        self.engine.rewriter.refine(plan.filter(tests))
    }
}
