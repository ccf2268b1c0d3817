//! Runs the built command as a user would, from the repository's root.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate is in crates/")
}

pub fn testdata(name: &str) -> PathBuf {
    root().join("testdata").join(name)
}

/// The command, with nothing in its environment that changes its output.
pub fn command() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sasslens"));
    command.current_dir(root()).env_clear();
    command
}

pub fn sasslens(args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Run {
    Run::of(command().args(args))
}

/// Runs a command line whose arguments hold no spaces, and expects success.
#[track_caller]
pub fn ok(line: &str) -> Run {
    let run = sasslens(line.split_whitespace());
    assert_eq!(run.code, Some(0), "sasslens {line}\n{}", run.stderr);
    run
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().expect("the command starts");
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// The records of JSON Lines output.
    pub fn records(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).expect("each line is JSON")).collect()
    }

    /// The only record with this name.
    #[track_caller]
    pub fn record(&self, name: &str) -> Value {
        let mut named: Vec<Value> =
            self.records().into_iter().filter(|record| record["name"] == name).collect();
        assert_eq!(named.len(), 1, "records named {name}");
        named.remove(0)
    }

    /// The first line of stdout that contains `text`.
    #[track_caller]
    pub fn line_with(&self, text: &str) -> &str {
        let line = self.stdout.lines().find(|line| line.contains(text));
        line.unwrap_or_else(|| panic!("no line has `{text}` in:\n{}", self.stdout))
    }

    #[track_caller]
    pub fn assert_refused(&self, parts: &[&str]) {
        assert_eq!(self.code, Some(2), "{}{}", self.stdout, self.stderr);
        parts.iter().for_each(|part| assert!(self.stderr.contains(part), "no `{part}` in: {}", self.stderr));
    }
}

/// The elements of a JSON array.
#[track_caller]
pub fn list(value: &Value) -> &[Value] {
    value.as_array().expect("an array")
}

#[track_caller]
pub fn number(value: &Value) -> u64 {
    value.as_u64().expect("a number")
}
