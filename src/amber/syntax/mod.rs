//! The syntax tree of a script, which holds every byte of it.
//!
//! A script is a list of [`Node`]s. A node is one [`Line`], or a block: a line, a body of nodes, and
//! the line with its `END`. Blank lines, comments and the lines of a shader are nodes too, without
//! tokens. The tree knows which commands open blocks and nothing else of their meaning, so it holds
//! commands that are newer than we are. To edit a script, delete nodes or replace their lines.

mod line;
mod parse;

use bstr::ByteSlice;

pub use line::{Line, Token, quote};

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
/// Amber takes any script that does not start with this for VkScript.
pub const FIRST_LINE: &str = "#!amber";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    AmberScript,
    /// Amber's older language. Its lines are kept, but not read.
    VkScript,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Script {
    pub dialect: Dialect,
    pub has_byte_order_mark: bool,
    pub nodes: Vec<Node>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub head: Line,
    pub body: Vec<Node>,
    /// The line that closes a block. Values may come before its `END`.
    pub end: Option<Line>,
}

impl Script {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = vec![];
        if self.has_byte_order_mark {
            bytes.extend(BYTE_ORDER_MARK);
        }
        for line in self.lines() {
            bytes.extend(line.bytes());
        }
        bytes
    }

    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.nodes.iter().flat_map(Node::lines)
    }

    /// The top-level commands that start with `keyword`.
    pub fn commands<'s>(&'s self, keyword: &'s str) -> impl Iterator<Item = &'s Node> {
        self.nodes.iter().filter(move |it| it.keyword() == keyword)
    }
}

impl Node {
    /// Empty for a blank line, a comment or a line of text.
    pub fn keyword(&self) -> &str {
        self.head.word(0)
    }

    pub fn lines(&self) -> Vec<&Line> {
        let body = self.body.iter().flat_map(Node::lines);
        let lines = [&self.head].into_iter().chain(body).chain(&self.end);
        lines.collect()
    }

    pub fn tokens(&self) -> impl Iterator<Item = &Token> {
        self.lines().into_iter().flat_map(Line::tokens)
    }

    /// Whether its body is in some other language.
    pub fn holds_text(&self) -> bool {
        self.end.is_some() && matches!(self.keyword(), "SHADER" | "VIRTUAL_FILE")
    }

    /// The body of a shader or a virtual file, with plain line breaks.
    pub fn text(&self) -> String {
        let bytes = bstr::concat(self.body.iter().map(|it| it.head.bytes()));
        plain_line_breaks(&bytes.to_str_lossy())
    }

    /// A block of text. Amber ends it at the first `END` anywhere, so `text` should hold none.
    pub fn with_text(head: Line, text: &str) -> Node {
        let line = |(text, number)| Line::verbatim(format!("{text}\n").as_bytes(), number).into();
        Node {
            head,
            body: text.lines().zip(1..).map(line).collect(),
            end: Some(Line::new("END")),
        }
    }
}

impl From<Line> for Node {
    fn from(head: Line) -> Node {
        Node {
            head,
            body: vec![],
            end: None,
        }
    }
}

/// To the compilers, a comment ends only at a line feed.
pub fn plain_line_breaks(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

#[cfg(test)]
mod tests;
