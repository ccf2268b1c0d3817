//! Compiles testdata/ from its sources, in a folder whose name says nothing about the machine.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// Line tables record this folder, so it is the same wherever the data is built.
pub const BUILD_FOLDER: &str = "/tmp/sasslens-testdata";

#[derive(clap::Args)]
pub struct Options {
    /// Build only the files whose name contains this.
    #[arg(default_value = "")]
    only: String,
}

pub fn run(options: &Options) -> Result<()> {
    let testdata = Path::new(env!("CARGO_MANIFEST_DIR")).join("../testdata");
    shell(&testdata, &format!("mkdir -p {BUILD_FOLDER} && cp -Rp src/. {BUILD_FOLDER}"))?;
    let mut lists =
        fs::read_dir(testdata.join("recipes"))?.map(|list| Ok(list?.path())).collect::<Result<Vec<_>>>()?;
    lists.sort();
    let recipes = lists.iter().map(fs::read_to_string).collect::<Result<String, _>>()?;
    for (file, command) in
        recipes.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(':'))
    {
        if file.contains(&options.only) {
            println!("{file}");
            let (built, kept) = (Path::new(BUILD_FOLDER).join(file), testdata.join(file));
            [&built, &kept].iter().filter_map(|path| path.parent()).try_for_each(fs::create_dir_all)?;
            shell(Path::new(BUILD_FOLDER), &command.replace("$@", file))?;
            fs::copy(built, kept)?;
        }
    }
    // Sources left there would be found before those in testdata/src.
    Ok(fs::remove_dir_all(BUILD_FOLDER)?)
}

fn shell(folder: &Path, command: &str) -> Result<()> {
    let mut shell = Command::new("sh");
    shell.args(["-c", command]).current_dir(folder).env("XTASK", std::env::current_exe()?);
    let status = shell.status().context("cannot run sh")?;
    ensure!(
        status.success(),
        "`{}` failed; testdata/recipes/analysis.txt lists the tools that it needs",
        command.trim()
    );
    Ok(())
}
