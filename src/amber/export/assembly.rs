//! A module as the text of a `SHADER` command.

use crate::amber::syntax::Node;
use crate::spirv::{Instruction, Module, Names, Naming, Op, Operand, Readable};

pub struct ShaderText {
    /// What follows the shader's name: its format, and its `TARGET_ENV`.
    pub format: String,
    pub text: String,
}

impl ShaderText {
    /// Amber's assembler numbers ids anew, so each must be written as an id. A module in which we
    /// cannot tell ids from other words is written in hexadecimal.
    pub fn of(module: &Module) -> ShaderText {
        if module.instructions().any(hides_ids) {
            let bytes = module.to_bytes();
            let row =
                |row: &[u8]| Vec::from_iter(row.iter().map(|it| format!("{it:02x}"))).join(" ");
            return ShaderText {
                format: "SPIRV-HEX".into(),
                text: Vec::from_iter(bytes.chunks(32).map(row)).join("\n"),
            };
        }
        let mut lines = module.assembly().instructions;
        let mut rest = lines.iter_mut();
        module.for_each_written(|inst| {
            if let Some(line) = rest.next().filter(|it| it.trim_start().starts_with('!')) {
                *line = format!("{} ; {:?}", raw_with_ids(inst), inst.op);
            }
        });
        let indent = |line: &String| line.len() - line.trim_start().len();
        let margin = lines.iter().map(indent).min().unwrap_or(0);
        let text = Vec::from_iter(lines.iter().map(|line| &line[margin..])).join("\n");
        let (major, minor) = module.version();
        ShaderText {
            format: format!("SPIRV-ASM TARGET_ENV spv{major}.{minor}"),
            // To Amber an END anywhere ends the text. It can only be in a string or a comment, where
            // the assembler passes over a backslash.
            text: text.replace("END", "E\\ND"),
        }
    }

    /// With friendly names and nesting, where nothing in it needs more care.
    pub fn readable(module: &Module) -> ShaderText {
        let plain = ShaderText::of(module);
        let assembly = Readable::new(module).assembly(&Names::of([module]), Naming::Anew);
        let needs_care = |line: &String| line.trim_start().starts_with('!') || line.contains("END");
        if module.instructions().any(hides_ids) || assembly.instructions.iter().any(needs_care) {
            return plain;
        }
        ShaderText {
            text: assembly.instructions.join("\n"),
            ..plain
        }
    }

    /// The `SHADER` command with this text, and the stage and the name that `command` has.
    pub fn in_place_of(&self, command: &Node) -> Node {
        let head = &command.head;
        Node::with_text(
            head.splice(3..head.tokens().len(), &self.format),
            &self.text,
        )
    }
}

fn hides_ids(inst: &Instruction) -> bool {
    let takes_literals =
        |set: String| set.contains("DebugInfo") && !set.starts_with("NonSemantic.");
    let is_import = inst.op == Op::ExtInstImport;
    inst.op.known().is_none() || is_import && takes_literals(inst.string(0))
}

fn raw_with_ids(inst: &Instruction) -> String {
    let mut words = vec![];
    inst.encode(&mut words);
    let results = [inst.ty, inst.id].into_iter().filter(|id| id.is_some());
    let operands = results
        .map(Operand::Id)
        .chain(inst.operands.iter().copied());
    operands.fold(format!("!{:#x}", words[0]), |text, operand| match operand {
        Operand::Id(id) => format!("{text} {id}"),
        Operand::Literal(word) => format!("{text} !{word:#x}"),
    })
}
