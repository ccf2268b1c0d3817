//! The text of instructions: nvdisasm's where one is installed, else our own mnemonic and registers.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::{Command, Stdio};

use crate::cubin::Cubin;
use crate::model::{CallTarget, Direction, Flow, Function, Instruction};
use crate::toolkit;

/// By default, our own text.
#[derive(Default)]
pub struct Disassembly {
    by_offset: BTreeMap<u32, String>,
}

impl Disassembly {
    /// `None` if no nvdisasm is installed that reads this function.
    pub fn by_nvdisasm(function: &Function) -> Option<Self> {
        let programs = Some(toolkit::nvdisasms()).filter(|programs| !programs.is_empty())?;
        let cubin = Cubin::parse(&function.module.bytes).ok()?;
        let section = cubin.sections.iter().find(|section| section.symbol == function.name.symbol)?;
        let mut file = tempfile::NamedTempFile::new().ok()?;
        file.write_all(&function.module.bytes).ok()?;
        programs.iter().find_map(|program| {
            let mut command = Command::new(program);
            command
                .args(["--print-code", "--cuda-function-index", &section.symbol_index.to_string()])
                .arg(file.path());
            let output = command.stdin(Stdio::null()).output().ok()?;
            Some(Self::parse(&String::from_utf8_lossy(&output.stdout), section.symbol))
                .filter(|text| !text.by_offset.is_empty())
        })
    }

    fn parse(listing: &str, symbol: &str) -> Self {
        let is_heading = |line: &str| line.split_whitespace().next() == Some(".section");
        let heading = format!(".text.{symbol},");
        let lines = listing.lines().skip_while(|line| !(is_heading(line) && line.contains(&heading))).skip(1);
        let instruction = |line: &str| {
            let (offset, text) = line.trim_start().strip_prefix("/*")?.split_once("*/")?;
            let words: Vec<&str> =
                text.split("(*").next()?.trim_end_matches([';', ' ']).split_whitespace().collect();
            Some((u32::from_str_radix(offset, 16).ok()?, words.join(" ")))
        };
        Self { by_offset: lines.take_while(|line| !is_heading(line)).filter_map(instruction).collect() }
    }

    pub fn text(&self, function: &Function, index: usize) -> String {
        let instruction = &function.instructions[index];
        // nvdisasm's labels mean nothing in a listing that is ordered by source line.
        match (self.by_offset.get(&function.offset(index)), destination(function, index)) {
            (Some(text), Some(target)) if text.contains("`(") => {
                format!("{}{target}", text.split("`(").next().unwrap_or(text))
            }
            (Some(text), _) => text.split(" `(").next().unwrap_or(text).to_owned(),
            (None, target) => own_text(instruction, target),
        }
    }
}

fn destination(function: &Function, index: usize) -> Option<String> {
    match (function.call_at(index), function.instructions[index].flow) {
        (Some(call), _) => crate::wording::callees(&function.calls[call]),
        (
            _,
            Flow::Branch { target, .. }
            | Flow::Rendezvous { target }
            | Flow::Call { target: CallTarget::Local(target), .. },
        ) => Some(format!("{target:#06x}")),
        _ => None,
    }
}

/// Such as `@P0 DFMA R4-R5 <- R6-R7, R8-R9`.
fn own_text(instruction: &Instruction, target: Option<String>) -> String {
    if instruction.is_unknown() {
        return "(not decoded)".into();
    }
    let operands = |access| {
        let operands = instruction.operands.iter().filter(|operand| operand.access == access);
        operands.map(ToString::to_string).collect::<Vec<_>>().join(", ")
    };
    let (written, read) = (operands(Direction::Write), operands(Direction::Read));
    let arrow = if written.is_empty() || read.is_empty() { "" } else { "<-" };
    let guard = instruction.guard.map(|guard| guard.to_string()).unwrap_or_default();
    let parts = [&*guard, instruction.mnemonic, &written, arrow, &read, &target.unwrap_or_default()];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Below sm_90, nvdisasm prints a `.sectioninfo` line under each heading.
    #[test]
    fn a_function_runs_to_the_next_section() {
        let listing = "\t.section\t.text.one,\"ax\",@progbits\n\t.sectioninfo\t@\"SHI_REGISTERS=8\"\n\
                       /*0010*/   EXIT ;\n\t.section\t.text.two,\"ax\",@progbits\n/*0020*/   NOP;\n";
        assert_eq!(Disassembly::parse(listing, "one").by_offset, BTreeMap::from([(0x10, "EXIT".into())]));
    }
}
