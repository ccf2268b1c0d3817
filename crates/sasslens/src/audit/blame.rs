//! What a figure is owed to: an inlined function, a call or a limit. `search` finds it.

use super::identity::{CallKey, PartKey};
use super::kernel::Kernel;
use super::limits::LimitChange;
use super::measure::Measure;
use super::naming::ValueQuery;
use super::observed::{CallLine, Spot};
use crate::model::{CallCause, FunctionKind, Location};

/// What is to blame. `template` is the kernel's name without its arguments.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Body {
        template: String,
    },
    Part(PartKey),
    Call {
        key: CallKey,
        within: PartKey,
    },
    Limit(LimitChange),
    SharedMemory {
        template: String,
    },
    BlockSize {
        template: String,
    },
    /// The compiler gave more registers to code that holds hardly more values.
    Allocation {
        template: String,
    },
}

#[derive(Clone)]
pub struct Blame {
    pub subject: Subject,
    /// What it does, with figures.
    pub detail: String,
    /// Its place, then the places where that was inlined.
    pub stack: Vec<Location>,
    /// The function of the program that a blamed call leads to, if the cost lies in there.
    pub callee: Option<PartKey>,
    /// The code that bears the cost of a changed limit, or of another function's array. Waivers match it too.
    pub bearer: Option<Subject>,
    /// The limit that makes the code spill, such as `__launch_bounds__(256, 8)`.
    pub limit: Option<String>,
    /// What the source calls the array that is blamed.
    pub array: Option<String>,
    /// How to learn the names of the values that make up the cost.
    pub values: Option<ValueQuery>,
}

/// Blames with the same identity make one finding.
pub type CauseIdentity = (Subject, Option<(String, u32)>);

impl Subject {
    /// Findings that are otherwise alike are listed in this order.
    pub fn rank(&self) -> u8 {
        match self {
            Self::Body { .. } => 0,
            Self::Part(_) => 1,
            Self::Call { .. } => 2,
            Self::Limit(_) => 3,
            Self::SharedMemory { .. } => 4,
            Self::BlockSize { .. } => 5,
            Self::Allocation { .. } => 6,
        }
    }
}

impl Blame {
    /// The part that a spot is in.
    pub fn at(kernel: &Kernel, spot: &Spot, detail: String) -> Self {
        let subject = match (&spot.part, kernel.key.kind) {
            (PartKey::Body, FunctionKind::Kernel) => Subject::Body { template: kernel.template() },
            (PartKey::Body, FunctionKind::Function) => Subject::Part(PartKey::Function(kernel.template())),
            (part, _) => Subject::Part(part.clone()),
        };
        let mut stack = spot.stack.clone();
        if stack.is_empty() && spot.part == PartKey::Body {
            stack.extend(kernel.observed.as_ref().and_then(|observed| observed.at.clone()));
        }
        Self { subject, detail, stack, callee: None, bearer: None, limit: None, array: None, values: None }
    }

    pub fn call(kernel: &Kernel, site: &CallLine, detail: String) -> Self {
        let subject = Subject::Call { key: site.key.clone(), within: site.spot.part.clone() };
        Self { subject, ..Self::at(kernel, &site.spot, detail) }
    }

    /// Something that is no code, and stands on the kernel's first line.
    pub fn whole(kernel: &Kernel, subject: Subject, detail: String) -> Self {
        Self { subject, ..Self::at(kernel, &Spot::default(), detail) }
    }

    pub fn limit(kernel: &Kernel, change: LimitChange) -> Self {
        let mut detail = change.describe();
        if let LimitChange::Setmaxnreg { new, .. } = &change
            && let (true, Some(registers)) = (new.is_empty(), kernel.cost.figures[Measure::Registers])
        {
            detail += &format!(", and now each warp has {registers} registers");
        }
        Self::whole(kernel, Subject::Limit(change), detail)
    }

    /// A function is one cause wherever its cost shows. A call or a lambda is one for each line.
    pub fn identity(&self) -> CauseIdentity {
        let line = self.stack.first().map(|at| (at.file.path.clone(), at.line));
        match (&self.callee, &self.subject) {
            (Some(callee), _) => (Subject::Part(callee.clone()), None),
            (None, Subject::Call { key, .. }) => {
                (Subject::Call { key: key.clone(), within: PartKey::Body }, line)
            }
            (None, Subject::Part(PartKey::Lambda { .. })) => (self.subject.clone(), line),
            (None, subject) => (subject.clone(), None),
        }
    }

    /// The cause of the call, or of the compiler's helper, that is blamed.
    pub fn call_cause(&self) -> Option<CallCause> {
        match &self.subject {
            Subject::Call { key, .. } => Some(key.cause),
            Subject::Part(PartKey::Helper(cause)) => Some(*cause),
            _ => None,
        }
    }
}
