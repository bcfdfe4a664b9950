use crate::proto::{AccessChainClampingInfo, LoopLimiterInfo, TransformationAddFunction as Add};
use crate::transform::testing::*;

/// A case that adds `%f`, and the message that donates it. In `function`, `-` and `+` mark what
/// making it livesafe changes.
fn donation(globals: &str, function: &str) -> (Case, Add) {
    let donor = Case::new(&format!("{globals}\n{function}")).before.module;
    let instruction = donor.function(named("f")).unwrap().to_messages();
    let lines = function
        .lines()
        .map(str::trim)
        .filter(|line| !line.starts_with('-'));
    let added: String = lines.map(|line| format!("+ {line}\n")).collect();
    (
        Case::new(&format!("{globals}\n{added}")),
        Add {
            instruction,
            ..Add::default()
        },
    )
}

fn livesafe(globals: &str, function: &str) -> (Case, Add) {
    let (case, add) = donation(globals, function);
    let limiter = LoopLimiterInfo {
        loop_header_id: id("header"),
        load_id: id("count"),
        increment_id: id("next"),
        compare_id: id("compared"),
        logical_op_id: id("combined"),
        phi_id: numbers("int_2"),
    };
    let clamp = AccessChainClampingInfo {
        access_chain_id: id("chain"),
        compare_and_select_ids: pairs("ok_0:index_0 ok_1:index_1 ok_2:index_2"),
    };
    let add = Add {
        is_livesafe: true,
        loop_limiter_variable_id: id("counter"),
        loop_limit_constant_id: id("uint_5"),
        loop_limiter_info: vec![limiter],
        kill_unreachable_return_value_id: id("int_0"),
        access_chain_clamping_info: vec![clamp],
        ..add
    };
    (case, add)
}

const FOR_LOOPS: &str = "; %bool %Function_uint %uint_0 %uint_1 %uint_5";

const STORES: &str = "
      %f = OpFunction %void None %signature
      %pointer = OpFunctionParameter %Function_int
      %value = OpFunctionParameter %int
      %body = OpLabel
      %local = OpVariable %Function_int Function
      OpStore %pointer %value
      OpReturn
      OpFunctionEnd
";

#[test]
fn a_dead_function_has_dead_blocks_and_irrelevant_pointees() {
    let (case, add) = donation(
        "%signature = OpTypeFunction %void %Function_int %int",
        STORES,
    );
    let facts = case.applies(add).facts;
    assert!(facts.is_dead(named("body")) && !facts.is_livesafe(named("f")));
    let irrelevant = ["pointer", "local", "value"].map(|it| facts.is_pointee_irrelevant(named(it)));
    assert_eq!(irrelevant, [true, true, false]);
}

#[test]
fn the_function_must_be_new_and_valid_where_it_goes() {
    let (_, add) = donation(
        "%signature = OpTypeFunction %void %Function_int %int",
        STORES,
    );
    let into = |globals, reason| Case::new(globals).refuses(add.clone(), reason);
    into("; %Function_int", "%signature does not exist");
    into(
        "%signature = OpTypeFunction %void %int %Function_int",
        "%pointer does not match",
    );
    into("%local = OpUndef %int", "%local is already in use");
}

#[test]
fn a_livesafe_function_returns_instead_of_aborting() {
    let (case, add) = livesafe(
        "%int_fn = OpTypeFunction %int ; %float_0",
        "
          %f = OpFunction %int None %int_fn
          %body = OpLabel
        - OpKill
        + OpReturnValue %int_0
          OpFunctionEnd
        ",
    );
    let facts = case.applies(add.clone()).facts;
    assert!(facts.is_livesafe(named("f")) && !facts.is_dead(named("body")));
    case.refuses(
        Add {
            kill_unreachable_return_value_id: id("float_0"),
            ..add
        },
        "function's result type",
    );
}

#[test]
fn a_livesafe_function_calls_only_livesafe_ones() {
    let (case, add) = livesafe(
        "%callee = OpFunction %void None %void_fn\n%callee_body = OpLabel\nOpReturn\nOpFunctionEnd",
        "
          %f = OpFunction %void None %void_fn
          %body = OpLabel
          %call = OpFunctionCall %void %callee
          OpReturn
          OpFunctionEnd
        ",
    );
    case.refuses(add.clone(), "%callee is called but is not livesafe");
    case.livesafe("callee").applies(add);
}

#[test]
fn indices_are_clamped_unless_known_to_be_in_bounds() {
    let globals = "
          %holder = OpTypeStruct %mat3
          %pointer = OpTypePointer Private %holder
          %global = OpVariable %pointer Private
          %any = OpUndef %int
    ";
    let (case, add) = livesafe(
        globals,
        "
          %f = OpFunction %void None %void_fn
          %body = OpLabel
        - %chain = OpAccessChain %Private_float %global %int_0 %any %uint_7
        + %ok_1 = OpULessThanEqual %bool %any %int_2
        + %index_1 = OpSelect %int %ok_1 %any %int_2
        + %ok_2 = OpULessThanEqual %bool %uint_7 %uint_2
        + %index_2 = OpSelect %uint %ok_2 %uint_7 %uint_2
        + %chain = OpAccessChain %Private_float %global %int_0 %index_1 %index_2
          OpReturn
          OpFunctionEnd
        ",
    );
    case.applies(add.clone());
    let without_constants = format!("{globals} ; %Private_float %int_0 %uint_7 %bool");
    Case::new(&without_constants).refuses(add.clone(), "%any cannot be clamped");
    case.refuses(
        Add {
            access_chain_clamping_info: vec![],
            ..add
        },
        "%chain has no ids",
    );
}

#[test]
fn a_conditional_back_edge_also_tests_the_limit() {
    let (case, add) = livesafe(
        FOR_LOOPS,
        "
          %f = OpFunction %void None %void_fn
          %body = OpLabel
        + %counter = OpVariable %Function_uint Function %uint_0
          OpBranch %header
          %header = OpLabel
        + %count = OpLoad %uint %counter
        + %next = OpIAdd %uint %count %uint_1
        + OpStore %counter %next
        + %compared = OpULessThan %bool %count %uint_5
        + %combined = OpLogicalAnd %bool %true %compared
          OpLoopMerge %merge %header None
        - OpBranchConditional %true %header %merge
        + OpBranchConditional %combined %header %merge
          %merge = OpLabel
          OpReturn
          OpFunctionEnd
        ",
    );
    case.applies(add.clone());
    case.refuses(
        Add {
            loop_limit_constant_id: id("true"),
            ..add.clone()
        },
        "not a 32-bit integer constant",
    );
    case.refuses(
        Add {
            loop_limiter_info: vec![],
            ..add
        },
        "%header heads a loop that has no ids",
    );
}

/// A loop with an unconditional back edge, after which `after` runs.
fn while_loop(after: &str) -> (Case, Add) {
    let function = format!(
        "
          %f = OpFunction %void None %void_fn
          %body = OpLabel
        + %counter = OpVariable %Function_uint Function %uint_0
          OpBranch %header
          %header = OpLabel
          OpLoopMerge %merge %latch None
          OpBranchConditional %true %latch %break
          %break = OpLabel
          %found = OpCopyObject %int %int_1
          OpBranch %merge
          %latch = OpLabel
        + %count = OpLoad %uint %counter
        + %next = OpIAdd %uint %count %uint_1
        + OpStore %counter %next
        + %compared = OpUGreaterThanEqual %bool %count %uint_5
        - OpBranch %header
        + OpBranchConditional %compared %merge %header
          %merge = OpLabel
          {after}
          OpReturn
          OpFunctionEnd
        "
    );
    livesafe(FOR_LOOPS, &function)
}

#[test]
fn an_unconditional_back_edge_gains_a_way_out() {
    let (case, mut add) = while_loop(
        "- %result = OpPhi %int %found %break\n+ %result = OpPhi %int %found %break %int_2 %latch",
    );
    case.applies(add.clone());
    add.loop_limiter_info[0].phi_id.clear();
    case.refuses(add, "%result does not name each predecessor");
}

#[test]
fn the_way_out_may_not_bypass_a_definition() {
    let (case, add) = while_loop("%result = OpCopyObject %int %found");
    case.refuses(add, "%found does not dominate a use");
}
