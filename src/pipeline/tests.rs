use std::path::Path;

use super::*;
use crate::spirv::Module;
use crate::spirv::assemble::assemble;

fn format(name: &str) -> Format {
    Format::from_name(name).unwrap()
}

#[test]
fn formats_have_the_numbers_and_sizes_that_vulkan_gives_them() {
    for (name, number, bytes) in [
        ("R4G4_UNORM_PACK8", 1, 1),
        ("A1R5G5B5_UNORM_PACK16", 8, 2),
        ("B8G8R8_SRGB", 36, 3),
        ("A2B10G10R10_UNORM_PACK32", 64, 4),
        ("R16G16_SFLOAT", 83, 4),
        ("R64G64B64A64_SFLOAT", 121, 32),
        ("X8_D24_UNORM_PACK32", 125, 4),
        ("D24_UNORM_S8_UINT", 129, 5),
        ("D32_SFLOAT_S8_UINT", 130, 5),
    ] {
        assert_eq!(
            (format(name).vulkan_number(), format(name).texel_bytes()),
            (number, bytes),
            "{name}"
        );
    }
    let constants = [
        Format::R8G8B8A8_UNORM,
        Format::B8G8R8A8_UNORM,
        Format::R32G32_SFLOAT,
        Format::D16_UNORM,
        Format::D32_SFLOAT,
    ];
    assert_eq!(
        constants.map(Format::name).join(" "),
        "R8G8B8A8_UNORM B8G8R8A8_UNORM R32G32_SFLOAT D16_UNORM D32_SFLOAT"
    );
    let plain = |encoding, bytes, channels| Format::plain(Number::new(encoding, bytes), channels);
    assert_eq!(
        plain(Encoding::Signed, 8, 3),
        Some(format("R64G64B64_SINT"))
    );
    assert_eq!(
        [plain(Encoding::Unorm, 4, 1), plain(Encoding::Float, 4, 5)],
        [None; 2]
    );
}

#[test]
fn packs_and_unpacks_texels() {
    for (name, texel, stored) in [
        (
            "B8G8R8A8_UNORM",
            [1.0, 0.2, 0.0, 0.4],
            &[0, 51, 255, 102][..],
        ),
        ("R8G8_SNORM", [-1.0, 1.0, 0.0, 1.0], &[0x81, 0x7f]),
        ("R5G6B5_UNORM_PACK16", [1.0, 0.0, 0.0, 1.0], &[0, 0xf8]),
        (
            "A2B10G10R10_SINT_PACK32",
            [-1.0, 2.0, 0.0, -2.0],
            &[0xff, 0x0b, 0, 0x80],
        ),
        (
            "B10G11R11_UFLOAT_PACK32",
            [1.0, 0.0, 2.0, 1.0],
            &[0xc0, 0x03, 0, 0x80],
        ),
        ("R16_SFLOAT", [-1.5, 0.0, 0.0, 1.0], &[0, 0xbe]),
        (
            "X8_D24_UNORM_PACK32",
            [1.0, 0.0, 0.0, 1.0],
            &[0xff, 0xff, 0xff, 0],
        ),
    ] {
        let mut packed = vec![0; stored.len()];
        format(name).pack(texel, &mut packed);
        assert_eq!(
            (&packed[..], format(name).unpack(stored)),
            (stored, texel),
            "{name}"
        );
    }
    let mut packed = [0; 4];
    format("R8G8B8A8_SRGB").pack([0.5, 7.0, -1.0, 0.5], &mut packed);
    assert_eq!(packed, [188, 255, 0, 128]);
}

fn buffer(name: &str, number: Number, bytes: &[u8]) -> Resource {
    Resource {
        name: name.into(),
        bytes: bytes.to_vec(),
        layout: Layout::packed(number),
        image: None,
        is_result: true,
    }
}

/// Checks the first of the resources.
fn verdict(resources: &[Resource], check: Check) -> Result<(), String> {
    let workload = Workload {
        resources: resources.to_vec(),
        ..Workload::default()
    };
    let expectation = Expectation {
        line: 7,
        resource: ResourceId(0),
        check,
    };
    let checked = expectation.check(&workload, &workload.initial_contents());
    checked.map_err(|unmet| unmet.to_string())
}

#[test]
fn compares_values_as_amber_does() {
    use Comparison::*;
    let holds = |actual: f32, comparison, expected: f64| {
        let value = ExpectedValue {
            offset: 0,
            number: Number::FLOAT,
            value: Scalar::Float(expected),
        };
        let values = vec![value];
        let resource = buffer("data", Number::FLOAT, &actual.to_le_bytes());
        verdict(&[resource], Check::Values { comparison, values }).is_ok()
    };
    assert!(holds(0.1, Equal, 0.1) && holds(f32::NAN, Equal, f64::NAN));
    assert!(!holds(0.1f32.next_up(), Equal, 0.1) && !holds(f32::NAN, Equal, 0.0));
    assert!(holds(1.0, Less, 2.0) && !holds(2.0, Less, 2.0) && holds(2.0, GreaterOrEqual, 2.0));
    assert!(holds(110.0, Within(Margin::Percent(10.0)), 100.0));
    assert!(!holds(100.0, Within(Margin::Percent(10.0)), 90.0));
    assert!(holds(1.5, Within(Margin::Absolute(0.5)), 1.0) && !holds(1.0, NotEqual, 1.0));
}

#[test]
fn says_which_value_is_wrong() {
    let byte = Number::new(Encoding::Signed, 1);
    let check = |values: &[i128]| {
        let expected = values
            .iter()
            .enumerate()
            .map(|(offset, &value)| ExpectedValue {
                offset,
                number: byte,
                value: Scalar::Integer(value),
            });
        let (comparison, values) = (Comparison::Equal, expected.collect());
        verdict(
            &[buffer("data", byte, &[0xff, 2])],
            Check::Values { comparison, values },
        )
    };
    assert_eq!(check(&[0xff, 2]), Ok(()));
    assert_eq!(
        check(&[-1, 3]).unwrap_err(),
        "line 7: data: expected 3, got 2, at byte 1 (value 2 of 2)"
    );
    assert!(check(&[-1, 2, 0]).unwrap_err().contains("only 2 bytes"));
}

#[test]
fn checks_a_rectangle_of_pixels() {
    let picture = Resource {
        image: Some(Image::flat(Format::B8G8R8A8_UNORM, "1x2".parse().unwrap())),
        ..buffer("frame", Number::COLOUR, &[0, 0, 255, 9, 0, 1, 255, 9])
    };
    let red = |size, margin| {
        let check = Check::Pixels {
            origin: [0, 0],
            size,
            colour: [Some(1.0), Some(0.0), Some(0.0), None],
            margins: [margin; 4],
        };
        verdict(std::slice::from_ref(&picture), check)
    };
    assert_eq!(red([1, 1], Margin::PIXEL), Ok(()));
    assert_eq!(red([1, 2], Margin::Absolute(0.01)), Ok(()));
    assert_eq!(
        red([1, 2], Margin::PIXEL).unwrap_err(),
        "line 7: frame: expected 255 0 0, got 255 1 0, at (0, 1); 1 of 2 pixels differ"
    );
    assert!(
        red([2, 1], Margin::PIXEL)
            .unwrap_err()
            .contains("an image of 1x2")
    );
}

#[test]
fn compares_two_buffers() {
    let pair = [[0, 9, 9, 9, 64, 9, 9, 9], [64, 9, 9, 9, 64, 9, 9, 9]];
    let pair = pair.map(|bytes| buffer("data", Number::COLOUR, &bytes));
    let other = ResourceId(1);
    assert_eq!(verdict(&pair, Check::SameBytes(ResourceId(0))), Ok(()));
    assert!(
        verdict(&pair, Check::SameBytes(other))
            .unwrap_err()
            .contains("1 of 8 bytes")
    );
    // The root of 64 * 64 / 8, and half of one channel moved by a quarter of its range.
    let errors = [22.6, 22.7].map(|at_most| Check::RootMeanSquare { other, at_most });
    let distances = [0.12, 0.125].map(|at_most| Check::HistogramDistance { other, at_most });
    for checks in [errors, distances] {
        assert_eq!(
            checks.map(|check| verdict(&pair, check).is_ok()),
            [false, true]
        );
    }
}

#[test]
fn unrolls_repeats() {
    let copy = |to| Command::Copy {
        from: ResourceId(0),
        to: ResourceId(to),
    };
    let repeat = |count, commands| Command::Repeat { count, commands };
    let inner = vec![copy(1), repeat(2, vec![copy(2)]), repeat(0, vec![copy(3)])];
    let workload = Workload {
        commands: vec![repeat(2, inner), repeat(u32::MAX, vec![]), copy(4)],
        ..Workload::default()
    };
    assert_eq!(
        Vec::from_iter(workload.steps().cloned()),
        [1, 2, 2, 1, 2, 2, 4].map(copy)
    );
}

/// It uses a block of a matrix and an open array at binding 1, and an integer push constant.
fn compute_shader() -> Module {
    assemble(
        4,
        "OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\" %data %pushed
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %data DescriptorSet 0
        OpDecorate %data Binding 1
        OpDecorate %open ArrayStride 4
        OpMemberDecorate %block 0 Offset 0
        OpMemberDecorate %block 0 MatrixStride 8
        OpMemberDecorate %block 1 Offset 16
        OpMemberDecorate %constants 0 Offset 0
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %float = OpTypeFloat 32
        %int = OpTypeInt 32 1
        %vec2 = OpTypeVector %float 2
        %mat2 = OpTypeMatrix %vec2 2
        %open = OpTypeRuntimeArray %float
        %block = OpTypeStruct %mat2 %open
        %constants = OpTypeStruct %int
        %pointer = OpTypePointer StorageBuffer %block
        %push_pointer = OpTypePointer PushConstant %constants
        %data = OpVariable %pointer StorageBuffer
        %pushed = OpVariable %push_pointer PushConstant
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %copy = OpCopyObject %pointer %data
        OpReturn
        OpFunctionEnd",
    )
}

#[test]
fn refuses_a_workload_that_would_break_the_rules_of_vulkan() {
    let sound = generate(compute_shader(), &Setup::default())
        .unwrap()
        .workload;
    assert_eq!(sound.validate(), Ok(()));
    let refusal = |spoil: fn(&mut Workload)| {
        let mut workload = sound.clone();
        spoil(&mut workload);
        workload.validate().unwrap_err().to_string()
    };
    for (refusal, reason) in [
        (
            refusal(|it| it.pipelines[0].bindings.clear()),
            "nothing is bound",
        ),
        (
            refusal(|it| it.pipelines[0].bindings[0].kind = DescriptorKind::UniformBuffer),
            "needs a StorageBuffer",
        ),
        (
            refusal(|it| it.pipelines[0].shaders[0].entry = "other".into()),
            "no compute entry point",
        ),
        (refusal(|it| it.resources[0].bytes.clear()), "has 0 bytes"),
        (refusal(|it| it.resources.clear()), "no resource 0"),
        (
            refusal(|it| {
                it.commands.push(Command::Draw(Draw::new(
                    PipelineId(0),
                    Topology::PointList,
                    1,
                )))
            }),
            "not a graphics pipeline",
        ),
    ] {
        assert!(refusal.contains(reason), "{refusal}");
    }
}

#[test]
fn a_shader_job_gives_values_in_the_order_of_the_scalars() {
    let text = r#"{
        "count": {"func": "glUniform1i", "args": [-5], "push_constant": true},
        "absent": {"func": "glUniform1f", "args": [1.0], "binding": 9},
        "tex": {"func": "sampler2D", "texture": "DEFAULT", "binding": 7},
        "$compute": {"num_groups": [2, 1, 1], "buffer": {"binding": 1, "fields": [
            {"type": "vec2", "data": [2, 3, 4, 5]}, {"type": "float", "data": [6.5, true]}
        ]}}
    }"#;
    let job = ShaderJob::parse(Path::new("shader.json"), text).unwrap();
    let setup = Setup {
        facts: job.facts(&compute_shader(), Default::default()),
        ..Setup::default()
    };
    let Generated {
        workload,
        stray_facts,
        ..
    } = generate(compute_shader(), &setup).unwrap();
    let stored = [2.0, 3.0, 4.0, 5.0, 6.5, 1.0].map(f32::to_le_bytes);
    assert_eq!(&workload.resources[0].bytes[..24], stored.as_flattened());
    assert_eq!(workload.pipelines[0].push_constants, (-5i32).to_le_bytes());
    assert_eq!((job.groups, stray_facts), (Some([2, 1, 1]), 0));
    assert!(ShaderJob::parse(Path::new("shader.json"), r#"{"output 0": [1, 2]}"#).is_err());
}

#[test]
fn lists_what_a_device_must_have() {
    let needs = |minor, declarations: &str| {
        let text = format!("OpCapability Shader\n{declarations}\nOpMemoryModel Logical GLSL450");
        let mut workload = generate(compute_shader(), &Setup::default())
            .unwrap()
            .workload;
        workload.requirements.features = vec!["Float16Int8Features.shaderInt8".into()];
        workload.pipelines[0].shaders[0].module = assemble(minor, &text);
        let needs = workload.needs().map_err(|error| error.to_string());
        needs.map(|needs| Vec::from_iter(needs.iter().map(Need::to_string)))
    };
    assert_eq!(
        needs(
            5,
            "OpCapability Int8\nOpCapability Float64\nOpExtension \"SPV_KHR_float_controls\""
        )
        .unwrap(),
        [
            "the feature shaderInt8",
            "Vulkan 1.2 for SPIR-V 1.5",
            "the extension VK_KHR_shader_float_controls for SPV_KHR_float_controls",
            "the feature shaderFloat64 for the capability Float64"
        ]
    );
    let refusal = needs(0, "OpCapability Kernel").unwrap_err();
    assert!(
        refusal.contains("Kernel, which spirv-shrink cannot provide"),
        "{refusal}"
    );
}
