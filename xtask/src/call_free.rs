//! Checks each call-free form against the hardware's own operation, on a GPU.
//!
//! Each form is checked twice: as `what-if` and `tune` put it into PTX, and as a patch's header gives it.
//! The inlining of PTX functions is checked too, by a kernel's output.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use sasslens::model::SassFunction;
use sasslens::variants::{Assemblers, CALL_FREE_HEADER, Change, Rebuilder, Variant, call_free_header};
use sasslens::{Filter, Session};

const RUN: &str = "set -e
./check
called=$(./inlining called.cubin)
inlined=$(./inlining inlined.cubin)
echo \"checksum with calls $called, inlined $inlined\"
test \"$called\" = \"$inlined\"
";

#[derive(clap::Args)]
pub struct Options {
    /// The GPU's architecture.
    #[arg(long, default_value = "sm_90")]
    arch: String,
    /// Only build the check into this folder. Run `sh run.sh` in it on a machine with a GPU.
    #[arg(long, value_name = "DIR")]
    build_into: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let folder = options.build_into.as_deref().unwrap_or(scratch.path());
    fs::create_dir_all(folder)?;
    fs::write(folder.join(CALL_FREE_HEADER), call_free_header())?;
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("../testdata/src/call_free");
    let nvcc = |source: &str, flags: &str| {
        let mut command = Command::new("nvcc");
        command.current_dir(folder).args(["-I.", "-arch", &options.arch]).args(flags.split(' '));
        ensure!(
            command.arg(sources.join(source)).status().context("cannot run nvcc")?.success(),
            "nvcc failed"
        );
        Ok(())
    };
    nvcc("operations.cu", "-cubin -lineinfo -o hardware.cubin")?;
    nvcc("operations.cu", "-cubin -DFROM_HEADER -o header.cubin")?;
    nvcc("check.cu", "-O2 -o check")?;

    let assemblers = Assemblers::find(None, None)?;
    for kernel in kernels_of(&folder.join("hardware.cubin"))? {
        let rebuilder = Rebuilder::new(&kernel, &assemblers)?;
        let operation = rebuilder.sites().first().context("a kernel has no operation")?.operation;
        let build = rebuilder.build(&Variant::of([Change::CallFree(operation)]))?;
        ensure!(build.price.calls == Some(0), "{} still makes a call", kernel.label);
        fs::write(folder.join(format!("{}.cubin", kernel.name.symbol)), &build.cubin)?;
    }
    nvcc("inlining.cu", "-o inlining")?;
    nvcc("inlining.cu", "-cubin -lineinfo -o called.cubin")?;
    for kernel in kernels_of(&folder.join("called.cubin"))? {
        let rebuilder = Rebuilder::new(&kernel, &assemblers)?;
        let changes = rebuilder.changes().into_iter();
        let variant =
            Variant::of(changes.filter(|change| matches!(change, Change::Inline(_) | Change::CallFree(_))));
        let build = rebuilder.build(&variant)?;
        ensure!(build.price.calls == Some(0), "a call was not inlined");
        fs::write(folder.join("inlined.cubin"), &build.cubin)?;
    }

    fs::write(folder.join("run.sh"), RUN)?;
    if options.build_into.is_none() {
        ensure!(Command::new("sh").arg("run.sh").current_dir(folder).status()?.success(), "the check failed");
    }
    Ok(())
}

fn kernels_of(cubin: &Path) -> Result<Vec<SassFunction>> {
    let mut session = Session::new();
    session.add_path(cubin)?;
    Ok(session.scan(&Filter::default(), |kernel| kernel)?)
}
