//! The control-flow graph of one routine.

use std::ops::Range;

use crate::model::{
    CallTarget, Flow, Guard, INSTRUCTION_BYTES, Instruction, JumpTable, Routine, SassFunction,
};

pub struct FlowGraph {
    /// In address order. The first is the entry.
    pub blocks: Vec<Block>,
    /// The reachable blocks, each after its successors unless a loop forbids it.
    pub postorder: Vec<usize>,
    edges: Vec<Edge>,
    /// The sources of all edges, grouped by target.
    sources: Vec<usize>,
}

/// Instructions that run together. A call ends its block.
pub struct Block {
    /// Indexes into the routine.
    pub instructions: Range<usize>,
    /// Its position in the postorder, if it is reachable.
    pub rank: Option<usize>,
    edges: Range<usize>,
    sources: Range<usize>,
}

#[derive(Clone, Copy)]
pub struct Edge {
    /// `None` returns to the caller.
    pub target: Option<usize>,
    /// What must hold for a thread to go this way.
    pub when: Option<Guard>,
}

/// What the graph of a routine depends on, apart from its instructions.
#[derive(Clone, Copy)]
pub struct Layout<'a> {
    /// The offset of the routine in its section.
    pub start: u32,
    /// The sorted offsets of all routines in the section.
    pub routine_starts: &'a [u32],
    pub jump_tables: &'a [JumpTable],
}

/// The offset of an instruction whose destination is not known.
#[derive(Debug)]
pub struct UnknownDestination(pub u32);

impl Layout<'_> {
    /// sm_80 code uses a `CALL` to a plain label as a branch.
    pub fn flow(&self, instruction: &Instruction) -> Flow {
        match instruction.flow {
            _ if instruction.guard.is_some_and(Guard::is_never) => Flow::Next,
            Flow::Call { target: CallTarget::Local(target), conditional }
                if self.routine_starts.binary_search(&target).is_err() =>
            {
                Flow::Branch { target, conditional }
            }
            Flow::Rendezvous { .. } => Flow::Next,
            flow => flow,
        }
    }

    fn offset(&self, index: usize) -> u32 {
        self.start + index as u32 * INSTRUCTION_BYTES
    }

    /// Adds the instructions that the one at `index` can jump to.
    fn add_jumps(&self, flow: Flow, index: usize, count: usize, jumps: &mut Vec<usize>) -> Option<()> {
        let targets = match &flow {
            Flow::Branch { target, .. } => std::slice::from_ref(target),
            Flow::JumpTable { .. } => {
                &self.jump_tables.iter().find(|table| table.branch == self.offset(index))?.targets
            }
            _ => &[],
        };
        for target in targets {
            let index = (target.checked_sub(self.start)? / INSTRUCTION_BYTES) as usize;
            jumps.push((index < count).then_some(index)?);
        }
        Some(())
    }
}

impl FlowGraph {
    pub fn new(instructions: &[Instruction], layout: Layout) -> Result<Self, UnknownDestination> {
        let count = instructions.len();
        let mut jumps = Vec::new();
        let add_jumps = |flow, index, jumps: &mut _| {
            layout.add_jumps(flow, index, count, jumps).ok_or(UnknownDestination(layout.offset(index)))
        };
        let mut is_start = vec![false; count + 1];
        (is_start[0], is_start[count]) = (true, true);
        for (index, instruction) in
            instructions.iter().enumerate().filter(|(_, each)| each.flow != Flow::Next)
        {
            let flow = layout.flow(instruction);
            is_start[index + 1] |= flow != Flow::Next;
            add_jumps(flow, index, &mut jumps)?;
            jumps.drain(..).for_each(|target| is_start[target] = true);
        }
        let starts: Vec<usize> = (0..=count).filter(|&index| is_start[index]).collect();

        let mut graph = Self {
            blocks: Vec::with_capacity(starts.len()),
            postorder: Vec::with_capacity(starts.len()),
            edges: Vec::with_capacity(2 * starts.len()),
            sources: Vec::new(),
        };
        for (block, bounds) in starts.windows(2).enumerate() {
            let last = &instructions[bounds[1] - 1];
            let flow = layout.flow(last);
            add_jumps(flow, bounds[1] - 1, &mut jumps)?;
            let targets = jumps.drain(..).map(|index| starts.partition_point(|&start| start < index));
            let first_edge = graph.edges.len();
            graph.add_edges(flow, last.guard, targets, (bounds[1] < count).then_some(block + 1));
            let edges = first_edge..graph.edges.len();
            graph.blocks.push(Block { instructions: bounds[0]..bounds[1], rank: None, edges, sources: 0..0 });
        }
        graph.order();
        graph.link_sources();
        Ok(graph)
    }

    /// The graph of one routine of an analysed function, if that is decoded.
    pub fn of_routine(function: &SassFunction, routine: usize) -> Option<Self> {
        function.liveness.as_ref().ok()?;
        let indexes = function.routines[routine].instructions.clone();
        let instructions = &function.instructions[indexes.clone()];
        // Only the routines that this one calls matter, and a section can have thousands.
        let mut callees = Vec::new();
        for instruction in instructions {
            if let Flow::Call { target: CallTarget::Local(target), .. } = instruction.flow {
                let start_of = |each: &Routine| function.offset(each.instructions.start);
                if function.routines.binary_search_by_key(&target, start_of).is_ok() {
                    callees.push(target);
                }
            }
        }
        callees.sort_unstable();
        let start = function.offset(indexes.start);
        Self::new(
            instructions,
            Layout { start, routine_starts: &callees, jump_tables: &function.jump_tables },
        )
        .ok()
    }

    fn add_edges(
        &mut self,
        flow: Flow,
        guard: Option<Guard>,
        jumps: impl Iterator<Item = usize>,
        next: Option<usize>,
    ) {
        let (Flow::Branch { conditional, .. }
        | Flow::JumpTable { conditional }
        | Flow::Return { conditional }
        | Flow::Exit { conditional }) = flow
        else {
            return self.edges.extend(next.map(|next| Edge { target: Some(next), when: None }));
        };
        // With a second condition, such as a warp vote, the guard alone does not decide.
        let when = guard.filter(|_| !conditional);
        self.edges.extend(jumps.map(|target| Edge { target: Some(target), when }));
        if matches!(flow, Flow::Return { .. }) {
            self.edges.push(Edge { target: None, when });
        }
        if next.is_some() && (conditional || guard.is_some()) {
            let when = when.map(|guard| Guard { negated: !guard.negated, ..guard });
            self.edges.push(Edge { target: next, when });
        }
    }

    fn order(&mut self) {
        let mut seen = vec![false; self.blocks.len()];
        let Some(entry) = seen.first_mut() else { return };
        *entry = true;
        let mut path = vec![(0, self.blocks[0].edges.clone())];
        while let Some((block, edges)) = path.last_mut() {
            match edges.next().map(|edge| self.edges[edge].target) {
                Some(Some(target)) if !seen[target] => {
                    seen[target] = true;
                    path.push((target, self.blocks[target].edges.clone()));
                }
                Some(_) => {}
                None => {
                    self.blocks[*block].rank = Some(self.postorder.len());
                    self.postorder.push(*block);
                    path.pop();
                }
            }
        }
    }

    fn link_sources(&mut self) {
        let reachable = || self.blocks.iter().enumerate().filter(|(_, block)| block.rank.is_some());
        let edges =
            || reachable().flat_map(|(block, _)| self.successors(block).map(move |target| (block, target)));
        // Each block's range starts empty, after room for the sources of those before it.
        let mut ranges = vec![0..0; self.blocks.len()];
        edges().for_each(|(_, target)| ranges[target].end += 1);
        let mut total = 0;
        for range in &mut ranges {
            (*range, total) = (total..total, total + range.end);
        }
        let mut sources = vec![0; total];
        edges().for_each(|(source, target)| {
            sources[ranges[target].end] = source;
            ranges[target].end += 1;
        });
        self.sources = sources;
        self.blocks.iter_mut().zip(ranges).for_each(|(block, range)| block.sources = range);
    }

    pub fn edges(&self, block: usize) -> &[Edge] {
        &self.edges[self.blocks[block].edges.clone()]
    }

    pub fn successors(&self, block: usize) -> impl Iterator<Item = usize> {
        self.edges(block).iter().filter_map(|edge| edge.target)
    }

    /// The reachable blocks that lead to `block`.
    pub fn predecessors(&self, block: usize) -> &[usize] {
        &self.sources[self.blocks[block].sources.clone()]
    }

    pub fn block_of(&self, instruction: usize) -> usize {
        self.blocks.partition_point(|block| block.instructions.end <= instruction)
    }

    /// For each block, the number of loops around it.
    pub fn loop_depths(&self) -> Vec<u8> {
        let mut depths = vec![0u8; self.blocks.len()];
        self.for_each_loop(|_, body| {
            for &block in body {
                depths[block] = depths[block].saturating_add(1);
            }
        });
        depths
    }

    /// Calls `visit` with the header and all blocks of each loop, inner loops first.
    pub fn for_each_loop(&self, mut visit: impl FnMut(usize, &[usize])) {
        let mut found_for = vec![usize::MAX; self.blocks.len()];
        let mut body = Vec::new();
        for &header in &self.postorder {
            // The body is what leads back to the header without passing a block before it.
            let is_inside = |block: &usize| self.blocks[*block].rank <= self.blocks[header].rank;
            let mut pending: Vec<usize> =
                self.predecessors(header).iter().copied().filter(is_inside).collect();
            body.clear();
            while let Some(block) = pending.pop() {
                if found_for[block] != header {
                    found_for[block] = header;
                    body.push(block);
                    pending.extend(self.predecessors(block).iter().copied().filter(is_inside));
                }
            }
            if !body.is_empty() {
                visit(header, &body);
            }
        }
    }
}
