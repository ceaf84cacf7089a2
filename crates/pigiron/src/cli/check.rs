//! `pigiron check`: folders of scripts in, a verdict on each out, as a table or as JSON.

use std::collections::BTreeMap;

use pigiron::{Finding, Problem, Status, Survey, harmless};
use serde::Serialize;

use crate::launch::show;
use crate::options::Options;
use crate::{Refusal, properties, tree};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Ready,
    Needs,
    Unsupported,
    Invalid,
}

#[derive(Serialize)]
struct Entry {
    script: String,
    status: Verdict,
    #[serde(flatten)]
    survey: Survey,
}

pub fn run(options: &Options) -> Result<Status, Refusal> {
    let (settings, mut entries) = (properties::gather(options)?, Vec::new());
    for path in tree::files(&options.leftovers, ".pig")? {
        let script = path.display().to_string();
        let survey = Survey::of(&path, &settings, &options.parameter_files, &options.parameters)
            .map_err(|cause| Refusal::new(Status::Other, format!("cannot check `{script}`: {cause}")))?;
        entries.push(Entry { script, status: verdict(&survey), survey });
    }
    _ = show(&if options.as_json { format!("{:#}\n", serde_json::json!(entries)) } else { table(&entries) })?;
    Ok(if entries.iter().all(|entry| entry.status <= Verdict::Needs) { Status::Success } else { Status::ScriptError })
}

fn verdict(survey: &Survey) -> Verdict {
    let of_problem = |problem: &Finding<Problem>| match problem.kind {
        Problem::Invalid => Verdict::Invalid,
        Problem::Unsupported => Verdict::Unsupported,
    };
    let otherwise = if survey.needs.is_empty() { Verdict::Ready } else { Verdict::Needs };
    survey.problems.iter().map(of_problem).max().unwrap_or(otherwise)
}

/// The table uses the JSON's words.
fn word(kind: impl Serialize) -> String {
    serde_json::json!(kind).as_str().unwrap_or_default().to_owned()
}

fn details(Entry { script, survey, .. }: &Entry) -> Vec<String> {
    let problem = |Finding { what, file, line, .. }: &Finding<Problem>| match file.as_ref().zip(*line) {
        Some((file, line)) if file == script => format!("line {line}: {what}"),
        Some((file, line)) => format!("{file}, line {line}: {what}"),
        None => what.clone(),
    };
    let needs = survey.needs.chunk_by(|a, b| a.kind == b.kind).map(|needs| {
        let names: Vec<_> = needs.iter().map(|need| need.what.as_str()).collect();
        format!("{}: {}", word(needs[0].kind), names.join(", "))
    });
    let unchecked = (survey.unchecked > 0).then(|| format!("{} not checked", counted(survey.unchecked, "statement")));
    survey.problems.iter().map(problem).chain(needs).chain(unchecked).collect()
}

fn table(entries: &[Entry]) -> String {
    let width = entries.iter().map(|entry| entry.script.chars().count()).fold("SCRIPT".len(), usize::max);
    let line = |script: &str, status: &str, detail: &str| {
        harmless(format!("{script:<width$}  {status:<11}  {detail}").trim_end()) + "\n"
    };
    let (mut text, mut counts) = (line("SCRIPT", "STATUS", "DETAILS"), BTreeMap::new());
    for entry in entries {
        let mut details = details(entry).into_iter();
        text += &line(&entry.script, &word(entry.status), &details.next().unwrap_or_default());
        text.extend(details.map(|detail| line("", "", &detail)));
        *counts.entry(entry.status).or_insert(0) += 1;
    }
    let label = |status| if status == Verdict::Needs { "with needs".to_owned() } else { word(status) };
    let counts: Vec<_> = counts.into_iter().map(|(status, count)| format!("{count} {}", label(status))).collect();
    format!("{text}\n{}: {}\n", counted(entries.len(), "script"), counts.join(", "))
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
