//! Occupancy against NVIDIA's calculator, `cuda_occupancy.h`.

use std::fs::File;

use sasslens::analysis::occupancy::{Chip, Demand};
use sasslens::model::Arch;

#[test]
fn blocks_equal_the_calculators_over_a_grid() {
    let file = File::open(crate::common::testdata("oracles/occupancy.txt.gz")).unwrap();
    let grid = std::io::read_to_string(flate2::read::GzDecoder::new(file)).unwrap();
    let mut compared = 0;
    for line in grid.lines() {
        let numbers: Vec<u32> = line.split(' ').map(|number| number.parse().unwrap()).collect();
        let (&[arch, threads, shared_bytes, barriers], expected) = numbers.split_first_chunk().unwrap();
        for (registers, &blocks) in (1..).zip(expected) {
            let demand = Demand { threads, registers, shared_bytes, barriers: barriers as u8 };
            assert_eq!(
                Chip::of(Arch::sm(arch as u16)).unwrap().fit(demand).0,
                blocks,
                "{:?} with {registers} registers",
                &numbers[..4]
            );
            compared += 1;
        }
    }
    assert_eq!(compared, 795_600);
}

#[test]
fn the_assumed_block_size_is_shown_and_can_be_set() {
    let annotate = |flags: &str| {
        crate::common::ok(&format!("annotate testdata/mesh.cubin -k cell_flux<false> {flags}")).stdout
    };
    assert!(
        annotate("").contains("56% occupancy (next step: 62% at 48)\n  9 blocks of 128 threads (assumed")
    );
    assert!(annotate("--block-size 256").contains(
        "50% occupancy (next step: 62% at 48)\n  4 blocks of 256 threads (as given), limited by registers"
    ));
}
