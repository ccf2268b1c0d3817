//! `sasslens doctor`: what was found on this machine, and what is missing for what.

use std::path::PathBuf;

use sasslens::variants::{Assemblers, VariantError};

use super::output;
use crate::error::Error;
use crate::record::{Gpu, Machine};
use crate::render::page::printable;

const EXAMPLES: &str = "\
Examples:
  sasslens doctor
  srun --gpus 1 sasslens doctor";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The libcupti.so to try, in place of the one that is found
    #[arg(long, value_name = "FILE")]
    cupti: Option<PathBuf>,
    /// The assembler to try, in place of those that are found
    #[arg(long, value_name = "PATH")]
    ptxas: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<(), Error> {
    let assemblers = Assemblers::find(args.ptxas.as_deref(), None);
    let findings = findings(&Machine::examine(args.cupti.as_deref())?, &assemblers);
    output::write_to(None, |out| {
        findings
            .iter()
            .try_for_each(|(subject, finding)| writeln!(out, "{subject:<11}{}", printable(finding)))
    })
}

fn findings(machine: &Machine, assemblers: &Result<Assemblers, VariantError>) -> Vec<(&'static str, String)> {
    let driver = match machine.driver {
        Some((major, minor)) => format!("supports CUDA {major}.{minor}"),
        None => "no NVIDIA driver found; record where there is a GPU, and read the capture anywhere".into(),
    };
    let cupti = machine.cupti.as_ref().map_or_else(String::clone, |path| path.display().to_string());
    let mut findings = vec![("driver", driver), ("CUPTI", cupti)];
    match &machine.gpus {
        Ok(gpus) => findings.extend(gpus.iter().map(|gpu| ("GPU", describe(gpu)))),
        Err(fault) => findings.push(("GPU", fault.clone())),
    }
    match assemblers {
        Ok(found) => findings.extend(
            found
                .all()
                .iter()
                .map(|ptxas| ("ptxas", format!("{} at {}", ptxas.version, ptxas.path.display()))),
        ),
        Err(fault) => findings.push(("ptxas", fault.to_string())),
    }
    let readiness = |is_ready| String::from(if is_ready { "ready" } else { "not ready; see above" });
    let can_replay = machine.cupti.is_ok() && machine.gpus.as_ref().is_ok_and(|gpus| !gpus.is_empty());
    findings.push(("analysis", "ready; it needs no GPU, driver or toolkit".into()));
    findings.push(("what-if", readiness(assemblers.is_ok())));
    findings.push(("recording", readiness(machine.can_sample())));
    findings.push(("tune", readiness(assemblers.is_ok() && can_replay)));
    findings
}

fn describe(Gpu { device, sampling }: &Gpu) -> String {
    let arch = device.arch.map(|arch| format!(" ({arch})")).unwrap_or_default();
    let sampling = match sampling {
        Some(Ok(())) => "can be sampled".into(),
        Some(Err(caveat)) => caveat.to_string(),
        None => "sampling cannot be tried without CUPTI".into(),
    };
    format!("{}{arch}: {sampling}", device.name)
}
