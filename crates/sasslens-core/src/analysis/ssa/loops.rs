//! The loops of a routine, and the registers that each writes.

use super::{FIRST_SLOT, FIRST_UNIFORM, RoutineCode};
use crate::model::{Loop, LoopId, RegisterFile, RegisterSet};

pub struct LoopNest {
    /// Inner loops before those around them.
    pub loops: Vec<Loop>,
    /// By block.
    pub innermost: Vec<Option<LoopId>>,
    /// By loop: its header block.
    headers: Vec<usize>,
    /// By loop: the general and the uniform registers that it may change.
    written: Vec<[RegisterSet; 2]>,
}

impl LoopNest {
    pub fn new(code: &RoutineCode) -> Self {
        let graph = code.graph;
        let innermost = vec![None; graph.blocks.len()];
        let mut nest = Self { loops: Vec::new(), innermost, headers: Vec::new(), written: Vec::new() };
        graph.for_each_loop(|header, body| nest.add(code, header, body));
        nest
    }

    fn add(&mut self, code: &RoutineCode, header: usize, body: &[usize]) {
        let (graph, id) = (code.graph, LoopId(self.loops.len() as u32));
        let is_before = |&block: &usize| graph.blocks[block].rank > graph.blocks[header].rank;
        let mut written = [RegisterSet::EMPTY; 2];
        for &block in body {
            match self.innermost[block] {
                None => {
                    self.innermost[block] = Some(id);
                    for index in code.indexes_of(block) {
                        let instruction = &code.instructions[index];
                        written[0] |= instruction.writes(RegisterFile::General) | code.passed_at(index).1;
                        written[1] |= instruction.writes(RegisterFile::Uniform);
                    }
                }
                Some(LoopId(inner)) => {
                    let inner = inner as usize;
                    self.loops[inner].parent.get_or_insert(id);
                    written = [0, 1].map(|file| written[file] | self.written[inner][file]);
                }
            }
            // A jump into the middle of the loop can bring any value round to the header.
            if block != header && graph.predecessors(block).iter().any(is_before) {
                written = [RegisterSet::ALL; 2];
            }
        }
        let latches = graph.predecessors(header).iter().filter(|block| !is_before(block));
        let latch = latches.map(|&block| code.indexes_of(block).end - 1).max();
        let first = code.indexes_of(header).start;
        self.loops.push(Loop { header: first, latch: latch.unwrap_or(first), parent: None });
        self.headers.push(header);
        self.written.push(written);
    }

    pub fn headed_by(&self, block: usize) -> Option<LoopId> {
        self.innermost[block].filter(|id| self.headers[id.0 as usize] == block)
    }

    /// Any loop is taken to write any spill slot. The phis that this makes in vain are removed later.
    pub fn writes(&self, id: LoopId, place: usize) -> bool {
        place >= FIRST_SLOT
            || self.written[id.0 as usize][place / FIRST_UNIFORM].contains((place % FIRST_UNIFORM) as u8)
    }
}
