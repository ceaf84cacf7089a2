//! DUMP and DESCRIBE: a relation in; its rows or its schema out.

use std::ops::ControlFlow;

use pigiron_data::Field;
use pigiron_engine::Run;
use pigiron_plan::RelationId;
use pigiron_storage::{Rows, Shape, encode_dump};
use pigiron_syntax::ast::{Name, Relation};

use super::Session;
use crate::Console;
use crate::status::{Result, storage_error};

/// Takes some rows, and says whether it wants more.
type Receive<'r, 's> = &'r mut dyn FnMut(&mut Console<'s>, Rows) -> Result<bool>;

impl<'s> Session<'s> {
    pub(super) fn dump(&mut self, relation: &Relation) -> Result<()> {
        if self.console.has_screen() && self.settings.dumps_tables() {
            return self.watched(|session| session.preview(relation));
        }
        let mut print = |console: &mut Console, Rows { shape, columns, count }: Rows| {
            let text = encode_dump(columns, &shape.types(), count, shape.is_ragged);
            let text = text.map_err(|error| storage_error(error, relation.span()))?;
            console.count_dumped(count as u64, text.len() as u64);
            console.print(&text)?;
            Ok(!console.rows.is_closed())
        };
        self.each_batch(relation, &mut print).map(drop)
    }

    /// Runs the pending STOREs, and computes the relation. Gives the shape of its rows.
    pub(super) fn each_batch(&mut self, relation: &Relation, receive: Receive<'_, 's>) -> Result<Shape> {
        self.bind_running_stores()?;
        let id = match self.scope.binder.relation(relation) {
            Ok(id) => id,
            Err(error) => return self.run_batch().and(Err(error.into())),
        };
        let relation = &self.scope.binder.dataflow()[id];
        let name = |position: usize| relation.schema.as_ref().and_then(|fields| fields[position].name.clone());
        let columns = relation.plan.columns().into_iter().enumerate();
        let fields = columns.map(|(position, column)| Field { name: name(position), ty: column.ty }).collect();
        let shape = Shape { fields, is_ragged: relation.schema.is_none() };
        self.run_batch_then(Some((id, &mut |session, run| session.hand_over(run, id, &shape, receive))))?;
        Ok(shape)
    }

    fn hand_over(&mut self, run: &mut Run, id: RelationId, shape: &Shape, receive: Receive<'_, 's>) -> Result<()> {
        self.check_not_spoiled(id).map_err(|error| self.explained(error))?;
        let mut goes_on = Ok(true);
        let fetched = run.check_inputs(id).and_then(|()| {
            run.fetch(id, &mut |columns, count| {
                // Rows with no fields come with a column that stands in for them.
                goes_on = receive(&mut self.console, Rows { shape, columns: &columns[..shape.fields.len()], count });
                if matches!(goes_on, Ok(true)) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })
        });
        fetched.map_err(|error| self.explained(error))?;
        goes_on.map(drop)
    }

    pub(super) fn describe(&mut self, relation: &Relation, nested: Option<&Name>) -> Result<()> {
        self.bind_running_stores()?;
        let line = self.scope.binder.describe(relation, nested)?;
        if self.only_checks { Ok(()) } else { self.console.print_line(&line) }
    }
}
