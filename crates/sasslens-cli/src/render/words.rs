//! Phrases that several answers share.

use std::cmp::Reverse;

use sasslens::model::*;

/// Such as `1 call` or `3 calls`.
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Such as `3 kernels and 1 function`.
pub fn kernels_and_functions(kernels: usize, functions: usize) -> String {
    match (kernels, functions) {
        (kernels, 0) => counted(kernels, "kernel"),
        (0, functions) => counted(functions, "function"),
        (kernels, functions) => {
            format!("{} and {}", counted(kernels, "kernel"), counted(functions, "function"))
        }
    }
}

/// Nothing that is there is rounded to nothing.
pub fn percent(part: u64, whole: u64) -> String {
    match 100.0 * part as f64 / whole.max(1) as f64 {
        share if part > 0 && share < 1.0 => "<1%".into(),
        share => format!("{share:.0}%"),
    }
}

pub fn duration(nanoseconds: f64) -> String {
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    let Some((scale, unit)) = units.into_iter().find(|&(scale, _)| nanoseconds >= scale) else {
        return format!("{nanoseconds:.0} ns");
    };
    let value = nanoseconds / scale;
    format!("{value:.*} {unit}", if value < 100.0 { 2 } else { 1 })
}

/// Such as `memory (long_scoreboard)`.
pub fn stall(reason: &StallReason) -> String {
    if reason.plain_words() == reason.name() {
        reason.to_string()
    } else {
        format!("{} ({reason})", reason.plain_words())
    }
}

/// The commonest reasons, each with its share.
pub fn top_stalls(stalls: &Stalls, most: usize, name: impl Fn(&StallReason) -> String) -> String {
    let mut all: Vec<_> = stalls.iter().collect();
    all.sort_by_key(|&(_, samples)| Reverse(samples));
    let notable = all.iter().take(most).filter(|(_, samples)| *samples >= stalls.total() / 50);
    notable
        .map(|(reason, samples)| format!("{} {}", percent(*samples, stalls.total()), name(reason)))
        .collect::<Vec<_>>()
        .join(", ")
}

/// Such as `2 stores and 1 load`.
pub fn accesses(total: LocalAccesses) -> String {
    let parts = [(total.stores, "store"), (total.loads, "load")].into_iter().filter(|&(count, _)| count > 0);
    parts.map(|(count, noun)| counted(count, noun)).collect::<Vec<_>>().join(" and ")
}

/// Such as `spill: 2 stores and 1 load, 12 bytes, in a loop`.
pub fn traffic(class: LocalAccessKind, total: LocalAccesses) -> String {
    let bytes = total.store_bytes + total.load_bytes;
    format!("{}: {}, {bytes} bytes{}", class.words(), accesses(total), in_loops(total.loop_depth))
}

/// Empty outside loops.
pub fn in_loops(depth: u8) -> String {
    match depth {
        0 => String::new(),
        1 => ", in a loop".into(),
        _ => format!(", {depth} loops deep"),
    }
}

pub fn limiter(limiter: Limiter) -> &'static str {
    match limiter {
        Limiter::Warps => "warps",
        Limiter::Blocks => "blocks",
        Limiter::SharedMemory => "shared memory",
        Limiter::Barriers => "barriers",
        Limiter::TensorMemory => "tensor memory",
        Limiter::Registers => "registers",
    }
}

pub fn block_source(source: BlockSource) -> &'static str {
    match source {
        BlockSource::Given => "as given",
        BlockSource::Recorded => "as recorded",
        BlockSource::LaunchBounds => "from launch bounds",
        BlockSource::Assumed => "assumed; --block-size sets it",
    }
}

/// Such as `volume (geom.cuh:19)`.
pub fn frame(frame: &InlineFrame) -> String {
    format!("{} ({})", frame.function.short, frame.at)
}

/// An instruction's whole stack: `geom.cuh:19 in volume, inlined at mesh.cu:18`. Its offset if it has none.
pub fn place(function: &SassFunction, index: usize) -> String {
    let stack: Vec<&InlineFrame> = function.frames.stack(index).collect();
    let routine = function.routine_of(index);
    let in_routine =
        if routine > 0 { format!(" in {}", function.routines[routine].name.short) } else { String::new() };
    let Some((outermost, inlined)) = stack.split_last() else {
        return format!("{:#06x}{in_routine}", function.offset(index));
    };
    let inlined: String = inlined
        .iter()
        .map(|frame| format!("{} in {}, inlined at ", frame.at, frame.function.short))
        .collect();
    format!("{inlined}{}{in_routine}", outermost.at)
}

/// What some calls cost in a recording. An operation such as a division counts whole, and not only its slow path.
pub fn call_activity(function: &SassFunction, calls: impl Iterator<Item = usize> + Clone) -> Option<String> {
    let of_calls = activity(function, calls.clone())?;
    let in_operations: Option<u64> = calls.map(|index| function.operation_samples(index)).sum();
    Some(match in_operations.zip(function.sampled()) {
        Some((samples @ 1.., all)) => format!(
            "{} of samples in the whole operation (slow path: {of_calls})",
            percent(samples, all.count())
        ),
        _ => of_calls,
    })
}

/// Whether some instructions were seen to run. `None` without a recording that could tell.
pub fn activity(
    function: &SassFunction,
    instructions: impl Iterator<Item = usize> + Clone,
) -> Option<String> {
    let ran: Option<u64> = instructions.clone().map(|index| function.executed_at(index)).sum();
    let sampled = function.sampled().filter(|samples| samples.count() > 0).map(|all| {
        match instructions
            .filter_map(|index| function.stalls_with_callee(index))
            .map(|stalls| stalls.total())
            .sum()
        {
            0 => "never sampled".to_owned(),
            samples => format!("{} of samples", percent(samples, all.count())),
        }
    });
    match (ran, sampled) {
        (Some(0), _) => Some("never ran".into()),
        (Some(ran), sampled) => Some(format!(
            "ran {}{}",
            counted(ran, "time"),
            sampled.map_or(String::new(), |text| format!(", {text}"))
        )),
        (None, sampled) => sampled,
    }
}
