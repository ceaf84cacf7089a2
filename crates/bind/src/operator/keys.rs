//! The keys of GROUP and JOIN: each input's keys as written in, keys of the same types for all inputs out.

use pigiron_data::{Field, Type};
use pigiron_plan::{Column, Expr, Plan};
use pigiron_syntax::{Diagnostic, Result, Span};

use crate::context::Context;
use crate::row::Named;
use crate::types::{a, either, retyped, settled, widen};

pub(super) struct Keys {
    /// The common type of each part, with the name that the first input gives it.
    pub parts: Vec<Field>,
    /// The parts of each input.
    pub sides: Vec<Vec<Expr>>,
}

/// The parts of one input's key, and the place of them all.
pub(super) type Written = (Vec<(Named, Span)>, Span);

impl Keys {
    pub fn unify(context: &Context<'_>, inputs: Vec<Written>) -> Result<Self> {
        let (first, first_span) = &inputs[0];
        let mut parts: Vec<_> = first.iter().map(|(key, _)| key.field()).collect();
        for (keys, span) in &inputs {
            if keys.len() != parts.len() {
                return Err(Diagnostic::invalid(*span, "the inputs have different numbers of keys")
                    .label(format!("this has {}", keys.len()))
                    .related(*first_span, format!("this has {}", parts.len())));
            }
            for ((part, (key, span)), (_, first_span)) in parts.iter_mut().zip(keys).zip(first) {
                part.ty = unify(&part.ty, *first_span, &key.expr.ty, *span)?;
            }
        }
        parts.iter_mut().for_each(|part| part.ty = settled(&part.ty));
        let cast = |((key, span), part): ((Named, Span), &Field)| context.cast(key.expr, &part.ty, span);
        let sides = inputs.into_iter().map(|(keys, _)| keys.into_iter().zip(&parts).map(cast).collect()).collect();
        Ok(Self { parts, sides })
    }

    /// Has each input compute its volatile keys, as a key may be used more than once.
    pub fn compute_volatile<'a>(&mut self, inputs: impl IntoIterator<Item = &'a mut Plan>) {
        for (keys, input) in self.sides.iter_mut().zip(inputs) {
            let computed = keys.iter_mut().filter(|key| key.is_volatile()).map(|key| {
                let column = Column::new(None, key.ty.clone());
                (column.clone(), std::mem::replace(key, (&column).into()))
            });
            *input = input.take().extend(computed.collect());
        }
    }

    /// The fields of the key, if it is one tuple. A null in it matches nothing, as in a key written `(a, b)`.
    pub fn tuple_fields(&self) -> Option<&[Field]> {
        if let [Field { ty: Type::Tuple(fields), .. }] = &self.parts[..] { Some(fields) } else { None }
    }

    /// Each input's key with a lone tuple taken apart.
    pub fn expanded(&self, context: &Context<'_>) -> Vec<Vec<Expr>> {
        let Some(fields) = self.tuple_fields() else { return self.sides.clone() };
        let expand =
            |key: &Vec<Expr>| (0..fields.len()).map(|field| context.field(key[0].clone(), field).expr).collect();
        self.sides.iter().map(expand).collect()
    }
}

fn unify(so_far: &Type, first_span: Span, ty: &Type, span: Span) -> Result<Type> {
    if matches!(ty, Type::Bag(_) | Type::Map(_)) {
        return Err(Diagnostic::invalid(span, format!("a {} cannot be a key", ty.keyword()))
            .label(format!("this is {}", a(ty))));
    }
    common(so_far, ty).ok_or_else(|| {
        Diagnostic::invalid(span, format!("cannot match {} key with {} key", a(so_far), a(ty)))
            .label(format!("this is {}", a(ty)))
            .related(first_span, format!("this is matched as {}", a(so_far)))
            .hint("cast one key to the type of the other")
    })
}

fn common(first: &Type, second: &Type) -> Option<Type> {
    match (first, second) {
        (Type::Tuple(first), Type::Tuple(second)) if first.len() == second.len() => {
            let field = |(a, b): (&Field, &Field)| retyped(a, common(&a.ty, &b.ty).unwrap_or(Type::Any));
            Some(Type::tuple(first.iter().zip(second.iter()).map(field)))
        }
        _ if first.is_complex() && first.keyword() == second.keyword() => Some(either(first, second)),
        _ => widen(first, second),
    }
}
