//! The blocks of a task's range in, the fields that the scan uses out.

use std::sync::Arc;

use bytes::{Buf, Bytes};
use pigiron_data::{ColumnBuilder, Failure, Field, Result, Type, Value};

use super::container::Blocks;
use super::schema::{Id, Node, Schema};
use super::types::pig_fields;
use super::{AvroStorage, decode, schema_of};
use crate::binary::cursor::Cursor;
use crate::binary::{files_for_schema, names};
use crate::loader::Load;
use crate::scan::typed::{Spots, TypedRows, TypedValues};
use crate::{Batches, Error, InputFile, Place, Spot, StoredSchema, Task};

impl AvroStorage {
    /// The schema that all files are read as: the script's, or else that of the `first` file.
    fn reader_schema(&self, first: Option<&InputFile>) -> crate::Result<Option<Arc<Schema>>> {
        let mut known = self.reader.lock();
        if known.is_none() {
            let schema = match (self.schema.as_ref().filter(|_| self.reads_schema), first) {
                (Some(source), _) => Some(Schema::parse(&source.text()?)?),
                (_, Some(first)) if !self.merges_schemas && !self.ignores_bad_files => Some(schema_of(first)?),
                _ => None,
            };
            *known = schema.map(Arc::new);
        }
        Ok(known.clone())
    }
}

impl Load for AvroStorage {
    fn side_texts(&self) -> Vec<&crate::SideText> {
        self.schema_files()
    }

    fn schema(&self, place: &Place, declared: Option<&[Field]>) -> crate::Result<Option<StoredSchema>> {
        let stored = |fields| Some(StoredSchema { fields, path: None });
        if let Some(source) = self.schema.as_ref().filter(|_| self.reads_schema) {
            return Ok(stored(pig_fields(&Schema::parse(&source.text()?)?, self.flavour)?));
        }
        let files = files_for_schema(place, declared)?;
        let schemas = files.iter().map(schema_of).filter(|schema| schema.is_ok() || !self.ignores_bad_files);
        let mut fields = Vec::new();
        for schema in schemas.take(if self.merges_schemas { usize::MAX } else { 1 }) {
            names::merge(&mut fields, &pig_fields(&schema?, self.flavour)?);
        }
        Ok(stored(fields).filter(|schema| !schema.fields.is_empty()))
    }

    fn untyped(&self) -> Type {
        Type::Any
    }

    fn is_splittable(&self, _: &InputFile) -> bool {
        true
    }

    fn open(&self, task: Task) -> crate::Result<Batches> {
        let (reader, file) = (self.reader_schema(task.scan.first_file.as_ref())?, task.reader()?);
        let opened =
            Blocks::open(&file, task.range.clone()).and_then(|blocks| Records::new(self, &task, blocks, reader));
        let (mut records, ignores, owner) = (Some(opened), self.ignores_bad_files, task.clone());
        Ok(task.scan_typed(std::iter::from_fn(move || {
            match records.take()?.and_then(|mut open| Ok((open.next_rows()?, open))) {
                Ok((rows, open)) => {
                    records = Some(Ok(open));
                    rows.map(Ok)
                }
                Err(cause) if ignores => {
                    let fate = "began a damaged part of a file, which `ignore_bad_files` skips";
                    owner.lose_records(fate, 1, Spot::Unknown, cause.message.as_bytes());
                    None
                }
                Err(cause) => Some(Err(Error::corrupt(&owner.file, cause))),
            }
        })))
    }
}

/// A field of the LOAD that the scan uses.
struct Wanted {
    position: usize,
    /// What it is built as, and what the LOAD calls the fields inside it.
    ty: Type,
    like: Type,
    /// Its type in the reader's schema, if its values need resolving to that.
    resolved: Option<Id>,
    /// For a field that the file lacks.
    default: Option<Value>,
}

struct Records {
    blocks: Blocks,
    written: Schema,
    reader: Option<Arc<Schema>>,
    /// Each field of the file, with its place in `wanted`.
    fields: Vec<(Id, Option<usize>)>,
    wanted: Vec<Wanted>,
    width: usize,
    batch_rows: usize,
    /// What is left of the current block.
    block: (usize, Bytes),
}

impl Records {
    fn new(options: &AvroStorage, task: &Task, blocks: Blocks, reader: Option<Arc<Schema>>) -> Result<Self> {
        let (scan, written) = (&task.scan, Schema::parse(&blocks.header.schema)?);
        let own = pig_fields(&written, options.flavour)?;
        let (stored, members) = (scan.stored.as_ref().unwrap_or(&own), written.members(written.root));
        let mut fields: Vec<_> =
            members.map_or(vec![(written.root, None)], |members| members.iter().map(|it| (it.ty, None)).collect());
        let is_used =
            |&(at, _): &(usize, _)| scan.columns.iter().any(|column| column.position.is_none_or(|it| it == at));
        let mut wanted = Vec::new();
        for (position, field) in stored.iter().enumerate().filter(is_used) {
            let member = reader.as_ref().and_then(|reader| Some((reader, reader.members(reader.root)?.get(position)?)));
            let place = match (member, members) {
                (Some((_, member)), Some(members)) => member.place_in(members),
                _ => own.iter().position(|own| own.name == field.name || (members.is_none() && stored.len() == 1)),
            };
            let (mut ty, like, mut resolved, mut default) = (field.ty.clone(), field.ty.clone(), None, None);
            match place.filter(|&at| fields[at].1.is_none()) {
                Some(at) => {
                    names::check_fits(&own[at], &like)?;
                    fields[at].1 = Some(wanted.len());
                    resolved = member.map(|(_, member)| member.ty).filter(|_| own[at].ty != like);
                    ty = if resolved.is_some() { Type::Any } else { own[at].ty.clone() };
                }
                None => default = Some(member.map(|(reader, member)| reader.default_of(member)).unwrap_or_default()),
            }
            wanted.push(Wanted { position, ty, like, resolved, default });
        }
        let (width, batch_rows) = (stored.len(), scan.batch_rows.max(1));
        Ok(Self { blocks, written, reader, fields, wanted, width, batch_rows, block: (0, Bytes::new()) })
    }

    fn next_rows(&mut self) -> Result<Option<TypedRows>> {
        let mut columns: Vec<_> = self.wanted.iter().map(|field| ColumnBuilder::new(&field.ty)).collect();
        let mut count = 0;
        while count < self.batch_rows {
            if self.block.0 == 0 {
                if !self.block.1.is_empty() {
                    return Err(Failure::new("a block is longer than its records"));
                }
                let Some(block) = self.blocks.next()? else { break };
                self.block = block;
            }
            let (records, mut input) = (self.block.0.min(self.batch_rows - count), Cursor::new(&self.block.1));
            (0..records).try_for_each(|_| self.read_record(&mut input, &mut columns))?;
            let length = self.block.1.len() - input.rest.len();
            self.block.1.advance(length);
            (self.block.0, count) = (self.block.0 - records, count + records);
        }
        let mut fields = vec![None; self.width];
        for (field, mut column) in self.wanted.iter().zip(columns) {
            field
                .default
                .iter()
                .flat_map(|value| std::iter::repeat_n(value, count))
                .for_each(|value| column.push(value));
            fields[field.position] = Some(names::aligned(column.finish()?, field.ty.clone(), &field.like)?);
        }
        Ok((count > 0).then_some(TypedRows { count, values: TypedValues::Fields(fields), spots: Spots::Unknown }))
    }

    fn read_record(&self, input: &mut Cursor, columns: &mut [ColumnBuilder]) -> Result<()> {
        let schema = &self.written;
        // A record that may be null is a row of nulls when it is.
        let is_null = schema.members(schema.root).is_some() && *schema.branch(schema.root, input)? == Node::Null;
        for &(id, place) in &self.fields {
            let node = if is_null { &Node::Null } else { schema.branch(id, input)? };
            let Some(place) = place else {
                schema.decode(node, input, false, 0)?;
                continue;
            };
            let (field, column) = (&self.wanted[place], &mut columns[place]);
            match (node, field.resolved.zip(self.reader.as_deref())) {
                (Node::String | Node::Bytes, _) if field.ty != Type::Any => column.push_bytes(decode::bytes(input)?),
                (_, Some((own, reader))) => {
                    column.push(&reader.resolve(own, schema.decode(node, input, true, 0)?, schema, id))
                }
                _ => column.push(&schema.decode(node, input, true, 0)?),
            }
        }
        Ok(())
    }
}
