//! Picks the rows that sort before a given one, without sorting them.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, RecordBatch};
use pigiron_data::Value;
use pigiron_eval::{Rows, Warnings};
use pigiron_plan::{Comparison, Expr, Kind};

use super::SortColumn;
use crate::error::Result;

/// Whether a row sorts before one of the sample. It is never null.
pub fn comes_before(keys: &[SortColumn], sample: &[ArrayRef], row: usize) -> Expr {
    keys.iter().zip(sample).rev().fold(Expr::boolean(false), |by_later_keys, (key, sample)| {
        let (column, bound) = (Expr::from(&key.column), Value::at(sample, &key.column.ty, row));
        let is_null = Expr::test(Kind::IsNull, vec![column.clone()]);
        let is_set = Expr::test(Kind::Not, vec![is_null.clone()]);
        let is = |comparison| {
            let operands = vec![column.clone(), Expr::literal(bound.clone(), column.ty.clone())];
            Expr::all(vec![is_set.clone(), Expr::test(Kind::Compare(comparison), operands)])
        };
        let (before, tied) = match (bound.is_null(), key.descending) {
            (true, false) => (Expr::boolean(false), is_null),
            (true, true) => (is_set.clone(), is_null),
            (false, false) => (Expr::test(Kind::Or, vec![is_null, is(Comparison::Less)]), is(Comparison::Equal)),
            (false, true) => (is(Comparison::Greater), is(Comparison::Equal)),
        };
        Expr::test(Kind::Or, vec![before, Expr::all(vec![tied, by_later_keys])])
    })
}

/// The rows for which a condition on their keys holds.
pub fn within(keys: &[SortColumn], condition: &Expr, rows: &RecordBatch) -> Result<BooleanArray> {
    let keys = keys.iter().map(|key| (key.column.id, Arc::clone(rows.column(key.position))));
    Ok(pigiron_eval::select(condition, &Rows::new(keys.collect(), rows.num_rows()), &Warnings::default())?.into())
}
