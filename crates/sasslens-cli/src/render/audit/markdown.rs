//! Markdown for a comment on a pull request, or for a job's summary.

use sasslens::audit::{Finding, Report};

use super::phrases;
use crate::render::page::printable;
use crate::render::words::counted;

/// GitHub refuses a comment of more than 65,536 characters. The rest is room for what a job adds.
const MOST_BYTES: usize = 60_000;
const FINDINGS: usize = 30;
const KERNELS: usize = 8;
const NAMES: usize = 5;

pub fn markdown(report: &Report) -> String {
    let (word, grounds) = phrases::verdict(report);
    let notes: String =
        phrases::notes(report, NAMES).iter().map(|note| format!("- {}\n", text(note))).collect();
    let start = format!("### Register audit {word}\n\n{}\n\n{notes}", text(&grounds));
    let unjudged = report
        .unjudged
        .iter()
        .map(|each| format!("\n**Not judged:** {}; {}\n", text(&phrases::unjudged(each)), text(&each.help)));
    let sections = unjudged.chain(report.findings.iter().map(finding)).take(FINDINGS);
    bounded(start, sections, report.unjudged.len() + report.findings.len(), "finding")
}

/// `start`, and as many of `count` sections as fit.
pub fn bounded(
    mut start: String,
    sections: impl Iterator<Item = String>,
    count: usize,
    noun: &str,
) -> String {
    let mut left = count;
    for section in sections {
        if start.len() + section.len() > MOST_BYTES {
            break;
        }
        start += &section;
        left -= 1;
    }
    if left > 0 {
        start += &format!("\nNot shown: {}. `--format json` has all.\n", counted(left, noun));
    }
    start
}

fn finding(finding: &Finding) -> String {
    let severity = phrases::severity(finding.level);
    let mut section =
        format!("\n#### {severity} `{}`: {}\n\n", finding.rule, text(&phrases::headline(finding)));
    let place = finding.place.iter().map(|place| code(&place.to_string()));
    let cause: Vec<String> = place.chain(phrases::cause_detail(finding).map(text)).collect();
    if !cause.is_empty() {
        section += &format!("{}\n\n", cause.join(": "));
    }
    if let Some(line) = finding.place.as_ref().and_then(|place| place.text.as_ref()) {
        section += &format!("    {}\n\n", printable(&phrases::cut(line.trim(), 200).replace('\t', " ")));
    }
    if let Some(values) = phrases::values(finding) {
        section += &format!("{}\n\n", text(values));
    }
    let (rows, others) = phrases::kernel_rows(finding, KERNELS);
    if !rows.is_empty() {
        section += "| Kernel | Figures |\n|---|---|\n";
        section
            .extend(rows.iter().map(|(name, figures)| format!("| {} | {} |\n", cell(name), text(figures))));
        section += &if others > 0 { format!("| and {others} more | |\n\n") } else { "\n".into() };
    }
    // Help is our own text, and its backticks are meant.
    section + &format!("Help: {}\n", finding.help.replace('_', "\\_"))
}

/// Text that stays text: no markup, link, mention or reference comes of it.
pub fn text(text: &str) -> String {
    let text =
        printable(&phrases::cut(text, 2000)).replace("://", ":\u{200b}//").replace("www.", "www\u{200b}.");
    let mut escaped = String::new();
    for character in text.chars() {
        match character {
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '~' | '&' | '$' => {
                escaped.extend(['\\', character])
            }
            '@' | '#' => escaped.extend(['\\', character, '\u{200b}']),
            _ => escaped.push(character),
        }
    }
    escaped
}

fn code(text: &str) -> String {
    format!("`{}`", printable(&phrases::cut(text, 300)).replace('`', "'"))
}

/// Code in a table, where a bar would end the cell even so.
fn cell(text: &str) -> String {
    code(text).replace('|', "\\|")
}
