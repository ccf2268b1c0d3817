//! What a reader of bytes can find wrong.

use std::fmt::Display;

/// Why some bytes cannot be read. A reader of bytes does not know their file, so its caller adds that.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Malformed {
    /// They are not what their format requires.
    #[error("damaged ({0}); rebuild it, or copy it again")]
    Damaged(String),
    /// They may be sound, but are larger than one of the [`limits`](crate::limits).
    #[error("{what} is over the limit of {limit}")]
    OverLimit { what: String, limit: u64 },
    /// The system would not hand them over.
    #[error("cannot be read: {0}")]
    Unreadable(String),
    /// Any other reason, with what to do about it.
    #[error("{0}")]
    Refused(String),
}

impl Malformed {
    /// Damage.
    pub fn new(fault: impl Display) -> Self {
        Self::Damaged(fault.to_string())
    }

    pub fn over_limit(what: impl Display, limit: impl TryInto<u64>) -> Self {
        Self::OverLimit { what: what.to_string(), limit: limit.try_into().unwrap_or(u64::MAX) }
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

impl From<std::io::Error> for Malformed {
    fn from(cause: std::io::Error) -> Self {
        Self::Unreadable(cause.to_string())
    }
}
