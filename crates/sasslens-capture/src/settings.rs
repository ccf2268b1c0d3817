//! What the launcher and the injected library tell each other, through files in the library's private folder.
//!
//! One environment variable names the library, so that is all that a cluster's launcher must pass on.

use prost::Message;
use regex_lite::Regex;

/// About 4 million samples for each second that an H100 is busy, a third of what CUPTI can decode.
pub const DEFAULT_PERIOD: u32 = 16;

pub const LIBRARY_VARIABLE: &str = "CUDA_INJECTION64_PATH";
/// Holds the encoded [`Settings`].
pub const SETTINGS_FILE: &str = "settings";
/// Holds an empty file for each capture, under the capture's name. Creating it claims that name.
pub const CLAIMS_FOLDER: &str = "claims";
/// Created by each process that initializes CUDA.
pub const STARTED_FILE: &str = "started";
/// Created by each process that could not be recorded, and has said why.
pub const FAILED_FILE: &str = "failed";

/// Paths are absolute, and held as their bytes.
#[derive(Clone, PartialEq, Message)]
pub struct Settings {
    #[prost(bytes, tag = "1")]
    pub output: Vec<u8>,
    /// The base 2 logarithm of the cycles between samples.
    #[prost(uint32, tag = "2")]
    pub period: u32,
    #[prost(string, optional, tag = "3")]
    pub kernel_pattern: Option<String>,
    #[prost(uint64, tag = "4")]
    pub launch_skip: u64,
    #[prost(uint64, optional, tag = "5")]
    pub launch_count: Option<u64>,
    #[prost(bool, tag = "6")]
    pub launch_overhead: bool,
    /// The user's choice of CUPTI, which is the only one tried.
    #[prost(bytes, optional, tag = "7")]
    pub cupti: Option<Vec<u8>>,
    /// Where to look, in order, if the program has not loaded a CUPTI of its own.
    #[prost(bytes, repeated, tag = "8")]
    pub cupti_folders: Vec<Vec<u8>>,
}

/// Picks kernels by symbol or by demangled name.
pub struct KernelFilter(Option<Regex>);

impl KernelFilter {
    pub fn new(pattern: Option<&str>) -> Result<Self, regex_lite::Error> {
        pattern.map(Regex::new).transpose().map(Self)
    }

    pub fn matches(&self, symbol: &str) -> bool {
        let Some(pattern) = &self.0 else { return true };
        let demangled =
            |options| cpp_demangle::Symbol::new(symbol).ok()?.demangle_with_options(&options).ok();
        let bare = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
        pattern.is_match(symbol)
            || [bare, Default::default()]
                .into_iter()
                .filter_map(demangled)
                .any(|name| pattern.is_match(&name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_the_symbol_or_the_name_with_or_without_parameters() {
        let matches =
            |pattern| KernelFilter::new(Some(pattern)).unwrap().matches("_Z9cell_fluxILb0EEvPKdPKiPdi");
        assert!(matches("^cell_flux<false>$") && matches("ILb0E") && matches(r"\(double const"));
        assert!(!matches("cell_flux<true>"));
    }
}
