//! Reads from a kernel's PTX whether it can be launched again and again without anybody noticing.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Rebuilder;
use super::kernel_ptx::{declarations, declared_name, has_word};
use super::rewrite::PRINTF;
use crate::error::Malformed;
use crate::model::{CallCause, SassFunction};
use crate::ptx::{self, PtxInstruction, Statement, StatementKind};

/// What a replay of a kernel must look after.
#[derive(Debug, Default)]
pub struct ReplayNeeds {
    /// The module's `__device__`, `__managed__` and `__constant__` variables that the kernel uses.
    pub used_variables: Vec<String>,
    /// Its other variables, which the kernel may still reach through a pointer.
    pub other_variables: Vec<String>,
    /// Whether a loop runs until a value in memory changes.
    pub polls_memory: bool,
    pub may_print: bool,
}

/// Why a kernel's launches cannot be replayed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Unreplayable {
    #[error("it calls malloc or free, and the device heap cannot be restored")]
    DeviceHeap,
    #[error("it calls the device runtime, and the kernels that it launches cannot be replayed")]
    DeviceRuntime,
    #[error(
        "it calls through a function pointer or a virtual function, which would lead a variant into the old code"
    )]
    IndirectCall,
    #[error("it writes to a surface, and CUDA arrays cannot be restored")]
    Surface,
    #[error("it communicates with other GPUs, which would see every replay")]
    Communicates,
    #[error("a file that it is linked with calls printf, and might print in every replay")]
    LinkedPrintf,
    #[error("damaged ({0}); rebuild it")]
    Damaged(#[from] Malformed),
}

impl Unreplayable {
    /// The reasons that show without PTX.
    pub fn of(function: &SassFunction) -> Option<Self> {
        if ["nccl", "nvshmem"].iter().any(|library| function.name.base().starts_with(library)) {
            return Some(Self::Communicates);
        }
        function.calls.iter().find_map(|call| match call.cause {
            CallCause::DeviceHeap => Some(Self::DeviceHeap),
            CallCause::DeviceRuntime => Some(Self::DeviceRuntime),
            CallCause::FunctionPointer | CallCause::VirtualCall => Some(Self::IndirectCall),
            _ => None,
        })
    }
}

impl ReplayNeeds {
    /// Looks at the kernel and at everything that it calls.
    pub fn of(rebuilder: &Rebuilder) -> Result<Self, Unreplayable> {
        if let Some(reason) = Unreplayable::of(rebuilder.function()) {
            return Err(reason);
        }
        let mut needs = Self::default();
        let mut named = FxHashSet::default();
        let linked = rebuilder.linked_units();
        let mut functions: Vec<_> =
            rebuilder.reachable().map(|function| (rebuilder.ptx(), function)).collect();
        for &unit in &linked {
            functions.extend(
                unit.functions.iter().filter(|function| !function.is_kernel).map(|function| (unit, function)),
            );
        }
        for (unit, function) in functions {
            let body = unit.body(function)?;
            needs.polls_memory |= has_polling_loop(&body);
            for instruction in body.iter().filter_map(Statement::instruction) {
                match (instruction.name(), instruction.callee()) {
                    ("sust" | "sured", _) => return Err(Unreplayable::Surface),
                    ("multimem", _) => return Err(Unreplayable::Communicates),
                    (_, Some("malloc" | "free")) => return Err(Unreplayable::DeviceHeap),
                    (_, Some(callee)) if callee.starts_with('%') => return Err(Unreplayable::IndirectCall),
                    (_, Some(PRINTF)) if !std::ptr::eq(unit, rebuilder.ptx()) => {
                        return Err(Unreplayable::LinkedPrintf);
                    }
                    (_, callee) => needs.may_print |= callee == Some(PRINTF),
                }
                named.extend(instruction.operands.iter().flat_map(|operand| ptx::words(operand)));
            }
        }

        let is_variable = |text: &&str| {
            (has_word(text, ".global") || has_word(text, ".const")) && !has_word(text, ".extern")
        };
        let cubin = &rebuilder.function().module.bytes;
        for name in linked
            .iter()
            .copied()
            .chain([rebuilder.ptx()])
            .flat_map(declarations)
            .filter(is_variable)
            .filter_map(declared_name)
        {
            // The compiler's own tables and strings are never written, and ptxas drops what it has folded away.
            let is_needed = named.contains(name)
                && !name.starts_with('$')
                && !name.starts_with("__")
                && memchr::memmem::find(cubin, format!("\0{name}\0").as_bytes()).is_some();
            let list = if is_needed { &mut needs.used_variables } else { &mut needs.other_variables };
            list.push(name.to_owned());
        }
        Ok(needs)
    }
}

/// Whether the end of some loop depends on a load that must see other threads' stores.
fn has_polling_loop(body: &[Statement]) -> bool {
    let mut labels = FxHashMap::default();
    let mut loop_ends = FxHashMap::default();
    for (position, statement) in body.iter().enumerate() {
        if let StatementKind::Label(label) = statement.kind {
            labels.insert(label, position);
        } else if let Some(&start) =
            statement.instruction().and_then(branch_target).and_then(|label| labels.get(label))
        {
            loop_ends.insert(start, position);
        }
    }
    for (start, end) in loop_ends {
        let mut polled: FxHashSet<&str> = FxHashSet::default();
        for instruction in body[start..=end].iter().filter_map(Statement::instruction) {
            let Some((result, sources)) = instruction.operands.split_first() else { continue };
            if let Some(label) = branch_target(instruction) {
                let stays_in_pass = labels.get(label).is_some_and(|&target| start < target && target <= end);
                let guard = instruction.guard.unwrap_or_default().trim_start_matches(['@', '!']);
                if !stays_in_pass && polled.contains(guard) {
                    return true;
                }
            } else if !result.starts_with('[') {
                let mut sources = sources.iter().flat_map(|operand| ptx::words(operand));
                if is_polling_load(instruction) || sources.any(|word| polled.contains(word)) {
                    polled.extend(ptx::words(result));
                }
            }
        }
    }
    false
}

fn branch_target<'a>(instruction: &PtxInstruction<'a>) -> Option<&'a str> {
    instruction.operands.first().copied().filter(|_| instruction.name() == "bra")
}

fn is_polling_load(instruction: &PtxInstruction) -> bool {
    let has = |wanted: &[&str]| instruction.modifiers().any(|modifier| wanted.contains(&modifier));
    match instruction.name() {
        "ld" => has(&["volatile", "cv", "sys"]) && !has(&["shared", "local"]),
        "atom" => has(&["sys"]),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ptx::Ptx;

    fn polls(body: &str) -> bool {
        let ptx = Ptx::parse(format!(".entry k() {{ {body} }}")).unwrap();
        has_polling_loop(&ptx.body(&ptx.functions[0]).unwrap())
    }

    #[test]
    fn a_loop_polls_only_if_its_end_depends_on_a_volatile_load() {
        assert!(polls("L: ld.volatile.global.u32 %r1, [%rd1]; setp.eq.s32 %p1, %r1, 0; @%p1 bra L;"));
        assert!(polls(
            "L: ld.acquire.sys.u32 %r1, [%rd1]; setp.ne.s32 %p1, %r1, 0; @%p1 bra E; bra L; E: ret;"
        ));
        assert!(!polls("L: ld.global.u32 %r1, [%rd1]; setp.eq.s32 %p1, %r1, 0; @%p1 bra L;"));
        assert!(!polls(
            "L: ld.volatile.u32 %r1, [%rd1]; add.s32 %r2, %r2, %r1; add.s32 %r3, %r3, 1; \
             setp.lt.s32 %p1, %r3, 8; @%p1 bra L;"
        ));
    }
}
