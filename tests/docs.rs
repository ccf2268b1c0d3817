//! Runs the `sasslens` commands that the manual shows, and compares the output that it shows.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::common::{Run, root, testdata};

/// The files that examples name, and the test data that stands in for each.
const STAND_INS: [(&str, &str); 7] = [
    ("app", "mesh.cubin"),
    ("libsolver.so", "mesh.cubin"),
    ("build/app", "mesh.cubin"),
    ("run.capture", "recordings/mesh.capture"),
    ("run.node1.rank0.capture", "recordings/mesh.node1.rank0.capture"),
    ("run.node1.rank1.capture", "recordings/mesh.node1.rank1.capture"),
    ("run.ncu-rep", "recordings/mesh.ncu-repz"),
];

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain([root().join("README.md")])
        .collect()
}

/// The fenced blocks of one language.
fn blocks<'a>(text: &'a str, language: &str) -> Vec<&'a str> {
    text.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .collect()
}

fn scratch() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, file) in STAND_INS {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::copy(testdata(file), path).unwrap();
    }
    assert!(Command::new("cp").arg("-R").arg(testdata("")).arg(folder.path()).status().unwrap().success());
    folder
}

fn run_in(folder: &Path, line: &str) -> Run {
    let binaries = Path::new(env!("CARGO_BIN_EXE_sasslens")).parent().unwrap();
    let mut shell = Command::new("sh");
    shell.env_clear().env("PATH", format!("{}:/usr/bin:/bin", binaries.display())).env("HOME", folder);
    Run::of(shell.current_dir(folder).args(["-c", line]))
}

#[test]
fn commands_run() {
    let mut count = 0;
    for page in pages() {
        let text = fs::read_to_string(&page)
            .unwrap()
            .replace("cargo run --release -- ", "sasslens ")
            .replace("\\\n", "");
        let folder = scratch();
        for line in blocks(&text, "sh")
            .iter()
            .flat_map(|block| block.lines())
            .filter(|line| line.starts_with("sasslens "))
        {
            // There is no GPU here, so a recorded program is one that launches nothing.
            let run = match line.split_once(" -- ") {
                Some((recorder, _)) => run_in(scratch().path(), &format!("{recorder} -- true")),
                None => run_in(folder.path(), line),
            };
            let may_fail_an_audit = line.starts_with("sasslens check") || line.starts_with("sasslens diff");
            assert!(
                run.code == Some(0) || may_fail_an_audit && run.code == Some(1),
                "{}: {line}\n{}",
                page.display(),
                run.stderr
            );
            count += 1;
        }
    }
    assert!(count > 10);
}

/// A line of `...` stands for any number of lines.
#[test]
fn output_is_as_shown() {
    let mut count = 0;
    for page in pages() {
        let (text, folder) = (fs::read_to_string(&page).unwrap(), scratch());
        for example in blocks(&text, "console").iter().flat_map(|block| {
            format!("\n{block}").split("\n$ ").skip(1).map(str::to_owned).collect::<Vec<_>>()
        }) {
            let (line, shown) = example.split_once('\n').unwrap_or((&example, ""));
            let printed = run_in(folder.path(), &format!("{line} 2>&1")).stdout;
            let lines = shown
                .lines()
                .map(|line| if line == "..." { "(?:.*\n)*".into() } else { regex::escape(line) + "\n" });
            let pattern = regex::Regex::new(&format!("^{}$", lines.collect::<String>())).unwrap();
            assert!(pattern.is_match(&printed), "{}: {line} prints\n{printed}", page.display());
            count += 1;
        }
    }
    assert!(count > 3);
}

#[test]
fn links_lead_somewhere() {
    let link = regex::Regex::new(r"\]\(([^):#]+)[#)]").unwrap();
    for page in pages().into_iter().chain([root().join("ARCHITECTURE.md")]) {
        for found in link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            assert!(page.parent().unwrap().join(&found[1]).exists(), "{}: {}", page.display(), &found[1]);
        }
    }
}
