//! Finds a field in a schema by position or by name, where `::` prefixes are optional, and says why there is none.

use std::collections::HashSet;

use pigiron_data::{Field, Type, describe_fields};
use pigiron_syntax::{Diagnostic, Result, Span, ast};

/// Pig names a relation in parentheses by this and a number, so that no script can spell the name.
pub(crate) const INLINE_PREFIX: &str = "1-";

/// The line that DESCRIBE prints.
pub(crate) fn describe(name: &str, fields: Option<&[Field]>) -> String {
    match fields {
        Some(fields) => format!("{name}: {{{}}}", describe_fields(fields)),
        None => format!("Schema for {name} unknown."),
    }
}

/// Whether `long` is `short` with one prefix or more.
pub(crate) fn has_prefix(long: &str, short: &str) -> bool {
    long.strip_suffix(short).is_some_and(|prefix| prefix.ends_with("::"))
}

/// The fields with only the last part of each name, at every depth.
pub(crate) fn without_prefixes(fields: &[Field]) -> Vec<Field> {
    fn shorten(Field { name, ty }: &Field) -> Field {
        let ty = match ty {
            Type::Tuple(fields) => Type::tuple(without_prefixes(fields)),
            Type::Bag(tuple) => Type::Bag(shorten(tuple).into()),
            other => other.clone(),
        };
        Field { name: name.as_deref().and_then(|name| name.rsplit("::").next()).map(str::to_owned), ty }
    }
    fields.iter().map(shorten).collect()
}

/// The positions of the fields whose names pass `test`.
pub(crate) fn positions(fields: &[Field], test: impl Fn(&str) -> bool) -> Vec<usize> {
    (0..fields.len()).filter(|&position| fields[position].name.as_deref().is_some_and(&test)).collect()
}

/// The fields that `name` can mean. One with exactly this name hides those that have it after a prefix.
pub(crate) fn matches(fields: &[Field], name: &str) -> Vec<usize> {
    let exact = positions(fields, |field| field == name);
    if exact.is_empty() { positions(fields, |field| has_prefix(field, name)) } else { exact }
}

/// Rejects a name that is given twice. Each name comes with the place that gives it.
pub(crate) fn check_distinct<'a>(names: impl IntoIterator<Item = (&'a str, Span)>) -> Result<()> {
    let mut seen = HashSet::new();
    // A name with dots is made from a function's class, and Pig numbers those.
    let repeated = names.into_iter().find(|(name, _)| !name.contains('.') && !seen.insert(*name));
    repeated.map_or(Ok(()), |(name, span)| {
        Err(Diagnostic::invalid(span, format!("two fields are named `{name}`")).label("give this one another name"))
    })
}

/// The fields of a relation, a tuple or a bag, which may be unknown, and what messages call their owner.
#[derive(Clone, Copy)]
pub(crate) struct Schema<'a> {
    pub owner: &'a str,
    /// The keyword of the operator in parentheses that the owner is.
    pub inline: Option<&'static str>,
    pub fields: Option<&'a [Field]>,
}

impl<'a> Schema<'a> {
    pub fn of(owner: &'a str, fields: Option<&'a [Field]>) -> Self {
        Self { owner, inline: None, fields }
    }

    /// The owner, as a part of a sentence.
    pub fn called(self) -> String {
        match self.inline {
            Some(keyword) => format!("the {keyword} in parentheses"),
            None if self.owner.starts_with(INLINE_PREFIX) => "the bag of the relation in parentheses".to_owned(),
            None => format!("`{}`", self.owner),
        }
    }

    pub fn position(self, column: &ast::Column, span: Span) -> Result<usize> {
        match (column, self.fields) {
            (ast::Column::Name(name), _) => self.find(name, span)?.ok_or_else(|| self.missing(name, span)),
            (ast::Column::Position(position), Some(fields)) if *position >= fields.len() => {
                let error = Diagnostic::invalid(span, format!("{} has no field ${position}", self.called()));
                Err(self.noted(error.label(format!("its last field is ${}", fields.len().saturating_sub(1)))))
            }
            (ast::Column::Position(position), _) => Ok(*position),
        }
    }

    /// Fails only if the name is ambiguous.
    pub fn find(self, name: &str, span: Span) -> Result<Option<usize>> {
        let fields = self.fields.unwrap_or_default();
        let found = matches(fields, name);
        if found.len() < 2 {
            return Ok(found.first().copied());
        }
        let names: Vec<_> = found.iter().filter_map(|&position| fields[position].name.as_deref()).collect();
        let error = Diagnostic::invalid(span, format!("`{name}` is ambiguous in {}", self.called()));
        let error = self.noted(error.label(format!("it could be `{}`", names.join("` or `"))));
        let is_unspellable = names.iter().any(|name| name.contains(INLINE_PREFIX));
        let hint = "a prefix of numbers stands for a relation in parentheses; give that an alias, or use a position";
        Err(if is_unspellable { error.hint(hint) } else { error })
    }

    pub fn missing(self, name: &str, span: Span) -> Diagnostic {
        let Some(fields) = self.fields else {
            return Diagnostic::invalid(span, format!("{} has no schema, so it has no field `{name}`", self.called()))
                .hint("use a position such as `$0`, or name the fields with AS");
        };
        let error = self.noted(Diagnostic::invalid(span, format!("{} has no field `{name}`", self.called())));
        let holds_it = |field: &&Field| !matches(inner_fields(&field.ty).unwrap_or_default(), name).is_empty();
        if let Some(holder) = fields.iter().find(holds_it).and_then(|field| field.name.as_ref()) {
            return error.label(format!("did you mean `{holder}.{name}`?"));
        }
        let names = fields.iter().filter_map(|field| field.name.as_deref());
        error.suggest(name, names.flat_map(|name| [Some(name), name.rsplit("::").next()]).flatten())
    }

    /// The error, with the schema as a note.
    pub fn noted(self, error: Diagnostic) -> Diagnostic {
        let name = if self.owner.starts_with(INLINE_PREFIX) { &self.called() } else { self.owner };
        error.note(describe(name, self.fields))
    }
}

/// The fields of a tuple, or of the tuples of a bag, if they are known.
pub(crate) fn inner_fields(ty: &Type) -> Option<&[Field]> {
    match ty {
        Type::Tuple(fields) => Some(fields),
        Type::Bag(tuple) => inner_fields(&tuple.ty),
        _ => None,
    }
}
