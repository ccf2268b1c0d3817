//! Notices a profiler inside the program, such as torch.profiler. CUPTI serves one client in a process.

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering};

use cudarc::cupti::sys::CUptiResult;
use sasslens_capture::records::{Problem, ProblemKind};

use crate::host::linker::{self, Redirect};
use crate::host::say;

static REDIRECTS: [Redirect; 3] = [
    Redirect::new(c"cuptiActivityRegisterCallbacks", take_activity as *const ()),
    Redirect::new(c"cuptiSubscribe", refuse_subscriber as *const ()),
    Redirect::new(c"cuptiSubscribe_v2", refuse_subscriber as *const ()),
];

static HAS_REFUSED: AtomicBool = AtomicBool::new(false);
static HAS_LOST_ACTIVITY: AtomicBool = AtomicBool::new(false);

pub(super) fn watch() {
    linker::redirect(&REDIRECTS);
}

/// What a rival has cost the recording.
pub(super) fn problem() -> Option<Problem> {
    let text = "the program's own profiler took over CUPTI's activity records, so launches after that are missing; \
                turn it off while recording";
    HAS_LOST_ACTIVITY.load(Ordering::Relaxed).then(|| Problem::new(ProblemKind::Other, text))
}

/// Gives the answer that CUPTI gives a second subscriber.
extern "C" fn refuse_subscriber() -> u32 {
    if !HAS_REFUSED.swap(true, Ordering::Relaxed) {
        say(
            "the program's own profiler, such as torch.profiler, gets no GPU events while sasslens records, \
             since CUPTI serves one client; run the two separately",
        );
    }
    CUptiResult::CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED as u32
}

/// CUPTI hands its records to whoever registered last. The program comes first, so it gets them.
unsafe extern "C" fn take_activity(wanted: *const c_void, filled: *const c_void) -> u32 {
    type Register = unsafe extern "C" fn(*const c_void, *const c_void) -> u32;
    // SAFETY: this is the call that the program made.
    let status = unsafe { std::mem::transmute::<usize, Register>(REDIRECTS[0].original())(wanted, filled) };
    HAS_LOST_ACTIVITY.fetch_or(status == CUptiResult::CUPTI_SUCCESS as u32, Ordering::Relaxed);
    status
}
