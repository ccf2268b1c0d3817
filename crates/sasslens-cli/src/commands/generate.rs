//! `sasslens generate`: files that describe sasslens itself.

use std::io;

use clap::CommandFactory;
use sasslens::audit::{Diff, Report};
use sasslens::summary::Function;

use super::{Command, output};
use crate::error::Error;
use crate::render::json::{self, schema};

#[derive(Clone, Copy, clap::Subcommand)]
pub enum What {
    /// Completions for a shell
    #[command(
        after_help = "Example:\n  sasslens generate completions bash > ~/.local/share/bash-completion/completions/sasslens"
    )]
    Completions { shell: clap_complete::Shell },
    /// The man page, with every command
    #[command(after_help = "Example:\n  sasslens generate man > ~/.local/share/man/man1/sasslens.1")]
    Man,
    /// The C++ header with call-free division and square root, which `--patch` adds by itself
    #[command(after_help = "Example:\n  sasslens generate header > sasslens_call_free.h")]
    Header,
    /// The JSON Schema of one line of a command's JSON output
    Schema { command: Described },
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Described {
    Summary,
    Annotate,
    Calls,
    Explain,
    Inlines,
    Check,
    Diff,
    Dump,
    #[value(alias = "tune")]
    WhatIf,
}

pub fn run(what: What) -> Result<(), Error> {
    output::write_to(None, |out| match what {
        What::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "sasslens", &mut script);
            out.write_all(&script)
        }
        What::Man => man_page(out),
        What::Header => out.write_all(sasslens::variants::call_free_header().as_bytes()),
        What::Schema { command } => out.write_all(command.schema().as_bytes()),
    })
}

impl Described {
    fn schema(self) -> String {
        match self {
            Self::Summary => schema::<Function>(),
            Self::Annotate => schema::<json::ListingRecord>(),
            Self::Calls => schema::<json::CallsRecord>(),
            Self::Explain => schema::<json::ExplanationRecord>(),
            Self::Inlines => schema::<json::TreeRecord>(),
            Self::Check => schema::<Report>(),
            Self::Diff => schema::<Diff>(),
            Self::Dump => schema::<json::Dump>(),
            Self::WhatIf => schema::<sasslens::variants::KernelResults>(),
        }
    }
}

/// One page, with a section for each command, so that there is one file to install.
fn man_page(out: &mut dyn io::Write) -> io::Result<()> {
    let mut root = Command::command().disable_help_subcommand(true);
    root.build();
    let page = clap_mangen::Man::new(root.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_extra_section(out)?;
    for command in root.get_subcommands() {
        let (page, mut sections) = (clap_mangen::Man::new(command.clone()), Vec::new());
        page.render_description_section(&mut sections)?;
        page.render_synopsis_section(&mut sections)?;
        page.render_options_section(&mut sections)?;
        if command.get_after_help().is_some() {
            page.render_extra_section(&mut sections)?;
        }
        let subsections = String::from_utf8_lossy(&sections).replace(".SH ", ".SS ");
        write!(out, ".SH \"SASSLENS {}\"\n{subsections}", command.get_name().to_uppercase())?;
    }
    Ok(())
}
