//! Knows the accumulators and fragments of tensor-core instructions, and finds their names.

use super::evidence::Evidence;
use super::sites::{Site, only};
use super::value::Relation;
use crate::model::{DefId, Instruction, Use};
use crate::source::{Expression, SourceStatement};

/// An operand of `C += A × B`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Matrix {
    A,
    B,
    C,
}

/// A value's place in a tensor-core instruction.
#[derive(Clone, Copy)]
pub(super) struct TensorOperand {
    pub matrix: Matrix,
    pub index: usize,
}

impl TensorOperand {
    pub fn relation(self) -> Relation {
        if self.matrix == Matrix::C { Relation::Accumulator } else { Relation::Fragment }
    }
}

/// Those that keep their operands in tensor memory (`UTC…`) use no general registers.
pub(super) fn is_product(instruction: &Instruction) -> bool {
    instruction.mnemonic.ends_with("MMA") && !instruction.mnemonic.starts_with("UTC")
}

pub(super) fn matrix_read(instruction: &Instruction, read: &Use) -> Option<Matrix> {
    if !is_product(instruction) {
        return None;
    }
    // A warp group's product takes B from shared memory.
    match (read.source?, instruction.mnemonic.ends_with("GMMA")) {
        (0, _) => Some(Matrix::A),
        (1, false) => Some(Matrix::B),
        (_, _) if read.width > 1 => Some(Matrix::C),
        _ => None,
    }
}

impl Evidence<'_> {
    pub fn tensor_operand(&self, writes: &[DefId], uses: &[Use]) -> Option<TensorOperand> {
        let read = uses.iter().find_map(|read| {
            Some(TensorOperand {
                matrix: matrix_read(self.instruction(read.index), read)?,
                index: read.index,
            })
        });
        let mut writers = writes.iter().filter_map(|&write| self.chains().instruction_of(write));
        let written = writers.find(|&index| is_product(self.instruction(index)));
        written.map(|index| TensorOperand { matrix: Matrix::C, index }).or(read)
    }

    /// The variable that the outermost call of a known matrix product has for the operand.
    pub fn tensor_variable(&self, operand: TensorOperand) -> Option<(Site, String)> {
        for frame in self.levels(operand.index).into_iter().rev() {
            let Some(site) = self.site(frame) else { continue };
            let mut names = Vec::new();
            for statement in site.statements() {
                let operands =
                    statement.value.all().filter_map(|call| operand_of(statement, call, operand.matrix));
                names.extend(operands.map(Expression::root));
            }
            if !names.is_empty() {
                let name = only(names)?.filter(|name| site.declaration(name).is_some())?;
                return Some(self.in_callers(site.clone(), name));
            }
        }
        None
    }
}

/// The signatures of WMMA, CuTe, CUTLASS, ggml and Triton.
fn operand_of<'a>(
    statement: &'a SourceStatement,
    call: &'a Expression,
    matrix: Matrix,
) -> Option<&'a Expression> {
    let Expression::Call { callee, arguments, .. } = call else { return None };
    let (a, b, c) = match (callee.last_name()?, arguments.len()) {
        ("dot", 2..) if matrix == Matrix::C => return statement.target.as_ref(),
        ("dot", 2..) | ("gemm", 3) => (0, 1, 2),
        ("gemm", 4) => (1, 2, 3),
        ("gemm", 5) => (2, 3, 1),
        ("mma_sync", 4 | 5) => (1, 2, 0),
        (name, 3 | 4) if name.ends_with("mma") => (1, 2, 0),
        _ => return None,
    };
    arguments.get(match matrix {
        Matrix::A => a,
        Matrix::B => b,
        Matrix::C => c,
    })
}
