//! Finds the source lines that give a call-free change its gain, so that the user need edit only those.
//!
//! Each line is left out in turn, which ranks the lines by what that loses. The losses do not add up, so the
//! first line alone, the first two and so on are then built and timed too.

use std::collections::{BTreeMap, BTreeSet};

use sasslens::model::{FrameId, SassFunction};
use sasslens::variants::{LineGain, SiteId, SourceLine, Variant};

use super::contest::TrialId;
use super::replay::Interruption;
use super::search::Search;

/// More lines than this are tried in groups of neighbours.
const MOST_GROUPS: usize = 12;

/// Lines that are changed or left out together.
struct Group {
    lines: Vec<SourceLine>,
    sites: Vec<SiteId>,
    speedup_without: f64,
}

pub fn source_line(function: &SassFunction, frame: FrameId) -> SourceLine {
    let frame = function.frames.get(frame);
    SourceLine {
        file: frame.at.file.path.clone(),
        line: frame.at.line,
        function: frame.function.short.clone(),
    }
}

/// The variants that this builds stay in the search, where one with fewer lines may come to lead.
pub fn attribute(search: &mut Search, best: TrialId) -> Result<Vec<LineGain>, Interruption> {
    let whole = search.contest.trials[best].variant.clone();
    let (mut groups, unplaced) = groups_of(search, &whole);
    let only = |groups: &mut dyn Iterator<Item = &Group>| {
        let sites: BTreeSet<SiteId> =
            groups.flat_map(|group| &group.sites).chain(&unplaced).copied().collect();
        Variant { sites: Some(sites), ..whole.clone() }
    };
    let count = groups.len();
    if count < 2 {
        let speedup_up_to_here = Some(search.contest.speedup(best));
        let gain = |group: Group| LineGain {
            lines: group.lines,
            speedup_without: None,
            speedup_up_to_here,
            gain_up_to_here: None,
        };
        return Ok(groups.into_iter().map(gain).collect());
    }

    let without = |left_out| only(&mut groups.iter().take(left_out).chain(groups.iter().skip(left_out + 1)));
    let variants: Vec<Variant> = (0..count).map(without).collect();
    for (group, trial) in groups.iter_mut().zip(search.try_all(&variants)?) {
        let Some(trial) = trial else { return Ok(Vec::new()) };
        group.speedup_without = search.contest.speedup(trial);
    }
    groups.sort_by(|a, b| a.speedup_without.total_cmp(&b.speedup_without));

    // All but the last group, and all groups, have been timed already.
    let mut firsts = vec![None; count];
    let untimed = if search.has_time_for(0) { 0 } else { count.saturating_sub(2) };
    let variants: Vec<Variant> =
        (untimed + 1..count).map(|length| only(&mut groups.iter().take(length))).collect();
    firsts.splice(untimed..count, search.try_all(&variants)?.into_iter().chain([Some(best)]));

    let gain = |(group, first): (Group, Option<TrialId>)| LineGain {
        lines: group.lines,
        speedup_without: Some(group.speedup_without),
        speedup_up_to_here: first.map(|trial| search.contest.speedup(trial)),
        gain_up_to_here: None,
    };
    Ok(groups.into_iter().zip(firsts).map(gain).collect())
}

/// Gives each speed-up as a part of the time that the recommended variant saves.
pub fn add_shares(gains: &mut [LineGain], recommended_speedup: f64) {
    let time_saved = |speedup: f64| 1.0 - 1.0 / speedup;
    for gain in gains {
        gain.gain_up_to_here =
            gain.speedup_up_to_here.map(|speedup| time_saved(speedup) / time_saved(recommended_speedup));
    }
}

/// The sites that a variant rewrites, by line, and those that have no line.
fn groups_of(search: &Search, variant: &Variant) -> (Vec<Group>, Vec<SiteId>) {
    let mut by_line = BTreeMap::<SourceLine, Vec<SiteId>>::new();
    let mut unplaced = Vec::new();
    for site in
        search.rebuilder.sites().iter().filter(|site| variant.change_at(site.id, site.operation).is_some())
    {
        match site.frame {
            Some(frame) => {
                by_line.entry(source_line(search.rebuilder.function(), frame)).or_default().push(site.id)
            }
            None => unplaced.push(site.id),
        }
    }
    let by_line: Vec<_> = by_line.into_iter().collect();
    let group = |lines: &[(SourceLine, Vec<SiteId>)]| Group {
        lines: lines.iter().map(|(line, _)| line.clone()).collect(),
        sites: lines.iter().flat_map(|(_, sites)| sites).copied().collect(),
        speedup_without: 0.0,
    };
    let lines_in_group = by_line.len().div_ceil(MOST_GROUPS).max(1);
    (by_line.chunks(lines_in_group).map(group).collect(), unplaced)
}
