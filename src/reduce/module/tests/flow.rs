//! The passes that change control flow.

use super::passes::{check, cut};
use super::*;
use crate::reduce::module::passes::*;
use crate::transform::testing::{Case, named};

#[test]
fn a_construct_becomes_a_block_and_its_values_get_placeholders() {
    check(
        &CONSTRUCTS,
        "
        + %new = OpUndef %int
          %entry = OpLabel
        - OpSelectionMerge %end None
        - OpBranchConditional %true %then %else
        - %then = OpLabel
        - %x = OpIAdd %int %int_1 %int_1
          OpBranch %end
        - %else = OpLabel
        - OpBranch %end
          %end = OpLabel
        - %y = OpPhi %int %x %then %int_1 %else
        + %y = OpPhi %int %new %entry
          OpReturn
    ",
    );
}

#[test]
fn a_branch_keeps_one_arm_and_phis_drop_the_other() {
    check(
        &BRANCHES,
        "
          %entry = OpLabel
        - OpSelectionMerge %end None
        - OpBranchConditional %true %then %end
        + OpBranch %then
          %then = OpLabel
          OpBranch %end
          %end = OpLabel
        - %y = OpPhi %int %int_1 %entry %int_2 %then
        + %y = OpPhi %int %int_2 %then
          OpReturn
    ",
    );
}

#[test]
fn cases_and_needless_selections_go() {
    check(
        &CASES,
        "
          %entry = OpLabel
          OpSelectionMerge %end None
        - OpSwitch %int_0 %end 1 %one 2 %end
        + OpSwitch %int_0 %end
        - %one = OpLabel
        - OpBranch %end
          %end = OpLabel
          OpReturn
    ",
    );
    check(
        &SELECTIONS,
        "
          %entry = OpLabel
          OpBranch %loop
          %loop = OpLabel
          OpLoopMerge %end %continue None
          OpBranch %body
          %body = OpLabel
        - OpSelectionMerge %stay None
          OpBranchConditional %true %end %stay
          %stay = OpLabel
          OpBranch %continue
          %continue = OpLabel
          OpBranch %loop
          %end = OpLabel
          OpReturn
    ",
    );
}

#[test]
fn a_loop_that_is_left_early_becomes_a_selection() {
    check(
        &LOOPS,
        "
        + %new = OpUndef %bool
          %entry = OpLabel
          OpBranch %loop
          %loop = OpLabel
        - %i = OpPhi %int %int_0 %entry %next %continue
        + %i = OpPhi %int %int_0 %entry
        - OpLoopMerge %end %continue None
        - OpBranch %check
        + OpSelectionMerge %end None
        + OpBranchConditional %new %check %end
          %check = OpLabel
          %more = OpSLessThan %bool %i %int_9
          OpBranchConditional %more %continue %end
          %continue = OpLabel
        - %next = OpIAdd %int %i %int_1
        - OpBranch %loop
        + OpBranch %end
          %end = OpLabel
          OpReturn
    ",
    );
}

#[test]
fn blocks_are_merged_skipped_and_removed() {
    let listing = "
          %entry = OpLabel
          OpBranch %if
          %if = OpLabel
          OpSelectionMerge %end None
          OpBranchConditional %true %detour %end
          %detour = OpLabel
          OpBranch %end
          %lost = OpLabel
          OpKill
          %end = OpLabel
          OpReturn
    ";
    let module = Case::new(listing).before.module;
    for (pass, gone) in [
        (&MERGES, "if"),
        (&DETOURS, "detour"),
        (&UNUSED_BLOCKS, "lost"),
    ] {
        let after = cut(pass, &module, WHOLE).unwrap();
        assert!(
            count(&after, Op::Label) == 4 && after.block(named(gone)).is_none(),
            "{}",
            text(&after)
        );
    }
}

#[test]
fn the_code_before_a_loop_sinks_into_its_header() {
    let module = crate::spirv::listing::shader(
        "%entry = OpLabel
         OpSelectionMerge %end None
         OpBranchConditional %true %before %end
         %before = OpLabel
         %x = OpNot %int %int_1
         OpBranch %header
         %header = OpLabel
         %i = OpPhi %int %int_0 %before %x %header
         OpLoopMerge %after %header None
         OpBranchConditional %true %header %after
         %after = OpLabel
         OpBranch %end
         %end = OpLabel
         OpReturn",
    );
    let named = crate::spirv::assemble::named;
    let after = super::passes::cut(&PREHEADERS, &module, WHOLE).unwrap();
    let header = after.block(named("header")).unwrap();
    assert!(after.block(named("before")).is_none());
    assert_eq!(after.site(named("x")), Some(header.site(1)));
    assert!(
        header.body[0]
            .phi_inputs()
            .any(|it| it == (named("int_0"), named("entry")))
    );
}
