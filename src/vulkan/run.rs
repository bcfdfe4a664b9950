//! Carrying out a workload's commands, one submission for each.

use std::collections::hash_map::Entry;
use std::time::Duration;

use ash::vk;
use rustc_hash::FxHashMap;

use super::compile::Stages;
use super::context::Context;
use super::descriptors::{DescriptorSets, PipelineLayout};
use super::graphics::area;
use super::images::aspects;
use super::objects::{Access, Objects, Piece, Pieces, image_of};
use super::{Device, RunError};
use crate::pipeline::{
    Attribute, Clear, Command, Draw, Graphics, PipelineError, PipelineId, PipelineKind, ResourceId,
    Topology, Unmet, Workload,
};

/// What follows an expectation that does not hold.
#[derive(Clone, Copy, PartialEq)]
pub enum AtUnmet {
    /// As in Amber.
    Stop,
    /// For results that are to be compared with another run's.
    GoOn,
}

pub struct Finished {
    /// The bytes of each of the workload's resources.
    pub contents: Vec<Vec<u8>>,
    /// The first expectation that did not hold.
    pub unmet: Option<Unmet>,
}

impl Device<'_> {
    /// `time_limit` is for each command.
    pub fn run(
        &self,
        workload: &Workload,
        time_limit: Duration,
        at_unmet: AtUnmet,
    ) -> Result<Finished, RunError> {
        let context = self.open(workload)?;
        let mut run = Run::new(&context, workload, time_limit);
        let mut unmet = None;
        for command in workload.steps() {
            match command {
                Command::Dispatch { pipeline, groups } => run.dispatch(*pipeline, *groups)?,
                Command::Draw(draw) => run.draw(draw)?,
                Command::Clear(clear) => run.clear(clear)?,
                Command::Copy { from, to } => run.contents[to.0] = run.contents[from.0].clone(),
                Command::Expect(expectation) if unmet.is_none() => {
                    unmet = expectation.check(workload, &run.contents).err();
                    if unmet.is_some() && at_unmet == AtUnmet::Stop {
                        break;
                    }
                }
                Command::Expect(_) | Command::Repeat { .. } => {}
            }
        }
        Ok(Finished {
            contents: run.contents,
            unmet,
        })
    }

    /// Creates every pipeline that a run would, and submits nothing. Returns how many there are.
    pub fn compile(&self, workload: &Workload) -> Result<usize, RunError> {
        let context = self.open(workload)?;
        let mut pipelines = Pipelines::new(&context, workload);
        for command in workload.all_commands() {
            match command {
                Command::Dispatch { pipeline, .. } => pipelines.handle(*pipeline, None)?,
                Command::Draw(draw) => pipelines.handle(draw.pipeline, Some(draw))?,
                _ => continue,
            };
        }
        for (id, _) in workload
            .used_pipelines()
            .filter(|(_, it)| it.kind == PipelineKind::RayTracing)
        {
            pipelines.handle(id, None)?;
        }
        Ok(pipelines
            .prepared
            .values()
            .map(|it| it.variants.len())
            .sum())
    }
}

/// What a draw fixes in its pipeline. Which buffers hold the attributes does not count.
type VertexInput = (Topology, Vec<Attribute>);

/// What has been created for one of the workload's pipelines.
struct Prepared {
    layout: PipelineLayout,
    stages: Stages,
    variants: Vec<(Option<VertexInput>, vk::Pipeline)>,
}

/// Each is created when it is first asked for.
struct Pipelines<'p> {
    context: &'p Context<'p>,
    workload: &'p Workload,
    prepared: FxHashMap<PipelineId, Prepared>,
    passes: FxHashMap<PipelineId, vk::RenderPass>,
}

/// The value for `key`, which `create` makes if there is none yet.
fn cached<T>(
    map: &mut FxHashMap<PipelineId, T>,
    key: PipelineId,
    create: impl FnOnce() -> Result<T, RunError>,
) -> Result<&mut T, RunError> {
    Ok(match map.entry(key) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(place) => place.insert(create()?),
    })
}

fn graphics_of(workload: &Workload, id: PipelineId) -> &Graphics {
    let graphics = workload[id].graphics();
    graphics.expect("a valid workload draws and clears only with graphics pipelines")
}

impl<'p> Pipelines<'p> {
    fn new(context: &'p Context<'p>, workload: &'p Workload) -> Self {
        Pipelines {
            context,
            workload,
            prepared: FxHashMap::default(),
            passes: FxHashMap::default(),
        }
    }

    fn pass(&mut self, id: PipelineId) -> Result<vk::RenderPass, RunError> {
        let create = || {
            self.context
                .render_pass(self.workload, graphics_of(self.workload, id))
        };
        cached(&mut self.passes, id, create).copied()
    }

    fn handle(&mut self, id: PipelineId, draw: Option<&Draw>) -> Result<vk::Pipeline, RunError> {
        let (context, workload, pipeline) = (self.context, self.workload, &self.workload[id]);
        let pass = draw.map(|_| self.pass(id)).transpose()?;
        let prepared = cached(&mut self.prepared, id, || {
            let layout = context.layout(pipeline)?;
            let stages = context.stages(pipeline, layout.handle)?;
            Ok(Prepared {
                layout,
                stages,
                variants: vec![],
            })
        })?;
        let input = draw.map(|draw| {
            let attributes = draw.attributes.iter().map(|&it| Attribute {
                resource: ResourceId(0),
                ..it
            });
            (draw.topology, attributes.collect())
        });
        if let Some(&(_, handle)) = prepared.variants.iter().find(|(known, _)| *known == input) {
            return Ok(handle);
        }
        let stages = &prepared.stages;
        let handle = match (draw.zip(pass), &pipeline.kind) {
            (Some((draw, pass)), _) => context.graphics_pipeline(
                workload,
                graphics_of(workload, id),
                draw,
                stages,
                pass,
            )?,
            (None, PipelineKind::RayTracing) => context.ray_tracing_pipeline(pipeline, stages)?,
            (None, _) => context.compute_pipeline(stages)?,
        };
        prepared.variants.push((input, handle));
        Ok(handle)
    }
}

struct Run<'r> {
    context: &'r Context<'r>,
    workload: &'r Workload,
    time_limit: Duration,
    contents: Vec<Vec<u8>>,
    objects: Objects<'r>,
    pipelines: Pipelines<'r>,
    sets: FxHashMap<PipelineId, DescriptorSets>,
    framebuffers: FxHashMap<PipelineId, vk::Framebuffer>,
}

impl<'r> Run<'r> {
    fn new(context: &'r Context<'r>, workload: &'r Workload, time_limit: Duration) -> Self {
        Run {
            context,
            workload,
            time_limit,
            contents: workload.initial_contents(),
            objects: Objects::new(context, workload),
            pipelines: Pipelines::new(context, workload),
            sets: FxHashMap::default(),
            framebuffers: FxHashMap::default(),
        }
    }

    /// Brings the pieces to the device, runs what `record` records, and brings back those that it writes.
    fn submit(
        &mut self,
        pieces: &Pieces,
        record: impl FnOnce(&mut Self) -> Result<(), RunError>,
    ) -> Result<(), RunError> {
        let context = self.context;
        context.begin()?;
        self.objects.upload(pieces, &self.contents)?;
        context.barrier(&[]);
        record(self)?;
        context.barrier(&[]);
        self.objects.download(pieces)?;
        context.barrier(&[]);
        context.submit(self.time_limit)?;
        self.objects.read(pieces, &mut self.contents)
    }

    /// Records the commands that bind a pipeline and all that its shaders use.
    fn bind(&mut self, id: PipelineId, draw: Option<&Draw>) -> Result<(), RunError> {
        let (context, workload) = (self.context, self.workload);
        let handle = self.pipelines.handle(id, draw)?;
        let Prepared { layout, stages, .. } = &self.pipelines.prepared[&id];
        if stages.layout != layout.handle {
            return Err(PipelineError::OnlyCompiles("a descriptor heap".into()).into());
        }
        let create = || context.descriptor_sets(workload, &workload[id], layout, &mut self.objects);
        let sets = cached(&mut self.sets, id, create)?;
        let point = draw.map_or(vk::PipelineBindPoint::COMPUTE, |_| {
            vk::PipelineBindPoint::GRAPHICS
        });
        context.bind(&workload[id], point, layout, sets);
        unsafe {
            context
                .vk
                .cmd_bind_pipeline(context.commands, point, handle)
        };
        Ok(())
    }

    /// Records a render pass around what `record` records.
    fn in_pass(
        &mut self,
        id: PipelineId,
        record: impl FnOnce(&ash::Device, vk::CommandBuffer),
    ) -> Result<(), RunError> {
        let (context, graphics) = (self.context, graphics_of(self.workload, id));
        let pass = self.pipelines.pass(id)?;
        let create = || context.framebuffer(self.workload, graphics, pass, &mut self.objects);
        let info = vk::RenderPassBeginInfo::default()
            .render_pass(pass)
            .framebuffer(*cached(&mut self.framebuffers, id, create)?)
            .render_area(area(graphics));
        let (vk, commands) = (&context.vk, context.commands);
        unsafe { vk.cmd_begin_render_pass(commands, &info, vk::SubpassContents::INLINE) };
        record(vk, commands);
        unsafe { vk.cmd_end_render_pass(commands) };
        Ok(())
    }

    fn dispatch(&mut self, id: PipelineId, [x, y, z]: [u32; 3]) -> Result<(), RunError> {
        let mut pieces = Pieces::default();
        pieces.add_bindings(self.workload, &self.workload[id]);
        self.submit(&pieces, |run| {
            run.bind(id, None)?;
            unsafe { run.context.vk.cmd_dispatch(run.context.commands, x, y, z) };
            Ok(())
        })
    }

    fn draw(&mut self, draw: &Draw) -> Result<(), RunError> {
        let (id, mut pieces) = (draw.pipeline, Pieces::default());
        pieces.add_bindings(self.workload, &self.workload[id]);
        pieces.add_targets(graphics_of(self.workload, id));
        let attributes = draw.attributes.iter().map(|it| it.resource);
        for resource in attributes.chain(draw.indices.map(|it| it.resource)) {
            pieces.add(Piece::Buffer(resource), Access::Read);
        }
        self.submit(&pieces, |run| {
            run.bind(id, Some(draw))?;
            run.bind_vertices(draw)?;
            let Draw {
                first_vertex,
                vertex_count,
                first_instance,
                instance_count,
                ..
            } = *draw;
            run.in_pass(id, |vk, commands| match draw.indices {
                None => unsafe {
                    vk.cmd_draw(
                        commands,
                        vertex_count,
                        instance_count,
                        first_vertex,
                        first_instance,
                    )
                },
                Some(_) => unsafe {
                    let offset = first_vertex.cast_signed();
                    vk.cmd_draw_indexed(
                        commands,
                        vertex_count,
                        instance_count,
                        0,
                        offset,
                        first_instance,
                    );
                },
            })
        })
    }

    fn bind_vertices(&mut self, draw: &Draw) -> Result<(), RunError> {
        let (vk, commands) = (&self.context.vk, self.context.commands);
        for (binding, attribute) in (0..).zip(&draw.attributes) {
            let buffer = self.objects.buffer(attribute.resource)?.handle;
            unsafe { vk.cmd_bind_vertex_buffers(commands, binding, &[buffer], &[0]) };
        }
        if let Some(indices) = draw.indices {
            let buffer = self.objects.buffer(indices.resource)?.handle;
            let ty = match indices.bytes {
                1 => vk::IndexType::UINT8_EXT,
                2 => vk::IndexType::UINT16,
                _ => vk::IndexType::UINT32,
            };
            unsafe { vk.cmd_bind_index_buffer(commands, buffer, 0, ty) };
        }
        Ok(())
    }

    fn clear(&mut self, clear: &Clear) -> Result<(), RunError> {
        let graphics = graphics_of(self.workload, clear.pipeline);
        let mut pieces = Pieces::default();
        pieces.add_targets(graphics);
        let colours = graphics.targets.iter().map(|target| vk::ClearAttachment {
            aspect_mask: vk::ImageAspectFlags::COLOR,
            color_attachment: target.location,
            clear_value: vk::ClearValue {
                color: vk::ClearColorValue {
                    float32: clear.colour,
                },
            },
        });
        let Clear { depth, stencil, .. } = *clear;
        let depth_stencil = graphics.depth_stencil.map(|resource| vk::ClearAttachment {
            aspect_mask: aspects(image_of(self.workload, resource).format),
            color_attachment: 0,
            clear_value: vk::ClearValue {
                depth_stencil: vk::ClearDepthStencilValue { depth, stencil },
            },
        });
        let attachments = Vec::from_iter(colours.chain(depth_stencil));
        let whole = [vk::ClearRect::default().rect(area(graphics)).layer_count(1)];
        self.submit(&pieces, |run| {
            run.in_pass(clear.pipeline, |vk, commands| unsafe {
                vk.cmd_clear_attachments(commands, &attachments, &whole)
            })
        })
    }
}
