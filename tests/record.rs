//! What `sasslens record` and `sasslens doctor` do around the program, which needs no GPU.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::common::Run;

/// Loads the injected library as the CUDA driver does.
const DRIVER: &str = r#"
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  void* library = dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW);
  printf("%d\n", ((int (*)(void))dlsym(library, "InitializeInjection"))());
}
"#;

fn sasslens(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = crate::common::command();
    command.args(arguments).current_dir(folder).env("CUDA_VISIBLE_DEVICES", "").env("PATH", "/usr/bin:/bin");
    command
}

fn record_script(folder: &Path, script: &str) -> Command {
    sasslens(folder, &["record", "-o", "run.capture", "--", "sh", "-c", script])
}

fn folder() -> TempDir {
    tempfile::Builder::new().permissions(Permissions::from_mode(0o755)).tempdir().unwrap()
}

#[test]
fn output_and_exit_code_pass_through() {
    let folder = folder();
    let ran = Run::of(&mut record_script(folder.path(), "echo out; echo err >&2; exit 7"));
    assert_eq!((ran.code, &*ran.stdout), (Some(7), "out\n"));
    assert!(ran.stderr.starts_with("err\n") && ran.stderr.contains("nothing was recorded"), "{}", ran.stderr);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    assert_eq!(Run::of(&mut record_script(folder.path(), "kill -KILL $$")).code, Some(137));
}

#[test]
fn a_signal_to_sasslens_reaches_the_program() {
    let folder = folder();
    let script = "trap 'exit 9' TERM; sleep 1; echo ready; for i in $(seq 300); do sleep 0.1; done";
    let mut child =
        record_script(folder.path(), script).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(9));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn the_library_lies_where_no_other_user_can_replace_it() {
    let (output, home) = (folder(), folder());
    let place = || {
        let script = "stat -c '%a %n' $(dirname $CUDA_INJECTION64_PATH)";
        Run::of(record_script(output.path(), script).env("HOME", home.path())).stdout
    };
    let private_in =
        |folder: &TempDir| format!("700 {}/.sasslens-", folder.path().canonicalize().unwrap().display());
    assert!(place().starts_with(&private_in(&output)));
    fs::set_permissions(&output, Permissions::from_mode(0o777)).unwrap();
    assert!(place().starts_with(&private_in(&home)));
}

#[test]
fn a_program_runs_on_when_cupti_cannot_be_used() {
    let folder = folder();
    fs::write(folder.path().join("driver.c"), DRIVER).unwrap();
    assert_eq!(Run::of(Command::new("cc").args(["driver.c", "-ldl"]).current_dir(&folder)).code, Some(0));
    let ran = Run::of(&mut sasslens(folder.path(), &["record", "--cupti", "driver.c", "./a.out"]));
    assert_eq!((ran.code, &*ran.stdout, ran.stderr.lines().count()), (Some(0), "1\n", 1));
    assert!(ran.stderr.contains("name CUPTI 12.4 or later") && ran.stderr.contains("runs on unrecorded"));
}

#[test]
fn bad_requests_are_refused_before_the_program_runs() {
    let folder = folder();
    fs::write(folder.path().join("notes.txt"), "precious").unwrap();
    for (option, value, cause) in [
        ("-o", "notes.txt", "is no capture"),
        ("-o", ".", "is no capture"),
        ("-o", "missing/run.capture", "cannot write"),
        ("-o", "missing/", "cannot write"),
        ("--period", "1000", "power of two"),
        ("--cupti", "missing.so", "missing.so"),
    ] {
        let ran = Run::of(&mut sasslens(folder.path(), &["record", option, value, "echo", "ran"]));
        assert!(
            ran.code == Some(2) && ran.stdout.is_empty() && ran.stderr.contains(cause),
            "{value}: {}",
            ran.stderr
        );
    }
    assert_eq!(fs::read(folder.path().join("notes.txt")).unwrap(), b"precious");
    let ran = Run::of(&mut sasslens(folder.path(), &["record", "./missing"]));
    assert!(ran.code == Some(2) && ran.stderr.contains("cannot run ./missing"));
}

#[test]
fn an_earlier_capture_is_kept_and_not_passed_off_as_new() {
    let (folder, earlier) = (folder(), include_bytes!("../testdata/recordings/mesh.capture"));
    fs::write(folder.path().join("run.capture"), earlier).unwrap();
    assert!(
        Run::of(&mut record_script(folder.path(), "true"))
            .stderr
            .contains("run.capture is from an earlier run")
    );
    assert_eq!(fs::read(folder.path().join("run.capture")).unwrap(), earlier);
}

/// The program stands in for the injected library: it claims a name, and writes a capture there.
#[test]
fn sources_are_added_unless_declined() {
    let folder = folder();
    let bare = crate::common::testdata("recordings/mesh.node1.rank0.capture");
    let (source, secret) = (folder.path().join("mesh.cu"), folder.path().join("geom.cuh"));
    fs::write(&source, "// code").unwrap();
    fs::write(folder.path().join("secret.pem"), "key").unwrap();
    std::os::unix::fs::symlink("secret.pem", secret).unwrap();

    // Moves the line table's folder to one of the same length, which leads to ours.
    let (old, new) = (b"/tmp/sasslens-testdata", b"/proc/self/cwd/./././/");
    let mut cubin = sasslens::capture::read(&fs::read(bare).unwrap()).unwrap().cubins.pop_first().unwrap().1;
    while let Some(at) = memchr::memmem::find(&cubin, old) {
        cubin[at..at + old.len()].copy_from_slice(new);
    }
    let frame = sasslens_capture::frames::encode([sasslens_capture::records::Entry::Cubin(cubin)]);
    fs::write(folder.path().join("made"), [sasslens_capture::frames::header(), frame].concat()).unwrap();

    let sources_with = |options: &[&str]| {
        let script =
            "touch $(dirname $CUDA_INJECTION64_PATH)/claims/sasslens.capture; cp made sasslens.capture";
        Run::of(&mut sasslens(folder.path(), &[&["record"], options, &["sh", "-c", script]].concat()));
        let recording =
            sasslens::capture::read(&fs::read(folder.path().join("sasslens.capture")).unwrap()).unwrap();
        recording.sources.into_values().collect::<Vec<_>>()
    };
    assert_eq!(sources_with(&[]), [b"// code"]);
    assert!(sources_with(&["--no-sources"]).is_empty());
}

#[test]
fn doctor_says_what_is_missing_for_what() {
    let folder = folder();
    fs::write(folder.path().join("empty.so"), "").unwrap();
    let ran =
        Run::of(&mut sasslens(folder.path(), &["doctor", "--cupti", "empty.so", "--ptxas", "empty.so"]));
    assert_eq!(ran.code, Some(0));
    for finding in [
        "CUPTI      cannot use",
        "analysis   ready",
        "recording  not ready",
        "what-if    not ready",
        "tune       not ready",
    ] {
        assert!(ran.stdout.contains(finding), "{}", ran.stdout);
    }
}
