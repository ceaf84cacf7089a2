//! The jobs of a plan as indented text, or as a graph for Graphviz.

use std::collections::HashMap;

use pigiron_engine::explanation::{Explanation, Job, Measured, Purpose, Step};
use pigiron_syntax::{Sources, Span};

pub type Render = fn(&Explanation, &Sources) -> String;

pub fn text(explanation: &Explanation, sources: &Sources) -> String {
    let (mut places, mut lines) = (Places::new(sources), Vec::new());
    for (position, job) in explanation.jobs.iter().enumerate() {
        lines.push(title(position, job));
        for step in &job.steps {
            let indent = "  ".repeat(step.depth + 1);
            lines.push(format!("{indent}{}  -- {}", step.text, places.of(step)));
            lines.extend(step.measured.as_ref().map(|measured| format!("{indent}= {}", figures(measured))));
        }
        lines.push(String::new());
    }
    if !explanation.rewrites.is_empty() {
        lines.push("Rewrites".to_owned());
        lines.extend(explanation.rewrites.iter().map(|rule| format!("  {}: {}", rule.name, rule.purpose)));
        lines.push(String::new());
    }
    let mut steps = explanation.jobs.iter().flat_map(|job| &job.steps);
    if steps.clone().all(|step| step.measured.is_none()) && steps.any(|step| step.text.starts_with("Join")) {
        lines.push(
            "The order and the sides of joins are chosen as the script runs; EXPLAIN ANALYZE shows them.\n".into(),
        );
    }
    lines.join("\n")
}

pub fn dot(explanation: &Explanation, sources: &Sources) -> String {
    let mut places = Places::new(sources);
    let (mut lines, mut edges) = (vec!["digraph plan {".to_owned(), "  node [shape=box];".to_owned()], Vec::new());
    for (position, job) in explanation.jobs.iter().enumerate() {
        lines.push(format!("  subgraph cluster_{position} {{\n    label={};", quoted(&title(position, job))));
        let mut above = Vec::new();
        for (number, step) in job.steps.iter().enumerate() {
            let node = format!("step_{position}_{number}");
            let label: Vec<_> =
                [places.of(step), step.text.clone()].into_iter().chain(step.measured.as_ref().map(figures)).collect();
            lines.push(format!("    {node} [label={}];", quoted(&label.join("\n"))));
            above.truncate(step.depth);
            edges.extend(above.last().map(|reader| format!("  {node} -> {reader};")));
            edges.extend(step.reads_job.map(|job| format!("  step_{job}_0 -> {node} [style=dashed];")));
            above.push(node);
        }
        lines.push("  }".to_owned());
    }
    [lines, edges, vec!["}\n".to_owned()]].concat().join("\n")
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', "\\n"))
}

fn title(position: usize, job: &Job) -> String {
    let purpose = match job.purpose {
        Purpose::Output => "gives an output",
        Purpose::Shared => "is kept for later jobs",
        Purpose::Side => "is kept as a side of a join",
        Purpose::Keys => "shows whether the keys of a join are unique",
        Purpose::Bags => "is kept to see whether its bags fit in memory",
    };
    format!("Job {} {purpose}", position + 1)
}

fn figures(Measured { rows, time, memory, bytes_read }: &Measured) -> String {
    let mut parts =
        vec![format!("{rows} row{}", if *rows == 1 { "" } else { "s" }), format!("{:.1} ms", time.as_secs_f64() * 1e3)];
    parts.extend((*memory > 0).then(|| format!("{} held", size(*memory as u64))));
    parts.extend((*bytes_read > 0).then(|| format!("{} read", size(*bytes_read))));
    parts.join(", ")
}

fn size(bytes: u64) -> String {
    match bytes {
        ..1000 => format!("{bytes} B"),
        1000..1_000_000 => format!("{:.1} kB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}

/// Finding a line means counting those before it, so that is done once for each statement.
struct Places<'a> {
    sources: &'a Sources,
    lines: HashMap<Span, String>,
}

impl<'a> Places<'a> {
    fn new(sources: &'a Sources) -> Self {
        Self { sources, lines: HashMap::new() }
    }

    fn of(&mut self, step: &Step) -> String {
        let find =
            || self.sources.location(step.origin.span).map_or_else(String::new, |at| format!("line {}", at.line));
        let line = self.lines.entry(step.origin.span).or_insert_with(find);
        step.origin.alias.as_ref().map_or_else(|| line.clone(), |alias| format!("{alias}, {line}"))
    }
}
