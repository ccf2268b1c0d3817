//! Builds program.cpp and its kernels, and runs them on the fake driver or on a GPU.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::common::{self, Run, list, root};
use crate::fake_cuda;

const BUILD: &str = r#"
compile="c++ -std=c++17 -O1 -pthread -I$(dirname "$(readlink -f "$(command -v nvcc)")")/../include"
mkdir -p driver
$compile -shared -fPIC -Wl,-soname,libcuda.so.1,-Bsymbolic-functions $SOURCES/driver.cpp -ldl -o driver/libcuda.so.1
$compile $SOURCES/program.cpp driver/libcuda.so.1 -o program
cubin() { name=$1; shift; nvcc -arch=sm_90 -cubin "$@" $SOURCES/kernels.cu -o $name.cubin; }
cubin kernels -lineinfo
cubin without_ptx
cubin capped -lineinfo -maxrregcount 24
cubin approximate -lineinfo -fmad=false
for flaw in FAULT HANG WRONG HEAP; do cubin $flaw -lineinfo -D$flaw; done
nvcc -arch=sm_90 -cubin -lineinfo -rdc=true $SOURCES/kernels.cu -o unlinked.cubin
nvlink -arch=sm_90 unlinked.cubin -o linked.cubin
"#;

/// What program.cpp exits with.
pub const EXIT_CODE: i32 = 7;

/// Holds `program` and the cubins.
pub fn built() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("tune");
        fs::create_dir_all(&folder).unwrap();
        let mut shell = Command::new("sh");
        let ran = Run::of(
            shell.args(["-ec", BUILD]).env("SOURCES", root().join("tests/tune")).current_dir(&folder),
        );
        assert_eq!(ran.code, Some(0), "{}", ran.stderr);
        folder
    });
    &FOLDER
}

#[derive(Clone, Copy, PartialEq)]
pub enum Machine {
    Fake,
    Gpu,
}

/// A run of `tune` that saved its results.
pub struct Tuned {
    pub run: Run,
    pub kernels: Vec<Value>,
}

impl Machine {
    fn set_up(self, mut command: Command) -> Command {
        command.current_dir(built());
        // The toolkit, the driver and Python are found through the environment.
        command.envs(std::env::vars_os().filter(|(name, _)| name != "COLUMNS"));
        if self == Self::Fake {
            command
                .env("LD_LIBRARY_PATH", built().join("driver"))
                .env("CUDA_HOME", fake_cuda::built().join("toolkit"));
        }
        command
    }

    /// The command with these arguments, which have no spaces.
    pub fn sasslens(self, arguments: &str) -> Command {
        let mut command = self.set_up(common::command());
        command.args(arguments.split_whitespace());
        command
    }

    /// Tunes program.cpp with the arguments in `case`.
    pub fn tune(self, options: &str, case: &str) -> Tuned {
        self.tune_command(options, &["./program"].into_iter().chain(case.split(' ')).collect::<Vec<_>>())
    }

    pub fn tune_command(self, options: &str, program: &[&str]) -> Tuned {
        let folder = tempfile::tempdir().unwrap();
        let saved = folder.path().join("results.json");
        let mut command = self.sasslens(&format!("tune {options} -o"));
        let run = Run::of(command.arg(&saved).arg("--").args(program));
        let lines = fs::read_to_string(saved).unwrap_or_else(|_| panic!("no results: {}", run.stderr));
        println!("{}{}", run.stderr, run.stdout);
        Tuned { run, kernels: lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect() }
    }

    /// Tunes a case, and checks that the program's output and exit code are those of a plain run.
    pub fn tune_unharmed(self, options: &str, case: &str) -> Value {
        let plain = Run::of(self.set_up(Command::new(built().join("program"))).args(case.split(' ')));
        assert_eq!(plain.code, Some(EXIT_CODE), "{}", plain.stderr);
        let mut tuned = self.tune(&format!("--format json {options}"), case);
        assert_eq!((tuned.run.code, &tuned.run.stdout), (plain.code, &plain.stdout), "{}", tuned.run.stderr);
        assert_eq!(tuned.kernels.len(), 1);
        tuned.kernels.remove(0)
    }
}

/// The variant with exactly these changes.
pub fn variant<'a>(kernel: &'a Value, changes: &[&str]) -> &'a Value {
    let found = list(&kernel["variants"]).iter().find(|variant| list(&variant["changes"]) == changes);
    found.unwrap_or_else(|| panic!("no variant {changes:?} in {kernel}"))
}
