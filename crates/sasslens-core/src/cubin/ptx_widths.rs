//! Tells 64-bit integers from 32-bit ones by the PTX that a cubin holds.
//!
//! SASS works on the halves of a 64-bit `xor` or shift with the instructions that it has for 32 bits. PTX has a type.

use super::Cubin;
use crate::error::Malformed;
use crate::model::INSTRUCTION_BYTES;

impl Cubin<'_> {
    /// For each code section and each of its instructions, the bits in the result of the PTX instruction that it was
    /// made for. Only integer arithmetic has any, and only with `-lineinfo` or `-G`.
    pub fn ptx_widths(&self) -> Result<Vec<Vec<Option<u8>>>, Malformed> {
        let (units, lines) = (self.ptx()?, self.ptx_lines()?);
        let by_line: Vec<Vec<Option<u8>>> =
            units.iter().map(|ptx| ptx.text().lines().map(result_bits).collect()).collect();
        let mut sections = Vec::new();
        for section in &self.sections {
            let unit = lines.unit_of(section.index).and_then(|unit| by_line.get(unit));
            let bits_at = |offset| *unit?.get(lines.line_at(section.index, offset)? as usize - 1)?;
            sections.push(
                (0..section.code.len() as u32).step_by(INSTRUCTION_BYTES as usize).map(bits_at).collect(),
            );
        }
        Ok(sections)
    }
}

/// Compilers write one instruction on each line.
fn result_bits(line: &str) -> Option<u8> {
    let opcode = line.split_ascii_whitespace().find(|word| !word.starts_with('@'))?;
    let (name, modifiers) = opcode.split_once('.')?;
    if !matches!(
        name,
        "add"
            | "sub"
            | "mul"
            | "mad"
            | "shl"
            | "shr"
            | "and"
            | "or"
            | "xor"
            | "not"
            | "selp"
            | "cvt"
            | "min"
            | "max"
    ) {
        return None;
    }
    // The first type is the result's, but a wide product doubles it.
    let bits = modifiers
        .split('.')
        .find_map(|modifier| modifier.strip_prefix(['s', 'u', 'b', 'f'])?.parse::<u8>().ok())?;
    let bits = if modifiers.starts_with("wide") { bits.saturating_mul(2) } else { bits };
    matches!(bits, 32 | 64).then_some(bits)
}

#[cfg(test)]
mod tests {
    use super::result_bits;

    #[test]
    fn a_result_has_the_width_of_the_first_type() {
        assert_eq!(result_bits("\t@%p1 xor.b64 %rd1, %rd2, %rd3;"), Some(64));
        assert_eq!(result_bits("mul.wide.s32 %rd1, %r1, 8;"), Some(64));
        assert_eq!(result_bits("cvt.u32.u64 %r1, %rd1;"), Some(32));
        assert_eq!(result_bits("ld.global.u64 %rd1, [%rd2];"), None);
    }
}
