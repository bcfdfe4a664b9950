//! The rules of docs/architecture.md's layout.

use std::fs;
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The modules of each row of the layout's table.
fn layers() -> Vec<Vec<String>> {
    let page = fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let module = Regex::new(r"`src/(\w+)").unwrap();
    let rows = page.lines().filter(|line| line.starts_with("| `src/"));
    rows.map(|row| {
        let names = module.captures_iter(row.split('|').nth(1).unwrap());
        names.map(|it| it[1].to_owned()).collect()
    })
    .collect()
}

/// Each source file's path within `src`, with its code but not its comments.
fn sources() -> Vec<(String, String)> {
    let root = Path::new(ROOT).join("src");
    let files = WalkDir::new(&root).into_iter().map(Result::unwrap);
    let files = files.filter(|it| it.path().extension().is_some_and(|it| it == "rs"));
    files
        .map(|file| {
            let text = fs::read_to_string(file.path()).unwrap();
            let code = text.lines().filter(|it| !it.trim_start().starts_with("//"));
            let name = file.path().strip_prefix(&root).unwrap().display();
            (name.to_string(), Vec::from_iter(code).join("\n"))
        })
        .collect()
}

#[test]
fn no_folder_imports_one_that_stands_later() {
    let layers = layers();
    let layer_of = |name: &str| layers.iter().position(|it| it.iter().any(|it| it == name));
    let import = Regex::new(r"\bcrate::(\w+|\{)").unwrap();
    for (file, code) in sources() {
        let folder = file.split(['/', '.']).next().unwrap();
        if ["lib", "main", "fuzzing"].contains(&folder) {
            continue;
        }
        let own = layer_of(folder).unwrap_or_else(|| panic!("the layout lacks {folder}"));
        for used in import.captures_iter(&code).map(|it| it[1].to_owned()) {
            let is_for_tests = used == "seeded" || used == "fuzzing";
            let are_the_two_runners = matches!(
                (folder, &*used),
                ("vulkan", "interpreter") | ("interpreter", "vulkan")
            );
            let is_earlier = layer_of(&used).is_some_and(|layer| layer <= own);
            assert!(
                is_for_tests || is_earlier && !are_the_two_runners,
                "{file} uses crate::{used}"
            );
        }
    }
}

#[test]
fn only_one_folder_knows_unix_and_only_one_knows_vulkan() {
    let unix = Regex::new(r"\b(os::unix|os::fd|rustix|signal_hook)::").unwrap();
    let ash = Regex::new(r"\bash::").unwrap();
    for (file, code) in sources() {
        assert!(file.starts_with("sys/") || !unix.is_match(&code), "{file}");
        assert!(
            file.starts_with("vulkan/") || !ash.is_match(&code),
            "{file}"
        );
    }
}
