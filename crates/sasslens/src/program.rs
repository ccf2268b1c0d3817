//! TEMPORARY: the old pipeline's face over [`Session`], until its last callers have moved.

use std::path::PathBuf;

use regex::Regex;

pub use crate::Recorded;
use crate::diagnostic::Problem;
use crate::error::{Error, Result};
use crate::model::{Arch, CubinId, Function, FunctionId};
use crate::source::Libraries;
use crate::{Filter, Fold, KernelPattern, Session};

#[derive(Clone)]
pub struct Options {
    pub kernels: Option<Regex>,
    pub archs: Vec<Arch>,
    pub source_roots: Vec<PathBuf>,
    pub remaps: Vec<(PathBuf, PathBuf)>,
    pub libraries: Libraries,
    pub unfold: bool,
    pub block_size: Option<u32>,
    pub spike: u16,
    pub launch: Option<usize>,
}

impl Default for Options {
    fn default() -> Self {
        let (kernels, archs, source_roots, remaps, libraries, unfold, block_size, launch) =
            Default::default();
        Self { kernels, archs, source_roots, remaps, libraries, unfold, block_size, spike: 8, launch }
    }
}

impl Options {
    pub fn wants_arch(&self, arch: Arch) -> bool {
        self.archs.is_empty() || self.archs.iter().any(|wanted| wanted.covers(arch))
    }
}

#[derive(Clone, Copy)]
pub struct Detail;

impl Detail {
    pub const FIGURES: Self = Self;
    pub const FRAMES: Self = Self;
    pub const ALL: Self = Self;
}

pub struct Candidate {
    pub id: FunctionId,
    pub label: String,
    pub arch: Arch,
    pub origin: String,
    pub cubin_id: CubinId,
    pub triton: Option<crate::model::TritonMetadata>,
    pub registers: Option<u16>,
}

pub struct Program {
    pub options: Options,
    pub sources: &'static crate::source::Sources,
    pub recordings: &'static [Recorded],
    pub session: &'static Session,
    pub filter: Filter,
}

impl Program {
    pub fn open(paths: &[PathBuf], options: Options) -> Result<Self> {
        let Options { kernels, archs, source_roots, remaps, libraries, unfold, block_size, spike, launch } =
            options.clone();
        let fold = if unfold { Fold::Nothing } else { Fold::Libraries };
        let new = crate::Options {
            source_roots,
            remaps,
            libraries,
            fold,
            block_size,
            dynamic_shared_bytes: None,
            spike,
            launch,
        };
        let filter = Filter {
            kernels: kernels.map(|it| KernelPattern::new(it.as_str())),
            archs,
            with_unrecorded: false,
        };
        Ok(Self::over(Session::open(paths, new)?, filter, options))
    }

    pub fn over(session: Session, filter: Filter, options: Options) -> Self {
        let session = &*Box::leak(Box::new(session));
        Self { options, sources: session.sources(), recordings: session.recordings(), session, filter }
    }

    pub fn candidates(&self) -> Result<Vec<Candidate>> {
        let candidate = |it: crate::Heading| Candidate {
            id: it.id,
            label: it.label,
            arch: it.arch,
            origin: it.origin.to_string(),
            cubin_id: it.id.cubin,
            triton: it.triton,
            registers: it.registers,
        };
        Ok(self.session.headings(&self.filter)?.into_iter().map(candidate).collect())
    }

    pub fn map<T: Send>(&self, _: Detail, each: impl Fn(Function) -> T + Sync) -> Result<Vec<T>> {
        self.session.scan(&self.filter, each)
    }

    pub fn stream<T: Send, E: From<Error>>(
        &self,
        _: Detail,
        each: impl Fn(Function) -> T + Sync,
        sink: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        self.session.stream(&self.filter, each, sink)
    }

    pub fn functions(&self, wanted: &[Candidate], detail: Detail) -> Result<Vec<Function>> {
        self.map_only(&Vec::from_iter(wanted), detail, |function| function)
    }

    pub fn map_only<T: Send>(
        &self,
        wanted: &[&Candidate],
        _: Detail,
        each: impl Fn(Function) -> T + Sync,
    ) -> Result<Vec<T>> {
        self.session.scan_only(&wanted.iter().map(|it| it.id).collect::<Vec<_>>(), each)
    }

    pub fn damaged(&self) -> Vec<String> {
        let all = self.session.diagnostics().into_iter();
        all.filter(|it| matches!(it.problem, Problem::Malformed(_))).map(|it| it.to_string()).collect()
    }

    pub fn warnings(&self) -> Vec<String> {
        self.session
            .diagnostics()
            .iter()
            .filter(|it| !it.problem.is_note())
            .map(ToString::to_string)
            .collect()
    }
}
