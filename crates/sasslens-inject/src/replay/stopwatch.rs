//! Times one launch on the GPU, and notices when it faults or does not end.

use std::ptr::null_mut;
use std::time::{Duration, Instant};

use cudarc::driver::sys::{CUevent, CUresult};
use sasslens_capture::replay::Crash;

use super::halt::Halt;
use super::tools::Tools;
use crate::driver::{self, DriverError, cu};

/// How long to poll without sleeping, so that the GPU has no pause in which to lower its clocks.
const BUSY_WAIT: Duration = Duration::from_millis(5);
const POLL_PAUSE: Duration = Duration::from_micros(200);

pub(super) struct Stopwatch {
    start: CUevent,
    stop: CUevent,
    timeout: Duration,
    /// What the two events measure with nothing between them.
    overhead_ns: u64,
}

impl Stopwatch {
    pub fn new(tools: &Tools, timeout: Duration) -> Result<Self, Halt> {
        let mut stopwatch = Self { start: null_mut(), stop: null_mut(), timeout, overhead_ns: 0 };
        // SAFETY: the pointers are to fields.
        unsafe {
            cu!(cuEventCreate(&mut stopwatch.start, 0))?;
            cu!(cuEventCreate(&mut stopwatch.stop, 0))?;
        }
        let mut least = u64::MAX;
        for _ in 0..8 {
            least = least.min(stopwatch.time(tools, 0, || Ok(()))?);
        }
        stopwatch.overhead_ns = least;
        Ok(stopwatch)
    }

    /// The nanoseconds that `launch`'s work takes. A crash is put down to the kernel with this number.
    pub fn time(
        &self,
        tools: &Tools,
        kernel: u32,
        launch: impl FnOnce() -> Result<(), DriverError>,
    ) -> Result<u64, Halt> {
        let crashed = |fault: Option<DriverError>| {
            Halt::Crashed(Crash { kernel, fault: fault.map(|fault| fault.to_string()) })
        };
        tools.delay()?;
        // SAFETY: the events and the stream are ours, and the pointer is to a local.
        unsafe {
            cu!(cuEventRecord(self.start, tools.stream))?;
            if let Err(error) = launch() {
                // With CUDA_LAUNCH_BLOCKING a fault shows here. Unlike a refusal, it then fails every call.
                return Err(if tools.synchronize().is_ok() {
                    Halt::refused(error)
                } else {
                    crashed(Some(error))
                });
            }
            cu!(cuEventRecord(self.stop, tools.stream)).map_err(|fault| crashed(Some(fault)))?;
            let began = Instant::now();
            while let Err(error) = cu!(cuEventQuery(self.stop)) {
                if !error.is(CUresult::CUDA_ERROR_NOT_READY) {
                    return Err(crashed(Some(error)));
                } else if began.elapsed() > self.timeout {
                    return Err(crashed(None));
                } else if began.elapsed() > BUSY_WAIT {
                    std::thread::sleep(POLL_PAUSE);
                }
            }
        }
        Ok(self.elapsed_ns()?.saturating_sub(self.overhead_ns).max(1))
    }

    /// cudarc declares only the second version of this call, which drivers before CUDA 12.8 lack.
    fn elapsed_ns(&self) -> Result<u64, DriverError> {
        type ElapsedTime = unsafe extern "C" fn(*mut f32, CUevent, CUevent) -> u32;
        let address = driver::address_of("cuEventElapsedTime").ok_or(DriverError::MISSING)?;
        let mut milliseconds = 0.0;
        // SAFETY: the signature is cuda.h's, the events are ours, and the pointer is to a local.
        DriverError::check(unsafe {
            std::mem::transmute::<usize, ElapsedTime>(address)(&mut milliseconds, self.start, self.stop)
        })?;
        Ok((f64::from(milliseconds) * 1e6).round() as u64)
    }
}

impl Drop for Stopwatch {
    fn drop(&mut self) {
        for event in [self.start, self.stop] {
            // SAFETY: the event is ours, and the driver refuses a null one.
            let _ = unsafe { cu!(cuEventDestroy_v2(event)) };
        }
    }
}
