//! The header that a patch adds, with the call-free forms as inline assembly.

use strum::IntoEnumIterator;

use crate::variants::{Operation, forms};

/// The header's file name.
pub const CALL_FREE_HEADER: &str = "sasslens_call_free.h";

/// The header's text. It compiles for the device and for the host, from C++11.
pub fn call_free_header() -> String {
    let functions: Vec<String> = Operation::iter().map(function).collect();
    include_str!("sasslens_call_free.h.in").replace("@FORMS@", &functions.join("\n"))
}

fn function(operation: Operation) -> String {
    let (kind, register) = if operation.is_double() { ("double", "d") } else { ("float", "f") };
    let (name, operands, on_host): (_, &[&str], _) = match operation {
        Operation::DivF64 | Operation::DivF32 => ("div", &["a", "b"], "a / b"),
        Operation::RcpF64 | Operation::RcpF32 => ("rcp", &["x"], "1 / x"),
        Operation::SqrtF64 => ("sqrt", &["x"], "::sqrt(x)"),
        Operation::SqrtF32 => ("sqrt", &["x"], "::sqrtf(x)"),
        Operation::RsqrtF64 => ("rsqrt", &["x"], "1 / ::sqrt(x)"),
    };
    let each =
        |word: &dyn Fn(&str) -> String| operands.iter().map(|name| word(name)).collect::<Vec<_>>().join(", ");
    let parameters = each(&|name| format!("{kind} {name}"));
    let inputs = each(&|name| format!("\"{register}\"({name})"));
    let mut assembly = String::new();
    for line in forms::text(operation).lines() {
        assembly +=
            &if line.starts_with("//") { format!("      {line}\n") } else { format!("      \"{line}\"\n") };
    }
    format!(
        "SASSLENS_FUNCTION {kind} {name}({parameters}) {{\n\
         #ifdef __CUDA_ARCH__\n  {kind} result;\n  asm(\"{{\"\n{assembly}      \
         \"}}\" : \"={register}\"(result) : {inputs});\n  return result;\n\
         #else\n  return {on_host};\n#endif\n}}\n"
    )
}
