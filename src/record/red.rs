//! Making a fragment shader draw red, with all its code still there for the compiler.
//!
//! A shader that crashed a driver may be undefined or never end. As a regression test it needs only
//! to compile, so its body goes behind a guard that is false. Where the facts allow, the guard
//! compares two uniforms, so that no compiler can see that.

use spirv::ExecutionModel;

use crate::facts::{Uniform, uniform_variables};
use crate::proto::fact;
use crate::recording::Recording;
use crate::replay::Variant;
use crate::spirv::{Block, Id, Instruction, Module, Op, Section, StorageClass, Type};
use crate::transform::Context;

const FLOAT: Type = Type::Float { width: 32 };

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum RedError {
    #[error("it has no fragment entry point")]
    NoFragmentShader,
    #[error("it has {0} outputs, and needs exactly one")]
    Outputs(usize),
    #[error("its output is not a vector of four 32-bit floats")]
    OutputType,
}

/// Changes the first fragment entry point of the recording's original.
pub fn force_red(recording: &Recording) -> Result<Module, RedError> {
    let cx = Variant::replay(recording, 0).0.context_after(0);
    let uniforms = two_different_floats(recording, &cx);
    let mut module = cx.module;
    let entry_points = module.section(Section::EntryPoints).iter();
    let mut fragment = entry_points.filter(|it| it.word(0) == ExecutionModel::Fragment as u32);
    let function = fragment.next().map(|it| it.id_at(1));
    let blocks = function.and_then(|id| {
        let function = module.function(id)?;
        Some((
            id,
            function.entry()?.clone(),
            function.blocks().next_back()?.id(),
        ))
    });
    let (function, entry, last) = blocks.ok_or(RedError::NoFragmentShader)?;
    let (output, colour, float) = only_output(&module)?;

    let [zero, one] = [0.0_f32, 1.0].map(|it| constant(&mut module, float, it.to_bits()));
    let red = declare(&mut module, |id| {
        Instruction::value(Op::ConstantComposite, colour, id, [one, zero, zero, one])
    });
    let mut code = vec![Instruction::effect(Op::Store, [output, red])];
    let boolean = module.find_type(Type::Bool).unwrap_or_else(|| {
        declare(&mut module, |id| {
            Instruction::declaration(Op::TypeBool, id, [])
        })
    });
    let mut used = vec![output];
    let guard = match uniforms {
        Some(pair) => {
            used.extend(pair.each_ref().map(|(variable, _)| *variable));
            let values = pair.map(|it| load(&mut module, it, &mut code));
            let guard = fresh(&mut module);
            code.push(Instruction::value(
                Op::FOrdGreaterThan,
                boolean,
                guard,
                values,
            ));
            guard
        }
        None => declare(&mut module, |id| {
            Instruction::value(Op::ConstantFalse, boolean, id, [])
        }),
    };
    // Before SPIR-V 1.4, an entry point lists only its inputs and outputs.
    used.truncate(if module.version() < (1, 4) { 1 } else { 3 });
    add_to_interface(&mut module, function, &used);

    let [body, exit] = [fresh(&mut module), fresh(&mut module)];
    module.insert_blocks_after(
        last,
        [Block::new(exit, [Instruction::effect(Op::Return, [])])],
    );
    // Variables must stay in the first block, and so must debug information about the function.
    let stays = |inst: &&Instruction| {
        inst.op == Op::Variable || inst.op == Op::ExtInst && module.ty(inst.ty) == Some(Type::Void)
    };
    let start = entry.site(entry.body.iter().take_while(stays).count());
    module.split_block(start, body);
    let branch = module.insert(start, code);
    module.open_selection(branch, exit, [guard, body, exit]);
    Ok(module)
}

/// The variable, its type, and that of its components.
fn only_output(module: &Module) -> Result<(Id, Id, Id), RedError> {
    let is_output =
        |it: &&Instruction| it.op == Op::Variable && it.word(0) == StorageClass::Output as u32;
    let outputs = Vec::from_iter(module.globals().iter().filter(is_output));
    let [output] = outputs[..] else {
        return Err(RedError::Outputs(outputs.len()));
    };
    let colour = module
        .pointee(output.ty)
        .filter(|&it| module.lanes(it) == Some((FLOAT, 4)));
    let types = colour.and_then(|it| Some((output.id, it, module.part_type(it, 0)?)));
    types.ok_or(RedError::OutputType)
}

/// Each with its variable, the smaller first. A driver may flush a denormal, so none is one.
fn two_different_floats(recording: &Recording, cx: &Context) -> Option<[(Id, Uniform); 2]> {
    let known = recording.facts.fact.iter().filter_map(|fact| {
        let fact::Kind::ConstantUniformFact(fact) = fact.kind.as_ref()? else {
            return None;
        };
        let uniform = cx
            .facts
            .uniform(fact.uniform_buffer_element_descriptor.as_ref()?)?;
        let variable = uniform_variables(&cx.module, &uniform.element).next()?.id;
        let value = f32::from_bits(*uniform.words.first()?);
        let is_usable = cx.module.ty(uniform.ty) == Some(FLOAT) && !value.is_subnormal();
        is_usable.then(|| (value, (variable, uniform.clone())))
    });
    let mut known = Vec::from_iter(known);
    known.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (least, greatest) = (known.first()?, known.last()?);
    (least.0 < greatest.0).then(|| [least.1.clone(), greatest.1.clone()])
}

fn load(
    module: &mut Module,
    (variable, uniform): (Id, Uniform),
    code: &mut Vec<Instruction>,
) -> Id {
    let (width, signed) = (32, true);
    let int = module
        .find_type(Type::Int { width, signed })
        .unwrap_or_else(|| {
            declare(module, |id| {
                Instruction::declaration(Op::TypeInt, id, []).with_literals([width, 1])
            })
        });
    let class = StorageClass::Uniform;
    let pointer = module.find_pointer(class, uniform.ty).unwrap_or_else(|| {
        let pointer =
            |id| Instruction::declaration(Op::TypePointer, id, []).with_literals([class as u32]);
        declare(module, |id| pointer(id).with_ids([uniform.ty]))
    });
    let indices = Vec::from_iter(
        uniform
            .element
            .index
            .iter()
            .map(|&it| constant(module, int, it)),
    );
    let [chain, value] = [fresh(module), fresh(module)];
    code.extend([
        Instruction::value(Op::AccessChain, pointer, chain, [variable]).with_ids(indices),
        Instruction::value(Op::Load, uniform.ty, value, [chain]),
    ]);
    value
}

fn add_to_interface(module: &mut Module, function: Id, variables: &[Id]) {
    module.edit_section(Section::EntryPoints, |entry_points| {
        for entry_point in entry_points.iter_mut().filter(|it| it.id_at(1) == function) {
            for &variable in variables {
                entry_point.push_ids((!entry_point.uses(variable)).then_some(variable));
            }
        }
    });
}

fn fresh(module: &mut Module) -> Id {
    let id = Id(module.bound());
    module.reserve(id);
    id
}

fn declare(module: &mut Module, declaration: impl FnOnce(Id) -> Instruction) -> Id {
    let id = fresh(module);
    module.add_global(declaration(id));
    id
}

fn constant(module: &mut Module, ty: Id, bits: u32) -> Id {
    module.first_constant(ty, &[bits]).unwrap_or_else(|| {
        declare(module, |id| {
            Instruction::value(Op::Constant, ty, id, []).with_literals([bits])
        })
    })
}
