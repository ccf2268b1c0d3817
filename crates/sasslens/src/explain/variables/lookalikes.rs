//! The ways in which an instruction has a statement's line and fits its operator, and yet is not its result.

use super::{NameTrace, is_access, reads_its_target};
use crate::explain::opcodes;
use crate::explain::sites::Site;
use crate::model::{FunctionKind, Role, Term, Use};
use crate::source::{Effect, Expression, Operator, SourceStatement};

impl NameTrace<'_, '_> {
    pub(super) fn is_lookalike(&self, site: &Site, statement: &SourceStatement) -> bool {
        if statement.effect == Effect::Counts {
            return self.is_scaled_counter(statement);
        }
        self.is_scaled_counter(statement)
            || self.is_partial_sum(site, statement)
            || self.is_index_arithmetic(site, statement)
            || self.is_wider_than_target(site, statement)
            || self.is_never_stored(site, statement)
    }

    /// The compiler merges the loads of neighbouring statements into a wide one, which has the line of just one of them.
    /// It also gives 64-bit arithmetic that it hoists the line of whatever stands beside it.
    fn is_wider_than_target(&self, site: &Site, statement: &SourceStatement) -> bool {
        let Some(Expression::Name(name)) = &statement.target else { return false };
        let declared = site.declaration(name).filter(|each| !each.is_pointer && !each.is_reference);
        let instruction = self.evidence.instruction(self.index);
        let written = match instruction.role() {
            Role::Memory(access) => access.bytes,
            _ => opcodes::bits_written(instruction).unwrap_or(0) / 8,
        };
        declared.and_then(|each| each.number_bytes()).is_some_and(|bytes| u32::from(written) > bytes.max(4))
    }

    /// `i++` adds a positive number to one register. Any other sum on its line steps a multiple of `i`, or counts the
    /// turns that are left.
    fn is_scaled_counter(&self, statement: &SourceStatement) -> bool {
        let Expression::Operation { operator: Operator::Add, symbol, operands } = &statement.value else {
            return false;
        };
        let instruction = self.evidence.instruction(self.index);
        let is_step =
            matches!(&operands[..], [own, Expression::Literal] if Some(own) == statement.target.as_ref());
        if !is_step || !opcodes::is_integer(instruction) {
            return false;
        }
        let sources = self.evidence.chains().reads(self.index).iter().filter(|read| read.part == 0).count();
        match instruction.role() {
            Role::Sum { factors: 0, term: Term::Number(step) } => {
                sources > 1 || step < 0 && symbol.starts_with('+')
            }
            Role::Sum { factors, term } => sources > 1 || factors > 0 || term != Term::None,
            _ => sources > 1,
        }
    }

    /// Whether a sum only looks like the statement's result, because the line table is too coarse to show its use.
    fn is_partial_sum(&self, site: &Site, statement: &SourceStatement) -> bool {
        let (evidence, frames) = (self.evidence, &self.evidence.function.frames);
        let Expression::Operation { operator: Operator::Add, operands, .. } = &statement.value else {
            return false;
        };
        if !opcodes::is_float_sum(evidence.instruction(self.index)) {
            return false;
        }
        // The sums inside a math function have the line of its call, and so of every statement on that line.
        let has_call =
            |each: &SourceStatement| each.value.all().any(|part| matches!(part, Expression::Call { .. }));
        if reads_its_target(statement) {
            return site.statements().any(|other| other.target != statement.target && has_call(other))
                && !self.is_carried();
        }
        // The compiler mixes up the inlined copies of one statement.
        let is_in_a_copy = |read: &Use| {
            let user = frames.innermost_at(read.index).map(|id| frames.get(id));
            user.is_some_and(|user| {
                user.function == frames.get(site.frame).function && statement.lines.contains(&user.at.line)
            })
        };
        operands.len() > 2 && self.uses.iter().any(is_in_a_copy)
    }

    /// Whether the statement assigns through a pointer parameter of the kernel, and yet no store takes the value.
    fn is_never_stored(&self, site: &Site, statement: &SourceStatement) -> bool {
        let evidence = self.evidence;
        let Some(target @ Expression::Index { .. }) = &statement.target else { return false };
        let is_kernel = evidence.function.kind == FunctionKind::Kernel
            && evidence.function.frames.get(site.frame).caller.is_none();
        let parameter = target.root().and_then(|name| site.definition.parameter_position(name, site.line));
        let is_stored = |read: &Use| matches!(evidence.instruction(read.index).role(), Role::Memory(_));
        is_kernel
            && parameter.is_some_and(|position| site.definition.parameters[position].is_pointer)
            && !self.uses.iter().any(is_stored)
            && !self.is_carried()
    }

    /// Whether the value is an offset that the statement computes for a subscript, and that later lines use again.
    fn is_index_arithmetic(&self, site: &Site, statement: &SourceStatement) -> bool {
        let evidence = self.evidence;
        let declared = statement.variable().and_then(|name| site.declaration(name));
        let is_element = matches!(statement.target, Some(Expression::Index { .. } | Expression::Call { .. }));
        let is_pointer = declared.is_some_and(|each| each.is_pointer || each.is_reference) && !is_element;
        let is_subscript = |each: &Expression| {
            !matches!(each, Expression::Name(_) | Expression::Member { .. }) && is_access(site, each)
        };
        let reads_a_load = || {
            let sources = evidence
                .chains()
                .reads(self.index)
                .iter()
                .filter_map(|read| evidence.chains().instruction_of(read.def));
            sources.into_iter().any(|source| opcodes::is_load(evidence.instruction(source)))
        };
        let is_float = declared.is_some_and(|each| each.is_float() == Some(true));
        let computes_argument = matches!(&statement.value, Expression::Call { arguments, .. }
            if arguments.iter().any(|each| matches!(each, Expression::Operation { .. })));
        opcodes::is_integer(evidence.instruction(self.index))
            && !is_pointer
            && (is_float || computes_argument || statement.value.all().any(is_subscript) && !reads_a_load())
            && evidence.destination(self.value).is_some()
    }
}
