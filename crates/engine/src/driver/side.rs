//! A side of a join that has been run and kept, and what its keys say about the other sides.

use std::sync::Arc;

use pigiron_data::{KeyList, KeySet, Type, key};
use pigiron_eval::{Rows, Warnings};
use pigiron_plan::{Expr, FieldId, FieldSet, Kind, Op, Pick, Plan};

use super::Run;
use crate::error::Result;
use crate::explanation::Purpose;
use crate::lower::key_of;

pub(super) struct Side {
    /// A read of the kept result.
    pub plan: Plan,
    pub columns: FieldSet,
    pub rows: usize,
    key_sets: Vec<(Expr, Option<Arc<KeySet>>)>,
}

impl Run<'_> {
    /// Runs a prepared plan for its `wanted` columns, unless it is a kept result already. It may be asked about `keys`.
    pub(super) fn keep_side(&mut self, plan: Plan, wanted: &FieldSet, keys: &[&Expr]) -> Result<Side> {
        let side = self.keep_side_again(&plan, wanted, keys)?;
        if !matches!(plan.op, Op::Use { .. }) {
            self.release_sides(&plan);
        }
        Ok(side)
    }

    /// Like [`Self::keep_side`], but the sides that the plan reads stay for another job.
    pub(super) fn keep_side_again(&mut self, plan: &Plan, wanted: &FieldSet, keys: &[&Expr]) -> Result<Side> {
        let (relation, plan) = if let Op::Use { relation, .. } = &plan.op {
            (*relation, plan.clone())
        } else {
            let mut columns = plan.columns();
            columns.retain(|column| wanted.contains(&column.id));
            let relation = self.new_side();
            let is_key = |&at: &usize| keys.iter().any(|key| listed_column(key) == Some(columns[at].id));
            let (all, keys) = ((0..columns.len()).collect(), (0..columns.len()).filter(is_key).collect());
            self.keep_with_keys(relation, &plan.clone().select(&columns), all, keys, Purpose::Side)?;
            (relation, Plan::reading(relation, columns, plan.origin.0.clone()))
        };
        Ok(Side { columns: plan.ids(), plan, rows: self.kept[&relation].rows, key_sets: Vec::new() })
    }

    /// For each pair of keys, a condition that is false where the first is none of the side's values of the second.
    pub(super) fn key_tests(&self, keys: &[(Expr, Expr)], side: &mut Side) -> Result<Vec<Expr>> {
        let mut tests = Vec::new();
        for (other, own) in keys.iter().filter(|(other, _)| other.is_pure() && !other.reads().is_empty()) {
            tests.extend(self.key_set(side, own)?.map(|set| Expr::test(Kind::MayJoin(set), vec![key_of(other)])));
        }
        Ok(tests)
    }

    /// How many of the side's rows have the same values of the second keys, on average.
    pub(super) fn fan_out(&self, keys: &[(Expr, Expr)], side: &mut Side) -> Result<f64> {
        let mut combinations = 1.0;
        for (_, own) in keys {
            combinations *= self.key_set(side, own)?.map_or(2.0, |set| set.distinct().max(1) as f64);
        }
        Ok((side.rows as f64 / combinations).max(1.0))
    }

    fn key_set(&self, side: &mut Side, key: &Expr) -> Result<Option<Arc<KeySet>>> {
        if let Some((_, set)) = side.key_sets.iter().find(|(known, _)| known == key) {
            return Ok(set.clone());
        }
        let set = self.keys_of(&side.plan, key)?.map(|keys| Arc::new(KeySet::new(&keys)));
        side.key_sets.push((key.clone(), set.clone()));
        Ok(set)
    }

    /// For a plan that reads a kept result.
    pub(super) fn keys_of(&self, side: &Plan, key: &Expr) -> Result<Option<KeyList>> {
        let Op::Use { relation, picks } = &side.op else { return Ok(None) };
        let kept = &self.kept[relation];
        let pick = picks.iter().find(|pick| listed_column(key) == Some(pick.column.id));
        let listed = pick.and_then(|pick| kept.stored()?.keys(kept.place_of(pick)?));
        if listed.is_some() || key.ty == Type::Boolean || !key.is_pure() || !kept.is_at_hand(self.remote.as_ref()) {
            return Ok(listed);
        }
        let (key, mut keys) = (key_of(key), KeyList::with_capacity(kept.rows));
        self.for_each_batch(kept, |batch| {
            let column = |pick: &Pick| Some((pick.column.id, Arc::clone(batch.column(kept.place_of(pick)?))));
            let rows = Rows::new(picks.iter().filter_map(column).collect(), batch.num_rows());
            // The join itself evaluates the key again, and reports any warnings.
            Ok(keys.add(&pigiron_eval::evaluate(&key, &rows, &Warnings::default())?.expand(batch.num_rows())?)?)
        })?;
        Ok(Some(keys))
    }
}

/// The column that is the key as it stands, so that tasks on a cluster can list its values.
fn listed_column(key: &Expr) -> Option<FieldId> {
    key.as_column().filter(|_| key.ty != Type::Boolean && key::is_identity(&key.ty)).map(|column| column.id)
}
