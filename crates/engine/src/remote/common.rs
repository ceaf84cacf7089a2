//! What the tasks of one stage share on an executor: the hash table of each broadcast join is built once there.

use datafusion_common::tree_node::{Transformed, TreeNode};
use parking_lot::Mutex;

use super::cut::is_stored;
use super::orders::Unread;
use crate::error::Result;
use crate::physical::operator::{CommonTable, Join, Operator};
use crate::physical::{Exec, operator_of};

#[derive(Default)]
pub struct Common {
    /// From the bottom of the plan up.
    tables: Mutex<Vec<CommonTable>>,
    /// A table that could not be read fails every task that shares it.
    pub(super) unread: Mutex<Option<Unread>>,
}

impl Common {
    pub(super) fn with_shared_tables(&self, plan: Exec) -> Result<Exec> {
        let (mut tables, mut seen) = (self.tables.lock(), 0);
        let share = |node: Exec| match (operator_of(&node), &node.children()[..]) {
            (Some(Operator::Join(join)), &[probe, build])
                if join.is_broadcast && join.build.alone.is_none() && is_stored(build) =>
            {
                seen += 1;
                let count = tables.len().max(seen);
                tables.resize_with(count, CommonTable::default);
                let join = Join { common: tables[seen - 1].clone(), ..Join::clone(join) };
                Ok(Transformed::yes(Operator::Join(join.into()).on_all(vec![probe.clone(), build.clone()])))
            }
            _ => Ok(Transformed::no(node)),
        };
        Ok(plan.transform_up(share)?.data)
    }
}
