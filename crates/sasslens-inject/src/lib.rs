//! The part of sasslens that runs inside the user's program. Only the `sasslens` command depends on it.
//!
//! The CUDA driver loads the library named by `CUDA_INJECTION64_PATH` and calls `InitializeInjection`. Each module
//! uses only those listed before it:
//!
//! | Module | Job |
//! |---|---|
//! | `host` | Threads, messages and the end of a process that is not ours |
//! | `private_folder` | The launcher's settings, and our answers |
//! | `driver`, `nvml`, `cupti` | NVIDIA's libraries |
//! | `subscription` | CUPTI's callbacks as typed events |
//! | `modules`, `tracker` | Which cubin a launch runs |
//! | `record` | Collects timings and samples, and writes the capture |
//! | `replay` | Launches variants of a kernel for `tune`, and restores the program's memory |
//!
//! Three rules keep the host program safe:
//! - Nothing unwinds into it, and nothing is written to its stdout.
//! - A lock that every launch takes is never held across a call to CUPTI or the driver, which have locks of
//!   their own. The one exception is the switching of callbacks, which CUPTI asks us to do one at a time.
//! - A failure costs the recording, or a part of it, and is said once on stderr.

#![cfg(target_os = "linux")]

pub mod probe;

mod cupti;
mod driver;
mod host;
mod modules;
mod nvml;
mod private_folder;
mod record;
mod replay;
mod subscription;
mod tracker;

use std::sync::Once;

use cupti::Cupti;
use private_folder::PrivateFolder;

/// Starts work in this process. If that fails, the program runs as it would have without us.
#[unsafe(export_name = "InitializeInjection")]
extern "C" fn initialize() -> std::ffi::c_int {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        host::contain(|| {
            let started =
                PrivateFolder::find().and_then(|folder| start(folder).inspect_err(|_| folder.mark_failed()));
            if let Err(problem) = started {
                host::stop();
                host::say(&format!("{problem}; the program runs on unrecorded"));
            }
        });
    });
    1
}

fn start(folder: &'static PrivateFolder) -> Result<(), String> {
    let cupti = Cupti::find(&folder.settings)?;
    if let Some(settings) = &folder.settings.replay {
        return replay::start(folder, settings, cupti);
    }
    host::redirect_exits();
    record::start(folder, cupti)
}
