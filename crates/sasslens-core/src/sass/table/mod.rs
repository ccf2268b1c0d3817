//! What every opcode reads and writes: a file for each family, a row for each opcode.
//!
//! Opcodes that only graphics shaders use are left out.

mod asynchronous;
mod control;
mod float;
mod image;
mod integer;
mod memory;
mod tensor;
mod warp;

pub use memory::{atomic_width, matrices};

use super::row::OpcodeRow;

pub fn rows() -> impl Iterator<Item = &'static OpcodeRow> {
    let arithmetic = [integer::ROWS, integer::UNIFORM_ROWS, float::ROWS, float::UNIFORM_ROWS, tensor::ROWS];
    let others = [memory::ROWS, asynchronous::ROWS, image::ROWS, warp::ROWS, control::ROWS];
    arithmetic.into_iter().chain(others).flatten()
}

/// Everything that a row is written with.
mod vocabulary {
    pub use crate::sass::field::*;
    pub use crate::sass::row::{OpcodeRow, arithmetic, row};
    pub use crate::sass::word::{Word, bits, clear, set};
    pub(in crate::sass) use crate::sass::{flow, role};
}
