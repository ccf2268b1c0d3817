//! The ways in which a step of a replay can fail.

use sasslens_capture::replay::{Answer, Crash, Obstacle, ObstacleKind};

use crate::driver::DriverError;

pub(super) enum Halt {
    /// The step cannot be done, but the replay can go on.
    Refused(String),
    Declined(Obstacle),
    Crashed(Crash),
}

impl Halt {
    pub fn refused(error: DriverError) -> Self {
        Self::Refused(error.to_string())
    }
}

impl From<DriverError> for Halt {
    fn from(error: DriverError) -> Self {
        Self::Declined(Obstacle::with(ObstacleKind::Driver, error))
    }
}

impl From<ObstacleKind> for Halt {
    fn from(kind: ObstacleKind) -> Self {
        Self::Declined(kind.into())
    }
}

impl From<Halt> for Answer {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Refused(reason) => Self::Refused(reason),
            Halt::Declined(obstacle) => Self::Declined(obstacle),
            Halt::Crashed(crash) => Self::Crashed(crash),
        }
    }
}
