//! What the targets share. Each reads its input as changes to a real file, so none needs a corpus to start from.

mod answers;
mod samples;

pub use answers::answer_everything;
pub use samples::{Sample, testdata};
