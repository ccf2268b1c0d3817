//! A project's folder, with its own baseline and configuration.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::common::{Run, command, list, ok, testdata};

pub struct Project(tempfile::TempDir);

impl Project {
    pub fn new() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        fs::create_dir(project.path(".git")).unwrap();
        project
    }

    /// Its file is named `baseline`, and [`Self::check`] uses it.
    pub fn with_baseline(input: &str) -> Self {
        let project = Self::new();
        let run =
            Run::of(command().arg("baseline").arg(testdata(input)).arg("-o").arg(project.path("baseline")));
        assert_eq!(run.code, Some(0), "{}", run.stderr);
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    pub fn configure(&self, text: &str) {
        self.write("sasslens.toml", text);
    }

    pub fn run(&self, line: &str) -> Run {
        Run::of(command().current_dir(&self.0).args(line.split_whitespace()))
    }

    /// Checks a file of the test data.
    pub fn run_check(&self, input: &str, flags: &str) -> Run {
        let baseline = if self.path("baseline").exists() { "--baseline baseline" } else { "" };
        let flags = flags.split_whitespace().chain(baseline.split_whitespace());
        Run::of(command().current_dir(&self.0).arg("check").arg(testdata(input)).args(flags))
    }

    /// The JSON report of a check that must exit with `code`.
    #[track_caller]
    pub fn check(&self, input: &str, flags: &str, code: i32) -> Value {
        let run = self.run_check(input, &format!("{flags} --format json"));
        assert_eq!(run.code, Some(code), "{}{}", run.stdout, run.stderr);
        run.records().pop().unwrap_or_else(|| panic!("no report: {}", run.stderr))
    }
}

/// The JSON of a comparison, with paths from the repository's root.
#[track_caller]
pub fn diff(arguments: &str) -> Value {
    ok(&format!("diff {arguments} --format json")).records().remove(0)
}

/// Stands in for a build whose names would be hard to compile. Each kernel is a name and its registers.
pub fn baseline_of(kernels: &[(impl AsRef<str>, u32)]) -> String {
    let entries = kernels.iter().map(|(name, registers)| {
        format!("kernel sm_90 {}\nregisters {registers}\npeak_live 4\n", name.as_ref())
    });
    format!("sasslens-baseline 1\n{}", entries.collect::<String>())
}

pub fn rules(report: &Value) -> Vec<&str> {
    list(&report["findings"]).iter().map(|finding| finding["rule"].as_str().unwrap()).collect()
}

/// Sorted.
pub fn kernels(finding: &Value) -> Vec<String> {
    let mut names = names(list(&finding["kernels"]).iter().map(|kernel| kernel["name"].as_str().unwrap()));
    names.sort();
    names
}

pub fn names<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    names.into_iter().map(str::to_owned).collect()
}

/// A figure's old and new value.
#[track_caller]
pub fn change(kernel: &Value, measure: &str) -> (Value, Value) {
    let change = list(&kernel["changes"]).iter().find(|change| change["measure"] == measure);
    let change = change.unwrap_or_else(|| panic!("no {measure} in {kernel}"));
    (change["old"].clone(), change["new"].clone())
}
