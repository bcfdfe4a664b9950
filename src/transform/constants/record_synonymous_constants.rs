//! Notes that two constants have the same bits. The module does not change.

use rustc_hash::FxHashSet;

use crate::transform::prelude::*;

impl Transform for proto::TransformationRecordSynonymousConstants {
    type Plan = ();

    const ROLE: Role = Role::Declaration;

    fn check(&self, cx: &Context) -> Checked<()> {
        let ((first, _), (second, _)) =
            (cx.value(self.constant1_id)?, cx.value(self.constant2_id)?);
        require!(first.id != second.id, first.id, "is named twice");
        for id in [first.id, second.id] {
            require!(!cx.is_irrelevant(id), id, "is irrelevant");
        }
        require!(
            cx.module.equal_up_to_sign(first.ty, second.ty),
            "the types differ in more than sign"
        );
        require_equal(cx, first.id, second.id)
    }

    fn apply(&self, (): (), cx: &mut Context) {
        cx.add_synonym(Id(self.constant1_id), Id(self.constant2_id));
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.constant1_id, self.constant2_id])
    }

    fn describe(&self) -> String {
        format!(
            "note that the constants {} and {} are equal",
            Id(self.constant1_id),
            Id(self.constant2_id)
        )
    }
}

enum Value<'m> {
    /// Zero in every part.
    Null,
    Scalar(u64),
    Composite(&'m Instruction),
}

fn value(cx: &Context, id: Id) -> Checked<Value<'_>> {
    let (def, ty) = cx.value(id)?;
    match def.op {
        Op::ConstantNull => Some(Value::Null),
        Op::ConstantFalse | Op::ConstantTrue => {
            Some(Value::Scalar((def.op == Op::ConstantTrue).into()))
        }
        Op::ConstantComposite
        | Op::SpecConstantComposite
        | Op::ConstantCompositeReplicateEXT
        | Op::SpecConstantCompositeReplicateEXT => {
            ty.is_composite().then_some(Value::Composite(def))
        }
        _ => cx.module.constant_bits(id).map(Value::Scalar),
    }
    .or_blame(id, "is not a constant of known value")
}

/// Compares constants of the same shape. Parts may be shared, so each pair is visited once.
fn require_equal(cx: &Context, first: Id, second: Id) -> Checked<()> {
    let (mut pending, mut seen) = (vec![(first, second)], FxHashSet::default());
    while let Some((first, second)) = pending.pop() {
        if !seen.insert((first, second)) {
            continue;
        }
        match (value(cx, first)?, value(cx, second)?) {
            (Value::Composite(a), Value::Composite(b)) => {
                // A replicated composite lists its one part once.
                let count = a.operands.len().max(b.operands.len());
                pending.extend(a.ids().cycle().zip(b.ids().cycle()).take(count));
            }
            (Value::Composite(a), Value::Null) => {
                pending.extend(a.ids().map(|part| (part, second)))
            }
            (Value::Null, Value::Composite(b)) => pending.extend(b.ids().map(|part| (first, part))),
            (Value::Scalar(a), Value::Scalar(b)) if a == b => {}
            (Value::Null | Value::Scalar(0), Value::Null | Value::Scalar(0)) => {}
            _ => return Err(Refusal::new("the constants differ in value")),
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationRecordSynonymousConstants as Record;
    use crate::transform::testing::*;

    fn case() -> Case {
        Case::new(
            "
            %null = OpConstantNull %int
            %null_bool = OpConstantNull %bool
            %null_vector = OpConstantNull %ivec2
            %minus_zero = OpConstant %float -0.0
            %zeros = OpConstantComposite %uvec2 %uint_0 %uint_0
            %signed = OpConstantComposite %ivec2 %null %int_1
            %unsigned = OpConstantComposite %uvec2 %uint_0 %uint_1
            %tunable = OpSpecConstant %int 1
            %unknown = OpUndef %int
            %partial = OpConstantComposite %ivec2 %null %unknown
            %partial_too = OpConstantComposite %ivec2 %null %unknown
            ; %true %false %float_0
            ",
        )
    }

    fn record(first: &str, second: &str) -> Record {
        Record {
            constant1_id: id(first),
            constant2_id: id(second),
        }
    }

    #[test]
    fn sign_and_spelling_do_not_matter() {
        let case = case();
        for (a, b) in [
            ("int_1", "uint_1"),
            ("false", "null_bool"),
            ("zeros", "null_vector"),
            ("signed", "unsigned"),
        ] {
            for message in [record(a, b), record(b, a)] {
                assert!(case.applies(message).facts.are_synonyms(named(a), named(b)));
            }
        }
    }

    #[test]
    fn every_bit_must_be_known_and_equal() {
        let case = case();
        case.refuses(record("true", "null_bool"), "differ in value");
        case.refuses(record("float_0", "minus_zero"), "differ in value");
        case.refuses(record("null_vector", "signed"), "differ in value");
        case.refuses(record("null", "float_0"), "differ in more than sign");
        case.refuses(
            record("int_1", "tunable"),
            "%tunable is not a constant of known value",
        );
        case.refuses(
            record("partial", "partial_too"),
            "%unknown is not a constant of known value",
        );
    }

    #[test]
    fn needs_two_relevant_constants() {
        case().refuses(record("int_1", "int_1"), "%int_1 is named twice");
        case()
            .irrelevant("uint_1")
            .refuses(record("int_1", "uint_1"), "%uint_1 is irrelevant");
    }
}
