//! Phrases that descriptions share.

use super::prelude::*;

/// "%1, %2, %3"
pub fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

/// "the OpStore at %12", or "OpStore number 2 from %12"
pub fn place(descriptor: &Option<proto::InstructionDescriptor>) -> String {
    let Some(it) = descriptor else {
        return "an unnamed instruction".into();
    };
    let (op, base) = (
        Op(it.target_instruction_opcode),
        Id(it.base_instruction_result_id),
    );
    match it.num_opcodes_to_ignore {
        0 => format!("the {op} at {base}"),
        skipped => format!("{op} number {} from {base}", u64::from(skipped) + 1),
    }
}

/// "%7 in the OpStore at %12"
pub fn use_of(descriptor: &Option<proto::IdUseDescriptor>) -> String {
    let Some(it) = descriptor else {
        return "an unnamed use".into();
    };
    format!(
        "{} in {}",
        Id(it.id_of_interest),
        place(&it.enclosing_instruction)
    )
}

/// "Private"
pub fn storage_class(number: u32) -> String {
    StorageClass::from_u32(number)
        .map_or_else(|| format!("class-{number}"), |class| format!("{class:?}"))
}
