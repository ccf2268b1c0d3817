//! Tells sasslens's build script where this crate is, which differs between a checkout and a registry.

fn main() {
    println!("cargo::metadata=folder={}", std::env::var("CARGO_MANIFEST_DIR").expect("cargo sets it"));
    println!("cargo::rerun-if-changed=build.rs");
}
