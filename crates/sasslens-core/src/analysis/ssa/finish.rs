//! Removes needless phis, and indexes what is left.

use super::{ChainBuilder, FIRST_UNIFORM};
use crate::model::{Chains, Def, DefId, Lists};

impl ChainBuilder<'_> {
    pub(super) fn finish(mut self) -> Chains {
        let count = self.defs.len();
        let mut replacements = Replacements::of_trivial_phis(count, &self.inputs);
        for read in &mut self.reads {
            read.def = replacements.find(read.def);
        }
        for (_, _, value) in &mut self.contents {
            *value = replacements.find(*value);
        }
        self.contents.sort_by_key(|&(_, index, _)| index);
        self.reads.sort_by_key(|read| read.index);
        let mut inputs = Vec::new();
        for &(phi, input) in &self.inputs {
            let input = replacements.find(input);
            if replacements.find(phi) == phi && input != phi && input != DefId::UNDEFINED {
                inputs.push((phi, input));
            }
        }
        inputs.sort_unstable();
        inputs.dedup();

        let indexes = self.code.indexes.clone();
        let uses = self.reads.iter().filter(|read| !read.is_move && read.def != DefId::UNDEFINED);
        let results = self.defs.iter().zip(0..).filter_map(|(def, id)| match def {
            Def::Write { index, .. } => Some((index - indexes.start, DefId(id))),
            _ => None,
        });
        let contents =
            self.contents.iter().map(|&(register, index, value)| (register.into(), (index, value)));
        let blocks = self.nest.innermost.iter().enumerate();
        let mut chains = Chains {
            inputs: Lists::new(count, inputs.iter().map(|&(phi, input)| (phi.position(), input))),
            phis: Lists::new(0, std::iter::empty()),
            uses: Lists::new(count, uses.map(|&read| (read.def.position(), read))),
            reads: Lists::new(
                indexes.len(),
                self.reads.iter().map(|&read| (read.index - indexes.start, read)),
            ),
            results: Lists::new(indexes.len(), results),
            contents: Lists::new(FIRST_UNIFORM, contents),
            last_uses: Vec::new(),
            blocks: blocks.map(|(block, &id)| (self.code.indexes_of(block).start, id)).collect(),
            loops: self.nest.loops,
            defs: self.defs,
            instructions: indexes,
        };
        chains.last_uses = last_uses(&chains);
        // A phi that nothing uses would tie unrelated values together.
        let used = inputs.iter().filter(|&&(phi, _)| chains.last_use(phi).is_some());
        chains.phis = Lists::new(count, used.map(|&(phi, input)| (input.position(), phi)));
        chains
    }
}

/// For each def the one that stands for it, as a union-find forest.
struct Replacements(Vec<DefId>);

impl Replacements {
    /// A phi is trivial if its inputs are one value, apart from itself. Removing one can make the phi of a loop
    /// around it trivial, so this takes a pass for each level of loops.
    fn of_trivial_phis(count: usize, inputs: &[(DefId, DefId)]) -> Self {
        let inputs = Lists::new(count, inputs.iter().map(|&(phi, input)| (phi.position(), input)));
        let mut replacements = Self((0..count as u32).map(DefId).collect());
        let mut has_changed = true;
        while has_changed {
            has_changed = false;
            for phi in (0..count as u32).map(DefId) {
                if replacements.0[phi.position()] != phi {
                    continue;
                }
                if let Some(only) = replacements.only_input(phi, inputs.of(phi.position())) {
                    replacements.0[phi.position()] = only;
                    has_changed = true;
                }
            }
        }
        replacements
    }

    fn only_input(&mut self, phi: DefId, inputs: &[DefId]) -> Option<DefId> {
        let mut only = None;
        for &input in inputs {
            let input = self.find(input);
            if input != phi && input != DefId::UNDEFINED && *only.get_or_insert(input) != input {
                return None;
            }
        }
        only
    }

    fn find(&mut self, mut id: DefId) -> DefId {
        while self.0[id.position()] != id {
            let grandparent = self.0[self.0[id.position()].position()];
            self.0[id.position()] = grandparent;
            id = grandparent;
        }
        id
    }
}

/// Hands each use back through the phis before it, the latest use first, so that each def is reached once.
fn last_uses(chains: &Chains) -> Vec<Option<u32>> {
    let mut last_uses = vec![None; chains.defs.len()];
    let mut pending = Vec::new();
    for index in chains.instructions.clone().rev() {
        pending.extend(chains.reads(index).iter().filter(|read| !read.is_move).map(|read| read.def));
        while let Some(id) = pending.pop() {
            if id != DefId::UNDEFINED && last_uses[id.position()].is_none() {
                last_uses[id.position()] = Some(index as u32);
                pending.extend(chains.inputs(id));
            }
        }
    }
    last_uses
}
