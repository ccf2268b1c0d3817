//! Knows the accumulators and fragments of tensor-core instructions, and finds their names.

use std::sync::Arc;

use super::evidence::Evidence;
use super::sites::{Site, only};
use super::value::Relation;
use crate::model::{DefId, Instruction, Role, Use};
use crate::source::{Expression, SourceStatement};

/// An operand of `C += A × B`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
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
pub(crate) fn is_tensor_product(instruction: &Instruction) -> bool {
    instruction.mnemonic().ends_with("MMA") && !instruction.mnemonic().starts_with("UTC")
}

pub(super) fn matrix_read(instruction: &Instruction, read: &Use) -> Option<Matrix> {
    if !is_tensor_product(instruction) {
        return None;
    }
    // A warp group's product takes B from shared memory.
    match (read.source?, instruction.mnemonic().ends_with("GMMA")) {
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
        let written = writers.find(|&index| is_tensor_product(self.instruction(index)));
        written.map(|index| TensorOperand { matrix: Matrix::C, index }).or(read)
    }

    /// The variable that a call of a known matrix product has for the operand.
    pub fn tensor_variable(&self, operand: TensorOperand) -> Option<(Site, String)> {
        self.tensor_names.get((operand.index, operand.matrix), || {
            let (site, name) = match self.instruction(operand.index).role() {
                Role::GroupProduct { .. } => self.by_function(operand),
                _ => self.by_line(operand),
            }?;
            site.declaration(&name)?;
            Some(self.in_callers(site, &name))
        })
    }

    /// The outermost product among the lines of the instruction.
    fn by_line(&self, operand: TensorOperand) -> Option<(Site, String)> {
        for site in self.levels(operand.index).into_iter().rev().filter_map(|frame| self.site(frame)) {
            let products = products(site.statements(), operand.matrix);
            if !products.is_empty() {
                let name = only(products.into_iter().map(|(_, name)| name))?.to_owned();
                return Some((site, name));
            }
        }
        None
    }

    /// A warp group's product has the line of whatever was scheduled before it. So any product in its function may be
    /// meant, and the lines on either side of the value must say which.
    fn by_function(&self, operand: TensorOperand) -> Option<(Site, String)> {
        let neighbours: Vec<Site> = self
            .neighbours(operand)
            .into_iter()
            .flat_map(|index| self.levels(index))
            .filter_map(|frame| self.site(frame))
            .collect();
        let own = self.levels(operand.index).into_iter().rev().filter_map(|frame| self.site(frame));
        for site in own {
            let mut products = products(site.definition.statements(), operand.matrix);
            if products.is_empty() {
                continue;
            }
            if only(products.iter().map(|&(_, name)| name)).is_none() {
                let is_beside = |other: &&Site| Arc::ptr_eq(&other.definition, &site.definition);
                let votes =
                    |name| neighbours.iter().filter(is_beside).filter(|other| other.mentions(name)).count();
                let most = products.iter().map(|&(_, name)| votes(name)).max();
                products.retain(|&(_, name)| Some(votes(name)) == most);
            }
            let name = only(products.iter().map(|&(_, name)| name))?.to_owned();
            return Some((Site { line: products[0].0, ..site.clone() }, name));
        }
        None
    }

    /// The instructions that compute a fragment, or those that use an accumulator once its run of products has ended.
    fn neighbours(&self, operand: TensorOperand) -> Vec<usize> {
        /// No run of products on one accumulator is longer.
        const LONGEST_RUN: usize = 64;
        let chains = self.chains();
        if operand.matrix != Matrix::C {
            let sources = chains.reads(operand.index).iter().filter(|read| read.source == Some(0));
            return sources.filter_map(|read| chains.instruction_of(read.def)).collect();
        }
        let mut index = operand.index;
        for _ in 0..LONGEST_RUN {
            let uses =
                chains.results(index).iter().take(8).flat_map(|&result| self.def_use.nearby_uses(result));
            let (products, others): (Vec<usize>, Vec<usize>) =
                uses.map(|read| read.index).partition(|&user| is_tensor_product(self.instruction(user)));
            match products.into_iter().filter(|&next| next > index).min() {
                Some(next) if others.is_empty() => index = next,
                _ => return others,
            }
        }
        Vec::new()
    }
}

/// The line of each matrix product among some statements, and the variable that it has for one operand.
fn products<'a>(
    statements: impl Iterator<Item = &'a SourceStatement>,
    matrix: Matrix,
) -> Vec<(u32, &'a str)> {
    let mut found = Vec::new();
    for statement in statements {
        let operands = statement.value.all().filter_map(|call| operand_of(statement, call, matrix));
        found.extend(operands.map(|operand| (*statement.lines.start(), operand.root().unwrap_or_default())));
    }
    found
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
