//! Tells which source line, inlined function or call costs a CUDA kernel its registers and stalls.
//!
//! The library gives each kernel's figures and calls. For more, run the `sasslens` command and read its JSON.
//!
//! ```
//! let analysis = sasslens::Analysis::of(["../../testdata/mesh.cubin"])?;
//! let flux = analysis.functions().iter().find(|kernel| kernel.name == "cell_flux<false>").unwrap();
//! assert_eq!(flux.registers, Some(56));
//! assert_eq!(flux.calls[0].cause, "double division");
//! # Ok::<(), sasslens::Error>(())
//! ```
//!
//! What is documented here keeps working in later releases. The hidden modules serve the command, the tests and
//! the maintainers' tools, and change freely.

mod api;

pub mod audit;
pub mod calls;
pub mod capture;
pub mod container;
pub mod diagnostic;
pub mod disassembly;
pub mod error;
pub mod explain;
pub mod frame_tree;
pub mod inlining;
pub mod listing;
pub mod ncu;
pub mod program;
pub mod report;
mod session;
pub mod source;
pub mod summary;
pub mod toolkit;
pub mod variants;
pub mod wording;

pub use api::{Analysis, Call, Frame, Function};
pub use error::Error;
pub use sasslens_core::{analysis, cubin, demangle, limits, model, ptx, sass};
pub use session::{Filter, Fold, Heading, KernelPattern, Options, Recorded, Session};
