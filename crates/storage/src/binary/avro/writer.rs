//! Rows in, an Avro container out, under the script's schema or one made from the relation's.

use std::collections::HashSet;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;

use pigiron_data::{Failure, Field, Result, Value};
use serde_json::{Value as Json, json};

use super::container::{Codec, Header};
use super::schema::Schema;
use super::types::ToAvro;
use super::{AvroStorage, FieldSchema};
use crate::binary::{cannot_store, failure, known_schema, row_of};
use crate::storer::{Container, ContainerWriter, Encoding, Store};
use crate::{Compression, Rows, Shape};

const FORMAT: &str = "Avro";
const BLOCK_BYTES: usize = 64 << 10;

impl AvroStorage {
    fn output_schema(&self, relation: Option<&[Field]>) -> crate::Result<(String, Schema)> {
        let text = match &self.schema {
            Some(source) => source.text()?,
            None => {
                let definitions = self.definitions.as_ref().map(|source| source.text()).transpose()?;
                let made_up = self.made_up(known_schema(relation, "AvroStorage")?, &definitions.unwrap_or_default());
                made_up.map_err(|cause| cannot_store(FORMAT, cause))?.to_string()
            }
        };
        let schema = Schema::parse(&text)?;
        match (relation.map(<[Field]>::len), schema.members(schema.root).map_or(1, <[_]>::len)) {
            (Some(own), given) if own != given && own != 1 => {
                Err(cannot_store(FORMAT, format!("the relation has {own} fields, and the Avro schema {given}")))
            }
            _ => Ok((text, schema)),
        }
    }

    fn made_up(&self, fields: &[Field], definitions: &str) -> Result<Json> {
        let (flavour, is_nullable, replaces_colons) = (self.flavour, !self.has_no_nulls, self.replaces_colons);
        let mut maker = ToAvro { flavour, is_nullable, replaces_colons, record_names: HashSet::new() };
        let name = self.record_name.as_deref().unwrap_or("pig_output");
        let mut json = if self.fields.is_empty() { maker.row(name, fields)? } else { maker.record(name, fields)? };
        if let Some((record, namespace)) = json.as_object_mut().zip(self.namespace.as_ref()) {
            record.insert("namespace".into(), json!(namespace));
        }
        for (position, field) in &self.fields {
            let missing = || Failure::new(format!("the relation has no field ${position}"));
            let ty = &mut json["fields"].get_mut(*position).ok_or_else(missing)?["type"];
            *ty = match field {
                FieldSchema::NotNull => ty.get(1).unwrap_or(ty).clone(),
                FieldSchema::Text(text) => serde_json::from_str(text).unwrap_or_else(|_| json!(text)),
                FieldSchema::Defined(path) => {
                    let all = serde_json::from_str(definitions).unwrap_or_default();
                    let found = path.split('.').try_fold(&all, |within, name| definition(within, name));
                    found
                        .cloned()
                        .ok_or_else(|| Failure::new(format!("`data` or `schema_file` defines no `{path}`")))?
                }
            };
        }
        Ok(json)
    }
}

/// The type that has this name, or that a field with this name has.
fn definition<'a>(json: &'a Json, name: &str) -> Option<&'a Json> {
    match json {
        Json::Array(all) => all
            .iter()
            .find(|it| it["name"] == name)
            .or_else(|| all.iter().find(|it| definition(it, name).is_some()))
            .and_then(|it| definition(it, name)),
        Json::Object(_) if json["name"] == name => {
            Some(if matches!(json["type"].as_str(), Some("record" | "enum" | "fixed")) { json } else { &json["type"] })
        }
        Json::Object(parts) => {
            ["fields", "type", "items", "values"].iter().find_map(|key| definition(parts.get(*key)?, name))
        }
        _ => None,
    }
}

impl Store for AvroStorage {
    fn side_texts(&self) -> Vec<&crate::SideText> {
        self.schema_files()
    }

    fn encoding(&self) -> Encoding<'_> {
        Encoding::Container(self)
    }

    fn check(&self, schema: Option<&[Field]>) -> crate::Result<()> {
        self.output_schema(schema).map(drop)
    }

    fn codec_setting(&self) -> Option<&'static str> {
        Some("avro.output.codec")
    }
}

impl Container for AvroStorage {
    fn extension(&self, _: Compression) -> String {
        ".avro".into()
    }

    fn writer(&self, shape: &Shape, compression: Compression, file: File) -> crate::Result<Box<dyn ContainerWriter>> {
        let codec = match compression {
            Compression::None => Codec::Null,
            Compression::Gzip | Compression::Deflate => Codec::Deflate,
            Compression::Bzip2 => Codec::Bzip2,
            Compression::Snappy => Codec::Snappy,
            Compression::Zstd => Codec::Zstandard,
        };
        let ((text, schema), random) = (self.output_schema(shape.schema())?, RandomState::new());
        let header = Header { schema: text, codec, marker: std::array::from_fn(|at| random.hash_one(at) as u8) };
        let mut unwritten = Vec::new();
        header.write(&mut unwritten)?;
        Ok(Box::new(Writer { file, header, schema, unwritten, block: Vec::new(), count: 0 }))
    }
}

struct Writer {
    file: File,
    header: Header,
    schema: Schema,
    unwritten: Vec<u8>,
    block: Vec<u8>,
    count: usize,
}

impl Writer {
    fn add(&mut self, row: Value) -> Result<()> {
        let (schema, start) = (&self.schema, self.block.len());
        // A row that is one tuple may stand for the record itself.
        if let Err(cause) = schema.encode(schema.root, &row, &mut self.block) {
            let Value::Tuple(fields) = &row else { return Err(cause) };
            let [only @ Value::Tuple(_)] = fields.as_slice() else { return Err(cause) };
            self.block.truncate(start);
            schema.encode(schema.root, only, &mut self.block)?;
        }
        self.count += 1;
        if self.block.len() >= BLOCK_BYTES { self.end_block() } else { Ok(()) }
    }

    fn end_block(&mut self) -> Result<()> {
        if self.count > 0 {
            self.header.write_block(
                std::mem::take(&mut self.count),
                self.block.drain(..).as_slice(),
                &mut self.unwritten,
            )?;
        }
        self.file.write_all(self.unwritten.drain(..).as_slice()).map_err(failure)
    }
}

impl ContainerWriter for Writer {
    fn write(&mut self, rows: Rows) -> crate::Result<()> {
        (0..rows.count).try_for_each(|row| self.add(row_of(rows, row))).map_err(|cause| cannot_store(FORMAT, cause))
    }

    fn finish(mut self: Box<Self>) -> crate::Result<()> {
        self.end_block().map_err(|cause| cannot_store(FORMAT, cause))
    }
}
