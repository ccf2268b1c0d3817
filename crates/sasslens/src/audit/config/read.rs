//! Reads a configuration. Nothing in it is ignored: a misspelt key would switch a check off in silence.

use std::collections::BTreeMap;
use std::path::Path;
use std::str::FromStr;

use regex::Regex;
use strum::IntoEnumIterator;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Budget, Config, KernelScope, Tolerance, Waiver};
use crate::audit::error::{AuditError, Result};
use crate::audit::launch::GivenLaunch;
use crate::audit::measure::Measure;
use crate::audit::pairing::StatedPair;
use crate::audit::places::Place;
use crate::audit::rule::Rule;
use crate::audit::text::{self, Text, unknown};
use crate::{KernelPattern, limits};

/// The version of the format.
const VERSION: u32 = 1;

type TomlValue<'a> = Spanned<DeValue<'a>>;

impl Config {
    /// Reads a `sasslens.toml`.
    pub fn read(path: &Path) -> Result<Self> {
        let mut config = Self::parse(&path.display().to_string(), &text::read(path, limits::CONFIG_BYTES)?)?;
        config.baseline = config.baseline.map(|baseline| path.with_file_name("").join(baseline));
        Ok(config)
    }

    /// Reads the text of one. `file` names it in errors and findings.
    pub fn parse(file: &str, text: &str) -> Result<Self> {
        let reader = ConfigReader(Text::new(file, text));
        let root = DeTable::parse(reader.0.text).map_err(|fault| {
            let line = reader.0.line_of(fault.span().map_or(0, |span| span.start));
            reader.0.error_on(line, &format!("not valid TOML: {}", fault.message()))
        })?;
        reader.config(&Spanned::new(root.span(), DeValue::Table(root.into_inner())))
    }
}

struct ConfigReader<'a>(Text<'a>);

impl ConfigReader<'_> {
    fn config(&self, root: &TomlValue) -> Result<Config> {
        // A later version may have other keys, so it is refused for its number and not for them.
        if let Some(version) = root.get_ref().get("version")
            && self.number(version, u32::MAX)? != VERSION
        {
            return Err(
                self.error(version, &format!("this sasslens reads only version {VERSION}; upgrade it"))
            );
        }
        let table = self.table(
            root,
            "key",
            ["version", "baseline", "rules", "tolerance", "budget", "waiver", "pair"],
        )?;
        let each = |key| table.get(key).map_or(&[][..], |value| one_or_many(value)).iter();
        let mut config = Config {
            file: Some(self.0.file.into()),
            baseline: table.get("baseline").map(|path| self.string(path)).transpose()?.map(Into::into),
            budgets: each("budget").map(|budget| self.budget(budget)).collect::<Result<_>>()?,
            waivers: each("waiver").map(|waiver| self.waiver(waiver)).collect::<Result<_>>()?,
            pairs: each("pair").map(|pair| self.pair(pair)).collect::<Result<_>>()?,
            ..Config::default()
        };
        if let Some(rules) = table.get("rules") {
            let levels = self.table(rules, "rule", Rule::ALL.map(Rule::code))?;
            for (rule, level) in Rule::ALL.iter().filter_map(|&rule| Some((rule, levels.get(rule.code())?))) {
                config.levels.insert(rule, self.parsed(level)?);
            }
        }
        if let Some(tolerances) = table.get("tolerance") {
            let tolerances = self.table(tolerances, "key", Measure::compiled().map(Measure::key))?;
            for (measure, value) in measures_in(&tolerances) {
                config.tolerances.insert(measure, self.tolerance(value)?);
            }
        }
        Ok(config)
    }

    fn budget(&self, value: &TomlValue) -> Result<Budget> {
        let keys = ["kernel", "arch", "block_size", "dynamic_shared_bytes"]
            .into_iter()
            .chain(Measure::iter().map(Measure::key));
        let table = self.table(value, "key", keys)?;
        let limit = |(measure, value): (Measure, _)| {
            Ok((measure, self.number(value, if measure.is_percent() { 100 } else { u32::MAX - 1 })?))
        };
        let block_size = |value: &&TomlValue| match self.number(value, 1024)? {
            0 => Err(self.error(value, "a block has at least 1 thread")),
            threads => Ok(threads),
        };
        let budget = Budget {
            scope: self.scope(value, &table)?,
            limits: measures_in(&table).map(limit).collect::<Result<_>>()?,
            launch: GivenLaunch {
                block_size: table.get("block_size").map(block_size).transpose()?,
                dynamic_shared_bytes: table
                    .get("dynamic_shared_bytes")
                    .map(|bytes| self.number(bytes, u32::MAX))
                    .transpose()?,
            },
        };
        if budget.limits.is_empty() && budget.launch == GivenLaunch::default() {
            return Err(self.error(value, "this budget limits nothing; add a line such as `registers = 64`"));
        }
        Ok(budget)
    }

    fn waiver(&self, value: &TomlValue) -> Result<Waiver> {
        let table = self.table(value, "key", ["rule", "kernel", "arch", "cause", "reason"])?;
        let rules: Vec<Rule> = self.list(table.get("rule"))?;
        let reason = table.get("reason").map_or(Ok(""), |reason| self.string(reason))?.trim();
        if rules.is_empty() {
            return Err(
                self.error(value, "this waiver names no rule; add a line such as `rule = \"spills\"`")
            );
        }
        if reason.is_empty() {
            return Err(self.error(value, "this waiver gives no reason; add `reason = \"...\"`"));
        }
        let cause = table.get("cause").map(|cause| self.pattern(cause)).transpose()?;
        Ok(Waiver { scope: self.scope(value, &table)?, rules, cause, reason: reason.into() })
    }

    fn pair(&self, value: &TomlValue) -> Result<StatedPair> {
        let table = self.table(value, "key", ["old", "new"])?;
        let name = |key| match table.get(key).map(|name| self.string(name)).transpose()? {
            None | Some("") => {
                Err(self.error(value, &format!("this pair lacks a name; add `{key} = \"...\"`")))
            }
            Some(name) => Ok(name),
        };
        Ok(StatedPair::new(name("old")?, name("new")?))
    }

    fn scope(&self, whole: &TomlValue, table: &BTreeMap<&str, &TomlValue>) -> Result<KernelScope> {
        let telling = ["kernel", "cause", "arch"].iter().find_map(|key| table.get(key)).unwrap_or(&whole);
        let line = self.0.line_of(telling.span().start);
        Ok(KernelScope {
            kernel: table.get("kernel").map(|kernel| self.kernel_pattern(kernel)).transpose()?,
            archs: self.list(table.get("arch"))?,
            written_at: Place {
                path: self.0.file.into(),
                line: line as u32,
                text: Some(self.0.line(line).into()),
                in_repository: false,
                location: None,
            },
        })
    }

    fn tolerance(&self, value: &TomlValue) -> Result<Tolerance> {
        let Some(text) = value.get_ref().as_str() else {
            return self.number(value, u32::MAX).map(Tolerance::Amount);
        };
        let percent = text.strip_suffix('%').and_then(|digits| digits.trim().parse().ok());
        percent.map(Tolerance::Percent).ok_or_else(|| {
            self.error(value, "write a tolerance as a whole number, such as 8, or like \"10%\"")
        })
    }

    /// A table whose keys are all among `known`.
    fn table<'v, 'a>(
        &self,
        value: &'v TomlValue<'a>,
        what: &str,
        known: impl IntoIterator<Item = &'static str>,
    ) -> Result<BTreeMap<&'v str, &'v TomlValue<'a>>> {
        let known: Vec<&str> = known.into_iter().collect();
        let table = value.get_ref().as_table().ok_or_else(|| self.expected(value, "a table"))?;
        let strangers = table.keys().filter(|key| !known.contains(&&**key.get_ref()));
        match strangers.min_by_key(|key| key.span().start) {
            Some(key) => Err(self.error(key, &unknown(what, key.get_ref(), known))),
            None => Ok(table.iter().map(|(key, value)| (&**key.get_ref(), value)).collect()),
        }
    }

    fn list<T: FromStr<Err = String>>(&self, value: Option<&&TomlValue>) -> Result<Vec<T>> {
        value.into_iter().flat_map(|value| one_or_many(value)).map(|value| self.parsed(value)).collect()
    }

    fn parsed<T: FromStr<Err = String>>(&self, value: &TomlValue) -> Result<T> {
        self.string(value)?.parse().map_err(|problem: String| self.error(value, &problem))
    }

    /// A name as it is printed need not be a regular expression. A glob such as `*blur` is neither, and is refused.
    fn kernel_pattern(&self, value: &TomlValue) -> Result<KernelPattern> {
        let text = self.string(value)?;
        if !text.contains(['<', '(']) {
            self.pattern(value)?;
        }
        Ok(KernelPattern::new(text))
    }

    fn pattern(&self, value: &TomlValue) -> Result<Regex> {
        Regex::new(self.string(value)?).map_err(|fault| {
            let fault = fault.to_string();
            let fault = fault.lines().last().unwrap_or_default().trim_start_matches("error: ");
            self.error(value, &format!("not a regular expression ({fault}); write .* for any text"))
        })
    }

    fn string<'v>(&self, value: &'v TomlValue) -> Result<&'v str> {
        value.get_ref().as_str().ok_or_else(|| self.expected(value, "text in quotes"))
    }

    fn number(&self, value: &TomlValue, most: u32) -> Result<u32> {
        let integer = value.get_ref().as_integer().ok_or_else(|| self.expected(value, "a whole number"))?;
        let number = u32::from_str_radix(integer.as_str(), integer.radix()).ok().filter(|&it| it <= most);
        number.ok_or_else(|| self.error(value, &format!("write a number from 0 to {most}")))
    }

    fn expected(&self, value: &TomlValue, wanted: &str) -> AuditError {
        self.error(value, &format!("write {wanted} in place of this {}", value.get_ref().type_str()))
    }

    fn error<T>(&self, at: &Spanned<T>, problem: &str) -> AuditError {
        self.0.error_on(self.0.line_of(at.span().start), problem)
    }
}

fn one_or_many<'v, 'a>(value: &'v TomlValue<'a>) -> &'v [TomlValue<'a>] {
    value.get_ref().as_array().map_or(std::slice::from_ref(value), |values| values)
}

fn measures_in<'v, 'a>(
    table: &BTreeMap<&str, &'v TomlValue<'a>>,
) -> impl Iterator<Item = (Measure, &'v TomlValue<'a>)> {
    Measure::iter().filter_map(|measure| Some((measure, *table.get(measure.key())?)))
}
