//! Decides whether a value is a variable of the source, and which.
//!
//! The value must be the result of the statement on its line: the opcode fits the statement's outermost operator, and
//! the statement itself has no further use for it. From there it is followed outwards, through `return` and through
//! reference parameters, to the caller's variable.

mod lookalikes;

use super::evidence::Evidence;
use super::opcodes;
use super::sites::Site;
use crate::model::{Def, DefId, RegisterFile, Role, Use};
use crate::source::{Effect, Expression, Operator, SourceStatement};

#[derive(Clone)]
pub(super) struct Variable {
    pub name: String,
    /// Whether the value is only a member or an element of it.
    pub is_element: bool,
    pub site: Site,
}

/// How a value comes to the line of a frame.
#[derive(Clone, Copy)]
enum Route<'a> {
    /// The line's own instruction computes it.
    Computed,
    /// A call returns it, perhaps as one of a tuple.
    Returned { callee: &'a str, position: Option<usize> },
    /// A call writes it through one of its `count` parameters.
    Argument { callee: &'a str, position: usize, count: usize },
}

/// How well an instruction fits an expression as its last operation.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Fit {
    /// It may, if a later line that uses the value mentions the variable.
    Possible,
    Certain,
}

/// Where a line puts the value.
enum NamingStep<'s> {
    Returns(Option<usize>),
    Assigns(&'s Expression),
}

/// One value on its way outwards.
struct NameTrace<'e, 'a> {
    evidence: &'e Evidence<'a>,
    value: DefId,
    /// The instruction that computes it.
    index: usize,
    uses: Vec<Use>,
    fit: Fit,
    /// Whether it may be only `a * b` of `t = a * b * c`, whose last product was fused into a later sum.
    may_be_factor: bool,
}

impl Evidence<'_> {
    /// The variable that `value` is, going by the instruction at `index`, which computes it on some path.
    pub fn variable(&self, value: DefId, index: usize, uses: &[Use]) -> Option<Variable> {
        let uses = uses.iter().copied().filter(|read| !self.is_range_check(read, index)).collect();
        NameTrace { evidence: self, value, index, uses, fit: Fit::Possible, may_be_factor: false }.outwards()
    }

    /// A division or a square root tests its own result, to see whether it must take the slow path.
    fn is_range_check(&self, read: &Use, write: usize) -> bool {
        let only_tests = |index: usize| {
            self.instruction(index).writes(RegisterFile::General).is_empty()
                && self.instruction(index).mnemonic() == "FSETP"
        };
        let feeds_tests = || {
            let results = self.chains().results(read.index);
            self.instruction(read.index).mnemonic() == "FFMA"
                && results
                    .iter()
                    .flat_map(|&result| self.chains().uses(result))
                    .all(|next| only_tests(next.index))
        };
        self.instruction(write).mnemonic() == "DFMA" && (only_tests(read.index) || feeds_tests())
    }
}

impl NameTrace<'_, '_> {
    fn outwards(mut self) -> Option<Variable> {
        let evidence = self.evidence;
        let (mut route, mut found) = (Route::Computed, None);
        for frame in evidence.levels(self.index) {
            let Some(site) = evidence.site(frame) else { break };
            let callee = evidence.function_name(frame);
            let target = match self.step(&site, route) {
                Some(NamingStep::Assigns(target)) => target,
                Some(NamingStep::Returns(position)) => {
                    route = Route::Returned { callee, position };
                    continue;
                }
                None => break,
            };
            let Some(assigned) = target.root() else { break };
            let leaves = self.uses.iter().any(|read| evidence.project(read.index, frame).is_none());
            let name = self.holder(&site, assigned, leaves);
            let was_element = found.as_ref().is_some_and(|inner: &Variable| inner.is_element);
            let is_element = !matches!(target, Expression::Name(_) | Expression::Operation { .. })
                || was_element && matches!(route, Route::Argument { .. });
            if self.is_confirmed(&site, name) {
                self.fit = Fit::Certain;
                self.may_be_factor = false;
                found = Some(Variable { name: name.to_owned(), is_element, site: site.clone() });
            }
            let definition = &site.definition;
            route = match (out_parameter(&site, name), definition.returns(name)) {
                (Some(position), _) => {
                    Route::Argument { callee, position, count: definition.parameters.len() }
                }
                (None, Some(position)) if leaves => Route::Returned { callee, position },
                _ => break,
            };
        }
        found
    }

    /// Of the ways in which a line may take the value, the only one, or the only one that the uses bear out.
    fn step<'s>(&mut self, site: &'s Site, route: Route) -> Option<NamingStep<'s>> {
        let mut steps: Vec<(NamingStep, Fit)> = Vec::new();
        match route {
            Route::Computed => {
                for statement in site.statements() {
                    steps.extend(self.as_result_of(site, statement));
                }
            }
            Route::Returned { callee, position } => {
                for statement in site.statements() {
                    let element = elements(statement).position(|element| element.calls(callee));
                    let is_list = matches!(statement.value, Expression::List(_));
                    let step = element.and_then(|element| {
                        step_of(statement, if is_list { Some(element) } else { position })
                    });
                    steps.extend(
                        step.filter(|_| !self.is_used_by_another_call(site, statement))
                            .map(|step| (step, self.fit)),
                    );
                }
            }
            Route::Argument { callee, position, count } => {
                steps.extend(
                    site.arguments(callee, position, count)
                        .into_iter()
                        .map(|each| (NamingStep::Assigns(each), self.fit)),
                );
            }
        }
        steps.dedup_by(|one, other| one.0.variable() == other.0.variable());
        if steps.len() > 1 {
            steps.retain(|(step, _)| step.variable().is_some_and(|name| self.is_mentioned(site, name)));
        }
        let (step, fit) = steps.pop().filter(|_| steps.is_empty())?;
        self.fit = fit;
        Some(step)
    }

    /// In `x = f(f(y))`, the inner call's result is used by the outer.
    fn is_used_by_another_call(&self, site: &Site, statement: &SourceStatement) -> bool {
        self.is_used_in(site, statement) && !reads_its_target(statement) && site.statements().count() == 1
    }

    fn as_result_of<'s>(
        &mut self,
        site: &Site,
        statement: &'s SourceStatement,
    ) -> Vec<(NamingStep<'s>, Fit)> {
        if self.is_lookalike(site, statement) {
            return Vec::new();
        }
        if statement.effect == Effect::Counts {
            let target = statement.target.as_ref().filter(|_| self.counts());
            return Vec::from_iter(target.map(|target| (NamingStep::Assigns(target), Fit::Possible)));
        }
        if self.is_used_in(site, statement) && !self.may_use_own_result(statement) {
            return Vec::new();
        }
        if statement.effect == Effect::Other {
            return filled_arguments(site, statement)
                .map(|target| (NamingStep::Assigns(target), Fit::Possible))
                .collect();
        }
        let fitting: Vec<(usize, Fit)> = elements(statement)
            .enumerate()
            .filter_map(|(position, each)| Some((position, self.fit_of(site, each)?)))
            .collect();
        let Some(&(position, fit)) = fitting.first() else { return Vec::new() };
        let is_one_of_list = fitting.len() == 1 && matches!(statement.value, Expression::List(_));
        Vec::from_iter(step_of(statement, is_one_of_list.then_some(position)).map(|step| (step, fit)))
    }

    fn fit_of(&mut self, site: &Site, expression: &Expression) -> Option<Fit> {
        let instruction = self.evidence.instruction(self.index);
        let possible_if = |condition: bool| condition.then_some(Fit::Possible);
        if opcodes::is_load(instruction) {
            return is_access(site, expression).then_some(Fit::Certain);
        }
        let is_given =
            matches!(instruction.role(), Role::ConstantLoad(_) | Role::SpecialRegister | Role::Copy);
        let is_number = matches!(instruction.role(), Role::Immediate(_));
        match expression {
            Expression::Literal => possible_if(is_number),
            Expression::Name(_) | Expression::Member { .. } | Expression::Index { .. } => {
                // A constant or an index on a line that loads from memory goes into the address.
                let is_loaded = expression.all().any(|each| matches!(each, Expression::Index { .. }));
                let is_reference = is_loaded && opcodes::is_integer(instruction) && refers(site, expression);
                possible_if(is_given && !is_loaded || opcodes::is_conversion(instruction) || is_reference)
            }
            _ if is_number || is_given && instruction.role() != Role::Copy => None,
            Expression::Operation { operator: Operator::Add, .. } if opcodes::is_float_sum(instruction) => {
                Some(Fit::Certain)
            }
            Expression::Operation { operator, symbol, operands }
                if *operator == Operator::Multiply
                    || *symbol == "/" && operands.last() == Some(&Expression::Literal) =>
            {
                let is_tensor_product = |each: &Expression| {
                    matches!(each, Expression::Operation { operator: Operator::Multiply, .. })
                };
                let has_inner_product = operands.len() > 2 || operands.iter().any(is_tensor_product);
                if opcodes::is_float_product(instruction) {
                    self.may_be_factor = has_inner_product && self.is_only_a_factor();
                    return Some(Fit::Certain);
                }
                let is_doubling = operands.contains(&Expression::Literal)
                    && operands.len() == 2
                    && !operands.iter().any(|each| matches!(each, Expression::Operation { .. }));
                possible_if(
                    opcodes::is_integer(instruction)
                        || is_doubling
                        || *symbol == "/" && opcodes::is_fused(instruction),
                )
            }
            Expression::Operation { operator: Operator::Add | Operator::AddressOf, .. } => {
                possible_if(opcodes::is_integer(instruction) || opcodes::is_conversion(instruction))
            }
            // `edge ? c : c + 1` becomes `c + (edge ? 0 : 1)`, whose choice between numbers is only a part.
            Expression::Operation { operands, .. }
                if instruction.mnemonic() == "SEL" && operands.len() == 3 =>
            {
                let chooses_a_number = instruction.reads(RegisterFile::General).len() < 2;
                possible_if(!chooses_a_number || operands[1..].contains(&Expression::Literal))
            }
            _ => Some(Fit::Possible),
        }
    }

    fn is_only_a_factor(&self) -> bool {
        self.uses
            .iter()
            .all(|read| opcodes::is_fused(self.evidence.instruction(read.index)) && read.source < Some(2))
    }

    /// Whether the value steps through a loop and decides when it ends. An unrolled loop's counter leaves only offsets.
    fn counts(&self) -> bool {
        let evidence = self.evidence;
        let stepped =
            evidence.chains().results(self.index).iter().flat_map(|&result| evidence.chains().uses(result));
        let is_compared = self
            .uses
            .iter()
            .chain(stepped)
            .any(|read| evidence.instruction(read.index).mnemonic() == "ISETP");
        is_compared && self.is_carried() && evidence.pointers.base(self.value).is_none()
    }

    fn is_carried(&self) -> bool {
        let chains = self.evidence.chains();
        let is_round = |id| matches!(chains.def(id), Def::Phi { round: Some(round), .. } if chains.is_in_loop(self.index, round));
        self.evidence.def_use.nearby_phis(self.value).into_iter().any(is_round)
    }

    fn is_used_in(&self, site: &Site, statement: &SourceStatement) -> bool {
        let line_of = |read: &Use| self.evidence.line_beside(read.index, site.frame);
        self.uses.iter().filter_map(line_of).any(|line| statement.lines.contains(&line))
    }

    /// `x += y` uses its own result on the next turn of a loop, and `sum += term = y` uses `term` at once.
    fn may_use_own_result(&self, statement: &SourceStatement) -> bool {
        let operations = statement.value.all().map(|each| match each {
            Expression::Operation { operands, .. } => operands.len().saturating_sub(1),
            Expression::Call { .. } => 3,
            _ => 0,
        });
        let is_one_instruction = || match &statement.value {
            Expression::Operation { operator: Operator::Add, operands, .. } => {
                let is_tensor_product = |each: &&Expression| {
                    matches!(each, Expression::Operation { operator: Operator::Multiply, .. })
                };
                let is_plain = |each: &Expression| {
                    matches!(each, Expression::Name(_) | Expression::Index { .. } | Expression::Member { .. })
                };
                let is_fused = opcodes::is_fused(self.evidence.instruction(self.index));
                operands.len() == 2
                    && operands.iter().all(|each| {
                        is_plain(each) || is_fused && is_tensor_product(&each) && each.parts().all(is_plain)
                    })
            }
            _ => operations.sum::<usize>() <= 1,
        };
        statement.effect == Effect::AssignsInside
            || reads_its_target(statement) && (self.is_carried() || is_one_instruction())
    }

    /// The variable that the later lines know the value by: the one assigned, or one that it is copied into.
    fn holder<'s>(&self, site: &'s Site, assigned: &'s str, leaves: bool) -> &'s str {
        let is_way_out =
            |name: &str| out_parameter(site, name).is_some() || site.definition.returns(name).is_some();
        if self.is_mentioned(site, assigned) || leaves && is_way_out(assigned) {
            return assigned;
        }
        let is_variable =
            |name: &str| site.definition.local(name, u32::MAX).is_some_and(|each| !each.is_pointer);
        let mut copies = site.definition.copies_of(assigned).iter().take(8);
        let holder = copies
            .find(|copy| is_variable(copy) && self.is_mentioned(site, copy) || leaves && is_way_out(copy));
        holder.map_or(assigned, String::as_str)
    }

    /// The statements that use the value, as seen from the function of `site`.
    fn using_sites(&self, site: &Site) -> impl Iterator<Item = Site> {
        self.uses.iter().filter_map(|read| self.evidence.site(self.evidence.project(read.index, site.frame)?))
    }

    fn is_mentioned(&self, site: &Site, name: &str) -> bool {
        let is_own =
            |user: &Site| user.line == site.line && !user.statements().any(|each| each.value.mentions(name));
        self.using_sites(site).any(|user| user.mentions(name) && !is_own(&user))
    }

    fn is_confirmed(&self, site: &Site, name: &str) -> bool {
        if self.may_be_factor {
            let multiplies = |each: &Expression| match each {
                Expression::Operation { operator: Operator::Multiply, operands, .. } => operands
                    .iter()
                    .any(|each| each.root() == Some(name) && !matches!(each, Expression::Operation { .. })),
                Expression::Call { arguments, .. } => arguments.iter().any(|each| each.root() == Some(name)),
                _ => false,
            };
            return self
                .using_sites(site)
                .any(|user| user.statements().any(|each| each.value.all().any(multiplies)));
        }
        // Where paths meet, only one of them need have assigned this variable.
        let is_phi = matches!(self.evidence.chains().def(self.value), Def::Phi { .. });
        let is_member = site.definition.local(name, site.line).is_none();
        let is_mentioned_anywhere = || {
            let frames =
                self.uses.iter().flat_map(|read| self.evidence.levels(read.index).into_iter().take(2));
            frames
                .filter_map(|frame| self.evidence.site(frame))
                .any(|user| user.frame != site.frame && user.mentions(name))
        };
        self.fit == Fit::Certain && !is_phi
            || self.is_mentioned(site, name)
            || is_member && is_mentioned_anywhere()
    }
}

impl NamingStep<'_> {
    fn variable(&self) -> Option<&str> {
        match self {
            Self::Returns(_) => None,
            Self::Assigns(target) => target.root(),
        }
    }
}

/// `position` is the value's place in the list or tuple that the statement has.
fn step_of(statement: &SourceStatement, position: Option<usize>) -> Option<NamingStep<'_>> {
    match &statement.target {
        _ if statement.effect == Effect::Returns => Some(NamingStep::Returns(position)),
        Some(Expression::List(targets)) => targets.get(position?).map(NamingStep::Assigns),
        target => target.as_ref().map(NamingStep::Assigns),
    }
}

/// The results of a statement: its value, or each element of a list or of a call such as `make_float3`.
fn elements(statement: &SourceStatement) -> impl Iterator<Item = &Expression> {
    let builds = |callee: &Expression| callee.last_name().is_some_and(|name| name.starts_with("make_"));
    let listed = match &statement.value {
        Expression::List(elements) => &elements[..],
        Expression::Call { callee, arguments, .. } if builds(callee) => arguments,
        _ => &[],
    };
    let whole = (!matches!(statement.value, Expression::List(_))).then_some(&statement.value);
    listed.iter().chain(whole)
}

fn reads_its_target(statement: &SourceStatement) -> bool {
    statement.variable().is_some_and(|variable| statement.value.mentions(variable))
}

/// Whether an expression is a load and nothing more.
fn is_access(site: &Site, expression: &Expression) -> bool {
    match expression {
        Expression::Index { .. } | Expression::Member { .. } | Expression::Name(_) => true,
        Expression::Call { callee, .. } => {
            let is_loader = |name: &str| name.contains("load") || name.starts_with("__ld") || name == "asm";
            callee.root().is_some_and(|root| site.declaration(root).is_some())
                || callee.last_name().is_some_and(is_loader)
        }
        _ => false,
    }
}

/// Whether the line declares a reference, as in `Atom& a = atoms[i]`, which is an address.
fn refers(site: &Site, value: &Expression) -> bool {
    let declares = |statement: &SourceStatement| {
        let declaration = statement.variable().and_then(|name| site.declaration(name));
        statement.value == *value
            && declaration.is_some_and(|each| each.is_reference && each.line == site.line)
    };
    site.statements().any(declares)
}

/// The variables that a call of a library's function may fill, as in `sincos(x, &s, &c)`.
fn filled_arguments<'s>(site: &Site, statement: &'s SourceStatement) -> impl Iterator<Item = &'s Expression> {
    let is_call = matches!(statement.value, Expression::Call { .. });
    statement.value.arguments().iter().filter(move |argument| {
        let declaration = argument.root().and_then(|root| site.declaration(root));
        let is_whole = !matches!(argument, Expression::Operation { operator: Operator::Add, .. });

        let can_be_filled = declaration.is_some_and(|each| {
            let is_by_value =
                matches!(argument, Expression::Name(_)) && each.bounds.is_empty() && each.is_number();
            !each.is_const && !each.is_pointer && !each.is_shared && !is_by_value
        });
        is_call && is_whole && can_be_filled
    })
}

/// The position of the parameter `name`, if assigning to it changes the caller's variable.
fn out_parameter(site: &Site, name: &str) -> Option<usize> {
    let position = site.definition.parameter_position(name, site.line)?;
    let parameter = &site.definition.parameters[position];
    let steps_pointer =
        site.statements().any(|each| matches!(&each.target, Some(Expression::Name(own)) if own == name));
    (parameter.is_reference || (parameter.is_pointer || !parameter.bounds.is_empty()) && !steps_pointer)
        .then_some(position)
}
