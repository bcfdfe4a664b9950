use crate::spirv::assemble::{named, with_names};
use crate::spirv::listing::shader;
use crate::spirv::{Instruction, Module, Op};

fn verdict(module: &Module) -> String {
    module
        .verify_function(named("main"))
        .map_or_else(|flaw| with_names(&flaw.to_string()), |()| "valid".into())
}

#[track_caller]
fn assert_verdict(listing: &str, expected: &str) {
    let actual = verdict(&shader(listing));
    assert!(
        actual.contains(expected),
        "\"{actual}\", not \"{expected}\", for:\n{listing}"
    );
}

/// Each row is instructions for the entry block, parted by `/`, then `=>` and the verdict.
#[track_caller]
fn assert_rows(rows: &str) {
    for (code, expected) in rows.lines().filter_map(|row| row.split_once(" => ")) {
        let listing = format!(
            "
            %pair = OpTypeStruct %int %vec2
            %Function_pair = OpTypePointer Function %pair
            %minus_one = OpConstant %int -1
            %v2 = OpUndef %vec2
            %v3 = OpUndef %vec3
            %m3 = OpUndef %mat3
            %both = OpUndef %pair
            %input = OpVariable %Input_int Input
            %takes_pointer = OpTypeFunction %int %Function_int
            %entry = OpLabel
            %number = OpVariable %Function_int Function
            %record = OpVariable %Function_pair Function
            {}
            OpReturn
            %callee = OpFunction %int None %takes_pointer
            %parameter = OpFunctionParameter %Function_int
            %callee_entry = OpLabel
            OpReturnValue %int_0
            OpFunctionEnd
            ",
            code.replace('/', "\n")
        );
        assert_verdict(&listing, expected);
    }
}

/// Each row is blocks parted by `;`, then `=>` and the verdict. A block is its name, optionally
/// `if MERGE` or `loop MERGE CONTINUE`, a colon and its successors. With three or more it switches.
#[track_caller]
fn assert_graphs(rows: &str) {
    let spell = |block: &str| {
        let (head, targets) = block.split_once(':').unwrap();
        let [head, targets] = [head, targets].map(|it| it.split_whitespace().collect::<Vec<_>>());
        let merge = match head[1..] {
            ["if", merge] => format!("OpSelectionMerge %{merge} None"),
            ["loop", merge, target] => format!("OpLoopMerge %{merge} %{target} None"),
            _ => String::new(),
        };
        let terminator = match &targets[..] {
            [] => "OpReturn".into(),
            [only] => format!("OpBranch %{only}"),
            [yes, no] => format!("OpBranchConditional %true %{yes} %{no}"),
            [default, cases @ ..] => {
                let cases: String = cases
                    .iter()
                    .enumerate()
                    .map(|(n, it)| format!(" {n} %{it}"))
                    .collect();
                format!("OpSwitch %int_0 %{default}{cases}")
            }
        };
        format!("%{} = OpLabel\n{merge}\n{terminator}\n", head[0])
    };
    for (graph, expected) in rows.lines().filter_map(|row| row.split_once(" => ")) {
        assert_verdict(&graph.split(';').map(spell).collect::<String>(), expected);
    }
}

#[test]
fn ids_exist_and_are_of_the_right_sort() {
    assert_rows(
        "
        %x = OpIAdd %int %int_1 %absent => %absent does not exist
        %x = OpIAdd %int_1 %int_1 %int_1 => %int_1 is not a type
        %x = OpIAdd %int %int_1 %int => %int is not a value
        %x = OpIAdd %int %int_1 %callee => %callee is not a value
        %x = OpIAdd %int %int_1 %x => %x is used before its definition
        %x = OpLoad %int %parameter => %parameter is a parameter of another function
        %x = OpDPdxFine %float %float_1 => %x needs a capability
        %x = OpCopyLogical %pair %both => %x needs a capability or a version
        ",
    );
}

#[test]
fn numeric_types_agree() {
    assert_rows(
        "
        %x = OpIAdd %uint %int_1 %uint_1 => valid
        %x = OpUDiv %uint %int_1 %uint_1 => wrong type
        %x = OpFAdd %vec2 %v2 %v3 => wrong type
        %x = OpFOrdLessThan %bvec2 %v2 %v2 => valid
        %x = OpFOrdLessThan %bool %v2 %v2 => wrong type
        %x = OpMatrixTimesVector %vec3 %m3 %v3 => valid
        %x = OpMatrixTimesVector %vec3 %m3 %v2 => wrong type
        %x = OpBitcast %ivec2 %v2 => valid
        %x = OpBitcast %int %v2 => wrong type
        %x = OpSConvert %int %uint_1 => wrong type
        %x = OpExtInst %float %glsl Distance %v2 %v2 => valid
        %x = OpExtInst %float %glsl Distance %v2 => wrong type
        %x = OpExtInst %vec2 %glsl Cross %v2 %v2 => wrong type
        ",
    );
}

#[test]
fn composites_have_their_parts() {
    assert_rows(
        "
        %x = OpCompositeConstruct %vec3 %v2 %float_1 => valid
        %x = OpCompositeConstruct %vec3 %v2 %v2 => wrong type
        %x = OpCompositeConstruct %pair %v2 %int_1 => wrong type
        %x = OpCompositeExtract %float %both 1 1 => valid
        %x = OpCompositeExtract %float %both 1 2 => wrong type
        %x = OpCompositeInsert %pair %float_1 %both 0 => wrong type
        %x = OpVectorShuffle %vec2 %v2 %v3 4 4294967295 => valid
        %x = OpVectorShuffle %vec2 %v2 %v3 5 0 => wrong type
        %x = OpSelect %vec2 %true %v2 %v2 => wrong type
        ",
    );
}

#[test]
fn pointers_are_used_as_declared() {
    assert_rows(
        "
        %p = OpAccessChain %Function_float %record %int_1 %int_0 / OpStore %p %float_1 => valid
        %p = OpAccessChain %Function_int %record %int_1 => %p does not have the type that its indices
        %i = OpCopyObject %int %int_0 / %p = OpAccessChain %Function_int %record %i => %i selects no part
        %p = OpAccessChain %Function_float %record %int_1 %minus_one => %minus_one is a negative index
        %x = OpLoad %float %number => %x does not have the type
        %x = OpAtomicLoad %pair %record %int_1 %int_0 => cannot be accessed atomically
        OpStore %number %float_1 => %float_1 is stored in memory of another type
        OpStore %input %int_1 => %input points to read-only memory
        OpCopyMemory %number %record => %record is copied to memory of another type
        %p = OpSelect %Function_int %true %number %number => %p is a variable pointer
        %p = OpVariable %Function_int Function %float_1 => %float_1 is not a constant of its variable's type
        %p = OpVariable %Private_int Private => %p is not in the Function storage class
        OpNop / %p = OpVariable %Function_int Function => %entry has an instruction out of place
        ",
    );
}

#[test]
fn calls_match_their_callee() {
    assert_rows(
        "
        %x = OpFunctionCall %int %callee %number => valid
        %x = OpFunctionCall %void %callee %number => %callee returns another type
        %x = OpFunctionCall %int %callee => %callee takes another number of arguments
        %x = OpFunctionCall %int %callee %record => %record does not have the type of its parameter
        %p = OpCopyObject %Function_int %number / %x = OpFunctionCall %int %callee %p => %p is a computed
        %x = OpFunctionCall %void %main => %main is an entry point
        ",
    );
}

#[test]
fn definitions_dominate_uses_that_can_be_reached() {
    let check = |at_merge: &str, expected| {
        let listing = format!(
            "
            %entry = OpLabel
            OpSelectionMerge %merge None
            OpBranchConditional %true %then %merge
            %then = OpLabel
            %x = OpCopyObject %int %int_1
            OpBranch %merge
            %merge = OpLabel
            {at_merge}
            OpReturn
            "
        );
        assert_verdict(&listing, expected);
    };
    check("%y = OpPhi %int %x %then %int_1 %entry", "valid");
    check(
        "%y = OpPhi %int %int_1 %then %x %entry",
        "%x does not dominate the predecessor",
    );
    check(
        "%y = OpPhi %int %x %then",
        "%y does not name each predecessor",
    );
    check(
        "%y = OpPhi %int %x %then %x %then",
        "%y does not name each predecessor",
    );
    check(
        "%y = OpPhi %int %x %then %true %entry",
        "%true does not have the type of its OpPhi",
    );
    check("%y = OpCopyObject %int %x", "%x does not dominate a use");
    check(
        "OpReturn\n%orphan = OpLabel\n%y = OpCopyObject %int %x",
        "valid",
    );
}

#[test]
fn blocks_are_in_order_and_selections_nest() {
    assert_graphs(
        "
        a if m: b c; b: m; c: ; m: => valid
        a: c; b: ; c: b => %b comes before a block that dominates it
        a: b; b: a => %a is the entry block
        a: b c; b: ; c: => %a needs an OpSelectionMerge
        a if m: b m; b if m: c m; c: m; m: => %m is the merge block of two headers
        a if m: b m; b if n: c n; c: m; n: m; m: => %c leaves its construct
        a if m: b c; b if n: n n; c: n; n: m; m: => %b does not dominate its merge block
        ",
    );
}

#[test]
fn loops_have_one_back_edge_and_known_exits() {
    assert_graphs(
        "
        a: h; h loop m c: b m; b if n: t n; t: m c; n: c; c: h m; m: => valid
        a: h; h loop m h: h m; m: => valid
        a: h; h loop m c: m; c: h; m: => valid
        a: b; b: b => %b has a back edge but heads no loop
        a: ; b: c; c: b => %b has a back edge but heads no loop
        a: h; h loop m c: c; c: m; m: => %h heads a loop that has no back edge
        a: h; h loop m c: b c; b: h; c: h; m: => %h heads a loop that has two back edges
        a: h; h loop m c: c; c if n: r n; r: ; n: h; m: => %c is a continue target with a path that avoids
        a: h; h loop m c: i; i loop n d: m d; d: i; n: c; c: h; m: => %i leaves its construct
        ",
    );
}

#[test]
fn cases_fall_through_only_to_the_next() {
    assert_graphs(
        "
        s if m: m x x y; x: y; y: m; m: => valid
        s if m: d x y; x: d; d: y; y: m; m: => valid
        s if m: m x y; x if n: m n; n: m; y: m; m: => valid
        s if m: m x y; x: m; y: x; m: => %y falls through to a case that is not the next one
        s if m: d x y; d: y; x: y; y: m; m: => %y is a case that two others fall through to
        s if m: d x y; x: y d; d: m; y: m; m: => %x falls through to two cases
        s if m: m x y; x: z; y: z; z: m; m: => %x is a case that branches into the middle of another
        ",
    );
}

#[test]
fn an_unknown_opcode_passes_and_may_define_an_id() {
    let mut module = shader("%entry = OpLabel\n%y = OpIAdd %int %x %int_1\nOpReturn");
    assert_eq!(verdict(&module), "%x does not exist");
    let unknown = Instruction::effect(Op(60_000), []).with_literals([named("int").0, named("x").0]);
    module.insert(module.site(named("y")).unwrap(), [unknown]);
    assert_eq!(verdict(&module), "valid");
}
