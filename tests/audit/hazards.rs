//! Kernels that cannot launch, link or run, or that ptxas has slowed. nvlink, `ptxas -v` and a GPU say which those are.

use serde_json::{Value, json};

use crate::auditing::*;
use crate::common::{list, testdata};

#[track_caller]
fn findings<'a>(report: &'a Value, rule: &str) -> Vec<&'a Value> {
    list(&report["findings"]).iter().filter(|finding| finding["rule"] == rule).collect()
}

fn detail(finding: &Value) -> &str {
    finding["kernels"][0]["detail"].as_str().unwrap()
}

/// 88 registers take 2,816 for a warp, so 5 warps fit in each quarter of the register file.
#[test]
fn a_kernel_that_cannot_launch_fails_with_the_largest_block_that_can() {
    let project = Project::new();
    let report = project.check("audit/launch_fail.cubin", "--block-size 1024", 1);
    let finding = findings(&report, "cannot-launch")[0];
    assert_eq!(finding["cause"]["name"], "mix");
    assert!(detail(finding).ends_with("at most 640 threads can launch"));
    project.check("audit/launch_fail.cubin", "--block-size 640", 0);
    project.check("audit/launch_fail.cubin", "", 0);

    let project = Project::with_baseline("audit/launch_fail.cubin");
    project.configure("[[budget]]\nblock_size = 672");
    assert_eq!(
        rules(&project.check("audit/launch_fail.cubin", "", 1)),
        ["cannot-launch"],
        "no baseline excuses it"
    );
}

#[test]
fn a_block_above_the_launch_bounds_cannot_launch_if_it_is_stated_for_that_kernel() {
    let project = Project::new();
    project.configure("[[budget]]\nblock_size = 512");
    project.check("audit/bounds2.cubin", "", 0);
    project.configure("[[budget]]\nkernel = 'relax'\nblock_size = 512");
    let report = project.check("audit/bounds2.cubin", "", 1);
    assert!(detail(findings(&report, "cannot-launch")[0]).ends_with("at most 256 can launch"));
}

/// sm_90 has 228 KiB, of which the system takes 1 KiB for each block. The kernel has 1 KiB of its own.
#[test]
fn dynamic_shared_memory_counts_towards_occupancy_and_the_launch() {
    let project = Project::new();
    project.configure("[[budget]]\nblock_size = 256\ndynamic_shared_bytes = 100_000\noccupancy = 50");
    let report = project.check("audit/smem256.cubin", "", 1);
    assert_eq!(change(&report["findings"][0]["kernels"][0], "occupancy").1, 25);
    project.configure("[[budget]]\nblock_size = 256\noccupancy = 50");
    project.check("audit/smem256.cubin", "", 0);
    project.check("audit/smem256.cubin", "--dynamic-shared 100000", 1);
    project.configure("[[budget]]\ndynamic_shared_bytes = 231_424");
    project.check("audit/smem256.cubin", "", 0);
    project.configure("[[budget]]\ndynamic_shared_bytes = 231_425");
    let report = project.check("audit/smem256.cubin", "", 1);
    assert_eq!(findings(&report, "cannot-launch")[0]["cause"]["kind"], "shared_memory");
}

#[test]
fn a_callee_above_its_callers_cap_cannot_link() {
    let project = Project::new();
    let callee = testdata("audit/link_callee.cubin").display().to_string();
    for (caller, kernel) in [("link_caller", "push"), ("link_chain", "indirect")] {
        let report = project.check(&format!("audit/{caller}.cubin"), &callee, 1);
        let found = findings(&report, "cannot-link");
        assert_eq!((found.len(), kernels(found[0])), (1, names([kernel])));
        assert!(detail(found[0]).contains("capped at 64") && detail(found[0]).contains("track with 253"));
    }
    project.check("audit/link_caller.cubin", "", 0);
}

#[test]
fn a_filter_for_the_caller_does_not_hide_its_callee() {
    let flags = format!("{} -k push", testdata("audit/link_callee.cubin").display());
    let report = Project::new().check("audit/link_caller.cubin", &flags, 1);
    assert_eq!((rules(&report)[0], list(&report["kernels"]).len()), ("cannot-link", 1));
}

#[test]
fn a_printf_must_fit_its_setmaxnreg_limit_however_deep_it_is() {
    for project in [Project::new(), Project::with_baseline("audit/roles.fatbin")] {
        let report = project.check("audit/roles_log.fatbin", "", 1);
        let finding = findings(&report, "region-limit")[0];
        assert_eq!((&finding["cause"]["code"], &finding["place"]["line"]), (&json!("printf"), &json!(16)));
    }
    let report = Project::new().check("audit/hazards.cubin", "", 1);
    assert_eq!(kernels(findings(&report, "region-limit")[0]), ["logs<24>"]);
}

#[test]
fn serialised_wgmma_fails_unless_the_source_or_the_baseline_has_it_so() {
    Project::new().check("audit/wgmma.cubin", "", 0);
    Project::new().check("audit/hazards.cubin", "-k one_by_one", 0);
    Project::with_baseline("audit/wgmma_touch.cubin").check("audit/wgmma_touch.cubin", "", 0);
    for project in [Project::new(), Project::with_baseline("audit/wgmma.cubin")] {
        let report = project.check("audit/wgmma_touch.cubin", "", 1);
        assert!(detail(findings(&report, "serialised-wgmma")[0]).contains("25 waits for 25"));
        let report = project.check("audit/wgmma_log.cubin", "", 1);
        assert_eq!(findings(&report, "serialised-wgmma")[0]["cause"]["name"], "printf");
    }
}

#[test]
fn a_lost_setmaxnreg_fails() {
    for project in [Project::new(), Project::with_baseline("audit/wgmma.cubin")] {
        assert_eq!(rules(&project.check("audit/wgmma_rdc.cubin", "", 1)), ["lost-setmaxnreg"]);
    }
    Project::with_baseline("audit/wgmma_rdc.cubin").check("audit/wgmma_rdc.cubin", "", 0);

    let released = Project::new();
    released.write("baseline", include_str!("../../testdata/audit/v1_roles.baseline"));
    released.check("audit/roles.fatbin", "-D warnings", 0);
    for project in [released, Project::with_baseline("audit/roles.fatbin")] {
        assert_eq!(rules(&project.check("audit/roles_off.fatbin", "", 1)), ["lost-setmaxnreg", "spills"]);
    }
}

#[test]
fn no_hazard_is_better_or_the_same() {
    for edit in ["log", "touch", "rdc"] {
        let diff = diff(&format!("testdata/audit/wgmma.cubin testdata/audit/wgmma_{edit}.cubin"));
        assert_eq!((list(&diff["worse"]).len(), list(&diff["better"]).len()), (1, 0), "{edit}");
        assert!(diff["worse"][0]["kernels"][0]["detail"].is_string());
    }
    let still_serialised = diff("testdata/audit/wgmma_log.cubin testdata/audit/wgmma_touch.cubin");
    assert_eq!(list(&still_serialised["better"]).len(), 0);
    let fixed = diff("testdata/audit/wgmma_touch.cubin testdata/audit/wgmma.cubin");
    assert_eq!(list(&fixed["better"]).len(), 1);
}
