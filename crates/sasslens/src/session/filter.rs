//! Which functions a question is about.

use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use crate::model::{Arch, FunctionId, FunctionKind, Name, TritonMetadata};

/// Selects functions. The default selects all.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub kernels: Option<KernelPattern>,
    /// Empty for all.
    pub archs: Vec<Arch>,
    /// A recording narrows the selection to what ran. This keeps the other kernels of the binaries beside it.
    pub with_unrecorded: bool,
}

/// What is known of a function before it is analysed. It is small enough to keep for a whole library.
#[derive(Clone, Debug)]
pub struct Heading {
    pub id: FunctionId,
    pub name: Arc<Name>,
    /// The qualified name, with lambdas shown by their place and overloads by their parameters.
    pub label: String,
    pub kind: FunctionKind,
    pub arch: Arch,
    /// The file that holds it.
    pub origin: Arc<str>,
    pub triton: Option<TritonMetadata>,
    pub registers: Option<u16>,
    pub(super) launched_lambda: Option<Arc<Name>>,
}

impl Filter {
    /// The kernels that [`KernelPattern::new`] makes of `pattern`.
    pub fn named(pattern: &str) -> Self {
        Self { kernels: Some(KernelPattern::new(pattern)), ..Self::default() }
    }

    pub fn wants_arch(&self, arch: Arch) -> bool {
        self.archs.is_empty() || self.archs.iter().any(|wanted| wanted.covers(arch))
    }

    pub fn selects(&self, heading: &Heading) -> bool {
        self.wants_arch(heading.arch) && self.kernels.as_ref().is_none_or(|pattern| pattern.selects(heading))
    }
}

/// Picks kernels by name. It is a regular expression, a part of a name or symbol as it stands, or a name as any
/// command prints it: shortened with `…`, or followed by a tag in brackets.
#[derive(Clone, Debug)]
pub struct KernelPattern {
    text: String,
    regex: Option<Regex>,
    printed: Option<PrintedName>,
}

/// A name that was shortened for display, read back.
#[derive(Clone, Debug)]
struct PrintedName {
    name: Regex,
    /// What tells namesakes apart: a file, the start of a cubin's hash or Triton's metadata.
    tag: Option<String>,
    arch: Option<Arch>,
}

impl KernelPattern {
    /// Any text is a pattern, since a name such as `operator()(float*` need not be a regular expression.
    pub fn new(text: &str) -> Self {
        let printed = PrintedName::parse(text);
        // As a regular expression, a tag would be a class of characters.
        let has_tag = printed.as_ref().is_some_and(|printed| printed.tag.is_some());
        Self { text: text.into(), regex: Regex::new(text).ok().filter(|_| !has_tag), printed }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether it matches one name or symbol. A tag or an architecture in the pattern is not looked at.
    pub fn matches(&self, name: &str) -> bool {
        self.matches_as_written(name)
            || self.printed.as_ref().is_some_and(|printed| printed.name.is_match(name))
    }

    pub fn selects(&self, heading: &Heading) -> bool {
        let name = &heading.name;
        if [&heading.label, &name.qualified, &name.symbol].iter().any(|name| self.matches_as_written(name)) {
            return true;
        }
        self.printed.as_ref().is_some_and(|printed| printed.selects(heading))
    }

    fn matches_as_written(&self, name: &str) -> bool {
        name.contains(&self.text) || self.regex.as_ref().is_some_and(|regex| regex.is_match(name))
    }
}

impl PrintedName {
    /// `None` for a plain word, which needs none of this.
    fn parse(text: &str) -> Option<Self> {
        static PARTS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^(?s)(?<name>.+?)(?: \[(?<tag>[^\[\]]+)\])?(?: \((?:(?<arch>sm_\w+)|function)\))?$")
                .expect("the pattern is valid")
        });
        static TOKEN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?s)[[:word:]]+|.").expect("the pattern is valid"));

        if !text.contains(['<', '…', '(', ' ']) {
            return None;
        }
        let parts = PARTS.captures(text)?;
        let name = match parts["name"].split_once(", run by ") {
            Some((lambda, launcher)) => launcher.replace('λ', lambda),
            None => parts["name"].to_owned(),
        };
        let mut pattern = String::new();
        for token in TOKEN.find_iter(&name).map(|token| token.as_str()) {
            match token {
                "…" => pattern.push_str(".*"),
                // Outer scopes may have been dropped from each template argument.
                "<" | " " => pattern.push_str(&format!("{token}(?:[[:word:]]+::)*")),
                _ => pattern.push_str(&regex::escape(token)),
            }
        }
        Some(Self {
            name: Regex::new(&pattern).ok()?,
            tag: parts.name("tag").map(|tag| tag.as_str().into()),
            arch: parts.name("arch").and_then(|arch| arch.as_str().parse().ok()),
        })
    }

    fn selects(&self, heading: &Heading) -> bool {
        let has_tag = |tag: &String| {
            // A number counts namesakes in one command's output, and means nothing elsewhere.
            let is_number = tag.len() < 4 && tag.bytes().all(|byte| byte.is_ascii_digit());
            is_number
                || heading.origin.ends_with(tag)
                || heading.id.cubin.to_string().starts_with(tag)
                || heading.triton.is_some_and(|triton| format!("{triton} ").contains(&format!("{tag} ")))
        };
        let with_parameters = format!("{}{}", heading.name.qualified, heading.name.parameters);
        (self.name.is_match(&heading.label) || self.name.is_match(&with_parameters))
            && self.arch.is_none_or(|arch| arch == heading.arch)
            && self.tag.as_ref().is_none_or(has_tag)
    }
}

impl FromStr for KernelPattern {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(Self::new(text))
    }
}

impl fmt::Display for KernelPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}
