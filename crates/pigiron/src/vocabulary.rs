//! The text before the cursor in, the words that could finish it out: keywords, aliases, fields, functions and paths.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use pigiron_data::{Field, Type};
use pigiron_storage::format_names;
use pigiron_syntax::Reader;
use pigiron_syntax::pieces::{Role, clause_words, operator_words, pieces, statement_words, type_words};

use crate::session::{function_names, help_topics};
use crate::table::harmless;

/// What a session knows at one moment, for an editor to consult while the person types.
#[derive(Default)]
pub struct Vocabulary {
    pub(crate) reader: Reader,
    pub(crate) folder: String,
    pub(crate) relations: BTreeMap<String, Option<Vec<Field>>>,
    /// Those that DEFINE and REGISTER have named.
    pub(crate) functions: Vec<String>,
    pub(crate) settings: Vec<String>,
}

/// The words that can replace the text from `start` to the cursor, in alphabetical order.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Completions {
    pub start: usize,
    pub words: Vec<String>,
}

type Word<'a> = (Role, &'a str);

impl Vocabulary {
    /// Whether the text stops in the middle of a statement.
    pub fn is_incomplete(&self, text: &str) -> bool {
        self.reader.is_incomplete(text)
    }

    pub fn complete(&self, before: &str) -> Completions {
        // With one more letter, the word under the cursor is always the last piece.
        let text = format!("{before}x");
        let mut all = pieces(&text);
        let Some(last) = all.pop().filter(|last| last.role != Role::Comment) else { return Completions::default() };
        let first = if last.starts_statement { None } else { all.iter().rposition(|piece| piece.starts_statement) };
        let statement = all[first.unwrap_or(all.len())..].iter().filter(|piece| piece.role != Role::Comment);
        let mut statement: Vec<Word> = statement.map(|piece| (piece.role, &text[piece.range.clone()])).collect();
        let typed = &before[last.range.start..];

        let (typed, mut words) = match (statement.first().copied(), last.role) {
            (Some((Role::Command, command)), Role::Argument) => self.argument(command, statement.len(), typed),
            (Some((Role::Command, _)), Role::Quoted) => self.paths(after_quote(typed), "'"),
            (_, Role::Quoted) if follows(&statement, &["LOAD", "INTO", "IMPORT"]) => {
                self.paths(after_quote(typed), "'")
            }
            (_, Role::Quoted | Role::Argument | Role::Parameter) => (typed, Vec::new()),
            _ => {
                let typed = last_name(before);
                let (start, at) =
                    (before.len() - typed.len(), |word: &str| word.as_ptr().addr() - text.as_ptr().addr());
                statement.retain(|(_, word)| at(word) < start);
                self.name(&statement, typed)
            }
        };
        words.retain(|word| word.to_lowercase().starts_with(&typed.to_lowercase()) && harmless(word) == *word);
        // Case matters to Pig, so it is ignored only if that is what it takes to find something.
        if words.iter().any(|word| word.starts_with(typed)) {
            words.retain(|word| word.starts_with(typed));
        }
        words.sort_by_cached_key(|word| (word.to_lowercase(), word.clone()));
        words.dedup();
        Completions { start: before.len() - typed.len(), words }
    }

    fn aliases(&self) -> Vec<String> {
        self.relations.keys().cloned().collect()
    }

    fn argument<'t>(&self, command: &str, position: usize, typed: &'t str) -> (&'t str, Vec<String>) {
        let words = match command.to_lowercase().as_str() {
            "dump" | "describe" | "explain" | "illustrate" | "\\d" | "\\de" | "\\e" | "\\i" => self.aliases(),
            "help" => owned(help_topics()).chain(self.functions.clone()).collect(),
            "set" if position == 1 => self.settings.clone(),
            "set" => Vec::new(),
            _ => return self.paths(typed, ""),
        };
        (typed, words)
    }

    /// The last part of a path, and the names in its folder. Remote folders are too slow to list at a keystroke.
    fn paths<'t>(&self, typed: &'t str, closer: &str) -> (&'t str, Vec<String>) {
        let (folder, name) = typed.split_at(typed.rfind('/').map_or(0, |slash| slash + 1));
        let word = |entry: fs::DirEntry| {
            let found = entry.file_name().into_string().ok();
            let found = found.filter(|found| name.starts_with('.') || !found.starts_with('.'))?;
            Some(found + if entry.path().is_dir() { "/" } else { closer })
        };
        let entries = fs::read_dir(Path::new(&self.folder).join(folder));
        (name, entries.into_iter().flatten().flatten().filter_map(word).collect())
    }

    fn name<'t>(&self, statement: &[Word], typed: &'t str) -> (&'t str, Vec<String>) {
        let is_lower = typed.starts_with(char::is_lowercase);
        let cased = |word: &str| match word.starts_with(char::is_uppercase) && is_lower {
            true => word.to_lowercase(),
            false => word.to_owned(),
        };
        let starts =
            |word: &str| statement.iter().any(|(role, own)| *role == Role::Keyword && own.eq_ignore_ascii_case(word));
        let is_nested = statement.iter().any(|(_, word)| *word == "{");
        let takes_input = operator_words().chain(["STORE", "SPLIT", "ASSERT"]).any(|word| follows(statement, &[word]));
        let words = match statement {
            [] => statement_words().map(cased).chain(self.aliases()).collect(),
            [_, (_, "=")] => operator_words().map(cased).chain(self.aliases()).collect(),
            _ if follows(statement, &["USING"]) => {
                owned(format_names(starts("STORE"))).chain(self.functions.clone()).collect()
            }
            _ if follows(statement, &[":"]) && starts("AS") && !typed.contains('.') => owned(type_words()).collect(),
            _ if takes_input && !is_nested && !typed.contains('.') => self.aliases(),
            _ => {
                let fields = self.fields(statement);
                let (owner, part) = typed.rsplit_once('.').unwrap_or_default();
                if let Some(inner) = self.inside(owner, &fields) {
                    return (part, spellings(inner));
                }
                // In a block, the fields of its bags are in scope too.
                let inner = fields.iter().filter(|_| is_nested).filter_map(|field| inner_fields(&field.ty)).flatten();
                let mut words = spellings(&fields.iter().chain(inner).cloned().collect::<Vec<_>>());
                if !typed.is_empty() || words.is_empty() {
                    let nested = statement.windows(2).skip(1).filter(|pair| pair[1].1 == "=").map(|pair| pair[0].1);
                    words.extend(owned(nested).chain(self.aliases()));
                }
                if !typed.is_empty() {
                    let operators = operator_words().filter(|_| is_nested || follows(statement, &["("]));
                    words.extend(clause_words().chain(operators).map(cased).chain(self.functions.clone()));
                    words.extend(function_names().filter(|name| typed.contains('.') || !name.contains('.')));
                }
                words
            }
        };
        (typed, words)
    }

    /// Those of the relations that the statement names. In a JOIN or a GROUP, a key belongs to the last of them.
    fn fields(&self, statement: &[Word]) -> Vec<Field> {
        let body = if matches!(statement, [_, (_, "="), ..]) { &statement[2..] } else { statement };
        let schema = |position: usize| {
            let is_scalar = body.get(position + 1).is_some_and(|(_, next)| *next == ".");
            self.relations.get(body[position].1).filter(|_| !is_scalar)?.clone()
        };
        let is_keyed =
            |position: &usize| body.get(position + 1).is_some_and(|(_, next)| next.eq_ignore_ascii_case("BY"));
        let is_flat = !body.iter().any(|(_, word)| *word == "{" || word.eq_ignore_ascii_case("GENERATE"));
        let keyed = (0..body.len()).rev().filter(|_| is_flat).filter(is_keyed).find_map(schema);
        let is_inline = body.get(1).is_some_and(|(_, word)| *word == "(");
        keyed.unwrap_or_else(|| {
            (0..body.len()).filter_map(schema).take(if is_inline { body.len() } else { 1 }).flatten().collect()
        })
    }

    /// The fields of a tuple or a bag, such as `visits.place`, or of a relation.
    fn inside<'a>(&'a self, path: &str, fields: &'a [Field]) -> Option<&'a [Field]> {
        let within = |fields: &'a [Field], name: &str| {
            let is_it = |own: &str| own == name || own.ends_with(&format!("::{name}"));
            inner_fields(&fields.iter().find(|field| field.name.as_deref().is_some_and(is_it))?.ty)
        };
        let mut names = path.split('.');
        let first = names.next()?;
        names.try_fold(within(fields, first).or_else(|| self.relations.get(first)?.as_deref())?, within)
    }
}

fn owned<'a>(words: impl IntoIterator<Item = &'a str>) -> impl Iterator<Item = String> {
    words.into_iter().map(str::to_owned)
}

fn follows(statement: &[Word], words: &[&str]) -> bool {
    statement.last().is_some_and(|(_, last)| words.iter().any(|word| last.eq_ignore_ascii_case(word)))
}

/// The last of the paths in a string that is still open.
fn after_quote(typed: &str) -> &str {
    typed.rsplit(['\'', ',']).next().unwrap_or(typed)
}

/// The name that the text ends in, with its dots and its `::` prefixes.
fn last_name(text: &str) -> &str {
    let rest = text.trim_end_matches(|c: char| c.is_alphanumeric() || matches!(c, '_' | '.' | ':'));
    let name = text[rest.len()..].rsplit("..").next().unwrap_or_default();
    // One colon comes before a type, or is a part of `?:`.
    name.replace("::", "__").rfind(':').map_or(name, |colon| &name[colon + 1..])
}

fn inner_fields(ty: &Type) -> Option<&[Field]> {
    match ty {
        Type::Tuple(fields) => Some(fields),
        Type::Bag(tuple) => inner_fields(&tuple.ty),
        _ => None,
    }
}

/// Each field's name, and its last part if no other field has that.
fn spellings(fields: &[Field]) -> Vec<String> {
    let names: Vec<_> = fields.iter().filter_map(|field| field.name.as_deref()).collect();
    let last_parts: Vec<_> = names.iter().filter_map(|name| name.rsplit("::").next()).collect();
    let alone = last_parts.iter().filter(|part| last_parts.iter().filter(|other| other == part).count() == 1);
    // No script can spell a name that comes from a relation in parentheses.
    owned(names.iter().chain(alone).copied().filter(|name| !name.contains('-'))).collect()
}
