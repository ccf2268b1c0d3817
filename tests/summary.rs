//! The summary of a large library, and the profiles that other tools read.

use std::process::Command;

use crate::common::{Run, number, ok};

/// 513 instances of one template, and four other kernels.
const LIBRARY: &str = "testdata/audit/many.fatbin testdata/mesh.cubin";

#[test]
fn a_long_summary_opens_on_its_totals_and_has_a_row_for_each_template() {
    let rows = ok(&format!("summary {LIBRARY} --format json")).records();
    let grouped = ok(&format!("summary {LIBRARY}"));
    assert!(grouped.stdout.starts_with(&format!("{} kernels: ", rows.len())), "{}", grouped.stdout);
    assert!(grouped.stdout.lines().count() < 15);

    let flux = rows.iter().filter(|row| row["name"].as_str().unwrap().starts_with("cell_flux"));
    let registers: Vec<u64> = flux.map(|row| number(&row["registers"])).collect();
    assert_eq!(registers, [56, 56], "as ptxas -v says");
    let cells: Vec<&str> = grouped.line_with("cell_flux").split_whitespace().collect();
    assert_eq!(cells[..3], ["2", "sm_90", "56"]);

    assert_eq!(ok(&format!("summary {LIBRARY} --all")).stdout.matches("sm_").count(), rows.len());
}

#[test]
fn the_top_rows_are_the_first_of_all_rows() {
    let all = ok(&format!("summary {LIBRARY} --sort name --format csv")).stdout;
    let top = ok(&format!("summary {LIBRARY} --sort name --top 7 --format csv")).stdout;
    assert_eq!(Vec::from_iter(top.lines()), Vec::from_iter(all.lines().take(1 + 7)));
}

#[test]
#[ignore = "needs Go's pprof, as `go tool pprof`"]
fn pprof_reads_the_samples_of_each_kernel() {
    let (capture, file) = ("testdata/recordings/mesh.capture", tempfile::NamedTempFile::new().unwrap());
    ok(&format!("inlines {capture} --format pprof -o {}", file.path().display()));
    let top = Run::of(Command::new("go").args(["tool", "pprof", "-top", "-nodefraction=0"]).arg(file.path()));
    assert_eq!(top.code, Some(0), "{}", top.stderr);
    for kernel in ["spec_base", "spec_opt"] {
        let row = ok(&format!("summary {capture} --format json")).record(kernel);
        let cumulative = top.line_with(kernel).split_whitespace().nth(3).unwrap();
        assert_eq!(cumulative, row["recorded"]["samples"].to_string());
    }
}
