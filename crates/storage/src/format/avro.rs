//! The two `AvroStorage`s, Pig's own and piggybank's: their names and arguments.

use std::sync::Arc;

use serde_json::{Map, Value as Json};

use super::Format;
use super::binary::{at_most, options};
use crate::binary::avro::{AvroStorage, FieldSchema, Flavour, SchemaSource};
use crate::{Error, Result};

const NAME: &str = "AvroStorage";

pub(super) const BUILT_IN: Format = Format {
    classes: &["org.apache.pig.builtin.AvroStorage"],
    loader: Some(|args| Ok(Arc::new(built_in(args)?))),
    storer: Some(|args| Ok(Arc::new(built_in(args)?))),
};

pub(super) const PIGGYBANK: Format = Format {
    classes: &["org.apache.pig.piggybank.storage.avro.AvroStorage"],
    loader: Some(|args| Ok(Arc::new(piggybank(args)?))),
    storer: Some(|args| Ok(Arc::new(piggybank(args)?))),
};

/// A schema or the name of the record, and then options.
fn built_in(args: &[String]) -> Result<AvroStorage> {
    const KNOWN: &[(char, &str, bool)] = &[
        ('n', "namespace", true),
        ('f', "schemafile", true),
        ('c', "schemaclass", true),
        ('e', "examplefile", true),
        ('r', "allowrecursive", false),
        ('d', "doublecolons", false),
    ];
    at_most(2, args, NAME)?;
    let mut format = AvroStorage { reads_schema: true, ..AvroStorage::default() };
    match args.first().map(|first| first.trim()).filter(|first| !first.is_empty()) {
        Some(text) if text.starts_with(['{', '[', '"']) => format.schema = Some(SchemaSource::Text(text.to_owned())),
        name => format.record_name = name.map(str::to_owned),
    }
    for (letter, value) in options(args.get(1).map_or("", String::as_str), KNOWN, NAME)? {
        match letter {
            'n' => format.namespace = Some(value.to_owned()),
            'f' => format.schema = Some(SchemaSource::schema_file(value.to_owned())),
            'e' => (format.schema, format.reads_schema) = (Some(SchemaSource::data_file(value.to_owned())), false),
            'c' => return Err(Error::Unsupported { what: format!("taking an Avro schema from the class `{value}`") }),
            'd' => format.replaces_colons = true,
            _ => {}
        }
    }
    Ok(format)
}

/// Switches and pairs of a key and its value, or one JSON object of those.
fn piggybank(args: &[String]) -> Result<AvroStorage> {
    let mut format = AvroStorage { flavour: Flavour::Piggybank, ..AvroStorage::default() };
    let words = match args {
        [only] if only.trim_start().starts_with('{') => {
            let invalid = |cause| Error::Invalid(format!("{NAME}'s argument is not valid JSON: {cause}"));
            let pairs: Map<String, Json> = serde_json::from_str(only).map_err(invalid)?;
            let text = |value: Json| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            pairs.into_iter().flat_map(|(key, value)| [key, text(value)]).collect()
        }
        _ => args.to_vec(),
    };
    let mut words = words.iter().map(|word| word.trim());
    while let Some(key) = words.next() {
        let mut value =
            || words.next().map(str::to_owned).ok_or_else(|| Error::Invalid(format!("{NAME}'s `{key}` needs a value")));
        match key.to_ascii_lowercase().as_str() {
            "no_schema_check" => {}
            "ignore_bad_files" => format.ignores_bad_files = true,
            "multiple_schemas" => format.merges_schemas = true,
            "debug" | "index" => drop(value()?),
            "nullable" => format.has_no_nulls = !value()?.eq_ignore_ascii_case("true"),
            "schema" => (format.schema, format.reads_schema) = (Some(SchemaSource::Text(value()?)), true),
            "schema_uri" => (format.schema, format.reads_schema) = (Some(SchemaSource::schema_file(value()?)), true),
            "same" => format.schema = Some(SchemaSource::data_file(value()?)),
            "data" => format.definitions = Some(SchemaSource::data_file(value()?)),
            "schema_file" => format.definitions = Some(SchemaSource::schema_file(value()?)),
            other => {
                let position = other.strip_prefix("field").and_then(|digits| digits.parse().ok());
                let position = position.ok_or_else(|| Error::Invalid(format!("{NAME} has no parameter `{key}`")))?;
                format.fields.push((position, field_schema(value()?)));
            }
        }
    }
    Ok(format)
}

fn field_schema(text: String) -> FieldSchema {
    match text.strip_prefix("def:") {
        Some(name) => FieldSchema::Defined(name.to_owned()),
        None if text.eq_ignore_ascii_case("NOTNULL") => FieldSchema::NotNull,
        None => FieldSchema::Text(text),
    }
}
