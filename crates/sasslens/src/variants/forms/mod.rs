//! Division, reciprocal and square root without a call.
//!
//! ptxas compiles each of these to a short fast path, a test of whether that was exact, and a call for when it
//! was not. A form is that same fast path and test, with a select in place of the call. Where the test fails it
//! gives IEEE's result for an operand that is zero or infinite, and NaN otherwise.
//!
//! The forms are written as inline assembly is: `%0` is the result, `%1` and `%2` are the operands. The header
//! of a patch has the same steps in C++, which nvcc can hoist and merge. `cargo xtask call-free` checks both.

use super::Operation;

/// The statements of a form, one a line, with comments on lines of their own.
pub(super) fn text(operation: Operation) -> &'static str {
    match operation {
        Operation::DivF64 => include_str!("div_f64.ptx"),
        Operation::RcpF64 => include_str!("rcp_f64.ptx"),
        Operation::SqrtF64 => include_str!("sqrt_f64.ptx"),
        Operation::RsqrtF64 => include_str!("rsqrt_f64.ptx"),
        Operation::DivF32 => include_str!("div_f32.ptx"),
        Operation::RcpF32 => include_str!("rcp_f32.ptx"),
        Operation::SqrtF32 => include_str!("sqrt_f32.ptx"),
    }
}

/// The PTX that replaces one instruction. `operands` starts with the result.
pub(super) fn expand(operation: Operation, guard: &str, operands: &[&str]) -> String {
    let kind = if operation.is_double() { "f64" } else { "f32" };
    // The operands are copied in an outer scope, where the form's own names cannot hide them.
    let mut ptx = format!("{{\n.reg .{kind} sasslens_operand<3>;\n");
    for (position, operand) in operands.iter().enumerate().skip(1) {
        ptx += &format!("mov.{kind} sasslens_operand{position}, {operand};\n");
    }
    ptx += &format!("{{\n{}}}\n", text(operation).replace('%', "sasslens_operand"));
    ptx + &format!("{guard} mov.{kind} {}, sasslens_operand0;\n}}", operands.first().unwrap_or(&""))
}

/// The opcode that `-prec-div=false -prec-sqrt=false` gives for a float operation.
pub(super) fn approximate(opcode: &str) -> String {
    opcode.replace(".rn", if opcode.starts_with("div") { ".full" } else { ".approx" })
}
