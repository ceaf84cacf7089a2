//! Hadoop's globs: `*`, `?`, `[a-z]`, `[^a]`, `{a,b}` and `\` to escape, matched one folder at a time.

use std::path::{Path, PathBuf};

use regex::bytes::Regex;

use super::step;
use crate::access::Found;
use crate::remote::check_committed;
use crate::scratch::STAGING_PREFIX;
use crate::{Access, Error, Result, Status};

/// Each choice between folders multiplies the paths to look at.
const MAX_CHOICES: usize = 100_000;

pub(super) fn is_glob(text: &str) -> bool {
    text.contains(['*', '?', '[', '{', '\\'])
}

/// Each unescaped character with its offset and the number of braces around it. A brace is outside its own pair.
fn nesting(text: &str) -> impl Iterator<Item = (usize, char, usize)> {
    let (mut depth, mut is_escaped) = (0_usize, false);
    text.char_indices().filter_map(move |(at, character)| {
        if std::mem::take(&mut is_escaped) {
            return None;
        }
        is_escaped = character == '\\';
        let outside = depth.saturating_sub(usize::from(character == '}'));
        depth = outside + usize::from(character == '{');
        Some((at, character, outside))
    })
}

/// The parts between commas that are outside braces.
pub(super) fn split_list(text: &str) -> impl Iterator<Item = &str> {
    let commas = nesting(text).filter(|&(_, character, depth)| character == ',' && depth == 0).map(|(at, ..)| at);
    let mut start = 0;
    commas.chain([text.len()]).map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}

pub(super) struct Search<'a> {
    pub access: &'a Access,
    /// Whether it is an error to look into an output that is half committed.
    pub must_be_whole: bool,
}

impl Search<'_> {
    pub fn expand(&self, start: &Path, pattern: &str) -> Result<Vec<(PathBuf, Status)>> {
        let (mut patterns, mut matches, mut choices) = (vec![pattern.to_owned()], Vec::new(), 0);
        while let Some(next) = patterns.pop() {
            choices += 1;
            match choice_of_folders(&next) {
                _ if choices > MAX_CHOICES => return Err(invalid(pattern, "it has too many alternatives")),
                Some((before, options, after)) => {
                    patterns.extend(split_list(options).map(|option| [before, option, after].concat()));
                }
                None => matches.extend(self.walk(start, &next)?),
            }
        }
        matches.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
        matches.dedup_by(|(a, _), (b, _)| a == b);
        Ok(matches)
    }

    fn walk(&self, start: &Path, pattern: &str) -> Result<Vec<(PathBuf, Status)>> {
        let mut found: Vec<Found> = vec![(start.to_owned(), None)];
        for component in Path::new(pattern).components() {
            let text = component.as_os_str().to_string_lossy();
            if !is_glob(&text) {
                for (path, status) in &mut found {
                    step(path, component);
                    *status = None;
                }
                continue;
            }
            let regex = name_regex(&text).map_err(|cause| invalid(pattern, cause))?;
            let is_match = |(path, _): &Found| {
                let name = path.file_name().unwrap_or_default().as_encoded_bytes();
                regex.is_match(name) && !name.starts_with(STAGING_PREFIX.as_bytes())
            };
            for (folder, _) in self.existing(std::mem::take(&mut found))?.iter().filter(|(_, it)| it.is_folder) {
                let names = self.access.names(folder)?;
                if self.must_be_whole && !folder.has_root() {
                    check_committed(names.iter().map(|(path, _)| path.as_path()))?;
                }
                found.extend(names.into_iter().filter(is_match));
            }
        }
        self.existing(found)
    }

    fn existing(&self, found: Vec<Found>) -> Result<Vec<(PathBuf, Status)>> {
        found.into_iter().filter_map(|found| self.access.with_status(found).transpose()).collect()
    }
}

/// The text before, in and after the first braces that hold a slash.
fn choice_of_folders(pattern: &str) -> Option<(&str, &str, &str)> {
    let mut opener = None;
    nesting(pattern).find_map(|found| match found {
        (at, '{', 0) => {
            opener = Some(at);
            None
        }
        (at, '}', 0) => {
            let opener = opener.take().filter(|&opener| pattern[opener..at].contains('/'))?;
            Some((&pattern[..opener], &pattern[opener + 1..at], &pattern[at + 1..]))
        }
        _ => None,
    })
}

fn invalid(pattern: &str, cause: &str) -> Error {
    Error::Invalid(format!("{pattern} is not a valid file pattern: {cause}"))
}

fn name_regex(glob: &str) -> Result<Regex, &'static str> {
    let literal = |character: char| regex::escape(character.encode_utf8(&mut [0; 4]));
    let (mut regex, mut braces, mut in_class) = (String::from("(?s)^"), 0, false);
    let mut characters = glob.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' => regex += &literal(characters.next().ok_or("it ends in a backslash")?),
            ']' if in_class => {
                in_class = false;
                regex.push(']');
            }
            '-' if in_class => regex.push('-'),
            _ if in_class => regex += &literal(character),
            '[' => {
                in_class = true;
                regex += if characters.next_if(|next| matches!(next, '^' | '!')).is_some() { "[^" } else { "[" };
            }
            '*' => regex += "(?-u:.*)",
            '?' => regex.push('.'),
            '{' => {
                braces += 1;
                regex += "(?:";
            }
            ',' if braces > 0 => regex.push('|'),
            '}' if braces > 0 => {
                braces -= 1;
                regex.push(')');
            }
            _ => regex += &literal(character),
        }
    }
    if in_class || braces > 0 {
        return Err("a bracket is not closed");
    }
    Regex::new(&(regex + "$")).map_err(|_| "its brackets hold a bad range or nest too deeply")
}
