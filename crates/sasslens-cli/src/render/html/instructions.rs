//! A function's instructions, as the page's data.

use sasslens::disassembly::Disassembly;
use sasslens::report::KernelDetails;
use serde::Serialize;

use super::stalls::PageStalls;

/// A column for each property, which compresses far better than a record for each instruction.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(super) struct PageInstructions<'a> {
    /// The bytes from the instruction before.
    stride: Vec<u32>,
    text: Vec<String>,
    live: Vec<Option<u16>>,
    nvdisasm: Option<&'a [u16]>,
    stalls: Option<Vec<Option<PageStalls>>>,
    executed: Option<&'a [u64]>,
    local_accesses: Vec<PageLocalAccess>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
struct PageLocalAccess {
    index: usize,
    words: &'static str,
    is_spill: bool,
}

impl<'a> PageInstructions<'a> {
    pub fn of(kernel: &KernelDetails<'a>) -> Self {
        let (function, count) = (kernel.function, kernel.instruction_count());
        let own_text = Disassembly::default();
        let text = kernel.disassembly.as_ref().unwrap_or(&own_text);
        let executed = function.samples.as_ref().and_then(|samples| samples.executed.as_ref());
        let stride = |index: usize| {
            function.offset(index) - index.checked_sub(1).map_or(0, |before| function.offset(before))
        };
        let accesses = function.local_accesses.iter().filter(|access| access.index < count).map(|access| {
            PageLocalAccess {
                index: access.index,
                words: access.class.words(),
                is_spill: access.class.is_spill(),
            }
        });
        let stalls = function.sampled().map(|samples| {
            let mut waits = vec![Vec::new(); function.instructions.len()];
            for wait in &samples.waits {
                waits[wait.waiter].push(*wait);
            }
            (0..count).map(|index| PageStalls::of(function, &samples.stalls[index], &waits[index])).collect()
        });
        Self {
            stride: (0..count).map(stride).collect(),
            text: (0..count).map(|index| text.text(function, index)).collect(),
            live: (0..count).map(|index| function.count_at(index)).collect(),
            nvdisasm: function.nvdisasm_counts.get(..count).filter(|counts| !counts.is_empty()),
            stalls,
            executed: executed.map(|executed| &executed[..count]),
            local_accesses: accesses.collect(),
        }
    }
}
