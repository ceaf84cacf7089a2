//! Piggybank's loaders whose fields are the groups of a regular expression: `MyRegExLoader` and those for Apache logs.

use std::fmt;
use std::sync::Arc;

use pigiron_functions::pattern::{Groups, Pattern, Scope};

use super::Format;
use crate::loader::Load;
use crate::{Batches, Error, Result, Spot, Task};

pub(super) const MY_REGEX: Format = Format {
    classes: &["org.apache.pig.piggybank.storage.MyRegExLoader"],
    loader: Some(|args| match args {
        // Pig halves backslashes a second time, after the script's own escapes.
        [pattern] => RegexLoader::of(&pattern.replace(r"\\", r"\"), &[]),
        _ => Err(Error::Invalid("MyRegExLoader takes one argument: a regular expression".into())),
    }),
    storer: None,
};

/// The address, the two names of the user, and the time without its brackets.
const CLIENT: &str = r"^(\S+)\s+(\S+)\s+(\S+)\s+.(\S+\s+\S+).\s+";
/// The status and the size.
const RESPONSE: &str = r"\s+(\S+)\s+(\S+)";

pub(super) const COMMON_LOG: Format = Format {
    classes: &["org.apache.pig.piggybank.storage.apachelog.CommonLogLoader"],
    loader: Some(|args| RegexLoader::of(&format!(r"{CLIENT}.(\S+)\s+(\S+)\s+(\S+.\S+).{RESPONSE}$"), args)),
    storer: None,
};

pub(super) const COMBINED_LOG: Format = Format {
    classes: &["org.apache.pig.piggybank.storage.apachelog.CombinedLogLoader"],
    loader: Some(|args| {
        RegexLoader::of(&format!(r#"{CLIENT}"(\S+)\s+(.+?)\s+(HTTP[^"]+)"{RESPONSE}\s+"([^"]*)"\s+"(.*)"$"#), args)
    }),
    storer: None,
};

struct RegexLoader(Arc<Pattern>);

impl RegexLoader {
    fn of(pattern: &str, other_args: &[String]) -> Result<Arc<dyn Load>> {
        if !other_args.is_empty() {
            return Err(Error::Invalid("a loader of Apache logs takes no arguments".into()));
        }
        Ok(Arc::new(Self(Arc::new(Pattern::new(pattern, Scope::Anywhere).map_err(Error::Invalid)?))))
    }
}

impl fmt::Debug for RegexLoader {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "RegexLoader of {} groups", self.0.group_count())
    }
}

impl Load for RegexLoader {
    fn open(&self, task: Task) -> Result<Batches> {
        let (pattern, mut groups, reporter) = (Arc::clone(&self.0), Groups::default(), task.clone());
        task.scan_lines(move |line, offset, cut| {
            let text = String::from_utf8_lossy(line);
            let gave_up = |_| {
                Error::Invalid(format!(
                    "the pattern takes too long on the line at byte {offset} of {}",
                    reporter.file.path
                ))
            };
            if pattern.matches(&text).next_groups(&mut groups).map_err(gave_up)?.is_some() {
                cut.start_row(offset);
                (1..=pattern.group_count()).for_each(|group| cut.push(groups.get(&text, group).map(str::as_bytes)));
            } else if !line.is_empty() {
                reporter.lose_records("did not match the pattern, and gave no row", 1, Spot::Offset(offset), line);
            }
            Ok(())
        })
    }
}
