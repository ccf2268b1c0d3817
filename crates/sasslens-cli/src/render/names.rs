//! Short names for a list of functions, in which no two look alike.

use rustc_hash::{FxHashMap, FxHashSet};
use sasslens::Heading;
use sasslens::demangle::shorten_apart;
use sasslens::model::{Arch, SassFunction, TritonMetadata};
use sasslens::summary::Function;

const CUBIN_DIGITS: usize = 6;

pub struct Named<'a> {
    pub label: &'a str,
    pub arch: Arch,
    pub file: &'a str,
    /// The hash of its cubin. Empty where that is not known.
    pub cubin: String,
    pub triton: Option<TritonMetadata>,
}

/// Functions with the same name and architecture get Triton's metadata, their file, or else their cubin's hash. These
/// are the same in every command. A number, the last resort, is not.
pub fn apart<'a>(functions: impl IntoIterator<Item = impl Into<Named<'a>>>) -> Vec<String> {
    let functions: Vec<Named> = functions.into_iter().map(Into::into).collect();
    let mut names = shorten_apart(&functions.iter().map(|function| function.label).collect::<Vec<_>>());
    let mut alike = FxHashMap::<_, Vec<usize>>::default();
    for (index, (name, function)) in names.iter().zip(&functions).enumerate() {
        alike.entry((name.clone(), function.arch)).or_default().push(index);
    }
    for mut group in alike.into_values().filter(|group| group.len() > 1) {
        let mut configurations = FxHashMap::<TritonMetadata, Vec<usize>>::default();
        for &index in &group {
            if let Some(triton) = functions[index].triton {
                configurations.entry(triton).or_default().push(index);
            }
        }
        for (triton, members) in &configurations {
            if let [only] = members[..] {
                names[only] += &format!(" [{triton}]");
            }
        }
        group.retain(|&index| functions[index].triton.is_none_or(|triton| configurations[&triton].len() > 1));

        let tags = |tag: fn(&Named) -> String| {
            let tags: Vec<String> = group.iter().map(|&index| tag(&functions[index])).collect();
            (FxHashSet::from_iter(&tags).len() == tags.len()).then_some(tags)
        };
        let tags = tags(|function| function.file.into())
            .or_else(|| tags(|function| function.cubin.chars().take(CUBIN_DIGITS).collect()))
            .unwrap_or_else(|| (1..=group.len()).map(|number| number.to_string()).collect());
        group.iter().zip(tags).for_each(|(&index, tag)| names[index] += &format!(" [{tag}]"));
    }
    names
}

impl<'a> From<&'a SassFunction> for Named<'a> {
    fn from(function: &'a SassFunction) -> Self {
        let module = &function.module;
        Self {
            label: &function.label,
            arch: module.arch,
            file: &module.origin,
            cubin: module.id.to_string(),
            triton: module.triton,
        }
    }
}

impl<'a> From<&'a Function> for Named<'a> {
    fn from(row: &'a Function) -> Self {
        Self {
            label: &row.name,
            arch: row.architecture,
            file: &row.file,
            cubin: row.cubin.clone(),
            triton: row.triton,
        }
    }
}

impl<'a> From<&'a Heading> for Named<'a> {
    fn from(heading: &'a Heading) -> Self {
        let Heading { id, label, arch, origin, triton, .. } = heading;
        Self { label, arch: *arch, file: origin, cubin: id.cubin.to_string(), triton: *triton }
    }
}
