//! `PigStorage(separator, options)`: lines of separated fields, with no quoting.

use std::sync::Arc;

use pigiron_data::{Field, Type};

use super::Format;
use super::csv::advice;
use crate::encode::{self, Punctuation};
use crate::loader::Load;
use crate::scan::delimited::Delimited;
use crate::scan::simd::Instructions;
use crate::schema_file::{self, SCHEMA_FILE};
use crate::storer::{Encoding, Lines, Store};
use crate::{Batches, Error, InputFile, Place, Result, Rows, Scan, ScanReport, StoredSchema, Task};

pub(super) const FORMAT: Format = Format {
    classes: &["org.apache.pig.builtin.PigStorage"],
    loader: Some(|args| Ok(Arc::new(PigStorage::new(args)?))),
    storer: Some(|args| Ok(Arc::new(PigStorage::new(args)?))),
};

const OPTIONS: &str = "-schema, -noschema, -tagFile, -tagPath, -tagsource and -overwrite";

#[derive(Debug)]
struct PigStorage {
    separator: Vec<u8>,
    options: Options,
}

impl PigStorage {
    fn new(args: &[String]) -> Result<Self> {
        if args.len() > 2 {
            return Err(Error::Invalid("PigStorage takes at most two arguments: a separator and options".into()));
        }
        let separator = separator(args.first().map_or("\t", String::as_str))?;
        Ok(Self { separator, options: options(args.get(1).map_or("", String::as_str))? })
    }
}

impl Load for PigStorage {
    fn schema(&self, place: &Place, _: Option<&[Field]>) -> Result<Option<StoredSchema>> {
        let Options { schema: is_required, no_schema, tag, .. } = self.options;
        if no_schema {
            return Ok(None);
        }
        let mut schema = match place.side_file(SCHEMA_FILE)?.map(|file| schema_file::read(&file)) {
            None if is_required => return Err(Error::Invalid(format!("could not find a schema file for {place}"))),
            None => return Ok(None),
            // Pig loads without a schema file that it cannot read, unless the script asks for it.
            Some(Err(Error::Invalid(_))) if !is_required => return Ok(None),
            Some(schema) => schema?,
        };
        schema.fields.splice(0..0, tag.map(Tag::field));
        Ok(Some(schema))
    }

    fn check(&self, scan: &Scan, file: &InputFile, report: &ScanReport) -> Result<()> {
        let width = scan.schema.as_ref().map_or(0, Vec::len).saturating_sub(usize::from(self.options.tag.is_some()));
        if scan.checks_separator {
            file.check_separator("PigStorage", &self.separator, width)?;
        }
        match self.separator[..] {
            [separator] => advice::give(scan, file, separator, advice::Reading::default(), report),
            _ => Ok(()),
        }
    }

    fn open(&self, task: Task) -> Result<Batches> {
        let tag = self.options.tag.map(|tag| tag.text(&task.file));
        let lines = Delimited::new(task.blocks()?, Some(&self.separator), tag.as_deref(), Instructions::best());
        Ok(task.scan_text(lines))
    }
}

impl Store for PigStorage {
    fn encoding(&self) -> Encoding<'_> {
        Encoding::Lines(self)
    }

    fn overwrites(&self) -> bool {
        self.options.overwrite
    }

    fn side_files(&self, schema: Option<&[Field]>) -> Result<Vec<(&'static str, Vec<u8>)>> {
        schema.filter(|_| self.options.schema).map_or(Ok(Vec::new()), |it| schema_file::side_files(it, &self.separator))
    }
}

impl Lines for PigStorage {
    fn encode(&self, Rows { shape, columns, count }: Rows) -> Result<Vec<u8>> {
        let punctuation = Punctuation { opener: b"", separator: &self.separator, closer: b"\n" };
        encode::lines(columns, &shape.types(), count, shape.is_ragged, punctuation)
    }
}

/// A first field that says where the row comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Tag {
    FileName,
    Path,
}

impl Tag {
    fn text(self, file: &InputFile) -> String {
        if self == Self::Path { file.url() } else { file.name().to_owned() }
    }

    fn field(self) -> Field {
        Field::named(if self == Self::Path { "INPUT_FILE_PATH" } else { "INPUT_FILE_NAME" }, Type::CharArray)
    }
}

/// Pig reads escapes here a second time, after the script's own; its `\u` is decimal.
pub(crate) fn separator(written: &str) -> Result<Vec<u8>> {
    let quoted = written.strip_prefix('\'').and_then(|text| text.strip_suffix('\''));
    let text = quoted.filter(|text| !text.is_empty()).unwrap_or(written);
    let byte = |digits, radix| i32::from_str_radix(digits, radix).ok().map(|code| vec![code as u8]);
    let separator = match text.as_bytes() {
        [] => None,
        [b'\\', b't', ..] => Some(vec![b'\t']),
        [b'\\', b'x', ..] => byte(&text[2..], 16),
        [b'\\', b'u', ..] => byte(&text[2..], 10),
        [b'\\', _, ..] => None,
        bytes => Some(bytes.to_vec()),
    };
    separator.ok_or_else(|| {
        Error::Invalid(format!(
            "PigStorage cannot use '{written}' as a separator: give the text itself, \\t, \\x and a hexadecimal byte, \
             or \\u and a decimal one"
        ))
    })
}

#[derive(Debug, Default)]
struct Options {
    schema: bool,
    no_schema: bool,
    overwrite: bool,
    tag: Option<Tag>,
}

fn options(text: &str) -> Result<Options> {
    let mut options = Options::default();
    let mut words = text.split([' ', '=']).filter(|word| !word.is_empty()).peekable();
    while let Some(word) = words.next() {
        // Pig ignores a word that is not an option.
        let Some(name) = word.strip_prefix("--").or(word.strip_prefix('-')) else { continue };
        match name {
            "schema" => options.schema = true,
            "noschema" => options.no_schema = true,
            "tagFile" | "tagsource" => options.tag = Some(Tag::FileName),
            "tagPath" => options.tag = options.tag.or(Some(Tag::Path)),
            // Without `true` after it, Pig keeps the old output, so a script may rely on that.
            "overwrite" => options.overwrite = words.next_if(|value| value.eq_ignore_ascii_case("true")).is_some(),
            _ => return Err(Error::Invalid(format!("PigStorage has no option {word}; it has {OPTIONS}"))),
        }
    }
    Ok(options)
}
