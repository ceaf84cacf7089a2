//! What a function becomes once its argument types are known.

use std::sync::Arc;

use arrow::array::ArrayRef;
use pigiron_data::{Field, Losses, Result, Type, Value, Vector};
use serde::{Deserialize, Serialize};

use crate::Fold;

#[derive(Clone)]
pub struct Binding {
    /// The caller casts each argument to its type here.
    pub parameters: Vec<Type>,
    pub output: Field,
    pub body: Body,
    /// Whether some input stops the job. Such a call is never moved to where it would see more rows.
    pub can_fail: bool,
    /// Whether equal arguments can give different results. Such a call is never folded, copied or shared.
    pub is_volatile: bool,
    pub is_top: Option<Top>,
    /// Set if the result is only whether the first argument is one of these.
    pub is_one_of: Option<Vec<Value>>,
    pub fold: Option<Fold>,
}

/// Says that the result is the first `count` tuples of one argument, a bag, by one field.
#[derive(Clone, Copy)]
pub struct Top {
    pub argument: usize,
    pub field: usize,
    pub descending: bool,
    pub count: usize,
}

#[derive(Clone)]
pub enum Body {
    Kernel(Arc<dyn Kernel>),
    /// The arguments as a tuple, which a plan can see into.
    Tuple,
    /// Reads its one argument, a bag, only through reducers, so that the bag need never be built. Each reducer takes
    /// the first field of every tuple, cast to the type beside it. A null bag gives null.
    Reduction {
        parts: Vec<(Reducer, Type)>,
        finish: Finish,
    },
}

/// How the results of a reduction's parts become its value.
#[derive(Clone)]
pub enum Finish {
    /// There is one part, and it is the value.
    Identity,
    /// Whether the one part, a count, is 0.
    IsZero,
    /// The kernel's arguments are the parts.
    Kernel(Arc<dyn Kernel>),
}

/// Folds many values into one, in any order and in any number of steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Reducer {
    /// How many rows, as a long. It takes no value.
    CountRows,
    /// How many values are not null, as a long.
    Count,
    /// Of longs (wrapping), doubles, bigintegers or bigdecimals. Like the next two, null if all values are.
    Sum,
    /// A NaN wins, as in Java's `Math.min`.
    Min,
    Max,
    /// Any one value that is not null.
    First,
    /// The bag of all the values, which are tuples, in the order that they came.
    Collect,
}

impl Reducer {
    /// How a value that replaces the one held compares with it; none if the first stays.
    pub fn prefers(self) -> Option<std::cmp::Ordering> {
        match self {
            Self::Min => Some(std::cmp::Ordering::Less),
            Self::Max => Some(std::cmp::Ordering::Greater),
            _ => None,
        }
    }
}

/// The rows that a kernel works on.
pub struct Batch<'a> {
    /// Of the types in [`Binding::parameters`]. Any may be constant; if all are, `rows` is 1.
    pub args: &'a [Vector],
    pub rows: usize,
    /// Rows for which Pig would warn and give null.
    pub losses: Losses,
    pub warnings: Vec<Warned>,
}

impl<'a> Batch<'a> {
    pub fn new(args: &'a [Vector], rows: usize) -> Self {
        Self { args, rows, losses: Losses::default(), warnings: Vec::new() }
    }
}

/// A warning in a user's function's own words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warned {
    pub message: String,
    pub count: u64,
    /// The row that it was first given for.
    pub row: Option<usize>,
}

pub trait Kernel: Send + Sync {
    /// Gives `batch.rows` values, laid out as the binding's output type.
    fn run(&self, batch: &mut Batch<'_>) -> Result<ArrayRef>;
}

impl<F: Fn(&mut Batch<'_>) -> Result<ArrayRef> + Send + Sync> Kernel for F {
    fn run(&self, batch: &mut Batch<'_>) -> Result<ArrayRef> {
        self(batch)
    }
}

impl Binding {
    pub fn new(parameters: Vec<Type>, output: Type, body: Body) -> Self {
        Self {
            parameters,
            output: Field::unnamed(output),
            body,
            can_fail: false,
            is_volatile: false,
            is_top: None,
            is_one_of: None,
            fold: None,
        }
    }

    pub fn kernel(
        parameters: Vec<Type>,
        output: Type,
        kernel: impl Fn(&mut Batch<'_>) -> Result<ArrayRef> + Send + Sync + 'static,
    ) -> Self {
        Self::new(parameters, output, Body::Kernel(Arc::new(kernel)))
    }

    /// Gives the result the name that DESCRIBE shows.
    #[must_use]
    pub fn named(mut self, name: impl Into<String>) -> Self {
        self.output.name = Some(name.into());
        self
    }

    #[must_use]
    pub fn fallible(self) -> Self {
        Self { can_fail: true, ..self }
    }

    #[must_use]
    pub fn volatile(self) -> Self {
        Self { is_volatile: true, ..self }
    }
}
