//! An output never destroys anything, and leaves nothing behind.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::common::{Run, command, testdata};

/// A new folder with copies of these test files.
fn folder_with(files: &[&str]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for file in files.iter().map(|file| testdata(file)) {
        fs::copy(&file, folder.path().join(file.file_name().unwrap())).unwrap();
    }
    folder
}

fn run_in(folder: &TempDir, line: &str) -> Run {
    Run::of(command().current_dir(folder).args(line.split(' ')))
}

#[track_caller]
fn assert_spared(folder: &TempDir, line: &str, file: &str, why: &str) {
    let (file, count) = (folder.path().join(file), fs::read_dir(folder).unwrap().count());
    let before = fs::read(&file).unwrap();
    run_in(folder, line).assert_refused(&[why]);
    assert!(fs::read(&file).unwrap() == before, "{line}");
    assert_eq!(fs::read_dir(folder).unwrap().count(), count, "{line}");
}

#[test]
fn a_forgotten_output_name_does_not_cost_a_capture() {
    let folder = folder_with(&["recordings/mesh.node1.rank0.capture", "recordings/mesh.node1.rank1.capture"]);
    let line = "report -o mesh.node1.rank0.capture mesh.node1.rank1.capture";
    assert_spared(&folder, line, "mesh.node1.rank0.capture", "is a recording");
}

#[test]
fn no_command_replaces_a_source_a_binary_or_an_input_in_a_folder() {
    let folder = folder_with(&["audit/taps8.cubin", "audit/taps8.o", "src/regression.cu"]);
    fs::write(folder.path().join("Core"), "// A header with no extension\n").unwrap();
    fs::write(folder.path().join("k.json"), r#"{"hash": "ab", "num_warps": 4}"#).unwrap();
    symlink("regression.cu", folder.path().join("out.txt")).unwrap();
    let commands = "summary . -o |annotate . -o |calls . -o |explain . -o |inlines . -o |dump . -o |report . -o |\
                    baseline . -o |check . -o |check . --also sarif=|diff taps8.cubin taps8.cubin -o ";
    for command in commands.split('|') {
        for (file, why) in [
            ("regression.cu", "is a source file"),
            ("out.txt", "is a source file"),
            ("Core", "is a source file"),
            ("k.json", "Triton"),
            ("taps8.o", "is a binary file"),
        ] {
            assert_spared(&folder, &format!("{command}{file}"), file, why);
        }
    }
}

#[test]
fn a_baseline_or_a_profile_is_replaced_only_by_another() {
    let folder = folder_with(&["mesh.cubin"]);
    for (writer, why) in [("baseline", "is a baseline"), ("inlines --format pprof", "is a compressed file")] {
        for _ in 0..2 {
            assert_eq!(run_in(&folder, &format!("{writer} mesh.cubin -o kept")).code, Some(0));
        }
        assert_spared(&folder, "summary mesh.cubin -o kept", "kept", why);
        fs::remove_file(folder.path().join("kept")).unwrap();
    }
}

#[test]
fn a_read_only_file_stays_and_any_other_keeps_its_mode() {
    let folder = folder_with(&["mesh.cubin"]);
    let file = folder.path().join("out.txt");
    fs::write(&file, "old").unwrap();
    for mode in [0o666, 0o600, 0o775] {
        fs::set_permissions(&file, Permissions::from_mode(mode)).unwrap();
        assert_eq!(run_in(&folder, "summary mesh.cubin -o out.txt").code, Some(0));
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, mode);
    }
    fs::set_permissions(&file, Permissions::from_mode(0o444)).unwrap();
    assert_spared(&folder, "calls mesh.cubin -o out.txt", "out.txt", "is read-only");
}

#[test]
fn a_link_stays_a_link_even_if_its_target_is_new() {
    let folder = folder_with(&["mesh.cubin"]);
    symlink("target.txt", folder.path().join("link.txt")).unwrap();
    assert_eq!(run_in(&folder, "summary mesh.cubin -o link.txt").code, Some(0));
    assert!(folder.path().join("link.txt").is_symlink());
    assert!(fs::read_to_string(folder.path().join("target.txt")).unwrap().contains("cell_flux"));
}

#[test]
fn two_outputs_cannot_share_a_file() {
    let folder = folder_with(&["mesh.cubin"]);
    run_in(&folder, "check mesh.cubin -o out --also sarif=./out").assert_refused(&["two outputs"]);
}

#[test]
fn dev_stdout_adds_to_a_redirected_log() {
    let folder = folder_with(&["audit/taps8.cubin"]);
    let path = folder.path().join("log");
    for stream in ["/dev/stdout", "/dev/fd/1", "/dev/stderr"] {
        let mut log = File::create(&path).unwrap();
        writeln!(log, "before").unwrap();
        let mut check = command();
        check.current_dir(&folder).args(["check", "taps8.cubin", "--also", &format!("junit={stream}")]);
        check.stdout(log.try_clone().unwrap()).stderr(log.try_clone().unwrap()).status().unwrap();
        writeln!(log, "after").unwrap();
        let log = fs::read_to_string(&path).unwrap();
        let places = ["before", "<?xml", "</testsuites>", "passed", "after"].map(|text| log.find(text));
        assert!(places[0] == Some(0) && places.is_sorted(), "{stream}: {log}");
    }
}

/// Starts a dump into `folder`, and stops it while its temporary file exists. `None` if it was too quick for that.
fn stopped_while_writing(folder: &Path, shell_prelude: &str) -> Option<Child> {
    let script = format!("{shell_prelude} exec \"$0\" dump \"$1\" -j 1 -o out.json");
    let mut child = Command::new("sh")
        .args(["-c", &script, env!("CARGO_BIN_EXE_sasslens")])
        .arg(testdata("causes.cubin"))
        .current_dir(folder)
        .spawn()
        .unwrap();
    let is_writing = || fs::read_dir(folder).unwrap().count() > 1;
    while child.try_wait().unwrap().is_none() {
        if is_writing() {
            kill_process(Pid::from_child(&child), Signal::STOP).unwrap();
            if is_writing() {
                return Some(child);
            }
            kill_process(Pid::from_child(&child), Signal::CONT).unwrap();
        }
    }
    None
}

/// The signal that ended a dump which was sent `signal`, and whether the old output is still there.
fn interrupt(signal: Signal, shell_prelude: &str) -> (Option<i32>, bool) {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out.json");
    let attempt = |_| {
        fs::write(&output, "old").unwrap();
        stopped_while_writing(folder.path(), shell_prelude)
    };
    let mut child = (0..20).find_map(attempt).expect("a dump is caught while it writes");
    for signal in [signal, Signal::CONT] {
        kill_process(Pid::from_child(&child), signal).unwrap();
    }
    let status = child.wait().unwrap();
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "a temporary file was left");
    (status.signal(), fs::read_to_string(&output).unwrap() == "old")
}

#[test]
fn a_signal_leaves_the_old_output_and_no_temporary_file() {
    // On a busy machine the dump may be complete before the signal is acted on.
    assert!((0..20).any(|_| interrupt(Signal::TERM, "") == (Some(Signal::TERM.as_raw()), true)));
    // A test that runs as a background job inherits an ignored Ctrl-C, so only the folder is checked.
    interrupt(Signal::INT, "");
    assert_eq!(interrupt(Signal::HUP, "trap '' HUP;"), (None, false), "nohup");
}
