//! What was found out about a kernel's variants. As JSON Lines, this is also the file that results are saved in.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Build, Change, Guarantee, Measurement, Price, Rebuilder, TunedLaunch, Variant};
use crate::model::SassFunction;

/// The version of the results format.
pub const VERSION: u32 = 1;

/// One kernel, and each variant of it that was built. What is unknown is null.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct KernelResults {
    pub schema: u32,
    pub symbol: String,
    pub name: String,
    pub arch: String,
    /// A hash of the shipped kernel's cubin.
    pub cubin: String,
    /// Why the kernel was not tried.
    pub skipped: Option<String>,
    /// Whether the unchanged PTX gave the shipped code again.
    pub reproduced: Option<bool>,
    /// The version of the ptxas that built the variants.
    pub ptxas: Option<String>,
    /// The version of the one that built the shipped kernel.
    pub shipped_ptxas: Option<String>,
    pub shipped_registers: Option<u16>,
    /// The block size for which occupancy is given.
    pub block_threads: Option<u32>,
    /// A cap that spills nothing, while the next lower one does. Null if all spill, or it was not looked for.
    pub tightest_cap: Option<u16>,
    /// The control is the one without changes.
    pub variants: Vec<VariantResult>,
    /// The changes that were tried and left the code as it was.
    #[schemars(with = "Vec<String>")]
    pub without_effect: Vec<Change>,
    pub failed: Vec<FailedVariant>,
    #[serde(flatten)]
    pub tuned: Option<TunedLaunch>,
}

/// One variant that was built.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct VariantResult {
    /// Codes such as `cap=128` and `div-f64`.
    #[schemars(with = "Vec<String>")]
    pub changes: Vec<Change>,
    /// What holds for any input.
    pub results: Guarantee,
    #[serde(flatten)]
    pub price: Price,
    pub occupancy_percent: Option<f64>,
    /// The source lines that the changes alter.
    pub lines: Vec<ChangedLine>,
    #[serde(flatten)]
    pub measured: Option<Measurement>,
}

/// A source line that a change alters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ChangedLine {
    /// The path as the compiler recorded it.
    pub file: String,
    pub line: u32,
    /// The function that the line is in.
    pub function: String,
    #[schemars(with = "String")]
    pub change: Change,
    /// The offsets of the shipped kernel's calls that the change removes there.
    pub calls: Vec<u32>,
}

/// A variant that could not be built or run.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FailedVariant {
    #[schemars(with = "Vec<String>")]
    pub changes: Vec<Change>,
    pub reason: String,
}

/// Why saved results cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum ResultsError {
    #[error("line {line} is no result of `what-if` or `tune` ({cause}); save the results again")]
    Malformed { line: usize, cause: serde_json::Error },
    #[error("its results have version {0}, and this sasslens reads version {VERSION}; upgrade sasslens")]
    Newer(u32),
}

impl KernelResults {
    /// A kernel that was not tried.
    pub fn skipped(function: &SassFunction, reason: impl ToString) -> Self {
        Self { skipped: Some(reason.to_string()), ..Self::without_variants(function) }
    }

    /// A kernel with its control as the only variant so far.
    pub fn of(rebuilder: &Rebuilder) -> Self {
        let control = rebuilder.control();
        Self {
            reproduced: Some(rebuilder.reproduced()),
            ptxas: Some(rebuilder.ptxas().version.clone()),
            block_threads: rebuilder.occupancy(&control).map(|occupancy| occupancy.block_threads),
            variants: vec![rebuilder.result(&Variant::default(), &control)],
            ..Self::without_variants(rebuilder.function())
        }
    }

    fn without_variants(function: &SassFunction) -> Self {
        Self {
            schema: VERSION,
            symbol: function.name.symbol.clone(),
            name: function.label.clone(),
            arch: function.arch().to_string(),
            cubin: function.module.id.to_string(),
            skipped: None,
            reproduced: None,
            ptxas: None,
            shipped_ptxas: function.module.toolchain.version.clone(),
            shipped_registers: function.resources.registers,
            block_threads: None,
            tightest_cap: None,
            variants: Vec::new(),
            without_effect: Vec::new(),
            failed: Vec::new(),
            tuned: None,
        }
    }

    /// The variant that `tune` found worth keeping.
    pub fn recommended(&self) -> Option<&VariantResult> {
        self.variants.get(self.tuned.as_ref()?.recommended?)
    }

    /// Of the variants that remove the call at `offset`: the recommended one, or else the one with the fewest changes.
    pub fn removing(&self, offset: u32) -> Option<&VariantResult> {
        let removes =
            |variant: &&VariantResult| variant.lines.iter().any(|line| line.calls.contains(&offset));
        let simplest = || self.variants.iter().filter(removes).min_by_key(|variant| variant.changes.len());
        self.recommended().filter(removes).or_else(simplest)
    }

    /// The variant without changes.
    pub fn control(&self) -> Option<&VariantResult> {
        self.variants.iter().find(|variant| variant.changes.is_empty())
    }
}

impl Rebuilder<'_> {
    /// The record of a variant, with nothing measured.
    pub fn result(&self, variant: &Variant, build: &Build) -> VariantResult {
        let function = self.function();
        let mut lines = BTreeMap::<_, ChangedLine>::new();
        for (change, frame, calls) in self.changed_places(variant) {
            let Some(frame) = frame.map(|id| function.frames.get(id)) else { continue };
            let line = lines.entry((&frame.at, change)).or_insert_with(|| ChangedLine {
                file: frame.at.file.path.clone(),
                line: frame.at.line,
                function: frame.function.short.clone(),
                change: change.clone(),
                calls: Vec::new(),
            });
            line.calls.extend(calls.iter().map(|&index| function.offset(index)));
        }
        VariantResult {
            changes: variant.changes.clone(),
            results: variant.guarantee(),
            price: build.price,
            occupancy_percent: self.occupancy(build).map(|occupancy| occupancy.percent),
            lines: lines.into_values().collect(),
            measured: None,
        }
    }
}

/// Whether a file that starts with these bytes holds saved results, and not another command's JSON.
pub fn is_results(start: &[u8]) -> bool {
    let text = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start).trim_ascii_start();
    text.starts_with(b"{") && memchr::memmem::find(text, b"\"reproduced\"").is_some()
}

/// Reads saved results: one [`KernelResults`] a line.
pub fn read(bytes: &[u8]) -> Result<Vec<KernelResults>, ResultsError> {
    #[derive(Deserialize)]
    struct Versioned {
        schema: u32,
    }
    let mut kernels = Vec::new();
    let lines = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).split(|&byte| byte == b'\n');
    for (line, text) in (1..).zip(lines).filter(|(_, text)| !text.trim_ascii().is_empty()) {
        let malformed = |cause| ResultsError::Malformed { line, cause };
        let Versioned { schema } = serde_json::from_slice(text).map_err(malformed)?;
        if schema > VERSION {
            return Err(ResultsError::Newer(schema));
        }
        kernels.push(read_kernel(text).map_err(malformed)?);
    }
    Ok(kernels)
}

/// serde takes a flattened part that it cannot read for one that is absent, which would drop a timing in silence.
fn read_kernel(text: &[u8]) -> serde_json::Result<KernelResults> {
    let fields: serde_json::Value = serde_json::from_slice(text)?;
    if fields.get("recommended").is_some() {
        TunedLaunch::deserialize(&fields)?;
    }
    for variant in fields["variants"].as_array().into_iter().flatten() {
        if variant.get("speedup").is_some() {
            Measurement::deserialize(variant)?;
        }
    }
    KernelResults::deserialize(&fields)
}
