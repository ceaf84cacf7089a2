//! Algebraic functions and Accumulators as users' aggregates: parts of groups in, requests to the JVM worker out.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, LargeListArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::concat;
use parking_lot::Mutex;
use pigiron_data::layout::{self, downcast};
use pigiron_data::{Failure, Result, Type, Vector, cast};
use pigiron_functions::{Batch, CallSite, Feed, Fold, Partial, Parts, Steps, Streaming, Warned};

use crate::function::WorkerKernel;
use crate::{Column, Lease, Message};

/// How a function takes its bag in parts, if its reply to `bind` says that it can, and it has one bag and constants.
pub(crate) fn fold(kernel: &Arc<WorkerKernel>, site: &CallSite, bound: &Message) -> Option<Fold> {
    let argument = site.arguments.iter().position(|argument| argument.constant.is_none())?;
    let Type::Bag(_) = &kernel.parameters[argument] else { return None };
    let column = |(position, ty): (usize, &Type)| {
        let constant =
            if position == argument { Default::default() } else { site.arguments[position].constant.clone()? };
        let constant = cast::value(constant, ty, site.zone, &mut false).ok()?;
        Some(Column { ty: ty.clone(), values: Vector::constant(&constant, ty).ok()? })
    };
    let columns = kernel.parameters.iter().enumerate().map(column).collect::<Option<_>>()?;
    let (kernel, piece) = (Arc::clone(kernel), bound.long("piece")?.clamp(1, i32::MAX.into()) as usize);
    let aggregate = Arc::new(Aggregate { kernel, argument, columns, piece, warnings: Arc::default() });
    let steps = if bound.flag("algebraic") { Steps::Partial(aggregate) } else { Steps::Streaming(aggregate) };
    (bound.flag("algebraic") || bound.flag("accumulator")).then_some(Fold { argument, steps })
}

#[derive(Clone)]
struct Aggregate {
    kernel: Arc<WorkerKernel>,
    argument: usize,
    /// The arguments, with a null in the place of the bag.
    columns: Vec<Column>,
    /// The most tuples that an Accumulator takes at once.
    piece: usize,
    /// Those that wait for the last step, which has somewhere to put them.
    warnings: Arc<Mutex<Vec<Warned>>>,
}

impl Aggregate {
    fn request(&self, op: &str, bags: &ArrayRef, states: Option<&ArrayRef>) -> Message {
        let mut columns = self.columns.clone();
        columns[self.argument].values = Vector::column(Arc::clone(bags));
        let states = states.map(|states| Vector::column(Arc::clone(states)));
        columns.extend(states.map(|values| Column { ty: Type::open_tuple(self.state()), values }));
        let request = Message::new(op).with("id", self.kernel.prepared.id()).with("argument", self.argument as i64);
        request.with_columns(bags.len(), columns)
    }

    fn lease(&self) -> Result<Lease> {
        Ok(self.kernel.prepared.lease().map_err(|failure| self.kernel.named(failure))?.0)
    }

    fn ask(&self, worker: &mut Lease, request: &Message, ty: &Type) -> Result<ArrayRef> {
        let results = worker.ask(request).and_then(|reply| {
            let mut warnings = self.warnings.lock();
            for warned in reply.warnings() {
                match warnings.iter_mut().find(|known| known.message == warned.message) {
                    Some(known) => known.count += warned.count,
                    None => warnings.push(Warned { row: None, ..warned }),
                }
            }
            reply.column(0, ty, self.kernel.zone)
        });
        results.map_err(|failure| self.kernel.named(failure))
    }
}

impl Partial for Aggregate {
    fn state(&self) -> Type {
        Type::Any
    }

    fn combine(&self, parts: &Parts) -> Result<ArrayRef> {
        self.ask(&mut self.lease()?, &self.request("combine", &parts.tuples, Some(&parts.states)), &self.state())
    }

    fn finish(&self, parts: &Parts, batch: &mut Batch<'_>) -> Result<ArrayRef> {
        let request = self.request("conclude", &parts.tuples, Some(&parts.states));
        let results = self.ask(&mut self.lease()?, &request, &self.kernel.output)?;
        batch.warnings.extend(self.warnings());
        Ok(results)
    }
}

impl Streaming for Aggregate {
    fn start(&self) -> Result<Box<dyn Feed>> {
        let worker = self.kernel.prepared.share().map_err(|failure| self.kernel.named(failure))?;
        Ok(Box::new(Accumulation { aggregate: self.clone(), worker, continues: false }))
    }

    fn warnings(&self) -> Vec<Warned> {
        std::mem::take(&mut self.warnings.lock())
    }
}

struct Accumulation {
    aggregate: Aggregate,
    /// It holds the group in hand.
    worker: Arc<Mutex<Lease>>,
    /// Whether the next bag is more of that group.
    continues: bool,
}

impl Feed for Accumulation {
    fn feed(&mut self, bags: &ArrayRef, goes_on: bool) -> Result<ArrayRef> {
        let Self { aggregate, worker, continues } = self;
        let (offsets, tuples) = layout::items(downcast::<LargeListArray>(bags)?)?;
        let mut results = vec![layout::nulls(&aggregate.kernel.output, 0)];
        for Piece { first, ends, is_cut } in pieces(&offsets, aggregate.piece) {
            let nulls = bags.nulls().map(|nulls: &NullBuffer| nulls.slice(first, ends.len() - 1));
            let goes_on = is_cut || (goes_on && first + ends.len() > bags.len());
            let piece = layout::lists(OffsetBuffer::new(ends.into()), Arc::clone(&tuples), nulls)?;
            let request = aggregate.request("accumulate", &piece, None);
            let request = request.with("continues", std::mem::replace(continues, goes_on)).with("goes_on", goes_on);
            let ended = aggregate.ask(&mut worker.lock(), &request, &aggregate.kernel.output);
            results.push(ended.map_err(|failure| Failure { row: failure.row.map(|row| first + row), ..failure })?);
        }
        Ok(concat(&results.iter().map(AsRef::as_ref).collect::<Vec<_>>())?)
    }
}

/// Some bags from the `first` on, as offsets into all the tuples.
#[derive(Debug, PartialEq)]
struct Piece {
    first: usize,
    ends: Vec<i64>,
    /// Whether the next piece has the rest of the last bag.
    is_cut: bool,
}

/// Bags in pieces of at most `most` tuples. Only a bag that is larger than that is cut.
fn pieces(offsets: &[i64], most: usize) -> Vec<Piece> {
    let (most, mut pieces) = (most as i64, Vec::<Piece>::new());
    for (bag, run) in offsets.windows(2).enumerate() {
        match pieces.last_mut().filter(|piece| run[1] - piece.ends[0] <= most) {
            Some(piece) => piece.ends.push(run[1]),
            None => pieces.extend((run[0]..run[1].max(run[0] + 1)).step_by(most as usize).map(|start| {
                let end = run[1].min(start + most);
                Piece { first: bag, ends: vec![start, end], is_cut: end < run[1] }
            })),
        }
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_bag_that_is_too_large_is_cut() {
        let piece = |first, ends: &[i64], is_cut| Piece { first, ends: ends.to_vec(), is_cut };
        let expected = [
            piece(0, &[0, 0, 2], false),
            piece(2, &[2, 5], true),
            piece(2, &[5, 6, 6, 8], false),
            piece(5, &[8, 9], false),
        ];
        assert_eq!(pieces(&[0, 0, 2, 6, 6, 8, 9], 3), expected);
    }
}
