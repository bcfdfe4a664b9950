//! Building a shader with one block of code.

use rustc_hash::FxHashMap;
use spirv::{AddressingModel, BuiltIn, GlslStd450Op, MemoryModel};

use super::blocks::part_count;
use super::companion::Modes;
use crate::pipeline::{Encoding, Number, PipelineError, Shader, Stage};
use crate::spirv::{
    Block, Capability, Decoration, Function, Id, Instruction, Module, Op, Section, StorageClass,
    Type,
};

const FLOAT: Number = Number::FLOAT;
const UINT: Number = Number::UINT;
/// The oldest version that has task, mesh and ray tracing shaders.
const SPIRV_1_4: u32 = 0x1_0400;

/// The capabilities that the types of inputs and outputs may call for.
const TYPE_CAPABILITIES: [Capability; 6] = [
    Capability::Int8,
    Capability::Float16,
    Capability::Float64,
    Capability::Int16,
    Capability::Int64,
    Capability::StorageInputOutput16,
];

/// Builds a shader that goes with `partner` in a pipeline.
pub struct Builder<'m> {
    partner: &'m Module,
    stage: Stage,
    module: Module,
    /// Our copies of the partner's types.
    copies: FxHashMap<Id, Id>,
    interface: Vec<Id>,
    body: Vec<Instruction>,
    glsl: Id,
}

impl<'m> Builder<'m> {
    pub fn new(partner: &'m Module, stage: Stage) -> Self {
        let mut module = Module::empty();
        let for_types = TYPE_CAPABILITIES.into_iter();
        let for_types = for_types.filter(|&it| partner.has_capability(it));
        let for_stage = match stage {
            Stage::TessellationControl | Stage::TessellationEvaluation => {
                Some(Capability::Tessellation)
            }
            Stage::Task | Stage::Mesh => Some(Capability::MeshShadingEXT),
            Stage::RayGeneration => Some(Capability::RayTracingKHR),
            // It may read what a mesh shader writes for each primitive.
            _ => Some(Capability::MeshShadingEXT)
                .filter(|&it| stage == Stage::Fragment && partner.has_capability(it)),
        };
        for capability in for_types.chain([Capability::Shader]).chain(for_stage) {
            let declaration = Instruction::effect(Op::Capability, []);
            module.add(
                Section::Capabilities,
                declaration.with_literals([capability as u32]),
            );
            let extension = match capability {
                Capability::StorageInputOutput16 => "SPV_KHR_16bit_storage",
                Capability::MeshShadingEXT => "SPV_EXT_mesh_shader",
                Capability::RayTracingKHR => "SPV_KHR_ray_tracing",
                _ => continue,
            };
            let declaration = Instruction::effect(Op::Extension, []);
            module.add(
                Section::Extensions,
                declaration.with_literals(string(extension.as_bytes())),
            );
        }
        let glsl = Id(module.bound());
        module.add(
            Section::Imports,
            Instruction::declaration(Op::ExtInstImport, glsl, [])
                .with_literals(string(b"GLSL.std.450")),
        );
        let model = [AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32];
        module.add(
            Section::MemoryModel,
            Instruction::effect(Op::MemoryModel, []).with_literals(model),
        );
        Builder {
            partner,
            stage,
            module,
            copies: FxHashMap::default(),
            interface: vec![],
            body: vec![],
            glsl,
        }
    }

    fn fresh(&mut self) -> Id {
        let id = Id(self.module.bound());
        self.module.reserve(id);
        id
    }

    /// The id of a type or a constant, which is declared if it is new. Each struct is new.
    fn declare(&mut self, mut inst: Instruction) -> Id {
        let is_same =
            |it: &&Instruction| (it.op, it.ty, &it.operands) == (inst.op, inst.ty, &inst.operands);
        if let Some(known) = self
            .module
            .globals()
            .iter()
            .find(is_same)
            .filter(|it| it.op != Op::TypeStruct)
        {
            return known.id;
        }
        let id = self.fresh();
        inst.id = id;
        self.module.add_global(inst);
        id
    }

    pub fn scalar(&mut self, number: Number) -> Id {
        let width = 8 * number.bytes as u32;
        self.declare(match number.encoding {
            Encoding::Float => Instruction::effect(Op::TypeFloat, []).with_literals([width]),
            encoding => Instruction::effect(Op::TypeInt, [])
                .with_literals([width, (encoding == Encoding::Signed).into()]),
        })
    }

    pub fn vector(&mut self, number: Number, lanes: u32) -> Id {
        let scalar = self.scalar(number);
        self.declare(Instruction::effect(Op::TypeVector, [scalar]).with_literals([lanes]))
    }

    pub fn vec4(&mut self) -> Id {
        self.vector(FLOAT, 4)
    }

    /// An array of `element` if there is a `length`, or else `element` itself.
    pub fn array_if(&mut self, length: Option<u32>, element: Id) -> Id {
        length.map_or(element, |length| {
            let length = self.uint(length);
            self.declare(Instruction::effect(Op::TypeArray, [element, length]))
        })
    }

    fn pointer(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.declare(
            Instruction::effect(Op::TypePointer, [])
                .with_literals([class as u32])
                .with_ids([pointee]),
        )
    }

    pub fn uint(&mut self, value: u32) -> Id {
        let ty = self.scalar(UINT);
        self.declare(Instruction::value(Op::Constant, ty, Id::NONE, []).with_literals([value]))
    }

    pub fn float(&mut self, value: f64) -> Id {
        let ty = self.scalar(FLOAT);
        self.declare(
            Instruction::value(Op::Constant, ty, Id::NONE, [])
                .with_literals([(value as f32).to_bits()]),
        )
    }

    /// Our copy of one of the partner's types of inputs or outputs.
    pub fn copy_type(&mut self, ty: Id) -> Result<Id, PipelineError> {
        let partner = self.partner;
        for nested in partner.nested_types(ty) {
            let Some(def) = partner
                .def(nested)
                .filter(|_| !self.copies.contains_key(&nested))
            else {
                continue;
            };
            let mut copy = Instruction {
                lines: None,
                ..def.clone()
            };
            copy.map_ids(|part| self.copies.get(&part).copied().unwrap_or_default());
            if let Some(Type::Array { .. }) = partner.ty(nested) {
                copy.set_id(1, self.uint(part_count(partner, nested)?));
            }
            let copy = self.declare(copy);
            self.copies.insert(nested, copy);
            self.copy_placement(nested, copy);
        }
        Ok(self.copies.get(&ty).copied().unwrap_or_default())
    }

    /// Copies the decorations by which the inputs of one stage find the outputs of another.
    pub fn copy_placement(&mut self, from: Id, to: Id) {
        let placing = [
            Decoration::Location,
            Decoration::Component,
            Decoration::Block,
            Decoration::Patch,
            Decoration::PerPrimitiveEXT,
        ]
        .map(|it| it as u32);
        for inst in self.partner.decorations(from) {
            if placing.contains(&inst.word(if inst.op == Op::MemberDecorate { 2 } else { 1 })) {
                let mut copy = Instruction {
                    lines: None,
                    ..inst.clone()
                };
                copy.set_id(0, to);
                self.module.add(Section::Annotations, copy);
            }
        }
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration, value: Option<u32>) {
        let inst = Instruction::effect(Op::Decorate, [id])
            .with_literals([decoration as u32])
            .with_literals(value);
        self.module.add(Section::Annotations, inst);
    }

    pub fn built_in(&mut self, variable: Id, built_in: BuiltIn) {
        self.decorate(variable, Decoration::BuiltIn, Some(built_in as u32));
    }

    /// A variable of the entry point's interface.
    pub fn variable(&mut self, class: StorageClass, ty: Id) -> Id {
        let (pointer, id) = (self.pointer(class, ty), self.fresh());
        self.module.add_global_variable(pointer, id, class, None);
        self.interface.push(id);
        id
    }

    /// A pointer to a scalar in a variable, or in one `element` of it.
    pub fn access(
        &mut self,
        class: StorageClass,
        variable: Id,
        element: Option<Id>,
        path: &[u32],
        number: Number,
    ) -> Id {
        let scalar = self.scalar(number);
        let path: Vec<Id> = path.iter().map(|&index| self.uint(index)).collect();
        self.chain(class, variable, element.into_iter().chain(path), scalar)
    }

    /// A pointer to the part of a variable that the indices lead to, which is of the type `part`.
    pub fn chain(
        &mut self,
        class: StorageClass,
        variable: Id,
        indices: impl IntoIterator<Item = Id>,
        part: Id,
    ) -> Id {
        let operands: Vec<Id> = [variable].into_iter().chain(indices).collect();
        let pointer = self.pointer(class, part);
        match operands[..] {
            [whole] => whole,
            _ => self.emit(Op::AccessChain, pointer, &operands),
        }
    }

    /// An instruction with no result.
    pub fn effect(&mut self, op: Op, operands: &[Id]) {
        self.body
            .push(Instruction::effect(op, operands.iter().copied()));
    }

    pub fn emit(&mut self, op: Op, ty: Id, operands: &[Id]) -> Id {
        let id = self.fresh();
        self.body
            .push(Instruction::value(op, ty, id, operands.iter().copied()));
        id
    }

    /// An instruction whose result is a scalar.
    pub fn compute(&mut self, op: Op, number: Number, operands: &[Id]) -> Id {
        let ty = self.scalar(number);
        self.emit(op, ty, operands)
    }

    /// `value * scale + offset`
    pub fn affine(&mut self, value: Id, scale: f64, offset: f64) -> Id {
        let (scale, offset) = (self.float(scale), self.float(offset));
        let scaled = self.compute(Op::FMul, FLOAT, &[value, scale]);
        self.compute(Op::FAdd, FLOAT, &[scaled, offset])
    }

    pub fn sine(&mut self, angle: Id) -> Id {
        let (float, id) = (self.scalar(FLOAT), self.fresh());
        let call = Instruction::value(Op::ExtInst, float, id, [self.glsl]);
        self.body.push(
            call.with_literals([GlslStd450Op::Sin as u32])
                .with_ids([angle]),
        );
        id
    }

    /// From a float to a float, or from an integer to an integer.
    pub fn convert(&mut self, value: Id, from: Number, to: Number) -> Id {
        let op = match to.encoding {
            _ if from == to => return value,
            _ if from.bytes == to.bytes => Op::Bitcast,
            Encoding::Float => Op::FConvert,
            Encoding::Signed => Op::SConvert,
            _ => Op::UConvert,
        };
        self.compute(op, to, &[value])
    }

    pub fn store(&mut self, pointer: Id, value: Id) {
        self.effect(Op::Store, &[pointer, value]);
    }

    pub fn finish(mut self, modes: Modes) -> Shader {
        let void = self.declare(Instruction::effect(Op::TypeVoid, []));
        let signature = self.declare(Instruction::effect(Op::TypeFunction, [void]));
        let (function, label) = (self.fresh(), self.fresh());
        let Builder {
            stage,
            mut module,
            interface,
            mut body,
            ..
        } = self;
        if !body.last().is_some_and(|last| last.op.is_terminator()) {
            body.push(Instruction::effect(Op::Return, []));
        }
        module.add_function(Function::new(
            Function::header(void, function, signature),
            vec![],
            [Block::new(label, body)],
        ));
        let entry = Instruction::effect(Op::EntryPoint, [])
            .with_literals([stage.model() as u32])
            .with_ids([function]);
        module.add(
            Section::EntryPoints,
            entry.with_literals(string(b"main")).with_ids(interface),
        );
        for (mode, operands) in modes {
            let mode =
                Instruction::effect(Op::ExecutionMode, [function]).with_literals([mode as u32]);
            module.add(Section::ExecutionModes, mode.with_literals(operands));
        }
        if !module.has_capability(Capability::MeshShadingEXT) && stage.is_graphics() {
            return Shader::new(Shader::COMPANION, stage, module);
        }
        let mut words = module.to_words();
        words[1] = SPIRV_1_4;
        let module = Module::from_words(&words).expect("only the version has changed");
        Shader::new(Shader::COMPANION, stage, module)
    }
}

fn string(text: &[u8]) -> impl Iterator<Item = u32> {
    let byte = |at: usize| text.get(at).copied().unwrap_or(0);
    (0..=text.len() / 4)
        .map(move |word| u32::from_le_bytes([0, 1, 2, 3].map(|at| byte(4 * word + at))))
}
