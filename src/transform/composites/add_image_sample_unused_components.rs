//! Samples an image with a longer coordinate whose extra components are ignored.

use super::parts::Vector;
use crate::transform::prelude::*;

/// The operand of a sampling instruction.
const COORDINATE: usize = 1;

impl Transform for proto::TransformationAddImageSampleUnusedComponents {
    /// The sampling instruction.
    type Plan = Site;

    fn check(&self, cx: &Context) -> Checked<Site> {
        let (site, sample) = cx.locate(&self.instruction_descriptor)?;
        require!(
            is_sampling(sample.op),
            "the instruction does not sample an image"
        );
        let (old, old_type) = cx.value(sample.id_at(COORDINATE))?;
        require!(
            !matches!(old_type, Type::Vector { count: 4, .. }),
            old.id,
            "already has four components"
        );
        // spirv-fuzz does not ask whether the new coordinate is available.
        let new = cx.def(Vector::of(cx, self.coordinate_with_unused_components_id)?.id)?;
        let extends = new.op == Op::CompositeConstruct && new.id_at(0) == old.id;
        require!(
            extends,
            new.id,
            "is not constructed with the coordinate first"
        );
        Ok(site)
    }

    fn apply(&self, site: Site, cx: &mut Context) {
        cx.module.edit(site, |sample| {
            sample.set_id(COORDINATE, Id(self.coordinate_with_unused_components_id))
        });
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.coordinate_with_unused_components_id]).at(&self.instruction_descriptor)
    }

    fn describe(&self) -> String {
        let coordinate = Id(self.coordinate_with_unused_components_id);
        format!(
            "give {} the longer coordinate {coordinate}",
            place(&self.instruction_descriptor)
        )
    }
}

fn is_sampling(op: Op) -> bool {
    (Op::ImageSampleImplicitLod..=Op::ImageSampleProjDrefExplicitLod).contains(&op)
        || (Op::ImageSparseSampleImplicitLod..=Op::ImageSparseSampleDrefExplicitLod).contains(&op)
        || op == Op::ImageSampleFootprintNV
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationAddImageSampleUnusedComponents as Lengthen;
    use crate::spirv::Op;
    use crate::transform::testing::*;

    #[test]
    fn the_new_coordinate_starts_with_the_old() {
        let case = Case::new(
            "
              %image = OpTypeImage %float 2D 0 0 0 1 Unknown
              %sampled = OpTypeSampledImage %image
              %texture = OpUndef %sampled
              %uv = OpConstantComposite %vec2 %float_0 %float_1
              %entry = OpLabel
              %longer = OpCompositeConstruct %vec4 %uv %float_0 %float_0
              %shifted = OpCompositeConstruct %vec3 %float_0 %uv
            - %colour = OpImageSampleImplicitLod %vec4 %texture %uv
            + %colour = OpImageSampleImplicitLod %vec4 %texture %longer
              %full = OpImageSampleProjImplicitLod %vec4 %texture %longer
              OpReturn
            ",
        );
        let lengthen = |op, coordinate| Lengthen {
            coordinate_with_unused_components_id: id(coordinate),
            instruction_descriptor: at("entry", op),
        };
        case.applies(lengthen(Op::ImageSampleImplicitLod, "longer"));
        case.refuses(
            lengthen(Op::ImageSampleImplicitLod, "shifted"),
            "with the coordinate first",
        );
        case.refuses(
            lengthen(Op::ImageSampleImplicitLod, "float_0"),
            "%float_0 is not a vector",
        );
        case.refuses(
            lengthen(Op::ImageSampleProjImplicitLod, "longer"),
            "already has four components",
        );
        case.refuses(
            lengthen(Op::CompositeConstruct, "longer"),
            "does not sample an image",
        );
    }
}
