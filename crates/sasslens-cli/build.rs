//! Builds the library that `sasslens record` injects, so that the one binary can carry it.
//!
//! `cargo install` installs only executables, and cargo cannot depend on a shared library. So this writes a
//! tiny package that wraps `sasslens-inject` as one, and builds it offline from the crates already fetched.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Set in a checkout, so that checks, lints and tests share one build of the library's dependencies.
const BUILD_FOLDER_VARIABLE: &str = "SASSLENS_INJECT_BUILD_DIR";

const ENTRY_POINT: &str = r#"
#[unsafe(no_mangle)]
extern "C" fn InitializeInjection() -> std::ffi::c_int {
    sasslens_inject::initialize();
    1
}
"#;

fn main() -> Result<(), Box<dyn Error>> {
    let sources = env::var("DEP_SASSLENS_INJECT_FOLDER")?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    println!("cargo::rerun-if-changed={sources}/src");
    println!("cargo::rerun-if-changed={sources}/Cargo.toml");
    println!("cargo::rerun-if-changed={sources}/../sasslens-capture/src");
    println!("cargo::rerun-if-env-changed={BUILD_FOLDER_VARIABLE}");

    // The CUDA driver needs glibc. Elsewhere sasslens only analyses.
    let can_record =
        env::var("CARGO_CFG_TARGET_OS")? == "linux" && env::var("CARGO_CFG_TARGET_ENV")? == "gnu";
    let library = if can_record { build(&out.join("wrapper"), &sources)? } else { Vec::new() };
    Ok(fs::write(out.join("injected.so"), library)?)
}

fn build(package: &Path, sources: &str) -> Result<Vec<u8>, Box<dyn Error>> {
    let target = env::var("TARGET")?;
    let profile = env::var("PROFILE")?;
    let folder = env::var_os(BUILD_FOLDER_VARIABLE).map_or_else(|| package.join("target"), PathBuf::from);
    let folder = folder.join(&profile);
    fs::create_dir_all(package)?;
    fs::write(package.join("lib.rs"), ENTRY_POINT)?;
    fs::write(package.join("Cargo.toml"), manifest(sources, profile == "release"))?;

    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.current_dir(package).args(["rustc", "--release", "--offline", "--target", &target]);
    // Both folders are named, or a user's settings could lead to the one that the outer cargo has locked.
    cargo.env("CARGO_TARGET_DIR", &folder).env("CARGO_BUILD_BUILD_DIR", &folder);
    // Lints, coverage and sanitizers are meant for sasslens, not for the programs that it records.
    cargo.env_remove("RUSTC_WORKSPACE_WRAPPER").env("CARGO_ENCODED_RUSTFLAGS", "");
    // A panic must stop short of the host, and our threads and handlers must outlive any `dlclose`.
    cargo.env("CARGO_PROFILE_RELEASE_PANIC", "unwind").args(["--", "-Clink-arg=-Wl,-z,nodelete"]);
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        cargo.arg(format!("-Clinker={linker}"));
    }
    if !cargo.status()?.success() {
        return Err("cannot build the injected library; cargo's messages are above".into());
    }
    Ok(fs::read(folder.join(target).join("release/libinjected.so"))?)
}

fn manifest(sources: &str, is_optimised: bool) -> String {
    let level = if is_optimised { 2 } else { 0 };
    format!(
        r#"
[workspace]

[package]
name = "injected"
edition = "2024"

[lib]
path = "lib.rs"
crate-type = ["cdylib"]

[dependencies]
sasslens-inject = {{ path = {sources:?} }}

[profile.release]
opt-level = {level}
strip = true

# Thousands of thin wrappers, of which a dozen are used.
[profile.release.package.cudarc]
opt-level = 0
"#
    )
}
