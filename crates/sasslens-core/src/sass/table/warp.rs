//! Exchanges between the threads of a warp, barriers, and special registers.

use super::vocabulary::*;

/// `BAR.RED` and `BAR.SCAN` combine a predicate over the block.
const CONTRIBUTION: Field = TEST.when(set(78));

#[rustfmt::skip]
pub const ROWS: &[OpcodeRow] = &[
    row("SHFL", &[0x389], &[RESULT, TEST_RESULT, A, REGISTER_B, REGISTER_C]),
    row("SHFL", &[0x589], &[RESULT, TEST_RESULT, A, REGISTER_B]),
    row("SHFL", &[0x989], &[RESULT, TEST_RESULT, A, REGISTER_C]),
    row("SHFL", &[0xf89], &[RESULT, TEST_RESULT, A]),
    row("VOTE", &[0x806], &[RESULT, TEST_RESULT, TEST]),
    row("VOTEU", &[0x886], &[UNIFORM_RESULT, uniform_predicate(81).written(), TEST]),
    row("MATCH", &[0x3a1], &[RESULT, TEST_RESULT.when(clear(79)), A.pair_if(73)]),
    row("REDUX", &[0x3c4], &[UNIFORM_RESULT, A]).since(80),
    row("CREDUX", &[0x2cc], &[UNIFORM_RESULT, A]).since(100),
    row("ELECT", &[0x82f], &[UNIFORM_RESULT, TEST_RESULT, TEST]).since(90),
    row("ELECT", &[0x182f], &[UNIFORM_RESULT, TEST_RESULT, uniform(24)]).since(90),
    row("R2UR", &[0x3c2], &[UNIFORM_RESULT, TEST_RESULT, A]).since(75).before(90).role(role::copy),
    row("R2UR", &[0x2ca], &[UNIFORM_RESULT, TEST_RESULT, A]).since(90).role(role::copy),

    row("BAR", &[0x31d, 0x51d, 0x91d], &[REGISTER_B, CONTRIBUTION]),
    row("BAR", &[0xb1d], &[CONTRIBUTION]),
    row("B2R", &[0x31c], &[RESULT, TEST_RESULT.when(bits(78, 2, 1))]),
    row("DEPBAR", &[0x91a], &[]).role(role::scoreboard_wait),
    row("DEPBAR", &[0x1d1a], &[uniform(24)]).role(role::scoreboard_wait),
    row("NANOSLEEP", &[0x35d, 0x95d, 0xb5d, 0x1d5d], &[B, TEST]),

    row("S2R", &[0x919], &[RESULT]).role(role::special_register),
    row("S2UR", &[0x9c3], &[RESULT]).uniform().role(role::special_register),
    row("CS2R", &[0x805], &[RESULT.pair_if(80)]).role(role::zero_or_special_register),
    row("CS2UR", &[0x8cb], &[RESULT.pair_if(80)]).uniform().since(100).role(role::zero_or_special_register),
    row("SETCTAID", &[0x31f], &[A]),
    row("PMTRIG", &[0x801], &[TEST]),
    row("USETMAXREG", &[0x19c8], &[TEST_RESULT.when(set(73))]).uniform().since(90).role(role::register_limit),
    row("USETSHMSZ", &[0x13c9, 0x19c9], &[B]).uniform().since(90),
];
