//! Finds the .json that Triton keeps beside each cubin. It holds the options that tell a kernel's variants apart.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use sasslens::container::triton_metadata;
use sasslens::model::{CubinId, Recording};

/// Triton names a kernel's files by this much of its name.
const NAME_BYTES: usize = 150;

/// The metadata of those recorded cubins that lie in one of the caches.
pub(super) fn metadata(caches: &BTreeSet<PathBuf>, recording: &Recording) -> BTreeMap<CubinId, Vec<u8>> {
    let mut wanted = BTreeSet::new();
    for key in recording.kernels.keys().filter(|key| !key.symbol.starts_with("_Z")) {
        wanted.insert(format!("{}.cubin", key.symbol.get(..NAME_BYTES).unwrap_or(&key.symbol)));
    }
    let mut found = BTreeMap::new();
    if wanted.is_empty() {
        return found;
    }
    for file in caches.iter().flat_map(|cache| entries(cache)).flat_map(|folder| entries(&folder)) {
        if file.file_name().and_then(|name| name.to_str()).is_some_and(|name| wanted.contains(name))
            && let Ok(id) = fs::read(&file).map(|cubin| CubinId::of(&cubin))
            && recording.cubins.contains_key(&id)
            && let Some(Ok(json)) = triton_metadata(&file).map(|metadata| serde_json::to_vec(&metadata))
        {
            found.entry(id).or_insert(json);
        }
    }
    found
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
