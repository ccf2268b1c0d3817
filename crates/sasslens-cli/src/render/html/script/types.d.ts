// The page's data. This file is generated from the Rust types beside this folder:
// SASSLENS_UPDATE=1 cargo test -p sasslens-cli --lib typescript

/**
 * A finding as it is for one of its kernels.
 */
type PageAffected = {
/**
 * Null for a kernel that only the baseline has.
 */
row: number | null, name: string, figures: string, place: PagePlace | null, facts: Array<[string, string]>, };

type PageAudit = { verdict: string, isPassed: boolean, grounds: string, notes: Array<string>,
/**
 * What could not be judged, then errors, warnings, and what was waived.
 */
findings: Array<PageFinding>, };

/**
 * One copy of a function.
 */
type PageBody = { name: string, file: string, path: string,
/**
 * The file that is shown in its place, if that is a guess.
 */
guessedPath: string | null,
/**
 * The line that it was inlined at.
 */
site: number | null, isLibrary: boolean, isLauncher: boolean,
/**
 * The first and the last line of each stretch to show.
 */
extent: Array<[number, number]>, };

/**
 * Calls to one callee from one place.
 */
type PageCall = { title: string,
/**
 * The highest first.
 */
sites: Array<PageCallSite>,
/**
 * The routines that it can reach.
 */
routines: Array<number>, setsPeak: boolean,
/**
 * Each with its label.
 */
facts: Array<[string, string]>, };

type PageCallSite = { index: number, held: number | null, inCallee: number | null, isSpike: boolean, arithmetic: string | null, };

type PageDetails = {
/**
 * Why there are no live counts.
 */
undecoded: string | null, peakIndex: number | null, hasNvdisasmText: boolean,
/**
 * Each routine's name and first instruction.
 */
routines: Array<[string, number]>,
/**
 * Each `setmaxnreg` limit, with the peak under it.
 */
regions: Array<[number, number]>,
/**
 * Each register count at which more blocks would fit, with the occupancy there.
 */
steps: Array<[number, string]>,
/**
 * Where the allocated registers go at the peak: how many, and why.
 */
allocation: Array<[number, string]>,
/**
 * What `what-if` or `tune` found for the kernel as a whole.
 */
tried: Array<string>, instructions: PageInstructions, frames: PageFrames,
/**
 * The same with library code open. Null if none is folded.
 */
unfolded: PageFrames | null, calls: Array<PageCall>,
/**
 * The instructions whose values are known.
 */
points: Array<number>, values: Array<PageValue>,
/**
 * The largest first, here and in the stack frame.
 */
spilled: Array<PageMemory>, stack: Array<PageMemory>,
/**
 * Of the whole function. Null without samples.
 */
stalls: PageStalls | null,
/**
 * What each stall reason means, by its name.
 */
meanings: { [key in string]: string }, };

/**
 * The script never formats a figure, so the page and the commands cannot round differently.
 */
type PageFigure = { value: number, text: string, };

type PageFigures = { instructions: number, peak: number | null, atPeak: number, calls: number, spills: number | null, stalls: PageStalls | null, };

type PageFinding = { severity: PageSeverity, rule: string | null, headline: string, place: PagePlace | null,
/**
 * Each with its label.
 */
facts: Array<[string, string]>, kernels: Array<PageAffected>, };

/**
 * In each list, what is inlined or called comes after its caller.
 */
type PageFrames = { bodies: Array<PageBody>, lines: Array<PageLine>,
/**
 * The function's own instructions that have no line.
 */
unplaced: PageFigures, nodes: Array<PageNode>,
/**
 * For each instruction, its innermost line.
 */
lineAt: Array<number | null>,
/**
 * For each instruction, its node.
 */
nodeAt: Array<number | null>, };

/**
 * A column for each property, which compresses far better than a record for each instruction.
 */
type PageInstructions = {
/**
 * The bytes from the instruction before.
 */
stride: Array<number>, text: Array<string>, live: Array<number | null>, nvdisasm: Array<number> | null, stalls: Array<PageStalls | null> | null, executed: Array<number> | null, localAccesses: Array<PageLocalAccess>, };

type PageLine = { body: number, number: number, figures: PageFigures, notes: Array<PageNote>,
/**
 * Without those that then stand in the inlined code.
 */
notesWhenOpen: Array<PageNote>,
/**
 * One of its instructions that come from library code that is folded onto it.
 */
folded: number | null, };

type PageLocalAccess = { index: number, words: string, isSpill: boolean, };

/**
 * A spilled value, or a part of the stack frame.
 */
type PageMemory = { bytes: number, name: string, detail: string | null, };

/**
 * An inlined or called function.
 */
type PageNode = { parent: number | null, name: string, kind: string, site: string | null, copies: number,
/**
 * The line and the instruction that stand for it in the code.
 */
line: number | null, instruction: number | null, ownInstructions: number, total: PageFigures, };

type PageNote = { tone: PageTone, text: string, detail: string | null,
/**
 * The instruction that it leads to.
 */
index: number | null, };

type PageOccupancy = { percent: PageFigure, threads: number, isAssumed: boolean,
/**
 * What limits it, in a few words.
 */
hint: string | null, explanation: string, };

type PageOverview = { version: string, inputs: Array<string>,
/**
 * Those that the command for one more kernel repeats.
 */
options: Array<string>, hasSources: boolean, rows: Array<PageRow>,
/**
 * What the rows add up to.
 */
totals: string,
/**
 * What the marks in the rows mean.
 */
legend: Array<string>, warnings: Array<string>,
/**
 * What is worth knowing about the input, and no reason for doubt.
 */
remarks: Array<string>, omissions: Array<string>,
/**
 * The devices, and what their times mean.
 */
recording: Array<string>, audit: PageAudit | null, };

type PagePlace = { name: string,
/**
 * As a link names it. Null for a line of the configuration.
 */
line: string | null, text: string | null, };

type PageReason = {
/**
 * NVIDIA's name.
 */
name: string, words: string, samples: number, share: string, };

/**
 * What is unknown is null.
 */
type PageRow = {
/**
 * As short as still tells it from the other rows.
 */
name: string, fullName: string,
/**
 * Whether another function of its cubin has the same full name.
 */
isNameShared: boolean, symbol: string, isKernel: boolean, arch: string, file: string, cubin: string, hasDetails: boolean, isLinked: boolean, registers: PageFigure | null, peak: PageFigure | null, isEstimate: boolean,
/**
 * Bytes stored and loaded, in local memory.
 */
spills: PageFigure | null, sharedSpills: PageFigure | null, stack: number | null, isUnbounded: boolean, instructions: number | null, calls: number | null, spikes: number | null, occupancy: PageOccupancy | null, samples: PageSamples | null, time: PageTime | null, };

type PageSamples = { count: number,
/**
 * Of all samples, from 0 to 1.
 */
share: PageFigure, topStall: PageTopStall | null, };

type PageSeverity = "not judged" | "error" | "warning" | "waived";

type PageSourceFile = { path: string, lines: Array<PageSourceLine>, };

/**
 * Its number, its text, and the start, end and kind of each highlight, counted in UTF-16 as a script does.
 */
type PageSourceLine = [number, string, Array<[number, number, string]>];

type PageStalls = { samples: number,
/**
 * Of the kernel's samples.
 */
share: string,
/**
 * The commonest first. There is at least one.
 */
reasons: Array<PageReason>,
/**
 * What these samples wait for.
 */
waits: Array<PageNote>, };

type PageTime = { total: PageFigure, mean: string, launches: string, };

type PageTone = "call" | "spill" | "local" | "wait" | "borrowed";

type PageTopStall = { words: string, share: string, };

type PageValue = { name: string, isVariable: boolean, isCallee: boolean, count: number, registers: string,
/**
 * Where it comes from, and the instruction that defines it.
 */
origin: string | null, def: number | null,
/**
 * Why it is kept in registers.
 */
reason: string | null,
/**
 * How long it is needed, and the instruction that uses it last.
 */
until: string | null, lastUse: number | null,
/**
 * Where it is live: the start and the end of each run of the function's points.
 */
runs: Array<[number, number]>, };
