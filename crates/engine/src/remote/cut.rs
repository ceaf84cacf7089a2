//! A plan in; all but its last stage run, and a plan for that one out.
//!
//! In a stage, a task's partition draws on no other partition of the work: each exchange, and whatever an operator
//! reads whole, has become an inlet.

use std::sync::Arc;

use datafusion_common::JoinType;
use datafusion_common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion_datasource::source::DataSourceExec;
use datafusion_physical_expr::{Partitioning, PhysicalExpr, expressions};
use datafusion_physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion_physical_plan::empty::EmptyExec;
use datafusion_physical_plan::filter::FilterExec;
use datafusion_physical_plan::joins::{CrossJoinExec, HashJoinExec, NestedLoopJoinExec, PartitionMode};
use datafusion_physical_plan::limit::{GlobalLimitExec, LocalLimitExec};
use datafusion_physical_plan::projection::ProjectionExec;
use datafusion_physical_plan::repartition::RepartitionExec;
use datafusion_physical_plan::scalar_subquery::ScalarSubqueryExec;
use datafusion_physical_plan::union::UnionExec;
use datafusion_physical_plan::{collect_partitioned, replace_children_if_necessary};
use futures::FutureExt;
use futures::future::{BoxFuture, try_join_all};
use pigiron_plan::Kind;

use super::orders::{Route, Spout};
use super::stage::Stage;
use super::{Remote, Shuffled};
use crate::error::{Error, Result};
use crate::physical::expr::PigExpr;
use crate::physical::operator::{Inlet, Operator, Sort, Supply};
use crate::physical::source::scan_of;
use crate::physical::{Exec, column_at, operator_of, partitions};

/// Whether a join gives rows for what its build side has or lacks, which only a task that sees every match can do.
pub fn answers_for_build(join: JoinType) -> bool {
    !matches!(join, JoinType::Inner | JoinType::Right | JoinType::RightSemi | JoinType::RightAnti | JoinType::RightMark)
}

impl Remote {
    /// Runs a whole plan, unless it only reads a stage.
    pub async fn materialize(self: &Arc<Self>, plan: Exec) -> Result<Shuffled> {
        self.stored(self.cut(plan).await?).await
    }

    /// Runs a whole plan, whose tasks list the keys in these columns unless there are too many to broadcast.
    pub async fn materialize_listing(self: &Arc<Self>, plan: Exec, listed: Vec<usize>) -> Result<Shuffled> {
        let plan = self.cut(plan).await?;
        let most_listed = self.broadcast_bytes() / (size_of::<i64>() * partitions(&plan)) as u64;
        if listed.is_empty() {
            self.stored(plan).await
        } else {
            self.stage(plan, Route::OneLane { listed, most_listed }).await
        }
    }

    /// Runs a whole plan, and divides its rows in this way.
    pub async fn materialize_as(self: &Arc<Self>, plan: Exec, route: Route) -> Result<Shuffled> {
        self.stage(self.cut(plan).await?, route).await
    }

    pub fn cut(self: &Arc<Self>, plan: Exec) -> BoxFuture<'_, Result<Exec>> {
        async move {
            // Its subqueries' results are shared in memory, so it is one task. Lowering has gathered its inputs.
            if plan.is::<ScalarSubqueryExec>() || matches!(operator_of(&plan), Some(Operator::Inlet(_))) {
                return Ok(plan);
            } else if plan.children().is_empty() {
                return self.leaf(plan).await;
            }
            let plan = with_each_match_in_one_task(plan)?;
            let mut inputs = try_join_all(plan.children().into_iter().map(|input| self.cut(Arc::clone(input)))).await?;
            if let Some(exchange) = plan.downcast_ref::<RepartitionExec>() {
                return self.exchange(inputs.remove(0), exchange.partitioning()).await;
            }
            match (operator_of(&plan), plan.is::<CoalescePartitionsExec>()) {
                (Some(Operator::Concatenate), _) | (_, true) => {
                    let all = self.gathered(inputs.remove(0)).await?;
                    Ok(plan
                        .fetch()
                        .into_iter()
                        .fold(all, |all, most| Arc::new(GlobalLimitExec::new(all, 0, Some(most)))))
                }
                (Some(Operator::Sort(sort @ Sort { gathers: true, .. })), _) => {
                    let mut input = inputs.remove(0);
                    if sort.first.is_some() && partitions(&input) > 1 {
                        input = Operator::Sort(Sort { gathers: false, ..sort.clone() }).on(input);
                    }
                    Ok(Operator::Sort(sort.clone()).on(self.gathered(input).await?))
                }
                _ if plan.is::<UnionExec>() => Ok(replace_children_if_necessary(plan, inputs)?),
                _ => {
                    let plan = replace_children_if_necessary(plan, inputs)?;
                    let inputs = plan
                        .children()
                        .into_iter()
                        .map(|input| self.within_reach(Arc::clone(input), partitions(&plan)));
                    let inputs = try_join_all(inputs.collect::<Vec<_>>()).await?;
                    Ok(replace_children_if_necessary(plan, inputs)?)
                }
            }
        }
        .boxed()
    }

    /// An input whose partitions are not those of its operator is read whole by each of that one's tasks.
    async fn within_reach(self: &Arc<Self>, input: Exec, tasks: usize) -> Result<Exec> {
        if partitions(&input) == tasks || is_stored(&input) { Ok(input) } else { Ok(self.stored(input).await?.plan()) }
    }

    /// The rows of a plan that is cut, in one partition and in order.
    async fn gathered(self: &Arc<Self>, plan: Exec) -> Result<Exec> {
        if partitions(&plan) == 1 {
            return Ok(plan);
        }
        let plan = if is_stored(&plan) { plan } else { self.stored(plan).await?.plan() };
        let gather = |node: Exec| {
            let gathered = match supply_of(&node) {
                Some(Supply::Stage(shuffled)) => shuffled.merged_into(1).plan(),
                Some(Supply::Rows(schema, rows)) => Inlet::of_rows(Arc::clone(schema), vec![rows.concat()]),
                _ => return Ok(Transformed::no(node)),
            };
            Ok(Transformed::new(gathered, true, TreeNodeRecursion::Jump))
        };
        Ok(plan.transform_down(gather)?.data)
    }

    async fn exchange(self: &Arc<Self>, input: Exec, partitioning: &Partitioning) -> Result<Exec> {
        let Partitioning::Hash(exprs, lanes) = partitioning else {
            return Ok(self.stage(input, Route::Dealt { lanes: partitioning.partition_count() }).await?.plan());
        };
        let schema = input.schema();
        let named = |(position, field): (usize, &arrow::datatypes::FieldRef)| {
            (column_at(&schema, position), field.name().clone())
        };
        let mut columns: Vec<_> = schema.fields().iter().enumerate().map(named).collect();
        let mut place = |key: &Arc<dyn PhysicalExpr>| match key.downcast_ref::<expressions::Column>() {
            Some(column) => column.index(),
            None => {
                columns.push((Arc::clone(key), format!("key {}", columns.len())));
                columns.len() - 1
            }
        };
        let (keys, own) = (exprs.iter().map(&mut place).collect(), Vec::from_iter(0..schema.fields().len()));
        let keyed = if columns.len() > own.len() { Arc::new(ProjectionExec::try_new(columns, input)?) } else { input };
        Ok(self.stage(keyed, Route::Hash { keys, lanes: *lanes }).await?.picked(&own, schema).plan())
    }

    async fn leaf(&self, plan: Exec) -> Result<Exec> {
        if let Some((scanner, splits, _)) = scan_of(plan.as_ref()) {
            scanner.expect(splits.iter().flatten());
            let inlet = Inlet::new(splits.len(), Vec::new(), Supply::Splits(splits));
            return Ok(inlet.scanning(scanner.clone()).plan(plan.schema()));
        } else if !plan.is::<DataSourceExec>() && !plan.is::<EmptyExec>() {
            return Ok(plan);
        }
        let mut rows = collect_partitioned(Arc::clone(&plan), Arc::clone(&self.tasks)).await?;
        rows.resize(partitions(&plan), Vec::new());
        Ok(Inlet::of_rows(plan.schema(), rows))
    }

    async fn stored(self: &Arc<Self>, plan: Exec) -> Result<Shuffled> {
        if let Some(Supply::Stage(shuffled)) = supply_of(&plan) {
            return Ok(shuffled.clone());
        }
        self.stage(plan, Route::OneLane { listed: Vec::new(), most_listed: 0 }).await
    }

    async fn stage(self: &Arc<Self>, plan: Exec, route: Route) -> Result<Shuffled> {
        let (schema, mut numbers) = (plan.schema(), 0..);
        let number = |node: Exec| {
            let Some(Operator::Inlet(inlet)) = operator_of(&node) else { return Ok(Transformed::no(node)) };
            let number = numbers.next().ok_or_else(|| Error::bug("a stage has too many inlets"))?;
            Ok(Transformed::new(Inlet { number, ..inlet.clone() }.plan(node.schema()), true, TreeNodeRecursion::Jump))
        };
        Ok(Shuffled::new(Stage::run(self, plan.transform_down(number)?.data, route).await?, schema))
    }
}

fn supply_of(plan: &Exec) -> Option<&Supply> {
    if let Operator::Inlet(inlet) = operator_of(plan)? { inlet.supply.as_deref() } else { None }
}

/// Whether a plan only reads rows that are ready, so that any number of tasks can run it and no count is off.
pub fn is_stored(plan: &Exec) -> bool {
    let is_silent = |expr: &Arc<dyn PhysicalExpr>| match expr.downcast_ref::<PigExpr>() {
        Some(expr) => !expr.spec.expr.any(&mut |it| !matches!(it.kind, Kind::Column(_) | Kind::Key | Kind::Literal(_))),
        None => expr.is::<expressions::Column>(),
    };
    match plan.downcast_ref::<ProjectionExec>() {
        Some(projection) => projection.expr().iter().all(|it| is_silent(&it.expr)) && is_stored(projection.input()),
        None => matches!(operator_of(plan), Some(Operator::Inlet(Inlet { scan: None, .. }))),
    }
}

/// For the joins of a SQL query, whose partitions DataFusion expects to share their memory.
fn with_each_match_in_one_task(plan: Exec) -> Result<Exec> {
    let [build, probe] = plan.children()[..] else { return Ok(plan) };
    let (build, probe) = (Arc::clone(build), Arc::clone(probe));
    let needs_all = match (plan.downcast_ref::<HashJoinExec>(), plan.downcast_ref::<NestedLoopJoinExec>()) {
        _ if partitions(&probe) == 1 => false,
        (Some(join), _) if join.null_aware => true,
        (Some(join), _)
            if *join.partition_mode() == PartitionMode::CollectLeft && answers_for_build(*join.join_type()) =>
        {
            let (build_keys, probe_keys) = join.on().iter().cloned().unzip();
            let lanes = partitions(&probe);
            let by_hash = |rows, keys| {
                RepartitionExec::try_new(rows, Partitioning::Hash(keys, lanes)).map(|it| Arc::new(it) as Exec)
            };
            let inputs = vec![by_hash(build, build_keys)?, by_hash(probe, probe_keys)?];
            return Ok(join
                .builder()
                .with_partition_mode(PartitionMode::Partitioned)
                .with_new_children(inputs)?
                .build_exec()?);
        }
        (_, join) => join.is_some_and(|join| answers_for_build(*join.join_type())),
    };
    let gathered = |rows| Operator::Concatenate.on(rows);
    Ok(if needs_all { replace_children_if_necessary(plan, vec![gathered(build), gathered(probe)])? } else { plan })
}

/// All that the task of a partition reads.
pub fn spouts(plan: &Exec, partition: usize) -> Vec<Spout> {
    if let Some(Operator::Inlet(inlet)) = operator_of(plan) {
        return vec![(inlet.number, partition)];
    }
    let (mut found, mut before) = (Vec::new(), 0);
    for input in plan.children() {
        let count = partitions(input);
        let wanted = if plan.is::<UnionExec>() {
            partition.checked_sub(before).filter(|&own| own < count).map_or(0..0, |own| own..own + 1)
        } else if count == partitions(plan) && !plan.is::<ScalarSubqueryExec>() {
            partition..partition + 1
        } else {
            0..count
        };
        before += count;
        found.extend(wanted.flat_map(|partition| spouts(input, partition)));
    }
    found.sort_unstable();
    found.dedup();
    found
}

/// Whether a task might give other rows, or the same in another order, if it ran again on the same input. An
/// aggregation or a sort can, as memory decides when it spills. Partial results can too, but add up to the same.
pub fn may_vary(plan: &Exec) -> bool {
    let is_volatile = |expr: &Arc<dyn PhysicalExpr>| expr.exists(|it| Ok(it.is_volatile_node())).unwrap_or(true);
    let varies = if let Some(operator) = operator_of(plan) {
        match operator {
            Operator::Inlet(inlet) => return inlet.scanner.as_ref().is_some_and(|scanner| scanner.is_users()),
            Operator::Combine(_)
            | Operator::Count
            | Operator::Flatten(_)
            | Operator::Join(_)
            | Operator::Measure(_)
            | Operator::Rank(_) => false,
            _ => true,
        }
    } else if let Some(projection) = plan.downcast_ref::<ProjectionExec>() {
        projection.expr().iter().any(|it| is_volatile(&it.expr))
    } else if let Some(filter) = plan.downcast_ref::<FilterExec>() {
        is_volatile(filter.predicate())
    } else {
        let is_join = plan.is::<HashJoinExec>() || plan.is::<CrossJoinExec>();
        !(is_join || plan.is::<UnionExec>() || plan.is::<LocalLimitExec>() || plan.is::<GlobalLimitExec>())
    };
    varies || plan.children().into_iter().any(may_vary)
}
