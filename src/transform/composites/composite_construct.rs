//! Builds a composite from available values.

use crate::transform::prelude::*;

impl Transform for proto::TransformationCompositeConstruct {
    /// Where it goes, and what each part of the result is made from.
    type Plan = (Site, Vec<Datum>);

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        cx.fresh(self.fresh_id)?;
        let site =
            cx.insertion_point(&self.instruction_to_insert_before, Op::CompositeConstruct)?;
        let (composite, shape) = (Id(self.composite_type_id), cx.ty(self.composite_type_id)?);
        let count = parts_to_list(&cx.module, composite).map(|count| count as usize);
        let count = count.or_blame(composite, "is not a composite type of known size")?;
        require!(
            count.max(self.component.len()) <= LONGEST_LIST,
            "it has too many components"
        );

        let mut members = cx.module.members(composite);
        let mut parts: Vec<Datum> = vec![];
        for &component in &self.component {
            let (value, ty) = cx.available(component, site)?;
            let room = count.saturating_sub(parts.len());
            // A vector inside a vector is spread over its lanes.
            let (part_type, lanes) = match ty {
                Type::Vector { component, count } if shape.is_vector() => (component, Some(count)),
                _ => (value.ty, None),
            };
            require!(
                lanes.unwrap_or(1) as usize <= room,
                composite,
                "has fewer parts than are given"
            );
            let wanted = shape.element().or_else(|| members.next());
            require!(
                wanted == Some(part_type),
                value.id,
                "has the wrong type for its place"
            );
            match lanes {
                Some(lanes) => parts.extend((0..lanes).map(|lane| Datum::part(value.id, &[lane]))),
                None => parts.push(value.id.into()),
            }
        }
        require!(
            parts.len() == count,
            composite,
            "has more parts than are given"
        );
        Ok((site, parts))
    }

    fn apply(&self, (site, parts): Self::Plan, cx: &mut Context) {
        let (ty, result) = (Id(self.composite_type_id), Id(self.fresh_id));
        cx.module.insert(
            site,
            [Instruction::value(
                Op::CompositeConstruct,
                ty,
                result,
                ids(&self.component),
            )],
        );
        for (index, part) in (0..).zip(parts) {
            if cx.can_have_synonym(part.object) {
                cx.add_synonym(part, Datum::part(result, &[index]));
            }
        }
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id, self.composite_type_id])
            .and(ids(&self.component))
            .at(&self.instruction_to_insert_before)
    }

    fn describe(&self) -> String {
        let (result, ty, parts) = (
            Id(self.fresh_id),
            Id(self.composite_type_id),
            list(ids(&self.component)),
        );
        let before = place(&self.instruction_to_insert_before);
        format!("construct {result} of type {ty} from ({parts}) before {before}")
    }
}

/// As [`Module::part_count`], but a length that has no `SpecId` to override it by is known too.
fn parts_to_list(module: &Module, ty: Id) -> Option<u32> {
    module.part_count(ty).or_else(|| {
        let Type::Array { length, .. } = module.ty(ty)? else {
            return None;
        };
        let def = module
            .def(length)
            .filter(|def| def.op == Op::SpecConstant && def.operands.len() == 1)?;
        (!module.has_decoration(length, Decoration::SpecId)).then(|| def.word(0))
    })
}

#[cfg(test)]
mod tests {
    use crate::facts::Datum;
    use crate::proto::TransformationCompositeConstruct as Construct;
    use crate::spirv::Op;
    use crate::transform::testing::*;

    /// `%new` is constructed with this type and these components.
    fn case(ty: &str, components: &str) -> Case {
        Case::new(&format!(
            "
              OpDecorate %tunable SpecId 0
              %tunable = OpSpecConstant %int 2
              %untunable = OpSpecConstant %int 2
              %tuned_array = OpTypeArray %float %tunable
              %array = OpTypeArray %float %untunable
              %record = OpTypeStruct %int %vec2
              %xy = OpConstantComposite %vec2 %float_0 %float_1 ; %vec4 %int_1 %float_2 %float_3
              %entry = OpLabel
            + %new = OpCompositeConstruct %{ty} {components}
              OpReturn
            "
        ))
    }

    fn construct(ty: &str, components: &str) -> Construct {
        Construct {
            composite_type_id: id(ty),
            component: numbers(components),
            instruction_to_insert_before: at("entry", Op::Return),
            fresh_id: id("new"),
        }
    }

    fn new(path: &[u32]) -> Datum {
        Datum::part(named("new"), path)
    }

    #[test]
    fn each_component_is_a_synonym_of_its_part() {
        let facts = case("record", "%int_1 %xy")
            .applies(construct("record", "int_1 xy"))
            .facts;
        assert!(facts.are_synonyms(new(&[0]), named("int_1")));
        assert!(facts.are_synonyms(new(&[1]), named("xy")));
    }

    #[test]
    fn a_vector_in_a_vector_fills_several_lanes() {
        let vector = || case("vec4", "%float_2 %xy %float_3");
        let facts = vector()
            .applies(construct("vec4", "float_2 xy float_3"))
            .facts;
        assert!(facts.are_synonyms(new(&[2]), Datum::part(named("xy"), &[1])));

        let facts = vector()
            .irrelevant("xy")
            .applies(construct("vec4", "float_2 xy float_3"))
            .facts;
        assert!(!facts.are_synonyms(new(&[2]), Datum::part(named("xy"), &[1])));
        assert!(facts.are_synonyms(new(&[3]), named("float_3")));
    }

    #[test]
    fn the_components_must_fill_the_type_exactly() {
        let case = case("array", "%float_0 %float_1");
        case.applies(construct("array", "float_0 float_1"));
        case.refuses(
            construct("tuned_array", "float_0 float_1"),
            "not a composite type of known size",
        );
        case.refuses(construct("float", "float_0"), "not a composite type");
        case.refuses(construct("array", "xy"), "%xy has the wrong type");
        case.refuses(construct("record", "xy int_1"), "%xy has the wrong type");
        case.refuses(construct("vec4", "xy float_0"), "%vec4 has more parts");
        case.refuses(construct("vec4", "xy float_0 xy"), "%vec4 has fewer parts");
    }
}
