//! Reads a baseline. Order, indentation, blank lines and comments do not matter.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::str::FromStr;

use super::{CALLS, LOADS, VERSION};
use crate::audit::kernel::{Calls, Cost, Kernel, Key, Part};
use crate::audit::measure::{Measure, UNBOUNDED};
use crate::audit::snapshot::Compiler;
use crate::audit::text::{self, Text, unknown};
use crate::audit::{Snapshot, names};
use crate::error::{Error, Result};
use crate::limits;
use crate::model::FunctionKind;

const HEADING: &str = "sasslens-baseline";
const OTHER_KEYS: [&str; 14] = [
    "compiler",
    "kernel",
    "function",
    "parameters",
    "file",
    "unlinked",
    "register_cap",
    "launch_bounds",
    "shared_bytes",
    "barriers",
    "instructions",
    "body:",
    "part",
    "call",
];

impl Snapshot {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&path.display().to_string(), &text::read(path, limits::BASELINE_BYTES)?)
    }

    /// Whether a file starts as a baseline does.
    pub fn is_baseline(path: &Path) -> bool {
        let Some(file) = path.is_file().then(|| File::open(path).ok()).flatten() else { return false };
        let mut lines = BufReader::new(file.take(1 << 16)).lines().map_while(Result::ok);
        lines.any(|line| line.trim_start_matches(['\u{feff}', ' ', '\t']).starts_with(HEADING))
    }

    /// `file` names the text in errors.
    pub fn parse(file: &str, text: &str) -> Result<Self> {
        let text = Text::new(file, text);
        let mut lines = (1..)
            .zip(text.text.lines().map(names::tidy))
            .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        match lines.next().as_ref().map(|(number, line)| (number, first_word(line))) {
            Some((_, (HEADING, version))) if version.parse() == Ok(VERSION) => {}
            Some((&number, (HEADING, _))) => {
                let problem = format!("this sasslens reads only version {VERSION}; upgrade it");
                return Err(text.error_on(number, &problem));
            }
            _ => return Err(Error::in_file(file, "not a baseline; `sasslens baseline` writes one")),
        }
        let (mut snapshot, mut keys, mut start) = (Self::default(), Vec::new(), 0);
        let complete = |keys: &[String], start: usize| match ["registers", "peak_live"]
            .into_iter()
            .find(|needed| start > 0 && !keys.iter().any(|key| key == needed))
        {
            Some(key) => Err(text.error_on(start, &format!("`{key}` is missing; write the baseline again"))),
            None => Ok(()),
        };
        for (number, line) in lines {
            let (key, rest) = first_word(&line);
            match key {
                "kernel" | "function" => {
                    complete(&std::mem::take(&mut keys), std::mem::replace(&mut start, number))?;
                }
                "compiler" | "part" | "call" => {}
                _ if keys.iter().any(|earlier| earlier == key) => {
                    return Err(text.error_on(number, &format!("this kernel has `{key}` twice; keep one")));
                }
                _ => keys.push(key.to_owned()),
            }
            snapshot.add_line(key, rest).map_err(|problem| text.error_on(number, &problem))?;
        }
        complete(&keys, start)?;
        for kernel in &mut snapshot.kernels {
            kernel.cost.parts.iter_mut().for_each(|part| part.calls.sort());
            kernel.cost.parts.sort();
        }
        snapshot.sort();
        Ok(snapshot)
    }

    fn add_line(&mut self, key: &str, rest: &str) -> Result<(), String> {
        match key {
            "compiler" => {
                let (version, options) = first_word(rest);
                self.compilers.insert(Compiler { version: version.into(), options: options.into() });
            }
            "kernel" => self.kernels.push(new_kernel(FunctionKind::Kernel, rest)?),
            "function" => self.kernels.push(new_kernel(FunctionKind::Function, rest)?),
            _ if ["<<<<<<<", "=======", ">>>>>>>"].contains(&key) => {
                return Err(
                    "a merge conflict is left in it; resolve that, or write the baseline again".into()
                );
            }
            _ => match self.kernels.last_mut() {
                Some(kernel) => add_to_kernel(kernel, key, rest)?,
                None => return Err(unknown("key", key, OTHER_KEYS.into_iter().take(3))),
            },
        }
        Ok(())
    }
}

fn new_kernel(kind: FunctionKind, rest: &str) -> Result<Kernel, String> {
    let (arch, name) = first_word(rest);
    let key =
        Key { name: name.into(), arch: arch.parse()?, parameters: String::new(), kind, file: String::new() };
    let figures = Measure::ALL.map(|measure| Measure::stored().any(|stored| stored == measure).then_some(0));
    Ok(Kernel { key, cost: Cost { figures, ..Cost::default() }, seen: None })
}

fn add_to_kernel(kernel: &mut Kernel, key: &str, rest: &str) -> Result<(), String> {
    let cost = &mut kernel.cost;
    let named = || {
        let named = rest.rsplit_once(':').filter(|(name, _)| !name.is_empty());
        named.ok_or_else(|| format!("write it as `{key} NAME: FIGURES`"))
    };
    match key {
        "parameters" => kernel.key.parameters = rest.into(),
        "file" => kernel.key.file = rest.into(),
        "unlinked" => cost.is_unlinked = true,
        "register_cap" => cost.register_cap = Some(number(rest)?).filter(|&cap| cap > 0),
        "launch_bounds" => cost.launch_bounds = Some(number(rest)?).filter(|&threads| threads > 0),
        "shared_bytes" => cost.shared_bytes = number(rest)?,
        "barriers" => cost.barriers = number(rest)?,
        "instructions" => cost.instructions = number(rest)?,
        "body:" => cost.parts.push(Part { loads: pairs(LOADS, rest)?, ..Part::default() }),
        "part" => {
            let (name, figures) = named()?;
            cost.parts.push(Part { name: name.into(), loads: pairs(LOADS, figures)?, calls: Vec::new() });
        }
        "call" => {
            let (title, figures) = named()?;
            let [count, need, at_peak, registers] = pairs(CALLS, figures)?;
            let part = cost.parts.last_mut().ok_or("a call belongs under a `body:` or `part` line")?;
            part.calls.push(Calls { title: title.into(), count, need, at_peak, registers });
        }
        _ => {
            let measure = Measure::stored().find(|measure| measure.key() == key);
            let measure = measure
                .ok_or_else(|| unknown("key", key, Measure::stored().map(Measure::key).chain(OTHER_KEYS)))?;
            cost.figures[measure as usize] = match (rest, measure) {
                ("unknown", _) => None,
                ("unbounded", Measure::StackBytes) => Some(UNBOUNDED),
                (_, Measure::Registers) => Some(number::<u8>(rest)?.into()),
                _ => Some(number(rest)?),
            };
        }
    }
    Ok(())
}

fn first_word(line: &str) -> (&str, &str) {
    line.split_once(' ').unwrap_or((line, ""))
}

/// A comment may follow a figure, to say why it was raised by hand.
fn uncommented(text: &str) -> &str {
    text.split('#').next().unwrap_or(text).trim()
}

fn number<T: FromStr>(text: &str) -> Result<T, String> {
    uncommented(text).parse().map_err(|_| format!("`{text}` is not a whole number in range; correct it"))
}

fn pairs<const N: usize>(keys: [&str; N], text: &str) -> Result<[u32; N], String> {
    let mut values = [0; N];
    for pair in uncommented(text).split_whitespace() {
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        let position = keys.iter().position(|known| *known == key);
        values[position.ok_or_else(|| unknown("figure", key, keys))?] = number(value)?;
    }
    Ok(values)
}
