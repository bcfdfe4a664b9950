//! Finding the blocks of a script.
//!
//! Nothing in a line says that it opens a block, so we go by its keyword and by the block around
//! it. A command that we do not know opens one if an `END` follows that can belong to nothing else.

use bstr::ByteSlice;

use super::{BYTE_ORDER_MARK, Dialect, FIRST_LINE, Line, Node, Script};
use crate::amber::error::{Result, ScriptError};

/// What a block holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Commands,
    Repeated,
    Pipeline,
    AccelerationStructure,
    /// The settings of a geometry or of an instance in an acceleration structure.
    Geometry,
    /// Lines that open no blocks.
    Values,
    Text,
}

enum Shape {
    Line,
    Block(Content),
    Unknown,
}

fn shape(line: &Line, around: Content) -> Shape {
    use Content::*;
    let has = |word, skipped| line.words().skip(skipped).any(|it| it == word);
    let is_alone = line.tokens().len() == 1;
    Shape::Block(match (around, line.word(0)) {
        (_, "") | (Values, _) => return Shape::Line,
        (
            Commands | Repeated,
            "CLEAR" | "CLEAR_COLOR" | "CLEAR_DEPTH" | "CLEAR_STENCIL" | "COPY" | "EXPECT" | "RUN",
        ) => return Shape::Line,

        (Commands, "SHADER") if has("PASSTHROUGH", 3) => return Shape::Line,
        (Commands, "SHADER") if has("FILE", 4) || has("VIRTUAL_FILE", 4) => return Shape::Line,
        (Commands, "SHADER" | "VIRTUAL_FILE") => Text,
        (Commands, "BUFFER" | "IMAGE") if has("DATA", 2) => Values,
        (Commands, "STRUCT") => Values,
        (Commands, "PIPELINE" | "DERIVE_PIPELINE") => Pipeline,
        (Commands, "REPEAT") => Repeated,
        (Commands, "ACCELERATION_STRUCTURE") => AccelerationStructure,
        (
            Commands,
            "BUFFER" | "IMAGE" | "SAMPLER" | "SET" | "DEVICE_FEATURE" | "DEVICE_PROPERTY"
            | "DEVICE_EXTENSION" | "INSTANCE_EXTENSION",
        ) => return Shape::Line,

        (Pipeline, "DEPTH" | "STENCIL" | "BLEND" | "SUBGROUP") => Values,
        (Pipeline, "SHADER_OPTIMIZATION" | "COMPILE_OPTIONS" | "SHADER_BINDING_TABLE") => Values,
        (Pipeline | Geometry, "FLAGS") if is_alone => Values,
        (
            Pipeline,
            "ATTACH"
            | "BIND"
            | "VERTEX_DATA"
            | "INDEX_DATA"
            | "FRAMEBUFFER_SIZE"
            | "VIEWPORT"
            | "POLYGON_MODE"
            | "PATCH_CONTROL_POINTS"
            | "SET"
            | "FLAGS"
            | "SHADER_GROUP"
            | "USE_LIBRARY",
        ) => return Shape::Line,

        (AccelerationStructure, "GEOMETRY" | "BOTTOM_LEVEL_INSTANCE") => Geometry,
        (Geometry, "TRANSFORM") => Values,
        (Geometry, _) => return Shape::Line,
        _ => return Shape::Unknown,
    })
}

fn ends_with_end(line: &Line) -> bool {
    line.words().last() == Some("END")
}

/// The offset of the `END` in a line of text. As in Amber, it need not be alone on its line.
fn end_of_text(line: &[u8]) -> Option<usize> {
    line.find_iter("END").find(|&at| {
        let (before, after) = (line[..at].last(), &line[at + "END".len()..]);
        let is_word = !before.is_some_and(|&it| it.is_ascii_alphanumeric() || it == b'_')
            && after.first().is_none_or(u8::is_ascii_whitespace);
        is_word && matches!(after.trim_ascii_start(), [] | [b'#', ..])
    })
}

#[derive(Clone)]
struct Parser<'a> {
    rest: &'a [u8],
    line_number: u32,
    /// An unknown command before this line opens no block. It keeps the look-ahead linear.
    no_block_before: u32,
}

impl Script {
    pub fn parse(bytes: &[u8]) -> Result<Script> {
        let rest = bytes.strip_prefix(BYTE_ORDER_MARK);
        let mut parser = Parser {
            rest: rest.unwrap_or(bytes),
            line_number: 1,
            no_block_before: 0,
        };
        let dialect = parser.dialect();
        let mut nodes = vec![];
        while !parser.rest.is_empty() {
            nodes.push(match dialect {
                Dialect::AmberScript => parser.command()?,
                Dialect::VkScript => parser.verbatim(parser.rest.len()).into(),
            });
        }
        Ok(Script {
            dialect,
            has_byte_order_mark: rest.is_some(),
            nodes,
        })
    }
}

impl Parser<'_> {
    /// VkScript starts with a section in brackets, after its comments.
    fn dialect(&self) -> Dialect {
        let mut lines = self.rest.lines().map(<[u8]>::trim_ascii);
        let first = lines.find(|line| !line.is_empty() && !line.starts_with(b"#"));
        if !self.rest.starts_with_str(FIRST_LINE) && first.is_some_and(|it| it.starts_with(b"[")) {
            Dialect::VkScript
        } else {
            Dialect::AmberScript
        }
    }

    fn line(&mut self) -> Result<Line> {
        let line = Line::read(self.rest, self.line_number)?;
        self.rest = &self.rest[line.bytes().len()..];
        self.line_number += line.height() as u32;
        Ok(line)
    }

    /// The next line, or only its first `limit` bytes.
    fn verbatim(&mut self, limit: usize) -> Line {
        let line = Line::verbatim(&self.rest[..limit], self.line_number);
        self.rest = &self.rest[line.bytes().len()..];
        self.line_number += u32::from(matches!(line.bytes(), [.., b'\r' | b'\n']));
        line
    }

    fn command(&mut self) -> Result<Node> {
        let head = self.line()?;
        if head.word(0) == "END" {
            return Err(head.position().invalid("this END closes no block"));
        }
        self.node(head, Content::Commands, None)
    }

    fn node(&mut self, head: Line, around: Content, parent: Option<&Line>) -> Result<Node> {
        let content = match shape(&head, around) {
            Shape::Block(Content::Text) => return self.text_block(head),
            Shape::Block(_) if ends_with_end(&head) => return Ok(head.into()),
            Shape::Block(content) => content,
            Shape::Unknown => return Ok(self.unknown(head, around, parent)),
            Shape::Line => return Ok(head.into()),
        };
        let mut body = vec![];
        while !self.rest.is_empty() {
            let line = self.line()?;
            let is_plain = matches!(shape(&line, content), Shape::Line);
            let may_share_line = is_plain && matches!(content, Content::Values | Content::Geometry);
            if line.word(0) == "END" || may_share_line && ends_with_end(&line) {
                let end = Some(line);
                return Ok(Node { head, body, end });
            }
            body.push(self.node(line, content, Some(&head))?);
        }
        Err(unclosed(&head))
    }

    fn text_block(&mut self, head: Line) -> Result<Node> {
        let mut body = vec![];
        while !self.rest.is_empty() {
            let length = self.rest.find_byteset(b"\r\n").unwrap_or(self.rest.len());
            let Some(at) = end_of_text(&self.rest[..length]) else {
                body.push(self.verbatim(self.rest.len()).into());
                continue;
            };
            if !self.rest[..at].iter().all(|byte| b" \t".contains(byte)) {
                body.push(self.verbatim(at).into());
            }
            let end = Some(self.line()?);
            return Ok(Node { head, body, end });
        }
        Err(unclosed(&head))
    }

    /// Looks for an `END` that comes before the next command that we know. Inside a block, it must
    /// be indented further than that block, whose own `END` it would otherwise be.
    fn unknown(&mut self, head: Line, around: Content, parent: Option<&Line>) -> Node {
        let mut ahead = self.clone();
        let mut last_sibling = None;
        let mut body = vec![];
        while self.line_number >= self.no_block_before && !ahead.rest.is_empty() {
            let line = (ahead.line()).unwrap_or_else(|_| ahead.verbatim(ahead.rest.len()));
            if line.tokens().is_empty() {
                body.push(line.into());
            } else if line.indent() > head.indent() {
                // What is indented belongs to the last line that is not.
                if let Some(sibling) = last_sibling {
                    self.no_block_before = sibling + 1;
                    return head.into();
                }
                body.push(line.into());
            } else if line.word(0) == "END" {
                if parent.is_some_and(|parent| line.indent() <= parent.indent()) {
                    break;
                }
                *self = ahead;
                let end = Some(line);
                return Node { head, body, end };
            } else if matches!(shape(&line, around), Shape::Unknown) {
                last_sibling = Some(line.position().line);
                body.push(line.into());
            } else {
                break;
            }
        }
        self.no_block_before = self.no_block_before.max(ahead.line_number);
        head.into()
    }
}

fn unclosed(head: &Line) -> ScriptError {
    let message = format!("this {} has no END", head.word(0));
    head.position().invalid(message)
}
