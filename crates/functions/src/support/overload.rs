//! Chooses among a function's overloads by the types of a call's arguments, and explains a call that fits none.

use std::sync::Arc;

use pigiron_data::{Type, Value, Vector};

use crate::{Batch, Binding, Body, CallSite, find};

/// The numeric types that Pig converts to without being asked, each to any that follows it.
const WIDENING: [Type; 7] =
    [Type::Boolean, Type::Int, Type::Long, Type::Float, Type::Double, Type::BigInteger, Type::BigDecimal];

pub fn argument_types(site: &CallSite) -> Vec<Type> {
    site.arguments.iter().map(|argument| argument.field.ty.clone()).collect()
}

/// The type of the call's one argument.
pub fn only_argument(site: &CallSite) -> Result<Type, String> {
    <[Type; 1]>::try_from(argument_types(site)).map(|[only]| only).map_err(|_| mismatch(site))
}

/// The types of the call's one argument, a bag, and of its tuples.
pub fn only_bag(site: &CallSite) -> Result<(Type, Type), String> {
    super::bag_type(&only_argument(site)?).ok_or_else(|| mismatch(site))
}

/// The argument at `position`, if it is written as a chararray constant.
pub fn constant_text(site: &CallSite, position: usize) -> Option<&str> {
    match &site.arguments.get(position)?.constant {
        Some(Value::CharArray(text)) => Some(text),
        _ => None,
    }
}

/// The overload whose parameters fit the call best. See [`choose`].
pub fn fit(site: &CallSite, overloads: impl IntoIterator<Item = Binding>) -> Result<Binding, String> {
    choose(site, overloads, |binding| &binding.parameters)
}

/// The candidate whose parameters need the least widening. A bytearray fits any type, and prefers a bytearray;
/// where that leaves a tie, the first candidate wins.
pub fn choose<C>(
    site: &CallSite,
    candidates: impl IntoIterator<Item = C>,
    parameters: impl Fn(&C) -> &[Type],
) -> Result<C, String> {
    let arguments = argument_types(site);
    let scored = candidates.into_iter().filter_map(|it| Some((cost(&arguments, parameters(&it))?, it)));
    scored.min_by_key(|(cost, _)| *cost).map(|(_, candidate)| candidate).ok_or_else(|| mismatch(site))
}

/// Pig's score (steps of widening times the number of widened arguments), then how many bytearrays are converted.
fn cost(arguments: &[Type], parameters: &[Type]) -> Option<(usize, usize)> {
    if arguments.len() != parameters.len() {
        return None;
    }
    let rank = |ty| WIDENING.iter().position(|other| other == ty);
    let (mut steps, mut widened, mut converted) = (0, 0, 0);
    for (argument, parameter) in arguments.iter().zip(parameters) {
        if argument.is_untyped() {
            converted += usize::from(!parameter.is_untyped());
        } else if argument.keyword() != parameter.keyword() && *parameter != Type::Any {
            steps += rank(parameter)?.checked_sub(rank(argument)?)?;
            widened += 1;
        }
    }
    Some((steps * widened, converted))
}

/// The message for a call whose arguments the function does not take.
pub fn mismatch(site: &CallSite) -> String {
    let class = site.name.rsplit('.').next().unwrap_or_default();
    let given: Vec<_> = site.arguments.iter().map(|argument| argument.field.ty.to_string()).collect();
    let signatures = find(&site.name).map_or("", |function| function.signatures).lines();
    let taken: Vec<_> = signatures.filter_map(|line| line.split(" -> ").next()).map(str::trim).collect();
    format!("`{class}` cannot take ({}); it takes {}", given.join(", "), taken.join(" or "))
}

/// `full`, and its shorter forms in which the last parameters have these values.
pub fn with_defaults(full: Binding, defaults: &[Value]) -> Vec<Binding> {
    let mut forms = vec![full.clone()];
    let Body::Kernel(kernel) = &full.body else { return forms };
    for omitted in 1..=defaults.len() {
        let (given, types) = full.parameters.split_at(full.parameters.len() - omitted);
        let constants = defaults[defaults.len() - omitted..].iter().zip(types);
        let constants: pigiron_data::Result<Vec<_>> = constants.map(|(it, ty)| Vector::constant(it, ty)).collect();
        let kernel = Arc::clone(kernel);
        let padded = move |batch: &mut Batch<'_>| {
            let args = [batch.args, &constants.clone()?].concat();
            let mut whole = Batch { losses: batch.losses.clone(), ..Batch::new(&args, batch.rows) };
            let result = kernel.run(&mut whole);
            batch.losses = whole.losses;
            result
        };
        forms.push(Binding { parameters: given.to_vec(), body: Body::Kernel(Arc::new(padded)), ..full.clone() });
    }
    forms
}
