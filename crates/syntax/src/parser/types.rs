//! Schemas and types.

use super::{Parser, is_name};
use crate::Result;
use crate::ast::{FieldDef, Name, Schema, Spanned, Type};
use crate::lexer::{Kind, Token};

const SIMPLE: [(&str, Type); 10] = [
    ("boolean", Type::Boolean),
    ("int", Type::Int),
    ("long", Type::Long),
    ("float", Type::Float),
    ("double", Type::Double),
    ("biginteger", Type::BigInteger),
    ("bigdecimal", Type::BigDecimal),
    ("datetime", Type::DateTime),
    ("chararray", Type::Chararray),
    ("bytearray", Type::Bytearray),
];

/// Each collection's keyword and opening bracket. Either one is enough.
const COLLECTIONS: [(&str, &str); 3] = [("tuple", "("), ("bag", "{"), ("map", "[")];

pub(crate) fn type_names() -> impl Iterator<Item = &'static str> {
    SIMPLE.iter().map(|(name, _)| *name).chain(COLLECTIONS.map(|(name, _)| name))
}

pub(crate) fn simple_type_name(simple: &Type) -> &'static str {
    SIMPLE.into_iter().find(|(_, other)| other == simple).map_or("", |(name, _)| name)
}

impl Parser<'_> {
    /// What follows `AS`: fields in parentheses, or one field.
    pub(super) fn schema(&mut self) -> Result<Schema> {
        let start = self.token.start;
        let fields = if self.token.is("(") { self.parenthesised(Self::field)? } else { vec![self.field()?] };
        Ok(Spanned::new(fields, self.span_from(start)))
    }

    pub(super) fn field(&mut self) -> Result<FieldDef> {
        let start = self.token.start;
        let (name, data_type) = if let Some(name) = self.label() {
            (Some(name), Some(self.data_type()?))
        } else if self.names_type(self.token) || self.token.is_any(&["(", "{", "["]) {
            (None, Some(self.data_type()?))
        } else {
            (Some(self.name("a field's name")?), None)
        };
        Ok(FieldDef { name, data_type, span: self.span_from(start) })
    }

    /// Takes `name:`. The colon makes any keyword a name, and `null:` is how Pig prints the lack of one.
    fn label(&mut self) -> Option<Name> {
        if self.token.kind != Kind::Word || !self.second().is(":") {
            return None;
        }
        let name = self.take_as(self.token.text.to_owned());
        self.take();
        Some(name).filter(|name| !name.value.eq_ignore_ascii_case("null"))
    }

    fn names_type(&self, token: Token) -> bool {
        token.lookup(&SIMPLE).is_some() || token.lookup(&COLLECTIONS).is_some_and(|open| self.after(token).is(open))
    }

    /// Whether the `(` that comes next opens a cast. A field can be called `long`, but no operand follows `(long)` then.
    pub(super) fn at_cast(&self) -> bool {
        let first = self.second();
        let second = self.after(first);
        let operand_follows = |close: Token| {
            let next = self.after(close);
            close.is(")")
                && (is_name(next) || next.is("NULL") || next.is_any(&["(", "{", "[", "-"]) || is_literal(next.kind))
        };
        if first.is("[") {
            let third = self.after(second);
            return if second.is("]") { operand_follows(third) } else { self.names_type(second) || third.is(":") };
        }
        self.names_type(first) && (first.lookup(&SIMPLE).is_none() || operand_follows(second))
    }

    pub(super) fn data_type(&mut self) -> Result<Type> {
        if let Some(simple) = self.token.lookup(&SIMPLE) {
            self.take();
            return Ok(simple);
        }
        match self.eat_any(&COLLECTIONS).or(self.token.lookup(&COLLECTIONS.map(|(_, open)| (open, open)))) {
            Some("(") => self.nested(Self::tuple_fields).map(Type::Tuple),
            Some("{") => self.nested(Self::bag_type),
            Some(_) => self.nested(Self::map_type),
            None => {
                self.keywords.extend(SIMPLE.map(|(name, _)| name));
                Err(self.expected("a type"))
            }
        }
    }

    fn tuple_fields(&mut self) -> Result<Vec<FieldDef>> {
        if self.token.is("(") { self.parenthesised(Self::field) } else { Ok(Vec::new()) }
    }

    fn bag_type(&mut self) -> Result<Type> {
        let open = self.token;
        if !self.eat("{") || self.eat("}") {
            return Ok(Type::Bag { tuple_name: None, fields: None });
        }
        let tuple_name = self.label();
        let fields = if self.eat("tuple") || self.token.is("(") {
            Some(self.tuple_fields()?)
        } else if tuple_name.is_none() && self.token.is("}") {
            None
        } else {
            return Err(self.expected("a tuple").hint("a bag holds tuples: `{(a: int, b: int)}`"));
        };
        self.close(open, "}")?;
        Ok(Type::Bag { tuple_name, fields })
    }

    fn map_type(&mut self) -> Result<Type> {
        let open = self.token;
        if !self.eat("[") || self.eat("]") {
            return Ok(Type::Map(None));
        }
        let start = self.token.start;
        let value = FieldDef { name: self.label(), data_type: Some(self.data_type()?), span: self.span_from(start) };
        self.close(open, "]")?;
        Ok(Type::Map(Some(Box::new(value))))
    }
}

fn is_literal(kind: Kind) -> bool {
    matches!(kind, Kind::Number | Kind::Position | Kind::String | Kind::DoubleQuoted)
}
