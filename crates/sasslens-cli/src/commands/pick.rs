//! Choosing among kernels, for the commands that give each a screen or more.

use sasslens::model::SassFunction;
use sasslens::{Filter, Heading, Session};

use super::output::{Output, TextOrJson};
use crate::error::Error;
use crate::render;
use crate::render::names;

/// More kernels than this are listed to pick from: with no `-k`, and with one.
const MOST_UNASKED: usize = 4;
const MOST_MATCHED: usize = 16;

#[derive(clap::Args)]
#[command(next_help_heading = "Selection")]
pub struct Pick {
    /// The kernel with this number in the list that is shown when there are many
    #[arg(long, value_name = "N", conflicts_with = "all")]
    pick: Option<usize>,
    /// Every kernel, however many there are
    #[arg(long)]
    all: bool,
}

impl Pick {
    /// The functions to answer about. None if there are so many that they were listed instead.
    pub fn among(
        &self,
        candidates: &[Heading],
        session: &Session,
        filter: &Filter,
        format: TextOrJson,
        output: &Output,
    ) -> Result<Vec<SassFunction>, Error> {
        let analyse = |picked: &[Heading]| {
            let ids: Vec<_> = picked.iter().map(|heading| heading.id).collect();
            Ok(session.scan_only(&ids, |function| function)?)
        };
        let most = if filter.kernels.is_some() { MOST_MATCHED } else { MOST_UNASKED };
        let Some(number) = self.pick else {
            if self.all || format == TextOrJson::Json || candidates.len() <= most {
                return analyse(candidates);
            }
            let mut page = output.page();
            render::pick_list(&mut page, candidates, &names::apart(candidates));
            return output.show(page.text()).map(|()| Vec::new());
        };
        match number.checked_sub(1).and_then(|index| candidates.get(index..=index)) {
            Some(picked) => analyse(picked),
            None => Err(Error::new(format!(
                "there is no kernel {number}; --pick takes 1 to {}",
                candidates.len()
            ))),
        }
    }
}
