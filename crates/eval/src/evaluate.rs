//! Walks an expression, a batch at a time. An operator whose arguments are all constant runs on one row.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BooleanArray, Float64Array, Int32Array, Int64Array, StringViewArray};
use arrow::buffer::BooleanBuffer;
use pigiron_data::layout::{self, downcast};
use pigiron_data::{Failure, Type, Value, Vector, cast, key};
use pigiron_functions::{Batch, Warned};
use pigiron_plan::{Expr, Kind};

use crate::kernel::{arithmetic, bits, compare, tuples, where_valid};
use crate::report::quote;
use crate::{EvalError, Rows, Warnings, branch, nested};

pub(crate) type Result<T, E = EvalError> = std::result::Result<T, E>;

/// The value of `expr` for each row, laid out as `expr.ty`.
pub fn evaluate(expr: &Expr, rows: &Rows, warnings: &Warnings) -> Result<Vector> {
    if rows.is_empty() {
        return Ok(Vector::column(layout::nulls(&expr.ty, 0)));
    }
    match &expr.kind {
        Kind::Column(column) => rows.column(column.id).map(Vector::column).map_err(blame(expr)),
        Kind::Literal(value) => literal(value, &expr.ty).map_err(blame(expr)),
        Kind::And | Kind::Or => branch::connective(expr, rows, warnings),
        Kind::In => branch::one_of(expr, rows, warnings),
        Kind::If => branch::choose(expr, rows, warnings),
        Kind::Coalesce => branch::coalesce(expr, rows, warnings),
        Kind::Reduce(reduction) => nested::reduce(reduction, expr.span.0, rows, warnings).map(Vector::column),
        _ => apply(expr, &arguments(expr, rows, warnings)?, rows, warnings),
    }
}

/// The rows for which `condition` is true.
pub fn select(condition: &Expr, rows: &Rows, warnings: &Warnings) -> Result<BooleanBuffer> {
    if matches!(condition.kind, Kind::And | Kind::Or) {
        return branch::select_connective(condition, rows, warnings);
    }
    let (values, nulls) = truth(condition, rows, warnings)?.into_parts();
    Ok(where_valid(values, nulls.as_ref()))
}

/// The value of an expression that reads no column. What would be a warning is an error, so that it is not lost.
pub fn constant(expr: &Expr) -> Result<Value> {
    let warnings = Warnings::default();
    let result = evaluate(expr, &Rows::new(Vec::new(), 1), &warnings)?;
    match warnings.take().into_iter().next() {
        Some(warning) => Err(EvalError { message: warning.message, span: warning.span, row: Some(warning.example) }),
        None => Ok(result.value(&expr.ty, 0)),
    }
}

/// As [`evaluate`], with a constant repeated for each row.
pub(crate) fn column(expr: &Expr, rows: &Rows, warnings: &Warnings) -> Result<ArrayRef> {
    evaluate(expr, rows, warnings)?.expand(rows.len()).map_err(blame(expr))
}

/// A condition's value for each row.
pub(crate) fn truth(condition: &Expr, rows: &Rows, warnings: &Warnings) -> Result<BooleanArray> {
    let result = evaluate(condition, rows, warnings)?;
    if result.array.null_count() == result.array.len() {
        return Ok(BooleanArray::new_null(rows.len()));
    }
    let booleans: &BooleanArray = downcast(&result.array).map_err(blame(condition))?;
    Ok(if result.is_constant { bits::filled(booleans.value(0), rows.len()).into() } else { booleans.clone() })
}

/// Places a failure that no row of the input caused.
pub(crate) fn blame(expr: &Expr) -> impl Fn(Failure) -> EvalError {
    let span = expr.span.0;
    move |failure| EvalError::new(failure, span)
}

/// The common types skip the general builder, which allocates for a whole batch.
fn literal(value: &Value, ty: &Type) -> Result<Vector, Failure> {
    let array: ArrayRef = match (value, ty) {
        (Value::Int(number), Type::Int) => Arc::new(Int32Array::from(vec![*number])),
        (Value::Long(number), Type::Long) => Arc::new(Int64Array::from(vec![*number])),
        (Value::Double(number), Type::Double) => Arc::new(Float64Array::from(vec![*number])),
        (Value::CharArray(text), Type::CharArray) => Arc::new(StringViewArray::from_iter_values([text])),
        _ => return Vector::constant(value, ty),
    };
    Ok(Vector { array, is_constant: true })
}

fn arguments(expr: &Expr, rows: &Rows, warnings: &Warnings) -> Result<Vec<Vector>> {
    let mut values: Vec<Vector> = Vec::with_capacity(expr.args.len());
    for arg in &expr.args {
        values.push(match (&expr.kind, values.first()) {
            // Pig does not evaluate the right side of `a + b` where the left is null.
            (Kind::Arithmetic(_), Some(left)) if left.array.null_count() > 0 && arg.can_fail() => {
                branch::unless_null(left, arg, rows, warnings)?
            }
            _ => evaluate(arg, rows, warnings)?,
        });
    }
    Ok(values)
}

/// Runs an operator that needs all of its arguments, and reports what goes wrong.
fn apply(expr: &Expr, args: &[Vector], rows: &Rows, warnings: &Warnings) -> Result<Vector> {
    let is_volatile = matches!(&expr.kind, Kind::Call(call) if call.binding().is_volatile);
    let is_constant = !is_volatile && args.iter().all(|arg| arg.is_constant);
    let mut batch = Batch::new(args, if is_constant { 1 } else { rows.len() });
    let array = run(expr, &mut batch).map_err(|failure| EvalError::of(failure, expr, rows))?;
    let operands = |row| {
        let quoted = expr.args.iter().zip(args).map(|(arg, values)| quote(&values.value(&arg.ty, row)));
        quoted.collect::<Vec<_>>().join(", ")
    };
    if let Some(row) = batch.losses.first_row {
        let count = batch.losses.count * if is_constant { rows.len() as u64 } else { 1 };
        warnings.record(expr.span.0, describe_loss(expr), count, || operands(row));
    }
    for Warned { message, count, row } in batch.warnings {
        let example = || row.filter(|&row| row < batch.rows).map(operands).unwrap_or_default();
        warnings.relay(expr.span.0, message, count, example);
    }
    Ok(Vector { array, is_constant })
}

fn describe_loss(expr: &Expr) -> String {
    match &expr.kind {
        Kind::Call(call) => format!("{} cannot use its arguments", call.site().name),
        Kind::Cast(_) => format!("not a valid {}", expr.ty.keyword()),
        _ => "division by zero".to_owned(),
    }
}

fn run(expr: &Expr, batch: &mut Batch<'_>) -> Result<ArrayRef, Failure> {
    let (ty, rows, args) = (&expr.ty, batch.rows, batch.args);
    let operand = expr.args.first().map_or(&Type::Null, |arg| &arg.ty);
    let columns = || args.iter().map(|arg| arg.expand(rows)).collect::<Result<Vec<_>, _>>();
    match (&expr.kind, args) {
        (Kind::Call(call), _) => {
            let name = &call.site().name;
            let kernel = call.kernel().ok_or_else(|| Failure::new(format!("internal error: {name} has no kernel")))?;
            let result = kernel.run(batch)?;
            if result.len() != rows || *result.data_type() != ty.arrow() {
                return Err(Failure::new(format!("internal error: {name} did not give one {ty} for each row")));
            }
            Ok(result)
        }
        (Kind::Cast(zone), [value]) => cast::column(&value.array, operand, ty, *zone, &mut batch.losses),
        (Kind::Tuple, _) => layout::tuples(columns()?, None, rows),
        (Kind::Append, _) => {
            let parts = columns()?.into_iter().zip(&expr.args);
            let typed =
                |(part, arg): (ArrayRef, &Expr)| if arg.ty == Type::Null { layout::nulls(ty, rows) } else { part };
            tuples::append(&parts.map(typed).collect::<Vec<_>>(), ty, rows)
        }
        (Kind::MayJoin(keys), [value]) => Ok(Arc::new(BooleanArray::from(keys.may_contain(&value.array)?))),
        (Kind::IsNull, [value]) => Ok(Arc::new(arrow::compute::is_null(&value.array)?)),
        (Kind::SortKey, [value]) if *operand == Type::CharArray => Ok(Arc::new(key::utf16_order(&value.array)?)),
        // What follows gives null for a null, which may be a literal that is not laid out as any other type.
        _ if expr.args.iter().any(|arg| arg.ty == Type::Null) => Ok(layout::nulls(ty, rows)),
        (Kind::Arithmetic(op), [left, right]) => arithmetic::apply(*op, [left, right], ty, rows, &mut batch.losses),
        (Kind::Negate, [value]) => arithmetic::negate(&value.array, ty),
        (Kind::Compare(op), [left, right]) => Ok(Arc::new(compare::apply(*op, [left, right], operand, rows)?)),
        (Kind::Not, [value]) => Ok(Arc::new(arrow::compute::not(downcast(&value.array)?)?)),
        (Kind::Field(position), [value]) => tuples::field(&value.array, operand, *position, ty),
        (Kind::Skip(count), [value]) => tuples::skip(&value.array, *count),
        (Kind::Lookup(key), [value]) => tuples::lookup(&value.array, key),
        (Kind::Key | Kind::SortKey, [value]) => key::of(&value.array, operand),
        (kind, _) => Err(Failure::new(format!("internal error: cannot evaluate {kind:?} of {} values", args.len()))),
    }
}
