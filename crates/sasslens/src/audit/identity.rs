//! What a part of a kernel and a call are known by, from one build to the next.

use super::names;
use crate::model::{CallCause, CallSite, CauseKind, Name};

/// A call through a pointer is known by this many of its candidates.
const NAMED_CALLEES: usize = 4;

/// The kernel's own code, or one function in it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum PartKey {
    #[default]
    Body,
    Function(String),
    /// The lambdas of one function. Their numbers and lines change too easily to tell them apart.
    Lambda {
        enclosing: String,
    },
    /// A routine that the compiler supplies, such as the slow path of a division.
    Helper(CallCause),
}

/// Why a call is made, and to what.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CallKey {
    pub cause: CallCause,
    /// Empty where the cause says it all, as for a division or a printf.
    pub callees: Vec<String>,
    /// How many more candidates a call through a pointer has.
    pub more_callees: u32,
}

impl PartKey {
    pub fn of(name: &Name) -> Self {
        match &name.lambda {
            Some(lambda) => Self::Lambda { enclosing: names::tidy(&lambda.enclosing) },
            None => Self::Function(names::of_function(&name.short)),
        }
    }

    /// What stays the same when a namespace is renamed.
    pub fn without_scope(&self) -> Self {
        match self {
            Self::Function(name) => Self::Function(names::last_scope(name).into()),
            Self::Lambda { enclosing } => Self::Lambda { enclosing: names::last_scope(enclosing).into() },
            Self::Body | Self::Helper(_) => self.clone(),
        }
    }
}

impl CallKey {
    pub fn of(call: &CallSite) -> Self {
        let mut key = Self::unnamed(call.cause);
        if matches!(call.cause.kind(), CauseKind::Program | CauseKind::Runtime) {
            let named = call.callees.iter().take(NAMED_CALLEES);
            key.callees = named.map(|callee| names::of_function(&callee.name.short)).collect();
            key.more_callees = (call.callees.len() - key.callees.len()) as u32;
        }
        key
    }

    pub fn unnamed(cause: CallCause) -> Self {
        Self { cause, callees: Vec::new(), more_callees: 0 }
    }

    /// What stays the same when a namespace is renamed, or the candidates come in another order.
    pub fn without_scope(&self) -> Self {
        let mut callees: Vec<String> =
            self.callees.iter().map(|name| names::last_scope(name).into()).collect();
        callees.sort_unstable();
        Self { callees, ..*self }
    }

    /// Whether `part` is the callee itself, as in a recursion.
    pub fn leads_to(&self, part: &PartKey) -> bool {
        match part {
            PartKey::Function(name) => self.callees.first() == Some(name),
            PartKey::Helper(cause) => *cause == self.cause,
            PartKey::Body | PartKey::Lambda { .. } => false,
        }
    }
}
