//! Lines and their tokens.

use std::ops::Range;
use std::sync::Arc;

use bstr::ByteSlice;

use crate::amber::error::{Position, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    /// For a quoted string, what it stands for.
    pub text: String,
    pub position: Position,
    /// Its bytes within the line.
    span: Range<usize>,
}

/// The bytes of a line with its line break, and of the lines that a `\` joins to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    bytes: Arc<[u8]>,
    tokens: Arc<[Token]>,
    number: u32,
}

impl Line {
    /// A new line, for text that we have put together. `text` has no line break.
    pub fn new(text: &str) -> Line {
        Line::reread(format!("{text}\n").as_bytes(), 0)
    }

    fn reread(bytes: &[u8], number: u32) -> Line {
        Line::read(bytes, number).unwrap_or_else(|_| Line::verbatim(bytes, number))
    }

    /// The first line of `input`, which is in some other language and so has no tokens.
    pub(super) fn verbatim(input: &[u8], number: u32) -> Line {
        let end = input.find_byteset(b"\r\n").unwrap_or(input.len());
        Line {
            bytes: input[..end + line_break(&input[end..])].into(),
            tokens: [].into(),
            number,
        }
    }

    /// The first line of `input`.
    pub(super) fn read(input: &[u8], number: u32) -> Result<Line> {
        let mut tokens = vec![];
        let mut at = 0;
        let mut position = Position {
            line: number,
            column: 1,
        };
        while at < input.len() && line_break(&input[at..]) == 0 {
            let rest = &input[at..];
            let mut token = |text: String, length: usize| {
                tokens.push(Token {
                    text,
                    position,
                    span: at..at + length,
                });
                length
            };
            let length = if let Some(length) = continuation(rest) {
                at += length;
                position.line += 1;
                position.column = 1;
                continue;
            } else if is_space(rest[0]) {
                1
            } else if rest[0] == b'#' {
                rest.find_byteset(b"\r\n").unwrap_or(rest.len())
            } else if rest[0] == b'"' {
                let unclosed = || position.invalid("this string has no closing quote");
                let (text, length) = quoted(rest).ok_or_else(unclosed)?;
                token(text, length)
            } else {
                let length = word_length(rest);
                token(rest[..length].to_str_lossy().into_owned(), length)
            };
            position.column += rest[..length].chars().count() as u32;
            at += length;
        }
        Ok(Line {
            bytes: input[..at + line_break(&input[at..])].into(),
            tokens: tokens.into(),
            number,
        })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn tokens(&self) -> &[Token] {
        &self.tokens
    }

    /// The text of a token, which is empty past the last one.
    pub fn word(&self, index: usize) -> &str {
        self.tokens.get(index).map_or("", |token| &token.text)
    }

    pub fn words(&self) -> impl Iterator<Item = &str> + Clone {
        self.tokens.iter().map(|token| token.text.as_str())
    }

    /// Where its first token is.
    pub fn position(&self) -> Position {
        let start = Position {
            line: self.number,
            column: 1,
        };
        self.tokens.first().map_or(start, |token| token.position)
    }

    pub fn indent(&self) -> usize {
        self.bytes.iter().take_while(|&&it| is_space(it)).count()
    }

    /// How many lines an editor shows for it.
    pub fn height(&self) -> usize {
        let (mut rest, mut height) = (self.bytes(), 0);
        while !rest.is_empty() {
            let end = rest.find_byteset(b"\r\n").unwrap_or(rest.len());
            rest = &rest[end + line_break(&rest[end..])..];
            height += 1;
        }
        height
    }

    /// The line with `text` in the place of some tokens. All else in it stays.
    pub fn splice(&self, tokens: Range<usize>, text: &str) -> Line {
        let end_of = |count: usize| self.tokens[..count].last().map(|token| token.span.end);
        let start = end_of(tokens.start).unwrap_or(self.indent());
        let end = end_of(tokens.end).unwrap_or(start);
        let space = if tokens.start > 0 && !text.is_empty() {
            " "
        } else {
            ""
        };
        let parts = [
            &self.bytes[..start],
            space.as_bytes(),
            text.as_bytes(),
            &self.bytes[end..],
        ];
        Line::reread(&parts.concat(), self.number)
    }

    /// Its tokens on one line, with single spaces between them and no comment.
    pub fn tidied(&self, indent: usize) -> Line {
        let tokens = self.tokens.iter().map(|it| &self.bytes[it.span.clone()]);
        let parts = [vec![b' '; indent], bstr::join(" ", tokens), vec![b'\n']];
        Line::reread(&parts.concat(), self.number)
    }
}

/// Text as one token.
pub fn quote(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        return text.to_owned();
    }
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{}\"", escaped.replace('\n', "\\n").replace('\r', "\\r"))
}

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\x0c' | b'\0')
}

/// The length of the line break that `input` starts with, if any.
fn line_break(input: &[u8]) -> usize {
    match input {
        [b'\r', b'\n', ..] => 2,
        [b'\r' | b'\n', ..] => 1,
        _ => 0,
    }
}

/// The length of the `\` and line break that `input` starts with.
fn continuation(input: &[u8]) -> Option<usize> {
    let rest = input.strip_prefix(b"\\")?;
    let spaces = rest.iter().take_while(|&&byte| is_space(byte)).count();
    let length = line_break(&rest[spaces..]);
    (length > 0).then_some(1 + spaces + length)
}

/// A number ends at a `%` or a comment, whereas a name may hold either.
fn word_length(input: &[u8]) -> usize {
    let is_number = matches!(input, [b'0'..=b'9', ..] | [b'-' | b'.', b'0'..=b'9', ..]);
    let ends_word = |&byte: &u8| {
        is_space(byte) || b"\r\n,()".contains(&byte) || is_number && b"%#".contains(&byte)
    };
    let length = input.iter().position(ends_word).unwrap_or(input.len());
    length.max(1)
}

/// The meaning and the length of the string that `input` starts with.
fn quoted(input: &[u8]) -> Option<(String, usize)> {
    let mut text = vec![];
    let mut bytes = input.iter().copied().enumerate().skip(1);
    loop {
        text.push(match bytes.next()? {
            (_, b'\r' | b'\n') => return None,
            (at, b'"') => return Some((text.to_str_lossy().into_owned(), at + 1)),
            (_, b'\\') => match bytes.next()?.1 {
                b'\r' | b'\n' => return None,
                b'a' => 0x07,
                b'b' => 0x08,
                b't' => b'\t',
                b'n' => b'\n',
                b'v' => 0x0b,
                b'f' => 0x0c,
                b'r' => b'\r',
                other => other,
            },
            (_, other) => other,
        });
    }
}
