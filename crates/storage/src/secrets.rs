//! Text for the user in, the same without credentials out.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// What the name of a setting that holds a credential has in it.
const SECRET_NAME: &str = r"(?i:secret|password|token|access\.?key|account\.key|\.sas\.|private\.key|encryption\.key)";

/// Each has the secret as its last group.
static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let patterns = [
        r#"\bs3[an]?://([^\s/:@'"]+:[^\s@'"]+)@"#.to_owned(),
        r#"[?&]sig=([^\s&'")]+)"#.to_owned(),
        r#"[?&;](?i:password)=([^\s&;'")]+)"#.to_owned(),
        // As SET or a parameter's definition takes it, and as a listing or `-D` has it.
        format!(r"(?i:\bset|%default|%declare)\s+'?[\w.-]*{SECRET_NAME}[\w.-]*'?\s+('[^'\n]*'?|[^\s;]+)"),
        format!(r"(?m)^[^\s=]*{SECRET_NAME}[^\s=]*=(.+)$"),
        format!(r"-D[^\s=]*{SECRET_NAME}[^\s=]*=(\S+)"),
    ];
    patterns.iter().filter_map(|pattern| Regex::new(pattern).ok()).collect()
});

/// Stars out the keys in URLs and the values of secret settings. Columns keep their places, for a caret below them.
pub fn redacted(text: &str) -> String {
    let starred = |found: &Captures| {
        let (Some(whole), Some(secret)) = (found.get(0), found.get(1)) else { return String::new() };
        let (before, after) = (secret.start() - whole.start(), secret.end() - whole.start());
        [&whole.as_str()[..before], &"*".repeat(secret.as_str().chars().count()), &whole.as_str()[after..]].concat()
    };
    PATTERNS.iter().fold(text.to_owned(), |text, pattern| Cow::into_owned(pattern.replace_all(&text, starred)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_starred_and_nothing_else_is() {
        for (text, shown) in [
            ("LOAD 's3n://id:a/b@logs/x'", "LOAD 's3n://******@logs/x'"),
            ("GET https://a/b?sv=1&sig=xyz&se=2", "GET https://a/b?sv=1&sig=***&se=2"),
            ("1 | SET fs.s3a.secret.key 'a b';", "1 | SET fs.s3a.secret.key *****;"),
            ("%default db_password 'abc'", "%default db_password *****"),
            ("'jdbc:mysql://db/x?user=a&password=abc'", "'jdbc:mysql://db/x?user=a&password=***'"),
            ("a=1\nfs.s3n.awsAccessKeyId=abc\n", "a=1\nfs.s3n.awsAccessKeyId=***\n"),
            ("pigiron -Dfs.azure.account.key.a=abc x.pig", "pigiron -Dfs.azure.account.key.a=*** x.pig"),
        ] {
            assert_eq!(redacted(text), shown);
        }
        for text in ["hdfs://host:8020/a@b", "abfs://logs@shop/x", "fs.s3a.path.style.access=true", "BY token == 1"] {
            assert_eq!(redacted(text), text);
        }
    }
}
