//! What the driver and a task say to each other.

use arrow::array::RecordBatch;
use arrow::datatypes::Schema;
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;
use pigiron_data::KeyList;
use pigiron_eval::Warning;
use pigiron_syntax::Diagnostic;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::Shelf;
use super::gauges::Reading;
use crate::error::Result;
use crate::inputs::Split;
use crate::physical::operator::SortColumn;
use crate::spill::compact;

/// An inlet's number, and one of its partitions.
pub type Spout = (usize, usize);

/// For all the tasks of a stage.
#[derive(Serialize, Deserialize)]
pub struct Orders {
    pub work: Work,
    pub batch_rows: usize,
    pub spill_bytes: Option<usize>,
    /// Those that several tasks read.
    pub feeds: Vec<(Spout, Feed)>,
    /// Listed once, as a shuffle has a block for each pair of a task that writes and one that reads.
    pub sources: Vec<Source>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Work {
    /// In DataFusion's protobuf.
    pub plan: ByteBuf,
    pub route: Route,
    /// For RANDOM.
    pub seed: u64,
    /// Whether a task might give other rows if it ran again, and so has to take their fingerprint.
    pub may_vary: bool,
    /// A task whose rows are in one lane and no more than this sends a copy of them in its report.
    pub reported_bytes: u64,
}

/// How a stage's rows are divided into lanes.
#[derive(Clone, Serialize, Deserialize)]
pub enum Route {
    /// A task with at most so many rows lists the keys that these columns have.
    OneLane {
        listed: Vec<usize>,
        most_listed: u64,
    },
    /// One lane, with a sample of these columns that has the last row.
    Sampled {
        columns: Vec<usize>,
        rows: usize,
    },
    Hash {
        keys: Vec<usize>,
        lanes: usize,
    },
    /// Each bound is the keys of the first row of a lane, but for the first lane.
    Ranges {
        keys: Vec<SortColumn>,
        bounds: Packed,
        lanes: usize,
    },
    /// A run of rows to each in turn.
    Dealt {
        lanes: usize,
    },
}

impl Route {
    pub fn lanes(&self) -> Option<usize> {
        match self {
            Self::OneLane { .. } | Self::Sampled { .. } => None,
            Self::Hash { lanes, .. } | Self::Ranges { lanes, .. } | Self::Dealt { lanes } => Some(*lanes),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Ticket {
    pub partition: usize,
    pub feeds: Vec<(Spout, Feed)>,
}

#[derive(Serialize, Deserialize)]
pub enum Feed {
    Splits(Vec<Split>),
    Rows(Packed),
    Blocks(Vec<Block>),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Block {
    /// A place in [`Orders::sources`].
    pub source: usize,
    pub lane: usize,
    pub rows: u64,
}

/// Where the rows of one task are.
#[derive(Default, Serialize, Deserialize)]
pub struct Source {
    pub shelf: Shelf,
    pub copy: Option<Packed>,
}

#[derive(Serialize, Deserialize)]
pub enum Report {
    Done { partition: usize, output: Output, readings: Vec<Reading>, warnings: Vec<Warning> },
    Unread(Unread),
    Failed(Diagnostic),
}

/// A block could not be read.
#[derive(Clone, Serialize, Deserialize)]
pub struct Unread {
    pub executor: String,
    pub cause: String,
}

#[derive(Serialize, Deserialize)]
pub struct Output {
    pub shelf: Shelf,
    /// In each lane.
    pub rows: Vec<u64>,
    pub summary: Summary,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Summary {
    /// In memory.
    pub bytes: u64,
    pub fingerprint: u64,
    pub sample: Packed,
    /// Each with its column.
    pub keys: Vec<(usize, KeyList)>,
    pub copy: Option<Packed>,
}

/// Rows as an Arrow stream.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Packed(ByteBuf);

impl Packed {
    pub fn of(schema: &Schema, batches: &[RecordBatch]) -> Result<Self> {
        let mut stream = StreamWriter::try_new(Vec::new(), schema)?;
        for rows in batches {
            stream.write(&compact(rows)?)?;
        }
        Ok(Self(stream.into_inner()?.into()))
    }

    pub fn batches(&self) -> Result<Vec<RecordBatch>> {
        Ok(StreamReader::try_new(self.0.as_slice(), None)?.collect::<Result<_, _>>()?)
    }
}
