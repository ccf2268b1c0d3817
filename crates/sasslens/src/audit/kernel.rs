//! What an audit keeps of a kernel: little enough for a whole library, and enough to name a cause.

use std::ops::{Index, IndexMut};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use strum::{EnumCount, EnumIter};

use super::identity::{CallKey, PartKey};
use super::launch::{GivenLaunch, KernelLaunch};
use super::limits::Limits;
use super::measure::Measure;
use super::names;
use super::observed::{CallLine, Measured, Observed};
use crate::KernelPattern;
use crate::analysis::occupancy::{self, Launch};
use crate::model::{Arch, BlockSource, FunctionKind, Occupancy, Resources, TritonMetadata};

/// A kernel or a separately compiled function, from a binary or from a baseline.
#[derive(Clone)]
pub struct Kernel {
    pub key: KernelIdentity,
    pub cost: Cost,
    pub given: GivenLaunch,
    /// `None` if it came from a baseline.
    pub observed: Option<Arc<Observed>>,
    lookup: OnceLock<Box<Lookup>>,
}

/// Holds no address, line number, path or hash.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct KernelIdentity {
    pub name: String,
    pub arch: Arch,
    pub parameters: String,
    pub kind: FunctionKind,
    /// The last part of its source file's path. Empty without line information.
    pub file: String,
    /// Tells the configurations of one Triton kernel apart.
    pub triton: Option<TritonMetadata>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cost {
    pub figures: StoredFigures,
    /// Whether the linker may still raise the registers and the stack.
    pub is_unlinked: bool,
    /// Whether ptxas made each wgmma wait for the one before.
    pub has_serialised_wgmma: bool,
    /// Whether the PTX has a `setmaxnreg` that the SASS lacks.
    pub has_ignored_setmaxnreg: bool,
    pub limits: Limits,
    pub shared_bytes: u32,
    pub barriers: u8,
    /// `None` is unknown.
    pub tensor_memory_shares: Option<u8>,
    pub instructions: u32,
    /// Sorted, so the kernel's own body is first. A function that costs nothing is left out.
    pub parts: Vec<Part>,
}

/// The value of each of [`Measure::stored`]. `None` is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StoredFigures([Option<u32>; Measure::COUNT]);

/// The kernel's body, or all copies of one function in it, without what is inlined into them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Part {
    pub key: PartKey,
    /// By [`CostKind`].
    pub costs: [u32; CostKind::COUNT],
    /// Sorted.
    pub calls: Vec<(CallKey, CallTotals)>,
}

/// What a part can be blamed for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, EnumIter)]
pub enum CostKind {
    /// Registers that are live at the kernel's peak and hold values that the part owns.
    Holds,
    Spills,
    LoopSpills,
    SharedSpills,
    ArrayAccesses,
}

/// Some calls to one callee, taken together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CallTotals {
    pub count: u32,
    /// The most registers that the callee needs above those held across the call.
    pub need: u32,
    /// The callee's registers at the kernel's peak, if that lies in one of these calls.
    pub holds: u32,
    /// The callee's own register count, if it was compiled separately.
    pub registers: u32,
}

/// Finds a kernel's calls and parts whatever namespace they are in now.
#[derive(Clone, Default)]
struct Lookup {
    calls: FxHashMap<CallKey, CallTotals>,
    parts: FxHashMap<PartKey, usize>,
}

impl Index<Measure> for StoredFigures {
    type Output = Option<u32>;

    fn index(&self, measure: Measure) -> &Option<u32> {
        &self.0[measure as usize]
    }
}

impl IndexMut<Measure> for StoredFigures {
    fn index_mut(&mut self, measure: Measure) -> &mut Option<u32> {
        &mut self.0[measure as usize]
    }
}

impl CallTotals {
    pub fn add(&mut self, other: Self) {
        self.count = self.count.saturating_add(other.count);
        self.need = self.need.max(other.need);
        self.holds = self.holds.max(other.holds);
        self.registers = self.registers.max(other.registers);
    }
}

impl Part {
    /// How often this part makes exactly this call.
    pub fn call_count(&self, key: &CallKey) -> u32 {
        self.calls.binary_search_by(|(known, _)| known.cmp(key)).map_or(0, |at| self.calls[at].1.count)
    }
}

impl Kernel {
    /// One that was not observed in a binary.
    pub fn new(key: KernelIdentity, cost: Cost, given: GivenLaunch) -> Self {
        Self { key, cost, given, observed: None, lookup: OnceLock::new() }
    }

    /// The name that other commands show.
    pub fn label(&self) -> String {
        let name = self.observed.as_ref().map_or(&self.key.name, |observed| &observed.label);
        match self.key.triton {
            Some(configuration) => format!("{name} [{configuration}]"),
            None => name.clone(),
        }
    }

    /// What all instances of its template are called.
    pub fn template(&self) -> String {
        names::template(&self.key.name)
    }

    pub fn sites(&self) -> &[CallLine] {
        self.observed.as_ref().map_or(&[], |observed| &observed.sites)
    }

    pub fn measured(&self) -> Option<&Measured> {
        self.observed.as_ref()?.measured.as_ref()
    }

    pub fn has_lines(&self) -> bool {
        !self.key.file.is_empty()
    }

    /// Whether a pattern of the user's selects it.
    pub fn matches(&self, pattern: &KernelPattern) -> bool {
        if let (Some(configuration), Some((_, tag))) = (self.key.triton, pattern.as_str().split_once(" ["))
            && !format!("{configuration} ").contains(&tag.replace(']', " "))
        {
            return false;
        }
        let observed = self.observed.iter().flat_map(|observed| [&observed.label, &observed.symbol]);
        observed.chain([&self.key.name]).any(|name| pattern.matches(name))
    }

    /// Only a kernel has an occupancy, and only a linked kernel a stack that is settled.
    pub fn has_figure(&self, measure: Measure) -> bool {
        let is_kernel = self.key.kind == FunctionKind::Kernel;
        match measure {
            Measure::Occupancy => is_kernel,
            Measure::StackBytes => {
                is_kernel && !self.cost.is_unlinked || self.cost.figures[measure].is_some()
            }
            _ => true,
        }
    }

    /// Whether each figure that it has is known.
    pub fn is_complete(&self) -> bool {
        Measure::stored().all(|measure| self.cost.figures[measure].is_some() || !self.has_figure(measure))
    }

    /// `None` is unknown.
    pub fn figure(&self, measure: Measure, launch: KernelLaunch) -> Option<u32> {
        match measure {
            Measure::Occupancy => Some(self.occupancy(launch)?.percent.round_ties_even() as u32),
            Measure::Calls => self.call_count(),
            _ => self.cost.figures[measure],
        }
    }

    /// `None` for code that is not decoded, which may hide calls.
    pub fn call_count(&self) -> Option<u32> {
        self.cost.figures[Measure::PeakLive]?;
        Some(self.calls().fold(0, |sum, (_, totals)| totals.count.saturating_add(sum)))
    }

    pub fn occupancy(&self, launch: KernelLaunch) -> Option<Occupancy> {
        if self.key.kind != FunctionKind::Kernel {
            return None;
        }
        // Triton's compiler decides the dynamic shared memory, so each build has its own.
        let dynamic_shared_bytes =
            self.key.triton.map_or(launch.dynamic_shared_bytes, |triton| triton.shared);
        let resources = Resources {
            registers: self.cost.figures[Measure::Registers]?.try_into().ok(),
            shared_bytes: self.cost.shared_bytes,
            block_threads: self.cost.limits.max_threads,
            barriers: self.cost.barriers,
            tensor_memory_shares: self.cost.tensor_memory_shares.unwrap_or(launch.tensor_memory_shares),
            ..Resources::default()
        };
        let chip = launch.chip.unwrap_or(self.key.arch);
        occupancy::occupancy(chip, &resources, Launch { block: launch.block, dynamic_shared_bytes })
    }

    /// Its launch as the binary, a recording or the command line has it, and else as `fallback` has it.
    pub fn launch(&self, fallback: GivenLaunch) -> KernelLaunch {
        let mut launch = self.observed.as_ref().map(|observed| observed.launch).unwrap_or_default();
        launch.tensor_memory_shares = self.cost.tensor_memory_shares.unwrap_or(0);
        let given = self.given.or(fallback);
        if !self.has_recorded_launch() {
            if let Some(threads) = given.block_size {
                launch.block = Some((threads, BlockSource::Given));
            }
            if let Some(bytes) = given.dynamic_shared_bytes {
                launch.dynamic_shared_bytes = bytes;
            }
        }
        launch
    }

    pub fn has_recorded_launch(&self) -> bool {
        self.measured().is_some_and(|measured| measured.shape.is_some())
    }

    /// Whether it changes its register limit as it runs. An old baseline shows that only by its figures.
    pub fn has_setmaxnreg(&self) -> bool {
        match &self.cost.limits.setmaxnreg {
            Some(limits) => !limits.is_empty(),
            None => self.cost.figures[Measure::PeakLive] > self.cost.figures[Measure::Registers],
        }
    }

    pub fn calls(&self) -> impl Iterator<Item = &(CallKey, CallTotals)> {
        self.cost.parts.iter().flat_map(|part| &part.calls)
    }

    /// The calls to one callee, from any part and under any namespace.
    pub fn calls_to(&self, key: &CallKey) -> CallTotals {
        self.lookup().calls.get(&key.without_scope()).copied().unwrap_or_default()
    }

    /// This part, or failing that one that only its namespace tells from it.
    pub fn part(&self, key: &PartKey) -> Option<&Part> {
        let exact = self.cost.parts.binary_search_by(|part| part.key.cmp(key)).ok();
        let position = exact.or_else(|| self.lookup().parts.get(&key.without_scope()).copied())?;
        Some(&self.cost.parts[position])
    }

    fn lookup(&self) -> &Lookup {
        self.lookup.get_or_init(|| {
            let mut lookup = Box::<Lookup>::default();
            for (position, part) in self.cost.parts.iter().enumerate() {
                lookup.parts.entry(part.key.without_scope()).or_insert(position);
                for (key, totals) in &part.calls {
                    lookup.calls.entry(key.without_scope()).or_default().add(*totals);
                }
            }
            lookup
        })
    }
}
