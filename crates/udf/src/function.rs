//! A function that runs in a worker: a call site in, a binding whose kernel sends it each batch out.
//!
//! | Request | Has | Its reply has |
//! |---|---|---|
//! | `describe` | A script | `functions`, its names |
//! | `bind` | `id`, the item, `constructor`, `arguments` | `output`, or `schema` as text; perhaps `parameters`, `arrow` |
//! | `call` | `id`, `output`, a column for each argument | One column; perhaps `warnings` |

mod vectorized;

use std::sync::Arc;

use arrow::array::ArrayRef;
use pigiron_data::{Failure, Field, Result, Type, Value, Zone};
use pigiron_functions::{Batch, Binding, Body, CallSite, Kernel};

use crate::wire::schema;
use crate::{Column, Message, Pool, Prepared, Target, jvm};

pub(crate) fn bind(site: &CallSite) -> Result<Binding, String> {
    bound(site).map_err(|failure| failure.message)
}

fn bound(site: &CallSite) -> Result<Binding> {
    let home = site.home.as_ref().ok_or_else(|| Failure::new("internal error: a user's function has no home"))?;
    let target = Target::of(home)?;
    let arguments: Vec<_> = site.arguments.iter().map(|argument| schema::to_value(&argument.field)).collect();
    let request = (target.request("bind").with("constructor", site.constructor.clone()).with("arguments", arguments))
        .with("name", site.name.as_str());
    let pool = Pool::of(&target.runtime);
    let mut prepared = Prepared::new(Arc::clone(&pool), request.clone());
    let reply = prepared.lease()?.1.clone();
    if let Some(runtime) = jvm::with_files(&target.runtime, &reply) {
        prepared = Prepared::new(pool.offshoot(&runtime), request);
    }

    let (parameters, output) = (parameters(site, &reply)?, output(&reply)?);
    let is_vectorized = reply.flag("arrow");
    if is_vectorized {
        vectorized::check(&parameters)?;
    }
    let kernel = Arc::new(WorkerKernel {
        name: site.name.clone(),
        prepared,
        parameters: parameters.clone(),
        output: output.ty.clone(),
        zone: site.zone,
        decimal_floats: reply.flag("decimal_floats"),
        is_vectorized,
    });
    let fold = jvm::fold(&kernel, site, &reply);
    let binding = Binding::new(parameters, output.ty.clone(), Body::Kernel(kernel)).fallible();
    Ok(Binding { output, fold, is_volatile: !reply.flag("deterministic"), ..binding })
}

/// The types that the worker asks for, or else those of the arguments.
fn parameters(site: &CallSite, reply: &Message) -> Result<Vec<Type>> {
    let asked = reply.items("parameters");
    let parameter = |(position, given): (usize, &Type)| {
        let ty = asked
            .get(position)
            .filter(|field| !field.is_null())
            .map(schema::from_value)
            .transpose()?
            .map(|field| field.ty);
        Ok(ty.filter(|ty| *ty != Type::Any).unwrap_or_else(|| given.clone()))
    };
    site.arguments.iter().map(|argument| &argument.field.ty).enumerate().map(parameter).collect()
}

fn output(reply: &Message) -> Result<Field> {
    let Some(text) = reply.text("schema") else {
        return match reply.get("output") {
            Value::Null => Ok(Field::unnamed(Type::Any)),
            field => schema::from_value(field),
        };
    };
    let fields = pigiron_bind::result_fields(text)
        .map_err(|error| Failure::new(format!("its output schema, `{text}`, is malformed: {}", error.message())))?;
    // Pig refuses several fields, which can only mean a tuple of them.
    Ok(<[Field; 1]>::try_from(fields).map_or_else(|fields| Field::unnamed(Type::tuple(fields)), |[only]| only))
}

pub(crate) struct WorkerKernel {
    name: String,
    pub prepared: Prepared,
    pub parameters: Vec<Type>,
    pub output: Type,
    pub zone: Zone,
    decimal_floats: bool,
    is_vectorized: bool,
}

impl Kernel for WorkerKernel {
    fn run(&self, batch: &mut Batch<'_>) -> Result<ArrayRef> {
        if batch.rows == 0 {
            return Ok(pigiron_data::layout::nulls(&self.output, 0));
        }
        self.call(batch).map_err(|failure| self.named(failure))
    }
}

impl WorkerKernel {
    pub fn named(&self, failure: Failure) -> Failure {
        Failure { message: format!("`{}` failed: {failure}", self.name), ..failure }
    }

    fn call(&self, batch: &mut Batch<'_>) -> Result<ArrayRef> {
        let request = self.request(batch)?;
        let reply = self.prepared.lease()?.0.ask(&request)?;
        if reply.rows != batch.rows {
            return Err(Failure::new(format!("it gave {} results for {} rows", reply.rows, batch.rows)));
        }
        batch.warnings.extend(reply.warnings());
        match reply.get("arrow") {
            Value::ByteArray(stream) => vectorized::result(stream, &self.output, self.zone),
            _ => reply.column(0, &self.output, self.zone),
        }
    }

    fn request(&self, batch: &Batch<'_>) -> Result<Message> {
        let output = schema::to_value(&Field::unnamed(self.output.clone()));
        let mut request = Message::new("call").with("id", self.prepared.id()).with("output", output);
        if self.is_vectorized {
            return Ok(request.with("arrow", vectorized::arguments(&self.parameters, batch.args, batch.rows)?));
        }
        request.decimal_floats = self.decimal_floats;
        let columns = self.parameters.iter().zip(batch.args);
        let columns = columns.map(|(ty, values)| Column { ty: ty.clone(), values: values.clone() }).collect();
        Ok(request.with_columns(batch.rows, columns))
    }
}
