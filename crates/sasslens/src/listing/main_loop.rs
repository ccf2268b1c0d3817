//! Finds the main loop of a library's own matrix kernel, such as CUTLASS's, which starts with pages of set-up.

use std::collections::BTreeMap;

use crate::analysis::def_use::DefUse;
use crate::explain::is_tensor_product;
use crate::frame_tree::{FrameTree, LineId};

/// The line of the loop that has the most tensor-core instructions, among the deepest that have any. `None` if the
/// kernel has code of the user's, which is then what a listing opens on.
pub(super) fn line(tree: &FrameTree) -> Option<LineId> {
    let function = tree.function;
    if tree.copies.iter().any(|copy| !copy.is_library) {
        return None;
    }
    let own = function.routines[0].instructions.clone();
    let mut products = own.filter(|&index| is_tensor_product(&function.instructions[index])).peekable();
    products.peek()?;
    let def_use = DefUse::new(function, 0)?;
    let chains = def_use.chains();
    let mut by_loop = BTreeMap::new();
    for index in products {
        if let Some(innermost) = chains.loops_around(index).next() {
            by_loop.entry(innermost).or_insert((chains.loops_around(index).count(), 0)).1 += 1;
        }
    }
    let (main, _) = by_loop.into_iter().max_by_key(|&(_, depth_and_products)| depth_and_products)?;
    tree.line_of(chains.get_loop(main).latch)
}
