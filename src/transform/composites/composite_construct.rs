//! Builds a composite from available values.

use super::parts::LONGEST_LIST;
use crate::transform::prelude::*;

impl Transform for proto::TransformationCompositeConstruct {
    /// Where it goes, and what each part of the result is made from.
    type Plan = (Site, Vec<Datum>);

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        cx.fresh(self.fresh_id)?;
        let site = cx.insertion_point(&self.instruction_to_insert_before, Op::CompositeConstruct)?;
        let (composite, shape) = (Id(self.composite_type_id), cx.ty(self.composite_type_id)?);
        let count = parts_to_list(&cx.module, composite).map(|count| count as usize);
        let count = count.or_blame(composite, "is not a composite type of known size")?;
        require!(count.max(self.component.len()) <= LONGEST_LIST, "it has too many components");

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
            require!(lanes.unwrap_or(1) as usize <= room, composite, "has fewer parts than are given");
            let wanted = shape.element().or_else(|| members.next());
            require!(wanted == Some(part_type), value.id, "has the wrong type for its place");
            match lanes {
                Some(lanes) => parts.extend((0..lanes).map(|lane| Datum::part(value.id, &[lane]))),
                None => parts.push(value.id.into()),
            }
        }
        require!(parts.len() == count, composite, "has more parts than are given");
        Ok((site, parts))
    }

    fn apply(&self, (site, parts): Self::Plan, cx: &mut Context) {
        let (ty, result) = (Id(self.composite_type_id), Id(self.fresh_id));
        cx.module
            .insert(site, [Instruction::value(Op::CompositeConstruct, ty, result, ids(&self.component))]);
        for (index, part) in (0..).zip(parts) {
            if cx.can_have_synonym(part.object) {
                cx.add_synonym(part, Datum::part(result, &[index]));
            }
        }
    }

    fn describe(&self) -> String {
        let (result, ty, parts) = (Id(self.fresh_id), Id(self.composite_type_id), list(ids(&self.component)));
        let before = place(&self.instruction_to_insert_before);
        format!("construct {result} of type {ty} from ({parts}) before {before}")
    }
}

/// As [`Module::part_count`], but a length that has no `SpecId` to override it by is known too.
fn parts_to_list(module: &Module, ty: Id) -> Option<u32> {
    module.part_count(ty).or_else(|| {
        let Type::Array { length, .. } = module.ty(ty)? else { return None };
        let def = module.def(length).filter(|def| def.op == Op::SpecConstant && def.operands.len() == 1)?;
        (!module.has_decoration(length, Decoration::SpecId)).then(|| def.word(0))
    })
}
