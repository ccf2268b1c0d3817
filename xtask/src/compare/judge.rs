//! Holds each decoded instruction against nvdisasm's answer.

use anyhow::{Context, Result, ensure};
use sasslens::analysis::nvdisasm_count::{highest_register, nvdisasm_count};
use sasslens::cubin::CodeSection;
use sasslens::model::{CallTarget, Flow, Instruction, RegisterFile, Role, Term};

use super::listing::{Answer, Listing, Marks, Names};
use super::sample::{self, Sample};
use super::tally::{Aspect, Tally};
use super::{Mode, faults};

/// Mutated code is nonsense as a whole, so only its single words are judged.
pub(super) fn cubin(sample: &Sample, listing: &Listing, mode: Mode, tally: &mut Tally) -> Result<()> {
    let cubin = sample.parse()?;
    let decode = |section: &CodeSection| -> Vec<_> {
        section.words().map(|(offset, word)| sample.decoder.decode(word, offset)).collect()
    };
    let decoded: Vec<_> = cubin.sections.iter().map(decode).collect();
    let known = |code: &[Option<Instruction>]| code.iter().flatten().cloned().collect::<Vec<_>>();
    let sections = || cubin.sections.iter().zip(&decoded);
    let highest = sections().map(|(section, code)| highest_register(section, &known(code))).max();

    for (section, code) in sections() {
        let answers =
            listing.0.get(section.symbol).with_context(|| format!("no listing of {}", section.symbol))?;
        let words: Vec<_> = section.words().map(|(_, word)| word).collect();
        for answer in answers {
            ensure!(answer.index() < words.len(), "nvdisasm lists more than there is of {}", section.symbol);
            judge_word(words[answer.index()], code[answer.index()].as_ref(), answer, tally);
        }
        if mode == Mode::Mutated {
            continue;
        }
        let whole = Some(known(code)).filter(|known| known.len() == code.len());
        let counts = whole.map(|code| nvdisasm_count(section, &code, highest.unwrap_or_default()));
        judge_counts(sample, section, counts.as_deref(), answers, tally);
    }
    Ok(())
}

/// In a section with an unknown word, every count is a miss. A wrong count spreads upwards, so the last one of a
/// section is the one to look at.
fn judge_counts(
    sample: &Sample,
    section: &CodeSection,
    ours: Option<&[u16]>,
    answers: &[Answer],
    tally: &mut Tally,
) {
    let mut last_miss = None;
    for answer in answers {
        let Some(theirs) = answer.count else { continue };
        let ours = ours.map(|counts| counts[answer.index()]);
        if !tally.count(Aspect::Count, ours == Some(theirs)) {
            last_miss = ours.map(|ours| (answer, ours, theirs));
        }
    }
    if let Some((answer, ours, theirs)) = last_miss {
        let (origin, symbol) = (&sample.origin, section.symbol);
        tally.note(Aspect::Count, answer.mnemonic().to_owned(), || {
            format!("{origin} {symbol} {:#x} {}: {ours}, not {theirs}", answer.offset, answer.text)
        });
    }
}

fn judge_word(word: u128, instruction: Option<&Instruction>, answer: &Answer, tally: &mut Tally) {
    let mut note = |aspect, agrees, detail: &dyn Fn() -> String| {
        if !tally.count(aspect, agrees) {
            let opcode = format!("{} {:#x}", answer.mnemonic(), sample::key(word));
            let (high, low) = ((word >> 64) as u32, word as u64);
            tally.note(aspect, opcode, || format!("{high:08x}_{low:016x} {}: {}", answer.text, detail()));
        }
    };
    let theirs = faults::corrected(answer);
    note(Aspect::Known, instruction.is_some(), &|| describe(theirs));
    let Some(instruction) = instruction else { return };

    note(Aspect::Text, text_agrees(instruction, answer), &|| {
        format!("{} {:x?}", instruction.mnemonic(), instruction.flow)
    });
    note(Aspect::Role, role_agrees(instruction.role(), answer), &|| format!("{:x?}", instruction.role()));
    if answer.count.is_some() {
        let ours = faults::confirmable(Marks::of(instruction));
        let detail =
            || format!("lacks {}; adds {}", describe(theirs.without(ours)), describe(ours.without(theirs)));
        for (index, file) in RegisterFile::ALL.into_iter().enumerate() {
            let agrees =
                ours.reads[index] == theirs.reads[index] && ours.writes[index] == theirs.writes[index];
            note(Aspect::Registers(file), agrees, &detail);
        }
    }
}

fn describe(marks: Marks) -> String {
    format!("[{} <- {}]", Names(&marks.writes), Names(&marks.reads))
}

/// The mnemonic, the guard and the branch target.
fn text_agrees(instruction: &Instruction, answer: &Answer) -> bool {
    let target_agrees = match instruction.flow {
        Flow::Branch { target, .. }
        | Flow::Rendezvous { target }
        | Flow::Call { target: CallTarget::Local(target), .. } => answer.target == Some(target),
        Flow::Next => answer.target.is_none() || !answer.operation().contains(" `("),
        _ => true,
    };
    let guard = instruction.guard.map(|guard| format!("{guard} ")).unwrap_or_default();
    instruction.mnemonic() == answer.mnemonic()
        && answer.text.strip_prefix(&guard) == Some(answer.operation())
        && (target_agrees || instruction.role() == Role::ReturnAddress)
}

/// Whether the numbers of a role stand in the text, and whether what the text calls a move has a role.
fn role_agrees(role: Role, answer: &Answer) -> bool {
    let text = answer.operation();
    let last = text.rsplit(", ").next().unwrap_or_default();
    let is_relocated = text.contains("`(") || text.contains('@');
    let ends_in = |number: i64, end: &str| {
        number == 0
            || text.contains(&format!("{}{:#x}{end}", if number < 0 { "-" } else { "" }, number.abs()))
    };
    match role {
        _ if is_relocated => true,
        Role::Immediate(_) if answer.mnemonic() == "HFMA2" => text.matches("RZ").count() == 2,
        Role::Immediate(0) => text.contains("RZ") || last.starts_with("0x"),
        Role::Immediate(value) => last.ends_with(&format!("{value:x}")) || ends_in((value as i32).into(), ""),
        Role::Copy => !text.contains(['-', '~', '[']),
        Role::ConstantLoad(slot) => {
            let offset_agrees = ends_in(slot.offset.into(), "]") || ends_in((slot.offset as i16).into(), "]");
            offset_agrees && last.starts_with(&format!("c[{:#x}]", slot.bank))
        }
        Role::Memory(access) => ends_in(access.displacement.into(), "]") || !text.contains(['R', 'Z']),
        Role::Sum { term: Term::Number(number), .. } => {
            ends_in(number.into(), "") || ends_in((number as u32).into(), "")
        }
        Role::Sum { term: Term::Constant(slot), .. } => {
            let offset_agrees = ends_in(slot.offset.into(), "]") || ends_in((slot.offset as i16).into(), "]");
            offset_agrees && text.contains(&format!("c[{:#x}]", slot.bank))
        }
        Role::Sum { term: Term::None, .. } => !text.contains(".X"),
        Role::RegisterLimit(limit) => ends_in(limit.into(), ""),
        Role::GroupProduct { closes_batch } => closes_batch == (last == "gsb0"),
        Role::GroupWait { spared } => last == format!("{spared:#x}"),
        Role::Other if text.starts_with("WARPGROUP.DEPBAR") => false,
        Role::Other => {
            let is_move = matches!(answer.mnemonic(), "MOV" | "UMOV") || text.starts_with("IMAD.MOV");
            !is_move
                || last.starts_with("-R")
                || last.starts_with("-c")
                || answer.marks.writes == Marks::default().writes
        }
        Role::SpecialRegister | Role::ReturnAddress | Role::ScoreboardWait(_) | Role::Padding => true,
    }
}
