//! A leaf of a stage on a cluster. The plan is the same for every task, and each is told apart what its inlets give.

use std::fmt;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use datafusion_physical_plan::empty::EmptyExec;
use serde::{Deserialize, Serialize};

use super::Operator;
use crate::inputs::Split;
use crate::physical::Exec;
use crate::physical::source::{PigSource, SourceSpec};
use crate::remote::Shuffled;

#[derive(Clone, Serialize, Deserialize)]
pub struct Inlet {
    /// Among those of its stage.
    pub number: usize,
    pub partitions: usize,
    /// For each column, its position in the rows that are fed. A scan has none.
    pub picks: Vec<usize>,
    pub scan: Option<Arc<SourceSpec>>,
    #[serde(skip)]
    pub scanner: Option<PigSource>,
    /// Only the driver has this.
    #[serde(skip)]
    pub supply: Option<Arc<Supply>>,
}

/// For each partition.
pub enum Supply {
    Splits(Vec<Vec<Split>>),
    Rows(SchemaRef, Vec<Vec<RecordBatch>>),
    Stage(Shuffled),
}

impl Inlet {
    pub fn new(partitions: usize, picks: Vec<usize>, supply: Supply) -> Self {
        Self { number: 0, partitions, picks, scan: None, scanner: None, supply: Some(Arc::new(supply)) }
    }

    pub fn of_rows(schema: SchemaRef, rows: Vec<Vec<RecordBatch>>) -> Exec {
        Self::new(rows.len(), (0..schema.fields().len()).collect(), Supply::Rows(Arc::clone(&schema), rows))
            .plan(schema)
    }

    pub fn scanning(self, scanner: PigSource) -> Self {
        Self { scan: Some(Arc::clone(&scanner.spec)), scanner: Some(scanner), ..self }
    }

    /// Its input only carries the schema.
    pub fn plan(self, schema: SchemaRef) -> Exec {
        Operator::Inlet(self).on(Arc::new(EmptyExec::new(schema)))
    }
}

impl fmt::Debug for Inlet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "inlet {}", self.number)
    }
}
