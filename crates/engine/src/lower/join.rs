//! JOIN and CROSS. The driver has kept one side, so its true size chooses the method.

use std::sync::Arc;

use arrow::compute::SortOptions;
use datafusion_common::{JoinType, NullEquality};
use datafusion_physical_plan::joins::{CrossJoinExec, HashJoinExec, PartitionMode, SortMergeJoinExec};
use pigiron_plan::{Column, Expr, JoinKind, Op, Plan};

use super::order::sort_partitions;
use super::{Demand, Lowering, Stream, key_of, wanted};
use crate::error::{Error, Result};
use crate::kept::Kept;

/// A hash table of more batches than this is built by all the threads, each taking its share of the keys.
const MOST_BATCHES_FOR_ONE_TABLE: usize = 256;
/// That copies both sides once more, which fewer threads than this make up for only on a larger table.
const MANY_THREADS: usize = 8;

impl Lowering<'_> {
    pub(super) fn join(
        &mut self,
        kind: JoinKind,
        keys: &[(Expr, Expr)],
        inputs: [&Plan; 2],
        demand: &Demand,
    ) -> Result<Stream> {
        let kept_sides = (0..2).filter_map(|side| Some((side, self.kept_under(inputs[side])?)));
        let smallest = kept_sides.min_by_key(|(_, kept)| (kept.batches().is_none(), kept.rows));
        let (built, kept) = smallest.ok_or_else(|| Error::bug("no side of a join is kept"))?;
        let (fits_in_memory, built_rows) = (kept.batches().is_some(), kept.rows);
        // From disk, a CROSS is a join in which every row has the same key.
        let same_key = [(Expr::long(0), Expr::long(0))];
        let keys = if keys.is_empty() && !fits_in_memory { &same_key } else { keys };
        // A merge holds the rows of one key from its right input, so that has to be the smaller.
        let built = if fits_in_memory { built } else { 1 - built };
        let mut side = |side: usize| -> Result<(Stream, Vec<usize>)> {
            let keys: Vec<Expr> = keys.iter().map(|(left, right)| key_of([left, right][side])).collect();
            let columns = keys.iter().flat_map(Expr::reads).chain(demand.columns.iter().copied()).collect();
            let mut rows = self.lower(inputs[side], &Demand::unordered(columns))?;
            let positions = rows.compute(keys)?;
            Ok((rows, positions))
        };
        let ((build, build_keys), (probe, probe_keys)) = (side(built)?, side(1 - built)?);
        let threads = self.config.threads;
        let is_large =
            build.is_large || probe.is_large || (keys.is_empty() && built_rows > self.config.batch_rows / 16);
        let join_type = join_type(kind, built);
        let columns = match join_type {
            JoinType::LeftSemi | JoinType::LeftAnti => build.columns.clone(),
            JoinType::RightSemi | JoinType::RightAnti => probe.columns.clone(),
            _ => [build.columns.as_slice(), &probe.columns].concat(),
        };
        let joined = Stream { columns, in_order: false, is_large, hashed_by: Vec::new(), ..probe.clone() };
        if keys.is_empty() {
            return Ok(Stream {
                exec: Arc::new(CrossJoinExec::new(build.gathered().exec, probe.spread(threads)?.exec)),
                ..joined
            });
        }
        let on = build_keys.iter().zip(&probe_keys).map(|(&b, &p)| (build.column_at(b), probe.column_at(p))).collect();
        let nulls =
            if kind == JoinKind::NullsMatch { NullEquality::NullEqualsNull } else { NullEquality::NullEqualsNothing };
        if !fits_in_memory {
            let options = vec![SortOptions::default(); keys.len()];
            let sorted = |rows: Stream, keys| rows.by_hash(keys, threads).map(|rows| sort_partitions(rows, keys).exec);
            let (build, probe) = (sorted(build, &build_keys)?, sorted(probe, &probe_keys)?);
            let exec = SortMergeJoinExec::try_new(build, probe, on, None, join_type, options, nulls)?;
            return Stream { exec: Arc::new(exec), ..joined.clone() }
                .project(wanted(&joined.columns, demand).1.iter().map(Column::passed));
        }
        let most_rows = MOST_BATCHES_FOR_ONE_TABLE * self.config.batch_rows * (MANY_THREADS / threads).max(1);
        let (mode, build, probe) = if threads > 1 && built_rows > most_rows {
            (PartitionMode::Partitioned, build.by_hash(&build_keys, threads)?, probe.by_hash(&probe_keys, threads)?)
        } else {
            (PartitionMode::CollectLeft, build.gathered(), probe.spread(threads)?)
        };
        // Rows that only one side has come out in any partition, with nulls for the other's keys.
        let mut hashed_by =
            if matches!(kind, JoinKind::Inner | JoinKind::NullsMatch) { probe.hashed_by.clone() } else { Vec::new() };
        if hashed_by.contains(&probe.ids_at(&probe_keys)) {
            hashed_by.push(build.ids_at(&build_keys));
        }
        let (positions, columns) = wanted(&joined.columns, demand);
        let exec =
            HashJoinExec::try_new(build.exec, probe.exec, on, None, &join_type, Some(positions), mode, nulls, false)?;
        Ok(Stream { exec: Arc::new(exec), columns, hashed_by, ..joined })
    }

    pub(super) fn kept_under(&self, plan: &Plan) -> Option<&Kept> {
        if let Op::Use { relation, .. } = &plan.op { self.kept.get(relation) } else { None }
    }
}

/// DataFusion builds its table from the left input.
fn join_type(kind: JoinKind, built: usize) -> JoinType {
    let join_type = match kind {
        JoinKind::Inner | JoinKind::NullsMatch => JoinType::Inner,
        JoinKind::Left => JoinType::Left,
        JoinKind::Right => JoinType::Right,
        JoinKind::Full => JoinType::Full,
        JoinKind::Semi => JoinType::LeftSemi,
        JoinKind::Anti => JoinType::LeftAnti,
    };
    if built == 0 { join_type } else { join_type.swap() }
}
