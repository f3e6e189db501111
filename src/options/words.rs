//! Splitting argument files and environment variables into words.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

const MAX_FILE_SIZE: u64 = 64 << 20;

/// Reads a file of options, which may be a pipe.
pub fn read_file(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_SIZE {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
}

/// The words of an `@argfile`. Quotes end with the line, and only within them is a backslash an escape.
pub fn split_argfile(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match (c, quote) {
            ('\n' | '\r', _) | (' ' | '\t' | '\x0c', None) => {
                words.extend(word.take());
                quote = None;
            }
            ('#', None) => {
                // The JDK drops a word that runs into a comment.
                word = None;
                while chars.next_if(|c| !matches!(c, '\n' | '\r')).is_some() {}
            }
            ('"' | '\'', None) => {
                word.get_or_insert_default();
                quote = Some(c);
            }
            (_, Some(open)) if c == open => quote = None,
            ('\\', Some(_)) => match chars.next() {
                Some('\n' | '\r') | None => while chars.next_if(char::is_ascii_whitespace).is_some() {},
                Some(escaped) => word.get_or_insert_default().push(unescape(escaped)),
            },
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word.filter(|word| !word.is_empty()));
    words
}

fn unescape(c: char) -> char {
    match c {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'f' => '\x0c',
        other => other,
    }
}

/// The words of an environment variable, which has quotes but no escapes; `None` if a quote is unmatched.
pub fn split_quoted(text: &str) -> Option<Vec<String>> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut rest = text;
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        if c.is_ascii_whitespace() {
            words.extend(word.take());
        } else if c == '"' || c == '\'' {
            let (quoted, after) = rest.split_once(c)?;
            word.get_or_insert_default().push_str(quoted);
            rest = after;
        } else {
            word.get_or_insert_default().push(c);
        }
    }
    words.extend(word);
    Some(words)
}
