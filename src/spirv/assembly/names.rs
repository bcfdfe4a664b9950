//! Friendly names for ids, such as `%v4float` and `%int_1`. They are those that spirv-dis gives.

use rspirv::grammar::OperandKind;
use rustc_hash::FxHashMap;

use crate::spirv::grammar::Slot;
use crate::spirv::{Decoration, Id, Instruction, Module, Op, enumerants};

/// A type's name holds the names of its parts, so it could grow without bound.
const LONGEST: usize = 64;

#[derive(Default)]
pub struct Names {
    by_id: FxHashMap<Id, String>,
    /// Each name in use, with the next suffix to try for another id that wants it.
    suffixes: FxHashMap<String, usize>,
}

impl Names {
    /// For variants of one module, in all of which an id then has the same name.
    pub fn of<'m>(modules: impl IntoIterator<Item = &'m Module>) -> Names {
        let mut names = Names::default();
        for module in modules {
            for inst in module.instructions() {
                let target = match inst.op {
                    Op::Name | Op::Decorate => inst.id_at(0),
                    Op::Function => break,
                    _ => inst.id,
                };
                if target.is_some()
                    && names.get(target).is_none()
                    && let Some(name) = names.suggest(module, inst)
                {
                    names.insert(target, &name);
                }
            }
        }
        names
    }

    /// Without the `%`.
    pub fn get(&self, id: Id) -> Option<&str> {
        self.by_id.get(&id).map(String::as_str)
    }

    fn insert(&mut self, id: Id, wanted: &str) {
        if wanted.is_empty() || wanted.len() > LONGEST {
            return;
        }
        // An assembler would take a name that starts with a digit for a number.
        let guard = wanted.starts_with(|c: char| c.is_ascii_digit());
        let plain = wanted.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let stem = if guard { format!("_{plain}") } else { plain };
        let mut name = stem.clone();
        while self.suffixes.contains_key(&name) {
            let suffix = self.suffixes.entry(stem.clone()).or_default();
            name = format!("{stem}_{suffix}");
            *suffix += 1;
        }
        self.suffixes.insert(name.clone(), 0);
        self.by_id.insert(id, name);
    }

    fn suggest(&self, module: &Module, inst: &Instruction) -> Option<String> {
        let name = |id: Id| self.get(id).map_or_else(|| id.0.to_string(), str::to_owned);
        let part = |index| name(inst.id_at(index));
        let class = || enumerants::name(OperandKind::StorageClass, inst.word(0));
        Some(match inst.op {
            Op::Name => inst.string(1),
            Op::Decorate if inst.word(1) == Decoration::BuiltIn as u32 => built_in(inst.word(2))?,
            Op::TypeVoid => "void".into(),
            Op::TypeBool => "bool".into(),
            Op::TypeInt => integer(inst.word(0), inst.word(1)),
            // A second operand names an encoding other than IEEE 754.
            Op::TypeFloat => match (inst.word(0), inst.operands.len()) {
                (16, 1) => "half".into(),
                (32, 1) => "float".into(),
                (64, 1) => "double".into(),
                (width, _) => format!("fp{width}"),
            },
            Op::TypeVector => format!("v{}{}", inst.word(1), part(0)),
            Op::TypeMatrix => format!("mat{}{}", inst.word(1), part(0)),
            Op::TypeArray => format!("_arr_{}_{}", part(0), part(1)),
            Op::TypeRuntimeArray => format!("_runtimearr_{}", part(0)),
            Op::TypePointer => format!("_ptr_{}_{}", class()?, part(1)),
            Op::TypeUntypedPointerKHR => format!("_ptr_{}", class()?),
            Op::TypeStruct => format!("_struct_{}", inst.id.0),
            Op::ConstantTrue => "true".into(),
            Op::ConstantFalse => "false".into(),
            Op::Constant => format!("{}_{}", name(inst.ty), value(module, inst)?),
            _ => return None,
        })
    }
}

fn integer(width: u32, signedness: u32) -> String {
    let unsigned = if signedness == 0 { "u" } else { "" };
    match width {
        8 => format!("{unsigned}char"),
        16 => format!("{unsigned}short"),
        32 => format!("{unsigned}int"),
        64 => format!("{unsigned}long"),
        _ if signedness == 0 => format!("u{width}"),
        _ => format!("i{width}"),
    }
}

/// With `n` for a minus sign.
fn value(module: &Module, constant: &Instruction) -> Option<String> {
    let words = Vec::from_iter(constant.words());
    words.first()?;
    let exact = module.spell(constant, Slot::Constant, &words);
    let text = exact.or_else(|| Some(format!("{:?}", module.float_value(constant)?)))?;
    Some(text.strip_suffix(".0").unwrap_or(&text).replace('-', "n"))
}

/// As GLSL spells it.
fn built_in(number: u32) -> Option<String> {
    let name = enumerants::name(OperandKind::BuiltIn, number)?.replace("Workgroup", "WorkGroup");
    Some(match name.strip_suffix("Id") {
        Some(stem) => format!("gl_{stem}ID"),
        None => format!("gl_{name}"),
    })
}
