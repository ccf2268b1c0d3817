//! Tests liveness on a GPU: overwriting the registers that sasslens calls dead must change no output.

mod cases;
mod elf;
mod encode;
mod subject;
mod trial;
mod worker;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cases::{BUILDS, Build};
use regex::Regex;
use sasslens::model::SassFunction;
use sasslens::{Filter, Session};
use subject::Subject;
use trial::{Gpu, POISONS, Payload, Trials};
use worker::CaseId;

#[derive(clap::Args)]
pub struct Options {
    /// Take only the cases whose name, such as `mesh/spec_opt`, matches this.
    #[arg(default_value = "")]
    only: Regex,
    /// Where the cubins go.
    #[arg(long, default_value = "target/poison")]
    folder: PathBuf,
    /// Use the cubins that are there, on a machine without nvcc.
    #[arg(long)]
    no_build: bool,
    /// Write the poisoned cubins beside them and stop, on a machine without a GPU.
    #[arg(long)]
    no_run: bool,
    #[arg(long, hide = true)]
    worker: bool,
}

struct Selected<'a> {
    id: CaseId,
    name: String,
    subject: Subject<'a>,
}

pub fn run(options: &Options) -> Result<()> {
    if options.worker {
        return worker::serve();
    }
    let cubins: Vec<_> = BUILDS.iter().map(|build| analyse(build, options)).collect::<Result<_>>()?;
    let mut selected = Vec::new();
    for (build, functions) in cubins.iter().enumerate() {
        for (position, case) in BUILDS[build].cases.iter().enumerate() {
            let name = format!("{}/{}", BUILDS[build].name, case.kernel);
            if options.only.is_match(&name) {
                let subject = Subject::new(functions, case.kernel).context(name.clone())?;
                selected.push(Selected { id: (build, position), name, subject });
            }
        }
    }
    ensure!(!selected.is_empty(), "no case matches `{}`", options.only);
    if options.no_run { write_poisoned(&selected, &options.folder) } else { test(&selected) }
}

fn analyse(build: &Build, options: &Options) -> Result<Vec<SassFunction>> {
    let cubin = std::path::absolute(options.folder.join(build.name).with_extension("cubin"))?;
    if !options.no_build {
        fs::create_dir_all(&options.folder)?;
        let mut nvcc = Command::new("nvcc");
        nvcc.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../testdata/src"));
        nvcc.args(["-arch=sm_90a", "-cubin", "-o"]).arg(&cubin).args(build.arguments.split(' '));
        ensure!(nvcc.status().context("cannot run nvcc")?.success(), "nvcc failed on {}", build.name);
    }
    Ok(Session::open(&[cubin], sasslens::Options::default())?
        .scan(&Filter::default(), |function| function)?)
}

fn write_poisoned(selected: &[Selected], folder: &Path) -> Result<()> {
    for Selected { id, name, subject } in selected {
        let detours = subject.sites.iter().map(|site| (site, encode::overwrite(site.dead, POISONS[0])));
        let path = folder.join(format!("{}.{}.cubin", BUILDS[id.0].name, subject.kernel.name.symbol));
        fs::write(path, subject.with_detours(detours)?)?;
        let dead: usize = subject.sites.iter().map(|site| usize::from(site.dead.len())).sum();
        println!("{name}: {} sites, {dead} dead registers", subject.sites.len());
    }
    Ok(())
}

#[derive(Default)]
struct Totals<'a> {
    /// The dead registers at each reached site, by cubin, section and index. Kernels can share a callee.
    poisoned: BTreeMap<(usize, usize, usize), usize>,
    /// Whether some input reached each routine, by cubin and symbol.
    routines: BTreeMap<(usize, &'a str), bool>,
    controls_changed: usize,
    controls: usize,
    harmed: Vec<(&'a str, Trials<'a>, Payload)>,
}

fn test(selected: &[Selected]) -> Result<()> {
    let (mut gpu, mut totals, mut failures) = (Gpu::default(), Totals::default(), 0);
    println!(
        "{:32} {:>6} {:>8} {:>11} {:>9}",
        gpu.worker()?.device,
        "sites",
        "reached",
        "poisonings",
        "controls"
    );
    for case in selected {
        if let Err(fault) = totals.add(&mut gpu, case) {
            println!("{:32} FAILED: {fault:#}", case.name);
            failures += 1;
        }
    }
    let missed = totals.routines.iter().filter(|(_, reached)| !**reached);
    let missed: BTreeSet<_> =
        missed.map(|((build, symbol), _)| format!("{}/{symbol}", BUILDS[*build].name)).collect();
    missed.iter().for_each(|routine| println!("no input reaches {routine}"));
    println!(
        "{} cases passed: {} poisonings at {} sites changed nothing; {} of {} controls changed the output",
        selected.len() - failures,
        totals.poisoned.values().sum::<usize>(),
        totals.poisoned.len(),
        totals.controls_changed,
        totals.controls,
    );
    for (name, trials, payload) in &totals.harmed {
        println!("{name}: {}", trials.culprit(&mut gpu, *payload)?);
    }
    ensure!(failures == 0 && missed.is_empty(), "the poison test failed");
    Ok(())
}

impl<'a> Totals<'a> {
    fn add(&mut self, gpu: &mut Gpu, case: &'a Selected) -> Result<()> {
        let (build, sites) = (case.id.0, &case.subject.sites);
        let trials = Trials::new(gpu, case.id, &case.subject)?;
        let reached = match trials.poison_dead(gpu)? {
            Ok(reached) => reached,
            Err((payload, harm)) => {
                self.harmed.push((&case.name, trials, payload));
                anyhow::bail!("{payload:x?}: {harm}");
            }
        };
        let (changed, tried) = trials.poison_live(gpu, &reached)?;
        ensure!(changed > 0, "none of {tried} controls changed the output");
        self.controls_changed += changed;
        self.controls += tried;

        sites.iter().for_each(|site| _ = self.routines.entry((build, site.routine())).or_default());
        let mut poisonings = 0;
        for site in reached.iter().map(|&site| &sites[site]) {
            self.routines.insert((build, site.routine()), true);
            self.poisoned.insert((build, site.block.0, site.index), site.dead.len().into());
            poisonings += usize::from(site.dead.len());
        }
        println!(
            "{:32} {:>6} {:>8} {poisonings:>11} {changed:>4} of {tried}",
            case.name,
            sites.len(),
            reached.len()
        );
        Ok(())
    }
}
