//! Says what a value is, from the strongest evidence that there is for it. A wrong name is worse than none.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::evidence::Evidence;
use super::opcodes;
use super::sites::{Site, only};
use super::value::{Identity, Relation, Value, ValueKind};
use super::variables::Variable;
use crate::model::{Def, DefId, Flow, FrameId, LocalAccessKind, Role, Use};
use crate::source::{Declaration, Effect, Expression, ScopeKind};

/// How many of the writes that meet in a value are asked for its name.
const MOST_WRITES: usize = 4;

/// What a value is, wherever it is looked at.
pub(super) struct NamedDef {
    pub identity: Identity,
    pub statement: Option<FrameId>,
    /// The instruction that the name goes by.
    pub made: Option<usize>,
    pub bits: Option<u8>,
}

impl Evidence<'_> {
    pub fn name(&self, value: DefId) -> Rc<NamedDef> {
        self.names.get(value, || {
            let uses = self.def_use.nearby_uses(value);
            let writes = self.telling_writes(value);
            let mut named = self.identify(value, &writes, &uses);
            named.bits =
                self.bits_by_opcodes(&writes, &uses).or(named.bits).or_else(|| self.bits_by_ptx(named.made?));
            log::trace!("{:?} is {:?}", self.chains().def(value), named.identity);
            Rc::new(named)
        })
    }

    /// Whether a callee only keeps a value for its callers: untouched, or saved and restored.
    pub fn belongs_to_callers(&self, value: DefId) -> bool {
        let chains = self.chains();
        let is_restored = |write| {
            let access = chains.instruction_of(write).and_then(|index| self.function.local_access_at(index));
            access.is_some_and(|access| access.class == LocalAccessKind::CalleeSave)
        };
        chains.last_use(value).is_none() && self.def_use.nearby_writes(value).into_iter().all(is_restored)
    }

    /// A number that is assigned once fits its type. If more registers than that claim it, they hold what was derived
    /// from it and hoisted to its line.
    pub fn demote_crowded(&self, values: &mut [Value]) {
        let mut claims = BTreeMap::<(FrameId, String), Vec<usize>>::new();
        for (position, value) in values.iter().enumerate() {
            if let (Some(Relation::Variable), Some(frame), Some(name)) =
                (value.identity.relation, value.statement, &value.identity.name)
            {
                claims.entry((frame, name.clone())).or_default().push(position);
            }
        }
        for ((frame, name), positions) in claims {
            if positions.len() > 1
                && self.most_registers(frame, &name).is_some_and(|most| positions.len() > most)
            {
                for position in positions {
                    values[position].identity =
                        Identity::new(ValueKind::Temporary, Relation::Part, Some(name.clone()));
                }
            }
        }
    }

    /// `None` in a loop, whose unrolled turns each have their own copy of a variable.
    fn most_registers(&self, frame: FrameId, name: &str) -> Option<usize> {
        let frames = &self.function.frames;
        for at in frames.chain(Some(frame)).map(|id| &frames.get(id).at) {
            if self
                .sources
                .peek(&at.file)?
                .outline()
                .around(at.line)
                .any(|scope| scope.kind == ScopeKind::Loop)
            {
                return None;
            }
        }
        let site = self.site(frame)?;
        let declared = site
            .declaration(name)
            .filter(|each| !each.is_pointer && !each.is_reference && each.bounds.is_empty())?;
        Some(declared.number_bytes()?.div_ceil(4) as usize)
    }

    /// The writes that may name a value, the most telling first. A constant that starts a sum goes by that sum.
    fn telling_writes(&self, value: DefId) -> Vec<DefId> {
        let chains = self.chains();
        let is_number = |&write: &DefId| self.def_use.is_number(write);
        let mut writes = self.def_use.nearby_writes(value);
        if !writes.is_empty() && writes.iter().all(is_number) {
            let phis = self.def_use.nearby_phis(value).into_iter().skip(1).take(MOST_WRITES);
            writes.extend(phis.flat_map(|phi| self.def_use.nearby_writes(phi)));
        }
        writes.sort_by_key(|write| {
            let index = chains.instruction_of(*write).unwrap_or(0);
            (is_number(write), self.function.call_at(index).is_some(), Reverse(index))
        });
        writes.dedup();
        writes.truncate(MOST_WRITES);
        writes
    }

    fn identify(&self, value: DefId, writes: &[DefId], uses: &[Use]) -> NamedDef {
        let indexes: Vec<usize> =
            writes.iter().filter_map(|&write| self.chains().instruction_of(write)).collect();
        let variable = || self.variable_by_any(value, &indexes, uses);
        let made = indexes.first().copied();
        let statement = writes.first().and_then(|&write| self.def_use.owner_of_write(write));
        if let Some(operand) = self.tensor_operand(writes, uses) {
            let found =
                self.tensor_variable(operand).or_else(|| variable().map(|(each, _)| (each.site, each.name)));
            let (kind, statement, name) = match found {
                Some((site, name)) => (ValueKind::Variable, self.beside(made, site.frame), Some(name)),
                None => (ValueKind::Temporary, statement, None),
            };
            return NamedDef {
                identity: Identity::new(kind, operand.relation(), name),
                statement,
                made,
                bits: None,
            };
        }
        if let Some((variable, index)) = variable() {
            return self.as_variable(variable, index);
        }
        let identity = match made {
            Some(index) => self.without_variable(value, index, statement, uses),
            None => self.live_in(value, uses),
        };
        NamedDef { identity, statement, made, bits: None }
    }

    /// The variable that one of the writes at `indexes` makes the value, and that write.
    fn variable_by_any(&self, value: DefId, indexes: &[usize], uses: &[Use]) -> Option<(Variable, usize)> {
        let round = match self.chains().def(value) {
            Def::Phi { round, .. } => round,
            _ => None,
        };
        let is_update = |index: usize| round.is_none_or(|round| self.chains().is_in_loop(index, round));
        // What a loop's variable starts from names it only if the loop goes on to assign that name.
        let is_assigned_in_loop = |name: &str| {
            let updates =
                indexes.iter().filter(|&&index| is_update(index)).flat_map(|&index| self.levels(index));
            updates
                .filter_map(|frame| self.site(frame))
                .any(|site| site.statements().any(|each| each.variable() == Some(name)))
        };
        indexes.iter().find_map(|&index| {
            let variable = self.variable(value, index, uses)?;
            (is_update(index) || is_assigned_in_loop(&variable.name)).then_some((variable, index))
        })
    }

    /// The frame of `made` in the same function as `frame`, or else `frame`.
    fn beside(&self, made: Option<usize>, frame: FrameId) -> Option<FrameId> {
        made.and_then(|made| self.project(made, frame)).or(Some(frame))
    }

    fn as_variable(&self, Variable { name, is_element, site }: Variable, index: usize) -> NamedDef {
        let bits = site.declaration(&name).and_then(|declared| match declared.number_bytes() {
            _ if declared.is_pointer || declared.is_reference => None,
            Some(4) => Some(32),
            Some(8) => Some(64),
            _ => None,
        });
        let array = opcodes::is_load(self.instruction(index)).then(|| self.array(index)).flatten();
        let relation = if is_element { Relation::Element } else { Relation::Variable };
        let loaded_from = array.map(|array| array.name).filter(|array| *array != name);
        let identity = Identity { loaded_from, ..Identity::new(ValueKind::Variable, relation, Some(name)) };
        NamedDef { identity, statement: Some(site.frame), made: Some(index), bits }
    }

    fn without_variable(
        &self,
        value: DefId,
        index: usize,
        statement: Option<FrameId>,
        uses: &[Use],
    ) -> Identity {
        let instruction = self.instruction(index);
        let role = self.role_through_uniform(value, index);
        let has_source = statement
            .is_some_and(|frame| self.sources.peek(&self.function.frames.get(frame).at.file).is_some());
        let kind = match role {
            _ if self.is_return_address(index, uses) => return Identity::unnamed(ValueKind::ReturnAddress),
            _ if uses.iter().any(|read| opcodes::is_address(self.instruction(read.index), read)) => {
                ValueKind::Address
            }
            Role::Immediate(_) | Role::ConstantLoad(_) => ValueKind::Constant,
            Role::SpecialRegister => ValueKind::ThreadIndex,
            _ if has_source => ValueKind::Temporary,
            _ => ValueKind::Unknown,
        };
        let parameter = match role {
            Role::ConstantLoad(slot) => self.parameter_at(slot),
            _ => None,
        };
        if let Some((_, Some(name))) = parameter {
            return Identity::new(kind, Relation::Parameter, Some(name.clone()));
        }
        let is_load = opcodes::is_load(instruction);
        if let Some(array) = is_load.then(|| self.array(index)).flatten() {
            let kind = if kind == ValueKind::Address { ValueKind::Temporary } else { kind };
            return Identity::new(kind, Relation::Element, Some(array.name));
        }
        if let Some(name) = (role == Role::SpecialRegister).then(|| self.special_register(index)).flatten() {
            return Identity::new(kind, Relation::Element, Some(name.into()));
        }
        let part_of = || self.computed_for(index, statement, uses);
        // The constants below the parameters are the sizes of the block and the grid.
        let is_launch_size =
            parameter.is_none() && matches!(role, Role::ConstantLoad(slot) if slot.bank == 0);
        let is_offset = opcodes::is_integer(instruction)
            || matches!(role, Role::ConstantLoad(_) | Role::Immediate(_)) && !is_launch_size;
        match is_offset.then(|| self.destination(value)).flatten() {
            Some(destination)
                if destination.array.is_some() || kind == ValueKind::Address || part_of().is_none() =>
            {
                Identity::new(ValueKind::Address, Relation::Address, destination.array)
            }
            _ => match part_of() {
                Some(name) => Identity::new(kind, Relation::Part, Some(name)),
                None if parameter.is_some() => Identity::new(kind, Relation::Parameter, None),
                None if is_load => Identity::new(kind, Relation::Element, None),
                None => Identity::unnamed(kind),
            },
        }
    }

    /// A constant or a block's index often reaches a general register by way of a uniform one.
    fn role_through_uniform(&self, value: DefId, index: usize) -> Role {
        let chains = self.chains();
        let (role, part) = self.role_of_part(value, index);
        let source = chains.reads(index).get(part).filter(|_| role == Role::Copy);
        match source
            .and_then(|source| Some(self.role_of_part(source.def, chains.instruction_of(source.def)?).0))
        {
            Some(role @ (Role::ConstantLoad(_) | Role::SpecialRegister | Role::Immediate(_))) => role,
            _ => role,
        }
    }

    /// The role of an instruction for one of its results, and that result's position. One load can fetch two parameters.
    fn role_of_part(&self, value: DefId, index: usize) -> (Role, usize) {
        let part = self.chains().results(index).iter().position(|&result| result == value).unwrap_or(0);
        let mut role = self.instruction(index).role();
        if let Role::ConstantLoad(slot) = &mut role {
            slot.offset = slot.offset.wrapping_add(4 * part as u16);
        }
        (role, part)
    }

    fn is_return_address(&self, index: usize, uses: &[Use]) -> bool {
        let returns = |read: &Use| matches!(self.instruction(read.index).flow, Flow::Return { .. });
        match self.instruction(index).role() {
            Role::ReturnAddress => true,
            Role::Immediate(offset)
                if uses
                    .iter()
                    .any(|read| offset == self.function.offset(read.index + 1) && read.source.is_none()) =>
            {
                true
            }
            _ => uses.iter().any(returns),
        }
    }

    fn special_register(&self, index: usize) -> Option<&'static str> {
        let site = self.site(*self.levels(index).first()?)?;
        only(["threadIdx", "blockIdx"].into_iter().filter(|name| site.mentions(name)))
    }

    /// A value that was there when a function began is the parameter that all its uses mention.
    fn live_in(&self, value: DefId, uses: &[Use]) -> Identity {
        if self.chains().def(value) == Def::Undefined || uses.is_empty() {
            return Identity::unnamed(ValueKind::Unknown);
        }
        if uses.iter().any(|read| matches!(self.instruction(read.index).flow, Flow::Return { .. })) {
            return Identity::unnamed(ValueKind::ReturnAddress);
        }
        let users: Vec<Site> =
            uses.iter().filter_map(|read| self.site(*self.levels(read.index).last()?)).collect();
        let parameters = users.first().into_iter().flat_map(|site| &site.definition.parameters);
        let name = only(
            parameters.map(|each| &each.name).filter(|name| users.iter().all(|user| user.mentions(name))),
        );
        Identity::new(ValueKind::Argument, Relation::Parameter, name.cloned())
    }

    /// What the statement that an intermediate result belongs to computes.
    fn computed_for(&self, index: usize, statement: Option<FrameId>, uses: &[Use]) -> Option<String> {
        // A constant, or anything that was hoisted, may have the line of whatever it was put beside.
        let instruction = self.instruction(index);
        let first_use = uses.iter().map(|read| read.index).min_by_key(|&each| (each < index, each));
        let innermost_loop = |index| self.chains().loops_around(index).next();
        let has_loose_line = matches!(instruction.role(), Role::Immediate(_) | Role::ConstantLoad(_))
            || first_use.and_then(innermost_loop) != innermost_loop(index);
        let mut frame = match first_use.filter(|_| has_loose_line || statement.is_none()) {
            Some(user) => *self.levels(user).first()?,
            None => statement?,
        };
        let frames = &self.function.frames;
        loop {
            let site = self.site(frame);
            let own =
                site.as_ref().filter(|_| !frames.get(frame).is_library || !self.has_own_code_around(frame));
            if let Some((site, name)) = own.and_then(|site| Some((site, computed_by(site)?))) {
                if site
                    .declaration(name)
                    .is_some_and(|declared| self.is_of_another_type(index, uses, declared))
                {
                    return None;
                }
                let is_reference = site
                    .declaration(name)
                    .is_some_and(|each| each.is_reference || each.is_pointer || !each.bounds.is_empty());
                return Some(if is_reference {
                    self.in_callers(site.clone(), name).1
                } else {
                    name.to_owned()
                });
            }
            frame = frames.get(frame).caller?;
        }
    }

    /// A loop's trip count is no part of a float that stands on its line, nor is float arithmetic part of an index.
    fn is_of_another_type(&self, index: usize, uses: &[Use], declared: &Declaration) -> bool {
        let instruction = self.instruction(index);
        let is_only_compared = || uses.iter().all(|read| self.instruction(read.index).mnemonic() == "ISETP");
        let is_converted = || uses.iter().any(|read| opcodes::is_conversion(self.instruction(read.index)));
        match declared.is_float() {
            Some(true) => opcodes::is_integer(instruction) && is_only_compared(),
            Some(false) => {
                (opcodes::is_float_sum(instruction) || opcodes::is_float_product(instruction))
                    && !is_converted()
            }
            None => false,
        }
    }

    fn has_own_code_around(&self, frame: FrameId) -> bool {
        let frames = &self.function.frames;
        frames.chain(Some(frame)).any(|id| !frames.get(id).is_library)
    }

    /// A compiler's helper has no PTX, and the map gives it the line before.
    fn bits_by_ptx(&self, index: usize) -> Option<u8> {
        let function = self.function;
        if !opcodes::is_integer(self.instruction(index)) || function.frames.innermost_at(index).is_none() {
            return None;
        }
        *function.module.ptx_widths.get(function.id.section as usize)?.get(index)?
    }

    fn bits_by_opcodes(&self, writes: &[DefId], uses: &[Use]) -> Option<u8> {
        let writers = writes.iter().filter_map(|&write| self.chains().instruction_of(write));
        let written = writers.filter_map(|index| opcodes::bits_written(self.instruction(index))).max();
        let read =
            uses.iter().filter_map(|read| opcodes::bits_read(self.instruction(read.index), read)).max();
        let is_added_wide = || uses.iter().any(|read| opcodes::may_read_wide(self.instruction(read.index)));
        written.max(read).or_else(|| is_added_wide().then_some(64))
    }
}

/// The variable that a line assigns or, failing that, the function that it calls for its effect.
fn computed_by(site: &Site) -> Option<&str> {
    let with = |effect| site.statements().filter(move |statement| statement.effect == effect);
    fn assigned(target: &Expression) -> Option<&str> {
        match target {
            Expression::Call { .. } => target.last_name(),
            _ => target.root(),
        }
    }
    if with(Effect::Assigns).next().is_some() {
        let is_alone = with(Effect::Assigns).count() == 1;
        let computing = with(Effect::Assigns)
            .filter(|each| is_alone || !matches!(each.value, Expression::Literal | Expression::Name(_)));
        return only(computing.map(|statement| assigned(statement.target.as_ref()?)))?;
    }
    let calls = with(Effect::Other).filter(|statement| matches!(statement.value, Expression::Call { .. }));
    only(calls.filter_map(|statement| statement.value.last_name()))
}
