//! A cause as users read it. Nothing compares or parses these words, so they are free to change.

use schemars::JsonSchema;
use serde::Serialize;

use super::blame::{Blame, Subject};
use super::identity::{CallKey, PartKey};
use super::limits::LimitChange;
use super::naming::{self, ValueQuery};
use super::places::Place;
use crate::error::Result;
use crate::model::{CallCause, CauseKind};
use crate::{Session, wording};

/// Says what the cause of a call is called, as [`wording::cause`] does.
pub type CauseWords = fn(CallCause) -> &'static str;

/// What a finding or a change is owed to.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Cause {
    /// What sort of thing it is.
    pub kind: Culprit,
    /// Such as `window`, or `double division, slow path`.
    pub name: String,
    /// For a call or a helper of the compiler, a code that never changes, such as `div-f64`.
    pub code: Option<&'static str>,
    /// What it does, with figures. For a finding they are those of its first kernel.
    pub detail: String,
    /// Null without line information.
    pub place: Option<Place>,
    /// Where it was inlined, innermost first.
    pub inlined_at: Vec<Place>,
    /// The function that makes a call, unless that is the kernel.
    pub within: Option<String>,
    /// What the source calls the values that it holds or spills, such as `registers: tap (40)`. Null without the source.
    pub values: Option<String>,
    #[serde(skip)]
    subject: String,
    #[serde(skip)]
    array: Option<String>,
    #[serde(skip)]
    query: Option<ValueQuery>,
}

/// The sorts of [`Cause`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Culprit {
    /// The kernel's own code, or all of it where there is no line information.
    Body,
    /// A function that was inlined, copied into the kernel or compiled separately.
    Function,
    /// A call, which may be hidden in an operator.
    Call,
    /// Launch bounds, `__maxnreg__`, `-maxrregcount` or `setmaxnreg`.
    RegisterCap,
    /// The shared memory that a block takes.
    SharedMemory,
    /// The block size that launch bounds give.
    BlockSize,
    /// The compiler gave more registers to code that holds hardly more values.
    Allocation,
}

impl Cause {
    pub(super) fn of(blame: &Blame, words: CauseWords) -> Self {
        let (kind, name) = match &blame.subject {
            // With no function to single out, the limit says more than the kernel's own name.
            Subject::Body { template } => match &blame.limit {
                Some(limit) => (Culprit::RegisterCap, limit.clone()),
                None => (Culprit::Body, template.clone()),
            },
            Subject::Part(part) => (Culprit::Function, part_name(part, words)),
            Subject::Call { key, .. } => (Culprit::Call, call_name(key, words)),
            Subject::Limit(LimitChange::Cap { .. }) => (Culprit::RegisterCap, "the register cap".into()),
            Subject::Limit(LimitChange::Bounds { new, .. }) => match new.max_threads {
                Some(_) => (Culprit::RegisterCap, new.bounds()),
                None => (Culprit::RegisterCap, "dropping the launch bounds".into()),
            },
            Subject::Limit(LimitChange::Setmaxnreg { new, .. }) => match new.is_empty() {
                true => (Culprit::RegisterCap, "the loss of setmaxnreg".into()),
                false => (Culprit::RegisterCap, "setmaxnreg".into()),
            },
            Subject::SharedMemory { .. } => (Culprit::SharedMemory, "shared memory".into()),
            Subject::BlockSize { .. } => (Culprit::BlockSize, "the block size".into()),
            Subject::Allocation { .. } => (Culprit::Allocation, "the compiler's allocation".into()),
        };

        let (mut subject, mut within) = (name.clone(), None);
        if let Subject::Call { key, within: caller } = &blame.subject {
            if key.cause.kind() == CauseKind::SlowPath {
                subject = format!("{} (slow path)", words(key.cause));
            }
            if *caller != PartKey::Body {
                let caller_name = within.insert(part_name(caller, words));
                if !key.leads_to(caller) {
                    subject += &format!(" in {caller_name}");
                }
            }
        }
        Self {
            kind,
            name,
            code: blame.call_cause().map(CallCause::code),
            detail: blame.detail.clone(),
            place: blame.stack.first().map(Place::of),
            inlined_at: blame.stack.iter().skip(1).map(Place::of).collect(),
            within,
            values: None,
            subject,
            array: blame.array.clone(),
            query: blame.values.clone(),
        }
    }

    /// Adds the names of arrays and values, which come from the text of the source.
    pub(super) fn add_names<'a>(causes: impl Iterator<Item = &'a mut Self>, session: &Session) -> Result<()> {
        let mut asking = Vec::new();
        for cause in causes {
            if let Some(array) = &cause.array {
                cause.detail += &format!(": {array}");
            }
            if let Some(query) = cause.query.take() {
                asking.push((cause, query));
            }
        }
        let answers = naming::answer(&Vec::from_iter(asking.iter().map(|(_, query)| query)), session)?;
        for ((cause, _), answer) in asking.into_iter().zip(answers) {
            cause.values = answer;
        }
        Ok(())
    }

    /// Leaves out the places and figures, for when they are those of a build that is gone.
    pub(super) fn in_hindsight(self) -> Self {
        Self { detail: String::new(), place: None, inlined_at: Vec::new(), array: None, query: None, ..self }
    }

    pub(super) fn places(&mut self) -> impl Iterator<Item = &mut Place> {
        self.place.iter_mut().chain(&mut self.inlined_at)
    }

    /// As the subject of a sentence: `double division (slow path) in volume`.
    pub fn subject(&self) -> &str {
        &self.subject
    }
}

/// What usually helps, where the cause knows better than the rule.
pub(super) fn advice(blame: &Blame) -> Option<&'static str> {
    match &blame.subject {
        Subject::Limit(LimitChange::Cap { .. }) => {
            Some("launch bounds, __maxnreg__ and -maxrregcount set the cap")
        }
        Subject::Limit(LimitChange::Bounds { .. }) => {
            Some("ptxas takes as many registers as the bounds' minimum of blocks leaves room for")
        }
        Subject::Limit(LimitChange::Setmaxnreg { .. }) => {
            Some("give the warps that hold the most values a higher limit")
        }
        Subject::BlockSize { .. } => Some("a budget's block_size says what size is really launched"),
        Subject::SharedMemory { .. } => {
            Some("smaller tiles, or larger blocks that share one, let more warps fit")
        }
        Subject::Allocation { .. } => {
            Some("the live values need fewer registers than that, so launch bounds can hold the count down")
        }
        // A compiler helper cannot be edited, but the call to it can be avoided.
        Subject::Body { .. } | Subject::Part(_) | Subject::Call { .. } => {
            blame.call_cause().map(wording::advice)
        }
    }
}

fn part_name(part: &PartKey, words: CauseWords) -> String {
    match part {
        PartKey::Body => String::new(),
        PartKey::Function(name) => name.clone(),
        PartKey::Lambda { enclosing } => format!("lambda in {enclosing}"),
        PartKey::Helper(cause) => words(*cause).into(),
    }
}

fn call_name(key: &CallKey, words: CauseWords) -> String {
    let mut callees = key.callees.join(" or ");
    if key.more_callees > 0 {
        callees += &format!(" or {} others", key.more_callees);
    }
    match key.cause.kind() {
        CauseKind::SlowPath => format!("{}, slow path", words(key.cause)),
        _ if callees.is_empty() => words(key.cause).into(),
        _ => format!("{callees} ({})", words(key.cause)),
    }
}
