//! Takes a call apart, so that it can be dropped or replaced by its callee's body.
//!
//! Compilers write each call in a scope of its own, and pass its arguments in `.param` variables:
//!
//! ```text
//! { .param .b64 param0;  st.param.b64 [param0], %rd1;
//!   .param .b32 retval0; call.uni (retval0), f, (param0);  ld.param.b32 %r1, [retval0]; }
//! ```
//!
//! Such variables mean nothing without the call. Each becomes a row of 32-bit registers, and each load and store
//! a move, which ptxas then optimises away.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::VariantError;
use super::kernel_ptx::declared_name;
use crate::demangle;
use crate::ptx::{self, PtxFunction, PtxInstruction, Statement, StatementKind};

/// The most that a call can pass. Registers that nothing uses cost nothing.
const WORDS: usize = 8192;

pub(super) struct CallSequence<'a> {
    /// The positions of the statements inside its scope.
    pub scope: Range<usize>,
    pub call: usize,
    pub callee: &'a str,
    pub results: Vec<&'a str>,
    arguments: Vec<&'a str>,
}

/// The registers that stand for each `.param` variable of one call: the name without the word's number.
pub(super) struct Parameters<'a> {
    callee: &'a str,
    rows: FxHashMap<&'a str, String>,
}

pub(super) fn unusual_call(callee: &str, reason: &'static str) -> VariantError {
    VariantError::UnusualCall { callee: demangle::name(callee).short.clone(), reason }
}

/// The calls of the callees that `is_wanted` picks, in order.
pub(super) fn find<'a>(
    statements: &[Statement<'a>],
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Vec<CallSequence<'a>>, VariantError> {
    let mut sequences = Vec::new();
    for (call, statement) in statements.iter().enumerate() {
        let Some(instruction) = statement.instruction() else { continue };
        let Some(callee) = instruction.callee().filter(|callee| is_wanted(callee)) else { continue };
        let is_edge = |statement: &Statement| {
            matches!(statement.kind, StatementKind::OpenScope | StatementKind::CloseScope)
                || statement.instruction().is_some_and(|other| other.callee().is_some())
        };
        let open = statements[..call].iter().rposition(is_edge);
        let close = statements[call + 1..].iter().position(is_edge).map(|after| call + 1 + after);
        let scope = open.zip(close).filter(|&(open, close)| {
            statements[open].kind == StatementKind::OpenScope
                && statements[close].kind == StatementKind::CloseScope
        });
        let Some((open, close)) = scope.filter(|_| instruction.guard.is_none()) else {
            return Err(unusual_call(callee, "it is not written as compilers write calls"));
        };
        let position = instruction.operands.iter().position(|&operand| operand == callee).unwrap_or(0);
        let names = |operands: &[&'a str]| operands.iter().flat_map(|list| ptx::words(list)).collect();
        let (results, arguments) =
            (names(&instruction.operands[..position]), names(&instruction.operands[position + 1..]));
        sequences.push(CallSequence { scope: open + 1..close, call, callee, results, arguments });
    }
    Ok(sequences)
}

impl<'a> CallSequence<'a> {
    /// `number` tells this call's registers from those of calls around it.
    pub fn parameters(&self, number: usize) -> Parameters<'a> {
        let names = self.results.iter().chain(&self.arguments).enumerate();
        let rows = names.map(|(position, &name)| (name, format!("sasslens_call{number}_{position}_word")));
        Parameters { callee: self.callee, rows: rows.collect() }
    }
}

impl<'a> Parameters<'a> {
    pub fn declare(&self) -> String {
        let mut rows: Vec<String> =
            self.rows.values().map(|row| format!(".reg .b32 {row}<{WORDS}>;")).collect();
        rows.sort();
        rows.join("\n")
    }

    /// The same registers, under the names that the callee has for them.
    pub fn as_seen_by(&self, callee: &'a PtxFunction, sequence: &CallSequence) -> Self {
        let results = callee.results.iter().zip(&sequence.results);
        let pairs = results.chain(callee.parameters.iter().zip(&sequence.arguments));
        let rows = pairs.map(|(inside, outside)| (&**inside, self.rows[outside].clone()));
        Self { callee: self.callee, rows: rows.collect() }
    }

    /// Sets the results of a dropped call to zero.
    pub fn clear(&self, results: &[&str]) -> String {
        results.iter().map(|result| format!("mov.b32 {}0, 0;", self.rows[result])).collect()
    }

    /// Whether a statement other than a call declares or uses one of these variables.
    pub fn are_named_in(&self, statement: &Statement) -> bool {
        match &statement.kind {
            StatementKind::Directive(".param") => {
                declared_name(statement.text).is_some_and(|name| self.rows.contains_key(name))
            }
            StatementKind::Instruction(instruction) if instruction.callee().is_none() => {
                let mut words = instruction.operands.iter().flat_map(|operand| ptx::words(operand));
                words.any(|word| self.rows.contains_key(word))
            }
            _ => false,
        }
    }

    /// What replaces a statement that names one of these variables.
    pub fn lower(&self, statement: &Statement) -> Result<String, VariantError> {
        let Some(instruction) = statement.instruction() else { return Ok(String::new()) };
        self.lower_access(instruction)
            .ok_or_else(|| unusual_call(self.callee, "it takes the address of an argument"))
    }

    fn lower_access(&self, instruction: &PtxInstruction) -> Option<String> {
        let (is_load, address, values) = match (instruction.name(), &instruction.operands[..]) {
            ("ld", &[values, address]) => (true, address, values),
            ("st", &[address, values]) => (false, address, values),
            _ => return None,
        };
        let address = address.strip_prefix('[')?.strip_suffix(']')?;
        let (name, offset) = address.split_once('+').unwrap_or((address, "0"));
        let (row, mut offset) = (self.rows.get(name.trim())?, offset.trim().parse::<u16>().ok()? as usize);
        let kind = instruction.modifiers().next_back()?;
        let bytes = kind.get(1..)?.parse::<usize>().ok().filter(|bits| [8, 16, 32, 64].contains(bits))? / 8;

        let guard = instruction.guard.unwrap_or_default();
        let mut text = String::from("{ .reg .b32 sasslens_part; .reg .b64 sasslens_pair;\n");
        for value in values.trim_matches(['{', '}']).split(',').map(str::trim) {
            let place = PtxPlace { row, offset, bytes, kind };
            for step in if is_load { place.load(value) } else { place.store(value) } {
                text += &format!("{guard} {step};\n");
            }
            offset += bytes;
        }
        Some(text + "}")
    }
}

/// Some bytes of a row, read or written as `kind`, such as `f64` or `s8`.
struct PtxPlace<'a> {
    row: &'a str,
    offset: usize,
    bytes: usize,
    kind: &'a str,
}

impl PtxPlace<'_> {
    fn word(&self, after: usize) -> String {
        format!("{}{}", self.row, self.offset / 4 + after)
    }

    /// Integers go through `cvt`, which like `ld` and `st` accepts a register that is wider than its type.
    fn load(&self, register: &str) -> Vec<String> {
        let (word, shift, bits) = (self.word(0), self.offset % 4 * 8, self.bytes * 8);
        let sign = if self.kind.starts_with('s') { 's' } else { 'u' };
        match self.bytes {
            8 => vec![format!("mov.b64 {register}, {{{word}, {}}}", self.word(1))],
            4 if self.kind.starts_with(['f', 'b']) => vec![format!("mov.b32 {register}, {word}")],
            _ => vec![
                format!("shr.b32 sasslens_part, {word}, {shift}"),
                format!("cvt.{sign}{bits}.{sign}32 {register}, sasslens_part"),
            ],
        }
    }

    fn store(&self, value: &str) -> Vec<String> {
        let (word, shift, bits) = (self.word(0), self.offset % 4 * 8, self.bytes * 8);
        match self.bytes {
            8 => vec![
                format!("mov.{} sasslens_pair, {value}", self.kind),
                format!("mov.b64 {{{word}, {}}}, sasslens_pair", self.word(1)),
            ],
            4 => vec![format!("mov.{} {word}, {value}", self.kind)],
            _ => vec![
                format!("cvt.u32.u{bits} sasslens_part, {value}"),
                format!("bfi.b32 {word}, sasslens_part, {word}, {shift}, {bits}"),
            ],
        }
    }
}
