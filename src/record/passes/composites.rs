//! Building composites and taking them apart.

use super::prelude::*;
use crate::record::values::Value;

passes![
    add_image_sample_unused_components: 2,
    composite_construct: 5,
    composite_extract: 4,
    composite_insert: 4,
    make_vector_operation_dynamic: 3,
    vector_shuffle: 4,
    wrap_vector_synonym: 3,
];

fn construct(r: &mut Recorder, site: Site, ty: Id, parts: Vec<Id>) -> Option<Id> {
    let instruction_to_insert_before = r.at(site);
    r.define(|fresh_id| TransformationCompositeConstruct {
        composite_type_id: ty.0,
        component: numbers(parts),
        instruction_to_insert_before,
        fresh_id,
    })
}

pub fn extract(r: &mut Recorder, site: Site, composite: Id, index: Vec<u32>) -> Option<Id> {
    let instruction_to_insert_before = r.at(site);
    r.define(|fresh_id| TransformationCompositeExtract {
        instruction_to_insert_before,
        fresh_id,
        composite_id: composite.0,
        index,
    })
}

fn add_image_sample_unused_components(r: &mut Recorder) -> Option<()> {
    // A projective sample divides by the last component, so some drivers would read the padding.
    let (site, sample) = r.instruction(|inst| {
        (Op::ImageSampleImplicitLod..=Op::ImageSampleDrefExplicitLod).contains(&inst.op)
    })?;
    let coordinate = sample.id_at(1);
    let (lane, used) = r.module().lanes(r.module().type_id_of(coordinate)?)?;
    let (component, count) = (r.ty(lane)?, r.rng.pick(used + 1..=4)?);
    let (ty, padding) = (
        r.ty(Type::Vector { component, count })?,
        r.irrelevant_zero(component)?,
    );
    let longer = construct(
        r,
        site,
        ty,
        [coordinate]
            .into_iter()
            .chain((used..count).map(|_| padding))
            .collect(),
    )?;
    r.propose(TransformationAddImageSampleUnusedComponents {
        coordinate_with_unused_components_id: longer.0,
        instruction_descriptor: r.at(site.plus(1)),
    })
}

/// Puts a value that is about to be used among any others.
fn composite_construct(r: &mut Recorder) -> Option<()> {
    let (site, value) = r.operand(|ty| !ty.is_pointer())?;
    let module = r.module();
    let types = module
        .globals()
        .iter()
        .filter(|inst| !inst.ty.is_some() && inst.uses(value.ty));
    let ty = r
        .rng
        .pick(types.map(|inst| inst.id).filter(|&ty| is_plain(module, ty)))?;
    let types = r.part_types(ty)?;
    let place = r
        .rng
        .pick((0..types.len()).filter(|&place| types[place] == value.ty))?;
    let mut parts: Vec<Id> = types
        .into_iter()
        .map(|part| r.filler(site, part))
        .collect::<Option<_>>()?;
    parts[place] = value.id;
    construct(r, site, ty, parts).map(drop)
}

fn composite_extract(r: &mut Recorder) -> Option<()> {
    let site = r.site()?;
    let composite = r.value_like(site, Type::is_composite)?;
    extract(r, site, composite.id, r.path_into(composite.ty)?.0).map(drop)
}

fn composite_insert(r: &mut Recorder) -> Option<()> {
    let site = r.site()?;
    let composite = r.value_like(site, Type::is_composite)?;
    let (index, part) = r.path_into(composite.ty)?;
    let object = r.filler(site, part)?;
    r.propose(TransformationCompositeInsert {
        instruction_to_insert_before: r.at(site),
        fresh_id: r.fresh(),
        composite_id: composite.id.0,
        object_id: object.0,
        index,
    })
}

fn make_vector_operation_dynamic(r: &mut Recorder) -> Option<()> {
    let (_, inst) = r.instruction_of(&[Op::CompositeExtract, Op::CompositeInsert])?;
    let index = r.number(r.rng.pick([INT, UINT])?, inst.words().last()?)?;
    r.propose(TransformationMakeVectorOperationDynamic {
        instruction_result_id: inst.id.0,
        constant_index_id: index.0,
    })
}

fn vector_shuffle(r: &mut Recorder) -> Option<()> {
    let site = r.site()?;
    let first = r.value_like(site, Type::is_vector)?;
    let component = r.module().ty(first.ty)?.element()?;
    let second = r.value_like(site, |ty| ty.is_vector() && ty.element() == Some(component))?;
    let lanes = r
        .module()
        .part_count(first.ty)?
        .checked_add(r.module().part_count(second.ty)?)?;
    let count = r.rng.between(2, 4);
    r.ty(Type::Vector { component, count })?;
    r.propose(TransformationVectorShuffle {
        instruction_to_insert_before: r.at(site),
        fresh_id: r.fresh(),
        vector1: first.id.0,
        vector2: second.id.0,
        component: (0..count).map(|_| r.rng.below(lanes)).collect(),
    })
}

fn wrap_vector_synonym(r: &mut Recorder) -> Option<()> {
    let (_, scalar) = r.instruction(|inst| (Op::IAdd..=Op::FMul).contains(&inst.op))?;
    only_if(r.module().ty(scalar.ty)?.is_scalar())?;
    let count = r.rng.between(2, 4);
    let scalar_position = r.rng.below(count);
    r.ty(Type::Vector {
        component: scalar.ty,
        count,
    })?;
    let mut widen = |id| {
        let operand = Value {
            id,
            ty: r.module().type_id_of(id)?,
        };
        let (ty, padding) = (
            r.ty(Type::Vector {
                component: operand.ty,
                count,
            })?,
            r.irrelevant_zero(operand.ty)?,
        );
        let lanes = (0..count).map(|lane| {
            if lane == scalar_position {
                operand.id
            } else {
                padding
            }
        });
        construct(r, r.module().site(scalar.id)?, ty, lanes.collect())
    };
    let (left, right) = (widen(scalar.id_at(0))?, widen(scalar.id_at(1))?);
    r.propose(TransformationWrapVectorSynonym {
        instruction_id: scalar.id.0,
        vector_operand1: left.0,
        vector_operand2: right.0,
        fresh_id: r.fresh(),
        scalar_position,
    })
}
