//! Carries out the launcher's steps on one launch, while the program stands still.

use std::ffi::CString;
use std::time::Duration;

use sasslens_capture::replay::{
    Answer, Begin, Check, Checked, Executions, Load, Numbers, ORIGINAL, ObstacleKind, Step,
};

use super::allocations::Allocations;
use super::halt::Halt;
use super::kernel::ReplayedKernel;
use super::launch::SavedLaunch;
use super::regions::{self, Sharing};
use super::snapshot::MemorySnapshot;
use super::stopwatch::Stopwatch;
use super::tools::Tools;
use super::{counts, threads};
use crate::cupti::Cupti;
use crate::driver::{Context, DriverError, Function, Stream, cu};

/// A launch whose call is waiting for us.
pub(super) struct WaitingLaunch {
    pub context: Context,
    pub function: Function,
    pub symbol: CString,
    pub thread: libc::pid_t,
    pub saved: SavedLaunch,
    /// After how long a kernel counts as hung.
    pub kernel_timeout: Duration,
}

pub(super) struct Bench {
    cupti: &'static Cupti,
    launch: WaitingLaunch,
    /// By their numbers: the program's own first.
    kernels: Vec<ReplayedKernel>,
    snapshot: MemorySnapshot,
    stopwatch: Stopwatch,
    tools: Tools,
}

impl Bench {
    /// # Safety
    /// The launch must still be waiting, its context must be current and idle, and the gate closed.
    pub unsafe fn set_up(
        cupti: &'static Cupti,
        mut launch: WaitingLaunch,
        begin: &Begin,
        allocations: &Allocations,
    ) -> Result<Self, Halt> {
        // SAFETY: the caller vouches for the launch.
        let original = unsafe { ReplayedKernel::original(launch.function, begin) }?;
        // SAFETY: likewise, and the parameters are its kernel's.
        unsafe { launch.saved.read_arguments(&original.parameters) };
        let tools = Tools::new()?;
        let regions = regions::find(&tools, allocations, &original.variables, &launch.saved.arguments)?;
        let reaches_host =
            regions.iter().any(|region| region.is_reachable && region.sharing == Sharing::HostThreads);
        if begin.polls_memory && reaches_host {
            return Err(ObstacleKind::WaitsForHost.into());
        }
        let stopwatch = Stopwatch::new(&tools, launch.kernel_timeout)?;
        let snapshot = MemorySnapshot::take(&tools, regions, launch.thread)?;
        Ok(Self { cupti, launch, kernels: vec![original], snapshot, stopwatch, tools })
    }

    /// Unless a kernel crashes, the memory is restored by the time this returns.
    pub fn take_step(&mut self, step: Step) -> Result<Answer, Halt> {
        let answer = match step {
            Step::Begin(_) => return Ok(Answer::Done(())),
            Step::Load(load) => return self.load(load).map(Answer::Loaded),
            Step::Check(check) => self.check(&check).map(Answer::Checked),
            Step::Time(kernels) => self.time(&kernels.values).map(|values| Answer::Timed(Numbers { values })),
            Step::Count(cubin) => self.count(&cubin).map(Answer::Counted),
        };
        if !matches!(answer, Err(Halt::Crashed(_))) {
            self.snapshot.restore(&self.tools)?;
        }
        answer
    }

    fn load(&mut self, load: Load) -> Result<u32, Halt> {
        let symbol = CString::new(load.symbol).unwrap_or_default();
        let variant = self.kernel(ORIGINAL)?.load_variant(&load.cubin, &symbol)?;
        self.kernels.push(variant);
        Ok(self.kernels.len() as u32 - 1)
    }

    fn kernel(&self, number: u32) -> Result<&ReplayedKernel, Halt> {
        self.kernels
            .get(number as usize)
            .ok_or_else(|| Halt::Refused(format!("kernel {number} is not loaded")))
    }

    /// Launches a kernel on the memory as it is, and gives its time.
    fn run(&self, number: u32) -> Result<u64, Halt> {
        let kernel = self.kernel(number)?;
        self.fill_variables(kernel)?;
        // SAFETY: a variant is loaded only if it has the original's parameters.
        let launch = || unsafe { self.launch.saved.launch(kernel.function, self.tools.stream) };
        self.stopwatch.time(&self.tools, number, launch)
    }

    fn check(&mut self, check: &Check) -> Result<Checked, Halt> {
        let mut checked = Checked { nanoseconds: self.run(check.kernel)?, ..Checked::default() };
        let kernel = self.kernel(check.kernel)?;
        // What a variant wrote to its own variables is output too, so it goes where the original's would.
        for variable in kernel.own_variables() {
            self.snapshot.adopt_writes(&self.tools, variable)?;
        }
        if let Some(name) = &check.flag {
            let name = CString::new(name.as_str()).unwrap_or_default();
            let (address, _) = kernel.find_variable(&name).map_err(Halt::refused)?;
            checked.is_flag_set = self.tools.read::<u32>(address, 1)? != [0];
        }
        if check.is_reference {
            self.snapshot.keep_as_reference(&self.tools)?;
        } else {
            for difference in self.snapshot.compare_with_reference(&self.tools)? {
                checked.differing_words += difference.words;
                checked.new_nans += difference.new_nans;
            }
        }
        Ok(checked)
    }

    /// CUPTI patches the code that it counts, so it gets a copy of the program's.
    fn count(&self, cubin: &[u8]) -> Result<Executions, Halt> {
        let copy = self.kernel(ORIGINAL)?.load_variant(cubin, &self.launch.symbol)?;
        self.fill_variables(&copy)?;
        self.tools.synchronize()?;
        let (cupti, launch) = (self.cupti, &self.launch);
        let (function, stream) = (Function(copy.function as usize), Stream(self.tools.stream as usize));
        // SAFETY: the function is the launched kernel's twin, and stays loaded until the thread has ended.
        let run = || unsafe {
            launch.saved.launch(function.0 as _, stream.raw())?;
            cu!(cuCtxSynchronize())
        };
        // CUPTI does not see the launches of a thread that is in one of its callbacks.
        threads::on_own_thread(launch.context, || counts::count(cupti, launch.context, &launch.symbol, run))
    }

    fn fill_variables(&self, kernel: &ReplayedKernel) -> Result<(), DriverError> {
        for variable in kernel.own_variables() {
            self.tools.copy(variable.address, variable.original, variable.size)?;
        }
        Ok(())
    }

    fn time(&self, kernels: &[u64]) -> Result<Vec<u64>, Halt> {
        let mut times = Vec::with_capacity(kernels.len());
        for &kernel in kernels {
            times.push(self.run(kernel as u32)?);
            self.snapshot.restore_known_changes(&self.tools)?;
        }
        Ok(times)
    }
}
