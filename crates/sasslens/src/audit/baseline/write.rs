//! Writes a baseline. A figure that is zero is left out.

use std::fmt::{self, Display, Formatter};

use super::{CALLS, LOADS, VERSION};
use crate::audit::Snapshot;
use crate::audit::kernel::Kernel;
use crate::audit::measure::{Measure, UNBOUNDED};
use crate::model::FunctionKind;

impl Display for Snapshot {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "# What each kernel may cost. `sasslens baseline` writes this file, and `sasslens check` reads it."
        )?;
        writeln!(f, "sasslens-baseline {VERSION}")?;
        for compiler in &self.compilers {
            writeln!(f, "{}", format!("compiler {} {}", compiler.version, compiler.options).trim_end())?;
        }
        // Twins differ only in their samples, which a baseline does not keep.
        let mut alike = self.kernels.chunk_by(|a, b| a.key == b.key && a.cost == b.cost);
        alike.try_for_each(|twins| write_kernel(f, &twins[0]))
    }
}

fn write_kernel(f: &mut Formatter<'_>, kernel: &Kernel) -> fmt::Result {
    let Kernel { key, cost, .. } = kernel;
    let kind = if key.kind == FunctionKind::Kernel { "kernel" } else { "function" };
    writeln!(f, "\n{kind} {} {}", key.arch, key.name)?;
    for (name, text) in [("parameters", &key.parameters), ("file", &key.file)] {
        if !text.is_empty() {
            writeln!(f, "  {name} {text}")?;
        }
    }
    if cost.is_unlinked {
        writeln!(f, "  unlinked")?;
    }
    for measure in Measure::stored() {
        match cost.figures[measure as usize] {
            Some(0) if !matches!(measure, Measure::Registers | Measure::PeakLive) => {}
            Some(UNBOUNDED) => writeln!(f, "  {} unbounded", measure.key())?,
            Some(value) => writeln!(f, "  {} {value}", measure.key())?,
            None => writeln!(f, "  {} unknown", measure.key())?,
        }
    }
    let others = [
        ("register_cap", cost.register_cap.map_or(0, u32::from)),
        ("launch_bounds", cost.launch_bounds.unwrap_or(0)),
        ("shared_bytes", cost.shared_bytes),
        ("barriers", cost.barriers.into()),
        ("instructions", cost.instructions),
    ];
    for (name, value) in others.into_iter().filter(|&(_, value)| value > 0) {
        writeln!(f, "  {name} {value}")?;
    }
    for part in &cost.parts {
        let title = if part.name.is_empty() { "body".into() } else { format!("part {}", part.name) };
        writeln!(f, "  {title}:{}", pairs(LOADS, part.loads))?;
        for calls in &part.calls {
            let figures = pairs(CALLS, [calls.count, calls.need, calls.at_peak, calls.registers]);
            writeln!(f, "    call {}:{figures}", calls.title)?;
        }
    }
    Ok(())
}

fn pairs<const N: usize>(keys: [&str; N], values: [u32; N]) -> String {
    let pairs = keys.into_iter().zip(values).filter(|&(_, value)| value > 0);
    pairs.map(|(key, value)| format!(" {key}={value}")).collect()
}
