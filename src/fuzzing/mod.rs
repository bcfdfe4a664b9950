//! What must hold for any input, however damaged. The targets in `fuzz/` and the property tests
//! share it. Each check panics if it finds a fault.

mod consistency;
mod damage;
mod interpreter;
mod script;

pub use consistency::assert_consistent;
pub(crate) use damage::{damage_shader, damage_step};
pub use interpreter::check_interpreter;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
pub use script::check_script;

use crate::recording::{Recording, Sequence};
use crate::replay::{Placed, Variant};
use crate::spirv::Module;

/// Whatever is read can be printed, verified and analysed, and is written in a form that reads back.
pub fn check_module(bytes: &[u8]) {
    let module = match Module::from_bytes(bytes) {
        Ok(module) => module,
        Err(error) => return assert!(!error.to_string().is_empty()),
    };
    assert!(module.to_string().lines().count() >= module.instruction_count());
    is_sound(&module);
    for inst in module.globals().iter().filter(|inst| inst.ty.is_some()) {
        let _ = module.verify_instruction(inst);
    }
    let again =
        Module::from_bytes(&module.to_bytes()).expect("a module reads back as it was written");
    assert_consistent(&again);
}

/// Runs [`check_replay`] on a bundle, and on what is left without every third step.
pub fn check_bundle(bytes: &[u8]) {
    if let Some(recording) = read_bundle(bytes) {
        let variant = check_replay(&recording);
        check_derive(
            &variant,
            &variant
                .placed()
                .filter(|(position, _)| position % 3 != 1)
                .collect::<Vec<_>>(),
        );
    }
}

/// Changes one thing in a bundle, which stays a bundle. `None` if it is none.
pub fn mutate_bundle(bytes: &[u8], seed: u64) -> Option<Vec<u8>> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let recording = read_bundle(bytes).filter(|recording| !recording.is_empty())?;
    let (mut module, mut steps) = (recording.module(), recording.steps.clone());
    let [at, other] = [(); 2].map(|()| rng.random_range(0..steps.len()));
    let bound = steps[..at]
        .iter()
        .map(|step| step.id_bound())
        .fold(module.bound(), u32::max);
    match rng.random_range(0..10) {
        0 if steps.len() > 1 => drop(steps.remove(at)),
        1 => steps.swap(at, other),
        2 => steps.push(damage_step(&steps[at], bound, &mut rng)),
        3 | 4 => module = Module::from_bytes(&damage_shader(&module, &mut rng)).ok()?,
        _ => steps[at] = damage_step(&steps[at], bound, &mut rng),
    }
    Some(Recording::new(&module, (*recording.facts).clone(), steps).to_bundle())
}

fn read_bundle(bytes: &[u8]) -> Option<Recording> {
    let Sequence { steps, bundled, .. } = Sequence::from_bytes(bytes)?;
    bundled.map(|(module, facts)| Recording::new(&module, facts, steps))
}

fn is_sound(module: &Module) -> bool {
    module
        .functions()
        .filter(|function| module.verify_function(function.id()).is_err())
        .count()
        == 0
}

/// Replay ends, keeps its cached analyses right, and yields a recording that stands alone.
pub(crate) fn check_replay(recording: &Recording) -> Variant {
    assert!(
        recording
            .steps
            .iter()
            .all(|step| !step.describe().is_empty())
    );
    let (variant, fit) = Variant::replay(recording, recording.len());
    assert_eq!(variant.steps().len() + fit.skipped.len(), recording.len());
    // Nonsense in gives nonsense out, which need not even be a module.
    if is_sound(&recording.module()) {
        assert_consistent(variant.module());
    }
    let (again, fit) = Variant::replay(&variant.to_recording(), usize::MAX);
    assert_eq!(fit.skipped, [], "steps that applied do not apply again");
    assert!(
        again.module().to_words() == variant.module().to_words(),
        "its recording replays differently"
    );
    variant
}

/// Starting from the snapshots of `variant` gives what a replay from scratch does.
pub(crate) fn check_derive(variant: &Variant, sequence: &[Placed]) -> Variant {
    let derived = variant.derive(sequence);
    let recording = variant
        .to_recording()
        .with_steps(sequence.iter().map(|(_, step)| step.clone()).collect());
    let (fresh, _) = Variant::replay(&recording, recording.len());
    assert!(
        fresh
            .positions()
            .iter()
            .map(|&at| &sequence[at].0)
            .eq(derived.positions()),
        "other steps applied"
    );
    assert!(
        derived.module().to_words() == fresh.module().to_words(),
        "a snapshot changed the result"
    );
    derived
}
