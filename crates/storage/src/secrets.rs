//! Text for the user in, the same without credentials out.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::{LazyLock, Mutex, PoisonError};

use regex::{Captures, Regex};

/// What the name of a setting that holds a credential has in it.
const SECRET_NAME: &str = r"(?i:secret|password|token|(?:access|account|private|encryption|api)[._]?key|\.sas\.)";

/// Each has the secret as its last group.
static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let patterns = [
        r#"\bs3[an]?://([^\s/:@'"]+:[^\s@'"]+)@"#.to_owned(),
        r#"[?&]sig=([^\s&'")]+)"#.to_owned(),
        r#"[?&;](?i:password)=([^\s&;'")]+)"#.to_owned(),
        // As SET or a parameter's definition takes it, and as a listing or `-D` has it.
        format!(r"(?i:\bset|%default|%declare)\s+'?[\w.-]*{SECRET_NAME}[\w.-]*'?\s+('[^'\n]*'?|[^\s;]+)"),
        format!(r"(?m)^[^\s=]*{SECRET_NAME}[^\s=]*=(.+)$"),
        // As a message quotes a parameter's definition, and tells its value.
        format!(r"(?m)^\s*\d+ \| \w*{SECRET_NAME}\w*\s*=\s*([^;\n]+)$"),
        format!(r"`\$\w*{SECRET_NAME}\w*` is `(.*)`"),
        format!(r"-D[^\s=]*{SECRET_NAME}[^\s=]*=(\S+)"),
    ];
    patterns.iter().filter_map(|pattern| Regex::new(pattern).ok()).collect()
});

/// The values of this process's secret parameters, which can turn up anywhere in a script.
static VALUES: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// Has `redacted` star out a parameter's value wherever it stands, if the name says that it is a secret.
pub fn note_if_secret(name: &str, value: &str) {
    // A shorter one would be starred out of words and numbers that only happen to hold it.
    const SHORTEST: usize = 6;
    static IS_SECRET: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(SECRET_NAME).ok());
    if value.len() >= SHORTEST && IS_SECRET.as_ref().is_some_and(|pattern| pattern.is_match(name)) {
        VALUES.lock().unwrap_or_else(PoisonError::into_inner).insert(value.to_owned());
    }
}

/// Stars out the keys in URLs and the values of secret settings and parameters. Columns keep their places, for a caret below them.
pub fn redacted(text: &str) -> String {
    let starred = |found: &Captures| {
        let (Some(whole), Some(secret)) = (found.get(0), found.get(1)) else { return String::new() };
        let (before, after) = (secret.start() - whole.start(), secret.end() - whole.start());
        [&whole.as_str()[..before], &"*".repeat(secret.as_str().chars().count()), &whole.as_str()[after..]].concat()
    };
    // In reverse, a value comes before any that it starts with.
    let values = VALUES.lock().unwrap_or_else(PoisonError::into_inner);
    let text =
        values.iter().rfold(text.to_owned(), |text, value| text.replace(value, &"*".repeat(value.chars().count())));
    PATTERNS.iter().fold(text, |text, pattern| Cow::into_owned(pattern.replace_all(&text, starred)))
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
            ("1 | db_password = abc\n`$db_password` is `abc`", "1 | db_password = ***\n`$db_password` is `***`"),
            ("pigiron -Dfs.azure.account.key.a=abc x.pig", "pigiron -Dfs.azure.account.key.a=*** x.pig"),
        ] {
            assert_eq!(redacted(text), shown);
        }
        for text in ["hdfs://host:8020/a@b", "abfs://logs@shop/x", "fs.s3a.path.style.access=true", "BY token == 1"] {
            assert_eq!(redacted(text), text);
        }
    }
}
