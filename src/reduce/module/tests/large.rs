//! Large modules take few runs.

use std::cell::Cell;
use std::rc::Rc;

use super::*;
use crate::search::Search;
use crate::spirv::listing::shader;

/// In each shape, step `#` takes `%1#` to `%1+` by the operation `@`. Ids are numbers, for speed.
const CHAIN: &str = "%2# = OpIAdd %int %1# %int_1; %1+ = @ %2#";
const STORES: &str = "%2# = OpLoad %int %v; %1+ = @ %2#; OpStore %v %1+";
const PHIS: &str = "OpSelectionMerge %4+ None; OpBranchConditional %true %3# %4+; %3# = OpLabel
    %2# = @ %1#; OpBranch %4+; %4+ = OpLabel; %1+ = OpPhi %int %2# %3# %1# %4#";

/// `count` steps, of which those at `culprits` are an `OpBitCount`.
fn steps(shape: &str, count: usize, culprits: &[usize]) -> Module {
    let step = |at: usize| {
        let op = if culprits.contains(&at) {
            "OpBitCount %int"
        } else {
            "OpNot %int"
        };
        shape
            .replace('#', &format!("{at:04}"))
            .replace('+', &format!("{:04}", at + 1))
            .replace('@', op)
            + ";"
    };
    let code: String = (0..count).map(step).collect();
    let listing = format!(
        "%out = OpVariable %Private_int Private; %40000 = OpLabel; %v = OpVariable %Function_int Function
         %10000 = OpLoad %int %out; {code} OpStore %out %1{count:04}; OpReturn"
    );
    shader(&listing.replace(';', "\n"))
}

#[track_caller]
fn assert_reduces(module: &Module, is_interesting: impl Fn(&Module) -> bool, most: (usize, usize)) {
    let mut runs = 0;
    let minimal = reduce(module, WHOLE, 1, |it| {
        runs += 1;
        is_interesting(it)
    });
    assert!(
        minimal.instruction_count() <= most.0 && runs <= most.1,
        "{runs} runs for\n{minimal}"
    );
}

#[test]
fn one_needed_instruction_is_found_by_halving() {
    for shape in [CHAIN, STORES, PHIS] {
        assert_reduces(
            &steps(shape, 600, &[222]),
            |it| count(it, Op::BitCount) == 1,
            (12, 40),
        );
    }
}

#[test]
fn far_apart_instructions_all_stay() {
    let module = steps(STORES, 600, &[3, 310, 590]);
    assert_reduces(&module, |it| count(it, Op::BitCount) == 3, (14, 90));
}

/// As for a compiler that drops dead code before it goes wrong.
#[test]
fn a_chain_that_must_reach_the_output_closes_up() {
    let is_stored = |module: &Module| {
        let stores = module.instructions().filter(|inst| inst.op == Op::Store);
        let mut pending: Vec<Id> = stores.map(|store| store.id_at(1)).collect();
        while let Some(id) = pending.pop() {
            let def = module.def(id).unwrap();
            if def.op == Op::BitCount {
                return true;
            }
            pending.extend(def.ids());
        }
        false
    };
    for length in [100, 600] {
        assert_reduces(&steps(CHAIN, length, &[length / 3]), is_stored, (15, 70));
    }
}

#[test]
fn a_short_chain_does_not_go_one_link_a_run() {
    assert_reduces(
        &steps(CHAIN, 200, &[30]),
        |it| count(it, Op::BitCount) == 1,
        (12, 45),
    );
}

/// `count` copies of `step`, numbered as in the shapes, of which the middle one has the `rare` operation.
fn repeated(step: &str, count: usize, [usual, rare]: [&str; 2]) -> String {
    let copy = |at: usize| {
        let numbered = step
            .replace('#', &format!("{at:04}"))
            .replace('+', &format!("{:04}", at + 1));
        numbered
            .replace('@', if at == count / 2 { rare } else { usual })
            .replace(';', "\n")
            + "\n"
    };
    (0..count).map(copy).collect()
}

#[test]
fn entry_points_go_with_their_code() {
    let ops = ["OpNot", "OpBitCount"];
    let entries = repeated("OpEntryPoint Vertex %1# \"main#\"", 400, ops);
    let function = "%1# = OpFunction %void None %void_fn; %2# = OpLabel; %3# = @ %int %int_1; OpReturn; OpFunctionEnd";
    let module = shader(&(entries + &repeated(function, 400, ops)));
    assert_reduces(&module, |it| count(it, Op::BitCount) == 1, (16, 40));
}

#[test]
fn a_chain_of_specialisation_constants_does_not_go_one_link_a_run() {
    let chain = repeated("%1+ = OpSpecConstantOp %int @ %1#", 300, ["Not", "SNegate"]);
    let module = shader(&format!(
        "%10000 = OpSpecConstant %int 7\n{chain}%entry = OpLabel\n%x = OpNot %int %10300\nOpReturn"
    ));
    let is_rare = |it: &Instruction| it.op == Op::SpecConstantOp && Op(it.word(0)) == Op::SNegate;
    assert_reduces(&module, |it| it.globals().iter().any(is_rare), (14, 70));
}

#[test]
fn a_cancelled_search_asks_nothing_more() {
    let (module, is_cancelled) = (steps(STORES, 20, &[7]), Rc::new(Cell::new(false)));
    let flag = Rc::clone(&is_cancelled);
    let refuse = move |_: &Module| {
        assert!(
            !flag.replace(true),
            "a candidate was built after the cancellation"
        );
        None
    };
    let search = Reduction::new(
        (module, ()),
        WHOLE,
        FxHashSet::default(),
        Memory::default(),
        refuse,
    );
    assert!(search.ask_while(&|| !is_cancelled.get()).is_none() && is_cancelled.get());
}
