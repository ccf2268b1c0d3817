//! Workflow commands, which GitHub Actions shows as annotations on the lines of a pull request.

use percent_encoding::{AsciiSet, utf8_percent_encode};
use sasslens::audit::{Finding, Level, Report};

use super::phrases;
use crate::render::page::printable;
use crate::render::words::counted;

/// GitHub shows this many errors, and this many warnings, of one step. It drops the rest in silence.
const ANNOTATIONS: usize = 10;
const KERNELS: usize = 10;
const NAMES: usize = 5;

const IN_MESSAGE: &AsciiSet = &AsciiSet::EMPTY.add(b'%');
const IN_PROPERTY: &AsciiSet = &IN_MESSAGE.add(b':').add(b',');

pub fn github(report: &Report) -> String {
    let title = [("title", "sasslens".to_owned())];
    let (mut errors, mut warnings) = (Vec::new(), Vec::new());
    for each in &report.unjudged {
        errors.push(command("error", &title, &[phrases::unjudged(each), each.help.clone()]));
    }
    // Findings come with the gravest first.
    for finding in &report.findings {
        if finding.level == Level::Deny { &mut errors } else { &mut warnings }.push(annotation(finding));
    }

    let (word, grounds) = phrases::verdict(report);
    let mut summary = vec![format!("{word}: {grounds}")];
    let mut text = String::new();
    for (all, noun) in [(errors, "more error"), (warnings, "more warning")] {
        text.extend(all.iter().take(ANNOTATIONS).map(String::as_str));
        if all.len() > ANNOTATIONS {
            let left = counted(all.len() - ANNOTATIONS, noun);
            summary.push(format!(
                "{left} not shown, since GitHub shows {ANNOTATIONS} for a step; the other formats have them"
            ));
        }
    }
    summary.extend(phrases::notes(report, NAMES));
    text + &command("notice", &title, &summary)
}

fn annotation(finding: &Finding) -> String {
    let (mut properties, mut lines) = (Vec::new(), vec![phrases::headline(finding)]);
    match &finding.place {
        Some(place) if place.in_repository => {
            properties.extend([("file", place.path.clone()), ("line", place.line.max(1).to_string())]);
        }
        Some(place) => lines.push(format!("at {place}")),
        None => {}
    }
    properties.push(("title", format!("sasslens {}: {}", finding.rule, phrases::headline(finding))));
    lines.extend(phrases::body(finding, KERNELS));
    command(phrases::severity(finding.level), &properties, &lines)
}

fn command(name: &str, properties: &[(&str, String)], lines: &[String]) -> String {
    let properties: Vec<String> =
        properties.iter().map(|(key, value)| format!("{key}={}", escaped(value, IN_PROPERTY))).collect();
    let lines: Vec<String> = lines.iter().map(|line| escaped(line, IN_MESSAGE)).collect();
    format!("::{name} {}::{}\n", properties.join(","), lines.join("%0A"))
}

/// The runner decodes only a few escapes, so text outside ASCII stays as it is.
fn escaped(text: &str, special: &'static AsciiSet) -> String {
    let mut escaped = String::new();
    for character in printable(text).chars() {
        match character.is_ascii() {
            true => escaped.extend(utf8_percent_encode(character.encode_utf8(&mut [0]), special)),
            false => escaped.push(character),
        }
    }
    escaped
}
