//! JOIN and CROSS. The driver has kept one side, so its true size chooses the method.

use std::sync::Arc;

use arrow::compute::SortOptions;
use datafusion_common::{JoinType, NullEquality};
use datafusion_physical_plan::joins::{CrossJoinExec, JoinOn, SortMergeJoinExec};
use pigiron_plan::{Column, Expr, JoinKind, Op, Plan};

use super::order::sort_partitions;
use super::{Demand, Lowering, Stream, key_of, wanted};
use crate::error::{Error, Result};
use crate::kept::Kept;
use crate::physical::operator::{Alone, Join, JoinSide, Operator};
use crate::remote::answers_for_build;

/// A hash table of more batches than this is built by all the threads, each taking its share of the keys.
const MOST_BATCHES_FOR_ONE_TABLE: usize = 256;
/// That copies both sides once more, which fewer threads than this do not make up for.
const MANY_THREADS: usize = 8;

/// The sides of a join, and the positions of their keys.
pub(super) struct Pairing {
    pub build: Stream,
    pub build_keys: Vec<usize>,
    pub probe: Stream,
    pub probe_keys: Vec<usize>,
    pub join_type: JoinType,
    nulls: NullEquality,
    pub is_large: bool,
}

impl Lowering<'_> {
    pub(super) fn join(
        &mut self,
        kind: JoinKind,
        keys: &[(Expr, Expr)],
        inputs: [&Plan; 2],
        parallel: Option<usize>,
        demand: &Demand,
    ) -> Result<Stream> {
        let kept_sides = (0..2).filter_map(|side| Some((side, self.kept_under(inputs[side])?)));
        let smallest = kept_sides.min_by_key(|(_, kept)| (!self.fits_one_table(kept, keys.len()), kept.rows));
        let (built, kept) = smallest.ok_or_else(|| Error::bug("no side of a join is kept"))?;
        let (fits_in_memory, built_rows) = (self.fits_one_table(kept, keys.len()), kept.rows);
        let table_bytes = Join::table_bytes(built_rows as u64, kept.bytes(), keys.len());
        // From disk, a CROSS is a join in which every row has the same key.
        let same_key = [(Expr::long(0), Expr::long(0))];
        let keys = if keys.is_empty() && !fits_in_memory { &same_key } else { keys };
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
        let nulls =
            if kind == JoinKind::NullsMatch { NullEquality::NullEqualsNull } else { NullEquality::NullEqualsNothing };
        let mut pair =
            Pairing { build, build_keys, probe, probe_keys, join_type: join_type(kind, built), nulls, is_large };
        let can_broadcast = fits_in_memory && (pair.probe.partitions() == 1 || !answers_for_build(pair.join_type));
        if let Some(remote) = self.remote.filter(|_| !can_broadcast) {
            return self.shuffled_join(remote, pair, (table_bytes, parallel), demand);
        }
        let is_long = built_rows > MOST_BATCHES_FOR_ONE_TABLE * self.config.batch_rows && !keys.is_empty();
        let is_shared_out = self.remote.is_none() && threads >= MANY_THREADS && is_long;
        if is_shared_out || !fits_in_memory {
            (pair.build, pair.probe) =
                (pair.build.by_hash(&pair.build_keys, threads)?, pair.probe.by_hash(&pair.probe_keys, threads)?);
            return if fits_in_memory { Ok(pair.hashed(false, demand)) } else { pair.swapped().merged(demand) };
        }
        (pair.build, pair.probe) = (pair.build.gathered(), self.spread(pair.probe)?);
        Ok(if keys.is_empty() { pair.crossed() } else { pair.hashed(true, demand) })
    }

    /// Any kept result may be in a table at the same time. The smaller ones get their room first.
    fn fits_one_table(&self, kept: &Kept, keys: usize) -> bool {
        let room = self.remote.map_or(self.engine.memory.for_tables() as u64, |remote| remote.room_for_tables());
        let table_bytes = |kept: &Kept| Join::table_bytes(kept.rows as u64, kept.bytes(), keys);
        let tables = self.kept.values().filter(|kept| kept.is_at_hand(self.remote)).map(table_bytes);
        let own = table_bytes(kept);
        kept.is_at_hand(self.remote) && (keys == 0 || tables.filter(|&bytes| bytes <= own).sum::<u64>() <= room)
    }

    pub(super) fn kept_under(&self, plan: &Plan) -> Option<&Kept> {
        if let Op::Use { relation, .. } = &plan.op { self.kept.get(relation) } else { None }
    }
}

impl Pairing {
    /// Its plan is not the join's yet.
    fn joined(&self) -> Stream {
        let columns = match self.join_type {
            JoinType::LeftSemi | JoinType::LeftAnti => self.build.columns.clone(),
            JoinType::RightSemi | JoinType::RightAnti => self.probe.columns.clone(),
            _ => [self.build.columns.as_slice(), &self.probe.columns].concat(),
        };
        // Rows that only one side has come out in any partition, with nulls for the other's keys.
        let mut hashed_by = if self.join_type == JoinType::Inner { self.probe.hashed_by.clone() } else { Vec::new() };
        if hashed_by.contains(&self.probe.ids_at(&self.probe_keys)) {
            hashed_by.push(self.build.ids_at(&self.build_keys));
        }
        Stream { columns, in_order: false, is_large: self.is_large, hashed_by, ..self.probe.clone() }
    }

    fn on(&self) -> JoinOn {
        let pairs = self.build_keys.iter().zip(&self.probe_keys);
        pairs.map(|(&build, &probe)| (self.build.column_at(build), self.probe.column_at(probe))).collect()
    }

    /// A merge holds the rows of one key from its right input, so that has to be the smaller.
    pub fn swapped(self) -> Self {
        let Self { build: probe, build_keys: probe_keys, probe: build, probe_keys: build_keys, .. } = self;
        Self { build, build_keys, probe, probe_keys, join_type: self.join_type.swap(), ..self }
    }

    fn crossed(self) -> Stream {
        let joined = self.joined();
        Stream { exec: Arc::new(CrossJoinExec::new(self.build.exec, self.probe.exec)), ..joined }
    }

    pub fn hashed(self, is_broadcast: bool, demand: &Demand) -> Stream {
        let joined = self.joined();
        let Self { build, build_keys, probe, probe_keys, join_type, nulls, .. } = self;
        let (positions, columns) = wanted(&joined.columns, demand);
        let (gives_pairs, [build_alone, probe_alone]) = what_is_given(join_type);
        let key_columns = build_keys.iter().map(|&key| build.columns[key].clone()).collect();
        let first_of_probe = if gives_pairs || build_alone.is_some() { build.columns.len() } else { 0 };
        let (of_build, of_probe) = positions.split_at(positions.partition_point(|&at| at < first_of_probe));
        let of_probe = of_probe.iter().map(|at| at - first_of_probe).collect();
        let join = Join {
            build: JoinSide { keys: build_keys, given: of_build.to_vec(), alone: build_alone },
            probe: JoinSide { keys: probe_keys, given: of_probe, alone: probe_alone },
            key_columns,
            gives_pairs,
            nulls_match: nulls == NullEquality::NullEqualsNull,
            columns: columns.clone(),
            is_broadcast,
            common: Default::default(),
        };
        Stream { exec: Operator::Join(join.into()).on_all(vec![probe.exec, build.exec]), columns, ..joined }
    }

    /// For sides that are partitioned alike.
    pub fn merged(self, demand: &Demand) -> Result<Stream> {
        let (joined, on, options) = (self.joined(), self.on(), vec![SortOptions::default(); self.build_keys.len()]);
        let (left, right) =
            (sort_partitions(self.build, &self.build_keys), sort_partitions(self.probe, &self.probe_keys));
        let exec = SortMergeJoinExec::try_new(left.exec, right.exec, on, None, self.join_type, options, self.nulls)?;
        let columns = wanted(&joined.columns, demand).1;
        Stream { exec: Arc::new(exec), ..joined }.project(columns.iter().map(Column::passed))
    }
}

/// Whether there are pairs, and which rows of each side come alone.
fn what_is_given(join_type: JoinType) -> (bool, [Option<Alone>; 2]) {
    let (matched, unmatched) = (Some(Alone::Matched), Some(Alone::Unmatched));
    match join_type {
        JoinType::Left => (true, [unmatched, None]),
        JoinType::Right => (true, [None, unmatched]),
        JoinType::Full => (true, [unmatched, unmatched]),
        JoinType::LeftSemi => (false, [matched, None]),
        JoinType::RightSemi => (false, [None, matched]),
        JoinType::LeftAnti => (false, [unmatched, None]),
        JoinType::RightAnti => (false, [None, unmatched]),
        _ => (true, [None, None]),
    }
}

/// As in DataFusion, the left side is the one that is built.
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
