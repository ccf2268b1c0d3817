//! Builds the library that `sasslens record` injects, so that the one binary can carry it.
//!
//! `cargo install` installs only executables, and cargo cannot depend on a shared library. So this builds
//! `sasslens-inject` a second time, as one, with the versions in the lock file.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Set in a checkout, so that checks, lints and tests share one build of the library's dependencies.
const BUILD_FOLDER_VARIABLE: &str = "SASSLENS_INJECT_BUILD_DIR";

fn main() -> Result<(), Box<dyn Error>> {
    let sources = PathBuf::from(env::var("DEP_SASSLENS_INJECT_FOLDER")?);
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for input in ["src", "Cargo.toml", "../sasslens-capture/src", "../../Cargo.lock"] {
        if sources.join(input).exists() {
            println!("cargo::rerun-if-changed={}", sources.join(input).display());
        }
    }
    println!("cargo::rerun-if-env-changed={BUILD_FOLDER_VARIABLE}");

    // The CUDA driver needs glibc. Elsewhere sasslens only analyses.
    let can_record =
        env::var("CARGO_CFG_TARGET_OS")? == "linux" && env::var("CARGO_CFG_TARGET_ENV")? == "gnu";
    let library = if can_record { build(&sources, &out)? } else { Vec::new() };
    Ok(fs::write(out.join("injected.so"), library)?)
}

fn build(sources: &Path, out: &Path) -> Result<Vec<u8>, Box<dyn Error>> {
    let (target, profile) = (env::var("TARGET")?, env::var("PROFILE")?);
    let folder = env::var_os(BUILD_FOLDER_VARIABLE).map_or_else(|| out.join("target"), PathBuf::from);
    let folder = folder.join(&profile);

    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args(["rustc", "--lib", "--crate-type=cdylib", "--release", "--locked", "--target", &target]);
    cargo.arg("--manifest-path").arg(sources.join("Cargo.toml"));
    let level = if profile == "release" { "opt-level=2" } else { "opt-level=0" };
    // A panic must stop short of the host. Only cudarc's declarations are used, so optimising it is wasted.
    for setting in [level, "strip=true", "panic='unwind'", "package.cudarc.opt-level=0"] {
        cargo.arg(format!("--config=profile.release.{setting}"));
    }
    // Both folders are named, or a user's settings could lead to the one that the outer cargo has locked.
    cargo.env("CARGO_TARGET_DIR", &folder).env("CARGO_BUILD_BUILD_DIR", &folder);
    // Lints, coverage and sanitizers are meant for sasslens, not for the programs that it records.
    cargo.env_remove("RUSTC_WORKSPACE_WRAPPER").env("CARGO_ENCODED_RUSTFLAGS", "");
    // Our threads and handlers must outlive any `dlclose`.
    cargo.args(["--", "-Clink-arg=-Wl,-z,nodelete"]);
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        cargo.arg(format!("-Clinker={linker}"));
    }
    if !cargo.status()?.success() {
        return Err("cannot build the injected library; cargo's messages are above".into());
    }
    Ok(fs::read(folder.join(target).join("release/libsasslens_inject.so"))?)
}
