//! The commands that do something: `RUN`, `CLEAR`, `COPY` and `REPEAT`.

use super::buffer::Buffer;
use super::{Importer, find};
use crate::amber::error::Result;
use crate::amber::names::TOPOLOGIES;
use crate::amber::syntax::Node;
use crate::amber::words::Words;
use crate::pipeline::{
    Attribute, Clear, Command, Draw, Encoding, Format, Indices, PipelineId, Rate, Size, Topology,
};

const MOST_CELLS: u64 = 1 << 22;

impl Importer<'_> {
    /// Adds what a command does to `commands`. Anything else is unsupported.
    pub(super) fn read_command(&mut self, node: &Node, commands: &mut Vec<Command>) -> Result<()> {
        let words = &mut Words::of(node);
        match node.keyword() {
            "" => {}
            "RUN" => commands.push(self.read_run(words)?),
            "EXPECT" => commands.push(Command::Expect(self.read_expectation(words)?)),
            "COPY" => commands.push(self.read_copy(words)?),
            "CLEAR" => commands.push(Command::Clear(*self.read_clear_values(words)?)),
            "CLEAR_COLOR" => {
                for channel in &mut self.read_clear_values(words)?.colour {
                    *channel = f32::from(words.byte()?) / 255.0;
                }
            }
            "CLEAR_DEPTH" => {
                let clear = self.read_clear_values(words)?;
                clear.depth = words.float()?;
            }
            "CLEAR_STENCIL" => {
                let clear = self.read_clear_values(words)?;
                clear.stencil = words.byte()?.into();
            }
            other => return Err(words.start.unsupported(format!("the command `{other}`"))),
        }
        words.finish()
    }

    pub(super) fn read_repeat(&mut self, node: &Node, commands: &mut Vec<Command>) -> Result<()> {
        let mut words = Words::of_head(node);
        let mut count = words.positive()?;
        words.finish()?;
        Words::finish_block(node)?;
        let read_round = |importer: &mut Self| {
            let mut round = vec![];
            for line in &node.body {
                importer.read_command(line, &mut round)?;
            }
            Result::Ok(round)
        };
        // A CLEAR_COLOR after a CLEAR makes the first round differ from the rest.
        let before = self.clear_values.clone();
        let mut round = read_round(self)?;
        if self.clear_values != before && count > 1 {
            commands.append(&mut round);
            round = read_round(self)?;
            count -= 1;
        }
        commands.push(Command::Repeat {
            count,
            commands: round,
        });
        Ok(())
    }

    /// Reads the name of a pipeline, and gives what a `CLEAR` of it would now do.
    fn read_clear_values(&mut self, words: &mut Words) -> Result<&mut Clear> {
        let pipeline = find(&self.pipeline_ids, "pipeline", words)?;
        let plan = &self.plans[pipeline.0];
        if !plan.is_graphics {
            return Err(words
                .start
                .invalid("only a graphics pipeline can be cleared"));
        }
        let needs_depth = matches!(words.command(), "CLEAR_DEPTH" | "CLEAR_STENCIL");
        if needs_depth && plan.graphics.depth_stencil.is_none() {
            return Err(words
                .start
                .invalid("the pipeline has no depth_stencil buffer"));
        }
        Ok(self.clear_values.entry(pipeline).or_insert(Clear {
            pipeline,
            colour: [0.0; 4],
            depth: 1.0,
            stencil: 0,
        }))
    }

    /// The destination takes the size of the source.
    fn read_copy(&mut self, words: &mut Words) -> Result<Command> {
        let from = self.read_buffer_name(words)?;
        words.keyword("TO")?;
        let to = self.read_buffer_name(words)?;
        let Ok([source, copy]) = self.buffers.get_disjoint_mut([from.0, to.0]) else {
            return Err(words.start.invalid("a buffer cannot be copied to itself"));
        };
        if source.layout.stride != copy.layout.stride {
            return Err(words.start.invalid("COPY needs two buffers of one type"));
        }
        copy.extent[..2].copy_from_slice(&source.extent[..2]);
        copy.count = source.count;
        copy.is_image |= source.is_image;
        copy.is_written = true;
        Ok(Command::Copy { from, to })
    }

    fn read_run(&mut self, words: &mut Words) -> Result<Command> {
        // The time that a command takes has no bearing on the verdict.
        words.take("TIMED_EXECUTION");
        let pipeline = find(&self.pipeline_ids, "pipeline", words)?;
        let plan = &self.plans[pipeline.0];
        if !plan.is_graphics {
            let groups = [words.u32()?, words.u32()?, words.u32()?];
            return Ok(Command::Dispatch { pipeline, groups });
        }
        let (size, attribute_count) = (plan.graphics.size, plan.attributes.len());
        let (topology, corners) = if words.take("DRAW_ARRAY") {
            return self.read_draw_array(pipeline, words).map(Command::Draw);
        } else if words.take("DRAW_RECT") {
            (Topology::TriangleStrip, Area::read(words, size)?.strip())
        } else if words.take("DRAW_GRID") {
            let area = Area::read(words, size)?;
            let (columns, rows) = (words.setting("CELLS")?, words.u32()?);
            if !(1..=MOST_CELLS).contains(&(u64::from(columns) * u64::from(rows))) {
                return Err(words.start.unsupported("a grid with this number of cells"));
            }
            (Topology::TriangleList, area.grid(columns, rows))
        } else {
            return Err(words.expected("DRAW_RECT, DRAW_GRID or DRAW_ARRAY"));
        };
        if attribute_count > usize::from(topology == Topology::TriangleStrip) {
            let message = "this draw has no use for the pipeline's VERTEX_DATA. Use DRAW_ARRAY";
            return Err(words.start.invalid(message));
        }
        let format = Format::R32G32_SFLOAT;
        let name = format!("corners_{}", words.start.line);
        let mut buffer = Buffer::of_format(&name, words.start, format)?;
        buffer.count = corners.len();
        buffer.bytes = Vec::from_iter(
            corners
                .as_flattened()
                .iter()
                .flat_map(|it| it.to_le_bytes()),
        );
        let attribute = Attribute {
            location: 0,
            resource: self.add_buffer(buffer),
            format,
            offset: 0,
            stride: format.texel_bytes() as u32,
            rate: Rate::Vertex,
        };
        Ok(Command::Draw(Draw {
            attributes: vec![attribute],
            ..Draw::new(pipeline, topology, corners.len() as u32)
        }))
    }

    fn read_draw_array(&self, pipeline: PipelineId, words: &mut Words) -> Result<Draw> {
        let (plan, start) = (&self.plans[pipeline.0], words.start);
        let first = plan.attributes.first();
        let first = first.ok_or_else(|| start.invalid("the pipeline has no VERTEX_DATA"))?;
        words.keyword("AS")?;
        let mut draw = Draw {
            attributes: plan.attributes.clone(),
            ..Draw::new(pipeline, words.choice(TOPOLOGIES)?, 0)
        };
        let (mut counted, mut count) = (first.resource, None);
        while words.peek().is_some() {
            let unknown = words.unknown();
            match words.word("an option")? {
                "START_IDX" => draw.first_vertex = words.u32()?,
                "COUNT" => count = Some(words.positive()?),
                "START_INSTANCE" => draw.first_instance = words.u32()?,
                "INSTANCE_COUNT" => draw.instance_count = words.positive()?,
                "INDEXED" => {
                    let missing = || start.invalid("the pipeline has no INDEX_DATA");
                    counted = plan.indices.ok_or_else(missing)?;
                    let (_, number) = self.buffers[counted.0].layout.scalars[0];
                    if number.encoding == Encoding::Float || number.bytes == 8 {
                        return Err(start.invalid("indices must be uint8, uint16 or uint32"));
                    }
                    draw.indices = Some(Indices {
                        resource: counted,
                        bytes: number.bytes,
                    });
                }
                _ => return Err(unknown),
            }
        }
        let Buffer {
            name, count: all, ..
        } = &self.buffers[counted.0];
        let left = (*all as u32).checked_sub(draw.first_vertex);
        let too_many = || {
            start.invalid(format!(
                "this draws more than the {all} elements of `{name}`"
            ))
        };
        let left = left.filter(|&left| count.is_none_or(|count| count <= left));
        draw.vertex_count = count.unwrap_or(left.ok_or_else(too_many)?);
        Ok(draw)
    }
}

/// A rectangle in clip coordinates. The sums are those of Amber, in single precision, since their
/// rounding decides which pixels an edge covers.
struct Area {
    origin: [f32; 2],
    size: [f32; 2],
}

impl Area {
    fn read(words: &mut Words, framebuffer: Size) -> Result<Area> {
        let mut pair = |keyword| -> Result<[f32; 2]> {
            words.keyword(keyword)?;
            let x = words.float()? / framebuffer.width as f32;
            let y = words.float()? / framebuffer.height as f32;
            Ok([x * 2.0, y * 2.0])
        };
        Ok(Area {
            origin: pair("POS")?.map(|it| it - 1.0),
            size: pair("SIZE")?,
        })
    }

    fn strip(&self) -> Vec<[f32; 2]> {
        let [left, top] = self.origin;
        let (right, bottom) = (left + self.size[0], top + self.size[1]);
        vec![[left, bottom], [left, top], [right, bottom], [right, top]]
    }

    /// Two triangles for each cell, row by row.
    fn grid(&self, columns: u32, rows: u32) -> Vec<[f32; 2]> {
        let x = |column: u32| self.origin[0] + self.size[0] / columns as f32 * column as f32;
        let y = |row: u32| self.origin[1] + self.size[1] / rows as f32 * row as f32;
        let cells = (0..rows).flat_map(|row| (0..columns).map(move |column| (column, row)));
        let corners = cells.flat_map(|(column, row)| {
            [(1, 1), (0, 1), (0, 0), (1, 1), (0, 0), (1, 0)]
                .map(|(right, down)| [x(column + right), y(row + down)])
        });
        corners.collect()
    }
}
