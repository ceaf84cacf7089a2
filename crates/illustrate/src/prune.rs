//! Examples in; a part of them that shows the same behaviours, and from which no row can be dropped, out.

use std::collections::HashSet;

use crate::goal::Goal;
use crate::trace::{Trace, Tracer};

/// Up to so many examples are tried one by one, and more in runs.
const FEW_EXAMPLES: usize = 24;

/// It keeps the behaviours for which `matters` is true.
pub(crate) fn prune(tracer: &Tracer, mut trace: Trace, matters: fn(Goal) -> bool) -> Trace {
    // Those that are made up go first, if they can.
    let in_order = |trace: &Trace| {
        let mut rows: Vec<_> = trace.examples().collect();
        rows.sort_by_key(|row| !trace[row.step].made_up[row.row]);
        rows
    };
    let mut rows = in_order(&trace);
    let mut length = rows.len();
    loop {
        length = if rows.len() > FEW_EXAMPLES { length.div_ceil(2) } else { 1 };
        let (before, mut start) = (rows.len(), 0);
        while start < rows.len() && !tracer.budget.is_spent() {
            let dropped: HashSet<_> = rows[start..].iter().take(length).collect();
            match tracer.only(&trace, |row| !dropped.contains(&row), matters) {
                Some(smaller) => (rows, trace) = (in_order(&smaller), smaller),
                None => start += length,
            }
        }
        if length <= 1 && rows.len() == before {
            return trace;
        }
    }
}
