//! Parses PTX, as far as is needed to read a function's directives and to rewrite single instructions.
//!
//! [`Ptx::parse`] finds the top-level items and only skims the bodies, so a module with thousands of kernels
//! opens quickly. [`Ptx::body`] splits one body into statements. Instructions are not checked against the
//! instruction set: that is left to ptxas, so newer PTX parses too.

mod items;
mod lexer;
mod statement;

use std::ops::Range;

pub use lexer::words;
use rustc_hash::FxHashMap;
pub use statement::{PtxInstruction, Statement, StatementKind};

use crate::error::Malformed;

/// One PTX module.
pub struct Ptx {
    text: String,
    /// The version of the PTX language, such as `(8, 7)`.
    pub version: (u32, u32),
    /// Such as `sm_90a`.
    pub target: String,
    /// Whether it was compiled with `-G`.
    pub is_debug: bool,
    /// Everything at the top level, in order.
    pub items: Vec<Item>,
    /// The functions that have a body, in order.
    pub functions: Vec<PtxFunction>,
    by_symbol: FxHashMap<String, usize>,
}

/// Something at the top level of a module.
pub enum Item {
    /// A definition, by its position in [`Ptx::functions`].
    Function(usize),
    /// A `.file` or a `.section`, which only debuggers read.
    DebugInfo,
    /// A variable, a prototype or any other directive, by its bytes in the text.
    Other(Range<usize>),
}

/// A kernel or a device function. All ranges are bytes of [`Ptx::text`].
pub struct PtxFunction {
    pub symbol: String,
    pub is_kernel: bool,
    pub bounds: Bounds,
    /// Whether its own body moves registers between warps.
    pub has_setmaxnreg: bool,
    /// The names of its parameters.
    pub parameters: Vec<String>,
    /// The names of its return values.
    pub results: Vec<String>,
    /// From its linkage to the end of its parameters.
    pub signature: Range<usize>,
    /// Each directive between the parameters and the body, such as `.maxntid 256, 1, 1`.
    pub directives: Vec<Range<usize>>,
    /// What lies between its outer braces.
    pub body: Range<usize>,
    /// The line on which the body starts, counted from 1.
    pub line: u32,
}

/// The limits that a kernel's source sets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bounds {
    /// `.maxntid`, over all dimensions: the first argument of `__launch_bounds__`.
    pub max_threads: Option<u32>,
    /// `.reqntid`, over all dimensions.
    pub required_threads: Option<u32>,
    /// `.minnctapersm`: the second argument of `__launch_bounds__`.
    pub min_blocks: Option<u32>,
    /// `.maxnreg`, from `__maxnreg__`.
    pub max_registers: Option<u32>,
}

impl Ptx {
    /// Parses the top level of a module.
    pub fn parse(text: String) -> Result<Self, Malformed> {
        let top = items::parse(&text)?;
        let positions = top.functions.iter().enumerate();
        Ok(Self {
            by_symbol: positions.map(|(position, function)| (function.symbol.clone(), position)).collect(),
            version: top.version,
            target: top.target,
            is_debug: top.is_debug,
            items: top.items,
            functions: top.functions,
            text,
        })
    }

    /// Parses the text as binaries store it: with NUL for padding or for line ends.
    pub fn from_stored(bytes: &[u8]) -> Result<Self, Malformed> {
        Self::parse(String::from_utf8_lossy(bytes).replace('\0', "\n"))
    }

    /// The whole text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The definition of a function.
    pub fn function(&self, symbol: &str) -> Option<&PtxFunction> {
        self.by_symbol.get(symbol).map(|&position| &self.functions[position])
    }

    /// The statements of one of this module's functions.
    pub fn body(&self, function: &PtxFunction) -> Result<Vec<Statement<'_>>, Malformed> {
        statement::parse(&self.text[function.body.clone()], function.line)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const SAMPLE: &str = r#"// a comment with { and "
.version 8.7
.target sm_90a, debug
.extern .func (.param .b32 r) vprintf (.param .b64 a, .param .b64 b);
.global .b8 table[2] = {1, 2};
.func (.param .align 8 .b8 out[16]) half(.param .b64 .ptr .global in, .reg .b32 n) .noreturn { ret; }
.visible .entry k(.param .u32 n)
.maxntid 32, 4, 0x2 .minnctapersm 3
.pragma "nounroll";
{
    .reg.b32 %r<4>; /* } ;
    */ .loc 1 2 3, function_name $L__info_string0, inlined_at 1 4 5
$L__top: @!%p1 ld.global.L1::no_allocate.v2.f32 {%f1, %f2}, [%rd1+-8];
    { .pragma "};"; setmaxnreg.dec.sync.aligned.u32 24; }
    call.uni (retval0),
    half, (param0, param1);
}
.file 1 "größe {.cu"
.section .debug_str { $L__info_string0: .b8 0 }
"#;

    #[test]
    fn items_and_bounds_are_found_past_comments_and_strings() {
        for text in [SAMPLE.to_owned(), SAMPLE.replace('\n', "\r\n")] {
            let ptx = Ptx::parse(text).unwrap();
            assert_eq!((ptx.version, &*ptx.target, ptx.is_debug), ((8, 7), "sm_90a", true));
            assert!(ptx.function("vprintf").is_none());
            let (half, kernel) = (ptx.function("half").unwrap(), ptx.function("k").unwrap());
            assert_eq!((half.results.join(" "), half.parameters.join(" ")), ("out".into(), "in n".into()));
            assert!(kernel.is_kernel && kernel.has_setmaxnreg && !half.is_kernel && !half.has_setmaxnreg);
            let bounds = Bounds { max_threads: Some(256), min_blocks: Some(3), ..Bounds::default() };
            assert_eq!(kernel.bounds, bounds);
            assert_eq!(&ptx.text()[kernel.directives[2].clone()], ".pragma \"nounroll\";");
        }
    }

    #[test]
    fn statements_keep_their_lines_and_operands() {
        let ptx = Ptx::parse(SAMPLE.into()).unwrap();
        let body = ptx.body(ptx.function("k").unwrap()).unwrap();
        let lines: Vec<u32> = body.iter().map(|statement| statement.line).collect();
        assert_eq!(lines, [11, 12, 13, 13, 14, 14, 14, 14, 15]);
        assert_eq!(body[0].kind, StatementKind::Directive(".reg"));
        assert_eq!(body[2].kind, StatementKind::Label("$L__top"));
        let load = body[3].instruction().unwrap();
        assert_eq!((load.guard, load.name()), (Some("@!%p1"), "ld"));
        assert_eq!(load.operands, ["{%f1, %f2}", "[%rd1+-8]"]);
        assert_eq!(body[8].instruction().unwrap().callee(), Some("half"));
    }

    #[test]
    fn text_that_is_cut_short_is_refused_with_its_line() {
        let cut = &SAMPLE[..SAMPLE.find("call.uni").unwrap()];
        assert!(Ptx::parse(cut.into()).err().unwrap().to_string().contains("line 7"));
    }

    proptest! {
        #[test]
        fn damaged_text_never_panics(at in 0..SAMPLE.len(), length in 0..40usize, noise in "\\PC{0,4}") {
            let mut bytes = SAMPLE.as_bytes().to_vec();
            bytes.splice(at..SAMPLE.len().min(at + length), noise.bytes());
            if let Ok(ptx) = Ptx::from_stored(&bytes) {
                for function in &ptx.functions {
                    _ = ptx.body(function);
                }
            }
        }
    }
}
