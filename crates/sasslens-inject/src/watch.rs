//! Turns the callbacks of launch calls on and off, since they add to the cost of every launch.
//!
//! They can stay off as long as a kernel's symbol alone tells its cubin, and no option needs them.

use std::sync::Mutex;

use crate::cupti::{Cupti, Status};
use crate::modules::Modules;
use crate::{callbacks, lock};

#[derive(Default)]
pub(crate) struct Watch(Mutex<State>);

#[derive(Default)]
struct State {
    is_on: bool,
    is_permanent: bool,
}

impl Watch {
    /// Watches launches from now to the end.
    pub fn keep_on(&self, cupti: &Cupti) -> Result<(), Status> {
        let mut state = lock(&self.0);
        state.is_permanent = true;
        state.switch(cupti, true)
    }

    /// Follows a change in the modules. They are read under our lock, so that an older answer cannot win.
    pub fn review(&self, cupti: &Cupti, modules: &Mutex<Modules>) -> Result<(), Status> {
        let mut state = lock(&self.0);
        let is_needed = state.is_permanent || lock(modules).may_be_confused();
        state.switch(cupti, is_needed)
    }
}

impl State {
    fn switch(&mut self, cupti: &Cupti, is_on: bool) -> Result<(), Status> {
        if std::mem::replace(&mut self.is_on, is_on) == is_on {
            return Ok(());
        }
        callbacks::report_launches(cupti, is_on)
    }
}
