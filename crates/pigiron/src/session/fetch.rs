//! An alias in, its rows out as Arrow batches.

use std::ops::ControlFlow;
use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::datatypes::{self, Schema, SchemaRef};
use pigiron_data::{Failure, Field, Value};
use pigiron_storage::{Rows, Shape, to_arrow};
use pigiron_syntax::ast::{Name, Relation};
use pigiron_syntax::{Diagnostic, Span};

use super::Session;
use crate::Error;

/// All the rows of a relation.
#[derive(Clone, Debug)]
pub struct Table {
    shape: Shape,
    batches: Vec<RecordBatch>,
}

impl Table {
    /// Pig's schema, if the relation has one. If it has none, the one Arrow column is a list of each row's fields.
    pub fn fields(&self) -> Option<&[Field]> {
        self.shape.schema()
    }

    /// A field with no name is called by its position, such as `$0`.
    pub fn schema(&self) -> SchemaRef {
        schema_of(&self.shape)
    }

    /// In Pig's own layout, which holds every value exactly and is what functions work on.
    pub fn batches(&self) -> &[RecordBatch] {
        &self.batches
    }

    /// The batches with the types that other Arrow programs expect, which are those of ParquetStorer: named structs,
    /// maps, timestamps and decimals. Fails if the relation, or a tuple in it, has no schema.
    pub fn export(&self) -> Result<Vec<RecordBatch>, Failure> {
        let export = |rows: &RecordBatch| to_arrow(&self.shape.fields, rows.columns().to_vec(), rows.num_rows());
        self.batches.iter().map(export).collect()
    }

    /// The fields of each row.
    pub fn rows(&self) -> impl Iterator<Item = Vec<Value>> {
        let shape = &self.shape;
        self.batches
            .iter()
            .flat_map(move |rows| rows_of(Rows { shape, columns: rows.columns(), count: rows.num_rows() }))
    }
}

impl Session<'_> {
    /// Computes a relation, as DUMP does.
    pub fn fetch(&mut self, alias: &str) -> Result<Table, Error> {
        let mut batches = Vec::new();
        let shape = self.fetch_shaped(alias, |batch| {
            batches.push(batch);
            ControlFlow::Continue(())
        })?;
        Ok(Table { shape, batches })
    }

    /// Like [`Self::fetch`], but hands over each batch as it comes, in order, until `receive` has had enough.
    pub fn fetch_each(
        &mut self,
        alias: &str,
        receive: impl FnMut(RecordBatch) -> ControlFlow<()> + Send,
    ) -> Result<(), Error> {
        self.fetch_shaped(alias, receive).map(drop)
    }

    fn fetch_shaped(
        &mut self,
        alias: &str,
        mut receive: impl FnMut(RecordBatch) -> ControlFlow<()> + Send,
    ) -> Result<Shape, Error> {
        let (relation, mut shape) = (Relation::Alias(Name::new(alias.to_owned(), Span::default())), Shape::of(None));
        let status = self.start(|session| {
            let fetched = session.each_batch(&relation, &mut |_, Rows { shape, columns, count }| {
                let options = RecordBatchOptions::new().with_row_count(Some(count));
                let batch = RecordBatch::try_new_with_options(schema_of(shape), columns.to_vec(), &options);
                Ok(receive(batch.map_err(|cause| Diagnostic::bug(Span::default(), cause.to_string()))?).is_continue())
            });
            session.conclude(fetched.map(|fetched| shape = fetched))
        });
        self.checked(status).map(|()| shape)
    }
}

fn schema_of(shape: &Shape) -> SchemaRef {
    let column = |(position, field): (usize, &Field)| {
        let unnamed = || if shape.is_ragged { "*".to_owned() } else { format!("${position}") };
        datatypes::Field::new(field.name.clone().unwrap_or_else(unnamed), field.ty.arrow(), true)
    };
    Arc::new(Schema::new(shape.fields.iter().enumerate().map(column).collect::<Vec<_>>()))
}

pub(super) fn rows_of(Rows { shape, columns, count }: Rows<'_>) -> impl Iterator<Item = Vec<Value>> {
    (0..count).map(move |row| {
        let mut values = shape.fields.iter().zip(columns).map(|(field, column)| Value::at(column, &field.ty, row));
        match shape.is_ragged.then(|| values.next()).flatten() {
            Some(Value::Tuple(fields)) => fields,
            _ => values.collect(),
        }
    })
}
