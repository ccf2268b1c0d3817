//! Tensor cores: products by a warp, by a warp group (sm_90a), and in tensor memory (from sm_100a).
//!
//! A warp's product is m x 8 x k. Each operand is spread evenly over the 32 threads, which gives its width.

use super::vocabulary::*;

/// A uniform predicate that decides whether to add the accumulator in.
const ACCUMULATE: Field = uniform_predicate(87).inverted().since(89);
/// Says where the non-zero elements of a sparse A are.
const METADATA: Field = general(40);

struct Product {
    m: u8,
    k: u16,
    /// The bits in an element of A and of B.
    element_bits: u16,
    is_sparse: bool,
}

impl Product {
    fn a(&self) -> u8 {
        registers(u16::from(self.m) * self.k * self.element_bits / if self.is_sparse { 2 } else { 1 })
    }

    fn b(&self) -> u8 {
        registers(8 * self.k * self.element_bits)
    }
}

fn registers(bits: u16) -> u8 {
    match bits / (32 * 32) {
        count @ 1..=4 => count as u8,
        _ => ILLEGAL,
    }
}

fn half(word: Word) -> Product {
    let k = [8, 16, 4, 32][(word.field(75, 1) | word.field(78, 1) << 1) as usize];
    let is_tf32 = word.sm >= 80 && word.bit(83);
    Product {
        m: 16,
        k,
        element_bits: if is_tf32 { 32 } else { 16 },
        is_sparse: word.sm >= 80 && word.bit(73),
    }
}

fn integer(word: Word) -> Product {
    const SHAPES: [(u8, u16); 8] =
        [(8, 16), (0, 0), (8, 32), (8, 64), (16, 16), (16, 32), (16, 64), (16, 128)];
    let (m, k) = SHAPES[(word.field(75, 1) | word.field(85, 2) << 1) as usize];
    Product { m, k, element_bits: if word.bit(83) { 4 } else { 8 }, is_sparse: word.sm >= 80 && word.bit(72) }
}

fn quarter(word: Word) -> Product {
    Product { m: 16, k: 16 << word.field(75, 2), element_bits: 8, is_sparse: word.bit(80) }
}

const VOLTA: &[Field] = &[RESULT.pair(), A.pair(), REGISTER_B.pair(), REGISTER_C.pair()];
/// Registers for 16-bit and for 32-bit accumulators.
const PRECISIONS: &[u8] = &[2, 4];
const HALF: &[Field] = &[
    RESULT.sized(76, PRECISIONS),
    A.sized_by(|word| half(word).a()),
    REGISTER_B.sized_by(|word| half(word).b()),
    REGISTER_C.sized(76, PRECISIONS),
    METADATA.when(set(73)).since(80),
    ACCUMULATE,
];
const INTEGER: &[Field] = &[
    RESULT.sized_by(|word| integer(word).m / 4),
    A.sized_by(|word| integer(word).a()),
    REGISTER_B.sized_by(|word| integer(word).b()),
    REGISTER_C.sized_by(|word| integer(word).m / 4),
    METADATA.when(set(72)).since(80),
    ACCUMULATE,
];
const QUARTER: &[Field] = &[
    RESULT.sized(77, PRECISIONS),
    A.sized_by(|word| quarter(word).a()),
    REGISTER_B.sized_by(|word| quarter(word).b()),
    REGISTER_C.sized(77, PRECISIONS),
    METADATA.when(set(80)),
    ACCUMULATE,
];
/// With scale factors for A and B. Sparse metadata lies next to A's.
const SCALED: &[Field] = &[
    RESULT.wide(4),
    A.wide(4),
    REGISTER_B.sized(80, &[2, 4]),
    REGISTER_C.wide(4),
    METADATA.pair_if(80),
    general(52),
    ACCUMULATE,
];
/// 8x8x128, 16x8x128 and 16x8x256.
const BINARY: &[Field] = &[
    RESULT.sized(75, &[2, 4, 4, ILLEGAL]),
    A.sized(75, &[1, 2, 4, ILLEGAL]),
    REGISTER_B.sized(75, &[1, 1, 2, ILLEGAL]),
    REGISTER_C.sized(75, &[2, 4, 4, ILLEGAL]),
    ACCUMULATE,
];
/// 8x8x4, 16x8x4, 16x8x8 and 16x8x16.
const DOUBLE: &[Field] = &[
    RESULT.sized(76, &[4, 8, 8, 8]),
    A.sized(76, &[2, 4, 8, 16]),
    REGISTER_B.sized(76, &[2, 2, 4, 8]),
    REGISTER_C.sized(76, &[4, 8, 8, 8]),
    ACCUMULATE,
];

/// A warp group's product is 64 x n x k, so that each of its 128 threads holds n / 2 accumulators.
fn group_accumulators(word: Word) -> u8 {
    // For integers, n goes up in steps of 8 to 32, then in steps of 16.
    let integers = |step| match step {
        0..4 => 4 * (step + 1),
        4..18 => 8 * (step - 1),
        _ => ILLEGAL,
    };
    match word.field(0, 9) {
        0x1f1 => integers(word.field(53, 6) as u8 / 3),
        0x1f2 => integers(word.field(53, 5) as u8),
        _ => (word.field(53, 5) as u8 + 1) * if word.bit(75) { 4 } else { 2 },
    }
}

/// Bit 10 takes A from registers. `gdesc[UR]` holds two descriptors of matrices in shared memory.
const GROUP: &[Field] = &[
    RESULT.sized_by(group_accumulators),
    A.wide(4).when(set(10)),
    uniform(24).wide(4).when(clear(10)),
    uniform(32).wide(4).when(set(10)),
    REGISTER_C.sized_by(group_accumulators),
    METADATA.when(set(73)),
    ACCUMULATE,
];

/// A is a descriptor, or an address in tensor memory. The run at bit 48 holds the addresses of the scale factors,
/// a mask of columns (`.WS`), or a mask of lanes for one block or two.
const IN_TENSOR_MEMORY: &[Field] = &[
    A.sized_by(|word| if matches!(word.key(), 0x15ea | 0x1dea) { 2 } else { 1 }),
    REGISTER_B.pair(),
    REGISTER_C,
    general(40).pair(),
    general(48).sized_by(|word| match word.key() {
        0x1dea | 0x1fea => 2,
        _ if word.bit(63) || word.bit(83) => 2,
        _ => 4 << word.field(85, 1),
    }),
    TEST,
];

/// A shape, which gives the registers of one repetition, and the number of repetitions.
fn tensor_memory_width(word: Word) -> u8 {
    let each = if word.bit(87) { 1 } else { [2, 4, 1, 1][word.field(81, 2) as usize] };
    u8::try_from(each << word.field(83, 3)).unwrap_or(ILLEGAL)
}

#[rustfmt::skip]
pub const ROWS: &[OpcodeRow] = &[
    row("HMMA", &[0x236], VOLTA).before(80),
    row("HMMA", &[0x23c], HALF).since(75),
    row("IMMA", &[0x237], INTEGER).since(72),
    row("BMMA", &[0x23d], BINARY).since(75),
    row("DMMA", &[0x23f], &[RESULT.wide(4), A.pair(), REGISTER_B.pair(), REGISTER_C.wide(4), ACCUMULATE]).since(80).before(90),
    row("DMMA", &[0x23f], DOUBLE).since(90),
    row("QMMA", &[0x27a], QUARTER).since(89),
    row("QMMA", &[0x47a], SCALED).since(120),
    row("OMMA", &[0x47f], SCALED).since(120),
    row("MOVM", &[0x23a], &[RESULT.sized(78, &[1, 2, 2, ILLEGAL]), A]).since(75),

    row("HGMMA", &[0x19f0, 0x1df0], GROUP).since(90).before(100).role(role::group_product),
    row("IGMMA", &[0x19f1, 0x1df1], GROUP).since(90).before(100).role(role::group_product),
    row("BGMMA", &[0x19f2, 0x1df2], GROUP).since(90).before(100).role(role::group_product),
    row("QGMMA", &[0x19f3, 0x1df3], GROUP).since(90).before(100).role(role::group_product),
    row("WARPGROUP", &[0x9c5], &[]).since(90).before(100).role(role::group_wait),

    row("UTCOMMA", &[0x15ea, 0x19ea, 0x1dea, 0x1fea], IN_TENSOR_MEMORY).uniform().since(100).when(set(63)),
    row("UTCHMMA", &[0x15ea, 0x19ea], IN_TENSOR_MEMORY).uniform().since(100).when(bits(72, 2, 0)),
    row("UTCIMMA", &[0x15ea, 0x19ea], IN_TENSOR_MEMORY).uniform().since(100).when(bits(72, 2, 1)),
    row("UTCQMMA", &[0x15ea, 0x19ea, 0x1dea, 0x1fea], IN_TENSOR_MEMORY).uniform().since(100).when(bits(72, 2, 3)),
    row("LDTM", &[0x19ee], &[RESULT.sized_by(tensor_memory_width), uniform(32)]).uniform_guard().since(100),
    row("STTM", &[0x19ed], &[uniform(64), REGISTER_B.sized_by(tensor_memory_width)]).uniform_guard().since(100),
    row("UTCCP", &[0x19e7], &[A, REGISTER_B.pair()]).uniform().since(100),
    row("UTCSHIFT", &[0x19e6], &[A]).uniform().since(100),
    row("UTCBAR", &[0x13e9], &[A, REGISTER_B, REGISTER_C]).uniform().since(100),
    row("UTCBAR", &[0x9e9], &[]).uniform().since(100),
    row("UTCATOMSWS", &[0x13e3], &[RESULT.pair_if(85), TEST_RESULT, REGISTER_B.pair_if(85), REGISTER_C.pair_if(85)]).uniform().since(100),
    row("UTCATOMSWS", &[0x15e3], &[RESULT, TEST_RESULT, REGISTER_B]).uniform().since(100),
    row("UTCATOMSWS", &[0x19e3], &[RESULT.pair_if(85), REGISTER_B.pair_if(85)]).uniform().since(100),
    row("UVIRTCOUNT", &[0x84c], &[]).uniform().since(100),
];
