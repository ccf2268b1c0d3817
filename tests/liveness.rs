//! The liveness analysis against a slow and plainly right solver, on generated programs.
//!
//! That solver walks every state that a thread can be in: its call stack, its place and its predicates.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sasslens::analysis::flow::{FlowGraph, Layout};
use sasslens::analysis::liveness::{self, CallEdge, Callers, RoutineBody};
use sasslens::model::{
    CallTarget, Direction, Effects, Flow, Guard, INSTRUCTION_BYTES, Instruction, JumpTable, Operand,
    RegisterFile, RegisterSet,
};

const REGISTERS: std::ops::Range<u8> = 2..9;
const DEEPEST_STACK: usize = 4;

#[derive(Clone, Debug)]
enum Action {
    Compute {
        reads: Vec<u8>,
        writes: Vec<u8>,
    },
    /// Sets a predicate to either value, from a register.
    Compare {
        predicate: u8,
        read: u8,
    },
    Jump(usize),
    Table(Vec<usize>),
    /// To one of these routines.
    Call(Vec<usize>),
    Leave,
}

#[derive(Clone, Debug)]
struct Step {
    /// A predicate, and the value at which the step runs.
    guard: Option<(u8, bool)>,
    action: Action,
}

/// The kernel, then its callees.
type Program = Vec<Vec<Step>>;

fn step() -> impl Strategy<Value = Step> {
    let some = |values, most| prop::collection::vec(values, 1..=most);
    let registers = || prop::collection::vec(REGISTERS, 0..=2);
    let action = prop_oneof![
        8 => (registers(), registers()).prop_map(|(reads, writes)| Action::Compute { reads, writes }),
        1 => (0..2u8, REGISTERS).prop_map(|(predicate, read)| Action::Compare { predicate, read }),
        2 => (0..99usize).prop_map(Action::Jump),
        1 => some(0..99usize, 2).prop_map(Action::Table),
        2 => some(0..99usize, 2).prop_map(Action::Call),
        1 => Just(Action::Leave),
    ];
    (prop::option::weighted(0.4, (0..2u8, any::<bool>())), action)
        .prop_map(|(guard, action)| Step { guard, action })
}

/// Every register starts with a value, and every step can be reached.
fn program(may_recurse: bool) -> impl Strategy<Value = Program> {
    prop::collection::vec(prop::collection::vec(step(), 1..12), 1..4).prop_map(move |mut program| {
        let routines = program.len();
        let fill = |register| Step {
            guard: None,
            action: Action::Compute { reads: vec![], writes: vec![register] },
        };
        program[0].splice(..0, REGISTERS.map(fill));
        for (routine, steps) in program.iter_mut().enumerate() {
            let callees = if may_recurse { 1..routines } else { routine + 1..routines };
            steps.retain(|step| !matches!(step.action, Action::Call(_)) || !callees.is_empty());
            steps.extend(
                (routine + 1 < routines)
                    .then(|| Step { guard: None, action: Action::Call(vec![routine + 1 - callees.start]) }),
            );
            let end = steps.len();
            for Step { guard, action } in steps.iter_mut() {
                match action {
                    Action::Jump(target) => *target %= end + 1,
                    Action::Table(targets) => targets.iter_mut().for_each(|target| *target %= end + 1),
                    Action::Call(targets) => targets
                        .iter_mut()
                        .for_each(|target| *target = callees.start + *target % callees.len()),
                    _ => {}
                }
                if matches!(action, Action::Jump(_) | Action::Table(_) | Action::Leave) {
                    guard.get_or_insert((0, true));
                }
            }
            steps.push(Step { guard: None, action: Action::Leave });
        }
        program
    })
}

/// How a guard is read.
#[derive(Clone, Copy, PartialEq)]
enum Guards {
    /// By the value of its predicate.
    Exact,
    /// It may go either way each time.
    Blind,
}

/// The (routine, step) of each open call and then of the present step, and the predicates as bits.
type State = (Vec<(usize, usize)>, u8);

/// One way on from a state: what is read and written, and the next state unless the thread ends.
type Move = (RegisterSet, RegisterSet, Option<State>);

fn moves(program: &Program, (stack, predicates): &State, guards: Guards) -> Vec<Move> {
    let (callers, &(routine, at)) = (&stack[..stack.len() - 1], stack.last().unwrap());
    let Step { guard, action } = &program[routine][at];
    let to = |callers: &[_], place, predicates| Some(([callers, &[place]].concat(), predicates));
    let go = |next| (RegisterSet::EMPTY, RegisterSet::EMPTY, next);
    let set = |registers: &[u8]| registers.iter().copied().collect::<RegisterSet>();
    let next = |predicates| to(callers, (routine, at + 1), predicates);
    let taken = match action {
        Action::Compute { reads, writes } => vec![(set(reads), set(writes), next(*predicates))],
        Action::Compare { predicate, read } => [predicates | 1 << predicate, predicates & !(1 << predicate)]
            .map(|after| (set(&[*read]), set(&[]), next(after)))
            .into(),
        Action::Jump(target) => vec![go(to(callers, (routine, *target), *predicates))],
        Action::Table(targets) => {
            targets.iter().map(|&target| go(to(callers, (routine, target), *predicates))).collect()
        }
        Action::Call(_) if stack.len() == DEEPEST_STACK => Vec::new(),
        Action::Call(targets) => {
            targets.iter().map(|&target| go(to(stack, (target, 0), *predicates))).collect()
        }
        Action::Leave => vec![go(callers
            .split_last()
            .and_then(|(&(routine, at), outer)| to(outer, (routine, at + 1), *predicates)))],
    };
    match *guard {
        Some(_) if guards == Guards::Blind => taken.into_iter().chain([go(next(*predicates))]).collect(),
        Some((predicate, value)) if (predicates >> predicate & 1 == 1) != value => {
            vec![go(next(*predicates))]
        }
        _ => taken,
    }
}

/// For each call stack that can occur, the registers that are needed before its last step or that this writes.
fn naive(program: &Program, guards: Guards) -> BTreeMap<Vec<(usize, usize)>, RegisterSet> {
    let mut states = BTreeMap::new();
    let mut pending: Vec<State> = (0..4).map(|predicates| (vec![(0, 0)], predicates)).collect();
    while let Some(state) = pending.pop() {
        states.entry(state).or_insert_with_key(|state| {
            let moves = moves(program, state, guards);
            pending.extend(moves.iter().filter_map(|(_, _, next)| next.clone()));
            moves
        });
    }
    let mut needed: BTreeMap<&State, RegisterSet> =
        states.keys().map(|state| (state, RegisterSet::STACK_POINTER)).collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (state, moves) in states.iter().rev() {
            for (reads, writes, next) in moves {
                let before = needed[state]
                    | *reads
                    | (next.as_ref().map_or(RegisterSet::EMPTY, |next| needed[next]) - *writes);
                changed |= needed.insert(state, before) != Some(before);
            }
        }
    }
    let mut live = BTreeMap::<_, RegisterSet>::new();
    for (state, moves) in &states {
        *live.entry(state.0.clone()).or_default() |=
            moves.iter().fold(needed[state], |all, (_, writes, _)| all | *writes);
    }
    live
}

fn instruction(routine: usize, step: &Step, guards: Guards) -> Instruction {
    let operand = |file, access| move |&first: &u8| Operand { file, access, first, count: 1 };
    let (read, write) =
        (operand(RegisterFile::General, Direction::Read), operand(RegisterFile::General, Direction::Write));
    let conditional = guards == Guards::Blind && step.guard.is_some();
    let (operands, flow) = match &step.action {
        Action::Compute { reads, writes } => {
            (writes.iter().map(write).chain(reads.iter().map(read)).collect(), Flow::Next)
        }
        Action::Compare { predicate, read: source } => {
            (vec![operand(RegisterFile::Predicate, Direction::Write)(predicate), read(source)], Flow::Next)
        }
        Action::Jump(target) => {
            (vec![], Flow::Branch { target: *target as u32 * INSTRUCTION_BYTES, conditional })
        }
        Action::Table(_) => (vec![], Flow::JumpTable { conditional }),
        Action::Call(_) => (vec![], Flow::Call { target: CallTarget::Register, conditional }),
        Action::Leave if routine == 0 => (vec![], Flow::Exit { conditional }),
        Action::Leave => (vec![], Flow::Return { conditional }),
    };
    let guard = step.guard.filter(|_| !conditional).map(|(predicate, value)| Guard {
        file: RegisterFile::Predicate,
        predicate,
        negated: !value,
    });
    Instruction { guard, effects: Effects::of(&operands).unwrap(), flow, ..Instruction::UNKNOWN }
}

struct Ours {
    /// By routine and step, for any caller.
    live: Vec<Vec<RegisterSet>>,
    /// For the step of each of the kernel's calls, the highest count in its callees.
    peaks: BTreeMap<usize, u16>,
}

/// With [`Guards::Blind`], control flow depends on something other than a guard.
fn ours(program: &Program, guards: Guards) -> Ours {
    let code: Vec<Vec<_>> = program
        .iter()
        .enumerate()
        .map(|(routine, steps)| steps.iter().map(|step| instruction(routine, step, guards)).collect())
        .collect();
    let body = |(routine, steps): (usize, &Vec<Step>)| {
        let (mut jump_tables, mut calls) = (Vec::new(), Vec::new());
        let offset = |&index: &usize| index as u32 * INSTRUCTION_BYTES;
        for (index, step) in steps.iter().enumerate() {
            let is_certain = guards == Guards::Exact || step.guard.is_none();
            match &step.action {
                Action::Table(targets) => jump_tables.push(JumpTable {
                    branch: offset(&index),
                    targets: targets.iter().map(offset).collect(),
                }),
                Action::Call(targets) => {
                    calls.push(CallEdge { index, is_certain, targets: targets.clone(), outside: None })
                }
                _ => {}
            }
        }
        let graph = FlowGraph::new(
            &code[routine],
            Layout { start: 0, routine_starts: &[0], jump_tables: &jump_tables },
        )
        .unwrap();
        RoutineBody {
            instructions: &code[routine],
            graph,
            calls,
            saves: Default::default(),
            is_kernel: routine == 0,
        }
    };
    let bodies: Vec<RoutineBody> = program.iter().enumerate().map(body).collect();
    let (solutions, _) = liveness::solve(&bodies);
    let callers = Callers::of_all(&bodies, &solutions, None);
    let live = |routine: usize| {
        (0..program[routine].len())
            .map(|step| solutions[routine].at(step).given(callers[routine].any))
            .collect()
    };
    let peaks = bodies[0]
        .calls
        .iter()
        .zip(&solutions[0].calls)
        .map(|(site, call)| (site.index, call.callee.peaks.highest(call.after.own)));
    Ours { live: (0..program.len()).map(live).collect(), peaks: peaks.collect() }
}

fn by_step(live: &BTreeMap<Vec<(usize, usize)>, RegisterSet>) -> BTreeMap<(usize, usize), RegisterSet> {
    let mut all = BTreeMap::<_, RegisterSet>::new();
    live.iter().for_each(|(stack, &set)| *all.entry(*stack.last().unwrap()).or_default() |= set);
    all
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_needed_register_is_called_dead(program in program(true)) {
        let ours = ours(&program, Guards::Exact);
        for ((routine, step), needed) in by_step(&naive(&program, Guards::Exact)) {
            prop_assert_eq!(needed - ours.live[routine][step], RegisterSet::EMPTY, "at {:?}", (routine, step));
        }
    }

    #[test]
    fn reading_guards_never_adds_a_register(program in program(false)) {
        let ours = ours(&program, Guards::Exact);
        for ((routine, step), at_most) in by_step(&naive(&program, Guards::Blind)) {
            prop_assert_eq!(ours.live[routine][step] - at_most, RegisterSet::EMPTY, "at {:?}", (routine, step));
        }
    }

    #[test]
    fn without_guards_sets_and_peaks_are_exact(mut program in program(false)) {
        for step in program.iter_mut().flatten().filter(|step| matches!(step.action, Action::Compute { .. } | Action::Compare { .. })) {
            step.guard = None;
        }
        let (ours, naive) = (ours(&program, Guards::Blind), naive(&program, Guards::Blind));
        for ((routine, step), live) in by_step(&naive) {
            prop_assert_eq!(ours.live[routine][step], live, "at {:?}", (routine, step));
        }
        for (call, peak) in ours.peaks {
            let inside = naive.iter().filter(|(stack, _)| stack.len() > 1 && stack[0] == (0, call));
            prop_assert_eq!(Some(peak), inside.map(|(_, live)| live.len()).max(), "in the call at {}", call);
        }
    }
}

#[test]
fn writes_under_opposite_guards_end_the_old_value() {
    let compute = |guard, reads: &[u8], writes: &[u8]| Step {
        guard,
        action: Action::Compute { reads: reads.into(), writes: writes.into() },
    };
    let kernel = vec![
        compute(None, &[], &[2, 3]),
        compute(None, &[], &[]),
        compute(Some((0, true)), &[], &[2, 3]),
        compute(Some((0, false)), &[], &[2]),
        compute(None, &[2, 3], &[]),
        Step { guard: None, action: Action::Leave },
    ];
    assert_eq!(ours(&vec![kernel], Guards::Exact).live[0][1].to_string(), "R1, R3");
}
