//! The capture format, and the settings that the launcher hands to the injected library.

pub mod frames;
pub mod records;
pub mod replay;
pub mod settings;
