//! Changes to a whole module at once.

use super::{Block, Function, Instruction, Module, Section};

impl Section {
    pub const ALL: [Section; 11] = [
        Section::Capabilities,
        Section::Extensions,
        Section::Imports,
        Section::MemoryModel,
        Section::EntryPoints,
        Section::ExecutionModes,
        Section::Sources,
        Section::Names,
        Section::Processes,
        Section::Annotations,
        Section::Globals,
    ];
}

impl Module {
    /// A copy with each instruction passed through `keep`, which may change it. A function goes with
    /// its `OpFunction` and a block with its label. The id bound is the least that covers the copy.
    pub fn rewrite(&self, mut keep: impl FnMut(&mut Instruction) -> bool) -> Module {
        let Module {
            version,
            generator,
            false_bound,
            schema,
            reading,
            ..
        } = *self;
        let mut copy = Module {
            version,
            generator,
            false_bound,
            schema,
            reading,
            bound: 1,
            ..Module::default()
        };
        let mut pass = |all: &[Instruction]| -> Vec<Instruction> {
            all.iter()
                .cloned()
                .filter_map(|mut inst| keep(&mut inst).then_some(inst))
                .collect()
        };
        for section in Section::ALL {
            let kept = pass(self.section(section));
            copy.edit_section(section, |all| *all = kept);
        }
        for function in self.functions() {
            let Some(def) = pass(std::slice::from_ref(&function.def)).pop() else {
                continue;
            };
            let params = pass(&function.params);
            let blocks = function.blocks().filter_map(|block| {
                let label = pass(std::slice::from_ref(&block.label)).pop()?;
                Some(Block {
                    label,
                    body: pass(&block.body),
                })
            });
            let mut kept = Function::new(def, params, blocks);
            kept.end = pass(&function.end);
            kept.end.iter().for_each(|inst| copy.reserve(inst.id));
            copy.add_function(kept);
        }
        copy.last_lines = pass(&self.last_lines);
        let attached = copy
            .instructions()
            .flat_map(Instruction::attached)
            .chain(&copy.last_lines);
        let highest = attached.map(|inst| inst.id).max();
        copy.reserve(highest.unwrap_or_default());
        copy
    }
}
