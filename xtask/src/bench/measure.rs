//! The time and memory of one command.

use std::fmt;
use std::process::{Command, Output, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

/// A command is repeated until it has run this often or this long.
const RUNS: usize = 21;
const SECONDS: f64 = 15.0;

pub struct Measured {
    /// The median.
    pub seconds: f64,
    /// The largest resident set, mapped files included.
    pub megabytes: f64,
    runs: usize,
}

impl fmt::Display for Measured {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3} s, {:.0} MB ({} runs)", self.seconds, self.megabytes, self.runs)
    }
}

pub fn measure(command: &[&str]) -> Result<Measured> {
    in_turn([command], SECONDS).map(|[measured]| measured)
}

/// Runs the commands by turns for about so long, so that a change in the machine's speed touches all alike.
pub fn in_turn<const N: usize>(commands: [&[&str]; N], seconds: f64) -> Result<[Measured; N]> {
    let (began, mut seen) = (Instant::now(), commands.map(|_| Vec::new()));
    for _ in (0..RUNS).take_while(|_| began.elapsed().as_secs_f64() < seconds) {
        for (command, runs) in commands.iter().zip(&mut seen) {
            runs.push(run_once(command)?);
        }
    }
    Ok(seen.map(|mut runs| {
        runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        let megabytes = runs.iter().map(|run| run.megabytes).fold(0.0, f64::max);
        Measured { seconds: runs[runs.len() / 2].seconds, megabytes, runs: runs.len() }
    }))
}

/// Its output is thrown away. GNU time reports the memory.
fn run_once(command: &[&str]) -> Result<Measured> {
    let report = tempfile::NamedTempFile::new()?;
    let mut timed = Command::new("time");
    timed.args(["--quiet", "-f", "%M", "-o"]).arg(report.path()).args(command);
    let began = Instant::now();
    let is_audit = matches!(command[1], "check" | "diff");
    let stdout = if is_audit { Stdio::piped() } else { Stdio::null() };
    let Output { status, stdout, .. } =
        timed.stdout(stdout).stderr(Stdio::null()).output().context("cannot run GNU time")?;
    let seconds = began.elapsed().as_secs_f64();
    // An audit that prints its verdict has done its work, whatever that is.
    let has_verdict = matches!(status.code(), Some(1 | 2)) && !stdout.is_empty();
    ensure!(status.success() || has_verdict, "`{}` failed", command.join(" "));
    let kilobytes: f64 = std::fs::read_to_string(&report)?.trim().parse()?;
    Ok(Measured { seconds, megabytes: kilobytes * 1024.0 / 1e6, runs: 1 })
}
