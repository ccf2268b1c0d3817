//! Choosing among kernels, for the commands that give each a screen or more.

use crate::render;
use crate::render::names;
use sasslens::Error;
use sasslens::model::Function;
use sasslens::program::{Candidate, Detail, Program};

use super::output::{Output, TextOrJson};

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
        candidates: &[Candidate],
        program: &Program,
        detail: Detail,
        format: TextOrJson,
        output: &Output,
    ) -> Result<Vec<Function>, Error> {
        let most = if program.options.kernels.is_some() { MOST_MATCHED } else { MOST_UNASKED };
        let Some(number) = self.pick else {
            if self.all || format == TextOrJson::Json || candidates.len() <= most {
                return program.functions(candidates, detail);
            }
            let mut page = output.page();
            render::pick_list(&mut page, candidates, &names::apart(candidates));
            return output.show(page.text()).map(|()| Vec::new());
        };
        match number.checked_sub(1).and_then(|index| candidates.get(index..=index)) {
            Some(picked) => program.functions(picked, detail),
            None => Err(Error::new(format!(
                "there is no kernel {number}; --pick takes 1 to {}",
                candidates.len()
            ))),
        }
    }
}
