//! Tells which source line, inlined function or call costs a CUDA kernel its registers and stalls.
//!
//! # Every kernel's figures
//!
//! [`Analysis::of`] reads anything that the command does, and gives a [`Function`] for each kernel.
//!
//! ```
//! let analysis = sasslens::Analysis::of(["../../testdata/mesh.cubin"])?;
//! let flux = analysis.functions().iter().find(|kernel| kernel.name == "cell_flux<false>").unwrap();
//! assert_eq!(flux.registers, Some(56));
//! assert_eq!(flux.calls[0].cause, "double division");
//! # Ok::<(), sasslens::Error>(())
//! ```
//!
//! # Asking questions
//!
//! A [`Session`] holds binaries and recordings, and analyses a function when it is asked for. The result is a
//! [`SassFunction`](model::SassFunction): the instructions, with the register pressure at each. Its inline frames and
//! def-use chains are built on first use.
//!
//! ```
//! use sasslens::explain::Explanation;
//! use sasslens::{Filter, Session};
//!
//! let mut session = Session::new();
//! session.add_path("../../testdata/mesh.cubin")?;
//! let id = session.functions(&Filter::named("cell_flux<false>"))?[0];
//! let function = session.function(id)?;
//!
//! let liveness = function.liveness.as_ref().expect("sm_90 is decoded");
//! let at_peak = Explanation::new(&function, session.sources(), liveness.peak_index);
//! assert_eq!(at_peak.values.iter().map(|value| value.count).sum::<u16>(), liveness.peak);
//! # Ok::<(), sasslens::Error>(())
//! ```
//!
//! For a whole library use [`Session::scan`], which keeps only what your closure returns.
//!
//! | Question | Start at | Command |
//! |---|---|---|
//! | Which kernels need a look? | [`Function::of`], [`summary::Template`] | `summary` |
//! | What does each line cost? | [`listing::Listing`] | `annotate` |
//! | What does each inlined function cost? | [`inlining::top_down`], [`frame_tree::FrameTree`] | `inlines` |
//! | What does each call cost? | [`calls::explain_calls`] | `calls` |
//! | What is in the registers, and why? | [`explain::Explanation`] | `explain` |
//! | What would a change cost? | [`variants::Rebuilder`], [`variants::survey`] | `what-if` |
//! | Did a build get worse? | [`audit::Audit`], [`audit::Diff`] | `check`, `diff` |
//! | All of it, for one page | [`report::PageContent`] | `report` |
//!
//! # Errors and diagnostics
//!
//! An [`Error`] means that there is no answer. What only limits an answer, such as a damaged member of an archive or
//! a missing source, is among [`Session::diagnostics`]. A figure that is unknown is `None`, never zero.
//!
//! Causes, rules and changes are enums with codes that never change. Their English is in [`wording`].

pub mod audit;
mod batch;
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
pub mod report;
mod session;
pub mod source;
pub mod summary;
pub mod toolkit;
pub mod variants;
pub mod wording;

pub use batch::Analysis;
pub use error::Error;
pub use sasslens_core::{analysis, cubin, demangle, limits, model, ptx, sass};
pub use session::{Filter, Fold, Heading, KernelPattern, Options, Recorded, Session};
pub use summary::{Call, Frame, Function};
