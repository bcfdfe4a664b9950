//! Fragments, derivatives, triangles and targets.

use super::*;
use crate::pipeline::{Blend, BlendFactor, Graphics, PipelineKind};

/// Shows `%value` as red.
const SHOW: &str = "
    %shown = OpCompositeConstruct %vec4 %value %float(0) %float(0) %float(1)
    OpStore %colour %shown";

fn shown(body: &str) -> Workload {
    fragment("", "", &format!("{body}{SHOW}"))
}

/// `body` for the pixels left of `limit`, and then the derivative of `x / 4`.
fn derivative_after(limit: &str, body: &str) -> Workload {
    shown(&format!(
        "%is_left = OpFOrdLessThan %bool %x %float({limit})
        OpSelectionMerge %merge None
        OpBranchConditional %is_left %left %merge
        %left = OpLabel
        {body}
        %merge = OpLabel
        %quarter = OpFMul %float %x %float(0.25)
        %value = OpDPdx %float %quarter"
    ))
}

fn graphics(workload: &mut Workload) -> &mut Graphics {
    match &mut workload.pipelines[0].kind {
        PipelineKind::Graphics(graphics) => graphics,
        _ => panic!("it draws"),
    }
}

/// White triangles, from corners in pixels.
fn triangles(corners: &[[f32; 2]]) -> Workload {
    let clip = corners
        .iter()
        .map(|[x, y]| format!("%vec4({},{},0,1)", x / 8.0 - 1.0, y / 8.0 - 1.0));
    let vertex = module(&format!(
        r#"OpEntryPoint Vertex %main "main" %vertex %position
        OpDecorate %vertex BuiltIn VertexIndex
        OpDecorate %position BuiltIn Position
        ---
        %input_int = OpTypePointer Input %int
        %output_vec4 = OpTypePointer Output %vec4
        %list = OpTypeArray %vec4 %uint({})
        %private_list = OpTypePointer Private %list
        %private_vec4 = OpTypePointer Private %vec4
        %all = OpConstantComposite %list {}
        %corners = OpVariable %private_list Private %all
        %vertex = OpVariable %input_int Input
        %position = OpVariable %output_vec4 Output
        ---
        %index = OpLoad %int %vertex
        %corner = OpAccessChain %private_vec4 %corners %index
        OpCopyMemory %position %corner"#,
        corners.len(),
        Vec::from_iter(clip).join(" ")
    ));
    let mut workload = workload(module(
        r#"OpEntryPoint Fragment %main "main" %colour
        OpExecutionMode %main OriginUpperLeft
        OpDecorate %colour Location 0
        ---
        %output_vec4 = OpTypePointer Output %vec4
        %colour = OpVariable %output_vec4 Output
        ---
        OpStore %colour %vec4(0.25,1,1,1)"#,
    ));
    let shaders = &mut workload.pipelines[0].shaders;
    shaders
        .iter_mut()
        .find(|it| it.stage == crate::pipeline::Stage::Vertex)
        .unwrap()
        .module = vertex;
    for command in &mut workload.commands {
        if let Command::Draw(draw) = command {
            draw.vertex_count = corners.len() as u32;
        }
    }
    workload
}

#[test]
fn a_colour_may_be_rounded_either_way() {
    assert_eq!(
        pixel(
            &fragment("", "", "OpStore %colour %vec4(0.5,2,-1,1)"),
            [0, 0]
        ),
        "127..128 255 0 255"
    );
}

#[test]
fn inputs_are_interpolated_at_the_centre_or_at_an_offset() {
    assert_eq!(
        pixel(&shown("%value = OpCompositeExtract %float %uv 1"), [3, 7]),
        "119..120 0 0 255"
    );
    let moved = "%moved = OpExtInst %vec2 %glsl InterpolateAtOffset %varying %vec2(0,0.25)\n%value = OpCompositeExtract %float %moved 1";
    assert_eq!(pixel(&shown(moved), [3, 7]), "123..124 0 0 255");
}

#[test]
fn an_output_that_is_not_written_is_undefined() {
    let workload = fragment("", "", "");
    assert_eq!(
        (verdict(&workload), doubtful(&workload)),
        ("Unwritten".into(), [0, 256])
    );
}

#[test]
fn only_the_pixels_that_precision_cannot_decide_are_unknown() {
    let workload = shown(
        "%third = OpFDiv %float %x %float(1.5)\n%value = OpExtInst %float %glsl Floor %third",
    );
    assert_eq!(doubtful(&workload), [5 * 16, 0]);
    let doubt = run(&workload, &Options::default())
        .unwrap()
        .doubt()
        .unwrap()
        .to_string();
    assert!(
        doubt.starts_with("80 of 256 pixels (31.3%) are unknown\noutput 0 at (1, 0) is unknown"),
        "{doubt}"
    );
}

#[test]
fn a_killed_pixel_keeps_its_colour_and_leaves_derivatives_undefined() {
    assert_eq!(
        pixel(&derivative_after("0", "OpKill"), [0, 0]),
        "63..64 0 0 255"
    );
    let workload = derivative_after("3", "OpKill");
    assert_eq!(
        (pixel(&workload, [0, 0]), verdict(&workload)),
        ("0 0 0 0".into(), "DivergentDerivative".into())
    );
}

#[test]
fn control_flow_must_be_uniform_over_the_whole_primitive() {
    assert_eq!(doubtful(&derivative_after("8", "OpKill")), [0, 128]);
}

#[test]
fn derivatives_are_defined_after_a_demotion_and_after_a_merge() {
    let demoted = derivative_after("3", "OpDemoteToHelperInvocation\nOpBranch %merge");
    assert_eq!(
        [pixel(&demoted, [2, 0]), pixel(&demoted, [3, 0])],
        ["0 0 0 0", "63..64 0 0 255"]
    );
    assert_eq!(doubtful(&derivative_after("3", "OpBranch %merge")), [0, 0]);
}

#[test]
fn a_coarse_derivative_may_come_from_either_row() {
    let product =
        "%product = OpFMul %float %x %y\n%small = OpFMul %float %product %float(0.25)\n%value = ";
    assert_eq!(
        pixel(
            &shown(&format!("{product}OpDPdxFine %float %small")),
            [0, 1]
        ),
        "95..96 0 0 255"
    );
    assert_eq!(
        pixel(&shown(&format!("{product}OpDPdx %float %small")), [0, 1]),
        "31..96 0 0 255"
    );
}

#[test]
fn a_pixel_on_an_edge_is_unknown_unless_the_edge_is_a_seam() {
    let upper = [[2.0, 2.0], [10.0, 2.0], [2.0, 10.0]];
    let one = triangles(&upper);
    assert_eq!((verdict(&one), doubtful(&one)), ("NearEdge".into(), [8, 0]));
    assert_eq!(
        [pixel(&one, [2, 2]), pixel(&one, [1, 2])],
        ["63..64 255 255 255", "0 0 0 0"]
    );

    // With blending, a pixel that both triangles covered would show.
    let mut both = triangles(&[upper, [[10.0, 2.0], [10.0, 10.0], [2.0, 10.0]]].concat());
    let mut blend = Blend::default();
    blend.colour.destination = BlendFactor::One;
    blend.alpha.destination = BlendFactor::One;
    graphics(&mut both).blend = Some(blend);
    assert_eq!(doubtful(&both), [0, 0]);
    assert_eq!(
        verdict(&both).matches("62..65 255 255 255").count(),
        64,
        "{}",
        pixel(&both, [2, 2])
    );
}

#[test]
fn a_written_depth_is_a_result() {
    let head = "OpExecutionMode %main DepthReplacing\nOpDecorate %depth BuiltIn FragDepth";
    let text = |mode: &str, body| {
        format!(
            r#"OpEntryPoint Fragment %main "main" %depth
            OpExecutionMode %main OriginUpperLeft
            {mode}
            {head}
            ---
            %output_float = OpTypePointer Output %float
            %depth = OpVariable %output_float Output
            ---
            OpStore %depth {body}"#
        )
    };
    assert_eq!(
        pixel(&workload(module(&text("", "%float(0.25)"))), [4, 4]),
        "0.25"
    );
    assert_eq!(
        pixel(&workload(module(&text("", "%float(7)"))), [4, 4]),
        "1.0"
    );
    for (mode, expected) in [
        ("Greater", "1.0"),
        ("Less", "undefined"),
        ("Unchanged", "undefined"),
    ] {
        let text = text(&format!("OpExecutionMode %main Depth{mode}"), "%float(1)");
        assert_eq!(pixel(&workload(module(&text)), [4, 4]), expected);
    }
}

#[test]
fn a_whole_draw_must_choose_the_same_descriptor() {
    let globals = "
        %block = OpTypeStruct %float
        %blocks = OpTypeArray %block %uint(2)
        %uniform_blocks = OpTypePointer Uniform %blocks
        %uniform_float = OpTypePointer Uniform %float
        %buffers = OpVariable %uniform_blocks Uniform";
    let fault = |limit: &str, decoration: &str| {
        let head = format!(
            "OpDecorate %block Block
            OpMemberDecorate %block 0 Offset 0
            OpDecorate %buffers DescriptorSet 0
            OpDecorate %buffers Binding 0
            {decoration}"
        );
        let body = format!(
            "%is_left = OpFOrdLessThan %bool %x %float({limit})
            %index = OpSelect %uint %is_left %uint(0) %uint(1)
            %chosen = OpAccessChain %uniform_float %buffers %index %int(0)
            %value = OpLoad %float %chosen{SHOW}"
        );
        verdict(&fragment(&head, globals, &body)) == "fault: DivergentDescriptor"
    };
    // At 8 the pixels of each wave agree.
    assert_eq!(
        [fault("99", ""), fault("3", ""), fault("8", "")],
        [false, true, true]
    );
    assert!(!fault("3", "OpDecorate %chosen NonUniform"));
}

#[test]
fn a_doubt_shows_the_pixel_of_the_invocation_that_it_names() {
    // The first undefined pixel of the top row lies in the second tile.
    let workload = shown(
        "%far = OpExtInst %float %glsl Fma %y %float(1.25) %x
        %rest = OpFSub %float %float(9.75) %far
        %value = OpExtInst %float %glsl Sqrt %rest",
    );
    let outcome = run(&workload, &Options::default()).unwrap();
    let doubt = outcome.doubt().unwrap();
    let Some(Invocation::Pixel(pixel)) = doubt.explanation.invocation else {
        panic!("{doubt}");
    };
    assert!(pixel[0] < 8);
    assert_eq!(doubt.first.as_ref().unwrap().1, Position::Pixel(pixel));
    assert_eq!(doubt.explanation.place.as_ref().unwrap().shader, None);
}
