//! Names the array that a load or a store touches.
//!
//! If its address comes from a pointer parameter of the kernel, that settles it. Otherwise the candidates are the arrays
//! that its line indexes. Where there are several, all accesses through one pointer must agree.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::evidence::{Evidence, Memo};
use super::sites::{Site, only};
use crate::analysis::pointers::Base;
use crate::model::{ConstantSlot, FrameId, FunctionKind, MemoryOperation, MemorySpace, Role};
use crate::source::{Declaration, Expression, Operator};

/// How many lines are asked which array a pointer is.
const MOST_LINES: usize = 32;
/// The methods that index a container, which is then the array.
const ACCESSORS: [&str; 3] = ["at", "data", "get"];

#[derive(Clone, Debug)]
pub(super) struct Array {
    pub name: String,
    /// The frame in whose function the name is written, unless it is a kernel parameter's.
    pub frame: Option<FrameId>,
    pub declaration: Option<Declaration>,
    /// Sorts arrays as their pointers lie among the kernel's parameters.
    layout_order: Option<(usize, usize)>,
}

impl Array {
    pub fn is_declared_array(&self) -> bool {
        self.declaration.as_ref().is_some_and(|declaration| !declaration.bounds.is_empty())
    }
}

/// The routine's loads and stores by their pointers.
pub(super) struct Accesses {
    /// One access of each line that goes through a pointer.
    by_base: FxHashMap<Base, Vec<usize>>,
    /// The pointers that a line goes through.
    by_frame: FxHashMap<FrameId, Vec<Base>>,
    agreed: Memo<Base, Vec<Array>>,
}

impl Evidence<'_> {
    /// The array of the load or store at `index`.
    pub fn array(&self, index: usize) -> Option<Array> {
        self.arrays.get(index, || {
            let base = self.base_of(index);
            if let Some(name) = base.and_then(|base| self.pointer_parameter(base)) {
                return Some(Array { name, frame: None, declaration: None, layout_order: None });
            }
            let mut candidates = self.candidates(index);
            if let Some(base) = base.filter(|_| candidates.len() != 1) {
                candidates = self.agreed_for(base);
                if candidates.len() > 1 {
                    return self.told_apart(index, base, candidates);
                }
            }
            log::trace!("the access at {index} may be to {candidates:?}");
            candidates.pop().filter(|_| candidates.is_empty())
        })
    }

    /// Arrays on the stack can share their place, so that does not tell them apart.
    fn base_of(&self, index: usize) -> Option<Base> {
        let base = match self.instruction(index).mnemonic() {
            "LDGSTS" => {
                self.pointers.base(self.chains().reads(index).iter().find(|read| read.width == 2)?.def)
            }
            _ => self.pointers.base_of_access(self.chains(), &self.function.instructions, index),
        };
        base.filter(|base| !matches!(base, Base::Stack { .. }))
    }

    /// The kernel parameter that is this very pointer, and not a struct that holds it.
    pub fn pointer_parameter(&self, base: Base) -> Option<String> {
        let Base::Constant(slot) = base else { return None };
        let (bytes, name) = self.parameter_at(slot)?;
        name.clone().filter(|_| bytes.start == u32::from(slot.offset) && bytes.len() == 8)
    }

    /// The kernel parameter that a constant lies in.
    pub fn parameter_at(&self, slot: ConstantSlot) -> Option<&(Range<u32>, Option<String>)> {
        let parameters = self.parameters.get_or_init(|| {
            let slots = self
                .function
                .module
                .parameters
                .get(&self.function.name.symbol)
                .map_or(&[][..], Vec::as_slice);
            let names = self.parameter_names(slots).unwrap_or_default();
            slots.iter().cloned().zip(names.into_iter().map(Some).chain(std::iter::repeat(None))).collect()
        });
        parameters.iter().find(|(bytes, _)| slot.bank == 0 && bytes.contains(&u32::from(slot.offset)))
    }

    /// Those of the first slots, as far as they are certain. A framework's kernel has none that the user would know.
    fn parameter_names(&self, slots: &[Range<u32>]) -> Option<Vec<String>> {
        /// Triton adds two pointers to scratch memory.
        const ADDED_BY_TRITON: usize = 2;
        let (function, frames) = (self.function, &self.function.frames);
        let first = function.routines[0].instructions.clone().find_map(|index| frames.innermost_at(index));
        let outermost = frames.chain(first).last().filter(|_| function.kind == FunctionKind::Kernel)?;
        let frame = frames.get(outermost);
        let is_framework = frame.is_library && self.has_own_code;
        if is_framework || frame.function.base() != function.name.base() {
            return None;
        }
        let site = self.site(outermost)?;
        let parameters = site.definition.parameters.iter().filter(|parameter| !parameter.is_compile_time);
        let mut names: Vec<String> = parameters.map(|parameter| parameter.name.clone()).collect();
        if !site.definition.is_python {
            return (names.len() == slots.len() && !names.contains(&String::new())).then_some(names);
        }
        // Triton drops an integer that is 1, and Numba spreads an array over many slots.
        if names.len() + ADDED_BY_TRITON != slots.len() {
            let pointers = slots.iter().take_while(|slot| slot.len() == 8).count();
            let is_triton = slots.len() < names.len() + ADDED_BY_TRITON;
            names.truncate(if is_triton {
                pointers.min(slots.len().saturating_sub(ADDED_BY_TRITON))
            } else {
                0
            });
        }
        Some(names)
    }

    fn accesses(&self) -> &Accesses {
        self.accesses.get_or_init(|| {
            let mut all = Accesses {
                by_base: FxHashMap::default(),
                by_frame: FxHashMap::default(),
                agreed: Memo::new(),
            };
            let mut seen = FxHashSet::default();
            for index in self.function.routines[self.def_use.routine].instructions.clone() {
                let (Some(base), Some(frame)) =
                    (self.base_of(index), self.function.frames.innermost_at(index))
                else {
                    continue;
                };
                if seen.insert((base, frame)) {
                    all.by_base.entry(base).or_default().push(index);
                    all.by_frame.entry(frame).or_default().push(base);
                }
            }
            all
        })
    }

    /// The arrays that every line which goes through a pointer can mean.
    fn agreed_for(&self, base: Base) -> Vec<Array> {
        let accesses = self.accesses();
        accesses.agreed.get(base, || {
            let indexes = accesses.by_base.get(&base).into_iter().flatten().take(MOST_LINES);
            let mut lines = indexes.map(|&index| self.candidates(index)).filter(|each| !each.is_empty());
            let mut agreed = lines.next().unwrap_or_default();
            for others in lines {
                agreed.retain(|array| others.iter().any(|other| other.name == array.name));
            }
            agreed
        })
    }

    /// Strikes out the arrays that the line's other pointers are. If as many pointers as arrays are then left, they
    /// pair up in the order in which they lie among the parameters.
    fn told_apart(&self, index: usize, base: Base, mut candidates: Vec<Array>) -> Option<Array> {
        let mut open = Vec::new();
        for &other in
            self.accesses().by_frame.get(&self.function.frames.innermost_at(index)?)?.iter().take(MOST_LINES)
        {
            let settled = self
                .pointer_parameter(other)
                .or_else(|| only(self.agreed_for(other).into_iter().map(|each| each.name)));
            match settled {
                Some(name) => candidates.retain(|array| array.name != name),
                None => open.push(other),
            }
        }
        if candidates.len() == 1 {
            return candidates.pop();
        }
        open.sort_unstable();
        candidates.sort_by_key(|array| array.layout_order);
        let is_ordered = candidates.windows(2).all(|pair| pair[0].layout_order < pair[1].layout_order)
            && candidates.iter().all(|array| array.layout_order.is_some())
            && open.iter().all(|base| matches!(base, Base::Constant(_)));
        let position = open.iter().position(|&each| each == base)?;
        (is_ordered && open.len() == candidates.len()).then(|| candidates.swap_remove(position))
    }

    /// The arrays that the line of an access can mean, each once.
    pub fn candidates(&self, index: usize) -> Vec<Array> {
        let Some(site) = self.levels(index).first().and_then(|&frame| self.site(frame)) else {
            return Vec::new();
        };
        let (space, operation) = match self.instruction(index).role() {
            Role::Memory(access) => (access.space, access.operation),
            _ => (MemorySpace::Generic, MemoryOperation::Load),
        };
        let mut written = Written::default();
        for statement in site.statements() {
            match (&statement.target, operation) {
                (Some(target), MemoryOperation::Store) => written.add_whole(target, &site),
                (target, _) => {
                    let indexes = target.iter().flat_map(Expression::arguments);
                    for part in indexes.chain([&statement.value]).flat_map(Expression::all) {
                        written.add(part, &site);
                    }
                }
            }
        }
        let is_through_member = matches!(self.base_of(index), Some(Base::Loaded(_)));
        let through_member = if is_through_member { written.through_member } else { Vec::new() };
        // Triton stages what it loads in shared memory of its own.
        let referred = if site.definition.is_python && space == MemorySpace::Shared {
            Vec::new()
        } else {
            written.referred
        };
        for tier in [through_member, written.on_line, written.elsewhere, referred] {
            let mut arrays: Vec<Array> =
                tier.into_iter().filter_map(|each| self.resolve(&site, each, space)).collect();
            arrays.sort_by(|one, other| one.name.cmp(&other.name));
            arrays.dedup_by(|one, other| one.name == other.name);
            if !arrays.is_empty() {
                return arrays;
            }
        }
        Vec::new()
    }

    /// The local arrays and structs, and the variables whose address is taken, among the arguments of a call.
    pub fn passed_variables(&self, call: usize) -> Vec<Array> {
        let Some(site) = self.levels(call).first().and_then(|&frame| self.site(frame)) else {
            return Vec::new();
        };
        let calls = site.statements().flat_map(|statement| statement.value.all());
        let arguments =
            calls.filter(|each| matches!(each, Expression::Call { .. })).flat_map(Expression::arguments);
        let can_be_referred_to = |argument: &&Expression| {
            let declaration = argument.root().and_then(|root| site.declaration(root));
            let is_address = matches!(argument, Expression::Operation { operator: Operator::AddressOf, .. });
            declaration.is_some_and(|each| is_address || !each.bounds.is_empty() || !each.is_number())
        };
        arguments
            .filter(can_be_referred_to)
            .filter_map(|each| self.resolve(&site, each, MemorySpace::Local))
            .collect()
    }

    /// Follows a parameter out to the caller's array. `None` if that cannot lie in `space`.
    fn resolve(&self, site: &Site, written: &Expression, space: MemorySpace) -> Option<Array> {
        let (mut site, mut root, mut name) =
            (site.clone(), written.root()?.to_owned(), written.last_name()?.to_owned());
        let is_reference = site.declaration(&root).is_some_and(|declared| declared.is_reference);
        let mut is_indexed = site.statements().flat_map(|each| each.value.all().chain(&each.target)).any(|each| {
            matches!(each, Expression::Index { of, .. } | Expression::Call { callee: of, .. } if **of == *written)
        });
        while let Some((caller, passed)) = self.passed_for(&site, &root) {
            is_indexed |= matches!(passed, Expression::Index { .. } | Expression::Call { .. });
            let Some(outer) = passed.root().filter(|outer| caller.declaration(outer).is_some()) else {
                break;
            };
            if name == root {
                name = passed.last_name()?.to_owned();
            }
            (root, site) = (outer.to_owned(), caller);
        }
        let declaration = site.declaration(&root).filter(|_| name == root).cloned();
        let is_local = site.definition.local(&root, site.line).is_some();
        let is_in_kernel = self.function.kind == FunctionKind::Kernel
            && self.def_use.routine == 0
            && self.function.frames.get(site.frame).caller.is_none();
        let fits = declaration.as_ref().is_none_or(|declared| match space {
            // A math function may keep an array on the stack, where no parameter of a kernel points.
            MemorySpace::Local if is_in_kernel && declared.is_pointer && !is_local => false,
            _ if declared.is_pointer || declared.is_reference => true,
            // A reference to a plain local variable is, once inlined, no access to memory.
            _ if is_local
                && is_reference
                && declared.bounds.is_empty()
                && !declared.is_shared
                && !is_indexed =>
            {
                false
            }
            MemorySpace::Generic => !(is_local && !declared.bounds.is_empty() && !declared.is_shared),
            MemorySpace::Global => !(is_local && !declared.bounds.is_empty() || declared.is_shared),
            MemorySpace::Shared => declared.is_shared || declared.bounds.is_empty(),
            MemorySpace::Local => !declared.is_shared && (is_local || declared.bounds.is_empty()),
        });
        let member_order =
            site.declaration(&name).filter(|_| name != root).map_or(0, |member| member.position);
        let layout_order = site.definition.layout_order(&root, site.line).map(|order| (order, member_order));
        fits.then_some(Array { name, frame: Some(site.frame), declaration, layout_order })
    }
}

/// The expressions of a line that can be memory accesses, the likeliest kinds first.
#[derive(Default)]
struct Written<'a> {
    /// `a[i].b[j]` and `p->b[j]`, where `b` may be a pointer that is loaded first.
    through_member: Vec<&'a Expression>,
    on_line: Vec<&'a Expression>,
    /// On the other lines of the statement.
    elsewhere: Vec<&'a Expression>,
    /// References, and pointers that are passed to a library's function.
    referred: Vec<&'a Expression>,
}

impl<'a> Written<'a> {
    /// Leaves out what stands in the subscripts.
    fn add_whole(&mut self, mut target: &'a Expression, site: &Site) {
        loop {
            self.add(target, site);
            match target {
                Expression::Member { of, .. } | Expression::Index { of, .. } => target = of,
                _ => return,
            }
        }
    }

    fn add(&mut self, part: &'a Expression, site: &Site) {
        let declaration = part.root().and_then(|root| site.declaration(root));
        let (of, line) = match part {
            Expression::Index { of, line, .. } => (&**of, *line),
            // A View is indexed by a call.
            Expression::Call { callee, arguments, line }
                if declaration.is_some() && !arguments.is_empty() && !site.definition.is_python =>
            {
                match &**callee {
                    Expression::Member { of, field } if ACCESSORS.contains(&field.as_str()) => (&**of, *line),
                    _ => (&**callee, *line),
                }
            }
            Expression::Call { callee, arguments, .. }
                if matches!(callee.last_name(), Some("load" | "store")) =>
            {
                return self.referred.extend(arguments.first());
            }
            Expression::Name(_) if declaration.is_some_and(|each| each.is_reference || each.is_pointer) => {
                return self.referred.push(part);
            }
            _ => return,
        };
        match of {
            Expression::Index { .. } => {}
            Expression::Member { of: outer, .. }
                if outer.all().any(|each| matches!(each, Expression::Index { .. })) =>
            {
                self.through_member.push(of);
            }
            _ if line == site.line => self.on_line.push(of),
            _ => self.elsewhere.push(of),
        }
    }
}
