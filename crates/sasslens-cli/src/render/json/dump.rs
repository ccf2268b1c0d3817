//! Everything about one function, per instruction.

use std::collections::BTreeMap;

use sasslens::Frame;
use sasslens::model::{self, LocalAccessKind, RegisterFile, RegisterSet, SassFunction, Stalls};
use sasslens::summary::Function;
use schemars::JsonSchema;
use serde::Serialize;

/// One line of `sasslens dump`.
#[derive(Serialize, JsonSchema)]
pub struct Dump {
    #[serde(flatten)]
    summary: Function,
    /// The whole section, with its copied callees and its padding.
    instructions: Vec<InstructionRecord>,
}

#[derive(Serialize, JsonSchema)]
struct InstructionRecord {
    offset: u32,
    mnemonic: Option<&'static str>,
    /// Such as `R4`, `P0`, `UR5` or `UP0`.
    reads: Option<Vec<String>>,
    writes: Option<Vec<String>>,
    /// The numbers of the live registers. In a copied callee: those live for any of its callers.
    live: Option<Vec<u8>>,
    /// At a call, the peak inside it. Null also where nothing can run.
    live_count: Option<u16>,
    nvdisasm_count: Option<u16>,
    /// Innermost first.
    frames: Vec<Frame>,
    traffic: Option<LocalAccessKind>,
    /// By stall reason, at the address that the GPU reported.
    #[schemars(with = "Option<BTreeMap<String, u64>>")]
    samples: Option<Stalls>,
    /// What its scoreboard stalls waited for.
    waits: Vec<WaitRecord>,
    /// How many warps ran it.
    executed: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
struct WaitRecord {
    offset: u32,
    samples: u64,
    /// A long scoreboard, as opposed to a short one.
    long: bool,
}

impl Dump {
    pub fn of(function: &SassFunction) -> Self {
        let mut instructions: Vec<_> =
            (0..function.instructions.len()).map(|index| InstructionRecord::of(function, index)).collect();
        for wait in function.samples.iter().flat_map(|samples| &samples.waits) {
            instructions[wait.waiter].waits.push(WaitRecord {
                offset: function.offset(wait.producer),
                samples: wait.samples,
                long: wait.is_long,
            });
        }
        Self { summary: Function::of(function), instructions }
    }
}

impl InstructionRecord {
    fn of(function: &SassFunction, index: usize) -> Self {
        let known = Some(&function.instructions[index]).filter(|instruction| !instruction.is_unknown());
        let names = |registers: fn(&model::Instruction, RegisterFile) -> RegisterSet| {
            let in_file = |file: RegisterFile| {
                known
                    .map(|known| registers(known, file))
                    .unwrap_or_default()
                    .iter()
                    .map(move |number| format!("{}{number}", file.prefix()))
            };
            known.map(|_| RegisterFile::ALL.into_iter().flat_map(in_file).collect())
        };
        Self {
            offset: function.offset(index),
            mnemonic: known.map(|instruction| instruction.mnemonic()),
            reads: names(model::Instruction::reads),
            writes: names(model::Instruction::writes),
            live: function.liveness.as_ref().ok().map(|liveness| liveness.live[index].iter().collect()),
            live_count: function.count_at(index),
            nvdisasm_count: function.nvdisasm_counts.get(index).copied(),
            frames: Frame::stack(function, function.frames.innermost_at(index)),
            traffic: function.local_access_at(index).map(|traffic| traffic.class),
            samples: function.sampled().map(|samples| {
                samples.recorded.samples.get(&function.offset(index)).cloned().unwrap_or_default()
            }),
            waits: Vec::new(),
            executed: function.executed_at(index),
        }
    }
}
