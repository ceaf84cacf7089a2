//! The trace of the examples in; an [`Illustration`] out, with its notes and its measures.

use pigiron_data::Value;
use pigiron_plan::Op;
use pigiron_syntax::Diagnostic;

use crate::files::Files;
use crate::goal::Goal;
use crate::never::is_always_empty;
use crate::script::{Node, Script};
use crate::trace::{MOST_ROWS, Trace};
use crate::{Behaviour, Illustration, Measures, Row, Step};

pub(crate) fn present(script: &Script, trace: &Trace, sample: &Trace, files: &Files) -> Illustration {
    let mut steps: Vec<Step> = Vec::new();
    for (step, node) in script.nodes.iter().enumerate() {
        let behaviour = |&goal: &Goal| Behaviour {
            name: goal.name(script, node),
            shown_by: goal.witnesses(node, step, &trace.tables),
            is_possible: !node.impossible.contains(&goal),
        };
        let scalars = node.scalars.iter().filter(|scalar| !node.inputs.contains(scalar));
        steps.push(Step {
            relation: node.relation,
            alias: node.plan.origin.0.alias.as_deref().map(str::to_owned),
            operator: node.operator,
            span: node.plan.origin.0.span,
            schema: node.schema.clone(),
            inputs: node.inputs.iter().chain(scalars).copied().collect(),
            rows: rows(node, step, trace, &steps),
            behaviours: node.goals.iter().map(behaviour).collect(),
            notes: [proofs(script, node), troubles(step, trace, sample, files)].concat(),
        });
    }
    Illustration { measures: measures(&steps, trace), steps }
}

fn rows(node: &Node, step: usize, trace: &Trace, earlier: &[Step]) -> Vec<Row> {
    let table = &trace[step];
    let whole_inputs = node.inputs.iter().filter(|_| node.is_opaque()).chain(&node.scalars);
    let of_every_row: Vec<_> = whole_inputs.flat_map(|&input| trace[input].ids(input)).collect();
    let row = |(row, values): (usize, &Vec<Value>)| {
        let mut parents = [&table.parents[row][..], &of_every_row].concat();
        parents.sort_unstable();
        parents.dedup();
        let inherits = || parents.iter().any(|parent| earlier[parent.step].rows[parent.row].made_up);
        let values = match (&node.schema, values.as_slice()) {
            (None, [Value::Tuple(fields)]) => fields.clone(),
            _ => values.clone(),
        };
        Row { values, made_up: table.made_up.get(row).copied().unwrap_or_else(inherits), parents }
    };
    table.rows.iter().enumerate().map(row).collect()
}

/// Why some behaviour is impossible.
fn proofs(script: &Script, node: &Node) -> Vec<String> {
    let Some(goal) = node.impossible.first() else { return Vec::new() };
    let empty = node.inputs.iter().map(|&input| &script[input]).find(|input| is_always_empty(input));
    vec![match (empty, goal, &node.core().op) {
        (Some(input), ..) => match &input.plan.origin.0.alias {
            Some(alias) => format!("`{alias}` is always empty."),
            None => "An input is always empty.".to_owned(),
        },
        (None, _, Op::Limit(_)) => "No row can ever pass: the limit is 0.".to_owned(),
        (None, Goal::Row, _) => {
            "No row can ever pass: the condition cannot be true of any row that gets here.".to_owned()
        }
        (None, ..) => "Every row passes: the condition is true of any row that gets here.".to_owned(),
    }]
}

/// What went wrong with the files, the examples, or the rows that the examples were chosen from.
fn troubles(step: usize, trace: &Trace, sample: &Trace, files: &Files) -> Vec<String> {
    let (table, head) = (&trace[step], files.heads.get(&step));
    let say = |start: &str, what: &Diagnostic| format!("{start}: {}.", what.message().trim_end_matches('.'));
    let mut notes = Vec::new();
    if let Some(head) = head {
        notes.extend(head.failure.iter().map(|failure| say("The input cannot be read", failure)));
        notes.extend((head.failure.is_none() && head.rows.is_empty()).then(|| "The input is empty.".to_owned()));
        notes.extend(head.warnings.iter().map(|warning| say("Among the first rows", warning)));
        let gave_up = !head.is_searched_whole() && table.made_up.contains(&true);
        notes.extend(gave_up.then(|| "Only the start of the input was searched for real rows.".to_owned()));
    }
    match (&table.failure, &sample[step].failure) {
        (Some(failure), _) => notes.push(say("This step fails", failure)),
        (None, Some(failure)) => notes.push(say("This step fails on some real rows", failure)),
        (None, None) => {}
    }
    notes.extend(table.warnings.iter().map(|warning| say("Warning", warning)));
    notes.extend((table.rows.len() == MOST_ROWS).then(|| format!("Only the first {MOST_ROWS} rows are followed.")));
    notes
}

fn measures(steps: &[Step], trace: &Trace) -> Measures {
    let share = |part: usize, whole: usize| if whole == 0 { 1.0 } else { part as f64 / whole as f64 };
    let rows = || steps.iter().flat_map(|step| &step.rows);
    let possible = || steps.iter().flat_map(|step| &step.behaviours).filter(|behaviour| behaviour.is_possible);
    Measures {
        realism: share(rows().filter(|row| !row.made_up).count(), rows().count()),
        completeness: share(possible().filter(|behaviour| !behaviour.shown_by.is_empty()).count(), possible().count()),
        conciseness: trace.conciseness(),
    }
}
