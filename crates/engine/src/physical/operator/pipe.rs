//! STREAM, for one partition: rows in, through a process of the command, and rows out.
//!
//! One thread writes to the process while another reads from it, so neither waits for the other however much is sent.

use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion_common_runtime::SpawnedTask;
use datafusion_execution::SendableRecordBatchStream;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, future, stream};
use pigiron_plan::{Column, FuncSpec};
use pigiron_storage::{self as storage, Rows, ScanReport, Shape, Wanted};
use pigiron_syntax::{Diagnostic, Span};
use pigiron_udf::StreamFormat;
use pigiron_udf::stream::{Fault, Intake, Lines, Program, Running};
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc::{self, Receiver, Sender};

use crate::error::{Error, Result};
use crate::physical::{batch, ended, schema_of};

/// How many batches may wait on either side of the process.
const BATCHES_AHEAD: usize = 2;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pipe {
    pub program: Program,
    pub encoder: FuncSpec,
    /// Of the input.
    pub shape: Shape,
    pub decoder: FuncSpec,
    pub wanted: Wanted,
    /// Of the output.
    pub columns: Vec<Column>,
    pub span: Span,
    #[serde(skip)]
    pub report: Arc<ScanReport>,
}

type Batches = BoxStream<'static, datafusion_common::Result<RecordBatch>>;

impl Pipe {
    pub async fn run(
        self: Box<Self>,
        input: SendableRecordBatchStream,
        partition: usize,
    ) -> datafusion_common::Result<Batches> {
        let mut input = input.try_filter(|rows| future::ready(rows.num_rows() > 0));
        let Some(first) = input.try_next().await? else { return Ok(stream::empty().boxed()) };
        let mut input = stream::iter([Ok(first)]).chain(input).boxed();

        let pipe = Arc::<Self>::from(self);
        let program = pipe.program.clone();
        let prepared = ended(SpawnedTask::spawn_blocking(move || program.prepare(partition))).await?;
        let prepared = prepared.map_err(|fault| pipe.blame(fault))?;
        if let Some(file) = prepared.input_file().map_err(|fault| pipe.blame(fault))? {
            input = Arc::clone(&pipe).feed(input, Some(file)).await.map(|()| stream::empty().boxed())?;
        }
        let (running, intake, lines) = prepared.start().map_err(|fault| pipe.blame(fault))?;
        let (leash, feeding) = (running.leash(), SpawnedTask::spawn(Arc::clone(&pipe).feed(input, intake)));

        let (sender, mut receiver) = mpsc::channel(BATCHES_AHEAD);
        let reading = SpawnedTask::spawn_blocking(move || pipe.read(running, lines, &sender));
        let verdict = async move {
            // If this is dropped, as it is once a LIMIT has its rows, the leash ends the process and so the threads.
            let _leash = leash;
            let read = ended(reading).await?;
            // An input that fails has the command killed, and is the error to report.
            ended(feeding).await?.and(read)
        };
        let failure = stream::once(verdict).filter_map(|verdict| future::ready(verdict.err()));
        Ok(stream::poll_fn(move |waker| receiver.poll_recv(waker)).map(Ok).chain(failure.map(Err)).err_into().boxed())
    }

    /// Passes on the rows until they end, or the command stops reading.
    async fn feed(self: Arc<Self>, mut input: Batches, intake: Option<Intake>) -> Result<()> {
        let Some(intake) = intake else { return Ok(()) };
        let (sender, receiver) = mpsc::channel(BATCHES_AHEAD);
        let writing = SpawnedTask::spawn_blocking(move || self.write(receiver, intake));
        loop {
            let rows = input.try_next().await?;
            let is_end = rows.is_none();
            if sender.send(rows).await.is_err() || is_end {
                return ended(writing).await?;
            }
        }
    }

    /// The rows end with `None`. If the channel closes before that, they were cut short.
    fn write(&self, mut receiver: Receiver<Option<RecordBatch>>, mut intake: Intake) -> Result<()> {
        let mut format = StreamFormat::open(&self.encoder, true).map_err(|error| self.located(error))?;
        while let Some(rows) = receiver.blocking_recv() {
            let encode = |rows: RecordBatch| {
                format.encode(Rows { shape: &self.shape, columns: rows.columns(), count: rows.num_rows() })
            };
            let text = rows.map(encode).transpose().map_err(|error| self.located(error))?;
            if !text.map_or(Ok(false), |text| intake.offer(&text)).map_err(|fault| self.blame(fault))? {
                intake.close();
                break;
            }
        }
        Ok(())
    }

    fn read(&self, running: Running, lines: Option<Lines>, sender: &Sender<RecordBatch>) -> Result<()> {
        let schema = schema_of(&self.columns);
        let decode = |lines: Lines| {
            let name = format!("the output of `{}`", self.program.line);
            let task = self.wanted.clone().task(name, Arc::clone(&self.report))?;
            Ok(StreamFormat::open(&self.decoder, false)?.decode(lines, task))
        };
        let send = |lines: Option<Lines>| -> Result<()> {
            for read in lines.map(decode).transpose().map_err(|error| self.located(error))?.into_iter().flatten() {
                let (columns, rows) = read.map_err(|error| self.located(error))?;
                if sender.blocking_send(batch(&schema, columns, rows)?).is_err() {
                    break;
                }
            }
            Ok(())
        };
        send(lines)?;
        send(running.finish().map_err(|fault| self.blame(fault))?)
    }

    fn located(&self, error: storage::Error) -> Error {
        Error::storage(error, self.span)
    }

    fn blame(&self, Fault { message, last_words }: Fault) -> Error {
        let error = Diagnostic::invalid(self.span, message);
        if last_words.is_empty() {
            return Error(error);
        }
        Error(error.note(format!("its standard error ends with:\n{last_words}")))
    }
}
