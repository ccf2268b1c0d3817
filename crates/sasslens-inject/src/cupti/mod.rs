//! CUPTI: which copy to use, and the calls that we make.

mod calls;
mod find;

pub(crate) use calls::{Cupti, Status, name_at};
