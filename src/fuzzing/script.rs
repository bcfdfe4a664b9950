//! What must hold for any Amber script.

use crate::amber::syntax::Script;

/// A script prints back byte for byte, or is refused at a place that is in it.
pub fn check_script(bytes: &[u8]) {
    match Script::parse(bytes) {
        Ok(script) => assert!(script.to_bytes() == bytes, "it prints back differently"),
        Err(error) => {
            let position = error.position.expect("a syntax error has a position");
            let breaks = bytes.iter().filter(|byte| b"\r\n".contains(byte)).count();
            assert!((1..=breaks + 1).contains(&(position.line as usize)));
            assert!((1..=bytes.len()).contains(&(position.column as usize)));
        }
    }
}
