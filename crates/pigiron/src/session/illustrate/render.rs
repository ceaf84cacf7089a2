//! An illustration in; each statement with a table of its rows out.

use std::collections::HashMap;

use pigiron_illustrate::{Illustration, Measures, RowId, Step};
use pigiron_storage::redacted;
use pigiron_syntax::Sources;

use crate::table::{Line, Look, draw, harmless};

/// A FLATTEN can make many rows of one.
const MOST_ROWS: usize = 12;
const WIDEST_HEADING: usize = 120;

pub(super) fn text(Illustration { steps, measures }: &Illustration, sources: &Sources, look: Look) -> String {
    let mut dropped: HashMap<RowId, Vec<&str>> = HashMap::new();
    for (position, step) in steps.iter().enumerate() {
        let rows = step.behaviours.iter().flat_map(|behaviour| &behaviour.shown_by).filter(|row| row.step != position);
        rows.for_each(|&row| dropped.entry(row).or_default().push(step.alias.as_deref().unwrap_or(step.operator)));
    }
    let mut text = String::new();
    for (position, step) in steps.iter().enumerate() {
        let line = |row: usize| {
            let made_up = step.rows[row].made_up.then(|| "made up".to_owned());
            let droppers = dropped.get(&RowId { step: position, row });
            let fate = droppers.map(|steps| format!("dropped by {}", steps.join(", ")));
            let mark = made_up.into_iter().chain(fate).collect::<Vec<_>>().join("; ");
            Line::Row { values: step.rows[row].values.clone(), mark }
        };
        let mut lines: Vec<_> = (0..step.rows.len().min(MOST_ROWS)).map(line).collect();
        lines.extend((step.rows.len() > MOST_ROWS).then_some(Line::Gap));
        text += &format!("{}\n", look.bold(&heading(step, sources, look)));
        if !lines.is_empty() {
            text += &draw(step.schema.as_deref(), &lines, look).text;
        }
        text.extend(remarks(step).map(|remark| harmless(&redacted(&remark)) + "\n"));
        text.push('\n');
    }
    let Measures { realism, completeness, conciseness } = measures;
    text + &look.dim(&format!("realism {realism:.2}, completeness {completeness:.2}, conciseness {conciseness:.2}"))
        + "\n"
}

/// The statement on one line. Those of a SPLIT or a macro do not start with their step's alias, which is then added.
fn heading(step: &Step, sources: &Sources, look: Look) -> String {
    let statement = redacted(sources.text(step.span)).split_whitespace().collect::<Vec<_>>().join(" ");
    let starts_with =
        |alias: &str| statement.strip_prefix(alias).is_some_and(|rest| rest.trim_start().starts_with('='));
    let label = step.alias.as_deref().filter(|alias| !starts_with(alias)).map(|alias| format!("{alias}: "));
    let heading = harmless(&(label.unwrap_or_default() + statement.trim_end_matches(';')));
    console::truncate_str(&heading, look.width.unwrap_or(WIDEST_HEADING), "…").into_owned()
}

fn remarks(step: &Step) -> impl Iterator<Item = String> {
    let count = match step.rows.len() {
        0 => Some("No rows.".to_owned()),
        count => (count > MOST_ROWS).then(|| format!("{count} rows in all.")),
    };
    let missing = step.behaviours.iter().filter(|behaviour| behaviour.is_possible && behaviour.shown_by.is_empty());
    let missing = missing.map(|behaviour| format!("No example was found: {}.", behaviour.name));
    count.into_iter().chain(step.notes.iter().cloned()).chain(missing)
}
