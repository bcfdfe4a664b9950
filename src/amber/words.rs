//! Reading the tokens of a command from left to right.

use super::error::{Position, Result, ScriptError};
use super::syntax::{Node, Token};

/// A number as it is written. Amber treats the three forms differently.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    Integer(i128),
    Hex(u64),
    Float(f64),
}

impl Literal {
    pub fn parse(text: &str) -> Option<Literal> {
        if let Some(digits) = text.strip_prefix("0x") {
            return u64::from_str_radix(digits, 16).ok().map(Literal::Hex);
        }
        if let Ok(integer) = text.parse() {
            return Some(Literal::Integer(integer));
        }
        let is_number = text.contains('.') || text.eq_ignore_ascii_case("nan");
        text.parse().ok().filter(|_| is_number).map(Literal::Float)
    }

    /// Hexadecimal digits give a float's value, not its bits.
    pub fn to_f64(self) -> f64 {
        match self {
            Literal::Integer(value) => value as f64,
            Literal::Hex(value) => value as f64,
            Literal::Float(value) => value,
        }
    }

    /// The low 64 bits of an integer.
    pub fn to_bits(self) -> Option<u64> {
        match self {
            Literal::Integer(value) => Some(value as u64),
            Literal::Hex(value) => Some(value),
            Literal::Float(_) => None,
        }
    }
}

/// The tokens of a node after its keyword, across all its lines.
#[derive(Clone)]
pub struct Words<'s> {
    tokens: Vec<&'s Token>,
    next: usize,
    /// Where the command starts.
    pub start: Position,
}

impl<'s> Words<'s> {
    pub fn of(node: &'s Node) -> Words<'s> {
        Words::new(node.tokens(), node)
    }

    /// Only those of its first line.
    pub fn of_head(node: &'s Node) -> Words<'s> {
        Words::new(node.head.tokens().iter(), node)
    }

    fn new(tokens: impl Iterator<Item = &'s Token>, node: &Node) -> Words<'s> {
        Words {
            tokens: tokens.collect(),
            next: 1,
            start: node.head.position(),
        }
    }

    /// The first token.
    pub fn command(&self) -> &'s str {
        self.tokens.first().map_or("", |token| &token.text)
    }

    pub fn peek(&self) -> Option<&'s str> {
        self.tokens.get(self.next).map(|token| token.text.as_str())
    }

    pub fn peek_literal(&self) -> Option<Literal> {
        Literal::parse(self.peek()?)
    }

    /// Where the next token is, or should be.
    pub fn position(&self) -> Position {
        match (self.tokens.get(self.next), self.tokens.last()) {
            (Some(next), _) => next.position,
            (None, Some(last)) => Position {
                column: last.position.column + last.text.chars().count() as u32,
                ..last.position
            },
            (None, None) => self.start,
        }
    }

    pub fn expected(&self, what: &str) -> ScriptError {
        self.position().invalid(match self.peek() {
            Some(found) => format!("expected {what}, found `{found}`"),
            None => format!("expected {what} before the end of the line"),
        })
    }

    /// The error for a next token that we do not know, which a newer Amber may.
    pub fn unknown(&self) -> ScriptError {
        let keyword = self.command();
        match self.peek() {
            Some(word) => (self.position()).unsupported(format!("`{word}` in {keyword}")),
            None => self.expected(&format!("more of this {keyword}")),
        }
    }

    /// Takes the next token, if `read` makes something of it.
    pub fn read<T>(&mut self, what: &str, read: impl FnOnce(&'s str) -> Option<T>) -> Result<T> {
        let value = self.peek().and_then(read);
        let value = value.ok_or_else(|| self.expected(what))?;
        self.next += 1;
        Ok(value)
    }

    pub fn word(&mut self, what: &str) -> Result<&'s str> {
        self.read(what, Some)
    }

    /// Takes the next token if it is `keyword`.
    pub fn take(&mut self, keyword: &str) -> bool {
        let is_next = self.peek() == Some(keyword);
        self.next += usize::from(is_next);
        is_next
    }

    pub fn keyword(&mut self, keyword: &str) -> Result<()> {
        self.read(keyword, |word| (word == keyword).then_some(()))
    }

    /// The value that `table` gives for the next token.
    pub fn choice<T: Copy>(&mut self, table: &[(&str, T)]) -> Result<T> {
        let names: Vec<_> = table.iter().map(|(name, _)| *name).collect();
        let what = format!("one of {}", names.join(", "));
        self.read(&what, |word| value_of(table, word))
    }

    pub fn on_or_off(&mut self) -> Result<bool> {
        self.choice(&[("on", true), ("off", false)])
    }

    pub fn literal(&mut self) -> Result<Literal> {
        self.read("a number", Literal::parse)
    }

    pub fn float(&mut self) -> Result<f32> {
        Ok(self.literal()?.to_f64() as f32)
    }

    pub fn integer<T: TryFrom<i128>>(&mut self, what: &str) -> Result<T> {
        self.read(what, |word| match Literal::parse(word)? {
            Literal::Integer(value) => value.try_into().ok(),
            Literal::Hex(value) => i128::from(value).try_into().ok(),
            Literal::Float(_) => None,
        })
    }

    pub fn u32(&mut self) -> Result<u32> {
        self.integer("a whole number from 0 to 4294967295")
    }

    pub fn byte(&mut self) -> Result<u8> {
        self.integer("a whole number from 0 to 255")
    }

    pub fn positive(&mut self) -> Result<u32> {
        let position = self.position();
        match self.u32()? {
            0 => Err(position.invalid("expected a number above 0")),
            number => Ok(number),
        }
    }

    /// The number after `keyword`.
    pub fn setting(&mut self, keyword: &str) -> Result<u32> {
        self.keyword(keyword)?;
        self.u32()
    }

    /// The number after `keyword`, if that comes next.
    pub fn optional(&mut self, keyword: &str) -> Result<Option<u32>> {
        self.take(keyword).then(|| self.u32()).transpose()
    }

    /// Reads settings up to `END`. `read` is given each one's name, and says whether it knows it.
    pub fn settings(
        &mut self,
        mut read: impl FnMut(&str, &mut Self) -> Result<bool>,
    ) -> Result<()> {
        while !self.take("END") {
            let unknown = self.unknown();
            if !read(self.word("a setting")?, self)? {
                return Err(unknown);
            }
        }
        Ok(())
    }

    /// Goes on after the block's `END`.
    pub fn skip_rest(&mut self) {
        while !self.take("END") && self.word("END").is_ok() {}
    }

    /// Checks that the last line of a block holds only its `END`.
    pub fn finish_block(node: &Node) -> Result<()> {
        let Some(end) = &node.end else { return Ok(()) };
        let mut words = Words::new(end.tokens().iter(), node);
        words.next = 0;
        words.keyword("END")?;
        words.finish()
    }

    pub fn finish(&self) -> Result<()> {
        match self.peek() {
            Some(_) => Err(self.unknown()),
            None => Ok(()),
        }
    }
}

pub fn value_of<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    let found = table.iter().find(|(known, _)| *known == name);
    found.map(|(_, value)| *value)
}

pub fn name_of<T: PartialEq>(table: &[(&'static str, T)], value: T) -> Option<&'static str> {
    let found = table.iter().find(|(_, known)| *known == value);
    found.map(|(name, _)| *name)
}
