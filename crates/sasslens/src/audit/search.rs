//! Finds what to blame for a figure. A changed limit is looked for first, since unchanged code bears its cost.

use super::blame::{Blame, Subject};
use super::identity::CallKey;
use super::kernel::{CostKind, Kernel};
use super::limits::{self, LimitChange};
use super::measure::{Measure, UNBOUNDED};
use super::naming::ValueQuery;
use super::observed::{CallLine, LineShare, Spot};
use crate::analysis::occupancy::ALLOCATION_STEP;
use crate::model::{CallCause, CauseKind};

impl Blame {
    /// For a figure that is too high, or higher than in `old`.
    pub fn of(measure: Measure, new: &Kernel, old: Option<&Kernel>) -> Self {
        let search = CauseSearch { new, old };
        let found = match measure {
            Measure::Registers => search.registers(),
            Measure::PeakLive => search.loosened_limit().or_else(|| search.peak()),
            Measure::Occupancy => search.block().or_else(|| search.registers()),
            Measure::SpillStoreBytes | Measure::SpillLoadBytes => search.spills(CostKind::Spills),
            Measure::LoopSpills => search.spills(CostKind::LoopSpills),
            Measure::SharedSpills => search.spills(CostKind::SharedSpills),
            Measure::LocalArrayAccesses => search.array().map(|gain| gain.blame),
            Measure::StackBytes => search.stack(),
            Measure::Calls | Measure::SpillSamples | Measure::CallSamples => search.calls(),
        };
        found.unwrap_or_else(|| Self::at(new, &Spot::default(), String::new()))
    }
}

/// How `setmaxnreg` differs between two builds, if that is known.
pub fn setmaxnreg_change(old: &Kernel, new: &Kernel) -> Option<LimitChange> {
    let (before, after) = (&old.cost.limits.setmaxnreg, new.cost.limits.setmaxnreg.as_ref()?);
    let has_changed = match before {
        Some(before) => before != after,
        None => old.has_setmaxnreg() && after.is_empty(),
    };
    has_changed.then(|| LimitChange::Setmaxnreg { old: before.clone(), new: after.clone() })
}

/// A candidate for the blame, with how much it gained.
struct Gain {
    amount: u32,
    blame: Blame,
}

struct CauseSearch<'a> {
    new: &'a Kernel,
    old: Option<&'a Kernel>,
}

impl CauseSearch<'_> {
    /// The figure before and now, where both are known.
    fn both(&self, measure: Measure) -> Option<(u32, u32)> {
        self.old?.cost.figures[measure].zip(self.new.cost.figures[measure])
    }

    fn registers(&self) -> Option<Blame> {
        self.linked_callee()
            .or_else(|| self.loosened_limit())
            .or_else(|| self.allocation())
            .or_else(|| self.peak())
    }

    /// The linker gives a kernel as many registers as its largest callee has.
    fn linked_callee(&self) -> Option<Blame> {
        let (key, totals) = self.new.calls().max_by_key(|(_, totals)| totals.registers)?;
        if Some(totals.registers) < self.new.cost.figures[Measure::Registers] {
            return None;
        }
        let before = self.old.map(|old| old.calls_to(key).registers).filter(|&registers| registers > 0);
        let detail = format!("is compiled for {} registers, which its callers get too", totals.registers);
        self.callee(key, with_old(detail, before))
    }

    /// Where the peak explains under a third of the new registers, the part that gained most has only been reordered.
    fn allocation(&self) -> Option<Blame> {
        let (before, now) = self.both(Measure::PeakLive)?;
        let added_registers =
            self.both(Measure::Registers).map_or(0, |(before, now)| now.saturating_sub(before));
        if now > before && now - before > added_registers / 3 {
            return None;
        }
        let (old, new) = (self.old?, self.new);
        let mut detail = format!("the peak is {now} live; it was {before}");
        if old.key.parameters != new.key.parameters {
            detail += "; its parameters changed";
        }
        if old.cost.instructions != new.cost.instructions {
            detail += &format!(
                "; it has {} instructions ({} before)",
                new.cost.instructions, old.cost.instructions
            );
        }
        let bearer = if now > before { self.peak().map(|code| code.subject) } else { None };
        Some(Blame { bearer, ..Blame::whole(new, Subject::Allocation { template: new.template() }, detail) })
    }

    /// A limit that now lets ptxas take more registers.
    fn loosened_limit(&self) -> Option<Blame> {
        let (old, new) = (&self.old?.cost, &self.new.cost);
        let (before, after) = (old.limits.clone(), new.limits.clone());
        let has_new_minimum = before.min_blocks.zip(after.min_blocks).is_some_and(|(old, new)| old != new)
            || before.max_threads.is_none() && after.min_blocks > Some(0);
        // Other bounds explain more registers only if the code is much the same.
        let is_same_code = old.instructions.abs_diff(new.instructions) <= old.instructions / 20;

        let change = if after.cap_or_most() > before.cap_or_most() && self.passes_cap(before.cap_or_most()) {
            LimitChange::Cap { old: before, new: after }
        } else if has_new_minimum || before.max_threads != after.max_threads && is_same_code {
            LimitChange::Bounds { old: before, new: after }
        } else {
            let was_allowed = most_registers(self.old?)?;
            let uses_the_room = new.figures[Measure::PeakLive] > Some(was_allowed)
                || new.figures[Measure::Registers] > old.figures[Measure::Registers];
            setmaxnreg_change(self.old?, self.new).filter(|_| uses_the_room)?
        };
        Some(self.changed_limit(change, self.peak()))
    }

    /// A limit that now leaves fewer registers than the kernel had.
    fn tightened_limit(&self) -> Option<LimitChange> {
        let old = self.old?;
        let (before, after) = (&old.cost.limits, &self.new.cost.limits);
        if let Some(change) = setmaxnreg_change(old, self.new) {
            let lowest = |kernel: &Kernel| kernel.cost.limits.setmaxnreg.as_ref()?.first().copied();
            let is_highest_lower =
                most_registers(old).is_none() || most_registers(self.new) < most_registers(old);
            let is_lowest_lower = lowest(self.new).is_some_and(|now| lowest(old).is_none_or(|was| now < was));
            if is_highest_lower || is_lowest_lower {
                return Some(change);
            }
        }
        if after.cap_or_most() < before.cap_or_most() && self.passes_cap(after.cap_or_most()) {
            return Some(LimitChange::Cap { old: before.clone(), new: after.clone() });
        }
        None
    }

    /// Whether either build has more registers than `cap`. If not, that cap made no difference.
    fn passes_cap(&self, cap: u16) -> bool {
        self.both(Measure::Registers).is_some_and(|(before, now)| before.max(now) > cap.into())
    }

    fn changed_limit(&self, change: LimitChange, code: Option<Blame>) -> Blame {
        Blame { bearer: code.map(|code| code.subject), ..Blame::limit(self.new, change) }
    }

    /// What a block asks for, if that and not the registers changed.
    fn block(&self) -> Option<Blame> {
        let (before, now) = self.both(Measure::Registers)?;
        if now > before.next_multiple_of(ALLOCATION_STEP.into()) {
            return None;
        }
        let (old, template) = (self.old?, self.new.template());
        let shared = |kernel: &Kernel| {
            // An old baseline lacks Triton's share, which then counts as unchanged.
            let triton = kernel.key.triton.or(self.new.key.triton);
            kernel.cost.shared_bytes.saturating_add(triton.map_or(0, |config| config.shared))
        };
        if shared(self.new) > shared(old) {
            let detail = format!("a block takes {} B of shared memory", shared(self.new));
            return Some(Blame::whole(
                self.new,
                Subject::SharedMemory { template },
                with_old(detail, Some(shared(old))),
            ));
        }
        let (before, now) = (old.cost.limits.max_threads, self.new.cost.limits.max_threads);
        if before != now {
            let detail = format!("a block has up to {} threads", now.unwrap_or(1024));
            return Some(Blame::whole(self.new, Subject::BlockSize { template }, with_old(detail, before)));
        }
        None
    }

    /// Whichever gained most of the registers that are live at the peak.
    fn peak(&self) -> Option<Blame> {
        largest([self.part(CostKind::Holds), self.call_at_peak()])
    }

    fn call_at_peak(&self) -> Option<Gain> {
        let (key, totals) = self.new.calls().find(|(_, totals)| totals.holds > 0)?;
        let before = self.old.map(|old| old.calls_to(key).need).filter(|&need| need > 0);
        let detail = format!("needs {} of the registers that are live at the peak", totals.holds);
        let blame = self.callee(key, with_old(detail, before))?;
        Some(Gain { amount: totals.holds.saturating_sub(before.unwrap_or(0)), blame })
    }

    fn spills(&self, kind: CostKind) -> Option<Blame> {
        let code = self.part(kind).map(|gain| gain.blame);
        if let Some(change) = self.tightened_limit() {
            return Some(self.changed_limit(change, code));
        }
        let mut blame = code?;
        if let Some((setting, effect)) = self.binding_limit() {
            blame.detail += &format!("; {setting} {effect}");
            // Against a baseline with the same limit, it is the code that changed.
            blame.limit = self.old.is_none().then_some(setting);
        }
        Some(blame)
    }

    /// The setting that keeps the kernel from taking more registers, and what it does.
    fn binding_limit(&self) -> Option<(String, String)> {
        let limits = &self.new.cost.limits;
        if let Some(set @ [_, ..]) = limits.setmaxnreg.as_deref() {
            return Some((
                "setmaxnreg".into(),
                format!("holds its warps to {} registers", limits::listed(set)),
            ));
        }
        let (cap, registers) = (limits.cap?, self.new.cost.figures[Measure::Registers]?);
        if registers.next_multiple_of(ALLOCATION_STEP.into()) < cap.into() {
            return None;
        }
        let setting = limits.cap_setting().unwrap_or_else(|| "the register cap".into());
        Some((setting, format!("holds it to {cap} registers")))
    }

    fn stack(&self) -> Option<Blame> {
        let sites = self.new.sites();
        if self.new.cost.figures[Measure::StackBytes] == Some(UNBOUNDED)
            && let Some(site) = sites.iter().rfind(|site| site.key.cause == CallCause::Recursion)
        {
            return Some(Blame::call(self.new, site, "no stack is enough for every input".into()));
        }
        let with_frames = sites
            .iter()
            .filter(|site| !matches!(site.key.cause.kind(), CauseKind::SlowPath | CauseKind::Helper));
        let call = with_frames.max_by_key(|site| (self.added_calls(site), site.peak)).map(|site| Gain {
            amount: self.added_calls(site),
            blame: Blame::call(self.new, site, "takes stack for arguments and saved registers".into()),
        });
        let spills = self
            .part(CostKind::Spills)
            .and_then(|gain| Some(Gain { blame: self.spills(CostKind::Spills)?, ..gain }));
        // Accesses say little of an array's size, so one that takes most of the stack is blamed whatever else there is.
        let (stack, before) = (
            self.new.cost.figures[Measure::StackBytes],
            self.both(Measure::StackBytes).map_or(0, |both| both.0),
        );
        let has_new_spills = spills.as_ref().is_some_and(|gain| gain.amount > 0) && before > 0;
        let largest_array = self.new.observed.as_ref().and_then(|observed| observed.arrays.first());
        match self.array() {
            Some(array)
                if !has_new_spills
                    && largest_array.is_some_and(|it| Some(it.bytes) > stack.map(|all| all / 2)) =>
            {
                Some(array.blame)
            }
            array => largest([call, array, spills]),
        }
    }

    /// The owner of the largest array, among those that are used more than before if there are any.
    fn array(&self) -> Option<Gain> {
        const KIND: usize = CostKind::ArrayAccesses as usize;
        let busiest = self.part(CostKind::ArrayAccesses)?;
        let accesses = |kernel: &Kernel, key| kernel.part(key).map_or(0, |part| part.costs[KIND]);
        let has_grown = |key| self.old.is_none_or(|old| accesses(self.new, key) > accesses(old, key));
        let arrays = self.new.observed.as_ref().map_or(&[][..], |observed| &observed.arrays);
        let Some(array) = arrays.iter().find(|array| array.users.iter().any(has_grown)).or(arrays.first())
        else {
            return Some(busiest);
        };
        let owner = Blame::at(self.new, &array.spot, format!("keeps {} B in local memory", array.bytes));
        let blame = Blame { array: array.name.clone(), bearer: Some(busiest.blame.subject), ..owner };
        Some(Gain { amount: busiest.amount, blame })
    }

    fn calls(&self) -> Option<Blame> {
        let site = self.new.sites().iter().max_by_key(|site| self.added_calls(site))?;
        let detail = format!("{} calls", self.new.calls_to(&site.key).count);
        let before = self.old.map(|old| old.calls_to(&site.key).count);
        Some(Blame::call(self.new, site, with_old(detail, before)))
    }

    fn added_calls(&self, site: &CallLine) -> u32 {
        let before = self.old.map_or(0, |old| old.calls_to(&site.key).count);
        self.new.calls_to(&site.key).count.saturating_sub(before)
    }

    /// The highest call to a callee. If that is a function of the program, its other callers share the finding.
    fn callee(&self, key: &CallKey, detail: String) -> Option<Blame> {
        let site = self.new.sites().iter().filter(|site| site.key == *key).max_by_key(|site| site.peak)?;
        Some(Blame { callee: site.callee.clone(), ..Blame::call(self.new, site, detail) })
    }

    /// The part that gained most of a cost. Between equals, a function says more than the body.
    fn part(&self, kind: CostKind) -> Option<Gain> {
        // Without lines everything is the body's, so parts compare only if both builds have them or neither does.
        let old = self.old.filter(|old| old.has_lines() == self.new.has_lines());
        let cost_before = |key| old.map(|old| old.part(key).map_or(0, |part| part.costs[kind as usize]));
        let gain = |key, now: u32| now.saturating_sub(cost_before(key).unwrap_or(0));

        let parts = self.new.cost.parts.iter().enumerate();
        let costly = parts.map(|(position, part)| (position, &part.key, part.costs[kind as usize]));
        let (position, key, now) =
            costly.filter(|&(.., now)| now > 0).max_by_key(|&(_, key, now)| (gain(key, now), now))?;

        let observed = self.new.observed.as_ref();
        let line = observed.and_then(|observed| observed.heaviest_lines[position][kind as usize].as_deref());
        let detail = describe_share(kind, line, now, cost_before(key));
        let mut blame = match line {
            Some(line) => Blame::at(self.new, &line.spot, detail),
            None => Blame::at(self.new, &Spot { part: key.clone(), stack: Vec::new() }, detail),
        };
        if let Some(observed) = observed.filter(|_| self.new.has_lines() && kind != CostKind::ArrayAccesses) {
            blame.values = Some(ValueQuery { function: observed.id, part: key.clone(), kind });
        }
        Some(Gain { amount: gain(key, now), blame })
    }
}

/// The most registers that any warp of a kernel may use. `None` if an old baseline does not tell.
fn most_registers(kernel: &Kernel) -> Option<u32> {
    let highest = kernel.cost.limits.setmaxnreg.as_ref()?.last().map(|&limit| limit.into());
    highest.max(kernel.cost.figures[Measure::Registers])
}

/// Between equals, the last.
fn largest(gains: impl IntoIterator<Item = Option<Gain>>) -> Option<Blame> {
    gains.into_iter().flatten().max_by_key(|gain| gain.amount).map(|gain| gain.blame)
}

/// The marked line's own share of a cost, and then its function's where that is more.
fn describe_share(kind: CostKind, line: Option<&LineShare>, in_part: u32, before: Option<u32>) -> String {
    let (verb, what) = match kind {
        CostKind::Holds => ("holds", "registers that are live at the peak"),
        CostKind::Spills => ("has", "spill stores and loads"),
        CostKind::LoopSpills => ("has", "spill stores and loads in loops"),
        CostKind::SharedSpills => ("has", "spills to shared memory"),
        CostKind::ArrayAccesses => ("has", "accesses to local arrays"),
    };
    let Some(line) = line.filter(|line| !line.spot.stack.is_empty()) else {
        return with_old(format!("{verb} {in_part} of the {what}"), before);
    };
    let mut text = format!("{verb} {} of the {what}", line.on_line);
    if line.on_line == in_part {
        text = with_old(text, before);
    }

    if line.owned > line.on_line {
        text += &format!(", and defines the values of {}", line.owned);
    }
    if line.on_line != in_part && (line.owned != in_part || before.is_some()) {
        text += &with_old(format!("; its function {verb} {in_part}"), before);
    }
    text
}

fn with_old(detail: String, old: Option<u32>) -> String {
    match old {
        Some(old) => format!("{detail} ({old} before)"),
        None => detail,
    }
}
