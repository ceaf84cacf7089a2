//! STREAM: a command and a relation in, the fields of the command's output out.

use pigiron_data::Type;
use pigiron_plan::{Channel, Command, Dataflow, Feed, Op, Plan};
use pigiron_syntax::ast::{self, StreamHandle, StreamTarget, Through};
use pigiron_syntax::{Diagnostic, Result, command_words};

use crate::Catalog;
use crate::context::Context;
use crate::row::{Row, Rows};
use crate::types::declared_fields;

const DEFAULT_FORMAT: &str = "PigStreaming";

pub(super) fn stream(
    context: &Context<'_>,
    input: Rows,
    through: &Through,
    schema: Option<&ast::Schema>,
    catalog: &mut dyn Catalog,
) -> Result<Rows> {
    let binder = context.binder;
    let (written, span) = match through {
        Through::Command(line) => (&ast::StreamCommand::new(line.clone()), line.span),
        Through::Defined(name) => (binder.definitions.command(name)?, name.span),
    };
    let words = command_words(&written.command)?;
    if words.is_empty() {
        return Err(Diagnostic::invalid(written.command.span, "the command is empty"));
    }
    // As in Pig, only the first of each kind carries rows.
    let channel = |handles: &[StreamHandle], wrong: StreamTarget| {
        let handle = handles.first();
        if let Some(handle) = handle.filter(|handle| handle.target.value == wrong) {
            let message = "a command's INPUT is `stdin` or a file, and its OUTPUT is `stdout` or a file";
            return Err(Diagnostic::invalid(handle.target.span, message));
        }
        let using = handle.and_then(|handle| handle.using.as_ref());
        Ok(Channel {
            file: handle.and_then(file_of),
            format: binder.format(using, Some(DEFAULT_FORMAT), span, catalog)?,
        })
    };
    let paths = |paths: &[ast::Text]| paths.iter().map(|path| path.value.clone()).collect();
    let logged = written.stderr_limit.map_or(usize::MAX, |limit| limit as usize);
    let command = Command {
        line: words.join(" "),
        input: channel(&written.inputs, StreamTarget::Stdout)?,
        output: channel(&written.outputs, StreamTarget::Stdin)?,
        side_outputs: written.outputs.iter().skip(1).filter_map(file_of).collect(),
        ship: paths(&written.ship),
        cache: paths(&written.cache),
        logs: written.stderr.as_ref().map(|folder| (folder.value.clone(), logged)),
        feed: if input.part_files.count == Some(1) { Feed::Whole } else { feed_of(&input.plan, binder.dataflow()) },
        is_ragged: input.row.schema.is_none(),
        base: binder.settings.base.clone(),
        zone: binder.settings.zone,
        span,
    };
    catalog.command(&command)?;

    let untyped = catalog.untyped(&command.output.format);
    let fields = schema.map(|schema| declared_fields(&schema.value, &untyped)).transpose()?;
    let tuple = fields.filter(|fields| !fields.is_empty()).map_or(Type::open_tuple(untyped), Type::tuple);
    let (row, picks) = Row::unpack(context.origin.alias.as_deref().unwrap_or_default(), &tuple);
    Ok(Rows { row, ..input.then(Op::Stream { command: command.into(), picks }) })
}

fn file_of(handle: &StreamHandle) -> Option<String> {
    if let StreamTarget::File(name) = &handle.target.value { Some(name.clone()) } else { None }
}

/// Pig runs the command in the task that makes its input, so the nearest step that shuffles rows decides.
fn feed_of<'a>(mut plan: &'a Plan, dataflow: &'a Dataflow) -> Feed {
    loop {
        plan = match &plan.op {
            Op::Use { relation, .. } => &dataflow[*relation].plan,
            Op::Project(_) | Op::Filter(_) | Op::Flatten { .. } => &plan.inputs[0],
            Op::Stream { command, .. } => return command.feed,
            Op::Group(_) => return Feed::Groups,
            Op::Sort(_) | Op::Rank { .. } | Op::Limit(_) => return Feed::Whole,
            _ => return Feed::Shares,
        };
    }
}
