//! `sasslens check`: the gate for CI.

use std::path::PathBuf;

use sasslens::audit::{Audit, Level, Report, Rule, StatedPair, Verdict};

use super::CANNOT_ANSWER;
use super::criteria::{BaselineLock, Criteria, stated_pair};
use super::output::{self, Output};
use super::selection::{INPUT_HELP, Selection, folder};
use crate::error::Error;
use crate::render::page::Page;
use crate::render::{audit as render, json};

const AUDIT_FAILED: u8 = 1;

const EXAMPLES: &str = "\
Examples:
  sasslens check build/app                                  the rules of sasslens.toml, or the defaults
  sasslens check build/app --baseline registers.baseline    and nothing may grow
  sasslens check build/app --also sarif=audit.sarif --also markdown=audit.md

Exit codes: 0 passed, 1 failed, 2 something could not be judged.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, after_long_help = format!("{}\n{EXAMPLES}", rule_list()))]
pub struct Args {
    #[arg(required = true, value_name = "INPUT", help = INPUT_HELP)]
    inputs: Vec<PathBuf>,
    /// What `sasslens baseline` wrote [default: the one that the configuration names]
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Budgets, levels, waivers and pairs [default: the nearest sasslens.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The baseline's kernel OLD is now called NEW; may be repeated
    #[arg(long, value_name = "OLD=NEW", value_parser = stated_pair)]
    pair: Vec<StatedPair>,

    /// If the audit passes, lower the baseline to this build's figures
    #[arg(long)]
    ratchet: bool,
    /// Do not evaluate these rules
    #[arg(short = 'A', long, value_name = "RULE", value_delimiter = ',')]
    allow: Vec<Rule>,
    /// Only warn of these rules
    #[arg(short = 'W', long, value_name = "RULE", value_delimiter = ',')]
    warn: Vec<Rule>,
    /// Fail on these rules; `warnings` stands for all that would warn
    #[arg(short = 'D', long, value_name = "RULE", value_delimiter = ',', value_parser = denied)]
    deny: Vec<Denied>,
    /// Show every finding and every kernel as text, and what was waived
    #[arg(long)]
    all: bool,
    #[arg(long, default_value = "text")]
    format: Format,
    /// Also write the report to a file in another format; may be repeated
    #[arg(long, value_name = "FORMAT=FILE", value_parser = format_and_file)]
    also: Vec<(Format, PathBuf)>,
    /// Paths in findings start here [default: the nearest folder with a .git, or else with sasslens.toml]
    #[arg(long, value_name = "DIR", value_parser = folder)]
    repository: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
    Github,
    Markdown,
    Junit,
}

#[derive(Clone, Copy)]
enum Denied {
    Rule(Rule),
    Warnings,
}

pub fn run(args: &Args) -> Result<u8, Error> {
    let mut criteria = args.criteria()?;
    let _lock = match args.baseline.as_ref().or(criteria.config.baseline.as_ref()) {
        Some(file) if args.ratchet && file.is_file() => Some(BaselineLock::take(file)?),
        None if args.ratchet => {
            return Err(Error::new("--ratchet needs a baseline; name one with --baseline"));
        }
        _ => None,
    };
    criteria.read_baseline(args.baseline.as_deref())?;
    let audit = Audit { names_values: true, ..criteria.audit() };

    let read: Vec<PathBuf> = args.inputs.iter().cloned().chain(criteria.files()).collect();
    args.output.spare(&read)?;
    output::refuse_repeats(args.output.output.iter().chain(args.also.iter().map(|(_, path)| path)))?;
    for (_, path) in &args.also {
        output::spare(path, &read)?;
    }

    let (mut report, tightened) =
        args.selection.with_session(&args.inputs, |session, filter| match args.ratchet {
            true => Ok(audit.run_and_tighten(session, filter)?),
            false => Ok((audit.run(session, filter)?, None)),
        })?;
    if let Some(((old, file), new)) = audit.baseline.zip(tightened) {
        let text = new.to_string();
        if text != old.to_string() {
            output::write_to(Some(file), |out| out.write_all(text.as_bytes()))?;
            report.note_tightened();
        }
    }
    args.write(&report)?;
    Ok(match report.verdict {
        Verdict::Passed => 0,
        Verdict::Failed => AUDIT_FAILED,
        Verdict::Unjudged => CANNOT_ANSWER,
    })
}

impl Args {
    /// Flags override the file, and the stricter flag wins.
    fn criteria(&self) -> Result<Criteria, Error> {
        let mut criteria = Criteria::without_baseline(self.config.as_deref())?;
        criteria.repository = self.repository.clone().unwrap_or(criteria.repository);
        let config = &mut criteria.config;
        config.pairs.splice(..0, self.pair.iter().cloned());
        config.levels.extend(self.allow.iter().map(|&rule| (rule, Level::Allow)));
        config.levels.extend(self.warn.iter().map(|&rule| (rule, Level::Warn)));
        for denied in &self.deny {
            match denied {
                Denied::Rule(rule) => _ = config.levels.insert(*rule, Level::Deny),
                Denied::Warnings => config.denies_warnings = true,
            }
        }
        Ok(criteria)
    }

    fn write(&self, report: &Report) -> Result<(), Error> {
        for (format, path) in &self.also {
            let bytes = self.rendered(*format, report, false);
            output::write_to(Some(path), |out| out.write_all(&bytes))?;
        }
        self.output.write_all([self.rendered(self.format, report, true)])?;
        // A log that only shows an exit code leaves its reader guessing.
        if self.output.output.is_some() && report.verdict != Verdict::Passed {
            let mut page = Page::new(None, false);
            render::verdict(&mut page, report);
            output::error(format_args!("the audit {}", page.text()));
        }
        Ok(())
    }

    /// Only the main output may be for a terminal.
    fn rendered(&self, format: Format, report: &Report, is_main: bool) -> Vec<u8> {
        match format {
            Format::Text if is_main => {
                render::diagnostics(&self.output.page(), self.output.is_colored(), report, self.all).into()
            }
            Format::Text => render::diagnostics(&Page::new(None, false), false, report, self.all).into(),
            Format::Json => json::line(report),
            Format::Sarif => render::sarif(report).into(),
            Format::Github => render::github(report).into(),
            Format::Markdown => render::markdown(report).into(),
            Format::Junit => render::junit(report).into(),
        }
    }
}

fn denied(text: &str) -> Result<Denied, String> {
    if text == "warnings" { Ok(Denied::Warnings) } else { text.parse().map(Denied::Rule) }
}

fn format_and_file(text: &str) -> Result<(Format, PathBuf), String> {
    let (format, file) = text.split_once('=').ok_or("write it as FORMAT=FILE, such as sarif=audit.sarif")?;
    let format = clap::ValueEnum::from_str(format, false).map_err(|_| "the formats are those of --format")?;
    Ok((format, file.into()))
}

fn rule_list() -> String {
    let row = |rule: Rule| format!("  {rule:16} {:6}{}\n", rule.level().word(), rule.summary());
    format!("Rules, with their default levels:\n{}", Rule::ALL.map(row).concat())
}
