//! Asynchronous copies, barriers in shared memory, clusters, and the tensor memory accelerator.

use super::memory::STORED;
use super::vocabulary::*;

/// A register plus a uniform register: an address in shared memory.
const SHARED: [Field; 2] = [A, uniform(64)];
/// `desc[UR]` holds a cache policy.
const POLICY: Field = general(40).pair().when(set(76));
/// The address of a tensor map.
const TENSOR_MAP: Field = A.pair();

/// A copy of a tile takes its coordinates, after `addresses` shared addresses, in one run of uniform registers.
fn coordinates(word: Word, addresses: u8, has_four_rows: bool) -> u8 {
    match word.field(79, 3) as u8 {
        _ if has_four_rows => addresses + 5,
        dimensions @ 0..5 => addresses + dimensions + 1,
        _ => ILLEGAL,
    }
}

const LOADED_TILE: Field = REGISTER_B.sized_by(|word| coordinates(word, 2, word.sm >= 100 && word.bit(84)));
const STORED_TILE: Field = REGISTER_B.sized_by(|word| coordinates(word, 1, word.sm >= 100 && word.bit(83)));
const PREFETCHED_TILE: Field =
    REGISTER_B.sized_by(|word| coordinates(word, 0, word.sm >= 100 && word.bit(84)));

/// A bulk copy reads from a shared address or a global one. It writes to a global one, or to a shared one that
/// comes with a barrier's.
const BULK_COPY: &[Field] = &[
    A.sized(74, &[2, 1]),
    REGISTER_B.sized_by(|word| if word.sm >= 100 && word.bit(85) { 4 } else { 2 }),
    REGISTER_C,
    POLICY,
];

#[rustfmt::skip]
pub const ROWS: &[OpcodeRow] = &[
    row("LDGSTS", &[0x1fae], &[general(16), A.pair(), uniform(64).pair(), TEST]).since(80),
    row("LDGSTS", &[0x1dae], &[general(16), A.pair(), uniform(64).pair_if(76), TEST]).since(80),
    row("LDGDEPBAR", &[0x9af], &[]).since(80),
    row("ARRIVES", &[0x19b0], &SHARED).since(80),

    row("SYNCS", &[0x15a7], &[TEST_RESULT, SHARED[0], SHARED[1], REGISTER_B]).since(90),
    row("SYNCS", &[0x19a7], &[RESULT.pair(), SHARED[0], SHARED[1], REGISTER_B]).since(90),
    row("SYNCS", &[0x15b1], &[RESULT.pair(), SHARED[0], SHARED[1]]).since(90),
    row("SYNCS", &[0x19b1], &SHARED).since(90),
    row("SYNCS", &[0x9b1], &[]).since(90),
    row("SYNCS", &[0x13b2], &[RESULT.pair(), A, REGISTER_B.wide(4)]).uniform().since(90),
    row("SYNCS", &[0x15b2], &[RESULT.pair(), A, REGISTER_B.pair()]).uniform().since(90),
    row("SYNCS", &[0x19b2], &[RESULT.pair(), A]).uniform().since(90),

    row("STAS", &[0x1dbd], &[A.pair_if(90), uniform(64).pair(), STORED]).since(90),
    row("REDAS", &[0x1dbe], &[A.pair_if(72), uniform(64).pair(), REGISTER_B.pair_if(74)]).since(90),
    row("UCGABAR_ARV", &[0x19c7], &[]).uniform().since(90),
    row("UCGABAR_WAIT", &[0x1dc7], &[]).uniform().since(90),
    row("UGETNEXTWORKID", &[0x13ca], &[A.pair()]).uniform().since(100),
    row("PREEXIT", &[0x82d], &[]).since(90),
    row("ACQBULK", &[0x82e], &[]).since(90),
    row("ACQSHMINIT", &[0x877], &[]).since(100),

    row("UTMALDG", &[0x15b4], &[LOADED_TILE, TENSOR_MAP, POLICY]).uniform().since(90),
    row("UTMALDG", &[0x13b4], &[LOADED_TILE, TENSOR_MAP, REGISTER_C, POLICY]).uniform().since(90),
    row("UTMASTG", &[0x13b5], &[STORED_TILE, TENSOR_MAP, POLICY]).uniform().since(90),
    row("UTMAREDG", &[0x13b6], &[STORED_TILE, TENSOR_MAP, POLICY]).uniform().since(90),
    row("UTMAPF", &[0x15b8], &[PREFETCHED_TILE, TENSOR_MAP, POLICY]).uniform().since(90),
    row("UTMAPF", &[0x13b8], &[PREFETCHED_TILE, TENSOR_MAP, REGISTER_C, POLICY]).uniform().since(90),
    row("UTMACCTL", &[0x9b9, 0x19b9], &[TENSOR_MAP.if_uniform()]).uniform().since(90),
    row("UTMACMDFLUSH", &[0x9b7], &[]).uniform().since(90),
    row("UBLKCP", &[0x13ba], BULK_COPY).uniform().since(90),
    row("UBLKRED", &[0x13bb], BULK_COPY).uniform().since(90),
    row("UBLKPF", &[0x13bc], &[A.pair(), REGISTER_C, POLICY]).uniform().since(90),
    row("UMEMSETS", &[0x13cb], &[A, REGISTER_C]).uniform().since(100),
];
