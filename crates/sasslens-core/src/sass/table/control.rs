//! Branches, calls and convergence.

use super::vocabulary::*;

const UNIFORM_TARGET: Field = uniform(24).pair();

#[rustfmt::skip]
pub const ROWS: &[OpcodeRow] = &[
    row("NOP", &[0x918], &[]).role(role::padding),
    row("YIELD", &[0x946], &[TEST]),
    row("BRA", &[0x947], &[TEST]).flow(flow::branch),
    row("BRA", &[0x1947], &[uniform(24), TEST]).flow(flow::branch),
    row("BRA", &[0x1547], &[uniform_predicate(24), TEST]).flow(flow::branch),
    row("BRX", &[0x949], &[A.pair(), TEST]).flow(flow::jump_table),
    row("BRXU", &[0x1958], &[UNIFORM_TARGET, TEST]).flow(flow::jump_table),
    row("EXIT", &[0x94d], &[TEST]).flow(flow::exit),
    row("BPT", &[0x95c], &[]).flow(flow::breakpoint),

    row("CALL", &[0x944], &[TEST]).flow(flow::local_call),
    row("CALL", &[0x943], &[TEST]).flow(flow::absolute_call),
    row("CALL", &[0xb43], &[TEST]).flow(flow::constant_call),
    row("CALL", &[0x343, 0x344], &[A.pair(), TEST]).flow(flow::register_call),
    row("CALL", &[0x1943, 0x1944], &[UNIFORM_TARGET, TEST]).flow(flow::register_call),
    row("RET", &[0x950], &[A.pair(), TEST]).flow(flow::return_to_caller),
    row("RET", &[0x1950], &[UNIFORM_TARGET, TEST]).flow(flow::return_to_caller),
    row("LEPC", &[0x34e, 0x94e], &[RESULT.pair()]).role(role::return_address),
    row("ULEPC", &[0x13ce, 0x19ce], &[RESULT.pair()]).uniform().since(90).role(role::return_address),
    row("RPCMOV", &[0x353], &[RESULT]),
    row("RPCMOV", &[0x352, 0x952, 0xb52, 0x1d52], &[B]),
    row("RPCMOV", &[0x954, 0xb54, 0x1d54], &[B.pair()]),

    row("BSSY", &[0x945], &[TEST]).flow(flow::convergence_barrier),
    row("BSYNC", &[0x941], &[TEST]),
    row("BREAK", &[0x942], &[TEST]),
    row("BMOV", &[0x355], &[RESULT]),
    row("BMOV", &[0x356, 0x956, 0xb56, 0x1d56], &[B]),
    row("BMOV", &[0x357, 0x957, 0xb57, 0x1d57], &[B.pair()]),
    row("BMOV", &[0xf55, 0xf56], &[]),
    row("WARPSYNC", &[0x348, 0x948, 0xb48, 0x1d48], &[B, TEST]).before(90),
    row("WARPSYNC", &[0x348, 0x948], &[A.when(clear(11)), TEST]).since(90).flow(flow::warp_sync),
    row("ENDCOLLECTIVE", &[0x91b], &[TEST]).since(90),
];
