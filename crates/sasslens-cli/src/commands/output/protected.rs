//! Tells which existing files an output may not replace.
//!
//! A slip such as `report -o run.*.capture` names a valuable file as the output. Such a file need not be among the
//! inputs, so it is known by what it holds.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use rustix::fs::Access;

use crate::error::Error;

/// Enough of a file's start to tell its kind.
const SAMPLE_BYTES: u64 = 8192;

#[rustfmt::skip]
const SOURCE_EXTENSIONS: &[&str] = &[
    "c", "c++", "cc", "cl", "cmake", "cpp", "cppm", "cu", "cuf", "cuh", "cxx", "def", "f", "f03", "f08", "f77", "f90",
    "f95", "for", "go", "h", "h++", "hh", "hip", "hpp", "hxx", "ii", "inc", "inl", "ipp", "ipynb", "ixx", "jl", "ll",
    "mk", "mlir", "ptx", "py", "pyi", "pyx", "rs", "sh", "slang", "tcc", "toml", "tpp", "txx",
];
const SOURCE_NAMES: &[&str] = &["CMakeLists.txt", "GNUmakefile", "Makefile", "makefile"];
/// How source code with any other name starts, as the headers of libcu++ and Eigen do. No output starts so.
const SOURCE_OPENINGS: &[&str] = &[
    "//",
    "/*",
    "#!",
    "#include",
    "#pragma",
    "#if",
    "#define",
    "template <",
    "template<",
    "__global__ ",
    "__device__ ",
];

/// A kind of file that only another of its kind may replace.
#[derive(Clone, Copy, PartialEq)]
enum Protected {
    Recording,
    Binary,
    Source,
    /// What Triton writes beside a cubin, which gives its shared memory and warps.
    TritonMetadata,
    Baseline,
    /// Such as a pprof profile.
    Gzip,
}

impl Protected {
    fn of(name: &Path, start: &[u8]) -> Option<Self> {
        let text = String::from_utf8_lossy(start);
        let text = text.trim_start_matches('\u{feff}').trim_start();
        let is_text = !start.contains(&0) && !start.starts_with(b"!<");
        if start.is_empty() {
            None
        } else if start.starts_with(sasslens_capture::frames::MAGIC) || has_extension(name, &["ncu-rep"]) {
            Some(Self::Recording)
        } else if start.starts_with(b"\x1f\x8b") && !has_extension(name.with_extension(""), &["tar"]) {
            Some(Self::Gzip)
        } else if !is_text {
            Some(Self::Binary)
        } else if text.lines().any(|line| line.starts_with("sasslens-baseline ")) {
            Some(Self::Baseline)
        } else if is_source_name(name) || SOURCE_OPENINGS.iter().any(|opening| text.starts_with(opening)) {
            Some(Self::Source)
        } else if text.starts_with("{\"hash\"") && text.contains("\"num_warps\"") {
            Some(Self::TritonMetadata)
        } else {
            None
        }
    }

    fn words(self) -> &'static str {
        match self {
            Self::Recording => "a recording",
            Self::Binary => "a binary file",
            Self::Source => "a source file",
            Self::TritonMetadata => "a Triton kernel's metadata",
            Self::Baseline => "a baseline",
            Self::Gzip => "a compressed file",
        }
    }
}

/// Refuses a file that no output may replace, whatever that output turns out to be.
pub fn refuse_early(path: &Path) -> Result<(), Error> {
    match kind_of_existing(path)? {
        None | Some(Protected::Baseline | Protected::Gzip) => Ok(()),
        Some(kind) => Err(refusal(path, kind.words())),
    }
}

/// Refuses to replace `path` by the finished output in `new`, unless both are of one kind.
pub fn refuse_another_kind(path: &Path, new: &Path) -> Result<(), Error> {
    match kind_of_existing(path)? {
        Some(kind) if Protected::of(new, &start_of(new)?) != Some(kind) => Err(refusal(path, kind.words())),
        _ => Ok(()),
    }
}

/// Fails for a read-only file, which a rename would replace without asking.
fn kind_of_existing(path: &Path) -> Result<Option<Protected>, Error> {
    let Ok(metadata) = fs::metadata(path) else { return Ok(None) };
    if metadata.permissions().readonly() || rustix::fs::access(path, Access::WRITE_OK).is_err() {
        return Err(refusal(path, "read-only"));
    }
    // A link may have any name, so the name of the file that it leads to is what counts.
    let target = path.canonicalize().map_err(|cause| Error::reading(path, cause))?;
    Ok(Protected::of(&target, &start_of(path)?))
}

fn start_of(path: &Path) -> Result<Vec<u8>, Error> {
    let mut start = Vec::new();
    File::open(path)
        .and_then(|file| file.take(SAMPLE_BYTES).read_to_end(&mut start))
        .map_err(|cause| Error::reading(path, cause))?;
    Ok(start)
}

fn is_source_name(path: &Path) -> bool {
    has_extension(path, SOURCE_EXTENSIONS) || SOURCE_NAMES.iter().any(|name| path.ends_with(name))
}

fn has_extension(path: impl AsRef<Path>, extensions: &[&str]) -> bool {
    let extension = path.as_ref().extension().unwrap_or_default();
    extensions.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

fn refusal(path: &Path, what: &str) -> Error {
    Error::new(format!(
        "{} is {what}, and was not replaced; name another file for the output, or remove this one first",
        path.display()
    ))
}
