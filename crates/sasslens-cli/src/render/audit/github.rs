//! Workflow commands, which GitHub Actions shows as annotations on the lines of a pull request.

use super::phrases;
use crate::render::page::printable;
use sasslens::audit::Report;

const KERNELS: usize = 10;
const NAMES: usize = 5;

pub fn github(report: &Report) -> String {
    let mut text = String::new();
    for each in &report.unjudged {
        text +=
            &command("error", &[("title", "sasslens".into())], &[phrases::unjudged(each), each.help.clone()]);
    }
    for finding in &report.findings {
        let mut properties =
            vec![("title", format!("sasslens {}: {}", finding.rule, phrases::headline(finding)))];
        let mut lines = vec![phrases::headline(finding)];
        match &finding.place {
            Some(place) if place.in_repository => {
                properties
                    .splice(..0, [("file", place.path.clone()), ("line", place.line.max(1).to_string())]);
            }
            place => lines.extend(place.iter().map(|place| format!("at {place}"))),
        }
        lines.extend(phrases::body(finding, KERNELS));
        text += &command(phrases::severity(finding.level), &properties, &lines);
    }
    let (word, grounds) = phrases::verdict(report);
    let lines = [vec![format!("{word}: {grounds}")], phrases::notes(report, NAMES)].concat();
    text + &command("notice", &[("title", "sasslens".into())], &lines)
}

fn command(name: &str, properties: &[(&str, String)], lines: &[String]) -> String {
    let escaped = |text: &str| printable(text).replace('%', "%25");
    let property = |(key, value): &(&str, String)| {
        format!("{key}={}", escaped(value).replace(':', "%3A").replace(',', "%2C"))
    };
    let properties: Vec<String> = properties.iter().map(property).collect();
    let lines: Vec<String> = lines.iter().map(|line| escaped(line)).collect();
    format!("::{name} {}::{}\n", properties.join(","), lines.join("%0A"))
}
