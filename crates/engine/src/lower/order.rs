//! ORDER, LIMIT and RANK.

use std::sync::Arc;

use datafusion_physical_plan::limit::{GlobalLimitExec, LocalLimitExec};
use datafusion_physical_plan::union::UnionExec;
use pigiron_data::{Type, Value, Zone};
use pigiron_plan::{Column, Expr, Kind, Op, Plan, SortKey};
use pigiron_syntax::Diagnostic;

use super::{Demand, Lowering, Stream, key_of};
use crate::error::{Error, Result};
use crate::kept::Kept;
use crate::physical::operator::{MergeRanges, Operator, Rank, Sort, SortColumn, SortRange};

/// A sort for a LIMIT of up to this many rows drops the others as it goes.
const LARGEST_TOP_K: usize = 1_000_000;

impl Lowering<'_> {
    /// The sorted rows, and the positions of their keys.
    pub(super) fn sort(
        &mut self,
        keys: &[SortKey],
        input: &Plan,
        first: Option<usize>,
        parallel: Option<usize>,
        demand: &Demand,
    ) -> Result<(Stream, Vec<usize>)> {
        let columns = keys.iter().flat_map(|key| key.expr.reads()).chain(demand.columns.iter().copied()).collect();
        let mut rows = self.lower(input, &Demand::unordered(columns))?;
        let in_memory = |kept: &Kept| kept.batches().is_some() && u32::try_from(kept.rows).is_ok();
        let by_ranges = first.is_none() && self.remote.is_none() && self.kept_under(input).is_some_and(in_memory);
        if !by_ranges {
            rows = self.spread(rows)?;
        }
        // Pig compares a lone chararray key by its UTF-8 bytes, and one among others as a Java string.
        let sortable = |key: &SortKey| match key.expr.ty {
            Type::CharArray => {
                let kind = if keys.len() > 1 { Kind::SortKey } else { Kind::Cast(Zone::UTC) };
                Expr::new(kind, vec![key.expr.clone()], Type::ByteArray)
            }
            _ => key_of(&key.expr),
        };
        let positions = rows.compute(keys.iter().map(sortable))?;
        let keys = sort_columns(&rows, positions.iter().copied().zip(keys.iter().map(|key| key.descending)));
        if by_ranges {
            return Ok((sort_by_ranges(rows, &keys)?, positions));
        }
        let ranges = parallel.unwrap_or(if rows.is_large { self.config.threads } else { 1 });
        if let Some(remote) = self.remote.filter(|_| first.is_none() && ranges > 1) {
            return Ok((self.sort_on_cluster(remote, rows, keys, parallel)?, positions));
        }
        let sort = if first.is_none() && self.remote.is_none() && rows.is_large && rows.partitions() > 1 {
            Operator::MergeRanges(MergeRanges::new(keys))
        } else {
            Operator::Sort(Sort { keys, first, gathers: true })
        };
        Ok((Stream { exec: sort.on(rows.exec), in_order: true, hashed_by: Vec::new(), ..rows }, positions))
    }

    pub(super) fn limit(&mut self, count: &Expr, input: &Plan, demand: &Demand) -> Result<Stream> {
        let count = match pigiron_eval::constant(count)? {
            Value::Long(count @ 0..) => usize::try_from(count).unwrap_or(usize::MAX),
            other => {
                let found = if other.is_null() { "null".to_owned() } else { other.to_string() };
                return Err(Error(Diagnostic::invalid(count.span.0, format!("a LIMIT cannot be {found}"))));
            }
        };
        let mut rows = match sorted_input(count, input) {
            Some((keys, unsorted)) => self.sort(keys, unsorted, Some(count), None, demand)?.0,
            None => self.lower(input, &Demand { in_order: true, ..demand.clone() })?,
        };
        // DataFusion's protobuf has 32 bits for this count, and beyond that the early stop saves little.
        if rows.partitions() > 1 && u32::try_from(count).is_ok() {
            rows.exec = Arc::new(LocalLimitExec::new(rows.exec, count));
        }
        let rows = rows.gathered();
        let is_large = rows.is_large && count > self.config.batch_rows;
        Ok(Stream { exec: Arc::new(GlobalLimitExec::new(rows.exec, 0, Some(count))), is_large, ..rows })
    }

    pub(super) fn rank(
        &mut self,
        keys: &[SortKey],
        dense: bool,
        rank: &Column,
        input: &Plan,
        parallel: Option<usize>,
        demand: &Demand,
    ) -> Result<Stream> {
        let (rows, keys) = match keys {
            [] => (self.lower(input, &Demand { in_order: true, ..demand.clone() })?, Vec::new()),
            _ => self.sort(keys, input, None, parallel, demand)?,
        };
        let columns = [std::slice::from_ref(rank), &rows.columns].concat();
        let rank = Rank { keys, dense, columns: columns.clone(), starts: Vec::new() };
        let exec = match self.remote.filter(|_| rows.partitions() > 1) {
            Some(remote) => self.rank_on_cluster(remote, Arc::clone(&rows.exec), rank)?,
            None => Operator::Rank(rank).on(rows.clone().gathered().exec),
        };
        Ok(Stream { exec, columns, in_order: true, ..rows })
    }
}

/// The keys and the input of the ORDER under a LIMIT, if the two run as a top-k.
fn sorted_input(count: usize, input: &Plan) -> Option<(&[SortKey], &Plan)> {
    let (Op::Sort(keys), [unsorted]) = (&input.op, input.inputs.as_slice()) else { return None };
    (1..=LARGEST_TOP_K).contains(&count).then_some((keys, unsorted))
}

pub(crate) fn is_top_k(plan: &Plan) -> bool {
    let Op::Limit(Expr { kind: Kind::Literal(Value::Long(count)), .. }) = plan.op else { return false };
    usize::try_from(count).is_ok_and(|count| sorted_input(count, &plan.inputs[0]).is_some())
}

/// Each key is a position, and whether it is descending.
fn sort_columns(rows: &Stream, keys: impl Iterator<Item = (usize, bool)>) -> Vec<SortColumn> {
    keys.map(|(position, descending)| SortColumn { position, column: rows.columns[position].clone(), descending })
        .collect()
}

/// Each range reads all of the kept rows.
fn sort_by_ranges(rows: Stream, keys: &[SortColumn]) -> Result<Stream> {
    let (ranges, all) = (rows.partitions(), Stream { in_order: true, ..rows }.gathered());
    let range = |range| Operator::SortRange(SortRange { keys: keys.to_vec(), range, ranges }).on(Arc::clone(&all.exec));
    Ok(Stream { exec: UnionExec::try_new((0..ranges).map(range).collect())?, ..all })
}

/// Each partition alone, by the columns at these positions, ascending.
pub(super) fn sort_partitions(rows: Stream, keys: &[usize]) -> Stream {
    let keys = sort_columns(&rows, keys.iter().map(|&position| (position, false)));
    Stream { exec: Operator::Sort(Sort { keys, first: None, gathers: false }).on(rows.exec), ..rows }
}
