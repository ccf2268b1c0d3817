//! Turns answers into text, JSON and other formats. Nothing here analyses anything, or prints.

pub mod audit;
mod calls;
pub mod csv;
mod diagnostics;
mod explain;
mod headline;
pub mod html;
mod inlines;
pub mod json;
mod line_notes;
mod listing;
pub mod names;
pub mod page;
mod pick;
pub mod profile;
mod summary;
mod table;
mod templates;
mod timings;
mod tried;
pub mod tune;
pub mod what_if;
pub mod words;

pub use calls::{CallsSection, calls};
pub use diagnostics::diagnostic;
pub use explain::explain;
pub use inlines::inlines;
pub use listing::{ListingView, listing};
pub use pick::pick_list;
pub use summary::summary;
pub use templates::templates;
pub use timings::{ranks, timings};
