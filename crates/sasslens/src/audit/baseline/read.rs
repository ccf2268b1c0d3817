//! Reads a baseline of any format. Order, indentation, blank lines and comments do not matter.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::str::FromStr;

use super::{CALL_KEYS, CALLEE_SEPARATOR, COST_KEYS, HEADING, TRITON_KEYS, VERSION};
use crate::audit::compiler::Compiler;
use crate::audit::error::{AuditError, Result};
use crate::audit::identity::{CallKey, PartKey};
use crate::audit::kernel::{CallTotals, Cost, Kernel, KernelIdentity, Part};
use crate::audit::launch::GivenLaunch;
use crate::audit::measure::{Measure, UNBOUNDED};
use crate::audit::snapshot::Snapshot;
use crate::audit::text::{self, Text, unknown};
use crate::audit::{names, spelling};
use crate::limits;
use crate::model::{ArchSuffix, CallCause, FunctionKind, TritonMetadata};

const TOP_KEYS: [&str; 3] = ["compiler", "kernel", "function"];
/// The keys that an entry may have many times.
const REPEATED_KEYS: [&str; 4] = ["part", "lambdas", "helper", "call"];
/// The keys that an entry may have once, apart from its figures.
const SINGLE_KEYS: [&str; 18] = [
    "parameters",
    "file",
    "triton",
    "unlinked",
    "serialised_wgmma",
    "ignored_setmaxnreg",
    "register_cap",
    "capped_by",
    "launch_bounds",
    "min_blocks",
    "setmaxnreg",
    "block_size",
    "dynamic_shared_bytes",
    "shared_bytes",
    "barriers",
    "tensor_memory_shares",
    "instructions",
    "body:",
];
const MERGE_MARKS: [&str; 3] = ["<<<<<<<", "=======", ">>>>>>>"];

impl Snapshot {
    /// Reads a baseline file.
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&path.display().to_string(), &text::read(path, limits::BASELINE_BYTES)?)
    }

    /// Whether a file starts as a baseline does.
    pub fn is_baseline(path: &Path) -> bool {
        // Opening a pipe would wait for its writer.
        if !path.is_file() {
            return false;
        }
        let Ok(file) = File::open(path) else { return false };
        let mut lines = BufReader::new(file.take(1 << 16)).lines().map_while(Result::ok);
        lines.any(|line| line.trim_start_matches(['\u{feff}', ' ', '\t']).starts_with(HEADING))
    }

    /// Reads the text of a baseline. `file` names it in errors.
    pub fn parse(file: &str, text: &str) -> Result<Self> {
        let text = Text::new(file, text);
        let numbered = (1..).zip(text.text.lines().map(names::tidy));
        let mut lines = numbered.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        let version = read_version(&text, lines.next())?;

        let (mut snapshot, mut entry) = (Self::default(), None::<KernelLines>);
        for (number, line) in lines {
            let at_line = |problem: String| text.error_on(number, &problem);
            match first_word(&line) {
                ("compiler", rest) => {
                    let (version, options) = first_word(rest);
                    snapshot.compilers.insert(Compiler::new(version, options));
                }
                (word @ ("kernel" | "function"), rest) => {
                    if let Some(finished) = entry.take() {
                        snapshot.kernels.push(finished.finish(&text)?);
                    }
                    let kind = if word == "kernel" { FunctionKind::Kernel } else { FunctionKind::Function };
                    entry = Some(KernelLines::new(kind, rest, number, version).map_err(at_line)?);
                }
                (mark, _) if MERGE_MARKS.contains(&mark) => {
                    return Err(at_line(
                        "a merge conflict is left in it; resolve that, or write the baseline again".into(),
                    ));
                }
                (key, rest) => match &mut entry {
                    Some(entry) => entry.add_line(key, rest).map_err(at_line)?,
                    None => return Err(at_line(unknown("key", key, TOP_KEYS))),
                },
            }
        }
        if let Some(finished) = entry {
            snapshot.kernels.push(finished.finish(&text)?);
        }
        snapshot.sort();
        Ok(snapshot)
    }
}

fn read_version(text: &Text, first_line: Option<(usize, String)>) -> Result<u32> {
    let (number, line) = first_line.unwrap_or_default();
    let (HEADING, version) = first_word(&line) else {
        return Err(AuditError::NotBaseline { file: text.file.into() });
    };
    match version.parse() {
        Ok(version @ 1..=VERSION) => Ok(version),
        _ => {
            Err(text
                .error_on(number, &format!("this sasslens reads only versions 1 to {VERSION}; upgrade it")))
        }
    }
}

/// The lines of one kernel so far.
struct KernelLines {
    key: KernelIdentity,
    cost: Cost,
    given: GivenLaunch,
    version: u32,
    first_line: usize,
    single_keys: Vec<String>,
}

impl KernelLines {
    fn new(kind: FunctionKind, heading: &str, first_line: usize, version: u32) -> Result<Self, String> {
        let (arch, name) = first_word(heading);
        let (name, arch) = (names::of_kernel(name), arch.parse()?);
        let key =
            KernelIdentity { name, arch, parameters: String::new(), kind, file: String::new(), triton: None };
        let mut cost = Cost::default();
        for measure in Measure::stored() {
            cost.figures[measure] = Some(0);
        }
        // Format 1 says nothing of setmaxnreg and tensor memory, which only the `a` and `f` architectures have.
        if version > 1 || arch.suffix == ArchSuffix::None {
            cost.limits.setmaxnreg = Some(Vec::new());
            cost.tensor_memory_shares = Some(0);
        }
        Ok(Self { key, cost, given: GivenLaunch::default(), version, first_line, single_keys: Vec::new() })
    }

    fn finish(mut self, text: &Text) -> Result<Kernel> {
        for needed in ["registers", "peak_live"] {
            if !self.single_keys.iter().any(|key| key == needed) {
                return Err(text
                    .error_on(self.first_line, &format!("`{needed}` is missing; write the baseline again")));
            }
        }
        for part in &mut self.cost.parts {
            part.calls.sort();
        }
        self.cost.parts.sort();
        Ok(Kernel::new(self.key, self.cost, self.given))
    }

    fn add_line(&mut self, key: &str, rest: &str) -> Result<(), String> {
        if !REPEATED_KEYS.contains(&key) {
            if self.single_keys.iter().any(|earlier| earlier == key) {
                return Err(format!("this kernel has `{key}` twice; keep one"));
            }
            self.single_keys.push(key.to_owned());
        }
        let (cost, value) = (&mut self.cost, uncommented(rest));
        match key {
            "parameters" => self.key.parameters = rest.into(),
            "file" => self.key.file = rest.into(),
            "triton" => {
                let [num_warps, num_stages, shared] = self.assignments(TRITON_KEYS, rest)?;
                self.key.triton = Some(TritonMetadata { num_warps, num_stages, shared });
            }
            "unlinked" => cost.is_unlinked = true,
            "serialised_wgmma" => cost.has_serialised_wgmma = true,
            "ignored_setmaxnreg" => cost.has_ignored_setmaxnreg = true,
            "register_cap" => cost.limits.cap = Some(number(value)?).filter(|&cap| cap > 0),
            "capped_by" => {
                let known = ["launch_bounds", "maxnreg", "maxrregcount"];
                cost.limits.cap_source = Some(value.parse().map_err(|_| unknown("limit", value, known))?);
            }
            "launch_bounds" => cost.limits.max_threads = Some(number(value)?).filter(|&threads| threads > 0),
            "min_blocks" if value == "none" => cost.limits.min_blocks = Some(0),
            "min_blocks" => cost.limits.min_blocks = Some(number(value)?),
            "setmaxnreg" if value == "unknown" => cost.limits.setmaxnreg = None,
            "setmaxnreg" => {
                let mut limits = value.split(' ').map(number).collect::<Result<Vec<u16>, _>>()?;
                limits.sort_unstable();
                cost.limits.setmaxnreg = Some(limits);
            }
            "block_size" => match number(value)? {
                threads @ 1..=1024 => self.given.block_size = Some(threads),
                _ => return Err("a block has 1 to 1024 threads; correct it".into()),
            },
            "dynamic_shared_bytes" => self.given.dynamic_shared_bytes = Some(number(value)?),
            "shared_bytes" => cost.shared_bytes = number(value)?,
            "barriers" => cost.barriers = number(value)?,
            "tensor_memory_shares" if value == "unknown" => cost.tensor_memory_shares = None,
            "tensor_memory_shares" => cost.tensor_memory_shares = Some(number(value)?),
            "instructions" => cost.instructions = number(value)?,
            "body:" => self.add_part(PartKey::Body, rest)?,
            _ if REPEATED_KEYS.contains(&key) => self.add_named(key, rest)?,
            _ => self.add_figure(key, value)?,
        }
        Ok(())
    }

    fn add_figure(&mut self, key: &str, value: &str) -> Result<(), String> {
        let Some(measure) = Measure::stored().find(|measure| measure.key() == key) else {
            let known =
                Measure::stored().map(Measure::key).chain(TOP_KEYS).chain(SINGLE_KEYS).chain(REPEATED_KEYS);
            return Err(unknown("key", key, known));
        };
        self.cost.figures[measure] = match (value, measure) {
            ("unknown", _) => None,
            ("unbounded", Measure::StackBytes) => Some(UNBOUNDED),
            (_, Measure::Registers) => Some(number::<u8>(value)?.into()),
            _ => Some(number(value)?),
        };
        Ok(())
    }

    /// A line of the form `KEY NAME: FIGURES`.
    fn add_named(&mut self, key: &str, rest: &str) -> Result<(), String> {
        // A name may hold `::` and a comment any colon, but only the colon after the name ends a word.
        let named = rest.split_once(": ").or_else(|| rest.rsplit_once(':'));
        let Some((name, figures)) =
            named.map(|(name, figures)| (name.trim(), figures)).filter(|(name, _)| !name.is_empty())
        else {
            return Err(format!("write it as `{key} NAME: FIGURES`"));
        };
        match key {
            "call" => self.add_call(name, figures),
            "helper" => self.add_part(PartKey::Helper(call_cause(name)?), figures),
            "lambdas" => self.add_part(PartKey::Lambda { enclosing: name.into() }, figures),
            _ if self.version == 1 => self.add_part(spelling::read_part(name), figures),
            _ => self.add_part(PartKey::Function(name.into()), figures),
        }
    }

    fn add_part(&mut self, key: PartKey, figures: &str) -> Result<(), String> {
        let costs = self.assignments(COST_KEYS, figures)?;
        self.cost.parts.push(Part { key, costs, calls: Vec::new() });
        Ok(())
    }

    fn add_call(&mut self, title: &str, figures: &str) -> Result<(), String> {
        let [count, need, holds, registers, more_callees] = self.assignments(CALL_KEYS, figures)?;
        let key = if self.version == 1 {
            spelling::read_call(title)
        } else {
            let (code, callees) = first_word(title);
            let callees = callees.split_terminator(CALLEE_SEPARATOR).map(str::to_owned).collect();
            CallKey { cause: call_cause(code)?, callees, more_callees }
        };
        let part = self.cost.parts.last_mut().ok_or("a call belongs under a `body:` or `part` line")?;
        part.calls.push((key, CallTotals { count, need, holds, registers }));
        Ok(())
    }

    /// Reads text such as `count=1 need=21`. A key that is left out is 0.
    fn assignments<const N: usize>(&self, keys: [&str; N], text: &str) -> Result<[u32; N], String> {
        let mut values = [0; N];
        for assignment in uncommented(text).split_whitespace() {
            let (key, value) = assignment.split_once('=').unwrap_or((assignment, ""));
            let key = if self.version == 1 && key == "at_peak" { "holds" } else { key };
            let position = keys.iter().position(|known| *known == key);
            values[position.ok_or_else(|| unknown("figure", key, keys))?] = number(value)?;
        }
        Ok(values)
    }
}

fn call_cause(code: &str) -> Result<CallCause, String> {
    let known = <CallCause as strum::IntoEnumIterator>::iter().map(CallCause::code);
    code.parse().map_err(|_| unknown("cause", code, known))
}

fn first_word(line: &str) -> (&str, &str) {
    line.split_once(' ').unwrap_or((line, ""))
}

/// A comment may follow a figure, to say why it was raised by hand.
fn uncommented(text: &str) -> &str {
    text.split('#').next().unwrap_or(text).trim()
}

fn number<T: FromStr>(text: &str) -> Result<T, String> {
    text.parse().map_err(|_| format!("`{text}` is not a whole number in range; correct it"))
}
