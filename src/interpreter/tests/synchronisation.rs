//! Races, barriers and atomics. Workgroups of 128 take two waves.

use super::*;

const SHARED: &str = "
    %shared_uint = OpTypePointer Workgroup %uint
    %shared = OpVariable %shared_uint Workgroup";

/// Workgroup scope, with acquire-release semantics for workgroup memory.
const BARRIER: &str = "OpControlBarrier %uint(2) %uint(2) %uint(264)";
/// The same, for buffers too.
const FULL_BARRIER: &str = "OpControlBarrier %uint(2) %uint(2) %uint(328)";
/// Device scope, with acquire-release semantics for buffers.
const BUFFER_BARRIER: &str = "OpMemoryBarrier %uint(1) %uint(72)";

/// `body` for the invocations whose index stands so to a number.
fn only(name: &str, test: &str, number: u32, body: &str) -> String {
    format!(
        "%is_{name} = {test} %bool %index %uint({number})
        OpSelectionMerge %after_{name} None
        OpBranchConditional %is_{name} %{name} %after_{name}
        %{name} = OpLabel
        {body}
        OpBranch %after_{name}
        %after_{name} = OpLabel"
    )
}

/// The last invocation writes 5 to `place`, and after `between` the first copies it to a result.
fn hand_over(place: &str, between: &str) -> Workload {
    let write = only(
        "writer",
        "OpIEqual",
        127,
        &format!("OpStore {place} %uint(5)"),
    );
    let read = only(
        "reader",
        "OpIEqual",
        0,
        &format!("%value = OpLoad %uint {place}\nOpStore %out0 %value"),
    );
    compute(128, "", SHARED, &[&write, between, &read].join("\n"))
}

fn with_groups(mut workload: Workload, count: u32) -> Workload {
    for command in &mut workload.commands {
        if let Command::Dispatch { groups, .. } = command {
            groups[0] = count;
        }
    }
    workload
}

fn atomic(name: &str, op: &str, place: &str, value: &str) -> String {
    format!("%{name} = OpAtomic{op} %uint {place} %uint(1) %uint(0) {value}\n")
}

#[test]
fn a_barrier_orders_the_memory_that_it_names() {
    assert_eq!(verdict(&hand_over("%shared", BARRIER)), "5 0 0 0");
    assert_eq!(verdict(&hand_over("%shared", "")), "fault: DataRace");
    assert_eq!(verdict(&hand_over("%out1", BARRIER)), "fault: DataRace");
    assert_eq!(
        verdict(&hand_over("%out1", BUFFER_BARRIER)),
        "fault: DataRace"
    );
    assert_eq!(
        verdict(&hand_over("%out1", &[BUFFER_BARRIER, BARRIER].join("\n"))),
        "5 5 0 0"
    );
}

#[test]
fn nothing_orders_workgroups() {
    assert_eq!(
        verdict(&with_groups(hand_over("%shared", BARRIER), 2)),
        "fault: DataRace"
    );
}

#[test]
fn writes_of_the_same_value_race_and_reads_do_not() {
    assert_eq!(
        verdict(&compute(2, "", "", "OpStore %out0 %uint(1)")),
        "fault: DataRace"
    );
    assert_eq!(
        verdict(&compute(128, "", "", "%value = OpLoad %uint %out0")),
        "0 0 0 0"
    );
    let overwrite = only("writer", "OpIEqual", 0, "OpStore %out0 %uint(1)");
    assert_eq!(
        verdict(&compute(
            2,
            "",
            "",
            &format!("%value = OpLoad %uint %out0\n{overwrite}")
        )),
        "fault: DataRace"
    );
    assert_eq!(
        verdict(&compute(
            2,
            "",
            "",
            &format!("%value = OpLoad %uint %out0\n{BARRIER}\n{overwrite}")
        )),
        "fault: DataRace"
    );
    assert_eq!(
        verdict(&compute(
            2,
            "",
            "",
            &format!("%value = OpLoad %uint %out0\n{FULL_BARRIER}\n{overwrite}")
        )),
        "1 0 0 0"
    );
}

#[test]
fn workgroup_memory_starts_undefined() {
    assert_eq!(
        verdict(&compute(
            1,
            "",
            SHARED,
            "%value = OpLoad %uint %shared\nOpStore %out0 %value"
        )),
        "Uninitialised"
    );
}

#[test]
fn all_invocations_must_reach_a_barrier() {
    for (count, expected) in [
        (3, "fault: DivergentBarrier"),
        (64, "fault: DivergentBarrier"),
        (128, "0 0 0 0"),
    ] {
        assert_eq!(
            verdict(&compute(
                128,
                "",
                "",
                &only("some", "OpULessThan", count, BARRIER)
            )),
            expected
        );
    }
}

#[test]
fn atomics_of_one_sort_leave_a_known_value() {
    let body =
        atomic("sum", "IAdd", "%out0", "%index") + &atomic("most", "UMax", "%out1", "%index");
    assert_eq!(
        verdict(&with_groups(compute(128, "", "", &body), 2)),
        "16256 127 0 0"
    );
    assert_eq!(
        verdict(&compute(
            128,
            "",
            "",
            &atomic("old", "Exchange", "%out0", "%uint(3)")
        )),
        "3 0 0 0"
    );
}

#[test]
fn other_atomics_depend_on_their_order() {
    let mixed =
        atomic("sum", "IAdd", "%out0", "%index") + &atomic("most", "UMax", "%out0", "%index");
    assert_eq!(verdict(&compute(2, "", "", &mixed)), "AtomicOrder");
    assert_eq!(verdict(&compute(1, "", "", &mixed)), "0 0 0 0");
    assert_eq!(
        verdict(&compute(
            2,
            "",
            "",
            &atomic("old", "Exchange", "%out0", "%index")
        )),
        "AtomicOrder"
    );
}

#[test]
fn even_the_first_atomic_returns_an_unknown_value_if_others_follow() {
    let body = atomic("old", "IAdd", "%out0", "%uint(1)")
        + &only("first", "OpIEqual", 0, "OpStore %out1 %old");
    assert_eq!(verdict(&compute(1, "", "", &body)), "1 0 0 0");
    assert_eq!(doubtful(&compute(128, "", "", &body)), [1, 0]);
}

#[test]
fn an_atomic_races_with_a_plain_access_unless_a_barrier_parts_them() {
    let read = only(
        "first",
        "OpIEqual",
        0,
        "%value = OpLoad %uint %out0\nOpStore %out1 %value",
    );
    let add = atomic("old", "IAdd", "%out0", "%uint(1)");
    let with = |between| verdict(&compute(128, "", "", &format!("{add}{between}\n{read}")));
    assert_eq!(
        [with(""), with(BARRIER), with(FULL_BARRIER)],
        ["fault: DataRace", "fault: DataRace", "128 128 0 0"]
    );
}

#[test]
fn atomics_contend_across_a_barrier_that_does_not_name_their_memory() {
    let add = atomic("old", "IAdd", "%out0", "%uint(1)");
    let copy = atomic("sum", "Load", "%out0", "") + "OpStore %out1 %sum";
    let copy = only("first", "OpIEqual", 0, &copy);
    let with = |between| verdict(&compute(128, "", "", &format!("{add}{between}\n{copy}")));
    assert_eq!(
        [with(BARRIER), with(FULL_BARRIER)],
        ["AtomicOrder", "128 128 0 0"]
    );
}

#[test]
fn a_vertex_shader_may_run_twice() {
    let vertex = |stored: &str| {
        let writer = only(
            "first",
            "OpIEqual",
            0,
            &format!(
                "%old = OpLoad %uint %counter\n%new = OpIAdd %uint %old %uint(1)\nOpStore {stored} %new"
            ),
        );
        let workload = workload(module(&format!(
            r#"OpEntryPoint Vertex %main "main" %vertex %position
            OpDecorate %vertex BuiltIn VertexIndex
            OpDecorate %position BuiltIn Position
            OpDecorate %block Block
            OpMemberDecorate %block 0 Offset 0
            OpMemberDecorate %block 1 Offset 4
            OpDecorate %buffer DescriptorSet 0
            OpDecorate %buffer Binding 0
            ---
            %input_uint = OpTypePointer Input %uint
            %output_vec4 = OpTypePointer Output %vec4
            %block = OpTypeStruct %uint %uint
            %stored_block = OpTypePointer StorageBuffer %block
            %stored_uint = OpTypePointer StorageBuffer %uint
            %vertex = OpVariable %input_uint Input
            %position = OpVariable %output_vec4 Output
            %buffer = OpVariable %stored_block StorageBuffer
            ---
            OpStore %position %vec4(0,0,0,1)
            %index = OpLoad %uint %vertex
            %counter = OpAccessChain %stored_uint %buffer %int(0)
            %other = OpAccessChain %stored_uint %buffer %int(1)
            {writer}"#
        )));
        let outcome = run(&workload, &Options::default()).unwrap();
        outcome.doubt().map(|it| it.explanation.rule)
    };
    assert_eq!(
        [vertex("%other"), vertex("%counter")],
        [None, Some(Rule::RepeatedVertex)]
    );
}
