//! Words for the user.

use std::fmt::Display;

/// "1 test", "2 tests"
pub fn count(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}
