//! Shows that time and memory grow in step with the input, for each shape of kernel and each command.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::measure::in_turn;
use super::shapes::{SHAPES, Shape};

/// What ten times the input may cost.
const MOST_GROWTH: f64 = 13.0;
const SECONDS: f64 = 0.4;

/// `NEW` is the cubin, `OLD` the build before, and `BASELINE` that one's baseline.
const COMMANDS: [&str; 10] = [
    "summary NEW",
    "annotate --all NEW",
    "calls NEW",
    "explain --all NEW",
    "inlines NEW",
    "dump NEW",
    "report NEW",
    "baseline NEW",
    "check NEW --baseline BASELINE",
    "diff OLD NEW",
];

#[derive(clap::Args)]
pub struct Options {
    /// Only these shapes.
    shapes: Vec<String>,
    /// Where the sources and cubins are kept, since compiling them takes minutes.
    #[arg(long, default_value = "target/scaling")]
    folder: PathBuf,
    /// Only compile them.
    #[arg(long)]
    no_run: bool,
}

/// One shape at one size.
struct Input {
    new: PathBuf,
    old: PathBuf,
}

pub fn run(sasslens: &str, options: &Options) -> Result<()> {
    fs::create_dir_all(&options.folder)?;
    let is_wanted =
        |shape: &&Shape| options.shapes.is_empty() || options.shapes.iter().any(|name| name == shape.name);
    let shapes: Vec<&Shape> = SHAPES.iter().filter(is_wanted).collect();
    ensure!(!shapes.is_empty(), "the shapes are {}", SHAPES.map(|shape| shape.name).join(", "));
    let both_sizes = |shape: &&Shape| {
        let input = |size| Input::build(shape, size, &options.folder);
        Ok([input(shape.size)?, input(10 * shape.size)?])
    };
    let inputs: Vec<[Input; 2]> = shapes.par_iter().with_max_len(1).map(both_sizes).collect::<Result<_>>()?;
    if options.no_run {
        return Ok(());
    }

    let mut too_steep = 0;
    println!(
        "{:11} {:9} {:>9} {:>9} {:>6} {:>7}",
        "shape", "command", "small, s", "large, s", "time", "memory"
    );
    for (shape, sizes) in shapes.iter().zip(&inputs) {
        for input in sizes {
            let written = Command::new(sasslens).arg("baseline").arg(&input.old).output()?;
            fs::write(input.baseline(), written.stdout)?;
        }
        for command in COMMANDS {
            let lines = sizes.each_ref().map(|input| input.command_line(sasslens, command));
            let lines = lines.each_ref().map(|line| Vec::from_iter(line.iter().map(String::as_str)));
            let [small, large] = in_turn([&lines[0], &lines[1]], SECONDS)?;
            let (time, memory) = (large.seconds / small.seconds, large.megabytes / small.megabytes);
            too_steep += usize::from(time.max(memory) > MOST_GROWTH);
            let (name, verb) = (shape.name, lines[0][1]);
            println!(
                "{name:11} {verb:9} {:9.3} {:9.3} {time:6.1} {memory:7.1}",
                small.seconds, large.seconds
            );
        }
    }
    ensure!(too_steep == 0, "{too_steep} of these grow more than {MOST_GROWTH} times");
    Ok(())
}

impl Input {
    fn build(shape: &Shape, size: usize, folder: &Path) -> Result<Self> {
        let compile = |suffix: &str, source: fn(usize) -> String| {
            let (file, text) = (folder.join(format!("{}{size}{suffix}.cu", shape.name)), source(size));
            let cubin = file.with_extension("cubin");
            if !cubin.exists() || fs::read_to_string(&file).ok().as_ref() != Some(&text) {
                fs::write(&file, text)?;
                let mut nvcc = Command::new("nvcc");
                nvcc.args(["-arch=sm_90", "-lineinfo", "-cubin", "--extended-lambda"]).args(shape.flags);
                let status = nvcc.arg(&file).arg("-o").arg(&cubin).status().context("cannot run nvcc")?;
                ensure!(status.success(), "nvcc failed on {}", file.display());
            }
            Ok(cubin)
        };
        let new = compile("", shape.source)?;
        let old = shape.before.map_or(Ok(new.clone()), |before| compile("_before", before))?;
        Ok(Self { new, old })
    }

    fn baseline(&self) -> PathBuf {
        self.old.with_extension("baseline")
    }

    fn command_line(&self, sasslens: &str, command: &str) -> Vec<String> {
        let word = |word| match word {
            "NEW" => self.new.display().to_string(),
            "OLD" => self.old.display().to_string(),
            "BASELINE" => self.baseline().display().to_string(),
            _ => word.to_owned(),
        };
        [sasslens].into_iter().chain(command.split(' ')).chain(["-j", "1"]).map(word).collect()
    }
}
