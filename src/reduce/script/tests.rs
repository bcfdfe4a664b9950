use std::collections::HashMap;
use std::convert::Infallible;
use std::path::Path;

use super::*;
use crate::amber::Source;
use crate::spirv::Op;
use crate::spirv::assemble::assemble;
use crate::support::Digest;

/// Follows each search to its end, and runs the test once for each script.
struct Tester<F> {
    is_interesting: F,
    answers: HashMap<Digest, bool>,
}

impl<F: Fn(&Candidate) -> bool> Driver for Tester<F> {
    type Stop = Infallible;

    fn search<S: Search<Candidate = Candidate>>(
        &mut self,
        _: &str,
        mut search: S,
    ) -> Result<S, Infallible> {
        while let Some(question) = search.ask() {
            let answer = self.answers.entry(question.candidate.digest().clone());
            search = match *answer.or_insert_with(|| (self.is_interesting)(&question.candidate)) {
                true => question.if_interesting,
                false => question.otherwise,
            };
        }
        Ok(search)
    }
}

fn text(candidate: &Candidate) -> String {
    String::from_utf8_lossy(&candidate.bytes).into_owned()
}

/// The result, and the number of test runs.
fn reduced_by(script: &str, is_interesting: impl Fn(&Candidate) -> bool) -> (String, usize) {
    let source = Source::from_bytes(Path::new("case.amber"), script.as_bytes()).unwrap();
    let (builder, start, _) = Builder::new(source, || false);
    assert!(is_interesting(&start));
    let answers = HashMap::new();
    let mut tester = Tester {
        is_interesting,
        answers,
    };
    let Ok(best) = reduce(start, &Rc::new(builder), Interface::Reduce, &mut tester);
    assert!((tester.is_interesting)(&best));
    (text(&best), tester.answers.len())
}

fn keeping(script: &str, parts: &[&str]) -> String {
    reduced_by(script, |it| {
        parts.iter().all(|part| text(it).contains(part))
    })
    .0
}

/// A `SHADER` command that needs no assembler.
fn hex_shader(header: &str, assembly: &str) -> String {
    let bytes = assemble(0, assembly).to_bytes();
    let bytes = Vec::from_iter(bytes.iter().map(|byte| format!("{byte:x}")));
    format!("SHADER {header} SPIRV-HEX\n{}\nEND\n", bytes.join(" "))
}

fn has(candidate: &Candidate, shader: &str, op: Op) -> bool {
    let module = candidate.modules.get(shader);
    module.is_some_and(|module| module.instructions().any(|inst| inst.op == op))
}

#[test]
fn removes_commands_and_what_only_they_needed() {
    let script = "\u{feff}#!amber\r\n# A licence\r\nDEVICE_FEATURE shaderInt64
SHADER vertex same PASSTHROUGH
SHADER vertex other PASSTHROUGH
STRUCT pair\n  float a\nEND
BUFFER data DATA_TYPE pair DATA 1.0 END
BUFFER picture FORMAT R8G8B8A8_UNORM
PIPELINE graphics same
  ATTACH   same # why
  BIND BUFFER data AS uniform DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER picture AS color LOCATION 0
  DEPTH
    TEST on
    CLAMP off
  END
END
DERIVE_PIPELINE derived FROM same
  POLYGON_MODE fill
END
PIPELINE graphics unused\n  ATTACH other\nEND
REPEAT 5
  CLEAR derived
  RUN derived DRAW_GRID POS 3 4 SIZE 50 60 CELLS 7 8
END
RUN unused DRAW_RECT POS 0 0 SIZE 1 1
EXPECT picture IDX 0 0 SIZE 1 1 EQ_RGB 0 0 0
";
    assert_eq!(
        keeping(script, &["DRAW_GRID", "CLAMP"]),
        "#!amber\nSHADER vertex same PASSTHROUGH\nPIPELINE graphics derived\n  ATTACH same\n  DEPTH\n    CLAMP off\n  END\nEND\n\
         RUN derived DRAW_GRID POS 0 0 SIZE 1 1 CELLS 1 1\n"
    );
}

#[test]
fn reduces_a_script_that_we_cannot_run() {
    let script = "#!amber\nNEW_THING 1\nBUFFER b DATA_TYPE int8 DATA 1 2 END\nBUFFER c DATA_TYPE int8 DATA 3 END\n\
                  DEBUG b\n  STEP 1\n  STEP 2\nEND\n";
    assert_eq!(
        keeping(script, &["STEP 2"]),
        "#!amber\nBUFFER b DATA_TYPE int8 SIZE 1 FILL 0\nDEBUG b\n  STEP 2\nEND\n"
    );
}

#[test]
fn finds_the_least_count_by_bisection() {
    let count = |it: &Candidate| {
        it.script()
            .commands("REPEAT")
            .next()
            .and_then(|it| it.head.word(1).parse().ok())
    };
    let (result, runs) = reduced_by("REPEAT 1000\nNEW\nEND\n", |it| count(it) >= Some(137));
    assert_eq!(result, "REPEAT 137\nEND\n");
    assert!(runs <= 20, "{runs}");
}

#[test]
fn keeps_only_the_data_that_matters() {
    let values = Vec::from_iter((1000..1200).map(|it| it.to_string())).join("\n");
    let script = format!("BUFFER b DATA_TYPE vec2<int32> DATA\n{values}\nEND\n");
    assert_eq!(
        keeping(&script, &["1101", "1104"]),
        "BUFFER b DATA_TYPE vec2<int32> DATA 0 1101 0 0 1104 0 END\n"
    );
}

#[test]
fn cuts_text_by_balanced_lines() {
    let script = "SHADER compute k OPENCL-C
/* A kernel
   (one) */
#if A
int unused(int a,
           int b) { return a; }
#endif
kernel void f()
{
  for (;;) {
    if (x) {
      needle();
    } else {
      hay();
    }
  }
}
END
";
    let is_balanced = |text: &str| {
        ["{}", "()"]
            .iter()
            .all(|it| text.matches(&it[..1]).count() == text.matches(&it[1..]).count())
    };
    let (result, _) = reduced_by(script, |it| {
        assert!(is_balanced(&text(it)), "{}", text(it));
        text(it).contains("needle") && text(it).contains("void f")
    });
    assert_eq!(
        result,
        "SHADER compute k OPENCL-C\nkernel void f()\n      needle();\nEND\n"
    );
}

const TWO_BUFFERS: &str = "OpCapability Shader
    OpCapability Int64
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main \"main\"
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %block BufferBlock
    OpMemberDecorate %block 0 Offset 16
    OpDecorate %first DescriptorSet 0
    OpDecorate %first Binding 0
    OpDecorate %second DescriptorSet 0
    OpDecorate %second Binding 1
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %long = OpTypeInt 64 0
    %int = OpTypeInt 32 0
    %zero = OpConstant %int 0
    %block = OpTypeStruct %long
    %to_block = OpTypePointer Uniform %block
    %to_long = OpTypePointer Uniform %long
    %first = OpVariable %to_block Uniform
    %second = OpVariable %to_block Uniform
    %main = OpFunction %void None %signature
    %entry = OpLabel
    %from = OpAccessChain %to_long %first %zero
    %to = OpAccessChain %to_long %second %zero
    %value = OpLoad %long %from
    OpStore %to %value
    OpReturn
    OpFunctionEnd";

#[test]
fn a_shader_keeps_the_bindings_and_features_that_it_uses() {
    let script = format!(
        "DEVICE_FEATURE shaderInt64\nDEVICE_FEATURE shaderInt16\n{}\
         BUFFER a DATA_TYPE uint32 SIZE 64 SERIES_FROM 1 INC_BY 1\nBUFFER b DATA_TYPE uint32 SIZE 64 FILL 1
PIPELINE compute p
  ATTACH c
  BIND BUFFER a AS storage DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER b AS storage DESCRIPTOR_SET 0 BINDING 1
END
RUN p 4 4 1\n",
        hex_shader("compute c", TWO_BUFFERS)
    );
    let (result, _) = reduced_by(&script, |it| {
        let parts = [
            "RUN",
            "Binding 1",
            "Offset 16",
            "OpTypeInt 64",
            "OpAccessChain",
        ];
        has(it, "c", Op::Store)
            && (!it.printed.contains("c") || parts.iter().all(|part| text(it).contains(part)))
            && text(it).contains("RUN")
    });
    let (before, rest) = result
        .split_once("SHADER compute c SPIRV-ASM TARGET_ENV spv1.0\n")
        .unwrap();
    assert_eq!(before, "DEVICE_FEATURE shaderInt64\n");
    assert_eq!(
        rest.split_once("END\n").unwrap().1,
        "BUFFER b DATA_TYPE uint32 SIZE 6 FILL 0\nPIPELINE compute p\n  ATTACH c\n  \
         BIND BUFFER b AS storage DESCRIPTOR_SET 0 BINDING 1\nEND\nRUN p 1 1 1\n"
    );
}

#[test]
fn a_stage_keeps_the_outputs_that_the_next_one_reads() {
    let stage = |model: &str, class: &str, body: &str| {
        format!(
            "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint {model} %main \"main\" %passed
            OpDecorate %passed Location 3\n%void = OpTypeVoid\n%signature = OpTypeFunction %void\n%float = OpTypeFloat 32
            %one = OpConstant %float 1\n%pointer = OpTypePointer {class} %float\n%passed = OpVariable %pointer {class}
            %main = OpFunction %void None %signature\n%entry = OpLabel\n{body}\nOpReturn\nOpFunctionEnd"
        )
    };
    let script = format!(
        "{}{}PIPELINE graphics p\nATTACH v\nATTACH f\nEND\nRUN p DRAW_RECT POS 0 0 SIZE 1 1\n",
        hex_shader(
            "vertex v",
            &stage("Vertex", "Output", "OpStore %passed %one")
        ),
        hex_shader(
            "fragment f",
            &stage("Fragment", "Input", "%value = OpLoad %float %passed")
        ),
    );
    let (result, _) = reduced_by(&script, |it| {
        let reads = has(it, "f", Op::Load) && has(it, "f", Op::Decorate);
        reads
            && ["RUN", "ATTACH f"]
                .iter()
                .all(|part| text(it).contains(part))
    });
    assert_eq!(result.matches("Location 3").count(), 2, "{result}");
    assert!(!result.contains("OpStore"), "{result}");
}

#[test]
#[ignore = "needs glslangValidator"]
fn glsl_becomes_assembly_only_if_that_is_shorter() {
    let script =
        |code: &str| format!("SHADER compute c GLSL\n#version 450\nshared int a;\n{code}\nEND\n");
    let noise = "a += 1; ".repeat(200);
    let is_interesting = |it: &Candidate| has(it, "c", Op::ControlBarrier);

    let (result, _) = reduced_by(
        &script(&format!("void main() {{ {noise} barrier(); }}")),
        is_interesting,
    );
    assert!(
        result.contains("SPIRV-ASM") && !result.contains("OpIAdd"),
        "{result}"
    );

    let long_name = "b".repeat(250);
    let code = format!("void main() {{\n{noise}\nint {long_name}; barrier();\n}}");
    let (result, _) = reduced_by(&script(&code), is_interesting);
    let expected = format!(
        "SHADER compute c GLSL\n#version 450\nvoid main() {{\nint {long_name}; barrier();\n}}\nEND\n"
    );
    assert_eq!(result, expected);
}

#[test]
fn keeps_the_feature_without_which_amber_would_hang() {
    let features = ["Storage8BitFeatures.a", "Storage8BitFeatures.b", "Other.c"];
    let script = features.map(|it| format!("DEVICE_FEATURE {it}\n")).concat();
    assert_eq!(keeping(&script, &features[..2]), script);
    assert_eq!(keeping(&script, &features[..1]).lines().count(), 1);
}
