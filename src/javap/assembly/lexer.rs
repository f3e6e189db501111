//! Splits assembly text into words, strings and braces. Line breaks are plain white space.

use cupping_classfile::mutf8;

use super::AssemblyError;

pub(super) type Result<T> = std::result::Result<T, AssemblyError>;

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'t> {
    /// As written, so a string has its quotes. Empty at the end of the text.
    pub text: &'t str,
    line: usize,
    column: usize,
}

impl Token<'_> {
    pub fn error(&self, message: impl ToString) -> AssemblyError {
        AssemblyError { line: self.line, column: self.column, message: message.to_string() }
    }

    pub fn unexpected(&self, expected: &str) -> AssemblyError {
        let found: String = self.text.chars().take(60).collect();
        let found = if found.is_empty() { "the end of the text".to_owned() } else { format!("`{found}`") };
        self.error(format_args!("expected {expected}, found {found}"))
    }

    pub fn is_string(&self) -> bool {
        self.text.starts_with('"')
    }

    /// A decimal or `0x` number.
    pub fn integer(&self) -> Option<i128> {
        let (sign, digits) = self.text.strip_prefix('-').map_or((1, self.text), |digits| (-1, digits));
        let magnitude = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16));
        Some(sign * i128::from(magnitude.ok()?))
    }

    /// The modified UTF-8 that a word or a string stands for.
    pub fn bytes(&self) -> Result<Vec<u8>> {
        if !self.is_string() {
            return Ok(mutf8::from_str(self.text).into_owned());
        }
        let (mut rest, mut bytes) = (&self.text[1..self.text.len() - 1], Vec::new());
        while let Some((plain, escape)) = rest.split_once('\\') {
            bytes.extend_from_slice(&mutf8::from_str(plain));
            let length = unescape(escape, &mut bytes);
            rest = &escape[length.ok_or_else(|| self.error(r#"the escapes are \n \r \t \" \\ \uXXXX and \xXX"#))?..];
        }
        bytes.extend_from_slice(&mutf8::from_str(rest));
        Ok(bytes)
    }
}

/// Appends what the escape after a backslash stands for, and returns its length.
fn unescape(escape: &str, bytes: &mut Vec<u8>) -> Option<usize> {
    let number = |digits: usize| u16::from_str_radix(escape.get(1..=digits)?, 16).ok();
    let (unescaped, length) = match escape.bytes().next()? {
        b'n' => (vec![b'\n'], 1),
        b'r' => (vec![b'\r'], 1),
        b't' => (vec![b'\t'], 1),
        same @ (b'"' | b'\\') => (vec![same], 1),
        b'x' => (vec![number(2)? as u8], 3),
        b'u' => (mutf8::from_utf16([number(4)?]), 5),
        _ => return None,
    };
    bytes.extend(unescaped);
    Some(length)
}

/// A cursor over the tokens. The last one marks the end, and is never passed.
pub(super) struct Tokens<'t> {
    tokens: Vec<Token<'t>>,
    pub position: usize,
}

impl<'t> Tokens<'t> {
    pub fn new(text: &'t str) -> Result<Self> {
        let mut tokens = Vec::new();
        let mut end = Token { text: "", line: 1, column: 1 };
        for (index, mut rest) in text.trim_start_matches('\u{feff}').lines().enumerate() {
            end = Token { text: "", line: index + 1, column: 1 };
            while let Some(first) = rest.chars().next().filter(|_| !rest.starts_with("//")) {
                let length = match first {
                    '"' => string_length(rest).ok_or_else(|| end.error("the string has no closing quote"))?,
                    _ if ends_word(first) => first.len_utf8(),
                    _ => rest.find(ends_word).unwrap_or(rest.len()),
                };
                let (text, after) = rest.split_at(length);
                tokens.extend((!first.is_whitespace()).then_some(Token { text, ..end }));
                end.column += text.chars().count();
                rest = after;
            }
        }
        tokens.push(end);
        Ok(Self { tokens, position: 0 })
    }

    /// The position of the first token that is exactly `word`.
    pub fn find(&self, word: &str) -> Option<usize> {
        self.tokens.iter().position(|token| token.text == word)
    }

    pub fn peek(&self) -> Token<'t> {
        self.tokens[self.position]
    }

    pub fn next(&mut self) -> Token<'t> {
        let token = self.peek();
        self.position += usize::from(!token.text.is_empty());
        token
    }

    /// Skips the next token if it is `word`.
    pub fn accept(&mut self, word: &str) -> bool {
        let found = self.peek().text == word;
        self.position += usize::from(found);
        found
    }

    pub fn expect(&mut self, word: &str) -> Result<()> {
        if self.accept(word) { Ok(()) } else { Err(self.peek().unexpected(&format!("`{word}`"))) }
    }

    pub fn expect_end(&self) -> Result<()> {
        if self.peek().text.is_empty() { Ok(()) } else { Err(self.peek().unexpected("the end of the text")) }
    }

    pub fn number<T: TryFrom<i128>>(&mut self) -> Result<T> {
        let token = self.next();
        let number = token.integer().ok_or_else(|| token.unexpected("a number"))?;
        number.try_into().map_err(|_| token.error(format_args!("{number} is out of range here")))
    }

    /// A word or a string.
    pub fn name(&mut self) -> Result<Vec<u8>> {
        let token = self.next();
        if matches!(token.text, "" | "{" | "}") || token.text.starts_with(['.', '#']) {
            return Err(token.unexpected("a name"));
        }
        token.bytes()
    }

    /// Hexadecimal digits, between braces.
    pub fn hex(&mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.expect("{")?;
        while !self.accept("}") {
            let token = self.next();
            let decoded = hex::decode(token.text).ok().filter(|bytes| !bytes.is_empty());
            bytes.extend(decoded.ok_or_else(|| token.unexpected("pairs of hexadecimal digits"))?);
        }
        Ok(bytes)
    }
}

pub(super) fn ends_word(character: char) -> bool {
    character.is_whitespace() || matches!(character, '"' | '{' | '}')
}

fn string_length(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate().skip(1);
    loop {
        match bytes.next()? {
            (index, b'"') => return Some(index + 1),
            (_, b'\\') => drop(bytes.next()),
            _ => {}
        }
    }
}
