//! The page that shows a dataflow beside its script: plain data in, one HTML file that needs no other out.
//!
//! The data travels as JSON, and the page's script only ever makes text nodes of it, so no user's text becomes markup.

mod examples;

use pigiron_data::Field;
use pigiron_storage::redacted;
use pigiron_syntax::pieces::{Piece, Role, pieces};
use pigiron_syntax::{Sources, Span};
use serde::{Serialize, Serializer};
use serde_json::Value;

pub(crate) use self::examples::of_illustration;

const FRAME: &str = include_str!("page/frame.html");
const STYLE: &str = include_str!("page/style.css");
const SCRIPT: &str = concat!(include_str!("page/graph.js"), include_str!("page/page.js"));

/// Whether a file of this name is meant to be a page.
pub fn is_page(path: &str) -> bool {
    [".html", ".htm"].iter().any(|ending| path.to_lowercase().ends_with(ending))
}

#[derive(Default, Serialize)]
pub(crate) struct Page {
    pub title: String,
    /// How the run ended, or that this is an illustration.
    pub verdict: String,
    pub has_failed: bool,
    pub facts: Vec<String>,
    pub files: Vec<File>,
    /// A step's inputs come before it.
    pub steps: Vec<Step>,
    pub messages: Vec<Message>,
    pub rewrites: Vec<Rewrite>,
}

#[derive(Serialize)]
pub(crate) struct File {
    name: String,
    #[serde(rename = "pieces", serialize_with = "coloured")]
    text: String,
}

/// The text in parts, each after the class that colours it, if any.
fn coloured<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    // A credential is known by the words around it, so this comes first.
    let text = redacted(&text.trim_end().replace("\r\n", "\n"));
    let (mut parts, mut end) = (Vec::new(), 0);
    for Piece { role, range, .. } in pieces(&text) {
        let class = match role {
            Role::Command | Role::Keyword => "keyword",
            Role::Quoted => "string",
            Role::Parameter => "parameter",
            Role::Comment => "comment",
            _ => continue,
        };
        parts.extend([("", &text[end..range.start]), (class, &text[range.clone()])]);
        end = range.end;
    }
    serializer.collect_seq(parts.into_iter().chain([("", &text[end..])]))
}

/// Lines of one of the page's files, from 1.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Place {
    file: usize,
    first: usize,
    last: usize,
}

#[derive(Default, Serialize)]
pub(crate) struct Step {
    /// An alias, or a STORE's location.
    pub name: String,
    pub operator: String,
    /// The statement, and then the calls of macros that it comes from.
    pub places: Vec<Place>,
    pub inputs: Vec<usize>,
    /// Names and types.
    pub schema: Option<Vec<[String; 2]>>,
    pub work: Vec<Work>,
    pub stored: Option<crate::Written>,
    pub rewrites: Vec<&'static str>,
    pub examples: Option<Vec<Row>>,
    pub behaviours: Vec<Behaviour>,
    pub notes: Vec<String>,
}

/// One of the operators that a step has become.
#[derive(Serialize)]
pub(crate) struct Work {
    pub job: usize,
    pub text: String,
    /// Whether it only hands on what an earlier job has made.
    pub rereads: bool,
    /// Absent if it ran as a part of another.
    pub rows: Option<u64>,
    pub milliseconds: f64,
    pub memory: usize,
    pub bytes_read: u64,
}

/// A step, and one of its rows.
type RowId = [usize; 2];

#[derive(Serialize)]
pub(crate) struct Row {
    cells: Vec<Option<String>>,
    made_up: bool,
    parents: Vec<RowId>,
}

#[derive(Serialize)]
pub(crate) struct Behaviour {
    name: String,
    rows: Vec<RowId>,
    is_possible: bool,
}

#[derive(Serialize)]
pub(crate) struct Message {
    pub is_error: bool,
    pub summary: String,
    /// As the terminal shows it.
    pub text: String,
    pub place: Option<Place>,
    pub steps: Vec<usize>,
}

#[derive(PartialEq, Serialize)]
pub(crate) struct Rewrite {
    pub name: &'static str,
    pub purpose: &'static str,
}

impl Page {
    /// Shows a file beside the graph, and gives its position.
    pub fn add_file(&mut self, name: &str, text: &str) -> usize {
        let text = text.trim_start_matches('\u{feff}');
        self.position_of(name, text).unwrap_or_else(|| {
            self.files.push(File { name: name.to_owned(), text: text.to_owned() });
            self.files.len() - 1
        })
    }

    fn position_of(&self, name: &str, text: &str) -> Option<usize> {
        self.files.iter().position(|file| file.name == name && file.text == text)
    }

    /// Nothing, if the span is in a file that is not shown, such as one of parameters.
    pub fn place(&self, span: Span, sources: &Sources) -> Option<Place> {
        let start = sources.location(span)?;
        let last = start.line + sources.text(span).trim_end().matches('\n').count();
        Some(Place { file: self.position_of(&start.file, sources.file(span))?, first: start.line, last })
    }

    /// A step of the statement at `span`, whose files are shown from now on.
    pub fn step_at(&mut self, span: Span, sources: &Sources, schema: Option<&[Field]>) -> Step {
        let spans: Vec<_> = [span].into_iter().chain(sources.calls(span)).collect();
        for (span, start) in spans.iter().rev().filter_map(|span| Some((*span, sources.location(*span)?))) {
            self.add_file(&start.file, sources.file(span));
        }
        let column = |(position, field): (usize, &Field)| {
            [field.name.clone().unwrap_or_else(|| format!("${position}")), field.ty.to_string()]
        };
        Step {
            places: spans.into_iter().filter_map(|span| self.place(span, sources)).collect(),
            schema: schema.map(|fields| fields.iter().enumerate().map(column).collect()),
            ..Step::default()
        }
    }

    pub fn html(&self) -> String {
        let mut data = serde_json::json!(self);
        redact(&mut data);
        // With no `<`, nothing in the data can end its element.
        let data = data.to_string().replace('<', "\\u003c");
        FRAME.replace("/* style */", STYLE).replace("/* script */", SCRIPT).replacen("/* data */", &data, 1)
    }
}

fn redact(data: &mut Value) {
    match data {
        Value::String(text) => *text = redacted(text),
        Value::Array(items) => items.iter_mut().for_each(redact),
        Value::Object(fields) => fields.values_mut().for_each(redact),
        _ => {}
    }
}
