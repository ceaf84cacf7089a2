//! What the tasks of one stage share on an executor: the hash table of each broadcast join is built once there.

use std::sync::Arc;

use datafusion_common::tree_node::{Transformed, TreeNode};
use datafusion_physical_plan::joins::{HashJoinExec, PartitionMode};
use parking_lot::Mutex;

use super::cut::{answers_for_build, is_stored};
use super::orders::Unread;
use crate::error::Result;
use crate::physical::Exec;

#[derive(Default)]
pub struct Common {
    /// Those of the first task, from the bottom of the plan up. A copy of a join has the same table.
    joins: Mutex<Vec<Exec>>,
    /// A table that could not be read fails every task that shares it.
    pub(super) unread: Mutex<Option<Unread>>,
}

impl Common {
    pub(super) fn with_shared_tables(&self, plan: Exec) -> Result<Exec> {
        let (mut joins, mut seen) = (self.joins.lock(), 0);
        let share = |node: Exec| {
            let is_broadcast = |join: &HashJoinExec| {
                let is_read_only = !answers_for_build(*join.join_type()) && !join.null_aware;
                *join.partition_mode() == PartitionMode::CollectLeft && is_read_only && is_stored(join.left())
            };
            if !node.downcast_ref().is_some_and(is_broadcast) {
                return Ok(Transformed::no(node));
            }
            seen += 1;
            let Some(first) = joins.get(seen - 1).and_then(|first| first.downcast_ref::<HashJoinExec>()) else {
                joins.push(Arc::clone(&node));
                return Ok(Transformed::no(node));
            };
            let inputs = node.children().into_iter().cloned().collect();
            Ok(Transformed::yes(first.builder().with_new_children(inputs)?.build_exec()?))
        };
        Ok(plan.transform_up(share)?.data)
    }
}
