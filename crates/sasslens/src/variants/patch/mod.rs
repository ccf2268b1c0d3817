//! Turns a variant into an edit of the user's sources: a unified diff, and the steps that a diff cannot hold.

mod arithmetic;
mod diff;
mod file;

mod kernel;
mod spelling;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use file::EditedFile;
use spelling::Framework;

use super::{Change, Operation, Rebuilder, Variant};
use crate::model::{FrameId, InlineFrame, Location, SassFunction};
use crate::source::{self, Sources};

/// The file name of the header that a patch adds.
pub const CALL_FREE_HEADER: &str = "sasslens_call_free.h";

/// The header's text: the call-free forms in C++11, for the device and for the host.
pub fn call_free_header() -> &'static str {
    include_str!("sasslens_call_free.h")
}

const NOT_WRITTEN_HERE: &str = "none is written on this line. If the compiler moved one here, the patch has it; \
                                one inside a macro or a math function keeps its call";

/// The edits for one variant each of any number of kernels. It reads sources, and never writes them.
#[derive(Default)]
pub struct Patch {
    /// By canonical path.
    files: BTreeMap<PathBuf, EditedFile>,
    manual_steps: Vec<ManualStep>,
}

/// A part of a variant that is left to the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ManualStep {
    pub kernel: String,
    pub change: Change,
    /// The line that it is about, if there is one.
    pub at: Option<Location>,
    /// What to write, or why the patch could not.
    pub what: String,
}

/// Where a variant's changes lie in one kernel's sources. It outlives the kernel, so that workers can make
/// these in any order and the patch can take them in a fixed one.
pub struct KernelEdits {
    kernel: String,
    wanted: Vec<WantedEdit>,
    /// All of the user's lines in the kernel.
    own_lines: BTreeSet<Location>,
    /// For a variant that changes only some sites: the lines of the others.
    spared_lines: Option<BTreeSet<Location>>,
}

struct WantedEdit {
    change: Change,
    at: Option<Location>,
    /// Whether the diff can hold such a change.
    is_editable: bool,
    by_hand: String,
}

impl KernelEdits {
    /// Finds the lines of a variant's changes.
    pub fn new(rebuilder: &Rebuilder, variant: &Variant) -> Self {
        let (function, variant) = (rebuilder.function(), rebuilder.resolve(variant));
        let framework = Framework::of(function);
        let mut lines = BTreeMap::<&Change, BTreeSet<Option<&Location>>>::new();
        for (change, frame, calls) in rebuilder.changed_places(&variant) {
            // An operation that ptxas folded away has no frame, and needs no edit.
            if frame.is_some() || !calls.is_empty() || function.frames.all.is_empty() {
                lines.entry(change).or_default().insert(own_frame(function, frame).map(|frame| &frame.at));
            }
        }

        let mut wanted = Vec::new();
        for change in &variant.changes {
            let changed_lines = lines.remove(change).unwrap_or_default();
            let definition = |symbol| BTreeSet::from([definition_of(function, symbol)]);
            let (is_editable, places) = match (change, framework) {
                (Change::NoPrintf, _) => (false, changed_lines),
                (_, Framework::Triton) => (false, BTreeSet::from([None])),
                (Change::CallFree(_), _) => (true, changed_lines),
                (Change::Inline(symbol), _) => (true, definition(symbol)),
                (Change::Cap(_), Framework::Cuda) => {
                    (spelling::has_maxnreg(function), definition(&function.name.symbol))
                }
                (Change::SharedSpills, Framework::Cuda) => (true, definition(&function.name.symbol)),
                _ => (false, BTreeSet::from([None])),
            };
            for at in places {
                let by_hand = spelling::by_hand(rebuilder, change, framework);
                wanted.push(WantedEdit { change: change.clone(), at: at.cloned(), is_editable, by_hand });
            }
        }
        let own = function.frames.all.iter().filter(|frame| !frame.is_library);
        let spared =
            rebuilder.sites().iter().filter(|site| variant.change_at(site.id, site.operation).is_none());
        let spared = spared.filter_map(|site| Some(own_frame(function, site.frame)?.at.clone()));
        Self {
            kernel: function.label.clone(),
            wanted,
            spared_lines: variant.sites.is_some().then(|| spared.collect()),
            own_lines: own.map(|frame| frame.at.clone()).collect(),
        }
    }
}

impl Patch {
    /// Adds the edits that make a kernel into its variant.
    pub fn add(&mut self, rebuilder: &Rebuilder, variant: &Variant, sources: &Sources) {
        self.add_edits(KernelEdits::new(rebuilder, variant), sources);
    }

    /// Like [`Self::add`], for a kernel that is no longer at hand.
    pub fn add_edits(&mut self, edits: KernelEdits, sources: &Sources) {
        let mut operations = BTreeSet::new();
        for WantedEdit { change, at, is_editable, by_hand } in edits.wanted {
            let outcome = at.as_ref().filter(|_| is_editable).map(|at| self.edit(&change, at, sources));
            if let (Some(_), Change::CallFree(operation)) = (&outcome, &change) {
                operations.insert(*operation);
            }
            let what = match outcome {
                Some(Ok(true)) => continue,
                Some(Ok(false)) if edits.spared_lines.is_some() => {
                    format!("none is written on this line; {by_hand}")
                }
                Some(Ok(false)) => NOT_WRITTEN_HERE.into(),
                Some(Err(obstacle)) => format!("{obstacle}; {by_hand}"),
                None => by_hand,
            };
            self.manual_steps.push(ManualStep { kernel: edits.kernel.clone(), change, at, what });
        }
        for operation in operations {
            self.edit_whole_functions(&edits.own_lines, edits.spared_lines.as_ref(), operation, sources);
        }
    }

    /// What the diff does not do.
    pub fn manual_steps(&self) -> &[ManualStep] {
        &self.manual_steps
    }

    /// The folder in which `patch -p1` applies the diff: `preferred` if that holds every edited file.
    pub fn folder(&self, preferred: &Path) -> PathBuf {
        let paths = || self.edited().map(|(path, _)| path);
        if paths().all(|path| path.starts_with(preferred)) {
            preferred.into()
        } else {
            common_folder(paths())
        }
    }

    /// The unified diff, with paths from [`Self::folder`]. It is empty if nothing could be edited.
    pub fn diff(&self, preferred_folder: &Path) -> Vec<u8> {
        let folder = self.folder(preferred_folder);
        let with_header = || self.edited().filter(|(_, file)| file.needs_header()).map(|(path, _)| path);
        let header_folder = common_folder(with_header());
        let mut diff = Vec::new();
        for (path, file) in self.edited() {
            let depth = path.strip_prefix(&header_folder).map_or(0, |inside| inside.components().count() - 1);
            let new = file.edited(&format!("{}{CALL_FREE_HEADER}", "../".repeat(depth)));
            diff.extend(diff::unified(path.strip_prefix(&folder).unwrap_or(path), Some(&file.bytes), &new));
        }
        if with_header().next().is_some() {
            let path = header_folder.join(CALL_FREE_HEADER);
            let (old, new) = (source::read_code(&path).ok(), call_free_header());
            diff.extend(diff::unified(
                path.strip_prefix(&folder).unwrap_or(&path),
                old.as_deref(),
                new.as_bytes(),
            ));
        }
        diff
    }

    fn edited(&self) -> impl Iterator<Item = (&PathBuf, &EditedFile)> {
        self.files.iter().filter(|(_, file)| file.has_edits())
    }

    /// Returns false if the line has nothing to edit, and fails with what stands in the way.
    fn edit(&mut self, change: &Change, at: &Location, sources: &Sources) -> Result<bool, String> {
        let file = self.open(at, sources)?;
        if let Change::CallFree(operation) = *change {
            let mut found = arithmetic::find(file, at.line, operation)?;
            if found.is_empty() && matches!(operation, Operation::RcpF64 | Operation::RcpF32) {
                // The reciprocal's 1 is a constant with a name.
                found = arithmetic::find(file, at.line, Operation::DivF64)?;
            }
            let has_any = !found.is_empty();
            file.add_expressions(found, operation);
            return Ok(has_any);
        }
        let edit = kernel::edit(file, at.line, change).ok_or("a macro hides the function's attributes")?;
        if file.add_edit(edit) {
            Ok(true)
        } else {
            Err("another instance of the template gets another cap".into())
        }
    }

    /// Edits all of these lines' functions. An operation that the compiler hoisted has lost its line, and of two
    /// that it merged only one has kept it.
    ///
    /// Where some lines are `spared`, only the twins of edited expressions join them. Editing one of two merged
    /// operations would part them, and bring the other back with its call.
    fn edit_whole_functions(
        &mut self,
        lines: &BTreeSet<Location>,
        spared: Option<&BTreeSet<Location>>,
        operation: Operation,
        sources: &Sources,
    ) {
        let mut searched = BTreeSet::new();
        for at in lines {
            let Ok(file) = self.open(at, sources) else { continue };
            let Some((first, last)) = arithmetic::function_around(file, at.line) else { continue };
            if searched.insert((&at.file, first, last)) {
                let is_spared =
                    |line| spared.is_some_and(|spared| spared.contains(&Location { line, ..at.clone() }));
                let lines = (first..=last)
                    .filter(|&line| !is_spared(line) && !arithmetic::declares_integer(file, line));
                let mut found: Vec<_> =
                    lines.filter_map(|line| arithmetic::find(file, line, operation).ok()).flatten().collect();
                found.retain(|expression| spared.is_none() || file.rewrites_twin_of(expression));
                file.add_expressions(found, operation);
            }
        }
    }

    fn open(&mut self, at: &Location, sources: &Sources) -> Result<&mut EditedFile, String> {
        let source = sources.get(&at.file).ok_or("the source was not found")?;
        // A source that came out of a recording may still lie where it was compiled.
        let path = source.found_at.clone().unwrap_or_else(|| at.file.path.clone().into());
        let unreadable = |cause| format!("cannot read {}: {cause}", path.display());
        let canonical = path.canonicalize().map_err(unreadable)?;
        if !self.files.contains_key(&canonical) {
            let bytes = source::read_code(&canonical).map_err(unreadable)?;
            let file = EditedFile::new(bytes, &at.file).ok_or("the source has changed since the build")?;
            self.files.insert(canonical.clone(), file);
        }
        Ok(self.files.get_mut(&canonical).expect("it was just inserted"))
    }
}

/// The innermost frame that is the user's own code.
fn own_frame(function: &SassFunction, innermost: Option<FrameId>) -> Option<&InlineFrame> {
    function.frames.chain(innermost).map(|id| function.frames.get(id)).find(|frame| !frame.is_library)
}

/// A line in the user's own definition of the kernel, or of a callee that was copied into it.
fn definition_of<'a>(function: &'a SassFunction, symbol: &str) -> Option<&'a Location> {
    let routine = function.routines.iter().find(|routine| routine.name.symbol == symbol)?;
    let outermost = routine.instructions.clone().find_map(|index| function.frames.stack(index).last())?;
    (!outermost.is_library).then_some(&outermost.at)
}

/// The innermost folder that holds all these files.
fn common_folder<'a>(files: impl Iterator<Item = &'a PathBuf>) -> PathBuf {
    let mut common: Option<&Path> = None;
    for file in files {
        let folder = common.or(file.parent()).unwrap_or(file);
        common = folder.ancestors().find(|folder| file.starts_with(folder));
    }
    common.unwrap_or(Path::new("/")).into()
}
