//! Why a kernel or a variant cannot be built.

use std::io;
use std::path::PathBuf;

use crate::error::Malformed;

/// Why a variant was not built.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum VariantError {
    #[error(
        "ptxas was not found on PATH, under CUDA_HOME or among Python's packages; `pip install nvidia-cuda-nvcc` \
         installs it"
    )]
    NoPtxas,
    #[error("{} does not answer as ptxas does; name the ptxas of a CUDA toolkit", .0.display())]
    NotPtxas(PathBuf),
    #[error("cannot run {}: {cause}; check the path, its permissions and the temporary folder", program.display())]
    CannotRun { program: PathBuf, cause: io::Error },
    /// ptxas or nvlink ended with an error.
    #[error("{tool} refused it: {message}")]
    Refused { tool: String, message: String },
    #[error("{threads} threads in a block leave at most {most} registers for each")]
    CapTooHigh { most: u16, threads: u32 },
    #[error("ptxas gives a kernel at least {least} registers")]
    CapTooLow { least: u16 },
    #[error("the kernel sets its own register counts with setmaxnreg")]
    CapWithSetmaxnreg,
    #[error("ptxas spills to shared memory from CUDA 13")]
    NoSharedSpills,
    /// The kernel has nothing that the change would alter.
    #[error("the kernel has no {0}")]
    NothingToChange(String),
    #[error("the call of {callee} cannot be rewritten: {reason}")]
    UnusualCall { callee: String, reason: &'static str },
    #[error("cannot read the rebuilt kernel: {0}")]
    Malformed(#[from] Malformed),
}

/// Why a kernel cannot be rebuilt at all.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Skipped {
    #[error("it is a device function; name a kernel that calls it")]
    NotAKernel,
    #[error("the recording does not hold its code; name the binary")]
    NoCode,
    #[error("the binary holds no PTX for it; compile with -lineinfo")]
    NoPtx,
    #[error("it was compiled with -G, which turns optimisation off; compile with -lineinfo")]
    DebugBuild,
    #[error("damaged ({0}); rebuild it, or copy it again")]
    Damaged(#[from] Malformed),
    #[error("its unchanged PTX does not build: {0}")]
    Control(VariantError),
}
