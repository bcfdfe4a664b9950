//! What must hold for any operands, any variant and any damage.

use proptest::prelude::*;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use spirv::GlslStd450Op as Glsl;

use super::*;
use crate::fuzzing::{check_interpreter, damage_shader};
use crate::interpreter::interval::{Interval, Precision};
use crate::interpreter::operations::{Compute, Operation, table};
use crate::interpreter::registers::{Register, Registers};
use crate::interpreter::value::{Origin, Value, Width};
use crate::recording::Recording;
use crate::spirv::Op;

const FIXTURES: [&str; 6] = [
    "algebra-opt",
    "bits-v15",
    "histogram-v16",
    "skin-opt",
    "texture-opt",
    "wide-opt",
];

fn fixture(name: &str, extension: &str) -> String {
    format!(
        "{}/tests/fixtures/{name}.{extension}",
        env!("CARGO_MANIFEST_DIR")
    )
}

/// The result in lane 0, where the lanes after it have the `others` as their operands.
fn apply(operation: Operation, width: Width, operands: [Value; 4], others: &[[Value; 4]]) -> Value {
    let mut registers = Registers::new(&[&operands[..], &[Value::ZERO]].concat());
    for (lane, values) in (1..).zip(others) {
        (0..)
            .zip(values)
            .for_each(|(at, &value)| registers.set(Register(at), lane, value));
    }
    let step = Compute {
        operation,
        result: Register(4),
        operands: [0, 1, 2, 3].map(Register),
        width,
        result_width: width,
        precision: Precision::of(width),
    };
    step.run(&mut registers, (2 << others.len()) - 1, Origin(1));
    registers.get(step.result, 0)
}

fn float() -> impl Strategy<Value = f32> {
    prop_oneof![
        -4f32..4.0,
        (-8..8).prop_map(|it| it as f32 / 2.0),
        any::<f32>()
    ]
}

fn value() -> impl Strategy<Value = Value> {
    prop_oneof![
        any::<u64>().prop_map(Value::Exact),
        (0..70u64).prop_map(Value::Exact),
        float().prop_map(Value::single),
        (float(), float()).prop_map(|(a, b)| Value::Range(a.min(b), a.max(b))),
        Just(Value::vague(Rule::Undef, Origin(2))),
    ]
}

/// An operation, and one way in which a device may carry it out.
type Device = (Operation, fn(f32, f32, f32) -> f32);

fn devices() -> Vec<Device> {
    let (core, glsl) = (|op| table::core(op).unwrap(), |op| table::glsl(op).unwrap());
    vec![
        (core(Op::FAdd), |a, b, _| a + b),
        (core(Op::FMul), |a, b, _| a * b),
        (core(Op::FDiv), |a, b, _| a / b),
        (core(Op::FDiv), |a, b, _| a * b.recip()),
        (core(Op::FMod), |a, b, _| a - b * (a / b).floor()),
        (core(Op::FRem), |a, b, _| a % b),
        (table::SUM_OF_3, |a, b, c| a + (b + c)),
        (table::SUM_OF_3, |a, b, c| (a + c) + b),
        (glsl(Glsl::Fma), f32::mul_add),
        (glsl(Glsl::Fma), |a, b, c| a * b + c),
        (glsl(Glsl::FMix), |x, y, a| x + (y - x) * a),
        (glsl(Glsl::FMix), |x, y, a| x * (1.0 - a) + y * a),
        (glsl(Glsl::SmoothStep), |from, to, x| {
            let t = ((x - from) / (to - from)).clamp(0.0, 1.0);
            t * t * (3.0 - 2.0 * t)
        }),
        (glsl(Glsl::Fract), |x, _, _| x - x.floor()),
        (glsl(Glsl::Round), |x, _, _| x.round_ties_even()),
        (glsl(Glsl::Pow), |x, y, _| x.powf(y)),
        (glsl(Glsl::Pow), |x, y, _| (y * x.log2()).exp2()),
        (glsl(Glsl::Exp), |x, _, _| x.exp()),
        (glsl(Glsl::Log), |x, _, _| x.ln()),
        (glsl(Glsl::Sqrt), |x, _, _| x.sqrt()),
        (glsl(Glsl::InverseSqrt), |x, _, _| x.sqrt().recip()),
        (glsl(Glsl::Sin), |x, _, _| x.sin()),
        (glsl(Glsl::Cos), |x, _, _| x.cos()),
        (glsl(Glsl::Tan), |x, _, _| x.tan()),
        (glsl(Glsl::Asin), |x, _, _| x.asin()),
        (glsl(Glsl::Acos), |x, _, _| x.acos()),
        (glsl(Glsl::Atan2), |y, x, _| y.atan2(x)),
        (glsl(Glsl::Sinh), |x, _, _| x.sinh()),
        (glsl(Glsl::Tanh), |x, _, _| x.tanh()),
        (glsl(Glsl::Asinh), |x, _, _| x.asinh()),
        (glsl(Glsl::Acosh), |x, _, _| x.acosh()),
        (glsl(Glsl::Atanh), |x, _, _| {
            0.5 * ((1.0 + x) / (1.0 - x)).ln()
        }),
    ]
}

proptest! {
    #![proptest_config(crate::seeded(1000))]

    #[test]
    fn a_range_holds_what_a_device_computes(
        numbers in [float(), float(), float()],
        spreads in prop::array::uniform3(prop_oneof![Just([0f32; 2]), [0f32..0.01, 0f32..0.01]]),
    ) {
        let operand = |at: usize| match spreads[at] {
            [0.0, 0.0] => Value::single(numbers[at]),
            [below, above] => Value::Range(numbers[at] - below, numbers[at] + above),
        };
        for (number, (operation, device)) in devices().into_iter().enumerate() {
            let result = apply(operation, Width::WORD, [operand(0), operand(1), operand(2), Value::ZERO], &[]);
            if let Ok(range) = Interval::of(result, Width::WORD) {
                let got = device(numbers[0], numbers[1], numbers[2]);
                prop_assert!(range.contains(got.into()), "device {number} gives {got:e}, outside {range:?}");
            }
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn a_lane_does_not_depend_on_its_neighbours(
        operands in prop::array::uniform4(value()),
        others in prop::collection::vec(prop::array::uniform4(value()), 1..3),
        width in prop::sample::select(vec![Width::HALF, Width::WORD, Width::LONG]),
    ) {
        let cut = |values: [Value; 4]| values.map(|it| it.bits(Origin(0)).map_or(it, |bits| Value::Exact(bits & width.ones())));
        let (operands, others) = (cut(operands), Vec::from_iter(others.into_iter().map(cut)));
        let core = (0..256).filter_map(|it| table::core(Op(it)));
        for operation in core.chain((0..100).filter_map(Glsl::from_u32).filter_map(table::glsl)) {
            prop_assert_eq!(apply(operation, width, operands, &[]), apply(operation, width, operands, &others));
        }
    }

    #[test]
    fn no_damage_makes_it_panic(name in prop::sample::select(&FIXTURES[..]), seed: u64) {
        let module = Module::from_bytes(&std::fs::read(fixture(name, "spv_orig")).unwrap()).unwrap();
        check_interpreter(&damage_shader(&module, &mut ChaCha8Rng::seed_from_u64(seed)));
    }
}

#[test]
fn a_type_too_large_to_hold_is_refused() {
    let globals = "
        %empty = OpTypeStruct
        %row = OpTypeArray %empty %uint(2000000000)
        %table = OpTypeArray %row %uint(2000000000)
        %nothing = OpConstantNull %table";
    let error = run(&compute(1, "", globals, ""), &Options::default())
        .err()
        .unwrap();
    assert!(
        error.to_string().contains("so large a shader or variable"),
        "{error}"
    );
}

#[test]
fn a_variant_computes_what_its_original_does() {
    let mut compared = 0;
    for name in FIXTURES {
        let original = fixture(name, "spv_orig");
        let recording = Recording::open(
            fixture(name, "transformations"),
            Some(original.as_ref()),
            None,
        )
        .unwrap();
        let [original, variant] =
            [recording.original().to_vec(), recording.replay()].map(|bytes| {
                let setup = Setup {
                    size: Size {
                        width: 4,
                        height: 4,
                    },
                    facts: (*recording.facts).clone(),
                    ..Setup::default()
                };
                run(
                    &generate(Module::from_bytes(&bytes).unwrap(), &setup)
                        .unwrap()
                        .workload,
                    &Options::default(),
                )
            });
        if let Ok(original) = original {
            assert_eq!(original.compare(&variant.unwrap()), [], "{name}");
            compared += usize::from(original.doubt().is_none());
        }
    }
    assert!(compared >= 2, "only {compared} are well defined");
}
