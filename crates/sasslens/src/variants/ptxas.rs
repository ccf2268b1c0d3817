//! Finds and runs ptxas, and nvlink for separately compiled code.

use std::fs;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use bytes::Bytes;

use super::VariantError;
use super::kernel_ptx::PtxCache;
use crate::model::Arch;
use crate::toolkit;

/// One installed ptxas.
#[derive(Clone, Debug)]
pub struct Ptxas {
    pub path: PathBuf,
    /// Such as `13.0.88`.
    pub version: String,
}

/// The copies of ptxas to choose from. Share one among kernels: it also remembers their modules' PTX.
pub struct Assemblers {
    all: Vec<Ptxas>,
    pub(super) modules: PtxCache,
}

impl Assemblers {
    /// Only the `explicit` one, or else all that are installed. `program` is the user's, whose Python
    /// environment may hold more.
    pub fn find(explicit: Option<&Path>, program: Option<&Path>) -> Result<Self, VariantError> {
        let all = match explicit {
            Some(path) => vec![Ptxas::at(path)?],
            None => toolkit::assemblers(program).iter().filter_map(|path| Ptxas::at(path).ok()).collect(),
        };
        if all.is_empty() {
            return Err(VariantError::NoPtxas);
        }
        Ok(Self { all, modules: PtxCache::default() })
    }

    /// In the order in which they were found.
    pub fn all(&self) -> &[Ptxas] {
        &self.all
    }

    /// Those whose version has most in common with the one that built a cubin come first.
    pub(super) fn closest_to(&self, version: Option<&str>) -> Vec<&Ptxas> {
        let mut all: Vec<&Ptxas> = self.all.iter().collect();
        all.sort_by_key(|ptxas| std::cmp::Reverse(ptxas.parts_shared_with(version.unwrap_or_default())));
        all
    }
}

impl Ptxas {
    fn at(path: &Path) -> Result<Self, VariantError> {
        let output = Command::new(path).arg("--version").stdin(Stdio::null()).output();
        let text = String::from_utf8_lossy(&output.map_err(cannot_run(path))?.stdout).into_owned();
        // "ptxas: NVIDIA (R) Ptx optimizing assembler ... release 13.0, V13.0.88"
        let version = text.lines().find_map(|line| line.rsplit_once(", V"));
        match version {
            Some((_, version)) if text.contains("Ptx optimizing assembler") => {
                Ok(Self { path: path.into(), version: version.trim().into() })
            }
            _ => Err(VariantError::NotPtxas(path.into())),
        }
    }

    /// The number of the CUDA release, such as 13.
    pub(super) fn major(&self) -> u32 {
        self.version.split('.').next().and_then(|major| major.parse().ok()).unwrap_or(0)
    }

    /// How many leading parts its version shares with another: 2 for 13.0.88 and 13.0.
    pub(super) fn parts_shared_with(&self, version: &str) -> usize {
        self.version.split('.').zip(version.split('.')).take_while(|(own, other)| own == other).count()
    }

    pub(super) fn assemble(&self, ptx: &str, options: &[String]) -> Result<Bytes, VariantError> {
        // ptxas wants files. These have no name, so nothing is left behind when the user interrupts.
        let run = || -> io::Result<(Output, Vec<u8>)> {
            let (mut input, mut output) = (tempfile::tempfile()?, tempfile::tempfile()?);
            input.write_all(ptx.as_bytes())?;
            let mut command = Command::new(&self.path);
            command.args(options).args(["/proc/self/fd/0", "-o", "/proc/self/fd/1"]);
            let ended = command.stdin(input).stdout(output.try_clone()?).output()?;
            let mut cubin = Vec::new();
            output.rewind()?;
            output.read_to_end(&mut cubin)?;
            Ok((ended, cubin))
        };
        let (ended, cubin) = run().map_err(cannot_run(&self.path))?;
        self.check("ptxas", &ended)?;
        Ok(cubin.into())
    }

    /// Links with the nvlink of the same toolkit.
    pub(super) fn link(&self, objects: &[Bytes], arch: Arch) -> Result<Bytes, VariantError> {
        let nvlink = self.path.canonicalize().map_err(cannot_run(&self.path))?.with_file_name("nvlink");
        let failed = cannot_run(&nvlink);
        let folder = tempfile::tempdir().map_err(&failed)?;
        let mut command = Command::new(&nvlink);
        command.current_dir(&folder).args(["-arch", &arch.to_string(), "-o", "linked.cubin"]);
        for (position, object) in objects.iter().enumerate() {
            let name = format!("{position}.cubin");
            fs::write(folder.path().join(&name), object).map_err(&failed)?;
            command.arg(name);
        }
        self.check("nvlink", &command.stdin(Stdio::null()).output().map_err(&failed)?)?;
        Ok(fs::read(folder.path().join("linked.cubin")).map_err(&failed)?.into())
    }

    fn check(&self, tool: &str, ended: &Output) -> Result<(), VariantError> {
        if ended.status.success() {
            return Ok(());
        }
        // "ptxas FILE, line 9; error   : Unsupported .version 9.0". The line is one of our rewritten text.
        let stderr = String::from_utf8_lossy(&ended.stderr);
        let mut messages = stderr.lines().filter_map(|line| line.split_once(" : "));
        let error = messages.find(|(level, _)| level.contains("error") || level.contains("fatal"));
        Err(VariantError::Refused {
            tool: format!("{tool} {}", self.version),
            message: error.map_or(ended.status.to_string(), |(_, message)| message.trim().into()),
        })
    }
}

fn cannot_run(program: &Path) -> impl Fn(io::Error) -> VariantError {
    move |cause| VariantError::CannotRun { program: program.into(), cause }
}
