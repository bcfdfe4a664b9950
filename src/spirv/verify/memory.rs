//! Pointers: variables, loads, stores, access chains, atomics and calls.

use spirv::AddressingModel;

use super::typing::Typing;
use super::{Flaw, Verified, ensure};
use crate::spirv::{Capability, Id, Instruction, Module, Op, Section, StorageClass, Type};

pub fn verify(it: &Typing) -> Verified {
    let (module, inst) = (it.module, it.inst);
    let (first, second) = (inst.id_at(0), inst.id_at(1));
    verify_pointer_result(module, inst)?;
    match inst.op {
        Op::Variable => verify_variable(module, inst),
        Op::Load => {
            let (_, pointee) = accessed(module, first)?;
            ensure(
                pointee == inst.ty,
                inst.id,
                "does not have the type that its pointer points to",
            )?;
            let is_unsized = holds(module, pointee, |part| {
                matches!(part, Type::RuntimeArray { .. })
            });
            ensure(!is_unsized, inst.id, "loads a runtime array")
        }
        Op::Store => {
            let (class, pointee) = accessed(module, first)?;
            ensure(!is_read_only(class), first, "points to read-only memory")?;
            ensure(
                module.type_id_of(second) == Some(pointee),
                second,
                "is stored in memory of another type",
            )
        }
        Op::CopyMemory => {
            let agree = pointer(module, first)?.1 == pointer(module, second)?.1;
            ensure(agree, second, "is copied to memory of another type")
        }
        Op::AccessChain | Op::InBoundsAccessChain => verify_access_chain(it),
        Op::ArrayLength => {
            let (_, block) = pointer(module, first)?;
            let last = (0..)
                .zip(module.members(block))
                .last()
                .filter(|_| module.ty(block) == Some(Type::Struct));
            let is_unsized = last.is_some_and(|(member, ty)| {
                member == inst.word(1) && module.op(ty) == Some(Op::TypeRuntimeArray)
            });
            ensure(
                is_unsized,
                first,
                "does not point to a struct that ends with that runtime array",
            )?;
            let is_unsigned = matches!(module.ty(inst.ty), Some(Type::Int { signed: false, .. }));
            ensure(is_unsigned, inst.id, "is not an unsigned integer")
        }
        op if (Op::AtomicLoad..=Op::AtomicXor).contains(&op) => verify_atomic(it),
        _ => Ok(()),
    }
}

pub fn verify_call(it: &Typing) -> Verified {
    let (module, call, callee) = (it.module, it.inst, it.inst.id_at(0));
    let function = module.function(callee).ok_or(Flaw {
        subject: callee,
        problem: "is not a function",
    })?;
    ensure(!module.is_entry_point(callee), callee, "is an entry point")?;
    ensure(
        function.def.ty == call.ty,
        callee,
        "returns another type than its call expects",
    )?;
    let types = module.members(function.signature()).skip(1);
    ensure(
        types.clone().count() + 1 == call.operands.len(),
        callee,
        "takes another number of arguments",
    )?;
    for (argument, ty) in call.ids().skip(1).zip(types) {
        ensure(
            module.type_id_of(argument) == Some(ty),
            argument,
            "does not have the type of its parameter",
        )?;
        if let Some(class) = logical_class(module, ty) {
            verify_pointer_argument(module, argument, class)?;
        }
    }
    verify_pointer_result(module, call)
}

fn verify_pointer_argument(module: &Module, argument: Id, class: StorageClass) -> Verified {
    use StorageClass::*;
    if class == UniformConstant || can_vary(module, class) {
        return Ok(());
    }
    let can_pass = matches!(
        class,
        Function | Private | Workgroup | AtomicCounter | TileImageEXT | ShaderRecordBufferKHR
    );
    ensure(
        can_pass,
        argument,
        "points to a storage class that no argument can",
    )?;
    let is_declared = matches!(
        module.op(argument),
        Some(Op::Variable | Op::FunctionParameter)
    );
    ensure(
        is_declared,
        argument,
        "is a computed pointer, which cannot be an argument",
    )
}

/// Without variable pointers, it must be plain from the code which variable a pointer is into.
pub fn verify_pointer_result(module: &Module, inst: &Instruction) -> Verified {
    let Some(class) = logical_class(module, inst.ty) else {
        return Ok(());
    };
    let is_allowed = match inst.op {
        Op::Select | Op::Phi | Op::Load | Op::PtrAccessChain | Op::FunctionCall | Op::Function => {
            can_vary(module, class)
        }
        op => op != Op::CompositeExtract,
    };
    ensure(
        is_allowed,
        inst.id,
        "is a variable pointer, which the module does not allow",
    )
}

fn verify_variable(module: &Module, variable: &Instruction) -> Verified {
    let (id, initial) = (variable.id, variable.id_at(1));
    let Some(Type::Pointer { class, pointee }) = module.ty(variable.ty) else {
        return Err(Flaw {
            subject: id,
            problem: "is not a pointer",
        });
    };
    let is_local = class == StorageClass::Function && variable.word(0) == class as u32;
    ensure(is_local, id, "is not in the Function storage class")?;
    let is_fixed_pointer = |part| match part {
        Type::Pointer { class, .. } => is_logical(module, class) && !can_vary(module, class),
        _ => false,
    };
    ensure(
        !holds(module, pointee, is_fixed_pointer),
        id,
        "holds a pointer, which the module does not allow",
    )?;
    let Some(def) = module.def(initial) else {
        return Ok(());
    };
    let is_global =
        module.site(initial).is_none() && !matches!(def.op, Op::Undef | Op::FunctionParameter);
    ensure(
        is_global && def.ty == pointee,
        initial,
        "is not a constant of its variable's type",
    )
}

fn verify_access_chain(it: &Typing) -> Verified {
    let (module, chain) = (it.module, it.inst);
    let (class, mut ty) = pointer(module, chain.id_at(0))?;
    for index in chain.ids().skip(1) {
        if it.is_exotic(ty) {
            return Ok(());
        }
        let Some(Type::Int { signed, width }) = module.type_of(index) else {
            return Err(Flaw {
                subject: index,
                problem: "is not an integer",
            });
        };
        let known = module
            .constant_bits(index)
            .or((module.op(index) == Some(Op::ConstantNull)).then_some(0));
        let is_negative =
            signed && known.is_some_and(|bits| bits >> if width > 32 { 63 } else { 31 } != 0);
        ensure(
            !(is_negative && is_logical(module, class)),
            index,
            "is a negative index",
        )?;
        let part = match module.ty(ty) {
            Some(Type::Struct) => {
                known.and_then(|member| module.part_type(ty, member.try_into().ok()?))
            }
            other => other.and_then(Type::element),
        };
        ty = part.ok_or(Flaw {
            subject: index,
            problem: "selects no part of the type that it indexes",
        })?;
    }
    let agrees = module.ty(chain.ty) == Some(Type::Pointer { class, pointee: ty });
    ensure(
        agrees,
        chain.id,
        "does not have the type that its indices lead to",
    )
}

fn verify_atomic(it: &Typing) -> Verified {
    let (target, op) = (it.inst.id_at(0), it.inst.op);
    let (_, pointee) = pointer(it.module, target)?;
    // Extensions let these take floats, and an exchange take vectors of them.
    let fits = match op {
        Op::AtomicExchange => it.number(pointee).is_some(),
        Op::AtomicLoad | Op::AtomicStore => {
            it.number(pointee).is_some_and(|lanes| lanes.count == 1)
        }
        _ => it.is_int_scalar(pointee),
    };
    ensure(
        fits || it.is_exotic(pointee),
        target,
        "points to a type that cannot be accessed atomically",
    )?;
    let controls = if matches!(
        op,
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak
    ) {
        3
    } else {
        2
    };
    let mut values = it
        .operands
        .iter()
        .skip(1 + controls)
        .chain([&it.inst.ty])
        .filter(|ty| ty.is_some());
    let agree = values.all(|&ty| ty == pointee)
        && it
            .operands
            .iter()
            .skip(1)
            .take(controls)
            .all(|&ty| it.is_int_scalar(ty));
    ensure(
        agree,
        target,
        "is accessed atomically with an operand or a result of the wrong type",
    )
}

/// The storage class and the type that a value points to.
fn pointer(module: &Module, value: Id) -> Verified<(StorageClass, Id)> {
    match module.type_of(value) {
        Some(Type::Pointer { class, pointee }) => Ok((class, pointee)),
        _ => Err(Flaw {
            subject: value,
            problem: "is not a pointer",
        }),
    }
}

/// As [`pointer()`], for the operand of a load or a store.
fn accessed(module: &Module, value: Id) -> Verified<(StorageClass, Id)> {
    let is_wild =
        module.op(value) == Some(Op::Undef) && addressing(module) == Some(AddressingModel::Logical);
    ensure(
        !is_wild,
        value,
        "is undefined, so nothing can be accessed through it",
    )?;
    pointer(module, value)
}

/// Whether `ty` or a type nested in it passes `test`.
fn holds(module: &Module, ty: Id, test: impl Fn(Type) -> bool) -> bool {
    match module.ty(ty) {
        Some(Type::Struct | Type::Array { .. }) => module
            .nested_types(ty)
            .into_iter()
            .filter_map(|part| module.ty(part))
            .any(test),
        other => other.is_some_and(test),
    }
}

fn is_read_only(class: StorageClass) -> bool {
    use StorageClass::*;
    matches!(
        class,
        UniformConstant | Input | PushConstant | ShaderRecordBufferKHR
    )
}

fn addressing(module: &Module) -> Option<AddressingModel> {
    let declaration = module
        .section(Section::MemoryModel)
        .iter()
        .find(|inst| inst.op == Op::MemoryModel)?;
    AddressingModel::from_u32(declaration.word(0))
}

/// Whether pointers of this class are abstract, as opposed to addresses.
fn is_logical(module: &Module, class: StorageClass) -> bool {
    class != StorageClass::PhysicalStorageBuffer
        && matches!(
            addressing(module),
            Some(AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64)
        )
}

fn logical_class(module: &Module, ty: Id) -> Option<StorageClass> {
    match module.ty(ty)? {
        Type::Pointer { class, .. } if is_logical(module, class) => Some(class),
        _ => None,
    }
}

/// Whether the module allows variable pointers of this class.
fn can_vary(module: &Module, class: StorageClass) -> bool {
    match class {
        StorageClass::StorageBuffer => {
            module.has_capability(Capability::VariablePointersStorageBuffer)
        }
        StorageClass::Workgroup => module.has_capability(Capability::VariablePointers),
        _ => false,
    }
}
