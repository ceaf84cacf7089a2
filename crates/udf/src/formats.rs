//! Loaders and storers that run in a worker: a name's home in, the traits of the built-in formats out.
//!
//! A Python function sees lines or a local file, and pigiron does the rest: listing, codecs, file systems and the
//! commit. A Java class does all of that itself, through Hadoop's interfaces.

mod java_loader;
mod java_storer;
mod python_loader;
mod python_storer;
mod reading;
mod streaming;

use std::fmt;
use std::fs::File;
use std::sync::Arc;

use pigiron_data::{Failure, Field, Type, Value, Vector, layout};
use pigiron_functions::FuncSpec;
use pigiron_storage::{Error, Provider, Result, Rows, Scratch};

use self::java_loader::JavaLoader;
use self::java_storer::JavaStorer;
use self::python_loader::PythonLoader;
use self::python_storer::PythonStorer;
pub use self::streaming::StreamFormat;
use crate::wire::schema;
use crate::{Column, Item, Kind, Message, Pool, Target};

/// The most characters of a row that an error quotes.
const QUOTED_CHARS: usize = 200;

pub(crate) const PROVIDER: Provider = Provider {
    loader: |spec| {
        let code = Code::of(spec)?;
        Ok(if code.is_class() { Arc::new(JavaLoader::new(code)) } else { Arc::new(PythonLoader::new(code)?) })
    },
    storer: |spec| {
        let code = Code::of(spec)?;
        Ok(if code.is_class() { Arc::new(JavaStorer(code)) } else { Arc::new(PythonStorer::new(code)?) })
    },
};

/// The user's function or class, with the arguments that USING gives it.
#[derive(Clone)]
struct Code {
    name: String,
    args: Vec<String>,
    target: Target,
    pool: Arc<Pool>,
}

impl Code {
    fn of(FuncSpec { name, args, home }: &FuncSpec) -> Result<Self> {
        let home = home.as_ref().ok_or_else(|| Failure::new("internal error: a user's format has no home"))?;
        let target = Target::of(home)?;
        if let (Kind::Java(_), Item::Script { script, .. }) = (&target.runtime.kind, &target.item) {
            return Err(Error::Invalid(format!(
                "`{name}` is a {} function; a loader or a storer is a Java class, or a function that is registered \
                 USING python",
                script.language
            )));
        }
        Ok(Self { name: name.clone(), args: args.clone(), pool: Pool::of(&target.runtime), target })
    }

    fn is_class(&self) -> bool {
        matches!(self.target.item, Item::Class(_))
    }

    fn request(&self, op: &str) -> Message {
        self.target.request(op).with("constructor", self.args.clone())
    }

    /// Any worker's answer to a request that leaves nothing behind in it.
    fn ask(&self, request: &Message) -> Result<Message> {
        self.pool.ask(request).map_err(|failure| self.failed("", failure))
    }

    /// `place` follows the word "failed", as in " on line 3".
    fn failed(&self, place: &str, cause: impl fmt::Display) -> Error {
        Error::Invalid(format!("`{}` failed{place}: {cause}", self.name))
    }

    /// Quotes the row that a storer failed on, if the failure names one of `rows`.
    fn failed_to_store(&self, rows: Rows, failure: Failure) -> Error {
        let quoted = |row: usize| {
            let values = rows.columns.iter().zip(&rows.shape.fields).map(|(it, field)| Value::at(it, &field.ty, row));
            let tuple = match values.collect::<Vec<_>>() {
                mut only if rows.shape.is_ragged => only.pop().unwrap_or(Value::Null),
                fields => Value::Tuple(fields),
            };
            format!(" on the row {}", tuple.to_string().chars().take(QUOTED_CHARS).collect::<String>())
        };
        self.failed(&failure.row.filter(|&row| row < rows.count).map(quoted).unwrap_or_default(), failure)
    }
}

/// Shows no arguments, as those of a database's storer hold its password.
impl fmt::Debug for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// A schema as a header holds it. No schema is null.
fn described(fields: Option<&[Field]>) -> Option<Vec<Value>> {
    fields.map(|fields| fields.iter().map(schema::to_value).collect())
}

/// The request with one column, whose tuples are the rows.
fn with_rows(request: Message, rows: Rows) -> Result<Message> {
    let (columns, fields) = (&rows.columns[..rows.shape.fields.len()], &rows.shape.fields);
    let (tuples, ty) = match (columns, fields.as_slice()) {
        ([tuples], [field]) if rows.shape.is_ragged => (Arc::clone(tuples), field.ty.clone()),
        _ => (layout::tuples(columns.to_vec(), None, rows.count)?, Type::tuple(fields.clone())),
    };
    Ok(request.with_columns(rows.count, vec![Column { ty, values: Vector::column(tuples) }]))
}

const TEMPORARY: &str = "a temporary file";

/// A file that a worker opens by its path.
struct Temporary {
    file: File,
    path: String,
    _folder: Scratch,
}

impl Temporary {
    fn new() -> Result<Self> {
        let folder = Scratch::new().map_err(cannot("create", TEMPORARY))?;
        let path = folder.path().join("file");
        let file = File::create(&path).map_err(cannot("create", TEMPORARY))?;
        Ok(Self { file, path: path.display().to_string(), _folder: folder })
    }
}

fn cannot(action: &'static str, path: &str) -> impl Fn(std::io::Error) -> Error {
    move |cause| Error::Io { action, path: path.to_owned(), cause }
}
