//! A glance at a stored result, for a page that lists many.

use std::fs;
use std::path::Path;

use serde::Serialize;

use super::pictures::{self, ACTUAL, EXPECTED};
use super::shown::first_lines;
use crate::spirv::{Module, Names, Naming, Readable, Reading};

const MOST_LINES: usize = 200;

#[derive(Serialize)]
pub struct Preview {
    /// The start of the shader's listing, or of the script.
    text: Option<String>,
    /// The expected picture and the wrong one, as PNG files in Base64.
    pictures: Option<[String; 2]>,
}

impl Preview {
    /// `file` is the result's name in `folder`. What cannot be read is left out.
    pub fn of(folder: &Path, file: &str) -> Preview {
        let read = |name| fs::read(folder.join(name)).ok();
        let text = read(file).map(|bytes| match Module::read(&bytes, Reading::Lenient) {
            Ok(module) => {
                let names = Names::of([&module]);
                let assembly = Readable::new(&module).assembly(&names, Naming::All);
                assembly.instructions.join("\n")
            }
            Err(_) => String::from_utf8_lossy(&bytes).into(),
        });
        let pictures = read(EXPECTED).zip(read(ACTUAL));
        Preview {
            text: text.map(|text| first_lines(&text, MOST_LINES)),
            pictures: pictures.map(|both| <[_; 2]>::from(both).map(|it| pictures::encoded(&it))),
        }
    }
}
