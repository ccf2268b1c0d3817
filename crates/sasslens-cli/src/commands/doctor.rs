//! `sasslens doctor`: what was found on this machine, and what is missing for what.

use std::path::PathBuf;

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
}

pub fn run(args: &Args) -> Result<(), Error> {
    let findings = findings(&Machine::examine(args.cupti.as_deref())?);
    output::write_to(None, |out| {
        findings
            .iter()
            .try_for_each(|(subject, finding)| writeln!(out, "{subject:<11}{}", printable(finding)))
    })
}

fn findings(machine: &Machine) -> Vec<(&'static str, String)> {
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
    let recording = if machine.can_sample() { "ready" } else { "not ready; see above" };
    findings.push(("analysis", "ready; it needs no GPU, driver or toolkit".into()));
    findings.push(("recording", recording.into()));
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
