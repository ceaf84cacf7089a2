//! Our reducers as DataFusion aggregate functions. A reducer's state is simply its result.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray};
use arrow::datatypes::{DataType, FieldRef};
use datafusion_common::Result;
use datafusion_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion_expr::{AggregateUDF, AggregateUDFImpl, EmitTo, GroupsAccumulator, Signature, Volatility};
use pigiron_data::{Failure, Type};
use pigiron_eval::Accumulator;
use pigiron_plan::{Reducer, Steps, Trim};
use pigiron_syntax::{Diagnostic, Span};
use serde::{Deserialize, Serialize};

use crate::error::{Error, external};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AggregateSpec {
    pub reducer: Reducer,
    pub argument: Type,
    pub result: Type,
    pub trim: Option<Trim>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct PigAggregate {
    pub spec: AggregateSpec,
    name: String,
    signature: Signature,
}

impl AggregateSpec {
    pub fn accumulator(&self) -> Box<dyn Accumulator> {
        match &self.trim {
            Some(trim) => pigiron_eval::trimming_accumulator(&self.argument, trim),
            None => pigiron_eval::accumulator(self.reducer, &self.argument),
        }
    }

    /// For groups that come one after another.
    pub(crate) fn streaming_accumulator(&self) -> Result<Box<dyn Accumulator>, Error> {
        match self.trim.as_ref().and_then(Trim::steps) {
            Some(Steps::Streaming(aggregate)) => {
                pigiron_eval::streaming_accumulator(&self.argument, aggregate.as_ref()).map_err(self.blame())
            }
            _ => Ok(self.accumulator()),
        }
    }

    /// Places a failure of its accumulator, at the call if it is a user's function.
    pub(crate) fn blame(&self) -> impl Fn(Failure) -> Error + use<> {
        let span = if let Some(Trim::Fold(_, span)) = &self.trim { span.0 } else { Span::default() };
        move |failure| Error(Diagnostic::invalid(span, failure.message))
    }

    pub fn into_function(self) -> Arc<AggregateUDF> {
        // DataFusion recognises some of its own functions by name alone.
        let name = format!("pig_{:?}", self.reducer);
        Arc::new(PigAggregate { spec: self, name, signature: Signature::any(1, Volatility::Immutable) }.into())
    }
}

impl AggregateUDFImpl for PigAggregate {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.spec.result.arrow())
    }

    fn state_fields(&self, args: StateFieldsArgs) -> Result<Vec<FieldRef>> {
        Ok(vec![args.return_field])
    }

    fn accumulator(&self, _: AccumulatorArgs) -> Result<Box<dyn datafusion_expr::Accumulator>> {
        Err(Error::bug("every aggregation has a key, and so accumulates groups").into())
    }

    fn groups_accumulator_supported(&self, _: AccumulatorArgs) -> bool {
        true
    }

    fn create_groups_accumulator(&self, _: AccumulatorArgs) -> Result<Box<dyn GroupsAccumulator>> {
        Ok(Box::new(Groups { inner: self.spec.accumulator(), spec: self.spec.clone() }))
    }
}

struct Groups {
    inner: Box<dyn Accumulator>,
    spec: AggregateSpec,
}

impl Groups {
    /// DataFusion wants an argument for every aggregate, even one that only counts rows.
    fn argument<'a>(&self, values: &'a [ArrayRef]) -> Option<&'a ArrayRef> {
        values.first().filter(|_| self.spec.reducer != Reducer::CountRows)
    }
}

impl GroupsAccumulator for Groups {
    fn update_batch(
        &mut self,
        values: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        total: usize,
    ) -> Result<()> {
        Ok(self.inner.update(self.argument(values), groups, filter, total).map_err(self.spec.blame())?)
    }

    fn merge_batch(&mut self, states: &[ArrayRef], groups: &[usize], total: usize) -> Result<()> {
        Ok(self.inner.merge(&states[0], groups, total).map_err(self.spec.blame())?)
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> Result<ArrayRef> {
        let first = if let EmitTo::First(count) = emit_to { Some(count) } else { None };
        Ok(self.inner.emit(first).map_err(self.spec.blame())?)
    }

    fn state(&mut self, emit_to: EmitTo) -> Result<Vec<ArrayRef>> {
        Ok(vec![self.evaluate(emit_to)?])
    }

    fn convert_to_state(&self, values: &[ArrayRef], filter: Option<&BooleanArray>) -> Result<Vec<ArrayRef>> {
        Ok(vec![self.inner.states_of_rows(self.argument(values), filter, values[0].len()).map_err(external)?])
    }

    fn size(&self) -> usize {
        self.inner.size()
    }
}
