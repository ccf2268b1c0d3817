//! Readable names for symbols.

mod shorten;

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};
use regex::Regex;
use rustc_hash::FxHashMap;
pub use shorten::shorten_apart;

use crate::limits;
use crate::model::{Lambda, Name};

/// Template libraries nest deeper than the demangler allows by default.
const NESTING_LIMIT: u32 = 256;

/// Scopes that say nothing about a function, and change from build to build.
static NOISE: LazyLock<Regex> = LazyLock::new(|| {
    let scopes = r"\(anonymous namespace\)|_INTERNAL_[0-9a-f]{8}_\w+|(?:CUB|THRUST|_V)_\d+\w*|__\d+|__cxx11";
    Regex::new(&format!("(^|[^[:word:]])(?-u:(?:{scopes})::)+")).expect("the pattern is valid")
});

/// Remembers names, since a library has each symbol once for every architecture.
#[derive(Default)]
pub struct Names(Mutex<FxHashMap<String, Arc<Name>>>);

impl Names {
    pub fn of(&self, symbol: &str) -> Arc<Name> {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(name) = known().get(symbol) {
            return name.clone();
        }
        let name = name(symbol);
        known().insert(symbol.to_owned(), name.clone());
        name
    }
}

/// Such as `__omp_offloading_803_1c2e_main_l4`, with the device and the inode of the source file.
static TARGET_REGION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^__omp_offloading_[0-9a-f]+_[0-9a-f]+_(.+)_l([0-9]+)(?:_[0-9]+)?$")
        .expect("the pattern is valid")
});

/// Numba tags each function with a counter and a hash of its compiler flags.
static ABI_TAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\[abi:[^\]]*\]").expect("the pattern is valid"));

/// The names of the function with this symbol.
pub fn name(symbol: &str) -> Arc<Name> {
    if symbol.starts_with("__omp")
        && let Some(region) = TARGET_REGION.captures(symbol)
    {
        let text = format!("target region in {} at line {}", name(&region[1]).short, &region[2]);
        return Arc::new(Name::plain(symbol, &text));
    }
    // An `-rdc` build puts the file's identity before the symbol of a static function.
    let mangled =
        symbol.strip_prefix("__nv_static_").and_then(|rest| rest.find("__Z").map(|at| &rest[at + 1..]));
    let Some(text) = demangled(mangled.unwrap_or(symbol)) else {
        return Arc::new(Name::plain(symbol, symbol));
    };
    let text = NOISE.replace_all(&ABI_TAG.replace_all(&text, ""), "$1").replace(" >", ">");
    let (qualified, parameters) = split_parameters(&text);
    let qualified = drop_enclosing_parameters(qualified);
    let short = short(&qualified);
    let lambda = if short.starts_with("{lambda") { lambda(&qualified).map(Box::new) } else { None };
    Arc::new(Name { symbol: symbol.into(), short, qualified, parameters: parameters.into(), lambda })
}

/// A user's pattern is a regular expression, or else a part of the name as it stands, brackets and all.
pub fn is_meant(pattern: &Regex, name: &str) -> bool {
    pattern.is_match(name) || name.contains(pattern.as_str())
}

/// Whether an `-rdc` build marks a function as static or in an anonymous namespace.
pub fn is_file_local(symbol: &str) -> bool {
    symbol.starts_with("__nv_static_") || symbol.contains("_INTERNAL_")
}

fn demangled(symbol: &str) -> Option<String> {
    symbol.starts_with("_Z").then_some(())?;
    let parsed =
        Symbol::new_with_options(symbol, &ParseOptions::default().recursion_limit(NESTING_LIMIT)).ok()?;
    let mut text = Bounded(String::new());
    parsed
        .structured_demangle(
            &mut text,
            &DemangleOptions::new().no_return_type().recursion_limit(NESTING_LIMIT),
        )
        .ok()?;
    Some(text.0)
}

/// Back references let a short symbol stand for a name of any length.
struct Bounded(String);

impl std::fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.push_str(text);
        if self.0.len() > limits::NAME_BYTES { Err(std::fmt::Error) } else { Ok(()) }
    }
}

/// The start of the parenthesis that `text` ends with.
fn opening_parenthesis(text: &str) -> Option<usize> {
    let mut depth = 0;
    text.bytes().rposition(|byte| {
        depth += i32::from(byte == b')') - i32::from(byte == b'(');
        depth == 0
    })
}

fn split_parameters(text: &str) -> (&str, &str) {
    let start = text.rfind(')').and_then(|end| opening_parenthesis(&text[..=end]));
    text.split_at(start.unwrap_or(text.len()))
}

/// `step(int, double*)::{lambda(int)#2}` becomes `step::{lambda(int)#2}`.
fn drop_enclosing_parameters(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    for piece in text.split_inclusive("::") {
        kept.push_str(piece);
        let scope =
            kept.strip_suffix(" const::").or(kept.strip_suffix("::")).filter(|scope| scope.ends_with(')'));
        if let Some(start) = scope.and_then(opening_parenthesis) {
            kept.replace_range(start.., "::");
        }
    }
    kept
}

/// The last two scopes, without template arguments.
pub fn short(qualified: &str) -> String {
    let mut scopes = vec![String::new()];
    let mut depth = 0u32;
    let mut rest = qualified;
    while let Some(next) = rest.chars().next() {
        let scope = scopes.last_mut().expect("there is always a scope");
        let is_operator_sign = depth == 0 && scope.trim_end_matches(['<', '>', '-', '=']) == "operator";
        match next {
            '<' if !is_operator_sign || rest[1..].starts_with(char::is_alphanumeric) => depth += 1,
            '>' if depth > 0 => depth -= 1,
            '{' | '}' if depth == 0 => scope.push(next),
            ':' if depth == 0 && rest.starts_with("::") && scope.starts_with('{') == scope.ends_with('}') => {
                scopes.push(String::new());
                rest = &rest[1..];
            }
            _ if depth == 0 => scope.push(next),
            _ => {}
        }
        rest = &rest[next.len_utf8()..];
    }
    scopes[scopes.len().saturating_sub(2)..].join("::").trim_end().to_owned()
}

/// Takes the name of a lambda's call operator apart.
fn lambda(qualified: &str) -> Option<Lambda> {
    let closure = &qualified[..qualified.rfind("}::operator()")? + 1];
    let mut enclosing = closure;
    while short(enclosing).contains("{lambda") {
        enclosing = &enclosing[..enclosing.rfind("::{lambda")?];
    }
    Some(Lambda { closure: closure.into(), enclosing: short(enclosing), at: None })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each symbol's plain demangling is c++filt's.
    #[test]
    fn names_lose_what_changes_between_builds() {
        let flux = name("_Z9cell_fluxILb0EEvPKdPKiPdi");
        assert_eq!((&*flux.qualified, &*flux.short), ("cell_flux<false>", "cell_flux"));
        assert_eq!(flux.parameters, "(double const*, int const*, double*, int)");

        let launch =
            name("_ZN43_GLOBAL__N__63b9f530_10_lambdas_cu_18d9d5a96launchIZ4stepiPdPKdS3_EUliE0_EEviT_");
        assert_eq!(launch.qualified, "launch<step::{lambda(int)#2}>");

        let sort = name("_ZN3cub17CUB_300001_SM_9006detail4SortIiEEvv");
        assert_eq!((&*sort.qualified, &*sort.short), ("cub::detail::Sort<int>", "detail::Sort"));
    }

    #[test]
    fn operators_and_lambdas_keep_their_signs() {
        assert_eq!(name("_ZNK4Vec3IdEltERKS0_").short, "Vec3::operator<");
        let lambda = name("_ZZ4stepiPdPKdS1_ENKUliE0_clEi");
        let lambda = lambda.lambda.as_ref().unwrap();
        assert_eq!((&*lambda.closure, &*lambda.enclosing), ("step::{lambda(int)#2}", "step"));
    }
}
