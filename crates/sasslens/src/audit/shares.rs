//! Shares a function's registers, spills and calls out among the functions inlined into it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::kernel::*;
use super::names;
use crate::analysis::def_use::{Access, DefUse};
use crate::model::*;

/// The places kept of one stack. Template libraries go far deeper.
const STACK_DEPTH: usize = 4;

pub struct Shares {
    pub parts: Vec<Part>,
    pub spots: Vec<Spots>,
    pub sites: Vec<Site>,
    /// For each of the function's calls, its position in `sites`.
    pub site_of_call: Vec<usize>,
}

impl Shares {
    pub fn of(function: &Function) -> Self {
        let mut ledger = Ledger { function, parts: BTreeMap::new(), sites: Vec::new() };
        ledger.add_peak();
        ledger.add_traffic();
        let site_of_call = ledger.add_calls();
        let (parts, spots, sites) = ledger.close();
        Self { parts, spots, sites, site_of_call }
    }
}

/// A compiler helper has no lines, so it stands at the first call to it.
pub fn spot(function: &Function, index: usize) -> Spot {
    if let Some(frame) = function.frames.innermost_at(index) {
        return spot_of_frame(function, frame);
    }
    let routine = function.routine_of(index);
    let calls_it = |call: &&Call| call.callees.iter().any(|callee| callee.routine == Some(routine));
    let call = (routine > 0).then(|| function.calls.iter().find(calls_it)).flatten();
    let name = match call {
        Some(call) if call.is_hidden() => crate::wording::cause(call.cause).to_owned(),
        _ if routine > 0 => names::of_part(&function.routines[routine].name),
        _ => String::new(),
    };
    let frame = call.and_then(|call| function.frames.innermost_at(call.index));
    Spot { function: name, stack: places(&function.frames, frame) }
}

fn spot_of_frame(function: &Function, id: FrameId) -> Spot {
    let name = Some(&function.frames.get(id).function).filter(|&name| *name != function.name);
    Spot {
        function: name.map_or(String::new(), |name| names::of_part(name)),
        stack: places(&function.frames, Some(id)),
    }
}

fn places(frames: &Frames, innermost: Option<FrameId>) -> Vec<Location> {
    frames.chain(innermost).take(STACK_DEPTH).map(|id| frames.get(id).at.clone()).collect()
}

type Spots = [Option<Spot>; CostKind::ALL.len()];

struct Ledger<'a> {
    function: &'a Function,
    parts: BTreeMap<String, Account>,
    sites: Vec<Site>,
}

#[derive(Default)]
struct Account {
    /// For each load, its amount on each line and inline stack.
    lines: [BTreeMap<Vec<Location>, (u32, Spot)>; CostKind::ALL.len()],
    calls: BTreeMap<String, Calls>,
}

impl<'a> Ledger<'a> {
    /// Without an owner, a load counts where its instruction stands.
    fn add(&mut self, load: CostKind, owner: Option<FrameId>, index: usize, amount: u32) {
        let function = self.function;
        let spot = owner.map_or_else(|| spot(function, index), |owner| spot_of_frame(function, owner));
        let lines = &mut self.parts.entry(spot.function.clone()).or_default().lines[load as usize];
        lines.entry(spot.stack.clone()).or_insert((0, spot)).0 += amount;
    }

    /// Without lines every value is the body's, and tracing them is wasted.
    fn def_use(&self, routine: usize) -> Option<DefUse<'a>> {
        (!self.function.frames.all.is_empty()).then(|| DefUse::new(self.function, routine))?
    }

    /// The callee's share of the peak is left to its call.
    fn add_peak(&mut self) {
        let function = self.function;
        let Ok(liveness) = &function.liveness else { return };
        let index = liveness.peak_index;
        let call = function.call_at(index).and_then(|call| function.calls[call].pressure);
        let own = liveness.peak.saturating_sub(call.map_or(0, |pressure| pressure.in_callee()));
        let Some(def_use) = self.def_use(0) else { return self.add(CostKind::AtPeak, None, 0, own.into()) };
        let counted = def_use.counted_at(index);
        for register in counted.iter() {
            self.add(CostKind::AtPeak, def_use.owner(Access { index, register }), 0, 1);
        }
        if own > counted.len() {
            self.add(CostKind::AtPeak, None, index, (own - counted.len()).into());
        }
    }

    fn add_traffic(&mut self) {
        let function = self.function;
        let spills = function.local_accesses.iter().filter(|traffic| traffic.class.is_spill());
        let routines: BTreeSet<usize> = spills.map(|spill| function.routine_of(spill.index)).collect();
        let def_use = routines.into_iter().filter_map(|routine| self.def_use(routine));
        let owners: BTreeMap<usize, FrameId> =
            def_use.flat_map(|def_use| def_use.owners_of_spills()).collect();
        for traffic in &function.local_accesses {
            let load = match traffic.class {
                LocalAccessKind::Spill => CostKind::Spills,
                LocalAccessKind::SharedSpill => CostKind::SharedSpills,
                LocalAccessKind::LocalArray => CostKind::ArrayAccesses,
                _ => continue,
            };
            let owner = owners.get(&traffic.index).copied();
            for load in [load].into_iter().chain(traffic.is_loop_spill().then_some(CostKind::LoopSpills)) {
                self.add(load, owner, traffic.index, 1);
            }
        }
    }

    /// Returns each call's site.
    fn add_calls(&mut self) -> Vec<usize> {
        let (function, mut known) = (self.function, BTreeMap::new());
        let peak_index = function.liveness.as_ref().ok().map(|liveness| liveness.peak_index);
        let add = |call: &Call| {
            let (title, spot) = (title(call), spot(function, call.index));
            let (held, peak) =
                call.pressure.map_or((0, 0), |each| (u32::from(each.held.len()), u32::from(each.peak)));
            let need = peak.saturating_sub(held);
            let account = self.parts.entry(spot.function.clone()).or_default();
            let calls = account.calls.entry(title.clone()).or_default();
            calls.count += 1;
            calls.need = calls.need.max(need);
            calls.at_peak += if Some(call.index) == peak_index { need } else { 0 };
            let registers = call.callees.iter().filter_map(|callee| callee.registers);
            calls.registers = registers.map(u32::from).fold(calls.registers, u32::max);

            let key = (title.clone(), spot.function.clone(), spot.stack.first().cloned());
            let position = *known.entry(key).or_insert_with(|| {
                self.sites.push(new_site(call, title, spot));
                self.sites.len() - 1
            });
            let site = &mut self.sites[position];
            site.count += 1;
            (site.peak, site.held) = (site.peak, site.held).max((peak, held));
            site.is_spike |= call.pressure.is_some_and(|pressure| pressure.is_spike);
            let samples = function.stalls_with_callee(call.index).map_or(0, |stalls| stalls.total());
            site.samples = site.samples.saturating_add(samples);
            position
        };
        function.calls.iter().map(add).collect()
    }

    fn close(mut self) -> (Vec<Part>, Vec<Spots>, Vec<Site>) {
        let names: Vec<&String> = self.parts.keys().collect();
        for site in &mut self.sites {
            site.part = names.partition_point(|name| **name < site.spot.function);
        }
        let close = |(name, account): (String, Account)| {
            let loads = account.lines.each_ref().map(|lines| lines.values().map(|line| line.0).sum());
            let heaviest = account.lines.map(|lines| lines.into_values().min_by_key(|line| Reverse(line.0)));
            let calls = account.calls.into_iter().map(|(title, calls)| Calls { title, ..calls }).collect();
            (Part { name, loads, calls }, heaviest.map(|line| line.map(|(_, spot)| spot)))
        };
        let (parts, spots) = self.parts.into_iter().map(close).unzip();
        (parts, spots, self.sites)
    }
}

fn title(call: &Call) -> String {
    names::tidy(&names::unnumbered(&crate::wording::call(call)))
}

fn new_site(call: &Call, title: String, spot: Spot) -> Site {
    let callee = match (call.cause.kind(), &call.callees[..]) {
        (CauseKind::Program, [callee]) => Some(names::of_part(&callee.name)),
        _ => None,
    };
    Site {
        title,
        cause: call.cause,
        callee,
        spot,
        part: 0,
        count: 0,
        held: 0,
        peak: 0,
        is_spike: false,
        samples: 0,
    }
}
