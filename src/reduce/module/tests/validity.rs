//! How many candidates `spirv-val` accepts.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::recording::{Inputs, read_shader};
use crate::replay::Variant;

fn conformance(folder: &str, extension: &str) -> Vec<PathBuf> {
    let shared = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared");
    let entries = fs::read_dir(shared.join("conformance").join(folder))
        .expect("../shared is beside the checkout");
    let mut paths: Vec<_> = entries
        .map(|it| it.unwrap().path())
        .filter(|it| it.extension().is_some_and(|it| it == extension))
        .collect();
    paths.sort();
    paths
}

fn complaint(module: &Module) -> Option<String> {
    let mut command = Command::new("spirv-val");
    let mut child = command
        .arg("-")
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("spirv-val is on PATH");
    child
        .stdin
        .take()
        .unwrap()
        .write_all(&module.to_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    (!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into())
}

/// The test needs a few random instructions, and now and then fails by chance, so that the
/// reductions pass through all stages with code still left.
fn assert_mostly_valid(modules: impl Iterator<Item = (PathBuf, Module)>) {
    let (mut proposed, mut invalid) = (0, 0);
    for (seed, (path, module)) in
        (0..).zip(modules.filter(|(_, module)| complaint(module).is_none()))
    {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let code: Vec<Op> = module
            .functions()
            .flat_map(Function::sites)
            .map(|(_, inst)| inst.op)
            .collect();
        let needed: Vec<Op> = (0..5)
            .map(|_| code[random.random_range(0..code.len())])
            .collect();
        reduce(
            &module,
            Scope::Module(if seed % 4 == 3 {
                Interface::Keep
            } else {
                Interface::Reduce
            }),
            1,
            |candidate| {
                proposed += 1;
                let complaint =
                    complaint(candidate).inspect(|it| println!("{}: {it}", path.display()));
                invalid += usize::from(complaint.is_some());
                complaint.is_none()
                    && needed.iter().all(|&op| count(candidate, op) > 0)
                    && random.random_bool(0.9)
            },
        );
    }
    println!("{} of {proposed} candidates are valid", proposed - invalid);
    assert!(proposed > 1000 && invalid * 100 <= proposed);
}

#[test]
#[ignore = "needs spirv-val and ../shared"]
fn candidates_from_the_conformance_shaders_are_valid() {
    assert_mostly_valid(
        conformance("shaders", "spv")
            .into_iter()
            .map(|path| (path.clone(), read_shader(&path).unwrap())),
    );
}

#[test]
#[ignore = "needs spirv-val and ../shared"]
fn candidates_from_their_variants_are_valid() {
    let variant = |sequence: PathBuf| {
        let name = sequence.file_stem()?.to_str()?.rsplit_once('-')?.0;
        let shader = sequence
            .parent()?
            .with_file_name("shaders")
            .join(name)
            .with_extension("spv");
        let opened = Inputs {
            sequence: &sequence,
            shader: Some(&shader),
            facts: None,
        }
        .open()
        .ok()?;
        let module = Variant::replay(&opened.recording, 400).0.module().clone();
        Some((sequence, module))
    };
    assert_mostly_valid(
        conformance("sequences", "transformations")
            .into_iter()
            .step_by(3)
            .filter_map(variant),
    );
}
