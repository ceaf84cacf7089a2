//! What ILLUSTRATE has found in, its page out.

use pigiron_illustrate::{self as illustrate, Illustration, Measures};
use pigiron_syntax::Sources;

use super::{Behaviour, Page, Row, RowId, Step};

pub(crate) fn of_illustration(illustration: &Illustration, sources: &Sources) -> String {
    let Measures { realism, completeness, conciseness } = illustration.measures;
    let share = |(name, share): (&str, f64)| format!("{name} {:.0}%", share * 100.0);
    let facts = [("realism", realism), ("completeness", completeness), ("conciseness", conciseness)].map(share).into();
    let mut page = Page { verdict: "ILLUSTRATE".into(), facts, ..Page::default() };
    for step in &illustration.steps {
        let placed = page.step_at(step.span, sources, step.schema.as_deref());
        page.steps.push(Step {
            name: step.alias.clone().unwrap_or_default(),
            operator: step.operator.to_owned(),
            inputs: step.inputs.clone(),
            examples: Some(step.rows.iter().map(row).collect()),
            behaviours: step.behaviours.iter().map(behaviour).collect(),
            notes: step.notes.clone(),
            ..placed
        });
    }
    page.title = page.files.first().map(|file| file.name.clone()).unwrap_or_default();
    page.html()
}

fn row(row: &illustrate::Row) -> Row {
    let cells = row.values.iter().map(|value| (!value.is_null()).then(|| value.to_string())).collect();
    Row { cells, made_up: row.made_up, parents: ids(&row.parents) }
}

fn behaviour(illustrate::Behaviour { name, shown_by, is_possible, .. }: &illustrate::Behaviour) -> Behaviour {
    Behaviour { name: name.clone(), rows: ids(shown_by), is_possible: *is_possible }
}

fn ids(rows: &[illustrate::RowId]) -> Vec<RowId> {
    rows.iter().map(|id| [id.step, id.row]).collect()
}
