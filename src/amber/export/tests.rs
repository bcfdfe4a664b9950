use std::path::Path;

use proptest::prelude::*;

use super::data::Spelling;
use super::*;
use crate::amber::{Source, import_with};
use crate::pipeline::{Command, Encoding, Layout, Number, Resource, Scalar, Setup, Size, generate};
use crate::spirv::Module;
use crate::spirv::assemble::assemble;

/// `body` may use `%place`, which points to the first of the storage buffer's `element`s.
fn shader(stage: &str, element: &str, body: &str) -> Module {
    let text = format!(
        "OpCapability Shader
        OpCapability Int64
        OpMemoryModel Logical GLSL450
        OpEntryPoint {stage} %main \"main\" %colour %buffer
        OpExecutionMode %main LocalSize 1 1 1
        OpName %main \"BLEND\"
        OpDecorate %colour Location 1
        OpDecorate %buffer DescriptorSet 0
        OpDecorate %buffer Binding 2
        OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0
        OpMemberDecorate %pair 0 Offset 0
        OpMemberDecorate %pair 1 Offset 4
        OpDecorate %array ArrayStride 8
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %float = OpTypeFloat 32
        %int = OpTypeInt 32 1
        %zero = OpConstant %int 0
        %four = OpConstant %int 4
        %pair = OpTypeStruct %float %int
        %vec4 = OpTypeVector %float 4
        %array = OpTypeArray {element} %four
        %block = OpTypeStruct %array
        %to_block = OpTypePointer StorageBuffer %block
        %to_element = OpTypePointer StorageBuffer {element}
        %to_colour = OpTypePointer Output %vec4
        %nothing = OpConstantNull {element}
        %buffer = OpVariable %to_block StorageBuffer
        %colour = OpVariable %to_colour Output
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %place = OpAccessChain %to_element %buffer %zero %zero
        {body}
        OpReturn
        OpFunctionEnd"
    );
    assemble(4, &text)
}

fn generated(stage: &str, element: &str, body: &str) -> Generated {
    let size = Size {
        width: 16,
        height: 8,
    };
    let setup = Setup {
        size,
        ..Setup::default()
    };
    generate(shader(stage, element, body), &setup).unwrap()
}

fn read_back(script: &str) -> Workload {
    let source = Source::from_bytes(Path::new("case.amber"), script.as_bytes()).unwrap();
    import_with(&source, |_| Ok(Module::empty())).unwrap_or_else(|it| panic!("{it} in:\n{script}"))
}

/// Whether the script's expectations hold when the resources of these names have these bytes.
fn holds(script: &str, results: &[(&str, &[u8])]) -> bool {
    let workload = read_back(script);
    let bytes = |resource: &Resource| {
        let given = results
            .iter()
            .find(|(name, _)| resource.name.starts_with(name));
        given.map_or(resource.bytes.clone(), |(_, bytes)| bytes.to_vec())
    };
    let contents = Vec::from_iter(workload.resources.iter().map(bytes));
    workload.steps().all(|step| match step {
        Command::Expect(expectation) => expectation.check(&workload, &contents).is_ok(),
        _ => true,
    })
}

fn id_of(workload: &Workload, is_image: bool) -> ResourceId {
    let mut results = workload.results();
    results
        .find(|(_, it)| it.image.is_some() == is_image)
        .unwrap()
        .0
}

#[test]
fn keeps_the_inputs_that_a_shader_reads_and_fills_the_rest() {
    let reading = generated("GLCompute", "%pair", "%value = OpLoad %pair %place");
    let inputs = reading.workload.initial_contents();
    let script = Export::new(reading)
        .script("A\nB", Expected::Nothing)
        .unwrap();
    assert_eq!(read_back(&script).initial_contents(), inputs);
    for part in [
        "#!amber\n# A\n# B\n",
        "\nDEVICE_FEATURE shaderInt64\n",
        "TARGET_ENV spv1.4",
        "\"BLE\\ND\"",
    ] {
        assert!(script.contains(part), "{script}");
    }

    let writing = generated("GLCompute", "%int", "OpStore %place %nothing");
    let script = Export::new(writing).script("", Expected::Nothing).unwrap();
    assert!(
        script.contains("DATA_TYPE int32 SIZE 7 FILL 77\n"),
        "{script}"
    );
}

#[test]
fn expects_a_picture_within_the_tolerance() {
    let export = Export::new(generated("Fragment", "%int", ""));
    let id = id_of(export.workload(), true);
    let halves: Vec<u8> = (0..16 * 8)
        .flat_map(|at| [if at % 16 < 4 { 200 } else { 9 }, 0, 0, 255])
        .collect();
    let noise: Vec<u8> = (0..16 * 8 * 4).map(|at| (at * 7 % 251) as u8).collect();
    for (picture, lines) in [(halves, 2), (noise, 25)] {
        let mut contents = export.workload().initial_contents();
        contents[id.0].clone_from(&picture);
        let script = export
            .script("", Expected::Contents(&contents, Tolerance::default()))
            .unwrap();
        assert_eq!(script.matches("EQ_RGBA").count(), lines, "{script}");
        let off_by = |steps: u8| Vec::from_iter(picture.iter().map(|it| it.saturating_add(steps)));
        assert!(holds(&script, &[("output_1", &off_by(2))]));
        assert!(!holds(&script, &[("output_1", &off_by(3))]));
    }
}

#[test]
fn expects_floats_roughly_and_integers_exactly() {
    let export = Export::new(generated("GLCompute", "%pair", "OpStore %place %nothing"));
    let with = |float: f32, integer: i32| {
        let mut bytes = export.workload().resources[0].bytes.clone();
        bytes[8..16].copy_from_slice(&[float.to_le_bytes(), integer.to_le_bytes()].concat());
        bytes
    };
    let contents = [with(-3.0, -5)];
    let allowed = [
        (8, Scalar::Float(-3.01), Scalar::Float(-2.99)),
        (12, Scalar::Integer(-5), Scalar::Integer(-5)),
    ];
    let allowed = allowed.map(|(offset, low, high)| Allowed {
        resource: ResourceId(0),
        offset,
        low,
        high,
    });
    for expected in [
        Expected::Contents(&contents, Tolerance::default()),
        Expected::Ranges(&allowed),
    ] {
        let script = export.script("", expected).unwrap();
        let holds = |float, integer| holds(&script, &[("", &with(float, integer))]);
        assert_eq!(
            [holds(-3.001, -5), holds(-3.2, -5), holds(-3.0, -4)],
            [true, false, false],
            "{script}"
        );
    }
}

#[test]
fn a_range_of_floats_rules_out_nan() {
    let export = Export::new(generated("GLCompute", "%float", ""));
    let (low, high) = (Scalar::Float(-1.0), Scalar::Float(1e-9));
    let allowed = [Allowed {
        resource: ResourceId(0),
        offset: 0,
        low,
        high,
    }];
    let script = export.script("", Expected::Ranges(&allowed)).unwrap();
    let holds = |value: f32| holds(&script, &[("", &value.to_le_bytes().repeat(8))]);
    assert_eq!(
        [0.0, 0.1, -2.0, f32::NAN].map(holds),
        [true, false, false, false]
    );
}

#[test]
fn a_comparison_fails_on_the_wrong_picture_but_not_on_rounding() {
    let [reference, variant] =
        ["", "%copy = OpCopyObject %int %four"].map(|body| generated("Fragment", "%int", body));
    let comparison = Comparison::new(reference, variant);
    let right = [100; 16 * 8 * 4];
    let (mut wrong, mut rounded) = (right, right);
    wrong[0] = 255;
    rounded[..100].fill(101);
    let holds = |script: &str, drawn: &[u8]| {
        holds(
            script,
            &[("reference_output", &right), ("variant_output", drawn)],
        )
    };

    let script = comparison
        .script("", Some([&right, &wrong]), Tolerance::default(), &[])
        .unwrap();
    assert_eq!(
        script.matches("SHADER ").count(),
        3,
        "the two share their companion"
    );
    assert_eq!(
        [&right, &rounded, &wrong].map(|it| holds(&script, it)),
        [true, true, false]
    );
    let script = comparison
        .script("", None, Tolerance::default(), &[])
        .unwrap();
    assert_eq!(script.matches("EQ_BUFFER").count(), 2);
    assert_eq!(
        [&right, &rounded].map(|it| holds(&script, it)),
        [true, false]
    );
}

#[test]
fn writes_a_series_as_one() {
    let spelling = |encoding| {
        Spelling::of_format(crate::pipeline::Format::plain(Number::new(encoding, 4), 1).unwrap())
            .unwrap()
    };
    let integers = [5, 3, 1, -1].map(i32::to_le_bytes).concat();
    let floats = [0.5, 0.75, 1.0].map(f32::to_le_bytes).concat();
    assert_eq!(
        spelling(Encoding::Signed).pattern(&integers).unwrap(),
        "SERIES_FROM 5 INC_BY -2"
    );
    assert_eq!(
        spelling(Encoding::Float).pattern(&floats).unwrap(),
        "SERIES_FROM 0.5 INC_BY 0.25"
    );
    assert_eq!(spelling(Encoding::Signed).pattern(&floats[..8]), None);
}

fn number() -> impl Strategy<Value = Number> {
    prop::sample::select(Vec::from_iter(
        crate::amber::names::NUMBERS.iter().map(|it| it.1),
    ))
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn any_bytes_read_back_the_same(
        numbers in [number(), number()],
        bytes in prop::collection::vec(prop_oneof![Just(0), Just(0x7f), Just(0x80), Just(0xff), any::<u8>()], 32),
    ) {
        let layout = Layout { stride: 16, scalars: vec![(0, numbers[0]), (8, numbers[1])] };
        let mut made = generated("GLCompute", "%int", "%value = OpLoad %int %place");
        made.workload.resources[0] = Resource { name: "b".into(), bytes: bytes.clone(), layout, image: None, is_result: false };
        let script = Export::new(made).script("", Expected::Nothing).unwrap();
        prop_assert_eq!(read_back(&script).initial_contents(), [bytes], "{}", script);
    }
}

#[test]
#[ignore = "needs spirv-as"]
fn odd_instructions_assemble_to_the_same_code() {
    // Old assemblers do not know this opcode, so it is written as raw words around its ids.
    let module = shader(
        "GLCompute",
        "%int",
        "%odd = OpGroupNonUniformQuadAllKHR %int %four",
    );
    let ShaderText { format, text } = ShaderText::of(&module);
    let script = format!("SHADER compute c {format}\n{text}\nEND\n");
    let source = Source::from_bytes(Path::new("case.amber"), script.as_bytes()).unwrap();
    let command = crate::amber::shader::ShaderCommand::read(&source.script.nodes[0]).unwrap();
    let again = command.module(&source).unwrap();
    let odd = again
        .instructions()
        .find(|it| it.op == crate::spirv::Op::GroupNonUniformQuadAllKHR);
    assert_eq!(again.def(odd.unwrap().id_at(0)).unwrap().word(0), 4);
    assert!(again.to_string().contains("\"BLEND\""));
}

#[test]
fn a_script_that_runs_twice_shares_no_buffer_between_the_runs() {
    // Some names are also keywords, and the first pipeline has no target of its own.
    let text = "#!amber
        SHADER vertex vertex PASSTHROUGH
        BUFFER color FORMAT R8G8B8A8_UNORM
        BUFFER uniform DATA_TYPE float DATA 1 END
        PIPELINE graphics first
          ATTACH vertex
          BIND BUFFER uniform AS uniform DESCRIPTOR_SET 0 BINDING 0
        END
        PIPELINE graphics second
          ATTACH vertex
          BIND BUFFER color AS color LOCATION 0
        END
        REPEAT 2
          RUN first DRAW_RECT POS 0 0 SIZE 8 8
          EXPECT uniform IDX 0 EQ 1
        END
        CLEAR second";
    let import = |bytes: &[u8]| {
        let source = Source::from_bytes(Path::new("case.amber"), bytes).unwrap();
        let workload = import_with(&source, |_| Ok(Module::empty())).unwrap();
        (source.script, workload)
    };
    let (script, once) = import(text.as_bytes());
    let bytes = run_twice([&script; 2], &once, None, Default::default()).unwrap();
    let (script, twice) = import(&bytes);
    assert_eq!(twice.resources.len(), 2 * once.resources.len());
    assert_eq!(twice.pipelines.len(), 4);
    assert_eq!(twice.results().count(), 2 * once.results().count());
    let expectations = script.lines().filter(|line| line.word(0) == "EXPECT");
    let mut compared = Vec::from_iter(expectations.map(|line| line.word(3)));
    compared.sort_unstable();
    assert_eq!(compared, ["reference_color", "reference_framebuffer"]);
    // Its own names are taken by now.
    let bytes = run_twice([&script; 2], &twice, None, Default::default()).unwrap();
    assert_eq!(import(&bytes).1.pipelines.len(), 8);
}
