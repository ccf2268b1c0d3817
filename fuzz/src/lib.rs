//! What the targets share. Each reads its input as changes to a real file, so none needs a corpus to start from.

mod answers;
mod samples;

pub use answers::answer_everything;
pub use samples::{Sample, testdata};

/// Picks inputs by all of their bytes, so that the fuzzer cannot learn to be picked every time.
pub fn is_one_in_64(input: &[u8]) -> bool {
    input.iter().map(|&byte| usize::from(byte)).sum::<usize>() % 64 == 1
}
