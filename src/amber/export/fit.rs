//! Changing a workload, as little as can be, into one that a short script can describe.

use rustc_hash::FxHashSet;

use super::data::only_number;
use crate::pipeline::reflect::{literal, variables};
use crate::pipeline::{
    DepthClamp, Descriptor, Encoding, Filter, ImageKind, Number, PipelineKind, ResourceId, Shader,
    Workload,
};
use crate::spirv::{Decoration, Id, Op, StorageClass};

/// A script cannot ask for a feature only where the device has it.
pub fn settle_depth_clamp(workload: &mut Workload) {
    for pipeline in &mut workload.pipelines {
        if let PipelineKind::Graphics(graphics) = &mut pipeline.kind
            && graphics.depth.clamp == DepthClamp::WherePossible
        {
            graphics.depth.clamp = DepthClamp::On;
        }
    }
}

/// Amber loads every mip level from the start of one buffer, and cannot filter between levels.
/// Says whether that changed anything.
pub fn share_mip_levels(workload: &mut Workload) -> bool {
    let mut has_levels = false;
    for resource in &mut workload.resources {
        if let Some(image) = resource.image.as_mut().filter(|image| image.levels() > 1) {
            // It does not halve a level's depth, and lets a height of 1 become 0.
            let levels = if image.kind == ImageKind::D2 {
                image.levels()
            } else {
                1
            };
            image.level_starts = vec![0; levels as usize];
            resource.bytes.truncate(image.length());
            has_levels = true;
        }
    }
    let bindings = workload
        .pipelines
        .iter_mut()
        .flat_map(|it| &mut it.bindings);
    for descriptor in bindings.flat_map(|binding| &mut binding.descriptors) {
        if let Descriptor::Sampler(sampler)
        | Descriptor::Image {
            sampler: Some(sampler),
            ..
        } = descriptor
        {
            sampler.mip_filter = Filter::Nearest;
        }
    }
    has_levels
}

/// The resources behind descriptors that no shader reads.
pub fn unread(workload: &Workload) -> Vec<ResourceId> {
    let (mut bound, mut read) = (vec![], FxHashSet::default());
    for pipeline in &workload.pipelines {
        let places: Vec<_> = pipeline.shaders.iter().flat_map(places_read).collect();
        for binding in &pipeline.bindings {
            let resources = binding.descriptors.iter().filter_map(Descriptor::resource);
            bound.extend(resources.clone());
            if places.contains(&[Some(binding.set), Some(binding.number)]) {
                read.extend(resources);
            }
        }
    }
    bound.retain(|id| !read.contains(id));
    bound
}

/// The set and the binding of each descriptor that is used for more than a store or a size query.
fn places_read(shader: &Shader) -> Vec<[Option<u32>; 2]> {
    let module = &shader.module;
    let is_read = |id: Id, class: StorageClass| {
        let mut handles = FxHashSet::from_iter([id]);
        // A definition comes before its uses, but for a phi, which may be a read at any time.
        let code = || {
            module
                .functions()
                .flat_map(|function| function.instructions())
        };
        let passes_on = |op| {
            matches!(
                op,
                Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject
            ) || op == Op::Load && class == StorageClass::UniformConstant
        };
        for inst in code().filter(|inst| passes_on(inst.op)) {
            if handles.contains(&inst.id_at(0)) {
                handles.insert(inst.id);
            }
        }
        code().any(|inst| {
            let is_harmless = passes_on(inst.op)
                || matches!(
                    inst.op,
                    Op::Store | Op::ImageWrite | Op::ArrayLength | Op::ImageQuerySize
                );
            let mut used = inst.ids().skip(usize::from(is_harmless));
            inst.op.known().is_none() || used.any(|id| handles.contains(&id))
        })
    };
    let read = variables(module).filter(|it| it.is_descriptor() && is_read(it.id, it.class));
    let place =
        |id| [Decoration::DescriptorSet, Decoration::Binding].map(|it| literal(module, id, it));
    read.map(|variable| place(variable.id)).collect()
}

/// Gives a resource one value throughout. It is one that a shader is unlikely to store, so that a
/// store that went missing still shows.
pub fn fill(workload: &mut Workload, id: ResourceId) {
    let resource = &mut workload[id];
    let number = only_number(resource).unwrap_or(Number::UINT);
    let value = match number.encoding {
        Encoding::Signed | Encoding::Unsigned => 77.0,
        _ => 0.4375,
    };
    for place in resource.bytes.chunks_exact_mut(number.bytes) {
        number.write(value, place);
    }
}
