//! A DataFusion plan together with the Pig columns that it gives.

use std::sync::Arc;

use datafusion_physical_expr::{Partitioning, PhysicalExpr};
use datafusion_physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion_physical_plan::projection::ProjectionExec;
use datafusion_physical_plan::repartition::RepartitionExec;
use datafusion_physical_plan::{ExecutionPlan, ExecutionPlanProperties};
use pigiron_data::{Type, key};
use pigiron_plan::{Column, Expr, FieldId, Kind};

use crate::error::{Error, Result};
use crate::physical::expr::{ExprSpec, PigExpr};
use crate::physical::operator::Operator;
use crate::physical::{column_at, field_name};
use crate::reports::Reports;

#[derive(Clone)]
pub(crate) struct Stream {
    pub exec: Arc<dyn ExecutionPlan>,
    pub columns: Vec<Column>,
    /// Whether the partitions, one after another, are the rows in an order that matters.
    pub in_order: bool,
    /// Whether there may be enough rows to be worth more than one thread.
    pub is_large: bool,
    /// Lists of columns by whose hash the rows are partitioned. After a join, the keys of either side are one.
    pub hashed_by: Vec<Vec<FieldId>>,
    pub reports: Arc<Reports>,
}

/// A column for rows that have none.
pub(super) fn stand_in() -> (Column, Expr) {
    (Column::new(None, Type::Boolean), Expr::boolean(true))
}

/// What stands for a value in a hash table.
pub fn key_of(expr: &Expr) -> Expr {
    if key::is_identity(&expr.ty) {
        expr.clone()
    } else {
        Expr::new(Kind::Key, vec![expr.clone()], key::type_of(&expr.ty))
    }
}

impl Stream {
    pub fn leaf(
        exec: Arc<dyn ExecutionPlan>,
        columns: Vec<Column>,
        in_order: bool,
        is_large: bool,
        reports: &Arc<Reports>,
    ) -> Result<Self> {
        Self { exec, columns, in_order, is_large, hashed_by: Vec::new(), reports: Arc::clone(reports) }.with_a_column()
    }

    pub fn ids_at(&self, positions: &[usize]) -> Vec<FieldId> {
        positions.iter().map(|&position| self.columns[position].id).collect()
    }

    /// Whether rows with equal values in these columns are already in the same partition.
    pub fn is_clustered_by(&self, keys: &[FieldId]) -> bool {
        self.partitions() > 1 && self.hashed_by.iter().any(|hashed| hashed.iter().all(|id| keys.contains(id)))
    }

    pub fn is_hashed_by(&self, keys: &[usize]) -> bool {
        self.partitions() > 1 && self.hashed_by.contains(&self.ids_at(keys))
    }

    pub fn partitions(&self) -> usize {
        self.exec.output_partitioning().partition_count()
    }

    pub fn column_at(&self, position: usize) -> Arc<dyn PhysicalExpr> {
        column_at(&self.exec.schema(), position)
    }

    fn position(&self, id: FieldId) -> Result<usize> {
        let position = self.columns.iter().position(|column| column.id == id);
        position.ok_or_else(|| Error::bug(format!("an operator reads column {}, which its input lacks", id.0)))
    }

    pub fn expr(&self, expr: &Expr) -> Result<Arc<dyn PhysicalExpr>> {
        match expr.as_column() {
            Some(column) => Ok(self.column_at(self.position(column.id)?)),
            None => self.evaluated(ExprSpec { expr: expr.clone(), is_condition: false }),
        }
    }

    pub fn condition(&self, condition: &Expr) -> Result<Arc<dyn PhysicalExpr>> {
        self.evaluated(ExprSpec { expr: condition.clone(), is_condition: true })
    }

    fn evaluated(&self, spec: ExprSpec) -> Result<Arc<dyn PhysicalExpr>> {
        let columns = spec.expr.reads().into_iter().map(|id| Ok(self.column_at(self.position(id)?)));
        let columns = columns.collect::<Result<_>>()?;
        Ok(Arc::new(PigExpr::new(spec, columns, Arc::clone(&self.reports))))
    }

    pub fn project(self, definitions: impl IntoIterator<Item = (Column, Expr)>) -> Result<Self> {
        let mut definitions: Vec<_> = definitions.into_iter().collect();
        definitions.extend(definitions.is_empty().then(stand_in));
        if definitions.iter().cloned().eq(self.columns.iter().map(Column::passed)) {
            return Ok(self);
        }
        let exprs = definitions.iter().map(|(column, expr)| Ok((self.expr(expr)?, field_name(column))));
        let exec = Arc::new(ProjectionExec::try_new(exprs.collect::<Result<Vec<_>>>()?, Arc::clone(&self.exec))?);
        Ok(Self { exec, columns: definitions.into_iter().map(|(column, _)| column).collect(), ..self })
    }

    pub fn with_a_column(self) -> Result<Self> {
        if self.columns.is_empty() { self.project([]) } else { Ok(self) }
    }

    /// The position of each expression's value, after adding columns for those that are not columns already.
    pub fn compute(&mut self, exprs: impl IntoIterator<Item = Expr>) -> Result<Vec<usize>> {
        let mut definitions: Vec<_> = self.columns.iter().map(Column::passed).collect();
        let positions = exprs.into_iter().map(|expr| define(&mut definitions, expr)).collect();
        *self = self.clone().project(definitions)?;
        Ok(positions)
    }

    /// Like [`Self::compute`], but keeps nothing else.
    pub fn compute_only(&mut self, exprs: impl IntoIterator<Item = Expr>) -> Result<Vec<usize>> {
        let mut definitions = Vec::new();
        let positions = exprs.into_iter().map(|expr| define(&mut definitions, expr)).collect();
        *self = self.clone().project(definitions)?;
        Ok(positions)
    }

    /// All the rows in one partition.
    pub fn gathered(self) -> Self {
        match (self.partitions(), self.in_order) {
            (1, _) => self,
            (_, true) => Self { exec: Operator::Concatenate.on(self.exec), ..self },
            (_, false) => Self { exec: Arc::new(CoalescePartitionsExec::new(self.exec)), ..self },
        }
    }

    /// Enough partitions for all the threads, in no order, if there are enough rows to be worth it.
    pub fn spread(self, threads: usize) -> Result<Self> {
        if self.is_large && self.partitions() < threads {
            self.repartitioned(Partitioning::RoundRobinBatch(threads))
        } else {
            Ok(self)
        }
    }

    /// Rows with equal values at these positions in the same partition.
    pub fn by_hash(self, keys: &[usize], partitions: usize) -> Result<Self> {
        if partitions == 1 {
            return Ok(self.gathered());
        }
        let ids = self.ids_at(keys);
        if self.partitions() == partitions && self.is_hashed_by(keys) {
            return Ok(self);
        }
        let keys = keys.iter().map(|&key| self.column_at(key)).collect();
        Ok(Self { hashed_by: vec![ids], ..self.repartitioned(Partitioning::Hash(keys, partitions))? })
    }

    pub fn repartitioned(self, partitioning: Partitioning) -> Result<Self> {
        let exec = Arc::new(RepartitionExec::try_new(self.exec, partitioning)?);
        Ok(Self { exec, in_order: false, hashed_by: Vec::new(), ..self })
    }
}

fn define(definitions: &mut Vec<(Column, Expr)>, expr: Expr) -> usize {
    let is_same = |known: &Expr| match (known.as_column(), expr.as_column()) {
        (Some(known), Some(wanted)) => known.id == wanted.id,
        _ => *known == expr && !expr.is_volatile(),
    };
    definitions.iter().position(|(_, known)| is_same(known)).unwrap_or_else(|| {
        let column = expr.as_column().cloned().unwrap_or_else(|| Column::new(None, expr.ty.clone()));
        definitions.push((column, expr));
        definitions.len() - 1
    })
}
