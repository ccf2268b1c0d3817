//! Floating-point arithmetic in every precision, and conversions.

use super::vocabulary::*;

/// Registers for 8, 16, 32 and 64 bits.
const FORMATS: &[u8] = &[1, 1, 1, 2];
const CONVERT: &[Field] = &[RESULT, B];
const CONVERT_64: &[Field] = &[RESULT.sized(75, FORMATS), B.sized(84, FORMATS)];

const SELECT: &[Field] = &[RESULT, A, B, TEST];
const COMPARE: &[Field] = &[TEST_RESULT, SECOND_TEST_RESULT, A, B, TEST];
/// `.IS_A` tells which operand won.
const WINNER: Field = predicate(66).written().when(set(65)).since(86);
const UPPER_WINNER: Field = predicate(69).written().when(set(65)).since(86);
const EXTREME: &[Field] = &[RESULT, WINNER, A, B, TEST];
/// A predicate switches `.RELU` on.
const HALF_MULTIPLY_ADD: &[Field] = &[RESULT, A, B, C, TEST.when(set(79)).since(80)];

/// An operand of the instructions on two floats is a pair, or one register for both lanes.
const TWO_OR_ONE: &[u8] = &[2, 1];
const PACKED_A: Field = A.sized(82, TWO_OR_ONE);
const PACKED_B: Field = B.sized(88, TWO_OR_ONE);

const PACK: &[Field] = &[RESULT, A.sized_by(packed_first), B, C.sized_by(packed_third)];

/// How `F2FP` fills its result.
enum Packing {
    Pair,
    Single,
    Unpacked,
    PairAndMerge,
    SingleAndMerge,
}

fn packing(word: Word) -> Packing {
    let more_kinds = if word.sm >= 89 { word.field(89, 2) } else { 0 };
    match word.field(78, 1) | more_kinds << 1 {
        0 => Packing::Pair,
        1 => Packing::SingleAndMerge,
        2 => Packing::Unpacked,
        3 => Packing::Single,
        // Two halves come in one register.
        _ if word.bit(73) => Packing::SingleAndMerge,
        _ => Packing::PairAndMerge,
    }
}

fn packed_first(word: Word) -> u8 {
    u8::from(matches!(packing(word), Packing::Pair | Packing::PairAndMerge))
}

/// What to merge with, or the random bits for stochastic rounding.
fn packed_third(word: Word) -> u8 {
    let is_stochastic = word.bit(81);
    u8::from(is_stochastic || matches!(packing(word), Packing::PairAndMerge | Packing::SingleAndMerge))
}

#[rustfmt::skip]
pub const ROWS: &[OpcodeRow] = &[
    row("FHADD", &[0x221, 0x1e21], &[RESULT, A, LONE_C]).since(100).when(set(81)),
    row("FHFMA", &[0x223, 0x1c23, 0x1e23], &[RESULT, A, B, C]).since(100).when(set(81)),
    arithmetic("FADD", 0x021, &[RESULT, A, LONE_C]),
    arithmetic("FMUL", 0x020, &[RESULT, A, B]),
    arithmetic("FFMA", 0x023, &[RESULT, A, B, C]),
    row("FSWZADD", &[0x822], &[RESULT, A, REGISTER_C]),
    arithmetic("FSEL", 0x008, SELECT),
    arithmetic("FMNMX", 0x009, EXTREME),
    arithmetic("FMNMX3", 0x076, &[RESULT, A, B, REGISTER_C, TEST]).since(100),
    arithmetic("FSET", 0x00a, SELECT),
    arithmetic("FSETP", 0x00b, COMPARE),
    arithmetic("FCHK", 0x102, &[TEST_RESULT, A, B]),
    arithmetic("MUFU", 0x108, &[RESULT, B]),

    arithmetic("FADD2", 0x04b, &[RESULT.pair(), PACKED_A, LONE_C.sized(85, TWO_OR_ONE)]).since(100).before(120),
    arithmetic("FMUL2", 0x04a, &[RESULT.pair(), PACKED_A, PACKED_B]).since(100).before(120),
    arithmetic("FFMA2", 0x049, &[RESULT.pair(), PACKED_A, PACKED_B, C.sized(85, TWO_OR_ONE)]).since(100).before(120),

    arithmetic("DADD", 0x029, &[RESULT.pair(), A.pair(), C.pair()]),
    arithmetic("DMUL", 0x028, &[RESULT.pair(), A.pair(), B.pair()]),
    arithmetic("DFMA", 0x02b, &[RESULT.pair(), A.pair(), B.pair(), C.pair()]),
    arithmetic("DSETP", 0x02a, &[TEST_RESULT, SECOND_TEST_RESULT, A.pair(), LONE_C.pair(), TEST]),

    arithmetic("HADD2", 0x030, &[RESULT, A, LONE_C]),
    arithmetic("HMUL2", 0x032, &[RESULT, A, B]),
    arithmetic("HFMA2", 0x031, HALF_MULTIPLY_ADD).role(role::half_multiply_add),
    arithmetic("HFMA2", 0x035, HALF_MULTIPLY_ADD).since(80).before(100).role(role::half_multiply_add),
    arithmetic("HSET2", 0x033, &[RESULT, A, LONE_C, TEST]),
    arithmetic("HSETP2", 0x034, &[TEST_RESULT, SECOND_TEST_RESULT, A, LONE_C, TEST]),
    arithmetic("HMNMX2", 0x040, &[RESULT, WINNER, UPPER_WINNER, A, B, TEST]).since(80),
    arithmetic("VHMNMX", 0x047, &[RESULT, A, B, REGISTER_C, TEST]).since(90),

    arithmetic("QADD4", 0x07d, &[RESULT, A, C]).since(100),
    arithmetic("QMUL4", 0x07c, &[RESULT, A, B]).since(100),
    arithmetic("QFMA4", 0x07b, &[RESULT, A, B, C]).since(100),

    arithmetic("F2F", 0x104, CONVERT),
    arithmetic("F2I", 0x105, CONVERT),
    arithmetic("I2F", 0x106, CONVERT),
    arithmetic("FRND", 0x107, CONVERT),
    arithmetic("F2F", 0x110, CONVERT_64),
    arithmetic("F2I", 0x111, CONVERT_64),
    arithmetic("I2F", 0x112, CONVERT_64),
    arithmetic("FRND", 0x113, CONVERT_64),
    arithmetic("I2FP", 0x045, CONVERT).since(86),
    arithmetic("F2IP", 0x043, &[RESULT, A, B, C]).since(86),
    arithmetic("F2FP", 0x03e, PACK).since(75),
];

#[rustfmt::skip]
pub const UNIFORM_ROWS: &[OpcodeRow] = &[
    row("UFHADD", &[0x1254], &[RESULT, A, C]).uniform().since(120).when(set(81)),
    row("UFHFMA", &[0x1255], &[RESULT, A, B, C]).uniform().since(120).when(set(81)),
    arithmetic("UFADD", 0x054, &[RESULT, A, C]).uniform().since(120),
    arithmetic("UFMUL", 0x056, &[RESULT, A, B]).uniform().since(120),
    arithmetic("UFFMA", 0x055, &[RESULT, A, B, C]).uniform().since(120),
    arithmetic("UFSEL", 0x051, SELECT).uniform().since(120),
    arithmetic("UFMNMX", 0x050, EXTREME).uniform().since(120),
    arithmetic("UFSET", 0x052, SELECT).uniform().since(120),
    arithmetic("UFSETP", 0x053, COMPARE).uniform().since(120),

    arithmetic("UI2F", 0x05a, CONVERT).uniform().since(120),
    arithmetic("UF2F", 0x05b, CONVERT).uniform().since(120),
    arithmetic("UF2I", 0x05c, CONVERT).uniform().since(120),
    arithmetic("UFRND", 0x05d, CONVERT).uniform().since(120),
    arithmetic("UI2FP", 0x05e, CONVERT).uniform().since(120),
    arithmetic("UF2IP", 0x059, &[RESULT, A, B, C]).uniform().since(120),
    arithmetic("UF2FP", 0x0ba, PACK).uniform().since(86),
];
