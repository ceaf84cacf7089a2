//! One JSON object on each line: `JsonLoader`, `JsonStorage`, and elephant-bird's `JsonLoader`.
//!
//! [`tokens`] finds the structure of a block with vector instructions, and [`columns`] converts only the members that
//! are used, for only the rows that are alive. [`shape`] infers a schema, and which key each field means.

mod columns;
pub(super) mod elephant_bird;
mod shape;
mod store;
#[cfg(test)]
mod tests;
mod tokens;

use std::sync::Arc;

use pigiron_data::Field;
use sonic_rs::JsonValueTrait;

use self::columns::Objects;
use self::shape::Object;
use super::Format;
use super::per_file::PerFile;
use crate::format::not_text;
use crate::loader::Load;
use crate::scan::blocks::{Blocks, lines};
use crate::scan::simd::Instructions;
use crate::schema_file::{self, SCHEMA_FILE};
use crate::{Batches, Error, InputFile, Place, Result, Scan, ScanReport, StoredSchema, Task};

pub(super) const LOADER: Format = Format {
    classes: &["org.apache.pig.builtin.JsonLoader"],
    loader: Some(|args| match args {
        [] | [_] => Ok(Arc::new(JsonLoader { written: args.first().cloned(), samples: PerFile::default() })),
        _ => Err(Error::Invalid("JsonLoader takes at most one argument: a schema".into())),
    }),
    storer: None,
};

pub(super) const STORER: Format = Format {
    classes: &["org.apache.pig.builtin.JsonStorage"],
    loader: None,
    storer: Some(|args| match args {
        [] => Ok(Arc::new(store::JsonStorage)),
        _ => Err(Error::Invalid("JsonStorage takes no arguments".into())),
    }),
};

const SAMPLE_BYTES: usize = 256 << 10;

#[derive(Debug)]
struct JsonLoader {
    written: Option<String>,
    samples: PerFile<Object>,
}

impl JsonLoader {
    fn sample(&self, file: &InputFile) -> Result<Arc<Object>> {
        self.samples.get(file, || {
            let (mut object, Some(blocks)) = (Object::default(), Blocks::sample(file, SAMPLE_BYTES)?) else {
                return Ok(Object::default());
            };
            let values = lines(blocks.current().text()).filter_map(pigiron_functions::json::parse);
            values.filter(|json| json.is_object()).for_each(|json| object.add(&json, 0));
            Ok(object)
        })
    }

    /// The scan's fields, named by their keys.
    fn keyed(&self, scan: &Scan, file: &InputFile, advice: &mut Vec<String>) -> Result<Vec<Field>> {
        let fields = scan.stored.as_ref().or(scan.schema.as_ref()).map_or(&[][..], Vec::as_slice);
        Ok(self.sample(scan.first_file.as_ref().unwrap_or(file))?.keyed(fields, advice))
    }
}

impl Load for JsonLoader {
    fn written_schema(&self) -> Option<&str> {
        self.written.as_deref()
    }

    fn schema(&self, place: &Place, declared: Option<&[Field]>) -> Result<Option<StoredSchema>> {
        if let Some(file) = place.side_file(SCHEMA_FILE)? {
            return schema_file::read(&file).map(Some);
        }
        if declared.is_some() {
            return Ok(None);
        }
        match InputFile::first_of(&place.files()?).map(|file| self.sample(file)).transpose()?.map(|it| it.fields()) {
            Some(fields) if !fields.is_empty() => Ok(Some(StoredSchema { fields, path: None })),
            _ => Err(Error::Invalid(format!(
                "no line at the start of {place} is a JSON object to infer a schema from; JsonLoader reads one object \
                 from each line, and `jq -c '.[]'` turns an array into such lines"
            ))),
        }
    }

    fn check(&self, scan: &Scan, file: &InputFile, report: &ScanReport) -> Result<()> {
        let (file, mut findings) = (scan.first_file.as_ref().unwrap_or(file), Vec::new());
        self.keyed(scan, file, &mut findings)?;
        findings.into_iter().for_each(|finding| report.advise(format!("in {}, {finding}", file.path)));
        not_text::advise(file, report).map(drop)
    }

    fn open(&self, task: Task) -> Result<Batches> {
        let fields = self.keyed(&task.scan, &task.file, &mut Vec::new())?;
        // Pig needs a schema, so where none is given there is no rule of Pig's to keep.
        let is_inferred = self.written.is_none() && task.scan.stored.is_some();
        let objects = Objects::new(task.clone(), task.blocks()?, fields, is_inferred, Instructions::best());
        Ok(task.scan_text(objects))
    }
}
