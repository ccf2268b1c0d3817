//! The metadata that Triton's cache keeps beside each cubin.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use crate::limits;
use crate::model::TritonMetadata;

/// Reads `NAME.json` for `NAME.cubin`. `None` if there is no such file, or it is not Triton's.
pub fn triton_metadata(cubin: &Path) -> Option<TritonMetadata> {
    let path = cubin.with_extension("json");
    if !path.is_file() {
        return None;
    }
    serde_json::from_reader(BufReader::new(File::open(path).ok()?.take(limits::CONFIG_BYTES))).ok()
}
