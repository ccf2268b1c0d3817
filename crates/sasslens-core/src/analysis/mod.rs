//! Pure functions from decoded code to facts about it. Nothing here opens a file.

mod abi;
pub mod call_graph;
mod callees;
mod cause;
pub mod def_use;
mod findings;
pub mod flow;
pub mod frameworks;
mod linkage;
pub mod liveness;
mod memory;
pub mod nvdisasm_count;
pub mod occupancy;
pub mod pointers;
pub mod regions;
pub mod saves;
pub mod sequences;
mod ssa;
pub mod stack;
pub mod stalls;
mod unit;

pub use abi::callee_saved;
pub use findings::{Analysed, analyse};
pub use linkage::{Linkage, SectionCall};
pub use unit::decode;
