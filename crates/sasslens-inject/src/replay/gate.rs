//! Holds the program's other threads at their next call to the driver, for as long as a replay lasts.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::host::lock;

#[derive(Default)]
pub(super) struct Gate {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    is_closed: bool,
    /// The threads that are in a call to the driver.
    inside: usize,
}

/// Opens the gate when dropped.
pub(super) struct Closed<'a>(&'a Gate);

impl Gate {
    pub fn enter(&self) {
        let open = self.changed.wait_while(lock(&self.state), |state| state.is_closed);
        open.unwrap_or_else(PoisonError::into_inner).inside += 1;
    }

    pub fn leave(&self) {
        let mut state = lock(&self.state);
        state.inside -= 1;
        if state.is_closed && state.inside == 0 {
            self.changed.notify_all();
        }
    }

    /// `None` if some thread has not left the driver in time.
    pub fn close(&self, timeout: Duration) -> Option<Closed<'_>> {
        let mut state = lock(&self.state);
        state.is_closed = true;
        let waited = self.changed.wait_timeout_while(state, timeout, |state| state.inside > 0);
        let is_empty = waited.unwrap_or_else(PoisonError::into_inner).0.inside == 0;
        let closed = Closed(self);
        is_empty.then_some(closed)
    }
}

impl Drop for Closed<'_> {
    fn drop(&mut self) {
        lock(&self.0.state).is_closed = false;
        self.0.changed.notify_all();
    }
}
