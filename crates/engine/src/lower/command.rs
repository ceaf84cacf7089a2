//! STREAM: one process for each partition, unless Pig would have had only one.

use std::sync::Arc;

use pigiron_data::Field;
use pigiron_plan::{Column, Command, Feed, Op, Pick, Plan};
use pigiron_storage::{Shape, Wanted};
use pigiron_udf::stream::Program;

use super::scan::scan_column;
use super::{Demand, Lowering, Stream};
use crate::error::Result;
use crate::physical::operator::{Operator, Pipe};

/// By default this is 32 MiB, which Pig gives to one task. Scripts count on that with `head`, `sort` and `wc`.
const SPLITS_FOR_ONE_PROCESS: u64 = 8;
const BYTES_PER_KEPT_ROW: u64 = 64;

impl Lowering<'_> {
    pub(super) fn command(
        &mut self,
        command: &Arc<Command>,
        picks: &[Pick],
        input: &Plan,
        demand: &Demand,
    ) -> Result<Stream> {
        let rows = self.lower(input, &Demand { columns: input.ids(), in_order: true })?;
        let rows = rows.project(input.columns().iter().map(Column::passed))?;
        let has_one_process = match command.feed {
            Feed::Whole => true,
            // A kept result is shared out with no regard for its groups.
            Feed::Groups if self.reads_kept(input) => true,
            _ => self.bytes_under(input)? <= SPLITS_FOR_ONE_PROCESS.saturating_mul(self.config.split_bytes),
        };
        let program = Program {
            line: command.line.clone(),
            environment: self.config.command_environment.clone(),
            input: command.input.file.clone(),
            output: command.output.file.clone(),
            side_outputs: command.side_outputs.clone(),
            ship: command.ship.clone(),
            cache: command.cache.clone(),
            logs: command.logs.clone(),
            side_folder: self.reports.side_files.folder(command)?,
            base: command.base.clone(),
            access: self.config.access.clone(),
            owner: self.config.packing.owner,
        };
        let rows = if has_one_process || !program.may_run_at_once() {
            Stream { in_order: true, ..rows }.gathered()
        } else {
            rows
        };

        let picks = picks.iter().filter(|pick| demand.wants(&pick.column));
        let columns: Vec<_> = picks.clone().map(|pick| pick.column.clone()).collect();
        let fields = rows.columns.iter().map(|column| Field::unnamed(column.ty.clone())).collect();
        let pipe = Pipe {
            program,
            encoder: command.input.format.clone(),
            shape: Shape { fields, is_ragged: command.is_ragged },
            decoder: command.output.format.clone(),
            wanted: Wanted {
                columns: picks.map(scan_column).collect(),
                zone: command.zone,
                batch_rows: self.config.batch_rows,
            },
            columns: columns.clone(),
            span: command.span,
            report: self.reports.new_scan(command.span),
        };
        let in_order = demand.in_order || command.feed == Feed::Whole;
        Stream::leaf(Operator::Pipe(Box::new(pipe)).on(rows.exec), columns, in_order, rows.is_large, self.reports)
    }

    fn reads_kept(&self, plan: &Plan) -> bool {
        match (&plan.op, plan.inputs.as_slice()) {
            (Op::Group(_), _) => false,
            (_, [input]) => self.reads_kept(input),
            _ => self.kept_under(plan).is_some(),
        }
    }

    fn bytes_under(&mut self, plan: &Plan) -> Result<u64> {
        match (&plan.op, self.kept_under(plan)) {
            (Op::Load { source, .. }, _) => Ok(self.inputs.files(source)?.iter().map(|file| file.size).sum()),
            (_, Some(kept)) => Ok(kept.rows as u64 * BYTES_PER_KEPT_ROW),
            _ => plan.inputs.iter().map(|input| self.bytes_under(input)).sum(),
        }
    }
}
