//! A whole Pig expression as one DataFusion expression, whose children are the columns that it reads.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use arrow::array::{BooleanArray, RecordBatch};
use arrow::datatypes::{DataType, Schema};
use datafusion_common::Result;
use datafusion_expr::ColumnarValue;
use datafusion_physical_expr::PhysicalExpr;
use pigiron_eval::Rows;
use pigiron_plan::Expr;
use serde::{Deserialize, Serialize};

use crate::error::{Error, external};
use crate::reports::Reports;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ExprSpec {
    pub expr: Expr,
    /// A condition gives false where the expression is null, which saves work.
    pub is_condition: bool,
}

#[derive(Clone, Debug)]
pub struct PigExpr {
    pub spec: Arc<ExprSpec>,
    reads: Vec<pigiron_plan::FieldId>,
    columns: Vec<Arc<dyn PhysicalExpr>>,
    reports: Arc<Reports>,
}

impl PigExpr {
    /// `columns` gives the values of the expression's [`Expr::reads`], in that order.
    pub fn new(spec: ExprSpec, columns: Vec<Arc<dyn PhysicalExpr>>, reports: Arc<Reports>) -> Self {
        Self { reads: spec.expr.reads().into_iter().collect(), spec: Arc::new(spec), columns, reports }
    }
}

impl PhysicalExpr for PigExpr {
    fn data_type(&self, _: &Schema) -> Result<DataType> {
        Ok(self.spec.expr.ty.arrow())
    }

    fn nullable(&self, _: &Schema) -> Result<bool> {
        Ok(true)
    }

    fn evaluate(&self, batch: &RecordBatch) -> Result<ColumnarValue> {
        Error::check(&self.reports.cancel)?;
        let count = batch.num_rows();
        let columns = self.reads.iter().zip(&self.columns);
        let columns = columns.map(|(id, column)| Ok((*id, column.evaluate(batch)?.into_array(count)?)));
        let rows = Rows::new(columns.collect::<Result<_>>()?, count);
        let (expr, warnings) = (&self.spec.expr, &self.reports.expressions);
        let evaluate = || {
            Ok(ColumnarValue::Array(if self.spec.is_condition {
                Arc::new(BooleanArray::from(pigiron_eval::select(expr, &rows, warnings).map_err(external)?))
            } else {
                pigiron_eval::evaluate(expr, &rows, warnings).map_err(external)?.expand(count).map_err(external)?
            }))
        };
        match &self.reports.seed {
            Some(seed) => pigiron_functions::with_random_seed(seed.fetch_add(1, Ordering::Relaxed), evaluate),
            None => evaluate(),
        }
    }

    fn children(&self) -> Vec<&Arc<dyn PhysicalExpr>> {
        self.columns.iter().collect()
    }

    fn with_new_children(self: Arc<Self>, columns: Vec<Arc<dyn PhysicalExpr>>) -> Result<Arc<dyn PhysicalExpr>> {
        Ok(Arc::new(Self { columns, ..Self::clone(&self) }))
    }

    fn fmt_sql(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }

    fn is_volatile_node(&self) -> bool {
        self.spec.expr.is_volatile()
    }
}

impl fmt::Display for PigExpr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.spec.expr.fmt(f)
    }
}

impl PartialEq for PigExpr {
    fn eq(&self, other: &Self) -> bool {
        self.spec == other.spec && self.columns == other.columns
    }
}

impl Eq for PigExpr {}

impl Hash for PigExpr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.spec.hash(state);
    }
}
