//! Refusing an input that the filters reject.

use super::EngineError;
use crate::recording::Opened;
use crate::replay::Variant;
use crate::test::{Check, Filter, Input};

/// Requires that both the original and the variant pass.
pub fn validate(
    filter: &dyn Filter,
    opened: &Opened,
    variant: &Variant,
    stop: &dyn Fn() -> bool,
) -> Result<(), EngineError> {
    validate_original(filter, opened, stop)?;
    if variant.steps().is_empty() {
        return Ok(());
    }
    let variant = Input::shader(variant.binary());
    match filter.check(&variant, stop)? {
        None => Err(EngineError::Cancelled),
        Some(Check::Passed) => Ok(()),
        Some(Check::Rejected { complaint }) => Err(EngineError::InvalidVariant {
            path: opened.sequence.clone(),
            complaint,
        }),
    }
}

pub fn validate_original(
    filter: &dyn Filter,
    opened: &Opened,
    stop: &dyn Fn() -> bool,
) -> Result<(), EngineError> {
    match filter.check(&Input::shader(opened.recording.original()), stop)? {
        None => Err(EngineError::Cancelled),
        Some(Check::Passed) => Ok(()),
        Some(Check::Rejected { complaint }) => Err(EngineError::InvalidOriginal {
            path: opened.shader.clone(),
            complaint,
        }),
    }
}
