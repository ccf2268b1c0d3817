//! Builds a driver, a CUPTI and an NVML that need no GPU, and a program that plays scripts against them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::common::{Run, root};

const BUILD: &str = r#"
library() { soname=$1 folder=$2; shift 2; mkdir -p $folder; cc -shared -fPIC -Wl,-soname,$soname "$@" -o $folder/$soname; }
library libcuda.so.1 driver $SOURCES/driver.c -ldl
library libnvidia-ml.so.1 driver $SOURCES/nvml.c
# The toolkit's stub, which answers every call with an error.
echo 'int cuInit() { return 34; } int cuDriverGetVersion() { return 34; }' | library libcuda.so driver -x c -
cupti="-Wl,-Bsymbolic $SOURCES/cupti.c driver/libcuda.so.1 -lpthread"
library libcupti.so.13 toolkit/lib $cupti -DOLDEST_SM=75
library libcupti.so.12 toolkit/lib $cupti -DOLDEST_SM=50
library libcupti.so.13 framework $cupti -DOLDEST_SM=75 -DNEWER_RELEASE
library libframework.so framework $SOURCES/framework.c framework/libcupti.so.13 '-Wl,-rpath,$ORIGIN,-z,now,-z,relro'
cc $SOURCES/program.c driver/libcuda.so.1 -ldl -o program
"#;

/// Holds `program`, and the folders `driver`, `toolkit` and `framework`.
pub fn built() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fake_cuda");
        fs::create_dir_all(&folder).unwrap();
        let mut shell = Command::new("sh");
        shell.args(["-ec", BUILD]).env("SOURCES", root().join("tests/fake_cuda")).current_dir(&folder);
        let ran = Run::of(&mut shell);
        assert_eq!(ran.code, Some(0), "{}", ran.stderr);
        folder
    });
    &FOLDER
}

/// The command, on a machine that has the fake driver and toolkit.
pub fn sasslens() -> Command {
    let mut command = crate::common::command();
    command.env("LD_LIBRARY_PATH", built().join("driver")).env("CUDA_HOME", built().join("toolkit"));
    command
}
