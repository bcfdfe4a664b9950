//! What must hold when the interpreter is given any module.

use crate::interpreter::{Cost, Domains, Invocation, Options, Tracing, run};
use crate::pipeline::{Setup, Size, generate};
use crate::spirv::Module;

/// The run ends within its limits, in a message or in an outcome that agrees with itself. Neither a
/// trace nor strict domains change what is computed.
pub fn check_interpreter(bytes: &[u8]) {
    let setup = Setup {
        size: Size {
            width: 10,
            height: 3,
        },
        ..Setup::default()
    };
    let generated = Module::from_bytes(bytes)
        .ok()
        .and_then(|it| generate(it, &setup).ok());
    let Some(workload) = generated.map(|it| it.workload) else {
        return;
    };
    let plain = Options {
        limits: Cost {
            steps: 5_000,
            iterations: 1_000,
            work: 50_000,
        },
        ..Options::default()
    };
    let outcome = match run(&workload, &plain) {
        Ok(outcome) => outcome,
        Err(error) => return assert!(!error.to_string().is_empty()),
    };
    assert!(outcome.cost().work <= plain.limits.work);
    assert!(outcome.doubt().is_none_or(|it| !it.to_string().is_empty()));
    assert_eq!(
        outcome.compare_with_device(&outcome.contents()),
        [],
        "a value leaves its own range"
    );

    let trace = Some(Tracing {
        sample: Some(Invocation::Pixel([1, 1])),
    });
    if let Ok(again) = run(
        &workload,
        &Options {
            trace,
            domains: Domains::Strict,
            ..plain
        },
    ) {
        assert!(
            again.contents() == outcome.contents(),
            "options change the results"
        );
        assert_eq!(again.compare(&outcome), []);
    }
}
