//! The passes that read a run, with the real interpreter.

use std::cell::Cell;
use std::rc::Rc;

use super::*;
use crate::interpreter::{self, Invocation, Options, Outcome, Related, Rule, Trace, Tracing};
use crate::pipeline::{PipelineId, Setup, Size as Picture, Stage, generate};
use crate::reduce::module::candidates::{Candidates, Size, Task, largest_subset};
use crate::reduce::module::passes::defined::*;
use crate::reduce::module::passes::{Pass, STORES};
use crate::reduce::{Refusal, Run};
use crate::spirv::assemble::named;
use crate::spirv::listing;

const DEFINED: Scope = Scope::Defined(Interface::Reduce);

struct Interpreted(Outcome);

impl Interpreted {
    /// On four pixels in a row, of which the last is sampled.
    fn of(module: &Module) -> Result<Interpreted, Refusal> {
        let setup = Setup {
            size: Picture {
                width: 4,
                height: 1,
            },
            ..Setup::default()
        };
        let sample = Some(Invocation::Pixel([3, 0]));
        let options = Options {
            trace: Some(Tracing { sample }),
            ..Options::default()
        };
        let generated = generate(module.clone(), &setup).map_err(|_| Refusal::Other)?;
        let outcome = interpreter::run(&generated.workload, &options);
        let outcome = outcome.map_err(|_| Refusal::Other)?;
        let Some(cause) = outcome.doubt().map(|doubt| &doubt.explanation) else {
            return Ok(Interpreted(outcome));
        };
        Err(match (cause.rule, &cause.place, &cause.related) {
            (Rule::Uninitialised, Some(place), _)
            | (.., Some(Related::Source(Rule::Uninitialised, Some(place)))) => {
                Refusal::Uninitialised(place.result)
            }
            _ => Refusal::Other,
        })
    }
}

impl Run for Interpreted {
    fn trace(&self) -> &Trace {
        self.0.trace(PipelineId(0), Stage::Fragment).unwrap()
    }

    fn next(&self, candidate: &Module) -> Result<Rc<dyn Run>, Refusal> {
        Ok(Rc::new(Interpreted::of(candidate)?))
    }
}

/// A shader that draws the float `%result`. `%x` is the pixel's column.
fn shader(globals: &str, variables: &str, body: &str) -> Module {
    listing::shader(&format!(
        "
        OpEntryPoint Fragment %main \"main\" %colour %coordinate
        OpExecutionMode %main OriginUpperLeft
        OpDecorate %colour Location 0
        OpDecorate %coordinate BuiltIn FragCoord
        %colour = OpVariable %Output_vec4 Output
        %coordinate = OpVariable %Input_vec4 Input
        %eighth = OpConstant %float 0.125
        {globals}
        %entry = OpLabel
        {variables}
        %place = OpLoad %vec4 %coordinate
        %across = OpCompositeExtract %float %place 0
        %x = OpConvertFToS %int %across
        {body}
        %as_float = OpConvertSToF %float %result
        %scaled = OpFMul %float %as_float %eighth
        %pixel = OpCompositeConstruct %vec4 %scaled %scaled %scaled %scaled
        OpStore %colour %pixel
        OpReturn
        "
    ))
}

#[track_caller]
fn run(module: &Module) -> Interpreted {
    Interpreted::of(module).unwrap_or_else(|_| panic!("not well defined:\n{}", text(module)))
}

fn picture(module: &Module) -> Vec<Vec<u8>> {
    run(module).0.contents()
}

/// The module after those of the pass's cuts that `is_wanted` picks.
#[track_caller]
fn cut(pass: &Pass, module: &Module, is_wanted: impl Fn(&Cut) -> bool) -> Module {
    let run = run(module);
    let analysis = Analysis::new(module, DEFINED).with_trace(Some(run.trace()));
    let task = Task::new(
        module,
        DEFINED,
        FxHashSet::default(),
        Box::new(|_| Some(())),
    );
    let candidates = Candidates {
        analysis: &analysis,
        size: Size::of(module, DEFINED),
        task: &task,
        run: Some(&run),
        goes_on: &|| true,
    };
    let cuts = (pass.cuts)(&analysis);
    let wanted = Vec::from_iter(cuts.iter().filter(|it| is_wanted(it)));
    let built = largest_subset(&wanted, |cuts| candidates.build(cuts, |_| true));
    built.expect("a cut can be made").1.module
}

fn about(name: &str) -> impl Fn(&Cut) -> bool {
    move |cut| cut.subject == named(name)
}

/// Counts to five, and adds the column.
fn counting() -> Module {
    let body = "
        OpBranch %header
        %header = OpLabel
        %i = OpPhi %int %int_0 %entry %next %body
        %goes_on = OpSLessThan %bool %i %int_5
        OpLoopMerge %after %body None
        OpBranchConditional %goes_on %body %after
        %body = OpLabel
        %next = OpIAdd %int %i %int_1
        OpBranch %header
        %after = OpLabel
        %result = OpISub %int %i %x
    ";
    shader("", "", body)
}

#[test]
fn a_branch_that_went_one_way_is_fixed_and_one_that_went_both_is_not() {
    let body = "
        %is_early = OpSLessThan %bool %x %int_9
        OpSelectionMerge %joined None
        OpBranchConditional %is_early %joined %never
        %never = OpLabel
        OpKill
        %joined = OpLabel
        %is_first = OpSLessThan %bool %x %int_1
        OpSelectionMerge %after None
        OpBranchConditional %is_first %once %after
        %once = OpLabel
        OpBranch %after
        %after = OpLabel
        %result = OpPhi %int %int_7 %once %x %joined
    ";
    let before = shader("", "", body);
    let after = cut(&ONE_WAY, &before, |_| true);
    assert_eq!(count(&after, Op::Kill), 0);
    assert_eq!(count(&after, Op::BranchConditional), 1);
    assert_eq!(picture(&after), picture(&before));
}

#[test]
fn a_value_becomes_what_it_always_held_or_else_what_it_held_in_the_sample() {
    let body = "
        %none = OpISub %int %x %x
        %five = OpIAdd %int %none %int_5
        %result = OpISub %int %five %x
    ";
    let before = shader("", "", body);
    let after = cut(&TRACED_VALUES, &before, about("five"));
    assert_eq!(count(&after, Op::IAdd), 0);
    assert_eq!(picture(&after), picture(&before));

    let after = cut(&TRACED_VALUES, &before, about("x"));
    assert_eq!(
        run(&after).trace().constant(named("result")),
        Some(&[2][..])
    );
}

#[test]
fn a_uniform_is_folded_and_its_block_goes() {
    let globals = "
        OpDecorate %Block Block
        OpMemberDecorate %Block 0 Offset 0
        OpDecorate %block DescriptorSet 0
        OpDecorate %block Binding 0
        %Block = OpTypeStruct %int
        %Block_pointer = OpTypePointer Uniform %Block
        %block = OpVariable %Block_pointer Uniform
    ";
    let body = "
        %member = OpAccessChain %Uniform_int %block %int_0
        %uniform = OpLoad %int %member
        %result = OpIAdd %int %uniform %x
    ";
    let before = shader(globals, "", body);
    let after = cut(&UNIFORMS, &before, |_| true);
    assert_eq!(count(&after, Op::TypeStruct), 0);
    assert_eq!(picture(&after)[0], picture(&before)[0]);
}

#[test]
fn a_load_gets_the_last_store_and_the_variable_goes() {
    let body = "
        OpStore %local %int_7
        OpStore %local %x
        %result = OpLoad %int %local
    ";
    let before = shader("", "%local = OpVariable %Function_int Function", body);
    let after = cut(&FORWARDING, &before, |_| true);
    assert!(after.def(named("local")).is_none(), "{}", text(&after));
    assert_eq!(picture(&after), picture(&before));
}

#[test]
fn a_variable_that_loses_its_store_gets_an_initial_value() {
    let body = "
        %tripled = OpIMul %int %x %int_3
        OpStore %local %tripled
        %result = OpLoad %int %local
    ";
    let before = shader("", "%local = OpVariable %Function_int Function", body);
    let is_first = Cell::new(true);
    let after = cut(&STORES, &before, |_| is_first.replace(false));
    assert_eq!(count(&after, Op::Store), 1);
    assert_eq!(after.def(named("local")).unwrap().operands.len(), 2);
}

#[test]
fn a_loop_runs_once_and_else_half_as_often() {
    for (rank, iterations) in [(0, 1), (1, 3)] {
        let after = cut(&ITERATIONS, &counting(), |cut| cut.rank == rank);
        assert_eq!(run(&after).trace().iterations(named("header")), iterations);
    }
}

#[test]
fn a_value_becomes_the_output_and_what_follows_goes() {
    let body = "
        %a = OpIAdd %int %x %int_1
        %b = OpIAdd %int %a %int_1
        %c = OpIAdd %int %b %int_1
        %d = OpIMul %int %c %int_2
        %e = OpIMul %int %d %d
        %f = OpIMul %int %e %e
        %g = OpIMul %int %f %f
        %result = OpBitwiseAnd %int %g %int_7
    ";
    let after = cut(&OUTPUTS, &shader("", "", body), |cut| cut.rank == 0);
    assert_eq!(count(&after, Op::BitwiseAnd), 0, "{}", text(&after));
    assert_eq!(count(&after, Op::IAdd), 3);
}

#[test]
fn a_reduction_tests_only_well_defined_candidates() {
    let miscompiled = |module: &Module| {
        module.rewrite(|inst| {
            if inst.op == Op::ISub {
                inst.op = Op::IAdd;
            }
            true
        })
    };
    let module = counting();
    let search = Reduction::new(
        (module.clone(), module.clone()),
        DEFINED,
        FxHashSet::default(),
        Memory::default(),
        |it| Some(it.clone()),
    );
    let mut oracle = Closure {
        is_interesting: |it: &Module| picture(it) != picture(&miscompiled(it)),
        jobs: 1,
        answers: HashMap::new(),
    };
    let first: Rc<dyn Run> = Rc::new(run(&module));
    let Ok(end) = drive(search.starting_from(Some(first)), &mut oracle);
    let left = [Op::ISub, Op::LoopMerge, Op::Load, Op::Undef].map(|op| count(&end.best, op));
    assert_eq!(left, [1, 0, 0, 0], "{}", text(&end.best));
}
