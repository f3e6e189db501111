//! Commands as one string of words. The rules are a POSIX shell's, except that on Windows a backslash is part of a path.

use std::ffi::OsStr;

/// `None` if a quote is not closed.
pub(crate) fn split(line: &str) -> Option<Vec<String>> {
    if cfg!(windows) { split_keeping_backslashes(line) } else { shlex::split(line) }
}

/// One word, quoted so that a shell reads it back unchanged.
pub fn quoted(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref().to_string_lossy();
    if cfg!(windows) {
        return quoted_keeping_backslashes(&word);
    }
    shlex::Quoter::new().allow_nul(true).quote(&word).expect("only NUL can be refused").into_owned()
}

fn split_keeping_backslashes(line: &str) -> Option<Vec<String>> {
    let (mut escaped, mut open_quote) = (String::new(), None);
    for character in line.chars() {
        match (character, open_quote) {
            ('"' | '\'', None) => open_quote = Some(character),
            ('\\', None | Some('"')) => escaped.push('\\'),
            _ if Some(character) == open_quote => open_quote = None,
            _ => {}
        }
        escaped.push(character);
    }
    shlex::split(&escaped)
}

fn quoted_keeping_backslashes(word: &str) -> String {
    let is_plain = |character: char| character.is_alphanumeric() || r"\/:._-+=@".contains(character);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    format!("\"{}\"", word.replace('"', r#""'"'""#))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_of_windows_keep_their_backslashes() {
        let words = [r"C:\Program Files\jdk\bin\java", r"\\server\a.jar", r"ends\", r#"it's "so"\"#, "", "#1"];
        let line = words.map(quoted_keeping_backslashes).join(" ");
        assert!(line.starts_with(r#""C:\Program Files\jdk\bin\java" \\server\a.jar "#), "{line}");
        assert_eq!(split_keeping_backslashes(&line).unwrap(), words);
        assert_eq!(split_keeping_backslashes(r"'a\b c' d").unwrap(), [r"a\b c", "d"]);
    }
}
