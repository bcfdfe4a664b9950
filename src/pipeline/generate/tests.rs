use super::*;
use crate::pipeline::{DescriptorKind, Format};
use crate::proto::{Fact, FactConstantUniform, UniformBufferElementDescriptor, fact};
use crate::spirv::Op;
use crate::spirv::assemble::assemble;

const TYPES: &str = "
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %float = OpTypeFloat 32
    %int = OpTypeInt 32 1
    %two = OpConstant %int 2
    %vec2 = OpTypeVector %float 2
    %mat2 = OpTypeMatrix %vec2 2";

/// A shader whose `globals` declare the type `%held` of a variable `%variable`, which it uses.
fn shader(stage: &str, class: &str, annotations: &str, globals: &str) -> Module {
    assemble(
        4,
        &format!(
            "OpCapability Shader
            OpMemoryModel Logical GLSL450
            OpEntryPoint {stage} %main \"main\" %variable
            {annotations}
            {TYPES}
            {globals}
            %pointer = OpTypePointer {class} %held
            %variable = OpVariable %pointer {class}
            %main = OpFunction %void None %signature
            %entry = OpLabel
            %copy = OpCopyObject %pointer %variable
            OpReturn
            OpFunctionEnd"
        ),
    )
}

fn bound(class: &str, annotations: &str, globals: &str) -> Module {
    let slot = "OpDecorate %variable DescriptorSet 0\nOpDecorate %variable Binding 3";
    shader(
        "Fragment",
        class,
        &format!("{slot}\n{annotations}"),
        globals,
    )
}

fn plan(module: Module, known: &[(&[u32], f32)]) -> Result<Generated, PipelineError> {
    let fact = |&(path, value): &(&[u32], f32)| {
        let element = UniformBufferElementDescriptor {
            descriptor_set: 0,
            binding: 3,
            index: path.to_vec(),
        };
        let fact = FactConstantUniform {
            uniform_buffer_element_descriptor: Some(element),
            constant_word: vec![value.to_bits()],
        };
        Fact {
            kind: Some(fact::Kind::ConstantUniformFact(fact)),
        }
    };
    let facts = FactSequence {
        fact: known.iter().map(fact).collect(),
    };
    generate(
        module,
        &Setup {
            facts,
            size: Size {
                width: 4,
                height: 2,
            },
            ..Setup::default()
        },
    )
}

fn floats(generated: &Generated) -> Vec<Vec<f32>> {
    let floats = |resource: &Resource| {
        resource
            .bytes
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(f32::from_le_bytes)
            .collect()
    };
    generated.workload.resources.iter().map(floats).collect()
}

fn refusal(module: Module) -> String {
    plan(module, &[]).err().expect("it is refused").to_string()
}

#[test]
fn puts_facts_where_the_layout_says_and_generates_the_rest() {
    let annotations = "
        OpDecorate %pair ArrayStride 16
        OpMemberDecorate %held 0 Offset 0
        OpMemberDecorate %held 1 Offset 32
        OpMemberDecorate %held 1 RowMajor
        OpMemberDecorate %held 1 MatrixStride 16";
    let module = bound(
        "Uniform",
        annotations,
        "%pair = OpTypeArray %float %two\n%held = OpTypeStruct %pair %mat2",
    );
    let generated = plan(
        module,
        &[
            (&[0, 1], 7.0),
            (&[1, 1, 0], 9.0),
            (&[0, 2], 5.0),
            (&[1], 5.0),
        ],
    )
    .unwrap();
    let words = &floats(&generated)[0];
    assert_eq!(
        (words.len(), words[4], words[9], generated.stray_facts),
        (16, 7.0, 9.0, 2)
    );
    assert!(words[0] > 0.0 && words[1] == 0.0);
    assert!(
        (words[8] - 1.0).abs() < 0.1 && words[12].abs() < 0.1,
        "a matrix is near the identity"
    );
}

#[test]
fn a_fact_picks_one_buffer_of_an_array() {
    let globals = "%block = OpTypeStruct %float\n%held = OpTypeArray %block %two";
    let generated = plan(
        bound("Uniform", "OpMemberDecorate %block 0 Offset 0", globals),
        &[(&[1, 0], 7.0)],
    )
    .unwrap();
    assert_eq!(
        floats(&generated)
            .iter()
            .map(|words| words[0] == 7.0)
            .collect::<Vec<_>>(),
        [false, true]
    );
}

#[test]
fn generated_values_do_not_depend_on_ids() {
    let contents = |block: &str| {
        let annotations = format!("OpMemberDecorate {block} 0 Offset 0");
        let globals = format!("{block} = OpTypeStruct %vec2\n%held = OpTypeArray {block} %two");
        floats(&plan(bound("StorageBuffer", &annotations, &globals), &[]).unwrap())
    };
    assert_eq!(contents("%7"), contents("%8"));
    assert_ne!(contents("%7")[0], contents("%7")[1]);
}

#[test]
fn sizes_an_array_by_its_specialisation_constants() {
    let globals = "
        %three = OpSpecConstant %int 3
        %six = OpSpecConstantOp %int IMul %three %two
        %array = OpTypeArray %float %six
        %held = OpTypeStruct %array";
    let annotations = "OpDecorate %array ArrayStride 4\nOpMemberDecorate %held 0 Offset 0";
    let generated = plan(bound("StorageBuffer", annotations, globals), &[]).unwrap();
    assert_eq!(
        generated
            .workload
            .results()
            .map(|(_, resource)| resource.bytes.len())
            .collect::<Vec<_>>(),
        [24]
    );
}

#[test]
fn chooses_descriptors_and_formats_for_images() {
    let planned = |image: &str| {
        let generated = plan(
            bound(
                "UniformConstant",
                "",
                &format!("%held = OpTypeImage {image}"),
            ),
            &[],
        )
        .unwrap();
        let (binding, resource) = (
            &generated.workload.pipelines[0].bindings[0],
            &generated.workload.resources[0],
        );
        let image = resource.image.as_ref().expect("it is an image");
        let last_level = *image.level_starts.last().unwrap();
        (
            binding.kind,
            image.format.name(),
            last_level,
            resource.bytes.len(),
        )
    };
    let (sampled, storage) = (DescriptorKind::SampledImage, DescriptorKind::StorageImage);
    assert_eq!(
        planned("%float Cube 0 0 0 1 Unknown"),
        (sampled, "R8G8B8A8_UNORM", 340 * 24, 341 * 24)
    );
    assert_eq!(
        planned("%float 2D 0 0 0 2 Rg16Snorm"),
        (storage, "R16G16_SNORM", 0, 32)
    );
    assert_eq!(
        planned("%int 2D 0 1 0 2 R32i"),
        (storage, "R32_SINT", 0, 128)
    );
}

#[test]
fn builds_sound_companions() {
    for (stage, class) in [("Fragment", "Input"), ("Vertex", "Output")] {
        let globals = "%pair = OpTypeArray %int %two\n%held = OpTypeStruct %mat2 %pair";
        let generated = plan(
            shader(stage, class, "OpDecorate %variable Location 1", globals),
            &[],
        )
        .unwrap();
        let shaders = &generated.workload.pipelines[0].shaders;
        let companion = shaders
            .iter()
            .find(|it| it.stage != generated.stage)
            .unwrap();
        let companion = Module::from_bytes(&companion.module.to_bytes()).unwrap();
        let main = companion.functions().next().unwrap();
        companion
            .verify_function(main.id())
            .unwrap_or_else(|flaw| panic!("{stage}: {flaw}"));
        let scalars = main
            .instructions()
            .filter(|inst| inst.op == Op::AccessChain)
            .count();
        assert_eq!(scalars, 6);
    }
}

#[test]
fn says_what_it_cannot_run() {
    let image = |operands| {
        bound(
            "UniformConstant",
            "",
            &format!("%held = OpTypeImage %float {operands}"),
        )
    };
    let huge = "%many = OpConstant %int 2000000000\n%held = OpTypeArray %float %many";
    for (module, reason) in [
        (image("2D 0 0 1 1 Unknown"), "a multisampled image"),
        (image("2D 0 0 0 2 Rgb10A2"), "format Rgb10A2"),
        (
            shader("Geometry", "Private", "", "%held = OpTypeBool"),
            "the geometry stage",
        ),
        (
            shader("GLCompute", "Private", "", "%held = OpTypeBool"),
            "no workgroup size",
        ),
        (
            shader("Fragment", "Uniform", "", "%held = OpTypeStruct %float"),
            "no DescriptorSet",
        ),
        (
            bound("Uniform", "", "%held = OpTypeStruct %float"),
            "no Offset",
        ),
        (bound("Uniform", "", huge), "2000000000 descriptors"),
        (shader("Fragment", "PushConstant", "", huge), "over 64 MiB"),
        (
            shader("Fragment", "Input", "OpDecorate %variable Location 0", huge),
            "does not fit",
        ),
    ] {
        let refusal = refusal(module);
        assert!(refusal.contains(reason), "{refusal}");
    }
}

#[test]
fn compiles_what_it_cannot_run() {
    let setup = Setup {
        purpose: Purpose::Compile,
        ..Setup::default()
    };
    let attachment = bound(
        "UniformConstant",
        "OpDecorate %variable InputAttachmentIndex 1",
        "%held = OpTypeImage %int SubpassData 0 0 0 2 Unknown",
    );
    let workload = generate(attachment, &setup).unwrap().workload;
    let pipeline = &workload.pipelines[0];
    assert_eq!(pipeline.bindings[0].kind, DescriptorKind::InputAttachment);
    assert_eq!(
        pipeline.graphics().unwrap().input_attachments,
        [None, Format::from_name("R32G32B32A32_SINT")]
    );

    use Stage::*;
    let tessellated = [
        Vertex,
        TessellationControl,
        TessellationEvaluation,
        Fragment,
    ];
    for (model, class, stages) in [
        ("Geometry", "Input", &[Vertex, Geometry, Fragment][..]),
        ("TessellationControl", "Output", &tessellated),
        ("TessellationEvaluation", "Input", &tessellated),
        (
            "MeshEXT",
            "TaskPayloadWorkgroupEXT",
            &[Task, Mesh, Fragment],
        ),
        ("MissKHR", "Private", &[RayGeneration, Miss]),
    ] {
        let location = "OpDecorate %variable Location 0";
        let module = shader(model, class, location, "%held = OpTypeArray %vec2 %two");
        let workload = generate(module, &setup).unwrap().workload;
        let shaders = &workload.pipelines[0].shaders;
        assert_eq!(Vec::from_iter(shaders.iter().map(|it| it.stage)), stages);
        assert_eq!(workload.validate(), Ok(()));
    }
}

#[test]
fn keeps_floats_on_request_and_a_depth_that_is_written() {
    let results = |annotation, held, targets| {
        let module = shader("Fragment", "Output", annotation, held);
        let setup = Setup {
            targets,
            ..Setup::default()
        };
        let workload = generate(module, &setup).unwrap().workload;
        let describe = |it: &Resource| format!("{} {}", it.name, it.image.as_ref().unwrap().format);
        Vec::from_iter(workload.results().map(|(_, it)| describe(it)))
    };
    let (location, colour) = (
        "OpDecorate %variable Location 2",
        "%held = OpTypeVector %float 3",
    );
    assert_eq!(
        results(location, colour, Targets::Bytes),
        ["output 2 R8G8B8A8_UNORM"]
    );
    assert_eq!(
        results(location, colour, Targets::Floats),
        ["output 2 R32G32B32A32_SFLOAT"]
    );
    let depth = "OpMemberDecorate %held 0 BuiltIn FragDepth";
    assert_eq!(
        results(depth, "%held = OpTypeStruct %float", Targets::Bytes),
        ["depth D32_SFLOAT"]
    );
}
