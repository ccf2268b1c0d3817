//! Builds the variants of one kernel.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use rustc_hash::FxHashMap;

use super::kernel_ptx::KernelPtx;
use super::recipe::Recipe;
use super::rewrite::{ASSERT, PRINTF, Rewriter};
use super::{Assemblers, Change, Operation, Price, PtxSite, Ptxas, Skipped, Variant, VariantError, caps};
use crate::analysis::occupancy::{self, Demand, Launch};
use crate::cubin::Cubin;
use crate::demangle;
use crate::error::Malformed;
use crate::model::{BlockSource, CallCause, FrameId, FunctionKind, Occupancy, Resources, SassFunction};
use crate::ptx::{Ptx, PtxFunction};

/// The first release whose ptxas spills to shared memory.
const FIRST_WITH_SHARED_SPILLS: u32 = 13;
/// A larger module takes too long to assemble for every variant of one of its kernels.
const WHOLE_MODULE_BYTES: usize = 512 << 10;

/// A kernel as ptxas built it.
pub struct Build {
    /// It holds the kernel under its own symbol, and the module's variables.
    pub cubin: Bytes,
    pub symbol: String,
    pub price: Price,
    code: Bytes,
    resources: Resources,
}

impl Build {
    /// The kernel with this symbol, in a cubin from anywhere.
    pub fn read(cubin: Bytes, symbol: &str) -> Result<Self, Malformed> {
        let parsed = Cubin::parse(&cubin)?;
        let kernel = parsed.sections.iter().find(|section| section.symbol == symbol);
        let kernel = kernel.ok_or_else(|| Malformed::new("the cubin lacks it"))?;
        let (price, code) = (Price::of(&parsed, kernel), cubin.slice_ref(kernel.code));
        Ok(Self { price, code, resources: kernel.resources, cubin: cubin.clone(), symbol: symbol.into() })
    }

    /// Whether both have the same instructions and need the same resources.
    pub fn same_code(&self, other: &Self) -> bool {
        self.code == other.code && self.price == other.price
    }
}

/// Rebuilds one kernel. Variants may be built from several threads at once.
pub struct Rebuilder<'a> {
    function: &'a SassFunction,
    kernel: KernelPtx,
    recipe: Recipe,
    launch: Launch,
    control: Arc<Build>,
    reproduced: bool,
    built: Mutex<FxHashMap<Variant, Arc<Build>>>,
}

impl<'a> Rebuilder<'a> {
    /// Finds the kernel's PTX and builds the control, with the ptxas that is closest to the original one.
    pub fn new(function: &'a SassFunction, assemblers: &Assemblers) -> Result<Self, Skipped> {
        if function.kind != FunctionKind::Kernel {
            return Err(Skipped::NotAKernel);
        }
        let kernel = KernelPtx::find(function, &assemblers.modules)?;
        let shipped = Build::read(function.module.bytes.clone(), &function.name.symbol)?;
        let mut first_error = None;
        for ptxas in assemblers.closest_to(function.module.toolchain.version.as_deref()) {
            match build_control(function, &kernel, ptxas, &shipped) {
                Ok((recipe, control)) => {
                    let launch = function.occupancy.map_or(Launch::default(), |occupancy| Launch {
                        block: Some((occupancy.block_threads, occupancy.block_source)),
                        dynamic_shared_bytes: occupancy
                            .shared_bytes
                            .saturating_sub(function.resources.shared_bytes),
                    });
                    let (reproduced, control) = (control.same_code(&shipped), Arc::new(control));
                    let built = Mutex::new(FxHashMap::from_iter([(Variant::default(), control.clone())]));
                    return Ok(Self { function, kernel, recipe, launch, control, reproduced, built });
                }
                Err(error) => _ = first_error.get_or_insert(error),
            }
        }
        Err(Skipped::Control(first_error.unwrap_or(VariantError::NoPtxas)))
    }

    /// Sets the launch that caps must allow, and that occupancy is computed for.
    pub fn with_launch(mut self, threads: u32, dynamic_shared_bytes: u32) -> Self {
        self.launch = Launch { block: Some((threads, BlockSource::Recorded)), dynamic_shared_bytes };
        self
    }

    /// The shipped kernel.
    pub fn function(&self) -> &'a SassFunction {
        self.function
    }

    /// The ptxas that builds the variants.
    pub fn ptxas(&self) -> &Ptxas {
        &self.recipe.ptxas
    }

    /// The module that holds the kernel.
    pub fn ptx(&self) -> &Ptx {
        self.kernel.ptx()
    }

    /// The kernel, and then each function of its module that it calls or takes the address of.
    pub fn reachable(&self) -> impl Iterator<Item = &PtxFunction> {
        self.kernel.reachable()
    }

    /// The other modules that the kernel is linked with, under `-rdc`.
    pub(super) fn linked_units(&self) -> Vec<&Ptx> {
        self.kernel.needed_units()
    }

    /// The unchanged PTX, built.
    pub fn control(&self) -> Arc<Build> {
        self.control.clone()
    }

    /// Whether the control is the shipped code, byte for byte.
    pub fn reproduced(&self) -> bool {
        self.reproduced
    }

    /// The operations that call-free changes rewrite, in the order of the PTX.
    pub fn sites(&self) -> &[PtxSite] {
        &self.kernel.sites
    }

    /// Each place that a variant alters: the change, the frame, and the shipped kernel's calls that go.
    pub(super) fn changed_places<'v>(
        &self,
        variant: &'v Variant,
    ) -> Vec<(&'v Change, Option<FrameId>, Vec<usize>)> {
        let mut places = Vec::new();
        for site in self.sites() {
            if let Some(change) = variant.change_at(site.id, site.operation) {
                places.push((change, site.frame, site.calls.clone()));
            }
        }
        for call in &self.function.calls {
            let removes = |change: &&Change| match change {
                Change::NoPrintf => call.cause == CallCause::Printf,
                Change::NoAssert => call.cause == CallCause::Assert,
                Change::Inline(symbol) => {
                    matches!(&call.callees[..], [callee] if callee.name.symbol == *symbol)
                }
                _ => false,
            };
            if let Some(change) = variant.changes.iter().find(removes) {
                places.push((change, self.function.frames.innermost_at(call.index), vec![call.index]));
            }
        }
        places
    }

    /// The occupancy of a build at the kernel's launch.
    pub fn occupancy(&self, build: &Build) -> Option<Occupancy> {
        occupancy::occupancy(self.function.arch(), &build.resources, self.launch)
    }

    /// The single changes that apply to the kernel and alter no result in silence. Some may leave its code as it is.
    pub fn changes(&self) -> Vec<Change> {
        let operations: BTreeSet<Operation> = self.sites().iter().map(|site| site.operation).collect();
        let mut changes: Vec<Change> = operations.into_iter().map(Change::CallFree).collect();
        changes.extend([Change::NoPrintf, Change::NoAssert]);

        let recursive = self.function.calls.iter().filter(|call| call.cause == CallCause::Recursion);
        let recursive: BTreeSet<&String> =
            recursive.flat_map(|call| &call.callees).map(|each| &each.name.symbol).collect();
        // The math library's own functions are no one's to edit.
        let own = self
            .kernel
            .callees
            .iter()
            .filter(|symbol| !symbol.starts_with("__") && !recursive.contains(symbol));
        changes.extend(own.cloned().map(Change::Inline));

        changes.push(Change::NoUnroll);
        if let Some(occupancy) = self.occupancy(&self.control) {
            let today = Demand {
                threads: occupancy.block_threads,
                registers: self.control.price.registers.unwrap_or(0),
                shared_bytes: occupancy.shared_bytes,
                barriers: self.control.resources.barriers,
            };
            changes.extend(
                caps::usual(self.function.arch(), today, self.highest_cap()).into_iter().map(Change::Cap),
            );
        }
        if self.can_spill_to_shared_memory() {
            changes.push(Change::SharedSpills);
        }
        changes.retain(|change| self.check(change).is_ok());
        changes
    }

    /// The threads that a cap must leave room for. Launch bounds are the author's word on all launches.
    pub(super) fn block_threads(&self) -> u32 {
        let launched = self.launch.block.map(|(threads, _)| threads);
        launched.max(self.function.resources.block_threads).unwrap_or(1)
    }

    pub(super) fn highest_cap(&self) -> u16 {
        caps::highest(self.function.arch(), self.block_threads())
    }

    fn has_setmaxnreg(&self) -> bool {
        self.reachable().any(|function| function.has_setmaxnreg)
    }

    fn can_spill_to_shared_memory(&self) -> bool {
        // ptxas refuses it where functions keep to the calling convention.
        let by_convention = [CallCause::Recursion, CallCause::FunctionPointer, CallCause::VirtualCall];
        let is_excluded = self.function.calls.iter().any(|call| by_convention.contains(&call.cause))
            || self.kernel.uses_dynamic_shared_memory
            || self.recipe.is_relocatable()
            || self.has_setmaxnreg();
        self.ptxas().major() >= FIRST_WITH_SHARED_SPILLS && !is_excluded
    }

    /// Replaces a function's plain name in [`Change::Inline`] by the symbols of the callees that have that name.
    pub fn resolve(&self, variant: &Variant) -> Variant {
        let mut changes = Vec::new();
        for change in &variant.changes {
            let is_meant = |symbol: &&String| {
                let callee = demangle::name(symbol);
                matches!(change, Change::Inline(name) if [&*callee.short, callee.base()].contains(&&**name))
            };
            let meant: Vec<Change> =
                self.kernel.callees.iter().filter(is_meant).cloned().map(Change::Inline).collect();
            changes.extend(if meant.is_empty() { vec![change.clone()] } else { meant });
        }
        Variant { sites: variant.sites.clone(), ..Variant::of(changes) }
    }

    /// Refuses a change that cannot do what its name says.
    pub(super) fn check(&self, change: &Change) -> Result<(), VariantError> {
        let calls = |callee: &str| self.kernel.callees.contains(callee);
        let has_sites = self.sites().iter().any(|site| change.rewrites(site.operation));
        let (least, most) = (caps::lowest(self.function.arch()), self.highest_cap());
        let missing = match change {
            Change::Cap(_) if self.has_setmaxnreg() => return Err(VariantError::CapWithSetmaxnreg),
            Change::Cap(cap) if *cap < least => return Err(VariantError::CapTooLow { least }),
            Change::Cap(cap) if *cap > most => {
                return Err(VariantError::CapTooHigh { most, threads: self.block_threads() });
            }
            Change::SharedSpills if self.ptxas().major() < FIRST_WITH_SHARED_SPILLS => {
                return Err(VariantError::NoSharedSpills);
            }
            Change::CallFree(operation) if !has_sites => operation.describe(),
            Change::ApproximateF32 if !has_sites => "exact float division or square root".into(),
            Change::NoPrintf if !calls(PRINTF) => "printf".into(),
            Change::NoAssert if !calls(ASSERT) => "assert".into(),
            Change::Inline(symbol) if !calls(symbol) || self.ptx().function(symbol).is_none() => {
                format!("call of a function {symbol} in its own source file")
            }
            _ => return Ok(()),
        };
        Err(VariantError::NothingToChange(missing))
    }

    /// Builds a variant, or returns the earlier build of it.
    pub fn build(&self, variant: &Variant) -> Result<Arc<Build>, VariantError> {
        if let Some(build) = self.built().get(variant) {
            return Ok(build.clone());
        }
        for change in &variant.changes {
            self.check(change)?;
        }
        let build =
            Arc::new(assemble(&self.kernel, &self.recipe, Rewriter::new(&self.kernel, variant, false))?);
        self.built().insert(variant.clone(), build.clone());
        Ok(build)
    }

    /// Builds the kernel so that it sets [`PRINTF_FLAG`](super::PRINTF_FLAG) where it would print.
    pub fn build_printf_probe(&self) -> Result<Build, VariantError> {
        assemble(
            &self.kernel,
            &self.recipe,
            Rewriter::new(&self.kernel, &Variant::of([Change::NoPrintf]), true),
        )
    }

    fn built(&self) -> MutexGuard<'_, FxHashMap<Variant, Arc<Build>>> {
        self.built.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn assemble(kernel: &KernelPtx, recipe: &Recipe, rewriter: Rewriter) -> Result<Build, VariantError> {
    let cubin = recipe.build(&rewriter.module(recipe.whole_module)?)?;
    Ok(Build::read(cubin, &kernel.entry().symbol)?)
}

/// Builds the kernel alone. Its neighbours join it if it cannot be built or reproduced without them.
fn build_control(
    function: &SassFunction,
    kernel: &KernelPtx,
    ptxas: &Ptxas,
    shipped: &Build,
) -> Result<(Recipe, Build), VariantError> {
    let unchanged = Variant::default();
    let build = |recipe: Recipe| {
        let control = assemble(kernel, &recipe, Rewriter::new(kernel, &unchanged, false))?;
        Ok((recipe, control))
    };
    let recipe = Recipe::new(function, kernel, ptxas)?;
    let alone = build(recipe.clone());
    if recipe.whole_module || kernel.ptx().text().len() > WHOLE_MODULE_BYTES {
        return alone;
    }
    let reproduces = |built: &Result<(Recipe, Build), _>| {
        built.as_ref().is_ok_and(|(_, control)| control.same_code(shipped))
    };
    let is_same_release =
        ptxas.parts_shared_with(function.module.toolchain.version.as_deref().unwrap_or_default()) >= 2;
    if reproduces(&alone) || (alone.is_ok() && !is_same_release) {
        return alone;
    }
    let together = build(recipe.with_whole_module());
    if alone.is_err() || reproduces(&together) { together } else { alone }
}
