//! Passes that cut a module down without keeping its meaning.
