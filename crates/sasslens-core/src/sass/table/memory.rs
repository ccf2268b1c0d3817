//! Loads, stores, atomics and cache control.
//!
//! Most have two keys. In the plain one, the address is a register. In the one with bit 91, a uniform register
//! is added to it, or describes the memory.

use super::vocabulary::*;

/// Registers for U8, S8, U16, S16, 32, 64 and twice 128 bits.
const SIZES: &[u8] = &[1, 1, 1, 1, 1, 2, 4, 4];
const LOADED: Field = RESULT.sized(73, SIZES);
pub const STORED: Field = REGISTER_B.sized(73, SIZES);

/// `.E` makes an address 64 bits wide.
const ADDRESS: Field = A.pair_if(72);
/// The register that goes with a uniform base has a width of its own: `R2.64` or `R2.U32`.
const OFFSET: Field = A.pair_if(90);
const ATOMIC_OFFSET: Field = A.sized_by(|word| 1 + u8::from(word.bit(if word.sm < 100 { 70 } else { 63 })));
const LOAD_BASE: Field = uniform(32).pair_if(72);
const STORE_BASE: Field = uniform(64).pair_if(72);
/// Decides whether a load takes place.
const LOAD_TEST: Field = predicate(64).inverted().since(75);
/// `.ZD` tells whether all that was loaded is zero.
const ZERO_DETECTED: Field = TEST_RESULT.when(set(87)).since(75).before(80);

const OLD_VALUE: Field = RESULT.sized_by(atomic_width);
const OPERAND: Field = REGISTER_B.sized_by(atomic_width);
const SWAPPED_IN: Field = REGISTER_C.sized_by(atomic_width);
const ATOMIC: &[Field] = &[OLD_VALUE, TEST_RESULT, ADDRESS, OPERAND];
const ATOMIC_WITH_BASE: &[Field] = &[OLD_VALUE, TEST_RESULT, ATOMIC_OFFSET, STORE_BASE, OPERAND];
const COMPARE_AND_SWAP: &[Field] = &[OLD_VALUE, TEST_RESULT, ADDRESS, OPERAND, SWAPPED_IN];

/// From sm_90, floating-point atomics have opcodes of their own, and vector types.
pub fn atomic_width(word: Word) -> u8 {
    const X: u8 = ILLEGAL;
    let widths: [u8; 16] = match word.field(0, 9) {
        // F16x2, x4, x8, BF16x2, x4, x8, then F32, x2, x4 with and without flushing to zero, F64.
        0x1a2 | 0x1a3 | 0x1a6 => [1, 2, 4, 1, 2, 4, X, X, X, 1, 2, 4, 1, 2, 4, 2],
        // LDGMC also adds vectors of 8-bit floats.
        0x1a5 if word.sm >= 100 && word.bit(87) => [1, 1, 2, 4, 1, 2, 4, X, X, X, X, X, X, X, X, X],
        0x1a5 => [1, 2, 4, 1, 2, 4, X, X, X, 1, 2, 4, 1, 2, 4, 2],
        // U32, S32, U64, S64, 128 bits.
        _ if word.sm >= 90 => return [1, 1, 2, 2, 4, X, X, X][word.field(73, 3) as usize],
        // In shared memory: U32, S32, U64.
        0x18c | 0x18d => return [1, 1, 2, X][word.field(73, 2) as usize],
        // U32, S32, U64, F32, F16x2, S64, F64.
        _ => return [1, 1, 2, 1, 1, 2, 2, X][word.field(73, 3) as usize],
    };
    widths[word.field(73, 4) as usize]
}

/// A 256-bit access moves two runs of up to four registers: one for each word that its mask keeps.
fn kept(word: Word, three_bits: u8, fourth_bit: u8) -> u8 {
    word.field(three_bits, 3).count_ones() as u8 + u8::from(word.bit(fourth_bit))
}

const LOADED_LOW: Field = RESULT.sized_by(|word| kept(word, 57, 60));
const LOADED_HIGH: Field = REGISTER_C.written().sized_by(|word| kept(word, 61, 72));
const STORED_LOW: Field = REGISTER_B.sized_by(|word| kept(word, 59, 62));
const STORED_HIGH: Field = general(16).sized_by(|word| kept(word, 88, 63));

#[rustfmt::skip]
pub const ROWS: &[OpcodeRow] = &[
    row("LD", &[0x980], &[LOADED, ZERO_DETECTED, ADDRESS, LOAD_TEST]).role(role::load),
    row("LD", &[0x1980], &[LOADED, ZERO_DETECTED, OFFSET, LOAD_BASE, LOAD_TEST]).role(role::load),
    row("LDG", &[0x381], &[LOADED, TEST_RESULT, ADDRESS, LOAD_TEST]).role(role::load),
    row("LDG", &[0x1981], &[LOADED, TEST_RESULT, OFFSET, LOAD_BASE, LOAD_TEST]).role(role::load),
    row("LDG", &[0x197e], &[LOADED_LOW, LOADED_HIGH, A.pair_if(75), uniform(32).pair(), TEST.inverted()]).since(100).role(role::load),
    row("LDL", &[0x1983], &[LOADED, A.pair(), uniform(32).pair()]).since(80).when(set(76)).role(role::load),
    row("LDL", &[0x983, 0x1983], &[LOADED, A, uniform(32).if_uniform()]).role(role::load),
    row("LDS", &[0x984, 0x1984], &[LOADED, ZERO_DETECTED, A, uniform(32).if_uniform()]).role(role::load),
    row("LDSM", &[0x83b, 0x183b], &[RESULT.sized_by(matrices), A, uniform(32).if_uniform()]).since(75).role(role::load),
    row("LDGMC", &[0x19a4, 0x19a5], &[OLD_VALUE, A.pair_if(70).before(100), A.pair_if(81).since(100), STORE_BASE]).since(90).role(role::load),

    row("LDC", &[0xb82], &[LOADED, A]).role(role::constant_load),
    row("LDC", &[0x1582], &[LOADED, uniform(24).pair(), REGISTER_C]),
    row("ULDC", &[0xab9], &[LOADED]).uniform().before(100).role(role::constant_load),
    row("ULDC", &[0x1abb], &[LOADED, A]).uniform().before(100).role(role::constant_load),
    row("ULDC", &[0x18b8], &[LOADED, A.pair(), TEST]).uniform().before(100),
    row("LDCU", &[0x17ac], &[LOADED.when(clear(80)), RESULT.pair().when(set(80)), A]).uniform().since(100).role(role::uniform_constant_load),
    row("LDCU", &[0x19ac], &[LOADED, A.pair(), TEST]).uniform().since(100),

    row("ST", &[0x385], &[ADDRESS, REGISTER_C.sized(73, SIZES)]).role(role::store),
    row("ST", &[0x1985], &[OFFSET, STORE_BASE, STORED]).role(role::store),
    row("STG", &[0x386], &[ADDRESS, STORED]).role(role::store),
    row("STG", &[0x1986], &[OFFSET, STORE_BASE, STORED]).role(role::store),
    row("STG", &[0x197f], &[A.pair_if(75), uniform(64).pair(), STORED_LOW, STORED_HIGH]).since(100).role(role::store),
    row("STL", &[0x1987], &[A.pair(), uniform(64).pair(), STORED]).since(80).when(set(76)).role(role::store),
    row("STL", &[0x387, 0x1987], &[A, uniform(64).if_uniform(), STORED]).role(role::store),
    row("STS", &[0x388, 0x1988], &[A, uniform(64).if_uniform(), STORED]).role(role::store),
    row("STSM", &[0x844, 0x1844], &[A, uniform(64).if_uniform(), REGISTER_B.sized(72, &[1, 2, 4, ILLEGAL])]).since(90).role(role::store),

    row("ATOM", &[0x38a, 0x3a2], ATOMIC).role(role::atomic),
    row("ATOM", &[0x198a, 0x19a2], ATOMIC_WITH_BASE).role(role::atomic),
    row("ATOM", &[0x38b], COMPARE_AND_SWAP).role(role::atomic),
    row("ATOMG", &[0x3a8, 0x3a3], ATOMIC).role(role::atomic),
    row("ATOMG", &[0x19a8, 0x19a3], ATOMIC_WITH_BASE).role(role::atomic),
    row("ATOMG", &[0x3a9], COMPARE_AND_SWAP).role(role::atomic),
    row("ATOMS", &[0x38c, 0x198c], &[OLD_VALUE, A, uniform(64).if_uniform(), OPERAND]).role(role::atomic),
    row("ATOMS", &[0x1f8c], &[OLD_VALUE, A, uniform(64)]).role(role::atomic),
    row("ATOMS", &[0x38d], &[OLD_VALUE, A, OPERAND, SWAPPED_IN]).role(role::atomic),
    row("ATOMS", &[0x58d], &[TEST_RESULT, A, OPERAND, SWAPPED_IN]).role(role::atomic),
    row("RED", &[0x98e], &[ADDRESS, OPERAND]).before(90).role(role::atomic),
    row("RED", &[0x198e], &[OFFSET, STORE_BASE, OPERAND]).before(90).role(role::atomic),
    row("REDG", &[0x98e, 0x9a6], &[ADDRESS, OPERAND]).since(90).role(role::atomic),
    row("REDG", &[0x198e, 0x19a6], &[OFFSET, STORE_BASE, OPERAND]).since(90).role(role::atomic),

    row("QSPC", &[0x3aa], &[RESULT, TEST_RESULT, ADDRESS]),
    row("QSPC", &[0x19aa], &[RESULT, TEST_RESULT, OFFSET, LOAD_BASE]),
    row("CCTL", &[0x98f, 0x1d8f], &[TEST_RESULT.when(set(76)).since(100), ADDRESS, LOAD_BASE.if_uniform()]),
    row("CCTL", &[0x1540], &[uniform(24).pair()]).since(100),
    row("CCTLL", &[0x990, 0x1d90], &[A, uniform(32).if_uniform()]),
    row("MEMBAR", &[0x992], &[]),
    row("FENCE", &[0x3c6], &[]).since(90),
    row("ERRBAR", &[0x9ab], &[]),
    row("CGAERRBAR", &[0x5ab], &[]).since(90),
    row("GETLMEMBASE", &[0x3c0], &[RESULT.pair()]),
    row("SETLMEMBASE", &[0x3c1], &[A.pair()]),
];

/// One register for each 8x8 matrix, and two for each 16x16 one.
pub fn matrices(word: Word) -> u8 {
    let is_16x16 = word.sm >= 100 && word.bit(80);
    match word.field(72, 2) + u32::from(is_16x16) {
        doublings @ 0..=2 => 1 << doublings,
        _ => ILLEGAL,
    }
}
