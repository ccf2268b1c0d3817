//! What fills local memory: the values that are spilled, and the objects in the stack frame.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::Values;
use super::arrays::Array;
use super::evidence::Evidence;
use super::value::{Identity, LoopPlace};
use crate::analysis::pointers::Base;
use crate::analysis::regions::limits_at;
use crate::analysis::stack::{StackFrame, StackObject};
use crate::model::{CauseKind, DefId, FrameId, LocalAccessKind, Role};
use crate::source::Declaration;

/// How many accesses to a stack object are asked for its name.
const MOST_ACCESSES: usize = 256;

/// The spills of one value, in one loop and under one register limit.
#[derive(Clone, Debug)]
pub struct SpilledValue {
    pub identity: Identity,
    pub statement: Option<FrameId>,
    /// Whether it goes to shared memory, and not to local memory.
    pub is_shared: bool,
    /// The room that it takes.
    pub bytes: u32,
    /// Static counts, as ptxas gives them.
    pub store_bytes: u32,
    pub load_bytes: u32,
    /// The innermost loop around these spills.
    pub in_loop: Option<LoopPlace>,
    /// What `setmaxnreg` allows there.
    pub register_limit: Option<u16>,
}

/// A part of a routine's stack frame.
#[derive(Clone, Debug)]
pub struct StackContent {
    pub kind: StackContentKind,
    pub name: Option<String>,
    pub bytes: u32,
    /// Which of the function's routines has it in its frame.
    pub routine: usize,
    /// A place in the function that declares it or, without a name, where it is first used.
    pub frame: Option<FrameId>,
    /// The loads and stores that touch it.
    pub accesses: Vec<usize>,
    /// Smaller arrays that have the same place at other times.
    pub shared_with: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StackContentKind {
    /// An array or struct that is indexed at run time, or whose address is passed on.
    Array,
    /// A by-value kernel parameter, copied because its address is taken or it is changed.
    ParameterCopy,
    Spills,
    /// The caller's registers.
    Saves,
    CallArguments,
    /// Alignment, and room for the compiler's helpers.
    Other,
}

impl Values<'_> {
    /// The spilled values of all routines, those with most traffic in loops first. Their bytes stored and loaded add up to
    /// the function's.
    pub fn spills(&self) -> Vec<SpilledValue> {
        let function = self.function;
        let spills = function.local_accesses.iter().filter(|access| access.class.is_spill());
        let routines: BTreeSet<usize> = spills.map(|spill| function.routine_of(spill.index)).collect();
        let mut all: Vec<SpilledValue> = routines
            .into_iter()
            .filter_map(|routine| self.evidence(routine))
            .flat_map(Evidence::spills)
            .collect();
        all.sort_by_key(|each| (each.in_loop.is_none(), Reverse(each.store_bytes + each.load_bytes)));
        all
    }

    /// What fills the stack frame of each routine, the largest first. The parts of one routine add up to its frame.
    pub fn stack(&self) -> Vec<StackContent> {
        let routines: BTreeSet<usize> = self
            .function
            .local_accesses
            .iter()
            .map(|access| self.function.routine_of(access.index))
            .chain([0])
            .collect();
        let mut all: Vec<StackContent> = routines
            .into_iter()
            .filter_map(|routine| self.evidence(routine))
            .flat_map(Evidence::stack)
            .collect();
        all.sort_by_key(|content| Reverse(content.bytes));
        all
    }
}

impl Evidence<'_> {
    fn spills(&self) -> Vec<SpilledValue> {
        let (function, chains) = (self.function, self.chains());
        let limits = if self.def_use.routine == 0 { limits_at(function) } else { Vec::new() };
        let mut groups = BTreeMap::new();
        for (index, values) in self.def_use.spills() {
            let (Some(access), Role::Memory(memory)) =
                (function.local_access_at(index), self.instruction(index).role())
            else {
                continue;
            };
            let in_loop = chains.loops_around(index).find(|&id| !self.is_frameworks(id));
            let (is_shared, register_limit) =
                (access.class == LocalAccessKind::SharedSpill, limits.get(index).copied());
            // In a routine too large for its spills to be followed, a store of zero has no value.
            let values = if values.is_empty() { vec![DefId::UNDEFINED] } else { values };
            let bytes = u32::from(access.bytes) / values.len() as u32;
            for (value, slot) in values.into_iter().zip((memory.displacement..).step_by(4)) {
                let named = self.name(value);
                let identity = Identity { loaded_from: None, ..named.identity.clone() };
                let key = (identity.clone(), is_shared, in_loop, register_limit);
                let (spilled, slots) = groups.entry(key).or_insert_with(|| {
                    let (statement, in_loop) = (named.statement, in_loop.map(|id| self.place_of(id)));
                    let spilled = SpilledValue {
                        identity,
                        statement,
                        is_shared,
                        bytes: 0,
                        store_bytes: 0,
                        load_bytes: 0,
                        in_loop,
                        register_limit,
                    };
                    (spilled, BTreeSet::new())
                });
                if slots.insert(slot) {
                    spilled.bytes += bytes;
                }
                *(if access.is_store { &mut spilled.store_bytes } else { &mut spilled.load_bytes }) += bytes;
            }
        }
        groups.into_values().map(|(spilled, _)| spilled).collect()
    }

    fn stack(&self) -> Vec<StackContent> {
        let (function, chains) = (self.function, self.chains());
        let class_at = |index| function.local_access_at(index).map(|access| access.class);
        let is_objects = |index| {
            matches!(class_at(index), None | Some(LocalAccessKind::LocalArray | LocalAccessKind::Unknown))
        };
        let frame = StackFrame::new(chains, &self.pointers, &function.instructions, is_objects);
        let mut room: Vec<u32> = frame.objects.iter().map(|object| object.offsets.len() as u32).collect();

        let mut contents = Vec::new();
        let mut taken = BTreeSet::new();
        for (class, kind) in [
            (LocalAccessKind::Spill, StackContentKind::Spills),
            (LocalAccessKind::CalleeSave, StackContentKind::Saves),
            (LocalAccessKind::CallArguments, StackContentKind::CallArguments),
        ] {
            let mut content = self.content(kind, 0);
            for access in self.def_use.local_accesses().iter().filter(|access| access.class == class) {
                content.accesses.push(access.index);
                let Some(Base::Stack { offset, .. }) =
                    self.pointers.base_of_access(chains, &function.instructions, access.index)
                else {
                    continue;
                };
                for word in (offset >> 2..).take(usize::from(access.bytes).div_ceil(4)) {
                    if let Some(object) = frame.position_of(word << 2).filter(|_| taken.insert(word)) {
                        let bytes = room[object].min(4);
                        room[object] -= bytes;
                        content.bytes += bytes;
                    }
                }
            }
            contents.push(content);
        }
        let mut objects: Vec<StackContent> = Vec::new();
        for (object, room) in frame.objects.iter().zip(room) {
            let content = self.object(object, room);
            // An array that is indexed from several starts, as a struct of arrays is, is still one.
            match objects.last_mut().filter(|last| last.name.is_some() && last.name == content.name) {
                Some(last) => {
                    last.bytes += content.bytes;
                    last.accesses.extend(content.accesses);
                }
                None => objects.push(content),
            }
        }
        contents.extend(objects.into_iter().filter(|object| object.kind != StackContentKind::Other));
        let rest = frame.bytes.saturating_sub(contents.iter().map(|content| content.bytes).sum());
        contents.push(self.content(StackContentKind::Other, rest));
        contents.retain(|content| content.bytes > 0);
        contents
    }

    fn content(&self, kind: StackContentKind, bytes: u32) -> StackContent {
        let routine = self.def_use.routine;
        StackContent {
            kind,
            name: None,
            bytes,
            routine,
            frame: None,
            accesses: Vec::new(),
            shared_with: Vec::new(),
        }
    }

    /// `room` is what spills, saves and arguments leave of the object's stretch.
    fn object(&self, object: &StackObject, room: u32) -> StackContent {
        let frames = &self.function.frames;
        let is_passed = object.passed_to.iter().any(|&call| {
            self.function
                .call_at(call)
                .is_some_and(|call| self.function.calls[call].cause.kind() == CauseKind::Program)
        });
        if object.accesses.is_empty() && !is_passed {
            return self.content(StackContentKind::Other, room);
        }
        let first = object
            .passed_to
            .first()
            .or(object.accesses.first())
            .and_then(|&index| frames.innermost_at(index));
        let content = StackContent {
            accesses: object.accesses.clone(),
            frame: first,
            ..self.content(StackContentKind::Array, room)
        };
        if let Some((bytes, name)) = self.copied_parameter(object) {
            return StackContent {
                kind: StackContentKind::ParameterCopy,
                name,
                bytes: bytes.min(room),
                ..content
            };
        }
        let mut arrays = self.arrays_in(object);
        let size = |array: &Array| array.declaration.as_ref().and_then(bytes_of);
        let is_whole_room = |array: &Array| size(array).is_none_or(|bytes| bytes > room / 2);
        arrays.sort_by_key(|array| (!is_whole_room(array), Reverse(size(array))));
        let mut arrays = arrays.into_iter();
        let Some(largest) = arrays.next() else { return content };
        StackContent {
            bytes: size(&largest).map_or(room, |bytes| bytes.min(room)),
            frame: largest.frame,
            name: Some(largest.name),
            shared_with: arrays.map(|array| array.name).collect(),
            ..content
        }
    }

    /// The size and name of the parameter whose words fill an object.
    fn copied_parameter(&self, object: &StackObject) -> Option<(u32, Option<String>)> {
        let stored = object
            .accesses
            .iter()
            .flat_map(|&index| self.chains().reads(index))
            .filter(|read| read.source == Some(1));
        let (mut parameter, mut words) = (None, BTreeSet::new());
        for read in stored {
            let Some(Base::Constant(slot)) = self.pointers.base(read.def) else { continue };
            let Some(found) = self.parameter_at(slot).filter(|(bytes, _)| bytes.len() > 8) else { continue };
            if *parameter.get_or_insert(found) == found {
                words.insert(slot.offset);
            }
        }
        let (bytes, name) = parameter?;
        let size = bytes.len().min(object.offsets.len());
        (2 * 4 * words.len() > size).then(|| (size as u32, name.clone()))
    }

    /// The local variables that the accesses to an object, and the calls that are given it, name beyond doubt.
    fn arrays_in(&self, object: &StackObject) -> Vec<Array> {
        let mut lines = BTreeSet::new();
        let indexes =
            object.accesses.iter().filter(|&&index| lines.insert(self.function.frames.innermost_at(index)));
        let mut candidates: Vec<Vec<Array>> =
            indexes.take(MOST_ACCESSES).map(|&index| self.candidates(index)).collect();
        candidates
            .extend(object.passed_to.iter().take(MOST_ACCESSES).map(|&call| self.passed_variables(call)));
        let mut arrays: Vec<Array> = Vec::new();
        for mut line in candidates {
            line.retain(|array| {
                array.declaration.as_ref().is_none_or(|each| !each.is_pointer || !each.bounds.is_empty())
            });
            if line.iter().any(|array| array.is_declared_array()) {
                line.retain(Array::is_declared_array);
            }
            if line.len() == 1 && !arrays.iter().any(|known| known.name == line[0].name) {
                arrays.append(&mut line);
            }
        }
        if arrays.iter().any(Array::is_declared_array) {
            arrays.retain(Array::is_declared_array);
        }
        arrays
    }
}

/// The size of an array of a built-in type whose bounds are plain numbers.
fn bytes_of(declaration: &Declaration) -> Option<u32> {
    let element = if declaration.is_pointer { 8 } else { declaration.number_bytes()? };
    declaration.bounds.iter().try_fold(element, |bytes: u32, &bound| bytes.checked_mul(bound?))
}
