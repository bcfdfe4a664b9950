//! Variables, pointers, loads and stores. No access is atomic: Vulkan allows none of the scopes and
//! semantics that the transformations do.

use super::prelude::*;
use crate::record::values::Pointer;
use crate::spirv::Decoration;

passes![
    access_chain: 4,
    add_copy_memory: 3,
    add_global_variable: 2,
    add_local_variable: 2,
    load: 4,
    mutate_pointer: 3,
    push_id_through_variable: 4,
    replace_copy_memory_with_load_store: 2,
    replace_copy_object_with_store_load: 2,
    replace_load_store_with_copy_memory: 3,
    store: 5,
    swap_function_variables: 1,
    toggle_access_chain_instruction: 2,
];

/// The storage class and the initializer of a new variable, once its pointer type is declared.
fn scratch_variable(r: &mut Recorder, pointee: Id) -> Option<(u32, u32)> {
    let class = match r.rules.is_shader && r.rng.coin() {
        true => StorageClass::Private,
        false => StorageClass::Function,
    };
    let initializer = r.zero(pointee)?;
    r.pointer_type(class, pointee)
        .map(|_| (class as u32, initializer.0))
}

/// A place, and a pointer to plain data that may be read there.
fn readable(r: &Recorder) -> Option<(Site, Pointer)> {
    let site = r.site()?;
    let pointer = r.pointer(site, |pointer| {
        is_plain(r.module(), pointer.pointee) && is_logical(pointer.class)
    })?;
    r.is_readable(pointer.id, site).then_some((site, pointer))
}

/// Whether an access needs no alignment, and is allowed wherever the pointer is.
fn is_logical(class: StorageClass) -> bool {
    use StorageClass::{Input, PushConstant, StorageBuffer, Uniform};
    is_writable(class) || matches!(class, Input | PushConstant | StorageBuffer | Uniform)
}

/// A store to a buffer, even a dead one, can need a feature of the device.
fn is_writable(class: StorageClass) -> bool {
    use StorageClass::{Function, Output, Private, Workgroup};
    matches!(class, Function | Output | Private | Workgroup)
}

fn access_chain(r: &mut Recorder) -> Option<()> {
    let site = r.site()?;
    let base = r.pointer(site, |it| {
        is_logical(it.class) && r.module().part_count(it.pointee).is_some()
    })?;
    let (path, part) = r.path_into(base.pointee)?;
    let (mut index_id, mut fresh_ids_for_clamping) = (vec![], vec![]);
    for (depth, &position) in path.iter().enumerate() {
        let composite = r.module().type_at(base.pointee, &path[..depth])?;
        if r.module().ty(composite)? == Type::Struct {
            // Using a built-in member can need a capability.
            only_if(!r.module().has_decoration(composite, Decoration::BuiltIn))?;
            index_id.push(r.number(INT, position)?.0);
            continue;
        }
        // The clamp uses the index twice, and an irrelevant one could come to differ between the two.
        let index = r.value(site, |it| {
            matches!(r.module().ty(it.ty), Some(INT | UINT)) && !r.cx.is_irrelevant(it.id)
        })?;
        r.ty(Type::Bool)?;
        r.scalar(index.ty, &[r.module().part_count(composite)? - 1])?;
        index_id.push(index.id.0);
        fresh_ids_for_clamping.push(r.fresh_pair());
    }
    r.pointer_type(base.class, part)?;
    r.propose(TransformationAccessChain {
        fresh_id: r.fresh(),
        pointer_id: base.id.0,
        index_id,
        instruction_to_insert_before: r.at(site),
        fresh_ids_for_clamping,
    })
}

fn add_copy_memory(r: &mut Recorder) -> Option<()> {
    let (site, source) = readable(r)?;
    let (storage_class, initializer_id) = scratch_variable(r, source.pointee)?;
    r.propose(TransformationAddCopyMemory {
        instruction_descriptor: r.at(site),
        fresh_id: r.fresh(),
        source_id: source.id.0,
        storage_class,
        initializer_id,
    })
}

fn add_global_variable(r: &mut Recorder) -> Option<()> {
    r.irrelevant_global(r.any_plain_type()?).map(drop)
}

fn add_local_variable(r: &mut Recorder) -> Option<()> {
    r.irrelevant_local(r.function(|_| true)?.id(), r.any_plain_type()?)
        .map(drop)
}

fn load(r: &mut Recorder) -> Option<()> {
    let (site, pointer) = readable(r)?;
    r.propose(TransformationLoad {
        fresh_id: r.fresh(),
        pointer_id: pointer.id.0,
        instruction_to_insert_before: r.at(site),
        ..Default::default()
    })
}

fn mutate_pointer(r: &mut Recorder) -> Option<()> {
    let (site, pointer) = readable(r)?;
    r.irrelevant_zero(pointer.pointee)?;
    r.propose(TransformationMutatePointer {
        pointer_id: pointer.id.0,
        fresh_id: r.fresh(),
        insert_before: r.at(site),
    })
}

fn push_id_through_variable(r: &mut Recorder) -> Option<()> {
    let (site, value) = r.operand(|ty| !ty.is_pointer())?;
    let (variable_storage_class, initializer_id) = scratch_variable(r, value.ty)?;
    r.propose(TransformationPushIdThroughVariable {
        value_id: value.id.0,
        value_synonym_id: r.fresh(),
        variable_id: r.fresh(),
        initializer_id,
        variable_storage_class,
        instruction_descriptor: r.at(site),
    })
}

/// Whether the access has no operands that matter. Turning it into another drops them.
fn is_bare(access: &Instruction) -> bool {
    access
        .words()
        .skip(if access.op == Op::Load { 1 } else { 2 })
        .all(|mask| mask == 0)
}

fn replace_copy_memory_with_load_store(r: &mut Recorder) -> Option<()> {
    let (site, _) = r.instruction(|inst| inst.op == Op::CopyMemory && is_bare(inst))?;
    r.propose(TransformationReplaceCopyMemoryWithLoadStore {
        fresh_id: r.fresh(),
        copy_memory_instruction_descriptor: r.at(site),
    })
}

fn replace_copy_object_with_store_load(r: &mut Recorder) -> Option<()> {
    let (_, copy) = r.instruction_of(&[Op::CopyObject])?;
    only_if(r.survives_copying(&[&copy]))?;
    let (variable_storage_class, variable_initializer_id) = scratch_variable(r, copy.ty)?;
    r.propose(TransformationReplaceCopyObjectWithStoreLoad {
        copy_object_result_id: copy.id.0,
        fresh_variable_id: r.fresh(),
        variable_storage_class,
        variable_initializer_id,
    })
}

fn replace_load_store_with_copy_memory(r: &mut Recorder) -> Option<()> {
    let module = r.module();
    let (to, store) =
        r.instruction(|inst| inst.op == Op::Store && module.op(inst.id_at(1)) == Some(Op::Load))?;
    let from = module
        .site(store.id_at(1))
        .filter(|from| from.block == to.block)?;
    // The precondition overlooks the writes of calls, control barriers and extended instructions.
    let between = module.block(to.block)?.body.get(from.index..to.index)?;
    only_if(
        between
            .iter()
            .all(|inst| inst.op.is_pure() || inst.op == Op::Load),
    )?;
    only_if(is_bare(&store) && is_bare(&module[from]) && is_plain(module, module[from].ty))?;
    r.propose(TransformationReplaceLoadStoreWithCopyMemory {
        load_instruction_descriptor: r.at(from),
        store_instruction_descriptor: r.at(to),
    })
}

fn store(r: &mut Recorder) -> Option<()> {
    let in_dead_block = r.rng.coin();
    let site = r.site_in(|block| r.cx.facts.is_dead(block.id()) == in_dead_block)?;
    let pointer = r.pointer(site, |it| {
        is_writable(it.class) && (in_dead_block || r.cx.facts.is_pointee_irrelevant(it.id))
    })?;
    let value = r.filler(site, pointer.pointee)?;
    r.propose(TransformationStore {
        pointer_id: pointer.id.0,
        value_id: value.0,
        instruction_to_insert_before: r.at(site),
        ..Default::default()
    })
}

fn swap_function_variables(r: &mut Recorder) -> Option<()> {
    let (site, first) = r.instruction_of(&[Op::Variable])?;
    let others = r
        .module()
        .block(site.block)?
        .body
        .iter()
        .filter(|it| it.op == Op::Variable && it.id != first.id);
    r.propose(TransformationSwapFunctionVariables {
        result_id1: first.id.0,
        result_id2: r.rng.pick(others)?.id.0,
    })
}

fn toggle_access_chain_instruction(r: &mut Recorder) -> Option<()> {
    let (site, _) = r.instruction_of(&[Op::AccessChain, Op::InBoundsAccessChain])?;
    r.propose(TransformationToggleAccessChainInstruction {
        instruction_descriptor: r.at(site),
    })
}
