//! A Java `LoadFunc` as a loader. Each split that its `InputFormat` gives is a piece for one worker to read.

use std::collections::HashMap;

use parking_lot::Mutex;
use pigiron_data::{Failure, Field, Type, Value};
use pigiron_storage::{Batches, InputFile, Load, Place, Result, Scan, StoredSchema, Task};
use serde::{Deserialize, Serialize};

use super::reading::OpenInput;
use super::{Code, described};
use crate::Message;
use crate::wire::schema;

/// What a split that is no part of a file is taken to weigh at least: enough for a core of its own.
const UNKNOWN_SPLIT_BYTES: u64 = 32 << 20;

/// The positions that the class is asked for. With none, it gives whole rows.
type Pushed = Option<Vec<usize>>;

#[derive(Debug)]
pub(super) struct JavaLoader {
    code: Code,
    /// What the class's front end has left for its tasks, for each place and each list of pushed positions.
    plans: Mutex<HashMap<(Origin, Pushed), Value>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Origin {
    folder: String,
    location: String,
}

/// An input file's description.
#[derive(Serialize, Deserialize)]
struct Split {
    origin: Origin,
    /// A `PigSplit`, as it writes itself.
    bytes: Vec<u8>,
    is_from_start: bool,
}

impl Origin {
    fn of(place: &Place) -> Self {
        Self { folder: place.base.clone(), location: place.location.clone() }
    }
}

impl JavaLoader {
    pub fn new(code: Code) -> Self {
        Self { code, plans: Mutex::default() }
    }

    fn request(&self, op: &str, origin: &Origin, declared: Option<&[Field]>) -> Message {
        let request = self.code.request(op).with("declared", described(declared));
        request.with("folder", origin.folder.as_str()).with("location", origin.location.as_str())
    }

    fn plan(&self, origin: Origin, scan: &Scan) -> Result<Value> {
        let (mut plans, key) = (self.plans.lock(), (origin, pushed_positions(scan)));
        if let Some(plan) = plans.get(&key) {
            return Ok(plan.clone());
        }
        let pushed = key.1.as_ref().map(|positions| positions.iter().map(|&at| at as i64).collect::<Vec<_>>());
        let reply = self.code.ask(&self.request("load.plan", &key.0, scan.schema.as_deref()).with("pushed", pushed))?;
        Ok(plans.entry(key).or_insert(reply.get("plan").clone()).clone())
    }
}

/// The positions that the scan reads, in order, if Pig would tell the class of them: when they are not all.
fn pushed_positions(scan: &Scan) -> Pushed {
    let mut positions: Vec<usize> = scan.columns.iter().map(|column| column.position).collect::<Option<_>>()?;
    positions.sort_unstable();
    positions.dedup();
    (positions.len() < scan.schema.as_ref()?.len()).then_some(positions)
}

impl Load for JavaLoader {
    fn schema(&self, place: &Place, declared: Option<&[Field]>) -> Result<Option<StoredSchema>> {
        let reply = self.code.ask(&self.request("load.describe", &Origin::of(place), declared))?;
        let fields = reply.items("schema").iter().map(schema::from_value).collect::<Result<Vec<_>, _>>()?;
        Ok((!fields.is_empty()).then_some(StoredSchema { fields, path: None }))
    }

    fn untyped(&self) -> Type {
        Type::Any
    }

    fn may_be_sampled(&self) -> bool {
        false
    }

    fn files(&self, place: &Place, declared: Option<&[Field]>) -> Result<Vec<InputFile>> {
        let origin = Origin::of(place);
        let piece = |split: Message| {
            let Value::ByteArray(bytes) = split.get("split").clone() else {
                return Err(self.code.failed("", "the worker's answer has no split"));
            };
            let (size, is_from_start) = (split.long("size").unwrap_or(0).max(0) as u64, split.long("start") == Some(0));
            let description = postcard::to_stdvec(&Split { origin: origin.clone(), bytes, is_from_start });
            let (name, size) = match split.text("file") {
                Some(file) => (file, size),
                None => (place.location.as_str(), size.clamp(UNKNOWN_SPLIT_BYTES, u32::MAX.into())),
            };
            Ok(InputFile::piece(name.to_owned(), size, description.map_err(not_described)?.into()))
        };
        let reply = self.code.ask(&self.request("load.split", &origin, declared))?;
        let mut pieces = reply.items("splits").iter().map(Message::nested).map(piece).collect::<Result<Vec<_>>>()?;
        // Hadoop lists a local folder in no order, which would shuffle the parts of a sorted output.
        pieces.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(pieces)
    }

    fn open(&self, task: Task) -> Result<Batches> {
        let description = task.file.description.as_deref().unwrap_or_default();
        let Split { origin, bytes, is_from_start } = postcard::from_bytes(description).map_err(not_described)?;
        let request = self.code.request("load.open").with("plan", self.plan(origin, &task.scan)?);
        let input = OpenInput::open(&self.code, &task, request.with("split", Value::ByteArray(bytes)), is_from_start)?;
        Ok(task.scan_typed(input))
    }
}

fn not_described(cause: postcard::Error) -> Failure {
    Failure::new(format!("internal error: a split is not well described: {cause}"))
}
