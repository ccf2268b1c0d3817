//! Continuous sampling of program counters in one context.

use std::ffi::c_char;
use std::ptr::null_mut;

use cudarc::cupti::sys::{self, CUpti_PCSamplingConfigurationAttributeType as Attribute, CUptiResult};
use sasslens_capture::records::{Problem, ProblemKind};
use sasslens_capture::settings::DEFAULT_PERIOD;

use super::pending::{Pending, SampledCode};
use super::reservation::Reservation;
use crate::cupti::{Cupti, Status, name_at};
use crate::driver::{self, Context};

/// Instructions that fit the buffer that is filled when sampling ends. CUPTI discards what does not fit.
const LAST_BUFFER_INSTRUCTIONS: usize = 1 << 16;
const DRAIN_BUFFER_INSTRUCTIONS: usize = 1 << 12;
const COUNTER_NAME_BYTES: usize = sys::CUPTI_STALL_REASON_STRING_SIZE as usize;

/// A parameter block for one of CUPTI's sampling calls, which all begin alike.
macro_rules! parameters {
    ($kind:ident, $context:expr $(, $field:ident: $value:expr)*) => {
        &mut sys::$kind { size: size_of::<sys::$kind>(), pPriv: null_mut(), ctx: $context.raw(), $($field: $value),* }
    };
}

pub(crate) struct Sampler {
    cupti: &'static Cupti,
    context: Context,
    /// CUPTI's index and name of each counter that we collect.
    reasons: Vec<(u32, String)>,
    /// CUPTI writes here until sampling is disabled.
    last: SampleBuffer,
    drained: SampleBuffer,
    has_delivered: bool,

    _reservation: Reservation,
}

// SAFETY: the pointers lead only into allocations that the sampler owns.
unsafe impl Send for Sampler {}

impl Sampler {
    /// With `on_demand`, samples are taken only between [`Self::start`] and [`Self::stop`].
    pub fn enable(
        cupti: &'static Cupti,
        context: Context,
        period: u32,
        on_demand: bool,
    ) -> Result<Self, Problem> {
        let _reservation =
            Reservation::take(cupti.device_of(context).and_then(driver::identity)).ok_or_else(busy)?;
        // SAFETY: here and below, each parameter block points to memory that outlives its use by CUPTI.
        unsafe { (cupti.enable_sampling)(parameters!(CUpti_PCSamplingEnableParams, context)) }
            .check()
            .map_err(explain)?;
        let reasons =
            stall_reasons(cupti, context).map_err(explain).inspect_err(|_| disable(cupti, context))?;
        let last = SampleBuffer::new(LAST_BUFFER_INSTRUCTIONS, reasons.len());
        let drained = SampleBuffer::new(DRAIN_BUFFER_INSTRUCTIONS, reasons.len());
        let mut sampler = Self { cupti, context, reasons, last, drained, has_delivered: false, _reservation };
        sampler.configure(period, on_demand).map_err(explain).inspect_err(|_| disable(cupti, context))?;
        Ok(sampler)
    }

    fn configure(&mut self, period: u32, on_demand: bool) -> Result<(), Status> {
        let mut indexes: Vec<u32> = self.reasons.iter().map(|(index, _)| *index).collect();
        let continuous = sys::CUpti_PCSamplingCollectionMode::CUPTI_PC_SAMPLING_COLLECTION_MODE_CONTINUOUS;
        let mut attributes = [
            attribute(Attribute::CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_HARDWARE_BUFFER_SIZE, |value| {
                value.hardwareBufferSizeData.hardwareBufferSize = hardware_buffer_bytes(period);
            }),
            attribute(Attribute::CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD, |value| {
                value.samplingPeriodData.samplingPeriod = period;
            }),
            attribute(Attribute::CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_COLLECTION_MODE, |value| {
                value.collectionModeData.collectionMode = continuous;
            }),
            attribute(Attribute::CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_STALL_REASON, |value| {
                value.stallReasonData.stallReasonCount = indexes.len();
                value.stallReasonData.pStallReasonIndex = indexes.as_mut_ptr();
            }),
            attribute(Attribute::CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER, |value| {
                value.samplingDataBufferData.samplingDataBuffer = self.last.head.cast();
            }),
            attribute(
                Attribute::CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_ENABLE_START_STOP_CONTROL,
                |value| {
                    value.enableStartStopControlData.enableStartStopControl = on_demand.into();
                },
            ),
        ];
        let parameters = parameters!(
            CUpti_PCSamplingConfigurationInfoParams, self.context,
            numAttributes: attributes.len(), pPCSamplingConfigurationInfo: attributes.as_mut_ptr()
        );
        // SAFETY: see `enable`.
        unsafe { (self.cupti.configure_sampling)(parameters) }.check()
    }

    pub fn start(&mut self, into: &mut Pending) {
        // SAFETY: see `enable`.
        let status =
            unsafe { (self.cupti.start_sampling)(parameters!(CUpti_PCSamplingStartParams, self.context)) };
        self.check(status, into);
    }

    pub fn stop(&mut self, into: &mut Pending) {
        // SAFETY: see `enable`.
        let status =
            unsafe { (self.cupti.stop_sampling)(parameters!(CUpti_PCSamplingStopParams, self.context)) };
        self.check(status, into);
        self.drain(into);
    }

    /// Takes the samples that CUPTI has decoded so far.
    pub fn drain(&mut self, into: &mut Pending) {
        loop {
            let parameters = parameters!(CUpti_PCSamplingGetDataParams, self.context, pcSamplingData: self.drained.head.cast());
            // SAFETY: see `enable`.
            if !self.check(unsafe { (self.cupti.get_samples)(parameters) }, into) {
                return;
            }
            let (taken, remaining) = self.drained.take(&self.reasons, into);
            self.has_delivered |= taken > 0;
            if taken == 0 || remaining == 0 {
                return;
            }
        }
    }

    /// Ends sampling, which is when the last samples arrive.
    pub fn finish(mut self, into: &mut Pending) {
        self.drain(into);
        disable(self.cupti, self.context);
        if self.last.take(&self.reasons, into).1 > 0 {
            into.report(buffer_full());
        }
    }

    /// Tells whether a call succeeded, and notes the problem if not.
    fn check(&self, status: Status, into: &mut Pending) -> bool {
        let Err(status) = status.check() else { return true };
        // This is all that CUPTI says to a second user of the sampler.
        let is_shut_out = status.is(CUptiResult::CUPTI_ERROR_UNKNOWN) && !self.has_delivered;
        into.report(if is_shut_out { shut_out() } else { explain(status) });
        false
    }
}

fn disable(cupti: &Cupti, context: Context) {
    // SAFETY: see `Sampler::enable`. A failure means that there is nothing to disable.
    let _ = unsafe { (cupti.disable_sampling)(parameters!(CUpti_PCSamplingDisableParams, context)) };
}

fn attribute(
    kind: Attribute,
    fill: impl FnOnce(&mut sys::CUpti_PCSamplingConfigurationInfo__bindgen_ty_1),
) -> sys::CUpti_PCSamplingConfigurationInfo {
    // SAFETY: all zeroes are the invalid attribute, with the status of success.
    let mut attribute: sys::CUpti_PCSamplingConfigurationInfo = unsafe { std::mem::zeroed() };
    attribute.attributeType = kind;
    fill(&mut attribute.attributeData);
    attribute
}

/// The counters of stall reasons, without the totals and the `_not_issued` subsets.
fn stall_reasons(cupti: &Cupti, context: Context) -> Result<Vec<(u32, String)>, Status> {
    let mut count = 0;
    let parameters =
        parameters!(CUpti_PCSamplingGetNumStallReasonsParams, context, numStallReasons: &mut count);
    // SAFETY: the pointer is to a local.
    unsafe { (cupti.count_reasons)(parameters) }.check()?;
    let mut indexes = vec![0; count];
    let mut texts = vec![[0 as c_char; COUNTER_NAME_BYTES + 1]; count];
    let mut names: Vec<_> = texts.iter_mut().map(|text| text.as_mut_ptr()).collect();
    let parameters = parameters!(
        CUpti_PCSamplingGetStallReasonsParams, context,
        numStallReasons: count, stallReasonIndex: indexes.as_mut_ptr(), stallReasons: names.as_mut_ptr()
    );
    // SAFETY: there is room for `count` indexes and names.
    unsafe { (cupti.list_reasons)(parameters) }.check()?;
    // SAFETY: each text ends in a zero that CUPTI has no reason to touch.
    let names = names.into_iter().map(|name| unsafe { name_at(name) }.unwrap_or_default().to_owned());
    let is_reason = |name: &str| name.contains("_stalled_") && !name.ends_with("_not_issued");
    Ok(indexes.into_iter().zip(names).filter(|(_, name)| is_reason(name)).collect())
}

fn explain(status: Status) -> Problem {
    if status.is(CUptiResult::CUPTI_ERROR_INSUFFICIENT_PRIVILEGES)
        || status.is(CUptiResult::CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES)
    {
        Problem::new(
            ProblemKind::SamplerDenied,
            "access to the GPU's counters is denied; recording timings only",
        )
    } else if status.is(CUptiResult::CUPTI_ERROR_HARDWARE_BUSY) {
        busy()
    } else if status.is(CUptiResult::CUPTI_ERROR_OUT_OF_MEMORY) {
        buffer_full()
    } else {
        let text =
            format!("sampling failed with {status}, so samples are missing; `sasslens doctor` may tell why");
        Problem::new(ProblemKind::Other, text)
    }
}

fn busy() -> Problem {
    Problem::new(
        ProblemKind::SamplerBusy,
        "another process or context holds this GPU's sampler; recording timings only",
    )
}

fn shut_out() -> Problem {
    let text = "another profiler seems to hold this GPU's sampler, which stops samples and timings alike; end it, or \
                pause DCGM with `dcgmi profile --pause`";
    Problem::new(ProblemKind::Other, text)
}

/// The GPU's buffer should last about a second. CUPTI's default of 512 MB takes half a second to set up.
fn hardware_buffer_bytes(period: u32) -> usize {
    const DEFAULT_PERIOD_BYTES: usize = 128 << 20;
    DEFAULT_PERIOD_BYTES << DEFAULT_PERIOD.saturating_sub(period).min(2)
}

fn buffer_full() -> Problem {
    Problem::new(ProblemKind::BufferFull, "samples are being lost to a full buffer")
}

/// Room for CUPTI to deliver samples in. It keeps pointers to all three parts, so none of them moves.
struct SampleBuffer {
    head: *mut sys::CUpti_PCSamplingData,
    instructions: Vec<sys::CUpti_PCSamplingPCData>,
    _counts: Vec<u64>,
}

impl SampleBuffer {
    fn new(capacity: usize, reasons: usize) -> Self {
        const { assert!(size_of::<sys::CUpti_PCSamplingStallReason>() == size_of::<u64>()) };
        let mut counts = vec![0u64; capacity * reasons];
        let first_count = counts.as_mut_ptr();
        let instruction = |index: usize| sys::CUpti_PCSamplingPCData {
            size: size_of::<sys::CUpti_PCSamplingPCData>(),
            stallReason: first_count.wrapping_add(index * reasons).cast(),
            // SAFETY: the other fields are numbers and pointers.
            ..unsafe { std::mem::zeroed() }
        };
        let mut instructions: Vec<_> = (0..capacity).map(instruction).collect();
        let head = Box::into_raw(Box::new(sys::CUpti_PCSamplingData {
            size: size_of::<sys::CUpti_PCSamplingData>(),
            collectNumPcs: capacity,
            pPcData: instructions.as_mut_ptr(),
            // SAFETY: the other fields are numbers.
            ..unsafe { std::mem::zeroed() }
        }));
        Self { head, instructions, _counts: counts }
    }

    /// Empties the buffer. Returns how many instructions it held, and how many more CUPTI has.
    fn take(&mut self, reasons: &[(u32, String)], into: &mut Pending) -> (usize, usize) {
        // SAFETY: the head is ours, and CUPTI is not writing to it now.
        let head = unsafe { &mut *self.head };
        into.loss.samples += head.droppedSamples;
        into.loss.in_driver += head.nonUsrKernelsTotalSamples;
        into.loss.taken += head.totalSamples;
        (head.nonUsrKernelsTotalSamples, head.totalSamples) = (0, 0);
        if head.hardwareBufferFull != 0 {
            into.report(buffer_full());
        }
        let sizes = (head.totalNumPcs, head.remainingNumPcs);
        for instruction in self.instructions.iter().take(head.totalNumPcs) {
            let reported = instruction.stallReasonCount.min(reasons.len());
            // SAFETY: CUPTI keeps function names alive, and the counts lie in our own allocation.
            let (symbol, counts) = unsafe {
                (
                    name_at(instruction.functionName),
                    std::slice::from_raw_parts(instruction.stallReason, reported),
                )
            };
            let code =
                SampledCode { crc: instruction.cubinCrc, symbol: symbol.unwrap_or_default().to_owned() };
            let named = counts.iter().filter(|count| count.samples > 0).filter_map(|count| {
                let (_, name) =
                    reasons.iter().find(|(index, _)| *index == count.pcSamplingStallReasonIndex)?;
                Some((name.as_str(), u64::from(count.samples)))
            });
            into.add_samples(code, instruction.pcOffset as u32, named);
        }
        (head.totalNumPcs, head.remainingNumPcs, head.droppedSamples, head.hardwareBufferFull) = (0, 0, 0, 0);
        sizes
    }
}

impl Drop for SampleBuffer {
    fn drop(&mut self) {
        // SAFETY: it came from a box, and a sampler is dropped only once it is disabled.
        drop(unsafe { Box::from_raw(self.head) });
    }
}
