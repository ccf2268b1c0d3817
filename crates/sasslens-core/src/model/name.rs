//! The names of a function.

use super::Location;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name {
    /// As the compiler wrote it. Empty when only the source names the function.
    pub symbol: String,
    /// With scopes and template arguments: `mesh::cell_flux<false>`.
    pub qualified: String,
    /// The parameter list, for telling overloads apart: `(double const*, int)`.
    pub parameters: String,
    /// The function and its class or namespace, for a frame in a stack: `mesh::cell_flux`.
    pub short: String,
}

impl Name {
    /// A name that needs no demangling.
    pub fn plain(symbol: &str, text: &str) -> Self {
        Self { symbol: symbol.into(), qualified: text.into(), parameters: String::new(), short: text.into() }
    }

    /// How a lambda is shown.
    pub fn of_lambda(at: &Location, enclosing: &str) -> String {
        format!("lambda at {at} in {enclosing}")
    }

    pub fn is_lambda(&self) -> bool {
        self.short.starts_with("lambda at ") || self.short.starts_with("{lambda")
    }

    /// The last part alone: `cell_flux`.
    pub fn base(&self) -> &str {
        self.short.rsplit("::").next().unwrap_or_default()
    }
}
