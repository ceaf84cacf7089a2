//! The steps that a cluster plans by what their inputs turn out to hold. Those inputs run while the job is lowered.

use std::sync::Arc;

use arrow::array::Int64Array;
use pigiron_data::layout;

use super::join::Pairing;
use super::{Demand, Lowering, Stream};
use crate::error::Result;
use crate::physical::operator::{Join, Operator, Rank, Sort, SortColumn, Supply};
use crate::physical::{Exec, operator_of};
use crate::remote::{Remote, Route, Shuffled, answers_for_build};

const SAMPLES_FOR_A_RANGE: usize = 256;

impl Lowering<'_> {
    /// Shuffles both sides, unless they are partitioned by their keys already. `bytes` are those of one table of it all.
    pub(super) fn shuffled_join(
        &self,
        remote: &Arc<Remote>,
        mut pair: Pairing,
        (bytes, parallel): (u64, Option<usize>),
        demand: &Demand,
    ) -> Result<Stream> {
        let threads = self.config.threads;
        let is_ready = |(rows, keys): &(&Stream, &Vec<usize>)| rows.is_hashed_by(keys);
        let ready = [(&pair.probe, &pair.probe_keys), (&pair.build, &pair.build_keys)].into_iter().find(is_ready);
        let for_memory = (2 * bytes / remote.room_for_tables().max(1)).min(4 * threads as u64) as usize;
        let usual = if pair.is_large { for_memory.max(1).next_multiple_of(threads) } else { 1 };
        let lanes = parallel.or(ready.map(|(rows, _)| rows.partitions())).unwrap_or(usual);
        (pair.build, pair.probe) =
            (pair.build.by_hash(&pair.build_keys, lanes)?, pair.probe.by_hash(&pair.probe_keys, lanes)?);
        let sides = futures::future::try_join(remote.cut(pair.build.exec), remote.cut(pair.probe.exec));
        (pair.build.exec, pair.probe.exec) = self.engine.wait(sides)?;

        let build = stage_at(&pair.build.exec).cloned();
        if let (Some(build), Some(probe), false) =
            (&build, stage_at(&pair.probe.exec), answers_for_build(pair.join_type))
            && let Some((probe, build)) = probe.with_hot_keys_spread(build, self.config.few_rows() as u64)
        {
            (pair.build.exec, pair.probe.exec) = (build.plan(), probe.plan());
            (pair.build.hashed_by, pair.probe.hashed_by) = Default::default();
        }
        let largest = stage_below(&pair.build.exec).map_or(bytes, |build| {
            let rows = build.rows().into_iter().max().unwrap_or(0);
            Join::table_bytes(rows, build.bytes_of(rows), pair.build_keys.len())
        });
        if largest <= remote.room_for_tables() { Ok(pair.hashed(false, demand)) } else { pair.swapped().merged(demand) }
    }

    /// The input runs once, and its tasks take samples as they write. Each range is then sorted by a task of its own.
    pub(super) fn sort_on_cluster(
        &self,
        remote: &Arc<Remote>,
        rows: Stream,
        keys: Vec<SortColumn>,
        parallel: Option<usize>,
    ) -> Result<Stream> {
        let most_ranges = parallel.unwrap_or(self.config.threads);
        let columns = keys.iter().map(|key| key.position).collect();
        let sampled = Route::Sampled { columns, rows: (SAMPLES_FOR_A_RANGE * most_ranges / rows.partitions()).max(16) };
        let ranges = self.engine.wait(async {
            let sampled = remote.materialize_as(rows.exec, sampled).await?;
            if parallel.is_none() && sampled.rows().iter().sum::<u64>() <= self.config.few_rows() as u64 {
                return Ok(sampled.merged_into(1));
            }
            let lanes = parallel.unwrap_or_else(|| remote.tasks_for(sampled.bytes()));
            let route = Route::Ranges { bounds: sampled.bounds(&keys, lanes)?, keys: keys.clone(), lanes };
            remote.materialize_as(sampled.plan(), route).await
        })?;
        let exec = Operator::Sort(Sort { keys, first: None, gathers: false }).on(ranges.plan());
        Ok(Stream { exec, in_order: true, hashed_by: Vec::new(), ..rows })
    }

    /// Each partition counts on from those before it. Equal keys are in the same one.
    pub(super) fn rank_on_cluster(&self, remote: &Arc<Remote>, rows: Exec, rank: Rank) -> Result<Exec> {
        let (rows, counts) = self.engine.wait(async {
            if rank.dense && !rank.keys.is_empty() {
                let (schema, last_rank) = (rows.schema(), Route::Sampled { columns: vec![0], rows: 1 });
                let ranked = remote.materialize_as(Operator::Rank(rank.clone()).on(rows), last_rank).await?;
                let mut counts = Vec::new();
                for (sample, _) in ranked.samples()? {
                    counts.push(
                        layout::downcast::<Int64Array>(sample.column(0))?
                            .values()
                            .last()
                            .map_or(0, |&last| last as u64),
                    );
                }
                return Ok((ranked.picked(&Vec::from_iter(1..=schema.fields().len()), schema).plan(), counts));
            }
            let rows = if stage_below(&rows).is_some() { rows } else { remote.materialize(rows).await?.plan() };
            let counts = stage_below(&rows).map(Shuffled::rows).unwrap_or_default();
            Ok((rows, counts))
        })?;
        let starts = counts.iter().scan(0, |before, &count| Some(std::mem::replace(before, *before + count as i64)));
        Ok(Operator::Rank(Rank { starts: starts.collect(), ..rank }).on(rows))
    }
}

fn stage_at(plan: &Exec) -> Option<&Shuffled> {
    let Operator::Inlet(inlet) = operator_of(plan)? else { return None };
    if let Supply::Stage(shuffled) = inlet.supply.as_deref()? { Some(shuffled) } else { None }
}

/// The stage whose partitions have as many rows as the plan's.
fn stage_below(plan: &Exec) -> Option<&Shuffled> {
    let keeps_rows = plan.is::<datafusion_physical_plan::projection::ProjectionExec>()
        || matches!(
            operator_of(plan),
            Some(Operator::Measure(_) | Operator::Sort(Sort { first: None, gathers: false, .. }))
        );
    if keeps_rows { stage_below(plan.children()[0]) } else { stage_at(plan) }
}
