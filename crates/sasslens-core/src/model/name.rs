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
    /// Set for the call operator of a lambda.
    pub lambda: Option<Box<Lambda>>,
}

/// A lambda, which has no name of its own.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Lambda {
    /// The short name of the function that it is written in.
    pub enclosing: String,
    /// The name of its type, such as `step::{lambda(int)#2}`. Empty when only the source tells of it.
    pub closure: String,
    /// Where it starts, once the line table has been read.
    pub at: Option<Location>,
}

impl Name {
    /// A name that needs no demangling.
    pub fn plain(symbol: &str, text: &str) -> Self {
        Self { symbol: symbol.into(), qualified: text.into(), short: text.into(), ..Self::default() }
    }

    /// Names a lambda by its place, since its number changes whenever another is added before it.
    pub fn placed(&self, lambda: Lambda) -> Self {
        let short = match &lambda.at {
            Some(at) => format!("lambda at {at} in {}", lambda.enclosing),
            None => self.short.clone(),
        };
        let qualified = if self.qualified.is_empty() { short.clone() } else { self.qualified.clone() };
        Self { qualified, short, lambda: Some(Box::new(lambda)), ..self.clone() }
    }

    pub fn is_lambda(&self) -> bool {
        self.lambda.is_some()
    }

    /// The last part alone: `cell_flux`.
    pub fn base(&self) -> &str {
        self.short.rsplit("::").next().unwrap_or_default()
    }
}
