//! The kernels that are poisoned, how they are compiled, and their inputs.

use Argument::{Buffer, Int, Long, Round};
use Fill::{Below, Bits, Counting, Doubles, ExtremeDoubles, ExtremeFloats, Floats};
use fastrand::Rng;

pub const BUFFER_BYTES: usize = 1 << 18;

/// One cubin, and the kernels in it.
pub struct Build {
    pub name: &'static str,
    /// nvcc's arguments, with sources relative to testdata/src.
    pub arguments: &'static str,
    pub cases: &'static [Case],
}

pub struct Case {
    /// The kernel's name as sasslens shows it.
    pub kernel: &'static str,
    pub blocks: u32,
    pub threads: u32,
    pub arguments: &'static [Argument],
}

#[derive(Clone, Copy)]
pub enum Argument {
    /// Every buffer counts as output.
    Buffer(Fill),
    Int(i32),
    Long(i64),
    /// 0 in the first launch and 1 in the second.
    Round,
}

#[derive(Clone, Copy)]
pub enum Fill {
    Bits,
    Below(u32),
    Counting,
    Floats,
    Doubles,
    /// With the tiny, huge and special values that lead into slow paths.
    ExtremeFloats,
    ExtremeDoubles,
}

const fn case(kernel: &'static str, blocks: u32, threads: u32, arguments: &'static [Argument]) -> Case {
    Case { kernel, blocks, threads, arguments }
}

/// A kernel of testdata/src/poison that takes any bits.
const fn own(kernel: &'static str) -> Case {
    case(kernel, 2, 128, &[Buffer(Bits), Buffer(Bits)])
}

/// A kernel that works in place on every 64th float, so that more threads would race.
const fn strided(kernel: &'static str) -> Case {
    case(kernel, 1, 64, &[Buffer(Floats)])
}

const CELLS: &[Argument] = &[Buffer(ExtremeDoubles), Buffer(Counting), Buffer(Bits), Int(2000)];

const MESH: &[Case] = &[
    case("cell_flux<false>", 16, 128, CELLS),
    case("cell_flux<true>", 16, 128, CELLS),
    case("spec_base", 2, 128, &[Buffer(Below(1024)), Buffer(Bits), Int(31)]),
    case("spec_opt", 2, 128, &[Buffer(Bits), Int(31)]),
];

const CALLS: &[Case] = &[
    case("plain", 1, 64, &[Buffer(Floats), Int(40)]),
    case("logs", 1, 64, &[Buffer(Floats), Int(-1)]),
    case("angle", 1, 512, &[Buffer(ExtremeFloats)]),
    case("quotient", 1, 256, &[Buffer(Bits), Long(-0x1_2345_6789)]),
    case("sine", 1, 512, &[Buffer(ExtremeDoubles)]),
    strided("direct"),
    case("indirect", 1, 64, &[Buffer(Floats), Round]),
    case("recursive", 1, 64, &[Buffer(Below(7))]),
    case("asserts", 1, 64, &[Buffer(Floats), Int(40)]),
];

/// With `-G`, `assert` has a callee of its own, from which no output comes back.
const CALLS_THAT_RETURN: &[Case] = CALLS.split_at(CALLS.len() - 1).0;

const MEMORY: &[Case] = &[
    strided("roomy"),
    strided("capped"),
    strided("capped_shared"),
    case("indexed", 1, 32, &[Buffer(Floats), Buffer(Counting), Int(95)]),
];

const CONTROL: &[Case] = &[
    own("guarded_writes"),
    own("divergent_loops"),
    own("warp_exchanges"),
    own("jump_table"),
    own("mutual_recursion"),
    own("function_pointers"),
    own("virtual_calls"),
    own("spills_in_loop"),
    own("heap"),
];

const LIBRARY: &[Case] = &[
    case("float_slow_paths", 16, 128, &[Buffer(Bits), Buffer(ExtremeFloats)]),
    case("double_slow_paths", 16, 128, &[Buffer(Bits), Buffer(ExtremeDoubles)]),
    own("long_division"),
    own("radix_sort"),
    own("merge_sort"),
    own("scan"),
];

const TENSOR: &[Case] = &[
    own("half_product"),
    own("integer_product"),
    case("double_product", 2, 128, &[Buffer(Bits), Buffer(Doubles)]),
    own("group_product"),
];

#[rustfmt::skip]
pub const BUILDS: &[Build] = &[
    Build { name: "mesh", arguments: "mesh.cu", cases: MESH },
    Build { name: "calls", arguments: "calls.cu", cases: CALLS },
    Build { name: "memory", arguments: "memory.cu", cases: MEMORY },
    Build { name: "regression", arguments: "-DTAPS=40 regression.cu", cases: &[strided("v1::sharpen")] },
    Build { name: "linked", arguments: "-rdc=true -dlink linked_kernel.cu linked_callee.cu", cases: &[strided("filter")] },
    Build { name: "control", arguments: "poison/control.cu", cases: CONTROL },
    Build { name: "library", arguments: "poison/library.cu", cases: LIBRARY },
    Build { name: "tensor", arguments: "poison/tensor.cu", cases: TENSOR },
    Build { name: "control-rdc", arguments: "-rdc=true -dlink poison/control.cu", cases: CONTROL },
    Build { name: "calls-debug", arguments: "-G calls.cu", cases: CALLS_THAT_RETURN },
    Build { name: "mesh-debug", arguments: "-G mesh.cu", cases: MESH },
    Build { name: "mesh-rdc", arguments: "-rdc=true -dlink mesh.cu", cases: MESH },
    Build { name: "control-debug", arguments: "-G poison/control.cu", cases: CONTROL },
    Build { name: "library-rdc", arguments: "-rdc=true -dlink poison/library.cu", cases: LIBRARY },
    Build { name: "library-capped", arguments: "-maxrregcount=24 poison/library.cu", cases: LIBRARY },
];

impl Fill {
    pub fn bytes(self, random: &mut Rng) -> Vec<u8> {
        // Twelve values in a row are the corners of one cell of the mesh, and so share a magnitude.
        const RUN: usize = 12;
        const FLOAT_SCALES: [f32; 8] = [1.0, 1.0, 8.0, 300.0, 1e-20, 1e-39, 1e12, 3e38];
        const DOUBLE_SCALES: [f64; 10] = [1.0, 1.0, 8.0, 900.0, 1e-102, 1e-153, 1e-305, 1e-310, 1e100, 1e308];
        let mut bytes = Vec::new();
        while bytes.len() < BUFFER_BYTES {
            let float_scale = FLOAT_SCALES[random.usize(..FLOAT_SCALES.len())];
            let double_scale = DOUBLE_SCALES[random.usize(..DOUBLE_SCALES.len())];
            for _ in 0..RUN {
                let ordinary = 2.0 * random.f64() - 1.0;
                let special = [0.0, f64::INFINITY, f64::NAN].get(random.usize(..100)).copied();
                let any = special.unwrap_or(ordinary);
                match self {
                    Bits => bytes.extend(random.u32(..).to_le_bytes()),
                    Below(limit) => bytes.extend(random.u32(..limit).to_le_bytes()),
                    Counting => bytes.extend((bytes.len() as u32 / 4).to_le_bytes()),
                    Floats => bytes.extend((ordinary as f32 / 4.0).to_le_bytes()),
                    Doubles => bytes.extend(ordinary.to_le_bytes()),
                    ExtremeFloats => bytes.extend((any as f32 * float_scale).to_le_bytes()),
                    ExtremeDoubles => bytes.extend((any * double_scale).to_le_bytes()),
                }
            }
        }
        bytes.truncate(BUFFER_BYTES);
        bytes
    }
}
