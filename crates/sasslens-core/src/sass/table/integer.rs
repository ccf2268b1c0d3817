//! Moves, integer arithmetic and logic, with their twins on the uniform datapath.

use super::vocabulary::*;

/// The predicates that `.X` adds in.
const CARRY: Field = TEST.when(set(74));
const SECOND_CARRY: Field = SECOND_TEST.when(set(74));
/// The outcome for the lower half, which `.EX` takes into a 64-bit comparison.
const LOWER_OUTCOME: Field = THIRD_TEST.when(set(72));
/// `LEA.HI` shifts a second register in, unless `.SX32` takes the sign instead.
const UPPER_HALF: Field = C.when(set(80)).when(clear(73));

const ADD: &[Field] = &[RESULT, TEST_RESULT, SECOND_TEST_RESULT, A, B, REGISTER_C, CARRY, SECOND_CARRY];
const ADD_64: &[Field] = &[
    RESULT.pair(),
    TEST_RESULT,
    SECOND_TEST_RESULT,
    A.pair(),
    B.pair(),
    REGISTER_C.pair(),
    CARRY,
    SECOND_CARRY,
];
const SHIFT_ADD: &[Field] = &[RESULT, TEST_RESULT, A, B, UPPER_HALF, CARRY];
const MULTIPLY: &[Field] = &[RESULT, A, B, C, CARRY];
const MULTIPLY_WIDE: &[Field] = &[RESULT.pair(), TEST_RESULT, A, B, C.pair(), CARRY];
const MULTIPLY_HIGH: &[Field] = &[RESULT, TEST_RESULT, A, B, C.pair(), CARRY];
const LOGIC: &[Field] = &[RESULT, TEST_RESULT, A, B, REGISTER_C, TEST];
const COMPARE: &[Field] = &[TEST_RESULT, SECOND_TEST_RESULT, A, B, TEST, LOWER_OUTCOME];
const COMPARE_64: &[Field] = &[TEST_RESULT, SECOND_TEST_RESULT, A.pair(), B.pair(), TEST, LOWER_OUTCOME];
const SELECT: &[Field] = &[RESULT, A, B, TEST];
const EXTREME: &[Field] =
    &[RESULT.pair_if(74), TEST_RESULT, SECOND_TEST_RESULT, A.pair_if(74), B.pair_if(74), TEST, SECOND_TEST];

/// `PLOP3` can take the sign of a register in place of each of its three predicates.
const PREDICATE_LOGIC_1: &[Field] = &[TEST_RESULT, SECOND_TEST_RESULT, TEST, B, THIRD_TEST];
const PREDICATE_LOGIC_2: &[Field] = &[TEST_RESULT, SECOND_TEST_RESULT, TEST, B, REGISTER_C];
const PREDICATE_LOGIC_3: &[Field] = &[TEST_RESULT, SECOND_TEST_RESULT, A, B, REGISTER_C];
const EITHER_THIRD_TEST: [Field; 2] = [THIRD_TEST.when(clear(67)), uniform_predicate(68).when(set(67))];

#[rustfmt::skip]
pub const ROWS: &[OpcodeRow] = &[
    row("MOV", &[0x202, 0x1c02], &[RESULT.pair(), B.pair()]).since(107).when(set(80)).role(role::moves),
    row("MOV", &[0x402], &[RESULT.pair()]).since(107).role(role::wide_immediate),
    arithmetic("MOV", 0x002, &[RESULT, B]).role(role::moves),
    row("MOV64IUR", &[0x554], &[RESULT.pair()]).since(120).role(role::wide_immediate),
    row("MOV64IUR", &[0x1f54], &[RESULT.pair(), uniform(32).pair()]).since(120).role(role::copy),
    arithmetic("P2R", 0x003, &[RESULT, A, B, MASKED_PREDICATES]),
    arithmetic("R2P", 0x004, &[MASKED_PREDICATES.written(), A, B]),
    arithmetic("SEL", 0x007, SELECT),
    row("SEL", &[0x407], &[RESULT.pair(), A.pair(), TEST]).since(107),
    row("SEL", &[0x607], &[RESULT.pair(), A.pair(), REGISTER_B.pair(), TEST]).since(107),
    row("SEL", &[0x1e07], &[RESULT.pair(), A.pair(), uniform(32).pair(), TEST]).since(107),

    arithmetic("IADD", 0x010, &[RESULT, TEST_RESULT, A, B, REGISTER_C, CARRY]).since(100).before(107).when(set(76)).role(role::add),
    arithmetic("IADD3", 0x010, ADD).role(role::add),
    arithmetic("IADD", 0x035, &[RESULT.pair_if(73), TEST_RESULT, A.pair_if(73), B.pair_if(73), CARRY]).since(107).role(role::add),
    arithmetic("VIADD", 0x036, &[RESULT, A, B]).since(90).role(role::add),
    arithmetic("LEA", 0x011, SHIFT_ADD).role(role::shift_add),
    arithmetic("IABS", 0x013, &[RESULT, B]),
    arithmetic("VABSDIFF", 0x014, &[RESULT, TEST_RESULT, A, B, C]),
    arithmetic("VABSDIFF4", 0x015, &[RESULT, TEST_RESULT, A, B, C]),
    arithmetic("IMAD", 0x024, MULTIPLY).role(role::multiply_add),
    arithmetic("IMAD", 0x025, MULTIPLY_WIDE).role(role::scaled_add),
    arithmetic("IMAD", 0x027, MULTIPLY_HIGH),
    arithmetic("IDP", 0x026, &[RESULT, A, B, REGISTER_C]),
    arithmetic("CLMAD", 0x02c, &[RESULT.pair(), A.pair(), B.pair(), C.pair()]).since(80),
    arithmetic("I2I", 0x038, &[RESULT, B]).since(72),
    arithmetic("I2IP", 0x039, &[RESULT, A, B, REGISTER_C]).since(72),

    arithmetic("ISETP", 0x00c, COMPARE_64).since(107).when(set(80)),
    arithmetic("ISETP", 0x00c, &[TEST_RESULT, SECOND_TEST_RESULT, A, B, TEST, THIRD_TEST]).before(80),
    arithmetic("ISETP", 0x00c, COMPARE),
    arithmetic("IMNMX", 0x017, SELECT).before(107),
    arithmetic("IMNMX", 0x017, EXTREME).since(107),
    arithmetic("VIMNMX", 0x048, &[RESULT, TEST_RESULT.before(107), SECOND_TEST_RESULT.before(107), A, B, TEST]).since(90),
    arithmetic("VIMNMX3", 0x00f, &[RESULT, A, B, REGISTER_C, TEST]).since(90),
    arithmetic("VIADDMNMX", 0x046, &[RESULT, A, B, C, TEST]).since(90),

    arithmetic("LOP3", 0x012, LOGIC),
    arithmetic("PRMT", 0x016, &[RESULT, A, B, C]),
    arithmetic("SHF", 0x019, &[RESULT, A, B, C]),
    arithmetic("SGXT", 0x01a, &[RESULT, A, B]),
    arithmetic("BMSK", 0x01b, &[RESULT, A, B]),
    arithmetic("FLO", 0x100, &[RESULT, TEST_RESULT, B]),
    arithmetic("BREV", 0x101, &[RESULT, B]),
    arithmetic("POPC", 0x109, &[RESULT, B]),
    row("PLOP3", &[0x81c], &[TEST_RESULT, SECOND_TEST_RESULT, TEST, SECOND_TEST, EITHER_THIRD_TEST[0], EITHER_THIRD_TEST[1]]),
    arithmetic("PLOP3", 0x01d, PREDICATE_LOGIC_1),
    arithmetic("PLOP3", 0x01e, PREDICATE_LOGIC_2),
    arithmetic("PLOP3", 0x01f, PREDICATE_LOGIC_3),
];

#[rustfmt::skip]
pub const UNIFORM_ROWS: &[OpcodeRow] = &[
    row("UMOV", &[0x1c82], &[RESULT.pair(), B.pair()]).uniform().since(107).when(set(80)).role(role::moves),
    row("UMOV", &[0x1482], &[RESULT.pair()]).uniform().since(107).role(role::wide_immediate),
    row("UMOV", &[0x882, 0x1c82], &[RESULT, B]).uniform().role(role::moves),
    row("UP2UR", &[0x1883, 0x1c83], &[RESULT, A, B, MASKED_PREDICATES]).uniform(),
    row("UR2UP", &[0x1884, 0x1c84], &[MASKED_PREDICATES.written(), A, B]).uniform(),
    arithmetic("USEL", 0x087, SELECT).uniform(),
    row("USEL", &[0x1487, 0x1c87], &[RESULT.pair(), A.pair(), REGISTER_B.pair().when(set(11)), TEST]).uniform().since(107),

    arithmetic("UIADD3", 0x090, ADD).uniform().role(role::add),
    arithmetic("UIADD3", 0x097, ADD_64).uniform().role(role::add),
    arithmetic("UVIADD", 0x049, &[RESULT, A, B]).uniform().since(120).role(role::add),
    arithmetic("ULEA", 0x091, SHIFT_ADD).uniform().role(role::shift_add),
    row("UCLEA", &[0x18bc, 0x1cbc], &[RESULT.pair(), TEST_RESULT, A.pair(), B]).uniform(),
    arithmetic("UIABS", 0x04d, &[RESULT, B]).uniform().since(120),
    arithmetic("UIMAD", 0x0a4, MULTIPLY).uniform().role(role::scaled_add),
    arithmetic("UIMAD", 0x0a5, MULTIPLY_WIDE).uniform().role(role::scaled_add),
    arithmetic("UIMAD", 0x0a6, MULTIPLY_HIGH).uniform().since(107),
    arithmetic("UI2I", 0x04e, &[RESULT, B]).uniform().since(120),
    arithmetic("UI2IP", 0x04f, &[RESULT, A, B, REGISTER_C]).uniform().since(120),

    arithmetic("UISETP", 0x08c, COMPARE_64).uniform().since(107).when(set(80)),
    arithmetic("UISETP", 0x08c, COMPARE).uniform(),
    arithmetic("UIMNMX", 0x085, EXTREME).uniform().since(107),
    arithmetic("UVIMNMX", 0x04a, SELECT).uniform().since(120),

    arithmetic("ULOP3", 0x092, LOGIC).uniform(),
    arithmetic("UPRMT", 0x096, &[RESULT, A, B, REGISTER_C]).uniform(),
    arithmetic("USHF", 0x099, &[RESULT, A, B, C]).uniform(),
    arithmetic("USGXT", 0x09a, &[RESULT, A, B]).uniform(),
    arithmetic("UBMSK", 0x09b, &[RESULT, A, B]).uniform(),
    arithmetic("UFLO", 0x0bd, &[RESULT, TEST_RESULT, B]).uniform(),
    arithmetic("UBREV", 0x0be, &[RESULT, B]).uniform(),
    arithmetic("UPOPC", 0x0bf, &[RESULT, B]).uniform(),
    row("UPLOP3", &[0x89c], &[TEST_RESULT, SECOND_TEST_RESULT, TEST, SECOND_TEST, THIRD_TEST]).uniform(),
    row("UPLOP3", &[0x129d], PREDICATE_LOGIC_1).uniform(),
    row("UPLOP3", &[0x129e], PREDICATE_LOGIC_2).uniform(),
    row("UPLOP3", &[0x129f], PREDICATE_LOGIC_3).uniform(),
];
