//! Receives CUPTI's records of what ran on the GPU, and when.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use cudarc::cupti::sys::{self, CUpti_ActivityAttribute as Attribute, CUpti_ActivityKind as Kind};
use cudarc::driver::sys::CUcontext;

use super::launches::{Execution, Shape, Work};
use crate::cupti::{Cupti, Status, name_at};
use crate::host::{self, lock};

/// Each change of buffer slows the launching thread, so one holds a whole tick of the fastest launches.
const BUFFER_BYTES: usize = 8 << 20;
const SPARE_BUFFERS: usize = 4;
/// Also delivers the records of kernels that have not ended.
const FORCED: u32 = 1;
/// A flush that takes this long is being starved, and gets a pause of this length before each launch.
const STARVED: Duration = Duration::from_millis(50);
const PAUSE: Duration = Duration::from_micros(20);

/// Takes a batch of work, and the number of records that CUPTI dropped.
type Receiver = Box<dyn Fn(&[Work<'static>], u64) + Send + Sync>;

static RECEIVER: OnceLock<(&'static Cupti, Receiver)> = OnceLock::new();
/// Addresses of zeroed buffers. Reuse keeps page faults and zeroing off the launching thread.
static SPARE: Mutex<Vec<usize>> = Mutex::new(Vec::new());
static IS_FLUSHING: AtomicBool = AtomicBool::new(false);
static FLUSH_BEGAN: Mutex<Option<Instant>> = Mutex::new(None);

const KERNEL: u32 = Kind::CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL as u32;
const COPY: u32 = Kind::CUPTI_ACTIVITY_KIND_MEMCPY as u32;
const FILL: u32 = Kind::CUPTI_ACTIVITY_KIND_MEMSET as u32;
/// Never read. Without it CUPTI takes separately compiled functions for the driver's, and drops their samples.
const FUNCTION: u32 = Kind::CUPTI_ACTIVITY_KIND_FUNCTION as u32;

/// Copies and fills matter only as work that a kernel may wait behind.
pub(crate) fn enable(
    cupti: &'static Cupti,
    with_transfers: bool,
    receiver: impl Fn(&[Work<'static>], u64) + Send + Sync + 'static,
) -> Result<(), Status> {
    let _ = RECEIVER.set((cupti, Box::new(receiver)));
    host::spawn("sasslens-stock", stock_buffers);
    let kinds: &[u32] = if with_transfers { &[KERNEL, COPY, FILL] } else { &[KERNEL] };
    // SAFETY: the callbacks are functions of this library, which is never unloaded.
    unsafe {
        let (mut size, mut yes) = (1, 1u8);
        let _ = (cupti.set_activity_attribute)(
            Attribute::CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER as u32,
            &mut size,
            &mut yes,
        );
        let _ = (cupti.enable_activity)(FUNCTION);
        (cupti.register_buffers)(buffer_wanted, buffer_filled).check()?;
        kinds.iter().try_for_each(|&kind| (cupti.enable_activity)(kind).check())
    }
}

/// Fills the stock of buffers ahead of the first launches, which would otherwise pay for their page faults.
fn stock_buffers() {
    for _ in 1..SPARE_BUFFERS {
        // SAFETY: the buffer is new, and all of it is zeroed. Hiding it keeps that from becoming a `calloc`.
        unsafe { recycle(std::hint::black_box(libc::malloc(BUFFER_BYTES)).cast(), BUFFER_BYTES) };
    }
}

pub(crate) fn flush(cupti: &Cupti, is_last: bool) {
    *lock(&FLUSH_BEGAN) = Some(Instant::now());
    IS_FLUSHING.store(true, Ordering::Relaxed);
    // SAFETY: it takes no pointer. What a failed flush leaves behind comes with the next.
    let _ = unsafe { (cupti.flush_activity)(if is_last { FORCED } else { 0 }) };
    IS_FLUSHING.store(false, Ordering::Relaxed);
}

/// While the GPU's queue is full, launches hold a lock of the driver almost without a break, and a flush would
/// wait for ever.
pub(crate) fn is_flush_starved() -> bool {
    IS_FLUSHING.load(Ordering::Relaxed) && lock(&FLUSH_BEGAN).is_some_and(|began| began.elapsed() > STARVED)
}

/// Called before a launch. The GPU has plenty to do while a flush starves, so the pause costs nothing.
pub(crate) fn give_way_to_flush() {
    if is_flush_starved() {
        std::thread::sleep(PAUSE);
    }
}

unsafe extern "C" fn buffer_wanted(buffer: *mut *mut u8, size: *mut usize, most_records: *mut usize) {
    // SAFETY: CUPTI passes pointers to its own variables. It declines a null buffer, and counts the loss.
    unsafe {
        *buffer =
            lock(&SPARE).pop().map_or_else(|| libc::calloc(1, BUFFER_BYTES).cast(), |spare| spare as *mut u8);
        *size = BUFFER_BYTES;
        *most_records = 0;
    }
}

unsafe extern "C" fn buffer_filled(
    context: CUcontext,
    stream: u32,
    buffer: *mut u8,
    _: usize,
    filled: usize,
) {
    host::contain(|| {
        let Some((cupti, receiver)) = RECEIVER.get().filter(|_| !host::is_over()) else { return };
        let (mut record, mut work, mut dropped) = (std::ptr::null_mut(), Vec::new(), 0);
        // SAFETY: the buffer is one of ours that CUPTI has filled, and it finds the records in it.
        unsafe {
            while (cupti.next_record)(buffer, filled, &mut record).check().is_ok() {
                work.extend(read(record));
            }
            let _ = (cupti.dropped_records)(context, stream, &mut dropped);
        }
        receiver(&work, dropped as u64);
    });
    // SAFETY: it came from `buffer_wanted`, and CUPTI is done with it.
    unsafe { recycle(buffer, filled) };
}

/// # Safety
/// The buffer must be ours, no longer in use, and zero past `filled`.
unsafe fn recycle(buffer: *mut u8, filled: usize) {
    // SAFETY: the caller vouches for it.
    unsafe {
        if buffer.is_null() || lock(&SPARE).len() >= SPARE_BUFFERS {
            return libc::free(buffer.cast());
        }
        buffer.write_bytes(0, filled);
    }
    lock(&SPARE).push(buffer as usize);
}

/// Reads fields one by one through the pointer, since later versions of a record only add to its end.
///
/// # Safety
/// The pointer must be to an activity record.
unsafe fn read(record: *const u32) -> Option<Work<'static>> {
    macro_rules! work {
        ($record:expr, $kernel:expr) => {
            Work {
                device: (*$record).deviceId,
                start: (*$record).start,
                end: (*$record).end,
                kernel: $kernel,
            }
        };
    }
    // SAFETY: a record's first field tells its type. Kernel names last as long as CUPTI does.
    unsafe {
        match *record {
            COPY => Some(work!(record.cast::<sys::CUpti_ActivityMemcpy5>(), None)),
            FILL => Some(work!(record.cast::<sys::CUpti_ActivityMemset4>(), None)),
            KERNEL => {
                let kernel = record.cast::<sys::CUpti_ActivityKernel9>();
                let execution = Execution {
                    symbol: name_at((*kernel).name).unwrap_or_default(),
                    correlation: (*kernel).correlationId,
                    graph_node: Some((*kernel).graphNodeId).filter(|&node| node != 0),
                    shape: Shape {
                        block: [(*kernel).blockX, (*kernel).blockY, (*kernel).blockZ].map(i32::cast_unsigned),
                        grid: [(*kernel).gridX, (*kernel).gridY, (*kernel).gridZ].map(i32::cast_unsigned),
                        static_shared_bytes: (*kernel).staticSharedMemory.cast_unsigned(),
                        dynamic_shared_bytes: (*kernel).dynamicSharedMemory.cast_unsigned(),
                    },
                };
                Some(work!(kernel, Some(execution)))
            }
            _ => None,
        }
    }
}
