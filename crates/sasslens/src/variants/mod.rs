//! Rebuilds a kernel from its PTX with one change or a few, and tells what each change costs.
//!
//! A [`Rebuilder`] finds the kernel's PTX and a ptxas, and first builds the unchanged PTX: the *control*. A
//! [`Variant`] is a set of [`Change`]s; building one rewrites the PTX and assembles it. [`survey`] builds the
//! usual variants. Nothing here runs on a GPU, so nothing here knows what is faster.

mod call_sequence;
mod caps;
mod change;
mod error;
mod forms;
mod kernel_ptx;
mod measured;
mod patch;
mod price;
mod ptxas;
mod rebuilder;
mod recipe;
mod replay_needs;
pub mod results;
mod rewrite;
mod survey;

pub use change::{Change, Guarantee, Operation, Variant};
pub use error::{Skipped, VariantError};
pub use kernel_ptx::{PtxSite, SiteId};
pub use measured::*;
pub use patch::{CALL_FREE_HEADER, KernelEdits, ManualStep, Patch, call_free_header};
pub use price::Price;
pub use ptxas::{Assemblers, Ptxas};
pub use rebuilder::{Build, Rebuilder};
pub use replay_needs::{ReplayNeeds, Unreplayable};
pub use results::{ChangedLine, FailedVariant, KernelResults, VariantResult};
pub use rewrite::PRINTF_FLAG;
pub use survey::survey;
