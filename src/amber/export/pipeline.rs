//! A `PIPELINE` block, and the commands that run it.

use super::writer::Writer;
use super::{Unwritable, lacks};
use crate::amber::names::{COMPARE_OPS, DESCRIPTOR_KINDS, TOPOLOGIES};
use crate::amber::words::name_of;
use crate::pipeline::{
    Binding, DepthClamp, Descriptor, DescriptorKind, Draw, Graphics, Pipeline, Topology,
};

const RED_GREEN_BLUE: u32 = 0b0111;

impl<'w> Writer<'w> {
    pub(super) fn dispatch(
        &mut self,
        pipeline: &'w Pipeline,
        [x, y, z]: [u32; 3],
    ) -> Result<(), Unwritable> {
        let name = self.pipeline("compute", pipeline, vec![])?;
        self.command_lines.push(format!("RUN {name} {x} {y} {z}"));
        Ok(())
    }

    /// A generated target starts as a plain `CLEAR` leaves it, but for the channels that no shader writes.
    pub(super) fn draw(&mut self, draw: &Draw) -> Result<(), Unwritable> {
        let pipeline = &self.workload[draw.pipeline];
        let graphics = pipeline.graphics().ok_or(Unwritable::NotGenerated)?;
        let mut lines = vec![];
        for attribute in &draw.attributes {
            let name = self.resource(attribute.resource, Some(attribute.format))?;
            lines.push(format!(
                "VERTEX_DATA {name} LOCATION {}",
                attribute.location
            ));
        }
        if draw.attributes.is_empty() {
            // Amber draws no array without vertex data.
            let name = self.buffer("unused_vertices", vec![0; 4 * draw.vertex_count as usize])?;
            lines.push(format!("VERTEX_DATA {name} LOCATION 0"));
        }
        lines.extend(self.targets(graphics)?);
        lines.extend(state(graphics, draw.topology));
        let name = self.pipeline("graphics", pipeline, lines)?;
        let topology = name_of(TOPOLOGIES, draw.topology).ok_or(Unwritable::NotGenerated)?;
        let count = draw.vertex_count;
        self.command_lines.extend([
            format!("CLEAR {name}"),
            format!("RUN {name} DRAW_ARRAY AS {topology} START_IDX 0 COUNT {count}"),
        ]);
        Ok(())
    }

    fn targets(&mut self, graphics: &Graphics) -> Result<Vec<String>, Unwritable> {
        let (width, height) = (graphics.size.width, graphics.size.height);
        let mut lines = vec![format!("FRAMEBUFFER_SIZE {width} {height}")];
        // Amber allows no gap in the locations, and binds a target of its own where there is none.
        let last = graphics.targets.iter().map(|target| target.location).max();
        for location in 0..=last.unwrap_or(0) {
            let name = match graphics.targets.iter().find(|it| it.location == location) {
                Some(target) => self.target(target.resource)?,
                None => self.unused_target(),
            };
            lines.push(format!("BIND BUFFER {name} AS color LOCATION {location}"));
        }
        if let Some(depth) = graphics.depth_stencil {
            lines.push(format!(
                "BIND BUFFER {} AS depth_stencil",
                self.target(depth)?
            ));
        }
        // Amber has no write masks. Blending can keep an undefined alpha out just as well.
        let keeps_alpha = graphics.targets.iter().all(|target| {
            let image = self.workload[target.resource].image.as_ref();
            target.write_mask == RED_GREEN_BLUE && image.is_some_and(|it| !it.format.is_integer())
        });
        if keeps_alpha && last.is_some() {
            let blend = [
                "BLEND",
                "  SRC_ALPHA_FACTOR zero",
                "  DST_ALPHA_FACTOR one",
                "END",
            ];
            lines.extend(blend.map(String::from));
        }
        Ok(lines)
    }

    /// Writes the block, which ends with `rest`, and gives its name.
    fn pipeline(
        &mut self,
        kind: &str,
        pipeline: &'w Pipeline,
        rest: Vec<String>,
    ) -> Result<String, Unwritable> {
        let mut lines = vec![];
        for shader in &pipeline.shaders {
            lines.push(self.attach(shader)?);
        }
        for binding in &pipeline.bindings {
            lines.push(self.bind(binding)?);
        }
        if !pipeline.push_constants.is_empty() {
            let name = self.buffer("push_constants", pipeline.push_constants.clone())?;
            lines.push(format!("BIND BUFFER {name} AS push_constant"));
        }
        lines.extend(rest);
        let name = self.name(&pipeline.name);
        let block = format!("PIPELINE {kind} {name}\n  {}\nEND", lines.join("\n  "));
        self.pipeline_lines.push(block);
        Ok(name)
    }

    fn bind(&mut self, binding: &Binding) -> Result<String, Unwritable> {
        let names = binding.descriptors.iter().map(|it| self.descriptor(it));
        let names = names.collect::<Result<Vec<_>, _>>()?;
        let array = if names.len() > 1 { "_ARRAY" } else { "" };
        let names = names.join(" ");
        let place = format!("DESCRIPTOR_SET {} BINDING {}", binding.set, binding.number);
        if binding.kind == DescriptorKind::Sampler {
            return Ok(format!("BIND SAMPLER{array} {names} {place}"));
        }
        let kind = name_of(DESCRIPTOR_KINDS, binding.kind);
        let kind =
            kind.ok_or_else(|| lacks(format!("descriptors of the kind {:?}", binding.kind)))?;
        let sampler = match binding.descriptors.first() {
            Some(&Descriptor::Image {
                sampler: Some(sampler),
                ..
            }) if binding.kind == DescriptorKind::CombinedImageSampler => {
                format!(" SAMPLER {}", self.sampler(sampler))
            }
            _ => String::new(),
        };
        Ok(format!(
            "BIND BUFFER{array} {names} AS {kind}{sampler} {place}"
        ))
    }
}

/// The little fixed-function state that a generated pipeline has.
fn state(graphics: &Graphics, topology: Topology) -> Vec<String> {
    let depth = graphics.depth;
    let settings = [
        (depth.test.and_then(|op| name_of(COMPARE_OPS, op)))
            .map(|op| format!("  TEST on COMPARE_OP {op}")),
        depth.write.then(|| "  WRITE on".into()),
        (depth.clamp != DepthClamp::Off).then(|| "  CLAMP on".into()),
    ];
    let mut lines: Vec<String> = settings.into_iter().flatten().collect();
    if !lines.is_empty() {
        lines.insert(0, "DEPTH".into());
        lines.push("END".into());
    }
    if topology == Topology::PatchList {
        lines.push(format!(
            "PATCH_CONTROL_POINTS {}",
            graphics.patch_control_points
        ));
    }
    lines
}
