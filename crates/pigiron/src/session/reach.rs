//! Whether a LOAD would see an output, which may not exist yet.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use pigiron_plan::Source;
use pigiron_storage::resolve;

const WILDCARDS: [char; 5] = ['*', '?', '[', '{', '\\'];

/// How a LOAD's location lies to an output folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    /// It names a folder that holds the output.
    Above,
    /// It names the output, or files in it.
    Within,
}

pub(super) fn reach(source: &Source, output: &Path) -> Option<Reach> {
    location_reach(&source.base, &source.location, output)
}

/// Also follows symbolic links, which Pig does not do to order its jobs.
pub(super) fn reaches_by_any_name(source: &Source, output: &Path) -> bool {
    let real = without_links(output);
    let is_reached =
        |pattern: PathBuf| without_links(&pattern).to_str().and_then(|it| pattern_reach(it, &real)).is_some();
    reach(source, output).is_some() || patterns(&source.base, &source.location).any(is_reached)
}

/// Resolves as much of a path as exists on this machine.
fn without_links(path: &Path) -> PathBuf {
    let resolved =
        |start: &Path| Some(start.canonicalize().ok()?.iter().chain(path.strip_prefix(start).ok()?).collect());
    path.ancestors().find_map(resolved).unwrap_or_else(|| path.to_owned())
}

fn location_reach(base: &str, location: &str, output: &Path) -> Option<Reach> {
    patterns(base, location).filter_map(|pattern| pattern_reach(pattern.to_str()?, output)).max()
}

fn patterns(base: &str, location: &str) -> impl Iterator<Item = PathBuf> {
    let (base, mut start) = (globset::escape(base), 0);
    let patterns = ends(location, ',').map(move |end| &location[std::mem::replace(&mut start, end + 1)..end]);
    patterns.filter_map(move |pattern| resolve(&base, pattern).ok())
}

fn pattern_reach(pattern: &str, output: &Path) -> Option<Reach> {
    // Most pairs differ before the first wildcard, and need no glob compiled.
    let literal = pattern.split(WILDCARDS).next().unwrap_or(pattern);
    if std::iter::zip(literal.bytes(), output.as_os_str().as_encoded_bytes()).any(|(ours, &theirs)| ours != theirs) {
        return None;
    }
    if ends(pattern, '/').any(|end| is_match(&pattern[..end], output)) {
        return Some(Reach::Within);
    }
    // A LOAD of a folder passes over what is hidden in it.
    let is_visible =
        |path: &&Path| !path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(['_', '.']));
    let mut folders = output.ancestors().take_while(is_visible).filter_map(Path::parent);
    folders.any(|folder| is_match(pattern, folder)).then_some(Reach::Above)
}

fn is_match(pattern: &str, path: &Path) -> bool {
    if !pattern.contains(WILDCARDS) {
        return Path::new(pattern) == path;
    }
    let glob = GlobBuilder::new(pattern).literal_separator(true).empty_alternates(true).build();
    glob.is_ok_and(|glob| glob.compile_matcher().is_match(path))
}

/// The offset of each `separator` outside braces, and then the text's length.
fn ends(text: &str, separator: char) -> impl Iterator<Item = usize> {
    let mut depth = 0;
    let separators = text.char_indices().filter_map(move |(at, character)| {
        depth += i32::from(character == '{') - i32::from(character == '}');
        (character == separator && depth <= 0).then_some(at)
    });
    separators.chain([text.len()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_location_reaches_an_output_that_it_would_read() {
        let reach = |location| location_reach("/w[1]", location, Path::new("/w[1]/out/day1"));
        for location in ["out/day1", "./out/day1/", "out/day?/part-*", "x,out/*", "{a/b,out/day1}", "x/../out/day[0-9]"]
        {
            assert_eq!(reach(location), Some(Reach::Within), "{location}");
        }
        for location in ["out", "o*", ".", "{in,out}"] {
            assert_eq!(reach(location), Some(Reach::Above), "{location}");
        }
        for location in ["out/day", "out/day10", "out/day[^1]", "*/day2", "in,day1"] {
            assert_eq!(reach(location), None, "{location}");
        }
        assert_eq!(location_reach("/w", "out", Path::new("/w/out/_rejects/a")), None);
    }
}
