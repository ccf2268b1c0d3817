//! Names the inlined function, call or line that a figure is owed to.

use schemars::JsonSchema;
use serde::Serialize;

use super::kernel::{CostKind, Kernel, Site, Spot};
use super::measure::UNBOUNDED;
use super::{Measure, Place, names};
use crate::analysis::occupancy::ALLOCATION_STEP;
use crate::model::CauseKind;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Cause {
    pub kind: Culprit,
    /// Such as `window`, or `double division, slow path`.
    pub name: String,
    /// What it does, with figures. For a finding they are those of its first kernel.
    pub detail: String,
    /// Null without line information.
    pub place: Option<Place>,
    /// Where it was inlined, innermost first.
    pub inlined_at: Vec<Place>,
    /// The function that makes a call, unless that is the kernel.
    pub within: Option<String>,
    #[serde(skip)]
    pub(super) advice: Option<&'static str>,
    /// The function to blame when a call leads to one of the program.
    #[serde(skip)]
    pub(super) callee: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Culprit {
    /// The kernel's own code, or all of it where there is no line information.
    Body,
    /// A function that was inlined, copied into the kernel or compiled separately.
    Function,
    Call,
    /// Launch bounds, `__maxnreg__` or `-maxrregcount`.
    RegisterCap,
    SharedMemory,
    /// The block size that launch bounds give.
    BlockSize,
    /// The compiler gave more registers to code that holds no more values.
    Allocation,
}

/// Findings with the same identity have one cause.
pub(super) type Identity = (Culprit, String, Option<(String, u32)>);

impl Cause {
    /// For a figure that is too high, or higher than in `old`.
    pub(super) fn of(measure: Measure, new: &Kernel, old: Option<&Kernel>) -> Self {
        let blame = Blame { new, old };
        let found = match measure {
            Measure::Registers => blame.registers(),
            Measure::PeakLive => blame.peak(),
            Measure::Occupancy => blame.block().or_else(|| blame.registers()),
            Measure::SpillStoreBytes | Measure::SpillLoadBytes => blame.spills(CostKind::Spills),
            Measure::LoopSpills => blame.spills(CostKind::LoopSpills),
            Measure::SharedSpills => blame.spills(CostKind::SharedSpills),
            Measure::LocalArrayAccesses => blame.part(CostKind::ArrayAccesses).map(|(_, cause)| cause),
            Measure::StackBytes => blame.stack(),
            Measure::Calls | Measure::SpillSamples | Measure::CallSamples => blame.calls(),
        };
        found.unwrap_or_else(|| Self::at(new, &Spot::default(), String::new()))
    }

    /// The function that a spot is in.
    pub(super) fn at(kernel: &Kernel, spot: &Spot, detail: String) -> Self {
        let own_line =
            kernel.seen.as_ref().and_then(|seen| seen.at.as_ref()).filter(|_| spot.function.is_empty());
        let (kind, name) = match (&*spot.function, kernel.key.kind) {
            ("", crate::model::FunctionKind::Kernel) => (Culprit::Body, names::template(&kernel.key.name)),
            ("", _) => (Culprit::Function, names::template(&kernel.key.name)),
            (function, _) => (Culprit::Function, function.to_owned()),
        };
        let place = spot.stack.first().or(own_line).map(Place::of);
        let inlined_at = spot.stack.iter().skip(1).map(Place::of).collect();
        // A compiler helper cannot be edited, but the call to it can be avoided.
        let helper = kernel.sites().iter().find(|site| crate::wording::cause(site.cause) == spot.function);
        let advice = helper.map(|site| crate::wording::advice(site.cause));
        Self { kind, name, detail, place, inlined_at, within: None, advice, callee: None }
    }

    pub(super) fn call(kernel: &Kernel, site: &Site, detail: String) -> Self {
        Self {
            kind: Culprit::Call,
            name: site.title.clone(),
            within: Some(site.spot.function.clone()).filter(|function| !function.is_empty()),
            advice: Some(crate::wording::advice(site.cause)),
            ..Self::at(kernel, &site.spot, detail)
        }
    }

    fn other(kernel: &Kernel, kind: Culprit, detail: String) -> Self {
        let (name, advice) = match kind {
            Culprit::RegisterCap => {
                ("the register cap", "launch bounds, __maxnreg__ and -maxrregcount set the cap")
            }
            Culprit::BlockSize => {
                ("the block size", "a budget's block_size says what size is really launched")
            }
            Culprit::SharedMemory => {
                ("shared memory", "smaller tiles, or larger blocks that share one, let more warps fit")
            }
            _ => (
                "the compiler's allocation",
                "no more values are live than before, so launch bounds can hold the count down",
            ),
        };
        Self { kind, name: name.into(), advice: Some(advice), ..Self::at(kernel, &Spot::default(), detail) }
    }

    /// A function is one cause wherever its cost shows. A call or a lambda is one for each line.
    pub(super) fn identity(&self) -> Identity {
        let has_line = self.kind == Culprit::Call || self.name.starts_with("lambda in ");
        let line = self.place.as_ref().filter(|_| has_line).map(|place| (place.path.clone(), place.line));
        match &self.callee {
            Some(callee) => (Culprit::Function, callee.clone(), None),
            None => (self.kind, self.name.clone(), line),
        }
    }

    /// Without the places and figures, which are those of a build that is gone.
    pub(super) fn in_hindsight(self) -> Self {
        Self { detail: String::new(), place: None, inlined_at: Vec::new(), ..self }
    }

    pub(super) fn places(&mut self) -> impl Iterator<Item = &mut Place> {
        self.place.iter_mut().chain(&mut self.inlined_at)
    }

    /// As the subject of a sentence: `double division (slow path) in volume`.
    pub fn subject(&self) -> String {
        let name = self.name.replace(", slow path", " (slow path)");
        match self.within.as_ref().filter(|function| !name.starts_with(&format!("{function} "))) {
            Some(function) => format!("{name} in {function}"),
            None => name,
        }
    }
}

struct Blame<'a> {
    new: &'a Kernel,
    old: Option<&'a Kernel>,
}

impl Blame<'_> {
    /// The figure before and now, where both are known.
    fn both(&self, measure: Measure) -> Option<(u32, u32)> {
        self.old?.cost.figures[measure as usize].zip(self.new.cost.figures[measure as usize])
    }

    fn registers(&self) -> Option<Cause> {
        let holds_no_more = || {
            let (old, new) = self.both(Measure::PeakLive).filter(|(old, new)| new <= old)?;
            let detail = format!("the peak is {new} live; it was {old}");
            Some(Cause::other(self.new, Culprit::Allocation, detail))
        };
        self.linked_callee()
            .or_else(|| self.cap(|old, new| new > old))
            .or_else(holds_no_more)
            .or_else(|| self.peak())
    }

    /// The linker gives a kernel as many registers as its largest callee has.
    fn linked_callee(&self) -> Option<Cause> {
        let calls = self.new.calls().max_by_key(|calls| calls.registers)?;
        (Some(calls.registers) >= self.new.cost.figures[Measure::Registers as usize]).then_some(())?;
        let was = self.old.map(|old| old.calls_to(&calls.title).registers).filter(|&registers| registers > 0);
        let detail = format!("is compiled for {} registers, which its callers get too", calls.registers);
        self.through(&calls.title, with_old(detail, was))
    }

    /// A cap that changed in the direction that `explains` the figure, and that was reached.
    fn cap(&self, explains: impl Fn(u16, u16) -> bool) -> Option<Cause> {
        const NONE: u16 = 255;
        let (old, new) =
            (self.old?.cost.register_cap.unwrap_or(NONE), self.new.cost.register_cap.unwrap_or(NONE));
        let (before, after) = self.both(Measure::Registers)?;
        (explains(old, new) && before.max(after) > old.min(new).into()).then_some(())?;
        let show = |cap| if cap == NONE { "none".into() } else { format!("{cap} registers") };
        let detail = format!("the cap is {}; it was {}", show(new), show(old));
        Some(Cause::other(self.new, Culprit::RegisterCap, detail))
    }

    /// What a block asks for, if that and not the registers changed.
    fn block(&self) -> Option<Cause> {
        self.both(Measure::Registers)
            .filter(|&(old, new)| new <= old.next_multiple_of(ALLOCATION_STEP.into()))?;
        let (old, new) = (&self.old?.cost, &self.new.cost);
        if new.shared_bytes > old.shared_bytes {
            let detail = format!("a block takes {} B of shared memory", new.shared_bytes);
            return Some(Cause::other(
                self.new,
                Culprit::SharedMemory,
                with_old(detail, Some(old.shared_bytes)),
            ));
        }
        let detail = with_old(
            format!("a block has up to {} threads", new.launch_bounds.unwrap_or(1024)),
            old.launch_bounds,
        );
        (new.launch_bounds != old.launch_bounds).then(|| Cause::other(self.new, Culprit::BlockSize, detail))
    }

    /// Whichever gained most of the registers that are live at the peak.
    fn peak(&self) -> Option<Cause> {
        let call = self.new.calls().find(|calls| calls.at_peak > 0).and_then(|calls| {
            let was = self.old.map(|old| old.calls_to(&calls.title).need);
            let detail = format!("needs {} of the registers that are live at the peak", calls.at_peak);
            let cause = self.through(&calls.title, with_old(detail, was.filter(|&was| was > 0)))?;
            Some((calls.at_peak.saturating_sub(was.unwrap_or(0)), cause))
        });
        self.part(CostKind::AtPeak)
            .into_iter()
            .chain(call)
            .max_by_key(|(gain, _)| *gain)
            .map(|(_, cause)| cause)
    }

    fn spills(&self, load: CostKind) -> Option<Cause> {
        self.cap(|old, new| new < old).or_else(|| self.part(load).map(|(_, cause)| cause))
    }

    fn stack(&self) -> Option<Cause> {
        let is_unbounded = self.new.cost.figures[Measure::StackBytes as usize] == Some(UNBOUNDED);
        let sites = || self.new.sites().iter();
        let recursion = sites().rfind(|site| is_unbounded && site.title.ends_with("(recursion)"));
        if let Some(site) = recursion {
            return Some(Cause::call(self.new, site, "no stack is enough for every input".into()));
        }
        let traffic =
            [CostKind::ArrayAccesses, CostKind::Spills].into_iter().filter_map(|load| self.part(load));
        let takes_stack =
            sites().filter(|site| !matches!(site.cause.kind(), CauseKind::SlowPath | CauseKind::Helper));
        let call = takes_stack.max_by_key(|site| (self.more_calls(site), site.peak));
        let call = call.map(|site| {
            (
                self.more_calls(site),
                Cause::call(self.new, site, "takes stack for arguments and saved registers".into()),
            )
        });
        call.into_iter().chain(traffic).max_by_key(|(gain, _)| *gain).map(|(_, cause)| cause)
    }

    fn calls(&self) -> Option<Cause> {
        let site = self.new.sites().iter().max_by_key(|site| self.more_calls(site))?;
        let was = self.old.map(|old| old.calls_to(&site.title).count);
        Some(Cause::call(
            self.new,
            site,
            with_old(format!("{} calls", self.new.calls_to(&site.title).count), was),
        ))
    }

    fn more_calls(&self, site: &Site) -> u32 {
        let old = self.old.map_or(0, |old| old.calls_to(&site.title).count);
        self.new.calls_to(&site.title).count.saturating_sub(old)
    }

    /// The highest call to a callee, which is blamed on that function if it is the program's.
    fn through(&self, title: &str, detail: String) -> Option<Cause> {
        let site = self.new.sites().iter().filter(|site| site.title == title).max_by_key(|site| site.peak)?;
        Some(Cause { callee: site.callee.clone(), ..Cause::call(self.new, site, detail) })
    }

    /// The part that gained most of a load, with that gain. Between equals, a function says more than the body.
    fn part(&self, load: CostKind) -> Option<(u32, Cause)> {
        let old = self.old.filter(|old| old.has_lines() == self.new.has_lines());
        let parts = self.new.cost.parts.iter().enumerate().map(|(position, part)| {
            let was = old.map(|old| old.part(&part.name).map_or(0, |part| part.loads[load as usize]));
            (part.loads[load as usize], was, position)
        });
        let gain = |now: u32, was: Option<u32>| now.saturating_sub(was.unwrap_or(0));
        let (now, was, position) =
            parts.filter(|part| part.0 > 0).max_by_key(|&(now, was, _)| (gain(now, was), now))?;
        let detail = match load {
            CostKind::AtPeak => format!("holds {now} of the registers that are live at the peak"),
            CostKind::Spills => format!("has {now} of the spill stores and loads"),
            CostKind::LoopSpills => format!("has {now} of the spill stores and loads in loops"),
            CostKind::SharedSpills => format!("has {now} of the spills to shared memory"),
            CostKind::ArrayAccesses => format!("has {now} of the accesses to local arrays"),
        };
        let unseen = Spot { function: self.new.cost.parts[position].name.clone(), stack: Vec::new() };
        let spot = self.new.seen.as_ref().and_then(|seen| seen.spots[position][load as usize].as_ref());
        Some((gain(now, was), Cause::at(self.new, spot.unwrap_or(&unseen), with_old(detail, was))))
    }
}

fn with_old(detail: String, old: Option<u32>) -> String {
    match old {
        Some(old) => format!("{detail} ({old} before)"),
        None => detail,
    }
}
