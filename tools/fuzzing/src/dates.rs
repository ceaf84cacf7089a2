//! Joda's patterns, ISO dates, periods and zones, through the functions that scripts call.

use anyhow::{Context, Result};
use pigiron_data::{DateTime, Field, Value, Vector, Zone};
use pigiron_functions::{Argument, Batch, Call, CallSite};

use crate::printed;

/// The lines are a pattern, a text, a zone and a period. The last eight bytes are an instant as well.
pub fn dates(input: &[u8]) -> Result<()> {
    let lines = String::from_utf8_lossy(input);
    let mut lines = lines.lines();
    let [pattern, text, zone, period] = [(); 4].map(|()| Value::CharArray(lines.next().unwrap_or_default().into()));
    let millis = input.last_chunk().copied().map_or(0, i64::from_le_bytes);
    let any_time = DateTime { millis, zone: Zone::named(&zone.to_string()).unwrap_or(Zone::UTC) };
    let times = [
        Some(Value::DateTime(any_time)),
        call("ToDate", &[&text])?,
        call("ToDate", &[&text, &pattern])?,
        call("ToDate", &[&text, &pattern, &zone])?,
    ];
    for time in times.iter().flatten() {
        call("AddDuration", &[time, &period])?;
        call("SubtractDuration", &[time, &period])?;
        if let Some(written) = call("ToString", &[time, &pattern])? {
            call("ToDate", &[&written, &pattern])?;
        }
    }
    Ok(())
}

/// The function's value, unless that is null or the function refuses its arguments.
fn call(name: &str, values: &[&Value]) -> Result<Option<Value>> {
    let argument = |value: &&Value| Argument { field: Field::unnamed(value.loose_type()), constant: None };
    let site = CallSite { name: name.into(), arguments: values.iter().map(argument).collect(), ..CallSite::default() };
    let call = Call::try_from(site).map_err(anyhow::Error::msg)?;
    let args = values.iter().map(|value| Vector::constant(value, &value.loose_type()));
    let args = args.collect::<Result<Vec<_>, _>>()?;
    let Ok(column) = call.kernel().context("it has no kernel")?.run(&mut Batch::new(&args, 1)) else { return Ok(None) };
    let ty = &call.binding().output.ty;
    printed(&column, ty)?;
    Ok(Some(Value::at(&column, ty, 0)).filter(|value| !value.is_null()))
}
