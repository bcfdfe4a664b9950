//! What compilers other than glslang write: debug information, kernels, libraries and invalid modules.

use super::passes::cut;
use super::*;
use crate::reduce::module::passes::*;
use crate::spirv::Reading;
use crate::spirv::assemble::{assemble_words, named};
use crate::spirv::listing::shader;

fn read(reading: Reading, text: &str) -> Module {
    Module::read_words(&assemble_words(3, text), reading).unwrap()
}

/// Counts attached instructions too.
fn written(module: &Module, is_wanted: impl Fn(&Instruction) -> bool) -> usize {
    let mut count = 0;
    module.for_each_written(|inst| count += usize::from(is_wanted(inst)));
    count
}

fn has_text(module: &Module, text: &str) -> bool {
    module
        .to_bytes()
        .windows(text.len())
        .any(|it| it == text.as_bytes())
}

#[test]
fn a_needed_declaration_stays_while_its_users_go() {
    let module = shader(
        "%image = OpTypeImage %float Cube 0 0 0 1 Unknown
         %sampled = OpTypeSampledImage %image
         %pointer = OpTypePointer UniformConstant %sampled
         %sky = OpVariable %pointer UniformConstant
         %colour = OpVariable %Private_vec4 Private
         %direction = OpUndef %vec3
         %entry = OpLabel
         %texture = OpLoad %sampled %sky
         %texel = OpImageSampleImplicitLod %vec4 %texture %direction
         OpStore %colour %texel
         OpReturn",
    );
    let minimal = reduce(&module, WHOLE, 1, |it| count(it, Op::TypeImage) == 1);
    let globals: Vec<Op> = minimal.globals().iter().map(|inst| inst.op).collect();
    assert_eq!(
        globals,
        [Op::TypeVoid, Op::TypeFunction, Op::TypeFloat, Op::TypeImage]
    );
}

/// 35 is `DebugSource`, 103 `DebugLine` and 24 `DebugNoScope`.
const DEBUG_INFO: &str = r#"
    OpCapability Shader
    OpExtension "SPV_KHR_non_semantic_info"
    %debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
    %notes = OpExtInstImport "NonSemantic.Notes"
    OpMemoryModel Logical GLSL450
    OpEntryPoint Vertex %main "main"
    %file = OpString "/home/studio/secret/project/shader.vert"
    %text = OpString "FIRST line of a long source text, then a NEEDLE, and at its very end the LAST of the words"
    OpSource GLSL 450 %file "EMBEDDED copy of the source"
    %void = OpTypeVoid
    %void_fn = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %one = OpConstant %uint 1
    %source = OpExtInst %void %debug 35 %file %text
    %main = OpFunction %void None %void_fn
    %entry = OpLabel
    %line = OpExtInst %void %debug 103 %source %one %one %one %one
    OpLine %file 1 0
    %a = OpNot %uint %one
    OpLine %file 2 0
    %b = OpBitCount %uint %a
    OpReturn
    %closed = OpExtInst %void %debug 24
    OpFunctionEnd
    %first_note = OpExtInst %void %notes 1 %main
    %second_note = OpExtInst %void %notes 2 %first_note
"#;

#[test]
fn debug_information_goes_piece_by_piece() {
    let module = read(Reading::Exact, DEBUG_INFO);
    let has = |it: &Module, number| {
        written(it, |inst| inst.op == Op::ExtInst && inst.word(1) == number) == 1
    };
    for (needed, left) in [(103, 2), (24, 1), (1, 1), (2, 2)] {
        let minimal = reduce(&module, WHOLE, 1, |it| has(it, needed));
        assert_eq!(
            written(&minimal, |inst| inst.op == Op::ExtInst),
            left,
            "{minimal}"
        );
        assert!(
            !["FIRST", "EMBEDDED", "secret"]
                .iter()
                .any(|it| has_text(&minimal, it)),
            "{minimal}"
        );
        assert_eq!(
            written(&minimal, |inst| inst.id.is_some()) as u32 + 1,
            minimal.bound()
        );
    }
    let lines = |it: &Module| written(it, |inst| inst.op == Op::Line);
    let minimal = reduce(&module, WHOLE, 1, |it| {
        lines(it) > 0 && count(it, Op::Not) + count(it, Op::BitCount) == 2
    });
    assert_eq!(lines(&minimal), 1, "{minimal}");
}

#[test]
fn a_string_keeps_only_the_part_that_is_needed() {
    let minimal = reduce(&read(Reading::Exact, DEBUG_INFO), WHOLE, 1, |it| {
        has_text(it, "NEEDLE")
    });
    let strings = minimal.section(Section::Sources);
    assert!(
        strings.len() == 1 && strings[0].string(0).len() <= 24,
        "{minimal}"
    );
}

/// 171 is `vloadn`. The assembler of these tests takes its width, a literal, only as `%2`.
const LIBRARY: &str = r#"
    OpCapability Addresses
    OpCapability Linkage
    OpCapability Kernel
    %std = OpExtInstImport "OpenCL.std"
    OpMemoryModel Physical32 OpenCL
    OpEntryPoint Kernel %kernel "square"
    OpExecutionMode %kernel ContractionOff
    OpDecorate %export LinkageAttributes "fetch" Export
    OpDecorate %out FuncParamAttr NoAlias
    %void = OpTypeVoid
    %uint = OpTypeInt 32 0
    %uint2 = OpTypeVector %uint 2
    %pointer = OpTypePointer CrossWorkgroup %uint
    %type = OpTypeFunction %void %pointer %uint
    %kernel = OpFunction %void None %type
    %out = OpFunctionParameter %pointer
    %side = OpFunctionParameter %uint
    %entry = OpLabel
    %area = OpIMul %uint %side %side
    OpStore %out %area
    OpReturn
    OpFunctionEnd
    %export = OpFunction %void None %type
    %in = OpFunctionParameter %pointer
    %offset = OpFunctionParameter %uint
    %start = OpLabel
    %pair = OpExtInst %uint2 %std 171 %offset %in %2
    OpReturn
    OpFunctionEnd
"#;

#[test]
fn kernels_and_exports_lose_their_parameters() {
    let module = read(Reading::Exact, LIBRARY);
    for needed in [Op::Store, Op::ExtInst] {
        let minimal = reduce(&module, WHOLE, 1, |it| count(it, needed) == 1);
        let left = [Op::Function, Op::FunctionParameter, Op::Decorate];
        assert_eq!(left.map(|op| count(&minimal, op)), [1, 0, 0], "{minimal}");
        // The width of a `vloadn` is no id, so renumbering leaves it alone.
        let has_other_width = |it: &Instruction| it.op == Op::ExtInst && it.word(4) != 2;
        assert_eq!(written(&minimal, has_other_width), 0, "{minimal}");
        assert!(minimal.bound() <= 12, "{minimal}");
    }
    let kept = reduce(&module, Scope::Module(Interface::Keep), 1, |_| true);
    assert_eq!(
        [Op::FunctionParameter, Op::ExecutionMode, Op::Store].map(|op| count(&kept, op)),
        [4, 1, 0]
    );
}

#[test]
fn a_mention_of_a_missing_id_goes_only_by_a_cut_of_its_own() {
    let module = shader(
        "OpDecorate %missing RelaxedPrecision
         OpDecorate %absent Location 0
         %entry = OpLabel
         %v = OpVariable %Function_int Function
         OpStore %v %int_7
         OpReturn",
    );
    let minimal = reduce(&module, WHOLE, 1, |it| it.is_decorated(named("missing")));
    assert_eq!(
        [Op::Decorate, Op::Store].map(|op| count(&minimal, op)),
        [1, 0]
    );
}

#[test]
fn a_use_that_was_never_dominated_survives_other_cuts() {
    let module = shader(
        "%entry = OpLabel
         OpSelectionMerge %middle None
         OpBranchConditional %true %then %middle
         %then = OpLabel
         %x = OpNot %int %int_1
         OpBranch %middle
         %middle = OpLabel
         %y = OpBitCount %int %x
         OpSelectionMerge %end None
         OpBranchConditional %true %end %end
         %end = OpLabel
         OpReturn",
    );
    let is_broken = |it: &Module| {
        it.functions().any(|f| {
            it.verify_function(f.id())
                .is_err_and(|flaw| flaw.problem.contains("dominate a use"))
        })
    };
    assert_eq!(
        count(&reduce(&module, WHOLE, 1, is_broken), Op::BranchConditional),
        1
    );
}

#[test]
fn a_function_with_early_returns_is_inlined() {
    let with = |header: &str, latch: &str| {
        shader(&format!(
            "%signature = OpTypeFunction %int %int %int
             %entry = OpLabel
             %call = OpFunctionCall %int %f %int_1 %int_2
             %user = OpSNegate %int %call
             OpReturn
             %f = OpFunction %int None %signature
             %p = OpFunctionParameter %int
             %q = OpFunctionParameter %int
             %start = OpLabel
             OpBranch %header
             %header = OpLabel
             {header}
             OpBranchConditional %true %early %late
             %early = OpLabel
             OpReturnValue %p
             {latch}
             %late = OpLabel
             OpReturnValue %q
             OpFunctionEnd"
        ))
    };
    let counts = |module: &Module| [Op::Function, Op::Phi, Op::Return].map(|op| count(module, op));
    let from_selection = cut(&INLINING, &with("OpSelectionMerge %late None", ""), WHOLE).unwrap();
    assert_eq!(counts(&from_selection), [1, 1, 1]);
    let results = from_selection
        .def(named("call"))
        .unwrap()
        .phi_inputs()
        .map(|(value, _)| value);
    assert!(results.eq(["int_1", "int_2"].map(named)));

    let in_loop = with(
        "OpLoopMerge %late %latch None",
        "%latch = OpLabel\nOpBranch %header",
    );
    assert_eq!(counts(&cut(&INLINING, &in_loop, WHOLE).unwrap()), [1, 0, 2]);
}

#[test]
fn the_stage_changes_only_if_nothing_needs_it() {
    let changes = |code: &str, scope| {
        cut(&STAGE, &shader(&format!("%entry = OpLabel\n{code}")), scope).is_some()
    };
    assert!(changes("OpReturn", WHOLE));
    assert!(!changes("OpReturn", Scope::Module(Interface::Keep)));
    assert!(!changes("OpKill", WHOLE));
    assert!(!changes("%slope = OpDPdx %float %float_1\nOpReturn", WHOLE));
}

#[test]
fn one_of_many_identical_instructions_stays() {
    let extensions = "OpSourceExtension \"GL_x\"\n".repeat(9);
    let module = read(
        Reading::Exact,
        &LIBRARY.replacen("%void =", &format!("{extensions}%void ="), 1),
    );
    let left = |it: &Module| written(it, |inst| inst.op == Op::SourceExtension);
    assert_eq!(left(&module), 9);
    assert_eq!(left(&reduce(&module, WHOLE, 1, |it| left(it) > 0)), 1);
}

#[test]
fn an_entry_point_loses_its_name_unless_the_interface_is_kept() {
    let module = read(
        Reading::Exact,
        &DEBUG_INFO.replace("\"main\"", "\"secret\""),
    );
    let name_after = |scope| {
        let minimal = reduce(&module, scope, 1, |_| true);
        minimal.section(Section::EntryPoints)[0].string(2)
    };
    assert_eq!(name_after(WHOLE), "main");
    assert_eq!(name_after(Scope::Module(Interface::Keep)), "secret");
}
