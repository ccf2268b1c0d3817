//! What a reader of bytes can find wrong.

use std::fmt::Display;

/// A fault in some bytes. A reader of bytes does not know their file, so its caller adds that.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(pub String);

impl Malformed {
    pub fn new(fault: impl Display) -> Self {
        Self(fault.to_string())
    }
}

impl From<object::Error> for Malformed {
    fn from(fault: object::Error) -> Self {
        Self::new(fault)
    }
}

impl From<gimli::Error> for Malformed {
    fn from(fault: gimli::Error) -> Self {
        Self::new(fault)
    }
}
