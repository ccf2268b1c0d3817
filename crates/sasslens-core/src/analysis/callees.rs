//! Finds where each call in a section goes, also through a register.

use crate::cubin::{CodeSection, Links};
use crate::model::{
    CallTarget, ConstantSlot, Direction, Flow, INSTRUCTION_BYTES, Instruction, Operand, Role,
};

/// How far before a call its address is looked for.
const ADDRESS_WINDOW: usize = 1024;

pub struct CallDestination<'data> {
    pub index: usize,
    pub is_certain: bool,
    pub targets: Vec<Reached<'data>>,
    /// Whether the targets are only the functions that a pointer could hold.
    pub through_pointer: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reached<'data> {
    /// A routine of the same section.
    Copied(usize),
    /// A function in another section, or outside the cubin.
    Named(&'data str),
}

pub fn destinations<'data>(
    section: &CodeSection<'data>,
    instructions: &[Instruction],
    links: &Links<'data>,
) -> Vec<CallDestination<'data>> {
    let routine_at =
        |offset| section.routines.binary_search_by_key(&offset, |routine| routine.offsets.start).ok();
    let mut found = Vec::new();
    for (index, instruction) in instructions.iter().enumerate() {
        let Flow::Call { target, conditional } = instruction.flow else { continue };
        let tracer = Tracer { section, links, instructions };
        let target = match target {
            _ if instruction.guard.is_some_and(|guard| guard.is_never()) => continue,
            CallTarget::Local(offset) => match routine_at(offset) {
                Some(routine) => Some(Reached::Copied(routine)),
                None => continue,
            },
            CallTarget::Relocated => tracer.relocation(index).map(Reached::Named),
            CallTarget::Constant(slot) => links.function_at(slot).map(Reached::Named),
            CallTarget::Register => tracer.function_called(index).map(Reached::Named),
        };
        let (targets, through_pointer) = (Vec::from_iter(target), target.is_none());
        found.push(CallDestination { index, is_certain: !conditional, targets, through_pointer });
    }
    if found.iter().any(|call| call.through_pointer) {
        let candidates = candidates(section, links, &found);
        found
            .iter_mut()
            .filter(|call| call.through_pointer)
            .for_each(|call| call.targets = candidates.clone());
    }
    found
}

/// A callee is copied into a section only if it is called, so one without a direct call has an indirect one.
fn candidates<'data>(
    section: &CodeSection<'data>,
    links: &Links<'data>,
    calls: &[CallDestination],
) -> Vec<Reached<'data>> {
    let mut is_called = vec![false; section.routines.len()];
    for target in calls.iter().flat_map(|call| &call.targets) {
        if let Reached::Copied(routine) = *target {
            is_called[routine] = true;
        }
    }
    let copied = (1..section.routines.len()).filter(|&routine| {
        !is_called[routine] || section.takes_address_of(section.routines[routine].offsets.start)
    });
    copied.map(Reached::Copied).chain(links.candidates(section.symbol).map(Reached::Named)).collect()
}

/// Follows a register back through moves to the constant that it was loaded from.
struct Tracer<'a, 'data> {
    section: &'a CodeSection<'data>,
    links: &'a Links<'data>,
    instructions: &'a [Instruction],
}

impl<'data> Tracer<'_, 'data> {
    fn function_called(&self, call: usize) -> Option<&'data str> {
        let index = self.origin(call, self.source_of(call)?)?;
        match self.instructions[index].role() {
            Role::Immediate(_) => self.relocation(index),
            Role::ConstantLoad(slot) => {
                let added =
                    self.source_of(index).map_or(Some(0), |register| self.number_in(index, register))?;
                self.links
                    .function_at(ConstantSlot { offset: slot.offset.wrapping_add(added as u16), ..slot })
            }
            _ => None,
        }
    }

    fn number_in(&self, reader: usize, register: Operand) -> Option<u32> {
        match self.instructions[self.origin(reader, register)?].role() {
            Role::Immediate(number) => Some(number),
            _ => None,
        }
    }

    fn source_of(&self, index: usize) -> Option<Operand> {
        self.instructions[index].operands().iter().copied().find(|operand| operand.access == Direction::Read)
    }

    /// The nearest instruction before `reader`, other than a move, that made the value in `register`.
    fn origin(&self, mut reader: usize, mut register: Operand) -> Option<usize> {
        let limit = reader.saturating_sub(ADDRESS_WINDOW);
        loop {
            let writes =
                |&index: &usize| self.instructions[index].writes(register.file).contains(register.first);
            let writer = (limit..reader).rev().find(writes)?;
            if self.instructions[writer].role() != Role::Copy {
                return Some(writer);
            }
            (reader, register) = (writer, self.source_of(writer)?);
        }
    }

    fn relocation(&self, index: usize) -> Option<&'data str> {
        let relocations = &self.section.relocations;
        let at = relocations.binary_search_by_key(&(index as u32 * INSTRUCTION_BYTES), |&(offset, _)| offset);
        at.ok().map(|at| relocations[at].1)
    }
}
