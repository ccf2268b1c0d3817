//! The rules for a kernel that cannot launch, link or run, or that ptxas has made far slower.

use crate::audit::blame::{Blame, Subject};
use crate::audit::case::{Case, Outcome, Violation};
use crate::audit::launch::KernelLaunch;
use crate::audit::limits::LimitChange;
use crate::audit::measure::Measure;
use crate::audit::observed::CallLine;
use crate::audit::search::setmaxnreg_change;
use crate::model::{ArchSuffix, BlockSource, CallCause, Limiter};

const WARP: u32 = 32;
/// The driver's functions are in no cubin. On a Hopper GPU, `printf`, `assert` and `malloc` each end in an illegal
/// instruction under a limit of 24, and run under the next one.
const DRIVER_FUNCTION_REGISTERS: u32 = 32;

pub fn cannot_launch(case: &Case) -> Outcome {
    let kernel = case.new;
    let limits = &kernel.cost.limits;
    if let Some((threads, most)) =
        case.own_block_size.zip(limits.max_threads).filter(|(threads, most)| threads > most)
    {
        let subject = Subject::BlockSize { template: kernel.template() };
        let blame = Blame::whole(kernel, subject, format!("it has {}", limits.bounds()));
        let detail = format!("blocks of {threads} threads; at most {most} can launch");
        return Ok(vec![Violation::by(blame, "is above the launch bounds").with_detail(detail)]);
    }

    // Where the chip's limits are unknown, the occupancy rule says so.
    let Some(occupancy) = kernel.occupancy(case.launch).filter(|each| each.blocks == 0) else {
        return Ok(Vec::new());
    };
    if kernel.has_recorded_launch() && occupancy.block_source == BlockSource::Recorded {
        return Ok(Vec::new());
    }
    let threads = occupancy.block_threads;
    let fits = |&smaller: &u32| {
        let launch = KernelLaunch { block: Some((smaller, BlockSource::Given)), ..case.launch };
        kernel.occupancy(launch).is_some_and(|occupancy| occupancy.blocks > 0)
    };
    let largest = (1..=threads / WARP).rev().map(|warps| warps * WARP).find(fits);

    let (blame, detail) = match largest {
        Some(largest) => {
            let registers = case.figure(Measure::Registers)?;
            let old = case.old.filter(|old| old.cost.figures[Measure::Registers] < Some(registers));
            let detail = format!(
                "{registers} registers for each of {threads} threads; at most {largest} threads can launch"
            );
            (Blame::of(Measure::Registers, kernel, old), detail)
        }
        None if occupancy.limiter == Limiter::SharedMemory => {
            let subject = Subject::SharedMemory { template: kernel.template() };
            let detail = format!(
                "{} B of shared memory are more than {} gives a block of any size",
                occupancy.shared_bytes, kernel.key.arch
            );
            (Blame::whole(kernel, subject, String::new()), detail)
        }
        None => (Blame::at(kernel, &Default::default(), String::new()), "no block of any size fits".into()),
    };
    Ok(vec![Violation::by(blame, "keeps the kernel from launching").with_detail(detail)])
}

/// nvlink gives a kernel the registers of its largest callee, and refuses if that breaks the kernel's cap.
pub fn cannot_link(case: &Case) -> Outcome {
    let (kernel, limits) = (case.new, &case.new.cost.limits);
    let callee = kernel.observed.as_ref().and_then(|observed| observed.largest_callee.get());
    let Some((callee, cap)) =
        callee.zip(limits.cap).filter(|(callee, cap)| callee.registers > u32::from(*cap))
    else {
        return Ok(Vec::new());
    };
    let needs = format!("{} is compiled for {} registers", callee.name, callee.registers);
    let setting = limits.cap_setting().map_or(String::new(), |setting| format!(" by {setting}"));
    let detail =
        format!("capped at {cap} registers{setting}, and calls {} with {}", callee.name, callee.registers);
    let blame = Blame::call(kernel, &kernel.sites()[callee.site], needs);
    Ok(vec![
        Violation::by(blame, "needs more registers than its caller's cap, so the link fails")
            .with_detail(detail),
    ])
}

/// A call that does not fit its warp's registers reaches into another warp's, or ends in an illegal instruction.
pub fn region_limit(case: &Case) -> Outcome {
    // Older chips lack the instruction, so nothing is unknown about code for them.
    if case.new.key.arch.number >= 90 {
        case.require_code()?;
    }
    let mut violations = Vec::new();
    for site in case.new.sites() {
        let Some(region) = site.region else { continue };
        let compiled_for = callee_registers(case, site);
        let (note, detail) = if region.call_peak > region.limit {
            (site.pressure(), format!("{} live under a limit of {}", region.call_peak, region.limit))
        } else if compiled_for > region.limit {
            let note = "the callee is compiled apart, and does not know of the limit".into();
            (note, format!("needs {compiled_for} registers under a limit of {}", region.limit))
        } else {
            continue;
        };
        let blame = Blame::call(case.new, site, note);
        violations
            .push(Violation::by(blame, "needs more registers than setmaxnreg leaves").with_detail(detail));
    }
    Ok(violations)
}

/// The registers of a callee that was compiled apart.
fn callee_registers(case: &Case, site: &CallLine) -> u32 {
    match site.key.cause {
        CallCause::Printf | CallCause::Assert | CallCause::DeviceHeap | CallCause::DeviceRuntime => {
            DRIVER_FUNCTION_REGISTERS
        }
        _ => case.new.calls_to(&site.key).registers,
    }
}

pub fn serialised_wgmma(case: &Case) -> Outcome {
    let kernel = case.new;
    if kernel.key.arch.number == 90 && kernel.key.arch.suffix == ArchSuffix::Specific {
        case.require_code()?;
    }
    if !kernel.cost.has_serialised_wgmma || case.old.is_some_and(|old| old.cost.has_serialised_wgmma) {
        return Ok(Vec::new());
    }
    let serial = kernel.observed.as_ref().and_then(|observed| observed.serial_wgmma.as_ref());
    // ptxas keeps no wgmma running across a call, however far away that call is.
    let call = case.new_sites(0).chain(kernel.sites()).find(|site| !site.key.cause.is_hidden());
    let blame = match (call, serial) {
        (Some(site), _) => {
            Blame::call(kernel, site, "any call in the kernel can do that, even in other warps".into())
        }
        (None, Some((first, _))) => Blame::at(kernel, first, "the first wgmma is here".into()),
        (None, None) => Blame::at(kernel, &Default::default(), String::new()),
    };
    let detail = match serial {
        Some((_, count)) => format!("serialised: {count} waits for {count} wgmma instructions"),
        None => "serialised wgmma".into(),
    };
    Ok(vec![Violation::by(blame, "makes each wgmma wait for the one before").with_detail(detail)])
}

pub fn lost_setmaxnreg(case: &Case) -> Outcome {
    let kernel = case.new;
    if case.old.is_some_and(|old| old.has_setmaxnreg()) {
        case.require_code()?;
    }
    let is_ignored = kernel.cost.has_ignored_setmaxnreg;
    let change = match case.old.and_then(|old| setmaxnreg_change(old, kernel)) {
        Some(change) if !kernel.has_setmaxnreg() => change,
        _ if is_ignored && !case.old.is_some_and(|old| old.cost.has_ignored_setmaxnreg) => {
            LimitChange::Setmaxnreg { old: None, new: Vec::new() }
        }
        _ => return Ok(Vec::new()),
    };
    let detail = if is_ignored { "ptxas ignored the setmaxnreg in its PTX" } else { "no setmaxnreg" };
    let violation = Violation::by(Blame::limit(kernel, change), "gives all warps the same registers");
    Ok(vec![violation.with_detail(detail.into())])
}
