//! Lists the folders in which toolkits, conda and NVIDIA's Python packages put programs and libraries.

use std::path::{Path, PathBuf};
use std::{env, fs};

const ROOT_VARIABLES: [&str; 5] = ["CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "VIRTUAL_ENV", "CONDA_PREFIX"];
/// The folder above the one that such a program is in may be a toolkit or a Python environment.
const TELLING_PROGRAMS: [&str; 2] = ["nvcc", "python3"];

/// Where CUPTI may be for a run of `program`, the likeliest first.
pub fn cupti_folders(program: Option<&Path>) -> Vec<PathBuf> {
    folders(program, &["extras/CUPTI/lib64", "lib64", "lib"], "cuda_cupti", "lib")
}

/// Every nvdisasm that is installed, the one on PATH first. None of them reads every cubin.
pub fn nvdisasms() -> Vec<PathBuf> {
    let installed =
        folders(None, &["bin"], "cuda_nvdisasm", "bin").into_iter().map(|folder| folder.join("nvdisasm"));
    let mut found: Vec<_> =
        on_path(Path::new("nvdisasm")).into_iter().chain(installed).filter(|path| path.is_file()).collect();
    found.dedup();
    found
}

/// Every ptxas that is installed or that Triton brings, the one on PATH first.
pub fn assemblers(program: Option<&Path>) -> Vec<PathBuf> {
    let mut candidates: Vec<PathBuf> = on_path(Path::new("ptxas")).into_iter().collect();
    candidates
        .extend(folders(program, &["bin"], "cuda_nvcc", "bin").iter().map(|folder| folder.join("ptxas")));
    candidates.extend(env::var_os("TRITON_PTXAS_PATH").map(PathBuf::from));
    for packages in roots(program).iter().flat_map(|root| package_folders(root)).chain(python_path()) {
        candidates.extend(entries(packages.join("nvidia"), "cu").map(|package| package.join("bin/ptxas")));
        candidates.extend(entries(packages.join("triton/backends/nvidia/bin"), "ptxas"));
    }
    let mut found = Vec::new();
    for path in candidates.iter().filter_map(|path| path.canonicalize().ok()) {
        if !found.contains(&path) {
            found.push(path);
        }
    }
    found
}

fn python_path() -> Vec<PathBuf> {
    env::var_os("PYTHONPATH").map_or(Vec::new(), |paths| env::split_paths(&paths).collect())
}

/// Where the Pythons under `root` keep their packages.
fn package_folders(root: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    entries(root.join("lib"), "python3")
        .flat_map(|python| ["site-packages", "dist-packages"].map(|folder| python.join(folder)))
}

/// `package` is the Python package's name before CUDA 13, which puts all of them in one folder.
fn folders(program: Option<&Path>, in_toolkit: &[&str], package: &str, in_package: &str) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for root in roots(program) {
        let vendors = package_folders(&root).map(|packages| packages.join("nvidia"));
        let packages =
            vendors.flat_map(|vendor| entries(vendor.clone(), "cu1").chain(entries(vendor, package)));
        let all = in_toolkit
            .iter()
            .map(|folder| root.join(folder))
            .chain(packages.map(|package| package.join(in_package)));
        for folder in all.filter_map(|folder| folder.canonicalize().ok()) {
            if !folders.contains(&folder) {
                folders.push(folder);
            }
        }
    }
    folders
}

fn on_path(program: &Path) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(program)).find(|path| path.is_file())
}

fn roots(program: Option<&Path>) -> Vec<PathBuf> {
    let recorded = program.and_then(|program| on_path(program).or_else(|| std::path::absolute(program).ok()));
    let telling = TELLING_PROGRAMS.iter().filter_map(|name| on_path(Path::new(name)));
    // Under Python the first argument leads into the virtual environment, and the executable out of it.
    let invoked = env::args_os().next().and_then(|path| std::path::absolute(path).ok());
    let programs = recorded.into_iter().chain(telling).chain(invoked).chain(env::current_exe());

    let mut roots: Vec<_> = ROOT_VARIABLES.iter().filter_map(env::var_os).map(PathBuf::from).collect();
    let in_bin = programs.filter(|program| program.parent().is_some_and(|folder| folder.ends_with("bin")));
    roots.extend(in_bin.filter_map(|program| program.ancestors().nth(2).map(Path::to_owned)));
    roots.extend(env::home_dir().map(|home| home.join(".local")));
    roots.extend(["/usr/local/cuda", "/opt/cuda", "/usr/local"].map(PathBuf::from));
    roots
}

fn entries(folder: PathBuf, prefix: &str) -> std::vec::IntoIter<PathBuf> {
    let all = fs::read_dir(folder).into_iter().flatten().flatten();
    let named = all.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()));
    let mut paths: Vec<_> = named.map(|entry| entry.path()).collect();
    paths.sort();
    paths.into_iter()
}
