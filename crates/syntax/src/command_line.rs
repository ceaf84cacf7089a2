//! The command of a STREAM or the arguments of a MAPREDUCE: the text between backticks in, its words out.

use crate::ast::Text;
use crate::{Diagnostic, Result, scan};

/// The words as Pig finds them, after it has replaced the escapes. Quotes stay in a word, and a closing one ends it.
pub fn command_words(written: &Text) -> Result<Vec<String>> {
    let refuse = |reason: &str| Diagnostic::invalid(written.span, reason);
    let text = scan::unescape(&written.value).ok_or_else(|| refuse("`\\u` needs four hexadecimal digits"))?;
    let (mut words, mut rest) = (Vec::new(), text.trim_start());
    while !rest.is_empty() {
        let mut end = rest.find([' ', '\'', '"']).unwrap_or(rest.len());
        if let Some(quote) = rest[end..].chars().next().filter(|c| *c != ' ') {
            end += 2 + rest[end + 1..].find(quote).ok_or_else(|| refuse("a quote in this command is never closed"))?;
        }
        words.push(rest[..end].to_owned());
        rest = rest[end..].trim_start();
    }
    Ok(words)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Span;

    #[test]
    fn words_end_at_spaces_and_closing_quotes() {
        let words = |text: &str| command_words(&Text::new(text.to_owned(), Span::default())).map(|all| all.join("|"));
        assert_eq!(words(" a  -F'\\t x'b \n \"it's\" c\\\\d ").unwrap(), "a|-F'\t x'|b|\"it's\"|c\\d");
        assert_eq!(words(" ").unwrap(), "");
        assert!(words("echo it's").is_err());
    }
}
