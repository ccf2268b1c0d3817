//! Writes a baseline. A figure that is zero is left out.

use std::fmt::{self, Display, Formatter};

use super::{CALL_KEYS, CALLEE_SEPARATOR, COST_KEYS, HEADING, TRITON_KEYS, VERSION};
use crate::audit::identity::PartKey;
use crate::audit::kernel::{Kernel, KernelIdentity, Part};
use crate::audit::limits::Limits;
use crate::audit::measure::{Measure, UNBOUNDED};
use crate::audit::snapshot::Snapshot;
use crate::model::FunctionKind;

/// The text of a baseline file.
impl Display for Snapshot {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "# What each kernel may cost. `sasslens baseline` writes this file, and `sasslens check` reads it."
        )?;
        writeln!(f, "{HEADING} {VERSION}")?;
        for compiler in &self.compilers {
            writeln!(
                f,
                "{}",
                format!("compiler {} {}", compiler.version, compiler.options.join(" ")).trim_end()
            )?;
        }
        // Recorded copies differ only in their samples, which a baseline does not keep.
        for copies in self.kernels.chunk_by(|a, b| a.key == b.key && a.cost == b.cost) {
            write_kernel(f, &copies[0])?;
        }
        Ok(())
    }
}

fn write_kernel(f: &mut Formatter<'_>, kernel: &Kernel) -> fmt::Result {
    let cost = &kernel.cost;
    write_key(f, &kernel.key)?;
    for (word, is_set) in [
        ("unlinked", cost.is_unlinked),
        ("serialised_wgmma", cost.has_serialised_wgmma),
        ("ignored_setmaxnreg", cost.has_ignored_setmaxnreg),
    ] {
        if is_set {
            writeln!(f, "  {word}")?;
        }
    }
    for measure in Measure::stored() {
        match cost.figures[measure] {
            Some(0) if !matches!(measure, Measure::Registers | Measure::PeakLive) => {}
            Some(UNBOUNDED) => writeln!(f, "  {} unbounded", measure.key())?,
            Some(value) => writeln!(f, "  {} {value}", measure.key())?,
            None => writeln!(f, "  {} unknown", measure.key())?,
        }
    }
    write_limits(f, &cost.limits)?;
    write_if_some(f, "block_size", kernel.given.block_size)?;
    write_if_some(f, "dynamic_shared_bytes", kernel.given.dynamic_shared_bytes)?;
    write_if_some(f, "shared_bytes", Some(cost.shared_bytes).filter(|&bytes| bytes > 0))?;
    write_if_some(f, "barriers", Some(cost.barriers).filter(|&count| count > 0))?;
    match cost.tensor_memory_shares {
        Some(0) => {}
        Some(shares) => writeln!(f, "  tensor_memory_shares {shares}")?,
        None => writeln!(f, "  tensor_memory_shares unknown")?,
    }
    write_if_some(f, "instructions", Some(cost.instructions).filter(|&count| count > 0))?;
    for part in &cost.parts {
        write_part(f, part)?;
    }
    Ok(())
}

fn write_key(f: &mut Formatter<'_>, key: &KernelIdentity) -> fmt::Result {
    let kind = if key.kind == FunctionKind::Kernel { "kernel" } else { "function" };
    writeln!(f, "\n{kind} {} {}", key.arch, key.name)?;
    for (name, text) in [("parameters", &key.parameters), ("file", &key.file)] {
        write_if_some(f, name, (!text.is_empty()).then_some(text))?;
    }
    if let Some(config) = key.triton {
        let values = [config.num_warps, config.num_stages, config.shared];
        writeln!(f, "  triton{}", assignments(TRITON_KEYS, values))?;
    }
    Ok(())
}

fn write_limits(f: &mut Formatter<'_>, limits: &Limits) -> fmt::Result {
    write_if_some(f, "register_cap", limits.cap)?;
    write_if_some(f, "capped_by", limits.cap_source)?;
    write_if_some(f, "launch_bounds", limits.max_threads)?;
    match limits.min_blocks {
        Some(0) => writeln!(f, "  min_blocks none")?,
        blocks => write_if_some(f, "min_blocks", blocks)?,
    }
    match limits.setmaxnreg.as_deref() {
        None => writeln!(f, "  setmaxnreg unknown"),
        Some([]) => Ok(()),
        Some(set) => {
            writeln!(f, "  setmaxnreg {}", set.iter().map(u16::to_string).collect::<Vec<_>>().join(" "))
        }
    }
}

fn write_part(f: &mut Formatter<'_>, part: &Part) -> fmt::Result {
    match &part.key {
        PartKey::Body => write!(f, "  body")?,
        PartKey::Function(name) => write!(f, "  part {name}")?,
        PartKey::Lambda { enclosing } => write!(f, "  lambdas {enclosing}")?,
        PartKey::Helper(cause) => write!(f, "  helper {}", cause.code())?,
    }
    writeln!(f, ":{}", assignments(COST_KEYS, part.costs))?;
    for (key, totals) in &part.calls {
        let title = format!("{} {}", key.cause.code(), key.callees.join(CALLEE_SEPARATOR));
        let values = [totals.count, totals.need, totals.holds, totals.registers, key.more_callees];
        writeln!(f, "    call {}:{}", title.trim_end(), assignments(CALL_KEYS, values))?;
    }
    Ok(())
}

fn write_if_some(f: &mut Formatter<'_>, key: &str, value: Option<impl Display>) -> fmt::Result {
    match value {
        Some(value) => writeln!(f, "  {key} {value}"),
        None => Ok(()),
    }
}

/// Such as ` count=1 need=21`.
fn assignments<const N: usize>(keys: [&str; N], values: [u32; N]) -> String {
    let pairs = keys.into_iter().zip(values).filter(|&(_, value)| value > 0);
    pairs.map(|(key, value)| format!(" {key}={value}")).collect()
}
