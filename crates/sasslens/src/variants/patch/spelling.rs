//! How a change is written by hand, in CUDA C++, in Kokkos and in Triton.

use super::CALL_FREE_HEADER;
use crate::analysis::occupancy::{Chip, Demand};
use crate::model::SassFunction;
use crate::source;
use crate::variants::{Change, Operation, Rebuilder, forms};

pub(super) const SHARED_SPILLS: &str = r#"asm volatile(".pragma \"enable_smem_spilling\";");"#;
const FIRST_WITH_MAXNREG: (u32, u32) = (12, 4);
/// The block size of a Kokkos launch that nothing else tells of.
const USUAL_BLOCK: u32 = 128;

/// Who wrote the `__global__` function.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Framework {
    Cuda,
    Kokkos,
    Triton,
}

impl Framework {
    pub fn of(function: &SassFunction) -> Self {
        if function.name.symbol.starts_with("_ZN6Kokkos4Impl")
            || function.name.qualified.starts_with("Kokkos::Impl::")
        {
            Self::Kokkos
        } else if function.frames.all.first().is_some_and(|frame| source::is_python(&frame.at.file.path)) {
            Self::Triton
        } else {
            Self::Cuda
        }
    }
}

/// Whether the compiler that built a kernel knows `__maxnreg__`.
pub(super) fn has_maxnreg(function: &SassFunction) -> bool {
    let mut parts = function.module.toolchain.version.iter().flat_map(|version| version.split('.'));
    let mut number = || parts.next().and_then(|part| part.parse::<u32>().ok());
    number().zip(number()).is_none_or(|release| release >= FIRST_WITH_MAXNREG)
}

/// Such as `sasslens::div(a, b)`.
fn call_free(operation: Operation) -> &'static str {
    match operation {
        Operation::DivF64 | Operation::DivF32 | Operation::RcpF64 | Operation::RcpF32 => {
            "sasslens::div(a, b)"
        }
        Operation::SqrtF64 | Operation::SqrtF32 => "sasslens::sqrt(x)",
        Operation::RsqrtF64 => "sasslens::rsqrt(x)",
    }
}

/// What the user must do for a change that the diff does not hold.
pub(super) fn by_hand(rebuilder: &Rebuilder, change: &Change, framework: Framework) -> String {
    use Framework::{Kokkos, Triton};
    match (change, framework) {
        (Change::Cap(cap), Triton) => format!("pass maxnreg={cap} at the launch, or in its triton.Config"),
        (Change::Cap(cap), Kokkos) => {
            let (bounds, remark) = launch_bounds(rebuilder, *cap);
            format!("add Kokkos::LaunchBounds<{bounds}> to the template arguments of its policy{remark}")
        }
        (Change::Cap(cap), _) if has_maxnreg(rebuilder.function()) => {
            format!("write __maxnreg__({cap}) before the kernel's name, in place of any __launch_bounds__")
        }
        (Change::Cap(cap), _) => {
            let (bounds, remark) = launch_bounds(rebuilder, *cap);
            format!("write __launch_bounds__({bounds}) before the kernel's name{remark}")
        }
        (Change::SharedSpills, Triton) => "Triton has no way to ask for this".into(),
        (Change::SharedSpills, Kokkos) => {
            format!("start its functor with KOKKOS_IF_ON_DEVICE(({SHARED_SPILLS}))")
        }
        (Change::SharedSpills, _) => format!("start the kernel with {SHARED_SPILLS}"),
        (Change::CallFree(operation), Triton) => triton_assembly(*operation),
        (Change::CallFree(operation), _) => {
            format!("write {} from {CALL_FREE_HEADER} where it stands", call_free(*operation))
        }
        (Change::ApproximateF32, Triton) => {
            "use the plain operator and tl.sqrt, and not tl.div_rn or tl.sqrt_rn".into()
        }
        (Change::ApproximateF32, _) => "compile with -prec-div=false -prec-sqrt=false".into(),
        (Change::NoPrintf, Triton) => "remove this tl.device_print".into(),
        (Change::NoPrintf, _) => "remove this printf".into(),
        (Change::NoAssert, Triton) => "launch without debug=True, and unset TRITON_DEBUG".into(),
        (Change::NoAssert, _) => "compile with -DNDEBUG".into(),
        (Change::Inline(_), Triton) => "drop noinline=True from that function's triton.jit".into(),
        (Change::Inline(_), Kokkos) => "declare that function KOKKOS_FORCEINLINE_FUNCTION".into(),
        (Change::Inline(_), _) => "declare that function __forceinline__".into(),
        (Change::Given(file), _) => format!("keep the edits that {file} was built with"),
        (Change::NoUnroll, Triton) => "loop with tl.range(..., loop_unroll_factor=1)".into(),
        (Change::NoUnroll, _) => {
            "put #pragma unroll 1 before its loops, which also stops the front end's unrolling".into()
        }
    }
}

/// The threads and blocks that give a cap, and a remark if they give another one.
fn launch_bounds(rebuilder: &Rebuilder, cap: u16) -> (String, String) {
    let threads = rebuilder.occupancy(&rebuilder.control()).map_or(USUAL_BLOCK, |each| each.block_threads);
    let Some(chip) = Chip::of(rebuilder.function().arch()) else {
        return (format!("{threads}, 1"), String::new());
    };
    let blocks_at =
        |registers| chip.fit(Demand { threads, registers, shared_bytes: 0, barriers: 0 }).0.max(1);
    let blocks = blocks_at(cap);
    let allowed =
        (cap..=rebuilder.highest_cap()).rfind(|&registers| blocks_at(registers) == blocks).unwrap_or(cap);
    let remark = if allowed == cap { String::new() } else { format!("; that allows {allowed} registers") };
    (format!("{threads}, {blocks}"), remark)
}

fn triton_assembly(operation: Operation) -> String {
    let form = forms::text(operation);
    let statements: Vec<&str> = form.lines().filter(|line| !line.starts_with("//")).collect();
    let (register, kind) = if operation.is_double() { ("d", "float64") } else { ("f", "float32") };
    let operands = if form.contains("%2") { vec!["a", "b"] } else { vec!["x"] };
    format!(
        "write each as tl.inline_asm_elementwise(\"{{ {} }}\", \"={register}{}\", [{}], tl.{kind}, True, 1)",
        statements.join(" ").replace('%', "$"),
        format!(",{register}").repeat(operands.len()),
        operands.join(", ")
    )
}
