//! `BIND`, `VERTEX_DATA` and `INDEX_DATA`.

use super::data_type::Rules;
use super::pipeline::Plan;
use super::{Importer, find};
use crate::amber::error::Result;
use crate::amber::names::{DESCRIPTOR_KINDS, RATES};
use crate::amber::words::Words;
use crate::pipeline::{Attribute, Binding, Descriptor, DescriptorKind, Rate, ResourceId, Target};

impl Importer<'_> {
    pub(super) fn read_bind(&mut self, plan: &mut Plan, words: &mut Words) -> Result<()> {
        let is_array = words.peek().is_some_and(|it| it.ends_with("_ARRAY"));
        if words.take("SAMPLER") || words.take("SAMPLER_ARRAY") {
            let mut descriptors = vec![];
            while descriptors.is_empty() || is_array && words.peek() != Some("DESCRIPTOR_SET") {
                descriptors.push(Descriptor::Sampler(find(&self.samplers, "sampler", words)?));
            }
            let binding = read_place(words, DescriptorKind::Sampler)?;
            plan.bind(Binding {
                descriptors,
                ..binding
            });
            return Ok(());
        }
        if !words.take("BUFFER") && !words.take("BUFFER_ARRAY") {
            return Err(words.unknown());
        }
        let mut resources = vec![];
        while resources.is_empty() || is_array && words.peek() != Some("AS") {
            resources.push(self.read_buffer_name(words)?);
        }
        words.keyword("AS")?;
        let (resource, start) = (resources[0], words.start);
        let set_once = |place: &mut Option<ResourceId>| match place.replace(resource) {
            Some(_) => Err(start.invalid("the pipeline already has such a buffer")),
            None => Ok(()),
        };
        if words.take("color") {
            self.read_target(plan, resource, words)?;
        } else if words.take("depth_stencil") {
            set_once(&mut plan.graphics.depth_stencil)?;
            self.buffers[resource.0].format(start)?;
            self.buffers[resource.0].draw_on(plan.graphics.size, 0);
        } else if words.take("resolve") {
            plan.resolves.push(resource);
            self.buffers[resource.0].format(start)?;
            self.buffers[resource.0].draw_on(plan.graphics.size, 0);
        } else if words.take("push_constant") {
            set_once(&mut plan.push_constants)?;
        } else {
            let kind = words
                .choice(DESCRIPTOR_KINDS)
                .map_err(|_| words.unknown())?;
            plan.bind(self.read_descriptors(kind, &resources, words)?);
        }
        Ok(())
    }

    fn read_target(&mut self, plan: &mut Plan, id: ResourceId, words: &mut Words) -> Result<()> {
        let location = words.setting("LOCATION")?;
        let level = self.read_base_level(&[id], words)?;
        let targets = &mut plan.graphics.targets;
        if (targets.iter()).any(|it| it.location == location || it.resource == id) {
            let message = "the pipeline already draws on this buffer, or at this location";
            return Err(words.start.invalid(message));
        }
        targets.push(Target {
            level,
            ..Target::new(location, id)
        });
        self.buffers[id.0].format(words.start)?;
        self.buffers[id.0].draw_on(plan.graphics.size, level);
        Ok(())
    }

    fn read_base_level(&self, resources: &[ResourceId], words: &mut Words) -> Result<u32> {
        let position = words.position();
        let level = words.optional("BASE_MIP_LEVEL")?.unwrap_or(0);
        let mut buffers = resources.iter().map(|id| &self.buffers[id.0]);
        match buffers.find(|buffer| level >= buffer.levels) {
            Some(it) => Err(position.invalid(format!("`{}` has no level {level}", it.name))),
            None => Ok(level),
        }
    }

    fn read_descriptors(
        &mut self,
        kind: DescriptorKind,
        resources: &[ResourceId],
        words: &mut Words,
    ) -> Result<Binding> {
        use DescriptorKind::*;
        let mut sampler = None;
        if kind == CombinedImageSampler {
            words.keyword("SAMPLER")?;
            sampler = Some(find(&self.samplers, "sampler", words)?);
        }
        let mut binding = read_place(words, kind)?;
        match kind {
            StorageImage | SampledImage | CombinedImageSampler => {
                let base_level = self.read_base_level(resources, words)?;
                for &resource in resources {
                    self.buffers[resource.0].format(words.start)?;
                    self.buffers[resource.0].is_image = true;
                    binding.descriptors.push(Descriptor::Image {
                        resource,
                        base_level,
                        sampler,
                    });
                }
            }
            UniformTexelBuffer | StorageTexelBuffer => {
                for &resource in resources {
                    let format = self.buffers[resource.0].format(words.start)?;
                    (binding.descriptors).push(Descriptor::TexelBuffer { resource, format });
                }
            }
            _ => binding.descriptors = read_ranges(kind, resources, words)?,
        }
        Ok(binding)
    }

    pub(super) fn read_vertex_data(&self, plan: &mut Plan, words: &mut Words) -> Result<()> {
        let resource = self.read_buffer_name(words)?;
        let location = words.setting("LOCATION")?;
        if plan.attributes.iter().any(|it| it.location == location) {
            let message = format!("the pipeline already has vertex data at location {location}");
            return Err(words.start.invalid(message));
        }
        let buffer = &self.buffers[resource.0];
        let (mut format, mut element_bytes) = (buffer.data_type.format(), buffer.layout.stride);
        let (mut rate, mut offset, mut stride) = (Rate::Vertex, 0, None);
        while words.peek().is_some() {
            let unknown = words.unknown();
            match words.word("an option")? {
                "RATE" => rate = words.choice(RATES)?,
                "OFFSET" => offset = words.u32()?,
                "STRIDE" => stride = Some(words.positive()?),
                "FORMAT" => {
                    let data_type = self.read_data_type(words)?;
                    format = data_type.format();
                    element_bytes = data_type.layout(Rules::Std430).map_or(0, |it| it.stride);
                }
                _ => return Err(unknown),
            }
        }
        let no_format = || words.start.invalid("this vertex data needs a FORMAT");
        plan.attributes.push(Attribute {
            location,
            resource,
            format: format.ok_or_else(no_format)?,
            offset,
            stride: stride.unwrap_or(element_bytes as u32),
            rate,
        });
        Ok(())
    }

    pub(super) fn read_index_data(&self, plan: &mut Plan, words: &mut Words) -> Result<()> {
        match plan.indices.replace(self.read_buffer_name(words)?) {
            Some(_) => Err(words.start.invalid("the pipeline already has index data")),
            None => Ok(()),
        }
    }
}

impl Plan<'_> {
    /// It takes the place of an earlier one with its numbers.
    fn bind(&mut self, binding: Binding) {
        (self.bindings).retain(|it| (it.set, it.number) != (binding.set, binding.number));
        self.bindings.push(binding);
    }
}

/// A binding that has no descriptors yet.
fn read_place(words: &mut Words, kind: DescriptorKind) -> Result<Binding> {
    Ok(Binding {
        set: words.setting("DESCRIPTOR_SET")?,
        number: words.setting("BINDING")?,
        kind,
        descriptors: vec![],
    })
}

/// Each of the three options has one number for each buffer.
fn read_ranges(
    kind: DescriptorKind,
    resources: &[ResourceId],
    words: &mut Words,
) -> Result<Vec<Descriptor>> {
    if kind.is_dynamic() && words.peek() != Some("OFFSET") {
        return Err(words.expected("OFFSET"));
    }
    let mut option = |keyword: &str, lowest: i64| -> Result<Vec<i64>> {
        let is_given = (keyword != "OFFSET" || kind.is_dynamic()) && words.take(keyword);
        let in_range = |it: &i64| (lowest..=u32::MAX.into()).contains(it);
        let read = |_| match is_given {
            true => words.read("a number of bytes", |it| it.parse().ok().filter(in_range)),
            false => Ok(lowest),
        };
        resources.iter().map(read).collect()
    };
    let dynamic_offsets = option("OFFSET", 0)?;
    let offsets = option("DESCRIPTOR_OFFSET", 0)?;
    let ranges = option("DESCRIPTOR_RANGE", -1)?;
    let descriptor = |(index, &resource): (usize, &ResourceId)| Descriptor::Buffer {
        resource,
        offset: offsets[index] as u64,
        dynamic_offset: dynamic_offsets[index] as u32,
        range: ranges[index].try_into().ok(),
    };
    Ok(resources.iter().enumerate().map(descriptor).collect())
}
