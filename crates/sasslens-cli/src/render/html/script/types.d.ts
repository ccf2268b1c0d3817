// The JSON that the Rust files beside this folder write. Null is unknown, or does not apply.

interface Overview {
  version: string;
  inputs: string[];
  options: string[];
  hasSources: boolean;
  rows: Row[];
  legend: string[];
  warnings: string[];
  omissions: string[];
  recording: string[];
  audit: Audit | null;
}

interface Audit {
  verdict: string;
  grounds: string;
  notes: string[];
  findings: Finding[];
}

interface Finding {
  severity: "not judged" | "error" | "warning" | "waived";
  rule: string | null;
  headline: string;
  place: { name: string; line: string | null; text: string | null } | null;
  facts: [label: string, text: string][];
  kernels: Affected[];
}

interface Affected {
  /** A row, or the name of a kernel that only the baseline has. */
  kernel: number | string;
  figures: string;
}

interface Row {
  name: string;
  fullName: string;
  symbol: string;
  isKernel: boolean;
  arch: string;
  file: string;
  hasDetails: boolean;
  isLinked: boolean;
  registers: number | null;
  peak: number | null;
  isEstimate: boolean;
  spills: [stores: number, loads: number] | null;
  stack: number | null;
  isUnbounded: boolean;
  instructions: number;
  calls: number | null;
  spikes: number | null;
  occupancy: Occupancy | null;
  samples: number | null;
  topStall: string | null;
  time: { nanoseconds: number; launches: number; total: string; mean: string } | null;
}

interface Occupancy {
  percent: number;
  threads: number;
  isAssumed: boolean;
  source: string;
  limiter: string;
  nextStep: Step | null;
}

interface Step {
  registers: number;
  percent: number;
}

/** Samples by NVIDIA's name for the reason. */
type Stalls = Record<string, number>;

interface Details {
  undecoded: string | null;
  peakIndex: number | null;
  hasNvdisasmText: boolean;
  routines: [name: string, first: number][];
  regions: [limit: number, peak: number][];
  steps: Step[];
  allocation: { registers: number; reason: string }[];
  instructions: Instructions;
  bodies: FunctionBody[];
  lines: Line[];
  unplaced: Figures;
  calls: Call[];
  points: number[];
  values: Value[];
  tree: TreeNode[];
  sampled: Sampled | null;
}

interface Instructions {
  /** The bytes from the instruction before. */
  stride: number[];
  text: string[];
  live: (number | null)[];
  nvdisasm: number[] | null;
  line: (number | null)[];
  stalls: Stalls[] | null;
  executed: number[] | null;
  traffic: [index: number, words: string, isSpill: boolean][];
}

interface Figures {
  instructions: number;
  peak: number | null;
  atPeak: number;
  calls: number;
  spills: number | null;
  stalls: Stalls;
}

interface FunctionBody {
  name: string;
  file: string;
  path: string;
  /** The line that it was inlined at. */
  site: number | null;
  isLauncher: boolean;
  extent: [first: number, last: number][];
}

interface Line {
  body: number;
  number: number;
  figures: Figures;
  traffic: [words: string, isSpill: boolean][];
}

interface Call {
  title: string;
  sites: Site[];
  routine: number | null;
  setsPeak: boolean;
  facts: [label: string, text: string][];
}

interface Site {
  index: number;
  held: number | null;
  isSpike: boolean;
  arithmetic: string | null;
}

interface Value {
  kind: string;
  name: string;
  origin: string | null;
  count: number;
  registers: string;
  made: number | null;
  lastUse: [index: number, words: string | null] | null;
  /** Positions in `points`. */
  runs: [start: number, end: number][];
}

interface TreeNode {
  parent: number | null;
  name: string;
  kind: "root" | "inlined" | "called" | "no_line";
  site: string | null;
  copies: number;
  body: number | null;
  own: Figures;
  total: Figures;
}

interface Sampled {
  total: Stalls;
  reasons: [name: string, words: string, meaning: string | null][];
  waits: Wait[];
}

interface Wait {
  waiter: number;
  producer: number;
  samples: number;
  what: string;
}

type SourceLine = [number: number, text: string, highlights: [start: number, end: number, kind: string][]];

/** By recorded path, then by line. */
type Sources = Map<string, Map<number, SourceLine>>;

type Child = Node | string | number | false | null | undefined | Child[];
