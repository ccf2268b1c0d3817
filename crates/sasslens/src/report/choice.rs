//! Which functions get more than a row. The limits count work and not time, so a page is the same everywhere.

use std::cmp::Reverse;

use crate::audit::Level;
use crate::summary::Function;

/// The most functions whose code a page usually has.
pub const USUAL_FUNCTIONS: usize = 500;
/// The most instructions that they usually have together.
pub const USUAL_INSTRUCTIONS: usize = 150_000;

/// How many functions get their code.
#[derive(Clone, Copy)]
pub enum Choice {
    /// As many as keep the page small enough to send.
    Usual,
    /// This many, however large they are.
    First(usize),
}

impl Choice {
    /// The chosen among `rows`, which are in their usual order, the most deserving first.
    ///
    /// Those with findings come first. After them the rankings take turns, so that whichever column a reader sorts
    /// the table by, the rows at its top have their code.
    pub(super) fn among(
        self,
        rows: &[Function],
        gravest_finding: impl Fn(&Function) -> Option<Level>,
    ) -> Vec<usize> {
        let (most, mut room) = match self {
            Self::Usual => (USUAL_FUNCTIONS, USUAL_INSTRUCTIONS),
            Self::First(count) => (count, usize::MAX),
        };
        let with_findings = ranked_by(rows, gravest_finding);
        let rankings = [
            (0..rows.len()).collect(),
            ranked_by(rows, |row| row.spill_bytes().filter(|&bytes| bytes > 0)),
            ranked_by(rows, |row| row.registers),
            ranked_by(rows, |row| Some(row.spikes()).filter(|&spikes| spikes > 0)),
            ranked_by(rows, |row| row.stack_bytes.filter(|&bytes| bytes > 0)),
        ];
        // The worst of each kind are shown however large they are.
        let leaders: Vec<usize> = [&with_findings, &rankings[0], &rankings[1]]
            .iter()
            .filter_map(|ranking| ranking.first().copied())
            .collect();
        let in_turns =
            (0..rows.len()).flat_map(|place| rankings.iter().filter_map(move |ranking| ranking.get(place)));

        let (mut chosen, mut is_chosen) = (Vec::new(), vec![false; rows.len()]);
        for &row in with_findings.iter().chain(in_turns) {
            if chosen.len() == most {
                break;
            }
            let size = rows[row].instructions;
            if !is_chosen[row] && (size <= room || leaders.contains(&row)) {
                is_chosen[row] = true;
                chosen.push(row);
                room = room.saturating_sub(size);
            }
        }
        chosen
    }
}

/// The rows that have a figure, the highest first.
fn ranked_by<T: Ord>(rows: &[Function], figure: impl Fn(&Function) -> Option<T>) -> Vec<usize> {
    let mut ranked: Vec<_> =
        rows.iter().zip(0..).filter_map(|(row, at)| Some((Reverse(figure(row)?), at))).collect();
    ranked.sort();
    ranked.into_iter().map(|(_, at)| at).collect()
}
