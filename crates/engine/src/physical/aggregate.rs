//! What an aggregation has to know of one aggregate. A reducer's state is simply its result.

use pigiron_data::{Failure, Type};
use pigiron_eval::Accumulator;
use pigiron_plan::{Reducer, Steps, Trim};
use pigiron_syntax::{Diagnostic, Span};
use serde::{Deserialize, Serialize};

use crate::error::Error;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AggregateSpec {
    pub reducer: Reducer,
    pub argument: Type,
    pub trim: Option<Trim>,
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
}
