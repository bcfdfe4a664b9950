//! Copying a function from a donor, with all that it calls and declares.
//!
//! The copy touches nothing of its host's. Each global becomes a private variable, and what works on
//! images, on other invocations or on the stage itself gives zero or is left out.

use rustc_hash::FxHashMap;
use spirv::GlslStd450Op as Glsl;

use super::prelude::*;

/// Calls, types and constants nest no deeper. It also ends the cycles of a malformed donor.
const DEEPEST_NESTING: usize = 16;
/// In a function with all that it calls. More would swamp the host, and slow every later step.
const MOST_INSTRUCTIONS: usize = 2000;
/// The length of an array whose own is not known.
const SOME_LENGTH: u32 = 4;
/// All the loops of one livesafe call share a limit of up to this many iterations.
const MOST_ITERATIONS: u32 = 8;

pub fn add_function(r: &mut Recorder) -> Option<()> {
    let donor = r.rng.pick(r.donors)?;
    let function = r.rng.pick(donor.functions())?.id();
    let liveness = if r.rng.percent(60) {
        Liveness::Livesafe
    } else {
        Liveness::Dead
    };
    Donation {
        r,
        donor,
        liveness,
        imported: FxHashMap::default(),
        depth: 0,
        room: MOST_INSTRUCTIONS,
    }
    .import(function)
    .map(drop)
}

/// Where a donated function may be called from.
#[derive(PartialEq)]
enum Liveness {
    Dead,
    Livesafe,
}

struct Donation<'r, 'a> {
    r: &'r mut Recorder<'a>,
    donor: &'a Module,
    liveness: Liveness,
    /// The host's id for each of the donor's. `None` for what cannot be had.
    imported: FxHashMap<Id, Option<Id>>,
    depth: usize,
    /// How many more instructions may be copied.
    room: usize,
}

impl Donation<'_, '_> {
    /// The host's id for one of the donor's. A global is declared when it is first wanted.
    fn import(&mut self, id: Id) -> Option<Id> {
        if let Some(&known) = self.imported.get(&id) {
            return known;
        }
        let def = self
            .donor
            .def(id)
            .filter(|_| self.depth < DEEPEST_NESTING)?;
        self.imported.insert(id, None);
        self.depth += 1;
        let new = match self.donor.ty(id) {
            Some(ty) => self.import_type(id, ty),
            None => self.import_global(def),
        };
        self.depth -= 1;
        self.imported.insert(id, new);
        new
    }

    fn import_all(&mut self, ids: impl Iterator<Item = Id>) -> Option<Vec<Id>> {
        ids.map(|id| self.import(id)).collect()
    }

    fn import_type(&mut self, id: Id, ty: Type) -> Option<Id> {
        let ty = match ty {
            Type::Vector { component, count } => Type::Vector {
                component: self.import(component)?,
                count,
            },
            Type::Matrix { column, count } => Type::Matrix {
                column: self.import(column)?,
                count,
            },
            Type::Array { element, .. } | Type::RuntimeArray { element } => {
                let element = self.import(element)?;
                return self
                    .r
                    .array_type(element, self.donor.part_count(id).unwrap_or(SOME_LENGTH));
            }
            Type::Pointer { class, pointee } => {
                let class = if class == StorageClass::Function {
                    class
                } else {
                    StorageClass::Private
                };
                let pointee = self
                    .import(pointee)
                    .filter(|&it| is_plain(self.r.module(), it))?;
                Type::Pointer { class, pointee }
            }
            Type::Struct | Type::Function => {
                let members = self.import_all(self.donor.members(id))?;
                return if ty == Type::Struct {
                    self.r.struct_type(&members)
                } else {
                    self.r.signature(&members)
                };
            }
            other => other,
        };
        let imported = self.r.ty(ty)?;
        (!ty.is_scalar() || is_plain(self.r.module(), imported)).then_some(imported)
    }

    fn import_global(&mut self, def: &Instruction) -> Option<Id> {
        if def.op == Op::ExtInstImport {
            let mut sets = self.r.module().section(Section::Imports).iter();
            return sets
                .find(|set| set.operands == def.operands)
                .map(|set| set.id);
        }
        let ty = self.import(def.ty)?;
        match def.op {
            Op::Function => self.import_function(self.donor.function(def.id)?),
            Op::Variable => self.r.irrelevant_global(self.r.module().pointee(ty)?),
            Op::Constant | Op::SpecConstant => self.r.scalar(ty, &def.words().collect::<Vec<_>>()),
            Op::ConstantTrue | Op::SpecConstantTrue => self.r.boolean(true),
            Op::ConstantComposite => {
                let parts = self.import_all(def.ids())?;
                self.r.composite(ty, &parts)
            }
            _ => self.r.zero(ty),
        }
    }

    fn import_function(&mut self, function: &Function) -> Option<Id> {
        self.room = self
            .room
            .checked_sub(function.instructions().take(self.room + 1).count())?;
        // Labels and results can be used before they are defined, and only some results can be had.
        for inst in function
            .instructions()
            .skip(1)
            .filter(|inst| inst.id.is_some())
        {
            let is_possible = !inst.ty.is_some() || self.import(inst.ty).is_some();
            self.imported
                .insert(inst.id, is_possible.then(|| Id(self.r.fresh())));
        }
        let id = Id(self.r.fresh());
        let header = Function::header(
            self.import(function.def.ty)?,
            id,
            self.import(function.signature())?,
        );
        let params = function
            .params
            .iter()
            .map(|param| self.copy(param))
            .collect::<Option<_>>()?;
        let mut blocks = vec![];
        for block in function.blocks() {
            let body: Vec<_> = block
                .body
                .iter()
                .filter_map(|inst| self.translate(inst))
                .collect();
            blocks.push(Block::new(self.import(block.id())?, body));
        }
        let copy = Function::new(header, params, blocks);
        let mut message = TransformationAddFunction {
            instruction: copy.to_messages(),
            ..Default::default()
        };
        if self.liveness == Liveness::Livesafe {
            prepare_guards(self.r, &copy, &mut message)?;
        }
        self.r.propose(message).map(|()| id)
    }

    /// The instruction as the host can have it, if at all.
    fn translate(&mut self, inst: &Instruction) -> Option<Instruction> {
        // Memory operands and loop controls can need more than the host declares.
        let bare = |count| Instruction {
            operands: inst.operands.iter().copied().take(count).collect(),
            ..inst.clone()
        };
        let kept = match inst.op {
            Op::Variable => {
                let variable = self.copy(&bare(1))?;
                let zero = self.r.zero(self.r.module().pointee(variable.ty)?)?;
                return Some(variable.with_ids([zero]));
            }
            Op::Load => Some(bare(1)),
            Op::Store | Op::CopyMemory => Some(bare(2)),
            Op::LoopMerge => Some(bare(2).with_literals([0])),
            Op::FunctionCall | Op::SelectionMerge | Op::Return | Op::ReturnValue => {
                Some(inst.clone())
            }
            Op::Branch | Op::BranchConditional | Op::Switch => Some(inst.clone()),
            // A livesafe function has its indices clamped.
            op if op.is_access_chain() => Some(inst.clone()),
            // It runs on arbitrary values, and must not come to branch on an undefined one.
            _ if self.liveness == Liveness::Livesafe
                && hazards::has_limited_domain(self.donor, inst) =>
            {
                None
            }
            op if op.is_terminator() => Some(Instruction::effect(Op::Unreachable, [])),
            _ => is_portable(self.donor, inst).then(|| inst.clone()),
        };
        let translated = kept
            .and_then(|inst| self.copy(&inst))
            .or_else(|| self.zero_in_place_of(inst));
        if translated.is_none() {
            // What uses the result has to give way in turn.
            self.imported.insert(inst.id, None);
        }
        translated
    }

    fn zero_in_place_of(&mut self, inst: &Instruction) -> Option<Instruction> {
        let ty = self.import(inst.ty)?;
        Some(Instruction::value(
            Op::CopyObject,
            ty,
            self.import(inst.id)?,
            [self.r.zero(ty)?],
        ))
    }

    fn copy(&mut self, inst: &Instruction) -> Option<Instruction> {
        let mut optional = |id: Id| {
            if id.is_some() {
                self.import(id)
            } else {
                Some(id)
            }
        };
        let mut copy = Instruction {
            ty: optional(inst.ty)?,
            id: optional(inst.id)?,
            lines: None,
            ..inst.clone()
        };
        let mut operands = self.import_all(inst.ids())?.into_iter();
        copy.map_ids(|_| operands.next().unwrap_or_default());
        Some(copy)
    }
}

/// Whether any shader may hold the instruction, and run it on any operands.
fn is_portable(donor: &Module, inst: &Instruction) -> bool {
    if hazards::is_glsl_operation(donor, inst) {
        return !(Glsl::InterpolateAtCentroid as u32..=Glsl::InterpolateAtOffset as u32)
            .contains(&inst.word(1));
    }
    let is_special = matches!(inst.op, Op::Undef | Op::ArrayLength) || inst.op >= Op::CopyLogical;
    inst.op.is_pure() && !is_special && !hazards::may_trap(donor, inst)
}

/// Declares what limits the function's loops and clamps its indices, and names the ids for that.
fn prepare_guards(
    r: &mut Recorder,
    function: &Function,
    message: &mut TransformationAddFunction,
) -> Option<()> {
    message.is_livesafe = true;
    if r.module().ty(function.def.ty)? != Type::Void {
        message.kill_unreachable_return_value_id = r.zero(function.def.ty)?.0;
    }
    r.ty(Type::Bool)?;
    let uint = r.ty(UINT)?;
    r.pointer_type(StorageClass::Function, uint)
        .and(r.number(UINT, 0))
        .and(r.number(UINT, 1))?;
    message.loop_limit_constant_id = r.number(UINT, r.rng.between(1, MOST_ITERATIONS))?.0;
    message.loop_limiter_variable_id = r.fresh();

    let mut host = r.module().clone();
    host.add_function(function.clone());
    for header in function.blocks().filter(|block| block.is_loop_header()) {
        let phis = host.block(header.merge_block()?)?.phis().iter();
        let phi_id = phis
            .map(|phi| Some(r.zero(phi.ty)?.0))
            .collect::<Option<_>>()?;
        message.loop_limiter_info.push(LoopLimiterInfo {
            loop_header_id: header.id().0,
            load_id: r.fresh(),
            increment_id: r.fresh(),
            compare_id: r.fresh(),
            logical_op_id: r.fresh(),
            phi_id,
        });
    }
    for chain in function
        .instructions()
        .filter(|inst| inst.op.is_access_chain())
    {
        let mut ty = host.pointee(host.type_id_of(chain.id_at(0))?)?;
        for index in chain.ids().skip(1) {
            let (known, count) = (
                host.constant_bits(index).map(|bits| bits as u32),
                host.part_count(ty)?,
            );
            if known.is_none_or(|index| index >= count) {
                r.scalar(host.type_id_of(index)?, &[count.checked_sub(1)?])?;
            }
            ty = host
                .ty(ty)?
                .element()
                .or_else(|| host.part_type(ty, known?))?;
        }
        message
            .access_chain_clamping_info
            .push(AccessChainClampingInfo {
                access_chain_id: chain.id.0,
                compare_and_select_ids: chain.ids().skip(1).map(|_| r.fresh_pair()).collect(),
            });
    }
    Some(())
}
