//! A plan with no exchange in it, and where each of its tasks has left its rows.
//!
//! Ballista can order stages itself, but when it rolls one back it keeps the locations of that stage's finished tasks
//! and adds them again, which doubles rows. So each stage is a job of its own there, and a stage whose rows are wanted
//! and gone submits just the tasks that are missing.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use datafusion_physical_plan::ExecutionPlanProperties;
use futures::future::{BoxFuture, try_join_all};
use futures::stream::BoxStream;
use futures::{FutureExt, StreamExt};
use parking_lot::Mutex;

use super::cut::{may_vary, spouts};
use super::orders::{Feed, Orders, Output, Packed, Report, Route, Source, Spout, Ticket, Unread, Work};
use super::{Event, Remote, Tasks, gauges};
use crate::error::{Error, Result};
use crate::physical::codec::Codec;
use crate::physical::operator::{Inlet, Operator, Supply};
use crate::physical::{Exec, operators};

/// How often a stage is submitted, or a block asked for, before the job fails.
pub const MOST_TRIES: usize = 8;

pub struct Stage {
    pub remote: Arc<Remote>,
    /// Its inlets hold the stages that it reads.
    plan: Exec,
    work: Work,
    /// For each task, its output and how many losses the run had had by then.
    outputs: Mutex<Vec<Option<(Output, usize)>>>,
    /// Its submissions, which keep its rows on the executors. Locked while one runs.
    submitted: tokio::sync::Mutex<Vec<BoxStream<'static, Event>>>,
}

pub fn given_up(cause: &str) -> Error {
    Error::run_time(format!("the cluster keeps losing the job's work: {cause}"))
}

impl Stage {
    /// The plan's leaves are inlets, numbered in order.
    pub async fn run(remote: &Arc<Remote>, plan: Exec, route: Route) -> Result<Arc<Self>> {
        let tasks = plan.output_partitioning().partition_count();
        let encoded = Codec::local(&remote.reports).encode(Arc::clone(&plan))?.into();
        let work = Work {
            plan: encoded,
            route,
            seed: RandomState::new().hash_one(()),
            may_vary: may_vary(&plan),
            reported_bytes: remote.embedded_bytes() / tasks.max(1) as u64,
        };
        let outputs = Mutex::new(std::iter::repeat_with(|| None).take(tasks).collect());
        let stage = Arc::new(Self { remote: Arc::clone(remote), plan, work, outputs, submitted: Default::default() });
        stage.make((0..tasks).collect(), false).await.map(|()| stage)
    }

    pub fn tasks(&self) -> usize {
        self.outputs.lock().len()
    }

    pub fn lanes(&self) -> Option<usize> {
        self.work.route.lanes()
    }

    /// For a stage that has run.
    pub fn output<T: Default>(&self, task: usize, part: impl FnOnce(&Output) -> T) -> T {
        self.outputs.lock()[task].as_ref().map(|(output, _)| part(output)).unwrap_or_default()
    }

    pub fn source(&self, task: usize) -> Source {
        self.output(task, |Output { shelf, summary, .. }| Source { shelf: shelf.clone(), copy: summary.copy.clone() })
    }

    /// Runs again those of these tasks whose rows are lost.
    pub fn remake(&self, wanted: BTreeSet<usize>) -> BoxFuture<'_, Result<()>> {
        self.make(wanted, true).boxed()
    }

    async fn make(&self, wanted: BTreeSet<usize>, has_been_read: bool) -> Result<()> {
        let (mut submitted, mut cause) = (self.submitted.lock().await, String::new());
        for tries in 0..=MOST_TRIES {
            let missing: Vec<_> = wanted.iter().copied().filter(|&task| self.lacks(task)).collect();
            if missing.is_empty() {
                return Ok(());
            } else if tries == MOST_TRIES {
                break;
            }
            let mut events = self.remote.cluster.submit(self.prepare(&missing).await?);
            loop {
                match events.next().await.unwrap_or_else(|| Event::Lost("the scheduler has gone".to_owned())) {
                    Event::Report(report) => self.note(postcard::from_bytes(&report)?, has_been_read, &mut cause)?,
                    Event::Gone(executor) => self.remote.losses.lock().push(Some(executor)),
                    Event::Finished => break submitted.push(events),
                    Event::Lost(why) => {
                        cause = why;
                        break self.remote.losses.lock().push(None);
                    }
                    Event::Failed(why) => return Err(Error::run_time(why)),
                }
            }
        }
        Err(given_up(&cause))
    }

    fn lacks(&self, task: usize) -> bool {
        self.outputs.lock()[task].as_ref().is_none_or(|(output, since)| {
            output.summary.copy.is_none()
                && output.rows.iter().any(|&rows| rows > 0)
                && self.remote.has_lost(&output.shelf, *since)
        })
    }

    fn note(&self, report: Report, has_been_read: bool, trouble: &mut String) -> Result<()> {
        match report {
            Report::Failed(diagnostic) => Err(Error(diagnostic)),
            Report::Unread(Unread { executor, cause }) => {
                *trouble = cause;
                self.remote.losses.lock().push(Some(executor));
                Ok(())
            }
            Report::Done { partition, output, readings, warnings } => {
                let (fingerprint, since) = (output.summary.fingerprint, self.remote.losses.lock().len());
                let earlier = self.outputs.lock()[partition].replace((output, since));
                match earlier {
                    // Only a task's first run counts.
                    None => {
                        gauges::add(&self.plan, readings).map(|()| self.remote.reports.expressions.extend(warnings))
                    }
                    Some((earlier, _)) if has_been_read && earlier.summary.fingerprint != fingerprint => {
                        self.remote.is_spoiled.store(true, Ordering::Relaxed);
                        Err(Error::run_time("an executor was lost, and its work gave other rows when it was redone"))
                    }
                    Some(_) => Ok(()),
                }
            }
        }
    }

    /// Has the stages below remake what these tasks read, and says where it all is.
    async fn prepare(&self, tasks: &[usize]) -> Result<Tasks> {
        let inlets =
            operators(&self.plan).filter_map(|it| if let Operator::Inlet(inlet) = it { Some(inlet) } else { None });
        let inlets: Vec<_> = inlets.collect();
        let mut readers = BTreeMap::<Spout, Vec<usize>>::new();
        for (place, &task) in tasks.iter().enumerate() {
            spouts(&self.plan, task).into_iter().for_each(|spout| readers.entry(spout).or_default().push(place));
        }
        let remade = inlets.iter().filter_map(|inlet| {
            let Some(Supply::Stage(shuffled)) = inlet.supply.as_deref() else { return None };
            let partitions = readers.range((inlet.number, 0)..(inlet.number + 1, 0)).map(|(spout, _)| spout.1);
            Some(shuffled.remake(partitions))
        });
        try_join_all(remade.collect::<Vec<_>>()).await?;

        let config = &self.remote.config;
        let mut orders = Orders {
            work: self.work.clone(),
            batch_rows: config.batch_rows,
            spill_bytes: config.spill_bytes,
            feeds: Vec::new(),
            sources: Vec::new(),
        };
        let mut places = HashMap::new();
        let mut tickets: Vec<_> = tasks.iter().map(|&partition| Ticket { partition, feeds: Vec::new() }).collect();
        for (spout, readers) in readers {
            let feeds = if let [only] = readers[..] { &mut tickets[only].feeds } else { &mut orders.feeds };
            let place_of = |stage: &Self, task: usize| {
                *places.entry((spout.0, task)).or_insert_with(|| {
                    orders.sources.push(stage.source(task));
                    orders.sources.len() - 1
                })
            };
            feeds.push((spout, feed(inlets[spout.0], spout.1, place_of)?));
        }
        let tickets = tickets.iter().map(postcard::to_stdvec).collect::<Result<_, _>>()?;
        Ok(Tasks { orders: postcard::to_stdvec(&orders)?, luggage: self.remote.luggage()?, tickets })
    }
}

/// `place_of` gives the place of a task's source in the orders.
fn feed(inlet: &Inlet, partition: usize, place_of: impl FnMut(&Stage, usize) -> usize) -> Result<Feed> {
    Ok(match inlet.supply.as_deref().ok_or_else(|| Error::bug("an inlet has no supply"))? {
        Supply::Splits(splits) => Feed::Splits(splits[partition].clone()),
        Supply::Rows(schema, rows) => Feed::Rows(Packed::of(schema, &rows[partition])?),
        Supply::Stage(shuffled) => Feed::Blocks(shuffled.blocks(partition, place_of)),
    })
}
