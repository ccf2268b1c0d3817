//! The text of instructions: nvdisasm's where one is installed, else our own mnemonic and registers.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::Command;

use crate::cubin::Cubin;
use crate::model::{CallTarget, Direction, Flow, Instruction, SassFunction};
use crate::toolkit;

/// The text of one function's instructions. The default has none of nvdisasm's, and gives our own.
#[derive(Clone, Default)]
pub struct Disassembly {
    by_offset: BTreeMap<u32, String>,
}

impl Disassembly {
    /// `None` if no nvdisasm is installed that reads this function.
    pub fn by_nvdisasm(function: &SassFunction) -> Option<Self> {
        let symbol = &function.name.symbol;
        Self::of_cubin(&function.module.bytes, |each| each == symbol).remove(symbol)
    }

    /// The wanted functions of a cubin by symbol, from one run of nvdisasm. Empty if none is installed that reads it.
    pub fn of_cubin(bytes: &[u8], is_wanted: impl Fn(&str) -> bool) -> BTreeMap<String, Self> {
        let Ok(cubin) = Cubin::parse(bytes) else { return BTreeMap::new() };
        let wanted = cubin.sections.iter().filter(|section| is_wanted(section.symbol));
        let indexes: Vec<String> = wanted.map(|section| section.symbol_index.to_string()).collect();
        for program in toolkit::nvdisasms() {
            let mut command = Command::new(&program);
            command.args(["--print-code", "--cuda-function-index", &indexes.join(",")]);
            match run_on(&mut command, bytes).map(|listing| parse(&listing)) {
                Ok(functions) if !functions.is_empty() => return functions,
                Ok(_) => log::debug!("{} cannot read this cubin", program.display()),
                Err(cause) => log::debug!("cannot run {}: {cause}", program.display()),
            }
        }
        BTreeMap::new()
    }

    /// Replaces the symbols in operands, which name the variables of `-rdc` and `-G` code, by `…`.
    pub fn hide_symbols(&mut self) {
        for text in self.by_offset.values_mut() {
            // nvdisasm uses parentheses for symbols and labels alone: 32@lo(table), c[`(scale)].
            if let (Some(open), Some(close)) = (text.find('('), text.rfind(')'))
                && open < close
            {
                text.replace_range(open + 1..close, "…");
            }
        }
    }

    /// One instruction of the function that this was made for.
    pub fn text(&self, function: &SassFunction, index: usize) -> String {
        let target = destination(function, index);
        let Some(text) = self.by_offset.get(&function.offset(index)) else {
            return own_text(&function.instructions[index], target);
        };
        // nvdisasm's labels mean nothing in a listing that is ordered by source line.
        match (text.split_once(" `("), target) {
            (Some((before, _)), Some(target)) => format!("{before} {target}"),
            (Some((before, label)), None) if label.starts_with(".L") => before.to_owned(),
            _ => text.clone(),
        }
    }
}

/// nvdisasm reads only files. This one has no name, so nothing is left behind if the process is interrupted.
fn run_on(nvdisasm: &mut Command, cubin: &[u8]) -> std::io::Result<String> {
    let mut file = tempfile::tempfile()?;
    file.write_all(cubin)?;
    let output = nvdisasm.arg("/dev/stdin").stdin(file).output()?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The functions of nvdisasm's listing, by symbol.
fn parse(listing: &str) -> BTreeMap<String, Disassembly> {
    let mut functions = BTreeMap::<String, Disassembly>::new();
    let mut current = None;
    for line in listing.lines() {
        let mut words = line.split_whitespace();
        if words.next() == Some(".section") {
            let symbol = words.next().and_then(|name| name.strip_prefix(".text.")?.split(',').next());
            current = symbol.map(|symbol| functions.entry(symbol.to_owned()).or_default());
        } else if let (Some(function), Some((offset, text))) = (&mut current, parse_instruction(line)) {
            function.by_offset.insert(offset, text);
        }
    }
    functions.retain(|_, function| !function.by_offset.is_empty());
    functions
}

/// Reads a line such as `/*0010*/  EXIT ;`, leaving out nvdisasm's `(*remarks*)`.
fn parse_instruction(line: &str) -> Option<(u32, String)> {
    let (offset, text) = line.trim_start().strip_prefix("/*")?.split_once("*/")?;
    let words: Vec<&str> = text.split("(*").next()?.trim_end_matches([';', ' ']).split_whitespace().collect();
    Some((u32::from_str_radix(offset, 16).ok()?, words.join(" ")))
}

fn destination(function: &SassFunction, index: usize) -> Option<String> {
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
        let operands = instruction.operands().into_iter().filter(|operand| operand.access == access);
        operands.map(|operand| operand.to_string()).collect::<Vec<_>>().join(", ")
    };
    let (written, read) = (operands(Direction::Write), operands(Direction::Read));
    let arrow = if written.is_empty() || read.is_empty() { "" } else { "<-" };
    let guard = instruction.guard.map(|guard| guard.to_string()).unwrap_or_default();
    let parts = [&*guard, instruction.mnemonic(), &written, arrow, &read, &target.unwrap_or_default()];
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
        assert_eq!(parse(listing)["one"].by_offset, BTreeMap::from([(0x10, "EXIT".into())]));
    }
}
