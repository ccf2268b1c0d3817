//! The decoder against answers that nvdisasm gave for our own kernels, and against random words.

use std::fs;
use std::path::PathBuf;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use sasslens::model::{Arch, CallTarget, Flow, Instruction, RegisterFile, RegisterSet, Role, SassFunction};
use sasslens::sass::Decoder;
use sasslens::{Filter, Options, Session};

fn testdata(name: &str) -> PathBuf {
    crate::common::testdata(name)
}

fn rows(name: &str) -> Vec<Vec<String>> {
    let text = fs::read_to_string(testdata(name)).unwrap();
    text.lines().skip(1).map(|line| line.split('|').map(str::to_owned).collect()).collect()
}

fn functions(names: &[&str]) -> Vec<SassFunction> {
    let paths: Vec<_> = names.iter().map(|name| testdata(name)).collect();
    Session::open(&paths, Options::default()).unwrap().scan(&Filter::default(), |function| function).unwrap()
}

fn decode(arch: &str, word: u128) -> Instruction {
    Decoder::for_arch(arch.parse().unwrap()).unwrap().decode(word, 0).unwrap()
}

/// Registers as the fixture names them. Of the uniform ones, nvdisasm marks only UR4 to UR62.
fn names(registers: impl Fn(RegisterFile) -> RegisterSet) -> String {
    let marked =
        |file| if file == RegisterFile::Uniform { RegisterSet::range(4, 59) } else { RegisterSet::ALL };
    let of_file = |file: RegisterFile| {
        (registers(file) & marked(file)).iter().map(move |number| format!("{}{number}", file.prefix()))
    };
    RegisterFile::ALL.into_iter().flat_map(of_file).collect::<Vec<_>>().join(" ")
}

#[test]
fn every_shape_of_word_decodes_as_nvdisasm_says() {
    let rows = rows("decoder/words.txt");
    assert!(rows.len() > 1500);
    for row in rows {
        let [arch, offset, word, text, target, writes, reads] = &row[..] else { panic!("{row:?}") };
        let decoder = Decoder::for_arch(arch.parse().unwrap()).unwrap();
        let (word, offset) =
            (u128::from_str_radix(word, 16).unwrap(), u32::from_str_radix(offset, 16).unwrap());
        let instruction = decoder.decode(word, offset).unwrap_or_else(|| panic!("{arch} {text} is unknown"));

        let guard = instruction.guard.map(|guard| format!("{guard} ")).unwrap_or_default();
        let mnemonic = text.strip_prefix(&guard).and_then(|text| text.split([' ', '.']).next());
        assert_eq!(Some(instruction.mnemonic()), mnemonic, "{arch} {text}");
        assert_eq!(&names(|file| instruction.writes(file)), writes, "{arch} {text}");
        assert_eq!(&names(|file| instruction.reads(file)), reads, "{arch} {text}");
        // Texture instructions have another use for these bits.
        if !matches!(instruction.mnemonic(), "TEX" | "TLD" | "TLD4" | "TXD" | "TXQ") {
            assert_eq!(instruction.schedule().reuse_mask() != 0, text.contains(".reuse"), "{arch} {text}");
        }
        if let Flow::Branch { target: ours, .. }
        | Flow::Rendezvous { target: ours }
        | Flow::Call { target: CallTarget::Local(ours), .. } = instruction.flow
        {
            assert_eq!(&format!("{ours:x}"), target, "{arch} {text}");
        }
    }
}

#[test]
fn the_imitated_count_equals_nvdisasms() {
    assert_counts(&["mesh.cubin", "calls.cubin"], "decoder/counts.txt");
}

#[test]
fn the_older_format_is_counted_as_by_nvdisasm_12() {
    assert_counts(&["decoder/sm_70.cubin"], "decoder/sm_70_counts.txt");
}

fn assert_counts(cubins: &[&str], answers: &str) {
    let (functions, rows) = (functions(cubins), rows(answers));
    assert_eq!(rows.len(), functions.len());
    for row in rows {
        let function = functions.iter().find(|function| function.name.symbol == row[0]).unwrap();
        for (index, count) in row[1].split(' ').map(|pair| pair.split_once(':').unwrap()) {
            let ours = function.nvdisasm_counts[index.parse::<usize>().unwrap()];
            assert_eq!(ours.to_string(), count, "instruction {index} of {}", function.label);
        }
    }
}

#[test]
fn a_branch_is_conditional_when_more_than_its_guard_decides() {
    let branches = [
        ("@P0 BRA", 0x0380_0000_0000_0000_0004_0947, false),
        ("@P0 BRA P1", 0x0080_0000_0000_0000_0004_0947, true),
        ("BRA.U", 0x0380_0000_0000_0001_0004_7947, false),
        ("@P0 BRA.U", 0x0380_0000_0000_0001_0004_0947, true),
        ("BRA.DIV UR4", 0x0b80_0000_0000_0002_0404_7947, true),
    ];
    for (text, word, conditional) in branches {
        assert_eq!(decode("sm_90", word).flow, Flow::Branch { target: 0x20, conditional }, "{text}");
    }
}

#[test]
fn architectures_with_another_encoding_have_no_decoder() {
    assert!([61, 71, 130].into_iter().all(|number| Decoder::for_arch(Arch::sm(number)).is_none()));
}

/// Poisoning R42 here changes the kernel's output, though the calling convention lets a callee change it.
#[test]
fn a_value_outside_the_scratch_registers_is_held_across_printf() {
    let functions = functions(&["mesh.cubin"]);
    let kernel = functions.iter().find(|function| function.label == "cell_flux<true>").unwrap();
    let printf = kernel.calls.iter().find(|call| call.callees[0].name.symbol == "vprintf").unwrap();
    assert!(printf.pressure.unwrap().held.contains(42));
    assert!(kernel.liveness.as_ref().unwrap().live[printf.index - 1].contains(42));
}

/// The kernel leaves one batch in flight at each wait, so the second wait after a product is the one for it.
#[test]
fn a_warp_group_product_holds_its_matrix_until_the_wait_for_it() {
    let functions = functions(&["decoder/tensor.cubin"]);
    let kernel = functions.iter().find(|function| function.label == "group_product").unwrap();
    let (code, live) = (&kernel.instructions, &kernel.liveness.as_ref().unwrap().live);
    let products: Vec<_> = (0..code.len()).filter(|&index| code[index].mnemonic() == "HGMMA").collect();
    assert_eq!(products.len(), 6);
    for product in products {
        let matrix = code[product].reads(RegisterFile::General) - code[product].writes(RegisterFile::General);
        let mut waits =
            (product..code.len()).filter(|&index| matches!(code[index].role(), Role::GroupWait { .. }));
        let wait = waits.nth(1).unwrap();
        assert_eq!(matrix.len(), 4);
        assert!((product..=wait).all(|index| (matrix - live[index]).is_empty()));
        assert!(!(matrix - live[wait + 1]).is_empty());
    }
}

proptest! {
    #![proptest_config(Config { cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_word_is_unknown_or_names_only_registers_that_exist(word: u128, offset: u32) {
        for decoder in (70..=121).filter_map(|number| Decoder::for_arch(Arch::sm(number))) {
            for operand in decoder.decode(word, offset).into_iter().flat_map(|instruction| instruction.operands()) {
                let is_predicate = matches!(operand.file, RegisterFile::Predicate | RegisterFile::UniformPredicate);
                let end = u16::from(operand.first) + u16::from(operand.count);
                let file_size = if is_predicate { 7 } else { 255 };
                prop_assert!(operand.count > 0 && end <= file_size);
            }
        }
    }
}
