//! The tests spell out shaders in assembly, with two shorthands: the usual types are declared, and
//! `%vec2(1,2)` is a constant.

mod flow;
mod graphics;
mod images;
mod operations;
mod properties;
mod synchronisation;

use regex::{Captures, Regex};

use super::*;
use crate::pipeline::{ResourceId, Setup, Size, generate};
use crate::spirv::assemble::{assemble, with_names};
use crate::spirv::{Id, Module};

const CAPABILITIES: &str = r#"
    OpCapability Shader
    OpCapability Float16
    OpCapability Float64
    OpCapability Int8
    OpCapability Int16
    OpCapability Int64
    OpCapability DerivativeControl
    OpCapability InterpolationFunction
    OpCapability GroupNonUniform
    %glsl = OpExtInstImport "GLSL.std.450"
    OpMemoryModel Logical GLSL450
"#;

const TYPES: &str = "
    %void = OpTypeVoid
    %action = OpTypeFunction %void
    %bool = OpTypeBool
    %byte = OpTypeInt 8 1
    %ushort = OpTypeInt 16 0
    %int = OpTypeInt 32 1
    %uint = OpTypeInt 32 0
    %long = OpTypeInt 64 1
    %half = OpTypeFloat 16
    %float = OpTypeFloat 32
    %double = OpTypeFloat 64
    %vec2 = OpTypeVector %float 2
    %vec3 = OpTypeVector %float 3
    %vec4 = OpTypeVector %float 4
    %ivec2 = OpTypeVector %int 2
    %uvec2 = OpTypeVector %uint 2
    %uvec3 = OpTypeVector %uint 3
    %bvec2 = OpTypeVector %bool 2
    %mat2 = OpTypeMatrix %vec2 2
    %mat3 = OpTypeMatrix %vec3 3
    %true = OpConstantTrue %bool
    %false = OpConstantFalse %bool
    %local_uint = OpTypePointer Function %uint
    %local_float = OpTypePointer Function %float
";

/// Declares a constant and its parts, and returns its name.
fn constant(ty: &str, numbers: &[&str], declared: &mut Vec<String>) -> String {
    let (part, size) = match ty {
        "vec2" | "vec3" | "vec4" => ("float", 1),
        "ivec2" => ("int", 1),
        "uvec2" => ("uint", 1),
        "mat2" => ("vec2", 2),
        "mat3" => ("vec3", 3),
        _ => ("", 0),
    };
    let definition = if size == 0 {
        format!("OpConstant %{ty} {}", numbers[0])
    } else {
        let parts = numbers.chunks(size).map(|it| constant(part, it, declared));
        format!(
            "OpConstantComposite %{ty} {}",
            Vec::from_iter(parts).join(" ")
        )
    };
    let at = declared.iter().position(|it| *it == definition);
    let at = at.unwrap_or_else(|| {
        declared.push(definition);
        declared.len() - 1
    });
    format!("%constant{at}")
}

/// `text` is the entry point and the decorations, a line of `---`, the globals, another such line,
/// and the rest of `main` after its first label, with any other functions.
fn module(text: &str) -> Module {
    let mut declared = vec![];
    let shorthand = Regex::new(r"%(\w+)\(([^)]*)\)").unwrap();
    let text = shorthand.replace_all(text, |found: &Captures| {
        constant(
            &found[1],
            &Vec::from_iter(found[2].split(',')),
            &mut declared,
        )
    });
    let constants = declared.iter().enumerate();
    let constants = String::from_iter(constants.map(|(at, it)| format!("%constant{at} = {it}\n")));
    let [head, globals, body] = Vec::from_iter(text.split("---"))[..] else {
        panic!("there are not three parts in {text}");
    };
    let main = "%main = OpFunction %void None %action\n%entry = OpLabel";
    let end = if body.contains("OpFunctionEnd") {
        ""
    } else {
        "OpReturn\nOpFunctionEnd"
    };
    let demotes = body.contains("OpDemoteToHelperInvocation");
    let extra = if demotes {
        "OpCapability DemoteToHelperInvocation"
    } else {
        ""
    };
    assemble(
        3,
        &[
            extra,
            CAPABILITIES,
            head,
            TYPES,
            &constants,
            globals,
            main,
            body,
            end,
        ]
        .join("\n"),
    )
}

fn workload(module: Module) -> Workload {
    let setup = Setup {
        size: Size {
            width: 16,
            height: 16,
        },
        ..Setup::default()
    };
    generate(module, &setup).unwrap().workload
}

/// A compute shader of this many invocations, with four `uint`s of results. `%index` is the
/// invocation's, and `%out0` to `%out3` point to the results, which start as zeros.
fn compute(invocations: u32, head: &str, globals: &str, body: &str) -> Workload {
    let variables = body
        .lines()
        .filter(|it| it.contains("OpVariable") && !body.contains("OpFunctionEnd"));
    let variables = Vec::from_iter(variables);
    let rest = Vec::from_iter(body.lines().filter(|it| !variables.contains(it)));
    let outputs = (0..4)
        .map(|at| format!("%out{at} = OpAccessChain %stored_uint %buffer %int(0) %int({at})\n"));
    let mut workload = workload(module(&format!(
        r#"OpEntryPoint GLCompute %main "main" %local_index
        OpExecutionMode %main LocalSize {invocations} 1 1
        OpDecorate %local_index BuiltIn LocalInvocationIndex
        OpDecorate %four ArrayStride 4
        OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0
        OpDecorate %buffer DescriptorSet 0
        OpDecorate %buffer Binding 0
        {head}
        ---
        %input_uint = OpTypePointer Input %uint
        %local_index = OpVariable %input_uint Input
        %four = OpTypeArray %uint %uint(4)
        %block = OpTypeStruct %four
        %stored_block = OpTypePointer StorageBuffer %block
        %stored_uint = OpTypePointer StorageBuffer %uint
        %buffer = OpVariable %stored_block StorageBuffer
        {globals}
        ---
        {}
        %index = OpLoad %uint %local_index
        {}{}"#,
        variables.join("\n"),
        String::from_iter(outputs),
        rest.join("\n"),
    )));
    let result = first_result(&workload);
    workload[result].bytes.fill(0);
    workload
}

/// A fragment shader for 16 by 16 pixels. `%x` and `%y` are the pixel's centre, `%uv` runs from 0 to
/// 1 over the picture, and `%colour` is the output.
fn fragment(head: &str, globals: &str, body: &str) -> Workload {
    workload(module(&format!(
        r#"OpEntryPoint Fragment %main "main" %coord %varying %colour
        OpExecutionMode %main OriginUpperLeft
        {head}
        OpDecorate %coord BuiltIn FragCoord
        OpDecorate %varying Location 0
        OpDecorate %colour Location 0
        ---
        %input_vec2 = OpTypePointer Input %vec2
        %input_vec4 = OpTypePointer Input %vec4
        %output_vec4 = OpTypePointer Output %vec4
        %coord = OpVariable %input_vec4 Input
        %varying = OpVariable %input_vec2 Input
        %colour = OpVariable %output_vec4 Output
        {globals}
        ---
        %position = OpLoad %vec4 %coord
        %x = OpCompositeExtract %float %position 0
        %y = OpCompositeExtract %float %position 1
        %uv = OpLoad %vec2 %varying
        {body}"#
    )))
}

fn first_result(workload: &Workload) -> ResourceId {
    workload.results().next().expect("there is a result").0
}

fn id(name: &str) -> Id {
    Id(crate::spirv::assemble::id(name))
}

fn text(numbers: impl IntoIterator<Item = Known>) -> String {
    Vec::from_iter(numbers.into_iter().map(|it| it.to_string())).join(" ")
}

/// The numbers of the first result, or the rule by which the run is not well defined.
fn verdict_with(workload: &Workload, options: &Options) -> String {
    match run(workload, options) {
        Ok(outcome) => match outcome.doubt() {
            Some(doubt) => format!("{:?}", doubt.explanation.rule),
            None => text(
                outcome
                    .bounds(first_result(workload))
                    .flat_map(|(_, it)| it),
            ),
        },
        Err(Error::Undefined(explanation)) => format!("fault: {:?}", explanation.rule),
        Err(other) => with_names(&other.to_string()),
    }
}

fn verdict(workload: &Workload) -> String {
    verdict_with(workload, &Options::default())
}

/// What is known of one pixel of the first result.
fn pixel(workload: &Workload, at: [u32; 2]) -> String {
    let outcome = run(workload, &Options::default()).unwrap();
    let mut pixels = outcome.bounds(first_result(workload));
    text(pixels.find(|it| it.0 == Position::Pixel(at)).unwrap().1)
}

/// How many pixels or values are unknown, and how many undefined.
fn doubtful(workload: &Workload) -> [usize; 2] {
    let outcome = run(workload, &Options::default()).unwrap();
    outcome
        .doubt()
        .map_or([0; 2], |it| [it.unknown, it.undefined])
}
