//! Shares a function's registers, spills and calls out among the functions inlined into it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use strum::{EnumCount, IntoEnumIterator};

use super::identity::{CallKey, PartKey};
use super::kernel::{CallTotals, CostKind, Part};
use super::observed::{CallLine, LineShare, SiteRegion, Spot};
use crate::analysis::def_use::{Access, DefUse};
use crate::analysis::regions;
use crate::model::{CallCause, CallSite, CauseKind, FrameId, LocalAccessKind, Location, SassFunction};

/// The places kept of one stack. Template libraries go far deeper.
const STACK_DEPTH: usize = 4;

pub struct Shares {
    pub parts: Vec<Part>,
    /// In the order of `parts`.
    pub heaviest_lines: Vec<[Option<Box<LineShare>>; CostKind::COUNT]>,
    pub sites: Vec<CallLine>,
}

impl Shares {
    pub fn of(spots: &Spots) -> Self {
        let mut tally = CostTally {
            function: spots.function,
            spots,
            parts: BTreeMap::new(),
            on_line: Default::default(),
        };
        tally.add_peak();
        tally.add_local_accesses();
        let sites = tally.add_calls();

        let (mut parts, mut heaviest_lines) = (Vec::new(), Vec::new());
        for (key, account) in &tally.parts {
            let mut part =
                Part { key: key.clone(), calls: Vec::from_iter(account.calls.clone()), ..Part::default() };
            let mut lines = <[Option<Box<LineShare>>; CostKind::COUNT]>::default();
            for kind in CostKind::iter() {
                let stacks = &account.stacks[kind as usize];
                part.costs[kind as usize] = stacks.values().sum();
                lines[kind as usize] = tally.heaviest_line(key, kind, stacks).map(Box::new);
            }
            parts.push(part);
            heaviest_lines.push(lines);
        }
        Self { parts, heaviest_lines, sites }
    }
}

/// Finds the part and the place of any instruction.
pub struct Spots<'a> {
    pub function: &'a SassFunction,
    /// For each routine. A compiler helper has no lines, so it stands where it is first called.
    first_calls: Vec<Option<&'a CallSite>>,
}

impl<'a> Spots<'a> {
    pub fn new(function: &'a SassFunction) -> Self {
        let mut first_calls = vec![None; function.routines.len()];
        for call in &function.calls {
            for routine in call.routines() {
                first_calls[routine].get_or_insert(call);
            }
        }
        Self { function, first_calls }
    }

    pub fn of_instruction(&self, index: usize) -> Spot {
        let function = self.function;
        if let Some(frame) = function.frames.innermost_at(index) {
            return self.of_frame(frame);
        }
        let routine = function.routine_of(index);
        if routine == 0 {
            return Spot::default();
        }
        let call = self.first_calls[routine];
        let part = match call {
            Some(call) if call.is_hidden() => PartKey::Helper(call.cause),
            _ => PartKey::of(&function.routines[routine].name),
        };
        Spot { part, stack: self.stack(call.and_then(|call| function.frames.innermost_at(call.index))) }
    }

    pub fn of_frame(&self, id: FrameId) -> Spot {
        let name = &self.function.frames.get(id).function;
        let part = if *name == self.function.name { PartKey::Body } else { PartKey::of(name) };
        Spot { part, stack: self.stack(Some(id)) }
    }

    fn stack(&self, innermost: Option<FrameId>) -> Vec<Location> {
        let frames = &self.function.frames;
        frames.chain(innermost).take(STACK_DEPTH).map(|id| frames.get(id).at.clone()).collect()
    }
}

/// An amount for each line and inline stack.
type ByStack = BTreeMap<Vec<Location>, u32>;

/// The costs of one part.
#[derive(Default)]
struct Account {
    stacks: [ByStack; CostKind::COUNT],
    calls: BTreeMap<CallKey, CallTotals>,
}

struct CostTally<'a> {
    function: &'a SassFunction,
    spots: &'a Spots<'a>,
    parts: BTreeMap<PartKey, Account>,
    /// For each cost, the loads and stores that stand on each line, whoever owns their values.
    on_line: [FxHashMap<Location, u32>; CostKind::COUNT],
}

impl<'a> CostTally<'a> {
    fn add(&mut self, kind: CostKind, spot: Spot, amount: u32) {
        *self.parts.entry(spot.part).or_default().stacks[kind as usize].entry(spot.stack).or_default() +=
            amount;
    }

    /// Without lines every value is the body's, and tracing them is wasted.
    fn def_use(&self, routine: usize) -> Option<DefUse<'a>> {
        if self.function.frames.all.is_empty() { None } else { DefUse::new(self.function, routine) }
    }

    /// A callee's share of the peak is left to its call.
    fn add_peak(&mut self) {
        let (function, spots) = (self.function, self.spots);
        let Ok(liveness) = &function.liveness else { return };
        let index = liveness.peak_index;
        let pressure = function.call_at(index).and_then(|call| function.calls[call].pressure);
        let own = liveness.peak.saturating_sub(pressure.map_or(0, |pressure| pressure.in_callee()));
        let Some(def_use) = self.def_use(0) else {
            return self.add(CostKind::Holds, spots.of_instruction(0), own.into());
        };
        let counted = def_use.counted_at(index);
        for register in counted.iter() {
            let spot = match def_use.owner(Access { index, register }) {
                Some(owner) => spots.of_frame(owner),
                None => spots.of_instruction(0),
            };
            self.add(CostKind::Holds, spot, 1);
        }
        if own > counted.len() {
            self.add(CostKind::Holds, spots.of_instruction(index), (own - counted.len()).into());
        }
    }

    /// A spill counts for the owner of its value, and else where it stands.
    fn add_local_accesses(&mut self) {
        let (function, spots) = (self.function, self.spots);
        let spills = function.local_accesses.iter().filter(|access| access.class.is_spill());
        let routines: BTreeSet<usize> = spills.map(|spill| function.routine_of(spill.index)).collect();
        let mut owners = FxHashMap::default();
        for def_use in routines.into_iter().filter_map(|routine| self.def_use(routine)) {
            owners.extend(def_use.owners_of_spills());
        }

        for access in &function.local_accesses {
            let mut kinds = vec![match access.class {
                LocalAccessKind::Spill => CostKind::Spills,
                LocalAccessKind::SharedSpill => CostKind::SharedSpills,
                LocalAccessKind::LocalArray => CostKind::ArrayAccesses,
                _ => continue,
            }];
            if access.is_loop_spill() {
                kinds.push(CostKind::LoopSpills);
            }
            let place = spots.of_instruction(access.index);
            let owner =
                owners.get(&access.index).map_or_else(|| place.clone(), |&owner| spots.of_frame(owner));
            for kind in kinds {
                self.add(kind, owner.clone(), 1);
                // An instruction in an inlined function also stands on the lines that lead there.
                for line in BTreeSet::from_iter(&place.stack) {
                    *self.on_line[kind as usize].entry(line.clone()).or_default() += 1;
                }
            }
        }
    }

    fn add_calls(&mut self) -> Vec<CallLine> {
        let function = self.function;
        let liveness = function.liveness.as_ref().ok();
        let limits = limits_at_calls(function);
        let (mut sites, mut positions) = (Vec::<CallLine>::new(), FxHashMap::default());
        for (call, limit) in function.calls.iter().zip(limits) {
            let (key, spot) = (CallKey::of(call), self.spots.of_instruction(call.index));
            let (held, peak) =
                call.pressure.map_or((0, 0), |each| (u32::from(each.held.len()), u32::from(each.peak)));
            let need = peak.saturating_sub(held);
            let is_at_peak = liveness.is_some_and(|liveness| liveness.peak_index == call.index);
            let registers =
                call.callees.iter().filter_map(|callee| callee.registers).max().map_or(0, u32::from);
            let totals = CallTotals { count: 1, need, holds: if is_at_peak { need } else { 0 }, registers };
            self.parts
                .entry(spot.part.clone())
                .or_default()
                .calls
                .entry(key.clone())
                .or_default()
                .add(totals);

            let line = (key.clone(), spot.part.clone(), spot.stack.first().cloned());
            let position = *positions.entry(line).or_insert(sites.len());
            if position == sites.len() {
                sites.push(new_site(function, call, key, spot));
            }
            let site = &mut sites[position];
            (site.peak, site.held) = (site.peak, site.held).max((peak, held));
            site.is_spike |= call.pressure.is_some_and(|pressure| pressure.is_spike);
            let samples = function.stalls_with_callee(call.index).map_or(0, |stalls| stalls.total());
            site.samples = site.samples.saturating_add(samples);

            let mut regions = liveness.iter().flat_map(|liveness| &liveness.regions);
            if let Some(region) = regions.find(|region| Some(region.limit) == limit) {
                let here = SiteRegion {
                    limit: region.limit.into(),
                    region_peak: region.peak.into(),
                    call_peak: peak,
                };
                let tightness =
                    |each: &SiteRegion| (each.call_peak > each.limit, Reverse(each.limit), each.call_peak);
                site.region = site.region.into_iter().chain([here]).max_by_key(tightness);
            }
        }
        sites
    }

    fn heaviest_line(&self, part: &PartKey, kind: CostKind, stacks: &ByStack) -> Option<LineShare> {
        let (stack, _) = stacks.iter().min_by_key(|(_, amount)| Reverse(**amount))?;
        let copies = stacks.iter().filter(|(other, _)| other.first() == stack.first());
        let owned = copies.map(|(_, amount)| amount).sum();
        let on_line = match (kind, stack.first()) {
            (CostKind::Holds | CostKind::ArrayAccesses, _) | (_, None) => owned,
            (_, Some(line)) => self.on_line[kind as usize].get(line).copied().unwrap_or(0),
        };
        Some(LineShare { spot: Spot { part: part.clone(), stack: stack.clone() }, owned, on_line })
    }
}

/// The `setmaxnreg` limit at each call. One inside a copied callee runs under the lowest limit that leads there.
fn limits_at_calls(function: &SassFunction) -> Vec<Option<u16>> {
    let mut at_calls = vec![None; function.calls.len()];
    if function.calls.is_empty()
        || !function.liveness.as_ref().is_ok_and(|liveness| !liveness.regions.is_empty())
    {
        return at_calls;
    }
    let calls_in = |routine: usize| {
        let calls_before = |end| function.calls.partition_point(|call| call.index < end);
        let indexes = &function.routines[routine].instructions;
        calls_before(indexes.start)..calls_before(indexes.end)
    };
    let in_kernel = regions::limits_at(function);
    let mut pending: Vec<_> =
        calls_in(0).filter_map(|call| Some((call, *in_kernel.get(function.calls[call].index)?))).collect();
    let mut at_entry = vec![u16::MAX; function.routines.len()];
    while let Some((call, limit)) = pending.pop() {
        at_calls[call] = at_calls[call].into_iter().chain([limit]).min();
        for routine in function.calls[call].routines() {
            if limit < at_entry[routine] {
                at_entry[routine] = limit;
                pending.extend(calls_in(routine).map(|inner| (inner, limit)));
            }
        }
    }
    at_calls
}

fn new_site(function: &SassFunction, call: &CallSite, key: CallKey, spot: Spot) -> CallLine {
    let callee = match (call.cause.kind(), &call.callees[..]) {
        (CauseKind::Program, [callee]) => Some(PartKey::of(&callee.name)),
        _ => None,
    };
    // Which functions a pointer can reach is only settled by the linker.
    let is_direct = !matches!(call.cause, CallCause::FunctionPointer | CallCause::VirtualCall);
    let linked =
        call.callees.iter().filter(|callee| !function.module.linked && is_direct && callee.routine.is_none());
    let linked_symbols = linked.map(|callee| callee.name.symbol.clone()).collect();
    CallLine {
        key,
        callee,
        linked_symbols,
        spot,
        held: 0,
        peak: 0,
        is_spike: false,
        region: None,
        samples: 0,
    }
}
