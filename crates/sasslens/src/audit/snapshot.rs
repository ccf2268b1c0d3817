//! All the kernels of one build, whether read from its binaries or from a baseline.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::compiler::Compiler;
use super::directives::DirectiveCache;
use super::kernel::Kernel;
use super::launch::GivenLaunch;
use super::{linking, names, observe};
use crate::error::Result;
use crate::model::{Arch, FunctionKind, SassFunction};
use crate::source::Sources;
use crate::{Filter, Session};

/// What an audit keeps of a build. Its text is a baseline.
#[derive(Clone, Default)]
pub struct Snapshot {
    /// Sorted. Copies of a kernel that cost the same are one entry.
    pub(super) kernels: Vec<Kernel>,
    pub(super) compilers: BTreeSet<Compiler>,
}

/// Reduces functions to what an audit keeps.
struct Observer<'a> {
    sources: &'a Sources,
    given: GivenLaunch,
    cache: DirectiveCache,
}

/// What an audit keeps of one function. A [`Snapshot`] is collected from these.
struct Observation {
    kernel: Kernel,
    compiler: Option<Compiler>,
    is_linked: bool,
    /// False for a function that is only looked at as a callee of the selected ones.
    is_selected: bool,
}

impl<'a> Observer<'a> {
    fn new(session: &'a Session) -> Self {
        let options = session.options();
        let given = GivenLaunch {
            block_size: options.block_size,
            dynamic_shared_bytes: options.dynamic_shared_bytes,
        };
        Self { sources: session.sources(), given, cache: DirectiveCache::default() }
    }

    fn observe(&self, function: &SassFunction) -> Observation {
        Observation {
            kernel: observe::kernel(function, self.given, &self.cache, self.sources),
            is_selected: true,
            compiler: Compiler::of(&function.module.toolchain),
            is_linked: function.module.linked,
        }
    }
}

impl Snapshot {
    fn collect(all: Vec<Observation>) -> Self {
        let unlinked: Vec<&Kernel> =
            all.iter().filter(|each| !each.is_linked).map(|each| &each.kernel).collect();
        linking::find_largest_callees(&unlinked);

        // A build folder holds `-rdc` code both before and after linking, and only the latter is final.
        let signature =
            |kernel: &Kernel| (kernel.key.name.clone(), kernel.key.parameters.clone(), kernel.key.arch);
        let mut linked = FxHashSet::default();
        if !unlinked.is_empty() {
            linked.extend(all.iter().filter(|each| each.is_linked).map(|each| signature(&each.kernel)));
        }
        let mut snapshot = Self::default();
        for Observation { kernel, compiler, is_linked, is_selected } in all {
            if is_selected && (is_linked || !linked.contains(&signature(&kernel))) {
                snapshot.kernels.push(kernel);
                snapshot.compilers.extend(compiler);
            }
        }
        snapshot.sort();
        snapshot
    }
    /// Analyses the selected functions. A recording beside binaries hides none of their kernels, whatever `filter` says.
    pub fn of(session: &Session, filter: &Filter) -> Result<Self> {
        Ok(Self::with(session, filter, |_| ())?.0)
    }

    /// Like [`Self::of`], but also returns what `each` makes of every function, which spares a second pass.
    pub fn with<T: Send>(
        session: &Session,
        filter: &Filter,
        each: impl Fn(&SassFunction) -> T + Sync,
    ) -> Result<(Self, Vec<T>)> {
        let filter = Filter { with_unrecorded: true, ..filter.clone() };
        let observer = Observer::new(session);
        let scanned = session.scan(&filter, |function| (observer.observe(&function), each(&function)))?;
        let (mut all, results): (Vec<_>, Vec<_>) = scanned.into_iter().unzip();

        // Whether a kernel can link depends on its callees, which a pattern for the kernel leaves out.
        let may_not_link =
            |each: &Observation| each.kernel.cost.is_unlinked && each.kernel.cost.limits.cap.is_some();
        if filter.kernels.is_some() && all.iter().any(may_not_link) {
            let mut others = session.headings(&Filter { kernels: None, ..filter.clone() })?;
            others.retain(|heading| heading.kind == FunctionKind::Function && !filter.selects(heading));
            let ids = Vec::from_iter(others.iter().map(|heading| heading.id));
            all.extend(
                session.scan_only(&ids, |callee| Observation {
                    is_selected: false,
                    ..observer.observe(&callee)
                })?,
            );
        }
        Ok((Self::collect(all), results))
    }

    pub(super) fn sort(&mut self) {
        self.kernels.sort_by(|a, b| (&a.key, &a.cost).cmp(&(&b.key, &b.cost)));
        // Copies that were recorded have their own samples.
        self.kernels.dedup_by(|a, b| a.key == b.key && a.cost == b.cost && a.measured().is_none());
    }

    /// How many kernels have an unknown figure.
    pub fn incomplete_count(&self) -> usize {
        self.kernels.iter().filter(|kernel| !kernel.is_complete()).count()
    }

    /// The names of the kernels that it holds in several copies with different costs, as from a stale object file.
    pub fn differing_copies(&self) -> BTreeSet<&str> {
        let neighbours = self.kernels.iter().zip(self.kernels.iter().skip(1));
        // Triton's configurations can share all their metadata.
        let copies = neighbours.filter(|(a, b)| a.key == b.key && a.cost != b.cost && a.key.triton.is_none());
        copies.map(|(kernel, _)| &*kernel.key.name).collect()
    }

    pub(super) fn archs(&self) -> BTreeSet<Arch> {
        self.kernels.iter().map(|kernel| kernel.key.arch).collect()
    }

    /// For when nothing was paired: what to add if that is because of the architectures.
    pub(super) fn other_archs(&self, old: &Self) -> String {
        let listed = |each: &Self| each.archs().iter().map(Arch::to_string).collect::<Vec<_>>().join(", ");
        if old.kernels.is_empty() || !self.archs().is_disjoint(&old.archs()) {
            return String::new();
        }
        format!(", which is for {} and not {}", listed(old), listed(self))
    }

    /// Whether the input would show a selected kernel of a baseline, if it still had it. A recording holds only what
    /// ran, and a pattern may have selected an entry only as the namesake of another.
    pub(super) fn is_expected(old: &Kernel, session: &Session, filter: &Filter) -> bool {
        !holds_only_recordings(session) && filter.kernels.as_ref().is_none_or(|pattern| old.matches(pattern))
    }

    /// The part of a baseline that a filter asks for. A baseline has no symbols or places for a pattern to match, so
    /// the namesakes of the kernels in `build` count as selected.
    pub(super) fn selected(&self, filter: &Filter, build: &Self) -> Vec<&Kernel> {
        let mut selected: Vec<&Kernel> =
            self.kernels.iter().filter(|each| filter.wants_arch(each.key.arch)).collect();
        if let Some(pattern) = &filter.kernels {
            let built: FxHashSet<String> =
                build.kernels.iter().map(|each| names::bare(&each.key.name)).collect();
            selected
                .retain(|kernel| kernel.matches(pattern) || built.contains(&names::bare(&kernel.key.name)));
        }
        selected
    }
}

/// Such a session knows nothing of the kernels that did not run.
pub(super) fn holds_only_recordings(session: &Session) -> bool {
    !session.recordings().is_empty() && !session.has_binaries()
}
